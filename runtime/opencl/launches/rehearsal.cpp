#include "runtime/opencl/launches/rehearsal.h"

#include "runtime/opencl/launches/memory.h"

#include <algorithm>

namespace kcheck {
namespace {

cl_mem handle_of(const ArgumentMemory &memory) { return static_cast<cl_mem>(memory.handle); }

} // namespace

Rehearsal::Rehearsal(const LaunchCall &call, ApplicationKernel &kernel, const TwinKernel &twin)
    : call_(call), kernel_(kernel), twin_(twin),
      context_(query<cl_context>(driver.clGetCommandQueueInfo, call.queue, CL_QUEUE_CONTEXT)),
      copies_(twin.kernel->parameters.size()) {
  if (twin.twin->has_variables)
    throw std::runtime_error("the program has variables in global memory");
  std::vector<unsigned> buffers;
  bool shares_memory = kernel.reaches_shared_memory;
  for (unsigned index = 0; index < copies_.size(); ++index) {
    const Parameter &parameter = twin.kernel->parameters[index];
    const ArgumentMemory &memory = kernel.arguments[index];
    if (parameter.kind == Parameter::Kind::Other)
      throw std::runtime_error("the kernel takes a pipe or a queue");
    if (parameter.kind == Parameter::Kind::Image && parameter.writable)
      copy_image(index);
    if (parameter.kind != Parameter::Kind::Pointer || parameter.space == Space::Local ||
        memory.size == 0)
      continue;
    shares_memory |= memory.handle == nullptr;
    buffers.push_back(index);
  }
  if (shares_memory)
    throw std::runtime_error("the kernel uses shared virtual memory");
  copy_buffers(std::move(buffers));
  copy_init();
  for (const OwnedEvent &event : copied_)
    waits_.push_back(event.get());
}

void Rehearsal::copy(cl_mem from, cl_mem to, std::uint64_t offset, std::uint64_t bytes) {
  require(driver.clEnqueueCopyBuffer(call_.queue, from, to, 0, offset, bytes, call_.wait_count,
                                     call_.waits, copied_.emplace_back().receive()),
          "copying a buffer");
}

void Rehearsal::copy_buffers(std::vector<unsigned> arguments) {
  const std::vector<ArgumentMemory> &memory = kernel_.arguments;
  std::ranges::sort(arguments, {}, [&](unsigned index) {
    return std::pair(memory[index].allocation, memory[index].start);
  });
  for (auto first = arguments.begin(), last = first; first != arguments.end(); first = last) {
    const ArgumentMemory &lowest = memory[*first];
    std::uint64_t end = lowest.start + lowest.size;
    for (; last != arguments.end() && memory[*last].allocation == lowest.allocation &&
           memory[*last].start < end;
         ++last)
      end = std::max(end, memory[*last].start + memory[*last].size);
    copy_overlapping({first, last}, end - lowest.start);
  }
}

void Rehearsal::copy_overlapping(std::span<const unsigned> arguments, std::uint64_t bytes) {
  const OwnedBuffer whole = create_own_buffer(context_, CL_MEM_READ_WRITE, bytes);
  const std::uint64_t start = kernel_.arguments[arguments.front()].start;
  for (const unsigned index : arguments) {
    const ArgumentMemory &memory = kernel_.arguments[index];
    const cl_buffer_region region{memory.start - start, memory.size};
    copy(handle_of(memory), whole.get(), region.origin, region.size);
    cl_int status = CL_SUCCESS;
    if (region.size == bytes)
      status = driver.clRetainMemObject(*copies_[index].receive() = whole.get());
    else
      *copies_[index].receive() =
          driver.clCreateSubBuffer(whole.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    require(status, "copying buffers that overlap");
  }
}

void Rehearsal::copy_image(unsigned argument) {
  cl_mem image = handle_of(kernel_.arguments[argument]);
  const auto extent = [&](cl_image_info name) {
    return query<size_t>(driver.clGetImageInfo, image, name);
  };
  const auto format = query<cl_image_format>(driver.clGetImageInfo, image, CL_IMAGE_FORMAT);
  const cl_image_desc shape{
      .image_type = query<cl_mem_object_type>(driver.clGetMemObjectInfo, image, CL_MEM_TYPE),
      .image_width = extent(CL_IMAGE_WIDTH),
      .image_height = extent(CL_IMAGE_HEIGHT),
      .image_depth = extent(CL_IMAGE_DEPTH),
      .image_array_size = extent(CL_IMAGE_ARRAY_SIZE)};
  cl_int status = CL_SUCCESS;
  *copies_[argument].receive() =
      driver.clCreateImage(context_, CL_MEM_READ_WRITE, &format, &shape, nullptr, &status);
  require(status, "copying an image");

  const std::array<size_t, 3> origin{};
  std::array<size_t, 3> region{1, 1, 1};
  std::ranges::copy_if(std::array{shape.image_width, shape.image_height,
                                  std::max(shape.image_depth, shape.image_array_size)},
                       region.begin(), [](size_t length) { return length != 0; });
  require(driver.clEnqueueCopyImage(call_.queue, image, copies_[argument].get(), origin.data(),
                                    origin.data(), region.data(), call_.wait_count, call_.waits,
                                    copied_.emplace_back().receive()),
          "copying an image");
}

void Rehearsal::copy_init() {
  const LaunchInitMaps real = init_maps_for(kernel_, twin_, twin_.device);
  std::map<InitMap, InitMap> made;
  for (const InitMap &map : real.maps) {
    InitMap &own = made[map];
    if (map && !own) {
      const auto bytes = query<size_t>(driver.clGetMemObjectInfo, map->get(), CL_MEM_SIZE);
      own = std::make_shared<OwnedBuffer>(create_own_buffer(context_, CL_MEM_READ_WRITE, bytes));
      copy(map->get(), own->get(), 0, bytes);
    }
    init_shadow_.maps.push_back(own);
  }
}

LaunchCall Rehearsal::real_call() const {
  LaunchCall call = call_;
  if (!waits_.empty()) {
    call.wait_count = waits_.size();
    call.waits = waits_.data();
  }
  return call;
}

std::shared_ptr<LaunchInFlight> Rehearsal::run(LaunchOrigin origin) {
  origin.rehearsal_init = init_shadow_;
  return run_for_report(origin);
}

std::shared_ptr<LaunchInFlight> Rehearsal::run_for_report(const LaunchOrigin &origin) {
  cl_kernel handle = twin_.handle.get();
  const auto restore = [&] {
    for (unsigned index = 0; index < copies_.size(); ++index)
      if (copies_[index])
        kernel_.argument_settings.at(index)(handle);
  };
  LaunchCall call = real_call();
  call.event = nullptr;
  try {
    for (unsigned index = 0; index < copies_.size(); ++index)
      if (cl_mem copy = copies_[index].get())
        require(
            driver.clSetKernelArg(handle, index, sizeof(cl_mem), static_cast<const void *>(&copy)),
            "clSetKernelArg");
    auto launch = launch_twin(call, kernel_, twin_, origin);
    restore();
    return launch;
  } catch (const std::exception &) {
    restore();
    throw;
  }
}

} // namespace kcheck
