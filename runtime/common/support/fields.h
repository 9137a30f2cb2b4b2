// Named byte strings, in a form that stored files rely on: for each a line `NAME SIZE`, then the
// bytes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kcheck {

struct NamedBytes {
  std::string name; // One word.
  std::string bytes;
};

using Fields = std::vector<NamedBytes>;

std::string encode_fields(const Fields &fields);
// Throws std::runtime_error on damaged input.
Fields decode_fields(std::string_view bytes);

} // namespace kcheck
