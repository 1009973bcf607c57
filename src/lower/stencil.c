/* Lowering a stencil: several arrays in turn, each from nearby elements of the last, without going through
 * memory.
 *
 * Each element of a node is computed in one cell of the grid, its home, and a consumer in another cell gets
 * it by a shift. Every cell computes every piece of a concat or update, and then chooses. So a position may
 * be outside its node: the value is then meaningless, and a load is clamped. */
#include "lower/lower.h"

#include "base/util.h"
#include "graph/layout.h"

#include <stdlib.h>

/* A position whose index along each of the node's long axes is the cell's, plus a constant. */
typedef struct placement {
    int axes[STENCIL_AXES];
    int64_t apart[STENCIL_AXES];
} placement;

static int64_t grid_extent(const lowering *l, int axis) { return l->group->stencil->extents[axis]; }

static value_id plus_constant(builder *b, value_id index, int64_t constant) {
    return index_sum(b, constant, 1, &index, &(const int64_t){1});
}

static int64_t shorter_way_round(int64_t cells, int64_t extent) {
    const int64_t forwards = (cells % extent + extent) % extent;
    return forwards > extent / 2 ? forwards - extent : forwards;
}

/* The index less the cell's, modulo the grid's extent. False if that differs between the cells that use it.
 */
static bool find_distance(lowering *l, value_id index, int axis, int64_t *out) {
    builder *b = &l->builder;
    if (!b->values[index].loops) {
        *out = b->values[index].low - l->edge.at[axis];
        return l->edge.axes >> axis & 1;
    }
    value_id term = NO_STEP;
    int64_t factor = 0, before_wrap = 0;
    if (!index_is_linear(b, index, &term, &factor, out) || factor != 1) return false;
    const value *v = &b->values[term];
    const bool wraps = v->kind == STEP_DIGIT && v->x == 1 && v->y == grid_extent(l, axis) &&
                       find_distance(l, v->a, axis, &before_wrap);
    *out += before_wrap;
    return wraps || term == l->counters.at[axis];
}

static bool find_placement(lowering *l, const node *n, const position *at, placement *out) {
    int axis = 0;
    for (int d = 0; d < n->shape.ndim; d++) {
        if (n->shape.extents[d] <= TINY_AXIS) {
            if (l->builder.values[at->at[d]].loops) return false;
            continue;
        }
        if (axis == l->group->stencil->axis_count || n->shape.extents[d] > grid_extent(l, axis) ||
            !find_distance(l, at->at[d], axis, &out->apart[axis]))
            return false;
        out->axes[axis++] = d;
    }
    return axis == l->group->stencil->axis_count;
}

/* The shift that fetches an element, if the node's first is at home in `origin`. Negative if it is too far.
 */
static int shift_to_home(const lowering *l, const placement *p, const int64_t *origin) {
    int code = 0;
    for (int axis = 0; axis < l->group->stencil->axis_count; axis++) {
        const int64_t cells = shorter_way_round(p->apart[axis] + origin[axis], grid_extent(l, axis));
        if (llabs(cells) > LONGEST_SHIFT / 2) return -1;
        code |= shift_code((int)cells, axis);
    }
    return code;
}

static value_id shifted(builder *b, value_id x, int code) {
    const value *v = &b->values[x];
    if (!code || !v->loops) return x;
    bool composes = v->kind == STEP_SHIFT;
    int both = 0;
    for (int axis = 0; composes && axis < STENCIL_AXES; axis++) {
        const int cells = shift_along(code, axis) + shift_along(v->x, axis);
        both |= shift_code(cells, axis), composes = abs(cells) <= LONGEST_SHIFT;
    }
    if (composes) return shifted(b, v->a, both);
    return builder_add(b, (value){.kind = STEP_SHIFT, .dtype = v->dtype, .x = code}, x, NO_STEP, NO_STEP);
}

/* The bounds of a digit do not hold where its operand has strayed below zero. */
static value_id clamped(builder *b, value_id index, int64_t extent) {
    bool is_within = b->values[index].low >= 0 && b->values[index].high < extent;
    for (const value *v = &b->values[index]; is_within && v->loops && v->kind != STEP_CELL;
         v = &b->values[max_i64(v->b, 0)])
        is_within = v->kind == STEP_SCALE && (!b->values[v->a].loops || b->values[v->a].kind == STEP_CELL);
    return is_within ? index
                     : builder_add(b, (value){.kind = STEP_CLAMP, .x = extent}, index, NO_STEP, NO_STEP);
}

/* The slices of one array share a load, since each is taken for a window on an array that fills the grid.
 * NO_STEP if this one is no such window. */
static value_id load_at_home(lowering *l, note *own, const position *at, const placement *p) {
    builder *b = &l->builder;
    const stencil *s = l->group->stencil;
    const node *n = own->node;
    const bool is_input = node_class(n) == CLASS_MEMORY;
    const layout where = is_input ? n->layout : dense_layout(&n->shape);
    int64_t first = where.offset, strides[STENCIL_AXES], origin[STENCIL_AXES];
    for (int axis = 0; axis < s->axis_count; axis++) {
        const int64_t stride = strides[axis] = where.strides[p->axes[axis]];
        if (stride <= 0 || (axis && stride > strides[axis - 1])) return NO_STEP;
        origin[axis] =
            axis ? where.offset % strides[axis - 1] / stride : where.offset / stride % s->extents[0];
        if (origin[axis] + n->shape.extents[p->axes[axis]] > s->extents[axis]) return NO_STEP;
        first -= origin[axis] * stride;
    }
    for (int d = 0; d < n->shape.ndim; d++)
        if (n->shape.extents[d] <= TINY_AXIS) first += where.strides[d] * b->values[at->at[d]].low;
    const int code = shift_to_home(l, p, origin);
    const int64_t length = is_input ? (int64_t)s->input_bytes[own->storage] / dtype_bytes(n->dtype) : n->size;
    if (code < 0) return NO_STEP;
    const value_id address = index_sum(b, first, s->axis_count, l->counters.at, strides);
    l->largest_index = max_i64(l->largest_index, max_i64(length, b->values[address].high));
    return shifted(b, lower_load(l, own, clamped(b, address, length)), code);
}

static value_id load(lowering *l, note *own, const position *at) {
    const node *n = own->node;
    if (own->storage == NO_STORAGE || !l->group->stencil->is_read[own->storage])
        return builder_add(&l->builder, (value){.kind = STEP_SCALAR, .dtype = n->dtype, .x = -1}, NO_STEP,
                           NO_STEP, NO_STEP);
    if (own->required) return ask_to_store(l, n, "only a part of it is stored");
    placement p;
    const value_id at_home =
        !(n->marks & MARK_MOVES) && find_placement(l, n, at, &p) ? load_at_home(l, own, at, &p) : NO_STEP;
    if (at_home != NO_STEP) return at_home;
    position safe = *at;
    for (int d = 0; d < n->shape.ndim; d++) safe.at[d] = clamped(&l->builder, at->at[d], n->shape.extents[d]);
    return lower_load(l, own, address_of(l, n, &safe));
}

/* A node makes its home where it is first asked for, as far as it then lies within the grid. */
static void choose_origin(const lowering *l, note *own, const placement *p) {
    for (int axis = 0; !own->has_origin && axis < l->group->stencil->axis_count; axis++)
        own->origin[axis] = clamp_i64(-shorter_way_round(p->apart[axis], grid_extent(l, axis)), 0,
                                      grid_extent(l, axis) - own->node->shape.extents[p->axes[axis]]);
    own->has_origin = true;
}

value_id lower_in_stencil(lowering *l, note *own, const position *at) {
    builder *b = &l->builder;
    const node *n = own->node;
    if (!note_is_inlined(own)) return load(l, own, at);
    placement p;
    int code = -1;
    if ((own->is_output || (!node_is_leaf(n) && !node_is_view(n))) && find_placement(l, n, at, &p))
        choose_origin(l, own, &p), code = shift_to_home(l, &p, own->origin);
    if (code < 0)
        return own->is_output ? ask_to_store(l, n, "it is read from afar") : lower_computed(l, own, at);

    position home = {{0}};
    for (int d = 0, axis = 0; d < n->shape.ndim; d++) {
        if (n->shape.extents[d] <= TINY_AXIS) home.at[d] = builder_literal(b, b->values[at->at[d]].low);
        else home.at[d] = plus_constant(b, l->counters.at[axis], -own->origin[axis]), axis++;
    }
    const edge_cells edge = l->edge;
    l->edge = (edge_cells){0};
    const value_id element = lower_computed(l, own, &home);
    l->edge = edge;
    return lowering_has_stopped(l) ? b->zero : shifted(b, element, code);
}

/* NO_STEP if the position is in the box wherever it is in the whole. */
static value_id is_inside(builder *b, const shape *whole, const box *part, const position *at) {
    value_id inside = NO_STEP;
    for (int d = 0; d < whole->ndim; d++) {
        const value_id index = plus_constant(b, at->at[d], -part->start[d]);
        const int64_t extent = part->shape.extents[d];
        if (extent == whole->extents[d] || (b->values[index].low >= 0 && b->values[index].high < extent))
            continue;
        const value_id own = builder_add(b, (value){.kind = STEP_WITHIN, .dtype = KN_BOOL, .x = extent},
                                         index, NO_STEP, NO_STEP);
        inside = inside == NO_STEP ? own : builder_apply(b, OP_logical_and, inside, own, NO_STEP);
    }
    return inside;
}

/* An axis of one element is read at 0 from every cell, so what the piece reads along it is at a fixed index.
 * That is a shift only because the cells that take the piece are known. */
value_id lower_piece(lowering *l, const node *n, int input, const box *part, const position *at,
                     value_id other) {
    const edge_cells outer = l->edge;
    for (int d = 0; d < n->shape.ndim; d++) {
        if (part->shape.extents[d] > 1 || !l->builder.values[at->at[d]].loops) continue;
        for (int axis = 0; axis < l->group->stencil->axis_count; axis++) {
            int64_t apart = 0;
            if (!find_distance(l, at->at[d], axis, &apart)) continue;
            l->edge.at[axis] = part->start[d] - apart, l->edge.axes |= 1U << axis;
            l->edge.number = ++l->edge_count;
        }
    }
    const value_id piece = lower_input(l, n, input, at);
    l->edge = outer;
    const value_id inside = other == NO_STEP ? NO_STEP : is_inside(&l->builder, &n->shape, part, at);
    if (lowering_has_stopped(l) || inside == NO_STEP) return piece;
    return builder_apply(&l->builder, OP_where, inside, piece, other);
}

static void lower_stage(lowering *l, const node *n) {
    builder *b = &l->builder;
    int output = l->group->count - 1, short_axes[KN_MAX_DIMS], short_count = 0;
    while (output >= 0 && l->group->outputs[output] != n) output--;
    position at = {{0}};
    shape grid = n->shape;
    int64_t components = 1;
    for (int d = 0, axis = 0; d < n->shape.ndim; d++) {
        if (n->shape.extents[d] <= TINY_AXIS)
            short_axes[short_count++] = d, components *= n->shape.extents[d];
        else at.at[d] = l->counters.at[axis], grid.extents[d] = grid_extent(l, axis++);
    }
    attempt_note(l->notes, n)->is_output = true;
    for (int64_t i = 0; i < components && !lowering_has_stopped(l); i++) {
        index_split(b, builder_literal(b, i), &n->shape, short_axes, short_count, &at);
        const value_id element = lower_node(l, n, &at);
        if (output < 0) continue;
        builder_store(b, (store){output, OP_where, address_of(l, n, &at), element,
                                 is_inside(b, &grid, &(box){.shape = n->shape}, &at), false});
    }
}

/* A meaningless position would fail a check, and a meaningless parameter could stall a sampler. */
static bool is_safe_in_every_cell(const value *v) {
    return v->kind != STEP_PICK && v->kind != STEP_LOOP && (v->kind != STEP_DRAW || v->op == SAMPLER_BITS);
}

void lower_stages(lowering *l) {
    builder *b = &l->builder;
    const stencil *s = l->group->stencil;
    l->space = (space){.rows = 1, .columns = 1, .order.lanes = 1};
    l->column_loop = NO_STEP, l->has_unrolled = l->fills_outputs = false, l->edge_count = 0;
    for (int axis = 0; axis < s->axis_count; axis++) {
        const value cell = {.kind = STEP_CELL, .loops = ROW_LOOP, .x = axis, .y = s->extents[axis]};
        l->counters.at[axis] = builder_add(b, cell, NO_STEP, NO_STEP, NO_STEP);
        l->space.rows *= s->extents[axis];
    }
    l->largest_index = l->space.rows, l->box_loads = l->box_scalars = 0;
    for (int i = 0; i < s->stage_count; i++) lower_stage(l, s->stages[i]);
    for (int i = 0; i < b->value_count; i++) b->overflowed |= !is_safe_in_every_cell(&b->values[i]);
}
