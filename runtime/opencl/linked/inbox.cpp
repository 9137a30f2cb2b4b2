#include "runtime/opencl/linked/inbox.h"

#include "runtime/common/report/text.h"

#include <utility>

namespace kcheck {

const kcheck_finding *FindingInbox::next_finding() {
  const std::lock_guard lock(mutex_);
  if (waiting_.empty())
    return nullptr;
  Kept *const oldest = waiting_.front();
  waiting_.pop_front();
  oldest->is_waiting = false;
  return &oldest->view;
}

void FindingInbox::set_callback(kcheck_callback callback, void *user_data) {
  const std::lock_guard lock(mutex_);
  callback_ = callback;
  user_data_ = user_data;
}

std::uint64_t FindingInbox::unchecked_launches() {
  const std::lock_guard lock(mutex_);
  return unchecked_launches_;
}

void FindingInbox::Kept::fill(const Finding &from) {
  text = render_event(from, {.names_launch = true});
  finding = from;
  finding.locations.resize(1);
  const Location &at = finding.locations.front();
  view = {.kind = finding.kind.c_str(),
          .kernel = finding.kernel.c_str(),
          .message = finding.message.c_str(),
          .text = text.c_str(),
          .file = at.file.c_str(),
          .line = at.line,
          .column = at.column,
          .is_error = finding.severity == Severity::Error ? 1 : 0};
}

void FindingInbox::deliver(const Event &event) {
  const std::lock_guard lock(mutex_);
  if (const auto *unchecked = std::get_if<Unchecked>(&event)) {
    if (unchecked->scope == Unchecked::Scope::Launch && !unchecked->launch_is_counted)
      unchecked_launches_ += unchecked->count;
    return;
  }
  const auto &finding = std::get<Finding>(event);
  Kept &kept = by_cause_[{identity(finding), finding.severity}];
  if (kept.text.empty())
    kept.fill(finding);
  if (!std::exchange(kept.is_waiting, true))
    waiting_.push_back(&kept);
  if (callback_ != nullptr)
    callback_(&kept.view, user_data_);
}

} // namespace kcheck
