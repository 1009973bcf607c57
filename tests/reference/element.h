/* Elements of every type on the host, in code that shares nothing with Kiln. */
#ifndef KILN_TESTS_REFERENCE_ELEMENT_H
#define KILN_TESTS_REFERENCE_ELEMENT_H

#include <kiln/base.h>

/* Holds every value of every type exactly. A real one converts to and from C's other types as usual. */
typedef long double _Complex number;

/* Of 8-bit floats, test_float8.c tries every value. */
#define FOR_EACH_DTYPE(t) for (kn_dtype t = KN_BOOL; (t) <= KN_COMPLEX128; (t)++)

static inline bool is_signed(kn_dtype t) { return t >= KN_INT8 && t <= KN_INT64; }
static inline bool is_unsigned(kn_dtype t) { return t >= KN_UINT8 && t <= KN_UINT64; }
static inline bool is_integer(kn_dtype t) { return is_signed(t) || is_unsigned(t); }
static inline bool is_exact(kn_dtype t) { return t == KN_BOOL || is_integer(t); }
static inline bool is_half(kn_dtype t) { return t == KN_FLOAT16 || t == KN_BFLOAT16; }
static inline bool is_float8(kn_dtype t) { return t == KN_FLOAT8_E4M3FN || t == KN_FLOAT8_E5M2; }
static inline bool is_real_float(kn_dtype t) { return (t >= KN_FLOAT16 && t <= KN_FLOAT64) || is_float8(t); }
static inline bool is_complex(kn_dtype t) { return t == KN_COMPLEX64 || t == KN_COMPLEX128; }

static inline number number_of(long double real, long double imaginary) {
    return __builtin_complex(real, imaginary);
}
static inline long double real_of(number x) { return __real__ x; }
static inline long double imaginary_of(number x) { return __imag__ x; }

int bits_of(kn_dtype t);
/* The type of a complex type's parts; any other type itself. */
kn_dtype part_type(kn_dtype t);
/* The finite limits of a type, or of its parts. */
long double lowest_of(kn_dtype t);
long double highest_of(kn_dtype t);
/* The gap between a floating type's values at that magnitude. */
long double spacing_at(kn_dtype t, long double x);

/* Rounds to nearest even; towards an integer type it truncates and saturates, and NaN becomes 0. */
number rounded_to(kn_dtype t, number x);
/* The integer with these low bits. */
number wrapped_to(kn_dtype t, uint64_t bits);
/* An integer modulo 2^64. */
uint64_t low_bits(number x);
/* What kn_astype promises: as rounded_to, but one integer type wraps into another. */
number cast_to(kn_dtype to, kn_dtype from, number x);

number element_get(kn_dtype t, const void *data, int64_t position);
/* Rounds as rounded_to does. */
void element_set(kn_dtype t, void *data, int64_t position, number x);

/* Whether the parts are equal, or both NaN. The two zeros count as equal. */
bool same_number(number a, number b);

#endif
