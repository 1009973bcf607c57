/* The rules of the factorisations and of what follows from them, as function/operation.h describes them. Each
 * operation is defined beside what builds it, and its operands are in a type that a solver takes. */
#ifndef KILN_LINALG_RULES_H
#define KILN_LINALG_RULES_H

#include "linalg/stack.h"

typedef void forward_rule(call *c, const application *a, node *const *tangents, node **of_results);
typedef void backward_rule(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                           node **of_operands);

/* rules_solve.c */
forward_rule solve_forward, inverse_forward, cofactors_forward, pseudo_solution_forward;
backward_rule solve_backward, det_backward, slogdet_backward;
void solve_batch(call *c, const application *a, node *const *batched, int64_t size, node **results);
void pseudo_solution_batch(call *c, const application *a, node *const *batched, int64_t size, node **results);

/* rules_factor.c */
forward_rule cholesky_forward, lu_forward, qr_forward, eigh_forward, eig_forward, svd_forward;

/* The attribute of an operation that has just one. */
static inline int64_t option_of(const application *a) { return *(const int64_t *)a->attributes; }

#endif
