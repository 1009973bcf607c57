/* Matrix products, as they enter the graph. */
#include "product/product.h"

#include "graph/order.h"

#include <kiln/matmul.h>

/* A library's call costs more than matrices this small do, and generated code fuses with its neighbours. */
enum { TINY_SIDE = 6 };

/* On a GPU, where one factor lies along the sum and the other across it, as on a product's diagonal, a few
 * lanes to a sum let a warp read whole sectors of both. 0 if the usual order is better. */
static int lanes_for_crossed(const node *terms, const node *a, const node *b, int axis) {
    const int64_t extent = terms->shape.extents[axis], sums = terms->size / extent;
    const bool are_crossed =
        a->size == terms->size && b->size == terms->size && (a->fast_axis == axis) != (b->fast_axis == axis);
    if (!are_crossed || device_is_cpu(terms->device) || sums < 1 << 11 || extent <= TINY_AXIS ||
        extent > 1 << 14)
        return 0;
    return sums >= 1 << 16 ? 2 : sums >= 1 << 14 ? 4 : 8;
}

node *summed_terms(call *c, node *a, node *b, int axis, bool is_serial) {
    if (!a || !b) return NULL;
    const kn_dtype dtype = a->dtype, wide = dtype_is_half(dtype) ? KN_FLOAT32 : dtype;
    const bool is_bool = dtype == KN_BOOL;
    node *terms =
        binary(c, is_bool ? OP_logical_and : OP_multiply, converted(c, a, wide), converted(c, b, wide));
    const fold_order order = {.lanes = is_serial || !terms ? 1 : lanes_for_crossed(terms, a, b, axis)};
    if (!terms || !order.lanes) return converted(c, reduced(c, terms, OP_add, 1U << axis, false), dtype);
    return converted(c, call_hold(c, node_reduce(terms, is_bool ? OP_maximum : OP_add, axis, order)), dtype);
}

node *spelled_product(call *c, node *a, node *b, bool is_serial) {
    const int inner = a->shape.ndim - 1;
    node *left = with_unit_axes(c, a, 2U << inner), *right = with_unit_axes(c, b, 1U << (inner - 1));
    if (!left || !right) return NULL;
    /* The first of the largest operands decides the order of the sum, and a wide right one should. */
    shape all = right->shape;
    all.extents[inner - 1] = a->shape.extents[inner - 1];
    if (all.extents[inner + 1] < TINY_AXIS) return summed_terms(c, left, right, inner, is_serial);
    return summed_terms(c, call_check(c, shape_check(&all)) ? broadcast(c, right, &all) : NULL, left, inner,
                        is_serial);
}

node *new_product(call *c, node *a, node *b, bool allows_tf32) {
    if (!a || !b || c->status != KN_OK) return NULL;
    const int last = a->shape.ndim - 1;
    const int64_t m = a->shape.extents[last - 1], k = a->shape.extents[last], n = b->shape.extents[last];
    shape s = a->shape;
    s.extents[last] = n;
    if (!call_check(c, shape_check(&s))) return NULL;
    if (!a->size || !b->size) return filled(c, a->device, a->dtype, &s, weak_int(c, 0));
    const bool is_tiny = m <= TINY_SIDE && n <= TINY_SIDE && k <= TINY_AXIS;
    if ((is_tiny || k == 1 || m * n == 1) && s.ndim < KN_MAX_DIMS) return spelled_product(c, a, b, false);
    return call_hold(c, node_product(a, b, allows_tf32, settle_products));
}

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
