/* Lowering inlines every producer into its consumers, at the positions that they ask for, so a view costs
 * index arithmetic and a slice computes only itself. It stops at a node that had better be stored. */
#include "plan/lower.h"

#include "base/util.h"
#include "graph/order.h"

/* In the units of op_cost. */
enum { STORING_COST = 12, LAUNCH_COST = 1 << 17, UNROLLING_BUDGET = 512 };
/* Leaves words for extents and strides. */
enum { MOST_SCALARS = 64 };
enum { FEW_ROWS = 4 };

static value_id lower(lowering *l, const node *n, position at);

static bool stopped(const lowering *l) { return l->to_store || l->draft.overflowed; }

static value_id ask_to_store(lowering *l, const node *n) {
    if (!stopped(l)) l->to_store = n;
    return l->draft.zero;
}

/* Of computing one element. A broadcast input is shared, and is judged on its own. */
static int64_t cost_of(lowering *l, const node *n) {
    entry *e = attempt_entry(l->walk, n);
    if (!entry_is_inlined(e) || node_is_leaf(n)) return n->kind != NODE_CONSTANT;
    if (e->cost) return e->cost;
    int64_t cost = n->kind == NODE_DRAW ? sampler_cost(n->sampler) : !node_is_view(n);
    if (n->kind == NODE_APPLY) cost = op_cost(n->op, n->inputs[n->input_count - 1]->dtype);
    for (int i = 0; i < n->input_count; i++) {
        const node *input = n->inputs[i];
        const int64_t each = cost_of(l, input);
        cost += input->size < n->size ? divide_up(each, n->size / max_i64(input->size, 1)) : each;
    }
    if (n->kind == NODE_REDUCE) cost = saturating_product(cost, n->inputs[0]->size / n->size);
    return e->cost = min_i64(cost, INT32_MAX);
}

static uint32_t loops_of(const lowering *l, const position *at, int ndim) {
    uint32_t loops = 0;
    for (int d = 0; d < ndim; d++) loops |= l->draft.values[at->at[d]].loops;
    return loops;
}

/* How often the kernel reaches a value that is hoisted out of the loops that it does not depend on. */
static int64_t times_reached(const lowering *l, uint32_t loops) {
    for (int i = l->open_count - 1; i >= 0; i--)
        if (l->open_loops[i].bit & loops) return l->open_loops[i].turns;
    return l->frame.rows;
}

static void enter_loop(lowering *l, value_id id, uint32_t outer_loops) {
    const value *loop = &l->draft.values[id];
    const int64_t turns = saturating_product(times_reached(l, outer_loops), loop->x);
    l->open_loops[l->open_count++] = (open_loop){loop->loops, turns};
}

static bool is_cheaper_stored(lowering *l, const entry *e) {
    const node *n = e->node;
    const int64_t size = shape_size(entry_shape(e));
    if (e->is_output || node_is_view(n) || e->evaluations - size < max_i64(size / 2, 1)) return false;
    const int64_t cost = cost_of(l, n);
    /* A second copy of the code could multiply with each level of the graph, however small the arrays. */
    const bool grows_code = e->last_lowering >= 0 && cost > TINY_AXIS;
    const double storing = (double)size * STORING_COST * (node_is_compact(n) ? 1 : 16);
    return (double)(e->evaluations - size) * (double)(cost - 1) > storing + (grows_code ? 0 : LAUNCH_COST);
}

static position broadcast_position(const lowering *l, const node *input, const node *n, const position *at) {
    position out = {{0}};
    for (int d = 0; d < input->shape.ndim; d++)
        out.at[d] =
            input->shape.extents[d] == 1 ? l->draft.zero : at->at[d + n->shape.ndim - input->shape.ndim];
    return out;
}

static position source_position(draft *d, const node *n, const position *at) {
    const shape *source = &n->inputs[0]->shape;
    position out = {{0}};
    if (n->kind == NODE_VIEW) {
        for (int axis = 0; axis < source->ndim; axis++) {
            const int follows = (int)n->view.follows[axis];
            out.at[axis] = index_sum(d, n->view.start[axis], follows >= 0, &at->at[max_i64(follows, 0)],
                                     &n->view.step[axis]);
        }
        return out;
    }
    for (int starts[2] = {0}, ends[2]; reshape_next_group(&n->shape, source, starts, ends);
         memcpy(starts, ends, sizeof ends)) {
        int64_t strides[KN_MAX_DIMS];
        int axes[KN_MAX_DIMS];
        for (int i = starts[0]; i < ends[0]; i++)
            strides[i - starts[0]] = shape_span(&n->shape, i + 1, ends[0]);
        for (int i = starts[1]; i < ends[1]; i++) axes[i - starts[1]] = i;
        const value_id flat = index_sum(d, 0, ends[0] - starts[0], &at->at[starts[0]], strides);
        index_split(d, flat, source, axes, ends[1] - starts[1], &out);
    }
    return out;
}

/* `n` is stored, or will be stored row-major. */
static value_id address_of(lowering *l, const node *n, const position *at) {
    layout where = {0};
    const entry *e = walk_entry(l->walk, n);
    if (n->kind == NODE_STORED) where = n->layout;
    else shape_dense_strides(entry_shape(e), where.strides);
    int64_t reach = where.offset;
    for (int d = 0; e->window && d < n->shape.ndim; d++)
        where.offset -= e->window->start[d] * where.strides[d];
    for (int d = 0; d < n->shape.ndim; d++)
        reach += max_i64(where.strides[d], -where.strides[d]) * n->shape.extents[d];
    l->largest_index = max_i64(l->largest_index, reach);
    return index_sum(&l->draft, where.offset, n->shape.ndim, at->at, where.strides);
}

static value_id lower_load(lowering *l, entry *e, const position *at) {
    if (e->buffer < 0) {
        l->draft.overflowed |= l->input_count == NEST_MAX_INPUTS;
        if (l->draft.overflowed) return l->draft.zero;
        e->buffer = l->input_count;
        l->buffers[l->input_count++] = e->node->place;
    }
    /* A bool that came from outside may be any byte. */
    const value load = {
        .kind = STEP_LOAD, .dtype = e->node->dtype == KN_BOOL ? KN_UINT8 : e->node->dtype, .x = e->buffer};
    return draft_cast(&l->draft, draft_add(&l->draft, load, address_of(l, e->node, at), NO_STEP, NO_STEP),
                      e->node->dtype);
}

static value_id position_value(draft *d, value_id index) {
    return draft_add(d, (value){.kind = STEP_POSITION, .dtype = KN_INT64}, index, NO_STEP, NO_STEP);
}

static void count_scalar_words(lowering *l, size_t size) {
    l->scalar_count += (int)divide_up((int64_t)size, sizeof(int64_t));
    l->draft.overflowed |= l->scalar_count > MOST_SCALARS;
}

static value_id lower_apply(lowering *l, const node *n, const position *at) {
    value_id in[3] = {NO_STEP, NO_STEP, NO_STEP};
    for (int i = 0; i < n->input_count; i++)
        in[i] = lower(l, n->inputs[i], broadcast_position(l, n->inputs[i], n, at));
    if (stopped(l)) return l->draft.zero;
    return n->op == OP_cast ? draft_cast(&l->draft, in[0], n->dtype)
                            : draft_apply(&l->draft, n->op, in[0], in[1], in[2]);
}

static value_id lower_draw(lowering *l, const node *n, const position *at) {
    value_id in[2] = {NO_STEP, NO_STEP};
    for (int i = 0; i < n->input_count; i++)
        in[i] = lower(l, n->inputs[i], broadcast_position(l, n->inputs[i], n, at));
    if (attempt_entry(l->walk, n)->last_lowering < 0) count_scalar_words(l, sizeof n->stream);
    int64_t strides[KN_MAX_DIMS];
    shape_dense_strides(&n->shape, strides);
    const value draw = {.kind = STEP_DRAW, .dtype = n->dtype, .op = n->sampler, .x = n->place};
    return draft_add(&l->draft, draw, index_sum(&l->draft, n->phase, n->shape.ndim, at->at, strides), in[0],
                     in[1]);
}

static value_id wanted_position(lowering *l, const node *gather, const position *at) {
    return lower(l, gather->inputs[1], broadcast_position(l, gather->inputs[1], gather, at));
}

static value_id pick(draft *d, const node *gather, value_id wanted) {
    const value v = {
        .kind = STEP_PICK, .op = gather->bounds, .x = gather->inputs[0]->shape.extents[gather->axis]};
    return draft_add(d, v, wanted, NO_STEP, NO_STEP);
}

static position gather_position(const lowering *l, const node *gather, const position *at, value_id picked) {
    position from = broadcast_position(l, gather->inputs[0], gather, at);
    if (gather->inputs[0]->shape.extents[gather->axis] > 1) from.at[gather->axis] = picked;
    return from;
}

static value_id lower_gather(lowering *l, const node *n, const position *at) {
    draft *d = &l->draft;
    const value_id picked = pick(d, n, wanted_position(l, n, at));
    const value_id element = lower(l, n->inputs[0], gather_position(l, n, at, picked));
    /* Where every position gives the same element, a fault in the positions must still reach the result. */
    const value *have = &d->values[element], *need = &d->values[picked];
    if (n->bounds == BOUNDS_CLAMP && !(need->checks & ~have->checks) && !(need->inputs & ~have->inputs))
        return element;
    return draft_add(d, (value){.kind = VALUE_AFTER, .dtype = n->dtype}, element, picked, NO_STEP);
}

/* Folds the first `count` elements, in the order and so with the rounding that a serial loop has. */
static value_id unroll_fold(lowering *l, const node *n, position at, int64_t count) {
    draft *d = &l->draft;
    const node *x = n->inputs[0];
    const value identity = {
        .kind = STEP_SCALAR, .dtype = x->dtype, .x = -1, .y = fold_identity(n->op, x->dtype).i64};
    value_id running = NO_STEP, winner = draft_cast(d, position_value(d, d->zero), KN_INT32);
    if (n->op == OP_add || n->op == OP_multiply) running = draft_add(d, identity, NO_STEP, NO_STEP, NO_STEP);
    l->has_unrolled = true;
    for (int64_t turn = 0; turn < count; turn++) {
        at.at[n->axis] = draft_literal(d, turn);
        const value_id element = lower(l, x, at);
        if (stopped(l)) return d->zero;
        if (running == NO_STEP) {
            running = element;
        } else if (fold_finds_position(n->op)) {
            const value_id wins = draft_apply(d, n->op, element, running, NO_STEP);
            running = draft_apply(d, OP_where, wins, element, running);
            winner = draft_apply(d, OP_where, wins,
                                 draft_cast(d, position_value(d, at.at[n->axis]), KN_INT32), winner);
        } else {
            running = draft_apply(d, n->op, running, element, NO_STEP);
        }
    }
    return fold_finds_position(n->op) ? draft_cast(d, winner, KN_INT64) : running;
}

static bool should_unroll(lowering *l, const node *n, uint32_t loops) {
    const node *x = n->inputs[0];
    const int64_t extent = x->shape.extents[n->axis];
    return l->may_unroll && n->order.lanes == 1 && !n->order.chunk &&
           extent <= (x->fast_axis == n->axis ? SHORT_AXIS : TINY_AXIS) &&
           saturating_product(times_reached(l, loops), extent) >= SMALL_WORK / 4 &&
           extent * (cost_of(l, x) + 1) <= UNROLLING_BUDGET;
}

/* The loop over one chunk of an axis. Gives the position along the axis. */
static value_id chunk_loop(lowering *l, value_id which, int64_t extent, fold_order order, value_id *loop) {
    const int64_t back = -order.chunk;
    const value_id limit = extent % order.chunk ? index_sum(&l->draft, extent, 1, &which, &back) : NO_STEP;
    *loop = draft_loop(&l->draft, order.chunk, limit, order.lanes > 1, 0);
    return index_sum(&l->draft, 0, 2, (const value_id[]){which, *loop}, (const int64_t[]){order.chunk, 1});
}

static value_id lower_reduce(lowering *l, const node *n, const position *at) {
    const node *x = n->inputs[0];
    const int64_t extent = x->shape.extents[n->axis];
    const uint32_t loops = loops_of(l, at, n->shape.ndim);
    const bool is_nested = loops & ~(uint32_t)ROW_LOOP, is_cooperative = n->order.lanes > 1;
    const bool has_lanes = l->frame.order.lanes > 1;
    /* Its own kernel would have a thread for each result, where this one has a few rows' lanes for all. */
    const bool is_starved =
        has_lanes && l->frame.rows < FEW_ROWS && x->size >= SMALL_WORK && n->size > l->frame.rows;
    if (is_cooperative ? is_nested || !have_same_lanes(n->order, l->frame.order)
                       : (extent > SHORT_AXIS && (is_nested || has_lanes)) || is_starved)
        return ask_to_store(l, n);

    const int chunks = reduced_axis_of(n, n->axis);
    position from = {{0}};
    for (int d = 0; d < x->shape.ndim; d++)
        if (d != n->axis) from.at[d] = at->at[reduced_axis_of(n, d)];
    if (extent == 1 || should_unroll(l, n, loops)) return unroll_fold(l, n, from, extent);

    value_id loop = NO_STEP;
    if (chunks >= 0) from.at[n->axis] = chunk_loop(l, at->at[chunks], extent, n->order, &loop);
    else from.at[n->axis] = loop = draft_loop(&l->draft, extent, NO_STEP, is_cooperative, loops);
    l->draft.overflowed |= l->open_count == NEST_MAX_LOOPS;
    if (stopped(l)) return l->draft.zero;
    enter_loop(l, loop, loops);
    const value_id element = lower(l, x, from);
    l->open_count--;
    return draft_add(&l->draft, (value){.kind = STEP_RESULT, .dtype = n->dtype, .op = n->op}, element,
                     NO_STEP, loop);
}

/* Whether the position is that of the frame's own loop over chunks of this length. */
static bool walks_chunks(lowering *l, value_id at, int64_t chunk) {
    const value_id parts[] = {l->scan_chunk, l->column_loop};
    return l->frame.order.chunk == chunk &&
           at == index_sum(&l->draft, 0, 2, parts, (const int64_t[]){chunk, 1});
}

/* A scan fuses with a consumer that walks its axis from the start, in the scan's own order. */
static value_id lower_scan(lowering *l, const node *n, const position *at) {
    draft *d = &l->draft;
    const int64_t extent = n->shape.extents[n->axis];
    if (n->order.chunk && !walks_chunks(l, at->at[n->axis], n->order.chunk)) return ask_to_store(l, n);
    const value_id loop = n->order.chunk ? l->column_loop : at->at[n->axis];
    const value along = d->values[loop];
    if (n->order.lanes == 1 && !n->order.chunk && (along.kind == STEP_LITERAL || loop == d->zero))
        return unroll_fold(l, n, *at, along.x + 1);

    position others = *at;
    others.at[n->axis] = n->order.chunk ? l->scan_chunk : d->zero;
    const bool in_step =
        along.kind == STEP_LOOP && along.x == (n->order.chunk ? n->order.chunk : extent) &&
        (along.cooperative ? have_same_lanes(l->frame.order, n->order) : n->order.lanes == 1);
    if (!in_step || loops_of(l, &others, n->shape.ndim) & ~(uint32_t)ROW_LOOP) return ask_to_store(l, n);
    const value_id element = lower(l, n->inputs[0], *at);
    const value scan = {.kind = STEP_SCAN, .dtype = n->dtype, .op = n->op, .loops = ROW_LOOP};
    const value_id running = draft_add(d, scan, element, NO_STEP, loop);
    if (!n->order.chunk) return running;
    const value_id carry = lower(l, n->inputs[1], others);
    return stopped(l) ? d->zero : draft_apply(d, n->op, carry, running, NO_STEP);
}

static value_id lower_by_kind(lowering *l, const node *n, const position *at) {
    switch (n->kind) {
    case NODE_APPLY: return lower_apply(l, n, at);
    case NODE_DRAW: return lower_draw(l, n, at);
    case NODE_GATHER: return lower_gather(l, n, at);
    case NODE_REDUCE: return lower_reduce(l, n, at);
    case NODE_SCAN: return lower_scan(l, n, at);
    default: return lower(l, n->inputs[0], source_position(&l->draft, n, at));
    }
}

static value_id lower_constant(lowering *l, entry *e) {
    if (!e->evaluations++) count_scalar_words(l, (size_t)dtype_bytes(e->node->dtype));
    const value constant = {.kind = STEP_SCALAR, .dtype = e->node->dtype, .x = e->node->place};
    return draft_add(&l->draft, constant, NO_STEP, NO_STEP, NO_STEP);
}

/* The share of the kernel's limits that has been used. */
static int used_up(const lowering *l) {
    return l->draft.value_count + l->input_count * (NEST_MAX_STEPS / NEST_MAX_INPUTS) +
           l->scalar_count * (NEST_MAX_STEPS / MOST_SCALARS);
}

/* Only a reshape and a draw number all of their elements. All pairs of a million points need no wide index.
 */
static int64_t largest_own_index(const node *n) {
    int64_t largest = n->kind == NODE_RESHAPE || n->kind == NODE_DRAW ? n->size : 0;
    for (int d = 0; d < n->shape.ndim; d++) largest = max_i64(largest, n->shape.extents[d]);
    return largest;
}

static value_id lower(lowering *l, const node *n, position at) {
    draft *d = &l->draft;
    if (stopped(l)) return d->zero;
    entry *e = attempt_entry(l->walk, n);
    l->largest_index = max_i64(l->largest_index, largest_own_index(n));
    if (n->kind == NODE_STORED || !entry_is_inlined(e)) return lower_load(l, e, &at);
    if (n->kind == NODE_CONSTANT) return lower_constant(l, e);
    if (n->kind == NODE_INDEX) return position_value(d, at.at[n->axis]);
    for (int i = e->last_lowering; i >= 0; i = l->done[i].previous)
        if (memcmp(&l->done[i].position, &at, sizeof at) == 0) return l->done[i].value;

    const int64_t times = times_reached(l, loops_of(l, &at, n->shape.ndim));
    e->evaluations = min_i64(e->evaluations + min_i64(times, SHAPE_MAX_ELEMENTS), 4 * SHAPE_MAX_ELEMENTS);
    if (is_cheaper_stored(l, e)) return ask_to_store(l, n);
    const int used_before = used_up(l);
    const value_id result = lower_by_kind(l, n, &at);
    d->overflowed |= l->done_count == LENGTH(l->done);
    if (stopped(l)) return d->zero;

    const int score = (used_up(l) - used_before) * (node_is_compact(n) ? 16 : 1);
    if (!e->is_output && !node_is_view(n) && score > l->best_cut_score)
        l->best_cut = n, l->best_cut_score = score;
    l->done[l->done_count] = (lowered){at, result, e->last_lowering};
    e->last_lowering = l->done_count++;
    return result;
}

static void add_store(lowering *l, int output, const node *source, const node *target, position at) {
    draft *d = &l->draft;
    const window *part = walk_entry(l->walk, source)->window;
    for (int axis = 0; part && axis < part->shape.ndim; axis++)
        at.at[axis] = index_sum(d, part->start[axis], 1, &at.at[axis], &(const int64_t){1});
    const value_id element = lower(l, source, at);
    draft_store store = {.buffer = output, .combine = OP_where, .value = element, .condition = NO_STEP};
    for (; target != source && target->kind != NODE_STORED; target = target->inputs[0]) {
        l->largest_index = max_i64(l->largest_index, target->size);
        if (target->kind != NODE_GATHER) {
            at = source_position(d, target, &at);
            continue;
        }
        const value_id wanted = wanted_position(l, target, &at);
        at = gather_position(l, target, &at, pick(d, target, wanted));
        store.combine = target->op;
        if (target->bounds == BOUNDS_SKIP)
            store.condition = draft_apply(d, OP_greater_equal, wanted, position_value(d, d->zero), NO_STEP);
        else l->is_ordered = true;
    }
    store.address = address_of(l, target, &at);
    d->stores[d->store_count++] = store;
}

static position open_frame(lowering *l) {
    draft *d = &l->draft;
    const frame *f = &l->frame;
    position at = {{0}};
    value_id row = f->rows > 1 ? d->row : d->zero;
    l->column_loop = NO_STEP;
    if (f->order.chunk) {
        const int64_t chunks = divide_up(f->columns, f->order.chunk), others = f->rows / chunks;
        const bool is_serial = f->order.lanes == 1; /* then the chunks come first, as in a reduction */
        l->scan_chunk = is_serial || others == 1 ? index_digit(d, row, is_serial ? others : 1, 0)
                                                 : index_digit(d, row, 1, chunks);
        row = is_serial ? index_digit(d, row, 1, others) : index_digit(d, row, chunks, 0);
        if (is_serial) l->frame.period = others;
        at.at[f->column_axes[0]] = chunk_loop(l, l->scan_chunk, f->columns, f->order, &l->column_loop);
    } else if (f->mode == COLUMNS_LOOP) {
        l->column_loop = draft_loop(d, f->columns, NO_STEP, f->order.lanes > 1, 0);
        index_split(d, l->column_loop, &f->shape, f->column_axes, f->column_axis_count, &at);
    }
    if (l->column_loop != NO_STEP) enter_loop(l, l->column_loop, 0);
    index_split(d, row, &f->shape, f->row_axes, f->row_axis_count, &at);
    return at;
}

/* A reshape leaves row-major memory as it is, so a kernel can take the shape in which the work was done. */
static node *beneath_reshapes(walk *w, node *n) {
    while (n->kind == NODE_RESHAPE && !walk_entry(w, n)->window &&
           !entry_is_in_memory(walk_entry(w, n->inputs[0])))
        n = n->inputs[0];
    return n;
}

bool lower_kernel(lowering *l, node *const *outputs, int count, const node *destination) {
    draft_reset(&l->draft);
    attempt_begin(l->walk);
    l->input_count = l->scalar_count = l->open_count = l->done_count = l->best_cut_score = 0;
    l->largest_index = outputs[0]->size;
    l->is_ordered = false;
    l->has_fresh_outputs = !destination;
    l->to_store = l->best_cut = NULL;

    node *sources[NEST_MAX_OUTPUTS] = {outputs[0]};
    for (int i = 0; i < count; i++) {
        sources[i] = count == 1 && !destination ? beneath_reshapes(l->walk, outputs[i]) : outputs[i];
        attempt_entry(l->walk, outputs[i])->is_output = !destination;
    }
    l->frame =
        frame_choose(l->walk, entry_shape(walk_entry(l->walk, sources[0])), sources, count, l->may_unroll);
    l->has_unrolled = l->frame.mode == COLUMNS_UNROLLED;
    position at = open_frame(l);
    for (int64_t turn = 0; turn < (l->frame.mode == COLUMNS_UNROLLED ? l->frame.columns : 1); turn++) {
        if (l->frame.mode == COLUMNS_UNROLLED)
            index_split(&l->draft, draft_literal(&l->draft, turn), &l->frame.shape, l->frame.column_axes,
                        l->frame.column_axis_count, &at);
        for (int i = 0; i < count; i++)
            add_store(l, i, sources[i], destination ? destination : sources[i], at);
    }

    while (destination && destination->kind != NODE_STORED) destination = destination->inputs[0];
    for (int i = 0; i < count; i++)
        l->buffers[l->input_count + i] = (destination ? destination : outputs[i])->place;
    l->buffer_count = l->input_count + count;
    return !stopped(l);
}
