// Values as text, for watch expressions and for the debugger.
#pragma once

#include "runtime/common/model/manifest.h"

#include <functional>
#include <span>

namespace kcheck {

using PointerNamer = std::function<std::string(const Type &pointer, std::uint64_t address)>;

// `3.5`, `(1, 2)` for a vector, `{1, 2}` for an array, `{x = 1, y = 2}`. A number with a byte that
// is unknown or missing is `<unknown>`. After 200 numbers the rest is `...`. Without a namer,
// pointers are addresses. A folded run of ten elements or more is `0 <repeats 64 times>`.
std::string value_text(const Manifest &manifest, unsigned type,
                       std::span<const std::optional<std::byte>> bytes,
                       const PointerNamer &name_pointer = {}, bool folds_runs = false);

// `out+12`, `tile-1`, `out+6 bytes` between two elements, or `null`. `object` may be a KC_OBJECT_
// value.
std::string pointer_text(const Manifest &manifest, unsigned object, std::int64_t offset,
                         std::uint64_t element_bytes);

} // namespace kcheck
