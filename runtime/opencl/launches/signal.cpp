#include "runtime/opencl/launches/signal.h"

#include "runtime/opencl/launches/memory.h"

#include <chrono>
#include <thread>

namespace kcheck {
namespace {

using OwnedQueue = Owned<cl_command_queue, &cl_icd_dispatch::clReleaseCommandQueue>;

// NVIDIA keeps a buffer on the device unless it is asked through cl_nv_create_buffer.
OwnedBuffer create_in_host_memory(cl_context context, cl_device_id device, kc_signal words) {
  using CreateBufferNV =
      cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, size_t, void *, cl_int *);
  constexpr cl_bitfield location_host_nv = 1;
  constexpr cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
  if (const auto create =
          reinterpret_cast<CreateBufferNV>(driver.clGetExtensionFunctionAddressForPlatform(
              query<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM),
              "clCreateBufferNV")))
    if (OwnedBuffer buffer{create(context, flags, location_host_nv, sizeof words, &words, nullptr)})
      return buffer;
  return create_own_buffer(context, flags | CL_MEM_ALLOC_HOST_PTR, sizeof words, &words);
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
  const std::array buffers{signal.buffer(), result};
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

Signal::Signal(cl_context context, cl_device_id device, cl_command_queue queue)
    : context_(context), device_(device),
      is_on_cpu_((query<cl_device_type>(driver.clGetDeviceInfo, device, CL_DEVICE_TYPE) &
                  CL_DEVICE_TYPE_CPU) != 0),
      buffer_(create_in_host_memory(context, device, {.is_timed = is_on_cpu_})) {
  cl_int status = CL_SUCCESS;
  words_ = static_cast<kc_signal *>(
      driver.clEnqueueMapBuffer(queue, buffer(), CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                sizeof *words_, 0, nullptr, mapped_.receive(), &status));
  require(status, "clEnqueueMapBuffer");
}

// A mapping keeps its buffer, and so the context, alive. The queue that made it may be gone.
Signal::~Signal() {
  cl_event after = mapped_.get(); // It may still be queued, if the driver refused the launch.
  if (const OwnedQueue queue{driver.clCreateCommandQueue(context_, device_, 0, nullptr)})
    driver.clEnqueueUnmapMemObject(queue.get(), buffer(), words_, 1, &after, nullptr);
}

OwnedEvent Signal::mapped() const {
  driver.clRetainEvent(mapped_.get());
  return OwnedEvent(mapped_.get());
}

bool can_stop_kernels(cl_context context, cl_device_id device) {
  const char *source = probe_source;
  const OwnedQueue queue(driver.clCreateCommandQueue(context, device, 0, nullptr));
  const OwnedProgram program(
      driver.clCreateProgramWithSource(context, 1, &source, nullptr, nullptr));
  try {
    require(driver.clBuildProgram(program.get(), 1, &device, "", nullptr, nullptr),
            "clBuildProgram");
    const OwnedKernel kernel(driver.clCreateKernel(program.get(), "probe", nullptr));
    const OwnedBuffer result = create_own_buffer(context, CL_MEM_READ_WRITE, sizeof(cl_uint));
    Signal signal(context, device, queue.get());
    driver.clFinish(queue.get());
    hears_signal(queue.get(), kernel.get(), signal, result.get(), 0); // The driver may compile now.
    // Devices differ a thousandfold in the time that a round takes.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
    for (cl_uint rounds = 1 << 15; rounds != 0 && std::chrono::steady_clock::now() < deadline;
         rounds *= 4)
      if (hears_signal(queue.get(), kernel.get(), signal, result.get(), rounds))
        return true;
  } catch (const DriverError &) {
    return false;
  }
  return false;
}

} // namespace kcheck
