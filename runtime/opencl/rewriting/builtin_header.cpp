#include "runtime/opencl/rewriting/builtin_header.h"

#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"

#include <algorithm>
#include <unordered_set>

namespace kcheck {
namespace {

constexpr auto nowhere = std::string_view::npos;

// Unlike without_comments(), this shortens the text, most of which is comments.
std::string drop_comments(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t slash = text.find('/'); slash != nowhere; slash = text.find('/')) {
    plain += text.substr(0, slash);
    text.remove_prefix(slash);
    std::size_t end = 1;
    if (text.starts_with("//"))
      end = std::min(text.find('\n'), text.size());
    else if (text.starts_with("/*"))
      end = std::min(text.find("*/", 2), text.size() - 2) + 2;
    plain += end == 1 ? '/' : ' ';
    text.remove_prefix(end);
  }
  return plain += text;
}

// Through the end of the line, and of those that continue it.
std::size_t directive_length(std::string_view text) {
  std::size_t end = text.find('\n');
  while (end != nowhere && text[end - 1] == '\\')
    end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

// Empty unless `statement` is the whole declaration of one overload.
std::string_view function_declared_by(std::string_view statement) {
  const std::string_view head = trim(statement.substr(0, statement.find('(')));
  if (!statement.ends_with(");") || head.find("__ovld") == nowhere)
    return {};
  const std::string_view name(std::find_if_not(head.rbegin(), head.rend(), is_in_name).base(),
                              head.end());
  return name.starts_with("__") ? std::string_view() : name;
}

std::unordered_set<std::string_view> names_in(std::string_view text) {
  std::unordered_set<std::string_view> names;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t start = at;
    while (at < text.size() && is_in_name(text[at]))
      ++at;
    if (at > start)
      names.insert(text.substr(start, at - start));
  }
  return names;
}

} // namespace

BuiltinHeader::BuiltinHeader(std::string_view text) {
  add("", "#undef _OPENCL_H_");
  const std::string plain = drop_comments(text);
  for (std::string_view rest = trim(plain); !rest.empty(); rest = trim(rest)) {
    const bool is_directive = rest.starts_with('#');
    std::string_view piece = rest.substr(0, is_directive ? directive_length(rest) : rest.size());
    if (!is_directive) {
      piece = piece.substr(0, std::min(piece.find(';'), piece.size() - 1) + 1);
      piece = piece.substr(0, piece.find('#'));
    }
    rest.remove_prefix(piece.size());
    // The driver has included the header's types and constants already.
    if (!piece.starts_with("#include"))
      add(is_directive ? "" : function_declared_by(piece), trim(piece));
  }
}

void BuiltinHeader::add(std::string_view function, std::string_view text) {
  if (parts_.empty() || parts_.back().function != function)
    parts_.push_back({std::string(function)});
  parts_.back().text.append(text).push_back('\n');
}

std::string BuiltinHeader::excerpt_for(std::string_view source) const {
  const auto names = names_in(source);
  std::string excerpt;
  for (const Part &part : parts_)
    if (part.function.empty() || names.contains(part.function))
      excerpt += part.text;
  return excerpt + "#line 1\n";
}

} // namespace kcheck
