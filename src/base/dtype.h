/* Facts about element types, and single values of any type. */
#ifndef KILN_BASE_DTYPE_H
#define KILN_BASE_DTYPE_H

#include <kiln/base.h>
#include <string.h>

enum { DTYPE_LIMIT = KN_FLOAT8_E5M2 + 1 };

typedef struct complex64 {
    float re, im;
} complex64;

typedef struct complex128 {
    double re, im;
} complex128;

/* One element, in the first bytes; the rest are zero. */
typedef union scalar {
    int64_t words[2];
    uint8_t u8;
    int64_t i64;
    uint64_t u64;
    double f64;
    complex128 c128;
} scalar;

/* The numbers are those of real floats. */
typedef struct dtype_traits {
    const char *name;
    int digits; /* binary, with the leading one */
    double largest;
    uint64_t top_bits; /* infinity's, or else the largest number's: any greater magnitude is a NaN */
} dtype_traits;

extern const dtype_traits dtype_table[DTYPE_LIMIT];

/* In the order of promotion. */
typedef enum dtype_kind { KIND_BOOL, KIND_INTEGER, KIND_REAL, KIND_COMPLEX } dtype_kind;

static inline bool dtype_is_valid(kn_dtype t) { return t >= KN_BOOL && t <= KN_FLOAT8_E5M2; }
static inline bool dtype_is_signed(kn_dtype t) { return t >= KN_INT8 && t <= KN_INT64; }
static inline bool dtype_is_unsigned(kn_dtype t) { return t >= KN_UINT8 && t <= KN_UINT64; }
static inline bool dtype_is_half(kn_dtype t) { return t == KN_FLOAT16 || t == KN_BFLOAT16; }
static inline bool dtype_is_float8(kn_dtype t) { return t == KN_FLOAT8_E4M3FN || t == KN_FLOAT8_E5M2; }
/* Floats of 8 and 16 bits, which are worked on in float32. */
static inline bool dtype_is_narrow(kn_dtype t) { return dtype_is_half(t) || dtype_is_float8(t); }
static inline kn_dtype dtype_worked_in(kn_dtype t) { return dtype_is_narrow(t) ? KN_FLOAT32 : t; }
static inline bool dtype_is_complex(kn_dtype t) { return t == KN_COMPLEX64 || t == KN_COMPLEX128; }
static inline bool dtype_is_exact(kn_dtype t) { return t <= KN_UINT64; }

static inline dtype_kind dtype_kind_of(kn_dtype t) {
    if (dtype_is_exact(t)) return t == KN_BOOL ? KIND_BOOL : KIND_INTEGER;
    return dtype_is_complex(t) ? KIND_COMPLEX : KIND_REAL;
}

static inline int dtype_bytes(kn_dtype t) {
    static const uint8_t sizes[DTYPE_LIMIT] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16, 1, 1};
    return sizes[t];
}

/* A copy of a size that the compiler knows takes no call. */
static inline void copy_element(void *to, const void *from, kn_dtype t) {
    if (dtype_bytes(t) == 8) memcpy(to, from, 8);
    else if (dtype_bytes(t) == 4) memcpy(to, from, 4);
    else if (dtype_bytes(t) == 1) memcpy(to, from, 1);
    else memcpy(to, from, (size_t)dtype_bytes(t));
}

static inline scalar scalar_at(const void *element, kn_dtype t) {
    scalar value = {{0}};
    copy_element(&value, element, t);
    return value;
}

/* The type of a complex number's parts; any other type itself. */
kn_dtype dtype_part(kn_dtype t);
/* The smallest float type that holds t's values; a float or complex type itself. */
kn_dtype dtype_as_float(kn_dtype t);
/* The next wider float or complex type, or KN_DEFAULT_DTYPE. */
kn_dtype dtype_widened(kn_dtype t);
/* What an array of type `strong` and a weak scalar promote to. */
kn_dtype dtype_with_weak(kn_dtype strong, kn_dtype weak);

/* The limits of an integer type. */
int64_t dtype_lowest(kn_dtype t);
uint64_t dtype_highest(kn_dtype t);

#endif
