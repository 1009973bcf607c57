/* Columns of a product with quantised weights, for one thread. */
#ifndef KILN_BACKENDS_CPU_LOOPS_QUANTIZED_H
#define KILN_BACKENDS_CPU_LOOPS_QUANTIZED_H

#include <kiln/quantized.h>

/* x is m by k, and the weights are n by k if they are transposed, or else k by n. All are row-major. */
typedef struct quantized_problem {
    int64_t format, block_values;
    int64_t m, n, k, is_transposed;
} quantized_problem;

typedef struct quantized_product {
    quantized_problem problem;
    const float *x;
    const uint8_t *packed;
    const float *halves; /* the value of every float16 */
    float *out;
} quantized_product;

/* The columns are whole blocks, unless the weights are transposed. An entry's bits do not depend on them. */
typedef struct quantized_loop {
    void (*run)(const quantized_product *p, int64_t first, int64_t end,
                void *scratch); /* NULL as in product_loop */
} quantized_loop;

#endif
