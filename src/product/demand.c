/* Moves a view of a product down to its factors, through views, elementwise ops and reductions: a slice
 * becomes a smaller product, and a diagonal a sum of terms. Under anything else, a product of which little is
 * needed is spelled out, for the planner to compute just where it is read. */
#include "product/product.h"

#include "base/util.h"

#include <stdlib.h>

/* An entry computed alone costs about as much as this many of a library's. */
enum { ENTRY_COST = 64, MOST_PARTS = 512 };

/* A view of a node, or with no shape the whole of it, and what stands for that now. */
typedef struct part {
    const node *of;
    shape shape;
    view view;
    node *result;
} part;

typedef struct rewriter {
    call *call;
    const survey *survey;
    part *parts;
    int count;
    bool has_gained; /* some product has been replaced */
} rewriter;

static bool is_sparing(const rewriter *r, const node *n) {
    const surveyed *found = survey_find(r->survey, n);
    return found && found->is_sparing && r->count < MOST_PARTS && r->call->status == KN_OK;
}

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
    if (!is_sparing(r, n)) return n;
    part whole = {.of = n, .shape = {.ndim = -1}};
    if (recalled(r, &whole)) return recalled(r, &whole);
    if (n->kind == NODE_PRODUCT) {
        const bool pays = survey_find(r->survey, n)->demand <= n->size / ENTRY_COST &&
                          n->shape.ndim < KN_MAX_DIMS &&
                          n->inputs[0]->shape.extents[n->shape.ndim - 1] <= LONGEST_SERIAL_SUM;
        r->has_gained |= pays;
        return remembered(r, &whole, pays ? spelled_product(r->call, n->inputs[0], n->inputs[1], true) : n);
    }
    node *inputs[3];
    bool is_same = true;
    for (int i = 0; i < n->input_count; i++)
        is_same &= (inputs[i] = respelled(r, n->inputs[i])) == n->inputs[i];
    if (r->call->status != KN_OK) return NULL;
    return remembered(r, &whole, is_same ? n : call_hold(r->call, node_like(n, inputs)));
}

static void follow(view *to, int axis, const view *from, int from_axis) {
    to->follows[axis] = from->follows[from_axis], to->start[axis] = from->start[from_axis],
    to->step[axis] = from->step[from_axis];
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
                      is_product ? new_product(c, factors[0], factors[1], product->allows_tf32)
                                 : summed_terms(c, factors[1], factors[0], entries.ndim, false),
                      s, &outward);
}

/* The view of a view's input. */
static view through_view(const node *n, const view *v) {
    view out = {0};
    for (int d = 0; d < n->inputs[0]->shape.ndim; d++) {
        const int via = (int)n->view.follows[d];
        out.follows[d] = (int8_t)(via < 0 ? -1 : v->follows[via]);
        out.start[d] = n->view.start[d] + (via < 0 ? 0 : n->view.step[d] * v->start[via]);
        out.step[d] = via < 0 ? 0 : n->view.step[d] * v->step[via];
    }
    return out;
}

/* The view of an input that is broadcast, or that a reshape gives or takes axes of extent 1. */
static bool through_unit_axes(const node *n, const node *input, const view *v, view *out) {
    *out = (view){0};
    for (int d = input->shape.ndim - 1, own = n->shape.ndim - 1; d >= 0; d--) {
        const bool is_long = input->shape.extents[d] > 1;
        while (n->kind == NODE_RESHAPE && is_long && own > 0 && n->shape.extents[own] == 1) own--;
        if (is_long && (own < 0 || n->shape.extents[own] != input->shape.extents[d])) return false;
        if (is_long) follow(out, d, v, own);
        else out->follows[d] = -1;
        own -= is_long || n->kind != NODE_RESHAPE;
    }
    return true;
}

static node *narrowed(rewriter *r, node *n, const shape *s, view v);

/* The reduction, in the same order, of a slice of its input. NULL for a diagonal, or for some of the chunks.
 */
static node *part_of_reduction(rewriter *r, const node *n, const shape *s, const view *v) {
    shape slice = n->inputs[0]->shape;
    view inward = identity_view(slice.ndim), outward = identity_view(n->shape.ndim);
    uint32_t followed = 0;
    for (int d = 0; d < slice.ndim; d++) {
        const int own = reduced_axis_of(n, d);
        if (own < 0) continue;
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
    return terms ? viewed(r->call, call_hold(r->call, node_like(n, &terms)), s, &outward) : NULL;
}

static node *narrowed(rewriter *r, node *n, const shape *s, view v) {
    call *c = r->call;
    if (!is_sparing(r, n)) return viewed(c, n, s, &v);
    if (n->kind == NODE_VIEW) return narrowed(r, n->inputs[0], s, through_view(n, &v));
    view inner;
    if (n->kind == NODE_RESHAPE && through_unit_axes(n, n->inputs[0], &v, &inner))
        return narrowed(r, n->inputs[0], s, inner);
    part wanted = {n, *s, v, NULL};
    if (recalled(r, &wanted)) return recalled(r, &wanted);
    r->has_gained |= n->kind == NODE_PRODUCT;
    if (n->kind == NODE_PRODUCT) return remembered(r, &wanted, part_of_product(c, n, s, &v));
    node *folded = n->kind == NODE_REDUCE ? part_of_reduction(r, n, s, &v) : NULL;
    if (folded) return remembered(r, &wanted, folded);
    if (n->kind != NODE_APPLY) return remembered(r, &wanted, viewed(c, respelled(r, n), s, &v));
    node *inputs[3];
    for (int i = 0; i < n->input_count; i++) {
        through_unit_axes(n, n->inputs[i], &v, &inner);
        inputs[i] = n->inputs[i]->shape.ndim ? narrowed(r, n->inputs[i], s, inner) : n->inputs[i];
    }
    return c->status == KN_OK ? remembered(r, &wanted, call_hold(c, node_apply(n->op, n->dtype, s, inputs)))
                              : NULL;
}

/* What a node that is needed whole had better be, or NULL. */
static node *rewritten(rewriter *r, node *n) {
    if ((n->kind != NODE_VIEW && n->kind != NODE_GATHER) || !is_sparing(r, n->inputs[0])) return NULL;
    r->has_gained |= !n->size; /* an empty view's positions need not be in range */
    if (!n->size) return filled(r->call, n->device, n->dtype, &n->shape, weak_int(r->call, 0));
    if (n->kind == NODE_VIEW) return narrowed(r, n->inputs[0], &n->shape, n->view);
    node *source = respelled(r, n->inputs[0]);
    return source && source != n->inputs[0]
               ? call_hold(r->call, node_like(n, (node *const[]){source, n->inputs[1]}))
               : NULL;
}

bool push_demand(call *c, const survey *s) {
    rewriter r = {.call = c, .survey = s};
    for (const surveyed *item = s->items; item < s->items + s->count; item++) {
        if (item->is_sparing && !r.parts && !(r.parts = malloc(MOST_PARTS * sizeof(part))))
            return call_check(c, FAIL_HOST_MEMORY());
        node *better = r.parts && !item->is_sparing ? rewritten(&r, item->node) : NULL;
        if (better && r.has_gained) node_become(item->node, better);
    }
    free(r.parts);
    return r.has_gained && c->status == KN_OK;
}
