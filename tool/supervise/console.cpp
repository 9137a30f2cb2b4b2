#include "tool/supervise/console.h"

#include "runtime/common/support/strings.h"
#include "tool/cli/arguments.h"
#include "tool/failure.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

namespace kcheck {
namespace {

Descriptor open_output(const std::filesystem::path &log) {
  const std::string what = fmt::format("cannot write '{}'", log.string());
  constexpr int flags = O_WRONLY | O_APPEND | O_CLOEXEC;
  if (!log.empty())
    return {open(log.c_str(), flags | O_CREAT | O_TRUNC, 0666), what};
  const int copy = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  return {copy >= 0 ? copy : open("/dev/null", flags), what};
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
    : output_(open_output(invocation.settings.log_file)),
      style_(style_for(invocation, output_.number())), transcript_(transcript) {}

void Console::write(std::string_view text) const {
  if (transcript_ != nullptr)
    return transcript_->push_back({"text", std::string(text)});
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  try {
    write_all(output_.number(), text, "");
  } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch)
  }
  std::signal(SIGPIPE, handler);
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
