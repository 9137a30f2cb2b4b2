// Bounds. Each of these says whether the access may go ahead.

// The slow path, for an access that is outside its object or that one of kc_object.hazards applies
// to. `needs` has the bits of the hazards that matter to it.
KC_COLD bool kc_review_access(kc_context kc, uint site, uint id, ulong size, ulong offset,
                              ulong bytes, uint hazards, uint needs) {
  uint mask = needs >> 8, base = hazards >> 16, forbidden_by = hazards & needs & 0xff;
  // No buffer is empty, so an argument of no size is null.
  bool is_null = size == 0 && id != KC_OBJECT_UNSET && id != KC_OBJECT_UNKNOWN;
  if (bytes > size || offset > size - bytes) {
    kc_report(kc, site, is_null ? KC_NULL_POINTER : KC_OUT_OF_BOUNDS, id, offset, bytes, size, 0);
    return false;
  }
  if (forbidden_by)
    kc_report(kc, site, KC_ACCESS_MODE, id, offset, bytes, forbidden_by, 0);
  if (((base + offset) & mask) == 0)
    return true;
  kc_report(kc, site, KC_MISALIGNED, id, offset, mask + 1, size, base & mask);
  return false;
}

// `forbidden_by` are the flags that rule the access out. It goes ahead all the same, as it does on
// most drivers. Such a buffer looks empty to the first test, and so does one that the host has not
// aligned for the access, which costs a loop nothing. Only private and local memory have no flags.
KC_INLINE bool kc_inside(kc_context kc, uint site, kc_object object, ulong address, ulong bytes,
                         uint alignment, uint forbidden_by) {
  uint needs = forbidden_by ? ((alignment - 1) & 0xff) << 8 | forbidden_by : 0;
  kc_object allowed = object;
  allowed.size = object.hazards & needs ? 0 : object.size;
  if (KC_LIKELY(kc_holds(allowed, address, bytes)))
    return true;
  return kc_review_access(kc, site, kc_id(object.tag), object.size, address - object.base, bytes,
                          object.hazards, needs) &&
         forbidden_by;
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

// A driver may put an array at any address, so an aligned offset is accepted as well.
KC_INLINE bool kc_aligned(kc_context kc, uint site, kc_object object, ulong address,
                          uint alignment) {
  ulong offset = address - object.base;
  if (KC_LIKELY(address % alignment == 0 || offset % alignment == 0))
    return true;
  kc_report(kc, site, KC_MISALIGNED, kc_id(object.tag), offset, alignment, object.size, 0);
  return false;
}
