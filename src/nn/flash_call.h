/* The kernels of fused attention as callees. Their inputs are q, k and v with four axes, a float32 bias that
 * broadcasts to the scores, and a length for each of the batch; a gradient's go on with the result's
 * cotangent and each query's summary. */
#ifndef KILN_NN_FLASH_CALL_H
#define KILN_NN_FLASH_CALL_H

#include "primitives/call.h"

#include "kernels/attention_words.h"

enum { FLASH_Q, FLASH_K, FLASH_V, FLASH_BIAS, FLASH_LENGTHS, FLASH_COTANGENT, FLASH_SUMMARIES, FLASH_INPUTS };
enum { FLASH_WIDEST = 128, FLASH_LONGEST = 1 << 28 };

/* An input that is absent is q again. */
typedef struct flash_arguments {
    attention_plan plan;
    int64_t has_bias, has_lengths;
} flash_arguments;

/* The first gives a result and the logarithms of the totals for each split; the others give cotangents. */
extern const callee flash_forward, flash_of_queries, flash_of_keys;

/* The queries that a block of the first takes. */
int flash_rows(const kn_device *device, int64_t queries);

#endif
