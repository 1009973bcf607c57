/* Tells people what a task does. */
#include "passes/compiler.h"

#include "base/util.h"

#include <math.h>

static const char *short_name(const node *n) {
    if (n->primitive == &apply_primitive)
        return n->op == OP_cast && n->dtype == n->inputs[0]->dtype ? NULL : op_table[n->op].name;
    if (node_class(n) == CLASS_REDUCTION) return fold_name(n->op);
    return node_is_view(n) || n->primitive == &constant_primitive ? NULL : n->primitive->name;
}

/* Each name once, in the order of the graph, with how many nodes have it. */
static void add_fused(const compiler *k, const use_list *uses, text *out) {
    enum { MOST_NAMES = 128 };
    struct {
        const char *name;
        int count, first;
    } names[MOST_NAMES];
    int count = 0;
    for (const use *u = uses->items; u < uses->items + uses->count; u++) {
        const char *name = u->is_loaded ? NULL : short_name(k->graph.nodes[u->place]);
        int i = 0;
        while (name && i < count && names[i].name != name) i++;
        if (!name || i == MOST_NAMES) continue;
        if (i == count) names[count].name = name, names[count].count = 0, names[count++].first = u->place;
        names[i].count++, names[i].first = (int)min_i64(names[i].first, u->place);
    }
    if (!count) text_add(out, "copy");
    for (int left = count; left; left--) {
        int next = 0;
        for (int i = 1; i < left; i++) next = names[i].first < names[next].first ? i : next;
        text_add(out, "%s%s", left < count ? ", " : "", names[next].name);
        if (names[next].count > 1) text_add(out, " (%d)", names[next].count);
        names[next] = names[left - 1];
    }
}

/* The views of one array that are read add up, but to no more than the array. */
static double bytes_read(const compiler *k, const use_list *uses) {
    double total = 0;
    for (const use *u = uses->items; u < uses->items + uses->count; u++) {
        const int which = k->notes.of[u->place].storage;
        if (!u->is_loaded || which == NO_STORAGE) continue;
        double unread = (double)(which < k->source->input_count ? k->source->inputs[which]->memory.size
                                                                : k->storages[which].bytes);
        for (const use *earlier = uses->items; earlier < u; earlier++)
            if (earlier->is_loaded && k->notes.of[earlier->place].storage == which)
                unread -= (double)note_bytes(&k->notes.of[earlier->place]);
        total += fmax(0, fmin(unread, (double)note_bytes(&k->notes.of[u->place])));
    }
    return total;
}

void report_task(const compiler *k, node *const *outputs, int count, const use_list *uses,
                 const task *tasks) {
    if (!tasks) return;
    text *out = k->wanted.tasks;
    const int first = k->program->task_count + 1;
    int launches = 0, nests = 0;
    for (const task *t = tasks; t; t = t->next, launches++)
        for (const nest *n = t->kernel.nest; n; n = nest_next(n)) nests++;
    if (launches > 1) text_add(out, "%d to %d. kernels: ", first, first + launches - 1);
    else text_add(out, "%d. %s: ", first, tasks->callee ? "call" : "kernel");
    if (tasks->callee) text_add(out, "%s", tasks->callee->name);
    else add_fused(k, uses, out);
    if (nests > 1) text_add(out, "; in %d nests", nests);
    const nest *first_nest = tasks->kernel.nest;
    for (int axis = 0; first_nest && axis < first_nest->tiled_axis_count; axis++)
        text_add(out, "%s%d", axis ? " by " : "; on tiles of ", tile_core(&first_nest->tiled_axes[axis]));
    text_add(out, "\n   reads ");
    text_add_bytes(out, bytes_read(k, uses));
    for (int i = 0; i < count; i++) {
        const note *own = note_of(&k->notes, outputs[i]);
        const call_attributes *a = tasks->callee ? attributes_of_call(outputs[i]) : NULL;
        for (int j = 0; j < (a ? a->result_count : 1); j++) {
            const storage *s = &k->storages[own->storage + j];
            text_add(out, "\n   stores %s %s", kn_dtype_name(a ? a->results[j].dtype : own->node->dtype),
                     SHAPE_TEXT(a ? &a->results[j].shape : note_shape(own)));
            text_add(out, ", ");
            text_add_bytes(out, (double)s->bytes);
            text_add(out, "%s: %s", s->memory != own->storage + j ? ", in place" : "", own->why_stored);
        }
    }
    text_add(out, "\n");
}
