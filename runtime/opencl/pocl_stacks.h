// PoCL keeps the private memory of a whole work-group on one worker thread's stack, and the checks
// take several times as much of it. So the workers get larger stacks before they have any work.
#pragma once

namespace kcheck {

// If PoCL has started by now, it may have work that kcheck has not seen, and is left as it is.
void leave_running_pocl_alone();

} // namespace kcheck
