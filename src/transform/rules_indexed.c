/* The rules of gathers, and of writes to a place. */
#include "transform/rules.h"

#include "function/operation.h"

static node *gather_forward(call *c, node *n, node *const *tangents) {
    return gathered(c, tangents[0], n->inputs[1], n->axis, n->bounds);
}

/* The positions are brought into range by gathering them, so a gradient fails where the value would. */
static node *gather_backward(call *c, node *n, int input, node *cotangent, node *sum) {
    node *x = n->inputs[input];
    if (x->shape.extents[n->axis] == 1) {
        node *checked =
            gathered(c, with_unit_axes(c, cotangent, 1), with_unit_axes(c, n->inputs[1], 1), 0, n->bounds);
        return plus(c, sum, summed_like(c, checked, x));
    }
    shape line = x->shape, spread = n->shape;
    for (int d = 0; d < line.ndim; d++) line.extents[d] = d == n->axis ? x->shape.extents[d] : 1;
    spread.extents[n->axis] = x->shape.extents[n->axis];
    node *positions =
        gathered(c, positions_along(c, x->device, &line, n->axis), n->inputs[1], n->axis, n->bounds);
    if (sum && shape_equal(&spread, &x->shape))
        return scattered(c, sum, positions, cotangent, n->axis, OP_add);
    node *zeros =
        call_check(c, shape_check(&spread)) ? filled(c, x->device, x->dtype, &spread, weak_int(c, 0)) : NULL;
    return plus(c, sum, summed_like(c, scattered(c, zeros, positions, cotangent, n->axis, OP_add), x));
}

static node *gather_batch(call *c, node *n, node *const *batched, int64_t size) {
    (void)size;
    node *x = with_batch_axis(c, n->inputs[0], batched[0], 1);
    return gathered(c, x, with_batch_axis(c, n->inputs[1], batched[1], 1), n->axis + 1, n->bounds);
}

const primitive_rules gather_rules = {gather_forward, gather_backward, gather_batch};

/* A place's views, of an array in the stead of its blank. Positions that are data belong to `scattered`. */
static node *at_place(call *c, node *place, node *x, int64_t batch_size) {
    if (place->primitive == &blank_primitive) return x;
    if (!node_is_view(place)) return REFUSE(c, KN_ERROR_VALUE, "this write at positions has no rule");
    node *inner = at_place(c, place->inputs[0], x, batch_size);
    if (!inner) return NULL;
    return batch_size ? rules_for(place)->batch(c, place, &inner, batch_size)
                      : rules_for(place)->forward(c, place, &inner);
}

static node *written(call *c, const node *n, node *base, node *value, node *place) {
    if (n->op != OP_where && n->op != OP_add)
        return REFUSE(c, KN_ERROR_VALUE, "this write at positions has no rule");
    return base && value && place ? call_hold(c, node_scatter(base, value, place, n->op)) : NULL;
}

static node *scatter_forward(call *c, node *n, node *const *tangents) {
    node *base = or_zeros(c, tangents[0], n), *value = or_zeros(c, tangents[1], n->inputs[1]);
    return written(c, n, base, value,
                   at_place(c, n->inputs[2], call_hold(c, node_blank(n->device, n->dtype, &n->shape)), 0));
}

static node *scatter_backward(call *c, node *n, int input, node *cotangent, node *sum) {
    if (input) return plus(c, sum, at_place(c, n->inputs[2], cotangent, 0));
    return plus(c, sum,
                n->op == OP_add ? cotangent : scatter_forward(c, n, (node *const[]){cotangent, NULL}));
}

static node *scatter_batch(call *c, node *n, node *const *batched, int64_t size) {
    node *old = n->inputs[0]->primitive == &blank_primitive ? zeros_like(c, n) : n->inputs[0];
    node *base = with_batch_axis(c, old, batched[0], size),
         *value = with_batch_axis(c, n->inputs[1], batched[1], size);
    node *blank = base ? call_hold(c, node_blank(n->device, n->dtype, &base->shape)) : NULL;
    return written(c, n, base, value, at_place(c, n->inputs[2], blank, size));
}

const primitive_rules scatter_rules = {scatter_forward, scatter_backward, scatter_batch};
