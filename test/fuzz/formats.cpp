// Any format prints any value in bounded room, and the specifier that kcheck suggests is valid.
#include "runtime/decode/conversion.h"
#include "test/fuzz/harness.h"

#include <fuzzer/FuzzedDataProvider.h>

using namespace kcheck;
using fuzz::require;

namespace {

ArgumentShape any_shape(FuzzedDataProvider &input) {
  using enum ArgumentShape::Kind;
  const auto kind = input.PickValueInArray({Signed, Unsigned, Float, Pointer, String});
  if (kind == Pointer || kind == String)
    return {kind, 8};
  return {kind, 1U << input.ConsumeIntegralInRange(kind == Float ? 1 : 0, 3),
          input.PickValueInArray({0U, 2U, 3U, 4U, 8U, 16U})};
}

} // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  FuzzedDataProvider input(data, size);
  const ArgumentShape shape = any_shape(input);
  const PrintedValue value{
      std::vector(std::max(shape.lanes, 1U), input.ConsumeIntegral<std::uint64_t>()), "%n text"};
  const Format format = parse_format(input.ConsumeRemainingBytesAsString());
  for (const FormatPiece &piece : format.pieces) {
    if (!piece.specifier)
      continue;
    require(piece.argument < format.arguments, "each specifier's argument is counted");
    require(convert(*piece.specifier, shape, value).size() <= value.lanes.size() * 2 * widest_field,
            "a field is bounded");
    const Format advice = parse_format(nearest_fit(*piece.specifier, shape).spelling());
    const std::optional<Specifier> &advised = advice.pieces.at(0).specifier;
    require(advice.pieces.size() == 1 && advised && advised->flaw().empty() &&
                fits(*advised, shape),
            "the suggested specifier is valid and fits");
  }
  return 0;
}
