// What the report is told of a launch, at each point of its life.
#pragma once

#include "runtime/core/session.h"

namespace kcheck {

// For a launch in which the application's own kernel runs.
void report_plain(Session &session, const Launch &launch);

// Reports what is known at enqueue time: unchecked objects and static findings. It never throws.
void report_start(Session &session, CheckedLaunch &launch);

// Says why the launch went without some of its checks.
void report_gap(Session &session, CheckedLaunch &launch, std::string reason);

// For a launch that the driver says is still running.
void report_concern(Session &session, const CheckedLaunch &launch, Concern concern,
                    const Timing &timing);

void report_results(Session &session, const CheckedLaunch &launch, LaunchResults results);

} // namespace kcheck
