/* Turns the stored nodes into tasks, in the order that they were made.
 *
 * A node takes later ones of its shape into its kernel, if they are ready. An update, a scatter or a call
 * takes over the memory of the array that it changes, if nothing will read that again. */
#include "passes/compiler.h"

#include "base/util.h"
#include "graph/layout.h"

#include <stdlib.h>

enum { LOOKAHEAD = 64, MOST_REFUSALS = 4 };

static storage *storage_of(const compiler *k, const node *n) {
    return &k->storages[note_of(&k->notes, n)->storage];
}
static const use_list *uses_of(const compiler *k, const node *n) { return &k->decisions[n->place].uses; }

bool needs_kernel(const compiler *k, const node *n) {
    const bool copies_blank = n->marks & MARK_COPY && note_of(&k->notes, n->inputs[0])->storage == NO_STORAGE;
    return n->size && !copies_blank;
}

/* The node in memory that has the same bytes as a copy or reshape of it, or NULL. */
static const node *same_bytes_as(const compiler *k, const node *n) {
    if (note_of(&k->notes, n)->required) return NULL;
    do {
        if (!keeps_row_major_order(n)) return NULL;
        n = n->inputs[0];
    } while (!note_is_in_memory(note_of(&k->notes, n)));
    return n;
}

static bool fills_storage(const compiler *k, const node *n) {
    const note *own = note_of(&k->notes, n);
    if (node_class(n) != CLASS_MEMORY) return !own->required;
    return own->storage != NO_STORAGE && !(n->marks & MARK_MOVES) && !n->layout.offset &&
           layout_is_dense(&n->layout, &n->shape);
}

int memory_of_base(const compiler *k, const node *scatter) {
    const node *base = scatter_is_effect(scatter) ? scatter->inputs[0] : same_bytes_as(k, scatter->inputs[0]);
    return base ? note_of(&k->notes, base)->storage : NO_STORAGE;
}

static bool is_dead(const compiler *k, const node *n) {
    if (!fills_storage(k, n)) return false;
    const storage *s = storage_of(k, n);
    return !s->readers && !s->outlives && s->bytes == node_bytes(n);
}

void count_readers(compiler *k, const node *n, int change) {
    const use_list *uses = uses_of(k, n);
    for (const use *u = uses->items; u < uses->items + uses->count; u++)
        if (u->is_loaded) k->storages[k->notes.of[u->place].storage].readers += change;
}

void append_tasks(compiler *k, node *const *outputs, int count, const use_list *uses, task *tasks) {
    if (k->wanted.tasks && tasks) report_task(k, outputs, count, uses, tasks);
    for (*k->last_task = tasks; *k->last_task; k->last_task = &(*k->last_task)->next)
        k->program->task_count++;
    for (int i = 0; i < count; i++) storage_of(k, outputs[i])->is_done = true;
}

/* The new owner counts as a reader, lest an update that covers its whole base take the memory as well. */
static void take_memory(compiler *k, const node *taker, storage *from) {
    storage_of(k, taker)->memory = from->memory, from->readers++;
}

/* Builds and appends a group's kernels, unless they would read what they overwrite. */
static bool try_group(compiler *k, const group *g) {
    use_list uses = {0};
    built_group built;
    const bool serves = build_group(k, g, &uses, &built) && !built.reads_elsewhere;
    if (serves && g->overwritten != NO_STORAGE) take_memory(k, g->outputs[0], &k->storages[g->overwritten]);
    if (serves) append_tasks(k, g->outputs, g->count, &uses, built.tasks);
    else tasks_free(built.tasks);
    free(uses.items);
    return serves;
}

static void add_group(compiler *k, const group *g) {
    if (!needs_kernel(k, g->outputs[0])) storage_of(k, g->outputs[0])->is_done = true;
    else if (!try_group(k, g))
        call_record_failure(k->call, KN_ERROR_COMPILE, "internal error: a kernel no longer fits");
}

/* A copy or reshape of a dead array is that array. */
static bool try_renaming(compiler *k, node *n, bool may_take_input) {
    const node *source = same_bytes_as(k, n);
    if (!source || !is_dead(k, source) || (node_class(source) == CLASS_MEMORY && !may_take_input))
        return false;
    take_memory(k, n, storage_of(k, source)), storage_of(k, n)->is_done = true;
    return true;
}

static void add_scatter(compiler *k, node *n) {
    node *base = n->inputs[0];
    const bool is_effect = scatter_is_effect(n);
    const node *source = is_effect ? NULL : same_bytes_as(k, base);
    count_readers(k, n, -1);
    if (!is_effect) count_readers(k, base, -1);
    if ((is_effect || (source && is_dead(k, source))) && try_group(k, &GROUP_OF(n, memory_of_base(k, n))))
        return;
    if (!is_effect) add_group(k, &GROUP_OF(base, NO_STORAGE));
    add_group(k, &GROUP_OF(n, note_of(&k->notes, base)->storage));
}

static void describe_call(const compiler *k, const node *n, task *t) {
    const call_attributes *a = attributes_of_call(n);
    t->callee = a->callee, t->output_count = a->result_count, t->buffer_count = a->result_count;
    for (int i = 0; i < a->result_count; i++) {
        t->slots[i] = note_of(&k->notes, n)->storage + i;
        t->operands[i] = (call_operand_place){a->results[i].dtype, a->results[i].shape,
                                              dense_layout(&a->results[i].shape), -1};
    }
    for (int i = 0; i < n->input_count; i++) {
        call_operand_place *operand = &t->operands[a->result_count + i];
        node *base = NULL;
        *operand = (call_operand_place){n->inputs[i]->dtype, n->inputs[i]->shape, .parameter = -1};
        locate_operand(n->inputs[i], &base, &operand->layout);
        if (base->marks & MARK_MOVES)
            operand->parameter = base->first_parameter, operand->layout.offset -= base->layout.offset;
        t->slots[t->buffer_count++] = note_of(&k->notes, base)->storage;
    }
    const int64_t *words = n->primitive->parameters(n, &t->kernel.word_count);
    for (int i = 0; i < t->kernel.word_count; i++) {
        t->kernel.words[i] = words[i];
        if (n->first_parameter >= 0)
            t->kernel.bindings[t->kernel.binding_count++] = (binding){i, n->first_parameter + i};
    }
}

/* A call that fails for want of memory is tried again, and so must not have overwritten a program's input. */
static void add_call(compiler *k, node *n) {
    const call_attributes *a = attributes_of_call(n);
    storage *results = storage_of(k, n);
    for (int i = 0; i < a->result_count; i++) {
        results[i].is_done = true;
        if (!a->results[i].overwrites) continue;
        node *copy = n->inputs[a->results[i].overwrites - 1];
        count_readers(k, copy, -1);
        if (!try_renaming(k, copy, a->callee->never_allocates)) add_group(k, &GROUP_OF(copy, NO_STORAGE));
        results[i].memory = storage_of(k, copy)->memory;
    }
    count_readers(k, n, -1);
    task *t = compiler_allocate(
        k, 0, sizeof *t + (size_t)(a->result_count + n->input_count) * sizeof(call_operand_place));
    if (!t) return;
    t->operands = (call_operand_place *)(t + 1);
    describe_call(k, n, t);
    append_tasks(k, &n, 1, uses_of(k, n), t);
}

static bool try_in_place(compiler *k, node *n) {
    if (n->primitive != &update_primitive || note_of(&k->notes, n)->required) return false;
    const node *base = n->inputs[0];
    while (base->primitive == &update_primitive && !note_is_in_memory(note_of(&k->notes, base)))
        base = base->inputs[0];
    return note_is_in_memory(note_of(&k->notes, base)) && is_dead(k, base) &&
           try_group(k, &GROUP_OF(n, note_of(&k->notes, base)->storage));
}

bool is_waiting(const compiler *k, const node *n) {
    return k->decisions[n->place].is_needed && !storage_of(k, n)->is_done && !(n->marks & MARK_OVERWRITTEN);
}

/* Chunks are part of the iteration space, so all of a kernel's outputs must have the same. */
bool can_share_kernel(const compiler *k, const node *a, const node *b) {
    if (node_class(b) >= CLASS_SCATTER || note_of(&k->notes, b)->required || !needs_kernel(k, b) ||
        same_bytes_as(k, b) || !shape_equal(&a->shape, &b->shape) || node_is_chunked(a) != node_is_chunked(b))
        return false;
    return !node_is_chunked(a) ||
           (a->primitive == b->primitive && a->axis == b->axis && a->order.chunk == b->order.chunk &&
            have_same_lanes(a->order, b->order) && shape_equal(&a->inputs[0]->shape, &b->inputs[0]->shape));
}

static bool is_among(node *const *nodes, int count, int place) {
    for (int i = 0; i < count; i++)
        if (nodes[i]->place == place) return true;
    return false;
}

bool is_ready_with(const compiler *k, const node *n, node *const *others, int count) {
    const use_list *uses = uses_of(k, n);
    for (const use *u = uses->items; u < uses->items + uses->count; u++)
        if (u->is_loaded && !k->storages[k->notes.of[u->place].storage].is_done &&
            !is_among(others, count, u->place))
            return false;
    return true;
}

/* Whether the group fits one launch that computes no member twice. */
static bool gains_as_one(compiler *k, const group *g, use_list *uses) {
    built_group built;
    bool gains = build_group(k, g, uses, &built) && built.tasks && !built.tasks->next;
    tasks_free(built.tasks);
    for (const use *u = uses->items; gains && u < uses->items + uses->count; u++)
        gains = !is_among(g->outputs, g->count, u->place) || u->evaluations <= k->graph.nodes[u->place]->size;
    return gains;
}

/* Partners are live together, which would undo the panels of a product that is spelled out. */
static bool has_room_for_partner(const compiler *k, const group *g) {
    const node *first = g->outputs[0];
    return node_class(first) != CLASS_REDUCTION ||
           node_bytes(first) <= memory_room(k->device) / PRODUCT_ROOM / (size_t)(g->count + 1);
}

static void gather_partners(compiler *k, group *g) {
    const node *first = g->outputs[0];
    if (!can_share_kernel(k, first, first)) return;
    use_list uses = {0};
    const int turn = note_of(&k->notes, first)->turn;
    for (int i = first->place + 1, seen = 0, refusals = 0; i < k->graph.count && k->notes.of[i].turn == turn;
         i++) {
        node *n = k->graph.nodes[i];
        if (!is_waiting(k, n)) continue;
        if (g->count == NEST_MAX_OUTPUTS || ++seen > LOOKAHEAD || refusals == MOST_REFUSALS) break;
        if (!can_share_kernel(k, first, n) || !is_ready_with(k, n, g->outputs, g->count)) continue;
        if (!has_room_for_partner(k, g)) break;
        g->outputs[g->count++] = n;
        if (!gains_as_one(k, g, &uses)) g->count--, refusals++;
    }
    free(uses.items);
}

static bool loads_any(const compiler *k, const node *n, const group *g) {
    const use_list *uses = uses_of(k, n);
    for (const use *u = uses->items; u < uses->items + uses->count; u++)
        if (u->is_loaded && is_among(g->outputs, g->count, u->place)) return true;
    return false;
}

/* A GPU's kernel that finds something for each row goes on to what needs that for each element, and so reads
 * the rows once. The CPU's wavefronts have that effect already. */
static void join_consumer_of_rows(compiler *k, group *g) {
    const node *first = g->outputs[0];
    if (k->target->prices.is_interpreted || g->count == NEST_MAX_OUTPUTS ||
        !can_share_kernel(k, first, first) || node_is_chunked(first) ||
        k->decisions[first->place].stage + (node_class(first) == CLASS_REDUCTION) == 0)
        return;
    const int turn = note_of(&k->notes, first)->turn;
    for (int i = first->place + 1, seen = 0;
         i < k->graph.count && k->notes.of[i].turn == turn && seen < LOOKAHEAD; i++) {
        node *n = k->graph.nodes[i];
        if (!is_waiting(k, n)) continue;
        seen++;
        if (n->size / TINY_AXIS <= first->size || n->size % first->size || node_class(n) > CLASS_GATHER ||
            !can_share_kernel(k, n, n) || !loads_any(k, n, g) || !is_ready_with(k, n, g->outputs, g->count))
            continue;
        group both = {{n}, 1 + g->count, NO_STORAGE, NULL, g->count};
        memcpy(both.outputs + 1, g->outputs, (size_t)g->count * sizeof(node *));
        use_list uses = {0};
        if (gains_as_one(k, &both, &uses)) *g = both;
        free(uses.items);
        return;
    }
}

/* A launch matters more to a small update than the elements that it leaves alone. */
static void add_kernel(compiler *k, node *n) {
    group g = GROUP_OF(n, NO_STORAGE);
    count_readers(k, n, -1);
    if (try_renaming(k, n, true) || (n->size >= SMALL_WORK && try_in_place(k, n))) return;
    gather_partners(k, &g);
    if (g.count == 1 && n->size < SMALL_WORK && try_in_place(k, n)) return;
    join_consumer_of_rows(k, &g);
    for (int i = 0; i < g.count; i++) count_readers(k, g.outputs[i], g.outputs[i] == n ? 0 : -1);
    add_group(k, &g);
}

void schedule_tasks(compiler *k) {
    const graph *g = &k->graph;
    k->last_task = &k->program->tasks;
    for (int i = 0; i < g->count; i++)
        if (k->decisions[i].is_needed && g->nodes[i]->primitive != &result_primitive)
            count_readers(k, g->nodes[i], 1);
    for (int i = 0; i < g->count && k->call->status == KN_OK; i++) {
        node *n = g->nodes[i];
        if (!is_waiting(k, n)) continue;
        if (n->primitive == &call_primitive) add_call(k, n);
        else if (node_class(n) == CLASS_SCATTER) add_scatter(k, n);
        else if (!try_stencil(k, n)) add_kernel(k, n);
    }
}
