/* A graph: the nodes beneath some roots, listed with inputs before their consumers.
 *
 * A node is in one listing at a time, and knows its place there. The listing holds no references. Listing
 * nodes that callers can reach needs the device's lock. */
#ifndef KILN_GRAPH_GRAPH_H
#define KILN_GRAPH_GRAPH_H

#include "graph/node.h"

typedef struct graph {
    node **nodes;
    int count;
    uint64_t number;
    size_t capacity, stack_capacity;
    struct visit *stack;
} graph;

/* Empties the listing, and keeps its memory. A zeroed graph has none. */
void graph_begin(graph *g);
void graph_free(graph *g);

/* Lists the root, and whatever it needs that is not listed yet. */
kn_status graph_add(graph *g, node *root);
/* Takes back the latest additions, down to this many nodes. */
void graph_truncate(graph *g, int count);

static inline bool graph_has(const graph *g, const node *n) { return n->listing == g->number; }

int graph_count(const graph *g, const primitive *kind);

/* Puts the nodes in the order that they were made in. One that was made after a consumer of it, as a pass's
 * are, is dated back to that consumer. */
void graph_sort_by_serial(graph *g);

/* One line, without its end, such as "%3 = add(%1, %2): float32 (4, 5)". */
void node_print(const node *n, text *out);
/* Checks that inputs come first, and that every axis map stays within its input. */
kn_status graph_verify(const graph *g);

#endif
