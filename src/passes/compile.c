/* The order of the passes, and what they share. */
#include "passes/compiler.h"

#include "base/util.h"

#include <stdlib.h>

workspace *workspace_new(void) {
    workspace *w = calloc(1, sizeof *w + sequencer_bytes());
    if (w) w->sequencer = (sequencer *)(w + 1);
    return w;
}

void *compiler_allocate(compiler *k, size_t count, size_t size) {
    void *items = k->call->status == KN_OK ? calloc(count + 1, size) : NULL;
    if (!items) call_record_failure(k->call, KN_ERROR_MEMORY, "out of host memory");
    return items;
}

void list_graph(compiler *k) {
    const int count = k->source->graph.count;
    graph_begin(&k->graph);
    for (int i = 0; i < count && k->call->status == KN_OK; i++)
        if (k->image[i] && k->image[i]->marks & MARKS_OF_OUTPUTS)
            call_check(k->call, graph_add(&k->graph, k->image[i]));
    if (k->call->status != KN_OK) return;
    for (int i = 0; i < count; i++)
        if (k->image[i] && !graph_has(&k->graph, k->image[i])) k->image[i] = NULL;
    graph_sort_by_serial(&k->graph);
}

static node *on_new_inputs(compiler *k, node *old, node *const *replacements) {
    bool is_same = true;
    for (int i = 0; i < old->input_count; i++)
        is_same &= replacements[old->inputs[i]->place] == old->inputs[i];
    if (is_same) return old;
    node **inputs = compiler_allocate(k, (size_t)old->input_count, sizeof(node *));
    for (int i = 0; inputs && i < old->input_count; i++) inputs[i] = replacements[old->inputs[i]->place];
    node *n = inputs ? call_hold(k->call, node_like(old, inputs)) : NULL;
    free(inputs);
    return n;
}

void rewrite_graph(compiler *k, rewrite_rule *rule, void *context) {
    const graph *g = &k->graph;
    node **replacements = compiler_allocate(k, (size_t)g->count, sizeof(node *));
    for (int i = 0; i < g->count && k->call->status == KN_OK; i++) {
        node *old = g->nodes[i], *n = on_new_inputs(k, old, replacements);
        if (!n || !(n = replacements[i] = rule(k, n, old, context))) break;
        n->marks |= old->marks;
        if (n->serial > old->serial) n->serial = old->serial;
    }
    for (int i = 0; i < k->source->graph.count && k->call->status == KN_OK; i++)
        if (k->image[i]) k->image[i] = replacements[k->image[i]->place];
    free(replacements);
    list_graph(k);
}

node *stored_copy(compiler *k, node *x, unsigned marks) {
    node *n = x && k->call->status == KN_OK ? call_hold(k->call, node_copy(x)) : NULL;
    if (n) n->marks = MARK_COPY | marks;
    /* An operand's copy is left to be dated back to its consumer. */
    if (n && !(marks & MARK_OPERAND)) n->serial = x->serial;
    return n;
}

/* Of the nodes that are worth keeping, those nearest to the outputs make the others needless. */
static void keep_repeated_work(compiler *k) {
    bool *is_reached = compiler_allocate(k, (size_t)k->graph.count, sizeof(bool));
    for (int i = k->graph.count - 1; is_reached && i >= 0; i--) {
        node *n = k->graph.nodes[i];
        if (!is_reached[i] && !(n->marks & MARKS_OF_OUTPUTS)) n->marks &= ~(unsigned)MARK_NEEDED_AGAIN;
        else if (!(n->marks & MARK_NEEDED_AGAIN))
            for (int j = 0; j < n->input_count; j++) is_reached[n->inputs[j]->place] = true;
    }
    free(is_reached);
}

static void begin_notes(compiler *k) {
    const graph *g = &k->graph;
    if (!call_check(k->call, graph_verify(g))) return;
    k->notes.of = compiler_allocate(k, (size_t)g->count, sizeof(note));
    k->notes.touched = compiler_allocate(k, (size_t)g->count, sizeof(int));
    int64_t *largest_source = compiler_allocate(k, (size_t)g->count, sizeof(int64_t));
    k->storage_count = k->source->input_count;
    for (int i = 0, turn = 0; largest_source && i < g->count; i++) {
        node *n = g->nodes[i];
        while (turn < k->turn_count && n->serial > k->turn_ends[turn]) turn++;
        largest_source[i] = size_as_source(n);
        for (int j = 0; j < n->input_count; j++)
            largest_source[i] = max_i64(largest_source[i], largest_source[n->inputs[j]->place]);
        note *own = &k->notes.of[i];
        *own = (note){.node = n, .turn = turn, .is_compact = is_compact(n->size, largest_source[i])};
        if (n->primitive == &input_primitive) own->storage = n->axis;
        else if (n->primitive == &result_primitive)
            own->storage = note_of(&k->notes, n->inputs[0])->storage + n->axis;
        else
            own->storage = k->storage_count,
            k->storage_count += n->primitive == &call_primitive ? attributes_of_call(n)->result_count : 1;
    }
    free(largest_source);
    for (int i = 0; k->wanted.graph && i < g->count; i++)
        node_print(g->nodes[i], k->wanted.graph), text_add(k->wanted.graph, "\n");
}

kn_status compile(workspace *w, const capture *source, assumptions assumed, reports wanted, program **out) {
    static void (*const passes[])(compiler *) = {
        simplify,         separate_turns,     keep_repeated_work, narrow_products,
        fuse_attention,   lower_contractions, cut_into_panels,    pad_products,
        choose_libraries, place_operands,     begin_notes,        find_required_regions,
        partition,        find_outliving,     schedule_tasks,     assign_memory};
    BEGIN_CALL(NULL, "compile");
    kn_device *device = source->graph.nodes[0]->device;
    compiler k = {.call = c,
                  .device = device,
                  .target = target_of(device),
                  .workspace = w,
                  .source = source,
                  .wanted = wanted};
    w->lowering.notes = &k.notes, w->lowering.prices = &k.target->prices;
    program *p = k.program = compiler_allocate(&k, 0, sizeof *p);
    if (p)
        p->assumed = assumed,
        p->discarded = compiler_allocate(&k, (size_t)source->graph.count, sizeof(int64_t));
    else free(assumed.of);
    for (int i = 0; i < LENGTH(passes) && c->status == KN_OK; i++) passes[i](&k);
    if (c->status == KN_OK) call_check(c, program_verify(p));

    for (int i = 0; k.decisions && i < k.graph.count; i++) free(k.decisions[i].uses.items);
    free(k.image), free(k.turn_ends), free(k.notes.of), free(k.notes.touched), free(k.required);
    free(k.decisions), free(k.storages), free(k.input_bytes);
    graph_free(&k.graph);
    w->lowering.notes = NULL;
    if (c->status == KN_OK) *out = p;
    else program_free(p);
    return call_end_locked(c);
}
