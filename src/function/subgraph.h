/* The part of a graph that lies between some leaves and some roots.
 *
 * Unlike a `graph`, it marks no node. So it needs no lock as long as its inner nodes are traced ones, which
 * never change, and it stays valid while other listings are made. It holds no references. */
#ifndef KILN_FUNCTION_SUBGRAPH_H
#define KILN_FUNCTION_SUBGRAPH_H

#include "graph/call.h"

typedef struct member {
    node *node;
    bool is_leaf;
    int uses;    /* as a root, or as an inner node's input */
    int *inputs; /* their places, for an inner node */
    int slot;    /* a number for its value. An operation has one for each result, which its outcomes share */
} member;

typedef struct subgraph {
    member *members; /* the given leaves in their order, then other leaves, then the rest as they were made */
    int count, leaf_count, slot_count;
    int *roots; /* their places; -1 for NULL */
    int root_count;
} subgraph;

typedef struct subgraph_request {
    int leaf_count, root_count;
    node *const *leaves, *const *roots;
    /* Whether to go on beneath a node that is not one of those leaves. */
    bool (*is_inner)(const node *n, const void *context);
    const void *context;
} subgraph_request;

/* Its memory is the call's. False if the call has failed. */
bool list_subgraph(call *c, const subgraph_request *request, subgraph *out);
/* Lists what the roots have that may depend on these arguments. */
bool list_dependents(call *c, int count, node *const *arguments, int root_count, node *const *roots,
                     subgraph *out);

/* Whether a root depends, other than through these leaves, on an argument that any thread is differentiating
 * in, and in a way that passes a derivative on. False if the call has failed. */
bool carries_derivative(call *c, int leaf_count, node *const *leaves, int root_count, node *const *roots);

/* Sets the flag of each member that depends on one whose flag is set; with `by_floats`, only through values
 * that can have derivatives. */
void spread_forwards(const subgraph *g, bool by_floats, bool *flags);
/* How many of a node's inputs, from the first on, pass derivatives to it. */
int differentiable_inputs(const node *n);

static inline int input_slot(const subgraph *g, const member *m, int input) {
    return g->members[m->inputs[input]].slot;
}

#endif
