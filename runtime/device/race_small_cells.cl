// Races in global memory that no barrier fences and no atomic touches. Any two work-items are then
// unordered, so a cell needs no clock, and two witnesses of one word each do for reads and writes:
//   deed:2 | barriers:4 | site + 1 | group | local id
// In a kernel without barriers the site and the ids may take those four bits too.
//
// The leader is the first writer, or until then a second reader. The runner-up is whoever tells
// most beside it. As in races.cl, an access makes itself a witness before it looks at the others.
#define KC_SMALL_CELLS

enum { KC_LEADER, KC_RUNNER_UP, KC_LEADERS_VALUE };
// A leader says that it wrote one value only once that is in the cell.
enum { KC_DID_READ, KC_IS_WRITING, KC_WROTE_ONE_VALUE, KC_WROTE_ANYTHING };
enum { KC_DEED_SHIFT = KC_SMALL_CELL_BITS };
enum { KC_BARRIERS_SHIFT = KC_DEED_SHIFT - KC_BARRIER_COUNT_BITS };

KC_INLINE bool kc_has_small_cells(uint tag) { return kc_cell_words(tag) == KC_SMALL_CELL_WORDS; }
KC_INLINE uint kc_id_mask(kc_context kc) { return kc->group_mask | kc->item_mask; }
KC_INLINE uint kc_deed(uint witness) { return witness >> KC_DEED_SHIFT; }

KC_INLINE bool kc_are_two(kc_context kc, uint one, uint other) {
  return one && other && ((one ^ other) & kc_id_mask(kc));
}

KC_INLINE uint kc_small_witness(kc_context kc, uint site, uint access) {
  uint deed = access == KC_READ ? KC_DID_READ : KC_IS_WRITING;
  return deed << KC_DEED_SHIFT | (kc->barriers & 15) << KC_BARRIERS_SHIFT |
         (site + 1) * (kc_id_mask(kc) + 1) | (kc->global_actor & kc_id_mask(kc));
}

// For the writer that has just become the leader. Nobody else changes that word again.
KC_INLINE void kc_publish_value(kc_words cell, uint witness, uint access, uint value) {
  cell[KC_LEADERS_VALUE] = value;
  KC_FENCE(write_mem_fence);
  uint deed = access == KC_WRITE ? KC_WROTE_ONE_VALUE : KC_WROTE_ANYTHING;
  cell[KC_LEADER] = witness + ((deed - KC_IS_WRITING) << KC_DEED_SHIFT);
}

KC_INLINE bool kc_adds_a_value(kc_words cell, uint leader, uint access, uint value) {
  return kc_deed(leader) != KC_WROTE_ANYTHING &&
         (access != KC_WRITE || cell[KC_LEADERS_VALUE] != value);
}

// Another writer tells most, then another reader, then the leader's own read.
KC_INLINE uint kc_worth(kc_context kc, uint leader, uint witness) {
  if (leader && !kc_are_two(kc, leader, witness))
    return witness != 0;
  return witness == 0 ? 0 : kc_deed(witness) == KC_DID_READ ? 2 : 3;
}

// Returns the runner-up that it found. A further try follows only on another's success.
KC_INLINE uint kc_offer_witness(kc_context kc, kc_words cell, uint witness) {
  uint runner_up;
  bool is_done;
  do {
    uint leader = cell[KC_LEADER];
    runner_up = cell[KC_RUNNER_UP];
    if (leader == 0 && kc_are_two(kc, runner_up, witness))
      is_done = atomic_cmpxchg(cell + KC_LEADER, 0u, witness) == 0;
    else
      is_done = kc_worth(kc, leader, witness) <= kc_worth(kc, leader, runner_up) ||
                atomic_cmpxchg(cell + KC_RUNNER_UP, runner_up, witness) == runner_up;
  } while (!is_done);
  return runner_up;
}

// Without barriers the count is 0, and what stands in its place belongs to the site.
KC_INLINE uint kc_counts_mask(kc_context kc) {
  return kc->has_barriers ? 15u << KC_BARRIERS_SHIFT : 0;
}

KC_INLINE uint kc_site_of(kc_context kc, uint witness) {
  return (witness & ~kc_counts_mask(kc) & ((1u << KC_DEED_SHIFT) - 1)) / (kc_id_mask(kc) + 1) - 1;
}

KC_COLD void kc_report_small_conflict(kc_context kc, uint me, uint tag, ulong offset, kc_words cell,
                                      uint witness, uint access, uint value) {
  bool is_same_value = access == KC_WRITE && kc_deed(witness) != KC_DID_READ;
  uint leader = cell[KC_LEADER];
  uint tries = kc_patience((leader ^ kc->global_actor) & kc->group_mask);
  while (is_same_value && kc_deed(leader) == KC_IS_WRITING && --tries)
    leader = cell[KC_LEADER];
  KC_FENCE(read_mem_fence);
  is_same_value &= kc_deed(leader) == KC_WROTE_ONE_VALUE && cell[KC_LEADERS_VALUE] == value;

  uint difference = witness ^ me;
  bool passed_barrier = !(difference & kc->group_mask) && (difference & kc_counts_mask(kc));
  uint kind = kc_kind_of_conflict(access, is_same_value);
  kc_report(kc, kc_site_of(kc, me), kind,
            kc_conflict_detail(kind, kc_site_of(kc, witness), difference & kc->group_mask), offset,
            kc_id(tag), kc_name_of(kc, tag, witness), passed_barrier ? kc->last_barrier : 0);
}

// Whichever of the two is another work-item's and wrote, or else read; 0 if neither.
KC_INLINE uint kc_rival(kc_context kc, uint me, uint one, uint other, bool wrote) {
  if (kc_are_two(kc, me, one) && (kc_deed(one) != KC_DID_READ) == wrote)
    return one;
  return kc_are_two(kc, me, other) && (kc_deed(other) != KC_DID_READ) == wrote ? other : 0;
}

KC_NOINLINE void kc_visit_small_cell(kc_context kc, uint site, uint access, kc_words cell, uint tag,
                                   ulong offset, uint value) {
  if (KC_IS_IN_WATCH(kc))
    return;
  bool writes = access == KC_WRITE || access == KC_UPDATE, takes_lead = false;
  uint me = kc_small_witness(kc, site, access), leader = cell[KC_LEADER];
  while (writes && kc_deed(leader) == KC_DID_READ && !takes_lead) {
    uint former = leader;
    leader = atomic_cmpxchg(cell + KC_LEADER, former, me);
    takes_lead = leader == former;
  }

  uint offered = access == KC_BESIDE ? 0 : me;
  if (takes_lead) {
    kc_publish_value(cell, me, access, value);
    offered = leader;
  } else if (writes && !kc_are_two(kc, me, leader)) {
    if (kc_adds_a_value(cell, leader, access, value))
      atomic_or(cell + KC_LEADER, (uint)KC_WROTE_ANYTHING << KC_DEED_SHIFT);
    offered = 0;
  }
  uint runner_up = kc_offer_witness(kc, cell, offered);
  if (!takes_lead)
    leader = cell[KC_LEADER];

  uint writer = kc_rival(kc, me, leader, runner_up, true);
  uint reader = writes ? kc_rival(kc, me, runner_up, leader, false) : 0;
  if (writer)
    kc_report_small_conflict(kc, me, tag, offset, cell, writer, access, value);
  if (reader)
    kc_report_small_conflict(kc, me, tag, offset, cell, reader, access, value);
  // This write has taken the place of its own read, which the leader may not have seen yet.
  if (writes && writer && writer == leader && runner_up && kc_deed(runner_up) == KC_DID_READ &&
      !kc_are_two(kc, me, runner_up))
    kc_report_small_conflict(kc, runner_up, tag, offset, cell, leader, KC_READ, 0);
}

// The usual cases, for writing out in place: a cell that is this work-item's alone, or that two
// others have read. Where it fails, it has done nothing that kc_visit_small_cell may not repeat.
KC_INLINE bool kc_passes_small_cell(kc_context kc, uint site, uint access, kc_words cell,
                                    uint value) {
  uint me = kc_small_witness(kc, site, access);
  if (access == KC_READ) {
    uint runner_up = cell[KC_RUNNER_UP];
    if (runner_up == 0)
      runner_up = atomic_cmpxchg(cell + KC_RUNNER_UP, 0u, me);
    uint leader = cell[KC_LEADER];
    return (leader && kc_deed(leader) == KC_DID_READ) ||
           !(kc_are_two(kc, me, leader) || kc_are_two(kc, me, runner_up));
  }
  uint leader = cell[KC_LEADER];
  if (leader == 0 && atomic_cmpxchg(cell + KC_LEADER, 0u, me) == 0)
    kc_publish_value(cell, me, access, value);
  else if (kc_deed(leader) == KC_DID_READ || kc_are_two(kc, me, leader) ||
           kc_adds_a_value(cell, leader, access, value))
    return false;
  return !kc_are_two(kc, me, cell[KC_RUNNER_UP]);
}
