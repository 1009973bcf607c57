/* Sparse matrices in files: Matrix Market, plain or gzipped, and the .npz files of scipy.sparse.save_npz.
 *
 * Failures are as in <kiln/io.h>, and saving is atomic in the same way. A batch cannot be saved. */
#ifndef KILN_SPARSE_IO_H
#define KILN_SPARSE_IO_H

#include <kiln/io.h>
#include <kiln/sparse.h>

/* Reads a file of either kind onto a device; the contents decide which. Duplicates are added up, and stored
 * zeros stay. A vector becomes one column.
 *
 * Matrix Market gives float64 (a pattern's values are 1), complex128, int64 or uint64, with both triangles of
 * a symmetric matrix and every element of an array. A malformed file is KN_ERROR_FORMAT, with its line. */
KN_API kn_sparse *kn_sparse_load(kn_scope *scope, kn_device *device, const char *path);

typedef enum kn_mtx_symmetry {
    KN_MTX_GENERAL = 0,
    KN_MTX_SYMMETRIC = 1,
    KN_MTX_SKEW_SYMMETRIC = 2,
    KN_MTX_HERMITIAN = 3
} kn_mtx_symmetry;

typedef struct kn_save_mtx_options {
    size_t size KN_ZERO;
    /* Only the lower triangle is written. It is KN_ERROR_VALUE if the rest does not follow from it. */
    kn_mtx_symmetry symmetry KN_ZERO;
    bool pattern KN_ZERO;        /* write the positions without the values */
    bool dense KN_ZERO;          /* write every element, in the "array" layout */
    const char *comment KN_ZERO; /* any number of lines */
} kn_save_mtx_options;
#define KN_SAVE_MTX(...) KN_OPTIONS(kn_save_mtx_options, __VA_ARGS__)

/* Writes a Matrix Market file, gzipped if the path ends with ".gz". Every value reads back exactly. */
KN_API kn_status kn_sparse_save_mtx(const char *path, kn_sparse *matrix, const kn_save_mtx_options *options);

/* Writes a file that scipy.sparse.load_npz reads as a csr_array. SciPy has no 16-bit floats, so those are
 * saved as float32. */
KN_API kn_status kn_sparse_save_npz(const char *path, kn_sparse *matrix, const kn_save_npz_options *options);

#endif
