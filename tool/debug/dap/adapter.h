// Answers the requests of the Debug Adapter Protocol. Work-items are its threads.
#pragma once

#include "tool/cli/option_table.h"
#include "tool/debug/dap/transport.h"
#include "tool/debug/dap/workspace.h"

namespace kcheck::debug {

class Adapter {
public:
  explicit Adapter(const Invocation &invocation) : invocation_(invocation) {}
  void serve();

private:
  // adapter.cpp: starting, stepping and breakpoints.
  Json dispatch(const std::string &command, const Json &arguments);
  void answer(const Json &request);
  void send(Json message);
  // The event is sent after the current request's response.
  void queue_event(const char *event, Json body);
  void print(const std::string &text);
  Workspace &workspace();
  Json initialize(const Json &arguments);
  Json launch(const Json &arguments);
  Json configuration_done(const Json &arguments);
  Json disconnect(const Json &arguments);
  void begin();
  template <Motion motion, bool backwards>
  Json move(const Json &arguments);
  void report_stop(const Stop &stop, const char *usual_reason);
  Json replace_breakpoints(const std::string &owner, const Json &list,
                           const EditorBreakpoint &common);
  [[nodiscard]] Json describe(const EditorBreakpoint &wanted) const;
  Json set_breakpoints(const Json &arguments);
  Json set_function_breakpoints(const Json &arguments);
  Json set_data_breakpoints(const Json &arguments);
  Json nothing(const Json & /*arguments*/) { return Json::object(); }

  // inspection.cpp: what a stop shows.
  Scope scope_of(const Json &arguments);
  Json threads(const Json &arguments);
  Json stack_trace(const Json &arguments);
  Json scopes(const Json &arguments);
  Json variables(const Json &arguments);
  Json evaluate(const Json &arguments);
  Json run_command(const Json &arguments);
  Json source(const Json &arguments);
  Json exception_info(const Json &arguments);
  Json data_breakpoint_info(const Json &arguments);

  const Invocation &invocation_;
  Transport transport_;
  std::optional<Workspace> workspace_;
  // By the set that one request replaces: a source's, the functions' or the data's.
  std::map<std::string, std::vector<EditorBreakpoint>> breakpoints_;
  std::vector<Json> queued_events_;
  unsigned last_message_ = 0;
  unsigned last_breakpoint_ = 0;
  unsigned line_shift_ = 0; // 1 if the editor counts from 0.
  unsigned column_shift_ = 0;
  int status_ = 0;
  bool stops_on_entry_ = false;
  bool is_configured_ = false;
  bool is_done_ = false;
};

} // namespace kcheck::debug
