/* A kernel in the making: its values as a graph, each made once, with real numbers in place of slots. */
#ifndef KILN_PLAN_DRAFT_H
#define KILN_PLAN_DRAFT_H

#include "base/shape.h"
#include "ir/nest.h"

enum { DRAFT_MAX_VALUES = 4096, DRAFT_MAX_STORES = 256 };

/* A value's place in the draft. */
typedef int16_t value_id;

/* Kinds of value beyond the step kinds. STEP_RESULT stands for a whole reduction of a over loop c, and
 * STEP_SCAN for a whole scan. */
enum { VALUE_AFTER = STEP_END + 1 /* a, once the check b has been made */ };

/* In a set of loops, bit 0 is the row and bit i the loop whose y is i. */
enum { ROW_LOOP = 1 };

typedef struct value {
    uint8_t kind, dtype, op;
    bool cooperative; /* a loop */
    value_id a, b, c;
    int16_t stage;  /* the most reductions on a path beneath it. Those of one stage can share a pass */
    uint32_t loops; /* that it depends on */
    uint32_t inputs, checks; /* likewise, a bit for each buffer and for each check of bounds */
    /* As in a step, but the numbers themselves. A scalar is the constant at place x of the walk, or if x is
     * negative has the bits y. */
    int64_t x, y;
} value;

typedef struct draft_store {
    int buffer;
    op combine;
    value_id address, value, condition;
} draft_store;

typedef struct draft {
    value values[DRAFT_MAX_VALUES];
    value_id table[2 * DRAFT_MAX_VALUES];
    value_id loops[NEST_MAX_LOOPS];
    draft_store stores[DRAFT_MAX_STORES];
    int value_count, check_count, loop_count, store_count;
    bool is_for_cpu; /* a reset leaves it as it is */
    bool overflowed; /* from then on, every function here gives a meaningless but valid value */
    value_id zero, row;
} draft;

/* One index per axis. */
typedef struct position {
    value_id at[KN_MAX_DIMS];
} position;

void draft_reset(draft *d);

/* Takes kind, dtype, op, x and y from `v`. An equal value that exists already is returned instead. */
value_id draft_add(draft *d, value v, value_id a, value_id b, value_id c);

/* A loop's counter, shared with other loops like it unless they are in the set `busy`. */
value_id draft_loop(draft *d, int64_t extent, value_id limit, bool cooperative, uint32_t busy);
value_id draft_literal(draft *d, int64_t turn);
value_id draft_cast(draft *d, value_id x, kn_dtype dtype);
/* Computes in a wider type where the op has no form for the operands'. */
value_id draft_apply(draft *d, op o, value_id a, value_id b, value_id c);

/* offset + the sum of indices[i] * factors[i], simplified. */
value_id index_sum(draft *d, int64_t offset, int count, const value_id *indices, const int64_t *factors);
/* index / divisor % modulus, simplified. A modulus of 0 is none. */
value_id index_digit(draft *d, value_id index, int64_t divisor, int64_t modulus);
/* Splits a row-major index into the axes listed. */
void index_split(draft *d, value_id flat, const shape *s, const int *axes, int count, position *out);

#endif
