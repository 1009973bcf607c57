/* Running sums and products along an axis, and differences.
 *
 * A scan runs in parallel, so floats round as they do in groups, and not one by one. Even so, a running sum
 * of real floats never moves against its term, and a term of 0 leaves it as it was. A running product
 * overflows or underflows only where its exact value does. */
#ifndef KILN_SCAN_H
#define KILN_SCAN_H

#include <kiln/base.h>

typedef struct kn_scan_options {
    size_t size KN_ZERO;
    bool include_initial KN_ZERO; /* begin with the result for no elements */
    kn_dtype dtype KN_ZERO;       /* as for kn_sum */
} kn_scan_options;
#define KN_SCAN(...) KN_OPTIONS(kn_scan_options, __VA_ARGS__)

/* Each element is the sum of those up to it. */
KN_API kn_array *kn_cumulative_sum(kn_scope *scope, kn_array *x, int64_t axis,
                                   const kn_scan_options *options);

/* Each element is the product of those up to it. */
KN_API kn_array *kn_cumulative_prod(kn_scope *scope, kn_array *x, int64_t axis,
                                    const kn_scan_options *options);

/* Each element less the one before it, `order` times over. For bools, whether the two differ. */
KN_API kn_array *kn_diff(kn_scope *scope, kn_array *x, int64_t axis, int64_t order);

/* Each element is the greatest of those up to it, or NaN from the first NaN on. The last of equal elements
 * gets the derivative. */
KN_API kn_array *kn_cumulative_max(kn_scope *scope, kn_array *x, int64_t axis);
/* Likewise the least. */
KN_API kn_array *kn_cumulative_min(kn_scope *scope, kn_array *x, int64_t axis);

#endif
