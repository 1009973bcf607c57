/* What the readers and writers of sparse files share. These follow the rules of ops/call.h. */
#ifndef KILN_IO_SPARSE_FILES_H
#define KILN_IO_SPARSE_FILES_H

#include "io/npz.h"
#include "sparse/matrix.h"

#include <kiln/sparse_io.h>

/* Both end the call. The matrix is on the CPU. */
kn_sparse *load_mtx(call *c, kn_device *cpu, const char *path);
kn_sparse *load_sparse_npz(call *c, kn_device *cpu, const char *path);

/* The matrix, unless it has failed or is a batch. */
static inline sparse matrix_to_save(call *c, kn_sparse *matrix) {
    const sparse s = sparse_operand(c, matrix);
    if (s.pattern && s.values->shape.ndim > 1)
        call_record_failure(c, KN_ERROR_VALUE, "a file holds one matrix, not a batch with values of shape %s",
                            SHAPE_TEXT(&s.values->shape));
    return c->status == KN_OK ? s : (sparse){0};
}

#endif
