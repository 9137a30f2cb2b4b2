// Ending loops. Each iteration burns some of its function's fuel. When that is gone, the loop looks
// whether the launch is winding down, after another work-item's cut or at the host's signal.
//
// A loop that is not proven finite also counts its iterations, and is judged at every checkpoint.
// It is cut if it is shown to be endless, or if it is past the cap in a launch that is past its
// time limit. The last few iterations before either event take samples of the loop's variables. A
// loop that holds a barrier leaves only on what its whole group knows.

enum { KC_FUEL = 1024, KC_CHECKPOINT = 1024 };

// A count starts here, so that one mask picks out the iterations that lead up to a checkpoint.
enum { KC_FIRST_COUNT = KC_LOOP_SAMPLES - 1 };

// A loop's outlook tells whether it ends: one of these, or the KC_CUT_ reason why it cannot.
enum { KC_MAY_END = 8, KC_ENDS };

// In place of the number of sampled variables that alone decide whether a loop goes on.
enum { KC_STATE_UNKNOWN = KC_LOOP_VARIABLES + 1 };

// The top bit of kc->group_checkpoints.
#define KC_HAS_VOTED 0x80000000u

KC_INLINE void kc_read_stop_signal(kc_context kc) {
  if (kc->signal && kc->signal->stop == kc->ticket)
    atomic_cmpxchg(&kc->status->stopped, 0u, (uint)KC_STOPPED_BY_HOST);
}

// On a GPU the host's memory is far away, so only some work-items read the signal as they start.
KC_INLINE void kc_start_loops(kc_context kc) {
  if (kc->item % 256 == 0)
    kc_read_stop_signal(kc);
  kc->stopped = kc->has_noticed = kc->status->stopped;
  kc->reports_values = kc->sampled_site = 0;
}

KC_INLINE int kc_first_fuel(kc_context kc) { return kc->stopped ? 0 : KC_FUEL; }

// The first work-item to start decides for its group.
KC_NOINLINE void kc_join_group(kc_context kc) {
  enum { RUNNING = 1, STOPPED };
  kc_words started = kc->group_words + KC_GROUP_STARTED;
  if (*started == 0)
    atomic_cmpxchg(started, 0u, kc->stopped ? (uint)STOPPED : (uint)RUNNING);
  kc->stopped = kc->has_noticed = kc->group_stopped = *started == STOPPED;
  kc->group_barriers = kc->group_checkpoints = 0;
}

KC_INLINE void kc_start_group_loops(kc_context kc) {
  kc_start_loops(kc);
  kc->group_words = kc_words_of_group(kc);
  kc->group_size = kc_items_in_group();
  kc_join_group(kc);
}

// A group agrees to stop at the kernel's own barriers: all see after one what was written before.
KC_NOINLINE void kc_vote(kc_context kc) {
  kc->group_checkpoints |= KC_HAS_VOTED;
  if (++kc->group_barriers % 16 == 0)
    kc_read_stop_signal(kc);
  if (kc->status->stopped)
    atomic_cmpxchg(kc->group_words + KC_GROUP_STOPS_AT, 0u, kc->group_barriers);
}

KC_NOINLINE void kc_count_votes(kc_context kc) {
  if (kc->group_barriers && kc->group_words[KC_GROUP_STOPS_AT] == kc->group_barriers)
    kc->stopped = kc->group_stopped = 1;
}

// Points kc->sample at room for this iteration's values.
KC_NOINLINE void kc_take_sample(kc_context kc, uint site) {
  kc->sample_count = kc->sampled_site == site ? kc->sample_count + 1 : 1;
  kc->sampled_site = site;
  kc->sample = kc->samples[kc->sample_count % KC_LOOP_SAMPLES];
}

// A cut is more informative than the host's signal, so it replaces that as the reason to stop.
KC_COLD void kc_cut(kc_context kc, uint site, ulong rounds, uint reason) {
  if (atomic_xchg(&kc->status->stopped, (uint)KC_STOPPED_AT_CAP) != KC_STOPPED_AT_CAP)
    kc->reports_values = kc_write_record(kc, site, KC_LOOP_CAP, 0, rounds, reason, 0, 0);
  kc->stopped = 1;
}

// Brent's search for a cycle: the saved state is replaced whenever the count has doubled.
KC_INLINE bool kc_state_repeats(kc_context kc, uint site, ulong rounds, uint states) {
  bool is_first = rounds == KC_CHECKPOINT || kc->saved_site != site;
  kc->repeats = !is_first && (kc->repeats || ((states < 1 || kc->saved[0] == kc->sample[0]) &&
                                              (states < 2 || kc->saved[1] == kc->sample[1]) &&
                                              (states < 3 || kc->saved[2] == kc->sample[2])));
  if (is_first || rounds >= 2 * kc->saved_rounds) {
    kc->saved_rounds = rounds;
    kc->saved_site = site;
    kc->saved[0] = states < 1 ? 0 : kc->sample[0];
    kc->saved[1] = states < 2 ? 0 : kc->sample[1];
    kc->saved[2] = states < 3 ? 0 : kc->sample[2];
  }
  return kc->repeats;
}

KC_INLINE bool kc_is_overdue(kc_context kc) {
  return kc->signal && kc->signal->overdue == kc->ticket;
}

// Whether a count of iterations has to stand in for the time limit. Where the host has not been
// heard from, 2^31 of them take a GPU about as long.
KC_INLINE bool kc_is_untimed(kc_context kc, ulong rounds) {
#ifdef KC_DRIVER_CUTS_LOOPS
  return true;
#else
  return !kc->signal || (!kc->signal->is_timed && rounds >> 31);
#endif
}

// An endless loop runs on to the cap, since it may yet show other faults, unless time has run out
// or a whole group has to make each iteration. Such iterations take far longer, so they count once
// for each work-item.
KC_COLD void kc_judge(kc_context kc, uint site, ulong rounds, uint outlook, uint states,
                      bool holds_barrier) {
  ulong cap = kc->launch->loop_cap;
  bool repeats = states != KC_STATE_UNKNOWN && kc_state_repeats(kc, site, rounds, states);
  if (outlook == KC_ENDS || cap == ~0UL || kc->stopped || kc->status->stopped)
    return;
  if (repeats || outlook != KC_MAY_END) {
    if (rounds >= cap || holds_barrier || kc_is_overdue(kc))
      kc_cut(kc, site, rounds, outlook != KC_MAY_END ? outlook : KC_CUT_REPEATS);
  } else if (rounds * (holds_barrier ? kc->group_size : 1) >= cap && kc_is_overdue(kc)) {
    kc_cut(kc, site, rounds, KC_CUT_OVERDUE);
  } else if (rounds >= cap && kc_is_untimed(kc, rounds)) {
    kc_cut(kc, site, rounds, KC_CUT_UNTIMED);
  }
}

// The time limit may stop a launch before a loop that is past the cap has come to a checkpoint.
KC_INLINE void kc_judge_stopped(kc_context kc, uint site, ulong rounds, uint outlook, uint items) {
  if (outlook != KC_ENDS && rounds * items >= kc->launch->loop_cap && kc_is_overdue(kc) &&
      kc->status->stopped == KC_STOPPED_BY_HOST)
    kc_cut(kc, site, rounds, KC_CUT_OVERDUE);
}

// The first work-item to be stopped in a loop reports its values there and in the loops around it.
KC_COLD void kc_leave_loop(kc_context kc, uint site) {
  if (!kc->has_noticed && kc->status->stopped == KC_STOPPED_BY_HOST)
    kc->reports_values = kc_write_record(kc, site, KC_STOPPED_IN_LOOP, 0, 0, 0, 0, 0);
  kc->stopped = kc->has_noticed = 1;
  if (!kc->reports_values || kc->sampled_site != site)
    return;
  for (uint age = 0; age < KC_LOOP_SAMPLES && age < kc->sample_count; age++) {
    __private ulong *values = kc->samples[(kc->sample_count - age) % KC_LOOP_SAMPLES];
    kc_write_record(kc, site, KC_LOOP_VALUES, age, values[0], values[1], values[2], 0);
  }
}

// A guard has a quick half, and a slow one for when that fails:
//   kc_burn(&fuel, cost) & kc_count(&count) || (sample, (fuel = kc_poll(kc, ..., fuel)) >= 0)
KC_INLINE bool kc_burn(__private int *fuel, int cost) { return (*fuel -= cost) >= KC_LOOP_SAMPLES; }
KC_INLINE bool kc_is_near_checkpoint(ulong count) {
  return (count & (KC_CHECKPOINT - KC_LOOP_SAMPLES)) == 0;
}
KC_INLINE bool kc_count(__private ulong *count) { return !kc_is_near_checkpoint(++*count); }

// Returns the fuel to go on with, or -1.
KC_COLD int kc_poll(kc_context kc, uint site, ulong count, uint outlook, uint states, int fuel) {
  ulong rounds = count - KC_FIRST_COUNT;
  bool is_checkpoint = rounds % KC_CHECKPOINT == 0;
  if (is_checkpoint)
    kc_judge(kc, site, rounds, outlook, states, false);
  if (fuel <= 0)
    kc_read_stop_signal(kc);
  if (kc->stopped || (fuel <= 0 && kc->status->stopped)) {
    kc_judge_stopped(kc, site, rounds, outlook, 1);
    kc_leave_loop(kc, site);
    return -1;
  }
  fuel = fuel <= 0 ? KC_FUEL : fuel;
  if (fuel > KC_LOOP_SAMPLES && !kc_is_near_checkpoint(count + 1))
    kc->sampled_site = 0; // The next sample may not be of the next iteration.
  return fuel;
}

// A compiler that runs work-items as lanes of a vector branches round a call that none of them
// makes, but runs stores under a mask in every iteration.
KC_COLD int kc_sample_and_poll(kc_context kc, uint site, ulong count, uint outlook, uint states,
                               int fuel, ulong a, ulong b, ulong c) {
  kc_take_sample(kc, site);
  kc->sample[0] = a;
  kc->sample[1] = b;
  kc->sample[2] = c;
  return kc_poll(kc, site, count, outlook, states, fuel);
}

// A loop may hold a barrier and never come to it, so that no vote is taken. The first work-item to
// reach each checkpoint then decides for the rest. The word holds the last checkpoint that has been
// decided, and in its lowest bit whether the group leaves there.
KC_INLINE void kc_decide_without_barrier(kc_context kc) {
  if (kc->group_checkpoints & KC_HAS_VOTED) {
    kc->group_checkpoints &= ~KC_HAS_VOTED;
    return;
  }
  uint checkpoint = ++kc->group_checkpoints;
  kc_words decided = kc->group_words + KC_GROUP_CHECKPOINT;
  uint seen = *decided;
  if (seen % 2 == 0 && seen / 2 < checkpoint) {
    kc_read_stop_signal(kc);
    uint proposal = 2 * checkpoint + (kc->status->stopped != 0);
    uint found = atomic_cmpxchg(decided, seen, proposal);
    seen = found == seen ? proposal : found;
  }
  if (seen % 2 == 1 && seen / 2 <= checkpoint)
    kc->stopped = kc->group_stopped = 1;
}

KC_COLD bool kc_group_checkpoint(kc_context kc, uint site, ulong count, uint outlook, uint states) {
  ulong rounds = count - KC_FIRST_COUNT;
  if (kc->group_stopped) {
    kc_judge_stopped(kc, site, rounds, outlook, kc->group_size);
  } else if (rounds % KC_CHECKPOINT == 0) {
    kc_judge(kc, site, rounds, outlook, states, true);
    kc_decide_without_barrier(kc);
  }
  return true;
}

KC_NOINLINE bool kc_group_goes_on(kc_context kc, uint site) {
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

// How a counter meets its bound, and two flags.
enum { KC_UP_TO, KC_THROUGH, KC_EXACTLY_TO, KC_ONLY_EXIT = 4, KC_NARROW = 8 };

// For a counter that has `distance` to go, and `room` left in its type. A way that spans nearly all
// of a 32-bit type, or that no device could cover, is a negative number taken as unsigned, and so
// is not trusted to end.
KC_COLD uint kc_outlook(ulong count, ulong distance, long step, ulong room, uint how) {
  uint goal = how % KC_ONLY_EXIT;
  if (how & KC_ONLY_EXIT && step != 0 && distance & ((step & -step) - 1))
    return KC_CUT_MISSES;
  if (step <= 0 || (goal == KC_EXACTLY_TO && distance % step != 0))
    return KC_MAY_END;
  ulong steps = distance / step + (goal == KC_THROUGH || distance % step != 0);
  bool is_likely = how & KC_NARROW
                       ? distance < 0xf0000000UL && count * step < 0xf0000000UL - distance
                       : distance / step < 1UL << 48;
  return is_likely && steps <= room / step ? KC_ENDS : KC_MAY_END;
}
