// Bounds. Each of these says whether the access may go ahead.

KC_COLD void kc_report_outside(kc_context kc, uint site, uint tag, ulong size, ulong offset,
                               ulong bytes) {
  // No buffer is empty, so an argument of no size is null.
  bool is_null = size == 0 && kc_id(tag) != KC_OBJECT_UNSET && kc_id(tag) != KC_OBJECT_UNKNOWN;
  kc_report(kc, site, is_null ? KC_NULL_POINTER : KC_OUT_OF_BOUNDS, kc_id(tag), offset, bytes, size,
            0);
}

KC_INLINE bool kc_inside(kc_context kc, uint site, kc_object origin, ulong address, ulong bytes) {
  if (KC_LIKELY(kc_holds(origin, address, bytes)))
    return true;
  kc_report_outside(kc, site, origin.tag, origin.size, address - origin.base, bytes);
  return false;
}

KC_INLINE bool kc_below(kc_context kc, uint site, uint dimension, long index, ulong extent) {
  if (KC_LIKELY((ulong)index < extent))
    return true;
  kc_report(kc, site, KC_BAD_SUBSCRIPT, dimension, index, 0, 0, 0);
  return false;
}

// Where a driver puts an array is luck, so an offset that is aligned counts as much as an address.
KC_INLINE bool kc_aligned(kc_context kc, uint site, kc_object origin, ulong address,
                          uint alignment) {
  ulong offset = address - origin.base;
  if (KC_LIKELY(address % alignment == 0 || offset % alignment == 0))
    return true;
  kc_report(kc, site, KC_MISALIGNED, kc_id(origin.tag), offset, alignment, origin.size, 0);
  return false;
}
