/* What the parts of the generator share. Each operation is done by Kiln and by the reference.
 *
 * Exactness is arranged, not tolerated away: functions are correctly rounded ones, and a sum's terms are
 * first made small integers if their order could matter. */
#ifndef KILN_TESTS_PROGRAMS_GENERATOR_H
#define KILN_TESTS_PROGRAMS_GENERATOR_H

#include "programs/run.h"
#include "reference/structure.h"
#include "support_reference.h"

enum { SLOTS = 8, MOST_DIMS = 5, MOST_TEMPORARIES = 512, MOST_HISTORY = 1024 };

/* One array, on both sides. */
typedef struct value {
    int name;
    kn_array *kiln;
    dense host;
    bool has_rounded_product; /* which a sum may take unrounded */
    bool is_stand_in;         /* the two sides may differ, so it is never read */
} value;

extern struct program_state {
    int64_t most_elements;
    bool is_unchecked, is_in_loop;
    int run, turn;
    int steps_between_structures, steps_between_clears; /* on average */
    int names, temporary_count, history_count;
    value slots[SLOTS], *latest;
    value temporaries[MOST_TEMPORARIES];
    value history[MOST_HISTORY]; /* old values, which are read at the end */
    /* While it is differentiated: zeros, of which each input has one added, and a sum of all that is read. */
    kn_array *parameters, *total;
} program;

/* choices.c */

#define ONE_OF(type, ...) (KN_ITEMS(type, __VA_ARGS__)[random_below(KN_COUNT(type, __VA_ARGS__))])
bool one_in(int n);
void shuffle(int64_t *items, int count);
/* For a scalar or an offset, which may be another in the next run or turn of the same structure. */
int64_t varying_below(int64_t limit);
/* Seeds the generator for data, which differ in each run and turn. Gives the seed to go on from. */
uint64_t begin_data(void);

/* values.c */

void list_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* It may be called from a signal handler. */
void print_listing(void);
/* It lasts until the end of the step, unless it is kept. */
value *made(kn_array *kiln, dense host, const char *how);
value *carrying(value *result, const value *source);
value *random_slot(void);
/* Adds x, as it is now, to the history. */
void remember(const value *x);
/* Moves a temporary to a slot. */
void keep_in(value *slot, value *temporary);
void drop(value *x);
void end_step(void);
void end_program(void);

/* inputs.c */

kn_dtype random_dtype(void);
int64_t random_extent(int64_t room);
dense positions_in(const extents *shape);
value *stored_input(kn_dtype dtype, const extents *shape);
value *input(kn_dtype dtype, const extents *shape);
value *new_input(void);
value *cast(value *x, kn_dtype dtype);
value *weak(kn_dtype beside, double x);
value *random_scalar(kn_dtype beside);

/* views.c */

typedef struct subscripts {
    int count;
    kn_subscript items[2 * MOST_DIMS];
} subscripts;

value *strided(value *x, kn_array *kiln, const extents *shape, int64_t offset, const int64_t *strides,
               const char *how);
value *with_axes(value *x, const int64_t *axes);
value *in_shape(value *x, const extents *shape);
value *flipped(value *x);
value *slice_of(value *x, int axis, int64_t start, int64_t count);
/* Consecutive elements from anywhere in x, which has at least as many. */
value *random_run(value *x, const extents *shape);
value *randomly_indexed(value *x, subscripts *list);
value *random_diagonal(value *x);
value *random_view(value *x);
value *random_broadcast(value *x);
extents widened(const extents *shape);
extents narrowed(const extents *shape);

/* expressions.c */

bool is_small_and_whole(const dense *x);
bool sums_in_any_order(const value *x, uint32_t axes, reduction r);
value *function_of(function f, value *a, value *b);
value *unary_of(function f, value *x);
value *coarsened(value *x);
value *partner_of(value *x, bool may_widen);
value *random_unary(value *x);
value *random_binary(value *a, value *b);
value *random_reduction(value *x, bool keepdims);
value *random_expression(value *x);

/* structures.c. These need an x with axes and elements. */

/* Positions along an axis of that extent. If they are distinct, there are no more of them than that. */
value *random_positions(const extents *shape, int64_t extent, bool are_distinct);
value *stacked(value *const *pieces, int count, int axis);
/* A gather, concat, stack, roll, pad, scan, sort or product. */
value *random_structure(value *x);
/* Something of x's shape, in which each element comes from others. */
value *random_neighbours(value *x);

/* writes.c */

void random_write(value *x);

/* reads.c */

void read_whole(value *x);
/* All of x, or a part. */
void random_read(value *x);
void evaluate_together(value *x);
/* Reads the slots and the history in any order, and drops some of them unread. */
void read_what_is_left(void);

/* loops.c */

void random_loop(int most_turns);

#endif
