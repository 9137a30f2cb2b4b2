#include "tool/batch/walk.h"

#include "runtime/common/support/files.h"
#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"
#include "runtime/opencl/stored/instrumented_source.h"
#include "tool/files.h"

#include <algorithm>
#include <deque>
#include <set>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

bool holds(const fs::path &folder, const char *name) {
  std::error_code unreadable;
  return fs::exists(folder / name, unreadable);
}

// A hidden folder in which a tool keeps its records, old copies or installed packages.
bool belongs_to_a_tool(const fs::path &folder) {
  static const std::set<std::string> names{
      ".git",        ".hg",      ".svn",   ".jj",     ".pc",    ".cache",
      ".ccls-cache", ".venv",    ".tox",   ".nox",    ".pixi",  ".conda",
      ".eggs",       ".history", ".local", ".direnv", ".cargo", ".ipynb_checkpoints",
      ".snapshot"};
  const std::string name = folder.filename();
  return names.contains(name) ||
         (name.starts_with('.') && (holds(folder, "pyvenv.cfg") || holds(folder, "conda-meta") ||
                                    holds(folder, "CACHEDIR.TAG") || holds(folder, ".git")));
}

// A build in the source folder leaves CMake's cache beside the user's own files.
bool is_build_folder(const fs::path &folder) {
  constexpr std::string_view key = "CMAKE_HOME_DIRECTORY:INTERNAL=";
  if (!holds(folder, "CMakeCache.txt") || holds(folder, "CMakeLists.txt"))
    return false;
  const std::string cache = try_read_file(folder / "CMakeCache.txt").value_or("");
  return std::ranges::any_of(lines_of(cache), [&](std::string_view line) {
    std::error_code gone;
    return line.starts_with(key) && !fs::equivalent(line.substr(key.size()), folder, gone);
  });
}

class Walker {
public:
  explicit Walker(const fs::path &top) {
    // A link to a folder above the top would bring in all that is beside it.
    std::error_code unreadable;
    for (fs::path above = fs::canonical(top, unreadable); above.has_relative_path();)
      seen_.insert(above = above.parent_path());
    // Links come last, so that a folder which has both goes by its real name.
    for (links_.emplace_back(top, false); !links_.empty(); links_.pop_front())
      enter(links_.front().first, links_.front().second);
  }

  FoundFiles found;

private:
  void enter(const fs::path &folder, bool is_in_build) {
    std::error_code error;
    if (!seen_.insert(fs::canonical(folder, error)).second)
      return;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
      visit(*entry, is_in_build);
    if (error && !is_in_build)
      found.unreadable.push_back(folder.lexically_normal());
  }

  void visit(const fs::directory_entry &entry, bool is_in_build) {
    const fs::path path = entry.path().lexically_normal();
    const std::string name = path.filename();
    std::error_code unreadable;
    if (entry.is_directory(unreadable)) {
      if (belongs_to_a_tool(path))
        return;
      if (entry.is_symlink(unreadable))
        links_.emplace_back(path, is_in_build || is_build_folder(path));
      else
        enter(path, is_in_build || is_build_folder(path));
    } else if (name.starts_with("._") || name.starts_with(".#") || entry.is_other(unreadable)) {
      return; // Attributes from macOS, a lock of Emacs, or a pipe.
    } else if (is_named_like_a_kernel_file(name)) {
      if (!is_instrumented_copy(path))
        (is_in_build ? found.build_files : found.kernel_files).push_back(path);
    } else if (!is_in_build && is_header_with_kernels(path)) {
      found.headers.push_back(path);
    }
  }

  std::set<fs::path> seen_;
  std::deque<std::pair<fs::path, bool>> links_; // With whether each is in a build folder.
};

} // namespace

FoundFiles find_files(const std::vector<std::string> &operands) {
  FoundFiles all;
  for (const std::string &operand : operands) {
    std::error_code unreadable;
    FoundFiles found =
        fs::is_directory(operand, unreadable) ? Walker(operand).found : FoundFiles{{operand}};
    for (const auto list : {&FoundFiles::kernel_files, &FoundFiles::headers,
                            &FoundFiles::build_files, &FoundFiles::unreadable}) {
      std::ranges::sort(found.*list);
      std::ranges::move(found.*list, std::back_inserter(all.*list));
    }
  }
  return all;
}

bool is_header_with_kernels(const std::string &path) {
  if (!has_extension(path, {".clh", ".h", ".inc", ".c"}) || is_instrumented_copy(path))
    return false;
  const std::string text = try_read_file(path).value_or("");
  return (has_extension(path, {".clh"}) && mentions_a_kernel(text)) ||
         (contains_in_any_case(text, "kcheck") && !find_directives({path, text}).launches.empty());
}

bool is_instrumented_copy(const std::string &path) {
  return has_instrumented_source(read_file_start(path, 256));
}

} // namespace kcheck
