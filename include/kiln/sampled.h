/* Functions that are known by their samples: filtering, interpolating, differentiating and integrating them.
 */
#ifndef KILN_SAMPLED_H
#define KILN_SAMPLED_H

#include <kiln/base.h>

/* Which overlaps of two vectors give a result. */
typedef enum kn_overlap {
    KN_OVERLAP_FULL = 0, /* all */
    KN_OVERLAP_SAME = 1, /* the middle ones, as many as the longer vector has elements */
    KN_OVERLAP_VALID = 2 /* those in which the shorter vector lies within the longer */
} kn_overlap;

/* The convolution of two vectors that are not empty, summed term by term. */
KN_API kn_array *kn_convolve(kn_scope *scope, kn_array *a, kn_array *v, kn_overlap overlap);
/* For each shift k, the sum of a[n + k] * conj(v[n]). */
KN_API kn_array *kn_correlate(kn_scope *scope, kn_array *a, kn_array *v, kn_overlap overlap);

typedef struct kn_interp_options {
    size_t size KN_ZERO;
    kn_array *left KN_ZERO;  /* the value below the first point; by default that point's */
    kn_array *right KN_ZERO; /* and above the last */
    double period KN_ZERO;   /* unless 0, points are taken modulo this and need not ascend */
} kn_interp_options;
#define KN_INTERP(...) KN_OPTIONS(kn_interp_options, __VA_ARGS__)

/* At each x, the broken line through (points[i], values[i]), as float64 or complex128. The points must
 * ascend, which is not checked. At a point, the derivative is that of the piece to its right, if there is
 * one. */
KN_API kn_array *kn_interp(kn_scope *scope, kn_array *x, kn_array *points, kn_array *values,
                           const kn_interp_options *options);

/* In the next two, `spacing` is the distance between samples, or their coordinates along the axis. NULL is 1.
 */

/* The slope along an axis, by central differences, and at the ends by one-sided ones of order 1 or 2. */
KN_API kn_array *kn_gradient(kn_scope *scope, kn_array *y, kn_array *spacing, int64_t axis, int edge_order);
/* The integral along an axis, by the trapezoidal rule. The coordinates may also broadcast to y's shape. */
KN_API kn_array *kn_trapezoid(kn_scope *scope, kn_array *y, kn_array *spacing, int64_t axis);

#endif
