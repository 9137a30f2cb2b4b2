// Races: happens-before on shadow memory, with 32-bit atomics only.
//
// An actor is a work-item between two barriers:   epoch | group | local id
// The fields are as wide as the launch needs. Local memory has no group field, and each address
// space counts only the barriers that fence it. Epochs start at 1, so 0 is nobody.
//
// A cell keeps two witnesses of each kind of access, chosen so that whoever conflicts with any
// earlier access conflicts with one of them: two groups if there were two, else two work-items of
// the latest epoch. An access first makes itself a witness and then looks at the others, so of two
// that run at once, at least one sees the other.
//
// A witness is an actor, then a note:   mixed:2 | actor's hash:8 | barriers:4 | site:18
// The note follows the actor a moment later; the hash tells whether it has arrived.

enum { KC_READ, KC_WRITE, KC_UPDATE, KC_ATOMIC };
enum { KC_WRITERS = 0, KC_VALUE = 4, KC_READERS = 5, KC_ATOMICS = 9 };
enum { KC_FIRST = 0, KC_SECOND = 2, KC_NOTE = 1 };

// The first writer's group has written more than one value: in this epoch, or in the launch.
#define KC_MIXED_IN_EPOCH 0x80000000u
#define KC_MIXED_IN_LAUNCH 0x40000000u
#define KC_MIXED (KC_MIXED_IN_EPOCH | KC_MIXED_IN_LAUNCH)
#define KC_HASH_FIELD 0x3fc00000u

typedef struct {
  uint actor, item_mask, group_mask;
  uint site, note;
} kc_visit;

KC_INLINE uint kc_actor_hash(uint actor) { return actor * 0x9e3779b1u >> 2 & KC_HASH_FIELD; }
KC_INLINE uint kc_note_site(uint note) { return note & ((1u << KC_SITE_BITS) - 1); }
KC_INLINE uint kc_note_barriers(uint note) { return note >> KC_SITE_BITS & 15; }

KC_INLINE kc_visit kc_visit_to(kc_context kc, uint site, uint tag, bool as_group) {
  bool is_local = kc_space(tag) == KC_LOCAL;
  kc_visit visit;
  visit.actor = is_local ? kc->local_actor : kc->global_actor;
  if (as_group && visit.actor)
    visit.actor |= kc->item_mask;
  visit.item_mask = kc->item_mask;
  visit.group_mask = is_local ? 0 : kc->group_mask;
  visit.site = site;
  visit.note = kc_actor_hash(visit.actor) | (kc->barriers & 15) << KC_SITE_BITS | site;
  return visit;
}

KC_INLINE bool kc_conflicts(kc_visit visit, uint witness) {
  uint difference = witness ^ visit.actor;
  return witness && ((difference & visit.group_mask) || difference - 1 < visit.item_mask);
}

KC_INLINE bool kc_supersedes(kc_visit visit, uint witness) {
  return witness == 0 || (!((witness ^ visit.actor) & visit.group_mask) &&
                          witness < (visit.actor & ~(visit.group_mask | visit.item_mask)));
}

// Whether the visit tells more than the second witness does.
KC_INLINE bool kc_outranks(kc_visit visit, uint first, uint second) {
  if ((first ^ visit.actor) & visit.group_mask)
    return second == 0 || !((first ^ second) & visit.group_mask);
  return kc_supersedes(visit, second);
}

KC_SHARED void kc_be_second_witness(kc_words slot, uint first, uint actor, uint note,
                                    uint group_mask, uint second) {
  if (!((first ^ actor) & group_mask)) {
    // Another group may take the slot at once, and then its note must be the one that stays.
    uint old_note = slot[KC_NOTE];
    if (atomic_cmpxchg(slot, second, actor) == second)
      atomic_cmpxchg(slot + KC_NOTE, old_note, note);
    return;
  }
  while (second == 0 || !((first ^ second) & group_mask)) {
    uint seen = atomic_cmpxchg(slot, second, actor);
    if (seen == second)
      slot[KC_NOTE] = note;
    second = seen == second ? actor : seen;
  }
}

// Leaves the first witness's note to the caller. Returns whether the visit took that place, and
// sets `former` to the one who had it.
KC_INLINE bool kc_be_witness(kc_visit visit, kc_words pair, __private uint *former) {
  uint first = *former = pair[KC_FIRST];
  if (kc_supersedes(visit, first)) {
    first = atomic_cmpxchg(pair + KC_FIRST, first, visit.actor);
    if (first == *former)
      return true;
  }
  uint second = pair[KC_SECOND];
  if (first != visit.actor && kc_outranks(visit, first, second))
    kc_be_second_witness(pair + KC_SECOND, first, visit.actor, visit.note, visit.group_mask,
                         second);
  return false;
}

KC_HOT void kc_witness(kc_visit visit, kc_words pair) {
  uint former;
  if (kc_be_witness(visit, pair, &former))
    pair[KC_NOTE] = visit.note;
}

KC_INLINE void kc_witness_write(kc_visit visit, kc_words cell, uint value, uint mixed) {
  kc_words pair = cell + KC_WRITERS;
  uint former;
  if (kc_be_witness(visit, pair, &former)) {
    if (former)
      mixed |= cell[KC_VALUE] != value ? KC_MIXED_IN_LAUNCH : pair[KC_NOTE] & KC_MIXED_IN_LAUNCH;
    cell[KC_VALUE] = value;
    write_mem_fence(CLK_GLOBAL_MEM_FENCE);
    pair[KC_NOTE] = visit.note | mixed;
  } else if (former == visit.actor && (mixed || cell[KC_VALUE] != value) &&
             !(pair[KC_NOTE] & KC_MIXED_IN_EPOCH)) {
    atomic_or(pair + KC_NOTE, KC_MIXED);
  }
}

// The wait is bounded, since lanes in lock step cannot wait for each other.
KC_INLINE uint kc_await_note(kc_words slot, uint witness) {
  uint note = slot[KC_NOTE];
  for (uint tries = 0; tries < 1u << 22 && *slot == witness &&
                       (note == 0 || (note & KC_HASH_FIELD) != kc_actor_hash(witness));
       tries++)
    note = slot[KC_NOTE];
  read_mem_fence(CLK_GLOBAL_MEM_FENCE);
  return note;
}

// `kind` is KC_SAME_VALUE for two plain writes, and becomes KC_RACE unless the values agree.
KC_COLD void kc_report_conflict(kc_context kc, uint site, uint tag, ulong offset, kc_words slot,
                                uint witness, uint kind, kc_words cell, uint value) {
  kc_visit visit = kc_visit_to(kc, site, tag, false);
  uint note = kc_await_note(slot, witness);
  bool other_group = (witness ^ visit.actor) & visit.group_mask;
  if (kind == KC_SAME_VALUE) {
    uint first_note = kc_await_note(cell + KC_WRITERS, cell[KC_WRITERS]);
    if (cell[KC_VALUE] != value ||
        (first_note & (other_group ? KC_MIXED_IN_LAUNCH : KC_MIXED_IN_EPOCH)))
      kind = KC_RACE;
  }
  uint item_bits = 32 - clz(kc->item_mask);
  ulong group = ((visit.group_mask ? witness : kc->global_actor) & kc->group_mask) >> item_bits;
  bool passed_barrier = !other_group && kc_note_barriers(note) != kc_note_barriers(visit.note);
  kc_report(kc, site, kind, note ? kc_note_site(note) : site, offset, kc_id(tag),
            group << 32 | (witness & kc->item_mask), passed_barrier ? kc->last_barrier : 0);
}

KC_HOT void kc_confront(kc_context kc, kc_visit visit, uint tag, ulong offset, kc_words cell,
                        uint witnesses, uint kind, uint value) {
  kc_words slot = cell + witnesses;
  uint witness = *slot;
  if (witness == 0)
    return;
  if (!kc_conflicts(visit, witness))
    witness = *(slot += KC_SECOND);
  if (!KC_LIKELY(!kc_conflicts(visit, witness)))
    kc_report_conflict(kc, visit.site, tag, offset, slot, witness, kind, cell, value);
}

// Exact up to four bytes, a hash beyond.
KC_INLINE uint kc_value_of(__private const uchar *bytes, uint count) {
  if (count == 4)
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint)bytes[3] << 24;
  uint hash = 0;
  for (uint i = 0; i < count; i++)
    hash = (count < 4 ? hash << 8 : kc_mix(hash + 1)) ^ bytes[i];
  return hash;
}

KC_INLINE void kc_visit_cell(kc_context kc, kc_visit visit, uint access, kc_words cells, uint tag,
                             ulong offset, uint shift, uint stored_at) {
  uint words = kc_cell_words(tag);
  kc_words cell = cells + (offset >> shift) * words;
  uint value = access == KC_WRITE ? kc_value_of(kc->stored + stored_at, 1u << shift) : 0;
  if (access == KC_READ || access == KC_ATOMIC)
    kc_witness(visit, cell + (access == KC_READ ? KC_READERS : KC_ATOMICS));
  else
    kc_witness_write(visit, cell, value, access == KC_UPDATE ? KC_MIXED : 0);

  kc_confront(kc, visit, tag, offset, cell, KC_WRITERS,
              access == KC_WRITE ? KC_SAME_VALUE : KC_RACE, value);
  if (access != KC_READ && words >= KC_CELL_WORDS_FOR_READS)
    kc_confront(kc, visit, tag, offset, cell, KC_READERS, KC_RACE, 0);
  if (access != KC_ATOMIC && words >= KC_CELL_WORDS_FOR_ATOMICS)
    kc_confront(kc, visit, tag, offset, cell, KC_ATOMICS, KC_RACE, 0);
}

// `stored_at` is where the bytes of a write start in kc->stored.
KC_SHARED void kc_visit_cells(kc_context kc, uint site, kc_words cells, uint tag, ulong offset,
                              uint bytes, uint stored_at, uint access, bool as_group) {
  kc_visit visit = kc_visit_to(kc, site, tag, as_group);
  uint shift = kc_granule_shift(tag);
  if (visit.actor == 0)
    atomic_or(&kc->status->gaps, (uint)KC_GAP_CLOCK_OVERFLOW);
  else
    for (uint done = 0; done < bytes; done += 1u << shift)
      kc_visit_cell(kc, visit, access, cells, tag, offset + done, shift, stored_at + done);
}

KC_COLD void kc_visit_seldom(kc_context kc, uint site, kc_words cells, uint tag, ulong offset,
                             uint bytes, uint stored_at, uint access) {
  kc_visit_cells(kc, site, cells, tag, offset, bytes, stored_at, access, false);
}

// For memory that has cells only in an unusual launch, such as one that passes it twice.
KC_INLINE void kc_watch_seldom(kc_context kc, uint site, kc_object origin, ulong address,
                               uint bytes, uint access, uint stored_at) {
  if (!KC_LIKELY(!kc_cell_words(origin.tag)) && kc_holds(origin, address, bytes))
    kc_visit_seldom(kc, site, origin.cells, origin.tag, address - origin.base, bytes, stored_at,
                    access);
}

// Most reads of local memory find two readers in this epoch already, and no writer.
KC_INLINE bool kc_is_old_news(kc_context kc, kc_object origin, ulong address, uint bytes,
                              uint access) {
  uint layout = KC_CELL_WORDS_FOR_READS << 3 | (31 - clz(bytes));
  if (access != KC_READ || kc_space(origin.tag) != KC_LOCAL || (bytes & (bytes - 1)) ||
      bytes > 128 || origin.tag >> 22 != layout)
    return false;
  kc_words cell = origin.cells + (address - origin.base) / bytes * KC_CELL_WORDS_FOR_READS;
  uint epoch = kc->local_actor & ~kc->item_mask;
  return KC_LIKELY(cell[KC_READERS + KC_SECOND] >= epoch && cell[KC_WRITERS] < epoch);
}

KC_INLINE void kc_watch(kc_context kc, uint site, kc_object origin, ulong address, uint bytes,
                        uint access, uint stored_at) {
  if (kc_cell_words(origin.tag) && kc_holds(origin, address, bytes))
    kc_visit_cells(kc, site, origin.cells, origin.tag, address - origin.base, bytes, stored_at,
                   access, false);
}

// The same with the usual case, a single cell, written out in place: quicker to run, slower to
// build.
KC_INLINE void kc_watch_here(kc_context kc, uint site, kc_object origin, ulong address, uint bytes,
                             uint access, uint stored_at) {
#ifdef KC_BUILD_QUICKLY
  kc_watch(kc, site, origin, address, bytes, access, stored_at);
#else
  if (!kc_holds(origin, address, bytes) || kc_is_old_news(kc, origin, address, bytes, access) ||
      !kc_cell_words(origin.tag))
    return;
  kc_visit visit = kc_visit_to(kc, site, origin.tag, false);
  if (KC_LIKELY(bytes == 1u << kc_granule_shift(origin.tag) && visit.actor))
    kc_visit_cell(kc, visit, access, origin.cells, origin.tag, address - origin.base,
                  31 - clz(bytes), stored_at);
  else
    kc_watch(kc, site, origin, address, bytes, access, stored_at);
#endif
}

KC_SHARED void kc_visit_other_lanes(kc_context kc, uint site, kc_words cells, uint tag,
                                    ulong offset, uint lane_bytes, uint other_lanes) {
  kc_visit visit = kc_visit_to(kc, site, tag, false);
  for (; other_lanes && visit.actor; other_lanes >>= 1, offset += lane_bytes)
    if (other_lanes & 1)
      kc_confront(kc, visit, tag, offset,
                  cells + (offset >> kc_granule_shift(tag)) * kc_cell_words(tag), KC_WRITERS,
                  KC_NEIGHBOURING_LANE, 0);
}

// A compiler may store one lane by writing the whole vector back.
KC_INLINE void kc_write_beside(kc_context kc, uint site, kc_object origin, ulong address,
                               uint lane_bytes, uint other_lanes) {
  if (kc_cell_words(origin.tag) && kc_holds(origin, address, (32 - clz(other_lanes)) * lane_bytes))
    kc_visit_other_lanes(kc, site, origin.cells, origin.tag, address - origin.base, lane_bytes,
                         other_lanes);
}

// An async copy may be made by any work-item, so it acts as one more, beyond the last.
KC_INLINE void kc_copy(kc_context kc, uint site, uint access, kc_object origin, ulong address,
                       uint bytes, ulong count, ulong stride) {
  uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);
  uint me =
      get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
  for (ulong i = me; i < count && kc_cell_words(origin.tag); i += items)
    if (kc_holds(origin, address + i * stride * bytes, bytes))
      kc_visit_cells(kc, site, origin.cells, origin.tag, address + i * stride * bytes - origin.base,
                     bytes, 0, access, items > 1);
}
