#include "runtime/common/support/fields.h"

#include <fmt/core.h>

#include <charconv>
#include <stdexcept>

namespace kcheck {

std::string encode_fields(const Fields &fields) {
  std::string bytes;
  for (const NamedBytes &field : fields)
    bytes += fmt::format("{} {}\n", field.name, field.bytes.size()) + field.bytes;
  return bytes;
}

Fields decode_fields(std::string_view bytes) {
  Fields fields;
  while (!bytes.empty()) {
    const std::string_view line = bytes.substr(0, bytes.find('\n'));
    const std::size_t space = line.find(' ');
    std::size_t size = 0;
    if (std::from_chars(line.begin() + (space + 1), line.end(), size).ec != std::errc() ||
        size >= bytes.size() - line.size())
      throw std::runtime_error("the data is cut short");
    fields.push_back(
        {std::string(line.substr(0, space)), std::string(bytes.substr(line.size() + 1, size))});
    bytes.remove_prefix(line.size() + 1 + size);
  }
  return fields;
}

} // namespace kcheck
