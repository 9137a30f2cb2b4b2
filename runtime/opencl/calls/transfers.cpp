// The commands with which the host writes buffers.
#include "runtime/core/memory/host_writes.h"
#include "runtime/opencl/calls/intercept.h"

namespace kcheck {
namespace {

ShadowedBlock target(cl_mem buffer, const Block &block) {
  return {session().allocations.shadowed(opaque(buffer)), block};
}

ShadowedBlock target(cl_mem buffer, size_t offset, size_t size) {
  return target(buffer, {offset, {size, 1, 1}});
}

ShadowedBlock target(cl_mem buffer, const size_t *origin, const size_t *region, size_t row_pitch,
                     size_t slice_pitch) {
  if (origin == nullptr || region == nullptr)
    return {};
  Block block{0, {region[0], region[1], region[2]}, row_pitch != 0 ? row_pitch : region[0]};
  block.slice_pitch = slice_pitch != 0 ? slice_pitch : block.slice_pitch;
  block.start = origin[0] + origin[1] * block.row_pitch + origin[2] * block.slice_pitch;
  block.slice_pitch = region[2] > 1 ? block.slice_pitch : block.row_pitch * region[1];
  return target(buffer, block);
}

// Takes note of the write, and has the wait list for the application's command.
class WaitList {
public:
  WaitList(cl_command_queue queue, cl_uint count, const cl_event *events, const ShadowedBlock &to,
           const ShadowedBlock &from = {})
      : count(count), events(events) {
    if (!to.shadow || !is_well_formed(count, events) ||
        (to.shadow->is_all_written() && (!from.shadow || from.shadow->is_all_written())))
      return;
    noted_ = note_host_write(layer().backend.describe(queue), opaque(count, events), to, from);
    if (!noted_)
      return;
    longer_.assign(events, events + count);
    longer_.push_back(cl(noted_));
    this->count = longer_.size();
    this->events = longer_.data();
  }

  cl_uint count;
  const cl_event *events;

private:
  Owned<api::Event> noted_;
  std::vector<cl_event> longer_;
};

cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                    size_t size, const void *data, cl_uint count, const cl_event *waits,
                    cl_event *event) {
  const WaitList list(queue, count, waits, target(buffer, offset, size));
  return driver.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, data, list.count,
                                     list.events, event);
}

cl_int write_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                       const size_t *origin, const size_t *host_origin, const size_t *region,
                       size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                       size_t host_slice_pitch, const void *data, cl_uint count,
                       const cl_event *waits, cl_event *event) {
  const WaitList list(queue, count, waits, target(buffer, origin, region, row_pitch, slice_pitch));
  return driver.clEnqueueWriteBufferRect(queue, buffer, blocking, origin, host_origin, region,
                                         row_pitch, slice_pitch, host_row_pitch, host_slice_pitch,
                                         data, list.count, list.events, event);
}

cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                   size_t offset, size_t size, cl_uint count, const cl_event *waits,
                   cl_event *event) {
  const WaitList list(queue, count, waits, target(buffer, offset, size));
  return driver.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, list.count,
                                    list.events, event);
}

cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                   size_t to_offset, size_t size, cl_uint count, const cl_event *waits,
                   cl_event *event) {
  const WaitList list(queue, count, waits, target(to, to_offset, size),
                      target(from, from_offset, size));
  return driver.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, list.count,
                                    list.events, event);
}

cl_int copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                      const size_t *to_origin, const size_t *region, size_t from_row_pitch,
                      size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch,
                      cl_uint count, const cl_event *waits, cl_event *event) {
  const WaitList list(queue, count, waits,
                      target(to, to_origin, region, to_row_pitch, to_slice_pitch),
                      target(from, from_origin, region, from_row_pitch, from_slice_pitch));
  return driver.clEnqueueCopyBufferRect(queue, from, to, from_origin, to_origin, region,
                                        from_row_pitch, from_slice_pitch, to_row_pitch,
                                        to_slice_pitch, list.count, list.events, event);
}

cl_int copy_from_image(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                       const size_t *region, size_t offset, cl_uint count, const cl_event *waits,
                       cl_event *event) {
  const WaitList list(queue, count, waits,
                      region != nullptr ? target(buffer, offset,
                                                 query<size_t>(driver.clGetImageInfo, image,
                                                               CL_IMAGE_ELEMENT_SIZE) *
                                                     region[0] * region[1] * region[2])
                                        : ShadowedBlock());
  return driver.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset, list.count,
                                           list.events, event);
}

void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                 size_t offset, size_t size, cl_uint count, const cl_event *waits, cl_event *event,
                 cl_int *status) {
  const WaitList list(queue, count, waits,
                      flags != CL_MAP_READ ? target(buffer, offset, size) : ShadowedBlock());
  return driver.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, list.count,
                                   list.events, event, status);
}

cl_int run_native_kernel(cl_command_queue queue, void(CL_CALLBACK *function)(void *),
                         void *arguments, size_t size, cl_uint buffer_count, const cl_mem *buffers,
                         const void **places, cl_uint count, const cl_event *waits,
                         cl_event *event) {
  for (cl_uint index = 0; buffers != nullptr && index < buffer_count; ++index)
    if (const auto shadow = session().allocations.shadowed(opaque(buffers[index])).shadow)
      shadow->set_all_written();
  return driver.clEnqueueNativeKernel(queue, function, arguments, size, buffer_count, buffers,
                                      places, count, waits, event);
}

} // namespace

void intercept_transfers(cl_icd_dispatch &calls) {
  calls.clEnqueueWriteBuffer = write_buffer;
  calls.clEnqueueWriteBufferRect = write_rectangle;
  calls.clEnqueueFillBuffer = fill_buffer;
  calls.clEnqueueCopyBuffer = copy_buffer;
  calls.clEnqueueCopyBufferRect = copy_rectangle;
  calls.clEnqueueCopyImageToBuffer = copy_from_image;
  calls.clEnqueueMapBuffer = map_buffer;
  calls.clEnqueueNativeKernel = run_native_kernel;
}

} // namespace kcheck
