/* bincount and the histograms: which bin each element falls in. */
#include "histogram/tally.h"

#include "backends/cpu/loops.h"
#include "base/util.h"
#include "exec/read.h"

#include <float.h>
#include <inttypes.h>
#include <kiln/create.h>
#include <kiln/histogram.h>
#include <math.h>

static node *weights_for(call *c, const node *x, kn_array *given) {
    node *weights = given && x ? call_array(c, given) : NULL;
    if (weights && !shape_equal(&weights->shape, &x->shape))
        return REFUSE(c, KN_ERROR_VALUE, "the weights have shape %s, not %s", SHAPE_TEXT(&weights->shape),
                      SHAPE_TEXT(&x->shape));
    return weights ? flattened(c, converted_on(c, weights, weights->dtype, x->device)) : NULL;
}

static node *counting_to(call *c, kn_device *device, int64_t count) {
    return positions_along(c, device, &(shape){1, {count}}, 0);
}

/* Cut, or padded with zeros. */
static node *with_length(call *c, node *counts, int64_t length) {
    if (!counts || length <= counts->size) return sliced(c, counts, 0, 0, length, 1);
    node *at = counting_to(c, counts->device, length);
    return choose(c, binary(c, OP_less, at, weak_int(c, counts->size)),
                  gathered(c, counts, at, 0, BOUNDS_CLAMP), weak_int(c, 0));
}

static node *bincount(call *c, node *x, node *weights, int64_t length) {
    if (!dtype_is_exact(x->dtype))
        return REFUSE(c, KN_ERROR_TYPE, "%s is not an integer type", kn_dtype_name(x->dtype));
    if (length < 0) return REFUSE(c, KN_ERROR_VALUE, "minlength is %" PRId64, length);
    if (weights && dtype_is_complex(weights->dtype))
        return REFUSE(c, KN_ERROR_TYPE, "the weights are complex");
    if (!call_check(c, shape_check(&(shape){1, {length}}))) return NULL;
    if (!x->size)
        return filled(c, x->device, weights ? KN_FLOAT64 : KN_INT64, &(shape){1, {length}}, weak_int(c, 0));
    if (x->dtype == KN_BOOL) x = converted(c, x, KN_UINT8);
    if (x && x->dtype == KN_UINT8 && !weights) {
        node *counts = byte_counts(c, x),
             *ends = binary(c, OP_add, counting_to(c, x->device, 256), weak_int(c, 1));
        if (length < 256)
            length = max_i64(length, integer_value(c, reduced(c, choose(c, counts, ends, weak_int(c, 0)),
                                                              OP_maximum, 1, false)));
        return with_length(c, counts, length);
    }
    if (x && !(dtype_is_unsigned(x->dtype) && (uint64_t)length > dtype_highest(x->dtype))) {
        /* As unsigned, a negative element is the largest. */
        const int64_t largest =
            integer_value(c, reduced(c, converted(c, x, KN_UINT64), OP_maximum, 1, false));
        if (largest < 0 && dtype_is_signed(x->dtype))
            return REFUSE(c, KN_ERROR_VALUE, "an element is negative: %" PRId64, largest);
        if ((uint64_t)largest >= SHAPE_MAX_ELEMENTS)
            return REFUSE(c, KN_ERROR_MEMORY, "no array has as many as %" PRIu64 " bins", (uint64_t)largest);
        length = max_i64(length, largest + 1);
    }
    return tallied(c, x, converted(c, weights, KN_FLOAT64), length);
}

kn_array *kn_bincount(kn_scope *scope, kn_array *x, const kn_bincount_options *options) {
    BEGIN_CALL(scope, "bincount");
    kn_bincount_options o;
    call_options(c, options, &o, sizeof o);
    node *n = call_array(c, x), *weights = weights_for(c, n, o.weights);
    n = flattened(c, n);
    return call_result(c, n ? read_in_time(c, bincount(c, n, weights, o.minlength)) : NULL);
}

static double extreme(call *c, node *x, op fold) {
    scalar value = {{0}};
    node *found = reduced(c, x, fold, 1, false);
    return found && call_check(c, read_to_host(found, &value))
               ? cpu_convert(value, found->dtype, KN_FLOAT64).f64
               : 0;
}

/* NumPy divides the range of float32 elements in float32. */
static node *single_edges(call *c, kn_device *device, int64_t bins, float low, float high) {
    node *at = counting_to(c, device, bins + 1);
    node *offsets =
        binary(c, OP_multiply, converted(c, at, KN_FLOAT32), weak_float(c, (high - low) / (float)bins));
    node *edges = binary(c, OP_minimum, binary(c, OP_add, offsets, weak_float(c, low)), weak_float(c, high));
    return choose(c, binary(c, OP_less, at, weak_int(c, bins)), edges, weak_float(c, high));
}

static node *even_edges(call *c, node *x, const kn_histogram_options *o, double range[2]) {
    if (o->bins < 0 || o->bins >= SHAPE_MAX_ELEMENTS)
        return REFUSE(c, KN_ERROR_VALUE, "there cannot be %" PRId64 " bins", o->bins);
    range[0] = o->range ? o->range[0] : x->size ? extreme(c, x, OP_minimum) : 0;
    range[1] = o->range ? o->range[1] : x->size ? extreme(c, x, OP_maximum) : 1;
    if (!isfinite(range[0]) || !isfinite(range[1]) || range[0] > range[1])
        return REFUSE(c, KN_ERROR_VALUE, "the range %s is not finite and ascending",
                      o->range ? "that is given" : "of the elements");
    if (range[0] == range[1]) range[0] -= 0.5, range[1] += 0.5;
    const int64_t bins = o->bins ? o->bins : 10;
    const double size = fmax(fabs(range[0]), fabs(range[1]));
    if (dtype_is_exact(x->dtype) && size > 0x1p53 &&
        (range[1] - range[0]) / (double)bins < size * DBL_EPSILON)
        return REFUSE(c, KN_ERROR_VALUE,
                      "float64 cannot tell %" PRId64 " bins of these integers apart; give integer edges",
                      bins);
    if (x->dtype == KN_FLOAT32 && x->size && !o->range && range[1] - range[0] < FLT_MAX / 2)
        return single_edges(c, x->device, bins, (float)range[0], (float)range[1]);
    const kn_dtype dtype = dtype_is_exact(x->dtype) ? KN_FLOAT64 : kn_result_type(x->dtype, KN_FLOAT32);
    kn_array *made = kn_linspace(NULL, x->device, dtype, range[0], range[1], bins + 1, true);
    node *edges = call_operand(c, made);
    kn_release(made);
    return edges;
}

/* 0, with the derivative of one of x's extremes. */
static node *shift_of_extreme(call *c, node *x, op fold) {
    node *found = reduced(c, x, fold, 1, false);
    return binary(c, OP_subtract, found, without_derivative(c, found));
}

/* Edges that were worked out on the host from x's range, with the derivative that that gives them. */
static node *following_range(call *c, node *edges, node *x) {
    if (!edges || !x->size || dtype_is_exact(x->dtype) || !(x->taints & READS_ARGUMENT)) return edges;
    node *low = shift_of_extreme(c, x, OP_minimum), *high = shift_of_extreme(c, x, OP_maximum);
    node *fraction = binary(c, OP_divide, converted(c, counting_to(c, x->device, edges->size), edges->dtype),
                            weak_int(c, edges->size - 1));
    node *shift = binary(c, OP_add, low, binary(c, OP_multiply, fraction, binary(c, OP_subtract, high, low)));
    return binary(c, OP_add, edges, shift);
}

static node *given_edges(call *c, const node *x, const kn_histogram_options *o) {
    node *edges = call_array(c, o->edges);
    if (!edges) return NULL;
    if (o->bins || o->range) return REFUSE(c, KN_ERROR_VALUE, "edges are given, and so are bins or a range");
    if (edges->shape.ndim != 1 || edges->size < 2 || dtype_is_complex(edges->dtype))
        return REFUSE(c, KN_ERROR_VALUE,
                      "the edges are %s of shape %s, not a vector of at least 2 real numbers",
                      kn_dtype_name(edges->dtype), SHAPE_TEXT(&edges->shape));
    edges = converted_on(c, edges, edges->dtype, x->device);
    node *ascends = edges ? binary(c, OP_less_equal, sliced(c, edges, 0, 0, edges->size - 1, 1),
                                   sliced(c, edges, 0, 1, edges->size - 1, 1))
                          : NULL;
    return integer_value(c, reduced(c, ascends, OP_multiply, 1, false))
               ? edges
               : REFUSE(c, KN_ERROR_VALUE, "the edges do not ascend");
}

/* Not if the bins are hardly wider than the gaps between floats, or if the range's width overflows. */
static bool suits_arithmetic(const node *edges, const double range[2]) {
    const bool is_single = edges->dtype == KN_FLOAT32;
    const double width = range[1] - range[0], size = fmax(fabs(range[0]), fabs(range[1]));
    const double gap = is_single ? size * FLT_EPSILON + FLT_MIN : size * DBL_EPSILON + DBL_MIN;
    return size < (is_single ? FLT_MAX : DBL_MAX) / 4 && width / (double)(edges->size - 1) > 16 * gap;
}

/* Arithmetic can miss by one bin, which a look at the edges puts right. */
static node *even_positions(call *c, node *x, node *edges, const double range[2]) {
    const int64_t bins = edges->size - 1;
    node *fraction = binary(c, OP_divide, binary(c, OP_subtract, x, weak_float(c, range[0])),
                            weak_float(c, range[1] - range[0]));
    node *guess =
        binary(c, OP_minimum, converted(c, binary(c, OP_multiply, fraction, weak_int(c, bins)), KN_INT64),
               weak_int(c, bins - 1));
    node *next = binary(c, OP_add, guess, weak_int(c, 1));
    return choose(c, binary(c, OP_less, x, gathered(c, edges, guess, 0, BOUNDS_CLAMP)),
                  binary(c, OP_subtract, guess, weak_int(c, 1)),
                  choose(c, binary(c, OP_less, x, gathered(c, edges, next, 0, BOUNDS_CLAMP)), guess, next));
}

/* What lies outside gets the position one past the last bin. */
static node *positions_among(call *c, node *x, node *edges, const double *range) {
    const int64_t bins = edges->size - 1;
    make_comparable(c, &x, &edges);
    if (c->status != KN_OK) return NULL;
    node *found = range ? even_positions(c, x, edges, range)
                        : binary(c, OP_subtract, insertion_points(c, edges, x, true), weak_int(c, 1));
    node *is_inside = binary(c, OP_logical_and, binary(c, OP_greater_equal, x, sliced(c, edges, 0, 0, 1, 1)),
                             binary(c, OP_less_equal, x, sliced(c, edges, 0, bins, 1, 1)));
    return choose(c, is_inside, binary(c, OP_minimum, found, weak_int(c, bins - 1)), weak_int(c, bins));
}

static node *histogram(call *c, node *x, node *weights, node *edges, const double *range) {
    const int64_t bins = edges->size - 1;
    if (!x->size)
        return filled(c, x->device, weights ? weights->dtype : KN_INT64, &(shape){1, {bins}}, weak_int(c, 0));
    if (x->dtype != KN_UINT8 || weights || bins > x->size / 256)
        return tallied(c, positions_among(c, x, edges, range), weights, bins);
    /* Bytes are counted as they are, and then it is their 256 values that are put in bins. */
    node *values = converted(c, counting_to(c, x->device, 256), KN_UINT8);
    node *positions = values ? positions_among(c, values, edges, range) : NULL;
    node *belongs = binary(c, OP_equal, with_unit_axes(c, counting_to(c, x->device, bins), 2), positions);
    return reduced(c, choose(c, belongs, byte_counts(c, x), weak_int(c, 0)), OP_add, 2, false);
}

static node *widths_of(call *c, node *edges) {
    /* Integers ascend by a difference that uint64 holds, where float64 might not tell them apart. */
    edges = edges ? converted(c, edges, dtype_is_exact(edges->dtype) ? KN_UINT64 : KN_FLOAT64) : NULL;
    return edges ? binary(c, OP_subtract, sliced(c, edges, 0, 1, edges->size - 1, 1),
                          sliced(c, edges, 0, 0, edges->size - 1, 1))
                 : NULL;
}

static node *as_density(call *c, node *counts, node *edges) {
    if (!counts) return NULL;
    counts = converted(c, counts, kn_result_type(counts->dtype, KN_FLOAT64));
    return binary(c, OP_divide, binary(c, OP_divide, counts, widths_of(c, edges)),
                  reduced(c, counts, OP_add, 1, false));
}

kn_array *kn_histogram(kn_scope *scope, kn_array *x, const kn_histogram_options *options) {
    BEGIN_CALL(scope, "histogram");
    kn_histogram_options o;
    call_options(c, options, &o, sizeof o);
    node *n = call_array(c, x), *weights = weights_for(c, n, o.weights);
    /* A density is not in the weights' type, so their sums need not fit it. */
    const bool is_widened = weights && o.density && dtype_is_narrow(weights->dtype);
    weights = summable(c, weights, is_widened ? KN_FLOAT32 : KN_DEFAULT_DTYPE);
    n = n && dtype_is_complex(n->dtype) ? REFUSE(c, KN_ERROR_TYPE, "not defined for complex numbers")
                                        : flattened(c, n);
    double range[2] = {0};
    node *edges = !n ? NULL : o.edges ? given_edges(c, n, &o) : even_edges(c, n, &o, range);
    node *counts =
        edges ? histogram(c, n, weights, edges, !o.edges && suits_arithmetic(edges, range) ? range : NULL)
              : NULL;
    if (!o.edges && !o.range) edges = following_range(c, edges, n);
    if (o.density) counts = as_density(c, counts, edges);
    counts = read_in_time(c, counts);
    if (o.edges_used) *o.edges_used = call_extra_result(c, edges);
    return call_result(c, counts);
}

/* Gives the edges along one coordinate, and each point's bin among them. */
static node *bins_of_coordinate(call *c, node *x, const kn_histogram_options *o, node **positions) {
    if (x && dtype_is_complex(x->dtype)) return REFUSE(c, KN_ERROR_TYPE, "not defined for complex numbers");
    if (o->weights || o->density)
        return REFUSE(c, KN_ERROR_VALUE, "weights and density belong to no one coordinate");
    x = flattened(c,
                  x && (o->range || !x->size) && !dtype_is_exact(x->dtype) ? converted(c, x, KN_FLOAT64) : x);
    double range[2] = {0};
    node *edges = !x ? NULL : o->edges ? given_edges(c, x, o) : even_edges(c, x, o, range);
    if (!edges) return NULL;
    *positions = positions_among(c, x, edges, !o->edges && suits_arithmetic(edges, range) ? range : NULL);
    return o->edges || o->range ? edges : following_range(c, edges, x);
}

/* A point's position in the flattened result is negative once it lies outside. */
static node *joint_counts(call *c, int count, kn_array *const *coordinates, const kn_histogram_options *axes,
                          kn_array *given_weights, node **edges) {
    node *first = call_array(c, coordinates[0]), *weights = weights_for(c, first, given_weights),
         *flat = weak_int(c, 0);
    if (weights && dtype_is_complex(weights->dtype))
        return REFUSE(c, KN_ERROR_TYPE, "the weights are complex");
    shape s = {0};
    for (int d = 0; d < count && first; d++) {
        node *x = call_array(c, coordinates[d]), *own = NULL;
        if (x && !shape_equal(&x->shape, &first->shape))
            return REFUSE(c, KN_ERROR_VALUE, "the coordinates have shapes %s and %s",
                          SHAPE_TEXT(&first->shape), SHAPE_TEXT(&x->shape));
        if (!(edges[d] = bins_of_coordinate(c, x, &axes[d], &own))) return NULL;
        node *bins = weak_int(c, s.extents[s.ndim++] = edges[d]->size - 1);
        flat = choose(c, binary(c, OP_less, own, bins),
                      binary(c, OP_add, binary(c, OP_multiply, flat, bins), own), weak_int(c, -1));
    }
    if (!first || !call_check(c, shape_check(&s))) return NULL;
    if (!first->size) return filled(c, first->device, KN_FLOAT64, &s, weak_int(c, 0));
    flat = choose(c, binary(c, OP_less, flat, weak_int(c, 0)), weak_int(c, shape_size(&s)), flat);
    return reshaped(
        c, converted(c, tallied(c, flat, converted(c, weights, KN_FLOAT64), shape_size(&s)), KN_FLOAT64), &s);
}

kn_array *kn_histogramdd(kn_scope *scope, int count, kn_array *const *coordinates,
                         const kn_histogramdd_options *options) {
    BEGIN_CALL(scope, "histogramdd");
    kn_histogramdd_options o;
    kn_histogram_options axes[KN_MAX_DIMS];
    call_options(c, options, &o, sizeof o);
    if (count < 1 || count > KN_MAX_DIMS || !coordinates)
        return call_result(c, REFUSE(c, KN_ERROR_VALUE, "there must be 1 to %d coordinates, not %d",
                                     KN_MAX_DIMS, coordinates ? count : 0));
    for (int d = 0; d < count; d++) call_options(c, o.axes ? o.axes[d] : NULL, &axes[d], sizeof *axes);
    node *edges[KN_MAX_DIMS] = {0}, *counts = joint_counts(c, count, coordinates, axes, o.weights, edges);
    if (o.density) counts = binary(c, OP_divide, counts, reduced(c, flattened(c, counts), OP_add, 1, false));
    for (int d = 0; d < count && o.density; d++)
        counts = binary(c, OP_divide, counts,
                        with_unit_axes(c, widths_of(c, edges[d]), ((1U << count) - 1) & ~(1U << d)));
    counts = read_in_time(c, counts);
    for (int d = 0; d < count; d++)
        if (axes[d].edges_used) *axes[d].edges_used = call_extra_result(c, edges[d]);
    return call_result(c, counts);
}
