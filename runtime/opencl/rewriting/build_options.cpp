#include "runtime/opencl/rewriting/build_options.h"

#include "runtime/common/support/strings.h"

#include <algorithm>

namespace kcheck {
namespace {

bool is_space(char c) { return white_space.find(c) != std::string_view::npos; }

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  while (!(text = trim(text)).empty()) {
    std::size_t end = 0;
    for (; end < text.size() && !is_space(text[end]); ++end)
      if (text[end] == '\\')
        ++end;
      else if (text[end] == '"' && text.find('"', end + 1) != std::string_view::npos)
        end = text.find('"', end + 1);
    words.emplace_back(text.substr(0, end));
    text.remove_prefix(words.back().size());
  }
  return words;
}

// Quotes group words and are dropped; a backslash keeps a quote or a space.
std::string unquoted(std::string_view word) {
  std::string plain;
  for (std::size_t at = 0; at < word.size(); ++at)
    if (word[at] == '\\' && at + 1 < word.size() && (word[at + 1] == '"' || word[at + 1] == ' '))
      plain += word[++at];
    else if (word[at] != '"')
      plain += word[at];
  return plain;
}

} // namespace

std::vector<std::string> split_build_options(std::string_view text) {
  std::vector<std::string> options;
  bool wants_value = false;
  for (const std::string &word : split_words(text)) {
    if (wants_value)
      options.back() += unquoted(word);
    else
      options.push_back(unquoted(word));
    wants_value = !wants_value && (word == "-D" || word == "-U" || word == "-I");
  }
  return options;
}

std::string code_generation_options(std::span<const std::string> options) {
  std::string kept;
  // Unoptimised, the checks' variables overflow the stack on which PoCL keeps a whole group.
  for (const std::string &option : options)
    if (option.starts_with("-cl-") && option != "-cl-kernel-arg-info" &&
        option != "-cl-opt-disable" && std::ranges::none_of(option, is_space))
      kept += (kept.empty() ? "" : " ") + option;
  return kept;
}

} // namespace kcheck
