// Keeps findings for the functions of kcheck.h.
#pragma once

#include "runtime/common/report/finding.h"
#include "runtime/opencl/linked/kcheck.h"

namespace kcheck {

// Copies of libkcheck from different releases call each other through it, so it may only grow.
struct Inbox {
  decltype(&kcheck_next_finding) next_finding;
  decltype(&kcheck_set_callback) set_callback;
  decltype(&kcheck_unchecked_launches) unchecked_launches;
};

// This copy's.
const Inbox &own_inbox();

void deliver(const Finding &finding);
void deliver(const Unchecked &unchecked);

} // namespace kcheck
