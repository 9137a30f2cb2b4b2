#include "runtime/common/suppress/comments.h"

#include "runtime/common/checks.h"
#include "runtime/common/support/directive.h"
#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"
#include "runtime/common/suppress/rules.h"

#include <cctype>
#include <cstring>

#include <algorithm>

namespace kcheck {
namespace {

// A quick test that spares most lines and sources the rest.
bool may_have_directive(const std::string &text) {
  return contains_in_any_case(text, "kcheck") || contains_in_any_case(text, "ignore:");
}

std::string_view underlined(const Location &at) {
  return std::string_view(at.source_line).substr(at.column - 1, at.length);
}

// The word that starts at `offset`, after any blanks. It may be empty.
Location word_at(Location line, std::size_t offset) {
  const std::string_view text = line.source_line;
  const std::size_t start = std::min(text.find_first_not_of(" \t", offset), text.size());
  const auto *end = std::find_if(text.begin() + start, text.end(), [](unsigned char letter) {
    return std::isalnum(letter) == 0 && letter != '-' && letter != '_';
  });
  line.column = start + 1;
  line.length = end - text.begin() - start;
  return line;
}

// Where `mark` follows the word, the offset after it.
std::optional<std::size_t> after(const Location &word, char mark) {
  const std::size_t next = word.source_line.find_first_not_of(" \t", word.column - 1 + word.length);
  return next != std::string::npos && word.source_line[next] == mark ? std::optional(next + 1)
                                                                     : std::nullopt;
}

// Kinds end at the first other word that no comma leads to, so that a reason can follow.
std::vector<Suppression> read_kinds(Location word, std::size_t start) {
  std::vector<Suppression> found;
  for (std::optional<std::size_t> offset = start;; offset = after(word, ',')) {
    word = word_at(word, offset.value_or(word.column - 1 + word.length));
    if (word.length == 0 || (!offset && find_kind(underlined(word)) == nullptr))
      return found;
    found.push_back({word, problem_with_kind(underlined(word))});
  }
}

// `code` is the line without its comments.
std::vector<Suppression> read_line(Location line, std::string_view code) {
  line.source_line = with_plain_blanks(line.source_line);
  const std::string_view text = line.source_line;
  const bool stands_alone = trim(code).empty();
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (code[at] != ' ' || (at > 0 && std::isalnum(static_cast<unsigned char>(text[at - 1])) != 0))
      continue;
    const std::optional<Directive> directive = read_directive(text.substr(at));
    if (!directive || directive->kind == Directive::Kind::Launch ||
        directive->kind == Directive::Kind::Options)
      continue;
    const Location word = word_at(line, at);
    const std::string_view before = trim(text.substr(0, at));
    const bool is_keyword = directive->kind == Directive::Kind::Ignore;
    if (stands_alone) {
      if (is_keyword && without_comment_marks(before).empty())
        return {{word, "it has to stand on the line of the code that it is about"}};
    } else if (auto found = directive->is_misspelt
                                ? std::vector<Suppression>()
                                : read_kinds(word, directive->value.data() - text.data());
               !found.empty()) {
      return found;
    } else if (is_keyword || before.ends_with("//") || before.ends_with("/*")) {
      return {{word, "write it as in `kcheck-ignore: data-race`"}};
    }
  }
  return {};
}

// A line that holds a site.
struct Anchor {
  const Position *position = nullptr;
  bool is_reached = false;
};

// By the source's index and the offset of the line's start.
using Anchors = std::map<std::pair<unsigned, std::size_t>, Anchor>;

void note_reached(const Manifest &manifest, unsigned function, std::vector<bool> &reached) {
  reached.at(function) = true;
  for (const Site &site : manifest.functions[function].sites)
    if (site.kind == Site::Kind::Call && !reached.at(site.callee))
      note_reached(manifest, site.callee, reached);
}

Anchors find_anchors(const Manifest &manifest, const Kernel &kernel) {
  Anchors anchors;
  const auto add = [&](const Position &at, bool is_reached) {
    Anchor &anchor = anchors[{at.source, at.offset + 1 - at.column}];
    anchor = {&at, anchor.is_reached || is_reached};
  };
  std::vector<bool> reached(manifest.functions.size());
  note_reached(manifest, kernel.function, reached);
  for (std::size_t index = 0; index < reached.size(); ++index)
    for (const Site &site : manifest.functions[index].sites) {
      add(site.place.at, reached[index]);
      for (const MacroUse &macro : site.place.macros)
        add(macro.definition, reached[index]);
    }
  for (const Kernel &each : manifest.kernels)
    add(each.declared, each.function == kernel.function);
  return anchors;
}

// Under #line, only the manifest's positions tell what a line is called, so the nearest one does.
Location name_line(const SourceFile &source, unsigned index, std::string_view line,
                   const Anchors &anchors) {
  const std::size_t offset = line.data() - source.text.data();
  auto near = anchors.upper_bound({index, offset});
  if (near != anchors.begin() && std::prev(near)->first.first == index)
    --near;
  const Position known = near != anchors.end() && near->first.first == index
                             ? *near->second.position
                             : Position{.file = source.name, .line = 1, .column = 1};
  const std::size_t start = known.offset + 1 - known.column;
  const auto [from, to] = std::minmax(start, offset);
  const unsigned between = lines_of(std::string_view(source.text).substr(from, to - from)).size();
  const unsigned number =
      offset >= start ? known.line + between : known.line - std::min(between, known.line);
  return {known.file, number, 1, 1, std::string(line)};
}

std::vector<Suppression> read_source(const SourceFile &source, unsigned index,
                                     const Anchors &anchors, const Checks &checks) {
  std::vector<Suppression> found;
  const std::string code = without_comments(source.text);
  for (const std::string_view line : lines_of(source.text)) {
    if (!may_have_directive(std::string(line)))
      continue;
    const std::size_t offset = line.data() - source.text.data();
    const auto anchor = anchors.find({index, offset});
    const bool can_hide = anchor == anchors.end() || anchor->second.is_reached;
    for (Suppression &each : read_line(name_line(source, index, line, anchors),
                                       std::string_view(code).substr(offset, line.size())))
      if (!each.problem.empty() || (can_hide && is_looked_for(underlined(each.at), checks)))
        found.push_back(std::move(each));
  }
  return found;
}

} // namespace

std::vector<Location> comments_hiding(const Finding &finding) {
  std::vector<Location> found;
  const auto look_at = [&](const Location &line) {
    if (!may_have_directive(line.source_line))
      return;
    for (const Suppression &each : read_line(line, without_comments(line.source_line)))
      if (underlined(each.at) == finding.kind)
        found.push_back(each.at);
  };
  std::ranges::for_each(finding.locations, look_at);
  for (const Note &note : finding.notes)
    if (note.message.starts_with("expanded from macro"))
      look_at(note.at);
  return found;
}

std::vector<Suppression> comments_for(const Manifest &manifest, const Kernel &kernel,
                                      const Checks &checks) {
  std::vector<Suppression> found;
  std::optional<Anchors> anchors;
  for (unsigned index = 0; index < manifest.sources.size(); ++index) {
    if (!may_have_directive(manifest.sources[index].text))
      continue;
    if (!anchors)
      anchors = find_anchors(manifest, kernel);
    std::ranges::move(read_source(manifest.sources[index], index, *anchors, checks),
                      std::back_inserter(found));
  }
  return found;
}

} // namespace kcheck
