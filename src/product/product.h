/* Lazy matrix products. Before a graph is planned, what is asked of each product is moved down to its
 * factors, and the products that are left go to the device's BLAS. All but new_product need the device's
 * lock.
 */
#ifndef KILN_PRODUCT_PRODUCT_H
#define KILN_PRODUCT_PRODUCT_H

#include "product/matmul.h"

enum { LONGEST_SERIAL_SUM = 4096 }; /* a longer one would round too much */

/* The factors have one type, and the same extents before their last two axes. */
node *new_product(call *c, node *a, node *b, bool allows_tf32);
/* The same in graph primitives, for generated kernels. A serial one fuses with any consumer. */
node *spelled_product(call *c, node *a, node *b, bool is_serial);
/* The sums of a * b along one axis. */
node *summed_terms(call *c, node *a, node *b, int axis, bool is_serial);

/* A node that has products beneath it, or is one. */
typedef struct surveyed {
    node *node;                 /* a reference, or NULL once it is settled */
    int64_t demand;             /* at least as many as the elements that are needed */
    int64_t reach[KN_MAX_DIMS]; /* the same for the positions along each axis */
    bool is_sparing;            /* not all of it is needed, and at most half of some product beneath */
    int uses, user;             /* by listed nodes and as a root; the place of one listed node that uses it */
} surveyed;

/* All such nodes beneath some roots, inputs first. A node's `place` is its position, until the next walk. */
typedef struct survey {
    surveyed *items;
    int count, capacity;
    uint64_t number;
} survey;

static inline surveyed *survey_find(const survey *s, const node *n) {
    return n->walk == s->number ? &s->items[n->place] : NULL;
}

/* Replaces what the survey held. It is empty if the call fails. */
void survey_take(call *c, survey *s, node *const *roots, int count);
void survey_clear(survey *s);

settler settle_products;

/* Rewrites the nodes that need only a part of a product. False if there was none. */
bool push_demand(call *c, const survey *s);

/* A row that a library may add to a product before it stores it, and their sum; or two NULLs. */
typedef struct epilogue {
    node *bias, *biased;
} epilogue;

/* Stores a product, or its sum with the bias if the library adds that, or else spells it out. Gives the node
 * that is thereby settled. */
node *carry_out_product(call *c, node *product, epilogue after);

#endif
