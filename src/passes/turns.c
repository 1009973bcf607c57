/* Finds the turns of a loop in the order that the nodes were made, so that each turn gets the same kernels.
 *
 * A point between two operations is known by the few operations before it. Of the points that recur, the one
 * that the fewest bytes cross is taken as the end of a turn. Light turns are then joined, up to a budget. */
#include "passes/compiler.h"

#include "base/util.h"

#include <stdlib.h>

enum {
    CONTEXT = 6,
    VALUE_BYTES = 64, /* what a crossing value counts for besides its elements */

    /* In element_cost's units of code. Work that ends a kernel gains nothing from sharing a turn. */
    TURN_BUDGET = 768,
    LONGEST_WHOLE_TURN = 2 * TURN_BUDGET,
    LEAST_WEIGHT = 2, /* which keeps a turn from being too deep for one kernel */
    LOAD_WEIGHT = 32,
    ROW_WEIGHT = 64,
    REDUCTION_WEIGHT = 270,
    KERNEL_WEIGHT = 400,

    STATE_DEPTH = 16, /* a value so many operations deep is too costly to leave pending, whatever its size */
    SHORTEST_PATIENCE = 64,
    DEEPEST_WITHOUT_TURNS = 256
};

/* The point after an operation. */
typedef struct point {
    int place, number;
    uint64_t context;
    double width;
    int64_t weight; /* of all the operations so far */
} point;

typedef struct timeline {
    point *points;
    int count, deepest;
    int *first_use, *last_use, *depth; /* by place. A view's consumers count as its input's */
} timeline;

/* The views and gathers through which a scatter writes to a blank have no value. */
static bool is_place(const node *n) {
    while (node_is_view(n) || node_class(n) == CLASS_GATHER) n = n->inputs[0];
    return n->primitive == &input_primitive && n->axis < 0;
}

static bool is_operation(const node *n) { return !node_is_leaf(n) && !node_is_view(n) && !is_place(n); }

static int weight_of(const compiler *k, const node *n) {
    switch (node_class(n)) {
    case CLASS_MEMORY: return n->marks & MARK_IS_PART ? 1 : LOAD_WEIGHT;
    case CLASS_REDUCTION:
    case CLASS_SCAN: return n->order.chunk || n->size == 1 ? REDUCTION_WEIGHT : ROW_WEIGHT;
    case CLASS_PIECEWISE: return n->primitive == &update_primitive ? KERNEL_WEIGHT : LOAD_WEIGHT;
    case CLASS_SCATTER:
    case CLASS_OPAQUE: return KERNEL_WEIGHT;
    default:
        return n->primitive->cost ? (int)max_i64(n->primitive->cost(n, &k->target->prices).code, LEAST_WEIGHT)
                                  : 0;
    }
}

static void find_uses(const graph *g, timeline *t) {
    for (int i = g->count - 1; i >= 0; i--) {
        const node *n = g->nodes[i];
        for (int j = 0; j < n->input_count; j++) {
            int *last = &t->last_use[n->inputs[j]->place];
            t->first_use[n->inputs[j]->place] = i;
            *last = (int)max_i64(*last, is_operation(n) ? i : max_i64(i, t->last_use[i]));
        }
    }
}

typedef struct lifetime {
    int birth, death;
    size_t bytes;
} lifetime;

static void add_lifetime(double *growth, lifetime value) {
    growth[value.birth] += (double)value.bytes, growth[value.death] -= (double)value.bytes;
}

/* How many more bytes are live after each node than before it. The views of one input count as one value. */
static void measure_growth(compiler *k, const timeline *t, double *growth) {
    const graph *g = &k->graph;
    lifetime *inputs = compiler_allocate(k, (size_t)k->source->input_count, sizeof(lifetime));
    for (int i = 0; inputs && i < g->count; i++) {
        const node *n = g->nodes[i];
        lifetime own = {i, t->last_use[i] > i ? t->last_use[i] : g->count, node_bytes(n) + VALUE_BYTES};
        /* Between equals, cut where values would be stored anyway. What is used once would not. */
        if (node_class(n) >= CLASS_SCATTER) own.bytes--;
        else if (is_operation(n) && t->first_use[i] == t->last_use[i]) own.bytes++;
        if (is_operation(n)) add_lifetime(growth, own);
        if (n->primitive != &input_primitive || n->axis < 0) continue;
        lifetime *whole = &inputs[n->axis];
        if (whole->bytes) own.birth = whole->birth;
        *whole = (lifetime){own.birth, (int)max_i64(own.death, whole->death),
                            own.bytes > whole->bytes ? own.bytes : whole->bytes};
    }
    for (int i = 0; inputs && i < k->source->input_count; i++) add_lifetime(growth, inputs[i]);
    free(inputs);
}

static void list_points(const compiler *k, timeline *t, const double *growth) {
    const graph *g = &k->graph;
    uint64_t recent[CONTEXT] = {0};
    point latest = {0};
    for (int i = 0; i < g->count; i++) {
        const node *n = g->nodes[i];
        for (int j = 0; j < n->input_count; j++)
            t->depth[i] = (int)max_i64(t->depth[i], 1 + t->depth[n->inputs[j]->place]);
        t->deepest = (int)max_i64(t->deepest, t->depth[i]);
        latest.weight += weight_of(k, n), latest.width += growth[i];
        if (!is_operation(n)) continue;
        /* A call's results belong with it, and so do an array's boundaries with its interior. */
        const bool continues = n->primitive == &result_primitive || n->primitive == &update_primitive;
        if (continues && t->count && t->points[t->count - 1].place == n->inputs[0]->place)
            t->points[t->count - 1].width += n->primitive == &result_primitive ? 1e30 : 1;
        recent[t->count % CONTEXT] =
            hash_word((uintptr_t)n->primitive, n->op << 16 | n->dtype << 8 | (unsigned)n->shape.ndim);
        latest.place = i, latest.number = t->count, latest.context = 0;
        for (int back = 0; back < CONTEXT; back++)
            latest.context = hash_word(latest.context, recent[(t->count + CONTEXT - back) % CONTEXT]);
        t->points[t->count++] = latest;
    }
}

static int compare_contexts(const void *first, const void *second) {
    const point *a = first, *b = second;
    return a->context != b->context ? (a->context > b->context) - (a->context < b->context)
                                    : a->place - b->place;
}

/* Whether two turns in a row are equally long. The first may begin where the graph does. */
static bool is_periodic(const point *run, int count) {
    for (int i = 1; i < count; i++)
        if (run[i].number - run[i - 1].number == run[i - 1].number - (i > 1 ? run[i - 2].number : -1))
            return true;
    return false;
}

/* Whether a much narrower point lies a short way off. What is yet to be built may have one. */
static bool narrows_nearby(const compiler *k, const timeline *t, const point *from, int direction) {
    for (int i = from->number; i >= 0 && i < t->count; i += direction) {
        if (llabs(t->points[i].weight - from->weight) > LONGEST_WHOLE_TURN) return false;
        if (t->points[i].width < from->width * 2 / 3) return true;
    }
    return direction > 0 && k->source->goal == ADVANCE;
}

/* Sorts the points by their contexts, and gives the run of those that end a turn. Among equals, the one that
 * is in step with the graph's start wins, which keeps a loop's cuts where they were. */
static int find_turn_ends(const compiler *k, const timeline *t, point *sorted, point **ends) {
    qsort(memcpy(sorted, t->points, (size_t)t->count * sizeof(point)), (size_t)t->count, sizeof(point),
          compare_contexts);
    double narrowest = 0;
    int best_count = 0, best_lag = 0;
    for (point *first = sorted, *end = first; first < sorted + t->count; first = end) {
        while (end < sorted + t->count && end->context == first->context) end++;
        const point *middle = &first[(end - first - 1) / 2];
        const double width = middle->width;
        if (!is_periodic(first, (int)(end - first)) || end[-1].number - first->number < t->count / 4)
            continue;
        const int lag = (first->number + 1) % (first[1].number - first->number);
        if (best_count && (width > narrowest || (width == narrowest && lag >= best_lag))) continue;
        /* Then it is a loop within one turn, such as over a lattice's directions. */
        if (narrows_nearby(k, t, middle, -1) && narrows_nearby(k, t, middle, 1)) continue;
        *ends = first, best_count = (int)(end - first), narrowest = width, best_lag = lag;
    }
    return best_count;
}

static point *narrowest_in_the_middle(const timeline *t) {
    point *best = NULL;
    for (point *p = t->points; p < t->points + t->count; p++)
        if (p->number >= t->count / 4 && p->number <= t->count / 4 * 3 &&
            (!best || p->width < best->width || (p->width == best->width && p->number > best->number)))
            best = p;
    return best;
}

/* Leaves the ends at which to cut at the front, and gives their number. The last turn that has ended is left
 * alone when advancing, since the caller's variables may still hold its temporaries. */
static int join_light_turns(const compiler *k, point *ends, int count, int64_t total_weight) {
    int cuts = 0;
    int64_t done = 0;
    for (int i = 0; i < count; i++) {
        if (i + 1 == count && (k->source->goal == ADVANCE || ends[i].weight == total_weight)) break;
        if ((i + 1 < count ? ends[i + 1].weight : total_weight) - done <= TURN_BUDGET) continue;
        done = ends[i].weight, ends[cuts++] = ends[i];
    }
    return cuts;
}

/* Whether the turns between these ends repeat, singly or in groups. */
static bool is_regular(const timeline *t, const point *ends, int count) {
    for (int group = 1; group <= count / 2; group++) {
        const int period = ends[group].number - ends->number;
        int at = ends->number + period;
        while (at <= ends[count - 1].number && t->points[at].context == t->points[at - period].context) at++;
        if (at > ends[count - 1].number) return true;
    }
    return false;
}

/* Between two narrow points a loop has few paths, however it branches. The end is left alone, as above. */
static int cut_wherever_narrow(const compiler *k, const timeline *t, point *cuts) {
    const point *narrowest = narrowest_in_the_middle(t);
    const int end = k->source->goal == ADVANCE ? t->count - t->count / 8 : t->count;
    int count = 0;
    for (const point *p = t->points; narrowest && p < t->points + end - 1; p++)
        if (p->width <= narrowest->width * 1.25) cuts[count++] = *p;
    return count;
}

static int choose_cuts(compiler *k, const timeline *t, point *room, point **cuts) {
    const int ends = find_turn_ends(k, t, room, cuts);
    const bool is_too_deep =
        k->source->goal == ADVANCE && t->deepest >= (ends ? 4 : 1) * DEEPEST_WITHOUT_TURNS;
    k->program->is_irregular = ends ? !is_regular(t, *cuts, ends) : is_too_deep;
    if (k->program->is_irregular && k->source->wants_small_turns)
        return cut_wherever_narrow(k, t, *cuts = room);
    const int count = join_light_turns(k, *cuts, ends, t->count ? t->points[t->count - 1].weight : 0);
    return count || !is_too_deep ? count : (*cuts = narrowest_in_the_middle(t)) != NULL;
}

static bool can_be_kept(const compiler *k, const timeline *t, const node *n, int64_t largest_source) {
    return n->size &&
           (is_compact(n->size, largest_source) ||
            (t->depth[n->place] >= STATE_DEPTH && node_bytes(n) <= k->device->facts.memory_bytes / 4));
}

/* A loop's state is what the very next turn uses, and what follows the last cut counts for one turn's length.
 * A value that is wanted only later, as by a gradient, may be cheaper to compute again from a product or a
 * call. A turn that has none keeps them all, or each later turn would get kernels of its own. */
static void find_state(const graph *g, const timeline *t, const point *cuts, int count, bool *is_state) {
    for (int turn = 0; turn < count; turn++) {
        const int first = turn ? cuts[turn - 1].place + 1 : 0, last = cuts[turn].place,
                  length = last + 1 - first;
        bool has_call = false;
        for (int i = first; i <= last; i++) has_call |= node_class(g->nodes[i]) == CLASS_OPAQUE;
        for (int i = first; !has_call && i <= last; i++) is_state[i] = t->last_use[i] > last;
        const int64_t next_last =
            turn + 1 < count ? cuts[turn + 1].place : min_i64(last + length, g->count - 1);
        for (int i = last + 1; i <= next_last; i++)
            for (int j = 0; is_operation(g->nodes[i]) && j < g->nodes[i]->input_count; j++) {
                const int place = beneath_views(g->nodes[i]->inputs[j])->place;
                is_state[place] |= place >= first && place <= last;
            }
    }
}

static void mark_cuts(compiler *k, const timeline *t, const point *cuts, int count) {
    const graph *g = &k->graph;
    const bool advances = k->source->goal == ADVANCE;
    const int last_cut = count ? cuts[count - 1].place : -1;
    int64_t *largest_source = compiler_allocate(k, (size_t)g->count, sizeof(int64_t));
    bool *is_state = compiler_allocate(k, (size_t)g->count, sizeof(bool));
    k->turn_ends = compiler_allocate(k, (size_t)count, sizeof(uint64_t));
    if (!largest_source || !is_state || !k->turn_ends) count = 0;
    find_state(g, t, cuts, count, is_state);
    for (int i = 0; i < count; i++) k->turn_ends[k->turn_count++] = g->nodes[cuts[i].place]->serial;
    for (int i = 0, next = 0; largest_source && i < g->count; i++) {
        node *n = g->nodes[i];
        largest_source[i] = size_as_source(n);
        for (int j = 0; j < n->input_count; j++)
            largest_source[i] = max_i64(largest_source[i], largest_source[n->inputs[j]->place]);
        while (next < count && cuts[next].place < i) next++;
        const bool is_kept = next < count && can_be_kept(k, t, n, largest_source[i]);
        if (advances) n->marks &= ~(unsigned)(is_kept ? MARK_ASKED_FOR : MARKS_OF_OUTPUTS);
        if (!is_kept || !is_operation(n)) continue;
        if (advances && t->last_use[i] > last_cut) n->marks |= MARK_CROSSES_TURNS | MARK_HELD;
        else if (is_state[i]) n->marks |= MARK_CROSSES_TURNS;
    }
    free(largest_source), free(is_state);
    k->program->patience = (int)max_i64(SHORTEST_PATIENCE, count ? t->depth[last_cut] : t->deepest);
    if (advances) list_graph(k);
}

void separate_turns(compiler *k) {
    const size_t count = (size_t)k->graph.count;
    timeline t = {compiler_allocate(k, 2 * count, sizeof(point)),
                  0,
                  0,
                  compiler_allocate(k, count, sizeof(int)),
                  compiler_allocate(k, count, sizeof(int)),
                  compiler_allocate(k, count, sizeof(int))};
    double *growth = compiler_allocate(k, count + 1, sizeof(double));
    if (growth) {
        find_uses(&k->graph, &t);
        measure_growth(k, &t, growth);
        list_points(k, &t, growth);
        point *cuts = NULL;
        const int cut_count = choose_cuts(k, &t, t.points + count, &cuts);
        mark_cuts(k, &t, cuts, cut_count);
    }
    free(t.points), free(t.first_use), free(t.last_use), free(t.depth), free(growth);
}
