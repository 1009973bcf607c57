/* Storing a value, weighed against computing it wherever it is needed. */
#include "lower/cost.h"

#include "base/util.h"

#include <math.h>

/* Memory beyond what the sources take is charged this many times over, since it may not be there. */
enum { SPRAWL = 16 };

double launch_cost(const costs *prices, double bytes_moved, double arithmetic) {
    const double moving = bytes_moved * prices->byte;
    return prices->latency + fmax(moving, arithmetic) + fmin(moving, arithmetic) / 4;
}

typedef struct tally {
    notes *notes;
    const costs *prices;
    const node *rival; /* if not NULL, a value that is narrower than this one counts as stored */
    inlined cost;
    const note *loads[32];
    int load_count;
} tally;

/* Each buffer counts once, with the most that one view of it shows. */
static void add_load(tally *t, const note *own) {
    double size = (double)note_bytes(own);
    for (int i = 0; i < t->load_count; i++)
        if (t->loads[i]->storage == own->storage) size -= (double)note_bytes(t->loads[i]);
    t->cost.bytes_read += size > 0 ? size : 0;
    if (t->load_count < LENGTH(t->loads)) t->loads[t->load_count++] = own;
}

/* A 16-bit value counts as stored: if it is costly it will be, in less room than its wider rival. */
static bool is_narrower(const node *x, const node *rival) {
    return rival && x->size == rival->size && dtype_is_half(x->dtype) && dtype_bytes(rival->dtype) > 2 &&
           !node_is_leaf(x) && !node_is_view(x);
}

/* Each element of the whole needs `share` elements of this node. A broadcast input is shared between many,
 * and is judged on its own. */
static void add_cost(tally *t, const node *n, double share) {
    note *own = note_of(t->notes, n);
    if (own->tally == t->notes->tallies) return;
    own->tally = t->notes->tallies;
    if (note_is_in_memory(own) || is_narrower(n, t->rival)) {
        t->cost.arithmetic += share, t->cost.code++;
        add_load(t, own);
        return;
    }
    if (node_class(n) == CLASS_REDUCTION) share *= (double)n->inputs[0]->size / (double)n->size;
    const element_cost first = n->primitive->cost ? n->primitive->cost(n, t->prices) : (element_cost){0};
    t->cost.arithmetic += share * first.arithmetic, t->cost.code += first.code;
    for (int i = 0; i < n->input_count; i++) {
        const node *x = n->inputs[i];
        add_cost(t, x, x->size < n->size ? share * (double)x->size / (double)n->size : share);
    }
}

static inlined tallied(tally t, const node *n) {
    t.notes->tallies++;
    add_cost(&t, n, 1);
    return t.cost;
}

inlined inlined_cost(notes *all, const costs *prices, const node *n) {
    return tallied((tally){.notes = all, .prices = prices}, n);
}

bool storing_pays(notes *all, const costs *prices, const node *n, demand wanted) {
    const note *own = note_of(all, n);
    const int64_t size = shape_size(note_shape(own)), repeats = wanted.evaluations - size;
    if (node_is_leaf(n) || node_is_view(n) || n->primitive->permutes || repeats < max_i64(size / 2, 1))
        return false;
    const inlined each = tallied((tally){.notes = all, .prices = prices, .rival = n}, n);
    const double recomputing = (double)repeats * (each.arithmetic - 1) +
                               (wanted.kernels - 1) * each.bytes_read * prices->byte +
                               (double)(wanted.copies - 1) * each.code * prices->code;
    const double moving = (1 + wanted.kernels) * (double)note_bytes(own) * prices->byte;
    return recomputing > moving * (own->is_compact ? 1 : SPRAWL) + prices->launch;
}

bool is_as_cheap_as_loading(notes *all, const costs *prices, const node *n) {
    if (n->size < SMALL_WORK || node_class(n) != CLASS_ELEMENTWISE) return false;
    const inlined each = inlined_cost(all, prices, n);
    return 2 * ((double)n->size * each.arithmetic + each.bytes_read * prices->byte) <
           3 * (double)node_bytes(n) * prices->byte;
}

int64_t size_as_source(const node *n) {
    if (node_class(n) == CLASS_MEMORY || node_class(n) >= CLASS_PIECEWISE) return n->size;
    return n->input_count ? 0 : min_i64(n->size, GENERATED_FOOTPRINT);
}

/* What two evaluations need, a third is likely to. A node that sprawls has to prove that, and be of moderate
 * size. */
bool keeping_pays(const node *n, bool compact) {
    if (node_is_leaf(n) || node_is_view(n)) return false;
    /* Computing a product in parts costs nothing extra until the parts add up to the whole. */
    if (node_class(n) == CLASS_OPAQUE)
        return n->discarded >= n->size && node_bytes(n) <= memory_room(n->device) / SPRAWL;
    return compact ? n->discarded > n->size / 2 : n->discarded >= 3 * n->size && node_bytes(n) <= 128 << 20;
}
