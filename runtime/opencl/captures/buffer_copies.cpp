#include "runtime/opencl/captures/buffer_copies.h"

#include "runtime/opencl/launches/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace kcheck {
namespace {

constexpr std::uint64_t most_mebibytes = 512; // Of one launch.

using Kind = Scalar::Kind;

struct PixelNumber {
  cl_channel_type type;
  const char *name;
  Scalar scalar;
};

constexpr auto pixel_numbers = std::to_array<PixelNumber>({
    {CL_UNORM_INT8, "unorm8", {Kind::Unsigned, 1}},
    {CL_UNORM_INT16, "unorm16", {Kind::Unsigned, 2}},
    {CL_SNORM_INT8, "snorm8", {Kind::Signed, 1}},
    {CL_SNORM_INT16, "snorm16", {Kind::Signed, 2}},
    {CL_UNSIGNED_INT8, "uchar", {Kind::Unsigned, 1}},
    {CL_UNSIGNED_INT16, "ushort", {Kind::Unsigned, 2}},
    {CL_UNSIGNED_INT32, "uint", {Kind::Unsigned, 4}},
    {CL_SIGNED_INT8, "char", {Kind::Signed, 1}},
    {CL_SIGNED_INT16, "short", {Kind::Signed, 2}},
    {CL_SIGNED_INT32, "int", {Kind::Signed, 4}},
    {CL_HALF_FLOAT, "half", {Kind::Float, 2}},
    {CL_FLOAT, "float", {Kind::Float, 4}},
});

std::string_view channel_letters(cl_channel_order order) {
  switch (order) {
  case CL_A:
    return "a";
  case CL_RA:
    return "ra";
  case CL_ARGB:
    return "argb";
  case CL_ABGR:
    return "abgr";
  case CL_BGRA:
  case CL_sBGRA:
    return "bgra";
  default:
    return "rgba";
  }
}

bool may_write(const Manifest &manifest, const Kernel &kernel, unsigned argument) {
  const Parameter &parameter = kernel.parameters[argument];
  if (parameter.kind == Parameter::Kind::Image)
    return parameter.writable;
  const auto binding = std::ranges::find(kernel.bindings, argument, &Binding::argument);
  if (binding == kernel.bindings.end())
    return true;
  bool is_read = false;
  for (const Function &function : manifest.functions)
    for (const Site &site : function.sites) {
      if (std::ranges::count(site.objects, binding->object) == 0)
        continue;
      if (site.access != AccessKind::Read && site.access != AccessKind::AtomicRead)
        return true;
      is_read = true;
    }
  return !is_read; // Without a check of memory there are no sites to tell.
}

void enqueue_read(cl_command_queue queue, cl_mem buffer, std::size_t start, std::size_t size,
                  char *to, cl_event after, std::vector<OwnedEvent> &events) {
  OwnedEvent done;
  require(driver.clEnqueueReadBuffer(queue, buffer, CL_FALSE, start, size, to, 1, &after,
                                     done.receive()),
          "reading it");
  events.push_back(std::move(done));
}

} // namespace

BufferCopies::BufferCopies(const LaunchCall &call, const ApplicationKernel &kernel,
                           const TwinKernel &twin) {
  const Manifest &manifest = twin.twin->rewrite.manifest;
  for (unsigned index = 0; index < twin.kernel->parameters.size(); ++index) {
    const Parameter &parameter = twin.kernel->parameters[index];
    const ArgumentMemory &memory = kernel.arguments.at(index);
    const bool is_image = parameter.kind == Parameter::Kind::Image;
    if (!is_image && (parameter.kind != Parameter::Kind::Pointer ||
                      parameter.space == Space::Local || memory.size == 0))
      continue;
    Subject &subject = subjects_.emplace_back(
        Subject{{parameter.name, is_image, may_write(manifest, *twin.kernel, index)},
                static_cast<cl_mem>(memory.handle),
                memory.size});
    Picture &picture = subject.picture;
    if (subject.handle == nullptr)
      picture.why_missing = "it is shared virtual memory";
    else if (is_image)
      describe_image(subject);
    else
      picture.shape =
          shape_of_buffer(manifest, *twin.kernel, index, call.range(), kernel.arguments);
    if (const auto &object = kernel.objects.at(index); object && !is_image)
      subject.marked = object->marked();
    if (bytes_ + subject.size > most_mebibytes << 20)
      picture.why_missing =
          fmt::format("kcheck copies at most {} MiB of one launch's buffers", most_mebibytes);
    bytes_ += picture.why_missing.empty() ? subject.size : 0;
  }
}

void BufferCopies::describe_image(Subject &subject) {
  const auto ask = [&](cl_image_info name) {
    return query<size_t>(driver.clGetImageInfo, subject.handle, name);
  };
  const auto format =
      query<cl_image_format>(driver.clGetImageInfo, subject.handle, CL_IMAGE_FORMAT);
  const auto *number =
      std::ranges::find(pixel_numbers, format.image_channel_data_type, &PixelNumber::type);
  if (number == pixel_numbers.end()) {
    subject.picture.why_missing = "its channels are packed";
    return;
  }
  auto &region = subject.region;
  std::ranges::copy_if(std::array{ask(CL_IMAGE_WIDTH), ask(CL_IMAGE_HEIGHT),
                                  std::max(ask(CL_IMAGE_DEPTH), ask(CL_IMAGE_ARRAY_SIZE))},
                       region.begin(), [](size_t length) { return length != 0; });
  PictureShape &shape = subject.picture.shape;
  shape = {.type = number->name,
           .element_bytes = ask(CL_IMAGE_ELEMENT_SIZE),
           .elements = region[0] * region[1] * region[2],
           .width = region[1] * region[2] > 1 ? region[0] : 0,
           .slice_rows = region[2] > 1 ? region[1] : 0};
  for (const char letter : channel_letters(format.image_channel_order)
                               .substr(0, shape.element_bytes / number->scalar.size))
    shape.channels.push_back(
        {{'.', letter}, shape.all_channels++ * number->scalar.size, number->scalar});
  subject.size = shape.elements * shape.element_bytes;
}

void BufferCopies::read_contents(Subject &subject, cl_command_queue queue,
                                 std::vector<OwnedEvent> &events) {
  subject.contents.reset(new char[subject.size]);
  cl_event after = events.front().get();
  const auto flags = query<cl_mem_flags>(driver.clGetMemObjectInfo, subject.handle, CL_MEM_FLAGS);
  const bool is_image = subject.picture.is_image;
  if (!is_image && (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0)
    return enqueue_read(queue, subject.handle, 0, subject.size, subject.contents.get(), after,
                        events);
  const OwnedBuffer copy =
      create_own_buffer(query<cl_context>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT),
                        CL_MEM_READ_WRITE, subject.size);
  constexpr std::array<size_t, 3> origin{};
  OwnedEvent copied;
  require(is_image ? driver.clEnqueueCopyImageToBuffer(queue, subject.handle, copy.get(),
                                                       origin.data(), subject.region.data(), 0, 1,
                                                       &after, copied.receive())
                   : driver.clEnqueueCopyBuffer(queue, subject.handle, copy.get(), 0, 0,
                                                subject.size, 1, &after, copied.receive()),
          "copying it");
  after = events.emplace_back(std::move(copied)).get();
  enqueue_read(queue, copy.get(), 0, subject.size, subject.contents.get(), after, events);
}

void BufferCopies::read_init(Subject &subject, cl_command_queue queue,
                             std::vector<OwnedEvent> &events) {
  const auto &[init_shadow, start, size] = subject.marked;
  subject.is_all_written = !init_shadow || init_shadow->is_known_written({start, {size, 1, 1}});
  if (subject.is_all_written)
    return;
  const auto [written, map] = init_shadow->peek();
  subject.written = written;
  if (!map)
    return;
  subject.init_shadow.reset(new char[subject.size]);
  enqueue_read(queue, map->get(), start, subject.size, subject.init_shadow.get(),
               events.front().get(), events);
}

void BufferCopies::read(cl_command_queue queue, std::vector<OwnedEvent> &events) {
  for (Subject &subject : subjects_) {
    try {
      if (!subject.picture.why_missing.empty())
        continue;
      read_contents(subject, queue, events);
      read_init(subject, queue, events);
    } catch (const std::exception &error) {
      subject.picture.why_missing = error.what();
    }
    subject.marked.init_shadow.reset();
  }
}

std::span<const char> BufferCopies::complete_init(Subject &subject) {
  if (subject.is_all_written)
    return {};
  if (!subject.init_shadow)
    subject.init_shadow = std::make_unique<char[]>(subject.size);
  const std::size_t start = subject.marked.start;
  for (const auto &[first, last] : subject.written.ends()) {
    const std::size_t from = std::max(first, start);
    if (const std::size_t to = std::min<std::size_t>(last, start + subject.size); from < to)
      std::memset(&subject.init_shadow[from - start], 1, to - from);
  }
  return {subject.init_shadow.get(), subject.size};
}

std::vector<Picture> BufferCopies::develop() {
  std::vector<Picture> pictures;
  for (Subject &subject : subjects_) {
    if (subject.picture.why_missing.empty())
      fill_picture(subject.picture, {subject.contents.get(), subject.size}, complete_init(subject));
    pictures.push_back(std::move(subject.picture));
  }
  return pictures;
}

} // namespace kcheck
