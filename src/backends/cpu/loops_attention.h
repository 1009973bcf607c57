/* Blocks of attention, for one thread. */
#ifndef KILN_BACKENDS_CPU_LOOPS_ATTENTION_H
#define KILN_BACKENDS_CPU_LOOPS_ATTENTION_H

#include "base/dtype.h"

#include "kernels/attention_words.h"

enum { ATTENTION_QUERIES = 96, ATTENTION_KEYS = 512, ATTENTION_CPU_WIDEST = 1024 };

/* What a launch's words hold. */
typedef struct attention_problem {
    attention_words w;
    int64_t dtype; /* of q, k, v and the cotangent: float32, or one that product_widens */
    int64_t bias, has_lengths, has_numbers;
} attention_problem;

/* The arrays are as passes/flash_call.h has them, and the results are float32. */
typedef struct attention_arrays {
    attention_problem problem;
    const char *q, *k, *v, *cotangent;
    const float *bias;
    const int64_t *lengths;
    const attention_summary *summaries;
    float *results[3]; /* the result and its totals, or the cotangents of q, k and v */
} attention_arrays;

/* Rows of one matrix, counted over the batch and the heads. They start a block. */
typedef struct attention_part {
    int64_t matrix, first, end;
} attention_part;

/* All are NULL without fused multiply-adds. An entry's bits do not depend on which of the last three made it.
 */
typedef struct attention_loops {
    void (*attend)(const attention_arrays *a, attention_part queries, void *scratch);
    void (*of_queries)(const attention_arrays *a, attention_part queries, void *scratch);
    void (*of_keys)(const attention_arrays *a, attention_part keys, void *scratch);
    /* Both at once, which saves two products of seven. The part is all of a shared head's keys. */
    void (*of_all)(const attention_arrays *a, attention_part keys, void *scratch);
} attention_loops;

#endif
