// Watch expressions. Each is stored as a print: see records.h. One that faulted is a single word,
// with a bit for each kind of record that it would have caused, and bit 0 for its condition.
#include "bytes.cl"
#include "printf.cl"

enum {
  KC_SPOILS_WATCH = 1 << KC_OUT_OF_BOUNDS | 1 << KC_BAD_SUBSCRIPT | 1 << KC_OUTSIDE_IMAGE |
                    1 << KC_NULL_POINTER | 1 << KC_MISALIGNED | 1 << KC_DIVISION_BY_ZERO
};

KC_INLINE void kc_begin_watch(kc_context kc) {
  kc->is_in_watch = 1;
  kc->watch_faults = 0;
}

KC_INLINE bool kc_end_watch(kc_context kc, bool holds) {
  kc->is_in_watch = 0;
  return holds && !(kc->watch_faults & KC_SPOILS_WATCH);
}

KC_INLINE bool kc_end_shown_watch(kc_context kc, uint site, bool is_condition, bool holds) {
  uint faults = kc->watch_faults & KC_SPOILS_WATCH;
  kc_words at = KC_LIKELY(!faults) ? 0 : kc_begin_print(kc, site, 1);
  if (at)
    *at = faults | is_condition;
  return kc_end_watch(kc, holds);
}

KC_NOINLINE void kc_show_pointer(kc_context kc, uint site, uint object, ulong offset) {
  kc_words at = kc_begin_print(kc, site, 4);
  if (at)
    kc_put_number(kc_put_number(at, object), offset);
}

// No buffer is empty, so an argument of no size is null.
KC_INLINE void kc_show_provenance(kc_context kc, uint site, kc_object object, ulong address) {
  uint id = kc_id(object.tag);
  kc_show_pointer(kc, site, object.size == 0 && id < KC_OBJECT_UNKNOWN ? KC_OBJECT_NULL : id,
                  address - object.base);
}

#define KC_SHOW(name, space)                                                                       \
  KC_NOINLINE void name(kc_context kc, uint site, const volatile space void *value, uint bytes) {  \
    kc_words at = kc_begin_print(kc, site, 1 + (bytes + 3) / 4);                                   \
    if (!at)                                                                                       \
      return;                                                                                      \
    *at++ = bytes;                                                                                 \
    for (uint i = 0; i < bytes; i += 4)                                                            \
      at[i / 4] = KC_WORD_AT((const volatile space uchar *)value, i, bytes);                       \
  }

KC_IN_EVERY_SPACE(KC_SHOW, kc_show)
