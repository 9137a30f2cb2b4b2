#include "runtime/common/support/files.h"

#include "runtime/common/os/file.h"
#include "runtime/common/os/process.h"
#include "runtime/common/support/strings.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <fstream>
#include <random>
#include <system_error>

namespace kcheck {

namespace fs = std::filesystem;

std::string read_file(const fs::path &path) {
  return os::File(path, os::File::Mode::Read).read_rest();
}

std::optional<std::string> try_read_file(const fs::path &path) {
  try {
    return read_file(path);
  } catch (const std::system_error &) {
    return std::nullopt;
  }
}

std::string read_file_start(const fs::path &path, std::size_t bytes) {
  std::error_code missing;
  if (!fs::is_regular_file(path, missing))
    return {};
  std::string start(bytes, '\0');
  start.resize(
      std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  return start;
}

std::string read_file_if_small(const fs::path &path, std::uintmax_t most_bytes) {
  std::error_code not_regular;
  const bool is_small = fs::file_size(path, not_regular) <= most_bytes && !not_regular;
  return is_small ? try_read_file(path).value_or("") : "";
}

std::string read_up_to(std::size_t mebibytes, const std::string &path, std::string_view what) {
  std::string text = os::File(path, os::File::Mode::Read).read_rest(mebibytes << 20);
  if (text.size() > mebibytes << 20)
    throw std::runtime_error(
        fmt::format("'{}' is larger than the limit of {} MiB for {}", path, mebibytes, what));
  return text;
}

void replace_file(const fs::path &path, std::string_view bytes) {
  const std::string what = fmt::format("cannot write '{}'", path.string());
  const fs::path partial = fmt::format("{}.{:08x}.part", path.string(), std::random_device()());
  const os::File file(partial, os::File::Mode::CreateNew, what);
  try {
    file.write(bytes);
    fs::rename(partial, path);
  } catch (const std::system_error &error) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw std::system_error(error.code(), what);
  }
}

bool has_extension(std::string_view path, std::initializer_list<std::string_view> extensions) {
  const std::string lower = lower_case(path);
  return std::ranges::any_of(extensions, [&](auto ending) { return lower.ends_with(ending); });
}

std::string unique_file_name(std::string_view extension) {
  static std::atomic<unsigned> count = 0;
  return fmt::format("{:020}-{}-{:010}{}",
                     std::chrono::steady_clock::now().time_since_epoch().count(), os::process_id(),
                     count++, extension);
}

std::vector<fs::path> files_in(const fs::path &folder, std::string_view extension) {
  std::vector<fs::path> paths;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder))
    if (entry.path().extension() == extension)
      paths.push_back(entry.path());
  std::ranges::sort(paths);
  return paths;
}

} // namespace kcheck
