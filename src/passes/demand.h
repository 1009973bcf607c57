/* Estimates how much of each node is needed, for narrowing products. A wrong estimate costs time, and never a
 * value. */
#ifndef KILN_PASSES_DEMAND_H
#define KILN_PASSES_DEMAND_H

#include "graph/graph.h"

typedef struct need {
    int64_t elements;           /* at least as many as are needed */
    int64_t reach[KN_MAX_DIMS]; /* the same for the positions along each axis */
    bool is_sparing;            /* not all of it is needed, and at most half of some product beneath */
} need;

/* Fills one for each place, which start zeroed. False if no product is sparing. */
bool estimate_needs(const graph *g, need *needs);

#endif
