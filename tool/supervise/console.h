// Where the text report and the command's own messages go.
#pragma once

#include "runtime/common/os/file.h"
#include "runtime/common/report/text.h"
#include "runtime/common/support/fields.h"
#include "tool/cli/option_table.h"

namespace kcheck {

class Console {
public:
  // The standard error, or the log file if the invocation names one; or else `transcript`.
  explicit Console(const Invocation &invocation, Fields *transcript = nullptr);

  [[nodiscard]] const TextStyle &style() const { return style_; }

  // Text that cannot be written is dropped, so that the JSON report and the status still come.
  void write(std::string_view text) const;
  void say(Level level, std::string_view message, const Location &at = {}) const;
  // An error, after any details that a Failure carries.
  void say(const std::exception &error) const;

private:
  os::File output_;
  TextStyle style_;
  Fields *transcript_;
};

} // namespace kcheck
