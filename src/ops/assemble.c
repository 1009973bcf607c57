/* Arrays put together from the elements of others. */
#include "base/util.h"
#include "ops/build.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <kiln/assemble.h>
#include <stdlib.h>

/* A kernel has code for each part, so for parts that may be of any number and size, one kernel that is
 * launched for each compiles less. */
enum { MOST_UNLIKE_PARTS = 4, MOST_LIKE_PARTS = 104 };

static node *joined(call *c, int count, node *const *parts, int axis) {
    if (c->status != KN_OK) return NULL;
    return count == 1 ? detached(c, parts[0]) : call_hold(c, node_concat(count, parts, axis));
}

static node *written_in_groups(call *c, int count, node *const *parts, int axis, const shape *s, int group) {
    node *blank = call_hold(c, node_blank(parts[0]->device, parts[0]->dtype, s)), *whole = blank;
    for (int64_t first = 0, start = 0; first < count && c->status == KN_OK; first += group) {
        node *some = joined(c, (int)min_i64(group, count - first), parts + first, axis);
        node *place = some ? sliced(c, blank, axis, start, some->shape.extents[axis], 1) : NULL;
        if (place)
            whole = call_hold(c, node_scatter(whole, some, place, OP_where)),
            start += some->shape.extents[axis];
    }
    return c->status == KN_OK ? whole : NULL;
}

static node *assembled(call *c, int count, node *const *parts, int axis, const shape *s) {
    bool are_alike = true;
    for (int i = 1; i < count; i++)
        are_alike &= parts[i]->shape.extents[axis] == parts[0]->shape.extents[axis];
    const int most = are_alike ? MOST_LIKE_PARTS : MOST_UNLIKE_PARTS;
    if (count <= most) return joined(c, count, parts, axis);
    BEGIN_NESTED_CALL(step, c); /* a partial result that was still held could not be overwritten */
    return call_replace(c, NULL, step, written_in_groups(step, count, parts, axis, s, are_alike ? most : 1));
}

node *concatenated(call *c, int count, node *const *parts, int axis) {
    kn_dtype dtype = KN_BOOL;
    kn_device *device = NULL;
    if (!promote(c, count, parts, &dtype, &device)) return NULL;
    shape s = parts[0]->shape;
    s.extents[axis] = 0;
    for (int i = 0; i < count; i++) {
        shape others = parts[i]->shape;
        others.extents[axis] = s.extents[axis];
        if (!shape_equal(&others, &s))
            return REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s do not join along axis %d",
                          SHAPE_TEXT(&parts[0]->shape), SHAPE_TEXT(&parts[i]->shape), axis);
        s.extents[axis] += parts[i]->shape.extents[axis];
        if (!call_check(c, shape_check(&s))) return NULL;
    }
    if (!shape_size(&s)) return filled(c, device, dtype, &s, weak_int(c, 0));
    node **kept = malloc((size_t)count * sizeof(node *));
    if (!kept) return REFUSE(c, KN_ERROR_MEMORY, "out of host memory");
    int kept_count = 0;
    for (int i = 0; i < count; i++)
        if ((kept[kept_count] = converted_on(c, parts[i], dtype, device)) && parts[i]->size) kept_count++;
    node *whole = c->status == KN_OK ? assembled(c, kept_count, kept, axis, &s) : NULL;
    free(kept);
    return whole;
}

static kn_array *join(call *c, int count, kn_array *const *arrays, int64_t axis, bool adds_axis) {
    if (count < 1 || !arrays) return call_result(c, REFUSE(c, KN_ERROR_VALUE, "there are no arrays to join"));
    node **parts = calloc((size_t)count, sizeof(node *));
    if (!parts) return call_result(c, REFUSE(c, KN_ERROR_MEMORY, "out of host memory"));
    kn_device *device = NULL;
    for (int i = 0; i < count && !device; i++) device = kn_array_device(arrays[i]);
    int along = 0;
    for (int i = 0; i < count && c->status == KN_OK; i++) {
        parts[i] = placed(c, call_operand(c, arrays[i]), device);
        if (parts[i] && i == 0) call_axis(c, axis, parts[0]->shape.ndim + adds_axis, &along);
        if (parts[i] && adds_axis && !shape_equal(&arrays[0]->shape, &parts[i]->shape))
            call_record_failure(c, KN_ERROR_VALUE, "shapes %s and %s differ", SHAPE_TEXT(&arrays[0]->shape),
                                SHAPE_TEXT(&parts[i]->shape));
        if (adds_axis) parts[i] = with_unit_axes(c, parts[i], 1U << along);
    }
    node *result = read_in_time(c, concatenated(c, count, parts, along));
    free(parts);
    return call_result(c, result);
}

kn_array *kn_concat(kn_scope *scope, int count, kn_array *const *arrays, int64_t axis) {
    BEGIN_CALL(scope, "concat");
    return join(c, count, arrays, axis, false);
}

kn_array *kn_stack(kn_scope *scope, int count, kn_array *const *arrays, int64_t axis) {
    BEGIN_CALL(scope, "stack");
    return join(c, count, arrays, axis, true);
}

/* Repeats the whole axis, or each of its elements. */
static node *repeated(call *c, node *x, int axis, int64_t times, bool each_element) {
    if (times < 0) return REFUSE(c, KN_ERROR_VALUE, "cannot repeat %" PRId64 " times", times);
    if (!x || times == 1) return x;
    shape s = x->shape;
    s.extents[axis] = saturating_product(s.extents[axis], times);
    if (!call_check(c, shape_check(&s))) return NULL;
    const int split = axis + each_element;
    const shape around = {3, {shape_span(&x->shape, 0, split), 1, shape_span(&x->shape, split, s.ndim)}};
    return reshaped(
        c, broadcast(c, reshaped(c, x, &around), &(shape){3, {around.extents[0], times, around.extents[2]}}),
        &s);
}

/* `count` elements from `start` on, of the axis repeated without end in both directions. */
static node *wrapped(call *c, node *x, int axis, int64_t start, int64_t count) {
    if (!x) return NULL;
    const int64_t extent = x->shape.extents[axis], first = (start % extent + extent) % extent;
    return sliced(c, repeated(c, x, axis, divide_up(first + count, extent), false), axis, first, count, 1);
}

kn_array *kn_roll(kn_scope *scope, kn_array *x, int count, const int64_t *shifts, const int64_t *axes) {
    BEGIN_CALL(scope, "roll");
    node *n = call_array(c, x), *unmoved = axes ? n : flattened(c, n), *result = unmoved;
    if (count < 0 || (count && !shifts))
        return call_result(c, REFUSE(c, KN_ERROR_VALUE, "a list of %d shifts is not valid", count));
    for (int i = 0, axis = 0;
         result && i < count && call_axis(c, axes ? axes[i] : 0, result->shape.ndim, &axis); i++) {
        const int64_t extent = result->shape.extents[axis];
        const int64_t first = result->size ? (extent - shifts[i] % extent) % extent : 0;
        if (first) result = call_hold(c, node_roll(result, axis, first));
    }
    return call_result(c, result == unmoved ? detached(c, n) : reshaped(c, result, &n->shape));
}

/* Output position i belongs to the first element whose running count exceeds i. */
static node *repeated_unevenly(call *c, node *x, int axis, node *counts) {
    if (counts->shape.ndim != 1 || counts->size != x->shape.extents[axis])
        return REFUSE(c, KN_ERROR_VALUE, "counts of shape %s do not fit axis %d of shape %s",
                      SHAPE_TEXT(&counts->shape), axis, SHAPE_TEXT(&x->shape));
    if (counts->size == 0) return x;
    counts = converted_on(c, counts, KN_INT64, x->device);
    const int64_t least = integer_value(c, reduced(c, counts, OP_minimum, 1, false));
    if (least < 0) return REFUSE(c, KN_ERROR_VALUE, "cannot repeat %" PRId64 " times", least);
    if (saturating_product(integer_value(c, reduced(c, counts, OP_maximum, 1, false)),
                           x->shape.extents[axis]) == INT64_MAX)
        return REFUSE(c, KN_ERROR_VALUE, "the result has too many elements");
    node *ends = evaluated(c, scanned(c, counts, OP_add, 0));
    shape line = {x->shape.ndim, {0}};
    for (int d = 0; d < line.ndim; d++) line.extents[d] = 1;
    line.extents[axis] = integer_value(c, sliced(c, ends, 0, x->shape.extents[axis] - 1, 1, 1));
    return gathered(c, x, insertion_points(c, ends, positions_along(c, x->device, &line, axis), true), axis,
                    BOUNDS_CLAMP);
}

kn_array *kn_repeat(kn_scope *scope, kn_array *x, kn_array *repeats, int64_t axis) {
    BEGIN_CALL(scope, "repeat");
    node *n = call_array(c, x), *counts = call_operand(c, repeats);
    int along = 0;
    if (!n || !counts || !call_axis(c, axis, n->shape.ndim, &along)) return call_result(c, NULL);
    if (!dtype_is_exact(counts->dtype))
        return call_result(
            c, REFUSE(c, KN_ERROR_TYPE, "counts must be integers, not %s", kn_dtype_name(counts->dtype)));
    return call_result(c,
                       detached(c, counts->size == 1 ? repeated(c, n, along, integer_value(c, counts), true)
                                                     : repeated_unevenly(c, n, along, counts)));
}

kn_array *kn_tile(kn_scope *scope, kn_array *x, int count, const int64_t *repetitions) {
    BEGIN_CALL(scope, "tile");
    node *n = call_array(c, x);
    shape times;
    if (!n || !call_shape(c, count, repetitions, &times)) return call_result(c, NULL);
    n = with_unit_axes(c, n, (1U << max_i64(count - n->shape.ndim, 0)) - 1);
    for (int i = 0; n && i < count; i++)
        n = repeated(c, n, n->shape.ndim - count + i, times.extents[i], false);
    return call_result(c, detached(c, n));
}

/* Positions along one axis, in a shape that broadcasts against x. */
static node *line_along(call *c, const node *x, int axis, int64_t extent) {
    shape line = x->shape;
    for (int d = 0; d < line.ndim; d++) line.extents[d] = d == axis ? extent : 1;
    return positions_along(c, x->device, &line, axis);
}

/* What goes before or after an axis, if the axis is long enough for that to be a view. */
static node *margin(call *c, node *x, int axis, int64_t width, bool is_after, kn_pad_mode mode,
                    node *constant) {
    const int64_t extent = x->shape.extents[axis], skipped = mode == KN_PAD_REFLECT;
    shape s = x->shape;
    s.extents[axis] = width;
    if (mode == KN_PAD_CONSTANT || !width) return broadcast(c, constant, &s);
    if (mode == KN_PAD_EDGE) return broadcast(c, sliced(c, x, axis, is_after ? extent - 1 : 0, 1, 1), &s);
    if (mode == KN_PAD_WRAP) return sliced(c, x, axis, is_after ? 0 : extent - width, width, 1);
    return sliced(c, x, axis, is_after ? extent - 1 - skipped : width - 1 + skipped, width, -1);
}

static node *padded(call *c, node *x, int axis, int64_t before, int64_t after, kn_pad_mode mode,
                    node *constant) {
    if (before < 0 || after < 0 || max_i64(before, after) > SHAPE_MAX_ELEMENTS)
        return REFUSE(c, KN_ERROR_VALUE, "widths %" PRId64 " and %" PRId64 " are not valid", before, after);
    if (!before && !after) return x;
    shape s = x->shape;
    const int64_t extent = s.extents[axis], total = s.extents[axis] += before + after;
    if (!call_check(c, shape_check(&s))) return NULL;
    if (!extent && mode != KN_PAD_CONSTANT)
        return REFUSE(c, KN_ERROR_VALUE, "axis %d is empty, so it can be padded only with a constant", axis);
    if (!x->size) return broadcast(c, constant, &s);
    if (mode == KN_PAD_CONSTANT || mode == KN_PAD_EDGE || max_i64(before, after) < extent)
        return concatenated(c, 3,
                            (node *const[]){margin(c, x, axis, before, false, mode, constant), x,
                                            margin(c, x, axis, after, true, mode, constant)},
                            axis);
    if (mode == KN_PAD_WRAP) return wrapped(c, x, axis, -before, total);
    const bool repeats_edge = mode == KN_PAD_SYMMETRIC;
    const int64_t period = max_i64(2 * (extent - !repeats_edge), 1);
    node *at = binary(c, OP_subtract, line_along(c, x, axis, total), weak_int(c, before));
    at = binary(c, OP_remainder, at, weak_int(c, period));
    at = binary(c, OP_minimum, at, binary(c, OP_subtract, weak_int(c, period - repeats_edge), at));
    return gathered(c, x, at, axis, BOUNDS_CLAMP);
}

kn_array *kn_pad(kn_scope *scope, kn_array *x, int count, const int64_t *widths,
                 const kn_pad_options *options) {
    BEGIN_CALL(scope, "pad");
    node *n = call_array(c, x);
    kn_pad_options o;
    if (!n || !call_options(c, options, &o, sizeof o)) return call_result(c, NULL);
    if ((unsigned)o.mode > KN_PAD_WRAP)
        call_record_failure(c, KN_ERROR_VALUE, "%d is not a mode", (int)o.mode);
    if ((count && !widths) || (count != 1 && count != 2 && count != 2 * n->shape.ndim))
        return call_result(c, REFUSE(c, KN_ERROR_VALUE, "shape %s takes 1, 2 or %d widths, not %d",
                                     SHAPE_TEXT(&n->shape), 2 * n->shape.ndim, widths ? count : 0));
    node *value = o.value ? storable(c, call_operand(c, o.value), n->dtype) : weak_int(c, 0);
    node *constant = filled(c, n->device, n->dtype, &(shape){0}, value);
    for (int d = 0; n && count && d < n->shape.ndim; d++)
        n = padded(c, n, d, widths[2 * d % count], widths[(2 * d + 1) % count], o.mode, constant);
    return call_result(c, detached(c, n));
}

static kn_array *triangle(call *c, kn_array *x, op keeps, int64_t offset) {
    node *n = matrix_operand(c, x);
    if (!n) return call_result(c, NULL);
    const int rows = n->shape.ndim - 2, columns = rows + 1;
    node *diagonal = binary(c, OP_subtract, line_along(c, n, columns, n->shape.extents[columns]),
                            line_along(c, n, rows, n->shape.extents[rows]));
    return call_result(c, choose(c, binary(c, keeps, diagonal, weak_int(c, offset)), n,
                                 converted_on(c, weak_int(c, 0), n->dtype, n->device)));
}

kn_array *kn_tril(kn_scope *scope, kn_array *x, int64_t offset) {
    BEGIN_CALL(scope, "tril");
    return triangle(c, x, OP_less_equal, offset);
}

kn_array *kn_triu(kn_scope *scope, kn_array *x, int64_t offset) {
    BEGIN_CALL(scope, "triu");
    return triangle(c, x, OP_greater_equal, offset);
}

kn_status kn_meshgrid(kn_scope *scope, int count, kn_array *const *vectors, bool cartesian,
                      kn_array **grids) {
    BEGIN_CALL(scope, "meshgrid");
    if (count < 0 || count > KN_MAX_DIMS || (count && (!vectors || !grids)))
        call_record_failure(c, KN_ERROR_VALUE, "it takes 0 to %d vectors, and room for as many grids",
                            KN_MAX_DIMS);
    node *lines[KN_MAX_DIMS] = {0};
    shape s = {count, {0}};
    for (int i = 0; i < count && c->status == KN_OK; i++) {
        const int axis = cartesian && count > 1 && i < 2 ? 1 - i : i;
        node *vector = flattened(c, call_array(c, vectors ? vectors[i] : NULL));
        if (vector) s.extents[axis] = vector->size;
        lines[i] = with_unit_axes(c, vector, ((1U << count) - 1) & ~(1U << axis));
    }
    if (c->status == KN_OK) call_check(c, shape_check(&s));
    for (int i = 0; i < count && c->status == KN_OK; i++) lines[i] = broadcast(c, lines[i], &s);
    for (int i = 0; grids && i < count; i++)
        grids[i] = call_extra_result(c, i < KN_MAX_DIMS ? lines[i] : NULL);
    return call_end(c);
}
