#include "tool/supervise/console.h"

#include "runtime/common/os/process.h"
#include "runtime/common/support/strings.h"
#include "tool/cli/arguments.h"
#include "tool/failure.h"

namespace kcheck {
namespace {

os::File open_output(const std::filesystem::path &log) {
  if (!log.empty())
    return {log, os::File::Mode::Overwrite};
  try {
    return os::standard_error().duplicate("");
  } catch (const std::system_error &) {
    return os::File::null_device(); // The command was started without a standard error.
  }
}

// A compiler quotes the source, which must not steer the terminal.
std::string without_controls(std::string_view text) {
  std::string plain;
  for (const char letter : text)
    if (letter == '\n' || letter == '\t' || std::iscntrl(static_cast<unsigned char>(letter)) == 0)
      plain += letter;
  return plain;
}

} // namespace

Console::Console(const Invocation &invocation, Fields *transcript)
    : output_(open_output(invocation.settings.log_file)), style_(style_for(invocation, output_)),
      transcript_(transcript) {}

void Console::write(std::string_view text) const {
  if (transcript_ != nullptr)
    return transcript_->push_back({"text", std::string(text)});
  const os::SurviveSignal closed_pipe(os::SurviveSignal::BrokenPipe);
  output_.try_write(text);
}

void Console::say(Level level, std::string_view message, const Location &at) const {
  write(render_message(level, message, at, style_));
}

void Console::say(const std::exception &error) const {
  const auto *failure = dynamic_cast<const Failure *>(&error);
  if (failure != nullptr && !failure->details.empty())
    write(without_controls(trim(failure->details)) + '\n');
  say(Level::Error, error.what(), failure != nullptr ? failure->at : Location{});
}

} // namespace kcheck
