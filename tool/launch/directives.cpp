#include "tool/launch/directives.h"

#include "runtime/support/strings.h"

#include <algorithm>

namespace kcheck {
namespace {

bool take(std::string_view &text, std::string_view prefix) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  if (!text.starts_with(prefix))
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

void read_line(const std::string &file, unsigned number, std::string_view line, Directives &found) {
  line = line.substr(0, line.find_last_not_of(white_space) + 1);
  std::string_view rest = line;
  if (!take(rest, "//") || !take(rest, "") || !rest.starts_with("kcheck-"))
    return;
  const auto place = [&](std::string_view tail, std::size_t length) {
    return Location{file, number, static_cast<unsigned>(line.size() - tail.size() + 1),
                    static_cast<unsigned>(length), std::string(line)};
  };
  const std::string_view comment = rest;
  const std::string_view name = rest.substr(0, rest.find_first_of(": \t"));
  rest.remove_prefix(name.size());
  const bool has_colon = take(rest, ":");
  take(rest, "");
  if (has_colon && name == "kcheck-launch")
    found.launches.push_back(place(rest, rest.size()));
  else if (has_colon && name == "kcheck-options")
    found.options.push_back(place(rest, rest.size()));
  else if (name != "kcheck-ignore") // The runtime reads those.
    found.misspelt.push_back(place(comment, name.size()));
}

} // namespace

Directives find_directives(const SourceFile &file) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string_view text = file.text;
  if (text.starts_with(byte_order_mark))
    text.remove_prefix(byte_order_mark.size());

  Directives found;
  for (unsigned number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    read_line(file.name, number, line, found);
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  }
  return found;
}

std::string_view text_at(const Location &at) {
  return std::string_view(at.source_line).substr(at.column - 1, at.length);
}

} // namespace kcheck
