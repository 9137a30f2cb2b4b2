#include "runtime/common/support/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <random>
#include <system_error>

namespace kcheck {
namespace {

[[noreturn]] void fail(const std::string &what) {
  throw std::system_error(errno, std::generic_category(), what);
}

} // namespace

Descriptor::Descriptor(int number, const std::string &what) : number_(number) {
  if (number < 0)
    fail(what);
}

Descriptor::~Descriptor() {
  if (number_ >= 0)
    close(number_);
}

std::string read_all(int descriptor, const std::string &what) {
  std::string bytes;
  std::array<char, 16384> block{};
  while (const auto count = TEMP_FAILURE_RETRY(read(descriptor, block.data(), block.size()))) {
    if (count < 0)
      fail(what);
    bytes.append(block.data(), count);
  }
  return bytes;
}

void write_all(int descriptor, std::string_view bytes, const std::string &what) {
  while (!bytes.empty()) {
    const auto count = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (count < 0)
      fail(what);
    bytes.remove_prefix(count);
  }
}

std::string read_file(const std::filesystem::path &path) {
  const std::string what = fmt::format("cannot read '{}'", path.native());
  return read_all(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC), what).number(), what);
}

std::optional<std::string> try_read_file(const std::filesystem::path &path) {
  try {
    return read_file(path);
  } catch (const std::system_error &) {
    return std::nullopt;
  }
}

void replace_file(const std::filesystem::path &path, std::string_view bytes) {
  const std::string what = fmt::format("cannot write '{}'", path.native());
  const std::string partial = fmt::format("{}.{:08x}.part", path.native(), std::random_device()());
  const Descriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), what);
  try {
    write_all(file.number(), bytes, what);
    if (rename(partial.c_str(), path.c_str()) != 0)
      fail(what);
  } catch (const std::system_error &) {
    unlink(partial.c_str());
    throw;
  }
}

} // namespace kcheck
