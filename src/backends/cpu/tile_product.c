/* Tiles are multiplied by the loops of the library's own products, where the CPU has them. */
#include "backends/cpu/tile_product.h"

#include "backends/cpu/loops.h"

#include <kiln/kernel.h>

_Thread_local char *tile_product_scratch;

static const kn_dtype dtypes[] = {[KN_KIND_kn_float16] = KN_FLOAT16,
                                  [KN_KIND_kn_bfloat16] = KN_BFLOAT16,
                                  [KN_KIND_float] = KN_FLOAT32,
                                  [KN_KIND_kn_float8_e4m3fn] = KN_FLOAT8_E4M3FN,
                                  [KN_KIND_kn_float8_e5m2] = KN_FLOAT8_E5M2};

static float element_of(int kind, product_factor x, int64_t row, int64_t column) {
    const int64_t at = x.is_transposed ? column * x.leading + row : row * x.leading + column;
    return KN_READ_AS(kind, float, (char *)x.first + at * dtype_bytes(x.dtype));
}

static void add_outer_products(int kind, const product_block *p) {
    float *restrict right = (float *)tile_product_scratch, *restrict sums = p->out;
    for (int64_t k = 0; k < p->k; k++) {
        for (int64_t j = 0; j < p->n; j++) right[j] = element_of(kind, p->b, k, j);
        for (int64_t i = 0; i < p->m; i++) {
            const float left = element_of(kind, p->a, i, k);
            for (int64_t j = 0; j < p->n; j++) sums[i * p->n + j] += left * right[j];
        }
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is written as `out`
void multiply_add_tiles(int kind, int rows, int columns, int depth, const void *a, int a_stride,
                        const void *b, float *sums) {
    const kn_dtype dtype = dtypes[kind % KN_LEFT_IS_TRANSPOSED];
    const bool flips_b = kind & KN_RIGHT_IS_TRANSPOSED;
    const product_block block = {.m = rows,
                                 .n = columns,
                                 .k = depth,
                                 .a = {a, a_stride, dtype, kind & KN_LEFT_IS_TRANSPOSED},
                                 .b = {b, flips_b ? depth : columns, dtype, flips_b},
                                 .out = sums,
                                 .out_leading = columns,
                                 .adds = true};
    const product_loop *loop = cpu_loops_chosen()->product_float32;
    if (loop->run) loop->run(&block, tile_product_scratch);
    else add_outer_products(kind % KN_LEFT_IS_TRANSPOSED, &block);
}
