/* Sparse matrices.
 *
 * A matrix never changes. Its pattern lists the stored entries row by row, by rising column, each once; it is
 * checked when it is built, and shared, with its analysis, by the matrices that come from it. Its values are
 * an ordinary lazy array of shape (..., entries), whose leading axes are a batch over the one pattern.
 * Batches broadcast against those of dense operands.
 *
 * Ownership and failure are as for arrays: a result belongs to the scope, and is never NULL. The products are
 * lazy, except kn_spgemm, and give the same bits on every run. 16-bit floats accumulate in float32. */
#ifndef KILN_SPARSE_H
#define KILN_SPARSE_H

#include <kiln/linalg.h>

typedef struct kn_sparse kn_sparse;

/* Adds a reference and returns the matrix. NULL is allowed. */
KN_API kn_sparse *kn_sparse_retain(kn_sparse *matrix);
/* Drops a reference that the caller owns. NULL is allowed. */
KN_API void kn_sparse_release(kn_sparse *matrix);
/* Retains the matrix, releases *slot, and stores the matrix there. */
KN_API void kn_sparse_set(kn_sparse **slot, kn_sparse *matrix);

/* The error that the matrix carries, or KN_OK. */
KN_API kn_status kn_sparse_status(const kn_sparse *matrix);
/* Its message, or "". */
KN_API const char *kn_sparse_message(const kn_sparse *matrix);

/* The number of rows. This and the next two give 0 for a failed matrix. */
KN_API int64_t kn_sparse_row_count(const kn_sparse *matrix);
/* The number of columns. */
KN_API int64_t kn_sparse_column_count(const kn_sparse *matrix);
/* The number of stored entries. */
KN_API int64_t kn_sparse_entry_count(const kn_sparse *matrix);

/* Each field that is not NULL gets an int64 vector. */
typedef struct kn_sparse_options {
    size_t size KN_ZERO;
    /* For each stored entry, the first given one that went into it: taking from the caller's edge weights at
     * these positions puts them in the matrix's order. */
    kn_array **order KN_ZERO;
    kn_array **inverse_order KN_ZERO; /* for each given entry, the stored one that it went into */
} kn_sparse_options;
#define KN_SPARSE(...) KN_OPTIONS(kn_sparse_options, __VA_ARGS__)

/* Builds a matrix from each entry's row and column. Indices are vectors of any integer type, and are copied.
 * Entries may come in any order, and duplicates are added up. `values` has shape (..., entries) or is a
 * scalar. It waits for the check of the indices. */
KN_API kn_sparse *kn_sparse_from_coo(kn_scope *scope, int64_t rows, int64_t columns, kn_array *row_indices,
                                     kn_array *column_indices, kn_array *values,
                                     const kn_sparse_options *options);

/* The same, where row r has the entries from row_starts[r] up to row_starts[r + 1]. */
KN_API kn_sparse *kn_sparse_from_csr(kn_scope *scope, int64_t rows, int64_t columns, kn_array *row_starts,
                                     kn_array *column_indices, kn_array *values,
                                     const kn_sparse_options *options);

/* The same, column by column. */
KN_API kn_sparse *kn_sparse_from_csc(kn_scope *scope, int64_t rows, int64_t columns, kn_array *column_starts,
                                     kn_array *row_indices, kn_array *values,
                                     const kn_sparse_options *options);

/* The nonzero elements of x's last two axes. In a batch, those that are nonzero in any of its matrices. */
KN_API kn_sparse *kn_sparse_from_dense(kn_scope *scope, kn_array *x);

/* The same pattern with other values, of shape (..., entries) or a scalar. Nothing is checked again. */
KN_API kn_sparse *kn_sparse_with_values(kn_scope *scope, kn_sparse *matrix, kn_array *values);

/* The matrix on another device. */
KN_API kn_sparse *kn_sparse_to_device(kn_scope *scope, kn_sparse *matrix, kn_device *device);

/* The transpose, whose pattern is worked out once. Its CSR arrays are the matrix's CSC arrays. */
KN_API kn_sparse *kn_sparse_transpose(kn_scope *scope, kn_sparse *matrix);

/* The values, of shape (..., entries). They also tell the matrix's type and device. */
KN_API kn_array *kn_sparse_values(kn_scope *scope, kn_sparse *matrix);

/* Each entry's row. This and the next two are int32 where that holds the numbers of rows, columns and
 * entries, else int64. */
KN_API kn_array *kn_sparse_row_indices(kn_scope *scope, kn_sparse *matrix);
/* Each entry's column. */
KN_API kn_array *kn_sparse_column_indices(kn_scope *scope, kn_sparse *matrix);
/* Where each row starts, with the number of entries last. */
KN_API kn_array *kn_sparse_row_starts(kn_scope *scope, kn_sparse *matrix);

/* An array of shape (..., rows, columns), with 0 where nothing is stored. */
KN_API kn_array *kn_sparse_to_dense(kn_scope *scope, kn_sparse *matrix);

/* The elements (i, i + offset), with 0 where nothing is stored. */
KN_API kn_array *kn_sparse_diagonal(kn_scope *scope, kn_sparse *matrix, int64_t offset);

/* How a row's terms are combined. Only stored entries count, and a row with none gives 0. */
typedef enum kn_sparse_reduction {
    KN_SPARSE_SUM = 0,
    KN_SPARSE_MEAN = 1, /* bools and integers give float64 */
    KN_SPARSE_MAX = 2,  /* NaN if there is one */
    KN_SPARSE_MIN = 3
} kn_sparse_reduction;

/* Each row's values combined, in shape (..., rows). Types are as for kn_sum, kn_mean and kn_max. */
KN_API kn_array *kn_sparse_reduce_rows(kn_scope *scope, kn_sparse *matrix, kn_sparse_reduction reduction);

typedef enum kn_sparse_algorithm {
    KN_SPARSE_DEFAULT = 0, /* Kiln's kernels, chosen from the pattern and the operands' width */
    KN_SPARSE_VENDOR = 1   /* cuSPARSE, on CUDA only. It only sums, and its bits may vary */
} kn_sparse_algorithm;

/* "default" or "vendor"; "unknown" for any other value. */
KN_API const char *kn_sparse_algorithm_name(kn_sparse_algorithm algorithm);

/* The result is alpha * product + beta * addend. Where beta is 0 the addend is ignored, even a NaN. */
typedef struct kn_spmm_options {
    size_t size KN_ZERO;
    kn_array *alpha KN_ZERO;  /* a scalar; NULL means 1 */
    kn_array *beta KN_ZERO;   /* a scalar; NULL means 1 */
    kn_array *addend KN_ZERO; /* NULL means none */
    kn_sparse_reduction reduction KN_ZERO;
    kn_sparse_algorithm algorithm KN_ZERO;
} kn_spmm_options;
#define KN_SPMM(...) KN_OPTIONS(kn_spmm_options, __VA_ARGS__)

/* matrix @ x, for x of shape (..., columns, k). */
KN_API kn_array *kn_spmm(kn_scope *scope, kn_sparse *matrix, kn_array *x, const kn_spmm_options *options);

/* The same for vectors: x has shape (..., columns). */
KN_API kn_array *kn_spmv(kn_scope *scope, kn_sparse *matrix, kn_array *x, const kn_spmm_options *options);

typedef struct kn_sddmm_options {
    size_t size KN_ZERO;
    kn_array *alpha KN_ZERO; /* a scalar; NULL means 1 */
    kn_array *beta KN_ZERO;  /* a scalar; NULL means 0, and where it is 0 the old values are ignored */
    kn_sparse_algorithm algorithm KN_ZERO;
} kn_sddmm_options;
#define KN_SDDMM(...) KN_OPTIONS(kn_sddmm_options, __VA_ARGS__)

/* alpha * (a @ b) + beta * matrix, at the stored entries alone, for a of shape (..., rows, k) and b of shape
 * (..., k, columns). A stored 0 counts like any other entry. The matrix's type and batch take part only
 * through beta. Either operand may be a transposed view; b is read in place if it is the transpose of a
 * row-major array, and otherwise copied first. */
KN_API kn_sparse *kn_sddmm(kn_scope *scope, kn_sparse *matrix, kn_array *a, kn_array *b,
                           const kn_sddmm_options *options);

/* a @ b. An entry is stored wherever two stored entries meet, even if its sum is 0. It waits for their
 * number, and fails with KN_ERROR_MEMORY, before allocating, if the device could not hold so many. */
KN_API kn_sparse *kn_spgemm(kn_scope *scope, kn_sparse *a, kn_sparse *b);

/* The x for which triangle @ x = b, where b is a vector or has shape (..., rows, k). Entries across the
 * diagonal are ignored. Bools and integers give float64. Unless the diagonal is a unit one it waits, and a
 * zero there is KN_ERROR_LINALG. */
KN_API kn_array *kn_sparse_solve_triangular(kn_scope *scope, kn_sparse *matrix, kn_array *b,
                                            const kn_triangle_options *options);

/* The softmax of each row's stored values. */
KN_API kn_sparse *kn_sparse_softmax(kn_scope *scope, kn_sparse *matrix);

typedef struct kn_sparse_attention_options {
    size_t size KN_ZERO;
    kn_array *scale KN_ZERO; /* a scalar; NULL means 1 / sqrt(d) */
} kn_sparse_attention_options;
#define KN_SPARSE_ATTENTION(...) KN_OPTIONS(kn_sparse_attention_options, __VA_ARGS__)

/* softmax(scale * q @ k.T) @ v over the mask's stored entries, whose values are ignored. q has shape
 * (..., rows, d), k (..., columns, d) and v (..., columns, e). A row with no entries gives zeros. Nothing is
 * stored for each entry. */
KN_API kn_array *kn_sparse_attention(kn_scope *scope, kn_sparse *mask, kn_array *q, kn_array *k, kn_array *v,
                                     const kn_sparse_attention_options *options);

/* From a loss's gradient with respect to that result, its gradients with respect to q, k and v, each in its
 * operand's shape. Any of the three may be NULL if it is not wanted. A failure is also carried by each. */
KN_API kn_status kn_sparse_attention_backward(kn_scope *scope, kn_sparse *mask, kn_array *q, kn_array *k,
                                              kn_array *v, kn_array *result_gradient, kn_array **q_gradient,
                                              kn_array **k_gradient, kn_array **v_gradient,
                                              const kn_sparse_attention_options *options);

#endif
