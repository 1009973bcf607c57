/* Reading and writing at positions that are data. A negative position counts from the end. A read out of
 * range fails the result and all that is computed from it, with KN_ERROR_INDEX when it is read. For a write,
 * see kn_assign. */
#ifndef KILN_GATHER_H
#define KILN_GATHER_H

#include <kiln/index.h>

/* x's elements at these positions along an axis, which the positions' own axes replace. */
KN_API kn_array *kn_take(kn_scope *scope, kn_array *x, kn_array *indices, int64_t axis);

/* Each element of `indices`, which has as many dimensions as x, picks from its own line along the axis. */
KN_API kn_array *kn_take_along_axis(kn_scope *scope, kn_array *x, kn_array *indices, int64_t axis);

typedef enum kn_scatter_op {
    KN_SCATTER_SET = 0, /* the last of several values for one element wins */
    KN_SCATTER_ADD = 1,
    KN_SCATTER_MIN = 2,
    KN_SCATTER_MAX = 3
} kn_scatter_op;

/* Combines the values into x[subscripts], as NumPy's add.at does: an element that is named twice takes both.
 * The values are converted to x's type first. The result is the same on every run. Otherwise it is like
 * kn_assign. A GPU's sum of floats is accurate relative to its largest term, whatever their order. */
KN_API kn_status kn_scatter(kn_array *x, kn_scatter_op op, int count, const kn_subscript *subscripts,
                            kn_array *values);

#endif
