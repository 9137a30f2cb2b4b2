#include "runtime/opencl/programs/tuning.h"

#include "runtime/opencl/progress.h"
#include "runtime/opencl/test_controls.h"

#include <bit>
#include <chrono>

namespace kcheck {
namespace {

using Clock = std::chrono::steady_clock;

// Any of these makes a kernel heavy.
constexpr std::uint64_t many_work_items = 1U << 16;
constexpr std::chrono::milliseconds long_launch(15);
constexpr std::chrono::seconds long_in_all(2);

// Times a launch from its start on the device, which leaves out the queue and any compiling.
struct Stopwatch {
  std::shared_ptr<std::atomic<bool>> is_heavy;
  std::uint64_t launches;
  std::atomic<Clock::time_point> start = Clock::time_point::max();
};

// Drivers call back in any order, so each callback owns a reference.
using StopwatchReference = std::shared_ptr<Stopwatch>;

void CL_CALLBACK on_start(cl_event /*event*/, cl_int /*status*/, void *data) {
  const std::unique_ptr<StopwatchReference> watch(static_cast<StopwatchReference *>(data));
  (*watch)->start = Clock::now();
}

void CL_CALLBACK on_end(cl_event /*event*/, cl_int /*status*/, void *data) {
  const std::unique_ptr<StopwatchReference> watch(static_cast<StopwatchReference *>(data));
  const std::chrono::duration<double> taken = Clock::now() - (*watch)->start.load();
  if (taken >= long_launch || taken * (*watch)->launches >= long_in_all)
    *(*watch)->is_heavy = true;
}

} // namespace

bool Tuning::is_heavy(std::size_t kernel, std::uint64_t work_items) const {
  return test_controls().is_heavy.value_or(work_items >= many_work_items ||
                                           loads_->at(kernel).is_heavy);
}

cl_program Tuning::program_for(std::size_t kernel, std::uint64_t work_items) {
  if (!is_heavy(kernel, work_items))
    return nullptr;
  std::call_once(built_, [this] {
    const Progress progress("building faster checks for a heavy kernel");
    try {
      program_ = build_();
    } catch (const std::exception &) {
      return; // The quick form makes the same checks.
    }
  });
  return program_.get();
}

void Tuning::observe(std::size_t kernel, cl_event launch) {
  Load &load = loads_->at(kernel);
  const std::uint64_t launches = ++load.launches;
  // Callbacks add to a launch's latency, so ever fewer launches are timed.
  if (!std::has_single_bit(launches))
    return;
  const auto watch = std::make_shared<Stopwatch>();
  watch->is_heavy = {loads_, &load.is_heavy};
  watch->launches = launches;
  for (const auto &[status, callback] :
       {std::pair(CL_RUNNING, &on_start), std::pair(CL_COMPLETE, &on_end)}) {
    auto *const reference = new StopwatchReference(watch);
    if (driver.clSetEventCallback(launch, status, callback, reference) != CL_SUCCESS)
      delete reference;
  }
}

} // namespace kcheck
