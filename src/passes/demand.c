/* Passes what is needed of each node down to its inputs. */
#include "passes/demand.h"

#include "base/util.h"
#include "lower/notes.h"
#include "primitives/primitives.h"

/* How many elements of an input each element of a node needs. */
static int64_t fan_in(const node *n, int input) {
    int64_t count = 1;
    for (int d = 0; node_class(n) != CLASS_GATHER && d < n->inputs[input]->shape.ndim; d++)
        if (node_axis_map(n, input, d).is_free) count *= n->inputs[input]->shape.extents[d];
    return count;
}

/* Elementwise consumers of one node need the same elements of it, more often than not. */
static int64_t joined(const node *user, int64_t so_far, int64_t more, int64_t most) {
    more = min_i64(more, most);
    return user->primitive == &apply_primitive ? max_i64(so_far, more)
                                               : so_far + min_i64(more, most - so_far);
}

/* The reach tells that one row of `x - max(x, axis=1)` needs one maximum, and not one for each element. */
static void pass_need(const node *n, int which, need *needs) {
    const node *x = n->inputs[which];
    const need *user = &needs[n->place];
    need *input = &needs[x->place];
    const int64_t count = saturating_product(user->elements, fan_in(n, which));
    int64_t volume = 1;
    for (int d = 0; d < x->shape.ndim; d++) {
        const axis_map m = node_axis_map(n, which, d);
        const int64_t reach = min_i64(!axis_map_is_affine(m) ? count
                                      : m.axes               ? user->reach[__builtin_ctz(m.axes)]
                                                             : 1,
                                      x->shape.extents[d]);
        input->reach[d] = joined(n, input->reach[d], reach, x->shape.extents[d]);
        volume = saturating_product(volume, reach);
    }
    input->elements = joined(n, input->elements, min_i64(count, volume), x->size);
}

bool estimate_needs(const graph *g, need *needs) {
    for (int i = g->count - 1; i >= 0; i--) {
        const node *n = g->nodes[i];
        if (n->marks & MARKS_OF_WHOLE) {
            needs[i].elements = n->size;
            memcpy(needs[i].reach, n->shape.extents, (size_t)n->shape.ndim * sizeof(int64_t));
        }
        for (int j = 0; j < n->input_count; j++) pass_need(n, j, needs);
    }
    bool has_sparing = false;
    for (int i = 0; i < g->count; i++) {
        const node *n = g->nodes[i];
        if (n->primitive == &product_primitive)
            has_sparing |= needs[i].is_sparing = needs[i].elements <= n->size / 2;
        else if (needs[i].elements < n->size && node_class(n) < CLASS_SCATTER)
            for (int j = 0; j < n->input_count; j++)
                needs[i].is_sparing |= needs[n->inputs[j]->place].is_sparing;
    }
    return has_sparing;
}
