/* An array with values combined in at positions that are data. The result is the same on every run, and
 * nothing waits for the device.
 *
 * The CPU takes the values in order, or a part of them for each of a few copies of a small array. A GPU
 * merges the values for each element, and writes it once: by totals.c, or else by sorting the positions and
 * combining each run of equal ones in a fixed tree. */
#include "ops/build.h"

#include "base/util.h"

enum { TREE_ARITY_BITS = 3, TREE_ARITY = 1 << TREE_ARITY_BITS };

/* x at positions along the middle of three axes. */
static node *along_middle(call *c, node *x, node *positions) {
    return gathered(c, x, positions, 1, BOUNDS_CLAMP);
}

static node *middle_positions(call *c, const node *x) {
    return x ? positions_along(c, x->device, &(shape){3, {1, x->shape.extents[1], 1}}, 1) : NULL;
}

/* Each value combined with the earlier ones that have its key, for sorted keys. A value takes in those of its
 * own block, and then the previous block's last result, which the same scan of the blocks' ends gives. */
static node *scanned_in_runs(call *c, node *keys, node *values, op combine) {
    if (!keys || !values || values->shape.extents[1] == 1) return values;
    node *at = middle_positions(c, keys), *own = in_own_memory(c, values), *running = own;
    node *block_start = binary(c, OP_bitwise_and, at, weak_int(c, -TREE_ARITY));
    for (int back = 1; back < TREE_ARITY; back++) {
        node *earlier = binary(c, OP_subtract, at, weak_int(c, back));
        node *joins = binary(c, OP_logical_and, binary(c, OP_greater_equal, earlier, block_start),
                             binary(c, OP_equal, along_middle(c, keys, earlier), keys));
        running = choose(c, joins, binary(c, combine, along_middle(c, own, earlier), running), running);
    }
    const int64_t ends = (values->shape.extents[1] - 1) / TREE_ARITY;
    if (!ends) return running;

    running = in_own_memory(c, running);
    node *end_keys = in_own_memory(c, sliced(c, keys, 1, TREE_ARITY - 1, ends, TREE_ARITY));
    node *carries =
        scanned_in_runs(c, end_keys, sliced(c, running, 1, TREE_ARITY - 1, ends, TREE_ARITY), combine);
    node *block = binary(c, OP_bitwise_right_shift, at, weak_int(c, TREE_ARITY_BITS));
    node *previous = binary(c, OP_subtract, block, weak_int(c, 1));
    node *continues = binary(c, OP_logical_and, converted(c, block, KN_BOOL),
                             binary(c, OP_equal, along_middle(c, end_keys, previous), keys));
    return choose(c, continues,
                  binary(c, combine, along_middle(c, in_own_memory(c, carries), previous), running), running);
}

void merge_duplicates(call *c, node **positions, node **values, int64_t extent, op combine) {
    if (!*positions || !*values || (*values)->shape.extents[1] == 1) return;
    if (combine == OP_add && can_total_atomically(*values, extent)) {
        *values = totals_at(c, *values, *positions, extent);
        *positions = middle_positions(c, *values);
        return;
    }
    const int64_t count = (*values)->shape.extents[1];
    node *keys = converted(c, *positions, extent <= INT32_MAX ? KN_INT32 : KN_INT64), *order = NULL;
    sort_last_axis(c, axis_moved(c, keys, 1, 2), false, &keys, &order);
    keys = axis_moved(c, keys, 2, 1);
    *values = along_middle(c, *values, axis_moved(c, order, 2, 1));
    if (combine != OP_where) *values = scanned_in_runs(c, keys, *values, combine);
    node *next = binary(c, OP_add, middle_positions(c, keys), weak_int(c, 1));
    node *recurs = binary(c, OP_logical_and, binary(c, OP_less, next, weak_int(c, count)),
                          binary(c, OP_equal, along_middle(c, keys, next), keys));
    *positions = choose(c, recurs, weak_int(c, -1), keys);
}

static node *written_at(call *c, node *base, node *positions, node *values, int axis, op combine, bounds b) {
    if (!base || !values) return NULL;
    node *blank = call_hold(c, node_blank(base->device, base->dtype, &base->shape));
    node *place = gathered(c, blank, positions, axis, b);
    return place ? call_hold(c, node_scatter(base, values, place, combine)) : NULL;
}

node *folded_at(call *c, node *base, node *positions, node *values, op combine) {
    const bool in_order = base && device_is_cpu(base->device);
    return written_at(c, base, positions, values, 1, combine, in_order ? BOUNDS_CLAMP : BOUNDS_SKIP);
}

node *placed_at(call *c, node *values, node *positions, int64_t length) {
    if (!values) return NULL;
    const shape s = {1, {length}};
    if (!length) return filled(c, values->device, values->dtype, &s, weak_int(c, 0));
    return written_at(c, call_hold(c, node_blank(values->device, values->dtype, &s)), flattened(c, positions),
                      flattened(c, values), 0, OP_where, BOUNDS_SKIP);
}

bool scatters_in_order(const kn_device *device, kn_dtype dtype, op combine) {
    return device_is_cpu(device) && (combine == OP_where || !dtype_is_narrow(dtype));
}

/* Into how many copies of the base the CPU takes the values, for threads to share. */
static int64_t scatter_copies(const node *values, int64_t base_size, op combine) {
    enum { MOST_COPIES = 16, VALUES_FOR_AN_ELEMENT = 2 /* of a copy, which repay filling and folding it */ };
    if (combine == OP_where || !base_size || values->size < SCATTER_SHARED_FROM ||
        !scatters_in_order(values->device, values->dtype, combine))
        return 1;
    const int64_t most = min_i64(min_i64(values->size / VALUES_FOR_AN_ELEMENT / base_size, MOST_COPIES),
                                 min_i64(values->size / (SCATTER_SHARED_FROM / 2), values->shape.extents[1]));
    return INT64_C(1) << (63 - __builtin_clzll((uint64_t)max_i64(most, 1)));
}

/* The CPU combines 16-bit floats in a float32 copy of the base, unless sorting the values costs less. */
static bool widens_base(const node *values, int64_t base_size, op combine) {
    enum { SORT_COST = 32 /* of a value, in elements of the copy */ };
    return device_is_cpu(values->device) && combine != OP_where && dtype_is_narrow(values->dtype) &&
           base_size / SORT_COST <= values->shape.extents[1];
}

bool scatter_takes_copy(const node *values, int64_t base_size, op combine) {
    return widens_base(values, base_size, combine) || scatter_copies(values, base_size, combine) > 1;
}

/* The start of the middle axis, as that many equal parts along a new first axis. */
static node *in_parts(call *c, node *x, int64_t parts, int64_t length) {
    const shape s = {4, {x->shape.extents[0], parts, length, x->shape.extents[2]}};
    return axis_moved(c, reshaped(c, sliced(c, x, 1, 0, parts * length, 1), &s), 1, 0);
}

/* Each copy takes its part of the values in order. Their number depends on shapes alone, and so do the bits.
 */
static node *folded_in_copies(call *c, node *base, node *positions, node *values, op combine,
                              int64_t copies) {
    const int64_t count = values->shape.extents[1], length = count / copies, rest = count % copies;
    const shape s = shape_with(&base->shape, 0, copies);
    /* Adding -0 changes nothing, not even a zero's sign, and neither does taking an extreme again. */
    node *zero = filled(c, base->device, base->dtype, &(shape){0}, weak_int(c, 0));
    node *start = broadcast(c, combine == OP_add ? unary(c, OP_negative, zero) : base, &s);
    node *parts = written_at(c, start, in_parts(c, positions, copies, length),
                             in_parts(c, values, copies, length), 2, combine, BOUNDS_CLAMP);
    for (int64_t i = 0; i < copies; i++)
        base = binary(c, combine, base, without_unit_axes(c, sliced(c, parts, 0, i, 1, 1), 1));
    return rest ? folded_at(c, base, sliced(c, positions, 1, count - rest, rest, 1),
                            sliced(c, values, 1, count - rest, rest, 1), combine)
                : base;
}

static node *scattered_along_middle(call *c, node *base, node *positions, node *values, op combine) {
    if (base && values && widens_base(values, base->size, combine))
        return converted(c,
                         scattered_along_middle(c, converted(c, base, KN_FLOAT32), positions,
                                                converted(c, values, KN_FLOAT32), combine),
                         base->dtype);
    if (combine != OP_where) values = foldable(c, values, &combine);
    if (!base || !positions || !values) return NULL;
    const int64_t extent = base->shape.extents[1];
    if (scatters_in_order(base->device, base->dtype, combine)) {
        const int64_t copies = scatter_copies(values, base->size, combine);
        return copies > 1 ? folded_in_copies(c, base, positions, values, combine, copies)
                          : folded_at(c, base, positions, values, combine);
    }
    if (combine == OP_add && can_total_atomically(values, extent))
        return converted(c, binary(c, OP_add, base, totals_at(c, values, positions, extent)), base->dtype);
    merge_duplicates(c, &positions, &values, extent, combine);
    if (combine != OP_where)
        values = converted(c, binary(c, combine, along_middle(c, base, positions), values), base->dtype);
    return written_at(c, base, positions, values, 1, OP_where, BOUNDS_SKIP);
}

/* x with the axes on either side of one merged. */
static node *around(call *c, node *x, int axis) {
    if (!x) return NULL;
    const shape *s = &x->shape;
    return reshaped(
        c, x, &(shape){3, {shape_span(s, 0, axis), s->extents[axis], shape_span(s, axis + 1, s->ndim)}});
}

node *scatter_kernels(call *c, node *base, node *positions, node *values, int axis, op combine) {
    /* Positions that are the same throughout a side stay one wide there. */
    shape spread = values->shape;
    const bool varies_before = shape_span(&positions->shape, 0, axis) > 1,
               varies_after = shape_span(&positions->shape, axis + 1, spread.ndim) > 1;
    for (int d = 0; d < spread.ndim; d++)
        if (d < axis ? !varies_before : d > axis && !varies_after) spread.extents[d] = 1;
    return reshaped(c,
                    scattered_along_middle(c, around(c, base, axis),
                                           around(c, broadcast(c, positions, &spread), axis),
                                           around(c, values, axis), combine),
                    &base->shape);
}
