#include "runtime/common/support/digest.h"
#include "runtime/common/support/files.h"
#include "runtime/common/support/source_text.h"
#include "tool/files.h"
#include "tool/profile/formats.h"

#include <fmt/core.h>

#include <set>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t largest_source = 32 << 20;

// A saved report has replaced any bytes that are not UTF-8.
bool look_alike(std::string_view one, std::string_view other) {
  const auto in_ascii = [](std::string_view line) {
    std::string kept(line);
    std::erase_if(kept, [](unsigned char byte) { return byte > 127; });
    return kept;
  };
  return in_ascii(one) == in_ascii(other);
}

bool is_on_disk(const SourceProfile &source) {
  if (source.file.find_first_of("\r\n") != std::string::npos)
    return false;
  const std::string text = read_file_if_small(source.file, largest_source);
  const std::vector<std::string_view> found = lines_of(text);
  const std::vector<std::string_view> built = lines_of(source.text);
  // To genhtml a lone carriage return ends no line.
  return found.size() <= static_cast<std::size_t>(std::ranges::count(text, '\n')) + 1 &&
         std::ranges::all_of(source.lines, [&](const auto &entry) {
           const std::size_t index = entry.first - 1;
           return index < std::min(found.size(), built.size()) &&
                  look_alike(found[index], built[index]);
         });
}

fs::path file_for(const SourceProfile &source, const fs::path &folder) {
  if (is_on_disk(source))
    return fs::absolute(source.file).lexically_normal();
  // The name does not depend on a program's number, so that the coverage of several runs adds up.
  std::string stem = source.file.starts_with('<') ? "program" : fs::path(source.file).stem();
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  const fs::path path =
      fs::absolute(folder) / fmt::format("{:.64}-{:.8}.cl", stem, digest({source.text}));
  std::string text;
  for (const std::string_view line : lines_of(source.text))
    text.append(line).push_back('\n');
  fs::create_directories(folder);
  replace_file(path, text);
  return path.lexically_normal();
}

// The totals that close each part of a record.
struct Hits {
  std::size_t found = 0;
  std::size_t hit = 0;

  void add(std::uint64_t count) {
    ++found;
    hit += count > 0 ? 1 : 0;
  }
  [[nodiscard]] std::string lines(std::string_view part) const {
    return fmt::format("{0}F:{1}\n{0}H:{2}\n", part, found, hit);
  }
};

std::string functions_of(const SourceProfile &source) {
  std::string places;
  std::string counts;
  Hits hits;
  std::set<std::string> names;
  for (const auto &[function, calls] : source.calls) {
    const auto &[line, plain] = function;
    const std::string name = names.insert(plain).second ? plain : fmt::format("{}@{}", plain, line);
    places += fmt::format("FN:{},{}\n", line, name);
    counts += fmt::format("FNDA:{},{}\n", calls, name);
    hits.add(calls);
  }
  return places + counts + hits.lines("FN");
}

// A switch has none: its cases show as lines.
std::string branches_of(const SourceProfile &source) {
  std::string text;
  Hits hits;
  for (const auto &[number, line] : source.lines)
    for (unsigned block = 0; const auto &[spot, branch] : line.branches) {
      if (spot.keyword == "switch")
        continue;
      for (unsigned way = 0;
           const std::uint64_t count :
           {branch.taken, branch.reached - std::min(branch.taken, branch.reached)}) {
        text += fmt::format("BRDA:{},{},{},{}\n", number, block, way++,
                            branch.reached == 0 ? "-" : std::to_string(count));
        hits.add(count);
      }
      ++block;
    }
  return text + hits.lines("BR");
}

std::string counts_of(const SourceProfile &source) {
  std::string text;
  Hits hits;
  for (const auto &[number, line] : source.lines) {
    text += fmt::format("DA:{},{}\n", number, line.count);
    hits.add(line.count);
  }
  return text + hits.lines("L");
}

} // namespace

void write_lcov(const Profile &profile, const std::string &path) {
  const fs::path folder = (path == "-" || path.starts_with("/dev/") ? "lcov" : path) + ".sources";
  std::string text;
  for (const SourceProfile &source : profile.sources)
    if (!source.lines.empty())
      text += fmt::format("TN:\nSF:{}\n{}{}{}end_of_record\n", file_for(source, folder).native(),
                          functions_of(source), branches_of(source), counts_of(source));
  write_output(path, text);
}

} // namespace kcheck
