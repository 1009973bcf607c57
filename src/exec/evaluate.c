/* The cache of programs, and handing a run's results to the graph. */
#include "exec/evaluate.h"

#include "base/list.h"
#include "base/util.h"
#include "exec/immediate.h"
#include "exec/run.h"
#include "exec/unasked.h"
#include "graph/layout.h"
#include "graph/recorder.h"
#include "primitives/primitives.h"

#include <stdlib.h>

/* A loop that branches could compile without end. After a few such programs, those of a GPU are made of small
 * kernels, which recur; one that has run often is then worth kernels of its own. */
enum { MOST_IRREGULAR_PROGRAMS = 3, RUNS_BEFORE_JOINING = 64 };
enum { MOST_PROGRAMS = 1024, MOST_PROGRAM_BYTES = 64 << 20 };

typedef struct evaluator {
    capture capture;
    workspace *workspace;
    buffer **slots;
    node **stored_results; /* by a program's results: those of calls that have several, and else NULL */
    size_t slot_capacity, stored_result_capacity, program_bytes;
    int64_t irregular_programs;
} evaluator;

/* A program that is compiled again, with fewer assumptions, takes the place of the first. */
typedef struct cached_program {
    program *program;
    size_t bytes;
    bool has_small_turns;
} cached_program;

static kn_status open_evaluator(kn_device *device) {
    if (device->evaluator) return KN_OK;
    evaluator *e = calloc(1, sizeof *e);
    if (e && (e->workspace = workspace_new())) device->evaluator = e;
    else free(e);
    return device->evaluator ? KN_OK : FAIL_HOST_MEMORY();
}

static void drop_program(kn_device *device, cached_program *entry) {
    device->evaluator->program_bytes -= entry->bytes;
    program_unload(device, entry->program);
    program_free(entry->program);
}

static void evict_program(kn_device *device) {
    cached_program *oldest = cache_evict(&device->programs);
    drop_program(device, oldest), free(oldest);
}

void forget_programs(kn_device *device) {
    evaluator *e = device->evaluator;
    if (!e) return;
    while (device->programs.count) evict_program(device);
    capture_free(&e->capture), free(e->slots), free(e->stored_results);
    *e = (evaluator){.workspace = e->workspace};
}

kn_status compile_capture(kn_device *device, const capture *source, const assumptions *seen, reports wanted,
                          program **out) {
    TRY(open_evaluator(device));
    assumptions assumed;
    TRY(assumptions_new(source->parameters, source->parameter_count, seen, &assumed));
    return compile(device->evaluator->workspace, source, assumed, wanted, out);
}

static kn_status add_to_cache(kn_device *device, size_t key_size, cached_program **entry) {
    evaluator *e = device->evaluator;
    while (device->programs.count &&
           (device->programs.count >= MOST_PROGRAMS || e->program_bytes > MOST_PROGRAM_BYTES))
        evict_program(device);
    if (!(*entry = malloc(sizeof **entry))) return FAIL_HOST_MEMORY();
    const kn_status status = cache_add(&device->programs, e->capture.key, key_size, *entry);
    if (status != KN_OK) free(*entry);
    return status;
}

static kn_status find_program(kn_device *device, program **out) {
    evaluator *e = device->evaluator;
    const size_t key_size = e->capture.key_length * sizeof *e->capture.key;
    cached_program *entry = cache_find(&device->programs, e->capture.key, key_size);
    *out = entry ? entry->program : NULL;
    immediate_note_program(device, &e->capture.graph, !entry);
    const bool should_join = entry && entry->has_small_turns && entry->program->runs >= RUNS_BEFORE_JOINING;
    if (entry && !should_join && assumptions_hold(&entry->program->assumed, e->capture.parameters))
        return KN_OK;
    e->capture.wants_small_turns =
        entry ? entry->has_small_turns && !should_join
              : !device_is_cpu(device) && e->irregular_programs >= MOST_IRREGULAR_PROGRAMS;
    TRY(compile_capture(device, &e->capture, entry ? &entry->program->assumed : NULL, (reports){0}, out));
    device->plans_made++;
    e->irregular_programs += !entry && (*out)->is_irregular;
    kn_status status = KN_OK;
    if (entry) drop_program(device, entry);
    else if ((status = add_to_cache(device, key_size, &entry)) != KN_OK) program_free(*out);
    if (status != KN_OK) return status;
    *entry = (cached_program){*out, (*out)->host_bytes + 2 * key_size,
                              (*out)->is_irregular && e->capture.wants_small_turns};
    e->program_bytes += entry->bytes;
    return KN_OK;
}

/* What still needs an input that has been overwritten must fail, and not read what is there now. */
static void lose_overwritten_inputs(const capture *source, const program *p, int tasks_run) {
    for (const donation *d = p->donations; d < p->donations + p->donation_count; d++)
        for (int i = 0; may_have_overwritten(d, tasks_run) && i < source->graph.count; i++)
            if (source->facts[i].flags & IS_EXCLUSIVE && source->facts[i].input == d->slot)
                node_resolve(source->graph.nodes[i], &lost_primitive);
}

static int count_results(const node *n) {
    return n->primitive == &call_primitive ? attributes_of_call(n)->result_count : 1;
}

/* Before the run: it may overwrite inputs, and so cannot be repeated if handing over were to fail. */
static kn_status prepare_results(evaluator *e, const program *p) {
    TRY(RESERVE(e->stored_results, e->stored_result_capacity, (size_t)p->result_count + 1));
    for (int i = 0; i < p->result_count;) {
        const node *n = e->capture.graph.nodes[p->results[i].place];
        if (count_results(n) == 1) {
            e->stored_results[i++] = NULL;
            continue;
        }
        const result_type *types = attributes_of_call(n)->results;
        for (const result_type *type = types; type < types + count_results(n); type++, i++) {
            e->stored_results[i] = node_stored(e->slots[p->results[i].slot], type->dtype, &type->shape, NULL);
            if (e->stored_results[i]) continue;
            while (i) node_release(e->stored_results[--i]);
            return error_status();
        }
    }
    return KN_OK;
}

/* Inputs go before their consumers, which may be all that keeps them alive. The list has them last first. */
static void hand_over(const evaluator *e, const program *p, int tasks_run) {
    for (int end = p->result_count, first; end > 0; end = first) {
        node *n = e->capture.graph.nodes[p->results[end - 1].place];
        first = end - count_results(n);
        bool is_ready = true;
        for (int i = first; i < end; i++) is_ready &= p->results[i].tasks_before <= tasks_run;
        if (!is_ready)
            for (int i = first; i < end; i++) node_release(e->stored_results[i]);
        else if (e->stored_results[first]) call_finish(n, e->stored_results + first);
        else node_store(n, e->slots[p->results[first].slot], NULL);
    }
}

static kn_status run_captured(kn_device *device, program *p) {
    evaluator *e = device->evaluator;
    const capture *source = &e->capture;
    TRY(RESERVE(e->slots, e->slot_capacity, (size_t)p->slot_count + 1));
    TRY(program_open_slots(device, p, source->inputs, e->slots));
    kn_status status = prepare_results(e, p);
    if (status != KN_OK) return program_close_slots(p, e->slots), status;
    int tasks_run = 0;
    status = program_run(device, p, e->slots, source->parameters, count_run(p), &tasks_run);
    for (int i = 0; status == KN_OK && i < source->graph.count; i++) {
        node *n = source->graph.nodes[i];
        if (p->discarded[i]) n->discarded = min_i64(n->discarded + p->discarded[i], 4 * n->size);
    }
    if (status != KN_OK) lose_overwritten_inputs(source, p, tasks_run);
    hand_over(e, p, tasks_run);
    program_close_slots(p, e->slots);
    return status;
}

/* Anything may have changed while the lock was let go, so the graph is then captured again. */
kn_status prepare_request(request r, holder_list *holders, capture **source, program **p) {
    kn_device *device = r.roots[0]->device;
    TRY(open_evaluator(device));
    *source = &device->evaluator->capture;
    for (int tries = 0;; tries++) {
        bool is_ready = false;
        TRY(capture_graph(*source, r, holders));
        TRY(find_program(device, p));
        TRY(program_load(device, *p, tries < 2, &is_ready));
        if (is_ready) return KN_OK;
        holder_list_free(holders), *holders = (holder_list){0};
    }
}

kn_status evaluate_request(request r) {
    holder_list holders = {0};
    capture *source = NULL;
    program *p = NULL;
    kn_status status = prepare_request(r, &holders, &source, &p);
    if (status == KN_OK) {
        for (int i = 0; r.goal == ADVANCE && i < source->graph.count; i++)
            if (!node_is_leaf(source->graph.nodes[i]))
                atomic_store_explicit(&source->graph.nodes[i]->depth, DEPTH_TO_ADVANCE - p->patience,
                                      memory_order_relaxed);
        status = run_captured(r.roots[0]->device, p);
    }
    holder_list_free(&holders);
    return status;
}

/* A replay notices that an outside array has been assigned to, but not that its memory's owner has. */
static kn_status require_own_memory(node *value) {
    if (!(value->taints & READS_SHARED_MEMORY)) return KN_OK;
    graph g = {0};
    graph_begin(&g);
    const kn_status status = graph_add(&g, value);
    bool is_shared = false;
    for (int i = 0; i < g.count; i++) is_shared |= node_is_stored(g.nodes[i]) && g.nodes[i]->buffer->shares;
    graph_free(&g);
    return is_shared ? recorder_allows("read a value from memory that is wrapped or lent") : status;
}

/* A step that is being recorded may read what it computes from outside arrays alone. Their stand-ins then
 * take on their values, and the recording depends on those. */
static kn_status resolve_stand_ins(node *root) {
    if (root->taints & READS_ARGUMENT)
        return FAIL(KN_ERROR_VALUE,
                    "it has no rule for an array that is being differentiated or vectorised; if no "
                    "derivative is wanted, pass the array through stop_gradient");
    if (root->taints & READS_STEP_INPUT) {
        TRY(recorder_allows("read a value that it computes"));
        return FAIL(KN_ERROR_VALUE, "the array was made by a step that was being recorded, and has no value");
    }
    for (kn_status status = KN_OK; root->taints & READS_OUTSIDE_ARRAY;) {
        graph g = {0};
        graph_begin(&g);
        node *stand_in = NULL;
        status = graph_add(&g, root);
        for (int i = 0; i < g.count; i++)
            stand_in = g.nodes[i]->primitive == &stand_in_primitive ? g.nodes[i] : stand_in;
        graph_free(&g);
        if (status != KN_OK || !stand_in) return status;
        TRY(require_own_memory(stand_in->original));
        node *value = node_retain(node_retain(stand_in)->original);
        if ((status = evaluate(&value, 1)) == KN_OK) node_store(stand_in, value->buffer, &value->layout);
        node_release(value), node_release(stand_in);
        TRY(status);
    }
    return KN_OK;
}

/* Keeping results for later is a luxury, and so is leaving other work pending. */
static kn_status evaluate_at_any_cost(node *const *roots, int count) {
    for (int i = 0; i < count; i++)
        if (roots[i]->taints & IS_TRACED) TRY(resolve_stand_ins(roots[i]));
    const kn_status status = evaluate_request((request){roots, count, STORE_ROOTS});
    if (status != KN_ERROR_MEMORY) return status;
    free_pinned_memory(roots[0]->device, true);
    return evaluate_request((request){roots, count, STORE_ROOTS_FRUGALLY});
}

static kn_status store_without_work(node *n) {
    if (n->primitive == &result_primitive && n->inputs[0]->primitive == &finished_call_primitive)
        node_store(n, n->inputs[0]->inputs[n->axis]->buffer, NULL);
    if (node_is_stored(n) || n->size || n->taints & READS_ARGUMENT) return KN_OK;
    buffer *none = buffer_new(n->device, 0);
    if (!none) return error_status();
    node_store(n, none, NULL);
    buffer_release(none);
    return KN_OK;
}

kn_status evaluate(node *const *roots, int count) {
    bool is_any_pending = false;
    for (int i = 0; i < count; i++) {
        TRY(store_without_work(roots[i]));
        is_any_pending |= !node_is_stored(roots[i]) && !store_immediately(roots[i]);
    }
    return is_any_pending ? evaluate_at_any_cost(roots, count) : KN_OK;
}

buffer *buffer_to_share(const node *n, layout *where) {
    buffer *b = node_is_view(n) ? node_locate(n, where) : NULL;
    return b && (b->shares || is_worth_sharing(n, b->memory.size)) ? b : NULL;
}

kn_status evaluate_sharing(node *const *roots, int count) {
    for (int i = 0; i < count; i++) {
        if (!node_is_view(roots[i])) continue;
        /* A call's result has to be stored anyway. */
        node *base = beneath_views(roots[i]);
        if (base->primitive == &call_primitive || base->primitive == &result_primitive) {
            const kn_status status = evaluate(&(node *){node_retain(base)}, 1);
            node_release(base);
            TRY(status);
        }
        layout where;
        buffer *b = buffer_to_share(roots[i], &where);
        if (b) node_store(roots[i], b, &where);
    }
    return evaluate(roots, count);
}

/* Whether the value reads the memory that is written through another buffer, as wrapped memory allows. */
static kn_status reads_an_alias(node *value, const buffer *written, bool *reads) {
    graph g = {0};
    graph_begin(&g);
    const kn_status status = graph_add(&g, value);
    for (int i = 0; i < g.count; i++)
        *reads |= node_is_stored(g.nodes[i]) && g.nodes[i]->buffer != written &&
                  buffers_overlap(g.nodes[i]->buffer, written);
    graph_free(&g);
    return status;
}

kn_status evaluate_into(node *place, node *value, op combine) {
    if (value->size == 0 || (combine == OP_where && write_immediately(place, value))) return KN_OK;
    node *write = node_write(value, place, combine), *aside = NULL;
    if (!write) return error_status();
    const buffer *written = write->inputs[0]->buffer;
    bool overlaps = false;
    kn_status status = written->shares && value->taints & READS_SHARED_MEMORY
                           ? reads_an_alias(value, written, &overlaps)
                           : KN_OK;
    if (status == KN_OK && !overlaps) status = evaluate_at_any_cost(&write, 1);
    else if (status == KN_OK)
        status = (aside = evaluate_copy(value)) ? evaluate_into(place, aside, combine) : error_status();
    node_release(aside), node_release(write);
    return status;
}

node *evaluate_copy(node *value) {
    node *copy = node_copy(value);
    if (copy && evaluate(&copy, 1) == KN_OK) return copy;
    node_release(copy);
    return NULL;
}

kn_status compile_aside(node *const *roots, int count, reports wanted, program **out) {
    kn_device *device = roots[0]->device;
    TRY(open_evaluator(device));
    TRY(capture_graph(&device->evaluator->capture, (request){roots, count, STORE_ROOTS}, &(holder_list){0}));
    return compile_capture(device, &device->evaluator->capture, NULL, wanted, out);
}
