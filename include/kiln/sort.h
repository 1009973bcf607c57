/* Sorting, and what rests on it. Sorts are stable, and put NaN after every number; a descending sort puts it
 * first. Complex numbers are ordered by real part, then imaginary part. */
#ifndef KILN_SORT_H
#define KILN_SORT_H

#include <kiln/reduce.h>

typedef struct kn_sort_options {
    size_t size KN_ZERO;
    bool descending KN_ZERO;
} kn_sort_options;
#define KN_SORT(...) KN_OPTIONS(kn_sort_options, __VA_ARGS__)

/* x sorted along an axis. */
KN_API kn_array *kn_sort(kn_scope *scope, kn_array *x, int64_t axis, const kn_sort_options *options);

/* The int64 positions that sort x along an axis. */
KN_API kn_array *kn_argsort(kn_scope *scope, kn_array *x, int64_t axis, const kn_sort_options *options);

/* The int64 positions that sort by the last key along an axis, then where that ties by the key before it, and
 * so on. The keys have one shape, and any types. */
KN_API kn_array *kn_lexsort(kn_scope *scope, int count, kn_array *const *keys, int64_t axis);

/* x with the elements at these places of an axis where a sort puts them, the lesser ones before and the
 * greater after. It costs as much as a sort. */
KN_API kn_array *kn_partition(kn_scope *scope, kn_array *x, int count, const int64_t *places, int64_t axis);
/* The int64 positions in x of those elements. */
KN_API kn_array *kn_argpartition(kn_scope *scope, kn_array *x, int count, const int64_t *places,
                                 int64_t axis);

typedef struct kn_top_k_options {
    size_t size KN_ZERO;
    bool smallest KN_ZERO;
    kn_array **indices KN_ZERO; /* unless NULL, gets the elements' int64 positions */
} kn_top_k_options;
#define KN_TOP_K(...) KN_OPTIONS(kn_top_k_options, __VA_ARGS__)

/* The first k elements of a descending sort along an axis, or of an ascending one. */
KN_API kn_array *kn_top_k(kn_scope *scope, kn_array *x, int64_t k, int64_t axis,
                          const kn_top_k_options *options);

/* Quantiles over the options' axes, interpolated linearly; NaN where there is a NaN. `q` is a scalar or an
 * array of fractions from 0 to 1, whose axes come first in the result. */
KN_API kn_array *kn_quantile(kn_scope *scope, kn_array *x, kn_array *q, const kn_reduce_options *options);

/* Each pointer that is not NULL gets an int64 array. */
typedef struct kn_unique_options {
    size_t size KN_ZERO;
    kn_array **indices KN_ZERO;         /* where each value first stands in x, row-major */
    kn_array **inverse_indices KN_ZERO; /* for each element of x, its value's position in the result */
    kn_array **counts KN_ZERO;          /* how often each value occurs */
    bool equal_nan KN_ZERO;             /* all NaNs are one value, as in NumPy's unique */
} kn_unique_options;
#define KN_UNIQUE(...) KN_OPTIONS(kn_unique_options, __VA_ARGS__)

/* x's distinct values, in ascending order. By default every NaN is distinct, as in the Array API. It waits
 * for their number. */
KN_API kn_array *kn_unique(kn_scope *scope, kn_array *x, const kn_unique_options *options);

/* The same for x's slices along an axis, in lexicographic order. The options' arrays are vectors that count
 * slices. Without equal_nan, a slice that holds a NaN is distinct. */
KN_API kn_array *kn_unique_along(kn_scope *scope, kn_array *x, int64_t axis,
                                 const kn_unique_options *options);

#endif
