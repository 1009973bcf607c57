/* Evaluation: plans a graph, or finds its plan, and queues the kernels. */
#include "plan/evaluate.h"

#include "base/error.h"
#include "base/util.h"
#include "codegen/emit.h"
#include "graph/layout.h"
#include "graph/order.h"
#include "plan/plan.h"
#include "runtime/kernel.h"

#include <stdlib.h>

enum { MOST_PLANS = 1024 };

static kn_status open_planner(kn_device *device) {
    if (device->planner) return KN_OK;
    planner *p = calloc(1, sizeof *p);
    if (p) p->sequencer = sequencer_new();
    if (!p || !p->sequencer) {
        free(p);
        return FAIL_HOST_MEMORY();
    }
    device->planner = p;
    return KN_OK;
}

static kn_status find_plan(kn_device *device, plan **out) {
    const walk *w = &device->planner->walk;
    const size_t key_size = w->key_length * sizeof *w->key;
    *out = cache_find(&device->plans, w->key, key_size);
    if (*out) return KN_OK;
    TRY(plan_new(device->planner, device, out));
    device->plans_made++;
    if (device->plans.count >= MOST_PLANS) plan_free(cache_evict(&device->plans));
    const kn_status status = cache_add(&device->plans, w->key, key_size, *out);
    if (status != KN_OK) plan_free(*out);
    return status;
}

static kn_status build(kn_device *device, planned_kernel *k) {
    if (k->built && k->generation == device->kernel_generation) return KN_OK;
    const bytes key = {k->nest, nest_bytes(k->nest)};
    nest_describe(k->nest, k->name);
    k->hot = hot_nest_for(device, k->nest);
    k->built = kernel_find(device, key);
    kn_status status = KN_OK;
    if (!k->built && device_is_cpu(device)) {
        status = kernel_build(device, k->name, key, key, &k->built);
    } else if (!k->built) {
        text source = {0};
        status = emit_kernel(k->nest, device->backend->language, device->facts.has_float64, &source);
        if (status == KN_OK)
            status = kernel_build(device, k->name, key, (bytes){source.chars, source.length}, &k->built);
        free(source.chars);
    }
    if (status != KN_OK) k->built = NULL;
    k->generation = device->kernel_generation;
    return status;
}

/* One launch, and what it holds until its outputs take over. */
typedef struct run {
    buffer *buffers[LAUNCH_MAX_BUFFERS];
    int64_t words[LAUNCH_MAX_WORDS];
    buffer *outputs[NEST_MAX_OUTPUTS];
    fault_set *faults[NEST_MAX_OUTPUTS], *own_check;
    int output_count;
} run;

static buffer *buffer_of(const entry *e) {
    return e->node->kind == NODE_STORED ? e->node->buffer : e->temporary;
}

/* An output fails with what it depends on, and not with whatever else shares its kernel. */
static kn_status add_output(kn_device *device, const planned_kernel *k, const entry *entries, run *r) {
    const int which = r->output_count, place = k->nest->first_output + which;
    const entry *e = &entries[k->buffers[place]];
    buffer *b = buffer_of(e)
                    ? buffer_retain(buffer_of(e))
                    : buffer_new(device, k->temporary_bytes ? k->temporary_bytes : node_bytes(e->node));
    if (!b) return error_status();
    r->outputs[r->output_count++] = b;
    r->buffers[place] = b;
    r->faults[which] = fault_set_retain(b->faults);
    for (int i = 0; i < k->nest->first_output; i++)
        if (k->inputs_of[which] >> i & 1)
            TRY(fault_set_join(&r->faults[which], buffer_of(&entries[k->buffers[i]])->faults));
    return KN_OK;
}

static kn_status gather_arguments(kn_device *device, const planned_kernel *k, entry *entries, run *r) {
    const nest *n = k->nest;
    memcpy(r->words, k->words, (size_t)n->word_count * sizeof *r->words);
    for (int i = 0; i < k->constant_count; i++) {
        const node *constant = entries[k->constants[i].place].node;
        int64_t *words = &r->words[k->constants[i].slot];
        if (constant->kind == NODE_DRAW) memcpy(words, &constant->stream, sizeof constant->stream);
        else memcpy(words, &constant->constant, constant->dtype == KN_COMPLEX128 ? 16 : 8);
    }
    for (int i = 0; i < n->buffer_count - (n->fault_buffer >= 0); i++) {
        r->buffers[i] = buffer_of(&entries[k->buffers[i]]);
        if (i >= n->first_output) TRY(add_output(device, k, entries, r));
    }
    if (n->fault_buffer < 0) return KN_OK;
    return fault_set_new(device, &r->own_check, &r->buffers[n->fault_buffer], &r->words[n->word_count - 1]);
}

static kn_status launch_and_store(kn_device *device, planned_kernel *k, entry *entries, run *r) {
    TRY(build(device, k));
    TRY(gather_arguments(device, k, entries, r));
    backend_kernel *compiled = k->hot ? hot_nest_kernel(device, k->hot, k->work) : NULL;
    const launch l = {.kernel = compiled ? compiled : k->built,
                      .name = k->name,
                      .blocks = k->blocks,
                      .threads = k->threads,
                      .brief = k->brief,
                      .may_overlap = true,
                      .buffer_count = k->nest->buffer_count,
                      .word_count = k->nest->word_count,
                      .words = r->words};
    TRY(kernel_launch(device, l, r->buffers, ~0U << k->nest->first_output));
    for (int i = 0; i < r->output_count; i++) {
        entry *e = &entries[k->buffers[k->nest->first_output + i]];
        if (k->checks_of[i]) TRY(fault_set_join(&r->faults[i], r->own_check));
        fault_set_release(r->outputs[i]->faults);
        r->outputs[i]->faults = fault_set_retain(r->faults[i]);
        if (k->temporary_bytes) e->temporary = buffer_retain(r->outputs[i]);
        else if (e->node->kind != NODE_STORED) node_store(e->node, r->outputs[i], NULL);
    }
    return KN_OK;
}

static kn_status run_kernel(kn_device *device, planned_kernel *k, entry *entries) {
    run r;
    r.output_count = 0, r.own_check = NULL;
    const kn_status status = launch_and_store(device, k, entries, &r);
    for (int i = 0; i < r.output_count; i++) buffer_release(r.outputs[i]), fault_set_release(r.faults[i]);
    fault_set_release(r.own_check);
    return status;
}

/* Tells the nodes that stay pending what this evaluation means for them, while they all still exist. */
static void note_pending(const walk *w, const plan *p) {
    for (int i = 0; i < w->count; i++) {
        entry *e = &w->entries[i];
        node *n = e->node;
        e->depth = 0;
        if (p->discarded[i] == PLAN_STORES_IT || node_is_leaf(n)) continue;
        for (int j = 0; j < n->input_count; j++) {
            e->depth = (int)max_i64(e->depth, 1 + walk_entry(w, n->inputs[j])->depth);
            if (n->backing < n->inputs[j]->backing) n->backing = n->inputs[j]->backing;
        }
        atomic_store_explicit(&n->depth, e->depth, memory_order_relaxed);
        if (p->discarded[i])
            n->computed =
                min_i64(n->computed + min_i64(max_i64(p->discarded[i], SMALL_WORK), n->size), 4 * n->size);
    }
}

static kn_status attempt(request r, bool is_frugal) {
    kn_device *device = r.roots[0]->device;
    TRY(open_planner(device));
    const walk *w = &device->planner->walk;
    TRY(walk_graph(&device->planner->walk, device, r, is_frugal));
    plan *p = NULL;
    TRY(find_plan(device, &p));
    note_pending(w, p);
    kn_status status = KN_OK;
    for (planned_kernel *k = p->kernels; k && status == KN_OK; k = k->next)
        status = run_kernel(device, k, w->entries);
    for (int i = 0; i < w->count; i++) buffer_release(w->entries[i].temporary);
    return status;
}

static kn_status settle_products(node *const *roots, int count) {
    for (int i = 0; i < count; i++) {
        settler *settle = roots[i]->settle;
        if (settle) return settle(roots, count);
    }
    return KN_OK;
}

/* Keeping results for later is a luxury that must not make an evaluation fail. */
static kn_status carry_out(request r) {
    const kn_status status = attempt(r, false);
    return status == KN_ERROR_MEMORY ? attempt(r, true) : status;
}

kn_status evaluate(node *const *roots, int count) {
    TRY(settle_products(roots, count));
    bool any_pending = false;
    for (int i = 0; i < count; i++) {
        if (roots[i]->kind != NODE_STORED && roots[i]->size == 0) {
            buffer *none = buffer_new(roots[i]->device, 0);
            if (!none) return error_status();
            node_store(roots[i], none, NULL);
            buffer_release(none);
        }
        any_pending |= roots[i]->kind != NODE_STORED;
    }
    return any_pending ? carry_out((request){roots, count, NULL}) : KN_OK;
}

kn_status evaluate_sharing(node *const *roots, int count) {
    for (int i = 0; i < count; i++) {
        layout where;
        buffer *b = node_is_view(roots[i]) ? node_locate(roots[i], &where) : NULL;
        if (b && (b->shares || node_bytes(roots[i]) >= b->memory.size / 4)) node_store(roots[i], b, &where);
    }
    return evaluate(roots, count);
}

kn_status evaluate_into(node *destination, node *value) {
    if (value->size == 0) return KN_OK;
    TRY(settle_products((node *const[]){value, destination}, 2));
    if (value->kind != NODE_STORED) return carry_out((request){&value, 1, destination});
    node *pending =
        node_reshape(value, &value->shape); /* which can be stored aside, should the two overlap */
    if (!pending) return error_status();
    const kn_status status = carry_out((request){&pending, 1, destination});
    node_release(pending);
    return status;
}

node *evaluate_copy(node *value) {
    node *copy = node_reshape(value, &value->shape);
    if (copy && evaluate(&copy, 1) == KN_OK) return copy;
    node_release(copy);
    return NULL;
}
