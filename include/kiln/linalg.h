/* Dense linear algebra. The matrices are in the last two axes, and the other axes make a stack of them.
 *
 * Bools and integers are factorised as float64, and 16-bit floats as float32. A function that can fail on its
 * values waits, and its KN_ERROR_LINALG names the first matrix at fault; the others are lazy. On OpenCL,
 * factorisations run on the CPU when they are called, and count among the device's host_fallbacks.
 *
 * A function with several results stores them through pointers, of which any may be NULL. They belong to the
 * scope, and carry the failure if there is one. */
#ifndef KILN_LINALG_H
#define KILN_LINALG_H

#include <kiln/reduce.h>

typedef struct kn_triangle_options {
    size_t size KN_ZERO;
    bool upper KN_ZERO;         /* the triangle that is read; the other may hold anything */
    bool unit_diagonal KN_ZERO; /* kn_solve_triangular takes the diagonal for ones */
} kn_triangle_options;
#define KN_TRIANGLE(...) KN_OPTIONS(kn_triangle_options, __VA_ARGS__)

/* Factorisations */

/* The lower triangular L with x = L L^H, or the upper U with x = U^H U. Fails unless x is positive definite.
 */
KN_API kn_array *kn_cholesky(kn_scope *scope, kn_array *x, const kn_triangle_options *options);

typedef struct kn_lu_options {
    size_t size KN_ZERO;
    bool p_indices KN_ZERO; /* p is an int64 vector instead: row i of x is row p[i] of l u */
} kn_lu_options;
#define KN_LU(...) KN_OPTIONS(kn_lu_options, __VA_ARGS__)

/* x = p l u, by partial pivoting. x may be rectangular or singular, and l has a unit diagonal. */
KN_API kn_status kn_lu(kn_scope *scope, kn_array *x, kn_array **p, kn_array **l, kn_array **u,
                       const kn_lu_options *options);

typedef struct kn_qr_options {
    size_t size KN_ZERO;
    bool complete KN_ZERO; /* q is square, and not just min(m, n) columns */
} kn_qr_options;
#define KN_QR(...) KN_OPTIONS(kn_qr_options, __VA_ARGS__)

/* x = q r, with orthonormal columns in q, and r upper triangular. */
KN_API kn_status kn_qr(kn_scope *scope, kn_array *x, kn_array **q, kn_array **r,
                       const kn_qr_options *options);

/* Spectra. These fail on a matrix that holds a NaN or an infinity. */

typedef struct kn_svd_options {
    size_t size KN_ZERO;
    bool reduced KN_ZERO; /* u has just min(m, n) columns, and vh as many rows; otherwise both are square */
} kn_svd_options;
#define KN_SVD(...) KN_OPTIONS(kn_svd_options, __VA_ARGS__)

/* x = u diag(values) vh, with the singular values in descending order. */
KN_API kn_status kn_svd(kn_scope *scope, kn_array *x, kn_array **u, kn_array **values, kn_array **vh,
                        const kn_svd_options *options);
/* Those values alone. */
KN_API kn_array *kn_svdvals(kn_scope *scope, kn_array *x);

/* A Hermitian matrix's eigenvalues, in ascending order, and its orthonormal eigenvectors, as columns. */
KN_API kn_status kn_eigh(kn_scope *scope, kn_array *x, kn_array **values, kn_array **vectors,
                         const kn_triangle_options *options);
/* Those values alone. */
KN_API kn_array *kn_eigvalsh(kn_scope *scope, kn_array *x, const kn_triangle_options *options);

/* A square matrix's eigenvalues, in no order, and its right eigenvectors, as unit columns. Both are complex.
 */
KN_API kn_status kn_eig(kn_scope *scope, kn_array *x, kn_array **values, kn_array **vectors);
/* Those values alone. */
KN_API kn_array *kn_eigvals(kn_scope *scope, kn_array *x);

/* Equations. b is one vector, or else matrices whose stack broadcasts with a's. */

/* The x with a x = b. Fails if elimination finds a pivot of exactly 0. */
KN_API kn_array *kn_solve(kn_scope *scope, kn_array *a, kn_array *b);
/* The same for a triangular a. With no options it reads the lower triangle, and fails on a matrix that has
 * elements above the diagonal and none below. */
KN_API kn_array *kn_solve_triangular(kn_scope *scope, kn_array *a, kn_array *b,
                                     const kn_triangle_options *options);
/* The inverse. Fails as kn_solve does. */
KN_API kn_array *kn_inv(kn_scope *scope, kn_array *x);
/* The determinant. */
KN_API kn_array *kn_det(kn_scope *scope, kn_array *x);
/* Its sign, which is 0 or of magnitude 1, and the logarithm of its magnitude. */
KN_API kn_status kn_slogdet(kn_scope *scope, kn_array *x, kn_array **sign, kn_array **logarithm);

/* Through the SVD. A singular value counts as 0 unless it is over `rtol` times the largest. That broadcasts
 * to the stack; NULL means max(m, n) times the precision that the SVD is computed in. */

/* How many singular values count, as int64. */
KN_API kn_array *kn_matrix_rank(kn_scope *scope, kn_array *x, kn_array *rtol);
/* The pseudo-inverse. */
KN_API kn_array *kn_pinv(kn_scope *scope, kn_array *x, kn_array *rtol);

typedef struct kn_lstsq_options {
    size_t size KN_ZERO;
    kn_array *rtol KN_ZERO;
    kn_array **residuals KN_ZERO; /* gets the squared length of each column of b - a x */
    kn_array **rank KN_ZERO;
    kn_array **singular_values KN_ZERO;
} kn_lstsq_options;
#define KN_LSTSQ(...) KN_OPTIONS(kn_lstsq_options, __VA_ARGS__)

/* The shortest of the x that bring a x closest to b. */
KN_API kn_array *kn_lstsq(kn_scope *scope, kn_array *a, kn_array *b, const kn_lstsq_options *options);

/* Norms and products. These are lazy, except where they need singular values or an inverse. */

/* sum(abs(x) ** order) ** (1 / order) over the axes. 0 counts the nonzero elements, and INFINITY and
 * -INFINITY give the greatest and the least magnitude. It overflows or underflows only if the norm itself
 * does. */
KN_API kn_array *kn_vector_norm(kn_scope *scope, kn_array *x, double order, const kn_reduce_options *options);

typedef enum kn_norm {
    KN_NORM_FROBENIUS = 0,
    KN_NORM_NUCLEAR = 1, /* the sum of the singular values */
    KN_NORM_1 = 2,       /* the greatest sum of a column's magnitudes */
    KN_NORM_2 = 3,       /* the greatest singular value */
    KN_NORM_INF = 4,     /* the greatest sum of a row's magnitudes */
    KN_NORM_MINUS_1 = 5, /* these three take the least instead */
    KN_NORM_MINUS_2 = 6,
    KN_NORM_MINUS_INF = 7
} kn_norm;

/* Each matrix's norm. */
KN_API kn_array *kn_matrix_norm(kn_scope *scope, kn_array *x, kn_norm norm);

/* The sum of kn_diagonal's elements. Types are as for kn_sum. */
KN_API kn_array *kn_trace(kn_scope *scope, kn_array *x, int64_t offset, kn_dtype dtype);
/* The product of that many factors x, or of its inverse if the exponent is negative. */
KN_API kn_array *kn_matrix_power(kn_scope *scope, kn_array *x, int64_t exponent);
/* Each element of one vector times each of another. */
KN_API kn_array *kn_outer(kn_scope *scope, kn_array *a, kn_array *b);
/* The cross product along an axis of extent 3 in both; the others broadcast. */
KN_API kn_array *kn_cross(kn_scope *scope, kn_array *a, kn_array *b, int64_t axis);

#endif
