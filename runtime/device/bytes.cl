// For reading values of any type, in any address space.

#define KC_BYTE_AT(bytes, at, count) ((at) < (count) ? (uint)(bytes)[at] : 0)
// Without a loop, since some drivers ration iterations.
#define KC_WORD_AT(bytes, at, count)                                                               \
  (KC_BYTE_AT(bytes, at, count) | KC_BYTE_AT(bytes, (at) + 1, count) << 8 |                        \
   KC_BYTE_AT(bytes, (at) + 2, count) << 16 | KC_BYTE_AT(bytes, (at) + 3, count) << 24)

#ifdef KC_HAS_GENERIC_SPACE
#define KC_IN_GENERIC_SPACE(define, name) define(name, __generic)
#else
#define KC_IN_GENERIC_SPACE(define, name)
#endif

// clang-format off
#define KC_IN_EVERY_SPACE(define, name)                                                            \
  define(name##_KC_PRIVATE, __private)                                                             \
  define(name##_KC_GLOBAL, __global)                                                               \
  define(name##_KC_CONSTANT, __constant)                                                           \
  define(name##_KC_LOCAL, __local)                                                                 \
  KC_IN_GENERIC_SPACE(define, name##_KC_GENERIC)
// clang-format on
