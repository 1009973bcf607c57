/* A block of a matrix product, for one thread. */
#ifndef KILN_BACKENDS_CPU_LOOPS_PRODUCT_H
#define KILN_BACKENDS_CPU_LOOPS_PRODUCT_H

#include "base/dtype.h"

/* With so few rows, packing the right factor would cost more than multiplying it. */
enum { PRODUCT_FEW_ROWS = 8 };
enum { PRODUCT_REREADING = 8 };           /* the multiplications that reading an element again is worth */
enum { PRODUCT_SCRATCH_BYTES = 2 << 20 }; /* the most that the loops use */

typedef struct product_factor {
    const char *first;
    int64_t leading; /* in elements, between rows or, if it is transposed, columns */
    kn_dtype dtype;  /* the product's, or one that product_widens */
    bool is_transposed;
} product_factor;

static inline bool product_widens(kn_dtype from, kn_dtype to) {
    return to == KN_FLOAT32 && (dtype_is_narrow(from) || from == KN_INT8 || from == KN_UINT8);
}

typedef struct product_block {
    int64_t m, n, k;
    product_factor a, b;
    void *out;
    int64_t out_leading;
    bool adds; /* to what `out` holds; only for `run` */
} product_block;

/* In either function an entry's bits depend on k, and not on the block that it is in. Both are NULL without
 * fused multiply-adds. */
typedef struct product_loop {
    void (*run)(const product_block *block, void *scratch),
        (*run_few_rows)(const product_block *block, void *scratch);
    int rows, columns; /* of which a block is best a multiple */
} product_loop;

#endif
