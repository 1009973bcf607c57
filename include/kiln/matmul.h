/* Matrix products, other contractions, and diagonal matrices. */
#ifndef KILN_MATMUL_H
#define KILN_MATMUL_H

#include <kiln/base.h>

typedef struct kn_matmul_options {
    size_t size KN_ZERO;
    /* Lets a CUDA GPU round float32 factors to 10 bits of fraction, for its tensor cores. */
    bool tf32 KN_ZERO;
} kn_matmul_options;
#define KN_MATMUL(...) KN_OPTIONS(kn_matmul_options, __VA_ARGS__)

/* The product of the matrices in the last two axes; the other axes broadcast. A vector counts as a row on the
 * left and as a column on the right, and that axis is dropped from the result.
 *
 * It is lazy: a slice, a diagonal or an element of it computes only itself, and may then differ by rounding
 * from the same entries of the whole product. */
KN_API kn_array *kn_matmul(kn_scope *scope, kn_array *a, kn_array *b, const kn_matmul_options *options);

/* The same with a result of that type, such as int32 from int8, float32 from bfloat16, or bfloat16 from
 * float8. It may not be of a lower kind than the factors, as an integer is than a float. Floats are summed in
 * at least float32, and rounded once. Narrow factors are read as they lie wherever a library can do so. */
KN_API kn_array *kn_matmul_as(kn_scope *scope, kn_array *a, kn_array *b, kn_dtype dtype,
                              const kn_matmul_options *options);

/* Sums the products over axis a_axes[i] of a and b_axes[i] of b, which have one extent. The result has a's
 * other axes and then b's. If both lists are NULL, they are a's last `count` axes and b's first. */
KN_API kn_array *kn_tensordot(kn_scope *scope, kn_array *a, kn_array *b, int count, const int64_t *a_axes,
                              const int64_t *b_axes, const kn_matmul_options *options);

/* The sum of conj(a) * b along an axis of each, in which they have one extent; the other axes broadcast. */
KN_API kn_array *kn_vecdot(kn_scope *scope, kn_array *a, kn_array *b, int64_t axis);

/* A sum of products of up to 64 operands, in NumPy's notation: "ij,jk->ik", "...ii->...i", "bi,ij,bj".
 * Operands are taken two at a time, in an order chosen from their shapes to save arithmetic. */
KN_API kn_array *kn_einsum(kn_scope *scope, const char *subscripts, int count, kn_array *const *operands,
                           const kn_matmul_options *options);

/* The reverse of kn_diagonal: square matrices of zeros, with x's last axis on a diagonal, which is above the
 * main one if `offset` is positive. It is lazy, so the zeros take no memory. */
KN_API kn_array *kn_diagonal_matrix(kn_scope *scope, kn_array *x, int64_t offset);

/* The Kronecker product: a block for each element of a, which is that element times b. */
KN_API kn_array *kn_kron(kn_scope *scope, kn_array *a, kn_array *b);

#endif
