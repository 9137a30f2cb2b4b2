#pragma once

#include "runtime/exhibit/exhibit.h"
#include "runtime/report/report.h"

#include <span>

namespace kcheck {

// The sources among `exhibits` that a page has room for, those that the report names first. Other
// files that it names come from the disk, if they still have the lines that it quotes. There may
// be an omission among them.
std::vector<Exhibit> choose_sources(const Report &report, std::span<const Exhibit> exhibits);

} // namespace kcheck
