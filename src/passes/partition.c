/* Decides what is stored.
 *
 * Nodes are taken from last to first, so that all of a node's consumers have their kernels when its turn
 * comes. Lowering those kernels tells how much of the node they would compute, and the cost model weighs that
 * against storing it. Lowering may also insist: on a reduction whose order does not fit, or on a cut through
 * a kernel that would be too large. */
#include "passes/compiler.h"

#include "base/list.h"
#include "base/util.h"

#include <stdlib.h>

/* Lowering recurses, to at most this depth. */
enum { DEEPEST_KERNEL = 400 };

typedef struct partitioner {
    compiler *compiler;
    int *open; /* the stored nodes whose kernels inline one that is yet to be decided */
    int open_count;
    int cursor;
    bool must_restart;
} partitioner;

static const char *reason_known_at_first(compiler *k, const node *n, int depth) {
    if (node_class(n) == CLASS_MEMORY) return NULL;
    if (n->marks & MARK_CROSSES_TURNS && !(n->marks & MARK_ASKED_FOR))
        return "it passes from one turn of a loop to the next";
    if (n->marks & MARK_ASKED_FOR) return "it was asked for";
    if (n->marks & MARK_HELD) return "the caller holds it";
    if (n->marks & MARK_NEEDED_AGAIN && !is_as_cheap_as_loading(&k->notes, &k->target->prices, n))
        return "it will be needed again";
    if (node_class(n) >= CLASS_SCATTER) return "it is made in memory";
    if (n->marks & (MARK_OPERAND | MARK_COPY)) return "it is needed in memory";
    if (node_class(n) == CLASS_REDUCTION && n->order.chunk) return "its axis is cut into chunks";
    return depth >= DEEPEST_KERNEL ? "one kernel would be too large" : NULL;
}

static void store_what_must_be(compiler *k) {
    int *depths = compiler_allocate(k, (size_t)k->graph.count, sizeof(int));
    for (int i = 0; depths && i < k->graph.count; i++) {
        const node *n = k->graph.nodes[i];
        for (int j = 0; j < n->input_count; j++) {
            const node *x = n->inputs[j];
            const bool ends_stage = node_class(x) == CLASS_REDUCTION || node_class(x) >= CLASS_SCATTER;
            depths[i] = (int)max_i64(depths[i], 1 + depths[x->place]);
            k->decisions[i].stage =
                (int)max_i64(k->decisions[i].stage, k->decisions[x->place].stage + ends_stage);
        }
        if ((k->notes.of[i].why_stored = reason_known_at_first(k, n, depths[i]))) depths[i] = 0;
    }
    free(depths);
}

static void store_node(partitioner *p, const node *n, const char *why) {
    compiler *k = p->compiler;
    k->notes.of[n->place].why_stored = why;
    p->must_restart |= n->place > p->cursor;
    for (int i = 0; i < p->open_count; i++) {
        decision *user = &k->decisions[p->open[i]];
        for (int j = 0; j < user->uses.count; j++) user->is_stale |= user->uses.items[j].place == n->place;
    }
}

/* A tangle of views may leave no piece to cut but a view. */
static const node *last_resort(const notes *all, const node *n) {
    for (int i = node_class(n) == CLASS_SCATTER; i < (node_class(n) == CLASS_SCATTER ? 2 : n->input_count);
         i++) {
        const node *end = n->inputs[i], *middle = NULL;
        for (int length = 0; node_is_view(end) && !note_of(all, end)->why_stored;
             end = end->inputs[0], length++)
            if (length % 2 == 0) middle = middle ? middle->inputs[0] : end;
        if (!node_is_leaf(end) && !note_of(all, end)->why_stored) return end;
        if (middle) return middle;
    }
    return NULL;
}

static void add_load(compiler *k, use_list *uses, const node *n) {
    if (note_of(&k->notes, n)->storage != NO_STORAGE &&
        call_check(k->call, RESERVE(uses->items, uses->capacity, (size_t)uses->count + 1)))
        uses->items[uses->count++] = (use){.place = n->place, .is_loaded = true};
}

static void fit_kernel(partitioner *p, node *n, use_list *uses) {
    compiler *k = p->compiler;
    for (built_group built; k->call->status == KN_OK;) {
        const group alone = GROUP_OF(n, node_class(n) == CLASS_SCATTER ? memory_of_base(k, n) : NO_STORAGE);
        const bool fits = build_group(k, &alone, uses, &built);
        tasks_free(built.tasks);
        /* Its own pieces may not line up with the loops that an input has asked for. */
        if (built.to_store == n) built.to_store = NULL;
        const node *cut = built.to_store ? built.to_store : last_resort(&k->notes, n);
        if (fits && (!built.reads_elsewhere || note_of(&k->notes, n->inputs[1])->why_stored)) return;
        if (fits) store_node(p, n->inputs[1], "it overlaps the place that it is written to");
        else if (cut && !note_of(&k->notes, cut)->why_stored)
            store_node(p, cut, built.to_store ? built.why : "one kernel would be too large");
        else call_record_failure(k->call, KN_ERROR_COMPILE, "an expression's indexing is too intricate");
    }
}

static void find_uses(partitioner *p, node *n, use_list *uses) {
    compiler *k = p->compiler;
    uses->count = 0;
    if (node_class(n) == CLASS_OPAQUE)
        for (int i = 0; i < n->input_count; i++) add_load(k, uses, base_of_operand(n->inputs[i]));
    else if (needs_kernel(k, n)) fit_kernel(p, n, uses);
    if (node_class(n) == CLASS_SCATTER) add_load(k, uses, n->inputs[0]);
}

static void count_uses(compiler *k, int place, int sign) {
    decision *own = &k->decisions[place];
    own->first_inlined = place;
    for (const use *u = own->uses.items; u < own->uses.items + own->uses.count; u++) {
        decision *used = &k->decisions[u->place];
        if (u->is_loaded) used->loads += sign;
        if (u->is_loaded || u->place == place) continue;
        used->inlined.evaluations += sign * min_i64(u->evaluations, SHAPE_MAX_ELEMENTS / 64);
        used->inlined.kernels += sign, used->inlined.copies += sign * u->copies;
        own->first_inlined = (int)min_i64(own->first_inlined, u->place);
    }
}

static void refresh_kernels(partitioner *p) {
    compiler *k = p->compiler;
    for (int i = 0; i < p->open_count && k->call->status == KN_OK; i++) {
        const int place = p->open[i];
        decision *own = &k->decisions[place];
        if (own->is_stale) {
            count_uses(k, place, -1);
            find_uses(p, k->graph.nodes[place], &own->uses);
            count_uses(k, place, 1);
            own->is_stale = false, i = -1; /* fitting it may have made others stale */
        } else if (own->first_inlined > p->cursor) {
            memmove(&p->open[i], &p->open[i + 1], (size_t)(--p->open_count - i) * sizeof *p->open), i--;
        }
    }
}

/* Kernels that wait for equally many reductions and calls are likely to be merged, and then share their work.
 */
bool will_merge(const compiler *k, int first, int second) {
    return k->decisions[first].stage == k->decisions[second].stage &&
           k->notes.of[first].turn == k->notes.of[second].turn &&
           can_share_kernel(k, k->graph.nodes[first], k->graph.nodes[first]) &&
           can_share_kernel(k, k->graph.nodes[first], k->graph.nodes[second]);
}

static demand demand_after_merging(const partitioner *p, const node *n) {
    const compiler *k = p->compiler;
    demand total = {0};
    for (int i = 0, leader = -1, members = 0; i < p->open_count; i++) {
        const use_list *uses = &k->decisions[p->open[i]].uses;
        for (const use *u = uses->items; u < uses->items + uses->count; u++) {
            if (u->place != n->place) continue;
            const bool is_shared = n->size == 1 || u->evaluations <= n->size;
            if (leader >= 0 && ++members < NEST_MAX_OUTPUTS && is_shared && will_merge(k, leader, p->open[i]))
                continue;
            leader = p->open[i], members = 0;
            total.evaluations += min_i64(u->evaluations, SHAPE_MAX_ELEMENTS / 64), total.kernels++,
                total.copies += u->copies;
        }
    }
    return total;
}

static void decide(partitioner *p, node *n) {
    compiler *k = p->compiler;
    decision *own = &k->decisions[n->place];
    refresh_kernels(p);
    if (!k->notes.of[n->place].why_stored && own->inlined.kernels &&
        storing_pays(&k->notes, &k->target->prices, n, own->inlined) &&
        storing_pays(&k->notes, &k->target->prices, n, demand_after_merging(p, n))) {
        store_node(p, n, "computing it wherever it is read would cost more");
        refresh_kernels(p);
    }
    own->is_needed = k->notes.of[n->place].why_stored && (own->loads || n->marks & MARKS_OF_OUTPUTS);
    if (!own->is_needed) return;
    find_uses(p, n, &own->uses);
    count_uses(k, n->place, 1);
    p->open[p->open_count++] = n->place;
}

void partition(compiler *k) {
    const int count = k->graph.count;
    k->decisions = compiler_allocate(k, (size_t)count, sizeof(decision));
    store_what_must_be(k);
    partitioner p = {
        .compiler = k, .open = compiler_allocate(k, (size_t)count, sizeof(int)), .must_restart = true};
    while (p.must_restart && k->call->status == KN_OK) {
        p.must_restart = false, p.open_count = 0;
        for (decision *own = k->decisions; own < k->decisions + count; own++)
            *own = (decision){.uses = own->uses, .stage = own->stage};
        for (p.cursor = count - 1; p.cursor >= 0 && k->call->status == KN_OK; p.cursor--)
            decide(&p, k->graph.nodes[p.cursor]);
    }
    free(p.open);
}
