/* Which convolutions are direct, and the arrays that their kernels take. */
#include "nn/conv_direct.h"

#include <stdlib.h>

enum {
    MOST_FUSED_TERMS = 9,  /* as views, which fuse with their neighbours */
    MOST_PADDED_TERMS = 4, /* the same on a GPU, if they need a padded copy */
    MOST_PHASES = 16,
    SPLIT_STORE = 8, /* the stored terms that a store to part of a sector is worth */
    SHORT_SUM = 1024,
    MANY_SUMS = 4096, /* with fewer, a sum that is not short is better shared among threads */
    MOST_TERMS = 32 * LONGEST_SERIAL_SUM, /* which are added in two stages */
    FARTHEST = 1 << 30,                   /* so that positions, and the threads' numbers, have 32 bits */
    LONGEST_STEP = 1 << 16
};

/* The outputs and inputs are those of the kernel, so a transpose has them swapped. */
static direct_problem problem_of(const conv_geometry *g, conv_role wanted, const node *x, const node *other) {
    direct_problem p = {.dims = g->dims,
                        .batch = x->shape.extents[BATCH],
                        .groups = x->shape.extents[GROUPS],
                        .outputs = other->shape.extents[wanted == CONV_OUTPUT ? 1 : 2],
                        .inputs = x->shape.extents[CHANNELS],
                        .wanted = wanted,
                        .has_channels_last = x->fast_axis == GROUPS || x->fast_axis == CHANNELS};
    for (int64_t axis = 0, d = g->dims - MOST_SPATIAL_AXES; d < g->dims; axis++, d++) {
        p.axes[axis] = d < 0 ? (sliding){1, 1, 1, 0, 1} : g->axes[d];
        if (p.axes[axis].taps == 1) p.axes[axis].dilation = 1;
        p.extents[axis] = d < 0 ? 1 : g->extents[d];
    }
    return p;
}

/* In a transpose, positions that are a whole number of strides apart are reached by the same taps. They make
 * a phase, which is an unstrided convolution with those taps, turned round. Anything else is its own one
 * phase. */

/* 0 if a phase might have no taps or no positions. */
static int64_t count_phases(const direct_problem *p) {
    int64_t phases = 1;
    for (int d = 0; p->wanted == CONV_INPUT && d < MOST_SPATIAL_AXES; d++) {
        const sliding *s = &p->axes[d];
        if (s->stride > min_i64(s->taps, p->extents[d]) || (s->stride > 1 && s->dilation > 1)) return 0;
        phases = saturating_product(phases, s->stride);
    }
    return phases;
}

static direct_problem phase_of(const direct_problem *p, int64_t number) {
    direct_problem phase = *p;
    if (p->wanted != CONV_INPUT) return phase;
    phase.wanted = CONV_OUTPUT;
    for (int d = 0; d < MOST_SPATIAL_AXES; number /= p->axes[d++].stride) {
        const sliding *s = &p->axes[d];
        const int64_t first = number % s->stride, first_tap = (first + s->padding) % s->stride,
                      taps = divide_up(s->taps - first_tap, s->stride),
                      last_tap = first_tap + (taps - 1) * s->stride;
        phase.axes[d] =
            (sliding){taps, 1, s->dilation, (last_tap * s->dilation - s->padding - first) / s->stride,
                      divide_up(p->extents[d] - first, s->stride)};
        phase.extents[d] = s->windows;
        phase.filter.offset += last_tap * p->filter.spatial[d], phase.filter.spatial[d] *= -s->stride;
        phase.y.offset += first * p->y.spatial[d], phase.y.spatial[d] *= s->stride;
    }
    return phase;
}

/* Choosing */

static int64_t count_sums(const direct_problem *p) {
    int64_t sums = saturating_product(p->batch * p->groups, p->outputs);
    for (int d = 0; d < MOST_SPATIAL_AXES; d++) sums = saturating_product(sums, p->axes[d].windows);
    return sums;
}

static int64_t count_shares(const direct_problem *p, const node *x) {
    return device_is_cpu(x->device) ? shares_on_cpu(p) : shares_on_gpu(x->device, p, x->dtype);
}

static bool has_kernel(const direct_problem *p, int64_t phases, const node *x) {
    for (const sliding *s = p->axes; s < p->axes + MOST_SPATIAL_AXES; s++)
        if (s->stride * s->dilation > LONGEST_STEP || max_i64(s->windows, llabs(s->padding)) > FARTHEST ||
            covered_extent(s) > FARTHEST)
            return false;
    const int64_t terms = count_terms(p), sums = count_sums(p);
    if (!x->size || x->size > FARTHEST || !sums || sums > FARTHEST / phases || terms > MOST_TERMS)
        return false;
    const bool has_type = x->dtype == KN_FLOAT64 ? x->device->facts.has_float64 : !dtype_is_float8(x->dtype);
    if (device_is_cpu(x->device) ? !has_cpu_conv(x) || !cpu_has_tiles_for(p) : !has_type) return false;
    return p->wanted == CONV_OUTPUT ||
           saturating_product(p->groups * p->outputs * terms, count_shares(p, x)) <= FARTHEST;
}

/* Views make a row-major result, so they would read channels that lie last across the grain. */
static bool beats_views(const direct_problem *p, const kn_device *device) {
    bool is_padded = false;
    for (int d = 0; d < MOST_SPATIAL_AXES; d++) is_padded |= p->axes[d].padding > 0;
    return p->has_channels_last ||
           count_terms(p) > (is_padded && !device_is_cpu(device) ? MOST_PADDED_TERMS : MOST_FUSED_TERMS);
}

/* Those of a strided transpose, which a matrix product makes if there are many inputs. On a GPU, phases that
 * alternate within a line write parts of sectors, and that is slow. */
static bool beats_stored_terms(const direct_problem *p, const kn_device *device) {
    const bool splits_sectors = !device_is_cpu(device) && !p->has_channels_last && p->axes[ACROSS].stride > 1;
    return p->inputs < FEWEST_REUSES &&
           (!splits_sectors || count_terms(p) / p->inputs > SPLIT_STORE * count_phases(p));
}

static bool pays(const direct_problem *p, const kn_device *device) {
    const bool reuses_loads = p->axes[DOWN].taps * p->axes[ACROSS].taps > 1;
    if (p->outputs >= FEWEST_REUSES || !reuses_loads) return false;
    if (p->wanted == CONV_FILTER) return true;
    if (count_phases(p) > 1) return beats_stored_terms(p, device);
    const direct_problem whole = phase_of(p, 0);
    return beats_views(&whole, device) && (count_terms(p) <= SHORT_SUM || count_sums(&whole) >= MANY_SUMS);
}

static bool is_direct(const direct_problem *p, const node *x) {
    const int64_t phases = count_phases(p);
    bool is_served = phases && phases <= MOST_PHASES && pays(p, x->device);
    for (int64_t i = 0; is_served && i < phases; i++) {
        const direct_problem phase = phase_of(p, i);
        is_served = has_kernel(&phase, phases, x);
    }
    return is_served;
}

/* Running. A call's images have their axes in the order of memory, in which groups and channels may be last.
 * A filter is passed as an image whose batch is its inputs. The sums for its gradient are a batch of one,
 * with the shares along one more axis. */

static direct_layout layout_of(const tensor *x, int64_t dims, bool has_channels_last) {
    int64_t strides[KN_MAX_DIMS] = {0};
    for (int d = 0; d < x->shape.ndim; d++) strides[d] = x->shape.extents[d] > 1 ? x->layout.strides[d] : 0;
    const int64_t *channels = strides + (has_channels_last ? x->shape.ndim - 2 : GROUPS);
    direct_layout l = {x->layout.offset, {strides[BATCH], channels[0], channels[1]}, {0}};
    memcpy(l.spatial + MOST_SPATIAL_AXES - dims, strides + (has_channels_last ? 1 : FIRST_SPATIAL_AXIS),
           (size_t)dims * sizeof *strides);
    return l;
}

static kn_status run(kn_device *device, const void *arguments, const tensor *inputs, const tensor *results) {
    direct_problem p;
    memcpy(&p, arguments, sizeof p);
    const bool wants_filter = p.wanted == CONV_FILTER;
    p.x = layout_of(inputs, p.dims, p.has_channels_last);
    p.y = layout_of(wants_filter ? inputs + 1 : results, p.dims, p.has_channels_last);
    p.filter = layout_of(wants_filter ? results : inputs + 1, p.dims, p.has_channels_last);
    int64_t *outer = p.filter.outer;
    if (wants_filter) outer[0] = outer[CHANNELS], outer[CHANNELS] *= p.inputs;
    for (int64_t i = 0; i < count_phases(&p); i++) {
        const direct_problem phase = phase_of(&p, i);
        TRY((device_is_cpu(device) ? run_direct_on_cpu : run_direct_on_gpu)(device, &phase, inputs, results));
    }
    return KN_OK;
}

/* An array that lies otherwise, or is still to be computed, is thus stored in the order that it is read in.
 */
static bool accepts(const kn_device *device, int input, const shape *s, const int64_t *strides) {
    (void)device, (void)input;
    int64_t span = 0, last_stride = 1;
    for (int d = 0; d < s->ndim; d++)
        if (s->extents[d] > 1) span += (s->extents[d] - 1) * llabs(strides[d]), last_stride = strides[d];
    return last_stride == 1 && span <= INT32_MAX;
}

/* Making the calls */

static node *in_order_of_memory(call *c, const direct_problem *p, node *image) {
    for (int moves = 0; image && p->has_channels_last && moves < 2; moves++)
        image = axis_moved(c, image, GROUPS, image->shape.ndim - 1);
    return image;
}

/* The result is an image of this shape, and lies as x does. */
static node *called_for_image(call *c, const direct_problem *p, node *x, node *other, shape s) {
    static const callee conv = {.name = "direct conv", .accepts = accepts, .run = run};
    const kn_dtype dtype = device_is_cpu(x->device) ? KN_FLOAT32 : x->dtype;
    node *inputs[] = {converted(c, in_order_of_memory(c, p, x), dtype),
                      converted(c, in_order_of_memory(c, p, other), dtype)},
         *result = NULL;
    if (c->status != KN_OK) return NULL;
    for (int moves = 0; p->has_channels_last && moves < 2; moves++) {
        const shape rest = shape_without(&s, GROUPS);
        s = shape_with(&rest, rest.ndim, s.extents[GROUPS]);
    }
    const call_request r = {
        .callee = &conv,
        .device = x->device,
        .input_count = 2,
        .result_count = 1,
        .inputs = inputs,
        .results = &(result_type){p->wanted == CONV_FILTER ? dtype_worked_in(dtype) : dtype, 0, s},
        .arguments = p,
        .argument_bytes = sizeof *p};
    called(c, &r, &result);
    for (int moves = 0; p->has_channels_last && moves < 2; moves++)
        result = axis_moved(c, result, s.ndim - 1, GROUPS);
    return result;
}

static node *image_of(call *c, const direct_problem *p, node *x, node *filter) {
    const bool is_transpose = p->wanted == CONV_INPUT;
    shape s = {FIRST_SPATIAL_AXIS, {p->batch, p->groups, p->outputs}};
    for (int64_t d = MOST_SPATIAL_AXES - p->dims; d < MOST_SPATIAL_AXES; d++)
        s.extents[s.ndim++] = is_transpose ? p->extents[d] : p->axes[d].windows;
    return called_for_image(c, p, x, axis_moved(c, filter, is_transpose ? 1 : 2, 0), s);
}

static node *filter_of(call *c, direct_problem *p, node *x, node *y) {
    shape filter = {FIRST_SPATIAL_AXIS, {p->groups, p->outputs, p->inputs}},
          shares = {FIRST_SPATIAL_AXIS, {1, p->groups, p->outputs * p->inputs}};
    for (int64_t d = MOST_SPATIAL_AXES - p->dims; d < MOST_SPATIAL_AXES; d++)
        filter.extents[filter.ndim++] = shares.extents[shares.ndim++] = p->axes[d].taps;
    shares.extents[shares.ndim++] = p->shares = count_shares(p, x);
    node *sums = called_for_image(c, p, x, y, shares);
    return reshaped(c, reduced(c, sums, OP_add, 1U << filter.ndim, false), &filter);
}

node *direct_conv(call *c, const conv_geometry *g, conv_role wanted, node *const *known) {
    node *x = known[wanted == CONV_INPUT ? CONV_OUTPUT : CONV_INPUT],
         *other = known[wanted == CONV_FILTER ? CONV_OUTPUT : CONV_FILTER];
    direct_problem p = problem_of(g, wanted, x, other);
    if (other->size > FARTHEST || !is_direct(&p, x)) return NULL;
    return converted(c, wanted == CONV_FILTER ? filter_of(c, &p, x, other) : image_of(c, &p, x, other),
                     x->dtype);
}
