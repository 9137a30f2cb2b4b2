// The commands with which the host writes buffers. Where a buffer has a map of marks, each is
// preceded by a like command on the map, so whatever waits for the one has waited for the other.
#include "runtime/opencl/intercept.h"
#include "runtime/opencl/launches/events.h"
#include "runtime/opencl/launches/memory_objects.h"

#include <algorithm>

namespace kcheck {
namespace {

// A block of an allocation. It has no marks if it lies outside its buffer: the driver refuses that.
struct Target {
  std::shared_ptr<InitShadow> init_shadow;
  Block block;
};

Target target(cl_mem buffer, Block block) {
  const ShadowedBuffer marked = init_shadow_of(buffer);
  // In this type nothing wraps round.
  const auto wide = [](std::size_t number) { return static_cast<long double>(number); };
  if (!marked.init_shadow || std::ranges::count(block.extent, 0) > 0 ||
      block.row_pitch < block.extent[0] ||
      wide(block.slice_pitch) < wide(block.row_pitch) * wide(block.extent[1]) ||
      wide(block.start) + wide(block.extent[2] - 1) * wide(block.slice_pitch) +
              wide(block.extent[1] - 1) * wide(block.row_pitch) + wide(block.extent[0]) >
          wide(marked.size))
    return {};
  block.start += marked.start;
  return {marked.init_shadow, block};
}

Target target(cl_mem buffer, size_t offset, size_t size) {
  return target(buffer, {offset, {size, 1, 1}});
}

Target target(cl_mem buffer, const size_t *origin, const size_t *region, size_t row_pitch,
              size_t slice_pitch) {
  if (origin == nullptr || region == nullptr)
    return {};
  Block block{0, {region[0], region[1], region[2]}, row_pitch != 0 ? row_pitch : region[0]};
  block.slice_pitch = slice_pitch != 0 ? slice_pitch : block.slice_pitch;
  block.start = origin[0] + origin[1] * block.row_pitch + origin[2] * block.slice_pitch;
  block.slice_pitch = region[2] > 1 ? block.slice_pitch : block.row_pitch * region[1];
  return target(buffer, block);
}

// Enqueues the command on the map, and has the wait list for the application's command.
class Mirror {
public:
  Mirror(cl_command_queue queue, cl_uint count, const cl_event *waits)
      : count(count), waits(waits), queue_(queue) {}

  void write(const Target &to) {
    if (to.init_shadow && !to.init_shadow->is_all_written())
      attempt(*to.init_shadow, [&] { set_init(to); });
  }

  // Behind a user event, the copy may run after writes that have not been enqueued yet.
  void copy(const Target &from, const Target &to) {
    if (!from.init_shadow || from.init_shadow->is_known_written(from.block) ||
        any_open_user_event())
      return write(to);
    if (to.init_shadow)
      attempt(*to.init_shadow, [&] { copy_init(from, to); });
  }

  cl_uint count;
  const cl_event *waits;

private:
  void attempt(InitShadow &init_shadow, auto enqueue) {
    try {
      enqueue();
    } catch (const std::exception &) {
      init_shadow.set_all_written();
    }
    if (done_ && !is_in_order(queue_)) {
      longer_list_.assign(waits, waits + count);
      longer_list_.push_back(done_.get());
      count = longer_list_.size();
      waits = longer_list_.data();
    }
  }

  void set_init(const Target &to) {
    const InitMap map = to.init_shadow->note_write(to.block);
    if (map && to.block.has_gaps()) {
      ByteRanges all;
      all.add({0, {to.block.bytes(), 1, 1}});
      const InitMap ones = create_init_map(to.init_shadow->context, to.block.bytes(), all);
      enqueue_copy(ones, {0, to.block.extent}, map, to.block);
    } else if (map) {
      const cl_uchar written = 1;
      require(driver.clEnqueueFillBuffer(queue_, map->get(), &written, sizeof written,
                                         to.block.start, to.block.bytes(), count, waits,
                                         done_.receive()),
              "clEnqueueFillBuffer");
    }
  }

  void copy_init(const Target &from, const Target &to) {
    const InitMap source = from.init_shadow->map();
    if (!source)
      return set_init(to);
    if (const InitMap map = to.init_shadow->note_copy(to.block))
      enqueue_copy(source, from.block, map, to.block);
  }

  void enqueue_copy(const InitMap &source, const Block &from, const InitMap &map, const Block &to) {
    const std::array<size_t, 3> from_origin{from.start};
    const std::array<size_t, 3> to_origin{to.start};
    require(from.has_gaps() || to.has_gaps()
                ? driver.clEnqueueCopyBufferRect(
                      queue_, source->get(), map->get(), from_origin.data(), to_origin.data(),
                      to.extent.data(), from.row_pitch, from.slice_pitch, to.row_pitch,
                      to.slice_pitch, count, waits, done_.receive())
                : driver.clEnqueueCopyBuffer(queue_, source->get(), map->get(), from.start,
                                             to.start, to.bytes(), count, waits, done_.receive()),
            "copying marks");
  }

  cl_command_queue queue_;
  OwnedEvent done_;
  std::vector<cl_event> longer_list_;
};

cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                    size_t size, const void *data, cl_uint count, const cl_event *waits,
                    cl_event *event) {
  Mirror mirror(queue, count, waits);
  mirror.write(target(buffer, offset, size));
  return driver.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, data, mirror.count,
                                     mirror.waits, event);
}

cl_int write_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                       const size_t *origin, const size_t *host_origin, const size_t *region,
                       size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                       size_t host_slice_pitch, const void *data, cl_uint count,
                       const cl_event *waits, cl_event *event) {
  Mirror mirror(queue, count, waits);
  mirror.write(target(buffer, origin, region, row_pitch, slice_pitch));
  return driver.clEnqueueWriteBufferRect(queue, buffer, blocking, origin, host_origin, region,
                                         row_pitch, slice_pitch, host_row_pitch, host_slice_pitch,
                                         data, mirror.count, mirror.waits, event);
}

cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                   size_t offset, size_t size, cl_uint count, const cl_event *waits,
                   cl_event *event) {
  Mirror mirror(queue, count, waits);
  mirror.write(target(buffer, offset, size));
  return driver.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size,
                                    mirror.count, mirror.waits, event);
}

cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                   size_t to_offset, size_t size, cl_uint count, const cl_event *waits,
                   cl_event *event) {
  Mirror mirror(queue, count, waits);
  mirror.copy(target(from, from_offset, size), target(to, to_offset, size));
  return driver.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, mirror.count,
                                    mirror.waits, event);
}

cl_int copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                      const size_t *to_origin, const size_t *region, size_t from_row_pitch,
                      size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch,
                      cl_uint count, const cl_event *waits, cl_event *event) {
  Mirror mirror(queue, count, waits);
  mirror.copy(target(from, from_origin, region, from_row_pitch, from_slice_pitch),
              target(to, to_origin, region, to_row_pitch, to_slice_pitch));
  return driver.clEnqueueCopyBufferRect(queue, from, to, from_origin, to_origin, region,
                                        from_row_pitch, from_slice_pitch, to_row_pitch,
                                        to_slice_pitch, mirror.count, mirror.waits, event);
}

cl_int copy_from_image(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                       const size_t *region, size_t offset, cl_uint count, const cl_event *waits,
                       cl_event *event) {
  Mirror mirror(queue, count, waits);
  if (region != nullptr)
    mirror.write(target(buffer, offset,
                        query<size_t>(driver.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE) *
                            region[0] * region[1] * region[2]));
  return driver.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset,
                                           mirror.count, mirror.waits, event);
}

void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                 size_t offset, size_t size, cl_uint count, const cl_event *waits, cl_event *event,
                 cl_int *status) {
  Mirror mirror(queue, count, waits);
  if (flags != CL_MAP_READ)
    mirror.write(target(buffer, offset, size));
  return driver.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, mirror.count,
                                   mirror.waits, event, status);
}

cl_int run_native_kernel(cl_command_queue queue, void(CL_CALLBACK *function)(void *),
                         void *arguments, size_t size, cl_uint buffer_count, const cl_mem *buffers,
                         const void **places, cl_uint count, const cl_event *waits,
                         cl_event *event) {
  for (cl_uint index = 0; buffers != nullptr && index < buffer_count; ++index)
    if (const auto init_shadow = init_shadow_of(buffers[index]).init_shadow)
      init_shadow->set_all_written();
  return driver.clEnqueueNativeKernel(queue, function, arguments, size, buffer_count, buffers,
                                      places, count, waits, event);
}

} // namespace

void intercept_transfers(cl_icd_dispatch &layer) {
  layer.clEnqueueWriteBuffer = write_buffer;
  layer.clEnqueueWriteBufferRect = write_rectangle;
  layer.clEnqueueFillBuffer = fill_buffer;
  layer.clEnqueueCopyBuffer = copy_buffer;
  layer.clEnqueueCopyBufferRect = copy_rectangle;
  layer.clEnqueueCopyImageToBuffer = copy_from_image;
  layer.clEnqueueMapBuffer = map_buffer;
  layer.clEnqueueNativeKernel = run_native_kernel;
}

} // namespace kcheck
