/* Computes a large product in panels that fit the cache or the memory, if only far less is stored.
 *
 * A cut along one of the product's axes is followed through its consumers, for as long as any large value is
 * live. That region is copied for each panel, and each value that leaves it becomes a concat of the panels'.
 * The panels run one after another, so memory.c gives them the same slots. No reduction is cut except between
 * its chunks, so each keeps its order. */
#include "passes/compiler.h"

#include "base/util.h"

#include <math.h>
#include <stdlib.h>

/* These bound the time of a compile: the nodes that it may add, and how far a region may reach. */
enum { MOST_PANELS = 256, MOST_COPIES = 8192, MOST_SCANNED = 512 };
/* A value is large if it has at least this part of the product's elements. */
enum { LARGE_PART = 4 };
/* Libraries multiply in tiles, whose sides divide this. */
enum { TILE = 16 };

enum { WHOLE = -1, IMPOSSIBLE = -2 };

/* Where the product is cut at position p, a node is cut at p * times / over along this axis. */
typedef struct cut {
    int axis;
    int64_t times, over;
} cut;

typedef struct usage {
    int count, last; /* of a node's consumers, and the place of the last */
} usage;

typedef struct member {
    bool is_inside;
    bool is_downstream; /* it is outside, and needs something inside */
    cut cut;
    int uses_inside;
    node *piece;  /* in the panel that is being made */
    node **parts; /* of a value that leaves the region: one for each panel */
} member;

typedef struct region {
    compiler *compiler;
    const node *product;
    usage *usages;   /* by place */
    member *members; /* likewise, and zero except from `first` to `end` */
    int first, end, size;
    int64_t extent, multiple; /* of the product's axis, and of the positions where it may be cut */
} region;

typedef struct plan {
    int axis;
    int64_t width; /* of each panel but the last; 0 if the product stays whole */
    double cost;
} plan;

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

static cut scaled(cut c, int axis, int64_t times, int64_t over) {
    times = saturating_product(c.times, times), over = saturating_product(c.over, over);
    if (max_i64(times, over) > SHAPE_MAX_ELEMENTS) return (cut){.axis = IMPOSSIBLE};
    const int64_t divisor = common_divisor(times, over);
    return (cut){axis, times / divisor, over / divisor};
}

/* Whether a node's attributes hold for any range of an axis that its inputs follow. */
static bool can_be_cut(const node *n, int axis) {
    const primitive *p = n->primitive;
    if (node_class(n) == CLASS_SCAN || p == &concat_primitive || p == &roll_primitive) return axis != n->axis;
    return p == &apply_primitive || p == &product_primitive || p == &gather_primitive || node_is_view(n) ||
           node_class(n) == CLASS_REDUCTION;
}

/* A reshape keeps a cut through the outermost of the axes that it merges or splits. */
static cut cut_before_reshape(const node *n, cut own) {
    const shape *from = &n->inputs[0]->shape, *to = &n->shape;
    for (int d = 0; d < from->ndim; d++)
        if (from->extents[d] > 1 && shape_span(from, 0, d) == shape_span(to, 0, own.axis))
            return scaled(own, d, shape_span(to, own.axis + 1, to->ndim),
                          shape_span(from, d + 1, from->ndim));
    return (cut){.axis = IMPOSSIBLE};
}

static cut cut_of_input(const node *n, int input, cut own) {
    const cut impossible = {.axis = IMPOSSIBLE};
    if (n->shape.extents[own.axis] < 2 || !can_be_cut(n, own.axis)) return impossible;
    if (n->primitive == &reshape_primitive) return cut_before_reshape(n, own);
    if (node_class(n) == CLASS_REDUCTION && n->order.chunk && own.axis == chunks_axis(n->axis, n->order))
        return scaled(own, n->axis, n->order.chunk, 1);
    const shape *s = &n->inputs[input]->shape;
    cut found = {.axis = WHOLE};
    for (int d = 0; d < s->ndim; d++) {
        const axis_map m = node_axis_map(n, input, d);
        if (!(m.axes >> own.axis & 1) || m.is_free) continue;
        if (found.axis != WHOLE || !axis_map_is_affine(m) || m.start || m.step != 1 ||
            s->extents[d] != n->shape.extents[own.axis])
            return impossible;
        found = (cut){d, own.times, own.over};
    }
    return found;
}

/* Finding a region */

static member *member_of(const region *r, const node *n) { return &r->members[n->place]; }

static bool is_large(const region *r, const node *n) { return n->size >= r->product->size / LARGE_PART; }

static bool leaves_region(const region *r, const node *n) {
    return n->marks || member_of(r, n)->uses_inside < r->usages[n->place].count;
}

static bool is_same_cut(cut a, cut b) { return a.axis == b.axis && a.times == b.times && a.over == b.over; }

/* Has the product cut only where that falls between this node's positions too. */
static void require_multiple(region *r, cut c) {
    if (c.axis >= 0 && r->multiple < r->extent)
        r->multiple = saturating_product(r->multiple / common_divisor(r->multiple, c.over), c.over);
}

/* Takes a node in, if that cut of it agrees with those of its inputs. */
static bool admit(region *r, const node *n, cut own) {
    for (int i = 0; i < n->input_count; i++) {
        const member *input = member_of(r, n->inputs[i]);
        const cut needed = cut_of_input(n, i, own);
        if (needed.axis == IMPOSSIBLE || input->is_downstream ||
            (input->is_inside && !is_same_cut(needed, input->cut)))
            return false;
    }
    member_of(r, n)->is_inside = true, member_of(r, n)->cut = own, r->size++;
    require_multiple(r, own);
    for (int i = 0; i < n->input_count; i++) {
        const cut needed = cut_of_input(n, i, own);
        require_multiple(r, needed);
        if (needed.axis < 0 || n->inputs[i]->place < r->first) continue;
        member *input = member_of(r, n->inputs[i]);
        if (!input->uses_inside) input->cut = needed;
        input->uses_inside += is_same_cut(needed, input->cut);
    }
    return true;
}

static void follow_cut(region *r, const node *n) {
    int via = -1;
    for (int i = 0; i < n->input_count; i++) {
        member_of(r, n)->is_downstream |= member_of(r, n->inputs[i])->is_downstream;
        if (member_of(r, n->inputs[i])->is_inside) via = i;
    }
    if (via < 0) return;
    const cut given = member_of(r, n->inputs[via])->cut;
    for (int d = 0; d < n->shape.ndim; d++) {
        const cut unit = cut_of_input(n, via, (cut){d, 1, 1});
        const cut own = unit.axis == given.axis ? scaled(given, d, unit.over, unit.times) : unit;
        if (unit.axis == given.axis && own.axis == d && admit(r, n, own)) return;
    }
    member_of(r, n)->is_downstream = true;
}

static void find_region(region *r, int axis) {
    const graph *g = &r->compiler->graph;
    const int place = r->product->place;
    memset(r->members + r->first, 0, (size_t)(r->end - r->first) * sizeof(member));
    r->first = (int)max_i64(place - MOST_SCANNED, 0), r->end = (int)min_i64(place + MOST_SCANNED, g->count);
    r->size = 0, r->extent = r->product->shape.extents[axis], r->multiple = 1;
    if (!admit(r, r->product, (cut){axis, 1, 1})) return;
    int last = r->usages[place].last;
    for (int i = place + 1; i <= last && i < r->end; i++) {
        const node *n = g->nodes[i];
        follow_cut(r, n);
        if (member_of(r, n)->is_inside && is_large(r, n)) last = (int)max_i64(last, r->usages[i].last);
    }
    r->end = (int)min_i64(r->end, last + 1);
    /* Other large values that only the region needs, such as a second product that gates the first. */
    for (int i = r->end - 1; i >= r->first; i--) {
        const node *n = g->nodes[i];
        const member *m = member_of(r, n);
        if (!m->is_inside && n->input_count && is_large(r, n) && !leaves_region(r, n)) admit(r, n, m->cut);
    }
}

/* Weighing it */

/* What a region moves, in bytes. */
typedef struct traffic {
    double products; /* the large ones, which are written and read again */
    double shared;   /* inputs that every panel reads whole */
    double leaving;
    int launches; /* of one panel */
} traffic;

static traffic traffic_of(const region *r) {
    traffic t = {0};
    for (int i = r->first; i < r->end; i++) {
        const node *n = r->compiler->graph.nodes[i];
        if (!member_of(r, n)->is_inside) continue;
        const bool is_product = n->primitive == &product_primitive;
        if (is_product && is_large(r, n)) t.products += (double)node_bytes(n);
        if (leaves_region(r, n)) t.leaving += (double)node_bytes(n);
        t.launches += 2 * is_product;
        for (int j = 0; j < n->input_count; j++)
            if (cut_of_input(n, j, member_of(r, n)->cut).axis == WHOLE)
                t.shared += (double)node_bytes(is_product ? n->inputs[j] : beneath_views(n->inputs[j]));
    }
    return t;
}

/* A library sweeps its result once to clear it and once to add to it, and a kernel then reads it. What the
 * cache does not hold goes to memory each time. A shared factor is read and packed again for each panel. Even
 * with no cache, holding less memory is worth a sweep. */
static double cost_in_panels(const compiler *k, const traffic *t, int64_t panels) {
    enum { SWEEPS = 3, PACKING = 2 };
    const costs *prices = &k->target->prices;
    const double live = t->products / (double)panels;
    if (live > (double)memory_room(k->device) / PRODUCT_ROOM) return INFINITY;
    const double spilled = (double)panels * fmax(live - prices->cache, 0);
    const double joined = panels > 1 ? SWEEPS * t->leaving : 0;
    return (SWEEPS * spilled + live + joined + PACKING * (double)panels * t->shared) * prices->byte +
           (double)panels * t->launches * prices->launch;
}

static plan best_plan(region *r, int budget) {
    plan best = {0};
    for (int axis = 0; axis < r->product->shape.ndim; axis++) {
        find_region(r, axis);
        const traffic t = traffic_of(r);
        if (!r->size || t.leaving > t.products / LARGE_PART) continue;
        if (axis >= r->product->shape.ndim - 2) require_multiple(r, (cut){axis, 1, TILE});
        const double whole = cost_in_panels(r->compiler, &t, 1);
        for (int64_t most = 2; most <= MOST_PANELS && most * r->size <= budget && r->multiple < r->extent;
             most *= 2) {
            const int64_t width = round_up(divide_up(r->extent, most), r->multiple);
            const double cost = cost_in_panels(r->compiler, &t, divide_up(r->extent, width));
            if (cost < whole && (!best.width || cost < best.cost)) best = (plan){axis, width, cost};
        }
    }
    return best;
}

/* Rewriting it */

static int64_t position_in(const region *r, const node *n, cut c, int64_t at) {
    return at < r->extent ? at / c.over * c.times : n->shape.extents[c.axis];
}

/* The node for the product's positions from `start` to `end`. It keeps the facts of the whole. */
static node *piece_of(const region *r, const node *n, int64_t start, int64_t end) {
    call *c = r->compiler->call;
    const cut own = member_of(r, n)->cut;
    node **inputs = compiler_allocate(r->compiler, (size_t)n->input_count, sizeof(node *));
    for (int i = 0; inputs && i < n->input_count; i++) {
        node *x = n->inputs[i];
        const cut needed = cut_of_input(n, i, own);
        if (member_of(r, x)->is_inside || needed.axis < 0) {
            inputs[i] = member_of(r, x)->is_inside ? member_of(r, x)->piece : x;
            continue;
        }
        const int64_t from = position_in(r, x, needed, start);
        inputs[i] = sliced(c, x, needed.axis, from, position_in(r, x, needed, end) - from, 1);
    }
    node *piece = c->status == KN_OK ? call_hold(c, node_like(n, inputs)) : NULL;
    free(inputs);
    if (!piece) return NULL;
    piece->shape.extents[own.axis] = position_in(r, n, own, end) - position_in(r, n, own, start);
    piece->size = shape_size(&piece->shape);
    return piece;
}

/* Frees so many serials, from `first` on. The panels' own nodes have taken more than that from the device. */
static void postpone(compiler *k, uint64_t first, uint64_t count) {
    for (int i = 0; i < k->graph.count; i++)
        if (k->graph.nodes[i]->serial >= first) k->graph.nodes[i]->serial += count;
    for (int i = 0; i < k->turn_count; i++)
        if (k->turn_ends[i] >= first) k->turn_ends[i] += count;
}

typedef struct joining {
    const region *region;
    int panels;
} joining;

static node *join_panels(compiler *k, node *n, const node *old, void *context) {
    const joining *j = context;
    const member *m = member_of(j->region, old);
    node *whole = m->parts ? call_hold(k->call, node_concat(j->panels, m->parts, m->cut.axis)) : n;
    if (whole && m->parts) whole->marks = MARK_OPERAND, node_take_facts(whole, old);
    return whole;
}

/* Gives the serial of the last panel. */
static uint64_t make_panels(region *r, int64_t width) {
    compiler *k = r->compiler;
    const int panels = (int)divide_up(r->extent, width);
    const uint64_t serial = r->product->serial;
    for (int p = 0; p < panels; p++) {
        for (int i = r->first; i < r->end && k->call->status == KN_OK; i++) {
            const node *n = k->graph.nodes[i];
            member *m = member_of(r, n);
            if (!m->is_inside || !(m->piece = piece_of(r, n, p * width, (p + 1) * width))) continue;
            m->piece->serial = serial + (uint64_t)p;
            if (!p && leaves_region(r, n)) m->parts = compiler_allocate(k, (size_t)panels, sizeof(node *));
            if (m->parts) m->parts[p] = m->piece, m->piece->marks = MARK_OPERAND;
        }
    }
    postpone(k, serial, (uint64_t)panels);
    if (k->call->status == KN_OK) rewrite_graph(k, join_panels, &(joining){r, panels});
    for (int i = r->first; i < r->end; i++) free(r->members[i].parts);
    return serial + (uint64_t)panels - 1;
}

/* For a graph that is new to it. */
static bool begin_regions(region *r) {
    const graph *g = &r->compiler->graph;
    r->usages = compiler_allocate(r->compiler, (size_t)g->count, sizeof(usage));
    r->members = compiler_allocate(r->compiler, (size_t)g->count, sizeof(member));
    for (int i = 0; r->members && i < g->count; i++)
        for (int j = 0; j < g->nodes[i]->input_count; j++) {
            usage *u = &r->usages[g->nodes[i]->inputs[j]->place];
            u->count++, u->last = i;
        }
    return r->members != NULL;
}

/* The cache matters only to a library's product; any other is bound by its arithmetic. */
static bool is_candidate(const compiler *k, const node *n) {
    const double cache = k->target->prices.cache;
    return n->primitive == &product_primitive && !n->marks &&
           (node_bytes(n) > memory_room(k->device) / PRODUCT_ROOM ||
            (cache > 0 && (double)node_bytes(n) > cache && has_library(k, n)));
}

/* Cuts the first product that gains by it, among those with a serial past `done`. False if there is none. */
static bool cut_next(compiler *k, uint64_t *done, int *budget) {
    region r = {.compiler = k};
    plan best = {0};
    for (int i = 0; i < k->graph.count && !best.width && k->call->status == KN_OK; i++) {
        r.product = k->graph.nodes[i];
        if (r.product->serial > *done && is_candidate(k, r.product) && (r.members || begin_regions(&r)))
            best = best_plan(&r, *budget);
    }
    if (best.width) {
        find_region(&r, best.axis);
        *budget -= r.size * (int)divide_up(r.extent, best.width);
        *done = make_panels(&r, best.width);
    }
    free(r.usages), free(r.members);
    return best.width != 0;
}

void cut_into_panels(compiler *k) {
    uint64_t done = 0;
    int budget = MOST_COPIES;
    while (cut_next(k, &done, &budget)) {
    }
}
