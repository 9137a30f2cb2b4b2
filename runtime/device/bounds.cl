// Bounds. Each of these says whether the access may go ahead.

KC_COLD void kc_report_outside(kc_context kc, uint site, uint tag, ulong size, ulong offset,
                               ulong bytes, uint forbidden_by) {
  // No buffer is empty, so an argument of no size is null.
  bool is_null = size == 0 && kc_id(tag) != KC_OBJECT_UNSET && kc_id(tag) != KC_OBJECT_UNKNOWN;
  if (bytes <= size && offset <= size - bytes)
    kc_report(kc, site, KC_ACCESS_MODE, kc_id(tag), offset, bytes, kc_flags(tag) & forbidden_by, 0);
  else
    kc_report(kc, site, is_null ? KC_NULL_POINTER : KC_OUT_OF_BOUNDS, kc_id(tag), offset, bytes,
              size, 0);
}

// `forbidden_by` are the flags that rule the access out. It goes ahead all the same, as it does on
// most drivers. To it, such a buffer looks empty, which costs a loop nothing.
KC_INLINE bool kc_inside(kc_context kc, uint site, kc_object origin, ulong address, ulong bytes,
                         uint forbidden_by) {
  kc_object allowed = origin;
  allowed.size = kc_flags(origin.tag) & forbidden_by ? 0 : origin.size;
  if (KC_LIKELY(kc_holds(allowed, address, bytes)))
    return true;
  kc_report_outside(kc, site, origin.tag, origin.size, address - origin.base, bytes, forbidden_by);
  return forbidden_by && kc_holds(origin, address, bytes);
}

KC_INLINE ulong kc_place_in(int coordinate, int extent) {
  return (ulong)(uint)coordinate << 32 | (uint)extent;
}

KC_INLINE bool kc_in_image(kc_context kc, uint site, int x, int width, int y, int height, int z,
                           int depth) {
  if (KC_LIKELY((uint)x < (uint)width && (uint)y < (uint)height && (uint)z < (uint)depth))
    return true;
  kc_report(kc, site, KC_OUTSIDE_IMAGE, 0, kc_place_in(x, width), kc_place_in(y, height),
            kc_place_in(z, depth), 0);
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
