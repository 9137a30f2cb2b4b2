// Puts child processes under the layer, and gathers what they record into one report.
#pragma once

#include "runtime/report/journal.h"
#include "tool/failure.h"
#include "tool/supervise/console.h"

namespace kcheck {

class Monitor {
public:
  // Sets the variables that children inherit. Fails now if the JSON report could not be written.
  explicit Monitor(const Invocation &invocation);
  Monitor(const Monitor &) = delete;
  Monitor &operator=(const Monitor &) = delete;
  ~Monitor();

  // Adds, and shows if it is news, what has been recorded since the last call.
  void poll();
  void add(Event event);
  // Shows, and keeps for the report, why something could not be checked.
  void fail(const Failure &failure);

  // Whether the events from now on come from a launch that kcheck picked itself.
  void set_guessed(bool guessed) { guessed_ = guessed; }

  // Shows the closing lines and writes the JSON report.
  ExitStatus close();

  [[nodiscard]] const Console &console() const { return console_; }
  [[nodiscard]] Summary summary() const { return report_.summary(); }

private:
  const Invocation &invocation_;
  Console console_;
  std::filesystem::path folder_;
  JournalReader journal_;
  Report report_;
  bool guessed_ = false;
};

} // namespace kcheck
