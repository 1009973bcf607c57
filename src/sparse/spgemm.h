/* The product of two sparse matrices, on each kind of device. */
#ifndef KILN_SPARSE_SPGEMM_H
#define KILN_SPARSE_SPGEMM_H

#include "sparse/batch.h"

typedef struct csr {
    node *starts, *columns, *values;
} csr;

/* Both operands have entries, and values of one type: int64, or a float or complex type of 32 or 64 bits. */
typedef struct spgemm {
    kn_device *device; /* that the result is for */
    int64_t rows, columns;
    shape batch; /* each operand has all of it, or is one matrix */
    csr a, b, result;
    node *result_rows; /* each entry's, if that came for free */
} spgemm;

/* Fails the call unless the device can hold a result of so many entries. */
bool product_fits(call *c, const spgemm *job, kn_device *device, int64_t entries);

void spgemm_on_host(call *c, spgemm *job);

#endif
