/* The softmax of sparse rows, attention, and its gradients. */
#include "sparse/product.h"

#include <inttypes.h>
#include <math.h>

/* For each entry, a reduction of its row. */
static node *of_own_row(call *c, pattern *p, node *values, kn_sparse_reduction reduction) {
    return taken(c, rows_reduced(c, (sparse){p, values}, reduction), p->row_indices, -1);
}

static node *softmax_of(call *c, pattern *p, node *scores) {
    node *peaks = of_own_row(c, p, without_derivative(c, scores), KN_SPARSE_MAX);
    node *powers = unary(c, OP_exp, binary(c, OP_subtract, scores, peaks));
    return binary(c, OP_divide, powers, of_own_row(c, p, powers, KN_SPARSE_SUM));
}

/* The type of a softmax of that type. */
static kn_dtype real_type(call *c, kn_dtype dtype) {
    if (dtype_is_complex(dtype))
        call_record_failure(c, KN_ERROR_TYPE, "not defined for %s", kn_dtype_name(dtype));
    return dtype_as_float(dtype);
}

kn_sparse *kn_sparse_softmax(kn_scope *scope, kn_sparse *matrix) {
    BEGIN_CALL(scope, "sparse_softmax");
    const sparse s = sparse_operand(c, matrix);
    if (!s.pattern) return sparse_result(c, NULL, NULL);
    const kn_dtype dtype = real_type(c, s.values->dtype);
    return sparse_result(
        c, s.pattern,
        converted(c, softmax_of(c, s.pattern, converted(c, s.values, dtype_worked_in(dtype))), dtype));
}

static bool call_attention(call *c, kn_sparse *mask, kn_array *q, kn_array *k, kn_array *v,
                           const kn_sparse_attention_options *options, attention *a) {
    const pattern *p = a->pattern = sparse_operand(c, mask).pattern;
    a->q = matrix_operand(c, q), a->k = matrix_operand(c, k), a->v = matrix_operand(c, v);
    kn_sparse_attention_options o;
    if (!call_options(c, options, &o, sizeof o)) return false;
    const int64_t depth = width_of(a->q);
    if (height_of(a->q) != p->rows || height_of(a->k) != p->columns || height_of(a->v) != p->columns ||
        width_of(a->k) != depth)
        call_record_failure(c, KN_ERROR_VALUE,
                            "q, k and v of shapes %s, %s and %s do not fit a mask of (%" PRId64 ", %" PRId64
                            ")",
                            SHAPE_TEXT(&a->q->shape), SHAPE_TEXT(&a->k->shape), SHAPE_TEXT(&a->v->shape),
                            p->rows, p->columns);
    a->dtype = real_type(c, kn_result_type(kn_result_type(a->q->dtype, a->k->dtype), a->v->dtype));
    a->scale =
        o.scale ? scalar_option(c, o.scale, "the scale") : weak_float(c, depth ? 1 / sqrt((double)depth) : 1);
    if (a->scale) real_type(c, a->scale->dtype);
    if (a->scale && a->scale->device) a->scale = converted(c, a->scale, dtype_worked_in(a->dtype));
    return c->status == KN_OK;
}

kn_array *kn_sparse_attention(kn_scope *scope, kn_sparse *mask, kn_array *q, kn_array *k, kn_array *v,
                              const kn_sparse_attention_options *options) {
    BEGIN_CALL(scope, "sparse_attention");
    attention a;
    if (!call_attention(c, mask, q, k, v, options, &a)) return call_result(c, NULL);
    product p = {.pattern = a.pattern, .form = SPARSE_ATTENTION, .scale = take_constant(&a.scale)};
    const kn_dtype dtype = a.scale ? dtype_worked_in(a.dtype) : a.dtype;
    kn_device *device = a.pattern->device;
    p.operands[LEFT] = converted_on(c, a.q, dtype, device);
    p.operands[RIGHT] = converted_on(c, a.k, dtype, device);
    p.operands[X] = converted_on(c, a.v, dtype, device);
    if (a.scale) p.operands[LEFT] = binary(c, OP_multiply, p.operands[LEFT], a.scale);
    return call_result(c, converted(c, sparse_product_of(c, p), a.dtype));
}

/* An operand's gradient, from the one for each matrix of the whole batch. */
static node *summed_to(call *c, node *gradient, const node *operand, kn_dtype dtype) {
    if (!gradient) return NULL;
    const int added = gradient->shape.ndim - operand->shape.ndim;
    uint32_t axes = 0;
    for (int d = 0; d < gradient->shape.ndim; d++)
        if (d < added || operand->shape.extents[d - added] != gradient->shape.extents[d]) axes |= 1U << d;
    if (axes) gradient = reduced(c, gradient, OP_add, axes, true);
    return converted(c, reshaped(c, gradient, &operand->shape), dtype);
}

static node *times(call *c, sparse s, node *x, node *alpha) {
    return sparse_times(c, s, x, KN_SPARSE_SUM, alpha, KN_SPARSE_DEFAULT);
}

static void check_result_shape(call *c, const attention *a, const node *weights, const node *given) {
    shape of_weights = weights->shape, of_v = a->v->shape, s;
    of_weights.extents[of_weights.ndim - 1] = a->pattern->rows;
    of_weights = shape_with(&of_weights, of_weights.ndim, 1);
    of_v.extents[of_v.ndim - 2] = 1;
    if (!shape_broadcast(&of_weights, &of_v, &s))
        call_record_failure(c, KN_ERROR_VALUE, "the batch of v, of shape %s, does not fit those of q and k",
                            SHAPE_TEXT(&a->v->shape));
    else if (!shape_equal(&s, &given->shape))
        call_record_failure(c, KN_ERROR_VALUE, "the gradient has shape %s, but the result %s",
                            SHAPE_TEXT(&given->shape), SHAPE_TEXT(&s));
}

/* The weights are computed again, since the forward pass keeps none. */
void attention_gradients(call *c, const attention *a, node *given, const bool is_wanted[3], node *found[3]) {
    pattern *p = a->pattern;
    const kn_dtype dtype = dtype_worked_in(a->dtype);
    real_type(c, given->dtype);
    node *q = converted(c, a->q, dtype), *k = converted(c, a->k, dtype), *v = converted(c, a->v, dtype);
    node *upstream = converted(c, given, dtype);
    node *weights = read_in_time(c, softmax_of(c, p, sparse_dots(c, p, q, k, a->scale, KN_SPARSE_DEFAULT)));
    if (weights) check_result_shape(c, a, weights, given);
    if (is_wanted[2])
        found[2] = summed_to(c, times(c, sparse_transposed(c, (sparse){p, weights}), upstream, NULL), a->v,
                             a->dtype);
    if (!is_wanted[0] && !is_wanted[1]) return;
    node *of_weights = sparse_dots(c, p, upstream, v, NULL, KN_SPARSE_DEFAULT);
    node *mean = of_own_row(c, p, binary(c, OP_multiply, weights, of_weights), KN_SPARSE_SUM);
    const sparse of_scores = {p, binary(c, OP_multiply, weights, binary(c, OP_subtract, of_weights, mean))};
    if (is_wanted[0]) found[0] = summed_to(c, times(c, of_scores, k, a->scale), a->q, a->dtype);
    if (is_wanted[1])
        found[1] = summed_to(c, times(c, sparse_transposed(c, of_scores), q, a->scale), a->k, a->dtype);
}

kn_status kn_sparse_attention_backward(kn_scope *scope, kn_sparse *mask, kn_array *q, kn_array *k,
                                       kn_array *v, kn_array *result_gradient, kn_array **q_gradient,
                                       kn_array **k_gradient, kn_array **v_gradient,
                                       const kn_sparse_attention_options *options) {
    BEGIN_CALL(scope, "sparse_attention_backward");
    kn_array **const wanted[] = {q_gradient, k_gradient, v_gradient};
    node *found[3] = {0}, *given = call_array(c, result_gradient);
    attention a;
    if (call_attention(c, mask, q, k, v, options, &a))
        attention_gradients(c, &a, given, (const bool[]){q_gradient, k_gradient, v_gradient}, found);
    for (int i = 0; i < 3; i++) {
        if (wanted[i]) *wanted[i] = call_extra_result(c, found[i]);
        if (wanted[i]) call_check(c, kn_array_status(*wanted[i]));
    }
    return call_end(c);
}
