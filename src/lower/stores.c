/* The outer part of a nest: its counters, and the stores that lowering starts from. */
#include "lower/lower.h"

#include "base/util.h"
#include "graph/layout.h"

bool keeps_row_major_order(const node *n) {
    if (n->marks & MARK_COPY) return true;
    if (!node_is_view(n) || n->size != n->inputs[0]->size) return false;
    layout where = dense_layout(&n->inputs[0]->shape);
    return layout_through(n, &where) && !where.offset && layout_is_dense(&where, &n->shape);
}

/* A reshape leaves row-major memory as it is, so a kernel can take the shape in which the work was done. */
node *group_domain(const notes *all, const group *g) {
    node *n = g->outputs[0];
    if (node_class(n) == CLASS_SCATTER) return n->inputs[1];
    while (g->count == 1 && keeps_row_major_order(n) && !note_of(all, n)->required &&
           !note_is_in_memory(note_of(all, n->inputs[0])) && !note_of(all, n->inputs[0])->required)
        n = n->inputs[0];
    return n;
}

void lower_begin_kernel(lowering *l, const group *g) {
    l->group = g, l->buffer_count = g->count;
    for (int i = 0; i < g->count; i++) {
        const node *n = g->outputs[i], *memory = node_class(n) == CLASS_SCATTER ? n->inputs[0] : n;
        l->buffers[i] =
            (kernel_buffer){note_of(l->notes, n)->storage, n->dtype, !(memory->marks & MARK_MISALIGNED)};
    }
}

static void open_space(lowering *l) {
    builder *b = &l->builder;
    const space *s = &l->space;
    position *at = &l->counters;
    *at = (position){{0}};
    b->values[b->row].high = s->rows - 1;
    value_id row = s->rows > 1 ? b->row : b->zero;
    l->column_loop = NO_STEP;
    if (s->order.chunk) {
        const int64_t chunks = divide_up(s->columns, s->order.chunk), others = s->rows / chunks;
        const bool is_serial = s->order.lanes == 1; /* then the chunks come first, as in a reduction */
        l->scan_chunk = is_serial || others == 1 ? index_digit(b, row, is_serial ? others : 1, 0)
                                                 : index_digit(b, row, 1, chunks);
        row = is_serial ? index_digit(b, row, 1, others) : index_digit(b, row, chunks, 0);
        if (is_serial) l->space.period = others;
        at->at[s->column_axes[0]] = chunk_loop(l, l->scan_chunk, s->columns, s->order, &l->column_loop);
    } else if (s->mode == COLUMNS_LOOP) {
        l->column_loop = builder_loop(b, s->columns, NO_STEP, s->order.lanes > 1, 0);
        index_split(b, l->column_loop, &s->shape, s->column_axes, s->column_axis_count, at);
    }
    if (l->column_loop != NO_STEP)
        l->open_loops[l->open_count++] =
            (open_loop){l->column_loop, saturating_product(s->rows, b->values[l->column_loop].x)};
    index_split(b, row, &s->shape, s->row_axes, s->row_axis_count, at);
}

/* Where the boxes are all the positions of an axis, those are literals, which need no arguments. */
static position box_position(lowering *l, const box *part, const shape *whole, int box_count) {
    position at = l->counters;
    for (int d = 0; d < whole->ndim; d++) {
        const int64_t start = part->start[d];
        if (part->shape.extents[d] == 1 && whole->extents[d] <= box_count)
            at.at[d] = builder_literal(&l->builder, start), l->has_unrolled |= start > 0;
        else if (start) at.at[d] = index_sum(&l->builder, start, 1, &at.at[d], &(const int64_t){1});
    }
    return at;
}

/* An element that is only written back where it was read needs no store. */
static void add_store(lowering *l, int output, node *source, const position *at) {
    builder *b = &l->builder;
    const node *n = l->group->outputs[output];
    const int first_value = b->value_count;
    store made = {.buffer = output, .combine = OP_where, .condition = NO_STEP};
    if (n->primitive->write) n->primitive->write(l, n, at, &made);
    else made.value = lower_node(l, source, at), made.address = address_of(l, source, at);
    if (lowering_has_stopped(l)) return;
    if (l->group->overwritten != NO_STORAGE) {
        for (const value *v = b->values + first_value; v < b->values + b->value_count; v++)
            l->reads_elsewhere |= v->kind == STEP_LOAD && v->x == 0 &&
                                  (v->a != made.address || l->is_ordered || made.condition != NO_STEP);
        const value *stored = &b->values[made.value];
        if (stored->kind == STEP_LOAD && stored->x == 0 && made.combine == OP_where && !l->reads_elsewhere)
            return;
    }
    builder_store(b, made);
}

static void add_row_store(lowering *l, int output) {
    builder *b = &l->builder;
    const node *n = l->group->outputs[output];
    b->overflowed |=
        n->size != l->space.rows || l->space.order.lanes == 1 || l->space.order.chunk || !l->fills_outputs;
    int axes[KN_MAX_DIMS];
    for (int d = 0; d < KN_MAX_DIMS; d++) axes[d] = d;
    position at = {{0}};
    index_split(b, b->row, &n->shape, axes, n->shape.ndim, &at);
    const value_id element = lower_node(l, n, &at);
    builder_store(b, (store){output, OP_where, address_of(l, n, &at), element, NO_STEP, true});
}

bool lower_nest(lowering *l, const box *boxes, int count) {
    const group *g = l->group;
    builder *b = &l->builder;
    builder_reset(b, l->prices);
    attempt_begin(l->notes);
    l->open_count = l->done_count = l->best_cut_score = l->milestone_score = l->folding = 0;
    l->is_ordered = l->reads_elsewhere = false, l->unshared_axes = 0;
    l->to_store = l->best_cut = l->half_cut = l->milestone = l->needed.asker = l->wished.asker = NULL;
    if (g->stencil) {
        lower_stages(l);
        return !lowering_has_stopped(l);
    }

    const int whole_outputs = g->count - g->row_output_count;
    node *sources[NEST_MAX_OUTPUTS] = {group_domain(l->notes, g)};
    for (int i = 0; i < g->count; i++) {
        if (i) sources[i] = g->outputs[i];
        attempt_note(l->notes, g->outputs[i])->is_output = true;
    }
    const shape *whole = &sources[0]->shape;
    l->largest_index = sources[0]->size;
    l->fills_outputs = node_class(g->outputs[0]) != CLASS_SCATTER && g->overwritten == NO_STORAGE &&
                       shape_equal(&boxes->shape, note_shape(note_of(l->notes, sources[0])));
    l->space = space_choose(l->notes, l->prices, &boxes->shape, sources, whole_outputs, l->may_unroll);
    const space *s = &l->space;
    l->has_unrolled = s->mode == COLUMNS_UNROLLED;
    open_space(l);
    for (const box *part = boxes; part < boxes + count; part++) {
        l->box_loads = l->box_scalars = 0;
        for (int64_t turn = 0; turn < (s->mode == COLUMNS_UNROLLED ? s->columns : 1); turn++) {
            if (s->mode == COLUMNS_UNROLLED)
                index_split(b, builder_literal(b, turn), &s->shape, s->column_axes, s->column_axis_count,
                            &l->counters);
            const position at = box_position(l, part, whole, count);
            for (int i = 0; i < whole_outputs && !lowering_has_stopped(l); i++)
                add_store(l, i, sources[i], &at);
        }
    }
    for (int i = whole_outputs; i < g->count && !lowering_has_stopped(l); i++) add_row_store(l, i);
    return !lowering_has_stopped(l);
}
