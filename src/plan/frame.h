/* How a kernel covers its outputs: which axes are rows, and how one row's columns are visited. */
#ifndef KILN_PLAN_FRAME_H
#define KILN_PLAN_FRAME_H

#include "plan/window.h"

typedef enum column_mode {
    COLUMNS_NONE,
    COLUMNS_UNROLLED, /* a few, which share some reduction */
    COLUMNS_LOOP      /* in a loop, cooperative if there are lanes */
} column_mode;

typedef struct frame {
    shape shape;
    int row_axes[KN_MAX_DIMS], column_axes[KN_MAX_DIMS];
    int row_axis_count, column_axis_count;
    int64_t rows, columns;
    column_mode mode;
    fold_order order;   /* with a chunk, a scan cuts the one column axis, and each chunk is a row */
    int64_t tile_width; /* if not 0, some input lies across the last two row axes */
    int64_t period;     /* if not 0, a serial loop's limit changes every so many rows */
} frame;

/* Starts a new attempt at a kernel. The entries' fields for it are cleared as they are fetched. */
static inline void attempt_begin(walk *w) { w->attempts++; }
entry *attempt_entry(walk *w, const node *n);

/* Whether the attempt's kernel computes the node, and does not load it. */
static inline bool entry_is_inlined(const entry *e) { return e->is_output || !entry_is_in_memory(e); }

/* The roots have one shape, of which `s` is all or a window. */
frame frame_choose(walk *w, const shape *s, node *const *roots, int count, bool may_unroll);

/* Finds the next run of axes that a reshape maps onto each other, from axes[0] of `a` and axes[1] of `b` on,
 * and sets `ends` past it. False if there is none. */
bool reshape_next_group(const shape *a, const shape *b, const int starts[2], int ends[2]);

#endif
