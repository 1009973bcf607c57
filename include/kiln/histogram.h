/* Counting elements by value. Results are the same on every run, with weights too. */
#ifndef KILN_HISTOGRAM_H
#define KILN_HISTOGRAM_H

#include <kiln/base.h>

typedef struct kn_bincount_options {
    size_t size KN_ZERO;
    kn_array *weights KN_ZERO; /* of x's shape. The result is then their sums, as float64 */
    int64_t minlength KN_ZERO;
} kn_bincount_options;
#define KN_BINCOUNT(...) KN_OPTIONS(kn_bincount_options, __VA_ARGS__)

/* How often each of 0, 1, 2, ... occurs in x, as int64, up to its largest element. x has any shape, and no
 * negative element. It waits for the result's length, unless minlength covers all that x's type can hold. */
KN_API kn_array *kn_bincount(kn_scope *scope, kn_array *x, const kn_bincount_options *options);

typedef struct kn_histogram_options {
    size_t size KN_ZERO;
    int64_t bins KN_ZERO;        /* of equal width; 10 if it is 0 */
    const double *range KN_ZERO; /* two numbers; by default x's least and greatest, which it waits for */
    kn_array *edges KN_ZERO;     /* an ascending vector, in place of those two */
    kn_array *weights KN_ZERO;   /* of x's shape. The result is then their sums, in kn_sum's type */
    bool density KN_ZERO;        /* divides by the bins' widths and by the total, as float64 */
    kn_array **edges_used KN_ZERO;
} kn_histogram_options;
#define KN_HISTOGRAM(...) KN_OPTIONS(kn_histogram_options, __VA_ARGS__)

/* How many elements of x fall in each bin, as int64. A bin has its left edge, and the last its right one too.
 * NaN, and whatever lies outside, is left out. */
KN_API kn_array *kn_histogram(kn_scope *scope, kn_array *x, const kn_histogram_options *options);

typedef struct kn_histogramdd_options {
    size_t size KN_ZERO;
    /* NULL, or for each coordinate NULL or its bins, range, edges and edges_used. */
    const kn_histogram_options *const *axes KN_ZERO;
    kn_array *weights KN_ZERO; /* of a coordinate's shape */
    bool density KN_ZERO;      /* divides by the bins' volumes and by the total */
} kn_histogramdd_options;
#define KN_HISTOGRAMDD(...) KN_OPTIONS(kn_histogramdd_options, __VA_ARGS__)

/* The same for points, with an array for each coordinate and an axis of the result for each. As in NumPy, the
 * result is float64. Two coordinates give histogram2d. */
KN_API kn_array *kn_histogramdd(kn_scope *scope, int count, kn_array *const *coordinates,
                                const kn_histogramdd_options *options);

#endif
