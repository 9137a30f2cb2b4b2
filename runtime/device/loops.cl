// Ending loops. Each iteration burns some of its function's fuel, and a loop that is not proven
// finite also counts down from the cap. When either runs low, the loop takes samples of its
// variables; when the fuel is gone, it looks whether the launch is winding down, at another
// work-item's cap or at the host's signal. A loop that holds a barrier leaves only on what its
// whole group knows.

enum { KC_FUEL = 1024 };

KC_INLINE void kc_listen(kc_context kc) {
  if (kc->signal && kc->signal->stop == kc->ticket)
    atomic_cmpxchg(&kc->status->stopped, 0u, (uint)KC_STOPPED_BY_HOST);
}

// On a GPU the host's memory is far away, so only some work-items listen as they start.
KC_INLINE void kc_start_loops(kc_context kc) {
  if (kc->item % 256 == 0)
    kc_listen(kc);
  kc->stopped = kc->has_noticed = kc->status->stopped;
  kc->tells_values = kc->sampled_site = 0;
}

KC_INLINE int kc_first_fuel(kc_context kc) { return kc->stopped ? 0 : KC_FUEL; }

// The first work-item to start decides for its group.
KC_SHARED void kc_join_group(kc_context kc) {
  enum { RUNNING = 1, STOPPED };
  kc_words started = kc->group_words + KC_GROUP_STARTED;
  if (*started == 0)
    atomic_cmpxchg(started, 0u, kc->stopped ? (uint)STOPPED : (uint)RUNNING);
  kc->stopped = kc->has_noticed = kc->group_stopped = *started == STOPPED;
  kc->group_barriers = 0;
}

KC_INLINE void kc_start_group_loops(kc_context kc) {
  kc_start_loops(kc);
  kc->group_words = kc_words_of_group(kc);
  kc_join_group(kc);
}

// A vote that rides on the kernel's own barriers: a wish made before one is seen by all after it.
KC_SHARED void kc_vote(kc_context kc) {
  if (++kc->group_barriers % 16 == 0)
    kc_listen(kc);
  if (kc->status->stopped)
    atomic_cmpxchg(kc->group_words + KC_GROUP_STOPS_AT, 0u, kc->group_barriers);
}

KC_SHARED void kc_count_votes(kc_context kc) {
  if (kc->group_barriers && kc->group_words[KC_GROUP_STOPS_AT] == kc->group_barriers)
    kc->stopped = kc->group_stopped = 1;
}

// Points kc->sample at room for this iteration's values.
KC_SHARED void kc_take_sample(kc_context kc, uint site) {
  kc->sample_count = kc->sampled_site == site ? kc->sample_count + 1 : 1;
  kc->sampled_site = site;
  kc->sample = kc->samples[kc->sample_count % KC_LOOP_SAMPLES];
}

KC_COLD void kc_cap(kc_context kc, uint site, ulong repeats_after) {
  if (atomic_cmpxchg(&kc->status->stopped, 0u, (uint)KC_STOPPED_AT_CAP) == 0)
    kc->tells_values = kc_write_record(kc, site, KC_LOOP_CAP, 0, repeats_after, 0, 0, 0);
  kc->stopped = 1;
}

// The first work-item to be stopped in a loop tells the values there, and in the loops around it.
KC_COLD void kc_leave_loop(kc_context kc, uint site) {
  if (!kc->has_noticed && kc->status->stopped == KC_STOPPED_BY_HOST)
    kc->tells_values = kc_write_record(kc, site, KC_STOPPED_IN_LOOP, 0, 0, 0, 0, 0);
  kc->stopped = kc->has_noticed = 1;
  if (!kc->tells_values || kc->sampled_site != site)
    return;
  for (uint age = 0; age < KC_LOOP_SAMPLES && age < kc->sample_count; age++) {
    __private ulong *values = kc->samples[(kc->sample_count - age) % KC_LOOP_SAMPLES];
    kc_write_record(kc, site, KC_LOOP_VALUES, age, values[0], values[1], values[2], 0);
  }
}

// A guard has a quick half, and a slow one for when that fails:
//   kc_burn(&fuel, cost) & kc_count(&left) || (sample, (fuel = kc_poll(kc, site, fuel, left)) >= 0)
KC_INLINE bool kc_burn(__private int *fuel, int cost) { return (*fuel -= cost) >= KC_LOOP_SAMPLES; }
KC_INLINE bool kc_count(__private ulong *left) { return --*left >= KC_LOOP_SAMPLES; }

// Returns the fuel to go on with, or -1.
KC_COLD int kc_poll(kc_context kc, uint site, int fuel, ulong left) {
  if (left == 0 && !kc->stopped)
    kc_cap(kc, site, 0);
  if (fuel <= 0)
    kc_listen(kc);
  if (kc->stopped || (fuel <= 0 && kc->status->stopped)) {
    kc_leave_loop(kc, site);
    return -1;
  }
  if (fuel <= 0 && left >= KC_LOOP_SAMPLES)
    kc->sampled_site = 0; // The next sample will not be of the next iteration.
  return fuel <= 0 ? KC_FUEL : fuel;
}

// A compiler that runs work-items as lanes of a vector branches round a call that none of them
// makes, but runs stores under a mask in every iteration.
KC_COLD int kc_sample_and_poll(kc_context kc, uint site, int fuel, ulong left, ulong a, ulong b,
                               ulong c) {
  kc_take_sample(kc, site);
  kc->sample[0] = a;
  kc->sample[1] = b;
  kc->sample[2] = c;
  return kc_poll(kc, site, fuel, left);
}

// The whole group has made the same number of iterations, so it reaches the cap together.
KC_SHARED bool kc_group_goes_on(kc_context kc, uint site, ulong left) {
  if (left == 0 && !kc->group_stopped) {
    kc_cap(kc, site, 0);
    kc->group_stopped = 1;
  }
  if (kc->group_stopped)
    kc_leave_loop(kc, site);
  return !kc->group_stopped;
}

// Behind the guard, PoCL 3.1 puts a barrier of its own. If the next thing is a branch, all
// work-items then go the first one's way. So something that cannot be moved comes between.
KC_INLINE bool kc_start_round(void) {
  volatile uint step;
  step = 0;
  return true;
}

// A whole group takes long to reach the cap. Where `state` alone decides whether the loop goes on
// and what `state` is next, meeting the same value twice shows that it never ends.
KC_INLINE void kc_watch_for_repeat(kc_context kc, uint site, ulong left, __private ulong *earlier,
                                   ulong state) {
  if (KC_LIKELY(left & 1023))
    return;
  ulong cap = kc->launch->loop_cap;
  if (cap != ~0UL && left < cap && cap - left > 1024 && *earlier == state)
    kc_cap(kc, site, cap - left);
  *earlier = state;
}

enum { KC_UP_TO, KC_THROUGH, KC_EXACTLY_TO };

// Whether a counter covers `distance` in under 2^31 steps, and within the `room` left in its type.
KC_COLD bool kc_arrives(ulong distance, long step, ulong room, uint goal) {
  if (step <= 0 || (goal == KC_EXACTLY_TO && distance % step != 0))
    return false;
  ulong whole_steps = distance / step;
  ulong steps = whole_steps + (goal == KC_THROUGH || distance % step != 0);
  return whole_steps <= 0x7fffffffUL && steps <= room / step;
}
