#include "runtime/common/report/words.h"

#include <fmt/core.h>

namespace kcheck {

std::string grouped(std::uint64_t number) {
  if (number < 1000)
    return std::to_string(number);
  return fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string counted(std::uint64_t number, std::string_view singular, std::string_view plural) {
  if (number != 1 && !plural.empty())
    return fmt::format("{} {}", grouped(number), plural);
  return fmt::format("{} {}{}", grouped(number), singular, number == 1 ? "" : "s");
}

std::string listed(const std::vector<std::string> &words) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0)
      text += i + 1 == words.size() ? " and " : ", ";
    text += words[i];
  }
  return text;
}

std::string coordinates(const WorkItem &item) {
  return fmt::format("({},{},{})", item[0], item[1], item[2]);
}

} // namespace kcheck
