#include "runtime/common/os/file.h"
#include "runtime/common/os/process.h"
#include "runtime/common/report/excerpt.h"
#include "runtime/common/support/strings.h"
#include "tool/commands.h"
#include "tool/debug/descriptions.h"
#include "tool/debug/interpreter.h"
#include "tool/debug/record.h"
#include "tool/failure.h"

#include <histedit.h>

#include <cerrno>
#include <clocale>
#include <iostream>
#include <memory>

namespace kcheck {
namespace {

using namespace debug;

constexpr int remembered_lines = 1000;

class Terminal {
public:
  Terminal() {
    std::setlocale(LC_CTYPE, "");
    editor_.reset(el_init("kcheck", stdin, stdout, stderr));
    HistEvent event{};
    history(history_.get(), &event, H_SETSIZE, remembered_lines);
    history(history_.get(), &event, H_SETUNIQUE, 1);
    el_set(editor_.get(), EL_HIST, history, history_.get());
    el_set(editor_.get(), EL_PROMPT, +[](EditLine *) { return "(kcheck) "; });
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_SIGNAL, 1);
    el_set(editor_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_source(editor_.get(), nullptr);
  }

  // None at the end of the input. Ctrl-C discards the line; during a command it ends the debugger.
  std::optional<std::string> read_line() {
    const os::SurviveSignal interrupts(os::SurviveSignal::Interrupt);
    int count = 0;
    const char *line = nullptr;
    while ((line = el_gets(editor_.get(), &count)) == nullptr) {
      const bool was_interrupted = count < 0 && errno == EINTR;
      std::cout << '\n' << std::flush;
      if (!was_interrupted)
        return std::nullopt;
    }
    if (HistEvent event{}; !trim(line).empty())
      history(history_.get(), &event, H_ENTER, line);
    return line;
  }

private:
  std::unique_ptr<History, decltype(&history_end)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor_{nullptr, el_end};
};

void show(std::string_view text) { os::standard_output().write(text); }

// Whether it could be done.
bool perform(Interpreter &interpreter, const std::string &line) {
  std::string problem;
  try {
    interpreter.execute(line);
  } catch (const CommandError &error) {
    problem = "error: " + printable(error.what()) + '\n';
  }
  show(interpreter.take_output());
  std::cerr << problem;
  return problem.empty();
}

void run_interactively(Interpreter &interpreter) {
  show("Type `help` for the commands.\n");
  Terminal terminal;
  for (std::optional<std::string> line; !interpreter.has_quit() && (line = terminal.read_line());)
    perform(interpreter, std::string(trim(*line).empty() ? interpreter.repetition() : *line));
}

} // namespace

int debug_at_prompt(const Invocation &invocation) {
  Recorded recorded = obtain_recording(invocation);
  if (!recorded.recording)
    return recorded.status;
  Session session(std::move(*recorded.recording));
  Interpreter interpreter(session);
  interpreter.show_place();
  show(opening_lines(session) + interpreter.take_output());

  bool script_has_failed = false;
  for (const std::string &line : invocation.debugger_commands)
    if (!interpreter.has_quit())
      script_has_failed |= !perform(interpreter, line);
  if (!invocation.debugger_batch && !interpreter.has_quit()) {
    if (os::standard_input().is_terminal())
      run_interactively(interpreter);
    else
      for (std::string line; !interpreter.has_quit() && std::getline(std::cin, line);)
        script_has_failed |= !perform(interpreter, line);
  }
  return script_has_failed ? CouldNotCheck : recorded.status;
}

} // namespace kcheck
