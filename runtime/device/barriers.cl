// Barrier divergence. Where a group may split, the rewriter escorts all of it to every barrier; a
// work-item that would not have come is absent. Ahead of the barrier each signs one of the group's
// words with the number of the meeting, and after it all can read who was there. Odd and even
// meetings have words of their own, so that the next one cannot overwrite what is still being read.
//
// All branches are out of line: compilers are slow, or worse, with branches beside a barrier.

KC_INLINE void kc_start_barrier_votes(kc_context kc) {
  kc->group_words = kc_words_of_group(kc);
  kc->local_id = kc_local_id();
  kc->absent = kc->meetings = 0;
}

KC_INLINE void kc_part(kc_context kc, uint until, uint parting) {
  kc->absent = until;
  kc->parting = parting + 1;
}

KC_INLINE void kc_resume(kc_context kc, uint point) {
  kc->absent = kc->absent == point ? 0 : kc->absent;
}

KC_INLINE kc_words kc_sheet(kc_context kc) { return kc->group_words + (kc->meetings & 1); }

KC_NOINLINE void kc_arrive(kc_context kc) {
  kc->meetings++;
  kc_sheet(kc)[kc->absent ? KC_GROUP_ABSENT : KC_GROUP_PRESENT] = kc->meetings;
  if (!kc->absent)
    kc_sheet(kc)[KC_GROUP_WITNESS] = kc->local_id;
}

// One absence is reported at the first barrier that it misses.
KC_NOINLINE bool kc_anyone_came(kc_context kc, uint site) {
  if (kc_sheet(kc)[KC_GROUP_PRESENT] != kc->meetings)
    return false;
  if (kc->absent && kc->parting) {
    kc_report(kc, site, KC_MISSED_BARRIER, kc->parting - 1, kc_sheet(kc)[KC_GROUP_WITNESS], 0, 0, 0);
    kc->parting = 0;
  }
  return true;
}

KC_INLINE void kc_take_attendance(kc_context kc, uint site) {
  kc_arrive(kc);
  kc_converge();
  kc->all_came = kc_anyone_came(kc, site) & (kc_sheet(kc)[KC_GROUP_ABSENT] != kc->meetings);
}

KC_INLINE bool kc_anyone_stays(kc_context kc) {
  kc_arrive(kc);
  kc_converge();
  return kc_sheet(kc)[KC_GROUP_PRESENT] == kc->meetings;
}

KC_INLINE uint kc_hash(uint earlier, ulong value) {
  return kc_mix(kc_mix(earlier + 1 + (uint)(value >> 32)) ^ (uint)value);
}

KC_NOINLINE void kc_show_copy(kc_context kc, uint arguments) {
  kc->meetings++;
  if (kc->local_id == 0)
    kc_sheet(kc)[KC_GROUP_WITNESS] = arguments;
}

KC_NOINLINE void kc_match_copy(kc_context kc, uint site, uint arguments) {
  if (kc_sheet(kc)[KC_GROUP_WITNESS] != arguments)
    kc_report(kc, site, KC_COPIES_DIFFER, 0, 0, 0, 0, 0);
}

KC_INLINE void kc_compare_copy(kc_context kc, uint site, uint arguments) {
  kc_show_copy(kc, arguments);
  kc_converge();
  kc_match_copy(kc, site, arguments);
}
