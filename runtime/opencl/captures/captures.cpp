// Whether a launch has a finding is known only after its buffers had to be read. So a kernel's
// launches are all copied, within an allowance, until one has a finding, and most copies are
// dropped. Once the allowance is spent, only a kernel that has shown a finding is copied again.
#include "runtime/opencl/captures/captures.h"

#include "runtime/common/support/digest.h"
#include "runtime/observers/capture/json.h"
#include "runtime/opencl/captures/buffer_copies.h"
#include "runtime/opencl/launches/events.h"
#include "runtime/opencl/profile/queues.h"
#include "runtime/opencl/session.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck {
namespace {

constexpr std::size_t most_source_bytes = 64 << 20;
constexpr std::size_t most_print_bytes = 1 << 20;
constexpr std::size_t least_print_cost = 512; // Each launch's prints are a file.
constexpr unsigned most_launches = 32;        // With findings, and again without.
constexpr std::uint64_t allowance = 1 << 30;
constexpr std::uint64_t least_copy_cost = 1 << 18;
constexpr std::uint64_t most_bytes_in_flight = 1 << 30;
constexpr unsigned most_late_tries = 4;

struct KernelHistory {
  bool is_pictured = false;
  bool has_finding = false;
  bool is_pictured_with_finding = false;
  unsigned late_tries = 0;
};

// What this process has left so far.
struct Ledger {
  std::mutex mutex;
  std::set<std::weak_ptr<Twin>, std::owner_less<>> programs;
  std::set<std::string> sources; // Digests.
  std::set<std::string> omissions;
  std::map<std::string, KernelHistory> kernels; // By full_name().
  std::size_t source_bytes = 0;
  std::size_t print_bytes = 0;
  unsigned first_launches = 0;
  unsigned faulty_launches = 0;
  std::uint64_t spent = 0; // Of the allowance.
  std::atomic<std::uint64_t> bytes_in_flight = 0;
};

Ledger &ledger() { return immortal<Ledger>(); }

bool wants_captures() {
  return session().settings.keeps_buffers && !session().settings.journal_dir.empty();
}

// Programs that a library generates give their kernels the same few names.
std::string full_name(const Kernel &kernel) { return kernel.declared.file + ':' + kernel.name; }

void leave(const Capture &capture) {
  try {
    leave_capture(session().settings.journal_dir, capture);
  } catch (const std::system_error &) {
    return; // The journal, in the same folder, tells of it.
  }
}

// Not the text of a watch, or another that the rewriter made up.
bool is_by_user(const SourceFile &source) {
  return !source.name.starts_with('<') || is_numbered_program(source.name);
}

// The caller of the next three holds the ledger's mutex.
void omit(const char *section, const std::string &sentence) {
  if (ledger().omissions.insert(sentence).second)
    leave(capture_of_omission(section, sentence));
}

void leave_sources(const std::shared_ptr<Twin> &program) {
  if (!ledger().programs.insert(program).second)
    return;
  std::erase_if(ledger().programs, [](const auto &each) { return each.expired(); });
  for (const SourceFile &source : program->rewrite.manifest.sources) {
    if (!is_by_user(source) || !ledger().sources.insert(digest({source.name, source.text})).second)
      continue;
    ledger().source_bytes += source.text.size();
    if (ledger().source_bytes <= most_source_bytes)
      leave(capture_of(source));
    else
      omit("sources", "A process built more source than it keeps for a page.");
  }
}

enum class Wish : std::uint8_t { None, IfFaulty, Always };

Wish wish_for(const std::string &kernel, std::uint64_t bytes, bool is_checked, bool is_from_file) {
  Ledger &all = ledger();
  KernelHistory &history = all.kernels[kernel];
  if (all.bytes_in_flight + bytes > most_bytes_in_flight) {
    omit("launches", "Some launches were queued while too many copies were under way.");
    return Wish::None;
  }
  if (!std::exchange(history.is_pictured, true) || is_from_file) {
    if (all.first_launches++ < most_launches)
      return Wish::Always;
    omit("launches", fmt::format("After {} launches of a process, only those with a finding are "
                                 "pictured.",
                                 most_launches));
  }
  if (!is_checked || history.is_pictured_with_finding)
    return Wish::None;
  if (all.spent >= allowance)
    return history.has_finding && history.late_tries++ < most_late_tries ? Wish::IfFaulty
                                                                         : Wish::None;
  all.spent += std::max(bytes, least_copy_cost);
  return Wish::IfFaulty;
}

// A launch whose buffers are being read.
struct Sitting {
  BufferCopies copies;
  PicturedLaunch launch;
  std::shared_ptr<LaunchInFlight> checked;
  Wish wish = Wish::None;
  std::string kernel_name;
  bool is_from_file;

  Sitting(const LaunchCall &call, const ApplicationKernel &kernel, const TwinKernel &twin)
      : copies(call, kernel, twin), kernel_name(full_name(*twin.kernel)),
        is_from_file(kernel.program->is_own_twin) {}
  Sitting(const Sitting &) = delete;
  Sitting &operator=(const Sitting &) = delete;
  ~Sitting() { ledger().bytes_in_flight -= wish != Wish::None ? copies.bytes() : 0; }

  bool is_worth_keeping() const {
    const std::lock_guard lock(ledger().mutex);
    const bool is_first_fault =
        !launch.findings.empty() &&
        !std::exchange(ledger().kernels[kernel_name].is_pictured_with_finding, true);
    if (wish == Wish::Always || !is_first_fault)
      return wish == Wish::Always;
    if (ledger().faulty_launches++ < most_launches)
      return true;
    omit("launches", "A process had too many kernels with findings to picture them all.");
    return false;
  }

  void finish() {
    if (checked)
      launch.findings =
          decode_launch(checked->twin->rewrite.manifest, *checked->kernel, checked->range,
                        checked->plan, {checked->state.get(), checked->plan.state_bytes})
              .findings;
    if (!is_worth_keeping())
      return;
    launch.pictures = copies.develop();
    if (!launch.pictures.empty())
      leave(capture_of(launch, is_from_file ? "" : kernel_name));
  }
};

// The reads are watched as a launch with nothing to report. So the application cannot learn of its
// kernel's end, and free the memory behind a buffer, before they are over.
void read_behind(const LaunchCall &call, const TwinKernel &twin,
                 const std::shared_ptr<Sitting> &sitting) {
  auto reads = std::make_shared<LaunchInFlight>();
  reads->queue = call.queue;
  reads->in_order = is_in_order(call.queue);
  reads->twin = twin.twin;
  reads->kernel = twin.kernel;
  reads->is_rehearsal = true;
  reads->plan.state_bytes = sizeof(kc_status);
  reads->state = std::make_unique<std::byte[]>(sizeof(kc_status));
  reads->on_results = [sitting](const auto &, const auto &) { sitting->finish(); };

  std::vector<OwnedEvent> events(1);
  const bool ran_checked = sitting->checked && !is_profiling(); // A profile checks it on copies.
  if (ran_checked || call.event != nullptr) {
    cl_event launched = ran_checked ? sitting->checked->kernel_done.get() : *call.event;
    require(driver.clRetainEvent(launched), "clRetainEvent");
    events.front() = OwnedEvent(launched);
  } else {
    require(driver.clEnqueueMarkerWithWaitList(call.queue, 0, nullptr, events.front().receive()),
            "clEnqueueMarkerWithWaitList");
  }
  sitting->copies.read(call.queue, events);

  std::vector<cl_event> waits(events.size());
  std::ranges::transform(events, waits.begin(), &OwnedEvent::get);
  if (sitting->checked)
    waits.push_back(sitting->checked->read_done.get());
  // A barrier keeps later commands off the buffers.
  const auto enqueue =
      reads->in_order ? driver.clEnqueueMarkerWithWaitList : driver.clEnqueueBarrierWithWaitList;
  if (const cl_int status =
          enqueue(call.queue, waits.size(), waits.data(), reads->read_done.receive());
      status != CL_SUCCESS) {
    const std::lock_guard lock(ledger().mutex); // Nothing will tell when the reads are over.
    immortal<std::vector<std::shared_ptr<Sitting>>>().push_back(sitting);
    throw DriverError(status, "awaiting the copies");
  }
  reads->kernel_done = std::move(events.front());
  reads->is_enqueued = true;
  watch_launch(reads);
}

} // namespace

void capture_launch(const LaunchCall &call, const ApplicationKernel &kernel, const TwinKernel &twin,
                    std::uint64_t number, const std::shared_ptr<LaunchInFlight> &checked) try {
  if (!wants_captures() || (checked && !checked->selected))
    return;
  const auto sitting = std::make_shared<Sitting>(call, kernel, twin);
  sitting->launch = {twin.kernel->name, twin.kernel->declared.file, number, call.range()};
  sitting->checked = checked;
  {
    const std::lock_guard lock(ledger().mutex);
    leave_sources(twin.twin);
    if (checked && !checked->read_done)
      return;
    // The launch may yet be cancelled, and PoCL can crash when several commands then fail with it.
    if (any_open_user_event())
      return omit("launches", "Launches made while a user event was open are not pictured.");
    sitting->wish = wish_for(sitting->kernel_name, sitting->copies.bytes(), checked != nullptr,
                             sitting->is_from_file);
    if (sitting->wish == Wish::None)
      return;
    ledger().bytes_in_flight += sitting->copies.bytes();
  }
  read_behind(call, twin, sitting);
} catch (const std::exception &error) {
  const std::lock_guard lock(ledger().mutex);
  omit("launches", fmt::format("`{}` could not be pictured: {}.", kernel.name, error.what()));
}

void capture_results(const LaunchInFlight &launch, const LaunchResults &results) {
  if (!wants_captures())
    return;
  const std::lock_guard lock(ledger().mutex);
  if (!results.findings.empty())
    ledger().kernels[full_name(*launch.kernel)].has_finding = true;
  if (results.printed.empty())
    return;
  std::string_view text = results.printed;
  const std::size_t room = most_print_bytes - std::min(ledger().print_bytes, most_print_bytes);
  ledger().print_bytes += std::max(text.size(), least_print_cost);
  if (text.size() > room) {
    text = text.substr(0, text.rfind('\n', room) + 1);
    omit("prints", "The prints are cut short here; the standard output had them all.");
  }
  if (!text.empty())
    leave(capture_of_prints(launch.kernel->name, launch.number, text));
}

} // namespace kcheck
