// Loop caps. A loop counts down from the cap, and looks up every 1,024 iterations to see whether
// the launch is winding down. A loop that holds a barrier leaves only on what its whole group
// knows.

KC_INLINE void kc_start_loops(kc_context kc) { kc->stopped = kc->status->stopped; }

// The first work-item to start decides for its group.
KC_SHARED void kc_join_group(kc_context kc) {
  enum { RUNNING = 1, STOPPED };
  kc_words started = kc->group_words + KC_GROUP_STARTED;
  if (*started == 0)
    atomic_cmpxchg(started, 0u, kc->status->stopped ? (uint)STOPPED : (uint)RUNNING);
  kc->stopped = kc->group_stopped = *started == STOPPED;
  kc->group_barriers = 0;
}

KC_INLINE void kc_start_group_loops(kc_context kc) {
  kc->group_words = kc_words_of_group(kc);
  kc_join_group(kc);
}

// A vote that rides on the kernel's own barriers: a wish made before one is seen by all after it.
KC_SHARED void kc_vote(kc_context kc) {
  kc->group_barriers++;
  if (kc->status->stopped)
    atomic_cmpxchg(kc->group_words + KC_GROUP_STOPS_AT, 0u, kc->group_barriers);
}

KC_SHARED void kc_count_votes(kc_context kc) {
  if (kc->group_barriers && kc->group_words[KC_GROUP_STOPS_AT] == kc->group_barriers)
    kc->stopped = kc->group_stopped = 1;
}

KC_COLD void kc_cap(kc_context kc, uint site, ulong repeats_after) {
  if (atomic_xchg(&kc->status->stopped, 1u) == 0)
    kc_write_record(kc, site, KC_LOOP_CAP, 0, repeats_after, 0, 0, 0);
  kc->stopped = 1;
}

KC_COLD bool kc_may_go_on(kc_context kc, uint site, ulong left) {
  if (left == 0)
    kc_cap(kc, site, 0);
  kc->stopped |= kc->status->stopped;
  return !kc->stopped;
}

// Each guard has two halves, so that `ends` is only worked out now and then:
//   kc_tick(kc, &left) || kc_poll(kc, site, &left, ends)
KC_INLINE bool kc_tick(kc_context kc, __private ulong *left) {
  return KC_LIKELY((--*left & 1023) != 0 && !kc->stopped);
}

KC_INLINE bool kc_poll(kc_context kc, uint site, __private ulong *left, bool ends) {
  if (*left == 0 && ends)
    *left = kc->launch->loop_cap;
  return kc_may_go_on(kc, site, *left);
}

KC_INLINE bool kc_group_tick(kc_context kc, __private ulong *left) {
  return KC_LIKELY(--*left != 0 && !kc->group_stopped);
}

// The whole group has made the same number of iterations, so it reaches the cap together.
KC_INLINE bool kc_group_poll(kc_context kc, uint site, __private ulong *left, bool ends) {
  *left = kc->launch->loop_cap;
  if (!ends && !kc->group_stopped) {
    kc_cap(kc, site, 0);
    kc->group_stopped = 1;
  }
  return !kc->group_stopped;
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
