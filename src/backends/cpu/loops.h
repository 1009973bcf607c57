/* The precompiled SIMD loops that the interpreter is made of, in one table per instruction set. */
#ifndef KILN_BACKENDS_CPU_LOOPS_H
#define KILN_BACKENDS_CPU_LOOPS_H

#include "backends/cpu/elementary.h"
#include "backends/cpu/loops_attention.h"
#include "backends/cpu/loops_conv.h"
#include "backends/cpu/loops_product.h"
#include "backends/cpu/loops_quantized.h"
#include "backends/cpu/loops_sort.h"
#include "backends/cpu/loops_sparse.h"
#include "ir/op.h"
#include "ir/sampler.h"

/* Unless said otherwise, a loop handles `count` elements and may run on to the end of the last strip. */

/* `out` may be an operand itself. Returns the C library's name for an op that is left to `elementary`. */
typedef const char *apply_loop(kn_dtype dtype, void *out, const operand *in, size_t count);

/* The state of a fold in each lane: its value and, in a search, where that came from. */
typedef struct accumulator {
    void *values;
    int64_t *positions;
} accumulator;

/* Memory at a linear or a listed address. */
typedef struct address {
    const int64_t *list; /* NULL if the address is base + slope * lane */
    int64_t base, slope;
} address;

static inline int64_t address_at(address at, size_t lane) {
    return at.list ? at.list[lane] : at.base + at.slope * (int64_t)lane;
}

/* Element j of line i is at base + leap * i + slope * j. */
typedef struct lines {
    int64_t base, slope, leap;
    size_t width, count;
} lines;

enum { TRANSPOSE_ROWS = 16 };

typedef struct cpu_loops {
    const char *name;
    int register_bytes;
    apply_loop *const *apply;         /* by op */
    apply_loop *const *apply_float16; /* or NULL. It rounds as going by way of float32 does */
    elementary (*find_elementary)(const char *name, kn_dtype dtype);
    void (*cast)(kn_dtype to, void *out, kn_dtype from, operand in, size_t count);

    void (*draw)(sampler how, kn_dtype dtype, void *out, random_stream from, address at, const operand *in,
                 size_t count);

    /* Element i, which is at position `first` + i, goes to lane i % STRIP. The padding is left out. A
     * scan_add uses the first lane alone. */
    void (*fold_along)(op fold, kn_dtype dtype, accumulator lanes, operand in, int64_t first, size_t count);
    /* Combines the STRIP lanes into the first, pairwise. */
    void (*fold_lanes)(op fold, kn_dtype dtype, accumulator lanes);
    /* Both of those from the identity, for each of `count` lines that lie end to end and have a strip of
     * padding. False if it has no loop for the fold or type. */
    bool (*fold_lines)(op fold, kn_dtype dtype, void *out, const void *in, size_t width, size_t count);
    /* Element i goes to lane i of a search, from `position`. */
    void (*search_across)(op fold, kn_dtype dtype, accumulator lanes, operand in, int64_t position,
                          size_t count);
    /* Adds element i to sums[i] or, along a row, to sums[i % STRIP]; there the padding is left out. */
    void (*sum_float16)(float *sums, bool is_along, operand in, size_t count);
    /* The same for a[i] * b[i], rounded, in float32 or float64. The factors have that type, or are float32.
     */
    void (*sum_products)(kn_dtype dtype, kn_dtype factors, void *sums, bool is_along, operand a, operand b,
                         size_t count);
    /* The same for three float64 sums at once: of an element's square, and of its two scaled squares. */
    void (*sum_scaled_squares)(void *const sums[3], bool is_along, operand in, double first_scale,
                               double second_scale, size_t count);
    /* Running results, in order, starting from and updating the one element at `carry`. */
    void (*scan)(op fold, kn_dtype dtype, void *carry, void *out, operand in, size_t count);

    /* Folds exactly `count` elements into memory, in order. */
    void (*fold_into)(op fold, kn_dtype dtype, void *memory, address at, operand in, size_t count);

    void (*fill)(int size, void *out, const void *element, size_t count);
    /* These touch exactly `count` elements of memory. A streamed store bypasses the caches. */
    void (*load)(int size, void *out, const void *memory, address at, size_t count);
    void (*store)(int size, void *memory, address at, operand in, size_t count, bool streamed);
    void (*store_where)(int size, void *memory, address at, operand in, operand condition, size_t count);
    void (*load_lines)(int size, void *out, const void *memory, lines at);
    void (*store_lines)(int size, void *memory, lines at, operand in);
    /* Copies `at` and the addresses after it into a multiple of 4 rows, `pitch` elements apart. */
    void (*transpose)(int size, void *out, size_t pitch, const void *memory, address at, size_t rows,
                      size_t count);
    /* Adds `wrap` to negative positions, and brings all within 0 to `last`. True if that moved any. */
    bool (*clamp)(int64_t *out, const int64_t *positions, int64_t wrap, int64_t last, size_t count);
    /* out = a * factor + b, listed. */
    void (*scale)(int64_t *out, address a, int64_t factor, address b, size_t count);

    const product_loop *product_float32, *product_float64;
    const attention_loops *attention;
    const conv_loop *conv;
    const quantized_loop *quantized;
    const sort_loops *sort_32, *sort_64;
    const sparse_loops *sparse_float32, *sparse_float64;
} cpu_loops;

extern const cpu_loops cpu_loops_baseline, cpu_loops_avx2, cpu_loops_avx512;

/* The best table that this CPU runs; KILN_CPU_LOOPS names a lesser one. */
const cpu_loops *cpu_loops_chosen(void);

/* Converts one value, as a kernel would. */
scalar cpu_convert(scalar value, kn_dtype from, kn_dtype to);
/* Applies an op, in a type that it has a form for, to one value per operand. */
scalar cpu_apply(op o, kn_dtype dtype, const scalar *operands);
/* The same for strips. `out` overlaps no operand. */
void cpu_apply_to_strips(op o, kn_dtype dtype, void *out, const operand *in, size_t count);
/* Whether a kernel does just that. It widens some types, and composes some ops. */
bool cpu_applies_in_one_loop(op o, kn_dtype dtype);

#endif
