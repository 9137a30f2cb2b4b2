// Events as bytes, for the journal, and findings for recordings.
#pragma once

#include "runtime/common/report/event.h"

#include <optional>

namespace kcheck {

std::string encode_event(const Event &event);
// Nothing where the bytes are damaged.
std::optional<Event> decode_event(std::string_view bytes);

std::string encode_finding(const Finding &finding);
// Also reads a finding that was encoded as an event. Throws a std::exception on damaged input.
Finding decode_finding(std::string_view bytes);

} // namespace kcheck
