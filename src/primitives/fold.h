/* The rules that a scan shares with a reduction. */
#ifndef KILN_PRIMITIVES_FOLD_H
#define KILN_PRIMITIVES_FOLD_H

#include "lower/lower.h"

int64_t *describe_order(const node *n, int64_t *words);
void print_order(const node *n, text *out);
element_cost cost_of_fold(const node *n, const costs *prices);

/* Folds the first `count` elements in the order, and so with the rounding, that a serial loop has. */
value_id unroll_fold(lowering *l, const node *n, position at, int64_t count);

#endif
