#pragma once

#include <span>
#include <string_view>

namespace kcheck::passes {

struct LibraryFile {
  std::string_view name;
  std::string_view text;
};

// The files of runtime/device, each after those that it calls.
std::span<const LibraryFile> device_library();

} // namespace kcheck::passes
