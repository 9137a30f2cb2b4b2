#include "runtime/common/support/strings.h"

#include <algorithm>

namespace kcheck {
namespace {

constexpr auto to_lower = [](char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
};

} // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of(separators), text.size());
    if (length > 0)
      parts.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return parts;
}

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

std::string_view first_lines(std::string_view text, unsigned count) {
  text = trim(text);
  std::size_t end = 0;
  for (; count > 0 && end != std::string_view::npos; --count)
    end = text.find('\n', end + 1);
  return trim(text.substr(0, end));
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), to_lower);
  return lower;
}

bool contains_in_any_case(std::string_view text, std::string_view part) {
  return part.empty() || !std::ranges::search(text, part, {}, to_lower, to_lower).empty();
}

} // namespace kcheck
