#pragma once

#include "runtime/common/report/report.h"
#include "runtime/observers/capture/capture.h"

#include <span>

namespace kcheck {

// The sources among `captures` that a page has room for, those that the report names first. Other
// files that it names come from the disk, if they still have the lines that it quotes. There may
// be an omission among them.
std::vector<Capture> choose_sources(const Report &report, std::span<const Capture> captures);

} // namespace kcheck
