// The report for programs.
#pragma once

#include "runtime/report/report.h"

namespace kcheck {

// Valid UTF-8, sorted by place so that the order of launches and processes does not show.
std::string render_json(const Report &report);

} // namespace kcheck
