/* Temporal blocking on the CPU: finds runs of large kernels in which each reads near where the last ones
 * wrote, cuts them into tiles, and lists which tiles must wait for which. No kernel changes, so no result
 * does. */
#include "passes/reach.h"

#include "backends/cpu/loops.h"
#include "backends/cpu/wavefront.h"
#include "base/list.h"
#include "base/util.h"

#include <stdlib.h>

enum {
    TILE_BYTES =
        64 << 10, /* that a tile touches: a front is some tiles wide, and should fit a core's own cache */
    OWN_CACHE_BYTES = 1 << 20,
    MOST_TILES = 2048, /* of a nest */
    MOST_EDGES_PER_TILE = 48,
    ROW_MULTIPLE = 256
};

typedef struct edge {
    int from, to;
} edge;

typedef struct planner {
    int threads;
    tile *tiles;
    reach *reaches; /* of all the tiles that later ones may still have to wait for */
    edge *edges;
    size_t tile_count, tile_capacity, reach_count, reach_capacity, edge_count, edge_capacity;
    int kernel_count;
    double *places; /* how far through its nest each tile begins */
    size_t place_capacity;
    reach scratch[NEST_MAX_STEPS];
} planner;

/* A scatter's rows may meet, and a check has a cell of its own for each launch. */
static bool has_independent_rows(const task *t) {
    if (t->callee || t->kernel.nest->fault_buffer >= 0) return false;
    for (const nest *n = t->kernel.nest; n; n = nest_next(n)) {
        bool is_picked[NEST_MAX_STEPS];
        for (int i = 0; i < n->step_count; i++) {
            const step *s = &n->steps[i];
            is_picked[i] = s->kind == STEP_PICK || (s->a != NO_STEP && is_picked[s->a]) ||
                           (step_is_index(s) && s->b != NO_STEP && is_picked[s->b]);
            if (s->kind == STEP_STORE && (s->op != OP_where || (is_picked[i] && s->c == NO_STEP)))
                return false;
        }
    }
    return true;
}

static int64_t bytes_reached(planner *p, const task *t, const nest *n) {
    int64_t total = 0;
    for (int i = find_reaches(t, n, 0, slot_value(t->kernel.words, n->rows), p->scratch); i--;)
        total += p->scratch[i].end - p->scratch[i].first;
    return total;
}

static int64_t rows_per_tile(planner *p, const task *t, const nest *n) {
    const int64_t *words = t->kernel.words, rows = slot_value(words, n->rows);
    const int64_t wanted = divide_up(rows, clamp_i64(bytes_reached(p, t, n) / TILE_BYTES, 1, MOST_TILES));
    const int64_t tile_width = slot_value(words, n->tile_width);
    if (tile_width) return round_up(wanted, TRANSPOSE_ROWS * tile_width);
    const int64_t multiples[] = {slot_value(words, n->period), n->lanes > 1 ? 1 : slot_value(words, n->line),
                                 ROW_MULTIPLE, STRIP, 1};
    for (int i = 0;; i++)
        if (multiples[i] && multiples[i] <= wanted) return round_up(wanted, multiples[i]);
}

static kn_status add_tile(planner *p, const task *t, const nest *n, tile made) {
    TRY(RESERVE(p->tiles, p->tile_capacity, p->tile_count + 1));
    TRY(RESERVE(p->places, p->place_capacity, p->tile_count + 1));
    TRY(RESERVE(p->reaches, p->reach_capacity, p->reach_count + (size_t)n->step_count));
    reach *own = p->reaches + p->reach_count;
    const int count = find_reaches(t, n, made.first, made.end, own);
    for (int i = 0; i < count; i++) {
        own[i].owner = (int)p->tile_count;
        if (!own[i].is_written) own[i].end += STRIP * sizeof(scalar); /* the interpreter reads whole strips */
        if (!own[i].is_known) own[i].first = INT64_MIN, own[i].end = INT64_MAX;
    }
    p->places[p->tile_count] = (double)made.first / (double)slot_value(t->kernel.words, n->rows);
    p->reach_count += (size_t)count, p->tiles[p->tile_count++] = made;
    return KN_OK;
}

/* Adds an edge wherever one of the latest kernel's reaches meets an earlier one, and either is written. Both
 * lists are sorted, so each pair is found from the reach that begins first. */
static kn_status add_edges(planner *p, const reach *these, size_t these_count, const reach *others,
                           size_t others_count, bool takes_ties, size_t most) {
    size_t start = 0;
    for (const reach *a = these; a < these + these_count; a++) {
        while (start < others_count &&
               (others[start].slot < a->slot ||
                (others[start].slot == a->slot &&
                 (takes_ties ? others[start].first < a->first : others[start].first <= a->first))))
            start++;
        for (const reach *b = others + start;
             b < others + others_count && b->slot == a->slot && b->first < a->end; b++) {
            if (!a->is_written && !b->is_written) continue;
            if (p->edge_count == most) return KN_ERROR_OVERFLOW;
            TRY(RESERVE(p->edges, p->edge_capacity, p->edge_count + 1));
            p->edges[p->edge_count++] =
                (edge){(int)min_i64(a->owner, b->owner), (int)max_i64(a->owner, b->owner)};
        }
    }
    return KN_OK;
}

static bool is_written_from(const task *t, int count, int slot) {
    for (; t && count--; t = t->next)
        for (int i = 0; i < t->output_count; i++)
            if (t->slots[i] == slot) return true;
    return false;
}

/* What none of the run writes orders nothing. */
static size_t keep_contested(reach *reaches, size_t count, const task *first) {
    size_t kept = 0;
    bool is_written = false;
    for (size_t i = 0, slot = SIZE_MAX; i < count; i++) {
        if ((size_t)reaches[i].slot != slot)
            slot = (size_t)reaches[i].slot,
            is_written = is_written_from(first, MOST_WAVEFRONT_KERNELS, reaches[i].slot);
        if (is_written) reaches[kept++] = reaches[i];
    }
    return kept;
}

/* `starts` has where each kernel's reaches begin. It fails, and adds nothing, if the kernel has too few tiles
 * to share, or if they wait for too many, or for none. */
static bool add_kernel(planner *p, const task *first, const task *t, size_t *starts) {
    const size_t tiles = p->tile_count, reaches = starts[p->kernel_count] = p->reach_count,
                 edges = p->edge_count;
    kn_status status = has_independent_rows(t) ? KN_OK : KN_ERROR_VALUE;
    int16_t number = 0;
    for (const nest *n = t->kernel.nest; status == KN_OK && n; n = nest_next(n), number++) {
        const int64_t rows = slot_value(t->kernel.words, n->rows), each = rows_per_tile(p, t, n);
        for (int64_t row = 0; row < rows && status == KN_OK; row += each)
            status = add_tile(p, t, n,
                              (tile){.first = row,
                                     .end = min_i64(row + each, rows),
                                     .kernel = (int16_t)p->kernel_count,
                                     .nest = number});
    }
    const size_t own_tiles = p->tile_count - tiles;
    if (status == KN_OK && own_tiles * TILE_BYTES > (size_t)p->threads * OWN_CACHE_BYTES) {
        reach *own = p->reaches + reaches;
        sort_reaches(own, p->reach_count - reaches);
        const size_t count = keep_contested(own, p->reach_count - reaches, first);
        p->reach_count = reaches + count;
        for (int i = 0; i < p->kernel_count && status == KN_OK; i++) {
            const size_t most = p->edge_count + MOST_EDGES_PER_TILE * own_tiles,
                         earlier = starts[i + 1] - starts[i];
            status = add_edges(p, own, count, p->reaches + starts[i], earlier, true, most);
            if (status == KN_OK)
                status = add_edges(p, p->reaches + starts[i], earlier, own, count, false, most);
        }
        if (status == KN_OK && (!p->kernel_count || p->edge_count > edges)) return p->kernel_count++, true;
    }
    p->tile_count = tiles, p->reach_count = reaches, p->edge_count = edges;
    return false;
}

static int compare_edges(const void *first, const void *second) {
    const edge *a = first, *b = second;
    return a->from != b->from ? a->from - b->from : a->to - b->to;
}

static int compare_places(const void *first, const void *second, void *places) {
    const int a = *(const int *)first, b = *(const int *)second;
    const double *of = places;
    return of[a] != of[b] ? (of[a] > of[b]) - (of[a] < of[b]) : a - b;
}

static wavefront *finish(planner *p) {
    qsort(p->edges, p->edge_count, sizeof(edge), compare_edges);
    int edges = 0, roots = 0;
    for (size_t i = 0; i < p->edge_count; i++) {
        const edge e = p->edges[i];
        if (edges && !compare_edges(&e, &p->edges[edges - 1])) continue;
        if (!edges || e.from != p->edges[edges - 1].from) p->tiles[e.from].first_successor = edges;
        p->edges[edges++] = e, p->tiles[e.from].successor_end = edges, p->tiles[e.to].predecessors++;
    }
    for (size_t i = 0; i < p->tile_count; i++) roots += !p->tiles[i].predecessors;
    const size_t size =
        sizeof(wavefront) + p->tile_count * sizeof(tile) + (size_t)(roots + edges) * sizeof(int);
    wavefront *w = malloc(size);
    if (!w) return NULL;
    *w = (wavefront){size, p->kernel_count, (int)p->tile_count, roots, edges};
    memcpy(w->tiles, p->tiles, p->tile_count * sizeof(tile));
    for (int i = 0, next = 0; i < w->tile_count; i++)
        if (!w->tiles[i].predecessors) wavefront_roots(w)[next++] = i;
    qsort_r(wavefront_roots(w), (size_t)roots, sizeof(int), compare_places, p->places);
    for (int i = 0; i < edges; i++) wavefront_successors(w)[i] = p->edges[i].to;
    return w;
}

void find_wavefronts(program *whole, int threads) {
    planner *p = calloc(1, sizeof *p);
    for (task *first = p ? whole->tasks : NULL, *t = first; first; first = t) {
        size_t starts[MOST_WAVEFRONT_KERNELS + 1] = {0};
        p->threads = threads, p->tile_count = p->reach_count = p->edge_count = 0, p->kernel_count = 0;
        while (t && p->kernel_count < MOST_WAVEFRONT_KERNELS && add_kernel(p, first, t, starts)) t = t->next;
        if (p->kernel_count > 1) first->wavefront = finish(p);
        if (!p->kernel_count) t = first->next;
    }
    if (p) free(p->tiles), free(p->reaches), free(p->edges), free(p->places);
    free(p);
}
