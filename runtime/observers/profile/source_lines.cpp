#include "runtime/observers/profile/source_lines.h"

#include "runtime/common/support/source_text.h"

namespace kcheck {
namespace {

// A file is not padded out to a higher number than this.
constexpr unsigned last_assembled_line = 1'000'000;

bool sets_line(std::string_view line) {
  line = directive_in(line);
  return line.starts_with("line") || line.find_first_of("0123456789") == 0;
}

} // namespace

SourceLines::SourceLines(const Manifest &manifest) : manifest_(manifest) {
  for (const SourceFile &source : manifest.sources)
    lines_.push_back(lines_of(source.text));
}

SourceLines::Found SourceLines::find(const Position &position) {
  const SourceFile &source = manifest_.sources.at(position.source);
  const std::vector<std::string_view> &lines = lines_[position.source];
  const auto line_in_text = static_cast<unsigned>(
      std::ranges::upper_bound(lines, position.offset, {},
                               [&](auto line) { return line.data() - source.text.data(); }) -
      lines.begin());
  if (position.file == source.name || position.line == 0 || position.line > last_assembled_line) {
    const auto [found, is_new] = whole_.try_emplace(position.source, sources_.size());
    if (is_new)
      sources_.push_back({source.name, source.text});
    return {found->second, line_in_text};
  }

  const auto [found, is_new] = assembled_.try_emplace(position.file, Assembled{sources_.size()});
  if (is_new)
    sources_.push_back({position.file});
  // Up and then down, as far as the directives or what is there already.
  for (const int step : {-1, 1})
    for (unsigned from = line_in_text + (step > 0 ? 1 : 0), to = position.line + (step > 0 ? 1 : 0);
         from > 0 && from <= lines.size() && to > 0 && !sets_line(lines[from - 1]) &&
         found->second.lines.emplace(to, lines[from - 1]).second;
         from += step)
      to += step;
  return {found->second.source, position.line};
}

std::vector<SourceProfile> SourceLines::finish() {
  for (const auto &[name, file] : assembled_) {
    std::string &text = sources_[file.source].text;
    for (unsigned next = 1; const auto &[number, line] : file.lines) {
      text.append(number - next, '\n').append(line).push_back('\n');
      next = number + 1;
    }
  }
  return std::move(sources_);
}

} // namespace kcheck
