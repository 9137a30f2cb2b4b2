#include "runtime/common/settings/watches.h"

#include "runtime/common/support/files.h"

namespace kcheck {
namespace {

std::string name_of(std::size_t watch, bool is_placed) {
  return "watch-" + std::to_string(watch) + (is_placed ? ".placed" : ".problem");
}

} // namespace

void note_watches(const std::filesystem::path &folder, const std::vector<WatchOutcome> &outcomes) {
  for (std::size_t watch = 0; watch < outcomes.size() && !folder.empty(); ++watch)
    if (const WatchOutcome &outcome = outcomes[watch];
        outcome.is_placed || !outcome.problem.empty())
      replace_file(folder / name_of(watch, outcome.is_placed), outcome.problem);
}

WatchOutcome noted_outcome(const std::filesystem::path &folder, std::size_t watch) {
  return {std::filesystem::exists(folder / name_of(watch, true)),
          try_read_file(folder / name_of(watch, false)).value_or("")};
}

} // namespace kcheck
