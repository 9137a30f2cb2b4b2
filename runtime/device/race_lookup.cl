// The race check's entry points, which lead from an address to its shadow cells in races.cl.
#include "races.cl"
#ifdef KC_SMALL_CELLS
#include "race_small_cells.cl"
#endif

KC_INLINE void kc_take_shadow_parts(kc_context kc, __global void *second, __global void *third,
                                    __global void *fourth) {
  kc->later_parts[0] = (kc_words)second;
  kc->later_parts[1] = (kc_words)third;
  kc->later_parts[2] = (kc_words)fourth;
}

// A tag has four bits for the size of a cell, so its highest value stands for the largest.
KC_INLINE uint kc_cell_stride(uint tag) {
  return KC_HAS_LOADS && kc_cell_words(tag) == 15 ? KC_CELL_WORDS_FOR_LOADS : kc_cell_words(tag);
}

// A cell with atomics and no room for loads is one that nothing writes plainly.
KC_INLINE bool kc_is_harmless(uint access, uint tag) {
  return kc_is_load(access) && kc_cell_words(tag) == KC_CELL_WORDS_FOR_ATOMICS;
}

// In a cell without atomics, a load conflicts with the same accesses as any read.
KC_INLINE uint kc_access_in(uint access, uint tag) {
  return kc_is_load(access) && kc_cell_words(tag) < KC_CELL_WORDS_FOR_ATOMICS ? KC_READ : access;
}

// Gives an object the shadow cells that the host laid out for it.
KC_INLINE kc_object kc_shadowed(kc_context kc, uint binding, kc_object object) {
  __global const struct kc_binding *bound = kc_binding_at(kc, binding);
  bool is_local = kc_space(object.tag) == KC_LOCAL;
  object.cells = (is_local ? kc->pool_slot : kc->shadow) + bound->shadow_at;
  if (!is_local || kc->pool_slot)
    object.tag |= min(bound->cell_words, 15u) << 25 | (bound->granule_shift & 7) << 22;
  if (!is_local)
    object.tag |= (bound->flags & KC_CELLS_SPILL) << 29;
  return object;
}

// For an object that is known to have no shadow cells, so that the compiler can drop its checks.
KC_INLINE kc_object kc_without_cells(kc_object object) {
  object.cells = 0;
  object.tag &= ~(0x7fu << 22);
  return object;
}

// Null beyond the shadow's last part, where memory ran out.
KC_INLINE kc_words kc_cell_at(kc_context kc, kc_words cells, uint tag, ulong offset) {
  ulong word = (offset >> kc_granule_shift(tag)) * kc_cell_stride(tag);
  if (KC_LIKELY(!(kc_flags(tag) & KC_CELLS_SPILL)))
    return cells + word;
  word += ((size_t)cells - (size_t)kc->shadow) / sizeof(uint);
  ulong size = kc->launch->part_words;
  uint part = (word >= size) + (word >= 2 * size) + (word >= 3 * size);
  kc_words start = part < 2 ? (part == 0 ? kc->shadow : kc->later_parts[0])
                            : (part == 2 ? kc->later_parts[1] : kc->later_parts[2]);
  return start && word < KC_SHADOW_PARTS * size ? start + (word - part * size) : 0;
}

// `mask` has a bit for each byte of kc->stored from `first` on.
KC_INLINE void kc_clear_padding(kc_context kc, uint first, ulong mask) {
  for (; mask; mask &= mask - 1)
    kc->stored[first + 63 - clz(mask & -mask)] = 0;
}

KC_INLINE uint kc_word_at(__private const uchar *bytes) {
  return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint)bytes[3] << 24;
}

// Exact up to four bytes, a hash beyond. `count` is a power of two.
KC_INLINE uint kc_value_of(__private const uchar *bytes, uint count) {
  if (count < 4)
    return bytes[0] | bytes[count - 1] << 8;
  uint hash = kc_word_at(bytes);
  for (uint i = 4; i < count; i += 4)
    hash = kc_mix(hash + 1) ^ kc_word_at(bytes + i);
  return hash;
}

#ifndef KC_SMALL_CELLS
#define kc_has_small_cells(tag) false
#define kc_check_small_cell(kc, site, access, cell, tag, offset, value) (void)0
#endif

// `stored_at` is where the bytes of a write start in kc->stored.
KC_NOINLINE void kc_check_cells(kc_context kc, uint site, kc_words cells, uint tag, ulong offset,
                                uint bytes, uint stored_at, uint access, bool as_group) {
  bool has_epoch = kc_has_epoch(kc, tag);
  kc_access current = kc_describe_access(kc, site, tag, as_group, has_epoch);
  bool has_step = !current.fields.lane || (~current.actor & current.fields.step);
  if (!KC_LIKELY(has_epoch && has_step) && !(kc->status->gaps & KC_GAP_CLOCK_OVERFLOW))
    atomic_or(&kc->status->gaps, (uint)KC_GAP_CLOCK_OVERFLOW);
  if (bytes == 0 || (!has_epoch && !current.fields.group) || kc_is_harmless(access, tag))
    return;
  access = kc_access_in(access, tag);
  // With the test at the top, llvmpipe would spend its budget of iterations twice as fast.
  uint granule = 1u << kc_granule_shift(tag), done = 0;
  do {
    kc_words cell = kc_cell_at(kc, cells, tag, offset + done);
    uint value = access == KC_WRITE ? kc_value_of(kc->stored + stored_at + done, granule) : 0;
    if (cell && kc_has_small_cells(tag))
      kc_check_small_cell(kc, site, access, cell, tag, offset + done, value);
    else if (cell)
      kc_check_cell(kc, current, access, cell, tag, offset + done, value);
  } while ((done += granule) < bytes);
}

KC_INLINE void kc_check_race(kc_context kc, uint site, kc_object object, ulong address, uint bytes,
                             uint access, uint stored_at) {
  if (kc_cell_words(object.tag) && kc_holds(object, address, bytes))
    kc_check_cells(kc, site, object.cells, object.tag, address - object.base, bytes, stored_at,
                   access, false);
}

KC_COLD void kc_check_cells_cold(kc_context kc, uint site, kc_words cells, uint tag, ulong offset,
                                 uint bytes, uint stored_at, uint access) {
  kc_check_cells(kc, site, cells, tag, offset, bytes, stored_at, access, false);
}

// For memory that has cells only in an unusual launch, such as one that passes it twice.
KC_INLINE void kc_check_race_cold(kc_context kc, uint site, kc_object object, ulong address,
                                  uint bytes, uint access, uint stored_at) {
  if (!KC_LIKELY(!kc_cell_words(object.tag)) && kc_holds(object, address, bytes))
    kc_check_cells_cold(kc, site, object.cells, object.tag, address - object.base, bytes, stored_at,
                        access);
}

#if KC_SUB_GROUPS || defined KC_BUILD_QUICKLY
#define kc_check_race_inline kc_check_race
#define kc_check_race_small kc_check_race
#else
KC_INLINE bool kc_is_one_cell(uint tag, uint bytes) {
  return bytes == 1u << kc_granule_shift(tag) && !(kc_flags(tag) & KC_CELLS_SPILL);
}

// Most reads of local memory find two readers in this epoch already, and no writer.
KC_INLINE bool kc_is_redundant_read(kc_context kc, kc_object object, ulong address, uint bytes,
                                    uint access) {
  uint layout = KC_CELL_WORDS_FOR_READS << 3 | (31 - clz(bytes));
  if (access != KC_READ || kc_space(object.tag) != KC_LOCAL || (bytes & (bytes - 1)) ||
      bytes > 128 || object.tag >> 22 != layout)
    return false;
  kc_words cell = object.cells + (address - object.base) / bytes * KC_CELL_WORDS_FOR_READS;
  uint epoch = kc->local_actor & ~kc->item_mask;
  return KC_LIKELY(cell[KC_READERS + KC_SECOND] >= epoch && cell[KC_WRITERS] < epoch);
}

// kc_check_race with the usual case, a single cell, written out in place: quicker to run, slower to
// build.
KC_INLINE void kc_check_race_inline(kc_context kc, uint site, kc_object object, ulong address,
                                    uint bytes, uint access, uint stored_at) {
  uint tag = object.tag;
  if (!kc_holds(object, address, bytes) ||
      kc_is_redundant_read(kc, object, address, bytes, access) || !kc_cell_words(tag) ||
      kc_is_harmless(access, tag))
    return;
  ulong offset = address - object.base;
  if (KC_LIKELY(kc_is_one_cell(tag, bytes) && !kc_has_small_cells(tag) && kc_has_epoch(kc, tag)))
    kc_check_cell(kc, kc_describe_access(kc, site, tag, false, true), kc_access_in(access, tag),
                  object.cells + offset / bytes * kc_cell_stride(tag), tag, offset,
                  access == KC_WRITE ? kc_value_of(kc->stored + stored_at, bytes) : 0);
  else
    kc_check_race(kc, site, object, address, bytes, access, stored_at);
}

#ifdef KC_SMALL_CELLS
// The same for memory whose cells are small as a rule.
KC_INLINE void kc_check_race_small(kc_context kc, uint site, kc_object object, ulong address,
                                   uint bytes, uint access, uint stored_at) {
  uint tag = object.tag;
  if (!kc_holds(object, address, bytes) || !kc_cell_words(tag) || KC_IS_IN_WATCH(kc))
    return;
  kc_words cell = object.cells + (address - object.base) / bytes * KC_SMALL_CELL_WORDS;
  uint value = access == KC_WRITE ? kc_value_of(kc->stored + stored_at, bytes) : 0;
  if (!KC_LIKELY(
          kc_is_one_cell(tag, bytes) && kc_has_small_cells(tag) &&
          kc_passes_small_cell(kc, site, kc_is_load(access) ? KC_READ : access, cell, value)))
    kc_check_race(kc, site, object, address, bytes, access, stored_at);
}
#endif
#endif

KC_NOINLINE void kc_check_other_lanes(kc_context kc, uint site, kc_words cells, uint tag,
                                      ulong offset, uint lane_bytes, uint other_lanes) {
  for (; other_lanes; other_lanes >>= 1, offset += lane_bytes)
    if (other_lanes & 1)
      kc_check_cells(kc, site, cells, tag, offset, 1, 0, KC_BESIDE, false);
}

// A compiler may store one lane by writing the whole vector back.
KC_INLINE void kc_write_beside(kc_context kc, uint site, kc_object object, ulong address,
                               uint lane_bytes, uint other_lanes) {
  if (kc_cell_words(object.tag) && kc_holds(object, address, (32 - clz(other_lanes)) * lane_bytes))
    kc_check_other_lanes(kc, site, object.cells, object.tag, address - object.base, lane_bytes,
                         other_lanes);
}

// An async copy may be made by any work-item, so it acts as one more, beyond the last.
KC_INLINE void kc_copy(kc_context kc, uint site, uint access, kc_object object, ulong address,
                       uint bytes, ulong count, ulong stride) {
  uint items = kc_items_in_group();
  for (ulong i = kc_item_in_group(); i < count && kc_cell_words(object.tag); i += items)
    if (kc_holds(object, address + i * stride * bytes, bytes))
      kc_check_cells(kc, site, object.cells, object.tag, address + i * stride * bytes - object.base,
                     bytes, 0, access, items > 1);
}
