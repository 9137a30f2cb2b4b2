// Writes the calls that passes make of the device library.
#pragma once

#include "runtime/common/model/manifest.h"

#include <fmt/format.h>

namespace kcheck::passes {

// `KC_GLOBAL` and its kin.
inline std::string_view device_name(Space space) {
  constexpr std::array names{"KC_PRIVATE", "KC_GLOBAL", "KC_CONSTANT", "KC_LOCAL", "KC_GENERIC"};
  return names.at(static_cast<std::size_t>(space));
}

// The number by which the device knows a site, as an expression.
inline std::string site_number(const Site &site) { return fmt::format("kc_at + {}", site.number); }

inline std::string as_argument(const Site *site) { return site_number(*site); }
inline std::string as_argument(Site *site) { return site_number(*site); }
inline std::string as_argument(Space space) { return std::string(device_name(space)); }
inline std::string as_argument(bool truth) { return truth ? "1" : "0"; }
std::string as_argument(const auto &number_or_text) { return fmt::format("{}", number_or_text); }

// `function(kc, arguments...)`, since nearly every function there takes the context first.
std::string device_call(std::string_view function, const auto &...arguments) {
  std::string text = std::string(function) + "(kc";
  ((text += ", " + as_argument(arguments)), ...);
  return text + ")";
}

std::string device_statement(std::string_view function, const auto &...arguments) {
  return device_call(function, arguments...) + ";";
}

} // namespace kcheck::passes
