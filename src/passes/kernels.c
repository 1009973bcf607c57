/* Makes the kernels that store a group.
 *
 * The group's domain is split into boxes, in each of which every concat and update is just one of its pieces.
 * Boxes of one shape share a nest, and so share their common work. The nests share a launch while they fit.
 */
#include "passes/compiler.h"

#include "base/list.h"
#include "base/util.h"

#include <stdlib.h>

enum {
    MOST_INHERITED_SPLITS = 26, /* enough for both ends of three axes */
    NEST_CODE = 8               /* what a nest adds besides its steps */
};

typedef struct assembly {
    compiler *compiler;
    lowering *lowering;
    const group *group;
    use_list *uses;
    built_group *out;

    box *boxes;
    int box_count;
    bool is_lowered;       /* the only box is what the lowering holds */
    const node *inherited; /* the latest node, other than the domain, to have needed a split */
    uint32_t split_wraps;  /* their axes */
    bool has_unrolled;

    task **end;
    int launches;
    int code;          /* of the kernel that is being built */
    size_t nest_bytes; /* likewise */
} assembly;

static bool give_up(assembly *a, const node *to_store, const char *why) {
    a->out->to_store = to_store, a->out->why = why;
    return false;
}

static bool give_up_as_lowering_did(assembly *a) {
    const lowering *l = a->lowering;
    const node *cut = !lowering_has_stopped(l) && l->half_cut ? l->half_cut : l->best_cut;
    return l->to_store ? give_up(a, l->to_store, l->why) : give_up(a, cut, "one kernel would be too large");
}

static bool give_up_for_boxes(assembly *a) {
    return give_up(a, a->inherited, "it would split its consumer into too many boxes");
}

static bool find_boxes(assembly *a) {
    lowering *l = a->lowering;
    const node *domain = group_domain(l->notes, a->group);
    const box *required = note_of(l->notes, domain)->required;
    a->boxes[0] = required ? *required : (box){.shape = domain->shape};
    a->box_count = 1, a->is_lowered = true;
    for (int i = 0, inherited_splits = 0; i < a->box_count;) {
        box *part = &a->boxes[i];
        lower_begin_kernel(l, a->group);
        const bool fits = lower_nest(l, part, 1);
        a->has_unrolled |= l->has_unrolled;
        const bool splits_wrap = fits && l->wished.asker && shape_size(&part->shape) >= SMALL_WORK / 16;
        const split cut = splits_wrap ? l->wished : l->needed;
        if (!cut.asker && !fits) return give_up_as_lowering_did(a);
        if (!cut.asker) {
            a->out->reads_elsewhere |= l->reads_elsewhere;
            if (l->builder.store_count) i++;
            else *part = a->boxes[--a->box_count];
            continue;
        }
        a->is_lowered = false, a->split_wraps |= (uint32_t)splits_wrap << cut.axis;
        if (cut.asker != domain && !splits_wrap) a->inherited = cut.asker;
        inherited_splits += cut.asker != domain || splits_wrap;
        if (inherited_splits > MOST_INHERITED_SPLITS || a->box_count == MOST_BOXES)
            return give_up_for_boxes(a);
        box *second = &a->boxes[a->box_count++];
        *second = *part;
        part->shape.extents[cut.axis] = cut.at;
        second->shape.extents[cut.axis] -= cut.at, second->start[cut.axis] += cut.at;
    }
    return true;
}

/* The largest come first, and those of one shape lie together. */
static int compare_boxes(const void *first, const void *second) {
    const box *a = first, *b = second;
    int64_t difference = shape_size(&b->shape) - shape_size(&a->shape);
    for (int d = 0; !difference && d < a->shape.ndim; d++)
        difference = a->shape.extents[d] - b->shape.extents[d];
    for (int d = 0; !difference && d < a->shape.ndim; d++) difference = a->start[d] - b->start[d];
    return (difference > 0) - (difference < 0);
}

/* A kernel has one cell to report in, so those of its outputs that are checked must have the same checks. */
static bool trace_faults(const builder *b, task *t) {
    uint32_t all = 0, checks_of[NEST_MAX_OUTPUTS] = {0};
    for (const store *made = b->stores; made < b->stores + b->store_count; made++) {
        const value_id parts[] = {made->value, made->address, made->condition};
        for (int i = 0; i < LENGTH(parts) && parts[i] != NO_STEP; i++) {
            t->inputs_of[made->buffer] |= b->values[parts[i]].inputs;
            all |= checks_of[made->buffer] |= b->values[parts[i]].checks;
        }
    }
    for (int i = 0; i < t->output_count; i++) {
        if (checks_of[i] && checks_of[i] != all) return false;
        t->checks_of[i] |= checks_of[i];
    }
    return true;
}

static bool add_uses(assembly *a) {
    const notes *all = a->lowering->notes;
    use_list *uses = a->uses;
    for (int i = 0; i < all->touched_count; i++) {
        const int place = all->touched[i];
        const note *own = &all->of[place];
        if (!own->is_loaded && !own->copies) continue;
        int *at = &a->compiler->decisions[place].last_listed_at;
        if (*at >= uses->count || uses->items[*at].place != place) {
            if (!call_check(a->compiler->call, RESERVE(uses->items, uses->capacity, (size_t)uses->count + 1)))
                return false;
            uses->items[ *at = uses->count++] = (use){.place = place, .is_loaded = own->is_loaded};
        }
        use *u = &uses->items[*at];
        u->evaluations = min_i64(u->evaluations + own->evaluations, 4 * SHAPE_MAX_ELEMENTS);
        u->copies = (int)max_i64(u->copies, own->copies);
    }
    return true;
}

static void begin_kernel(assembly *a) {
    task *t = &a->compiler->workspace->task;
    memset(t, 0, sizeof *t);
    t->output_count = a->group->count;
    a->code = 0, a->nest_bytes = 0;
}

static bool end_kernel(assembly *a) {
    workspace *w = a->compiler->workspace;
    task *t = compiler_allocate(a->compiler, 0, sizeof *t + a->nest_bytes);
    if (!t) return false;
    *t = w->task;
    *a->end = t, a->end = &t->next, a->launches++;
    for (int i = 0; i < t->buffer_count; i++) t->slots[i] = a->lowering->buffers[i].storage;
    nest *first = t->kernel.nest = memcpy(t + 1, w->nests, a->nest_bytes);
    bool has_check = false, is_wide = false;
    for (const nest *n = first; n; n = nest_next(n)) has_check |= n->fault_buffer >= 0, is_wide |= n->wide;
    if (has_check) kernel_add_word(&t->kernel, 0);
    for (nest *n = first; n; n = (nest *)nest_next(n)) {
        n->output_count = (int16_t)t->output_count, n->wide = is_wide;
        n->fault_buffer = (int16_t)(has_check ? t->buffer_count : -1);
        n->buffer_count = (int16_t)(t->buffer_count + has_check),
        n->word_count = (int16_t)t->kernel.word_count;
    }
    nest_describe(first, t->name);
    return true;
}

/* Adds what the lowering holds to the kernel, or else leaves the kernel as it was. */
static bool add_nest(assembly *a) {
    compiler *k = a->compiler;
    const lowering *l = a->lowering;
    task *t = &k->workspace->task;
    nest *previous = t->kernel.nest;
    const size_t room = sizeof k->workspace->nests - a->nest_bytes;
    if (previous && (!k->target->can_follow((nest *)k->workspace->nests, l) ||
                     room < sizeof(nest) + NEST_MAX_STEPS * sizeof(step) ||
                     a->code + l->builder.code > k->target->prices.most_code))
        return false;
    const task before = *t;
    int16_t end_block = SLOT_ZERO;
    if (previous && !k->target->prices.is_interpreted)
        end_block = kernel_add_word(&t->kernel, t->kernel.blocks);
    t->kernel.nest = (nest *)(k->workspace->nests + a->nest_bytes);
    if (!trace_faults(&l->builder, t) || !schedule_nest(k->device, k->workspace->sequencer, l, &t->kernel)) {
        *t = before;
        return false;
    }
    if (previous) previous->is_followed = true, previous->end_block = end_block;
    t->buffer_count = l->buffer_count;
    a->code += l->builder.code + NEST_CODE, a->nest_bytes += nest_bytes(t->kernel.nest);
    return add_uses(a);
}

static bool build_kernels(assembly *a) {
    lowering *l = a->lowering;
    begin_kernel(a);
    if (!a->is_lowered) lower_begin_kernel(l, a->group);
    qsort(a->boxes, (size_t)a->box_count, sizeof(box), compare_boxes);
    for (int first = 0, most = MOST_BOXES; first < a->box_count && a->compiler->call->status == KN_OK;) {
        int count = 1;
        while (count < most && first + count < a->box_count &&
               shape_equal(&a->boxes[first + count].shape, &a->boxes[first].shape))
            count++;
        const bool fits = a->is_lowered || lower_nest(l, &a->boxes[first], count);
        if (fits && add_nest(a)) {
            first += count;
            continue;
        }
        if (l->to_store || (count == 1 && !a->nest_bytes)) return give_up_as_lowering_did(a);
        if (!a->nest_bytes) most = (count + 1) / 2;
        else if (!end_kernel(a)) return false;
        begin_kernel(a), lower_begin_kernel(l, a->group);
    }
    if (a->compiler->call->status != KN_OK || (a->nest_bytes && !end_kernel(a))) return false;
    return a->launches <= 1 || (!a->inherited && !a->split_wraps) || give_up_for_boxes(a);
}

/* Splitting at wraps, from the outermost axis on, and then unrolling, are given up until the group fits. */
bool build_group(compiler *k, const group *g, use_list *uses, built_group *out) {
    lowering *l = &k->workspace->lowering;
    l->first_split_axis = k->target->prices.is_interpreted ? 0 : KN_MAX_DIMS;
    for (l->may_unroll = true;;) {
        *out = (built_group){0}, uses->count = 0;
        assembly a = {.compiler = k,
                      .lowering = l,
                      .group = g,
                      .uses = uses,
                      .out = out,
                      .boxes = k->workspace->boxes,
                      .end = &out->tasks};
        if (find_boxes(&a) && build_kernels(&a)) return true;
        tasks_free(out->tasks), out->tasks = NULL;
        if (k->call->status != KN_OK || l->to_store) return false;
        if (a.split_wraps) l->first_split_axis = __builtin_ctz(a.split_wraps) + 1;
        else if (a.has_unrolled && l->may_unroll) l->may_unroll = false;
        else return false;
    }
}
