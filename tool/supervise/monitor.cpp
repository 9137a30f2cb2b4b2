#include "tool/supervise/monitor.h"

#include "runtime/common/os/paths.h"
#include "runtime/common/os/process.h"
#include "runtime/common/support/installation.h"
#include "runtime/common/support/strings.h"
#include "tool/profile/gather.h"

#include <fmt/format.h>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

// Last in the list is nearest to the application, so other layers see what the driver sees.
void add_layer() {
  const fs::path layer = layer_path();
  if (!fs::exists(layer))
    throw Failure(fmt::format("the installation lacks '{}'", layer.string()));
  if (layer.native().find(':') != std::string::npos)
    throw Failure(fmt::format("OpenCL loaders cannot load '{}', since its path holds a colon",
                              layer.string()));
  const char *others = std::getenv("OPENCL_LAYERS");
  std::string layers;
  for (const std::string_view other : split(others != nullptr ? others : "", ":"))
    if (fs::path(other).filename() != layer.filename())
      layers += fmt::format("{}:", other);
  os::set_variable("OPENCL_LAYERS", layers + layer.string());
}

fs::path prepare_children() {
  add_layer();
  fs::path folder = os::make_unique_folder(os::temporary_folder(), "kcheck-");
  os::set_variable(journal_variable, folder);
  return folder;
}

void demote_if_guessed(Finding &finding) {
  if (!finding.depends_on_launch || finding.severity != Severity::Error)
    return;
  finding.severity = Severity::Warning;
  finding.notes.push_back({"this is only a warning, since it may come from the sizes and values "
                           "that kcheck picked; a launch line settles it"});
}

} // namespace

Monitor::Monitor(const Invocation &invocation, Fields *transcript)
    : invocation_(invocation), collector_(invocation, transcript), folder_(prepare_children()),
      journal_(folder_), alarms_(listen_for_alarms(folder_)) {
  prepare_profile(invocation, folder_);
}

Monitor::~Monitor() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void Monitor::poll() {
  for (Event &event : journal_.poll())
    add(std::move(event));
  while (const std::optional<std::string> why = alarms_.take())
    fail(Failure(*why));
}

void Monitor::add_shortfalls() {
  for (Event &event : collector_.report().shortfalls())
    add(std::move(event));
}

void Monitor::add(Event event) {
  if (auto *finding = std::get_if<Finding>(&event); finding != nullptr && guessed_)
    demote_if_guessed(*finding);
  if (const auto *failed = std::get_if<Failed>(&event))
    return fail(Failure(failed->why.message, failed->why.at));
  collector_.add(std::move(event));
}

void Monitor::gather_captures() {
  for (Capture &capture : take_captures(folder_))
    collector_.add_capture(std::move(capture));
}

ExitStatus Monitor::close() {
  poll();
  gather_profile(invocation_, folder_, collector_);
  gather_captures();
  return collector_.close();
}

} // namespace kcheck
