// The writes of `__builtin_memcpy` and its kin. Each byte is checked by itself with the value that
// it gets: the source's, or `fill` where the source is null.
#include "bytes.cl"
#include "race_lookup.cl"

#define KC_DEFINE_CHECK_RACE_BYTES(name, space)                                                    \
  KC_INLINE void name(kc_context kc, uint site, kc_object object, ulong address, ulong bytes,      \
                      const space void *source, uchar fill) {                                      \
    for (ulong i = 0; i < bytes && kc_cell_words(object.tag); i++) {                               \
      kc->stored[0] = source ? ((const space uchar *)source)[i] : fill;                            \
      kc_check_race(kc, site, object, address + i, 1, KC_WRITE, 0);                                \
    }                                                                                              \
  }

KC_IN_EVERY_SPACE(KC_DEFINE_CHECK_RACE_BYTES, kc_check_race_bytes)
