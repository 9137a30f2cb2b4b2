// Values as text, for watch expressions and for the debugger.
#pragma once

#include "runtime/common/model/manifest.h"

#include <functional>
#include <span>

namespace kcheck {

// Gives the text of one scalar or lane of `type`, or none to have it shown as usual.
using ScalarWriter =
    std::function<std::optional<std::string>(const Type &type, std::uint64_t bits)>;

// `3.5`, `(1, 2)` for a vector, `{1, 2}` for an array, `{x = 1, y = 2}`. A number with a byte that
// is unknown or missing is `<unknown>`. After 200 numbers the rest is `...`. By default,
// pointers are addresses. A folded run of ten elements or more is `0 <repeats 64 times>`.
std::string value_text(const Manifest &manifest, unsigned type,
                       std::span<const std::optional<std::byte>> bytes,
                       const ScalarWriter &write_scalar = {}, bool folds_runs = false);

// `out+12`, `tile-1`, `out+6 bytes` between two elements, or `null`. `object` may be a KC_OBJECT_
// value.
std::string pointer_text(const Manifest &manifest, unsigned object, std::int64_t offset,
                         std::uint64_t element_bytes);

} // namespace kcheck
