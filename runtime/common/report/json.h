// The report for programs.
#pragma once

#include "runtime/common/report/report.h"

namespace kcheck {

// Valid UTF-8, sorted by place so that the order of launches and processes does not show.
// `profile` is that object's own JSON, if there is one.
std::string render_json(const Report &report, std::string_view profile = {});

} // namespace kcheck
