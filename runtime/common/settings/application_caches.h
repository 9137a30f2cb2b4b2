// A binary that a library saved in a run without kcheck would hide its kernels, so well-known
// libraries are kept from their usual caches.
#pragma once

#include <filesystem>
#include <string>

namespace kcheck {

// Sets their variables, for the children of this process. They get caches of their own in
// `folder`, which must be new whenever kcheck forgets a binary; with no folder, they get none.
void divert_binary_caches(const std::filesystem::path &folder);

// PyOpenCL's cache cannot be moved, so it is told apart by an option, which no driver is to see.
std::string without_cache_tag(const char *build_options);

} // namespace kcheck
