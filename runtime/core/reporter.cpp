#include "runtime/core/reporter.h"

#include "runtime/common/os/process.h"
#include "runtime/common/report/alarm.h"

namespace kcheck {

Reporter::Reporter(const Settings &settings, Listener listener)
    : settings_(settings), listener_(std::move(listener)), suppressor_(settings.suppression_files),
      style_{.colour = suits_colour(os::standard_error()), .names_launch = true} {
  try {
    if (!settings.journal_dir.empty()) {
      journal_.emplace(settings.journal_dir);
    } else if (!settings.log_file.empty()) {
      // Appended to, because an application's child processes share it.
      log_.emplace(settings.log_file, os::File::Mode::AppendOrCreate);
      style_.colour = false;
    }
  } catch (const std::system_error &error) {
    if (settings.journal_dir.empty()) {
      show(render_message(Level::Warning, error.what(), {}, style_));
    } else {
      raise_alarm(settings.journal_dir, journal_failure(error.what()));
      report_without_journal(error);
    }
  }
  if (!journal_) // Else the command applies them.
    for (const Rule &rule : suppressor_.rules_in_force(settings.checks))
      record(rule.line);
}

void Reporter::show(std::string_view text) {
  (log_ ? *log_ : os::standard_error()).try_write(text);
}

void Reporter::report_without_journal(const std::system_error &error) {
  journal_.reset();
  const std::string why = journal_failure(error.what());
  report_.add(Failed{{why}});
  show(render_message(Level::Error, why, {}, style_));
}

void Reporter::note(std::string_view text) {
  const std::lock_guard lock(mutex_);
  show(render_message(Level::Note, text, {}, style_));
}

void Reporter::record(const Event &event) {
  const std::lock_guard lock(mutex_);
  if (std::holds_alternative<Unchecked>(event))
    listener_(event);
  try {
    if (journal_)
      return journal_->record(event);
  } catch (const std::system_error &error) {
    report_without_journal(error);
  }
  if (const Event kept = suppressor_.apply(event); report_.add(kept))
    show(render_event(kept, style_));
}

bool Reporter::is_new(const Finding &finding) {
  return causes_.emplace(identity(finding), finding.severity).second;
}

void Reporter::record(LaunchResults results, std::uint64_t launch, const HostStack &stack) {
  const std::lock_guard lock(mutex_);
  os::standard_output().try_write(results.printed);
  bool has_new_error = false;
  for (Finding &finding : results.findings) {
    finding.launch = launch;
    const bool is_hidden = hides(finding);
    if (is_new(finding)) {
      finding.host_stack = stack.describe();
      has_new_error |= !is_hidden && finding.severity == Severity::Error;
    }
    record(finding);
    if (!is_hidden)
      listener_(finding);
  }
  for (Unchecked &unchecked : results.unchecked)
    record(std::move(unchecked));
  if (!has_new_error)
    return;
  new_error_ = true;
  if (settings_.stop_on_error) {
    show_closing();
    os::exit_at_once(1);
  }
}

void Reporter::close() {
  const std::lock_guard lock(mutex_);
  for (const Event &event : report_.shortfalls())
    record(event);
  show_closing();
}

void Reporter::show_closing() {
  if (!journal_)
    show(render_closing(report_, settings_.checks.names(), style_));
}

} // namespace kcheck
