/* A product with what can be done to its sums before they leave their registers. */
#ifndef KILN_PASSES_CONTRACTIONS_H
#define KILN_PASSES_CONTRACTIONS_H

#include "passes/factors.h"
#include "passes/tiled_call.h"

typedef struct contraction {
    node *product;
    gemm_problem problem; /* with the types that its factors are stored in, and m counting a joined batch */
    kn_dtype tile;

    /* Elementwise nodes of the product's shape. Nothing else needs the product, or any of them but the last.
     */
    node *members[CONSUMER_MOST_STEPS], *last;
    int member_count;
    node *sides[CONTRACTION_MOST_SIDES];
    int side_count;
    node *reduction; /* NULL, or a fold of whole rows that alone needs the last member */
} contraction;

/* tile_costs.c */
/* The columns that one block takes. */
int64_t span_of(const compiler *k, const contraction *c);
/* Whether tiles cost less than the library and a kernel for the consumer. If the last member is not stored
 * anyway, such a kernel is there in either case. */
bool tiles_pay(const compiler *k, const contraction *c, bool is_stored_anyway);

#endif
