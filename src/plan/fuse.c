/* Decides what is stored and which kernel stores it.
 *
 * Everything is inlined until lowering objects. Then the node that it names is stored, and the kernel is
 * tried again. Last, stored nodes of one shape that do not have to wait for each other are merged into one
 * kernel. */
#include "plan/plan.h"

#include "base/error.h"
#include "base/util.h"
#include "graph/order.h"

#include <stdlib.h>

typedef struct fusion {
    planner *planner;
    kn_device *device;
    planned_kernel draft; /* the latest kernel that fitted */
    plan *plan;
    planned_kernel **end;
    bool has_stored_more;
} fusion;

/* A kernel has one cell to report in, so those of its outputs that are checked must have the same checks. */
static bool trace_faults(const draft *d, int outputs, planned_kernel *k) {
    memset(k->inputs_of, 0, sizeof k->inputs_of);
    memset(k->checks_of, 0, sizeof k->checks_of);
    uint32_t all = 0;
    for (const draft_store *store = d->stores; store < d->stores + d->store_count; store++) {
        const value_id parts[] = {store->value, store->address, store->condition};
        for (int i = 0; i < LENGTH(parts) && parts[i] != NO_STEP; i++) {
            k->inputs_of[store->buffer] |= d->values[parts[i]].inputs;
            all |= k->checks_of[store->buffer] |= d->values[parts[i]].checks;
        }
    }
    for (int i = 0; i < outputs; i++)
        if (k->checks_of[i] && k->checks_of[i] != all) return false;
    return true;
}

static bool fits(fusion *f, node *const *outputs, int count, const node *destination) {
    lowering *l = &f->planner->lowering;
    l->draft.is_for_cpu = device_is_cpu(f->device);
    for (l->may_unroll = true;; l->may_unroll = false) {
        if (lower_kernel(l, outputs, count, destination) && trace_faults(&l->draft, count, &f->draft) &&
            sequence(f->planner->sequencer, l, schedule_residence(f->device, l), &f->draft) &&
            schedule(f->device, l, &f->draft))
            return true;
        if (l->to_store || !l->has_unrolled || !l->may_unroll) return false;
    }
}

/* A tangle of views may leave no piece to cut but a view. */
static const node *middle_view(const walk *w, const node *output) {
    for (int i = 0; i < output->input_count; i++) {
        const node *end = output->inputs[i], *middle = NULL;
        for (int length = 0; node_is_view(end) && !walk_entry(w, end)->stored; end = end->inputs[0], length++)
            if (length % 2 == 0) middle = middle ? middle->inputs[0] : end;
        if (!node_is_leaf(end) && !walk_entry(w, end)->stored) return end;
        if (middle) return middle;
    }
    return NULL;
}

static kn_status make_fit(fusion *f, node *output, const node *destination) {
    const lowering *l = &f->planner->lowering;
    walk *w = &f->planner->walk;
    while (!fits(f, &output, 1, destination)) {
        const node *cut = l->to_store ? l->to_store : l->best_cut ? l->best_cut : middle_view(w, output);
        if (!cut || walk_entry(w, cut)->stored)
            return FAIL(KN_ERROR_COMPILE, "an expression's indexing is too intricate");
        walk_entry(w, cut)->stored = true;
        f->has_stored_more = true;
    }
    return KN_OK;
}

/* An iterative method's few numbers each depend on all earlier ones, which every later kernel would redo. */
static bool is_redone_too_often(const entry *e, int64_t discarded) {
    const node *n = e->node;
    return n->kind == NODE_REDUCE && !e->stored && n->size <= TINY_AXIS &&
           n->inputs[0]->size > SHORT_AXIS * n->size && discarded > 2 * n->size;
}

static kn_status keep_draft(fusion *f) {
    const lowering *l = &f->planner->lowering;
    const walk *w = &f->planner->walk;
    const size_t nest_size = nest_bytes(f->draft.nest);
    planned_kernel *k = malloc(sizeof *k + nest_size);
    if (!k) return FAIL_HOST_MEMORY();
    *k = f->draft;
    k->nest = memcpy(k + 1, f->draft.nest, nest_size);
    memcpy(k->buffers, l->buffers, sizeof k->buffers);
    const entry *output = &w->entries[k->buffers[l->input_count]];
    if (output->window)
        k->temporary_bytes = (size_t)(shape_size(&output->window->shape) * dtype_bytes(output->node->dtype));
    *f->end = k;
    f->end = &k->next;
    for (int i = 0; i < w->count; i++)
        if (w->entries[i].attempt == w->attempts)
            f->plan->discarded[i] += min_i64(w->entries[i].evaluations, w->entries[i].node->size);
    return KN_OK;
}

static bool needs_kernel(const entry *e) { return e->stored && e->node->size > 0; }

/* A stored node can be computed in its consumer's kernel only along a path of elementwise ops of its shape.
 */
static int assign_levels(walk *w) {
    int highest = 0;
    for (entry *e = w->entries; e < w->entries + w->count; e++) {
        const node *n = e->node;
        e->level = e->ready = 0;
        for (int i = 0; i < n->input_count; i++) {
            const entry *input = walk_entry(w, n->inputs[i]);
            const bool in_step = n->kind == NODE_APPLY && shape_equal(&input->node->shape, &n->shape);
            e->level = (int)max_i64(e->level, in_step ? input->level : input->ready);
            e->ready = (int)max_i64(e->ready, input->ready);
        }
        if (e->stored) e->ready = e->level + 1;
        highest = (int)max_i64(highest, e->level);
    }
    return highest;
}

/* Chunks are part of a kernel's frame, so all of its outputs must have the same. */
static bool can_share_kernel(const node *a, const node *b) {
    if (!shape_equal(&a->shape, &b->shape) || node_is_chunked(a) != node_is_chunked(b)) return false;
    return !node_is_chunked(a) ||
           (a->kind == b->kind && a->axis == b->axis && a->order.chunk == b->order.chunk &&
            have_same_lanes(a->order, b->order) && shape_equal(&a->inputs[0]->shape, &b->inputs[0]->shape));
}

/* Plans the kernel of the node at `first`, with those after it that can join. They leave the level. */
static kn_status plan_group(fusion *f, int first) {
    walk *w = &f->planner->walk;
    node *group[NEST_MAX_OUTPUTS] = {w->entries[first].node};
    int count = 1;
    for (const entry *e = &w->entries[first + 1]; e < w->entries + w->count && count < LENGTH(group); e++) {
        if (!needs_kernel(e) || e->level != w->entries[first].level ||
            !shape_equal(&e->node->shape, &group[0]->shape))
            continue;
        if (e->window || w->entries[first].window || !can_share_kernel(group[0], e->node))
            break; /* later ones may depend on it */
        group[count++] = e->node;
    }
    while (count > 1 && !fits(f, group, count, NULL)) count--;
    if (count == 1) TRY(make_fit(f, group[0], NULL));
    for (int i = 0; i < count; i++) walk_entry(w, group[i])->level = -1;
    return keep_draft(f);
}

static void drop_kernels(plan *p) {
    while (p->kernels) {
        planned_kernel *k = p->kernels;
        p->kernels = k->next;
        free(k);
    }
}

static kn_status list_kernels(fusion *f) {
    walk *w = &f->planner->walk;
    drop_kernels(f->plan);
    f->end = &f->plan->kernels;
    f->has_stored_more = false;
    memset(f->plan->discarded, 0, (size_t)w->count * sizeof(int64_t));
    const int highest = assign_levels(w);
    for (int level = 0; level <= highest; level++)
        for (int i = 0; i < w->count; i++)
            if (needs_kernel(&w->entries[i]) && w->entries[i].level == level) TRY(plan_group(f, i));
    for (int i = 0; i < w->count; i++)
        if (is_redone_too_often(&w->entries[i], f->plan->discarded[i]))
            w->entries[i].stored = f->has_stored_more = true;
    if (!w->request.destination) return KN_OK;
    TRY(make_fit(f, w->request.roots[0], w->request.destination));
    return keep_draft(f);
}

static kn_status plan_kernels(fusion *f) {
    walk *w = &f->planner->walk;
    TRY(list_kernels(f));
    /* Consumers first, since what they store changes what their inputs' kernels are. */
    while (f->has_stored_more) {
        for (int i = w->count - 1; i >= 0; i--)
            if (needs_kernel(&w->entries[i])) TRY(make_fit(f, w->entries[i].node, NULL));
        TRY(list_kernels(f));
    }
    for (int i = 0; i < w->count; i++)
        if (w->entries[i].stored && !w->entries[i].window) f->plan->discarded[i] = PLAN_STORES_IT;
    return KN_OK;
}

kn_status plan_new(planner *p, kn_device *device, plan **out) {
    fusion f = {.planner = p,
                .device = device,
                .plan = calloc(1, sizeof(plan) + (size_t)p->walk.count * sizeof(int64_t))};
    if (!f.plan) return FAIL_HOST_MEMORY();
    p->lowering.walk = &p->walk;
    window *windows = malloc((size_t)p->walk.count * sizeof *windows);
    if (windows) find_windows(&p->walk, windows);
    const kn_status status = windows ? plan_kernels(&f) : FAIL_HOST_MEMORY();
    free(windows);
    if (status == KN_OK) *out = f.plan;
    else plan_free(f.plan);
    return status;
}

void plan_free(plan *p) {
    drop_kernels(p);
    free(p);
}
