/* The product of two stacks of matrices. Passes narrow it to what is needed, and then make it a call to the
 * target's BLAS, or spell it out as a reduction. */
#include "primitives/primitives.h"

#include "base/util.h"
#include "lower/cost.h"
#include "target/order.h"

/* A library's call costs more than matrices this small do, and generated code fuses with its neighbours. */
enum { TINY_SIDE = 6 };
/* So does a pass of its own for many points with so few coordinates. */
enum { FEW_COORDINATES = 4 };

static axis_map map(const node *n, int input, int axis) {
    return axis == n->shape.ndim - 1 - input ? (axis_map){.is_free = true} : following(axis);
}

/* The facts decide the order of its sums if it is spelled out, and the room whether it must be, or must be
 * cut into panels. */
static int64_t *describe(const node *n, int64_t *words) {
    const size_t room = memory_room(n->device);
    *words++ = n->allows_tf32, *words++ = node_bytes(n) > room / PRODUCT_ROOM ? (int64_t)room : -1;
    for (int i = 0; i < 2; i++)
        *words++ = n->inputs[i]->run, *words++ = n->inputs[i]->footprint, *words++ = n->inputs[i]->span;
    return words;
}

const primitive product_primitive = {
    .name = "product", .fuses_as = CLASS_OPAQUE, .map = map, .describe = describe};

node *summed_terms(call *c, node *a, node *b, kn_dtype dtype, int axis, bool is_serial) {
    if (!a || !b) return NULL;
    const kn_dtype wide = dtype_worked_in(dtype);
    const op fold = dtype == KN_BOOL ? OP_maximum : OP_add;
    node *terms =
        applied(c, dtype == KN_BOOL ? OP_logical_and : OP_multiply, as_type(c, a, wide), as_type(c, b, wide));
    const reduction_order order = {.lanes = is_serial || !terms ? 1 : lanes_for_crossed(terms, a, b, axis)};
    if (!terms || !order.lanes) return as_type(c, axis_folded(c, terms, fold, axis), dtype);
    return as_type(c, call_hold(c, node_reduce(terms, fold, axis, order)), dtype);
}

node *spelled_product(call *c, node *a, node *b, kn_dtype dtype, bool is_serial) {
    const int inner = a->shape.ndim - 1;
    node *left = with_unit_axes(c, a, 2U << inner), *right = with_unit_axes(c, b, 1U << (inner - 1));
    if (!left || !right) return NULL;
    /* The first of the largest operands decides the order of the sum, and a wide right one should. */
    shape all = right->shape;
    all.extents[inner - 1] = a->shape.extents[inner - 1];
    if (all.extents[inner + 1] < TINY_AXIS) return summed_terms(c, left, right, dtype, inner, is_serial);
    return summed_terms(c, call_check(c, shape_check(&all)) ? broadcast(c, right, &all) : NULL, left, dtype,
                        inner, is_serial);
}

node *new_product(call *c, node *a, node *b, kn_dtype dtype, bool allows_tf32) {
    if (!a || !b || c->status != KN_OK) return NULL;
    const int last = a->shape.ndim - 1;
    const int64_t m = a->shape.extents[last - 1], k = a->shape.extents[last], n = b->shape.extents[last];
    shape s = a->shape;
    s.extents[last] = n;
    if (!call_check(c, shape_check(&s))) return NULL;
    if (!a->size || !b->size) return call_hold(c, node_constant(a->device, dtype, &s, (scalar){{0}}));
    const bool is_tiny = m <= TINY_SIDE && n <= TINY_SIDE && k <= TINY_AXIS;
    const bool maps_points = max_i64(min_i64(m, n), k) <= FEW_COORDINATES && !dtype_is_complex(dtype);
    if ((is_tiny || maps_points || k == 1 || m * n == 1) && s.ndim < KN_MAX_DIMS)
        return spelled_product(c, a, b, dtype, false);
    node *product =
        call_hold(c, node_new(&product_primitive, a->device, dtype, &s, 2, (node *const[]){a, b}));
    if (product) product->allows_tf32 = allows_tf32, product->footprint = product->span = product->size;
    return product;
}
