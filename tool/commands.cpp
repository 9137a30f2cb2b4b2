#include "tool/commands.h"

#include "runtime/settings/application_caches.h"
#include "runtime/support/process.h"
#include "tool/failure.h"
#include "tool/files.h"
#include "tool/supervise/child.h"
#include "tool/supervise/host_process.h"
#include "tool/without_device.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kcheck {
namespace {

// As a shell gives it.
int status_after(int signal) { return 128 + signal; }

// For the commands that need a driver but launch nothing.
int ask_host(const Invocation &invocation, const std::string &operand) {
  Monitor monitor(invocation);
  if (const auto signal = run_host(invocation, operand, monitor))
    return status_after(*signal);
  if (monitor.summary().failures != 0)
    return CouldNotCheck;
  return monitor.summary().errors != 0 ? ErrorFound : NothingFound;
}

int await_application(const Invocation &invocation, Monitor &monitor) {
  Child application(invocation.operands);
  for (;;) {
    // A terminal that hangs up tells only its session's leader.
    const auto signal = application.wait();
    if (signal && (!signal->from_terminal || (signal->number == SIGHUP && getsid(0) == getpid())))
      application.send(signal->number);
    monitor.poll();
    if (const auto status = application.status())
      return *status;
  }
}

} // namespace

int check_files(const Invocation &invocation) {
  Monitor monitor(invocation);
  for (const std::string &path : invocation.operands)
    if (const auto signal = run_host(invocation, path, monitor)) {
      monitor.close();
      return status_after(*signal);
    }
  if (const Summary summary = monitor.summary();
      summary.launches + summary.failures + summary.errors + summary.warnings == 0)
    monitor.fail(Failure("no kernel was launched"));
  return monitor.close();
}

int run_application(const Invocation &invocation) {
  Monitor monitor(invocation);
  hide_binary_caches();
  const int status = await_application(invocation, monitor);
  if (WIFSIGNALED(status))
    monitor.console().say(Level::Note,
                          fmt::format("'{}' {}", invocation.operands[0], describe_status(status)));
  if (monitor.summary().processes == 0)
    monitor.console().say(Level::Warning,
                          "kcheck's layer never started: the application did not use OpenCL, or "
                          "cleared its environment, or has a loader without layers (ocl-icd before "
                          "2.3)");
  if (invocation.strict && monitor.summary().launches == 0)
    monitor.fail(Failure("--strict asks for at least one launch"));
  const ExitStatus verdict = monitor.close();
  if (status != 0)
    return WIFSIGNALED(status) ? status_after(WTERMSIG(status)) : WEXITSTATUS(status);
  return verdict;
}

int instrument_file(const Invocation &invocation) {
  const std::string &path = invocation.operands.at(0);
  check_output_path(invocation.output, invocation.operands);
  if (!invocation.device.empty())
    return ask_host(invocation, path);

  const RewriteResult result = rewrite_without_device(path, invocation);
  write_output(invocation.output, result.checked_sources.at(0));
  const Console console(invocation);
  Report report;
  for (const Event &event : inspect_program(result.manifest, invocation.settings))
    if (report.add(event))
      console.write(render_event(event, console.style()));
  return report.fails(false) ? ErrorFound : NothingFound;
}

int list_devices(const Invocation &invocation) { return ask_host(invocation, ""); }

} // namespace kcheck
