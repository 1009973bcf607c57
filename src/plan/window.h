/* The part of each pending node that an evaluation needs. A node that has to go through memory, though only a
 * slice of it is asked for, has just that part computed, into a temporary buffer, and stays pending. */
#ifndef KILN_PLAN_WINDOW_H
#define KILN_PLAN_WINDOW_H

#include "plan/walk.h"

struct window {
    shape shape;
    int64_t start[KN_MAX_DIMS];
};

/* Fills one window for each entry, and points at it those entries that need at most half of their node. */
void find_windows(walk *w, window *windows);

static inline const shape *entry_shape(const entry *e) {
    return e->window ? &e->window->shape : &e->node->shape;
}

#endif
