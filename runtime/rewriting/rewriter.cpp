#include "runtime/rewriting/rewriter.h"

#include "runtime/support/installation.h"
#include "runtime/support/process.h"
#include "runtime/support/strings.h"

#include <fmt/format.h>

namespace kcheck {

RewriteResult run_rewriter(const RewriteRequest &request) {
  const FilterResult run = run_filter(rewriter_path(), encode(request));
  try {
    return decode_result(run.output);
  } catch (const std::exception &) {
    const std::string_view said = first_lines(run.errors, 3);
    throw std::runtime_error(
        fmt::format("kcheck's rewriter {}{}{}",
                    run.status.value_or(0) != 0 ? describe_status(*run.status) : "gave no result",
                    said.empty() ? "" : ": ", said));
  }
}

} // namespace kcheck
