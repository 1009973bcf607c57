/* An array with a new value in one box. */
#include "primitives/primitives.h"

#include "lower/lower.h"

#include <inttypes.h>

static int64_t box_extent(const node *n, int axis) {
    const int follows = (int)n->view.follows[axis];
    return follows < 0 ? 1 : n->inputs[1]->shape.extents[follows];
}

static axis_map map(const node *n, int input, int axis) {
    if (input == 0) return following(axis);
    for (int d = 0; d < n->shape.ndim; d++)
        if (n->view.follows[d] == axis)
            return (axis_map){.axes = 1U << d, .start = -n->view.start[d], .step = 1};
    return (axis_map){0};
}

static int64_t *describe(const node *n, int64_t *words) {
    for (int d = 0; d < n->shape.ndim; d++)
        *words++ = (uint8_t)n->view.follows[d], *words++ = n->view.start[d];
    return words;
}

static void print(const node *n, text *out) {
    text_add(out, "update[");
    for (int d = 0; d < n->shape.ndim; d++)
        text_add(out, "%s%" PRId64 ":%" PRId64, d ? ", " : "", n->view.start[d],
                 n->view.start[d] + box_extent(n, d));
    text_add(out, "]");
}

static value_id lower_both(lowering *l, const node *n, const position *at) {
    box part = {.shape = n->shape};
    for (int d = 0; d < n->shape.ndim; d++)
        part.start[d] = n->view.start[d], part.shape.extents[d] = box_extent(n, d);
    return lower_piece(l, n, 1, &part, at, lower_input(l, n, 0, at));
}

static value_id lower(lowering *l, const node *n, const position *at) {
    const value *values = l->builder.values;
    for (int d = 0; d < n->shape.ndim; d++)
        if (values[at->at[d]].high < n->view.start[d] ||
            values[at->at[d]].low >= n->view.start[d] + box_extent(n, d))
            return lower_input(l, n, 0, at);
    for (int d = 0; d < n->shape.ndim; d++) {
        const int64_t start = n->view.start[d], end = start + box_extent(n, d);
        const value *along = &values[at->at[d]];
        if (along->low >= start && along->high < end) continue;
        return l->group->stencil ? lower_both(l, n, at)
                                 : ask_to_split(l, n, at->at[d], along->low < start ? start : end);
    }
    return lower_input(l, n, 1, at);
}

const primitive update_primitive = {.name = "update",
                                    .fuses_as = CLASS_PIECEWISE,
                                    .map = map,
                                    .describe = describe,
                                    .print = print,
                                    .lower = lower};

bool view_is_box(const shape *whole, const shape *s, const view *v) {
    uint32_t followed = 0;
    for (int d = 0; d < whole->ndim; d++) {
        const int follows = (int)v->follows[d];
        if (follows < 0 || s->extents[follows] == 1) continue;
        if (v->step[d] != 1 || followed >> follows & 1) return false;
        followed |= 1U << follows;
    }
    for (int d = 0; d < s->ndim; d++)
        if (s->extents[d] != 1 && !(followed >> d & 1)) return false;
    return true;
}

node *node_update(node *base, node *value, const view *box) {
    node *n =
        node_new(&update_primitive, base->device, base->dtype, &base->shape, 2, (node *const[]){base, value});
    if (!n) return NULL;
    n->view = *box;
    for (int d = 0; d < n->shape.ndim; d++)
        if (box_extent(n, d) == 1) n->view.follows[d] = -1;
    n->footprint = n->span = n->size; /* a reduction will find it stored, more often than not */
    return n;
}
