/* Closing, applying and comparing functions. */
#include "function/function.h"

#include "base/util.h"
#include "function/operation.h"
#include "graph/recorder.h"
#include "primitives/call.h"
#include "primitives/primitives.h"

#include <stdlib.h>
#include <string.h>

static void destroy(attachment *a) {
    function *f = (function *)a;
    call_end_locked(&f->owner);
    free(f);
}

void body_start(call *c, body_tracer *t, kn_device *device, const uint64_t *key) {
    tracer_start(&t->tracer, FOR_BODY);
    t->device = device, t->first_serial = device->latest_serial + 1;
    if (key) call_check(c, key_notes_add(&t->tracer.keys, (key_note){.bits = *key}));
}

/* Threads race for serials, so those alone could mistake an outer tracer's argument for the body's work. */
static bool is_in_body(const node *n, const void *context) {
    const body_tracer *t = context;
    if (n->primitive == &argument_primitive)
        return n->input_count && attributes_of_argument(n)->epoch >= t->tracer.epoch;
    if (n->primitive == &outcome_primitive) return is_in_body(n->inputs[0], t);
    if (n->taints & READS_ARGUMENT) return n->serial >= t->first_serial;
    if (n->device != t->device || n->serial < t->first_serial) return false;
    if (n->primitive == &result_primitive)
        return n->inputs[0]->primitive == &call_primitive && is_in_body(n->inputs[0], t);
    return node_class(n) != CLASS_MEMORY || n->primitive == &blank_primitive;
}

static bool is_no_parameter(const node *n, const void *unused) {
    (void)unused;
    return n->primitive != &argument_primitive;
}

static void find_key_uses(function *f) {
    const subgraph *g = &f->graph;
    for (int pass = 0; pass < 2 && f->owner.status == KN_OK; pass++) {
        if (pass && !(f->key_uses = CALL_ALLOCATE(&f->owner, f->key_use_count, key_use))) return;
        f->key_use_count = 0;
        for (int i = g->leaf_count, count = 0; i < g->count; i++, count = 0) {
            const node *n = g->members[i].node;
            const int64_t *words = n->primitive->parameters ? n->primitive->parameters(n, &count) : NULL;
            for (int word = 0, key = 0; word < count; word++) {
                if ((key = key_notes_find(&f->keys, (uint64_t)words[word])) < 0) continue;
                if (pass) f->key_uses[f->key_use_count] = (key_use){i, word, key};
                f->key_use_count++;
            }
        }
    }
}

static void copy_body(function *f, const subgraph *traced, const key_notes *keys) {
    call *c = &f->owner;
    node **parameters = CALL_ALLOCATE(c, traced->leaf_count, node *),
         **results = CALL_ALLOCATE(c, traced->root_count, node *);
    for (int i = 0; i < traced->leaf_count && c->status == KN_OK; i++)
        parameters[i] = call_hold(c, node_argument(traced->members[i].node, false));
    if (c->status != KN_OK ||
        !substitute(c, &(substitution){.graph = traced, .leaves = parameters}, results) ||
        !list_subgraph(c,
                       &(subgraph_request){traced->leaf_count, traced->root_count, parameters, results,
                                           is_no_parameter, NULL},
                       &f->graph) ||
        !(f->keys.of = CALL_ALLOCATE(c, keys->count, key_note)))
        return;
    for (; f->keys.count < keys->count; f->keys.count++) f->keys.of[f->keys.count] = keys->of[f->keys.count];
    find_key_uses(f);
    f->size = f->graph.count;
    for (const member *m = f->graph.members; m < f->graph.members + f->graph.count; m++)
        if (m->node->primitive == &operation_primitive)
            f->size = min_i64(f->size + application_of(m->node).extra_size, SHAPE_MAX_ELEMENTS);
}

/* What does not depend on an argument is an ordinary node, which any thread may evaluate but for the lock. */
bool body_close(call *c, const body_tracer *t, int count, node *const *results, closure *out) {
    function *f = c->status == KN_OK && call_check(c, t->tracer.status) ? calloc(1, sizeof *f) : NULL;
    if (!f) return REFUSE(c, KN_ERROR_MEMORY, "out of host memory");
    f->attachment = (attachment){.references = 1, .destroy = destroy};
    call_begin(&f->owner, NULL, c->name);
    if (!call_keep(c, &f->attachment)) return false;
    const int own = (int)t->tracer.argument_count;
    subgraph traced;
    device_lock(t->device);
    if (list_subgraph(c, &(subgraph_request){own, count, t->tracer.arguments, results, is_in_body, t},
                      &traced)) {
        *out = (closure){f, CALL_ALLOCATE(c, traced.leaf_count - own, node *), traced.leaf_count - own};
        for (int i = 0; i < out->captured_count && c->status == KN_OK; i++)
            out->captured[i] = call_hold(c, node_retain(traced.members[own + i].node));
        copy_body(f, &traced, &t->tracer.keys);
    }
    device_unlock(t->device);
    if (c->status == KN_OK) c->status = f->owner.status;
    return c->status == KN_OK;
}

bool traced_body(call *c, body_builder *build, const void *context, kn_device *device, int count,
                 node *const *examples, int result_count, closure *out) {
    const uint64_t key = unlikely_key();
    node **results = CALL_ALLOCATE(c, result_count, node *);
    body_tracer t;
    body_start(c, &t, device, &key);
    for (int i = 0; i < count && c->status == KN_OK; i++)
        if (!tracer_argument(&t.tracer, examples[i], false)) call_check(c, error_status());
    if (c->status == KN_OK) build(c, context, t.tracer.arguments, key, results);
    body_close(c, &t, result_count, results, out);
    tracer_stop(&t.tracer), tracer_free(&t.tracer);
    return c->status == KN_OK;
}

/* Whoever traces or records the caller is told of each key, as if the function's own code had derived it. */
bool function_apply(call *c, const function *f, node *const *values, uint64_t key, node **results) {
    const size_t count = f->key_use_count ? f->keys.count : 0;
    uint64_t *keys = CALL_ALLOCATE(c, count, uint64_t);
    for (size_t i = 0; keys && i < count; i++) {
        const key_note *note = &f->keys.of[i];
        keys[i] = i ? noted_key(note->derive, keys[note->parent], note->number, note->domain) : key;
    }
    return substitute(c, &(substitution){&f->graph, values, f->key_uses, f->key_use_count, keys, false},
                      results);
}

static bool have_same_type(const node *a, const node *b) {
    return a->primitive == b->primitive && a->device == b->device && a->dtype == b->dtype &&
           a->is_weak == b->is_weak && shape_equal(&a->shape, &b->shape) && a->fast_axis == b->fast_axis &&
           a->run == b->run && a->footprint == b->footprint && a->span == b->span;
}

static bool have_same_attributes(const node *a, const node *b) {
    if (a->op != b->op || a->axis != b->axis || a->input_count != b->input_count ||
        a->extra_bytes != b->extra_bytes)
        return false;
    if (a->primitive == &operation_primitive) {
        const application p = application_of(a), q = application_of(b);
        return p.operation == q.operation && p.constant_count == q.constant_count &&
               (p.attachment == q.attachment ||
                (p.operation->is_same && p.operation->is_same(p.attachment, q.attachment)));
    }
    enum { ROOM = MOST_DESCRIBED_WORDS + MOST_CALL_OPERANDS * (KN_MAX_DIMS + 1) };
    int64_t first[ROOM], second[ROOM];
    if (!a->primitive->describe) return true;
    const ptrdiff_t count = a->primitive->describe(a, first) - first;
    return b->primitive->describe(b, second) - second == count &&
           !memcmp(first, second, (size_t)count * sizeof(int64_t));
}

/* `next` counts the uses of keys that have been passed, which are in the same places in both. */
static bool have_same_parameters(const function *f, const function *g, int place, int *next) {
    const node *a = f->graph.members[place].node, *b = g->graph.members[place].node;
    if (!a->primitive->parameters) return true;
    int count = 0;
    const int64_t *first = a->primitive->parameters(a, &count), *second = b->primitive->parameters(b, &count);
    for (int word = 0; word < count; word++) {
        if (*next < f->key_use_count && f->key_uses[*next].member == place && f->key_uses[*next].word == word)
            ++*next;
        else if (first[word] != second[word]) return false;
    }
    return true;
}

bool functions_are_same(const attachment *first, const attachment *second) {
    const function *f = (const function *)first, *g = (const function *)second;
    const subgraph *a = &f->graph, *b = &g->graph;
    bool is_same = a->count == b->count && a->leaf_count == b->leaf_count && a->root_count == b->root_count &&
                   f->key_use_count == g->key_use_count &&
                   !memcmp(a->roots, b->roots, (size_t)a->root_count * sizeof(int));
    for (int i = 0; is_same && i < f->key_use_count; i++) {
        const key_use p = f->key_uses[i], q = g->key_uses[i];
        is_same = p.member == q.member && p.word == q.word &&
                  are_derived_alike(&f->keys, (size_t)p.key, &g->keys, (size_t)q.key);
    }
    for (int i = 0, next = 0; is_same && i < a->count; i++) {
        const member *p = &a->members[i], *q = &b->members[i];
        is_same =
            have_same_type(p->node, q->node) &&
            (p->is_leaf || (have_same_attributes(p->node, q->node) && have_same_parameters(f, g, i, &next) &&
                            !memcmp(p->inputs, q->inputs, (size_t)p->node->input_count * sizeof(int))));
    }
    return is_same;
}

bool function_spread(call *c, const function *f, const bool *parameters, bool by_floats, bool *results) {
    const subgraph *g = &f->graph;
    bool *is_reached = CALL_ALLOCATE(c, g->count, bool);
    if (!is_reached) return false;
    memcpy(is_reached, parameters, (size_t)g->leaf_count * sizeof(bool));
    spread_forwards(g, by_floats, is_reached);
    for (int i = 0; i < g->root_count; i++) results[i] = is_reached[g->roots[i]];
    return true;
}
