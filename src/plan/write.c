/* Arrays are values, so a write may use an array's own memory only when no expression still needs the old
 * contents. Those that need a small part are given a copy of that part; otherwise the whole is copied. */
#include "plan/write.h"

#include "base/error.h"
#include "graph/layout.h"
#include "graph/list.h"
#include "plan/evaluate.h"

enum { MOST_READERS = 64, DEEPEST_VIEW = 8 };

typedef struct parts {
    node *nodes[MOST_READERS];
    int count;
    int64_t room; /* in elements */
} parts;

/* Lists small readers that between them are all that needs `n`, apart from the caller's one reference. */
static bool list_parts(node *n, parts *p, int depth) {
    node *readers[MOST_READERS];
    const int count = list_members(&n->readers, readers, MOST_READERS);
    bool complete = n->references == 1 + count && depth < DEEPEST_VIEW;
    for (int i = 0; i < count; i++) {
        if (complete && readers[i]->size <= p->room && p->count < MOST_READERS) {
            p->room -= readers[i]->size;
            p->nodes[p->count++] = readers[i];
        } else {
            complete = complete && list_parts(readers[i], p, depth + 1);
            node_release(readers[i]);
        }
    }
    return complete;
}

static kn_status detach_readers(node *n) {
    parts p = {.room = n->size / 2};
    const kn_status status = n->references > 1 && list_parts(n, &p, 0) ? evaluate(p.nodes, p.count) : KN_OK;
    while (p.count) node_release(p.nodes[--p.count]);
    return status;
}

bool writes_through(const kn_array *x) {
    return x->writes == WRITE_THROUGH && x->node->kind == NODE_STORED && x->node->buffer->shares > 0;
}

/* The handle keeps the memory, and the expressions move to a copy. */
static node *take_memory_from(node *n) {
    node *taken = node_stored(n->buffer, n->dtype, &n->shape, &n->layout);
    node *copy = taken ? evaluate_copy(n) : NULL;
    if (copy) node_store(n, copy->buffer, NULL);
    else node_release(taken);
    node_release(copy);
    return copy ? taken : NULL;
}

node *writable_node(kn_array *x, node *value) {
    node *n = x->node;
    if (n->kind != NODE_STORED && evaluate(&n, 1) != KN_OK) return NULL;
    const bool through = writes_through(x);
    if (!through &&
        (!buffer_has_one_holder(n->buffer) || n->buffer->shares || !layout_is_dense(&n->layout, &n->shape)))
        return evaluate_copy(n);
    if (detach_readers(n) != KN_OK) return NULL;
    /* The value may be all that holds on to expressions of the whole array. Beneath its conversions
     * and broadcasts lies the node that the caller holds too. */
    while (value && value->input_count == 1 && value->inputs[0]->size <= value->size)
        value = value->inputs[0];
    const bool is_small = value && value->size <= n->size / 8;
    if (n->references > 1 && is_small && (evaluate(&value, 1) != KN_OK || detach_readers(n) != KN_OK))
        return NULL;
    if (n->references == 1) return node_retain(n);
    return through ? take_memory_from(n) : evaluate_copy(n);
}
