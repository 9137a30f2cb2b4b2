// These take a clGet*Info and its leading arguments. What the driver refuses is zero or empty.
#pragma once

#include <string>
#include <vector>

namespace kcheck {

template <typename T>
T query(auto get_info, auto... subject) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle.
  get_info(subject..., sizeof(T), static_cast<void *>(&value), nullptr);
  return value;
}

template <typename T>
std::vector<T> query_list(auto get_info, auto... subject) {
  constexpr std::size_t each = sizeof(T); // NOLINT(bugprone-sizeof-expression): as above.
  std::size_t bytes = 0;
  get_info(subject..., 0, nullptr, &bytes);
  std::vector<T> values(bytes / each);
  if (!values.empty())
    get_info(subject..., values.size() * each, static_cast<void *>(values.data()), nullptr);
  return values;
}

std::string query_text(auto get_info, auto... subject) {
  std::vector<char> text = query_list<char>(get_info, subject...);
  text.push_back('\0');
  return text.data();
}

} // namespace kcheck
