/* Lowering: the values of one nest, from its outputs down to what is in memory. Each producer is inlined at
 * the positions that its consumers ask for, so a view costs index arithmetic and a slice computes only
 * itself.
 */
#ifndef KILN_LOWER_LOWER_H
#define KILN_LOWER_LOWER_H

#include "lower/builder.h"
#include "lower/space.h"

/* Nodes that would each be stored, and that one kernel computes in turn on a tile of their grid. An axis
 * longer than TINY_AXIS is one of the grid's, and a cell has all the positions along the others. */
typedef struct stencil {
    node *const *stages;
    int stage_count, axis_count;
    int64_t extents[STENCIL_AXES];
    const size_t *input_bytes; /* that each of the program's inputs is known to have */
    bool *is_read; /* by storage. The others are reached only through pieces that no cell takes, and may not
                      exist */
} stencil;

/* Nodes that are stored together. They have one shape, unless they are some of a stencil's stages, or the
 * last few have an element for each row of the others. */
typedef struct group {
    node *outputs[NEST_MAX_OUTPUTS];
    int count;
    int overwritten; /* the storage whose memory the only output takes over, or NO_STORAGE */
    const stencil *stencil;
    int row_output_count;
} group;
#define GROUP_OF(n, overwritten) ((group){{n}, 1, overwritten, NULL, 0})

/* A cut through a box, after which a node's pieces, or the two sides of a wrap, fall in different parts. */
typedef struct split {
    const node *asker; /* NULL: none */
    int axis;
    int64_t at; /* the second part's start, counted from the box's */
} split;

typedef struct kernel_buffer {
    int storage;
    kn_dtype dtype;
    bool is_aligned;
} kernel_buffer;

/* A node that has been lowered at one position. */
typedef struct lowered {
    position position;
    value_id value;
    int previous; /* the same node's */
    int edge;     /* 0, or the number of the edge on which alone it is right */
} lowered;

/* In a stencil: the cells that take a piece which is one cell thick. */
typedef struct edge_cells {
    int number;
    uint32_t axes;
    int64_t at[STENCIL_AXES];
} edge_cells;

/* A loop that the node being lowered lies in, and the turns that it makes over the whole nest. */
typedef struct open_loop {
    value_id counter;
    int64_t turns;
} open_loop;

typedef struct lowering {
    notes *notes;
    const costs *prices;
    bool may_unroll;
    int first_split_axis; /* wraps along earlier axes are computed */

    /* The nests of one kernel share these: the outputs first, and then the inputs. */
    const group *group;
    kernel_buffer buffers[LAUNCH_MAX_BUFFERS];
    int buffer_count;

    builder builder;
    space space;
    position counters;
    int64_t largest_index;
    bool has_unrolled;
    bool fills_outputs;   /* it stores all of each, row-major */
    bool is_ordered;      /* its stores may meet at one address, so one thread makes them all */
    int unshared_axes;    /* but no two meet that differ along one of this many first axes */
    bool reads_elsewhere; /* it loads from the overwritten storage at other addresses than it stores to */

    /* Why it stopped: a node should be stored first, the box must be split, or the builder has overflowed. */
    const node *to_store;
    const char *why;
    split needed;
    /* Where a split would spare a wrap. */
    split wished;
    /* The largest piece that did fit, to be stored if the whole does not. */
    const node *best_cut;
    int best_cut_score;
    /* The last two to have been half as large again as the one before. If all was lowered and yet is too
     * large, the best cut would take off just one node, and the earlier of these takes about half. */
    const node *half_cut, *milestone;
    int milestone_score;

    int box_loads, box_scalars; /* buffers, and words of parameters, that the box being lowered has added */
    int folding;                /* how many reductions and scans lie above the node being lowered */
    open_loop open_loops[NEST_MAX_LOOPS + 1];
    int open_count;
    value_id scan_chunk, column_loop;
    edge_cells edge; /* for which the node is being lowered */
    int edge_count;
    lowered done[2 * BUILDER_MAX_VALUES];
    int done_count;
} lowering;

/* Whether a node is a copy or a view that has all of its input's elements, in their order. */
bool keeps_row_major_order(const node *n);
/* The node whose positions a group's nests go through. */
node *group_domain(const notes *all, const group *g);

void lower_begin_kernel(lowering *l, const group *g);
/* Builds the nest that stores these boxes of the domain, which have one shape. False if it has stopped. */
bool lower_nest(lowering *l, const box *boxes, int count);

/* What lower_node chooses between. */
value_id lower_computed(lowering *l, note *own, const position *at);
value_id lower_load(lowering *l, note *own, value_id address);
/* stencil.c */
void lower_stages(lowering *l);
value_id lower_in_stencil(lowering *l, note *own, const position *at);

/* For the rules of primitives. Once lowering has stopped, each gives a meaningless but valid value. */

static inline bool lowering_has_stopped(const lowering *l) {
    return l->to_store || l->needed.asker || l->builder.overflowed;
}

value_id lower_node(lowering *l, const node *n, const position *at);
/* Where the axis maps lead. Along a free axis that is 0, for the caller to replace. */
position input_position(lowering *l, const node *n, int input, const position *at);
value_id lower_input(lowering *l, const node *n, int input, const position *at);

/* The address of an element of a node in memory, or of one that will be stored row-major. */
value_id address_of(lowering *l, const node *n, const position *at);
/* Counts a node's parameters against the kernel's arguments, and gives the first one's number. */
int use_parameters(lowering *l, const node *n);

value_id ask_to_store(lowering *l, const node *n, const char *why);
/* For a piecewise node whose index lies on both sides of a bound: has the box split there, or else the node
 * stored. */
value_id ask_to_split(lowering *l, const node *n, value_id index, int64_t bound);

/* In a stencil, which has no boxes: an input where the position is in its part, and otherwise the other
 * value, if there is one. */
value_id lower_piece(lowering *l, const node *n, int input, const box *part, const position *at,
                     value_id other);

/* The loops that a position depends on, and how often the nest reaches a value that depends on just those. */
uint32_t loops_of(const lowering *l, const position *at, int ndim);
int64_t times_reached(const lowering *l, uint32_t loops);
/* Lowers a reduction's input inside its loop, which lies inside the outer ones. */
value_id lower_in_loop(lowering *l, const node *n, const position *at, value_id loop, uint32_t outer_loops);
/* The loop over one chunk of an axis. Gives the position along the axis. */
value_id chunk_loop(lowering *l, value_id which, int64_t extent, reduction_order order, value_id *loop);

#endif
