/* Capture runs at every evaluation, so it makes no nodes and visits each one twice. */
#include "passes/capture.h"

#include "base/list.h"
#include "base/util.h"
#include "graph/layout.h"
#include "graph/recorder.h"
#include "lower/cost.h"
#include "primitives/primitives.h"

#include <stdlib.h>

enum { MOST_HOLDERS = 1 << 14, KEY_WORDS_PER_NODE = 3 + KN_MAX_DIMS + MOST_DESCRIBED_WORDS };

const primitive lost_primitive = {.name = "lost", .fuses_as = CLASS_MEMORY};

/* Whether the nodes from `first` on share work, or memory that no handle has, with those before. */
static bool is_connected(const graph *g, int first) {
    for (int i = first; i < g->count; i++) {
        for (int j = 0; j < g->nodes[i]->input_count; j++) {
            const node *x = g->nodes[i]->inputs[j];
            if (x->place < first && (node_is_stored(x) ? !x->handles : !node_is_leaf(x))) return true;
        }
    }
    return false;
}

/* A loop's other state, and what it saves at each turn, need not lie beneath its newest node. */
static kn_status add_holders(graph *g, kn_device *device, holder_list *holders) {
    uint64_t oldest = UINT64_MAX;
    for (int i = 0; i < g->count; i++)
        if (!node_is_leaf(g->nodes[i]) && g->nodes[i]->serial < oldest) oldest = g->nodes[i]->serial;
    TRY(holders_list(device, oldest, MOST_HOLDERS, holders));
    for (const holder *h = holders->items; h < holders->items + holders->count; h++) {
        const int first = g->count;
        if (h->is_firm) TRY(graph_add(g, h->node));
        if (!is_connected(g, first)) graph_truncate(g, first);
    }
    return KN_OK;
}

static kn_status add_input(capture *out, const node *n, captured *facts) {
    buffer *b = n->buffer;
    if (b->listing != out->graph.number) {
        TRY(RESERVE(out->inputs, out->input_capacity, (size_t)out->input_count + 1));
        b->listing = out->graph.number, b->place = out->input_count;
        out->inputs[out->input_count++] = b;
    }
    facts->input = b->place;
    if (!buffer_is_aligned(b)) facts->flags |= IS_MISALIGNED;
    if (b->memory.size > INT32_MAX / 4 * (size_t)dtype_bytes(n->dtype)) facts->flags |= IS_HUGE;
    if (out->goal != RECORD && !n->handles && b->capacity && !b->shares && buffer_has_one_holder(b) &&
        !n->layout.offset && b->memory.size == node_bytes(n) && layout_is_dense(&n->layout, &n->shape))
        facts->flags |= IS_EXCLUSIVE;
    return KN_OK;
}

/* It has no buffer until a replay gives it one, row-major and aligned. */
static kn_status add_stand_in(capture *out, const node *n, captured *facts) {
    TRY(RESERVE(out->inputs, out->input_capacity, (size_t)out->input_count + 1));
    facts->flags =
        IS_LOCATED | (n->is_overwritable ? IS_EXCLUSIVE : 0) | (n->size > INT32_MAX / 4 ? IS_HUGE : 0);
    facts->layout = dense_layout(&n->shape), facts->input = out->input_count;
    out->inputs[out->input_count++] = NULL;
    return KN_OK;
}

static kn_status locate(capture *out, const node *n, captured *facts) {
    if (n->primitive == &lost_primitive)
        return FAIL(KN_ERROR_MEMORY, "an evaluation that failed has overwritten what this is computed from");
    if (n->primitive == &stand_in_primitive) return add_stand_in(out, n, facts);
    if (node_class(n) == CLASS_MEMORY) {
        facts->flags |= IS_LOCATED, facts->layout = n->layout, facts->input = -1;
        return node_is_stored(n) ? add_input(out, n, facts) : KN_OK;
    }
    const captured *source = node_is_view(n) ? &out->facts[n->inputs[0]->place] : NULL;
    if (!source || !(source->flags & IS_LOCATED)) return KN_OK;
    facts->layout = source->layout, facts->input = source->input;
    if (layout_through(n, &facts->layout))
        facts->flags |= source->flags & (IS_LOCATED | IS_MISALIGNED | IS_HUGE);
    return KN_OK;
}

/* A write is kept as soon as anything needs it, since that is what it was made for. */
static bool is_worth_keeping(const capture *out, const node *n, const captured *facts) {
    if (out->goal == RECORD) return false;
    if (n->primitive == &update_primitive && n->handles && out->goal != ADVANCE) return true;
    return n->discarded && out->goal != STORE_ROOTS_FRUGALLY &&
           keeping_pays(n, is_compact(n->size, facts->largest_source));
}

static kn_status note_facts(capture *out, const node *n, captured *facts) {
    facts->largest_source = size_as_source(n);
    for (int i = 0; i < n->input_count; i++)
        facts->largest_source =
            max_i64(facts->largest_source, out->facts[n->inputs[i]->place].largest_source);
    if (node_class(n) == CLASS_GENERATED) return KN_OK;
    if (out->goal != RECORD && n->references > facts->uses)
        facts->flags |= IS_REFERENCED | (n->handles ? HAS_HANDLE : 0);
    if (is_worth_keeping(out, n, facts)) facts->flags |= IS_WORTH_KEEPING;
    return locate(out, n, facts);
}

static kn_status add_parameters(capture *out, const node *n, captured *facts) {
    int count = 1;
    const int64_t *words = facts->flags & IS_LOCATED  ? &facts->layout.offset
                           : n->primitive->parameters ? n->primitive->parameters(n, &count)
                                                      : NULL;
    facts->first_parameter = words ? out->parameter_count : -1;
    if (!words) return KN_OK;
    TRY(RESERVE(out->parameters, out->parameter_capacity, (size_t)(out->parameter_count + count)));
    for (int i = 0; i < count; i++) out->parameters[out->parameter_count++] = words[i];
    return KN_OK;
}

static kn_status add_to_key(capture *out, const node *n, const captured *facts) {
    const size_t most = KEY_WORDS_PER_NODE + (size_t)n->input_count + n->extra_bytes / sizeof(int64_t);
    TRY(RESERVE(out->key, out->key_capacity, out->key_length + most));
    int64_t *key = out->key + out->key_length;
    const int64_t small[] = {n->dtype, n->shape.ndim, n->fast_axis + 1, n->op, n->axis};
    *key++ = (int64_t)(intptr_t)n->primitive;
    *key = facts->flags;
    for (int i = 0; i < LENGTH(small); i++) *key = *key << 8 | small[i];
    key++;
    for (int d = 0; d < n->shape.ndim; d++) *key++ = n->shape.extents[d];
    for (int i = 0; i < n->input_count; i++) *key++ = (int64_t)n->input_count << 32 | n->inputs[i]->place;
    if (facts->flags & IS_LOCATED) {
        *key++ = facts->input;
        for (int d = 0; d < n->shape.ndim; d++)
            *key++ = n->shape.extents[d] > 1 ? facts->layout.strides[d] : 0;
    } else if (n->primitive->describe) {
        key = n->primitive->describe(n, key);
    }
    out->key_length = (size_t)(key - out->key);
    return KN_OK;
}

static kn_status describe_graph(capture *out, request r, const holder_list *holders) {
    const graph *g = &out->graph;
    TRY(RESERVE(out->facts, out->fact_capacity, (size_t)g->count));
    for (int i = 0; i < g->count; i++) {
        out->facts[i].flags = 0, out->facts[i].uses = 0;
        for (int j = 0; j < g->nodes[i]->input_count; j++) out->facts[g->nodes[i]->inputs[j]->place].uses++;
    }
    for (int i = 0; i < r.count; i++) out->facts[r.roots[i]->place].flags |= IS_ROOT;
    for (const holder *h = holders->items; h < holders->items + holders->count; h++)
        if (h->is_firm && graph_has(g, h->node)) out->facts[h->node->place].flags |= IS_HELD;
    TRY(RESERVE(out->key, out->key_capacity, 1));
    out->key[0] = r.goal == ADVANCE, out->key_length = 1;
    out->parameter_count = out->input_count = 0;
    for (int i = 0; i < g->count; i++) {
        TRY(note_facts(out, g->nodes[i], &out->facts[i]));
        TRY(add_parameters(out, g->nodes[i], &out->facts[i]));
        TRY(add_to_key(out, g->nodes[i], &out->facts[i]));
    }
    return KN_OK;
}

kn_status capture_graph(capture *out, request r, holder_list *holders) {
    out->goal = r.goal, out->wants_small_turns = false;
    graph_begin(&out->graph);
    for (int i = 0; i < r.count; i++) TRY(graph_add(&out->graph, r.roots[i]));
    if (r.goal == ADVANCE) TRY(add_holders(&out->graph, r.roots[0]->device, holders));
    return describe_graph(out, r, holders);
}

void capture_free(capture *out) {
    graph_free(&out->graph);
    free(out->facts), free(out->key), free(out->parameters), free(out->inputs);
}
