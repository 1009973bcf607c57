/* Arrays joined along one axis. */
#include "primitives/primitives.h"

#include "lower/lower.h"

/* For each part, where it starts. */
static int64_t *starts_of(const node *n) { return node_extra(n); }

static axis_map map(const node *n, int input, int axis) {
    axis_map m = following(axis);
    if (axis == n->axis) m.start = -starts_of(n)[input];
    return m;
}

static void print(const node *n, text *out) { text_add(out, "concat[axis %d]", n->axis); }

static int part_at(const node *n, int64_t position_along) {
    int part = n->input_count - 1;
    while (part > 0 && starts_of(n)[part] > position_along) part--;
    return part;
}

static value_id lower(lowering *l, const node *n, const position *at) {
    const value *along = &l->builder.values[at->at[n->axis]];
    const int first = part_at(n, along->low), last = part_at(n, along->high);
    if (first == last) return lower_input(l, n, first, at);
    if (!l->group->stencil) return ask_to_split(l, n, at->at[n->axis], starts_of(n)[(first + last + 1) / 2]);
    value_id chosen = NO_STEP;
    for (int i = first; i <= last; i++) {
        box part = {.shape = n->inputs[i]->shape};
        part.start[n->axis] = starts_of(n)[i];
        if (n->inputs[i]->size) chosen = lower_piece(l, n, i, &part, at, chosen);
    }
    return chosen;
}

const primitive concat_primitive = {
    .name = "concat", .fuses_as = CLASS_PIECEWISE, .map = map, .print = print, .lower = lower};

node *node_concat(int count, node *const *parts, int axis) {
    shape s = parts[0]->shape;
    for (int i = 1; i < count; i++) s.extents[axis] += parts[i]->shape.extents[axis];
    node *n = node_new_with_room(&concat_primitive, parts[0]->device, parts[0]->dtype, &s, count, parts,
                                 count, (size_t)count * sizeof(int64_t));
    if (!n) return NULL;
    n->axis = axis;
    for (int64_t i = 0, start = 0; i < count; start += parts[i++]->shape.extents[axis])
        starts_of(n)[i] = start;
    n->footprint = n->span = n->size; /* a reduction will find it stored, more often than not */
    return n;
}
