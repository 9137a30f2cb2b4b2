// Where a process adds up what it learns of each kernel under a profile.
#pragma once

#include "runtime/core/session.h"
#include "runtime/observers/profile/tallies.h"

namespace kcheck {

struct ProgramAccount;

// Thread-safe, and does not call the driver.
class KernelAccount {
public:
  KernelAccount(std::shared_ptr<ProgramAccount> program, std::size_t index)
      : program_(std::move(program)), index_(index) {}

  // The groups of a launch without a local size come with its trace.
  void add_launch(const LaunchRange &range) const;
  void add_trace(const CheckedLaunch &launch, const DeviceModel &model) const;
  void add_time(std::uint64_t nanoseconds) const;
  void add_gap(Lack lack, std::string_view reason) const;

  // True for the first few launches of each shape.
  [[nodiscard]] bool takes_sample(const LaunchRange &range) const;

private:
  [[nodiscard]] KernelTally &tally() const;

  std::shared_ptr<ProgramAccount> program_;
  std::size_t index_;
};

// Its functions throw a std::exception if there is nowhere to keep an account.
class Accounts {
public:
  explicit Accounts(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::shared_ptr<ProgramAccount> of(const std::shared_ptr<InstrumentedProgram> &program);
  // `instrumented` may be null.
  KernelAccount of(const ApplicationKernel &kernel, const InstrumentedKernel *instrumented);

private:
  using Account = std::shared_ptr<ProgramAccount>;

  std::filesystem::path folder_;
  Locked<std::map<std::weak_ptr<InstrumentedProgram>, Account, std::owner_less<>>> by_program_;
  Locked<std::map<std::string, Account>> by_name_; // Of kernels that are not instrumented.
};

} // namespace kcheck
