/* Windows that slide along an axis, for convolution and pooling. */
#ifndef KILN_NN_SLIDING_H
#define KILN_NN_SLIDING_H

#include "nn/operands.h"

enum { MOST_SPATIAL_AXES = 3 };

/* Tap j of window i lies at i * stride + j * dilation - padding. */
typedef struct sliding {
    int64_t taps, stride, dilation, padding, windows;
} sliding;

static inline int64_t window_span(const sliding *s) { return (s->taps - 1) * s->dilation + 1; }
static inline int64_t covered_extent(const sliding *s) {
    return (s->windows - 1) * s->stride + window_span(s);
}

/* An option along one of `dims` axes, given once for all, for each, or not at all. It is in [least, 2^30]. */
int64_t option_along(call *c, const char *name, int count, const int64_t *values, int axis, int dims,
                     int64_t least, int64_t fallback);
/* Fails the call unless a window fits the padded extent. */
void check_window_fits(call *c, const sliding *s, int64_t padded_extent);

/* x, padded with a weak scalar or cut so that it holds just the windows. The next two take that. */
node *fitted_to_windows(call *c, node *x, int axis, const sliding *s, node *filler);
/* One tap of each window. */
node *tap_of_windows(call *c, node *x, int axis, const sliding *s, int64_t tap);
/* The axis becomes two, of taps and of windows. */
node *taps_of_windows(call *c, node *x, int axis, const sliding *s);

/* The same for any table of positions, which has those two axes. Those out of range are clamped. */
node *gathered_by_table(call *c, node *x, int axis, node *table);

#endif
