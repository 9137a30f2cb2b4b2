// The clocks of the race check.

KC_INLINE uint kc_mask_for(uint highest) { return highest ? 0xffffffffu >> clz(highest) : 0; }

// `extra_items` is 1 where async copies need a local id of their own.
KC_INLINE void kc_start_races(kc_context kc, uint extra_items) {
  uint width = kc_whole_local_size(0), height = kc_whole_local_size(1);
  uint local_id = kc_local_id();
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

// A slot's cells are not cleared between groups; each starts at the epoch after the last one's.
KC_INLINE void kc_start_local_races(kc_context kc) {
  if (kc->pool_slot)
    kc->local_actor |= kc->pool_slot[KC_SLOT_FIRST_EPOCH] + kc->item_mask + 1;
}

KC_SHARED void kc_finish_local_races(kc_context kc) {
  uint epoch = kc->local_actor ? kc->local_actor & ~kc->item_mask : 0xffffffffu;
  if (kc->pool_slot && kc->pool_slot[KC_SLOT_LAST_EPOCH] < epoch)
    atomic_max(kc->pool_slot + KC_SLOT_LAST_EPOCH, epoch);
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
  object.cells = 0;
  object.tag &= ~(0x7fu << 22);
  return object;
}
