/* Matrix products, as they enter the graph. */
#include "product/matmul.h"

#include <kiln/matmul.h>

static node *stacked(call *c, node *matrices, const shape *batch) {
    shape s = *batch;
    for (int d = matrices->shape.ndim - 2; d < matrices->shape.ndim; d++)
        s.extents[s.ndim++] = matrices->shape.extents[d];
    return call_check(c, shape_check(&s)) ? broadcast(c, matrices, &s) : NULL;
}

static shape batch_of(const node *matrices) {
    shape batch = matrices->shape;
    batch.ndim -= 2;
    return batch;
}

static bool may_use_tf32(const application *a) { return *(const int64_t *)a->attributes; }

static void build(call *c, const application *a, node **results) {
    const shape left = batch_of(a->operands[0]), right = batch_of(a->operands[1]);
    shape batch;
    shape_broadcast(&left, &right, &batch);
    node *first = stacked(c, a->operands[0], &batch);
    *results = new_product(c, first, stacked(c, a->operands[1], &batch), may_use_tf32(a));
}

static node *transposed(call *c, node *x) {
    return x ? axis_moved(c, x, x->shape.ndim - 1, x->shape.ndim - 2) : NULL;
}

static node *all_rows(call *c, node *x) {
    return x ? reshaped(
                   c, x,
                   &(shape){
                       2, {shape_span(&x->shape, 0, x->shape.ndim - 1), x->shape.extents[x->shape.ndim - 1]}})
             : NULL;
}

static bool is_one_matrix(const node *x) { return shape_span(&x->shape, 0, x->shape.ndim - 2) == 1; }

/* The sum over a stack of x^T y is one product, if it is taken over all of the stack. */
static node *crossed(call *c, const application *a, node *x, node *y, bool is_summed) {
    return multiplied_allowing(c, transposed(c, is_summed ? all_rows(c, x) : x),
                               is_summed ? all_rows(c, y) : y, may_use_tf32(a));
}

static void forward(call *c, const application *a, node *const *tangents, node **of_results) {
    node *first = performed_again(c, a, (node *const[]){tangents[0], a->operands[1]});
    *of_results = plus(c, first, performed_again(c, a, (node *const[]){a->operands[0], tangents[1]}));
}

static void backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands) {
    node *left = a->operands[0], *right = a->operands[1];
    if (is_wanted[0])
        of_operands[0] = crossed(c, a, transposed(c, *cotangents), transposed(c, right), is_one_matrix(left));
    if (is_wanted[1]) of_operands[1] = crossed(c, a, left, *cotangents, is_one_matrix(right));
}

/* One matrix times a batch of vectors is a product of matrices. */
static void batch(call *c, const application *a, node *const *batched, int64_t size, node **results) {
    const int ndim = a->results[0]->shape.ndim;
    if (ndim == 2 && !batched[0] && a->operands[1]->shape.extents[1] == 1) {
        node *rows = reshaped(c, batched[1], &(shape){2, {size, a->operands[1]->size}});
        *results =
            with_unit_axes(c, performed_again(c, a, (node *const[]){rows, transposed(c, a->operands[0])}), 4);
        return;
    }
    node *factors[2];
    for (int i = 0; i < 2; i++)
        factors[i] = batched[i] ? with_batch_rank(c, batched[i], ndim) : a->operands[i];
    *results = performed_again(c, a, factors);
}

static const operation matmul = {"matmul", build, .forward = forward, .backward = backward, .batch = batch};

node *multiplied_allowing(call *c, node *a, node *b, bool allows_tf32) {
    if (!a || !b) return NULL;
    if (!a->shape.ndim || !b->shape.ndim)
        return REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s do not both have an axis", SHAPE_TEXT(&a->shape),
                      SHAPE_TEXT(&b->shape));
    const bool is_row = a->shape.ndim == 1, is_column = b->shape.ndim == 1;
    const kn_dtype dtype = kn_result_type(a->dtype, b->dtype);
    if (is_row && is_column && a->size == b->size && a->size && !((a->taints | b->taints) & IS_TRACED))
        return summed_terms(c, converted(c, a, dtype), converted_on(c, b, dtype, a->device), 0, false);
    node *left = with_unit_axes(c, converted(c, a, dtype), is_row);
    node *right = with_unit_axes(c, converted_on(c, b, dtype, a->device), is_column ? 2 : 0);
    if (!left || !right) return NULL;

    shape left_batch = batch_of(left), right_batch = batch_of(right), both;
    if (left->shape.extents[left_batch.ndim + 1] != right->shape.extents[right_batch.ndim])
        return REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s differ in their inner extents",
                      SHAPE_TEXT(&a->shape), SHAPE_TEXT(&b->shape));
    if (!shape_broadcast(&left_batch, &right_batch, &both))
        return REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s do not broadcast before their last two axes",
                      SHAPE_TEXT(&a->shape), SHAPE_TEXT(&b->shape));
    node *product =
        performed(c, &matmul, &(int64_t){allows_tf32}, sizeof(int64_t), 2, (node *const[]){left, right});
    if (!product) return NULL;
    shape s = is_column ? shape_without(&product->shape, both.ndim + 1) : product->shape;
    if (is_row) s = shape_without(&s, both.ndim);
    return reshaped(c, product, &s);
}

node *multiplied(call *c, node *a, node *b) { return multiplied_allowing(c, a, b, false); }

kn_array *kn_matmul(kn_scope *scope, kn_array *a, kn_array *b, const kn_matmul_options *options) {
    BEGIN_CALL(scope, "matmul");
    kn_matmul_options o;
    call_options(c, options, &o, sizeof o);
    node *left = call_array(c, a);
    return call_result(c, multiplied_allowing(c, left, call_array(c, b), o.tf32));
}
