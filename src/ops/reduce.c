/* Folding axes: in which type, in which order, and in which chunks. */
#include "ops/reduce.h"

#include "ops/build.h"
#include "target/order.h"

static node *fold_axis(call *c, node *x, op fold, int axis);

/* Each chunk gives its best value and where that is; the best of the values then picks the position. */
static node *search_chunks(call *c, node *x, op fold, int axis, reduction_order order) {
    const int chunks = chunks_axis(axis, order);
    node *values = call_hold(c, node_reduce(x, fold == OP_beats_max ? OP_maximum : OP_minimum, axis, order));
    node *positions = call_hold(c, node_reduce(x, fold, axis, order));
    node *best = with_unit_axes(c, fold_axis(c, values, fold, chunks), 1U << chunks);
    node *start = binary(c, OP_multiply, best, weak_int(c, order.chunk));
    return without_unit_axes(c, binary(c, OP_add, start, gathered(c, positions, best, chunks, BOUNDS_CLAMP)),
                             1U << chunks);
}

static node *fold_axis(call *c, node *x, op fold, int axis) {
    if (!x || c->status != KN_OK) return NULL;
    if (x->size == 0) {
        const shape rest = shape_without(&x->shape, axis);
        const bool has_identity = fold == OP_add || fold == OP_multiply;
        if (!has_identity && x->shape.extents[axis] == 0)
            return REFUSE(c, KN_ERROR_VALUE, "there are no elements to choose from");
        return filled(c, x->device, fold_finds_position(fold) ? KN_INT64 : x->dtype, &rest,
                      weak_int(c, fold == OP_multiply));
    }
    if (!fold_finds_position(fold)) return axis_folded(c, x, fold, axis);
    const reduction_order order = order_for_fold(x, axis);
    return order.chunk ? search_chunks(c, x, fold, axis, order)
                       : call_hold(c, node_reduce(x, fold, axis, order));
}

node *foldable(call *c, node *x, op *fold) {
    if (!x) return NULL;
    if (!op_working_type(*fold, x->dtype))
        return REFUSE(c, KN_ERROR_TYPE, "not defined for %s", kn_dtype_name(x->dtype));
    if (x->dtype == KN_BOOL && x->size && *fold == OP_add) *fold = OP_maximum;
    if (x->dtype == KN_BOOL && x->size && *fold == OP_multiply) *fold = OP_minimum;
    return dtype_is_narrow(x->dtype) ? converted(c, x, KN_FLOAT32) : x;
}

static node *fold_axes(call *c, node *x, op fold, uint32_t axes) {
    const kn_dtype dtype = fold_finds_position(fold) ? KN_INT64 : x->dtype;
    /* Unless positions are wanted, the reduced axes can be taken in the order that the data lies in. */
    if (axes && !fold_finds_position(fold) && x->fast_axis >= 0 && axes >> x->fast_axis & 1) {
        int order[KN_MAX_DIMS];
        const int last = 31 - __builtin_clz(axes);
        for (int d = 0; d < x->shape.ndim; d++)
            order[d] = d == last ? x->fast_axis : d == x->fast_axis ? last : d;
        x = permuted(c, x, order);
    }
    x = foldable(c, x, &fold);
    const uint32_t inner = x && !fold_finds_position(fold) ? axes_folded_first(x, axes) : 0;
    int axis = 0;
    node *merged = axes_merged(c, inner ? reduced(c, x, fold, inner, true) : x, axes, &axis);
    return converted(c, fold_axis(c, merged, fold, axis), dtype);
}

typedef struct reduction {
    int32_t fold;
    uint32_t axes; /* aligned at the last, as broadcasting has them */
} reduction;

static op fold_of(const application *a) { return ((const reduction *)a->attributes)->fold; }

static uint32_t axes_of(const application *a) {
    return ((const reduction *)a->attributes)->axes >> (KN_MAX_DIMS - a->operands[0]->shape.ndim);
}

static void build(call *c, const application *a, node **results) {
    *results = fold_axes(c, a->operands[0], fold_of(a), axes_of(a));
}

/* The elements that are equal to an extreme share its derivative evenly. */
static node *is_extreme(call *c, const application *a) {
    if (fold_of(a) == OP_multiply) return REFUSE(c, KN_ERROR_VALUE, "a plain product has no derivative");
    return binary(c, OP_equal, a->operands[0], with_unit_axes(c, a->results[0], axes_of(a)));
}

static node *per_extreme(call *c, const application *a, node *t) {
    node *count =
        reduced(c, converted(c, is_extreme(c, a), dtype_worked_in(t->dtype)), OP_add, axes_of(a), false);
    return converted(c, binary(c, OP_divide, t, count), t->dtype);
}

static void forward(call *c, const application *a, node *const *tangents, node **of_results) {
    const bool is_sum = fold_of(a) == OP_add;
    node *total = reduced(c, is_sum ? *tangents : choose(c, is_extreme(c, a), *tangents, weak_int(c, 0)),
                          OP_add, axes_of(a), false);
    *of_results = is_sum || !total ? total : per_extreme(c, a, total);
}

static void backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands) {
    (void)is_wanted;
    const bool is_sum = fold_of(a) == OP_add;
    node *each = with_unit_axes(c, is_sum ? *cotangents : per_extreme(c, a, *cotangents), axes_of(a));
    *of_operands = is_sum ? each : choose(c, is_extreme(c, a), each, weak_int(c, 0));
}

static const operation reduce = {"reduce", build, .forward = forward, .backward = backward,
                                 .batch = batch_as_stack};

bool is_reduction(const node *n, op fold, uint32_t *axes) {
    if (n->primitive != &operation_primitive) return false;
    const application a = application_of(n);
    if (a.operation != &reduce || fold_of(&a) != fold) return false;
    *axes = axes_of(&a);
    return true;
}

node *reduced(call *c, node *x, op fold, uint32_t axes, bool keepdims) {
    if (!x) return NULL;
    const reduction r = {(int32_t)fold, axes << (KN_MAX_DIMS - x->shape.ndim)};
    node *result = performed(c, &reduce, &r, sizeof r, 1, &x);
    return keepdims ? with_unit_axes(c, result, axes) : result;
}

node *summable(call *c, node *x, kn_dtype asked) {
    if (!x) return NULL;
    const kn_dtype own = !dtype_is_exact(x->dtype)     ? x->dtype
                         : dtype_is_unsigned(x->dtype) ? KN_UINT64
                                                       : KN_INT64;
    return call_dtype(c, &asked, own) ? converted(c, x, asked) : NULL;
}
