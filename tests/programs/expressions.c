/* Random elementwise functions and reductions, and the choice among all operations. */
#include "programs/generator.h"

bool is_small_and_whole(const dense *x) {
    for (int64_t i = 0; i < x->size; i++) {
        const double real = (double)real_of(x->at[i]), imaginary = (double)imaginary_of(x->at[i]);
        if (fabs(real) + fabs(imaginary) > 2048 || fabs(real - floor(real)) > 0 ||
            fabs(imaginary - floor(imaginary)) > 0)
            return false;
    }
    return true;
}

value *function_of(function f, value *a, value *b) {
    const char *how = function_arity(f) == 1
                          ? scratch_text("%s(v%d)", function_name(f), a->name)
                          : scratch_text("%s(v%d, v%d)", function_name(f), a->name, b->name);
    value *result = made(kiln_apply(f, a->kiln, b->kiln), dense_apply(f, &a->host, &b->host), how);
    if (f == MULTIPLY || f == SQUARE)
        result->has_rounded_product = !is_small_and_whole(&a->host) || !is_small_and_whole(&b->host);
    return function_arity(f) == 1 ? carrying(result, a) : result;
}

value *unary_of(function f, value *x) { return function_of(f, x, x); }

static value *selected(value *condition, value *a, value *b) {
    return made(kn_where(s, condition->kiln, a->kiln, b->kiln),
                dense_where(&condition->host, &a->host, &b->host),
                scratch_text("where(v%d, v%d, v%d)", condition->name, a->name, b->name));
}

/* Whole numbers from -3 to 3, or NaN. */
value *coarsened(value *x) {
    if (is_complex(x->host.dtype)) return cast(coarsened(unary_of(IMAG, x)), x->host.dtype);
    value *clipped = function_of(MINIMUM, x, weak(x->host.dtype, 3));
    return unary_of(ROUND, is_unsigned(x->host.dtype)
                               ? clipped
                               : function_of(MAXIMUM, clipped, weak(clipped->host.dtype, -3)));
}

/* The planner treats costly functions differently. Of whole numbers up to 3, none of these is near a tie. */
static value *rounded_elementary(value *x) {
    const kn_dtype dtype = ONE_OF(kn_dtype, KN_FLOAT32, KN_FLOAT64);
    value *y = unary_of(ONE_OF(function, EXP, SIN, COS, TANH, ATAN), cast(coarsened(x), dtype));
    value *scaled = function_of(MULTIPLY, y, weak(dtype, 4));
    y->is_stand_in = scaled->is_stand_in = true;
    return unary_of(ROUND, scaled);
}

value *random_unary(value *x) {
    if (one_in(4)) return cast(x, random_dtype());
    if (one_in(5)) return rounded_elementary(x);
    for (;;) {
        const function f = ONE_OF(function, ABS, NEGATIVE, NEGATIVE, SQUARE, SQUARE, SQRT, FLOOR, ROUND, SIGN,
                                  CONJ, REAL, BITWISE_INVERT, LOGICAL_NOT);
        const kn_dtype operands = operand_type(f, x->host.dtype);
        if (operands && function_is_exact(f, operands)) return unary_of(f, f == SQRT ? unary_of(ABS, x) : x);
    }
}

/* Reductions */

/* Whether every partial sum is exact: the terms are multiples of 1/16, and together stay small. */
bool sums_in_any_order(const value *x, uint32_t axes, reduction r) {
    if (is_exact(x->host.dtype) && r == SUM) return true;
    if (program.is_in_loop) return false; /* so that every turn does the same */
    double count = 1, largest = 0;
    for (int d = 0; d < x->host.shape.ndim; d++) count *= axes >> d & 1 ? (double)x->host.shape.of[d] : 1;
    for (int64_t i = 0; i < x->host.size; i++) {
        const double parts[] = {16 * (double)real_of(x->host.at[i]),
                                16 * (double)imaginary_of(x->host.at[i])};
        for (int j = 0; j < 2; j++) {
            if (fabs(parts[j] - floor(parts[j])) > 0) return false;
            largest = fmax(largest, fabs(parts[j]));
        }
    }
    const bool is_double = is_exact(x->host.dtype) || part_type(x->host.dtype) == KN_FLOAT64;
    return (is_exact(x->host.dtype) || !x->has_rounded_product) &&
           largest * count <= (is_double ? 0x1p53 : 0x1p24);
}

value *random_reduction(value *x, bool keepdims) {
    const int ndim = x->host.shape.ndim;
    const uint32_t axes = ndim && !one_in(3) ? 1U << random_below(ndim) : (uint32_t)random_below(1 << ndim);
    reduction r = one_in(3) ? SUM : (reduction)random_below(REDUCTION_COUNT);
    if (!x->host.size || !reduction_takes(r, x->host.dtype) || (r == PROD && is_complex(x->host.dtype)))
        r = SUM;
    if (r == PROD && !is_exact(x->host.dtype)) x = unary_of(SIGN, x);
    if ((r == SUM || r == MEAN) && !sums_in_any_order(x, axes, r)) x = coarsened(x);
    return made(kiln_reduce(r, x->kiln, axes, keepdims), dense_reduce(r, &x->host, axes, keepdims),
                scratch_text("%s(v%d, axis bits %#x)", reduction_name(r), x->name, axes));
}

/* Combining arrays */

/* An earlier array that broadcasts with the shape, to at most that many elements, or else NULL. */
static value *slot_that_fits(const extents *shape, int64_t most_elements) {
    extents both;
    for (int attempt = 0; attempt < 4; attempt++) {
        value *x = random_slot();
        if (extents_broadcast(shape, &x->host.shape, &both) && extents_size(&both) <= most_elements) return x;
    }
    return NULL;
}

/* Something to combine with x. Only if `may_widen` can the result be larger than x. */
value *partner_of(value *x, bool may_widen) {
    const int64_t choice = random_below(10);
    if (choice == 0) return flipped(x);
    if (choice <= 2) return random_reduction(x, true);
    value *earlier = choice <= 6 && may_widen ? slot_that_fits(&x->host.shape, program.most_elements) : NULL;
    if (earlier) return earlier;
    const extents wide = may_widen ? widened(&x->host.shape) : x->host.shape, shape = narrowed(&wide);
    return input(one_in(3) ? random_dtype() : x->host.dtype, &shape);
}

value *random_binary(value *a, value *b) {
    if (one_in(2)) {
        value *first = a;
        a = b, b = first;
    }
    for (;;) {
        const function f = one_in(2) ? ONE_OF(function, ADD, SUBTRACT, MULTIPLY)
                                     : ONE_OF(function, ADD, SUBTRACT, DIVIDE, DIVIDE, MAXIMUM, MINIMUM, LESS,
                                              GREATER_EQUAL, EQUAL, NOT_EQUAL, BITWISE_XOR,
                                              BITWISE_RIGHT_SHIFT, FLOOR_DIVIDE, REMAINDER, LOGICAL_AND);
        const kn_dtype operands = operand_type(f, promoted(a->host.dtype, b->host.dtype));
        if (!operands || !function_is_exact(f, operands)) continue;
        /* The sign of a zero is not fixed for max and min, and a division would show it. */
        if (f == DIVIDE && !is_exact(b->host.dtype) && kn_array_device(b->kiln))
            b = selected(b, b, weak(b->host.dtype, 3));
        return function_of(f, a, b);
    }
}

/* Every line of x against every line of another array, as in a table of distances. */
static value *random_outer(value *x) {
    extents shape = x->host.shape;
    if (shape.ndim == MOST_DIMS || !x->host.size) return random_unary(x);
    const int axis = (int)random_below(shape.ndim + 1);
    memmove(shape.of + axis + 1, shape.of + axis, (size_t)(shape.ndim++ - axis) * sizeof *shape.of);
    shape.of[axis] = 1;
    value *lines = in_shape(x, &shape);
    shape.of[random_below(shape.ndim)] = 1;
    shape.of[axis] = random_extent(program.most_elements / x->host.size);
    return random_binary(lines, input(x->host.dtype, &shape));
}

value *random_expression(value *x) {
    if (x->host.size && x->host.shape.ndim && one_in(program.steps_between_structures))
        return random_structure(x);
    const int64_t choice = random_below(20);
    if (choice < 4) return random_view(x);
    if (choice < 5) return random_broadcast(x);
    if (choice < 7) return random_unary(x);
    if (choice < 9) return random_binary(x, random_scalar(x->host.dtype));
    if (choice < 14) return random_binary(x, partner_of(x, true));
    if (choice < 15) return random_outer(x);
    if (choice < 16) {
        value *condition = partner_of(x, false);
        return selected(condition, x, partner_of(x, false));
    }
    return random_reduction(x, one_in(2));
}
