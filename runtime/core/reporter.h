#pragma once

#include "runtime/common/os/host_stack.h"
#include "runtime/common/report/journal.h"
#include "runtime/common/report/text.h"
#include "runtime/common/settings/settings.h"
#include "runtime/common/support/files.h"
#include "runtime/common/suppress/suppressor.h"
#include "runtime/decode/decode.h"

#include <atomic>
#include <functional>
#include <mutex>
#include <set>

namespace kcheck {

// Sends events to the command's journal or, where there is no command, shows them itself.
// Thread-safe, and does not call the driver.
class Reporter {
public:
  // Hears of each Unchecked, and of each Finding that is not suppressed.
  using Listener = std::function<void(const Event &)>;

  Reporter(const Settings &settings, Listener listener);

  void record(const Event &event);
  // Also writes the prints, and ends the process if the user asked for that at an error.
  void record(LaunchResults results, std::uint64_t launch, const HostStack &stack);
  // Shown at once, and kept in no report.
  void note(std::string_view text);
  void close();

  [[nodiscard]] bool hides(const Finding &finding) const {
    return !suppressor_.hiding(finding).empty();
  }
  // Whether a new error has been found since this was last asked.
  bool take_new_error() { return new_error_.exchange(false); }

private:
  void show(std::string_view text);
  void show_closing();
  void report_without_journal(const std::system_error &error);
  bool is_new(const Finding &finding);

  const Settings &settings_;
  const Listener listener_;
  const Suppressor suppressor_;
  std::recursive_mutex mutex_;
  std::optional<JournalWriter> journal_;
  std::optional<os::File> log_;
  TextStyle style_;
  Report report_; // Of what no journal took.
  std::set<std::pair<std::string, Severity>> causes_;
  std::atomic<bool> new_error_ = false;
};

} // namespace kcheck
