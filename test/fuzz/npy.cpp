// Any file is either refused, or gives numbers that survive being saved and read again.
#include "tool/launch/npy.h"
#include "test/fuzz/harness.h"
#include "tool/launch/data_file.h"

using namespace kcheck;

namespace {

// The input's first line is the header, so that its length is right whatever is done to it.
std::string with_preamble(std::string_view text) {
  const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
  std::string file = "\x93NUMPY";
  file += {1, 0, static_cast<char>(length), static_cast<char>(length >> 8)};
  return file.append(text);
}

void decode_and_save(const std::string &file, Types types, const Type &type) {
  std::string numbers;
  try {
    numbers = decode_data("data", file, types, type);
  } catch (const std::runtime_error &) {
    return;
  }
  const Scalar scalar = element_of(types, type).scalar;
  numbers.resize(numbers.size() / scalar.size * scalar.size);
  const std::array<std::uint64_t, 2> shape{numbers.size() / scalar.size, 1};
  fuzz::require(decode_npy(encode_npy(scalar, shape, numbers), types, type) == numbers,
                "what is saved reads the same");
}

} // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  using enum Scalar::Kind;
  const std::string_view text = fuzz::as_text(data, size);
  const std::vector<Type> types{
      {Type::Kind::Scalar, "char", 1, {Signed, 1}},
      {Type::Kind::Scalar, "ulong", 8, {Unsigned, 8}},
      {Type::Kind::Scalar, "long", 8, {Signed, 8}},
      {Type::Kind::Scalar, "half", 2, {Float, 2}},
      {Type::Kind::Scalar, "double", 8, {Float, 8}},
      {Type::Kind::Vector, "float3", 16, {Float, 4}, 3},
      {Type::Kind::Struct, "Body", 32, {}, 1, {{"a", 0, 0}, {"b", 16, 5}}}};
  for (const std::string &file :
       {std::string(text), "\x93NUMPY" + std::string(text), with_preamble(text)})
    for (const Type &type : types)
      decode_and_save(file, types, type);
  return 0;
}
