/* SpMV, SpMM, SDDMM and row reductions. Real floats go to kernels; other types are composed. */
#include "sparse/product.h"

#include "base/util.h"

#include <inttypes.h>

node *scalar_option(call *c, kn_array *x, const char *name) {
    node *n = x ? call_operand(c, x) : NULL;
    if (n && n->shape.ndim)
        return REFUSE(c, KN_ERROR_VALUE, "%s has shape %s, not a scalar's", name, SHAPE_TEXT(&n->shape));
    return n;
}

double take_constant(node **factor) {
    const node *n = *factor;
    if (!n || n->device || (n->dtype != KN_FLOAT64 && n->dtype != KN_INT64)) return 1;
    *factor = NULL;
    return n->dtype == KN_FLOAT64 ? n->constant.f64 : (double)n->constant.i64;
}

static node *scaled(call *c, node *x, node *factor) { return factor ? binary(c, OP_multiply, factor, x) : x; }

static bool is_weak_zero(call *c, node *x) {
    const node *is_zero = x && !x->device ? binary(c, OP_equal, x, weak_int(c, 0)) : NULL;
    return is_zero && is_zero->constant.u8;
}

/* x + beta * addend, where a beta of 0 hides the addend. */
static node *plus_multiple(call *c, node *x, node *beta, node *addend) {
    if (x && addend && x->dtype == KN_FLOAT32 && dtype_is_narrow(addend->dtype))
        addend = converted(c, addend, KN_FLOAT32);
    return choose(c, binary(c, OP_equal, beta, weak_int(c, 0)), x,
                  binary(c, OP_add, x, scaled(c, addend, beta)));
}

/* Whether a kernel does the product, rather than a composition. */
static bool has_kernel(call *c, const pattern *p, kn_dtype dtype, kn_sparse_algorithm algorithm) {
    if (algorithm == KN_SPARSE_DEFAULT) return dtype_kind_of(dtype) == KIND_REAL;
    if (algorithm != KN_SPARSE_VENDOR)
        call_record_failure(c, KN_ERROR_VALUE, "%d is not an algorithm", (int)algorithm);
    if (p->device->backend->language != LANGUAGE_CUDA)
        call_record_failure(c, KN_ERROR_UNAVAILABLE,
                            "the vendor's algorithm is cuSPARSE, which does not run on %s", p->device->name);
    if (dtype_is_exact(dtype))
        call_record_failure(c, KN_ERROR_TYPE, "cuSPARSE does not take %s", kn_dtype_name(dtype));
    return true;
}

static node *composed_times(call *c, const pattern *p, node *weights, node *x,
                            kn_sparse_reduction reduction) {
    static const op folds[] = {OP_add, OP_add, OP_maximum, OP_minimum};
    node *terms = binary(c, OP_multiply, weights, taken(c, x, p->column_indices, -2));
    node *result = grouped(c, terms, p->row_indices, -2, p->rows, folds[reduction]);
    if (!result || reduction == KN_SPARSE_SUM) return result;
    node *lengths = to_column(c, row_lengths(c, p->row_starts));
    if (reduction == KN_SPARSE_MEAN)
        result = binary(c, OP_divide, result, converted(c, lengths, dtype_part(x->dtype)));
    return choose(c, lengths, result, converted_on(c, weak_int(c, 0), x->dtype, p->device));
}

node *sparse_times(call *c, sparse s, node *x, kn_sparse_reduction reduction, node *alpha,
                   kn_sparse_algorithm algorithm) {
    if (c->status != KN_OK) return NULL;
    if ((unsigned)reduction > KN_SPARSE_MIN)
        return REFUSE(c, KN_ERROR_VALUE, "%d is not a reduction", (int)reduction);
    if (algorithm == KN_SPARSE_VENDOR && reduction != KN_SPARSE_SUM)
        return REFUSE(c, KN_ERROR_VALUE, "cuSPARSE only sums");
    kn_dtype dtype = kn_result_type(s.values->dtype, x->dtype);
    if (reduction == KN_SPARSE_MEAN && dtype_is_exact(dtype)) dtype = KN_FLOAT64;
    node *weights = to_column(c, converted(c, s.values, dtype));
    x = converted_on(c, x, dtype, s.pattern->device);
    if (!x) return NULL;
    if (!has_kernel(c, s.pattern, dtype, algorithm))
        return scaled(c, composed_times(c, s.pattern, weights, x, reduction), alpha);

    const bool is_least = reduction == KN_SPARSE_MIN; /* which is the negative of the greatest negative */
    const product p = {.pattern = s.pattern,
                       .form = reduction >= KN_SPARSE_MAX ? SPARSE_MAX : SPARSE_SUM,
                       .operands = {[WEIGHTS] = is_least ? unary(c, OP_negative, weights) : weights, [X] = x},
                       .scale = (is_least ? -1 : 1) * take_constant(&alpha),
                       .is_mean = reduction == KN_SPARSE_MEAN,
                       .algorithm = algorithm};
    return scaled(c, sparse_product_of(c, p), alpha);
}

/* Where steps follow a product of 16-bit floats, it is made in float32, so that it cannot overflow before
 * them. Gives the 16-bit type that the whole is rounded to, or KN_DEFAULT_DTYPE. A kernel applies a weak
 * alpha itself. */
static kn_dtype widen_for_later_steps(call *c, node **factor, const node *other, const node *alpha,
                                      const node *beta, const node *addend) {
    kn_dtype dtype = kn_result_type((*factor)->dtype, other->dtype);
    if (!dtype_is_narrow(dtype) || !(addend || (alpha && alpha->device))) return KN_DEFAULT_DTYPE;
    *factor = converted(c, *factor, KN_FLOAT32);
    const node *later[] = {alpha, addend ? beta : NULL, addend};
    for (int i = 0; i < LENGTH(later); i++)
        if (later[i]) dtype = (later[i]->device ? kn_result_type : dtype_with_weak)(dtype, later[i]->dtype);
    return dtype_is_narrow(dtype) ? dtype : KN_DEFAULT_DTYPE;
}

static kn_array *call_times(kn_scope *scope, const char *name, kn_sparse *matrix, kn_array *dense,
                            int own_axes, const kn_spmm_options *options) {
    BEGIN_CALL(scope, name);
    const sparse s = sparse_operand(c, matrix);
    node *x = call_array(c, dense);
    kn_spmm_options o;
    if (!x || !call_options(c, options, &o, sizeof o)) return call_result(c, NULL);
    if (x->shape.ndim < own_axes || x->shape.extents[x->shape.ndim - own_axes] != s.pattern->columns)
        return call_result(c, REFUSE(c, KN_ERROR_VALUE, "shapes (%" PRId64 ", %" PRId64 ") and %s do not fit",
                                     s.pattern->rows, s.pattern->columns, SHAPE_TEXT(&x->shape)));
    node *alpha = scalar_option(c, o.alpha, "alpha"), *beta = scalar_option(c, o.beta, "beta");
    node *addend = o.addend ? call_operand(c, o.addend) : NULL;
    if (is_weak_zero(c, beta)) addend = NULL;
    const kn_dtype narrow = widen_for_later_steps(c, &x, s.values, alpha, beta, addend);
    node *result = sparse_times(c, s, own_axes == 1 ? to_column(c, x) : x, o.reduction, alpha, o.algorithm);
    if (own_axes == 1) result = from_column(c, result);
    if (addend) result = beta ? plus_multiple(c, result, beta, addend) : binary(c, OP_add, result, addend);
    return call_result(c, narrow ? converted(c, result, narrow) : result);
}

kn_array *kn_spmm(kn_scope *scope, kn_sparse *matrix, kn_array *x, const kn_spmm_options *options) {
    return call_times(scope, "spmm", matrix, x, 2, options);
}

kn_array *kn_spmv(kn_scope *scope, kn_sparse *matrix, kn_array *x, const kn_spmm_options *options) {
    return call_times(scope, "spmv", matrix, x, 1, options);
}

node *rows_reduced(call *c, sparse s, kn_sparse_reduction reduction) {
    if (c->status != KN_OK) return NULL;
    if (reduction == KN_SPARSE_SUM) s.values = summable(c, s.values, KN_DEFAULT_DTYPE);
    if (!s.values) return NULL;
    node *one = converted_on(c, weak_int(c, 1), s.values->dtype, s.pattern->device);
    node *ones = broadcast(c, one, &(shape){2, {s.pattern->columns, 1}});
    return from_column(c, sparse_times(c, s, ones, reduction, NULL, KN_SPARSE_DEFAULT));
}

kn_array *kn_sparse_reduce_rows(kn_scope *scope, kn_sparse *matrix, kn_sparse_reduction reduction) {
    BEGIN_CALL(scope, "sparse_reduce_rows");
    return call_result(c, rows_reduced(c, sparse_operand(c, matrix), reduction));
}

node *sparse_dots(call *c, pattern *p, node *left, node *right, node *alpha, kn_sparse_algorithm algorithm) {
    if (!left || !right || c->status != KN_OK) return NULL;
    const kn_dtype dtype = kn_result_type(left->dtype, right->dtype);
    left = converted_on(c, left, dtype, p->device), right = converted_on(c, right, dtype, p->device);
    if (!has_kernel(c, p, dtype, algorithm)) {
        node *terms = binary(c, OP_multiply, taken(c, left, p->row_indices, -2),
                             taken(c, right, p->column_indices, -2));
        return terms ? scaled(c, reduced(c, terms, OP_add, 1U << (terms->shape.ndim - 1), false), alpha)
                     : NULL;
    }
    const product dots = {.pattern = p,
                          .form = SPARSE_DOTS,
                          .operands = {[LEFT] = left, [RIGHT] = right},
                          .scale = take_constant(&alpha),
                          .algorithm = algorithm};
    return scaled(c, sparse_product_of(c, dots), alpha);
}

kn_sparse *kn_sddmm(kn_scope *scope, kn_sparse *matrix, kn_array *a, kn_array *b,
                    const kn_sddmm_options *options) {
    BEGIN_CALL(scope, "sddmm");
    const sparse s = sparse_operand(c, matrix);
    node *left = matrix_operand(c, a), *right = matrix_operand(c, b);
    kn_sddmm_options o;
    if (!right || !call_options(c, options, &o, sizeof o)) return sparse_result(c, NULL, NULL);
    if (height_of(left) != s.pattern->rows || width_of(left) != height_of(right) ||
        width_of(right) != s.pattern->columns)
        call_record_failure(
            c, KN_ERROR_VALUE, "shapes %s and %s do not multiply to (%" PRId64 ", %" PRId64 ")",
            SHAPE_TEXT(&left->shape), SHAPE_TEXT(&right->shape), s.pattern->rows, s.pattern->columns);
    node *alpha = scalar_option(c, o.alpha, "alpha"), *beta = scalar_option(c, o.beta, "beta");
    right = axis_moved(c, right, right->shape.ndim - 1, right->shape.ndim - 2);
    const bool adds = beta && !is_weak_zero(c, beta);
    const kn_dtype narrow = right
                                ? widen_for_later_steps(c, &left, right, alpha, beta, adds ? s.values : NULL)
                                : KN_DEFAULT_DTYPE;
    node *values = sparse_dots(c, s.pattern, left, right, alpha, o.algorithm);
    if (adds) values = plus_multiple(c, values, beta, s.values);
    return sparse_result(c, s.pattern, narrow ? converted(c, values, narrow) : values);
}
