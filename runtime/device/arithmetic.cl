// Integer division. A divisor of zero is reported and becomes 1, since on a CPU it may be fatal.

#define KC_SCALAR_DIVISOR(name, type)                                                              \
  KC_INLINE type name(kc_context kc, uint site, type divisor) {                                    \
    if (KC_LIKELY(divisor != 0))                                                                   \
      return divisor;                                                                              \
    kc_report(kc, site, KC_DIVISION_BY_ZERO, 0, 0, 0, 0, 0);                                       \
    return 1;                                                                                      \
  }

#define KC_VECTOR_DIVISOR(name, type)                                                              \
  KC_INLINE type name(kc_context kc, uint site, type divisor) {                                    \
    if (KC_LIKELY(!any(divisor == (type)0)))                                                       \
      return divisor;                                                                              \
    kc_report(kc, site, KC_DIVISION_BY_ZERO, 0, 0, 0, 0, 0);                                       \
    return select(divisor, (type)1, divisor == (type)0);                                           \
  }
