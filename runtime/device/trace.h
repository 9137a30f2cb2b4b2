// What a kernel that is debugged or profiled shares with the host, besides records.h. Compiled as
// OpenCL C and as C++.
//
//   launch  A kc_trace_plan follows the bindings.
//   state   At `status_at`: a kc_trace_status, the counters, then the chunks of events.
#ifndef KC_TRACE_H
#define KC_TRACE_H

#ifdef __cplusplus
#include "runtime/device/records.h"
#endif

struct kc_trace_plan {
  kc_u64 status_at; // Bytes into the state.
  kc_u64 item[3];   // Without the global offset. If `groups` is 1, its group is the one traced.
  kc_u32 groups;    // To trace; several are spread evenly over the launch.
  kc_u32 chunks;
  kc_u32 counter_words; // In each of KC_COUNTER_STRIPES; 0 unless the kernel is profiled.
  kc_u32 unused;
};

struct kc_trace_status {
  kc_u32 chunks;       // In use.
  kc_u32 spare_chunks; // Asked for by work-items that had used up their share.
  kc_u32 chosen_group; // The complement of the lowest group in which --when held, or 0.
  kc_u32 unused[13];
};

enum {
  KC_CHUNK_EVENTS = 32, // The first says whose chunk it is.
  // Each group counts in one stripe of the counters, so that groups seldom share a cache line.
  KC_COUNTER_STRIPES = 8,
  // Two 64-bit counts: the passes with a false condition or none, and those with a true one.
  KC_WORDS_PER_POINT = 4,
};

// Kinds of event. runtime/decode/trace.h says what their fields mean.
enum {
  KC_EVENT_CHUNK = 1, // offset: the work-item, as in a record. bits: how many more chunks follow.
  KC_EVENT_STEP,
  KC_EVENT_BRANCH,
  KC_EVENT_BARRIER,
  KC_EVENT_BIRTH,
  KC_EVENT_READ,
  KC_EVENT_WRITE,
  KC_EVENT_POINTER,
  KC_EVENT_ACCESS,
  KC_EVENT_FINDING,
  KC_EVENT_CHOSEN,
  KC_EVENT_END,
};

struct kc_event {
  kc_u32 head; // number:24 | size:4 | kind:4
  kc_u32 object;
  kc_u64 offset;
  kc_u64 bits;
};

#endif
