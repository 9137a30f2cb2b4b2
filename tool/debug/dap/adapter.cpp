#include "tool/debug/dap/adapter.h"

#include "tool/cli/arguments.h"
#include "tool/commands.h"
#include "tool/debug/descriptions.h"
#include "tool/debug/record.h"
#include "tool/failure.h"

#include <fmt/core.h>

namespace kcheck::debug {
namespace {

using Words = std::vector<std::string>;

// The command line, with what the editor's configuration adds to it.
Invocation invocation_for(const Invocation &given, const Json &arguments) {
  Words words = given.words;
  const Words options = arguments.value("options", Words());
  words.insert(words.begin() + 1, options.begin(), options.end());
  if (const std::string program = arguments.value("program", ""); !program.empty())
    words.push_back(program[0] == '-' ? "./" + program : program);
  if (const Words application = arguments.value("application", Words()); !application.empty()) {
    if (arguments.contains("program") || !given.operands.empty())
      throw Failure("give either `program` or `application`");
    words.emplace_back("--");
    words.insert(words.end(), application.begin(), application.end());
  }
  Invocation invocation = parse_arguments(words);
  if (invocation.operands.empty())
    throw Failure("give `program`, a kernel file or a recording, or `application`, a command");
  return invocation;
}

} // namespace

void Adapter::send(Json message) {
  message["seq"] = ++last_message_;
  transport_.send(message.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void Adapter::queue_event(const char *event, Json body) {
  queued_events_.push_back({{"type", "event"}, {"event", event}, {"body", std::move(body)}});
}

void Adapter::print(const std::string &text) {
  if (!text.empty())
    send({{"type", "event"},
          {"event", "output"},
          {"body", {{"category", "console"}, {"output", text}}}});
}

Workspace &Adapter::workspace() {
  if (!workspace_)
    throw CommandError("nothing has been launched");
  return *workspace_;
}

Json Adapter::initialize(const Json &arguments) {
  line_shift_ = arguments.value("linesStartAt1", true) ? 0 : 1;
  column_shift_ = arguments.value("columnsStartAt1", true) ? 0 : 1;
  queue_event("initialized", Json::object());
  Json capabilities;
  for (const char *name :
       {"supportsConfigurationDoneRequest", "supportsConditionalBreakpoints",
        "supportsFunctionBreakpoints", "supportsDataBreakpoints", "supportsEvaluateForHovers",
        "supportsExceptionInfoRequest", "supportsStepBack", "supportsSteppingGranularity"})
    capabilities[name] = true;
  return capabilities;
}

Json Adapter::launch(const Json &arguments) {
  if (workspace_)
    throw CommandError("a kernel has been launched already");
  stops_on_entry_ = arguments.value("stopOnEntry", false);
  if (const std::string folder = arguments.value("cwd", ""); !folder.empty())
    std::filesystem::current_path(folder);
  Recorded recorded = obtain_recording(invocation_for(invocation_, arguments));
  const std::string printed = transport_.take_printed();
  print(printed);
  if (!recorded.recording)
    throw CommandError(
        "nothing was recorded:\n" +
        printed.substr(printed.size() - std::min<std::size_t>(printed.size(), 1000)));
  status_ = recorded.status;
  print(opening_lines(workspace_.emplace(std::move(*recorded.recording)).session));
  for (auto &[owner, list] : breakpoints_)
    for (EditorBreakpoint &wanted : list) {
      workspace_->insert(wanted);
      queue_event("breakpoint", {{"reason", "changed"}, {"breakpoint", describe(wanted)}});
    }
  begin();
  return Json::object();
}

Json Adapter::configuration_done(const Json & /*arguments*/) {
  if (!std::exchange(is_configured_, true))
    begin();
  return Json::object();
}

void Adapter::begin() {
  if (!is_configured_ || !workspace_)
    return;
  Session &session = workspace_->session;
  if (stops_on_entry_ || session.breakpoints.numbers().empty())
    return report_stop({}, "entry");
  session.restart();
  report_stop(session.move(Motion::Continue, false), "step");
}

Json Adapter::disconnect(const Json & /*arguments*/) {
  is_done_ = true;
  return Json::object();
}

void Adapter::report_stop(const Stop &stop, const char *usual_reason) {
  Session &session = workspace().session;
  workspace_->forget_stop();
  const Cursor at = session.cursor();
  Json body{{"reason", usual_reason}, {"threadId", at.item + 1}, {"allThreadsStopped", true}};
  if (session.replay.step(at).kind == Step::Kind::End)
    body["description"] = session.replay.is_cut(at.item) ? "The recording was cut" : "Ended";
  if (session.replay.step(at).kind == Step::Kind::Finding) {
    body["reason"] = "exception";
    body["text"] = finding_text(session, session.replay.finding(at));
  } else if (stop.hit) {
    const bool is_watch = !session.breakpoints.at(stop.hit->number).watched.empty();
    body["reason"] = is_watch ? "data breakpoint" : "breakpoint";
    for (const auto &[owner, list] : breakpoints_)
      for (const EditorBreakpoint &wanted : list)
        if (wanted.number == stop.hit->number)
          body["hitBreakpointIds"].push_back(wanted.id);
  }
  print((stop.hit ? hit_lines(session, stop) : "") + event_lines(session));
  if (stop.hit && session.breakpoints.at(stop.hit->number).is_temporary)
    session.breakpoints.remove(stop.hit->number);
  queue_event("stopped", std::move(body));
}

// The end is a stop, from which one can still go back. To continue from there ends the session.
template <Motion motion, bool backwards>
Json Adapter::move(const Json &arguments) {
  Session &session = workspace().session;
  if (const Cursor from = workspace_->cursor_of(arguments.at("threadId")); from != session.cursor())
    session.jump_to(from);
  session.frame = 0;
  Motion chosen = motion;
  if (arguments.value("granularity", "") == "instruction" && motion != Motion::Finish)
    chosen = Motion::Statement;
  const bool leaves_kernel =
      motion == Motion::Finish && session.replay.step(session.cursor()).caller == none;
  const Stop stop = session.move(leaves_kernel ? Motion::Continue : chosen, backwards);
  if (motion == Motion::Continue && !backwards && stop.is_at_edge &&
      stop.from == session.cursor()) {
    queue_event("exited", {{"exitCode", status_}});
    queue_event("terminated", Json::object());
  } else {
    report_stop(stop, "step");
  }
  return motion == Motion::Continue && !backwards ? Json{{"allThreadsContinued", true}}
                                                  : Json::object();
}

Json Adapter::describe(const EditorBreakpoint &wanted) const {
  Json breakpoint{{"id", wanted.id}, {"verified", wanted.number.has_value()}};
  if (!wanted.number)
    breakpoint["message"] = wanted.problem;
  if (wanted.line != 0)
    breakpoint["line"] = wanted.line - line_shift_;
  return breakpoint;
}

Json Adapter::replace_breakpoints(const std::string &owner, const Json &list,
                                  const EditorBreakpoint &common) {
  for (const EditorBreakpoint &old : std::exchange(breakpoints_[owner], {}))
    if (old.number)
      workspace_->session.breakpoints.remove(*old.number);
  Json described = Json::array();
  for (const Json &asked : list) {
    EditorBreakpoint wanted = common;
    wanted.id = ++last_breakpoint_;
    wanted.condition = asked.value("condition", "");
    wanted.function = asked.value("name", "");
    wanted.data = asked.value("dataId", "");
    wanted.line = asked.contains("line") ? asked.value("line", 0U) + line_shift_ : 0;
    if (workspace_)
      workspace_->insert(wanted);
    described.push_back(describe(breakpoints_[owner].emplace_back(std::move(wanted))));
  }
  return {{"breakpoints", std::move(described)}};
}

Json Adapter::set_breakpoints(const Json &arguments) {
  const Json &source = arguments.at("source");
  const EditorBreakpoint common{.path = source.value("path", ""),
                                .source_reference = source.value("sourceReference", 0U)};
  return replace_breakpoints(common.source_reference != 0 ? std::to_string(common.source_reference)
                                                          : "file " + common.path,
                             arguments.value("breakpoints", Json::array()), common);
}

Json Adapter::set_function_breakpoints(const Json &arguments) {
  return replace_breakpoints("functions", arguments.at("breakpoints"), {});
}

Json Adapter::set_data_breakpoints(const Json &arguments) {
  return replace_breakpoints("data", arguments.at("breakpoints"), {});
}

Json Adapter::dispatch(const std::string &command, const Json &arguments) {
  static constexpr std::pair<std::string_view, Json (Adapter::*)(const Json &)> table[] = {
      {"initialize", &Adapter::initialize},
      {"launch", &Adapter::launch},
      {"configurationDone", &Adapter::configuration_done},
      {"disconnect", &Adapter::disconnect},
      {"setBreakpoints", &Adapter::set_breakpoints},
      {"setFunctionBreakpoints", &Adapter::set_function_breakpoints},
      {"setDataBreakpoints", &Adapter::set_data_breakpoints},
      {"setExceptionBreakpoints", &Adapter::nothing},
      {"pause", &Adapter::nothing},
      {"continue", &Adapter::move<Motion::Continue, false>},
      {"reverseContinue", &Adapter::move<Motion::Continue, true>},
      {"next", &Adapter::move<Motion::Next, false>},
      {"stepBack", &Adapter::move<Motion::Next, true>},
      {"stepIn", &Adapter::move<Motion::Step, false>},
      {"stepOut", &Adapter::move<Motion::Finish, false>},
      {"threads", &Adapter::threads},
      {"stackTrace", &Adapter::stack_trace},
      {"scopes", &Adapter::scopes},
      {"variables", &Adapter::variables},
      {"evaluate", &Adapter::evaluate},
      {"source", &Adapter::source},
      {"exceptionInfo", &Adapter::exception_info},
      {"dataBreakpointInfo", &Adapter::data_breakpoint_info},
  };
  for (const auto &[name, handle] : table)
    if (name == command)
      return (this->*handle)(arguments);
  throw CommandError(fmt::format("kcheck does not support `{}`", command));
}

void Adapter::answer(const Json &request) {
  const std::string command = request.at("command");
  Json response{{"type", "response"}, {"request_seq", request.at("seq")}, {"command", command}};
  Json arguments = Json::object();
  try {
    // Some editors write null for what they leave out, which a patch drops.
    if (const auto given = request.find("arguments"); given != request.end() && given->is_object())
      arguments.merge_patch(*given);
    response["body"] = dispatch(command, arguments);
    response["success"] = true;
  } catch (const std::exception &error) {
    print(transport_.take_printed());
    response["success"] = false;
    response["message"] = error.what();
    response["body"]["error"] = {{"id", 1},
                                 {"format", "{_text}"},
                                 {"variables", {{"_text", error.what()}}},
                                 {"showUser", command == "launch"}};
  }
  send(std::move(response));
  for (Json &event : std::exchange(queued_events_, {}))
    send(std::move(event));
}

void Adapter::serve() {
  constexpr int deepest = 64;
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json & /*parsed*/) {
    return depth <= deepest;
  };
  while (!is_done_) {
    const std::optional<std::string> text = transport_.receive();
    if (!text)
      return;
    try {
      if (const Json message = Json::parse(*text, limit_depth); message.at("type") == "request")
        answer(message);
    } catch (const Json::exception &error) {
      throw Failure(fmt::format("--dap: a message is malformed: {}", error.what()));
    }
  }
}

} // namespace kcheck::debug

int kcheck::debug_for_editor(const Invocation &invocation) {
  debug::Adapter(invocation).serve();
  return NothingFound;
}
