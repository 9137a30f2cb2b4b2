#include "tool/launch/dtype.h"

#include "runtime/common/support/strings.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>

namespace kcheck {
namespace {

constexpr unsigned deepest_nesting = 32;

// The grammar is a part of Python's:
//
//   dtype  STRING | "[" { "(" name "," dtype [ "," shape ] ")" "," } "]"
//   name   STRING | "(" STRING "," STRING ")"
class DtypeParser {
public:
  DtypeParser(std::string_view text, std::uint64_t most_bytes)
      : text_(text), most_bytes_(most_bytes) {}

  Dtype dtype(unsigned depth) {
    if (!take('['))
      return plain(string());
    if (depth == deepest_nesting)
      fail_damaged_npy();
    Dtype record{.is_record = true};
    for (; !take(']'); take(','))
      add_field(record, depth);
    return record;
  }

private:
  bool take(char symbol) {
    text_ = trim(text_);
    const bool found = text_.starts_with(symbol);
    text_.remove_prefix(found ? 1 : 0);
    return found;
  }

  void expect(char symbol) {
    if (!take(symbol))
      fail_damaged_npy();
  }

  std::string_view string() {
    const char quote = take('"') ? '"' : '\'';
    if (quote == '\'')
      expect(quote);
    const std::string_view inside = text_.substr(0, text_.find(quote));
    text_.remove_prefix(inside.size());
    expect(quote);
    return inside;
  }

  // A field may have a title ahead of its name.
  std::string name() {
    if (!take('('))
      return std::string(string());
    string();
    expect(',');
    std::string name(string());
    expect(')');
    return name;
  }

  std::uint64_t count_in_shape() {
    std::uint64_t count = 1;
    if (!take(',') || !take('('))
      return count;
    for (; !take(')'); take(',')) {
      std::uint64_t extent = 0;
      const auto [end, error] = std::from_chars(text_.begin(), text_.end(), extent);
      if (error != std::errc() || __builtin_mul_overflow(count, extent, &count))
        fail_damaged_npy();
      text_.remove_prefix(end - text_.begin());
      take('L');
    }
    return count;
  }

  void add_field(Dtype &record, unsigned depth) {
    expect('(');
    const std::string field = name();
    expect(',');
    const Dtype item = dtype(depth + 1);
    const std::uint64_t count = count_in_shape();
    expect(')');
    if (item.size == 0)
      return;
    if (count > (most_bytes_ - record.size) / item.size)
      fail_damaged_npy();
    for (std::uint64_t index = 0; index < count; ++index, record.size += item.size)
      for (StoredNumber number : item.numbers) {
        number.field = number.field.empty() ? field : field + '.' + number.field;
        number.offset += record.size;
        if (!field.empty()) // A field without a name is padding.
          record.numbers.push_back(std::move(number));
      }
  }

  [[nodiscard]] Dtype plain(std::string_view code) const {
    using enum Scalar::Kind;
    if (code.size() == 2 && code[1] == 'O')
      throw std::runtime_error("holds Python objects, not numbers");
    unsigned size = 0;
    const bool has_size =
        code.size() > 2 && std::from_chars(code.begin() + 2, code.end(), size).ptr == code.end();
    const char letter = has_size ? code[1] : '?';
    const unsigned each = letter == 'S' || letter == 'V' ? 1 : letter == 'c' ? size / 2 : size;
    const bool is_float = letter == 'f' || letter == 'c';
    if (std::string_view("biufcSV").find(letter) == std::string_view::npos ||
        !std::has_single_bit(each) || each > 8 || (is_float && each == 1) || size % each != 0)
      throw std::runtime_error(fmt::format("holds '{:.32}', which is no type of OpenCL C", code));
    if (size > most_bytes_)
      fail_damaged_npy();
    const Scalar scalar{is_float ? Float : letter == 'i' ? Signed : Unsigned, each};
    Dtype dtype{.size = size};
    for (std::uint64_t offset = 0; offset < size; offset += each)
      dtype.numbers.push_back({{"", scalar, offset}, code[0] == '>'});
    return dtype;
  }

  std::string_view text_;
  std::uint64_t most_bytes_;
};

} // namespace

void fail_damaged_npy() { throw std::runtime_error("is damaged or cut short"); }

Dtype parse_dtype(std::string_view text, std::uint64_t most_bytes) {
  return DtypeParser(text, most_bytes).dtype(0);
}

} // namespace kcheck
