// Sub-group barriers. In a kernel that has them, an actor's local id is:   sub-group | lane
// Its step counts them since the epoch began. The last step stands for all later ones too, so
// lanes are not compared in it.

// As many bits as the steps want, but no more than half unless the epochs can spare them.
KC_INLINE uint kc_step_bits(uint ids, uint for_steps, uint for_epochs) {
  uint room = clz(ids);
  return min(for_steps, max(room / 2, room - min(room, for_epochs)));
}

// In place of kc_start_races. `for_steps` and `for_epochs`, both from 1, are the bits that would
// last to the kernel's end.
KC_INLINE void kc_start_sub_group_races(kc_context kc, uint extra_items, uint for_steps,
                                        uint for_epochs) {
  uint sub_groups = get_num_sub_groups();
#if __OPENCL_C_VERSION__ >= 200
  // For a short group at the edge. PoCL 7 always answers 1 to this.
  sub_groups = max(sub_groups, get_enqueued_num_sub_groups());
#endif
  uint size = get_max_sub_group_size(), lane_bits = 32 - clz(size - 1);
  kc->lane_mask = (1u << lane_bits) - 1;
  kc_start_clocks(kc, get_sub_group_id() << lane_bits | get_sub_group_local_id(),
                  (sub_groups - 1 + extra_items) << lane_bits | kc->lane_mask);

  uint local_bits = kc_step_bits(kc->item_mask, for_steps, for_epochs);
  kc->local_step_mask = ((1u << local_bits) - 1) * (kc->item_mask + 1);
  uint ids = kc->group_mask | kc->item_mask, global_bits = kc_step_bits(ids, for_steps, for_epochs);
  kc->global_step_mask = ((1u << global_bits) - 1) * (ids + 1);
  kc->global_actor = (kc->global_actor & ~ids) << global_bits | (kc->global_actor & ids);

  // Only to name a work-item in a report. Some drivers start a new sub-group with each row.
  uint width = kc_whole_local_size(0), in_row = (width + size - 1) / size;
  bool by_rows = in_row * kc_whole_local_size(1) * kc_whole_local_size(2) == sub_groups;
  kc->sub_group_size = size;
  kc->sub_groups_in_row = by_rows ? in_row : 1;
  kc->row_size = by_rows ? width : size;
}

KC_INLINE uint kc_next_step(uint actor, uint step_mask) {
  return (actor & step_mask) == step_mask ? actor : actor + (step_mask & -step_mask);
}

KC_INLINE void kc_pass_sub_group_barrier(kc_context kc, uint flags) {
  if (flags & CLK_LOCAL_MEM_FENCE)
    kc->local_actor = kc_next_step(kc->local_actor, kc->local_step_mask);
  if (flags & CLK_GLOBAL_MEM_FENCE)
    kc->global_actor = kc_next_step(kc->global_actor, kc->global_step_mask);
}

KC_INLINE uint kc_local_id_of_lane(kc_context kc, uint id) {
  uint sub_group = id / (kc->lane_mask + 1);
  return sub_group / kc->sub_groups_in_row * kc->row_size +
         sub_group % kc->sub_groups_in_row * kc->sub_group_size + (id & kc->lane_mask);
}
