/* Reading at positions that are data. */
#include "ops/subscript.h"

#include "base/util.h"

#include <kiln/gather.h>

node *gathered(call *c, node *x, node *positions, int axis, bounds b) {
    if (!x || !positions) return NULL;
    if (dtype_kind_of(positions->dtype) != KIND_INTEGER)
        return REFUSE(c, KN_ERROR_INDEX, "indices must be integers, not %s", kn_dtype_name(positions->dtype));
    if (positions->dtype == KN_UINT64) /* lest a huge one count from the end */
        positions = binary(c, OP_minimum, positions, weak_int(c, INT64_MAX));
    positions = converted_on(c, positions, KN_INT64, x->device);
    if (!positions) return NULL;
    shape others = x->shape, s;
    others.extents[axis] = 1;
    if (positions->shape.ndim != x->shape.ndim || !shape_broadcast(&others, &positions->shape, &s))
        return REFUSE(c, KN_ERROR_VALUE, "indices of shape %s do not fit shape %s along axis %d",
                      SHAPE_TEXT(&positions->shape), SHAPE_TEXT(&x->shape), axis);
    if (!call_check(c, shape_check(&s))) return NULL;
    if (shape_size(&s) && !x->size)
        return REFUSE(c, KN_ERROR_INDEX, "every index is out of range for an axis of extent 0");
    return call_hold(c, node_gather(x, positions, axis, &s, b));
}

node *required(call *c, node *x, node *condition, const char *message) {
    if (!x || !condition) return NULL;
    if (!condition->device) {
        if (!condition->constant.u8) c->status = FAIL(KN_ERROR_VALUE, "%s", message);
        return c->status == KN_OK ? x : NULL;
    }
    node *verdict =
        choose(c, condition, weak_int(c, 0), weak_int(c, fault_position_for(KN_ERROR_VALUE, message)));
    const shape column = {2, {condition->size, 1}};
    node *values = reshaped(c, broadcast(c, placed(c, x, condition->device), &condition->shape), &column);
    return reshaped(c, gathered(c, values, reshaped(c, verdict, &column), 1, BOUNDS_CHECK),
                    &condition->shape);
}

/* Positions on an axis of this extent, counted from its start; evaluating them checks them. */
static node *checked(call *c, node *positions, int64_t extent) {
    if (!positions) return NULL;
    shape line = {(int)max_i64(positions->shape.ndim, 1), {extent}};
    for (int d = 1; d < line.ndim; d++) line.extents[d] = 1;
    node *wanted = positions->shape.ndim ? positions : flattened(c, positions);
    return reshaped(c, gathered(c, positions_along(c, positions->device, &line, 0), wanted, 0, BOUNDS_CHECK),
                    &positions->shape);
}

static node *with_axes_merged(call *c, node *x, const selection *chosen, uint32_t unchecked_axes,
                              picks *out) {
    *out = (picks){0};
    const int first = chosen->picks_are_apart ? 0 : __builtin_ctz(chosen->picked_axes);
    int *order = out->order, count = 0;
    for (int d = 0; d < first; d++)
        out->before.extents[out->before.ndim++] = chosen->shape.extents[order[count++] = d];
    int64_t merged = 1;
    for (int d = first; d < chosen->shape.ndim; d++) {
        if (!(chosen->picked_axes >> d & 1)) continue;
        const int64_t extent = chosen->shape.extents[order[count++] = d];
        shape both;
        if (out->positions && chosen->positions[d] &&
            !shape_broadcast(&out->positions->shape, &chosen->positions[d]->shape, &both))
            return REFUSE(c, KN_ERROR_INDEX, "index arrays of shapes %s and %s do not broadcast",
                          SHAPE_TEXT(&out->positions->shape), SHAPE_TEXT(&chosen->positions[d]->shape));
        node *own = unchecked_axes >> d & 1 ? chosen->positions[d] : checked(c, chosen->positions[d], extent);
        if (out->positions) out->positions = binary(c, OP_multiply, out->positions, weak_int(c, extent));
        if (own) out->positions = out->positions ? binary(c, OP_add, out->positions, own) : own;
        merged *= extent;
    }
    for (int d = first; d < chosen->shape.ndim; d++)
        if (!(chosen->picked_axes >> d & 1))
            out->after.extents[out->after.ndim++] = chosen->shape.extents[order[count++] = d];
    if (!out->positions || c->status != KN_OK) return NULL;
    if (out->before.ndim + out->positions->shape.ndim + out->after.ndim > KN_MAX_DIMS)
        return REFUSE(c, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS);
    const shape three = {3, {shape_size(&out->before), merged, shape_size(&out->after)}};
    return reshaped(c, permuted(c, x, order), &three);
}

node *picked_axes_merged(call *c, node *x, const selection *chosen, picks *out) {
    return with_axes_merged(c, x, chosen, chosen->masked_axes, out);
}

node *picked_axes_restored(call *c, node *merged, const selection *chosen, const picks *p) {
    shape s = chosen->shape;
    int back[KN_MAX_DIMS];
    for (int d = 0; d < s.ndim; d++) s.extents[d] = chosen->shape.extents[p->order[d]], back[p->order[d]] = d;
    return permuted(c, reshaped(c, merged, &s), back);
}

shape picked_shape(const picks *p) {
    shape s = p->before;
    for (int d = 0; d < p->positions->shape.ndim; d++) s.extents[s.ndim++] = p->positions->shape.extents[d];
    for (int d = 0; d < p->after.ndim; d++) s.extents[s.ndim++] = p->after.extents[d];
    return s;
}

node *picked_from(call *c, node *x, const selection *chosen) {
    /* One array of positions is checked by the gather itself. */
    const bool checks = x && x->size && !chosen->masked_axes && __builtin_popcount(chosen->picked_axes) == 1;
    picks p;
    node *merged = with_axes_merged(c, x, chosen, checks ? chosen->picked_axes : chosen->masked_axes, &p);
    if (!merged) return NULL;
    node *result = gathered(c, merged, reshaped(c, p.positions, &(shape){3, {1, p.positions->size, 1}}), 1,
                            checks ? BOUNDS_CHECK : BOUNDS_CLAMP);
    const shape s = picked_shape(&p);
    return reshaped(c, result, &s);
}

kn_array *kn_take(kn_scope *scope, kn_array *x, kn_array *indices, int64_t axis) {
    BEGIN_CALL(scope, "take");
    node *n = call_array(c, x);
    int along = 0;
    if (!n || !call_axis(c, axis, n->shape.ndim, &along)) return call_result(c, NULL);
    selection chosen = {.shape = n->shape, .picked_axes = 1U << along};
    chosen.positions[along] = placed(c, call_operand(c, indices), n->device);
    return call_result(c, picked_from(c, n, &chosen));
}

kn_array *kn_take_along_axis(kn_scope *scope, kn_array *x, kn_array *indices, int64_t axis) {
    BEGIN_CALL(scope, "take_along_axis");
    node *n = call_array(c, x), *positions = call_array(c, indices);
    int along = 0;
    const bool valid = n && call_axis(c, axis, n->shape.ndim, &along);
    return call_result(c, valid ? gathered(c, n, positions, along, BOUNDS_CHECK) : NULL);
}
