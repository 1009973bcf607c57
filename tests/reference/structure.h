/* The reference's operations along an axis: gathers, joins, scans, sorts and products. */
#ifndef KILN_TESTS_REFERENCE_STRUCTURE_H
#define KILN_TESTS_REFERENCE_STRUCTURE_H

#include "reference/dense.h"

#include <kiln/assemble.h>

/* A negative position counts from the end. */
dense dense_take(const dense *x, const dense *positions, int axis);
/* The positions have x's shape, except along the axis. */
dense dense_take_along(const dense *x, const dense *positions, int axis);

dense dense_concat(const dense *const *pieces, int count, int axis);
dense dense_roll(const dense *x, int64_t shift, int axis);
dense dense_pad(const dense *x, int axis, const int64_t widths[2], kn_pad_mode mode, number constant);

/* A running SUM or PROD. Floats accumulate in long double. */
dense dense_scan(reduction r, const dense *x, int axis);
/* Stable, with NaN as the greatest. The type is not complex. */
dense dense_argsort(const dense *x, int axis, bool descending);
/* Any array of rows times a matrix of its type. Floats accumulate in long double. */
dense dense_matmul(const dense *rows, const dense *matrix);

#endif
