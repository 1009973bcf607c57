/* How the transforms treat each primitive that a traced graph can have. Sums, products and the rest are there
 * as operations, which bring their own rules (function/operation.h). All follow the rules of graph/call.h,
 * and NULL is a zero. */
#ifndef KILN_TRANSFORM_RULES_H
#define KILN_TRANSFORM_RULES_H

#include "function/subgraph.h"
#include "ops/build.h"

typedef struct primitive_rules {
    /* The node's tangent, from those of its inputs. It is then given the node's type and shape. */
    node *(*forward)(call *c, node *n, node *const *tangents);
    /* An input's share of the node's cotangent, plus `sum`, which is the input's cotangent so far. For an
     * elementwise op these need only broadcast to their nodes' shapes. */
    node *(*backward)(call *c, node *n, int input, node *cotangent, node *sum);
    /* As an operation's. */
    node *(*batch)(call *c, node *n, node *const *batched, int64_t size);
} primitive_rules;

/* A missing rule is NULL. */
const primitive_rules *rules_for(const node *n);

extern const primitive_rules apply_rules, identity_rules, view_rules, reshape_rules, roll_rules, concat_rules,
    update_rules, gather_rules, scatter_rules;

/* The same view of each array in a batch. */
view batched_view(const view *v, int input_ndim);

/* differentiate.c. The arguments are nodes of argument_primitive. */
bool push_forward(call *c, int count, node *const *arguments, node *const *tangents, int result_count,
                  node *const *results, node **of_results);
bool pull_back(call *c, int count, node *const *arguments, int result_count, node *const *results,
               node *const *cotangents, node **of_arguments);
/* x under another name, to be one of those arguments. */
node *as_argument(call *c, node *x);

/* shifts.c. Whether a member is a maximum or a minimum through which the derivatives of all roots cancel. */
bool is_idle_shift(const subgraph *g, const bool *is_active, int place);

/* vectorise.c. As an operation's `batch` rule, for the results as functions of the arguments. One that does
 * not depend on a batched argument gives NULL. */
bool vectorise(call *c, int count, node *const *arguments, node *const *batched, int64_t size,
               int result_count, node *const *results, node **of_results);

#endif
