/* Tiles are multiplied by the loops of the library's own products, where the CPU has them. */
#include "backends/cpu/tile_product.h"

#include "backends/cpu/loops.h"
#include "base/util.h"

#include <kiln/kernel.h>
#include <pthread.h>

/* Unlike a _Thread_local, a key can lack memory without ending the process. */
static pthread_key_t scratch_key;
static bool has_key;

static void make_key(void) { has_key = pthread_key_create(&scratch_key, NULL) == 0; }

void set_tile_product_scratch(void *scratch) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    if (has_key) pthread_setspecific(scratch_key, scratch);
}

static const kn_dtype dtypes[] = {[KN_KIND_kn_float16] = KN_FLOAT16,
                                  [KN_KIND_kn_bfloat16] = KN_BFLOAT16,
                                  [KN_KIND_float] = KN_FLOAT32,
                                  [KN_KIND_kn_float8_e4m3fn] = KN_FLOAT8_E4M3FN,
                                  [KN_KIND_kn_float8_e5m2] = KN_FLOAT8_E5M2};

static float element_of(int kind, product_factor x, int64_t row, int64_t column) {
    const int64_t at = x.is_transposed ? column * x.leading + row : row * x.leading + column;
    if (x.dtype == KN_FLOAT32) return ((const float *)x.first)[at];
    return KN_READ_AS(kind, float, (char *)x.first + at * dtype_bytes(x.dtype));
}

static void add_outer_products(int kind, const product_block *p) {
    float right[256];
    for (int64_t first = 0; first < p->n; first += LENGTH(right)) {
        const int64_t width = min_i64(LENGTH(right), p->n - first);
        float *sums = (float *)p->out + first;
        for (int64_t k = 0; k < p->k; k++) {
            for (int64_t j = 0; j < width; j++) right[j] = element_of(kind, p->b, k, first + j);
            for (int64_t i = 0; i < p->m; i++) {
                const float left = element_of(kind, p->a, i, k);
                for (int64_t j = 0; j < width; j++) sums[i * p->n + j] += left * right[j];
            }
        }
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is written as `out`
void multiply_add_tiles(int kind, int rows, int columns, int depth, const void *a, int a_stride,
                        const void *b, float *sums) {
    const kn_dtype dtype = dtypes[kind % KN_LEFT_IS_TRANSPOSED];
    const bool flips_b = kind & KN_RIGHT_IS_TRANSPOSED;
    const product_block block = {
        .m = rows,
        .n = columns,
        .k = depth,
        .a = {a, a_stride, kind & KN_LEFT_IS_FLOAT ? KN_FLOAT32 : dtype, kind & KN_LEFT_IS_TRANSPOSED},
        .b = {b, flips_b ? depth : columns, dtype, flips_b},
        .out = sums,
        .out_leading = columns,
        .adds = true};
    const product_loop *loop = cpu_loops_chosen()->product_float32;
    void *scratch = has_key ? pthread_getspecific(scratch_key) : NULL;
    if (loop->run && scratch) loop->run(&block, scratch);
    else add_outer_products(kind % KN_LEFT_IS_TRANSPOSED, &block);
}
