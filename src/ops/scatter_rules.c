/* A scatter as an operation that can be differentiated and vectorised. */
#include "ops/build.h"

enum { BASE, VALUES, POSITIONS };

typedef struct scatter {
    int32_t combine, axis; /* counted from the last, which is -1 */
} scatter;

static op combine_of(const application *a) { return ((const scatter *)a->attributes)->combine; }
static int axis_of(const application *a) {
    return a->operands[BASE]->shape.ndim + ((const scatter *)a->attributes)->axis;
}

static void build(call *c, const application *a, node **results) {
    *results = scatter_kernels(c, a->operands[BASE], a->operands[POSITIONS], a->operands[VALUES], axis_of(a),
                               combine_of(a));
}

/* Two functions of the positions: what lies at them, and a base with values combined in at them. */
static node *picked(call *c, const application *a, node *x) {
    return gathered(c, x, a->operands[POSITIONS], axis_of(a), BOUNDS_CLAMP);
}

static node *put(call *c, const application *a, node *base, node *values, op combine) {
    return scattered(c, base, a->operands[POSITIONS], values, axis_of(a), combine);
}

static void forward(call *c, const application *a, node *const *tangents, node **of_results) {
    if (!tangents[VALUES] && combine_of(a) == OP_add) *of_results = tangents[BASE];
    else
        *of_results = put(c, a, or_zeros(c, tangents[BASE], a->operands[BASE]),
                          or_zeros(c, tangents[VALUES], a->operands[VALUES]), combine_of(a));
}

/* Whether each value is the last for its position. */
static node *is_last(call *c, const application *a) {
    const int axis = axis_of(a);
    kn_device *device = a->operands[BASE]->device;
    shape each = a->operands[POSITIONS]->shape, whole = each;
    each.extents[axis] = a->operands[VALUES]->shape.extents[axis];
    whole.extents[axis] = a->operands[BASE]->shape.extents[axis];
    node *turns = positions_along(c, device, &each, axis);
    node *latest = put(c, a, filled(c, device, KN_INT64, &whole, weak_int(c, 0)), turns, OP_maximum);
    return binary(c, OP_equal, picked(c, a, latest), turns);
}

static void backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands) {
    const bool adds = combine_of(a) == OP_add;
    if (is_wanted[BASE])
        of_operands[BASE] =
            adds ? *cotangents : put(c, a, *cotangents, zeros_like(c, a->operands[VALUES]), OP_where);
    if (!is_wanted[VALUES]) return;
    node *own = picked(c, a, *cotangents);
    of_operands[VALUES] = adds ? own : choose(c, is_last(c, a), own, weak_int(c, 0));
}

/* The base's element and the values that are equal to an extreme share its derivative evenly. */
static void backward_of_extreme(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                                node **of_operands) {
    (void)is_wanted;
    const kn_dtype dtype = dtype_worked_in(a->results[0]->dtype);
    node *base_wins = binary(c, OP_equal, a->operands[BASE], a->results[0]),
         *value_wins = binary(c, OP_equal, a->operands[VALUES], picked(c, a, a->results[0]));
    node *share =
        binary(c, OP_divide, *cotangents, put(c, a, converted(c, base_wins, dtype), value_wins, OP_add));
    of_operands[BASE] = choose(c, base_wins, share, weak_int(c, 0));
    of_operands[VALUES] = choose(c, value_wins, picked(c, a, share), weak_int(c, 0));
}

static void batch(call *c, const application *a, node *const *batched, int64_t size, node **results) {
    node *operands[POSITIONS + 1];
    for (int i = BASE; i <= POSITIONS; i++)
        operands[i] = with_batch_axis(c, a->operands[i], batched[i], i == POSITIONS ? 1 : size);
    *results = performed_again(c, a, operands);
}

node *scattered(call *c, node *base, node *positions, node *values, int axis, op combine) {
    static const operation linear = {"scatter", build, .forward = forward, .backward = backward,
                                     .batch = batch},
                           extreme = {"scatter", build, .backward = backward_of_extreme, .batch = batch};
    if (!base || !positions || !values) return NULL;
    if (!values->size) return base;
    const scatter s = {(int32_t)combine, axis - base->shape.ndim};
    return performed(c, combine == OP_add || combine == OP_where ? &linear : &extreme, &s, sizeof s, 3,
                     (node *const[]){base, converted(c, values, base->dtype), positions});
}
