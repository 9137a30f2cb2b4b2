#include "tool/report/collector.h"

#include "runtime/common/report/event_encoding.h"
#include "runtime/common/report/json.h"
#include "runtime/common/report/words.h"
#include "runtime/common/support/strings.h"
#include "tool/files.h"
#include "tool/outputs.h"
#include "tool/profile/json.h"
#include "tool/profile/lcov.h"
#include "tool/profile/text.h"
#include "tool/report/formats.h"

#include <fmt/core.h>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

// A file that the rule names, and that is not the one being checked, may well need it.
bool is_for_another_file(const Rule &rule, const std::string &path) {
  if (path.empty() || !rule.file || !rule.line.problem.empty())
    return false;
  const fs::path named = fs::path(rule.line.at.file).parent_path() / *rule.file;
  std::error_code unreadable;
  return fs::exists(named, unreadable) && !fs::equivalent(named, path, unreadable);
}

// An application's later arguments are left out: pages get passed around, and those may be secret.
std::string title_of(const Invocation &invocation) {
  const std::vector<std::string> &operands = invocation.operands;
  if (invocation.form() == Command::Run)
    return operands[0] +
           (operands.size() > 1 && !operands[1].starts_with('-') ? ' ' + operands[1] : "");
  return operands.size() > 3 ? fmt::format("{} and {} more", operands[0], operands.size() - 1)
                             : listed(operands);
}

} // namespace

Collector::Collector(const Invocation &invocation, Fields *transcript)
    : invocation_(invocation), transcript_(transcript), console_(invocation, transcript) {
  if (transcript != nullptr)
    return;
  if (invocation.form() != Command::Check)
    adopt(invocation, "");
  else if (!invocation.is_batch())
    adopt(invocation, invocation.operands[0]);
}

void Collector::adopt(const Invocation &part, const std::string &path) {
  std::vector<fs::path> files;
  files.reserve(part.settings.suppression_files.size());
  for (const fs::path &file : part.settings.suppression_files)
    files.push_back(fs::absolute(file).lexically_proximate(fs::current_path()));
  suppressor_ = Suppressor(files);
  strict_ = part.strict;
  add(checks_left_out(part.settings.checks));
  for (const Rule &rule : suppressor_.rules_in_force(part.settings.checks))
    if (!is_for_another_file(rule, path))
      add(rule.line);
}

void Collector::add(Event event) {
  if (transcript_ != nullptr)
    return transcript_->push_back({"event", encode_event(event)});
  page_.take_map(event);
  event = suppressor_.apply(std::move(event));
  if (strict_)
    strict_part_.add(event);
  if (report_.add(event))
    console_.write(render_event(event, console_.style()));
}

void Collector::add_capture(Capture capture) {
  if (transcript_ != nullptr)
    transcript_->push_back({"capture", encode_capture(capture)});
  else
    page_.add(std::move(capture));
}

void Collector::fail(const Failure &failure) {
  console_.say(failure);
  const char *separator = failure.details.empty() ? "" : "\n";
  add(Failed{
      {fmt::format("{}{}{}", failure.what(), separator, trim(failure.details)), failure.at}});
}

void Collector::replay(const Fields &transcript, const Invocation &part, const std::string &path) {
  adopt(part, path);
  for (const auto &[name, bytes] : transcript)
    if (name == "event")
      add(decode_event(bytes).value());
    else if (name == "capture")
      add_capture(decode_capture(bytes));
    else if (name == "text")
      console_.write(bytes);
    else if (name == "printed")
      write_output("-", bytes);
}

std::string Collector::json_report() const { return render_json(report_, profile_json(profile_)); }

void Collector::write_reports() const {
  if (invocation_.form() == Command::Run) // The application may have made one of the files.
    check_outputs(invocation_);
  const std::size_t merged =
      invocation_.command == Command::Report ? invocation_.operands.size() : 0;
  if (!invocation_.json.empty())
    write_output(json_.path(),
                 merged > 1 ? marked_as_merged(json_report(), merged) : json_report());
  if (!invocation_.sarif.empty())
    write_output(sarif_.path(), render_sarif(report_));
  if (!invocation_.junit.empty())
    write_output(junit_.path(), render_junit(report_, strict_part_.fails(true)));
  if (!invocation_.lcov.empty() && !profile_.empty())
    write_lcov(profile_, invocation_.lcov);
  if (!invocation_.html.empty())
    write_output(invocation_.html, page_.render(report_, json_report(), title_of(invocation_)));
  if (const std::string &path = invocation_.new_suppressions; !path.empty()) {
    write_output(path, with_rules_for(report_.findings(), path));
    if (path != "-")
      console_.say(Level::Note,
                   fmt::format("'{}' has rules for {}; give it to --suppressions", path,
                               counted(report_.findings().size(), "more finding")));
  }
}

ExitStatus Collector::close() {
  if (!invocation_.lcov.empty() && profile_.empty())
    fail(Failure("--lcov: none of the reports has a profile"));
  const auto locks = lock_report_folders({json_.path(), sarif_.path(), junit_.path()});
  for (ReportFile *file : {&json_, &sarif_, &junit_})
    if (const std::string wanted = file->path(); file->rename_if_taken())
      fail(Failure(fmt::format("'{}' was written while this run went on, so this report is in "
                               "'{}'; give each rank a name of its own with %h and %p",
                               wanted, file->path())));
  console_.write(render_profile(profile_));
  console_.write(render_closing(report_, invocation_.settings.checks.names(), console_.style()));
  write_reports();
  if (!report_.failures().empty())
    return CouldNotCheck;
  return report_.fails(false) || strict_part_.fails(true) ? ErrorFound : NothingFound;
}

} // namespace kcheck
