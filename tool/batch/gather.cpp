#include "tool/batch/gather.h"

#include "runtime/common/support/digest.h"
#include "runtime/common/support/files.h"
#include "tool/batch/walk.h"
#include "tool/cli/configuration.h"
#include "tool/inputs.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

namespace kcheck {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<std::string>;

fs::path real_path(const std::string &path) {
  std::error_code unreadable;
  return fs::weakly_canonical(path, unreadable);
}

// A header is checked by itself only if no kernel file includes it.
void add_lone_headers(Paths &files, const Paths &headers, const Invocation &invocation) {
  if (headers.empty())
    return;
  std::set<fs::path> included;
  for (const Paths *list : {&std::as_const(files), &headers})
    for (const std::string &path : *list)
      for (const std::string &used : sources_used_by(path, invocation))
        included.insert(real_path(used));
  std::ranges::copy_if(headers, std::back_inserter(files), [&](const std::string &path) {
    return !included.contains(real_path(path));
  });
}

Paths with_users(Paths paths, Paths &headers, const Invocation &invocation) {
  std::set<fs::path> changed;
  for (const std::string &path : paths)
    changed.insert(real_path(path));
  const auto has_changed = [&](const std::string &path) {
    return changed.contains(real_path(path));
  };
  const auto uses_a_change = [&](const std::string &path) {
    return !has_changed(path) &&
           std::ranges::any_of(sources_used_by(path, invocation), has_changed);
  };
  std::ranges::copy_if(paths, std::back_inserter(headers), is_header_with_kernels);
  std::erase_if(paths, std::not_fn(is_named_like_a_kernel_file));
  const Walk project = walk_folder(".");
  std::ranges::copy_if(project.kernel_files, std::back_inserter(paths), uses_a_change);
  std::ranges::copy_if(project.headers, std::back_inserter(headers), uses_a_change);
  return paths;
}

void drop_copies(Paths &copies, const Paths &originals) {
  const auto contents_of = [](const std::string &path) {
    std::error_code unreadable;
    return digest({fs::is_regular_file(path, unreadable) ? try_read_file(path).value_or("") : ""});
  };
  std::set<std::string> known;
  if (!copies.empty())
    std::ranges::transform(originals, std::inserter(known, known.end()), contents_of);
  std::erase_if(copies, [&](const std::string &path) { return known.contains(contents_of(path)); });
}

} // namespace

Gathered gather_files(const Invocation &invocation) {
  Gathered all;
  Paths headers;
  for (const std::string &operand : invocation.operands) {
    if (std::error_code unreadable; !fs::is_directory(operand, unreadable)) {
      all.files.push_back(operand);
      continue;
    }
    Walk walk = walk_folder(operand);
    std::ranges::move(walk.kernel_files, std::back_inserter(all.files));
    std::ranges::move(walk.headers, std::back_inserter(headers));
    std::ranges::move(walk.build_files, std::back_inserter(all.build_files));
    std::ranges::move(walk.unreadable, std::back_inserter(all.unreadable));
  }
  if (invocation.hook)
    all.files = with_users(std::move(all.files), headers, invocation);
  if (invocation.command != Command::Instrument)
    add_lone_headers(all.files, headers, invocation);
  drop_copies(all.build_files, all.files);
  std::set<fs::path> seen;
  for (Paths *list : {&all.files, &all.build_files, &all.unreadable})
    std::erase_if(*list, [&](const std::string &path) {
      return !seen.insert(fs::absolute(path).lexically_normal()).second ||
             is_instrumented_copy(path) || Configured(invocation, path).skips();
    });
  return all;
}

} // namespace kcheck
