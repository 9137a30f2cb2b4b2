// Any file is either refused, or gives numbers that survive being saved and read again.
#include "tool/launch/npy.h"
#include "test/fuzz/harness.h"

using namespace kcheck;

namespace {

// The input's first line is the header, so that its length is right whatever is done to it.
std::string with_preamble(std::string_view text) {
  const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
  std::string file = "\x93NUMPY";
  file += {1, 0, static_cast<char>(length), static_cast<char>(length >> 8)};
  return file.append(text);
}

void decode_and_save(const std::string &file, const Element &element) {
  std::string numbers;
  try {
    numbers = decode_npy(file, element);
  } catch (const std::runtime_error &) {
    return;
  }
  const std::array<std::uint64_t, 2> shape{numbers.size() / element.scalar.size, 1};
  fuzz::require(decode_npy(encode_npy(element.scalar, shape, numbers), element) == numbers,
                "what is saved reads the same");
}

} // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  using enum Scalar::Kind;
  const std::string_view text = fuzz::as_text(data, size);
  for (const std::string &file : {"\x93NUMPY" + std::string(text), with_preamble(text)})
    for (const Element &element :
         {Element{{Signed, 1}}, Element{{Unsigned, 8}}, Element{{Signed, 8}}, Element{{Float, 2}},
          Element{{Float, 4}, 4, true}, Element{{Float, 8}}, Element{byte_scalar, 12, false, true}})
      decode_and_save(file, element);
  return 0;
}
