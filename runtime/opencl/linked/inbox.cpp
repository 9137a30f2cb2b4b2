#include "runtime/opencl/linked/inbox.h"

#include "runtime/common/report/text.h"
#include "runtime/opencl/immortal.h"

#include <deque>
#include <mutex>
#include <utility>

namespace kcheck {
namespace {

struct Kept {
  Finding finding;
  std::string text;
  kcheck_finding view{};
  bool is_waiting = false;
};

struct State {
  std::recursive_mutex mutex; // A callback may fetch findings.
  std::map<std::pair<std::string, Severity>, Kept> by_cause;
  std::deque<Kept *> waiting;
  kcheck_callback callback = nullptr;
  void *user_data = nullptr;
  std::uint64_t unchecked_launches = 0;
};

const kcheck_finding *next_finding() {
  auto &state = immortal<State>();
  const std::lock_guard lock(state.mutex);
  if (state.waiting.empty())
    return nullptr;
  Kept *const oldest = state.waiting.front();
  state.waiting.pop_front();
  oldest->is_waiting = false;
  return &oldest->view;
}

void set_callback(kcheck_callback callback, void *user_data) {
  auto &state = immortal<State>();
  const std::lock_guard lock(state.mutex);
  state.callback = callback;
  state.user_data = user_data;
}

std::uint64_t unchecked_launches() {
  auto &state = immortal<State>();
  const std::lock_guard lock(state.mutex);
  return state.unchecked_launches;
}

void fill(Kept &kept, const Finding &finding) {
  kept.text = render_event(finding, {.names_launch = true});
  kept.finding = finding;
  kept.finding.locations.resize(1);
  const Location &at = kept.finding.locations.front();
  kept.view = {.kind = kept.finding.kind.c_str(),
               .kernel = kept.finding.kernel.c_str(),
               .message = kept.finding.message.c_str(),
               .text = kept.text.c_str(),
               .file = at.file.c_str(),
               .line = at.line,
               .column = at.column,
               .is_error = finding.severity == Severity::Error ? 1 : 0};
}

} // namespace

const Inbox &own_inbox() {
  static constexpr Inbox inbox{next_finding, set_callback, unchecked_launches};
  return inbox;
}

void deliver(const Finding &finding) {
  auto &state = immortal<State>();
  const std::lock_guard lock(state.mutex);
  Kept &kept = state.by_cause[{identity(finding), finding.severity}];
  if (kept.text.empty())
    fill(kept, finding);
  if (!std::exchange(kept.is_waiting, true))
    state.waiting.push_back(&kept);
  if (state.callback != nullptr)
    state.callback(&kept.view, state.user_data);
}

void deliver(const Unchecked &unchecked) {
  auto &state = immortal<State>();
  const std::lock_guard lock(state.mutex);
  if (unchecked.scope == Unchecked::Scope::Launch && !unchecked.launch_is_counted)
    state.unchecked_launches += unchecked.count;
}

} // namespace kcheck
