// The clocks of the race check, and the pool that holds local memory's cells.
//
// Local memory may be full, so its cells live in global memory: each running group borrows a slot
// of a pool. A slot is not cleared between groups; each starts at the epoch after the last one's.

enum { KC_SLOT_OWNER, KC_SLOT_LEAVERS, KC_SLOT_FIRST_EPOCH, KC_SLOT_LAST_EPOCH };
#define KC_NO_SLOT 0xffffffffu

KC_INLINE uint kc_mask_for(uint highest) { return highest ? 0xffffffffu >> clz(highest) : 0; }

// `extra_items` is 1 where async copies need a local id of their own.
KC_INLINE void kc_start_races(kc_context kc, uint extra_items) {
  uint width = kc_whole_local_size(0), height = kc_whole_local_size(1);
  uint local_id = get_local_id(0) + width * (get_local_id(1) + height * get_local_id(2));
  uint last_id = width * height * kc_whole_local_size(2) - 1 + extra_items;
  ulong last_group = (ulong)get_num_groups(0) * get_num_groups(1) * get_num_groups(2) - 1;
  uint item_bits = 32 - clz(last_id);
  kc->item_mask = kc_mask_for(last_id);
  kc->group_mask = kc_mask_for((uint)last_group) << item_bits;
  uint first_epoch = (kc->group_mask | kc->item_mask) + 1;
  bool fits = last_group << item_bits < 1UL << 31;
  kc->global_actor = fits ? first_epoch | (uint)kc_group() << item_bits | local_id : 0;
  kc->local_actor = local_id;
  kc->barriers = 0;
}

// A clock that runs out stays at 0.
KC_INLINE uint kc_next_epoch(uint actor, uint id_mask) {
  uint next = actor + id_mask + 1;
  return actor && next > actor ? next : 0;
}

KC_INLINE void kc_pass_barrier(kc_context kc, uint site, uint flags) {
  if (flags & CLK_LOCAL_MEM_FENCE)
    kc->local_actor = kc_next_epoch(kc->local_actor, kc->item_mask);
  if (flags & CLK_GLOBAL_MEM_FENCE)
    kc->global_actor = kc_next_epoch(kc->global_actor, kc->group_mask | kc->item_mask);
  kc->barriers++;
  kc->last_barrier = site;
}

// Any work-item may get here first, and all that do must agree, without a barrier.
KC_SHARED void kc_choose_slot(kc_context kc, kc_words pool, kc_words choice, uint group) {
  uint slots = kc->launch->pool_slots, mine = KC_NO_SLOT;
  kc_words owner = 0;
  for (uint probe = 0; probe < slots && mine == KC_NO_SLOT; probe++) {
    uint slot = (group + probe) % slots;
    owner = pool + slot * kc->launch->pool_slot_words + KC_SLOT_OWNER;
    uint former = atomic_cmpxchg(owner, 0u, group + 1);
    if (former == 0 || former == group + 1)
      mine = slot + 1;
  }
  uint chosen = atomic_cmpxchg(choice, 0u, mine);
  if (chosen == 0 && mine == KC_NO_SLOT)
    atomic_or(&kc->status->gaps, (uint)KC_GAP_POOL_EXHAUSTED);
  if (chosen != 0 && chosen != mine && mine != KC_NO_SLOT)
    atomic_cmpxchg(owner, group + 1, 0u);
}

KC_SHARED void kc_join_slot(kc_context kc, kc_words group_words, uint group) {
  kc_words pool = kc->shadow + kc->launch->pool_at, choice = group_words + KC_GROUP_POOL_SLOT;
  if (*choice == 0)
    kc_choose_slot(kc, pool, choice, group);
  if (*choice == KC_NO_SLOT)
    return;
  kc->pool_slot = pool + (*choice - 1) * kc->launch->pool_slot_words;
  kc->local_actor |= kc->pool_slot[KC_SLOT_FIRST_EPOCH] + kc->item_mask + 1;
}

KC_INLINE void kc_borrow_slot(kc_context kc) {
  kc->pool_slot = 0;
  if (kc->launch->pool_slots)
    kc_join_slot(kc, kc_words_of_group(kc), (uint)kc_group());
}

KC_SHARED void kc_leave_slot(kc_context kc, uint items) {
  kc_words slot = kc->pool_slot;
  if (!slot)
    return;
  uint epoch = kc->local_actor ? kc->local_actor & ~kc->item_mask : 0xffffffffu;
  if (slot[KC_SLOT_LAST_EPOCH] < epoch)
    atomic_max(slot + KC_SLOT_LAST_EPOCH, epoch);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  if (atomic_inc(slot + KC_SLOT_LEAVERS) != items - 1)
    return;
  slot[KC_SLOT_LEAVERS] = 0;
  slot[KC_SLOT_FIRST_EPOCH] = slot[KC_SLOT_LAST_EPOCH];
  // Start afresh early, so that every group has most of the clock to itself.
  if (slot[KC_SLOT_FIRST_EPOCH] >= 1u << 28)
    for (ulong word = KC_SLOT_FIRST_EPOCH; word < kc->launch->pool_slot_words; word++)
      slot[word] = 0;
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  atomic_xchg(slot + KC_SLOT_OWNER, 0u);
}

KC_INLINE void kc_return_slot(kc_context kc) {
  kc_leave_slot(kc, get_local_size(0) * get_local_size(1) * get_local_size(2));
}

// Gives an object the cells that the host laid out for it.
KC_INLINE kc_object kc_shadowed(kc_context kc, uint binding, kc_object object) {
  __global const struct kc_binding *bound = kc_binding_at(kc, binding);
  bool is_local = kc_space(object.tag) == KC_LOCAL;
  object.cells = (is_local ? kc->pool_slot : kc->shadow) + bound->shadow_at;
  if (!is_local || kc->pool_slot)
    object.tag |= (bound->cell_words & 15) << 25 | (bound->granule_shift & 7) << 22;
  return object;
}

// For an object that has none anyway; this lets the compiler see it.
KC_INLINE kc_object kc_without_cells(kc_object object) {
  return kc_variable(kc_id(object.tag), kc_space(object.tag), object.base, object.size);
}
