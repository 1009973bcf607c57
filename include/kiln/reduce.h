/* Reductions. NULL options reduce every axis: kn_sum(s, x, KN_REDUCE(KN_AXES(1), .keepdims = true)). */
#ifndef KILN_REDUCE_H
#define KILN_REDUCE_H

#include <kiln/base.h>

typedef struct kn_reduce_options {
    size_t size KN_ZERO;
    int axis_count KN_ZERO;
    const int64_t *axes KN_ZERO; /* NULL means all axes; an empty list means none */
    bool keepdims KN_ZERO;       /* keep the reduced axes, with extent 1 */
    kn_dtype dtype KN_ZERO;      /* convert to this type first */
    double correction KN_ZERO;   /* var and std divide by the count less this */
} kn_reduce_options;
#define KN_REDUCE(...) KN_OPTIONS(kn_reduce_options, __VA_ARGS__)
#define KN_AXES(...) .axis_count = KN_COUNT(int64_t, __VA_ARGS__), .axes = KN_ITEMS(int64_t, __VA_ARGS__)

/* The sum; 0 of nothing. Bools and integers add up in 64 bits unless a type is given. */
KN_API kn_array *kn_sum(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* The product; 1 of nothing. Types are as for the sum. Floats overflow or underflow only if the result does.
 */
KN_API kn_array *kn_prod(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* The least element, or NaN if there is one; an error of nothing. */
KN_API kn_array *kn_min(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* The greatest element, or NaN if there is one; an error of nothing. */
KN_API kn_array *kn_max(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* The mean; NaN of nothing. Bools and integers give float64. */
KN_API kn_array *kn_mean(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* The variance, from the squared distances to the mean. */
KN_API kn_array *kn_var(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* The square root of the variance, even where the variance would overflow or underflow. */
KN_API kn_array *kn_std(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* The int64 position of the first NaN, or else the first least element, row-major over the reduced axes. */
KN_API kn_array *kn_argmin(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* The same for the greatest element. */
KN_API kn_array *kn_argmax(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* Whether every element is nonzero. */
KN_API kn_array *kn_all(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* Whether some element is nonzero. */
KN_API kn_array *kn_any(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* How many elements are nonzero, as int64. */
KN_API kn_array *kn_count_nonzero(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* log(sum(exp(x))), without overflow. */
KN_API kn_array *kn_logsumexp(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* exp(x) / sum(exp(x)) over the axes, without overflow. It has x's shape, so `keepdims` is ignored. */
KN_API kn_array *kn_softmax(kn_scope *scope, kn_array *x, const kn_reduce_options *options);

#endif
