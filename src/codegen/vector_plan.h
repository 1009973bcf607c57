/* How a nest is laid out as vector code.
 *
 * Its lanes are rows, or the elements of a cooperative loop, and are taken a block at a time. A *sweep* is
 * one loop over a block's vectors, and does as many steps as it can, in registers. Between sweeps come the
 * steps that are the same in all lanes, the results of folds among lanes, and calls of the interpreter's
 * loops for whatever has no vector form. A value that outlives its sweep is kept in an array.
 *
 * A serial loop lies within a sweep, so that its accumulators stay in registers. But if it needs such a call,
 * or jumps far through memory, it lies outside, and has sweeps of its own. */
#ifndef KILN_CODEGEN_VECTOR_PLAN_H
#define KILN_CODEGEN_VECTOR_PLAN_H

#include "codegen/vectors.h"

/* How a step's result differs among lanes. An index that is linear is held as its value in the block's first.
 */
typedef enum variation { SAME, LINEAR, ARBITRARY } variation;

typedef struct step_plan {
    variation variation;
    int64_t slope;
    int source;       /* the step itself, or the one that it only repeats */
    int last;         /* of a loop, its end; else the step itself */
    int loop;         /* of an accumulator */
    int phase;        /* its turn among the steps of its level. Odd ones are sweeps */
    int sweep;        /* that it lies in, numbered from 1 through the nest; or 0 */
    bool is_assisted; /* by the interpreter's loop */
    bool has_sweeps;  /* a loop that lies outside them */
    bool is_kept;
    int columns, column, mover;   /* of an access to one of a full set: the step that moves them all */
    int64_t home, positions_home; /* its arrays, in the scratch memory */
} step_plan;

typedef struct vector_plan {
    const nest *nest;
    const vector_request *request;
    int width;      /* lanes in a vector */
    int copies;     /* vectors that a sweep takes at once */
    bool is_scalar; /* its rows are too few for a vector, and are taken one by one */
    int row;        /* the step */
    int64_t line;   /* rows within which every index that is not arbitrary is linear; 0 for all */
    int64_t block;  /* lanes, or 0 if nothing is kept */
    int sweep_count;
    bool changes_what_it_reads; /* an output, or an accumulator in memory. A lane done again would then differ
                                 */
    step_plan steps[NEST_MAX_STEPS];
} vector_plan;

/* For all of a kernel's nests. */
int choose_vector_width(const nest *first, const vector_request *request);
/* False if the nest is left to the interpreter. The plan has its nest, request and width. */
bool plan_vectors(vector_plan *p);

/* vector_columns.c: finds the accesses that between them take every column of short rows. */
void find_column_sets(vector_plan *p);
/* Whether an access with a stride is made as whole vectors. */
bool is_shuffled(const vector_plan *p, int i);

/* vector_ops.c: whether an op or cast has a vector form; and the function that is named <op>_<type> or
 * <type>_to_<type>. */
bool has_vector_form(const vector_plan *p, const step *s);
void emit_vector_op(const vector_plan *p, op o, kn_dtype dtype, text *out);
void emit_vector_cast(const vector_plan *p, kn_dtype from, kn_dtype to, text *out);
/* A vector of signed integers, such as a mask, with lanes of another size. */
void emit_resized(const char *vector, int from_bytes, int to_bytes, text *out);

static inline int mask_bytes(const vector_plan *p) {
    return p->request->register_bytes / p->width > 8 ? 8 : p->request->register_bytes / p->width;
}
static inline int64_t constant_of(const vector_plan *p, int slot) {
    return slot_value(p->request->words, slot);
}
static inline bool slot_varies(const vector_plan *p, int slot) {
    return slot >= 0 && p->request->varies[slot];
}
static inline kn_dtype operand_type(const nest *n, const step *s) {
    return n->steps[s->op == OP_where ? s->b : s->a].dtype;
}

/* Whether a vector of the type is just a register, which the processor's instructions can be named for. */
static inline bool fills_register(const vector_plan *p, kn_dtype dtype) {
    const int size = p->width * dtype_bytes(dtype);
#if defined(__aarch64__)
    const bool knows_instructions = true;
#else
    const bool knows_instructions = p->request->register_bytes > 16;
#endif
    return knows_instructions && size >= 16 && size <= p->request->register_bytes;
}

/* Whether a step is done again by each sweep that needs it, since that costs no more than keeping it. */
bool is_redone(const vector_plan *p, int i);
/* How far an index moves with each turn of a loop, or with each row. */
int64_t stride_along(const vector_plan *p, int index, int loop);
/* Its operands that are values or indices, with repeats seen through; gives their number. */
int operands_of(const vector_plan *p, int i, int operands[3]);

#endif
