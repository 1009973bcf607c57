/* Copies the captured graph. Memory becomes inputs, views of views become one view, and equal nodes one node.
 */
#include "passes/compiler.h"

#include "base/cache.h"
#include "base/list.h"
#include "base/util.h"

#include <stdlib.h>

typedef struct simplifier {
    compiler *compiler;
    cache known; /* from a node's description to the node */
    node **inputs;
    int64_t *words;
    size_t input_capacity, word_capacity;
} simplifier;

/* A reshape can hide where a concat's or an update's pieces lie, and they would then be stored. */
static bool is_reshaped_pieces(const node *x) {
    return x->primitive == &reshape_primitive && node_class(beneath_views(x)) == CLASS_PIECEWISE;
}

/* A gradient adds such arrays, one for each part that was taken of a reshape. */
static node *added_before_reshaping(call *c, node *sum) {
    node *a = sum->inputs[0], *b = sum->inputs[1];
    if (!is_reshaped_pieces(b) || a->primitive != &reshape_primitive || !shape_equal(&a->shape, &b->shape) ||
        !shape_equal(&a->inputs[0]->shape, &b->inputs[0]->shape))
        return sum;
    return reshaped(c, applied(c, OP_add, a->inputs[0], b->inputs[0]), &sum->shape);
}

static node *composed(call *c, node *n) {
    if (!n->input_count) return n;
    node *x = n->inputs[0];
    view both;
    if (n->primitive == &view_primitive && x->primitive == &view_primitive &&
        view_of_input(x, 0, &n->view, &both))
        return viewed(c, x->inputs[0], &n->shape, &both);
    if (n->primitive == &reshape_primitive && x->primitive == &reshape_primitive)
        return reshaped(c, x->inputs[0], &n->shape);
    if (n->primitive == &result_primitive && x->primitive == &finished_call_primitive)
        return x->inputs[n->axis];
    return n->primitive == &apply_primitive && n->op == OP_add ? added_before_reshaping(c, n) : n;
}

/* An earlier node with the same value, or else this one. */
static node *merged(simplifier *s, node *n) {
    call *c = s->compiler->call;
    assumptions *assumed = &s->compiler->program->assumed;
    int count = 0;
    if (n->first_parameter >= 0) n->primitive->parameters(n, &count);
    const size_t most = 5 + KN_MAX_DIMS + MOST_DESCRIBED_WORDS + (size_t)(n->input_count + 2 * count) +
                        n->extra_bytes / sizeof(int64_t);
    if (!call_check(c, RESERVE(s->words, s->word_capacity, most))) return NULL;
    int64_t *end = s->words;
    *end++ = (int64_t)(intptr_t)n->primitive, *end++ = n->dtype | n->shape.ndim << 8, *end++ = n->op,
    *end++ = n->axis;
    for (int d = 0; d < n->shape.ndim; d++) *end++ = n->shape.extents[d];
    for (int i = 0; i < n->input_count; i++) *end++ = (int64_t)(intptr_t)n->inputs[i];
    for (int i = n->first_parameter; i < n->first_parameter + count; i++)
        *end++ = (int64_t)assumed->of[i].signature, *end++ = assumed->of[i].value;
    if (n->primitive->describe) end = n->primitive->describe(n, end);
    const size_t size = (size_t)(end - s->words) * sizeof *end;
    node *earlier = cache_find(&s->known, s->words, size);
    if (!earlier) return call_check(c, cache_add(&s->known, s->words, size, n)) ? n : NULL;
    for (int i = 0; earlier != n && i < count; i++)
        assume_equal(assumed, n->first_parameter + i, earlier->first_parameter + i);
    return earlier;
}

static node *copied(simplifier *s, const node *old, const captured *facts) {
    call *c = s->compiler->call;
    if (!call_check(c, RESERVE(s->inputs, s->input_capacity, (size_t)old->input_count + 1))) return NULL;
    for (int i = 0; i < old->input_count; i++) s->inputs[i] = s->compiler->image[old->inputs[i]->place];
    const bool is_located = facts->flags & IS_LOCATED;
    node *n = is_located ? node_input(old, facts->input, &facts->layout) : node_like(old, s->inputs);
    if (n) n->first_parameter = facts->first_parameter; /* at once, or it would own what the original does */
    if (!(n = call_hold(c, n))) return NULL;
    if (is_located)
        n->marks = (facts->flags & IS_MISALIGNED ? MARK_MISALIGNED : 0) |
                   (facts->flags & IS_HUGE ? MARK_HUGE : 0) |
                   (old->size != beneath_views(old)->size ? MARK_IS_PART : 0);
    if (n->primitive == &copy_primitive) {
        n->marks = MARK_COPY;
        return n;
    }
    /* A reshape that is asked for can take over its input's memory only if nothing reads past it. */
    const node *x = old->input_count ? old->inputs[0] : NULL;
    if (!x || x->primitive != &reshape_primitive || !(s->compiler->source->facts[x->place].flags & IS_ROOT))
        n = composed(c, n);
    return n ? merged(s, n) : NULL;
}

static void mark_outputs(compiler *k) {
    for (int i = 0; i < k->source->graph.count && k->call->status == KN_OK; i++) {
        const unsigned flags = k->source->facts[i].flags;
        const node *old = k->source->graph.nodes[i];
        const unsigned marks = (flags & IS_ROOT ? MARK_ASKED_FOR : 0) | (flags & IS_HELD ? MARK_HELD : 0);
        if (flags & IS_WORTH_KEEPING && node_class(k->image[i]) != CLASS_MEMORY)
            k->image[i]->marks |= MARK_NEEDED_AGAIN;
        if (!marks || node_is_stored(old)) continue;
        /* A view is stored only to let go of a much larger array. One of a present value may yet be written
         * through. */
        const node *base = beneath_views(old);
        if (node_is_view(old) && k->source->goal == ADVANCE &&
            (k->source->facts[base->place].flags & HAS_HANDLE || old->size > base->size / 2)) {
            if (node_class(k->image[i]) == CLASS_MEMORY) continue;
            k->image[i]->marks |= MARK_ASKED_FOR;
            /* Left pending, its base would keep all the loop's earlier turns, to be computed again. */
            if (!node_is_leaf(base)) k->image[base->place]->marks |= marks & MARK_HELD;
        } else if (node_class(k->image[i]) == CLASS_MEMORY) {
            k->image[i] = stored_copy(k, k->image[i], marks);
        } else {
            k->image[i]->marks |= marks;
        }
    }
}

void simplify(compiler *k) {
    const graph *source = &k->source->graph;
    simplifier s = {.compiler = k};
    k->image = compiler_allocate(k, (size_t)source->count, sizeof(node *));
    for (int i = 0; i < source->count && k->call->status == KN_OK; i++) {
        node *n = k->image[i] = copied(&s, source->nodes[i], &k->source->facts[i]);
        if (n && n->serial > source->nodes[i]->serial) n->serial = source->nodes[i]->serial;
    }
    while (cache_evict(&s.known)) {
    }
    free(s.inputs), free(s.words);
    mark_outputs(k);
    list_graph(k);
}
