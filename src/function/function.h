/* A function: a traced graph that has been closed, and can be applied to other values. */
#ifndef KILN_FUNCTION_FUNCTION_H
#define KILN_FUNCTION_FUNCTION_H

#include "function/substitute.h"
#include "graph/tracer.h"

/* It holds no array's memory, never changes, and may be used by several threads. */
typedef struct function {
    attachment attachment;
    subgraph graph; /* its leaves are its parameters: the tracer's arguments, and then what it captured */
    int64_t size;   /* about how many nodes applying it makes */
    key_notes keys; /* none, if it has no key */
    key_use *key_uses;
    int key_use_count;
    call owner; /* of its nodes and its lists */
} function;

/* A function with the values from outside that it uses. Both are held by the call that made it. */
typedef struct closure {
    function *function;
    node **captured;
    int captured_count;
} closure;

static inline node *function_parameter(const function *f, int which) { return f->graph.members[which].node; }
static inline node *function_result(const function *f, int which) {
    return f->graph.members[f->graph.roots[which]].node;
}

/* Starts a tracer for a function's body. `key` is NULL if that takes none. */
typedef struct body_tracer {
    tracer tracer;
    kn_device *device;
    uint64_t first_serial;
} body_tracer;
void body_start(call *c, body_tracer *t, kn_device *device, const uint64_t *key);
/* Copies what the results need of the nodes made since. The tracer must be running still. */
bool body_close(call *c, const body_tracer *t, int count, node *const *results, closure *out);

/* Traces code of the library's own, on arguments that stand for any values like the examples. */
typedef void body_builder(call *c, const void *context, node *const *arguments, uint64_t key, node **results);
bool traced_body(call *c, body_builder *build, const void *context, kn_device *device, int count,
                 node *const *examples, int result_count, closure *out);

/* One value for each parameter. */
bool function_apply(call *c, const function *f, node *const *values, uint64_t key, node **results);

/* Whether applying either would make the same nodes. It suits `operation.is_same`. */
bool functions_are_same(const attachment *a, const attachment *b);

/* Sets the flag of each result that depends on a parameter whose flag is set; with `by_floats`, only through
 * values that can have derivatives. */
bool function_spread(call *c, const function *f, const bool *parameters, bool by_floats, bool *results);

#endif
