/* Copying a subgraph onto other leaves: how a function is applied, and how a traced node gets a value. */
#ifndef KILN_FUNCTION_SUBSTITUTE_H
#define KILN_FUNCTION_SUBSTITUTE_H

#include "function/subgraph.h"

/* A word among a member's parameters that holds one of the step's keys. */
typedef struct key_use {
    int member, word, key;
} key_use;

typedef struct substitution {
    const subgraph *graph;
    node *const *leaves; /* one for each of the graph's; NULL for one that is not used */
    const key_use *uses; /* in the order of the members */
    int use_count;
    const uint64_t *keys;
    bool keeps_values; /* each member remembers its copy */
} substitution;

/* Gives the copies of the roots. Arguments that have values are replaced by those. Unless the thread is
 * tracing, operations are built, and each copy is let go after its last use, since a loop runs there and
 * then. */
bool substitute(call *c, const substitution *s, node **results);

/* A node with the same attributes, on other inputs of the same types: a reference, or NULL. */
node *node_copied_onto(const node *n, node *const *inputs);

/* Replaces traced nodes by ordinary ones with the same values. NULL stays. With `keeps_values`, later calls
 * share that work. */
bool make_ordinary(call *c, int count, node **nodes, bool keeps_values);
/* The same, unless a running tracer may still need their history. */
bool settle(call *c, int count, node **nodes, bool keeps_values);
/* x, or if it is traced an ordinary node with its value, which the thread's tracers are told has been read.
 */
node *known_value(call *c, node *x);
/* The same for a value that goes where Kiln may meet it again without its history. If a derivative would be
 * lost that way, it fails with a message that says where none passes. */
node *value_to_give_away(call *c, node *x, const char *where);

#endif
