/* A sparse matrix's handle, in a capsule. kiln.sparse.csr_array holds one. */
#ifndef KILN_PYTHON_SPARSE_H
#define KILN_PYTHON_SPARSE_H

#include "array.h"

/* Takes the handle over. A failed one raises its error. */
PyObject *capsule_from(kn_sparse *matrix);
/* Makes a call without the GIL, and returns its result in a capsule. */
#define RETURN_MATRIX(call)           \
    do {                              \
        kn_sparse *result;            \
        WITHOUT_GIL(result = (call)); \
        return capsule_from(result);  \
    } while (0)

/* A converter to a handle that lasts as long as the capsule. */
int to_matrix(PyObject *capsule, kn_sparse **matrix);

#endif
