/* Matrix products, as they enter the graph. */
#include "product/matmul.h"

#include <kiln/matmul.h>

static node *stacked(call *c, node *matrices, const shape *batch) {
    shape s = *batch;
    for (int d = matrices->shape.ndim - 2; d < matrices->shape.ndim; d++)
        s.extents[s.ndim++] = matrices->shape.extents[d];
    return call_check(c, shape_check(&s)) ? broadcast(c, matrices, &s) : NULL;
}

node *multiplied_allowing(call *c, node *a, node *b, bool allows_tf32) {
    if (!a || !b) return NULL;
    if (!a->shape.ndim || !b->shape.ndim)
        return REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s do not both have an axis", SHAPE_TEXT(&a->shape),
                      SHAPE_TEXT(&b->shape));
    const bool is_row = a->shape.ndim == 1, is_column = b->shape.ndim == 1;
    const kn_dtype dtype = kn_result_type(a->dtype, b->dtype);
    node *left = with_unit_axes(c, converted(c, a, dtype), is_row);
    node *right = with_unit_axes(c, converted_on(c, b, dtype, a->device), is_column ? 2 : 0);
    if (!left || !right) return NULL;

    shape left_batch = left->shape, right_batch = right->shape, batch;
    left_batch.ndim -= 2, right_batch.ndim -= 2;
    if (left->shape.extents[left_batch.ndim + 1] != right->shape.extents[right_batch.ndim])
        return REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s differ in their inner extents",
                      SHAPE_TEXT(&a->shape), SHAPE_TEXT(&b->shape));
    if (!shape_broadcast(&left_batch, &right_batch, &batch))
        return REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s do not broadcast before their last two axes",
                      SHAPE_TEXT(&a->shape), SHAPE_TEXT(&b->shape));
    left = stacked(c, left, &batch);
    node *product = new_product(c, left, stacked(c, right, &batch), allows_tf32);
    if (!product) return NULL;
    shape s = is_column ? shape_without(&product->shape, batch.ndim + 1) : product->shape;
    if (is_row) s = shape_without(&s, batch.ndim);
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
