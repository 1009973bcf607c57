/* Dividing by a number that is the same for a whole launch. The host works out its magic, and kernels, after
 * their dialect, use that. */
#ifndef KILN_KERNELS_DIVISOR_H
#define KILN_KERNELS_DIVISOR_H

/* For n below 2^31, n / value is (n + (n * multiplier >> 32)) >> shift. */
typedef struct {
    uint32_t value, multiplier, shift;
} divisor;

#ifdef KN_BLOCK
/* Divides the number, and gives the remainder. */
KN_FUNCTION uint32_t take_digit(uint32_t *number, divisor base) {
    const uint32_t n = *number;
    *number = (n + KN_MULHI(n, base.multiplier)) >> base.shift;
    return n - *number * base.value;
}
#else
#include <stdint.h>

static inline divisor divisor_of(int64_t value) {
    uint32_t shift = 0;
    while (INT64_C(1) << shift < value) shift++;
    return (divisor){(uint32_t)value, (uint32_t)((UINT64_C(1) << (32 + shift)) / (uint64_t)value + 1), shift};
}
#endif

#endif
