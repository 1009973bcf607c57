/* The kernel of a contraction: a product on the portable dialect's tiles, with its consumer fused in. */
#ifndef KILN_CODEGEN_CONTRACTION_H
#define KILN_CODEGEN_CONTRACTION_H

#include "backends/backend.h"
#include "ir/nest.h"
#include "kernels/contraction_words.h"

enum { CONSUMER_MOST_STEPS = 52 };

/* A kind that a GPU's nests have no other use for. */
#define STEP_OF_SUM STEP_REPEAT

/* The first step is a sum, and the last is what becomes of it. The others are applications, scalars, and
 * loads from side x at the sum's own place. */
typedef struct consumer {
    int16_t step_count, side_count;
    int16_t folds,
        fold; /* along rows. A position comes as the low half of an int64 whose minimum is the winner's */
    step steps[CONSUMER_MOST_STEPS];
} consumer;

/* All that the source depends on, as plain data without padding. */
typedef struct contraction_form {
    consumer consumer;
    int16_t left, right, tile, result; /* types */
    int16_t a_is_along, b_is_along;    /* the inner axis, in memory */
    int16_t is_aligned;                /* as a dialect_uses trusts */
    struct {
        int16_t has_rows, has_columns; /* 0 if it is broadcast, 1 if they are neighbours, or else 2 */
    } sides[CONTRACTION_MOST_SIDES];
} contraction_form;

/* Without tensor cores, a thread needs more sums for each element that it reads. */
static inline int contraction_threads(kn_dtype tile) { return tile == KN_FLOAT32 ? 128 : 256; }

/* The nest is the consumer as lowering would have it, from a float32 sum to the float32 of step `last`. The
 * kernel's buffers are the result, the factors and the sides, and its words are contraction_words. */
void emit_contraction(const contraction_form *form, const nest *lowered, int last, kernel_language language,
                      const device_facts *facts, text *out);

#endif
