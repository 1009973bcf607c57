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
sparse matrix_to_save(call *c, kn_sparse *matrix);

#endif
