/* Lowering: the values of one kernel, from its outputs down to what is in memory. */
#ifndef KILN_PLAN_LOWER_H
#define KILN_PLAN_LOWER_H

#include "plan/draft.h"
#include "plan/frame.h"

/* A node that has been lowered at one position. */
typedef struct lowered {
    position position;
    value_id value;
    int previous; /* the same node's */
} lowered;

/* A loop that the node being lowered lies in, and the turns that it makes over the whole kernel. */
typedef struct open_loop {
    uint32_t bit;
    int64_t turns;
} open_loop;

typedef struct lowering {
    walk *walk;
    draft draft;
    frame frame;
    bool may_unroll;
    int buffers[LAUNCH_MAX_BUFFERS]; /* places in the walk: inputs, then outputs */
    int input_count, buffer_count;
    int scalar_count;
    int64_t largest_index;
    bool has_unrolled;
    bool has_fresh_outputs; /* which are dense, unlike a destination */
    bool is_ordered;        /* its stores may meet at one address, so one thread makes them all */

    /* Why it stopped: this node should be stored first, or else the draft has overflowed. */
    const node *to_store;
    /* The largest piece that did fit, to be stored if the whole does not. */
    const node *best_cut;
    int best_cut_score;

    open_loop open_loops[NEST_MAX_LOOPS + 1];
    int open_count;
    value_id scan_chunk, column_loop;
    lowered done[2 * DRAFT_MAX_VALUES];
    int done_count;
} lowering;

/* Drafts one kernel that stores the outputs, which have one shape; or, given a destination, one that writes
 * the only output there. False if that does not work out. */
bool lower_kernel(lowering *l, node *const *outputs, int count, const node *destination);

#endif
