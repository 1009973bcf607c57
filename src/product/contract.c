/* Contractions of two arrays, as matrix products wherever they are such. */
#include "product/contract.h"

#include "base/util.h"
#include "ops/arithmetic.h"

#include <inttypes.h>
#include <kiln/matmul.h>

label_set set_of(const labels *list) {
    label_set set = 0;
    for (int d = 0; d < list->count; d++) set |= label_bit(list->items[d]);
    return set;
}

int place_of(const labels *list, int label) {
    for (int d = 0; d < list->count; d++)
        if (list->items[d] == label) return d;
    return -1;
}

/* Appends those of the term's labels that are in the set, and their extents. Gives the product of these. */
static int64_t append(call *c, labels *list, shape *s, term t, label_set set) {
    int64_t size = 1;
    for (int d = 0; d < t.axes.count; d++) {
        if (!(set & label_bit(t.axes.items[d]))) continue;
        if (list->count == KN_MAX_DIMS) {
            call_record_failure(c, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS);
            break;
        }
        list->items[list->count++] = t.axes.items[d];
        size *= s->extents[s->ndim++] = t.x->shape.extents[d];
    }
    return size;
}

node *arranged(call *c, term t, const labels *axes) {
    if (!t.x) return NULL;
    shape s = {axes->count, {0}};
    for (int d = 0; d < s.ndim; d++) {
        const int own = place_of(&t.axes, axes->items[d]);
        s.extents[d] = own < 0 ? 1 : t.x->shape.extents[own];
    }
    view v = identity_view(t.axes.count);
    for (int d = 0; d < t.axes.count; d++) v.follows[d] = (int8_t)place_of(axes, t.axes.items[d]);
    return viewed(c, t.x, &s, &v);
}

term summed(call *c, term t, label_set kept) {
    term rest = {0};
    uint32_t axes = 0;
    for (int d = 0; d < t.axes.count; d++) {
        if (kept & label_bit(t.axes.items[d])) rest.axes.items[rest.axes.count++] = t.axes.items[d];
        else axes |= 1U << d;
    }
    rest.x = axes ? reduced(c, t.x, OP_add, axes, false) : t.x;
    return rest;
}

/* For products in which no element is used twice, or nothing is summed: a kernel that fuses does as well.
 * A product of narrow floats is exact in float32, so only the sum is rounded. */
static term multiplied_elementwise(call *c, term a, term b, label_set kept) {
    term all = a;
    shape s = a.x->shape;
    append(c, &all.axes, &s, b, ~set_of(&a.axes));
    if (c->status != KN_OK) return (term){0};
    node *left = widened(c, arranged(c, a, &all.axes));
    all.x = binary(c, OP_multiply, left, widened(c, arranged(c, b, &all.axes)));
    term sum = summed(c, all, kept);
    sum.x = converted(c, sum.x, a.x->dtype);
    return sum;
}

/* The axes of one part of a factor, in the order that a term has them. */
typedef struct part {
    term from;
    label_set set;
} part;

static node *as_matrices(call *c, term t, part batch, part rows, part columns) {
    labels order = {0};
    shape s = {0};
    append(c, &order, &s, batch.from, batch.set);
    const shape leading = s;
    const int64_t height = append(c, &order, &s, rows.from, rows.set);
    const int64_t width = append(c, &order, &s, columns.from, columns.set);
    s = shape_with(&leading, leading.ndim, height);
    s = shape_with(&s, s.ndim, width);
    return reshaped(c, arranged(c, t, &order), &s);
}

term contracted(call *c, term a, term b, label_set kept, bool allows_tf32) {
    if (!a.x || !b.x) return (term){0};
    const label_set in_a = set_of(&a.axes), in_b = set_of(&b.axes);
    /* The larger factor decides the order of the inner axes, so that it is less likely to be copied. */
    const part batch = {a, in_a & in_b & kept}, inner = {a.x->size >= b.x->size ? a : b, in_a & in_b & ~kept},
               rows = {a, in_a & ~in_b}, columns = {b, in_b & ~in_a};
    if (!inner.set || in_a == in_b) return multiplied_elementwise(c, a, b, kept);
    term result = {0};
    shape s = {0};
    append(c, &result.axes, &s, a, batch.set);
    append(c, &result.axes, &s, a, rows.set);
    append(c, &result.axes, &s, b, columns.set);
    node *left = as_matrices(c, a, batch, rows, inner), *right = as_matrices(c, b, batch, inner, columns);
    result.x = reshaped(c, multiplied_as(c, left, right, KN_DEFAULT_DTYPE, allows_tf32), &s);
    return result;
}

static node *tensordot(call *c, node *a, node *b, int count, const int64_t *a_axes, const int64_t *b_axes,
                       bool allows_tf32) {
    if (!a || !b) return NULL;
    if (count < 0 || count > min_i64(a->shape.ndim, b->shape.ndim))
        return REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s do not have %d axes to sum over",
                      SHAPE_TEXT(&a->shape), SHAPE_TEXT(&b->shape), count);
    uint32_t named = 0;
    if (a_axes || b_axes) {
        call_axes(c, count, a_axes, a->shape.ndim, &named);
        call_axes(c, count, b_axes, b->shape.ndim, &named);
    }
    const kn_dtype dtype = kn_result_type(a->dtype, b->dtype);
    term left = {converted(c, a, dtype), {a->shape.ndim, {0}}},
         right = {converted_on(c, b, dtype, a->device), {b->shape.ndim, {0}}};
    for (int d = 0; d < KN_MAX_DIMS; d++)
        left.axes.items[d] = (uint8_t)d, right.axes.items[d] = (uint8_t)(KN_MAX_DIMS + d);
    for (int i = 0, of_a = 0, of_b = 0; i < count; i++) {
        if (!call_axis(c, a_axes ? a_axes[i] : i - count, a->shape.ndim, &of_a) ||
            !call_axis(c, b_axes ? b_axes[i] : i, b->shape.ndim, &of_b))
            return NULL;
        if (a->shape.extents[of_a] != b->shape.extents[of_b])
            return REFUSE(c, KN_ERROR_VALUE, "axis %d of shape %s and axis %d of shape %s differ in extent",
                          of_a, SHAPE_TEXT(&a->shape), of_b, SHAPE_TEXT(&b->shape));
        right.axes.items[of_b] = (uint8_t)of_a;
    }
    return contracted(c, left, right, set_of(&left.axes) ^ set_of(&right.axes), allows_tf32).x;
}

kn_array *kn_tensordot(kn_scope *scope, kn_array *a, kn_array *b, int count, const int64_t *a_axes,
                       const int64_t *b_axes, const kn_matmul_options *options) {
    BEGIN_CALL(scope, "tensordot");
    kn_matmul_options o = {0};
    call_options(c, options, &o, sizeof o);
    node *left = call_array(c, a), *right = call_array(c, b);
    return call_result(c, tensordot(c, left, right, count, a_axes, b_axes, o.tf32));
}

static node *vecdot(call *c, node *a, node *b, int64_t axis) {
    int of_a = 0, of_b = 0;
    if (!a || !b || !call_axis(c, axis, a->shape.ndim, &of_a) || !call_axis(c, axis, b->shape.ndim, &of_b))
        return NULL;
    if (a->shape.extents[of_a] != b->shape.extents[of_b])
        return REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s differ along axis %" PRId64, SHAPE_TEXT(&a->shape),
                      SHAPE_TEXT(&b->shape), axis);
    const kn_dtype dtype = kn_result_type(a->dtype, b->dtype);
    node *left =
        axis_moved(c, dtype_is_complex(a->dtype) ? unary(c, OP_conj, a) : a, of_a, a->shape.ndim - 1);
    node *right = axis_moved(c, b, of_b, b->shape.ndim - 1);
    left = widened(c, converted(c, left, dtype)), right = widened(c, converted(c, right, dtype));
    node *products = binary(c, OP_multiply, left, right);
    return products
               ? converted(c, reduced(c, products, OP_add, 1U << (products->shape.ndim - 1), false), dtype)
               : NULL;
}

kn_array *kn_vecdot(kn_scope *scope, kn_array *a, kn_array *b, int64_t axis) {
    BEGIN_CALL(scope, "vecdot");
    node *left = call_array(c, a);
    return call_result(c, vecdot(c, left, call_array(c, b), axis));
}
