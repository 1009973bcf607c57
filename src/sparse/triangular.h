/* What the kernels that solve triangular systems are told. kernels/sparse_triangular.cu has the same words.
 */
#ifndef KILN_SPARSE_TRIANGULAR_H
#define KILN_SPARSE_TRIANGULAR_H

#include "backends/backend.h"

/* The state is two int64, at first -1: a counter for the kernel's own use, and the first row with a zero on
 * the diagonal. */
enum { SOLVE_STARTS, SOLVE_COLUMNS, SOLVE_VALUES, SOLVE_B, SOLVE_STATE, SOLVE_X, SOLVE_BUFFERS };

typedef struct solve_words {
    int64_t rows, k, upper, unit_diagonal;
    int64_t width, strips, systems; /* a system is a strip of `width` of one right-hand side's k columns */
    int64_t values_step, dtype, is_wide;
} solve_words;

/* A task is a system. */
extern backend_kernel triangular_on_host;

#endif
