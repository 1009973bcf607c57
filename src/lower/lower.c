/* The part of lowering that all primitives share: positions, loads, and deciding when to stop. */
#include "lower/lower.h"

#include "base/util.h"
#include "graph/layout.h"

/* For each box. More would leave no words for extents and strides, or crowd a CPU's prefetchers. */
enum { MOST_LOADS = 24, MOST_SCALARS = 64 };

value_id ask_to_store(lowering *l, const node *n, const char *why) {
    if (!lowering_has_stopped(l)) l->to_store = n, l->why = why;
    return l->builder.zero;
}

/* The split after which the index is on one side of the bound throughout each part, if there is one. A
 * reduction or scan needs its axis whole, and stores that may meet must stay in order. */
static split split_at(lowering *l, const node *n, value_id index, int64_t bound) {
    value_id counter = NO_STEP;
    int64_t factor = 0, offset = 0;
    if (!index_is_linear(&l->builder, index, &counter, &factor, &offset) || l->is_ordered ||
        (l->folding && l->builder.values[counter].loops != ROW_LOOP))
        return (split){0};
    for (int d = 0; d < l->space.shape.ndim; d++)
        if (l->counters.at[d] == counter && l->space.shape.extents[d] > 1)
            return (split){n, d,
                           factor > 0 ? divide_up(bound - offset, factor) : (offset - bound) / -factor + 1};
    return (split){0};
}

value_id ask_to_split(lowering *l, const node *n, value_id index, int64_t bound) {
    if (!lowering_has_stopped(l)) l->needed = split_at(l, n, index, bound);
    return ask_to_store(l, n, "its pieces do not line up with its consumer's loops");
}

uint32_t loops_of(const lowering *l, const position *at, int ndim) {
    uint32_t loops = 0;
    for (int d = 0; d < ndim; d++) loops |= l->builder.values[at->at[d]].loops;
    return loops;
}

int64_t times_reached(const lowering *l, uint32_t loops) {
    for (int i = l->open_count - 1; i >= 0; i--)
        if (l->builder.values[l->open_loops[i].counter].loops & loops) return l->open_loops[i].turns;
    return l->space.rows;
}

value_id lower_in_loop(lowering *l, const node *n, const position *at, value_id loop, uint32_t outer_loops) {
    l->builder.overflowed |= l->open_count == NEST_MAX_LOOPS;
    if (lowering_has_stopped(l)) return l->builder.zero;
    const int64_t turns = saturating_product(times_reached(l, outer_loops), l->builder.values[loop].x);
    l->open_loops[l->open_count++] = (open_loop){loop, turns};
    const value_id element = lower_node(l, n, at);
    l->open_count--;
    return element;
}

value_id chunk_loop(lowering *l, value_id which, int64_t extent, reduction_order order, value_id *loop) {
    const int64_t back = -order.chunk;
    const value_id limit = extent % order.chunk ? index_sum(&l->builder, extent, 1, &which, &back) : NO_STEP;
    *loop = builder_loop(&l->builder, order.chunk, limit, order.lanes > 1, 0);
    return index_sum(&l->builder, 0, 2, (const value_id[]){which, *loop}, (const int64_t[]){order.chunk, 1});
}

/* An index that stays within one period needs no modulo. */
static value_id wrapped_round(lowering *l, const node *n, value_id index, int64_t extent) {
    const value v = l->builder.values[index];
    const int64_t period = v.low / extent;
    if (v.low >= 0 && period == v.high / extent)
        return index_sum(&l->builder, -period * extent, 1, &index, &(const int64_t){1});
    if (!l->wished.asker && period + 1 == v.high / extent) {
        const split cut = split_at(l, n, index, (period + 1) * extent);
        if (cut.axis >= l->first_split_axis) l->wished = cut;
    }
    return index_digit(&l->builder, index, 1, extent);
}

static value_id follow_map(lowering *l, const node *n, axis_map m, int64_t extent, const position *at) {
    if (m.is_free) return l->builder.zero;
    if (axis_map_is_affine(m) && m.axes && !m.start && m.step == 1) return at->at[__builtin_ctz(m.axes)];
    value_id indices[KN_MAX_DIMS];
    int64_t factors[KN_MAX_DIMS], stride = m.step;
    int count = 0;
    for (int d = n->shape.ndim - 1; d >= 0; d--)
        if (m.axes >> d & 1)
            indices[count] = at->at[d], factors[count++] = stride, stride *= n->shape.extents[d];
    const value_id flat = index_sum(&l->builder, m.start, count, indices, factors);
    if (!m.divisor) return m.wraps ? wrapped_round(l, n, flat, extent) : flat;
    l->largest_index = max_i64(l->largest_index, stride);
    return index_digit(&l->builder, flat, m.divisor, m.wraps ? extent : 0);
}

position input_position(lowering *l, const node *n, int input, const position *at) {
    const shape *source = &n->inputs[input]->shape;
    position out = {{0}};
    for (int d = 0; d < source->ndim; d++)
        out.at[d] = source->extents[d] == 1
                        ? l->builder.zero
                        : follow_map(l, n, n->primitive->map(n, input, d), source->extents[d], at);
    return out;
}

value_id lower_input(lowering *l, const node *n, int input, const position *at) {
    const position from = input_position(l, n, input, at);
    return lower_node(l, n->inputs[input], &from);
}

value_id address_of(lowering *l, const node *n, const position *at) {
    const note *own = note_of(l->notes, n);
    layout where = node_class(n) == CLASS_MEMORY ? n->layout : dense_layout(note_shape(own));
    int64_t reach = n->marks & MARK_HUGE ? INT32_MAX : where.offset;
    for (int d = 0; d < n->shape.ndim; d++) {
        if (own->required) where.offset -= own->required->start[d] * where.strides[d];
        reach += max_i64(where.strides[d], -where.strides[d]) * n->shape.extents[d];
    }
    l->largest_index = max_i64(l->largest_index, reach);
    if (!(n->marks & MARK_MOVES))
        return index_sum(&l->builder, where.offset, n->shape.ndim, at->at, where.strides);
    const value offset = {.kind = VALUE_PARAMETER, .x = n->first_parameter, .y = where.offset};
    const value_id parts[] = {index_sum(&l->builder, 0, n->shape.ndim, at->at, where.strides),
                              builder_add(&l->builder, offset, NO_STEP, NO_STEP, NO_STEP)};
    return index_sum(&l->builder, 0, 2, parts, (const int64_t[]){1, 1});
}

int use_parameters(lowering *l, const node *n) {
    int count = 0;
    n->primitive->parameters(n, &count);
    if (note_of(l->notes, n)->copies == 1) l->box_scalars += count;
    l->builder.overflowed |= l->box_scalars > MOST_SCALARS;
    return n->first_parameter;
}

/* A bool that came from outside may be any byte. */
static kn_dtype type_in_memory(const node *n) { return n->dtype == KN_BOOL ? KN_UINT8 : n->dtype; }

static int buffer_for(lowering *l, const note *own) {
    const kn_dtype dtype = type_in_memory(own->node);
    if (own->storage == l->group->overwritten) {
        if (dtype == l->buffers[0].dtype) return 0;
        l->reads_elsewhere = true;
    }
    for (int i = l->group->count; i < l->buffer_count; i++)
        if (l->buffers[i].storage == own->storage && l->buffers[i].dtype == dtype) return i;
    /* Faults are traced to each of several outputs by a bit for each buffer. One more is for their cell. */
    const int most = l->group->count > 1 ? 32 : LAUNCH_MAX_BUFFERS - 1;
    l->builder.overflowed |= ++l->box_loads > MOST_LOADS || l->buffer_count == most;
    if (l->builder.overflowed) return 0;
    l->buffers[l->buffer_count] = (kernel_buffer){own->storage, dtype, !(own->node->marks & MARK_MISALIGNED)};
    return l->buffer_count++;
}

value_id lower_load(lowering *l, note *own, value_id address) {
    own->is_loaded = true;
    const value load = {.kind = STEP_LOAD, .dtype = type_in_memory(own->node), .x = buffer_for(l, own)};
    const value_id loaded = builder_add(&l->builder, load, address, NO_STEP, NO_STEP);
    return builder_cast(&l->builder, loaded, own->node->dtype);
}

/* A GPU's lane always holds a pack, and so has several copies of the code, however long that is. */
static int most_code(const lowering *l) {
    return l->prices->most_code / (l->space.order.lanes > 1 && !l->prices->is_interpreted ? 2 : 1);
}

/* The share of a nest's limits that has been used. */
static int used_up(const lowering *l) {
    const int64_t code = (int64_t)l->builder.code * NEST_MAX_STEPS / most_code(l);
    return (int)max_i64(l->builder.value_count, code) + l->box_loads * (NEST_MAX_STEPS / MOST_LOADS) +
           l->box_scalars * (NEST_MAX_STEPS / MOST_SCALARS);
}

static void note_cut(lowering *l, const node *n, int score) {
    l->best_cut = n, l->best_cut_score = score;
    if (2 * score >= 3 * l->milestone_score)
        l->half_cut = l->milestone, l->milestone = n, l->milestone_score = score;
}

value_id lower_computed(lowering *l, note *own, const position *at) {
    builder *b = &l->builder;
    const node *n = own->node;
    for (int i = own->last_lowering; i >= 0; i = l->done[i].previous)
        if (memcmp(&l->done[i].position, at, sizeof *at) == 0 && l->done[i].edge == l->edge.number)
            return l->done[i].value;

    const uint32_t loops = loops_of(l, at, n->shape.ndim);
    const int64_t times = divide_up(times_reached(l, loops), loops ? 1 : l->prices->rows_sharing_uniforms);
    own->evaluations = min_i64(own->evaluations + min_i64(times, SHAPE_MAX_ELEMENTS), 4 * SHAPE_MAX_ELEMENTS);
    own->copies++;
    if (!own->is_output && !l->group->stencil &&
        storing_pays(l->notes, l->prices, n, (demand){own->evaluations, 1, own->copies}))
        return ask_to_store(l, n, "computing it wherever it is read would cost more");

    const int used_before = used_up(l);
    const bool folds = node_class(n) == CLASS_REDUCTION || node_class(n) == CLASS_SCAN;
    l->folding += folds;
    const value_id result = n->primitive->lower(l, n, at);
    l->folding -= folds;
    b->overflowed |= l->done_count == LENGTH(l->done) || b->code > most_code(l);
    if (lowering_has_stopped(l)) return b->zero;

    const int score = (used_up(l) - used_before) * (own->is_compact ? 16 : 1);
    if (!own->is_output && !node_is_view(n) && !node_is_leaf(n) && score > l->best_cut_score)
        note_cut(l, n, score);
    l->done[l->done_count] = (lowered){*at, result, own->last_lowering, l->edge.number};
    own->last_lowering = l->done_count++;
    return result;
}

value_id lower_node(lowering *l, const node *n, const position *at) {
    if (lowering_has_stopped(l)) return l->builder.zero;
    note *own = attempt_note(l->notes, n);
    for (int d = 0; d < n->shape.ndim; d++) l->largest_index = max_i64(l->largest_index, n->shape.extents[d]);
    if (l->group->stencil) return lower_in_stencil(l, own, at);
    return note_is_inlined(own) ? lower_computed(l, own, at) : lower_load(l, own, address_of(l, n, at));
}
