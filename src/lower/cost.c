/* Storing a value, weighed against computing it wherever it is needed. */
#include "lower/cost.h"

#include "base/util.h"

/* Memory beyond what the sources take is charged this many times over, since it may not be there. */
enum { SPRAWL = 16 };

element_cost inlined_cost(notes *all, const costs *prices, const node *n) {
    note *own = attempt_note(all, n);
    if (!note_is_inlined(own)) return (element_cost){1, 1};
    if (own->has_cost) return own->cost;
    const element_cost first = n->primitive->cost ? n->primitive->cost(n, prices) : (element_cost){0};
    int64_t arithmetic = first.arithmetic, code = first.code;
    for (int i = 0; i < n->input_count; i++) {
        const node *input = n->inputs[i];
        const element_cost each = inlined_cost(all, prices, input);
        /* A broadcast input is shared, and is judged on its own. An element needs just one piece. */
        arithmetic += input->size < n->size ? divide_up(each.arithmetic, n->size / max_i64(input->size, 1))
                                            : each.arithmetic;
        code += each.code;
    }
    if (node_class(n) == CLASS_REDUCTION)
        arithmetic = saturating_product(arithmetic, n->inputs[0]->size / n->size);
    own->has_cost = true;
    return own->cost = (element_cost){(int)min_i64(arithmetic, INT32_MAX / 2), (int)min_i64(code, 1 << 20)};
}

/* Each buffer counts once, with the most that one view of it shows. */
static void add_bytes_read(notes *all, const node *n, double *total) {
    note *own = attempt_note(all, n);
    if (own->probes++) return;
    if (note_is_inlined(own)) {
        for (int i = 0; i < n->input_count; i++) add_bytes_read(all, n->inputs[i], total);
        return;
    }
    double size = (double)note_bytes(own);
    for (int i = 0; i < all->touched_count; i++) {
        const note *other = &all->of[all->touched[i]];
        if (other != own && other->storage == own->storage) size -= (double)note_bytes(other);
    }
    *total += size > 0 ? size : 0;
}

bool storing_pays(notes *all, const costs *prices, const node *n, demand wanted) {
    const note *own = note_of(all, n);
    const int64_t size = shape_size(note_shape(own)), repeats = wanted.evaluations - size;
    if (node_is_leaf(n) || node_is_view(n) || repeats < max_i64(size / 2, 1)) return false;
    double bytes_read = 0;
    if (wanted.kernels > 1) {
        attempt_begin(all);
        add_bytes_read(all, n, &bytes_read);
    }
    const element_cost each = inlined_cost(all, prices, n);
    const double recomputing = (double)repeats * (each.arithmetic - 1) +
                               (wanted.kernels - 1) * bytes_read * prices->byte +
                               (double)(wanted.copies - 1) * each.code * prices->code;
    const double moving = (1 + wanted.kernels) * (double)note_bytes(own) * prices->byte;
    return recomputing > moving * (own->is_compact ? 1 : SPRAWL) + prices->launch;
}

int64_t size_as_source(const node *n) {
    if (node_class(n) == CLASS_MEMORY || node_class(n) >= CLASS_PIECEWISE) return n->size;
    return n->input_count ? 0 : min_i64(n->size, GENERATED_FOOTPRINT);
}

/* What two evaluations need, a third is likely to. A node that sprawls has to prove that, and be of moderate
 * size. */
bool keeping_pays(const node *n, bool compact) {
    if (node_is_leaf(n) || node_is_view(n)) return false;
    /* Computing a product in parts costs nothing extra until the parts add up to the whole. */
    if (node_class(n) == CLASS_OPAQUE)
        return n->discarded >= n->size && node_bytes(n) <= memory_room(n->device) / SPRAWL;
    return compact ? n->discarded > n->size / 2 : n->discarded >= 3 * n->size && node_bytes(n) <= 128 << 20;
}
