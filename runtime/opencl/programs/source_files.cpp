#include "runtime/opencl/programs/source_files.h"

#include "runtime/common/support/files.h"
#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"

#include <algorithm>

namespace kcheck {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string_view>;

// Room for what a host adds to a file, or trims from it.
constexpr std::size_t margin = 256;

// Hosts read files in text mode, drop a byte-order mark, and trim or add blanks at either end.
std::optional<SourcePart> find_file(const fs::path &path, std::string_view contents,
                                    const Lines &lines) {
  contents = without_byte_order_mark(contents);
  const std::string_view inner = trim(contents);
  const Lines wanted = lines_of(inner);
  for (std::size_t first = 0; !wanted.empty() && first + wanted.size() <= lines.size(); ++first) {
    const auto matches = [&](std::size_t index) {
      const std::string_view line = trim(without_byte_order_mark(lines[first + index]));
      return index + 1 == wanted.size() ? line.starts_with(trim(wanted[index]))
                                        : line == trim(wanted[index]);
    };
    std::size_t count = 0;
    while (count < wanted.size() && matches(count))
      ++count;
    if (count == wanted.size())
      return SourcePart{path, first, first + count,
                        lines_of(contents.substr(0, inner.data() - contents.data() + 1)).size() -
                            1};
  }
  return std::nullopt;
}

} // namespace

std::vector<SourceFiles::File> SourceFiles::list_longest_first() const {
  std::vector<File> longest_first;
  constexpr auto endings = std::to_array<std::string_view>(
      {".cl", ".CL", ".ocl", ".opencl", ".clc", ".clh", ".h", ".inc"});
  for (const fs::path &folder : settings_.source_dirs) {
    std::error_code error;
    for (fs::recursive_directory_iterator file(
             folder, fs::directory_options::skip_permission_denied, error);
         !error && file != fs::recursive_directory_iterator(); file.increment(error))
      if (std::error_code gone; file->is_regular_file(gone))
        longest_first.push_back(
            {file->path(), file->file_size(gone),
             std::ranges::count(endings, file->path().extension().native()) != 0});
  }
  std::ranges::sort(longest_first, [](const File &one, const File &other) {
    return std::tie(other.size, one.path) < std::tie(one.size, other.path);
  });
  return longest_first;
}

std::vector<SourcePart> SourceFiles::files_within(std::string_view text) {
  if (settings_.source_dirs.empty())
    return {};
  const auto files = files_.lock();
  if (!*files)
    *files = list_longest_first();
  Lines lines = lines_of(text);
  const std::size_t length = trim(text).size();
  std::vector<SourcePart> parts;
  for (File &file : **files) {
    // A folder may hold much data, so a file of another name has to be most of the text.
    if (file.size > text.size() + lines.size() + margin ||
        (!file.is_named_like_source && file.size + lines.size() + margin < length))
      continue;
    if (!file.text)
      file.text = try_read_file(file.path).value_or("");
    // A file without a body could match by chance, unless it is all of the text.
    if (file.text->find('{') == std::string::npos && trim(*file.text).size() * 2 < length)
      continue;
    if (const auto part = find_file(file.path, *file.text, lines)) {
      std::ranges::fill(std::span(lines).subspan(part->first, part->end - part->first), "");
      parts.push_back(*part);
    }
  }
  return parts;
}

std::optional<std::string> SourceFiles::file_that_starts(std::string_view text) {
  // Under a file's name, the rewriter would find other headers than the driver did, and give
  // __FILE__ another value. Only a watch needs the name that early.
  if ((has_name(text, "include") || has_name(text, "__FILE__")) &&
      settings_.insight.watches.empty())
    return std::nullopt;
  const std::vector<SourcePart> parts = files_within(text);
  if (parts.size() != 1 || parts[0].first != parts[0].first_in_file)
    return std::nullopt;
  const Lines lines = lines_of(text);
  for (std::size_t index = 0; index < lines.size(); ++index)
    if (index < parts[0].first
            ? !trim(without_byte_order_mark(lines[index])).empty()
            : index >= parts[0].end && lines[index].find('{') != std::string_view::npos)
      return std::nullopt;
  return parts[0].file;
}

} // namespace kcheck
