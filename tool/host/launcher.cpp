#include "tool/host/launcher.h"

#include "runtime/common/settings/time_limit.h"
#include "runtime/opencl/file_host.h"
#include "tool/failure.h"
#include "tool/host/limits.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <thread>
#include <utility>

namespace kcheck {
namespace {

// PoCL puts a prefix on a kernel that is named like a built-in function.
std::string name_in_driver(cl_program program, const std::string &name) {
  const std::string names = query_text(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
  const std::string prefixed = "_cl_" + name;
  return (';' + names + ';').find(';' + prefixed + ';') != std::string::npos ? prefixed : name;
}

cl_mem_flags flags_for(const Memory &memory, const std::string &bytes) {
  return memory.access | (bytes.empty() ? 0 : CL_MEM_COPY_HOST_PTR);
}

void *data_of(std::string &bytes) { return bytes.empty() ? nullptr : bytes.data(); }

std::array<std::size_t, 3> region_of(const ImageShape &shape) {
  std::array<std::size_t, 3> region{1, 1, 1};
  std::ranges::copy(shape.extents, region.begin());
  return region;
}

cl_image_desc describe(const ImageShape &shape) {
  const bool is_array =
      shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY || shape.type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  std::vector<std::uint64_t> sides = shape.extents;
  cl_image_desc description{};
  if (is_array)
    description.image_array_size = std::exchange(sides.back(), 0);
  sides.resize(3);
  description.image_type = shape.type;
  description.image_width = sides[0];
  description.image_height = sides[1];
  description.image_depth = sides[2];
  return description;
}

} // namespace

Launcher::Launcher(const Device &device, cl_context context, cl_program program,
                   const Channel &channel)
    : device_(device), context_(context), program_(program), channel_(channel),
      queue_(create("make a queue", clReleaseCommandQueue, clCreateCommandQueue, context, device.id,
                    0)) {}

void Launcher::run(const Launch &launch, double time_limit, const Location &declared) {
  const std::string &name = launch.kernel->name;
  channel_.announce(fmt::format("preparing the launch of `{}`", name), launch.at);
  const auto kernel = create(fmt::format("load kernel `{}`", name), clReleaseKernel, clCreateKernel,
                             program_, name_in_driver(program_, name).c_str());
  for (cl_uint index = 0; index < launch.arguments.size(); ++index) {
    try {
      set_argument(kernel.get(), index, launch.arguments[index]);
    } catch (const Failure &failure) {
      throw Failure(failure.what(), locate(launch.at, launch.arguments[index].span));
    }
  }

  const Message launching{
      .kind = Message::Kind::Launching,
      .text = fmt::format("running the launch of `{}`", name),
      .at = launch.at,
      .details = why_unstoppable(*launch.kernel, true),
      .kernel = name,
      .declared = declared,
      .is_guessed = launch.is_guessed,
      .time_limit =
          time_limit + (time_limit > 0 && launch.kernel->can_be_stopped ? seconds_to_stop : 0),
      .start_limit = seconds_to_start(device_.is(CL_DEVICE_TYPE_CPU))};
  if (const cl_int code = enqueue_and_await(kernel.get(), launch, launching); code != CL_SUCCESS)
    throw Failure(
        fmt::format("the launch of `{}` failed on the device: {}", name, error_name(code)),
        launch.at);
  channel_.announce(fmt::format("finishing the launch of `{}`", name), launch.at);
}

void Launcher::set_argument(cl_kernel kernel, cl_uint index, const Argument &argument) {
  const auto set = [&](std::size_t size, const void *value) {
    require(clSetKernelArg(kernel, index, size, value), "take this argument");
  };
  if (const auto *bytes = std::get_if<std::string>(&argument.value)) {
    set(bytes->size(), bytes->data());
  } else if (const auto *local = std::get_if<LocalMemory>(&argument.value)) {
    set(local->size, nullptr);
  } else if (const auto *sampler = std::get_if<Sampler>(&argument.value)) {
    samplers_.push_back(create("make this sampler", clReleaseSampler, clCreateSampler, context_,
                               sampler->normalized, sampler->addressing, sampler->filter));
    cl_sampler handle = samplers_.back().get();
    set(sizeof(cl_sampler), static_cast<const void *>(&handle));
  } else {
    cl_mem handle = argument.memory() != nullptr ? object_for(*argument.memory()) : nullptr;
    set(sizeof(cl_mem), static_cast<const void *>(&handle));
  }
}

// A thread polls for the start, since some drivers do nothing until the host waits. To debug or
// to profile, the layer runs the kernel more than once, and each run has the whole time limit.
cl_int Launcher::enqueue_and_await(cl_kernel kernel, const Launch &launch,
                                   const Message &launching) {
  channel_.send(launching);
  const std::jthread poller([&](const std::stop_token &stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleep;
    for (bool is_running = false; !stop.stop_requested();
         sleep.wait_for(lock, stop, std::chrono::milliseconds(5), [] { return false; }))
      if (launch_has_started(context_) != is_running) {
        is_running = !is_running;
        channel_.send(is_running ? Message{Message::Kind::Running} : launching);
      }
  });
  const LaunchRange &range = launch.range;
  cl_event enqueued = nullptr;
  const cl_int refusal = clEnqueueNDRangeKernel(
      queue_.get(), kernel, range.dimensions, range.offset.data(), range.global.data(),
      range.local ? range.local->data() : nullptr, 0, nullptr, &enqueued);
  if (refusal != CL_SUCCESS)
    throw Failure(explain_refusal(refusal, device_, kernel, launch),
                  locate(launch.at, launch.range_span));
  const Owned<cl_event> event(enqueued, clReleaseEvent);
  const cl_int code = clFinish(queue_.get());
  const auto status = query<cl_int>(clGetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
  return std::min({code, status, CL_SUCCESS});
}

cl_mem Launcher::object_for(const Memory &memory) {
  if (!objects_.contains(&memory)) {
    std::string bytes = memory.contents.make ? memory.contents.make() : "";
    objects_.emplace(&memory, memory.image ? create_image(memory, *memory.image, bytes)
                                           : create_buffer(memory, bytes));
  }
  return objects_.at(&memory).get();
}

std::string Launcher::read(const Memory &memory) {
  std::string bytes(memory.contents.size, '\0');
  constexpr std::array<std::size_t, 3> origin{};
  require(memory.image ? clEnqueueReadImage(queue_.get(), object_for(memory), CL_TRUE,
                                            origin.data(), region_of(*memory.image).data(), 0, 0,
                                            bytes.data(), 0, nullptr, nullptr)
                       : clEnqueueReadBuffer(queue_.get(), object_for(memory), CL_TRUE, 0,
                                             bytes.size(), bytes.data(), 0, nullptr, nullptr),
          "read a buffer back");
  return bytes;
}

Owned<cl_mem> Launcher::create_buffer(const Memory &memory, std::string &bytes) {
  return create(fmt::format("make a buffer of {} bytes", memory.contents.size), clReleaseMemObject,
                clCreateBuffer, context_, flags_for(memory, bytes), memory.contents.size,
                data_of(bytes));
}

Owned<cl_mem> Launcher::create_image(const Memory &memory, const ImageShape &shape,
                                     std::string &bytes) {
  cl_image_desc description = describe(shape);
  Owned<cl_mem> buffer(nullptr, clReleaseMemObject);
  if (shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    buffer = create_buffer(memory, bytes);
    description.buffer = buffer.get();
    bytes.clear();
  }
  return create(fmt::format("make an image of {} pixels of {}", fmt::join(shape.extents, " × "),
                            shape.pixel.name),
                clReleaseMemObject, clCreateImage, context_, flags_for(memory, bytes),
                &shape.format, &description, data_of(bytes));
}

} // namespace kcheck
