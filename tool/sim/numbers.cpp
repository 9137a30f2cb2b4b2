#include "tool/sim/numbers.h"

#include "runtime/common/model/scalars.h"
#include "runtime/common/support/strings.h"
#include "tool/launch/numbers.h"

#include <fmt/core.h>

#include <cstring>
#include <sstream>

namespace kcheck {
namespace {

using enum Scalar::Kind;

class NumberReader {
public:
  explicit NumberReader(NumberFormat format) : format_(format) {
    stream_ >> (format.hex ? std::hex : std::dec);
  }

  template <typename Number>
  Number read(std::string_view word) {
    stream_.clear();
    stream_.str(std::string(word));
    std::conditional_t<sizeof(Number) == 1, int, Number> number{};
    if (!(stream_ >> number) || !stream_.eof() || static_cast<Number>(number) != number)
      throw std::invalid_argument(fmt::format("'{}' is not a {}value of type {}",
                                              word.substr(0, 80), format_.hex ? "hexadecimal " : "",
                                              scalar_name(format_.scalar)));
    return static_cast<Number>(number);
  }

private:
  NumberFormat format_;
  std::istringstream stream_;
};

void append(std::string &bytes, auto number) {
  bytes.append(reinterpret_cast<const char *>(&number), sizeof number);
}

template <typename Number>
std::string show(Number number, bool hex) {
  if constexpr (std::is_floating_point_v<Number>)
    return hex ? fmt::format("0x{:0>{}g}", number, 2 * sizeof number) : fmt::format("{:g}", number);
  else
    return hex ? fmt::format("0x{:0{}x}", std::conditional_t < sizeof number == 1, unsigned,
                             std::make_unsigned_t < Number >> (number), 2 * sizeof number)
               : fmt::format("{}", +number);
}

} // namespace

std::optional<Scalar> scalar_named(std::string_view name) {
  for (const Scalar::Kind kind : {Signed, Unsigned, Float})
    for (unsigned size = kind == Float ? 4 : 1; size <= 8; size *= 2)
      if (scalar_name({kind, size}) == name)
        return Scalar{kind, size};
  return std::nullopt;
}

std::string read_numbers(NumberFormat format, std::uint64_t count,
                         const std::function<std::string_view()> &next_word) {
  NumberReader reader(format);
  return with_scalar_type(format.scalar, [&]<typename Number>(Number) {
    std::string bytes;
    for (std::uint64_t index = 0; index < count; ++index)
      append(bytes, reader.read<Number>(next_word()));
    return bytes;
  });
}

std::string read_number_range(NumberFormat format, std::uint64_t count, std::string_view range) {
  const std::vector<std::string_view> parts = split(range, ":");
  if (parts.size() != 3)
    throw std::invalid_argument("a range is written FIRST:STEP:LAST");
  NumberReader reader(format);
  return with_scalar_type(format.scalar, [&]<typename Number>(Number) {
    auto number = reader.read<Number>(parts[0]);
    const auto step = reader.read<Number>(parts[1]);
    // Floats round in their own precision, which decides whether a step such as 0.1 fits.
    using Wide = std::conditional_t<std::is_floating_point_v<Number>, Number, long double>;
    const Wide span = static_cast<Wide>(reader.read<Number>(parts[2])) - number + step;
    const double given = static_cast<double>(span) / static_cast<double>(step);
    if (given != static_cast<double>(count))
      throw std::invalid_argument(
          fmt::format("the range gives {} values, and the size takes {}", given, count));
    std::string bytes;
    for (std::uint64_t index = 0; index < count; ++index) {
      append(bytes, number);
      number = static_cast<Number>(number + (index + 1 < count ? step : 0));
    }
    return bytes;
  });
}

std::string show_numbers(NumberFormat format, const std::string &name, std::string_view bytes) {
  return with_scalar_type(format.scalar, [&](auto number) {
    std::string text;
    for (std::size_t index = 0; index < bytes.size() / sizeof number; ++index) {
      std::memcpy(&number, &bytes[index * sizeof number], sizeof number);
      text += fmt::format("  {}[{}] = {}\n", name, index, show(number, format.hex));
    }
    return text;
  });
}

} // namespace kcheck
