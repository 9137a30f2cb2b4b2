#include "runtime/opencl/images.h"

#include <algorithm>

namespace kcheck {
namespace {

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

cl_image_desc shape_of(cl_mem image) {
  const auto ask = [&](cl_image_info name) {
    return query<size_t>(driver.clGetImageInfo, image, name);
  };
  return {.image_type = query<cl_mem_object_type>(driver.clGetMemObjectInfo, image, CL_MEM_TYPE),
          .image_width = ask(CL_IMAGE_WIDTH),
          .image_height = ask(CL_IMAGE_HEIGHT),
          .image_depth = ask(CL_IMAGE_DEPTH),
          .image_array_size = ask(CL_IMAGE_ARRAY_SIZE)};
}

} // namespace

ImageInfo image_info(cl_mem image) {
  ImageInfo info{.pixel_bytes = query<size_t>(driver.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE)};
  const cl_image_desc shape = shape_of(image);
  std::ranges::copy_if(std::array{shape.image_width, shape.image_height,
                                  std::max(shape.image_depth, shape.image_array_size)},
                       info.extent.begin(), [](size_t length) { return length != 0; });
  const auto format = query<cl_image_format>(driver.clGetImageInfo, image, CL_IMAGE_FORMAT);
  if (const auto *number =
          std::ranges::find(pixel_numbers, format.image_channel_data_type, &PixelNumber::type);
      number != pixel_numbers.end()) {
    info.channels = channel_letters(format.image_channel_order)
                        .substr(0, info.pixel_bytes / number->scalar.size);
    info.type = number->name;
    info.scalar = number->scalar;
  }
  return info;
}

Owned<api::Memory> create_image_like(cl_context context, cl_mem image) {
  const auto format = query<cl_image_format>(driver.clGetImageInfo, image, CL_IMAGE_FORMAT);
  const cl_image_desc shape = shape_of(image);
  return create("copying an image", driver.clCreateImage, context, CL_MEM_READ_WRITE, &format,
                &shape, nullptr);
}

} // namespace kcheck
