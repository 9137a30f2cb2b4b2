#include "runtime/common/report/excerpt.h"
#include "runtime/common/report/words.h"
#include "runtime/common/support/source_text.h"
#include "tool/profile/text.h"

#include <fmt/core.h>

namespace kcheck {
namespace {

constexpr unsigned longest_listing = 100;
constexpr std::size_t most_ranked_lines = 25;
constexpr std::size_t most_remarks = 12; // Under one line.

double ratio(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string mean(std::uint64_t total, std::uint64_t count) {
  return count != 0 && total % count == 0 ? grouped(total / count)
                                          : fmt::format("{:.2f}", ratio(total, count));
}

std::string remark_on(const Spot &spot, const LoopProfile &loop) {
  std::string text =
      fmt::format("`{}` makes {} {} on average", spot.keyword, mean(loop.trips, loop.runs),
                  loop.trips == loop.runs ? "trip" : "trips");
  if (loop.sampled.least != loop.sampled.most)
    text += fmt::format(", from {} to {} in the sample", grouped(loop.sampled.least),
                        grouped(loop.sampled.most));
  return text;
}

std::string remark_on(const Spot &spot, const BranchProfile &branch) {
  const std::string divergence = fmt::format("diverges in {} of {}", grouped(branch.divergent),
                                             counted(branch.sampled, "sampled evaluation"));
  if (spot.keyword != "if")
    return branch.divergent == 0 ? "" : fmt::format("`{}` {}", spot.keyword, divergence);
  return fmt::format("`if` holds {} of {}{}", grouped(branch.taken),
                     counted(branch.reached, "time"),
                     branch.divergent == 0 ? "" : ", and " + divergence);
}

const char *article_for(std::uint64_t number) {
  return number == 11 || number == 18 || std::to_string(number).starts_with('8') ? "an" : "a";
}

std::string remark_on(const AccessSpot &spot, const AccessCost &cost) {
  const std::string subject = fmt::format("{} of `{}`", spot.access, spot.text);
  if (!spot.is_local)
    return fmt::format("{} is uncoalesced: {} segments for each request, where {} would do",
                       subject, mean(cost.cost, cost.requests), mean(cost.ideal, cost.requests));
  return fmt::format(
      "{} has {} {}-way bank conflict{}", subject, article_for(cost.worst), cost.worst,
      cost.cost == cost.worst * cost.ideal
          ? ""
          : fmt::format(" at worst, {} ways on average", mean(cost.cost, cost.ideal)));
}

struct Remark {
  unsigned column; // 0 where it is about no place on this line.
  std::string text;
};

std::vector<Remark> remarks_on(const LineProfile &line) {
  std::vector<Remark> remarks;
  for (const auto &[spot, cost] : line.accesses)
    if (cost.cost > cost.ideal)
      remarks.push_back({spot.column, remark_on(spot, cost)});
  for (const auto &[spot, loop] : line.loops)
    if (loop.runs > 0)
      remarks.push_back({spot.column, remark_on(spot, loop)});
  for (const auto &[spot, branch] : line.branches)
    if (branch.reached > 0)
      remarks.push_back({spot.column, remark_on(spot, branch)});
  std::erase_if(remarks, [](const Remark &remark) { return remark.text.empty(); });
  if (const std::size_t count = remarks.size(); count > most_remarks) {
    remarks.resize(most_remarks);
    remarks.back() = {0, fmt::format("and {} more", grouped(count - most_remarks + 1))};
  }
  return remarks;
}

// Roughly how many runs of the line its conflicts, extra segments and divergence are worth.
double waste_in(const LineProfile &line) {
  double waste = 0;
  for (const auto &[spot, cost] : line.accesses)
    waste += (ratio(cost.cost, cost.ideal) - 1) * static_cast<double>(line.count);
  for (const auto &[spot, branch] : line.branches)
    waste += ratio(branch.divergent, branch.sampled) * static_cast<double>(branch.reached);
  return waste;
}

std::vector<unsigned> top_ranked_lines(const SourceProfile &source) {
  std::multimap<std::pair<double, std::uint64_t>, unsigned, std::greater<>> ranked;
  for (const auto &[number, line] : source.lines)
    if (line.count > 0)
      ranked.emplace(std::pair(waste_in(line), line.count), number);
  std::vector<unsigned> numbers;
  for (const auto &[rank, number] : ranked)
    if (numbers.size() < most_ranked_lines)
      numbers.push_back(number);
  return numbers;
}

std::string overview_of(const SourceProfile &source) {
  struct Share {
    std::uint64_t part = 0;
    std::uint64_t whole = 0;
    const char *words;
    void add(bool is_part) {
      part += is_part ? 1 : 0;
      ++whole;
    }
  };
  Share lines{.words = "lines ran"};
  Share branches{.words = "branches are uniform"};
  Share local{.words = "local accesses are free of conflicts"};
  Share global{.words = "global accesses are coalesced"};
  for (const auto &[number, line] : source.lines) {
    lines.add(line.count > 0);
    for (const auto &[spot, branch] : line.branches)
      if (branch.sampled > 0)
        branches.add(branch.divergent == 0);
    for (const auto &[spot, cost] : line.accesses)
      (spot.is_local ? local : global).add(cost.cost == cost.ideal);
  }
  std::string text;
  for (const Share &share : {lines, branches, local, global})
    if (share.whole > 0)
      text += fmt::format("{}{} of {} {}", text.empty() ? "" : "; ", grouped(share.part),
                          grouped(share.whole), share.words);
  return text;
}

} // namespace

std::string render_lines(const SourceProfile &source) {
  const std::vector<std::string_view> texts = lines_of(source.text);
  const unsigned first = source.lines.begin()->first;
  const unsigned last = source.lines.rbegin()->first;
  std::string text = fmt::format("{}: {}\n", printable(source.file), overview_of(source));
  std::vector<unsigned> numbers;
  if (last - first < longest_listing) {
    for (unsigned offset = 0; offset <= last - first; ++offset)
      numbers.push_back(first + offset);
  } else {
    numbers = top_ranked_lines(source);
    text += fmt::format("  note: the {} with most waste or most runs come first; --html has all\n",
                        counted(numbers.size(), "line"));
  }

  std::size_t width = 1;
  for (const auto &[number, line] : source.lines)
    width = std::max(width, grouped(line.count).size());
  for (const unsigned number : numbers) {
    const auto line = source.lines.find(number);
    const bool has_code = line != source.lines.end();
    Location at{.source_line = std::string(number - 1 < texts.size() ? texts[number - 1] : "")};
    const std::string shown = excerpt(at).line;
    text += fmt::format("  {:>{}} {:>5} |{}{}\n", has_code ? grouped(line->second.count) : "",
                        width, number, shown.empty() ? "" : " ", shown);
    const std::string indent(std::min(shown.find_first_not_of(' '), shown.size()), ' ');
    for (const Remark &remark : remarks_on(has_code ? line->second : LineProfile())) {
      at.column = remark.column;
      const Excerpt marked = excerpt(at);
      text +=
          fmt::format("  {:{}} | {} {}\n", "", width + 6,
                      remark.column != 0 && marked.line == shown ? marked.caret : indent + "...",
                      printable(remark.text));
    }
  }
  return text;
}

} // namespace kcheck
