/* An operation that stays whole while it is traced.
 *
 * A sum is folded in stages, a norm at three scales, and a solve looks at its pivots. A transform should see
 * none of that. So on traced operands such an operation is one node, with rules of its own, and it is built
 * only once its operands are ordinary nodes. The compiler never meets one. */
#ifndef KILN_FUNCTION_OPERATION_H
#define KILN_FUNCTION_OPERATION_H

#include "graph/call.h"

typedef struct operation operation;

/* An operation on its operands, which are on devices. */
typedef struct application {
    const operation *operation;
    int operand_count, result_count;
    node *const *operands;
    const void *attributes; /* plain data without padding; a rule gets them aligned as int64_t */
    size_t attribute_bytes;
    attachment *attachment; /* kept alive with the node; or NULL */
    int constant_count;     /* so many of the last operands pass on no derivative */
    int64_t extra_size;     /* about how many nodes it is built of, if those are very many */
    node *const *results;   /* for the rules */
} application;

/* A static object. Its functions follow the rules of graph/call.h, and in their lists NULL is a zero.
 *
 * Either rule of differentiation serves for both, since each is the transpose of the other. With neither,
 * differentiating is an error that has the operation's name. As in JAX, a transpose conjugates nothing. */
struct operation {
    const char *name;
    void (*build)(call *c, const application *a, node **results);
    /* If building needs the operands' values: gives any nodes that have the results' types and shapes. */
    void (*sketch)(call *c, const application *a, node **results);
    void (*forward)(call *c, const application *a, node *const *tangents, node **of_results);
    void (*backward)(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands);
    /* `batched` has each operand's values along a new first axis, or NULL where all are the same. So have the
     * results. Without this rule a loop takes them one by one. */
    void (*batch)(call *c, const application *a, node *const *batched, int64_t size, node **results);
    /* Whether two attachments that are not one object describe the same work. NULL: never. */
    bool (*is_same)(const attachment *a, const attachment *b);
};

/* Builds it or, if an operand is traced, makes its node. The results are NULL once the call has failed. */
bool perform(call *c, const application *a, node **results);
/* Makes its node in any case. */
bool defer(call *c, const application *a, node **results);
/* For one result. An operand may be NULL. */
node *performed(call *c, const operation *o, const void *attributes, size_t attribute_bytes, int count,
                node *const *operands);
/* An application with one result again, on other operands. */
node *performed_again(call *c, const application *a, node *const *operands);

/* Rules that many have. An operation that is linear in its first operand, and has no other or only integers:
 */
void forward_of_linear(call *c, const application *a, node *const *tangents, node **of_results);
/* One that takes stacks of operands as it takes one, given attributes that count axes from the last: */
void batch_as_stack(call *c, const application *a, node *const *batched, int64_t size, node **results);
/* `batched`, or if that is NULL the same x at each position. */
node *with_batch_axis(call *c, node *x, node *batched, int64_t size);
/* A batch of arrays with unit axes put in, so that each has `ndim` axes and broadcasts as it did alone. */
node *with_batch_rank(call *c, node *batched, int ndim);

/* For walks. An operation's node has no value, and an outcome gives its result number `axis`. */
extern const primitive operation_primitive, outcome_primitive;
/* Without results. */
application application_of(const node *n);
/* With them, as new outcomes. False if the call has failed. */
bool open_application(call *c, node *n, application *out);

static inline int count_values(const node *n) {
    return n->primitive == &operation_primitive ? application_of(n).result_count : 1;
}

#endif
