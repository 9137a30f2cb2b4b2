#include "runtime/common/support/limited_read.h"

#include "runtime/common/support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>

namespace kcheck {

std::string read_up_to(std::size_t mebibytes, const std::string &path, std::string_view what) {
  const std::string failure = fmt::format("cannot read '{}'", path);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC), failure);
  std::string text;
  std::array<char, 16384> block{};
  while (const auto count = TEMP_FAILURE_RETRY(read(file.number(), block.data(), block.size()))) {
    if (count < 0)
      throw std::system_error(errno, std::generic_category(), failure);
    text.append(block.data(), count);
    if (text.size() > mebibytes << 20)
      throw std::runtime_error(
          fmt::format("'{}' is larger than the limit of {} MiB for {}", path, mebibytes, what));
  }
  return text;
}

} // namespace kcheck
