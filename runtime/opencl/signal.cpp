#include "runtime/opencl/signal.h"

#include <chrono>
#include <thread>

namespace kcheck {
namespace {

Owned<api::Memory> create_in_host_memory(cl_context context, cl_device_id device,
                                         const DeviceQuirks &quirks, kc_signal words) {
  using CreateBufferNV =
      cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, size_t, void *, cl_int *);
  constexpr cl_bitfield location_host_nv = 1;
  if (const auto create_nv = extension_function<CreateBufferNV>(device, "clCreateBufferNV");
      quirks.keeps_mapped_buffers_on_device && create_nv != nullptr)
    if (auto buffer = own(create_nv(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                    location_host_nv, sizeof words, &words, nullptr)))
      return buffer;
  return create_buffer(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, sizeof words, &words);
}

constexpr const char *probe_source = R"(
kernel void probe(volatile global uint *signal, uint ticket, uint rounds, global uint *heard) {
  signal[0] = ticket;
  while (signal[1] != ticket && rounds > 0)
    rounds--;
  *heard = signal[1] == ticket;
})";

// Whether the kernel heard the host's answer within that many rounds.
bool hears_signal(cl_command_queue queue, cl_kernel kernel, Signal &signal, cl_mem result,
                  cl_uint rounds) {
  const kc_u32 ticket = signal.next_ticket();
  const std::array buffers{cl(signal.buffer), result};
  driver.clSetKernelArg(kernel, 0, sizeof(void *), static_cast<const void *>(&buffers.front()));
  driver.clSetKernelArg(kernel, 1, sizeof ticket, &ticket);
  driver.clSetKernelArg(kernel, 2, sizeof rounds, &rounds);
  driver.clSetKernelArg(kernel, 3, sizeof(void *), static_cast<const void *>(&buffers.back()));
  const std::jthread answerer([&](const std::stop_token &stop) {
    while (!stop.stop_requested() && signal.started() != ticket)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    signal.stop(ticket);
  });
  const size_t one = 1;
  cl_uint heard = 0;
  require(driver.clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr),
          "clEnqueueNDRangeKernel");
  require(driver.clEnqueueReadBuffer(queue, result, CL_TRUE, 0, sizeof heard, &heard, 0, nullptr,
                                     nullptr),
          "clEnqueueReadBuffer");
  return heard != 0;
}

} // namespace

std::shared_ptr<Signal> map_signal(const QueueInfo &queue, const DeviceQuirks &quirks) {
  cl_context context = cl(queue.context);
  cl_device_id device = cl(queue.device);
  auto signal = std::make_unique<Signal>();
  signal->is_on_cpu = is_cpu(device);
  signal->buffer = create_in_host_memory(context, device, quirks, {.is_timed = signal->is_on_cpu});
  cl_int status = CL_SUCCESS;
  cl_event mapped = nullptr;
  signal->words = static_cast<kc_signal *>(driver.clEnqueueMapBuffer(
      cl(queue.handle), cl(signal->buffer), CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 0,
      sizeof(kc_signal), 0, nullptr, &mapped, &status));
  require(status, "clEnqueueMapBuffer");
  signal->mapped = own(mapped);
  // A mapping keeps its buffer, and so the context, alive. The queue that made it may be gone, and
  // the mapping may still be queued if the driver refused the launch.
  return {signal.release(), [context, device, mapped](Signal *last) {
            const std::unique_ptr<Signal> owner(last);
            if (const auto own_queue =
                    own(driver.clCreateCommandQueue(context, device, 0, nullptr)))
              driver.clEnqueueUnmapMemObject(cl(own_queue), cl(last->buffer), last->words, 1,
                                             &mapped, nullptr);
          }};
}

bool can_stop_kernels(cl_context context, cl_device_id device, const DeviceQuirks &quirks) {
  const char *source = probe_source;
  const auto queue = own(driver.clCreateCommandQueue(context, device, 0, nullptr));
  const auto program = own(driver.clCreateProgramWithSource(context, 1, &source, nullptr, nullptr));
  try {
    require(driver.clBuildProgram(cl(program), 1, &device, "", nullptr, nullptr), "clBuildProgram");
    const auto kernel = own(driver.clCreateKernel(cl(program), "probe", nullptr));
    const auto result = create_buffer(context, CL_MEM_READ_WRITE, sizeof(cl_uint));
    const auto signal = map_signal({queue.get(), opaque(context), opaque(device)}, quirks);
    driver.clFinish(cl(queue));
    hears_signal(cl(queue), cl(kernel), *signal, cl(result), 0); // The driver may compile now.
    // Devices differ a thousandfold in the time that a round takes.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
    for (cl_uint rounds = 1 << 15; rounds != 0 && std::chrono::steady_clock::now() < deadline;
         rounds *= 4)
      if (hears_signal(cl(queue), cl(kernel), *signal, cl(result), rounds))
        return true;
  } catch (const DriverError &) {
    return false;
  }
  return false;
}

} // namespace kcheck
