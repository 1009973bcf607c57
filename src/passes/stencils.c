/* Temporal blocking on a GPU: finds a run of stored nodes in which each reads the last ones nearby, and that
 * costs less as the stages of one kernel. Only what is read after the run is then stored. */
#include "passes/compiler.h"

#include "base/util.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_STAGES = 48, LOOKAHEAD = 128, MOST_COMPONENTS = 32, SHARE_OF_ROOM = 4 };

/* What a byte costs in a kernel that loads each neighbour by itself. */
static const double misaligned = 1.2;

/* So many stages, and their cost as a kernel each and as one. */
typedef struct length {
    stencil stencil;
    double apart, together;
} length;

typedef struct run {
    compiler *compiler;
    node *stages[MOST_STAGES];
    stencil stencil;
    length lengths[MOST_STAGES + 1];
} run;

/* Makes the grid large enough for a node, if that has its axes and fills most of it. */
static bool join_grid(stencil *grid, const node *n) {
    stencil wider = *grid;
    int axes = 0;
    int64_t cells = 1;
    for (int d = 0; d < n->shape.ndim; d++) {
        const int64_t extent = n->shape.extents[d];
        if (extent <= TINY_AXIS) continue;
        if (axes == STENCIL_AXES ||
            (grid->stage_count && llabs(extent - grid->extents[axes]) > 2 * (int64_t)LONGEST_SHIFT))
            return false;
        wider.extents[axes] = max_i64(wider.extents[axes], extent), cells *= extent,
        wider.axis_count = ++axes;
    }
    if (!axes || (grid->stage_count && axes != grid->axis_count) || n->size / cells > MOST_COMPONENTS)
        return false;
    return *grid = wider, true;
}

static bool loads_storage(const compiler *k, const use *first, const use *end, int storage) {
    for (const use *u = first; u < end; u++)
        if (u->is_loaded && k->notes.of[u->place].storage == storage) return true;
    return false;
}

/* An update runs in place, and so touches only its boxes. A node of the last one's turn and shape is likely
 * to share its launch and its loads. */
static double cost_alone(compiler *k, const node *n, const node *last) {
    const use_list *uses = &k->decisions[n->place].uses,
                   *shared = last && will_merge(k, last->place, n->place) &&
                                     !loads_storage(k, uses->items, uses->items + uses->count,
                                                    note_of(&k->notes, last)->storage)
                                 ? &k->decisions[last->place].uses
                                 : NULL;
    int64_t size = n->primitive == &update_primitive ? 0 : n->size;
    for (const node *x = n;
         x->primitive == &update_primitive && (x == n || !note_is_in_memory(note_of(&k->notes, x)));
         x = x->inputs[0])
        size = min_i64(size + x->inputs[1]->size, n->size);
    double moved = (double)size * dtype_bytes(n->dtype), arithmetic = 0;
    for (const use *u = uses->items; u < uses->items + uses->count; u++) {
        const node *x = k->graph.nodes[u->place];
        const int storage = k->notes.of[u->place].storage;
        if (!u->is_loaded && x->primitive->cost)
            arithmetic += (double)u->evaluations * x->primitive->cost(x, &k->target->prices).arithmetic;
        else if (u->is_loaded && !loads_storage(k, uses->items, u, storage) &&
                 !(shared && loads_storage(k, shared->items, shared->items + shared->count, storage)))
            moved += (double)min_i64(x->size, size) * dtype_bytes(x->dtype);
    }
    return launch_cost(&k->target->prices, moved * misaligned, arithmetic) -
           (shared ? k->target->prices.latency : 0);
}

/* A stencil cannot run in place, since tiles overlap, so its outputs must have room beside its inputs. */
static bool list_outputs(const run *r, group *g) {
    const compiler *k = r->compiler;
    size_t new_bytes = 0;
    *g = (group){.overwritten = NO_STORAGE, .stencil = &r->stencil};
    for (int i = 0; i < r->stencil.stage_count; i++) {
        const storage *s = &k->storages[note_of(&k->notes, r->stages[i])->storage];
        if (!s->readers && !s->outlives) continue;
        if (g->count == NEST_MAX_OUTPUTS) return false;
        g->outputs[g->count++] = r->stages[i], new_bytes += s->bytes;
    }
    return g->count && new_bytes <= memory_room(k->device) / SHARE_OF_ROOM;
}

/* The key has the shape and strides of every array that was captured, so its buffer is at least that large.
 */
static size_t *measure_inputs(compiler *k) {
    size_t *sizes = compiler_allocate(k, (size_t)k->source->input_count, sizeof *sizes);
    const int captured_count = k->source->graph.count;
    for (int i = 0; sizes && i < captured_count + k->graph.count; i++) {
        const bool is_captured = i < captured_count;
        const node *n = is_captured ? k->source->graph.nodes[i] : k->graph.nodes[i - captured_count];
        const captured *facts = is_captured ? &k->source->facts[i] : NULL;
        if (facts ? !(facts->flags & IS_LOCATED) : n->primitive != &input_primitive || n->marks & MARK_MOVES)
            continue;
        const int input = facts ? facts->input : n->axis;
        const layout *where = facts ? &facts->layout : &n->layout;
        int64_t last = facts ? 0 : where->offset;
        for (int d = 0; d < n->shape.ndim; d++)
            last += max_i64(where->strides[d], 0) * (n->shape.extents[d] - 1);
        if (input >= 0 && n->size)
            sizes[input] = (size_t)max_i64((int64_t)sizes[input], (last + 1) * dtype_bytes(n->dtype));
    }
    return sizes;
}

/* The caller frees the task. NULL if the stages so far cannot be one kernel. */
static task *build_run(const run *r, group *g, use_list *uses) {
    built_group built;
    return build_group(r->compiler, g, uses, &built) ? built.tasks : NULL;
}

/* False if no longer run can be built either. Where the host builds a graph for every step, launches are not
 * what takes the time. */
static bool price_run(run *r) {
    const compiler *k = r->compiler;
    const int count = r->stencil.stage_count;
    group g;
    if (count < 2 || !list_outputs(r, &g)) return true;
    use_list uses = {0};
    task *t = build_run(r, &g, &uses);
    const bool is_built = t;
    const double launches = k->source->goal == RECORD ? 0.5 : count;
    if (t) r->lengths[count].together = t->kernel.work + launches * k->target->prices.latency;
    tasks_free(t), free(uses.items);
    return is_built;
}

/* A run that ended there would put the next runs out of step, and so need other kernels for them. */
static bool is_inside_later_turn(const compiler *k, const node *first, const node *n) {
    const int turn = note_of(&k->notes, n)->turn;
    for (int i = n->place + 1; i < k->graph.count && k->notes.of[i].turn == turn; i++)
        if (k->notes.of[i].why_stored && k->graph.nodes[i]->marks & MARK_CROSSES_TURNS)
            return turn > note_of(&k->notes, first)->turn;
    return false;
}

static void note_reads(const run *r, const node *stage) {
    const use_list *uses = &r->compiler->decisions[stage->place].uses;
    for (const use *u = uses->items; u < uses->items + uses->count; u++)
        if (u->is_loaded) r->stencil.is_read[r->compiler->notes.of[u->place].storage] = true;
}

static void add_stage(run *r, node *n) {
    compiler *k = r->compiler;
    stencil *s = &r->stencil;
    const double apart = r->lengths[s->stage_count].apart +
                         cost_alone(k, n, s->stage_count ? r->stages[s->stage_count - 1] : NULL);
    r->stages[s->stage_count++] = n, count_readers(k, n, -1);
    note_reads(r, n);
    r->lengths[s->stage_count] = (length){*s, apart, INFINITY};
}

static void extend_run(run *r, const node *first) {
    compiler *k = r->compiler;
    const int *count = &r->stencil.stage_count;
    for (int i = first->place, seen = 0; i < k->graph.count && *count < MOST_STAGES && seen < LOOKAHEAD;
         i++) {
        node *n = k->graph.nodes[i];
        if (!is_waiting(k, n)) continue;
        seen++;
        if (!can_share_kernel(k, n, n) || node_is_chunked(n) || !is_ready_with(k, n, r->stages, *count) ||
            !join_grid(&r->stencil, n)) {
            if (n == first) return;
            continue;
        }
        add_stage(r, n);
        if (!is_inside_later_turn(k, first, n) && !price_run(r)) return;
    }
}

/* The first kernel's stages, in the cheapest way to cut all that were found; or 0. Later stages are taken to
 * cost what as many of the first do, as they would in a loop. */
static int best_length(const run *r) {
    double least[MOST_STAGES + 1] = {0};
    int longest[MOST_STAGES + 1] = {0};
    const int count = r->stencil.stage_count;
    for (int all = 1; all <= count; all++) {
        least[all] = r->lengths[all].apart;
        for (int own = 2; own <= all; own++) {
            const double cost = r->lengths[own].together + least[all - own];
            if (cost < least[all] && r->lengths[own].together < r->lengths[own].apart)
                least[all] = cost, longest[all] = (int)max_i64(own, longest[all - own]);
        }
    }
    return longest[count];
}

static bool append_run(run *r, int count) {
    compiler *k = r->compiler;
    while (r->stencil.stage_count > count) count_readers(k, r->stages[--r->stencil.stage_count], 1);
    if (!count) return false;
    r->stencil = r->lengths[count].stencil;
    memset(r->stencil.is_read, 0, (size_t)k->storage_count * sizeof(bool));
    for (int i = 0; i < count; i++) note_reads(r, r->stages[i]);
    group g;
    use_list uses = {0};
    task *t = list_outputs(r, &g) ? build_run(r, &g, &uses) : NULL;
    if (t && !isinf(t->kernel.work)) append_tasks(k, g.outputs, g.count, &uses, t);
    else
        tasks_free(t),
            call_record_failure(k->call, KN_ERROR_COMPILE, "internal error: a stencil no longer fits");
    for (int i = 0; i < count; i++) k->storages[note_of(&k->notes, r->stages[i])->storage].is_done = true;
    free(uses.items);
    return true;
}

bool try_stencil(compiler *k, node *first) {
    const costs *prices = &k->target->prices;
    if (prices->is_interpreted ||
        (k->source->goal != RECORD && (double)node_bytes(first) * prices->byte < prices->latency / 4))
        return false;
    if (!k->input_bytes && !(k->input_bytes = measure_inputs(k))) return false;
    run r = {.compiler = k, .stencil = {.stages = r.stages, .input_bytes = k->input_bytes}};
    if ((r.stencil.is_read = compiler_allocate(k, (size_t)k->storage_count, sizeof(bool))))
        extend_run(&r, first);
    const bool is_scheduled = append_run(&r, best_length(&r));
    free(r.stencil.is_read);
    return is_scheduled;
}
