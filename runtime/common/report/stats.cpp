#include "runtime/common/report/stats.h"

#include "runtime/common/report/excerpt.h"
#include "runtime/common/report/words.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck {
namespace {

using Line = std::array<std::string, 10>;

Line line_for(const LaunchStats &row) {
  return {printable(row.kernel),
          std::string(name_of(row.form)),
          grouped(row.count),
          grouped(row.accesses.proven),
          grouped(row.accesses.checked),
          grouped(row.accesses.unchecked),
          grouped(row.bytes.cells),
          grouped(row.bytes.marks),
          grouped(row.bytes.written),
          row.at.file.empty() ? "-" : fmt::format("{}:{}", printable(row.at.file), row.at.line)};
}

} // namespace

std::string render_stats(const std::vector<LaunchStats> &rows) {
  if (rows.empty())
    return {};
  std::vector<Line> lines{{"kernel", "form", "launches", "proven", "checked", "unchecked", "cells",
                           "marks", "written", "declared at"}};
  std::ranges::transform(rows, std::back_inserter(lines), line_for);
  std::array<std::size_t, std::tuple_size_v<Line>> widths{};
  for (const Line &line : lines)
    for (std::size_t column = 0; column < line.size(); ++column)
      widths[column] = std::max(widths[column], line[column].size());

  std::string text =
      "kcheck: each kernel's accesses in the source, and its largest shadow in bytes\n";
  for (const Line &line : lines) {
    text += fmt::format("  {:{}}  {:{}}", line[0], widths[0], line[1], widths[1]);
    for (std::size_t column = 2; column + 1 < line.size(); ++column)
      text += fmt::format("  {:>{}}", line[column], widths[column]);
    text += fmt::format("  {}\n", line.back());
  }
  return text;
}

} // namespace kcheck
