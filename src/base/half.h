/* Conversions between float and the bits of the 16-bit floats. They round to nearest, ties to even, and keep
 * NaN a NaN. They have no branches, so that loops over them vectorise. */
#ifndef KILN_BASE_HALF_H
#define KILN_BASE_HALF_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline uint32_t bits_from_float(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline float float_from_bits(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Given `?:`, gcc moves float arithmetic into a branch, and then cannot vectorise it for fear of traps. */
static inline uint32_t choose_bits(bool condition, uint32_t if_true, uint32_t if_false) {
    uint32_t mask = 0 - (uint32_t)condition;
    return (if_true & mask) | (if_false & ~mask);
}

static inline uint32_t shift_right_to_even(uint32_t bits, int shift) {
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

/* A float has 13 more bits of fraction than a float16, and an exponent bias of 127 against 15. */
enum { FLOAT16_SHIFT = 13, FLOAT16_REBIAS = (127 - 15) << 23 };

static inline uint16_t float16_from_float(float x) {
    uint32_t bits = bits_from_float(x), size = bits & 0x7fffffff;
    uint32_t normal = shift_right_to_even(size - FLOAT16_REBIAS, FLOAT16_SHIFT);
    /* Floats above 0.5 are as far apart as float16's subnormals, so the addition does the rounding. */
    uint32_t subnormal = bits_from_float(float_from_bits(size) + 0.5f) - bits_from_float(0.5f);
    uint32_t result = choose_bits(size < bits_from_float(0x1p-14f), subnormal, normal);
    result = choose_bits(size >= bits_from_float(0x1p16f), 0x7c00, result);
    result = choose_bits(size > 0x7f800000, 0x7e00 | (size >> FLOAT16_SHIFT & 0x3ff), result);
    return (uint16_t)(result | (bits >> 16 & 0x8000));
}

static inline float float_from_float16(uint16_t bits) {
    uint32_t size = bits & 0x7fffU;
    uint32_t normal = (size << FLOAT16_SHIFT) + FLOAT16_REBIAS;
    uint32_t subnormal = bits_from_float((float)(int32_t)size * 0x1p-24f);
    uint32_t result =
        choose_bits(size < 0x400, subnormal, normal) | choose_bits(size >= 0x7c00, 0x7f800000, 0);
    return float_from_bits(result | (bits & 0x8000U) << 16);
}

static inline uint16_t bfloat16_from_float(float x) {
    uint32_t bits = bits_from_float(x);
    bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    return (uint16_t)choose_bits(is_nan, bits >> 16 | 0x40, shift_right_to_even(bits, 16));
}

static inline float float_from_bfloat16(uint16_t bits) { return float_from_bits((uint32_t)bits << 16); }

#endif
