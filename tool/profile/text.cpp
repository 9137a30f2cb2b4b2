#include "tool/profile/text.h"

#include "runtime/common/report/excerpt.h"
#include "runtime/common/report/words.h"

#include <fmt/core.h>

namespace kcheck {
namespace {

constexpr std::size_t most_sources = 10;
constexpr std::size_t most_names = 10;

using Kernels = std::vector<std::pair<KernelId, KernelProfile>>;
using Row = std::array<std::string, 9>;

std::string duration(std::uint64_t nanoseconds) {
  auto amount = static_cast<double>(nanoseconds) / 1000;
  for (const char *unit : {"us", "ms"}) {
    if (amount < 999.995)
      return fmt::format("{:.2f} {}", amount, unit);
    amount /= 1000;
  }
  return fmt::format("{:.2f} s", amount);
}

Row row_for(const KernelId &id, const LaunchTotals &totals, const Profile &profile) {
  const Spread &time = totals.nanoseconds;
  const auto if_timed = [&](std::uint64_t value) { return time.count > 0 ? duration(value) : "-"; };
  return {printable(id.name),
          grouped(totals.launches),
          totals.work_groups > 0 ? grouped(totals.work_groups) : "-",
          grouped(totals.work_items),
          if_timed(time.total),
          if_timed(time.total / std::max<std::uint64_t>(time.count, 1)),
          if_timed(time.least),
          if_timed(time.most),
          id.source ? fmt::format("{}:{}", printable(profile.sources[*id.source].file), id.line)
                    : "-"};
}

std::string render_table(const Kernels &kernels, const Profile &profile) {
  std::vector<Row> rows{{"kernel", "launches", "work-groups", "work-items", "device time", "mean",
                         "least", "most", "declared at"}};
  for (const auto &[id, kernel] : kernels)
    rows.push_back(row_for(id, kernel.totals, profile));
  std::array<std::size_t, std::tuple_size_v<Row>> widths{};
  for (const Row &row : rows)
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());

  std::string text = "kcheck: each kernel's launches, and its time on the device without checks\n";
  for (const Row &row : rows) {
    text += fmt::format("  {:{}}", row[0], widths[0]);
    for (std::size_t column = 1; column + 1 < row.size(); ++column)
      text += fmt::format("  {:>{}}", row[column], widths[column]);
    text += fmt::format("  {}\n", row.back());
  }
  return text;
}

// With its source, if another has that name too.
std::string name_among(const Kernels &kernels, const KernelId &id, const Profile &profile) {
  const bool is_shared =
      std::ranges::count(kernels, id.name, [](const auto &each) { return each.first.name; }) > 1;
  return fmt::format("`{}`{}", printable(id.name),
                     is_shared && id.source ? " of " + printable(profile.sources[*id.source].file)
                                            : "");
}

std::string render_gaps(const Kernels &kernels, const Profile &profile) {
  std::string text;
  for (const auto &[id, kernel] : kernels)
    for (const auto &[why, launches] : kernel.gaps)
      text += fmt::format("  note: {} lacks {} of {}: {}\n", name_among(kernels, id, profile),
                          why.first == Lack::Time ? "the time" : "counts",
                          counted(launches, "launch", "launches"), printable(why.second));
  return text;
}

std::string render_unlaunched(const Profile &profile) {
  std::map<std::string, std::uint64_t> launches; // Several programs may have one kernel.
  for (const auto &[id, kernel] : profile.kernels)
    launches[id.name] += kernel.totals.launches;
  std::vector<std::string> names;
  for (const auto &[name, count] : launches)
    if (count == 0)
      names.push_back(fmt::format("`{}`", printable(name)));
  if (const std::size_t count = names.size(); count > most_names) {
    names.resize(most_names);
    names.back() = grouped(count - most_names + 1) + " more";
  }
  return names.empty() ? "" : fmt::format("  note: no launch of {} was profiled\n", listed(names));
}

std::string render_method(const Kernels &kernels, const DeviceModel &model) {
  LaunchTotals all;
  std::string cuts;
  for (const auto &[id, kernel] : kernels) {
    all += kernel.totals;
    if (kernel.totals.cut_groups > 0)
      cuts += fmt::format("  note: the trace of `{}` was cut in {} of {}, so later steps are "
                          "counted but not modelled; raise --trace-buffer\n",
                          printable(id.name), grouped(kernel.totals.cut_groups),
                          counted(kernel.totals.sampled_groups, "sampled group"));
  }
  return fmt::format("kcheck: how often each line ran, over all work-items\n"
                     "  note: divergence, bank conflicts and coalescing are those of a model with "
                     "{}, for a sample of {} of {}\n{}",
                     describe(model), grouped(all.sampled_groups),
                     counted(all.work_groups, "work-group"), cuts);
}

// Those that ran, the busiest first.
std::vector<const SourceProfile *> busy_sources(const Profile &profile) {
  std::multimap<std::uint64_t, const SourceProfile *, std::greater<>> by_count;
  for (const SourceProfile &source : profile.sources) {
    std::uint64_t count = 0;
    for (const auto &[number, line] : source.lines)
      count += line.count;
    if (count > 0)
      by_count.emplace(count, &source);
  }
  std::vector<const SourceProfile *> sources;
  sources.reserve(by_count.size());
  for (const auto &[count, source] : by_count)
    sources.push_back(source);
  return sources;
}

} // namespace

std::string render_profile(const Profile &profile) {
  Kernels kernels(profile.kernels.begin(), profile.kernels.end());
  std::erase_if(kernels, [](const auto &entry) { return entry.second.totals.launches == 0; });
  if (kernels.empty())
    return {};
  std::ranges::stable_sort(kernels, std::greater(),
                           [](const auto &entry) { return entry.second.totals.nanoseconds.total; });
  std::string text =
      render_table(kernels, profile) + render_gaps(kernels, profile) + render_unlaunched(profile);
  const std::vector<const SourceProfile *> sources = busy_sources(profile);
  if (!sources.empty())
    text += render_method(kernels, *profile.model);
  for (std::size_t index = 0; index < std::min(sources.size(), most_sources); ++index)
    text += render_lines(*sources[index]);
  if (sources.size() > most_sources)
    text += fmt::format("  note: --html and --json have {} too\n",
                        counted(sources.size() - most_sources, "less busy source"));
  return text;
}

} // namespace kcheck
