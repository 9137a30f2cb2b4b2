// Where a process adds up what it learns of each kernel under a profile.
#pragma once

#include "runtime/observers/profile/tallies.h"
#include "runtime/opencl/launches/checked_launch.h"

namespace kcheck {

struct ProgramAccount;

// Thread-safe, and makes no OpenCL call.
class KernelAccount {
public:
  // `twin` may be null. Throws a std::exception if there is nowhere to keep the account.
  KernelAccount(const ApplicationKernel &kernel, const TwinKernel *twin);

  // The groups of a launch without a local size come with its trace.
  void add_launch(const LaunchRange &range) const;
  void add_trace(const LaunchInFlight &launch, bool was_stopped) const;
  void add_time(std::uint64_t nanoseconds) const;
  void add_gap(Lack lack, std::string_view reason) const;

  // True for the first few launches of each shape.
  [[nodiscard]] bool takes_sample(const LaunchRange &range) const;

private:
  [[nodiscard]] KernelTally &tally() const;

  std::shared_ptr<ProgramAccount> program_;
  std::size_t index_ = 0;
};

// Under a profile, so that a program's lines count even if none of its kernels is launched.
void open_account(const std::shared_ptr<Twin> &twin);

} // namespace kcheck
