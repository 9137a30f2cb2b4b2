#include "runtime/common/support/directive.h"

#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <vector>

namespace kcheck {
namespace {

using enum Directive::Kind;

constexpr std::size_t longest_name = 32;
constexpr std::size_t most_typos = 2;
constexpr std::string_view wide_colon = "\uff1a";

std::size_t edit_distance(std::string_view one, std::string_view other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == other[at - 1] ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

std::string letters_of(std::string_view name) {
  std::string letters;
  for (const unsigned char letter : name)
    if (std::isalnum(letter) != 0)
      letters += static_cast<char>(std::tolower(letter));
  return letters;
}

Directive::Kind kind_like(std::string_view name, std::size_t typos) {
  constexpr auto known = std::to_array<std::pair<std::string_view, Directive::Kind>>(
      {{"kchecklaunch", Launch}, {"kcheckoptions", Options}, {"kcheckignore", Ignore}});
  const std::string letters = letters_of(name.substr(0, longest_name));
  for (const auto &[spelling, kind] : known)
    if (edit_distance(letters, spelling) <= typos)
      return kind;
  return Unknown;
}

std::string_view first_word(std::string_view text) {
  return text.substr(0, text.find_first_of(" \t:="));
}

// The first word, or the first two where the first is only `kcheck`.
std::string_view name_in(std::string_view text) {
  text = text.substr(0, longest_name);
  text = text.substr(0, text.find(wide_colon));
  const std::string_view first = first_word(text);
  const std::size_t next = text.find_first_not_of(" \t:-", first.size());
  if (letters_of(first) != "kcheck" || next == std::string_view::npos)
    return first;
  return text.substr(0, next + first_word(text.substr(next)).size());
}

bool starts_with_an_option(std::string_view text) {
  return text.starts_with("-D") || text.starts_with("-I") || text.starts_with("-U") ||
         text.starts_with("-cl-");
}

// What `text` resembles if it has only `kcheck` for a name, as in `kcheck: k global=4`.
Directive::Kind kind_of_operands(std::string_view text) {
  const std::string_view first = first_word(text);
  if (letters_of(first) != "kcheck")
    return Unknown;
  text = trim(text.substr(first.size()));
  const bool has_colon = text.starts_with(':');
  text = trim(text.substr(has_colon ? 1 : 0));
  if (has_colon && starts_with_an_option(text))
    return Options;
  const std::string_view arguments = trim(text.substr(first_word(text).size()));
  return trim(arguments.substr(first_word(arguments).size())).starts_with('=') &&
                 has_name(arguments, "global")
             ? Launch
             : Unknown;
}

} // namespace

std::optional<Directive> read_directive(std::string_view text) {
  if (text.empty() || std::isalpha(static_cast<unsigned char>(text[0])) == 0)
    return std::nullopt;
  const std::string_view name = name_in(text);
  std::string_view value = trim(text.substr(name.size()));
  const std::size_t colon = value.starts_with(':') || value.starts_with('=') ? 1
                            : value.starts_with(wide_colon)                  ? wide_colon.size()
                                                                             : 0;
  value = trim(value.substr(colon));
  const Directive::Kind exact = kind_like(name, 0);
  if (exact != Unknown && colon != 0)
    return Directive{exact, false, name, value};

  if (name.find(" --") != std::string_view::npos) // It shows a command, such as `kcheck --launch`.
    return std::nullopt;
  const Directive::Kind near = kind_like(name, most_typos);
  const bool is_one_word = name == first_word(name);
  const bool has_operands =
      starts_with_an_option(value) || value.find("global=") != std::string_view::npos;
  const bool is_own_word = is_one_word && letters_of(name).starts_with("kcheck") &&
                           name.find_first_of("-_") != std::string_view::npos;
  const bool resembles_ignore = near == Ignore && is_one_word && (colon != 0 || is_own_word);
  if (resembles_ignore || (is_own_word && colon != 0) ||
      ((is_own_word || near != Unknown) && has_operands))
    return Directive{near, true, name, value};
  if (const Directive::Kind kind = kind_of_operands(text); kind != Unknown)
    return Directive{kind, true, first_word(text), value};
  return std::nullopt;
}

std::string_view without_comment_marks(std::string_view line) {
  line = trim(line);
  return trim(line.substr(std::min(line.find_first_not_of("/*!<"), line.size())));
}

std::string with_plain_blanks(std::string_view text) {
  constexpr auto blanks = std::to_array<std::string_view>(
      {"\u00a0", "\u2002", "\u2003", "\u2007", "\u2009", "\u200b", "\u202f", "\u3000", "\ufeff"});
  std::string plain(text);
  for (const std::string_view blank : blanks)
    for (auto at = plain.find(blank); at != std::string::npos; at = plain.find(blank, at))
      plain.replace(at, blank.size(), blank.size(), ' ');
  return plain;
}

} // namespace kcheck
