/* Choosing the order of a reduction or scan, so that memory is read in runs, the device is filled, and no
 * accumulator takes more than a few thousand terms. */
#include "target/order.h"

#include "base/util.h"
#include "lower/cost.h"

enum { LONG_ROW = 16384, RESIDENT_PIECE = 4096, FEWEST_WHOLE_ROWS = 8 };

static int64_t power_of_two_above(int64_t x) {
    int64_t power = 1;
    while (power < x) power *= 2;
    return power;
}

/* Chunks of at most that length, as even as a multiple allows. */
static int64_t even_chunk(int64_t extent, int64_t longest, int64_t multiple) {
    return extent > longest ? even_part(extent, longest, multiple) : 0;
}

static int64_t most_lanes(const kn_device *device) {
    return min_i64(GPU_LARGEST_BLOCK, power_of_two_above(device->facts.max_block_threads + 1) / 2);
}

static reduction_order cooperative_order(const kn_device *device, int64_t extent, int64_t rows) {
    if (device_is_cpu(device)) {
        const bool split = extent > LONG_ROW && (rows < 32 || extent > 4 * (int64_t)LONG_ROW);
        const int64_t longest = clamp_i64(extent * rows / 128, RESIDENT_PIECE, 4 * (int64_t)LONG_ROW);
        return (reduction_order){.lanes = CPU_LANES, .chunk = split ? even_chunk(extent, longest, 1024) : 0};
    }
    const int64_t work = extent * rows;
    /* Rows of such a length are misaligned, so a pack could not be one access. */
    reduction_order order = {.interleaves = work >= SMALL_WORK && rows > 1 && extent % GPU_PACK};
    /* The more rows there are to fill the device, the longer one may be before splitting it pays. */
    if (extent > (rows < FEWEST_WHOLE_ROWS ? 1 : rows < 512 ? 4 : 32) * (int64_t)LONG_ROW) {
        order.chunk = even_chunk(extent, clamp_i64(power_of_two_above(work / 4096), 4096, 65536), 1024);
        order.lanes = order.chunk > 4096 ? 2 * GPU_BLOCK : GPU_BLOCK;
    } else if (work < SMALL_WORK) {
        order.lanes = extent <= 512 ? 32 : extent <= 2048 ? GPU_BLOCK : 1024;
    } else {
        const int64_t each = rows < 1024 ? GPU_PACK : 24, fewest = order.interleaves ? 8 : 4;
        order.lanes = (int)clamp_i64(power_of_two_above(divide_up(extent, each)), fewest, 1024);
    }
    order.lanes = (int)min_i64(order.lanes, most_lanes(device));
    return order;
}

static reduction_order serial_order(const kn_device *device, int64_t extent, int64_t rows) {
    const int64_t wanted_rows = device_is_cpu(device) ? 1 << 16 : 1 << 19;
    const int64_t chunk = clamp_i64(power_of_two_above(extent * rows / wanted_rows), SHORT_AXIS, 1024);
    return (reduction_order){.lanes = 1, .chunk = extent >= 2 * chunk ? even_chunk(extent, chunk, 1) : 0};
}

/* Where few elements are combined in many ways, they come from the cache. */
static bool reuses_data(const node *x, int64_t rows) { return x->span / 4 >= x->footprint && rows >= 256; }

reduction_order order_for(const node *x, int axis) {
    const int64_t extent = x->shape.extents[axis], rows = x->size / extent;
    if (extent <= TINY_AXIS) return (reduction_order){.lanes = 1};

    const bool is_cpu = device_is_cpu(x->device);
    const bool fills_lanes = is_cpu && shape_span(&x->shape, axis + 1, x->shape.ndim) >= CPU_LANES;
    if (reuses_data(x, rows) && (x->fast_axis != axis || extent <= SHORT_AXIS || fills_lanes))
        return serial_order(x->device, extent, rows);

    const int64_t run = x->fast_axis < 0 || (is_cpu && x->fast_axis > axis)
                            ? shape_span(&x->shape, axis + 1, x->shape.ndim)
                            : x->shape.extents[x->fast_axis];
    const bool is_latency_bound = !is_cpu && extent > SHORT_AXIS && x->size <= 1 << 20;
    if (x->fast_axis == axis || run < (is_cpu ? 16 : 8) || is_latency_bound)
        return cooperative_order(x->device, extent, rows);
    return serial_order(x->device, extent, rows);
}

/* A GPU folds the columns of a moderate matrix sooner in one kernel, whose rows go abreast, than in chunks.
 * There must be enough columns to fill it, and few enough elements that launches matter. */
static bool suits_rows_abreast(const node *x, int axis) {
    enum { LEAST_RUN = 8, FEWEST = 256, MOST = 8192, LONGEST = 4096, MOST_ELEMENTS = 1 << 22 };
    const int64_t extent = x->shape.extents[axis], columns = x->size / extent;
    const bool lies_across =
        x->fast_axis >= 0 && x->fast_axis != axis && x->shape.extents[x->fast_axis] >= LEAST_RUN;
    return !device_is_cpu(x->device) && lies_across && !reuses_data(x, columns) && extent > SHORT_AXIS &&
           extent <= LONGEST && columns >= FEWEST && columns <= MOST && x->size <= MOST_ELEMENTS;
}

/* A cluster's registers hold a row that one block's do not, so that it is read once for all its passes. */
reduction_order order_for_fold(const node *x, int axis) {
    if (suits_rows_abreast(x, axis))
        return (reduction_order){.lanes = (int)min_i64(power_of_two_above(x->shape.extents[axis] / 8),
                                                       min_i64(64, most_lanes(x->device)))};
    const reduction_order order = order_for(x, axis);
    const int64_t extent = x->shape.extents[axis],
                  lanes = power_of_two_above(divide_up(extent, GPU_EASILY_RESIDENT));
    const bool fits_cluster = lanes > GPU_LARGEST_BLOCK &&
                              lanes <= (int64_t)x->device->facts.max_cluster_blocks * GPU_LARGEST_BLOCK;
    if (!fits_cluster || x->fast_axis != axis || x->size / extent < FEWEST_WHOLE_ROWS || order.lanes == 1)
        return order;
    return (reduction_order){.lanes = (int)lanes, .interleaves = order.interleaves};
}

int64_t piece_read_twice(const node *x, int axis) {
    const reduction_order order = order_for(x, axis);
    const int64_t extent = x->shape.extents[axis];
    if (order.lanes == 1 || x->fast_axis != axis) return 0;
    const bool is_cpu = device_is_cpu(x->device);
    if (!order.chunk && (is_cpu || extent <= (int64_t)order.lanes * GPU_MOST_RESIDENT)) return 0;
    /* Pieces are even, so little is left over, and they are whole packs just if the rows are. */
    const int64_t length = extent / divide_up(extent, RESIDENT_PIECE) / GPU_PACK * GPU_PACK;
    return length - (!is_cpu && extent % GPU_PACK);
}

int64_t rows_abreast(const node *x, int axis) {
    const int64_t extent = x->shape.extents[axis], width = shape_span(&x->shape, axis + 1, x->shape.ndim);
    if (!device_is_cpu(x->device) || x->fast_axis <= axis || width >= 256 || extent * width < SMALL_WORK ||
        x->span / 4 >= x->footprint || x->shape.ndim == KN_MAX_DIMS)
        return 0;
    const int64_t most = 1024 / width;
    for (int64_t group = most; group * width >= 512; group--)
        if (extent % group == 0) return group;
    return most;
}

uint32_t axes_folded_first(const node *x, uint32_t axes) {
    if (x->size < SMALL_WORK || !device_is_cpu(x->device)) return 0;
    int first = x->shape.ndim;
    while (first > 0 && axes >> (first - 1) & 1 && shape_span(&x->shape, first - 1, x->shape.ndim) <= x->run)
        first--;
    const uint32_t inner = axes >> first << first;
    return inner != axes && shape_span(&x->shape, first, x->shape.ndim) > TINY_AXIS ? inner : 0;
}

int lanes_for_crossed(const node *terms, const node *a, const node *b, int axis) {
    const int64_t extent = terms->shape.extents[axis], sums = terms->size / extent;
    const bool are_crossed =
        a->size == terms->size && b->size == terms->size && (a->fast_axis == axis) != (b->fast_axis == axis);
    if (!are_crossed || device_is_cpu(terms->device) || sums < 1 << 11 || extent <= TINY_AXIS ||
        extent > 1 << 14)
        return 0;
    return sums >= 1 << 16 ? 2 : sums >= 1 << 14 ? 4 : 8;
}
