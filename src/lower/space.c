/* Chooses a nest's iteration space, by tracing which of the outputs' axes each reduction, scan and input
 * depends on. */
#include "lower/space.h"

#include "base/util.h"

#include <stdlib.h>

enum { MOST_PROBES = 4096, MOST_PROBES_PER_NODE = 3, SHORTEST_TILE_SIDE = 16, WIDEST_GATHERED_ROW = 4 };

/* A set of the outputs' axes. */
typedef uint32_t axis_set;

/* For each axis of a node, the outputs' axes that the position along it depends on. */
typedef struct dependence {
    axis_set on[KN_MAX_DIMS];
} dependence;

typedef struct probe {
    notes *notes;
    const shape *shape;
    axis_set all; /* those longer than 1 */
    int last_axis, visits;
    bool may_unroll;
    /* The first node that asks for a loop over columns has its way, or else the first that asks for lanes. */
    bool has_leader;
    axis_set columns, unrolled, looped; /* the last two are what serial reductions ask for */
    bool has_gather;
    bool has_pairs, has_long_fold; /* of the reductions that each output has to itself */
    reduction_order order;
    int across; /* an axis, not the last, along which a large input is contiguous */
} probe;

static int64_t extent_of(const probe *p, axis_set axes) {
    int64_t product = 1;
    for (int d = 0; d < p->shape->ndim; d++) product *= axes >> d & 1 ? p->shape->extents[d] : 1;
    return product;
}

static axis_set union_of(const dependence *at, int first, int end) {
    axis_set axes = 0;
    for (int d = first; d < end; d++) axes |= at->on[d];
    return axes;
}

static void lead(probe *p, axis_set columns, reduction_order order) {
    if (!p->has_leader || (columns && !p->columns))
        p->has_leader = true, p->columns = columns, p->order = order;
}

static void note_reduction(probe *p, const node *n, axis_set columns, bool is_nested) {
    const int64_t width = extent_of(p, columns), extent = n->inputs[0]->shape.extents[n->axis];
    if (n->order.lanes > 1) {
        const bool writes_runs = columns >> p->last_axis & 1 || extent_of(p, p->all) <= 1 << 20;
        if (!is_nested && (!columns || (width <= 4 * extent && writes_runs)))
            lead(p, columns, (reduction_order){.lanes = n->order.lanes, .interleaves = n->order.interleaves});
    } else if (p->may_unroll && !p->unrolled && width <= TINY_AXIS && n->inputs[0]->size >= SMALL_WORK) {
        p->unrolled = columns;
    } else if (!is_nested && !p->looped && width <= 4 * extent &&
               (width <= SHORT_AXIS || !(columns >> p->last_axis & 1))) {
        p->looped = columns;
    }
    if (is_nested || columns) return;
    p->has_long_fold |= extent > SHORT_AXIS;
    p->has_pairs |= n->inputs[0]->span / 2 >= n->inputs[0]->footprint;
}

static void note_input(probe *p, const node *n, const dependence *at) {
    int fastest = -1;
    for (int d = 0; d < n->shape.ndim; d++)
        if (n->shape.extents[d] > 1 && (node_class(n) != CLASS_MEMORY || llabs(n->layout.strides[d]) == 1))
            fastest = d;
    if (fastest < 0 || n->size < SMALL_WORK || __builtin_popcount(at->on[fastest]) != 1) return;
    const int axis = __builtin_ctz(at->on[fastest]);
    if (axis != p->last_axis && union_of(at, 0, n->shape.ndim) >> p->last_axis & 1) p->across = axis;
}

static dependence of_input(const node *n, int input, const dependence *at) {
    dependence out = {{0}};
    for (int d = 0; d < n->inputs[input]->shape.ndim; d++)
        for (uint32_t axes = node_axis_map(n, input, d).axes; axes; axes &= axes - 1)
            out.on[d] |= at->on[__builtin_ctz(axes)];
    return out;
}

/* The size under which a piece, such as a boundary, has no say in the loops that the others must share. */
static int64_t least_piece_heard(const node *n) {
    enum { MINOR_PART = 8 };
    int64_t largest = 0;
    for (int i = 0; node_class(n) == CLASS_PIECEWISE && i < n->input_count; i++)
        largest = max_i64(largest, n->inputs[i]->size);
    return largest < SMALL_WORK / 16 ? 0 : largest / MINOR_PART;
}

static void trace(probe *p, const node *n, const dependence *at, bool is_nested) {
    note *own = attempt_note(p->notes, n);
    if (!note_is_inlined(own)) {
        if (!is_nested) note_input(p, n, at);
        return;
    }
    if (node_is_leaf(n) || ++own->probes > MOST_PROBES_PER_NODE || ++p->visits > MOST_PROBES) return;
    const fusion_class class = node_class(n);
    p->has_gather |= class == CLASS_GATHER && !is_nested;
    if (class == CLASS_REDUCTION) note_reduction(p, n, p->all & ~union_of(at, 0, n->shape.ndim), is_nested);
    if (class == CLASS_SCAN && !is_nested) {
        const axis_set along = at->on[n->axis];
        if (__builtin_popcount(along) == 1 && extent_of(p, along) == n->shape.extents[n->axis])
            lead(p, along, n->order);
    }
    const int64_t least = least_piece_heard(n);
    for (int i = 0; i < n->input_count; i++) {
        const dependence inner = of_input(n, i, at);
        if (n->inputs[i]->size >= least)
            trace(p, n->inputs[i], &inner, is_nested || class == CLASS_REDUCTION);
    }
}

/* A CPU's lanes would spend their time on addresses if they ran along a short last axis: to repeat a point
 * for each of a few centres, to gather a few neighbours, or to cross a narrow transpose. */
static bool gains_from_last_axis_loop(const probe *p) {
    if (p->last_axis == 0 || shape_size(p->shape) < SMALL_WORK) return false;
    const int64_t width = p->shape->extents[p->last_axis];
    const bool has_long_runs = p->shape->extents[p->last_axis - 1] >= SHORT_AXIS;
    return (p->has_pairs && width <= TINY_AXIS) || (p->has_gather && width <= WIDEST_GATHERED_ROW) ||
           ((p->has_pairs || p->across == p->last_axis - 1) && has_long_runs && width <= SHORT_AXIS);
}

static void assign_axes(space *f, const probe *p, axis_set columns) {
    const bool tiled =
        !columns && f->order.lanes == 1 && !f->period && p->across >= 0 &&
        min_i64(f->shape.extents[p->across], f->shape.extents[p->last_axis]) >= SHORTEST_TILE_SIDE;
    for (int d = 0; d < f->shape.ndim; d++) {
        if (tiled && d == p->last_axis) f->row_axes[f->row_axis_count++] = p->across;
        if (columns >> d & 1) f->column_axes[f->column_axis_count++] = d;
        else if (!tiled || d != p->across) f->row_axes[f->row_axis_count++] = d;
    }
    f->rows = extent_of(p, ~columns);
    f->columns = extent_of(p, columns);
    if (tiled) f->tile_width = f->shape.extents[p->last_axis];
}

space space_choose(notes *all, const costs *prices, const shape *s, node *const *roots, int count,
                   bool may_unroll) {
    space f = {.shape = *s};
    probe p = {.notes = all, .shape = &f.shape, .may_unroll = may_unroll, .order.lanes = 1, .across = -1};
    dependence identity = {{0}};
    for (int d = 0; d < f.shape.ndim; d++)
        if (f.shape.extents[d] > 1) p.all |= identity.on[d] = 1U << d, p.last_axis = d;
    for (int i = 0; i < count; i++) trace(&p, roots[i], &identity, false);

    const node *first = roots[0];
    const bool is_serially_chunked = attempt_note(all, first)->is_output &&
                                     node_class(first) == CLASS_REDUCTION && first->order.chunk &&
                                     first->order.lanes == 1;
    if (is_serially_chunked) p.unrolled &= ~1U;
    if (prices->is_interpreted && !p.looped && !p.has_long_fold && gains_from_last_axis_loop(&p))
        p.looped = 1U << p.last_axis;
    f.order = p.order;
    const bool unrolls = !p.has_leader && p.unrolled;
    const axis_set columns = p.has_leader ? p.columns : unrolls ? p.unrolled : p.looped;
    f.mode = !columns ? COLUMNS_NONE : unrolls ? COLUMNS_UNROLLED : COLUMNS_LOOP;
    if (is_serially_chunked) f.period = extent_of(&p, ~columns & ~1U);
    assign_axes(&f, &p, columns);
    if (f.order.chunk) f.rows *= divide_up(f.columns, f.order.chunk);
    return f;
}
