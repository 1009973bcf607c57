/* Listing a graph without recursion, printing it and checking it. */
#include "graph/graph.h"

#include "base/error.h"
#include "base/list.h"
#include "base/util.h"

#include <stdlib.h>

typedef struct visit {
    node *node;
    int next_input;
} visit;

void graph_begin(graph *g) {
    static _Atomic uint64_t listings;
    g->number = ++listings;
    g->count = 0;
}

void graph_free(graph *g) {
    free(g->nodes), free(g->stack);
    *g = (graph){0};
}

kn_status graph_add(graph *g, node *root) {
    size_t height = 0;
    for (node *next = graph_has(g, root) ? NULL : root; next || height;) {
        if (next) {
            TRY(RESERVE(g->stack, g->stack_capacity, height + 1));
            g->stack[height++] = (visit){next, 0};
        }
        visit *top = &g->stack[height - 1];
        node *n = top->node;
        while (top->next_input < n->input_count && graph_has(g, n->inputs[top->next_input]))
            top->next_input++;
        next = top->next_input < n->input_count ? n->inputs[top->next_input] : NULL;
        if (next) continue;
        TRY(RESERVE(g->nodes, g->capacity, (size_t)g->count + 1));
        n->listing = g->number, n->place = g->count;
        g->nodes[g->count++] = n;
        height--;
    }
    return KN_OK;
}

void graph_truncate(graph *g, int count) {
    while (g->count > count) g->nodes[--g->count]->listing = 0;
}

int graph_count(const graph *g, const primitive *kind) {
    int count = 0;
    for (int i = 0; i < g->count; i++) count += g->nodes[i]->primitive == kind;
    return count;
}

static int compare_serials(const void *first, const void *second) {
    const node *a = *(node *const *)first, *b = *(node *const *)second;
    return a->serial != b->serial ? (a->serial > b->serial) - (a->serial < b->serial) : a->place - b->place;
}

void graph_sort_by_serial(graph *g) {
    for (int i = g->count - 1; i >= 0; i--) {
        const node *n = g->nodes[i];
        for (int j = 0; j < n->input_count; j++)
            if (n->inputs[j]->serial > n->serial) n->inputs[j]->serial = n->serial;
    }
    if (g->count) qsort(g->nodes, (size_t)g->count, sizeof(node *), compare_serials);
    for (int i = 0; i < g->count; i++) g->nodes[i]->place = i;
}

void node_print(const node *n, text *out) {
    text_add(out, "%%%d = ", n->place);
    if (n->primitive->print) n->primitive->print(n, out);
    else text_add(out, "%s", n->primitive->name);
    for (int i = 0; i < n->input_count; i++) text_add(out, "%s%%%d", i ? ", " : "(", n->inputs[i]->place);
    text_add(out, "%s: %s %s", n->input_count ? ")" : "", kn_dtype_name(n->dtype), SHAPE_TEXT(&n->shape));
}

static bool stays_within_input(const node *n, int input, int axis) {
    const axis_map m = node_axis_map(n, input, axis);
    if (m.axes >> n->shape.ndim) return false;
    if (!axis_map_is_affine(m) || node_class(n) == CLASS_PIECEWISE || !n->size) return true;
    const int64_t last = m.start + (m.axes ? m.step * (n->shape.extents[__builtin_ctz(m.axes)] - 1) : 0);
    return min_i64(m.start, last) >= 0 && max_i64(m.start, last) < n->inputs[input]->shape.extents[axis];
}

kn_status graph_verify(const graph *g) {
    for (int i = 0; i < g->count; i++) {
        const node *n = g->nodes[i];
        for (int j = 0; j < n->input_count; j++) {
            const node *x = n->inputs[j];
            bool is_sound = graph_has(g, x) && x->place < i && x->device == n->device;
            for (int d = 0; is_sound && d < x->shape.ndim; d++) is_sound = stays_within_input(n, j, d);
            if (!is_sound)
                return FAIL(KN_ERROR_COMPILE, "internal error: input %d of %%%d, a %s, does not fit it", j, i,
                            n->primitive->name);
        }
    }
    return KN_OK;
}
