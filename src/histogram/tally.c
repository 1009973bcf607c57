/* The kernels under bincount and histogram. Each block sums in an accumulator, in which the threads of a warp
 * have columns of their own, so that equal values do not queue up. */
#include "histogram/tally.h"

#include "base/util.h"
#include "user/kernel.h"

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

static node *zeros(call *c, const node *x, int64_t rows, int64_t columns) {
    return filled(c, x->device, KN_UINT32, &(shape){2, {rows, columns}}, weak_int(c, 0));
}

/* The sum of the rows that a kernel writes to its last array. */
static node *sum_of_rows(call *c, kn_kernel_definition *definition, user_launch *u, kn_dtype dtype) {
    if (c->status != KN_OK || !call_check(c, kernel_of_definition(definition, &u->kernel))) return NULL;
    u->device = u->nodes[0]->device;
    device_lock(u->device);
    build_for_launch(c, u);
    device_unlock(u->device);
    if (!add_launch_to_graph(c, u)) return NULL;
    return reduced(c, converted(c, u->nodes[u->array_count - 1], dtype), OP_add, 1, false);
}

static int64_t slices_of(const node *x) { return divide_up(x->size, INT64_C(1) << SLICE_BITS); }

/* Enough blocks to fill the device, but each with enough work to pay for its accumulator. */
static launch_geometry counting_geometry(const node *x) {
    const device_facts *facts = &x->device->facts;
    const int64_t blocks = min_i64(divide_up(x->size, 1 << 16), 4 * (int64_t)facts->processors);
    return (launch_geometry){.grid = {blocks, slices_of(x), 1},
                             .threads = {(int)min_i64(TALLY_THREADS, facts->max_block_threads), 1, 1}};
}

node *byte_counts(call *c, node *x) {
    if (!x) return NULL;
    user_launch u = {.geometry = counting_geometry(x),
                     .array_count = 2,
                     .word_count = 1,
                     .nodes = {x, zeros(c, x, slices_of(x), 256)},
                     .words = {x->size}};
    return sum_of_rows(c, &kn_definition_count_bytes, &u, KN_INT64);
}

static node *counted(call *c, node *x, int64_t bins) {
    int32_t copies = 32;
    while (copies * bins > TALLY_CELLS) copies /= 2;
    user_launch u = {.geometry = counting_geometry(x),
                     .array_count = 2,
                     .word_count = 3,
                     .nodes = {x, zeros(c, x, slices_of(x), bins)},
                     .words = {x->size, bins, copies}};
    return sum_of_rows(c, &kn_definition_count_positions, &u, KN_INT64);
}

/* The number of blocks decides the order of the sums, so it must not depend on the number of threads. */
static node *weighed(call *c, node *x, node *weights, int64_t bins) {
    const int64_t blocks = min_i64(divide_up(x->size, 1 << 14), 2048);
    node *rows = call_hold(c, node_blank(x->device, KN_FLOAT64, &(shape){2, {blocks, bins}}));
    user_launch u = {.geometry = {.grid = {blocks, 1, 1},
                                  .threads = {(int)min_i64(32, x->device->facts.max_block_threads), 1, 1}},
                     .array_count = 3,
                     .word_count = 2,
                     .nodes = {x, converted(c, weights, KN_FLOAT64), rows},
                     .words = {x->size, bins}};
    return sum_of_rows(c, &kn_definition_weigh_positions, &u, KN_FLOAT64);
}

static node *summed_by_scatter(call *c, node *positions, node *weights, int64_t bins) {
    const bool widens = dtype_kind_of(weights->dtype) == KIND_REAL && weights->device->facts.has_float64;
    const kn_dtype dtype = widens                            ? KN_FLOAT64
                           : dtype_is_narrow(weights->dtype) ? KN_FLOAT32
                                                             : weights->dtype;
    const int last = weights->shape.ndim - 1; /* vmap puts axes in front */
    shape s = weights->shape;
    s.extents[last] = bins + 1;
    node *zeros =
        call_check(c, shape_check(&s)) ? filled(c, weights->device, dtype, &s, weak_int(c, 0)) : NULL;
    return sliced(c, scattered(c, zeros, positions, weights, last, OP_add), last, 0, bins, 1);
}

static void build_sums(call *c, const application *a, node **results) {
    node *weights = a->operands[0], *positions = a->operands[1];
    const int64_t bins = *(const int64_t *)a->attributes;
    const bool has_slots = bins <= WEIGHED_BINS && dtype_kind_of(weights->dtype) == KIND_REAL &&
                           weights->device->facts.has_float64 && weights->shape.ndim == 1;
    node *narrow = has_slots ? converted(c, positions, KN_INT32) : NULL;
    *results = converted(
        c, narrow ? weighed(c, narrow, weights, bins) : summed_by_scatter(c, positions, weights, bins),
        weights->dtype);
}

static void backward_of_sums(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                             node **of_operands) {
    (void)is_wanted;
    node *positions = a->operands[1];
    node *is_counted = binary(c, OP_less, positions, weak_int(c, *(const int64_t *)a->attributes));
    *of_operands =
        choose(c, is_counted, gathered(c, *cotangents, positions, positions->shape.ndim - 1, BOUNDS_CLAMP),
               weak_int(c, 0));
}

node *tallied(call *c, node *positions, node *weights, int64_t bins) {
    static const operation sums = {"bincount", build_sums, .forward = forward_of_linear,
                                   .backward = backward_of_sums, .batch = batch_as_stack};
    if (!positions || c->status != KN_OK) return NULL;
    if (!weights && bins >= INT32_MAX)
        weights = filled(c, positions->device, KN_INT64, &positions->shape, weak_int(c, 1));
    if (weights) return performed(c, &sums, &bins, sizeof bins, 2, (node *const[]){weights, positions});
    node *narrow = converted(c, positions, KN_INT32);
    return narrow ? counted(c, narrow, bins) : NULL;
}
