/* Matrix products. */
#ifndef KILN_MATMUL_H
#define KILN_MATMUL_H

#include <kiln/base.h>

typedef struct kn_matmul_options {
    size_t size KN_ZERO;
    bool tf32
        KN_ZERO; /* lets a CUDA GPU round float32 factors to 10 bits of fraction, for its tensor cores */
} kn_matmul_options;

/* The product of the matrices in the last two axes; the other axes broadcast. A vector counts as a row on the
 * left and as a column on the right, and that axis is dropped from the result.
 *
 * It is lazy: a slice, a diagonal or an element of it computes only itself, and may then differ by rounding
 * from the same entries of the whole product. */
KN_API kn_array *kn_matmul(kn_scope *scope, kn_array *a, kn_array *b, const kn_matmul_options *options);

#endif
