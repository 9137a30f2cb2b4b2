// `image(...)` and `sampler(...)` in a launch line. The functions throw LineError.
#pragma once

#include "runtime/common/model/manifest.h"
#include "tool/launch/syntax.h"

#include <CL/cl.h>

namespace kcheck {

struct ImageShape {
  cl_mem_object_type type = 0;
  std::vector<std::uint64_t> extents; // The width first; an array's layers last.
  cl_image_format format{};
  Type pixel; // As it is stored.

  [[nodiscard]] std::uint64_t pixels() const;
};

struct Sampler {
  bool normalized = false;
  cl_addressing_mode addressing = CL_ADDRESS_CLAMP_TO_EDGE;
  cl_filter_mode filter = CL_FILTER_NEAREST;
};

// How many sizes an image of this type has, unless a typedef hides the type.
std::optional<unsigned> image_rank(std::string_view type_name);

ImageShape parse_image(std::string_view type_name, const Value &value);
Sampler parse_sampler(const Value &value);

} // namespace kcheck
