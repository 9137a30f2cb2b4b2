// Tells kc_write_record, which may not ask for ids, which bit of a map is this work-item's.
#include "fault_map.h"

KC_INLINE uint kc_cell_along(uint dimension, int shift) {
  return (uint)((get_global_id(dimension) - get_global_offset(dimension)) >> shift);
}

KC_INLINE void kc_find_map_cell(kc_context kc) {
  struct kc_grid grid;
  kc_lay_grid(&grid, get_global_size(0), get_global_size(1), get_global_size(2),
              kc->launch->record_slots);
  uint row = kc_cell_along(2, grid.z.shift) << grid.y.bits | kc_cell_along(1, grid.y.shift);
  kc->map_cell = row << grid.x.bits | kc_cell_along(0, grid.x.shift);
  kc->map_words = grid.words;
}
