// Gathers events into the command's one report, shows them, and writes the report's files.
#pragma once

#include "runtime/common/suppress/suppressor.h"
#include "runtime/observers/profile/profile.h"
#include "tool/failure.h"
#include "tool/html/page.h"
#include "tool/supervise/console.h"

namespace kcheck {

class Collector {
public:
  // Fails now if a report could not be written. With a `transcript`, everything is kept there for
  // another process's replay(), and nothing is shown.
  explicit Collector(const Invocation &invocation, Fields *transcript = nullptr);

  // Shows the event if it is new.
  void add(Event event);
  void add_capture(Capture capture);
  // Shows, and keeps for the report, why something could not be checked.
  void fail(const Failure &failure);
  void add_totals(const Summary &saved) { report_.add_totals(saved); }
  // Throws std::runtime_error if it is for another model than those before it.
  void add_profile(const Profile &profile) { profile_.add(profile); }
  // Takes what was recorded for the file at `path`, whose own options are in `part`.
  void replay(const Fields &transcript, const Invocation &part, const std::string &path);

  // Shows the closing lines and writes the reports.
  ExitStatus close();

  [[nodiscard]] const Console &console() const { return console_; }
  [[nodiscard]] const Report &report() const { return report_; }
  [[nodiscard]] Summary summary() const { return report_.summary(); }

private:
  // Ranks or shards that are given one report name must not overwrite each other's reports.
  struct ReportFile {
    explicit ReportFile(const std::string &path);
    std::string path;    // Empty for no report.
    std::string version; // Of what was at `path` as the run started.
  };

  void use_options_of(const Invocation &part, const std::string &path);
  [[nodiscard]] std::string json_report() const;
  void write_reports() const;

  const Invocation &invocation_;
  Fields *transcript_;
  Console console_;
  ReportFile json_{invocation_.json};
  ReportFile sarif_{invocation_.sarif};
  ReportFile junit_{invocation_.junit};
  Report report_;
  Profile profile_;
  Page page_;
  Suppressor suppressor_{{}};
  bool strict_ = false; // Whether --strict applies to the events that come now.
  Report strict_part_;  // The events that came under --strict.
};

} // namespace kcheck
