/* The part of the graph that one evaluation covers, listed with inputs before their consumers. */
#ifndef KILN_PLAN_WALK_H
#define KILN_PLAN_WALK_H

#include "graph/node.h"

/* What an evaluation is asked for: to store the roots, or to write its one root to a view or gather of a
 * stored node. */
typedef struct request {
    node *const *roots;
    int count;
    node *destination;
} request;

typedef struct window window;

/* The planner's notes on a node. */
typedef struct entry {
    node *node;
    bool stored;  /* a kernel writes it to memory */
    bool is_kept; /* and all of it is wanted, for now or for later */
    bool needed;  /* by a root, through nodes that are not stored */
    int depth;
    const window *window; /* while planning: the part that is needed, or NULL for all */
    buffer *temporary;    /* while running: where that part is */
    int level,
        ready; /* the earliest round of kernels that can compute it in step with a consumer, or at all */

    /* These belong to one attempt at one kernel. */
    int attempt;
    bool is_output;
    int buffer, probes, last_lowering;
    int64_t cost, evaluations;
} entry;

typedef struct walk {
    request request;
    entry *entries;
    int count;
    int attempts;
    int64_t *key; /* all that a plan depends on */
    size_t key_length;
    size_t entry_capacity, key_capacity, stack_capacity;
    node **stack;
} walk;

/* Also marks the nodes that must be stored whatever the planner decides. A frugal walk stores nothing
 * for later. Reuses the walk's memory. */
kn_status walk_graph(walk *w, kn_device *device, request r, bool is_frugal);

static inline entry *walk_entry(const walk *w, const node *n) { return &w->entries[n->place]; }

/* Whether a kernel that needs this node reads it from memory, unless it is that kernel's own output. */
static inline bool entry_is_in_memory(const entry *e) { return e->stored || e->node->kind == NODE_STORED; }

#endif
