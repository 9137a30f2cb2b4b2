// The comments that are directives to kcheck, in the spellings that people and their editors give
// them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kcheck {

// The views point into the text that was read.
struct Directive {
  enum class Kind : std::uint8_t { Launch, Options, Ignore, Unknown };
  Kind kind = Kind::Unknown;
  bool is_misspelt = false; // Then `kind` is what it resembles.
  std::string_view name;
  std::string_view value; // After the colon and any blanks.
};

// The directive that `text` starts with, such as `kcheck-launch: ...`. Case does not matter, nor
// what stands between the two words. Nothing for prose.
std::optional<Directive> read_directive(std::string_view text);

// One line of a comment, from its first word on.
std::string_view without_comment_marks(std::string_view line);

// With a space for each byte of a blank outside ASCII, which text pasted from a web page has.
std::string with_plain_blanks(std::string_view text);

} // namespace kcheck
