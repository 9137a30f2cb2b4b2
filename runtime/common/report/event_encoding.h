// Events as bytes, for the journal.
#pragma once

#include "runtime/common/report/event.h"

#include <optional>

namespace kcheck {

// CBOR, which unlike JSON carries a source line's bytes whatever their encoding.
std::string encode_event(const Event &event);
// Nothing where the bytes are damaged.
std::optional<Event> decode_event(std::string_view bytes);

} // namespace kcheck
