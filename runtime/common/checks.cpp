#include "runtime/common/checks.h"

#include <algorithm>

namespace kcheck {

Checks Checks::all(bool on) {
  Checks checks;
  for (const CheckName &check : check_names)
    checks.*check.is_on = on;
  return checks;
}

std::vector<std::string> Checks::names() const {
  std::vector<std::string> names;
  for (const CheckName &check : check_names)
    if (this->*check.is_on)
      names.emplace_back(check.name);
  return names;
}

const FindingKind *find_kind(std::string_view name) {
  const auto *found = std::ranges::find(all_kinds, name, &FindingKind::name);
  return found == all_kinds.end() ? nullptr : found;
}

std::vector<FindingKind> kinds_of_record(std::uint64_t record_kind) {
  using namespace kinds;
  switch (record_kind) { // NOLINTBEGIN(bugprone-branch-clone)
#define RECORD(name, number, decoder, ...)                                                         \
  case number:                                                                                     \
    return {__VA_ARGS__};
#include "runtime/common/checks.def"
  default:
    return {};
  } // NOLINTEND(bugprone-branch-clone)
}

} // namespace kcheck
