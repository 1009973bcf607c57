/* Conversions between float and the bits of the 16-bit floats, on a CPU. They round to nearest, ties to even,
 * and keep NaN a NaN. They have no branches, so that loops over them vectorise. */
#ifndef KILN_DIALECT_CPU_HALF_H
#define KILN_DIALECT_CPU_HALF_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define KN_INLINE static inline __attribute__((always_inline, unused))

KN_INLINE uint32_t kn_bits_of_f32(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

KN_INLINE float kn_f32_of_bits(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Given `?:`, gcc moves float arithmetic into a branch, and then cannot vectorise it for fear of traps. */
KN_INLINE uint32_t kn_choose_bits(bool condition, uint32_t if_true, uint32_t if_false) {
    uint32_t mask = 0 - (uint32_t)condition;
    return (if_true & mask) | (if_false & ~mask);
}

KN_INLINE uint32_t kn_shift_right_to_even(uint32_t bits, int shift) {
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

/* A float has 13 more bits of fraction than a float16, and an exponent bias of 127 against 15. */
enum { KN_FLOAT16_SHIFT = 13, KN_FLOAT16_REBIAS = (127 - 15) << 23 };

KN_INLINE uint16_t kn_f16_bits_from_f32(float x) {
    uint32_t bits = kn_bits_of_f32(x), size = bits & 0x7fffffff;
    uint32_t normal = kn_shift_right_to_even(size - KN_FLOAT16_REBIAS, KN_FLOAT16_SHIFT);
    /* Floats above 0.5 are as far apart as float16's subnormals, so the addition does the rounding. */
    uint32_t subnormal = kn_bits_of_f32(kn_f32_of_bits(size) + 0.5f) - kn_bits_of_f32(0.5f);
    uint32_t result = kn_choose_bits(size < kn_bits_of_f32(0x1p-14f), subnormal, normal);
    result = kn_choose_bits(size >= kn_bits_of_f32(0x1p16f), 0x7c00, result);
    result = kn_choose_bits(size > 0x7f800000, 0x7e00 | (size >> KN_FLOAT16_SHIFT & 0x3ff), result);
    return (uint16_t)(result | (bits >> 16 & 0x8000));
}

KN_INLINE float kn_f32_from_f16_bits(uint16_t bits) {
    uint32_t size = bits & 0x7fffU;
    uint32_t normal = (size << KN_FLOAT16_SHIFT) + KN_FLOAT16_REBIAS;
    uint32_t subnormal = kn_bits_of_f32((float)(int32_t)size * 0x1p-24f);
    uint32_t result =
        kn_choose_bits(size < 0x400, subnormal, normal) | kn_choose_bits(size >= 0x7c00, 0x7f800000, 0);
    return kn_f32_of_bits(result | (bits & 0x8000U) << 16);
}

KN_INLINE uint16_t kn_bf16_bits_from_f32(float x) {
    uint32_t bits = kn_bits_of_f32(x);
    bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    return (uint16_t)kn_choose_bits(is_nan, bits >> 16 | 0x40, kn_shift_right_to_even(bits, 16));
}

KN_INLINE float kn_f32_from_bf16_bits(uint16_t bits) { return kn_f32_of_bits((uint32_t)bits << 16); }

#endif
