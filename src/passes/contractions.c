/* On a GPU, lowers a product to tiles, together with its elementwise consumers and a fold of their rows,
 * where that costs less than a library's product that is stored. */
#include "passes/contractions.h"

#include "base/util.h"
#include "graph/layout.h"

#include <stdlib.h>

enum { MOST_SCANNED = 256, LONGEST_EXTENT = 1 << 22 };

typedef struct usage {
    int count;
    node *last;  /* of the consumers */
    int members; /* how many of the uses are by the contraction that is being found */
    bool is_member, is_taken;
    contraction *ended; /* that this node is the result of */
    node *now;          /* what stands for it in the new graph */
} usage;

/* Finding one */

static bool is_plain_float(kn_dtype dtype) { return dtype == KN_FLOAT32 || dtype_is_half(dtype); }
static bool suits_consumer(kn_dtype dtype) { return is_plain_float(dtype) || dtype_is_exact(dtype); }

static bool is_scalar(compiler *k, const node *x) {
    return x->primitive == &constant_primitive &&
           (x->first_parameter < 0 || assume_fixed(&k->program->assumed, x->first_parameter));
}

static int64_t extent_from_end(const node *x, int back) {
    return x->shape.ndim >= back ? x->shape.extents[x->shape.ndim - back] : 1;
}
static int64_t matrices_in(const node *x) { return x->size / extent_from_end(x, 1) / extent_from_end(x, 2); }

static int place_among(node *const *nodes, int count, const node *x) {
    for (int i = 0; i < count; i++)
        if (nodes[i] == x) return i;
    return -1;
}

/* Steps are counted generously: one for each member and one for each of its other inputs. */
static bool admit(compiler *k, usage *all, contraction *c, node *n, int *steps, int *scalars) {
    if (n->primitive != &apply_primitive || all[n->place].is_taken ||
        !shape_equal(&n->shape, &c->product->shape) || !suits_consumer(n->dtype))
        return false;
    for (int i = 0; i < n->input_count; i++) {
        node *x = n->inputs[i];
        all[x->place].members += all[x->place].is_member;
        if (all[x->place].is_member || place_among(c->sides, c->side_count, x) >= 0) continue;
        const bool is_side = !is_scalar(k, x),
                   is_stack = matrices_in(x) == 1 || matrices_in(x) == matrices_in(n);
        if (!suits_consumer(x->dtype) || (is_side ? !is_stack || c->side_count == CONTRACTION_MOST_SIDES
                                                  : ++*scalars > CONTRACTION_MOST_SCALARS))
            return false;
        if (is_side) c->sides[c->side_count++] = x;
        ++*steps;
    }
    if (++*steps > CONSUMER_MOST_STEPS) return false;
    all[n->place].is_member = true;
    c->members[c->member_count++] = c->last = n;
    return true;
}

static bool is_needed_outside(const usage *all, const node *n) {
    return n->marks || all[n->place].members < all[n->place].count;
}

static bool is_closed(const usage *all, const contraction *c) {
    bool is_open = is_needed_outside(all, c->product);
    for (int i = 0; i < c->member_count - 1; i++) is_open |= is_needed_outside(all, c->members[i]);
    return !is_open && is_plain_float(c->last->dtype);
}

/* The most consumers that leave only one value. */
static contraction find_members(compiler *k, usage *all, node *product) {
    contraction best = {.product = product, .last = product}, trial = best;
    int steps = 1, scalars = 0;
    const int end = (int)min_i64(product->place + MOST_SCANNED, k->graph.count);
    all[product->place].is_member = true;
    for (int i = product->place + 1; i < end; i++) {
        node *n = k->graph.nodes[i];
        bool is_consumer = false;
        for (int j = 0; j < n->input_count; j++) is_consumer |= all[n->inputs[j]->place].is_member;
        if (is_consumer && !admit(k, all, &trial, n, &steps, &scalars)) break;
        if (is_consumer && is_closed(all, &trial)) best = trial;
    }
    for (int i = product->place; i < end; i++) all[i].is_member = false, all[i].members = 0;
    return best;
}

static node *only_consumer(const usage *all, const node *n) {
    return all[n->place].count == 1 && !n->marks ? all[n->place].last : NULL;
}

static bool folds_last_axis(const node *n) {
    return n && node_class(n) == CLASS_REDUCTION && n->axis == n->inputs[0]->shape.ndim - 1;
}

/* A fold of several axes follows a reshape, and a long one is cut into chunks. */
static void find_reduction(const usage *all, contraction *c) {
    node *n = only_consumer(all, c->last);
    if (n && n->primitive == &reshape_primitive) n = only_consumer(all, n);
    if (!folds_last_axis(n) || c->last->dtype != KN_FLOAT32) return;
    const int64_t extent = n->inputs[0]->shape.extents[n->axis], width = extent_from_end(c->product, 1);
    const op fold = n->op;
    if (fold_finds_position(fold)
            ? extent != width
            : extent % width || (fold != OP_add && fold != OP_minimum && fold != OP_maximum))
        return;
    while (n->order.chunk) {
        const int axis = chunks_axis(n->axis, n->order);
        if (!(n = only_consumer(all, n)) || node_class(n) != CLASS_REDUCTION || n->op != fold ||
            n->axis != axis)
            return;
    }
    c->reduction = n;
}

static bool is_stored_anyway(const usage *all, const node *n) {
    while (!n->marks && all[n->place].last && node_is_view(all[n->place].last)) n = all[n->place].last;
    return n->marks || (all[n->place].last && node_class(all[n->place].last) == CLASS_OPAQUE);
}

/* Matrices that lie one under another, times one and the same, fill tiles better as one. */
static bool joins_batch(compiler *k, const contraction *c) {
    const node *b = as_stack(k->call, c->product->inputs[1], c->product->inputs[1]->dtype),
               *a = c->product->inputs[0];
    bool joins = b && b->shape.extents[0] == 1 && !node_is_view(a) &&
                 (node_class(a) != CLASS_MEMORY || layout_is_dense(&a->layout, &a->shape));
    for (int i = 0; i < c->side_count; i++)
        joins &= c->sides[i]->size == extent_from_end(c->sides[i], 1) ||
                 (c->sides[i]->size == c->product->size && !node_is_view(c->sides[i]));
    return joins;
}

/* The tiles have the type that the library would have read. */
static bool describe_problem(compiler *k, contraction *c) {
    gemm_problem *p = &c->problem, for_library = *p = problem_of(k, c->product);
    if (!is_plain_float(c->product->dtype) || c->product->allows_tf32 ||
        min_i64(p->m * p->batch, p->n) == 1 || !gemm_library_for(k->device, &for_library))
        return false;
    c->tile = gemm_type_of(&for_library, for_library.a);
    kn_dtype stored[2];
    for (int i = 0; i < 2; i++) {
        const node *x = before_widening(k->call, c->product->inputs[i]);
        stored[i] = x ? x->dtype : c->tile;
    }
    gemm_set_types(p, stored[0], stored[1], c->product->dtype);
    if (p->batch > 1 && p->m * p->batch <= LONGEST_EXTENT && joins_batch(k, c))
        p->m *= p->batch, p->batch = 1;
    return is_plain_float(c->tile) && max_i64(max_i64(p->m, p->n), p->k) <= LONGEST_EXTENT &&
           p->batch * divide_up(p->m, CONTRACTION_SIDE) * divide_up(p->n, CONTRACTION_SIDE) <= INT32_MAX / 32;
}

/* Making its call */

static int16_t add_step(consumer *c, step_kind kind, kn_dtype dtype, int x) {
    c->steps[c->step_count] =
        (step){.kind = kind, .dtype = dtype, .a = NO_STEP, .b = NO_STEP, .c = NO_STEP, .x = (int16_t)x};
    return c->step_count++;
}

static void write_consumer(const contraction *c, tiled_arguments *out) {
    consumer *steps = &out->consumer;
    node *of_step[CONSUMER_MOST_STEPS] = {0};
    of_step[add_step(steps, STEP_OF_SUM, c->product->dtype, 0)] = c->product;
    for (int i = 0, scalars = 0; i < c->member_count; i++) {
        node *n = c->members[i];
        int16_t operands[3] = {NO_STEP, NO_STEP, NO_STEP};
        for (int j = 0; j < n->input_count; j++) {
            node *x = n->inputs[j];
            if ((operands[j] = (int16_t)place_among(of_step, steps->step_count, x)) >= 0) continue;
            const bool is_side = place_among(c->sides, c->side_count, x) >= 0;
            if (!is_side) out->scalars[scalars] = x->constant.words[0];
            of_step[operands[j] = add_step(steps, is_side ? STEP_LOAD : STEP_SCALAR, x->dtype,
                                           is_side ? steps->side_count++ : scalars++)] = x;
        }
        step *s = &steps->steps[add_step(steps, STEP_APPLY, n->dtype, 0)];
        s->op = n->op, s->a = operands[0], s->b = operands[1], s->c = operands[2];
        of_step[s - steps->steps] = n;
    }
    if (c->reduction) steps->folds = true, steps->fold = (int16_t)c->reduction->op;
}

static node *as_rows(call *c, node *x, bool is_joined) {
    if (!x) return NULL;
    const int64_t matrices = matrices_in(x), rows = extent_from_end(x, 2);
    return reshaped(
        c, x,
        &(shape){3, {is_joined ? 1 : matrices, is_joined ? matrices * rows : rows, extent_from_end(x, 1)}});
}

/* The spans' results are folded as any other row is. */
static node *finish_fold(call *c, const contraction *found, node *spans) {
    const node *n = found->reduction;
    const bool finds_position = fold_finds_position(n->op);
    node *rows = spans ? reshaped(c, spans, &(shape){2, {n->size, spans->size / n->size}}) : NULL;
    node *folded = rows ? axis_folded(c, rows, finds_position ? OP_minimum : n->op, 1) : NULL;
    return reshaped(c, finds_position ? as_type(c, as_type(c, folded, KN_UINT32), n->dtype) : folded,
                    &n->shape);
}

static node *by_tiles(compiler *k, const usage *all, const contraction *found) {
    call *c = k->call;
    const gemm_problem *p = &found->problem;
    const bool is_joined = p->batch < matrices_in(found->product);
    tiled_arguments arguments = {.tile = found->tile, .batch = p->batch, .span = span_of(k, found)};
    write_consumer(found, &arguments);
    node *inputs[2 + CONTRACTION_MOST_SIDES], *result = NULL;
    for (int i = 0; i < 2; i++) {
        node *x = before_widening(c, all[found->product->inputs[i]->place].now);
        inputs[i] = !x ? NULL : is_joined && !i ? as_rows(c, x, true) : as_stack(c, x, x->dtype);
    }
    for (int i = 0; i < found->side_count; i++)
        inputs[2 + i] = as_rows(c, all[found->sides[i]->place].now, is_joined);
    result_type type = {.dtype = found->last->dtype, .shape = found->product->shape};
    if (found->reduction)
        type = (result_type){.dtype = fold_finds_position(found->reduction->op) ? KN_INT64 : KN_FLOAT32,
                             .shape = {2, {p->batch * p->m, divide_up(p->n, arguments.span)}}};
    const call_request r = {.callee = &tiled_callee,
                            .device = k->device,
                            .input_count = 2 + found->side_count,
                            .result_count = 1,
                            .inputs = inputs,
                            .results = &type,
                            .arguments = &arguments,
                            .argument_bytes = sizeof arguments};
    called(c, &r, &result);
    return found->reduction ? finish_fold(c, found, result) : result;
}

static node *replace_result(compiler *k, node *n, const node *old, void *context) {
    usage *all = context, *own = &all[old->place];
    return own->now = own->ended ? by_tiles(k, all, own->ended) : n;
}

static bool choose(compiler *k, usage *all, node *product) {
    contraction found = find_members(k, all, product);
    find_reduction(all, &found);
    if (!describe_problem(k, &found) || !tiles_pay(k, &found, is_stored_anyway(all, found.last)))
        return false;
    for (int i = 0; i < found.member_count; i++) all[found.members[i]->place].is_taken = true;
    contraction *kept = all[(found.reduction ? found.reduction : found.last)->place].ended =
        compiler_allocate(k, 0, sizeof found);
    if (kept) *kept = found;
    return true;
}

void lower_contractions(compiler *k) {
    const graph *g = &k->graph;
    const int count = g->count;
    bool has_chosen = false;
    usage *all = k->target->float_products.by_tiles && graph_count(g, &product_primitive)
                     ? compiler_allocate(k, (size_t)count, sizeof *all)
                     : NULL;
    if (!all) return;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < g->nodes[i]->input_count; j++) {
            usage *u = &all[g->nodes[i]->inputs[j]->place];
            u->count++, u->last = g->nodes[i];
        }
    /* Of two products that meet, as in a gate, the later takes the meeting and has the other as a side. */
    for (int i = count - 1; i >= 0 && k->call->status == KN_OK; i--)
        if (g->nodes[i]->primitive == &product_primitive) has_chosen |= choose(k, all, g->nodes[i]);
    if (has_chosen && k->call->status == KN_OK) rewrite_graph(k, replace_result, all);
    for (int i = 0; i < count; i++) free(all[i].ended);
    free(all);
}
