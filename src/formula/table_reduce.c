/* A formula's reductions and scans. */
#include "formula/function.h"

typedef kn_array *reduction(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
typedef kn_array *scan(kn_scope *scope, kn_array *x, int64_t axis, const kn_scan_options *options);

enum { SUM, PROD, MIN, MAX, MEAN, VAR, STD, ARGMIN, ARGMAX, ALL, ANY, COUNT_NONZERO, LOGSUMEXP, SOFTMAX };
enum { NANSUM = SOFTMAX + 1, NANPROD, NANMIN, NANMAX, NANMEAN, NANVAR, NANSTD, NANARGMIN, NANARGMAX };
static reduction *const reductions[] = {[SUM] = kn_sum,
                                        [PROD] = kn_prod,
                                        [MIN] = kn_min,
                                        [MAX] = kn_max,
                                        [MEAN] = kn_mean,
                                        [VAR] = kn_var,
                                        [STD] = kn_std,
                                        [ARGMIN] = kn_argmin,
                                        [ARGMAX] = kn_argmax,
                                        [ALL] = kn_all,
                                        [ANY] = kn_any,
                                        [COUNT_NONZERO] = kn_count_nonzero,
                                        [LOGSUMEXP] = kn_logsumexp,
                                        [SOFTMAX] = kn_softmax,
                                        [NANSUM] = kn_nansum,
                                        [NANPROD] = kn_nanprod,
                                        [NANMIN] = kn_nanmin,
                                        [NANMAX] = kn_nanmax,
                                        [NANMEAN] = kn_nanmean,
                                        [NANVAR] = kn_nanvar,
                                        [NANSTD] = kn_nanstd,
                                        [NANARGMIN] = kn_nanargmin,
                                        [NANARGMAX] = kn_nanargmax};

/* Each list of parameters begins with the one before. Those that a function lacks arrive as None. */
#define OVER_AXES "x, axis=None"
#define PLAIN OVER_AXES ", *, keepdims=False"
#define TYPED PLAIN ", dtype=None"
#define CORRECTED TYPED ", correction|ddof=0"

static kn_reduce_options options_of(formula *f, value axis, value keepdims) {
    const integers axes = as_axes(f, axis);
    return (kn_reduce_options){.size = sizeof(kn_reduce_options),
                               .axis_count = axes.count,
                               .axes = axes.items,
                               .keepdims = keepdims.kind != VALUE_NONE && as_flag(f, keepdims)};
}

static value run_reduction(formula *f, const value *a) {
    kn_reduce_options options = options_of(f, a[1], a[2]);
    options.dtype = as_dtype(f, a[3]);
    options.correction = a[4].kind == VALUE_NONE ? 0 : as_real(f, a[4]);
    return formula_result(f, reductions[f->called->variant](f->scope, as_array(f, a[0]), &options));
}

static value run_quantile(formula *f, const value *a) {
    const kn_reduce_options options = options_of(f, a[2], a[3]);
    return formula_result(f, (f->called->variant ? kn_nanquantile : kn_quantile)(
                                 f->scope, as_array(f, a[0]), as_operand(f, a[1]), &options));
}

static value run_median(formula *f, const value *a) {
    return run_quantile(f, (value[]){a[0], formula_result(f, kn_float(f->scope, 0.5)), a[1], a[2]});
}

static value run_numpy_scan(formula *f, const value *a) {
    int64_t axis = 0;
    const kn_scan_options *options =
        KN_SCAN(.dtype = as_dtype(f, a[2]), .include_initial = a[3].kind != VALUE_NONE && as_flag(f, a[3]));
    kn_array *x = as_array_along(f, a[0], a[1], &axis);
    static scan *const scans[] = {[SUM] = kn_cumulative_sum,
                                  [PROD] = kn_cumulative_prod,
                                  [NANSUM] = kn_nancumsum,
                                  [NANPROD] = kn_nancumprod};
    const int which = f->called->variant;
    if (which == MIN || which == MAX)
        return formula_result(f, (which == MIN ? kn_cumulative_min : kn_cumulative_max)(f->scope, x, axis));
    return formula_result(f, scans[which](f->scope, x, axis, options));
}

/* Unlike cumsum, the standard's functions do not flatten. */
static value run_scan(formula *f, const value *a) {
    if (a[1].kind == VALUE_NONE && kn_array_ndim(as_operand(f, a[0])) > 1)
        return formula_fail(f, f->at, KN_ERROR_VALUE, "%s: an array of more than one dimension needs an axis",
                            f->called->name);
    return run_numpy_scan(f, a);
}

/* A single value is spread over a slice of x. */
static kn_array *as_edge(formula *f, value v, const kn_array *x, int64_t axis) {
    kn_array *edge = as_array(f, v);
    const int ndim = kn_array_ndim(x);
    int64_t extents[KN_MAX_DIMS];
    for (int d = 0; d < ndim; d++) extents[d] = d == axis || d - ndim == axis ? 1 : kn_array_shape(x)[d];
    return kn_array_ndim(edge) ? edge : kn_broadcast_to(f->scope, edge, ndim, extents);
}

static value run_diff(formula *f, const value *a) {
    const int64_t order = as_integer(f, a[1]), axis = as_integer(f, a[2]);
    kn_array *x = as_array(f, a[0]);
    if (order && a[3].kind != VALUE_NONE)
        x = kn_concat(f->scope, KN_ARRAYS(as_edge(f, a[3], x, axis), x), axis);
    if (order && a[4].kind != VALUE_NONE)
        x = kn_concat(f->scope, KN_ARRAYS(x, as_edge(f, a[4], x, axis)), axis);
    return formula_result(f, kn_diff(f->scope, x, axis, order));
}

const function reduction_functions[] = {
    {"sum", TYPED, run_reduction, SUM},
    {"prod", TYPED, run_reduction, PROD},
    {"min", PLAIN, run_reduction, MIN},
    {"max", PLAIN, run_reduction, MAX},
    {"mean", TYPED, run_reduction, MEAN},
    {"var", CORRECTED, run_reduction, VAR},
    {"std", CORRECTED, run_reduction, STD},
    {"argmin", PLAIN, run_reduction, ARGMIN},
    {"argmax", PLAIN, run_reduction, ARGMAX},
    {"all", PLAIN, run_reduction, ALL},
    {"any", PLAIN, run_reduction, ANY},
    {"count_nonzero", PLAIN, run_reduction, COUNT_NONZERO},
    {"logsumexp", PLAIN, run_reduction, LOGSUMEXP},
    {"softmax", OVER_AXES, run_reduction, SOFTMAX},
    {"quantile", "x, q, axis=None, *, keepdims=False", run_quantile, 0},
    {"median", PLAIN, run_median, 0},
    {"cumulative_sum", "x, axis=None, dtype=None, *, include_initial=False", run_scan, SUM},
    {"cumulative_prod", "x, axis=None, dtype=None, *, include_initial=False", run_scan, PROD},
    {"cumsum", "x, axis=None, dtype=None", run_numpy_scan, SUM},
    {"cumprod", "x, axis=None, dtype=None", run_numpy_scan, PROD},
    {"nansum", TYPED, run_reduction, NANSUM},
    {"nanprod", TYPED, run_reduction, NANPROD},
    {"nanmin", PLAIN, run_reduction, NANMIN},
    {"nanmax", PLAIN, run_reduction, NANMAX},
    {"nanmean", TYPED, run_reduction, NANMEAN},
    {"nanvar", CORRECTED, run_reduction, NANVAR},
    {"nanstd", CORRECTED, run_reduction, NANSTD},
    {"nanargmin", PLAIN, run_reduction, NANARGMIN},
    {"nanargmax", PLAIN, run_reduction, NANARGMAX},
    {"nanquantile", "x, q, axis=None, *, keepdims=False", run_quantile, true},
    {"nanmedian", PLAIN, run_median, true},
    {"nancumsum", "x, axis=None, dtype=None", run_numpy_scan, NANSUM},
    {"nancumprod", "x, axis=None, dtype=None", run_numpy_scan, NANPROD},
    {"cumulative_min", OVER_AXES, run_scan, MIN},
    {"cumulative_max", OVER_AXES, run_scan, MAX},
    {"diff", "x, n=1, axis=-1, prepend=None, append=None", run_diff, 0},
    {0},
};
