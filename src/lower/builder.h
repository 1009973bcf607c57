/* Builds a nest's values as a graph, each made once, with real numbers in place of slots. */
#ifndef KILN_LOWER_BUILDER_H
#define KILN_LOWER_BUILDER_H

#include "base/shape.h"
#include "ir/nest.h"
#include "lower/cost.h"

enum { BUILDER_MAX_VALUES = 4096, BUILDER_MAX_STORES = 256 };

/* A value's place in the builder. */
typedef int16_t value_id;

/* Kinds of value beyond the step kinds. STEP_RESULT stands for a whole reduction of a over loop c, and
 * STEP_SCAN for a whole scan. */
enum {
    VALUE_AFTER = STEP_END + 1, /* a, once the check b has been made */
    VALUE_PARAMETER             /* an index that is the program's parameter x, and is aligned as y is */
};

/* In a set of loops, bit 0 is the row and bit i the loop whose y is i. */
enum { ROW_LOOP = 1 };

typedef struct value {
    uint8_t kind, dtype, op;
    bool cooperative; /* a loop */
    value_id a, b, c;
    int16_t stage;  /* the most reductions on a path beneath it. Those of one stage can share a pass */
    int16_t code;   /* as in element_cost */
    uint32_t loops; /* that it depends on */
    uint32_t inputs, checks; /* likewise, a bit for each buffer and for each check of bounds */
    /* As in a step, but the numbers themselves. A scalar or a draw has the program's parameters from x on,
     * or if x is negative the bits y. */
    int64_t x, y;
    int64_t low, high; /* the bounds of an index */
} value;

typedef struct store {
    int buffer;
    op combine;
    value_id address, value, condition;
    bool is_per_row; /* and not for each column */
} store;

typedef struct builder {
    value values[BUILDER_MAX_VALUES];
    value_id table[2 * BUILDER_MAX_VALUES];
    value_id loops[NEST_MAX_LOOPS];
    store stores[BUILDER_MAX_STORES];
    int value_count, check_count, loop_count, store_count;
    int code; /* as in element_cost */
    bool is_for_cpu, has_half_arithmetic;
    bool overflowed; /* from then on, every function here gives a meaningless but valid value */
    value_id zero, row;
} builder;

/* One index per axis. */
typedef struct position {
    value_id at[KN_MAX_DIMS];
} position;

void builder_reset(builder *d, const costs *prices);
void builder_store(builder *d, store made);

/* Takes kind, dtype, op, x and y from `v`. An equal value that exists already is returned instead. */
value_id builder_add(builder *d, value v, value_id a, value_id b, value_id c);

/* A loop's counter, shared with other loops like it unless they are in the set `busy`. */
value_id builder_loop(builder *d, int64_t extent, value_id limit, bool cooperative, uint32_t busy);
value_id builder_literal(builder *d, int64_t turn);
/* An index as an int64 value. */
value_id builder_position(builder *d, value_id index);
value_id builder_cast(builder *d, value_id x, kn_dtype dtype);
/* Computes in a wider type where the op has no form for the operands'. */
value_id builder_apply(builder *d, op o, value_id a, value_id b, value_id c);

/* offset + the sum of indices[i] * factors[i], simplified. */
value_id index_sum(builder *d, int64_t offset, int count, const value_id *indices, const int64_t *factors);
/* index / divisor % modulus, simplified. A modulus of 0 is none. */
value_id index_digit(builder *d, value_id index, int64_t divisor, int64_t modulus);
/* Whether it is offset + factor * counter, for a single counter or digit. */
bool index_is_linear(builder *d, value_id index, value_id *counter, int64_t *factor, int64_t *offset);
/* Splits a row-major index into the axes listed. */
void index_split(builder *d, value_id flat, const shape *s, const int *axes, int count, position *out);

#endif
