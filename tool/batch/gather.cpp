#include "tool/batch/gather.h"

#include "runtime/common/support/digest.h"
#include "runtime/common/support/files.h"
#include "tool/cli/configuration.h"
#include "tool/inputs.h"

#include <algorithm>
#include <functional>
#include <set>

namespace kcheck {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<std::string>;

// A header is checked by itself only if no kernel file includes it.
void add_standalone_headers(Paths &files, const Paths &headers, const Invocation &invocation) {
  if (headers.empty())
    return;
  std::set<fs::path> included = sources_used_by(files, invocation);
  included.merge(sources_used_by(headers, invocation));
  std::ranges::copy_if(headers, std::back_inserter(files), [&](const std::string &path) {
    return !included.contains(real_path(path));
  });
}

// The kernel files among `paths`, and those of the project that use any of `paths`.
Paths with_users(Paths paths, Paths &headers, const Invocation &invocation) {
  std::set<fs::path> changed;
  for (const std::string &path : paths)
    changed.insert(real_path(path));
  const auto has_changed = [&](const std::string &path) {
    return changed.contains(real_path(path));
  };
  const auto uses_a_change = [&](const std::string &path) {
    return !has_changed(path) &&
           std::ranges::any_of(sources_used_by({path}, invocation), has_changed);
  };
  std::ranges::copy_if(paths, std::back_inserter(headers), is_header_with_kernels);
  std::erase_if(paths, std::not_fn(is_named_like_a_kernel_file));
  const FoundFiles project = find_files({"."});
  std::ranges::copy_if(project.kernel_files, std::back_inserter(paths), uses_a_change);
  std::ranges::copy_if(project.headers, std::back_inserter(headers), uses_a_change);
  return paths;
}

void drop_copies(Paths &copies, const Paths &originals) {
  const auto contents_of = [](const std::string &path) {
    return digest({read_file_if_small(path, UINTMAX_MAX)});
  };
  std::set<std::string> known;
  if (!copies.empty())
    std::ranges::transform(originals, std::inserter(known, known.end()), contents_of);
  std::erase_if(copies, [&](const std::string &path) { return known.contains(contents_of(path)); });
}

} // namespace

FoundFiles gather_files(const Invocation &invocation) {
  FoundFiles all = find_files(invocation.operands);
  if (invocation.hook)
    all.kernel_files = with_users(std::move(all.kernel_files), all.headers, invocation);
  if (invocation.command != Command::Instrument)
    add_standalone_headers(all.kernel_files, all.headers, invocation);
  drop_copies(all.build_files, all.kernel_files);
  std::set<fs::path> seen;
  for (Paths *list : {&all.kernel_files, &all.build_files, &all.unreadable})
    std::erase_if(*list, [&](const std::string &path) {
      return !seen.insert(fs::absolute(path).lexically_normal()).second ||
             is_instrumented_copy(path) || Configured(invocation, path).skips();
    });
  return all;
}

} // namespace kcheck
