/* Moves a view of a product down to its factors, through views, elementwise ops and reductions: a slice
 * becomes a smaller product, and a diagonal a sum of terms. Under anything else, a product of which little is
 * needed is spelled out, to be computed just where it is read. */
#include "passes/compiler.h"

#include "base/util.h"
#include "passes/demand.h"

#include <stdlib.h>

/* An entry computed alone costs about as much as this many of a library's. */
enum { ENTRY_COST = 64, MOST_PARTS = 512 };
/* Each round gets through one more product of a chain. */
enum { MOST_ROUNDS = 32 };

/* A view of a node, or with no shape the whole of it, and what stands for that now. */
typedef struct part {
    const node *of;
    shape shape;
    view view;
    node *result;
} part;

typedef struct rewriter {
    call *call;
    const graph *graph;
    const need *needs;
    node **latest; /* by place: what stands for each node, whose own inputs may have been narrowed */
    part *parts;
    int count;
    bool has_gained; /* some product has been replaced */
} rewriter;

static bool is_sparing(const rewriter *r, const node *n) {
    return graph_has(r->graph, n) && r->needs[n->place].is_sparing && r->count < MOST_PARTS &&
           r->call->status == KN_OK;
}

static node *latest(const rewriter *r, const node *n) { return r->latest[n->place]; }

static node *recalled(const rewriter *r, const part *p) {
    for (const part *known = r->parts; known < r->parts + r->count; known++) {
        bool same = known->of == p->of && known->shape.ndim == p->shape.ndim;
        for (int d = 0; same && d < p->shape.ndim; d++) same = known->shape.extents[d] == p->shape.extents[d];
        if (same && memcmp(&known->view, &p->view, sizeof p->view) == 0) return known->result;
    }
    return NULL;
}

static node *remembered(rewriter *r, part *p, node *result) {
    p->result = result;
    if (r->count < MOST_PARTS) r->parts[r->count++] = *p;
    return result;
}

static node *respelled(rewriter *r, node *n) {
    node *const own = latest(r, n);
    if (!is_sparing(r, n)) return own;
    part whole = {.of = n, .shape = {.ndim = -1}};
    if (recalled(r, &whole)) return recalled(r, &whole);
    if (n->primitive == &product_primitive) {
        const bool pays = r->needs[n->place].elements <= n->size / ENTRY_COST &&
                          n->shape.ndim < KN_MAX_DIMS &&
                          n->inputs[0]->shape.extents[n->shape.ndim - 1] <= LONGEST_SERIAL_SUM;
        r->has_gained |= pays;
        return remembered(
            r, &whole, pays ? spelled_product(r->call, own->inputs[0], own->inputs[1], n->dtype, true) : own);
    }
    node **inputs = malloc((size_t)n->input_count * sizeof(node *));
    if (!inputs) return REFUSE(r->call, KN_ERROR_MEMORY, "out of host memory");
    bool is_same = true;
    for (int i = 0; i < n->input_count; i++)
        is_same &= (inputs[i] = respelled(r, n->inputs[i])) == own->inputs[i];
    node *result = r->call->status != KN_OK ? NULL : is_same ? own : call_hold(r->call, node_like(n, inputs));
    free(inputs);
    return remembered(r, &whole, result);
}

/* As `viewed`, but where only the shape changes a reshape, which can take over its input's memory. */
static node *rearranged(call *c, node *x, const shape *s, const view *v) {
    bool is_in_order = x && x->size == shape_size(s);
    for (int d = 0, last = -1; is_in_order && d < x->shape.ndim; d++)
        if (v->follows[d] >= 0) is_in_order = v->follows[d] > last, last = (int)v->follows[d];
    return is_in_order ? reshaped(c, x, s) : viewed(c, x, s, v);
}

static node *part_of_product(call *c, const node *product, const shape *s, const view *v) {
    const int rows = product->shape.ndim - 2, columns = rows + 1;
    /* The entries get an axis for each of the view's that is followed, and always one for rows and columns.
     */
    shape entries = {0};
    view inward = *v, outward = {0};
    bool is_product = true;
    for (int d = 0; d <= columns; d++) {
        int axis = 0;
        while (axis < entries.ndim && (v->follows[d] < 0 || outward.follows[axis] != v->follows[d])) axis++;
        if (v->follows[d] < 0 && d < rows) continue;
        is_product &= d < rows || axis == entries.ndim;
        entries.ndim += axis == entries.ndim;
        entries.extents[axis] = v->follows[d] < 0 ? 1 : s->extents[v->follows[d]];
        outward.follows[axis] = v->follows[d], outward.step[axis] = 1, inward.follows[d] = (int8_t)axis;
    }
    node *factors[2];
    for (int i = 0; i < 2; i++) {
        const int summed = i ? rows : columns, axis = is_product ? (int)inward.follows[summed] : entries.ndim;
        shape own = entries;
        view through = inward;
        own.ndim += !is_product, own.extents[axis] = product->inputs[i]->shape.extents[summed];
        through.follows[summed] = (int8_t)axis, through.start[summed] = 0, through.step[summed] = 1;
        factors[i] = viewed(c, product->inputs[i], &own, &through);
    }
    return rearranged(c,
                      is_product
                          ? new_product(c, factors[0], factors[1], product->dtype, product->allows_tf32)
                          : summed_terms(c, factors[1], factors[0], product->dtype, entries.ndim, false),
                      s, &outward);
}

static node *narrowed(rewriter *r, node *n, const shape *s, view v);

/* The reduction, in the same order, of a slice of its input. NULL for a diagonal, or for some of the chunks.
 */
static node *part_of_reduction(rewriter *r, const node *n, const shape *s, const view *v) {
    shape slice = n->inputs[0]->shape;
    view inward = identity_view(slice.ndim), outward = identity_view(n->shape.ndim);
    uint32_t followed = 0;
    for (int d = 0; d < slice.ndim; d++) {
        const uint32_t axes = n->primitive->map(n, 0, d).axes;
        if (!axes) continue;
        const int own = __builtin_ctz(axes);
        const int via = (int)v->follows[own];
        const int64_t extent = via < 0 ? 1 : s->extents[via];
        if (via >= 0 && followed >> via & 1) return NULL;
        if (via >= 0) followed |= 1U << via;
        outward.follows[own] = (int8_t)via;
        if (d == n->axis && (extent != n->shape.extents[own] || v->start[own])) return NULL;
        if (d == n->axis) continue;
        slice.extents[d] = extent, inward.start[d] = v->start[own];
        inward.follows[d] = (int8_t)(via < 0 ? -1 : d), inward.step[d] = via < 0 ? 0 : v->step[own];
    }
    node *terms = narrowed(r, n->inputs[0], &slice, inward);
    return terms ? viewed(r->call, call_hold(r->call, node_reduce(terms, n->op, n->axis, n->order)), s,
                          &outward)
                 : NULL;
}

static node *narrowed(rewriter *r, node *n, const shape *s, view v) {
    call *c = r->call;
    if (!is_sparing(r, n)) return viewed(c, latest(r, n), s, &v);
    view inner;
    if (node_is_view(n) && view_of_input(n, 0, &v, &inner)) return narrowed(r, n->inputs[0], s, inner);
    part wanted = {n, *s, v, NULL};
    if (recalled(r, &wanted)) return recalled(r, &wanted);
    r->has_gained |= n->primitive == &product_primitive;
    if (n->primitive == &product_primitive)
        return remembered(r, &wanted, part_of_product(c, latest(r, n), s, &v));
    node *folded = node_class(n) == CLASS_REDUCTION ? part_of_reduction(r, n, s, &v) : NULL;
    if (folded) return remembered(r, &wanted, folded);
    if (n->primitive != &apply_primitive) return remembered(r, &wanted, viewed(c, respelled(r, n), s, &v));
    node *inputs[3];
    for (int i = 0; i < n->input_count; i++) {
        view_of_input(n, i, &v, &inner);
        inputs[i] = n->inputs[i]->shape.ndim ? narrowed(r, n->inputs[i], s, inner) : latest(r, n->inputs[i]);
    }
    return c->status == KN_OK ? remembered(r, &wanted, call_hold(c, node_apply(n->op, n->dtype, s, inputs)))
                              : NULL;
}

/* A view or gather that is needed whole is where the narrowing starts. */
static node *narrowed_beneath(rewriter *r, node *n, const node *old) {
    const bool is_view = old->primitive == &view_primitive;
    if ((!is_view && node_class(old) != CLASS_GATHER) || r->needs[old->place].is_sparing ||
        !is_sparing(r, old->inputs[0]))
        return n;
    if (is_view) return narrowed(r, old->inputs[0], &n->shape, n->view);
    node *source = respelled(r, old->inputs[0]);
    return source == n->inputs[0] ? n
           : source               ? call_hold(r->call, node_like(n, (node *const[]){source, n->inputs[1]}))
                                  : NULL;
}

static node *narrow_node(compiler *k, node *n, const node *old, void *context) {
    (void)k;
    rewriter *r = context;
    return r->latest[old->place] = narrowed_beneath(r, n, old);
}

/* A product that is read bit by bit is computed whole once the bits have cost as much. */
static void charge_products(compiler *k, const need *needs) {
    for (int i = 0; i < k->source->graph.count; i++) {
        const node *n = k->image[i];
        if (!n || n->primitive != &product_primitive) continue;
        const int64_t depth = n->inputs[0]->shape.extents[n->shape.ndim - 1];
        k->program->discarded[i] =
            needs[n->place].is_sparing ? needs[n->place].elements + SMALL_WORK / depth : n->size;
    }
}

void narrow_products(compiler *k) {
    bool has_gained = false;
    for (int i = 0; i < k->graph.count; i++) has_gained |= k->graph.nodes[i]->primitive == &product_primitive;
    for (int round = 0; has_gained && round < MOST_ROUNDS; round++) {
        need *needs = compiler_allocate(k, (size_t)k->graph.count, sizeof(need));
        rewriter r = {.call = k->call, .graph = &k->graph, .needs = needs};
        const bool has_sparing = needs && estimate_needs(&k->graph, needs);
        if (needs && round == 0) charge_products(k, needs);
        if (has_sparing) r.latest = compiler_allocate(k, (size_t)k->graph.count, sizeof(node *));
        if (r.latest && (r.parts = compiler_allocate(k, MOST_PARTS, sizeof(part))))
            rewrite_graph(k, narrow_node, &r);
        has_gained = r.has_gained;
        free(needs), free(r.latest), free(r.parts);
    }
}
