// Races: happens-before on shadow memory, with 32-bit atomics only.
//
// A cell keeps two witnesses of each kind of access, chosen so that whoever conflicts with any
// earlier access conflicts with one of them: two groups if there were two, else two sub-groups of
// the latest epoch, else two lanes of the latest step. An access first makes itself a witness and
// then looks at the others, so of two that run at once, at least one sees the other.
//
// A witness is an actor (see race_clocks.cl), then a note:
//   mixed:2 | actor's hash:8 | barriers:4 | site + 1:18
// The note follows the actor a moment later; the hash tells whether it has arrived.

#ifndef KC_HAS_LOADS
#define KC_HAS_LOADS 0
#endif

// KC_BESIDE is a store to another lane of the same vector. It looks, and leaves no witness.
// KC_LOAD is an atomic load, or a read that counts as one. It conflicts only with plain writes.
enum { KC_READ, KC_WRITE, KC_UPDATE, KC_ATOMIC, KC_BESIDE, KC_LOAD };
enum { KC_WRITERS = 0, KC_VALUE = 4, KC_READERS = 5, KC_ATOMICS = 9, KC_LOADERS = 13 };
enum { KC_FIRST = 0, KC_SECOND = 2, KC_NOTE = 1 };

// Since when the first writer, and those that it superseded, have written a single value.
enum { KC_NOT_MIXED, KC_MIXED_IN_LAUNCH, KC_MIXED_IN_EPOCH, KC_MIXED_IN_STEP };
enum { KC_MIXED_SHIFT = 30, KC_HASH_FIELD = 0x3fc00000 };

// llvmpipe runs a fence as a barrier, even in a branch that is not taken, and abandons a group
// whose work-items pass different numbers of them. It keeps accesses in order anyway.
#ifdef KC_FENCES_ARE_BARRIERS
#define KC_FENCE(kind)
#else
#define KC_FENCE(kind) kind(CLK_GLOBAL_MEM_FENCE)
#endif

typedef struct {
  kc_fields fields;
  uint actor, site, note;
  uint as_group;
} kc_visit;

KC_INLINE uint kc_actor_hash(uint actor) { return actor * 0x9e3779b1u >> 2 & KC_HASH_FIELD; }
KC_INLINE uint kc_note_site(uint note) { return (note & ((1u << KC_SITE_BITS) - 1)) - 1; }
KC_INLINE uint kc_note_barriers(uint note) { return note >> KC_SITE_BITS & 15; }

KC_INLINE uint kc_actor_in(kc_context kc, uint tag) {
  return kc_space(tag) == KC_LOCAL ? kc->local_actor : kc->global_actor;
}

KC_INLINE bool kc_has_epoch(kc_context kc, uint tag) {
  return kc_actor_in(kc, tag) > kc_below_epoch(kc_fields_in(kc, kc_space(tag)));
}

// Once the clock has run out, work-items stay in the last epoch and meet only other groups.
KC_INLINE kc_visit kc_visit_to(kc_context kc, uint site, uint tag, bool as_group, bool has_epoch) {
  kc_visit visit;
  visit.fields = kc_fields_in(kc, kc_space(tag));
  visit.actor = kc_actor_in(kc, tag) | (as_group ? visit.fields.item & ~visit.fields.group : 0);
  if (!has_epoch) {
    visit.actor |= ~kc_below_epoch(visit.fields);
    visit.fields.step |= visit.fields.item & ~visit.fields.group;
    visit.fields.item = visit.fields.lane = 0;
  }
  visit.site = site;
  visit.note = kc_actor_hash(visit.actor) | (kc->barriers & 15) << KC_SITE_BITS | (site + 1);
  visit.as_group = as_group;
  return visit;
}

KC_INLINE bool kc_conflicts(kc_visit visit, uint witness) {
  return witness && kc_distance(visit.fields, visit.actor, witness) != KC_ORDERED;
}

// Whether `actor` tells more than the second witness does.
KC_INLINE bool kc_outranks(kc_fields fields, uint actor, uint first, uint second) {
  return kc_distance(fields, first, actor) > (second ? kc_distance(fields, first, second) : 0);
}

// A further try follows only on another's success, so lanes in lock step all get through.
KC_NOINLINE void kc_be_second_witness(kc_words slot, kc_fields fields, uint first, uint actor,
                                    uint note) {
  for (bool is_done = false; !is_done;) {
    uint old_note = slot[KC_NOTE], second = *slot;
    if (second != actor && !kc_outranks(fields, actor, first, second))
      is_done = true;
    else if (atomic_cmpxchg(slot, second, actor) == second)
      is_done = atomic_cmpxchg(slot + KC_NOTE, old_note, note) == old_note;
  }
}

// Leaves the first witness's note to the caller. Returns whether the visit took that place, and
// sets `first` to the one who had it, or who has it still.
KC_INLINE bool kc_be_witness(kc_visit visit, kc_words pair, __private uint *first) {
  uint former = *first = pair[KC_FIRST];
  if (former == 0 || kc_supersedes(visit.fields, visit.actor, former)) {
    *first = atomic_cmpxchg(pair + KC_FIRST, former, visit.actor);
    if (*first == former)
      return true;
  }
  if (kc_outranks(visit.fields, visit.actor, *first, pair[KC_SECOND]))
    kc_be_second_witness(pair + KC_SECOND, visit.fields, *first, visit.actor, visit.note);
  return false;
}

KC_INLINE void kc_witness(kc_visit visit, kc_words pair) {
  uint first;
  if (kc_be_witness(visit, pair, &first))
    pair[KC_NOTE] = visit.note;
}

KC_INLINE void kc_witness_write(kc_visit visit, kc_words cell, uint value, bool is_update) {
  kc_words pair = cell + KC_WRITERS;
  uint first, mixed = KC_NOT_MIXED;
  if (kc_be_witness(visit, pair, &first)) {
    bool same_epoch = KC_SUB_GROUPS && (first ^ visit.actor) <= kc_below_epoch(visit.fields);
    uint most = same_epoch ? KC_MIXED_IN_EPOCH : KC_MIXED_IN_LAUNCH;
    if (is_update)
      mixed = KC_MIXED_IN_STEP;
    else if (first)
      mixed = cell[KC_VALUE] != value ? most : min(pair[KC_NOTE] >> KC_MIXED_SHIFT, most);
    cell[KC_VALUE] = value;
    KC_FENCE(write_mem_fence);
    pair[KC_NOTE] = visit.note | mixed << KC_MIXED_SHIFT;
  } else if (!kc_conflicts(visit, first) && (is_update || cell[KC_VALUE] != value) &&
             pair[KC_NOTE] >> KC_MIXED_SHIFT != KC_MIXED_IN_STEP) {
    atomic_or(pair + KC_NOTE, (uint)KC_MIXED_IN_STEP << KC_MIXED_SHIFT);
  }
}

KC_INLINE bool kc_is_load(uint access) { return KC_HAS_LOADS && access == KC_LOAD; }

// Whether the cell has these witnesses, and they can conflict with the access.
KC_INLINE bool kc_are_rivals(uint witnesses, uint access, uint tag) {
  if (witnesses == KC_WRITERS || access == KC_BESIDE || kc_is_load(access))
    return witnesses == KC_WRITERS;
  if (KC_HAS_LOADS && witnesses == KC_LOADERS)
    return (access == KC_WRITE || access == KC_UPDATE) && kc_cell_words(tag) > KC_LOADERS;
  if (witnesses == KC_READERS)
    return access != KC_READ && kc_cell_words(tag) >= KC_CELL_WORDS_FOR_READS;
  return access != KC_ATOMIC && kc_cell_words(tag) >= KC_CELL_WORDS_FOR_ATOMICS;
}

KC_INLINE bool kc_meets(kc_visit visit, kc_words pair) {
  uint first = pair[KC_FIRST];
  return first && (kc_conflicts(visit, first) || kc_conflicts(visit, pair[KC_SECOND]));
}

KC_INLINE bool kc_is_note_of(uint note, uint witness) {
  return note && (note & KC_HASH_FIELD) == kc_actor_hash(witness);
}

// As linear group id << 32 | linear local id. The local id is all ones where it gave way.
KC_INLINE ulong kc_name_of(kc_context kc, uint tag, uint witness) {
  bool is_local = kc_space(tag) == KC_LOCAL;
  uint shift = (31 - clz(kc->group_mask & -kc->group_mask)) & 31, id = witness & kc->item_mask;
  ulong group = ((is_local ? kc->global_actor : witness) & kc->group_mask) >> shift;
#if KC_SUB_GROUPS
  if (kc->lane_mask)
    id = kc_local_id_of_lane(kc, id);
#endif
  return group << 32 | (!is_local && (kc->group_mask & kc->item_mask) ? 0xffffffffu : id);
}

// How often to look for what a witness has yet to write. Another group's thread may be asleep for
// long. One's own group may be in lock step, and then no wait helps.
KC_INLINE uint kc_patience(bool is_other_group) { return is_other_group ? 1u << 24 : 1u << 10; }

KC_INLINE uint kc_kind_of_conflict(uint access, bool is_same_value) {
  return access == KC_BESIDE ? KC_NEIGHBOURING_LANE : (is_same_value ? KC_SAME_VALUE : KC_RACE);
}

KC_INLINE uint kc_conflict_detail(uint kind, uint earlier_site, bool is_other_group) {
  return earlier_site | (kind == KC_RACE && is_other_group ? KC_BETWEEN_GROUPS : 0);
}

KC_INLINE void kc_report_conflict(kc_context kc, kc_visit visit, uint tag, ulong offset,
                                  kc_words cell, uint witnesses, uint access, uint value) {
  kc_words pair = cell + witnesses;
  kc_words slot = pair + (kc_conflicts(visit, pair[KC_FIRST]) ? KC_FIRST : KC_SECOND);
  uint tries = kc_patience((*slot ^ visit.actor) & visit.fields.group);
  uint witness, note, first_note;
  do {
    witness = *slot;
    note = slot[KC_NOTE];
    first_note = pair[KC_NOTE];
  } while (!(kc_is_note_of(note, witness) && kc_is_note_of(first_note, *pair)) && --tries);
  KC_FENCE(read_mem_fence);

  uint distance = kc_distance(visit.fields, visit.actor, witness);
  // The further apart two writers are, the more of their past is unordered.
  bool is_same_value = access == KC_WRITE && witnesses == KC_WRITERS && first_note &&
                       cell[KC_VALUE] == value &&
                       (first_note >> KC_MIXED_SHIFT) + distance <= KC_TWO_GROUPS;
  bool passed_barrier =
      distance != KC_TWO_GROUPS && kc_note_barriers(note) != kc_note_barriers(visit.note);
  uint kind = kc_kind_of_conflict(access, is_same_value);
  kc_report(
      kc, visit.site, kind,
      kc_conflict_detail(kind, note ? kc_note_site(note) : visit.site, distance == KC_TWO_GROUPS),
      offset, kc_id(tag), kc_name_of(kc, tag, witness),
      (ulong)(distance == KC_TWO_LANES) << 32 | (passed_barrier ? kc->last_barrier : 0));
}

// It looks again, so that each access needs one call: some drivers inline them all.
KC_COLD void kc_report_conflicts(kc_context kc, uint site, uint tag, ulong offset, kc_words cell,
                                 uint access, uint value, bool as_group) {
  kc_visit visit = kc_visit_to(kc, site, tag, as_group, kc_has_epoch(kc, tag));
  for (uint witnesses = KC_WRITERS; witnesses < kc_cell_words(tag);
       witnesses += witnesses == KC_WRITERS ? KC_READERS : KC_ATOMICS - KC_READERS)
    if (kc_are_rivals(witnesses, access, tag) && kc_meets(visit, cell + witnesses))
      kc_report_conflict(kc, visit, tag, offset, cell, witnesses, access, value);
}

// `value` stands for what a KC_WRITE stores.
KC_INLINE void kc_visit_cell(kc_context kc, kc_visit visit, uint access, kc_words cell, uint tag,
                             ulong offset, uint value) {
  if (KC_IS_IN_WATCH(kc))
    return;
  if (access == KC_READ || access == KC_ATOMIC)
    kc_witness(visit, cell + (access == KC_READ ? KC_READERS : KC_ATOMICS));
  else if (kc_is_load(access))
    kc_witness(visit, cell + KC_LOADERS);
  else if (access != KC_BESIDE)
    kc_witness_write(visit, cell, value, access == KC_UPDATE);

  bool has_conflict =
      kc_meets(visit, cell + KC_WRITERS) ||
      (kc_are_rivals(KC_READERS, access, tag) && kc_meets(visit, cell + KC_READERS)) ||
      (kc_are_rivals(KC_ATOMICS, access, tag) && kc_meets(visit, cell + KC_ATOMICS)) ||
      (KC_HAS_LOADS && kc_are_rivals(KC_LOADERS, access, tag) &&
       kc_meets(visit, cell + KC_LOADERS));
  if (!KC_LIKELY(!has_conflict))
    kc_report_conflicts(kc, visit.site, tag, offset, cell, access, value, visit.as_group);
}
