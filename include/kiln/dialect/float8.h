/* Conversions between float and the bits of the 8-bit floats, on every device. They round to nearest, ties to
 * even, and keep the sign of a NaN. Too large a number becomes infinity in e5m2, and NaN in e4m3, which has
 * no infinity. They have no branches, so that loops over them vectorise. */
#ifndef KILN_DIALECT_FLOAT8_H
#define KILN_DIALECT_FLOAT8_H

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
#define KN_HAS_FLOAT8_INSTRUCTIONS 1
#else
#define KN_HAS_FLOAT8_INSTRUCTIONS 0
#endif

KN_INLINE uint32_t kn_float8_choose(int condition, uint32_t if_true, uint32_t if_false) {
    const uint32_t mask = 0 - (uint32_t)condition;
    return (if_true & mask) | (if_false & ~mask);
}

/* From and to the bits of a float without its sign, within the range of a format with that many bits of
 * fraction and that exponent bias. */
KN_INLINE uint32_t kn_float8_rounded(uint32_t size, uint32_t fraction, uint32_t bias) {
    const uint32_t shift = 23 - fraction, rebiased = size - ((127 - bias) << 23);
    const uint32_t normal = (rebiased + (1U << (shift - 1)) - 1 + (rebiased >> shift & 1)) >> shift;
    /* Floats from `coarse` on are as far apart as the subnormals, so the addition does the rounding. */
    const uint32_t coarse = (128 - bias + shift) << 23;
    const uint32_t subnormal = kn_bits_of_f32(kn_f32_of_bits(size) + kn_f32_of_bits(coarse)) - coarse;
    return kn_float8_choose(size < (128 - bias) << 23, subnormal, normal);
}

KN_INLINE uint32_t kn_float8_widened(uint32_t size, uint32_t fraction, uint32_t bias) {
    const float least = kn_f32_of_bits((128 - bias - fraction) << 23);
    return kn_float8_choose(size < 1U << fraction, kn_bits_of_f32((float)(int32_t)size * least),
                            (size << (23 - fraction)) + ((127 - bias) << 23));
}

KN_INLINE uint8_t kn_e4m3_bits_from_f32(float x) {
    const uint32_t bits = kn_bits_of_f32(x), size = bits & 0x7fffffffU;
#if KN_HAS_FLOAT8_INSTRUCTIONS
    uint16_t rounded; /* which stops at the largest number */
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(rounded) : "f"(0.0f), "f"(kn_f32_of_bits(size)));
#else
    const uint32_t rounded = kn_float8_rounded(size, 3, 7);
#endif
    return (uint8_t)(kn_float8_choose(size > kn_bits_of_f32(464.0F), 0x7f, rounded) | (bits >> 24 & 0x80));
}

KN_INLINE uint8_t kn_e5m2_bits_from_f32(float x) {
    const uint32_t bits = kn_bits_of_f32(x), size = bits & 0x7fffffffU;
#if KN_HAS_FLOAT8_INSTRUCTIONS
    uint16_t rounded;
    asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(rounded) : "f"(0.0f), "f"(kn_f32_of_bits(size)));
#else
    const uint32_t rounded = kn_float8_rounded(size, 2, 15);
#endif
    const uint32_t beyond = kn_float8_choose(size > 0x7f800000U, 0x7e, 0x7c);
    return (uint8_t)(kn_float8_choose(size >= kn_bits_of_f32(61440.0F), beyond, rounded) |
                     (bits >> 24 & 0x80));
}

KN_INLINE float kn_f32_from_e4m3_bits(uint8_t bits) {
    const uint32_t size = bits & 0x7fU;
#if KN_HAS_FLOAT8_INSTRUCTIONS
    uint32_t finite;
    asm("{ .reg .b32 pair; .reg .b16 low, high; cvt.rn.f16x2.e4m3x2 pair, %1; mov.b32 {low, high}, pair;"
        " cvt.f32.f16 %0, low; }"
        : "=r"(finite)
        : "h"((uint16_t)size));
#else
    const uint32_t finite = kn_float8_widened(size, 3, 7);
#endif
    return kn_f32_of_bits(kn_float8_choose(size == 0x7f, 0x7fc00000U, finite) | (bits & 0x80U) << 24);
}

KN_INLINE float kn_f32_from_e5m2_bits(uint8_t bits) {
    const uint32_t size = bits & 0x7fU;
#ifdef __CUDA_ARCH__
    uint32_t number; /* these bits are the upper half of a float16's */
    asm("cvt.f32.f16 %0, %1;" : "=r"(number) : "h"((uint16_t)(size << 8)));
#else
    const uint32_t number = kn_float8_choose(size == 0x7c, 0x7f800000U, kn_float8_widened(size, 2, 15));
#endif
    return kn_f32_of_bits(kn_float8_choose(size > 0x7c, 0x7fc00000U, number) | (bits & 0x80U) << 24);
}

#endif
