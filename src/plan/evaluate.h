/* Evaluation: plans a graph, or finds its plan, and queues the kernels. All of it needs the device's lock. */
#ifndef KILN_PLAN_EVALUATE_H
#define KILN_PLAN_EVALUATE_H

#include "graph/node.h"

/* Stores the roots, which are on one device. Each that is pending gets row-major memory of its own. */
kn_status evaluate(node *const *roots, int count);

/* The same, but a view of a stored node shares its buffer, unless that would keep a far larger one in use. */
kn_status evaluate_sharing(node *const *roots, int count);

/* Writes a value of the same shape and type to a stored node, or to views of one. Among them may be one
 * gather, whose positions do not depend on that node. With BOUNDS_SKIP, no two of them may be equal.
 * Otherwise the device must be the CPU, which takes them in order and combines with the gather's op; `where`
 * replaces. */
kn_status evaluate_into(node *destination, node *value);

/* A new row-major stored node with the same elements, or NULL with the failure recorded. */
node *evaluate_copy(node *value);

#endif
