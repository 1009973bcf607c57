/* The kernels under bincount and histogram. Each block sums in an accumulator, in which the threads of a warp
 * have columns of their own, so that equal values do not queue up. */
#include "histogram/tally.h"

#include "base/util.h"
#include "ops/direct.h"

#include <kiln/kernel.h>

KN_CONSTANT(TALLY_CELLS, 8192)
KN_CONSTANT(TALLY_THREADS, 512)
KN_CONSTANT(WEIGHED_BINS, 128)
/* Counts have 32 bits, so each slice of this many elements, along the grid's y, has a row of its own. */
KN_CONSTANT(SLICE_BITS, 31)

// clang-format off
KN_KERNEL(count_bytes, (KN_IN(uint8_t, x), KN_INOUT(uint32_t, counts), KN_VALUE(int64_t, n)),
    KN_TILE(uint32_t, cells, 256, 32);
    KN_ACCUMULATOR(uint32_t, sums, cells);
    const int64_t span = 32 * TALLY_THREADS, end = KN_MIN(n, (KN_BLOCK_Y + 1) << SLICE_BITS);
    for (int64_t first = (KN_BLOCK_Y << SLICE_BITS) + KN_BLOCK_X * span; first < end; first += KN_GRID_X * span) {
        KN_GLOBAL const uint64_t *words = (KN_GLOBAL const uint64_t *)(x + first);
        const bool is_whole = first + span <= end;
        KN_FOR_THREADS(i, is_whole ? TALLY_THREADS : 0) {
            uint64_t held[4];
            KN_UNROLL for (int k = 0; k < 4; k++) held[k] = words[k * TALLY_THREADS + i];
            KN_UNROLL for (int k = 0; k < 32; k++) KN_SINK(sums, held[k / 8] >> k % 8 * 8 & 255, i & 31, 1);
        }
        KN_FOR_THREADS(i, is_whole ? 0 : end - first) KN_SINK(sums, x[first + i], i & 31, 1);
    }
    KN_SYNC();
    KN_FOR_THREADS(bin, 256) {
        uint32_t count = 0;
        for (int k = 0; k < 32; k++) count += KN_SOURCE(sums, bin, (bin + k) & 31);
        if (count) kn_atomic_add_u32(&counts[KN_BLOCK_Y * 256 + bin], count);
    }
)

/* Each bin has `copies` cells, a power of two. With none, it counts straight into the result. */
KN_KERNEL(count_positions, (KN_IN(int32_t, positions), KN_INOUT(uint32_t, counts), KN_VALUE(int64_t, n),
                            KN_VALUE(int32_t, bins), KN_VALUE(int32_t, copies)),
    KN_TILE(uint32_t, cells, 1, TALLY_CELLS);
    KN_ACCUMULATOR(uint32_t, sums, cells);
    const int64_t span = 8 * TALLY_THREADS, end = KN_MIN(n, (KN_BLOCK_Y + 1) << SLICE_BITS);
    for (int64_t first = (KN_BLOCK_Y << SLICE_BITS) + KN_BLOCK_X * span; first < end; first += KN_GRID_X * span) {
        KN_FOR_THREADS(i, TALLY_THREADS) {
            int32_t held[8];
            KN_UNROLL for (int k = 0; k < 8; k++) {
                const int64_t at = first + k * TALLY_THREADS + i;
                held[k] = at < end ? positions[at] : bins;
            }
            KN_UNROLL for (int k = 0; k < 8; k++) {
                if ((uint32_t)held[k] >= (uint32_t)bins) continue;
                if (copies) KN_SINK(sums, 0, held[k] * copies + (i & (copies - 1)), 1);
                else kn_atomic_add_u32(&counts[KN_BLOCK_Y * bins + held[k]], 1);
            }
        }
    }
    KN_SYNC();
    KN_FOR_THREADS(bin, copies ? bins : 0) {
        uint32_t count = 0;
        for (int k = 0; k < copies; k++) count += KN_SOURCE(sums, 0, bin * copies + ((bin + k) & (copies - 1)));
        if (count) kn_atomic_add_u32(&counts[KN_BLOCK_Y * bins + bin], count);
    }
)

/* Floats are added in a fixed order: each of 32 writers has a slot, and each block a row of the result. */
KN_KERNEL(weigh_positions, (KN_IN(int32_t, positions), KN_IN(double, weights), KN_OUT(double, rows),
                            KN_VALUE(int64_t, n), KN_VALUE(int32_t, bins)),
    KN_TILE(double, cells, 1, WEIGHED_BINS);
    KN_SLOTTED_ACCUMULATOR(double, sums, cells, 32);
    for (int64_t first = KN_BLOCK_X * 512; first < n; first += KN_GRID_X * 512) {
        KN_FOR_THREADS(writer, 32) {
            int32_t held[16];
            double weight[16];
            KN_UNROLL for (int k = 0; k < 16; k++) {
                const int64_t at = first + k * 32 + writer;
                held[k] = at < n ? positions[at] : bins, weight[k] = at < n ? weights[at] : 0;
            }
            KN_UNROLL for (int k = 0; k < 16; k++)
                if ((uint32_t)held[k] < (uint32_t)bins) KN_SINK_AS(sums, writer, 0, held[k], weight[k]);
        }
    }
    KN_SYNC();
    KN_FOR_THREADS(bin, bins) rows[KN_BLOCK_X * bins + bin] = KN_SOURCE(sums, 0, bin);
)
// clang-format on

/* What a launch takes and gives. */
typedef struct tally {
    kn_scope *scope;
    kn_array *x, *weights, *rows;
} tally;

static kn_array *handle_of(call *c, const tally *t, node *x) {
    node *aligned = stored_densely(c, x);
    return aligned ? array_new(t->scope, aligned) : NULL;
}

static bool begin(call *c, tally *t, node *x, node *weights, kn_dtype dtype, int64_t rows, int64_t columns) {
    *t = (tally){.scope = kn_scope_new()};
    if (!t->scope) return call_check(c, FAIL_HOST_MEMORY());
    t->x = handle_of(c, t, x), t->weights = handle_of(c, t, weights);
    if (c->status == KN_OK) t->rows = kn_zeros(t->scope, x->device, dtype, KN_INTS(rows, columns));
    return c->status == KN_OK;
}

/* The sum of the rows. A launch that could not be queued has ended already. */
static node *end(call *c, tally *t, kn_future *done, kn_dtype dtype) {
    if (done && future_has_ended(done)) call_check(c, kn_future_wait(done));
    kn_future_release(done);
    node *rows = call_operand(c, t->rows);
    kn_scope_free(t->scope);
    return reduced(c, converted(c, rows, dtype), OP_add, 1, false);
}

static int64_t slices_of(const node *x) { return divide_up(x->size, INT64_C(1) << SLICE_BITS); }
static int64_t threads_on(const node *x) {
    return min_i64(TALLY_THREADS, x->device->facts.max_block_threads);
}

/* Enough to fill the device, but each with enough work to pay for its accumulator. */
static int64_t blocks_for(const node *x) {
    return min_i64(divide_up(x->size, 1 << 16), 4 * (int64_t)x->device->facts.processors);
}

node *byte_counts(call *c, node *x) {
    if (!x) return NULL;
    tally t;
    kn_future *done = NULL;
    if (begin(c, &t, x, NULL, KN_UINT32, slices_of(x), 256))
        done = count_bytes_launch_async(
            KN_LAUNCH(.grid = {blocks_for(x), slices_of(x)}, .block = {threads_on(x)}), t.x, t.rows, x->size);
    return end(c, &t, done, KN_INT64);
}

static node *counted(call *c, node *x, int64_t bins) {
    int32_t copies = 32;
    while (copies * bins > TALLY_CELLS) copies /= 2;
    tally t;
    kn_future *done = NULL;
    if (begin(c, &t, x, NULL, KN_UINT32, slices_of(x), bins))
        done = count_positions_launch_async(
            KN_LAUNCH(.grid = {blocks_for(x), slices_of(x)}, .block = {threads_on(x)}), t.x, t.rows, x->size,
            (int32_t)bins, copies);
    return end(c, &t, done, KN_INT64);
}

/* The number of blocks decides the order of the sums, so it must not depend on the number of threads. */
static node *weighed(call *c, node *x, node *weights, int64_t bins) {
    const int64_t blocks = min_i64(divide_up(x->size, 1 << 14), 2048);
    tally t;
    kn_future *done = NULL;
    if (begin(c, &t, x, converted(c, weights, KN_FLOAT64), KN_FLOAT64, blocks, bins))
        done = weigh_positions_launch_async(KN_LAUNCH(.grid = {blocks}, .block = {32}), t.x, t.weights,
                                            t.rows, x->size, (int32_t)bins);
    return end(c, &t, done, KN_FLOAT64);
}

static node *scattered(call *c, node *positions, node *weights, int64_t bins) {
    const bool is_narrow = dtype_kind_of(weights->dtype) == KIND_REAL && weights->device->facts.has_float64;
    tally t;
    if (begin(c, &t, positions, is_narrow ? converted(c, weights, KN_FLOAT64) : weights,
              is_narrow ? KN_FLOAT64 : weights->dtype, 1, bins + 1))
        call_check(c, kn_scatter(t.rows, KN_SCATTER_ADD, KN_INDEX(KN_AT(0), KN_BY(t.x)), t.weights));
    return sliced(c, end(c, &t, NULL, is_narrow ? KN_FLOAT64 : weights->dtype), 0, 0, bins, 1);
}

node *tallied(call *c, node *positions, node *weights, int64_t bins) {
    if (!positions || c->status != KN_OK) return NULL;
    if (!weights && bins >= INT32_MAX)
        weights = filled(c, positions->device, KN_INT64, &positions->shape, weak_int(c, 1));
    node *narrow = converted(c, positions, KN_INT32);
    if (!narrow) return NULL;
    if (!weights) return counted(c, narrow, bins);
    const bool has_slots = bins <= WEIGHED_BINS && dtype_kind_of(weights->dtype) == KIND_REAL &&
                           weights->device->facts.has_float64;
    return converted(c,
                     has_slots ? weighed(c, narrow, weights, bins) : scattered(c, positions, weights, bins),
                     weights->dtype);
}
