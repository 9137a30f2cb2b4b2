#include "runtime/common/report/excerpt.h"

#include "runtime/common/os/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cwchar>

namespace kcheck {
namespace {

constexpr std::size_t tab_stop = 8;
constexpr std::size_t widest_line = 160; // In glyphs.
constexpr std::size_t lead_in = 60;      // Kept ahead of the caret in a line that is cut.

struct Glyph {
  std::string text;
  std::size_t width = 0;
  std::size_t bytes = 0; // That it stands for in the original.
};

bool changes_direction(wchar_t code) {
  return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

Glyph spelled_out(const std::string &text, std::size_t bytes) { return {text, text.size(), bytes}; }

Glyph first_glyph(std::string_view text, std::size_t column) {
  if (text[0] == '\t')
    return spelled_out(std::string(tab_stop - column % tab_stop, ' '), 1);
  wchar_t code = 0;
  std::mbstate_t state{};
  const std::size_t bytes =
      std::max<std::size_t>(std::mbrtowc(&code, text.data(), text.size(), &state), 1);
  if (bytes > text.size())
    return spelled_out(fmt::format("<{:02X}>", static_cast<unsigned char>(text[0])), 1);
  if (code == 0xfeff) // A byte-order mark.
    return {"", 0, bytes};
  const int width = os::display_width(code);
  if (code == 0 || width < 0 || changes_direction(code))
    return spelled_out(fmt::format("<U+{:04X}>", static_cast<unsigned>(code)), bytes);
  return {std::string(text.substr(0, bytes)), static_cast<std::size_t>(width), bytes};
}

// Where to start showing `line`, such that `caret` is in view.
std::size_t first_byte_shown(std::string_view line, std::size_t caret) {
  if (line.size() <= widest_line || caret <= widest_line - lead_in)
    return 0;
  std::size_t start = caret - lead_in;
  while (start < caret && (static_cast<unsigned char>(line[start]) & 0xc0) == 0x80)
    ++start;
  return start;
}

} // namespace

std::string printable(std::string_view text) {
  const os::PlainLocale locale;
  std::string shown;
  while (!text.empty()) {
    const Glyph glyph = first_glyph(text, tab_stop - 1);
    shown += glyph.text;
    text.remove_prefix(glyph.bytes);
  }
  return shown;
}

Excerpt excerpt(const Location &at) {
  const os::PlainLocale locale;
  const std::string_view line = at.source_line;
  const std::size_t begin = std::min<std::size_t>(std::max(at.column, 1U) - 1, line.size());
  const std::size_t end = begin + at.length;

  std::size_t byte = first_byte_shown(line, begin);
  std::string shown = byte > 0 ? "..." : "";
  std::size_t indent = shown.size();
  std::size_t column = indent;
  std::size_t underlined = 0;
  for (std::size_t glyphs = 0; byte < line.size() && glyphs < widest_line; ++glyphs) {
    const Glyph glyph = first_glyph(line.substr(byte), column);
    if (byte < begin)
      indent += glyph.width;
    else if (byte < end)
      underlined += glyph.width;
    shown += glyph.text;
    column += glyph.width;
    byte += glyph.bytes;
  }
  if (byte < line.size())
    shown += "...";
  return {shown, std::string(indent, ' ') + '^' + std::string(std::max(underlined, 1UL) - 1, '~')};
}

} // namespace kcheck
