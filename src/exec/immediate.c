/* An array that fits in a block of the interpreter gains nothing from fusion, and a program costs more to
 * find than such an array does to compute. The node is made as usual and resolved on the spot, so it has the
 * facts, and later reductions the order, that it would have had anyway. */
#include "exec/immediate.h"

#include "backends/cpu/float_mode.h"
#include "backends/cpu/loops.h"
#include "backends/cpu/queue.h"
#include "base/util.h"
#include "exec/unasked.h"
#include "graph/layout.h"
#include "graph/recorder.h"
#include "primitives/primitives.h"

enum {
    FEW_LEVELS = 16, /* of pending nodes; a graph that ends in something large is given up on quickly */
    MANY_LEVELS = 4 * DEPTH_TO_ADVANCE,
    MOST_FOLDS = 32 /* each takes a call of its own, where a kernel would take them side by side */
};

/* A loop whose shapes change at every turn makes a program for each, and runs it once. Making one takes about
 * as long as an operation on so many elements. So for a spell of operations, those are computed at the call
 * too. */
enum { ELEMENTS_WORTH_A_PROGRAM = 1 << 15, SPELL = 1 << 13 };
/* What a new program adds to the waste, from which each one that is used again takes 1. */
enum { WASTE_OF_PROGRAM = 4, MOST_WASTE = 16 * WASTE_OF_PROGRAM, FEW_NODES = 32 };

/* The host's lock guards these. There is room for three operands, a result, and a cast's step between. */
static int waste, left_of_spell;
typedef scalar block[ELEMENTS_WORTH_A_PROGRAM];
static _Alignas(64) block operand_room[3], result_room, cast_room;

/* Elements in the host's memory. A constant is its own value, with strides of 0. */
typedef struct region {
    char *memory;
    size_t readable_bytes;
    layout layout;
} region;

/* Needs a node for which `make_ready` has succeeded. Strides cannot describe every reshape. */
static bool find_region(const node *n, region *out) {
    if (node_is_view(n)) return find_region(n->inputs[0], out) && layout_through(n, &out->layout);
    const bool is_stored = node_is_stored(n);
    out->memory = is_stored ? n->buffer->memory.data : (char *)&n->constant;
    out->readable_bytes = is_stored ? n->buffer->capacity : 0;
    out->layout.offset = is_stored ? n->layout.offset : 0;
    for (int d = 0; d < n->shape.ndim; d++) out->layout.strides[d] = is_stored ? n->layout.strides[d] : 0;
    return true;
}

/* The axes of more than one element, with those that continue each other merged. The first is innermost. */
typedef struct walk {
    int ndim;
    int64_t extents[KN_MAX_DIMS], strides[KN_MAX_DIMS];
} walk;

/* Through elements of shape `own`, broadcast to `s`. It has at least one axis. */
static void plan_walk(const shape *s, const shape *own, const int64_t *strides, walk *w) {
    w->ndim = 0, w->extents[0] = 1, w->strides[0] = 0;
    for (int d = s->ndim - 1, axis = own->ndim - 1; d >= 0; d--, axis--) {
        if (s->extents[d] == 1) continue;
        const int64_t stride = axis >= 0 && own->extents[axis] > 1 ? strides[axis] : 0;
        const int last = w->ndim - 1;
        if (last >= 0 && stride == w->strides[last] * w->extents[last]) w->extents[last] *= s->extents[d];
        else w->extents[w->ndim] = s->extents[d], w->strides[w->ndim++] = stride;
    }
    w->ndim += !w->ndim;
}

static lines lines_of(const walk *w) {
    const bool has_several = w->ndim > 1;
    return (lines){0, w->strides[0], has_several ? w->strides[1] : 0, (size_t)w->extents[0],
                   has_several ? (size_t)w->extents[1] : 1};
}

/* These two copy between the walk's elements, up to an axis, and row-major ones. They give the end of those.
 */

static char *gather(const walk *w, int axis, const char *from, char *to, int size) {
    if (axis > 1) {
        for (int64_t i = 0; i < w->extents[axis]; i++)
            to = gather(w, axis - 1, from + i * w->strides[axis] * size, to, size);
        return to;
    }
    const lines at = lines_of(w);
    if (axis) cpu_loops_chosen()->load_lines(size, to, from, at);
    else cpu_loops_chosen()->load(size, to, from, (address){NULL, 0, at.slope}, at.width);
    return to + at.width * at.count * (size_t)size;
}

static operand scatter(const walk *w, int axis, operand from, char *to, int size) {
    if (axis > 1) {
        for (int64_t i = 0; i < w->extents[axis]; i++)
            from = scatter(w, axis - 1, from, to + i * w->strides[axis] * size, size);
        return from;
    }
    const lines at = lines_of(w);
    if (axis) cpu_loops_chosen()->store_lines(size, to, at, from);
    else cpu_loops_chosen()->store(size, to, (address){NULL, 0, at.slope}, from, at.width, false);
    if (from.step) from.data = (const char *)from.data + at.width * at.count * (size_t)size;
    return from;
}

/* x broadcast to n's shape, as an operand of a loop: where it lies if it can be, and otherwise in `room`. */
static bool fetch(const node *x, const node *n, void *room, operand *out) {
    region from;
    walk w;
    if (!find_region(x, &from)) return false;
    plan_walk(&n->shape, &x->shape, from.layout.strides, &w);
    const cpu_loops *loops = cpu_loops_chosen();
    const int size = dtype_bytes(x->dtype);
    const int64_t padded = round_up(n->size, STRIP);
    char *first = from.memory + from.layout.offset * size;
    *out = (operand){room, STRIP};
    if (w.ndim == 1 && !w.strides[0]) {
        loops->fill(size, room, first, 1), out->step = 0;
    } else if (w.ndim == 1 && w.strides[0] == 1 && n->size >= STRIP &&
               (size_t)((from.layout.offset + padded) * size) <= from.readable_bytes) {
        out->data = first;
    } else { /* left-over padding might be subnormal, which some processors are slow on */
        loops->fill(size, (char *)room + (padded - STRIP) * size, first, 1);
        gather(&w, w.ndim - 1, first, room, size);
    }
    if (x->dtype == KN_BOOL) { /* a caller's byte may hold any number */
        loops->cast(KN_BOOL, room, KN_UINT8, *out, out->step ? (size_t)n->size : 1);
        out->data = room;
    }
    return true;
}

/* The elements of x itself, row-major, in a room for operands or for a result. */
static bool fetch_copy(const node *x, void *room) {
    operand found;
    if (!fetch(x, x, operand_room[2], &found)) return false;
    if (found.step) memcpy(room, found.data, node_bytes(x));
    else cpu_loops_chosen()->fill(dtype_bytes(x->dtype), room, found.data, (size_t)x->size);
    return true;
}

static bool copy_to(char *first, const int64_t *strides, const node *value, bool may_overlap) {
    walk w;
    operand found = {operand_room[0], STRIP};
    if (may_overlap ? !fetch_copy(value, operand_room[0]) : !fetch(value, value, operand_room[0], &found))
        return false;
    plan_walk(&value->shape, &value->shape, strides, &w);
    scatter(&w, w.ndim - 1, found, first, dtype_bytes(value->dtype));
    return true;
}

static bool fetch_inputs(const node *n, operand in[3]) {
    for (int i = 0; i < n->input_count; i++)
        if (!fetch(n->inputs[i], n, operand_room[i], &in[i])) return false;
    for (int i = n->input_count; i && i < 3; i++) in[i] = in[0];
    return true;
}

static void cast(operand in, kn_dtype from, kn_dtype to, void *out, size_t count) {
    for (int turn = 0; from != to; turn++) {
        const kn_dtype next = cast_next_type(from, to);
        void *room = next == to ? out : turn % 2 ? operand_room[1] : cast_room;
        cpu_loops_chosen()->cast(next, room, from, in, count);
        in = (operand){room, STRIP}, from = next;
    }
}

/* Each of these writes n's elements, row-major, to memory that has room for whole strips. */

static bool compute_apply(const node *n, void *out) {
    const kn_dtype dtype = n->inputs[n->input_count - 1]->dtype;
    if (n->op == OP_cast && dtype == n->dtype) return fetch_copy(n->inputs[0], out);
    operand in[3];
    if (!fetch_inputs(n, in)) return false;
    if (n->op == OP_cast) cast(in[0], dtype, n->dtype, out, (size_t)n->size);
    else cpu_apply_to_strips(n->op, dtype, out, in, (size_t)n->size);
    return true;
}

static bool compute_draw(const node *n, void *out) {
    operand in[3] = {{0}};
    if (!fetch_inputs(n, in)) return false;
    cpu_loops_chosen()->draw(n->sampler, n->dtype, out, n->stream, (address){NULL, n->phase, 1}, in,
                             (size_t)n->size);
    return true;
}

static bool compute_index(const node *n, void *out) {
    const int64_t inner = shape_span(&n->shape, n->axis + 1, n->shape.ndim);
    for (int64_t *to = out, *end = to + n->size; to < end;)
        for (int64_t position = 0; position < n->shape.extents[n->axis]; position++)
            for (int64_t i = 0; i < inner; i++) *to++ = position;
    return true;
}

/* In the node's order. A search has the same result in any. */
static void fold_line(const node *n, operand line, size_t count, void *out) {
    const cpu_loops *loops = cpu_loops_chosen();
    const kn_dtype dtype = n->inputs[0]->dtype;
    const bool is_search = fold_finds_position(n->op);
    const accumulator lanes = {operand_room[2], (int64_t *)cast_room};
    const scalar identity = fold_identity(n->op, dtype);
    loops->fill(dtype_bytes(dtype), lanes.values, &identity, 1);
    if (is_search) memset(lanes.positions, 0, STRIP * sizeof(int64_t));
    if (is_search || n->order.lanes > 1) {
        loops->fold_along(n->op, dtype, lanes, line, 0, count);
        loops->fold_lanes(n->op, dtype, lanes);
    } else {
        loops->fold_into(n->op, dtype, lanes.values, (address){0}, line, count);
    }
    memcpy(out, is_search ? lanes.positions : lanes.values, (size_t)dtype_bytes(n->dtype));
}

static bool compute_reduce(const node *n, void *out) {
    const node *x = n->inputs[0];
    const int size = dtype_bytes(x->dtype);
    const int64_t extent = x->shape.extents[n->axis],
                  inner = shape_span(&x->shape, n->axis + 1, x->shape.ndim);
    if (!fetch_copy(x, operand_room[0])) return false;
    for (int64_t i = 0; i < n->size; i++) {
        const char *line = (char *)operand_room[0] + (i / inner * extent * inner + i % inner) * size;
        if (inner > 1)
            cpu_loops_chosen()->load(size, operand_room[1], line, (address){NULL, 0, inner}, (size_t)extent);
        fold_line(n, (operand){inner > 1 ? (char *)operand_room[1] : line, STRIP}, (size_t)extent,
                  (char *)out + i * dtype_bytes(n->dtype));
    }
    return true;
}

static bool compute_concat(const node *n, void *out) {
    int64_t strides[KN_MAX_DIMS];
    shape_dense_strides(&n->shape, strides);
    char *first = out;
    for (int i = 0; i < n->input_count; i++) {
        if (!copy_to(first, strides, n->inputs[i], false)) return false;
        first += n->inputs[i]->shape.extents[n->axis] * strides[n->axis] * dtype_bytes(n->dtype);
    }
    return true;
}

static bool compute_update(const node *n, void *out) {
    int64_t whole[KN_MAX_DIMS], strides[KN_MAX_DIMS] = {0}, offset = 0;
    shape_dense_strides(&n->shape, whole);
    for (int d = 0; d < n->shape.ndim; d++) {
        offset += n->view.start[d] * whole[d];
        if (n->view.follows[d] >= 0) strides[n->view.follows[d]] = whole[d];
    }
    return fetch_copy(n->inputs[0], out) &&
           copy_to((char *)out + offset * dtype_bytes(n->dtype), strides, n->inputs[1], false);
}

/* A position out of range is for a kernel to report. */
static bool compute_gather(const node *n, void *out) {
    const node *x = n->inputs[0];
    region from;
    operand positions;
    if (!find_region(x, &from) || !fetch(n->inputs[1], n, operand_room[0], &positions)) return false;
    const int64_t extent = x->shape.extents[n->axis], *wanted = positions.data;
    int64_t *offsets = (int64_t *)cast_room;
    offsets[0] = from.layout.offset;
    for (int64_t d = n->shape.ndim - 1, count = 1; d >= 0; count *= n->shape.extents[d--]) {
        const int64_t stride = d != n->axis && x->shape.extents[d] > 1 ? from.layout.strides[d] : 0;
        for (int64_t i = count; i < count * n->shape.extents[d]; i++)
            offsets[i] = offsets[i - count] + stride;
    }
    for (int64_t i = 0; i < n->size; i++) {
        int64_t position = wanted[positions.step ? i : 0];
        if (position < 0 && n->bounds == BOUNDS_CHECK) position += extent;
        if (n->bounds == BOUNDS_CLAMP) position = clamp_i64(position, 0, extent - 1);
        if (position < 0 || position >= extent) return false;
        offsets[i] += position * from.layout.strides[n->axis];
    }
    const cpu_loops *loops = cpu_loops_chosen();
    loops->load(dtype_bytes(n->dtype), out, from.memory, (address){.list = offsets}, (size_t)n->size);
    for (uint8_t *truth = out; n->dtype == KN_BOOL && truth < (uint8_t *)out + n->size; truth++)
        *truth = *truth != 0;
    return true;
}

static bool compute_copy(const node *n, void *out) { return fetch_copy(n->inputs[0], out); }

typedef bool method(const node *n, void *out);

static method *method_for(const node *n) {
    const primitive *p = n->primitive;
    if (p == &apply_primitive)
        return n->op == OP_cast || cpu_applies_in_one_loop(n->op, n->inputs[n->input_count - 1]->dtype)
                   ? compute_apply
                   : NULL;
    if (p->fuses_as == CLASS_REDUCTION) {
        const node *x = n->inputs[0];
        const bool is_small = x->size && x->size <= n->device->immediate_elements && n->size <= MOST_FOLDS;
        return is_small && !n->order.chunk && n->op != OP_scan_add && !dtype_is_narrow(x->dtype)
                   ? compute_reduce
                   : NULL;
    }
    if (p == &constant_primitive || p->fuses_as == CLASS_VIEW) return fetch_copy;
    if (p == &concat_primitive) return compute_concat;
    if (p == &update_primitive) return compute_update;
    if (p->fuses_as == CLASS_GATHER) return compute_gather;
    if (p == &copy_primitive) return compute_copy;
    if (p == &draw_primitive) return compute_draw;
    return p == &index_primitive ? compute_index : NULL;
}

static bool is_small(const node *n) {
    return n->size && n->size <= n->device->immediate_elements && !(n->taints & IS_TRACED);
}

/* Whether the memory holds what it should: no work is queued, and no check has failed. */
static bool buffer_is_settled(buffer *b) {
    if (!cpu_queue_is_idle() || (b->faults && !fault_set_has_passed(b->faults))) return false;
    if (b->faults) fault_set_release(b->faults), b->faults = NULL;
    return true;
}

void immediate_note_program(kn_device *device, const graph *g, bool is_new) {
    if (device->immediate_elements != MOST_IMMEDIATE_ELEMENTS || g->count > FEW_NODES) return;
    int64_t largest = 0;
    for (int i = 0; is_new && i < g->count; i++)
        if (!node_is_leaf(beneath_views(g->nodes[i])) && node_class(g->nodes[i]) != CLASS_SCATTER)
            largest = max_i64(largest, g->nodes[i]->size);
    if (is_new && (largest <= MOST_IMMEDIATE_ELEMENTS || largest > ELEMENTS_WORTH_A_PROGRAM)) return;
    waste = is_new ? waste + WASTE_OF_PROGRAM : waste - (waste > 0);
    if (waste < MOST_WASTE) return;
    waste /= 2, left_of_spell = SPELL, device->immediate_elements = ELEMENTS_WORTH_A_PROGRAM;
}

static bool run_method(method *compute, const node *n, void *out) {
    if (left_of_spell && !--left_of_spell) n->device->immediate_elements = MOST_IMMEDIATE_ELEMENTS;
    const float_mode callers = float_mode_enter();
    const bool is_done = compute(n, out);
    float_mode_leave(callers);
    return is_done;
}

static bool resolve_to_constant(method *compute, node *n) {
    if (!run_method(compute, n, result_room)) return false;
    node_resolve(n, &constant_primitive);
    n->constant = scalar_at(result_room, n->dtype);
    return true;
}

/* Queued work may still be using a block that the pool hands out. */
static bool resolve_to_buffer(method *compute, node *n) {
    buffer *b = cpu_queue_is_idle() ? buffer_new(n->device, node_bytes(n)) : NULL;
    if (!b) return false;
    const bool has_padding = (size_t)(round_up(n->size, STRIP) * dtype_bytes(n->dtype)) <= b->capacity;
    const bool is_done = run_method(compute, n, has_padding ? b->memory.data : result_room);
    if (is_done && !has_padding) memcpy(b->memory.data, result_room, node_bytes(n));
    if (is_done) node_store(n, b, NULL);
    buffer_release(b);
    return is_done;
}

/* Memory that others can write is read only on demand. A pending array that a caller holds was declined at
 * its own call, most often for good, so it is tried again only then, or at the end of a long chain. */
typedef enum occasion { AT_THE_CALL, AFTER_A_CHAIN, ON_DEMAND } occasion;

static bool make_ready(node *n, occasion when, int levels);

static method *prepare(node *n, occasion when, int levels) {
    method *compute = levels && is_small(n) ? method_for(n) : NULL;
    for (int i = 0; compute && i < n->input_count; i++)
        if (!make_ready(n->inputs[i], when, levels - 1)) return NULL;
    return compute;
}

static bool resolve(node *n, occasion when, int levels) {
    method *compute = prepare(n, when, levels);
    return compute && (n->size == 1 ? resolve_to_constant(compute, n) : resolve_to_buffer(compute, n));
}

/* Leaves the node a constant, stored, or a view of either. */
static bool make_ready(node *n, occasion when, int levels) {
    if (n->primitive == &constant_primitive) return true;
    if (node_is_stored(n)) return (when == ON_DEMAND || !n->buffer->shares) && buffer_is_settled(n->buffer);
    if (node_is_view(n)) return levels && make_ready(n->inputs[0], when, levels - 1);
    return (when != AT_THE_CALL || !n->handles || !n->input_count) && resolve(n, when, levels);
}

/* A view of a caller's array stays one, since it may be written through. */
void compute_if_small_locked(node *n) {
    if (!is_small(n) || is_building_only()) return;
    const node *base = beneath_views(n);
    if (node_is_leaf(base) || (base != n && base->handles)) return;
    const bool is_ready = n->depth < DEPTH_TO_ADVANCE ? make_ready(n, AT_THE_CALL, FEW_LEVELS)
                                                      : make_ready(n, AFTER_A_CHAIN, MANY_LEVELS);
    if (is_ready && base != n && n->size == 1) resolve_to_constant(fetch_copy, n);
}

void compute_if_small(node *n) {
    if (!n->device || !n->input_room || !is_small(n) || !immediate_begin(n->device)) return;
    compute_if_small_locked(n);
    immediate_end(n->device);
}

bool store_immediately(node *n) {
    method *compute = is_building_only() ? NULL : prepare(n, ON_DEMAND, FEW_LEVELS);
    return compute && resolve_to_buffer(compute, n);
}

bool write_immediately(node *place, node *value) {
    layout where;
    buffer *b = is_small(value) && !is_building_only() ? node_locate(place, &where) : NULL;
    if (!b || !buffer_is_settled(b) || !make_ready(value, ON_DEMAND, FEW_LEVELS)) return false;
    const node *source = beneath_views(value);
    return copy_to((char *)b->memory.data + where.offset * dtype_bytes(value->dtype), where.strides, value,
                   node_is_stored(source) && buffers_overlap(source->buffer, b));
}

bool immediate_begin(kn_device *device) {
    return device->immediate_elements && !is_building_only() && pthread_mutex_trylock(&device->lock) == 0;
}

/* Nothing has been launched, and the call that lets go of an operand runs its deleter. */
void immediate_end(kn_device *device) { pthread_mutex_unlock(&device->lock); }

node *apply_immediately(op o, kn_dtype dtype, const node *largest, node *const *operands) {
    /* It stands for the weak scalar, for no longer than the lock is held. */
    static node converted = {
        .references = 1, .primitive = &constant_primitive, .size = 1, .run = 1, .footprint = 1, .span = 1};
    node *inputs[2];
    for (int i = 0; i < op_table[o].arity; i++) {
        node *x = inputs[i] = operands[i];
        if (x->device && (x->dtype != dtype || x->is_weak || !node_is_leaf(beneath_views(x)))) return NULL;
        if (x->device) continue;
        converted.device = largest->device, converted.dtype = dtype;
        converted.constant = cpu_convert(x->constant, x->dtype, dtype);
        inputs[i] = &converted;
    }
    node *n = node_apply(o, op_result_type(o, dtype), &largest->shape, inputs);
    if (n && resolve(n, AT_THE_CALL, FEW_LEVELS)) return n;
    node_release(n);
    return NULL;
}

void *element_at_hand(const node *n, const int64_t *position) {
    const node *base = beneath_views(n);
    region in;
    if (n->taints & IS_TRACED ||
        !(node_is_stored(base) ? buffer_is_settled(base->buffer) : base->primitive == &constant_primitive) ||
        !find_region(n, &in))
        return NULL;
    for (int d = 0; d < n->shape.ndim; d++) in.layout.offset += position[d] * in.layout.strides[d];
    return in.memory + in.layout.offset * dtype_bytes(n->dtype);
}
