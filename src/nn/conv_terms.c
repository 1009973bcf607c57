/* A convolution as sums of shifted views, which fuse with their neighbours, or as products with patches. */
#include "nn/conv.h"

#include "base/util.h"
#include "ops/scan.h"
#include "product/matmul.h"

enum {
    MOST_VIEWS = 49,          /* more would be slow to compile, so they are gathered */
    MOST_SHIFTS = 128,        /* in one sum, where a view costs less code than in a patch */
    PATCH_ELEMENTS = 1 << 24, /* are stored at a time, unless that makes too many pieces */
    MOST_PIECES = 256
};

static int64_t spatial_size(const node *x) {
    return shape_span(&x->shape, FIRST_SPATIAL_AXIS, x->shape.ndim);
}

static int64_t count_taps(const conv_geometry *g) {
    int64_t taps = 1;
    for (int d = 0; d < g->dims; d++) taps *= g->axes[d].taps;
    return taps;
}

static shape shape_in_role(const conv_geometry *g, conv_role role, int64_t first, int64_t second,
                           int64_t third) {
    shape s = {FIRST_SPATIAL_AXIS, {first, second, third}};
    for (int d = 0; d < g->dims; d++)
        s.extents[s.ndim++] = role == CONV_INPUT    ? g->extents[d]
                              : role == CONV_FILTER ? g->axes[d].taps
                                                    : g->axes[d].windows;
    return s;
}

static node *padded_input(call *c, const conv_geometry *g, node *x) {
    for (int d = 0; d < g->dims; d++)
        x = fitted_to_windows(c, x, FIRST_SPATIAL_AXIS + d, &g->axes[d], WHOLE(0));
    return x;
}

/* From here on, x is padded, and taps are counted in row-major order. */

static node *shifted(call *c, const conv_geometry *g, node *x, int64_t tap) {
    for (int d = (int)g->dims; d--; tap /= g->axes[d].taps)
        x = tap_of_windows(c, x, FIRST_SPATIAL_AXIS + d, &g->axes[d], tap % g->axes[d].taps);
    return x;
}

/* (batch, groups, inputs, taps..., windows...) */
static node *gathered_patches(call *c, const conv_geometry *g, node *x) {
    for (int d = 0; d < g->dims; d++) {
        const int axis = FIRST_SPATIAL_AXIS + 2 * d;
        x = axis_moved(c, taps_of_windows(c, x, axis, &g->axes[d]), axis, FIRST_SPATIAL_AXIS + d);
    }
    return x;
}

/* (groups, inputs * taps, batch * windows) */
static node *patch_matrices(call *c, const conv_geometry *g, node *x) {
    if (!x) return NULL;
    const int64_t taps = count_taps(g), *extents = x->shape.extents;
    shape s = {3, {extents[GROUPS], extents[CHANNELS] * taps, extents[BATCH]}};
    for (int d = 0; d < g->dims; d++) s.extents[2] *= g->axes[d].windows;
    if (taps > MOST_VIEWS)
        return reshaped(c, axis_moved(c, gathered_patches(c, g, x), BATCH, CHANNELS + (int)g->dims), &s);
    node *views[MOST_VIEWS] = {0};
    for (int j = 0; j < taps; j++)
        views[j] = with_unit_axes(c, axis_moved(c, shifted(c, g, x, j), BATCH, CHANNELS), 1U << 2);
    return reshaped(c, taps > 1 ? concatenated(c, (int)taps, views, 2) : views[0], &s);
}

/* (groups, channels, batch * positions) */
static node *channel_rows(call *c, node *y) {
    if (!y) return NULL;
    const int64_t *extents = y->shape.extents;
    return reshaped(c, axis_moved(c, y, BATCH, CHANNELS),
                    &(shape){3, {extents[GROUPS], extents[CHANNELS], extents[BATCH] * spatial_size(y)}});
}

/* (groups, outputs, inputs * taps) */
static node *filter_rows(call *c, node *w) {
    const int64_t *extents = w->shape.extents;
    return reshaped(c, w, &(shape){3, {extents[0], extents[1], extents[2] * spatial_size(w)}});
}

static bool stores_patches(const conv_geometry *g, const node *x) {
    return count_taps(g) == 1 || !has_cpu_conv(x);
}

static node *times_patches(call *c, const conv_geometry *g, node *x, node *left, bool is_transposed) {
    if (!stores_patches(g, x)) return cpu_patch_product(c, g, x, left, is_transposed);
    node *patches = patch_matrices(c, g, x);
    return is_transposed
               ? multiplied_as(c, left, axis_moved(c, patches, 2, 1), dtype_worked_in(x->dtype), false)
               : multiplied(c, left, patches);
}

/* The output from the filter, or from the output the filter as rows, unrounded. */
static node *patch_product(call *c, const conv_geometry *g, conv_role wanted, node *x, node *other) {
    if (!x || !other) return NULL;
    if (wanted == CONV_FILTER) return times_patches(c, g, x, channel_rows(c, other), true);
    const int64_t *extents = other->shape.extents;
    const shape s = shape_in_role(g, CONV_OUTPUT, extents[0], extents[1], x->shape.extents[BATCH]);
    return axis_moved(c, reshaped(c, times_patches(c, g, x, filter_rows(c, other), false), &s), CHANNELS,
                      BATCH);
}

/* A copy of x that waits for another array: it is gathered along an axis of one element, at a position that
 * comes from that array. Otherwise the compiler would make many pieces' patches in one kernel, and keep the
 * output's for the filter's gradient. */
static node *copied_after(call *c, node *x, node *earlier) {
    if (!x || !earlier) return in_own_memory(c, x);
    for (int d = 0; earlier && d < earlier->shape.ndim; d++) earlier = sliced(c, earlier, d, 0, 1, 1);
    node *position =
        with_trailing_axes(c, converted(c, OF(isnan, flattened(c, earlier)), KN_INT64), x->shape.ndim);
    return in_own_memory(
        c, without_unit_axes(c, gathered(c, with_unit_axes(c, x, 1), position, 0, BOUNDS_CLAMP), 1));
}

/* A product in halves, of the batch or else of the windows, until each has at most so many windows. */
static node *product_in_pieces(call *c, const conv_geometry *g, conv_role wanted, node *x, node *other,
                               int64_t most_windows, node **latest) {
    if (!x || !other) return NULL;
    const shape windows = shape_in_role(g, CONV_OUTPUT, x->shape.extents[BATCH], 1, 1);
    if (shape_size(&windows) <= most_windows) {
        if (*latest || count_taps(g) > 1) x = copied_after(c, x, *latest);
        return *latest = patch_product(c, g, wanted, x, other);
    }
    int axis = BATCH;
    while (windows.extents[axis] == 1) axis++;
    node *halves[2];
    for (int64_t i = 0, first = 0, count = 0; i < 2; i++, first += count) {
        count = (windows.extents[axis] + i) / 2;
        conv_geometry half = *g;
        sliding of_batch = {.taps = 1, .stride = 1},
                *s = axis == BATCH ? &of_batch : &half.axes[axis - FIRST_SPATIAL_AXIS];
        s->windows = count;
        halves[i] = product_in_pieces(
            c, &half, wanted, sliced(c, x, axis, first * s->stride, covered_extent(s), 1),
            wanted == CONV_FILTER ? sliced(c, other, axis, first, count, 1) : other, most_windows, latest);
    }
    return wanted == CONV_FILTER ? ADD(halves[0], halves[1]) : concatenated(c, 2, halves, axis);
}

static node *by_products(call *c, const conv_geometry *g, conv_role wanted, node *x, node *other) {
    if (!stores_patches(g, x)) return patch_product(c, g, wanted, x, other);
    const shape windows = shape_in_role(g, CONV_OUTPUT, x->shape.extents[BATCH], 1, 1);
    const int64_t patch = x->shape.extents[GROUPS] * x->shape.extents[CHANNELS] * count_taps(g);
    node *latest = wanted == CONV_FILTER ? other : NULL;
    return product_in_pieces(c, g, wanted, x, other,
                             max_i64(PATCH_ELEMENTS / patch, shape_size(&windows) / MOST_PIECES + 1),
                             &latest);
}

static node *by_shifts(call *c, const conv_geometry *g, node *x, node *w) {
    const int64_t taps = count_taps(g);
    node *rows = with_trailing_axes(c, filter_rows(c, w), (int)g->dims - 1), *sum = NULL;
    for (int64_t term = 0; term < x->shape.extents[CHANNELS] * taps; term++) {
        node *view = shifted(c, g, sliced(c, x, CHANNELS, term / taps, 1, 1), term % taps);
        sum = plus(c, sum, MULTIPLY(widened(c, view), widened(c, sliced(c, rows, 2, term, 1, 1))));
    }
    return sum;
}

/* One reduction over (batch, groups, outputs, inputs, taps..., windows...), which stores no patch. */
static node *by_reduction(call *c, const conv_geometry *g, conv_role wanted, node *x, node *other) {
    const int dims = (int)g->dims;
    const uint32_t inputs_and_taps = ((2U << dims) - 1) << 3, windows = ((1U << dims) - 1) << (4 + dims);
    node *patches = widened(c, with_unit_axes(c, gathered_patches(c, g, x), 1U << 2));
    node *factor =
        widened(c, with_unit_axes(c, other, wanted == CONV_FILTER ? inputs_and_taps : windows >> 1));
    return reduced(c, MULTIPLY(patches, factor), OP_add,
                   wanted == CONV_FILTER ? windows | 1 : inputs_and_taps, false);
}

static node *from_input(call *c, const conv_geometry *g, conv_role wanted, node *x, node *other) {
    if (!other) return NULL;
    const int64_t outputs = other->shape.extents[wanted == CONV_FILTER ? CHANNELS : 1];
    node *tiled = outputs >= FEWEST_REUSES ? tiled_conv(c, g, wanted, x, other) : NULL;
    if (tiled) return tiled;
    if (!(x = padded_input(c, g, x))) return NULL;
    shape all_patches =
        shape_in_role(g, CONV_OUTPUT, x->shape.extents[BATCH], x->shape.extents[GROUPS], count_taps(g));
    all_patches.extents[all_patches.ndim++] = x->shape.extents[CHANNELS];
    if (!call_check(c, shape_check(&all_patches))) return NULL;
    if (outputs >= FEWEST_REUSES) return by_products(c, g, wanted, x, other);
    if (wanted == CONV_OUTPUT && x->shape.extents[CHANNELS] * count_taps(g) <= MOST_SHIFTS)
        return by_shifts(c, g, x, other);
    return by_reduction(c, g, wanted, x, other);
}

/* With strides of 1, the transpose is a convolution with the filter turned round. */
static node *unstrided_transpose(call *c, const conv_geometry *g, node *y, node *w) {
    conv_geometry turned = *g;
    for (int d = 0; d < g->dims; d++) {
        sliding *s = &turned.axes[d];
        s->padding = window_span(s) - 1 - s->padding, s->windows = g->extents[d];
        w = reversed(c, w, FIRST_SPATIAL_AXIS + d);
    }
    return from_input(c, &turned, CONV_OUTPUT, y, axis_moved(c, w, 2, 1));
}

/* Two axes, of taps and of windows, become one in which each position sums the terms that lie on it. */
static node *overlapped(call *c, node *terms, int axis, const sliding *s, int64_t extent) {
    if (!terms) return NULL;
    const int64_t most_windows = min_i64((window_span(s) - 1) / s->stride + 1, s->windows);
    node *at = ADD(ascending(c, terms->device, extent, 0), WHOLE(s->padding));
    node *last =
        binary(c, OP_minimum, binary(c, OP_floor_divide, at, WHOLE(s->stride)), WHOLE(s->windows - 1));
    node *window = SUBTRACT(last, ascending(c, terms->device, most_windows, 1));
    node *offset = SUBTRACT(at, MULTIPLY(window, WHOLE(s->stride)));
    node *tap = binary(c, OP_floor_divide, offset, WHOLE(s->dilation));
    node *exists = BOTH(BOTH(IS(window, greater_equal, WHOLE(0)), IS(tap, less, WHOLE(s->taps))),
                        IS(MULTIPLY(tap, WHOLE(s->dilation)), equal, offset));
    node *table =
        in_own_memory(c, choose(c, exists, ADD(MULTIPLY(tap, WHOLE(s->windows)), window), WHOLE(-1)));
    exists = with_trailing_axes(c, IS(table, greater_equal, WHOLE(0)), terms->shape.ndim - axis - 2);
    int merged = 0;
    node *found = gathered_by_table(c, axes_merged(c, terms, 3U << axis, &merged), axis, table);
    return reduced(c, choose(c, exists, found, NUMBER(0)), OP_add, 1U << axis, false);
}

/* Otherwise every tap's terms are computed, and added where they overlap, so that no stride's gap is
 * multiplied. */
static node *strided_transpose(call *c, const conv_geometry *g, node *y, node *w) {
    const int dims = (int)g->dims;
    const int64_t *extents = y->shape.extents;
    shape s = shape_in_role(g, CONV_FILTER, extents[BATCH], extents[GROUPS], w->shape.extents[2]);
    for (int d = 0; d < dims; d++) s.extents[s.ndim++] = g->axes[d].windows;
    if (!call_check(c, shape_check(&s))) return NULL;
    node *columns = axis_moved(c, filter_rows(c, w), 2, 1),
         *rows = reshaped(c, y, &(shape){4, {extents[0], extents[1], extents[2], spatial_size(y)}});
    node *terms = extents[CHANNELS] == 1 ? MULTIPLY(widened(c, columns), widened(c, rows))
                                         : multiplied_as(c, columns, rows, dtype_worked_in(y->dtype), false);
    terms = reshaped(c, terms, &s);
    for (int d = 0; d < dims; d++) {
        const int axis = FIRST_SPATIAL_AXIS + d;
        terms = overlapped(c, axis_moved(c, terms, FIRST_SPATIAL_AXIS + dims, axis + 1), axis, &g->axes[d],
                           g->extents[d]);
    }
    return terms;
}

static shape shape_of_wanted(const conv_geometry *g, conv_role wanted, node *const *known) {
    const int64_t *data = known[wanted == CONV_INPUT ? CONV_OUTPUT : CONV_INPUT]->shape.extents;
    if (wanted == CONV_FILTER)
        return shape_in_role(g, wanted, data[GROUPS], known[CONV_OUTPUT]->shape.extents[CHANNELS],
                             data[CHANNELS]);
    return shape_in_role(g, wanted, data[BATCH], data[GROUPS],
                         known[CONV_FILTER]->shape.extents[wanted == CONV_INPUT ? 2 : 1]);
}

node *conv_terms(call *c, const conv_geometry *g, conv_role wanted, node *const *known) {
    node *data = known[wanted == CONV_INPUT ? CONV_OUTPUT : CONV_INPUT],
         *other = known[wanted == CONV_FILTER ? CONV_OUTPUT : CONV_FILTER];
    const shape s = shape_of_wanted(g, wanted, known);
    if (!call_check(c, shape_check(&s))) return NULL;
    if (!data->size || !other->size || !shape_size(&s))
        return filled(c, data->device, data->dtype, &s, WHOLE(0));
    bool is_strided = false;
    for (int d = 0; d < g->dims; d++) is_strided |= g->axes[d].stride > 1;
    node *sums = wanted != CONV_INPUT ? from_input(c, g, wanted, data, other)
                 : is_strided         ? strided_transpose(c, g, data, other)
                                      : unstrided_transpose(c, g, data, other);
    return converted(c, reshaped(c, sums, &s), data->dtype);
}
