/* Attention that stores no scores, as calls. Their inputs are q, k and v with four axes, a float32 bias that
 * broadcasts to the scores, and a length for each of the batch, which its pages follow if there are any. A
 * gradient's go on with the result's cotangent and each query's summary. */
#ifndef KILN_PASSES_FLASH_CALL_H
#define KILN_PASSES_FLASH_CALL_H

#include "primitives/call.h"

#include "kernels/attention_words.h"

enum { FLASH_Q, FLASH_K, FLASH_V, FLASH_BIAS, FLASH_LENGTHS, FLASH_COTANGENT, FLASH_SUMMARIES, FLASH_INPUTS };
enum { FLASH_LONGEST = 1 << 28 };

/* An input that is absent is q again. */
typedef struct flash_arguments {
    attention_plan plan;
    int64_t bias, has_lengths, has_pages, has_numbers;
} flash_arguments;

/* A window of 0 is none. */
flash_arguments flash_arguments_for(double scale, int64_t window, bool is_causal);

/* Whether there are kernels for these, which have one type, and end in axes of tokens and width. */
bool flash_serves(const node *q, const node *v);
/* The fewest queries that a GPU's block takes. */
int flash_rows(const kn_device *device, int64_t queries);

/* With one axis for all those before the heads, which x must have whole or not at all. */
node *flash_operand(call *c, node *x);
/* The same for a float32 bias, given a q that has all of those axes. */
node *flash_bias(call *c, node *bias, const node *q);

/* The result and the attention_totals, for each split if there are several. Results are float32 on the CPU,
 * and with splits. */
bool flash_forward(call *c, const flash_arguments *a, node *const *inputs, node **results);
/* The cotangents of q, k and v. */
bool flash_gradient(call *c, const flash_arguments *a, node *const *inputs, node **results);

#endif
