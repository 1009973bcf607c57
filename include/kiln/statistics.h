/* Statistics with weights, of several variables, and of data with gaps. */
#ifndef KILN_STATISTICS_H
#define KILN_STATISTICS_H

#include <kiln/reduce.h>
#include <kiln/scan.h>

/* The weighted mean. The weights have x's shape, or the extents of the options' axes in the order given; NULL
 * means equal ones. Weights that add up to 0 fail the read. Unless NULL, `total` gets their sums. */
KN_API kn_array *kn_average(kn_scope *scope, kn_array *x, kn_array *weights, kn_array **total,
                            const kn_reduce_options *options);

typedef struct kn_cov_options {
    size_t size KN_ZERO;
    kn_array *other KN_ZERO;          /* more variables, laid out as x's are */
    bool in_columns KN_ZERO;          /* each column is a variable, and each row an observation */
    const double *correction KN_ZERO; /* taken off the number of observations; 1 if it is NULL */
    kn_array *frequencies KN_ZERO;    /* how often each observation counts: whole numbers */
    kn_array *weights KN_ZERO;        /* how reliable each is. A negative one of either fails the read */
    kn_dtype dtype KN_ZERO;           /* float64 or complex128 by default */
} kn_cov_options;
#define KN_COV(...) KN_OPTIONS(kn_cov_options, __VA_ARGS__)

/* The covariances of x's rows. A vector is one variable, and one variable gives a result with no dimensions.
 */
KN_API kn_array *kn_cov(kn_scope *scope, kn_array *x, const kn_cov_options *options);
/* Pearson's correlation coefficients, likewise. */
KN_API kn_array *kn_corrcoef(kn_scope *scope, kn_array *x, const kn_cov_options *options);

/* The rest are as the functions without "nan" in their names, but leave NaNs out. A NaN's derivative is 0. */

/* 0 where all are NaN. */
KN_API kn_array *kn_nansum(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* 1 where all are NaN. */
KN_API kn_array *kn_nanprod(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* NaN where all are. */
KN_API kn_array *kn_nanmin(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* NaN where all are. */
KN_API kn_array *kn_nanmax(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* NaN where all are. */
KN_API kn_array *kn_nanmean(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* NaN where the numbers are no more than the correction. */
KN_API kn_array *kn_nanvar(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* Its square root. */
KN_API kn_array *kn_nanstd(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* A line of NaNs alone fails the read. */
KN_API kn_array *kn_nanargmin(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* A line of NaNs alone fails the read. */
KN_API kn_array *kn_nanargmax(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
/* NaN where all are. */
KN_API kn_array *kn_nanquantile(kn_scope *scope, kn_array *x, kn_array *q, const kn_reduce_options *options);
/* A NaN counts as 0. */
KN_API kn_array *kn_nancumsum(kn_scope *scope, kn_array *x, int64_t axis, const kn_scan_options *options);
/* A NaN counts as 1. */
KN_API kn_array *kn_nancumprod(kn_scope *scope, kn_array *x, int64_t axis, const kn_scan_options *options);

#endif
