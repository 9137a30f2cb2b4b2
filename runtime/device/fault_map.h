// The maps of the work-items that failed. Compiled as OpenCL C and as C++.
//
// In a kernel that maps its faults, the state has a map for each slot of the records, after the
// print words. A map has a bit for each cell of a grid over the launch's range. Both sides work
// the grid out from the global size and the number of slots.
#ifndef KC_FAULT_MAP_H
#define KC_FAULT_MAP_H

#ifdef __cplusplus
#include "runtime/device/records.h"

#include <bit>
#define KC_BOTH_SIDES inline
#define KC_BIT_WIDTH(value) std::bit_width(value)
#else
#define KC_BOTH_SIDES KC_INLINE
#define KC_BIT_WIDTH(value) (64 - clz(value))
#endif

enum {
  KC_FEWEST_CELL_BITS = 10,
  KC_MOST_CELL_BITS = 16,
  KC_ALL_MAPS_BITS = 24, // Kernels with many slots get coarser maps, to keep near this.
};

// Along one dimension there are 1 << bits cells, of 1 << shift work-items each.
struct kc_axis {
  int bits;
  int shift;
};

// Cells are numbered with x in the lowest bits.
struct kc_grid {
  struct kc_axis x, y, z;
  kc_u32 words; // Of one map.
};

KC_BOTH_SIDES int kc_bits_below(kc_u64 count) { return (int)KC_BIT_WIDTH(count - 1); }

KC_BOTH_SIDES int kc_between(int least, int value, int most) {
  value = value < least ? least : value;
  return value > most ? most : value;
}

// Each dimension gets an equal share of the bits, and what the others do not need.
KC_BOTH_SIDES void kc_lay_grid(struct kc_grid *grid, kc_u64 width, kc_u64 height, kc_u64 depth,
                               kc_u32 slots) {
  int x = kc_bits_below(width), y = kc_bits_below(height), z = kc_bits_below(depth);
  int room =
      kc_between(KC_FEWEST_CELL_BITS, KC_ALL_MAPS_BITS - kc_bits_below(slots), KC_MOST_CELL_BITS);
  grid->z.bits = kc_between(room / 3, room - x - y, z);
  room -= grid->z.bits;
  grid->y.bits = kc_between(room / 2, room - x, y);
  grid->x.bits = kc_between(0, room - grid->y.bits, x);
  grid->x.shift = x - grid->x.bits;
  grid->y.shift = y - grid->y.bits;
  grid->z.shift = z - grid->z.bits;
  grid->words = ((1u << (grid->x.bits + grid->y.bits + grid->z.bits)) + 31) / 32;
}

#endif
