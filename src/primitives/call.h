/* Work that no generated kernel does, such as a sort, a library's routine or a user's kernel, as a node. */
#ifndef KILN_PRIMITIVES_CALL_H
#define KILN_PRIMITIVES_CALL_H

#include "graph/call.h"

/* Inputs and results together. A user's kernel may write all of its arrays, and a report. */
enum { MOST_CALL_OPERANDS = 2 * KERNEL_MAX_PARAMETERS + 1 };

/* An array in memory, while a call runs. */
typedef struct tensor {
    buffer *buffer;
    kn_dtype dtype;
    shape shape;
    layout layout;
} tensor;

/* A static object. */
typedef struct callee {
    const char *name;

    /* Whether it can read an input at these strides, from any offset. If not, or if this is NULL, the input
     * is row-major from the start of an aligned buffer, and every bool is 0 or 1. */
    bool (*accepts)(const kn_device *device, int input, const shape *s, const int64_t *strides);

    /* Queues the work, under the device's lock. It may allocate and compile, but knows nothing of nodes. The
     * results are row-major, and fail with whatever the inputs fail with. `arguments` is aligned as int64_t.
     */
    kn_status (*run)(kn_device *device, const void *arguments, const tensor *inputs, const tensor *results);

    /* It takes no memory of its own, so it may be given a dead input of the program to overwrite. */
    bool never_allocates;
} callee;

typedef struct result_type {
    kn_dtype dtype;
    int overwrites; /* 1 + the input whose memory it starts as, having as many bytes; or 0 */
    shape shape;
} result_type;

typedef struct call_request {
    const callee *callee;
    kn_device *device;
    int input_count, result_count;
    node *const *inputs;
    const result_type *results;
    /* Plain data without padding, of at most LAUNCH_MAX_WORDS words. They are parameters of the program, so
     * other values need no other program. */
    const void *arguments;
    size_t argument_bytes;
    attachment *attachment; /* that the arguments point to, kept alive until the call has run; or NULL */
} call_request;

/* Follows the rules of graph/call.h: an input may be NULL, and each result is once the call has failed. */
bool called(call *c, const call_request *request, node **results);

/* The `run` of a callee with two dense inputs and one result, whose arguments are a routine's words. */
kn_status run_routine(kn_device *device, const routine *r, const void *arguments, size_t argument_bytes,
                      const tensor *inputs, const tensor *result);

/* For the passes. A call with one result is that result. One with more has no elements, and a node of
 * `result_primitive` gives its result number `axis`; once it has run, its inputs are the stored results. */
extern const primitive call_primitive, result_primitive, finished_call_primitive;

typedef struct call_attributes {
    const callee *callee;
    attachment *attachment;
    int result_count, word_count;
    result_type results[]; /* and then the words */
} call_attributes;

static inline const call_attributes *attributes_of_call(const node *n) { return node_extra(n); }

/* Gives a call with several results their stored nodes, whose references it takes over. */
void call_finish(node *n, node *const *stored);

#endif
