// Each function makes one observer, in the folder of its name.
#pragma once

#include "runtime/core/session.h"

namespace kcheck {

// Stops in the host's debugger at a new error.
std::unique_ptr<LaunchObserver> make_trap(Session &session);
// Tells the command which watch expressions found their lines.
std::unique_ptr<LaunchObserver> make_watches(Session &session);
// Records one work-group for `kcheck debug`.
std::unique_ptr<LaunchObserver> make_recorder(Session &session);
// Leaves sources, prints and pictures of buffers for a page.
std::unique_ptr<LaunchObserver> make_capturer(Session &session);
std::unique_ptr<LaunchObserver> make_profiler(Session &session);
std::unique_ptr<LaunchObserver> make_statistics(Session &session);

inline bool is_profiling(const Settings &settings) {
  return settings.insight.purpose == Purpose::Profile && !settings.journal_dir.empty();
}

// Adds those that the settings ask for. Their order matters: after a launch the statistics see its
// arguments before anything waits, and pictures are taken behind the profiler's own launch.
inline void add_observers(Session &session) {
  const Settings &settings = session.settings;
  for (const auto &[is_wanted, make] :
       {std::pair(settings.trap, &make_trap),
        {!settings.insight.watches.empty(), &make_watches},
        {settings.insight.purpose == Purpose::Debug, &make_recorder},
        {settings.keeps_buffers && !settings.journal_dir.empty(), &make_capturer},
        {is_profiling(settings), &make_profiler},
        {settings.stats, &make_statistics}})
    if (is_wanted)
      session.observers.push_back(make(session));
}

} // namespace kcheck
