/* Views: the same elements in another arrangement, at no cost. A negative axis counts from the end. */
#ifndef KILN_VIEW_H
#define KILN_VIEW_H

#include <kiln/base.h>

/* The elements in row-major order under a new shape, in which one extent may be -1. */
KN_API kn_array *kn_reshape(kn_scope *scope, kn_array *x, int ndim, const int64_t *shape);

/* Axis i of the result is axis axes[i] of x. NULL reverses the axes. */
KN_API kn_array *kn_permute_dims(kn_scope *scope, kn_array *x, int count, const int64_t *axes);

/* Swaps the last two axes. */
KN_API kn_array *kn_matrix_transpose(kn_scope *scope, kn_array *x);

/* Moves axis source[i] to destination[i], and keeps the order of the others. */
KN_API kn_array *kn_moveaxis(kn_scope *scope, kn_array *x, int count, const int64_t *source,
                             const int64_t *destination);

/* Repeats x along new leading axes and along its axes of extent 1. */
KN_API kn_array *kn_broadcast_to(kn_scope *scope, kn_array *x, int ndim, const int64_t *shape);

/* Reverses the elements along these axes; NULL means all. */
KN_API kn_array *kn_flip(kn_scope *scope, kn_array *x, int count, const int64_t *axes);

/* Drops these axes, which must have extent 1; NULL means all that have. */
KN_API kn_array *kn_squeeze(kn_scope *scope, kn_array *x, int count, const int64_t *axes);

/* Inserts axes of extent 1, at these positions of the result. */
KN_API kn_array *kn_expand_dims(kn_scope *scope, kn_array *x, int count, const int64_t *axes);

/* A diagonal of the last two axes, above the main one if `offset` is positive. */
KN_API kn_array *kn_diagonal(kn_scope *scope, kn_array *x, int64_t offset);

/* Every window of widths[i] elements along axes[i], which may repeat; NULL means each axis in turn. Those
 * axes count the windows, and a new last axis for each width runs through a window. */
KN_API kn_array *kn_sliding_window_view(kn_scope *scope, kn_array *x, int count, const int64_t *widths,
                                        const int64_t *axes);

#endif
