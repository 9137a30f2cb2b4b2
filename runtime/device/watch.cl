// Watches. Each is a print: see records.h.

KC_SHARED void kc_show_pointer(kc_context kc, uint site, uint object, ulong offset) {
  kc_words at = kc_begin_print(kc, site, 4);
  if (at)
    kc_put_number(kc_put_number(at, object), offset);
}

// No buffer is empty, so an argument of no size is null.
KC_INLINE void kc_show_origin(kc_context kc, uint site, kc_object origin, ulong address) {
  uint id = kc_id(origin.tag);
  kc_show_pointer(kc, site, origin.size == 0 && id < KC_OBJECT_UNKNOWN ? KC_OBJECT_NULL : id,
                  address - origin.base);
}

#define KC_SHOW(name, space)                                                                       \
  KC_SHARED void name(kc_context kc, uint site, const volatile space void *value, uint bytes) {    \
    kc_words at = kc_begin_print(kc, site, 1 + (bytes + 3) / 4);                                   \
    if (!at)                                                                                       \
      return;                                                                                      \
    *at++ = bytes;                                                                                 \
    for (uint i = 0; i < bytes; i += 4)                                                            \
      at[i / 4] = KC_WORD_AT((const volatile space uchar *)value, i, bytes);                       \
  }

KC_IN_EVERY_SPACE(KC_SHOW, kc_show)
