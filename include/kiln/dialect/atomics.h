/* Atomics of the kernel dialect, from each device's three primitives: peek, sum and swap. Included by
 * kernel.h, which documents the dialect. */
#ifndef KILN_DIALECT_ATOMICS_H
#define KILN_DIALECT_ATOMICS_H

/* Replaces the element, `old`, with a result. One that changes nothing needs no write. */
#define KN_DEFINE_UPDATE(name, space, POINTER, T, bits, is_float, result)                            \
    KN_INLINE T name(POINTER T *at, T x) {                                                           \
        union {                                                                                      \
            T value;                                                                                 \
            uint##bits##_t word;                                                                     \
        } seen, wanted;                                                                              \
        KN_NOTE_ATOMIC(is_float);                                                                    \
        seen.word = kn_##space##_peek##bits((POINTER kn_word##bits *)at);                            \
        for (;;) {                                                                                   \
            const T old = seen.value;                                                                \
            const uint##bits##_t expected = seen.word;                                               \
            wanted.value = (result);                                                                 \
            if (wanted.word == expected) return old;                                                 \
            seen.word = kn_##space##_swap##bits((POINTER kn_word##bits *)at, expected, wanted.word); \
            if (seen.word == expected) return old;                                                   \
        }                                                                                            \
    }

#define KN_DEFINE_ORDERED(space, POINTER, T, suffix, bits)                                      \
    KN_DEFINE_UPDATE(kn_##space##_min_##suffix, space, POINTER, T, bits, false, KN_MIN(old, x)) \
    KN_DEFINE_UPDATE(kn_##space##_max_##suffix, space, POINTER, T, bits, false, KN_MAX(old, x)) \
    KN_DEFINE_UPDATE(kn_##space##_exchange_##suffix, space, POINTER, T, bits, false, x)

#define KN_DEFINE_INTEGER(space, POINTER, T, suffix, bits)                                       \
    KN_DEFINE_ORDERED(space, POINTER, T, suffix, bits)                                           \
    KN_DEFINE_UPDATE(kn_##space##_and_##suffix, space, POINTER, T, bits, false, old &x)          \
    KN_DEFINE_UPDATE(kn_##space##_or_##suffix, space, POINTER, T, bits, false, old | x)          \
    KN_DEFINE_UPDATE(kn_##space##_xor_##suffix, space, POINTER, T, bits, false, old ^ x)         \
    KN_INLINE T kn_##space##_add_##suffix(POINTER T *at, T x) {                                  \
        KN_NOTE_ATOMIC(false);                                                                   \
        return (T)kn_##space##_sum##bits((POINTER kn_word##bits *)at, (uint##bits##_t)x);        \
    }                                                                                            \
    KN_INLINE T kn_##space##_compare_exchange_##suffix(POINTER T *at, T expected, T x) {         \
        KN_NOTE_ATOMIC(false);                                                                   \
        return (T)kn_##space##_swap##bits((POINTER kn_word##bits *)at, (uint##bits##_t)expected, \
                                          (uint##bits##_t)x);                                    \
    }

#ifndef KN_DEFINE_FLOAT_ADD
#define KN_DEFINE_FLOAT_ADD(name, space, POINTER, T, bits) \
    KN_DEFINE_UPDATE(name, space, POINTER, T, bits, true, old + x)
#endif

#define KN_DEFINE_ATOMICS(space, POINTER, F, bits)                   \
    KN_DEFINE_INTEGER(space, POINTER, int##bits##_t, i##bits, bits)  \
    KN_DEFINE_INTEGER(space, POINTER, uint##bits##_t, u##bits, bits) \
    KN_DEFINE_ORDERED(space, POINTER, F, f##bits, bits)              \
    KN_DEFINE_FLOAT_ADD(kn_##space##_add_f##bits, space, POINTER, F, bits)

KN_DEFINE_ATOMICS(atomic, KN_GLOBAL, float, 32)
KN_DEFINE_ATOMICS(shared, KN_SHARED_POINTER, float, 32)
#ifdef KN_LACKS_WIDE_ATOMICS
#define KN_IF_WIDE_ATOMICS(...)
#else
#define KN_IF_WIDE_ATOMICS(...) __VA_ARGS__
KN_DEFINE_ATOMICS(atomic, KN_GLOBAL, double, 64)
KN_DEFINE_ATOMICS(shared, KN_SHARED_POINTER, double, 64)
#endif

#endif
