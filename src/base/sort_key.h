/* Sort keys: unsigned integers, as wide as the elements of a real type and in the same order. */
#ifndef KILN_BASE_SORT_KEY_H
#define KILN_BASE_SORT_KEY_H

#include "base/dtype.h"

/* An element's bits are made canonical, so that equal elements have equal keys, and then flipped. These are
 * 64-bit words, to be passed to kernels as they are. */
typedef struct key_coding {
    uint64_t bytes;
    uint64_t magnitude; /* a float's bits but for the sign, which flip if it is negative; 0 for an integer */
    uint64_t infinity;  /* a greater magnitude is a NaN, whose canonical bits are `magnitude` */
    uint64_t toggle;    /* bits that always flip */
} key_coding;

static inline key_coding key_coding_of(kn_dtype dtype, bool descending) {
    const uint64_t sign = (uint64_t)1 << (8 * dtype_bytes(dtype) - 1), all = sign | (sign - 1);
    const bool is_float = !dtype_is_exact(dtype);
    return (key_coding){(uint64_t)dtype_bytes(dtype), is_float ? sign - 1 : 0, dtype_table[dtype].top_bits,
                        (is_float || dtype_is_signed(dtype) ? sign : 0) ^ (descending ? all : 0)};
}

/* The key of canonical bits. Other bits get one too, from which they can be decoded. */
static inline uint64_t key_flipped(const key_coding *coding, uint64_t bits) {
    return bits ^ (bits > coding->magnitude ? coding->magnitude : 0) ^ coding->toggle;
}

#endif
