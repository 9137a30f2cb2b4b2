#include "tool/host/device_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace kcheck {
namespace {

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

cl_mem DeviceMemory::object_for(const Memory &memory) {
  if (!objects_.contains(&memory)) {
    std::string bytes = memory.contents.make ? memory.contents.make() : "";
    objects_.emplace(&memory, memory.image ? create_image(memory, *memory.image, bytes)
                                           : create_buffer(memory, bytes));
  }
  return objects_.at(&memory).get();
}

std::string DeviceMemory::read(const Memory &memory) {
  std::string bytes(memory.contents.size, '\0');
  constexpr std::array<std::size_t, 3> origin{};
  require(memory.image ? clEnqueueReadImage(queue_, object_for(memory), CL_TRUE, origin.data(),
                                            region_of(*memory.image).data(), 0, 0, bytes.data(), 0,
                                            nullptr, nullptr)
                       : clEnqueueReadBuffer(queue_, object_for(memory), CL_TRUE, 0, bytes.size(),
                                             bytes.data(), 0, nullptr, nullptr),
          "read a buffer back");
  return bytes;
}

Owned<cl_mem> DeviceMemory::create_buffer(const Memory &memory, std::string &bytes) {
  return create(fmt::format("make a buffer of {} bytes", memory.contents.size), clReleaseMemObject,
                clCreateBuffer, context_, flags_for(memory, bytes), memory.contents.size,
                data_of(bytes));
}

Owned<cl_mem> DeviceMemory::create_image(const Memory &memory, const ImageShape &shape,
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
