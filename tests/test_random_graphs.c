/* Seeded random programs, run by Kiln and by the unfused reference, which must agree exactly.
 *
 * Exactness is arranged, not tolerated away: functions are correctly rounded ones, and a sum's terms are
 * first made small integers if their order could matter. KILN_TEST_SEED=n replays one program, and
 * KILN_TEST_FIRST_SEED=n moves on to others. */
#include "support_reference.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

enum { SLOTS = 8, MOST_DIMS = 5, MOST_TEMPORARIES = 64 };

/* One array, on both sides. */
typedef struct value {
    int name;
    kn_array *kiln;
    dense host;
    bool has_rounded_product; /* which a sum may take unrounded */
} value;

static struct {
    int64_t most_elements;
    int names, temporary_count;
    value slots[SLOTS], temporaries[MOST_TEMPORARIES], *latest;
    char listing[1 << 15];
    size_t listing_length;
} program;

#define ONE_OF(type, ...) (KN_ITEMS(type, __VA_ARGS__)[random_below(KN_COUNT(type, __VA_ARGS__))])

static bool one_in(int n) { return random_below(n) == 0; }

__attribute__((format(printf, 1, 2))) static void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(program.listing + program.listing_length, sizeof program.listing - program.listing_length,
              format, arguments);
    va_end(arguments);
    program.listing_length += strlen(program.listing + program.listing_length);
}

/* It lasts until the end of the step, unless it is kept. */
static value *made(kn_array *kiln, dense host, const char *how) {
    note("  v%d = %s: %s\n", program.names, how, dense_description(&host));
    assert_dtype(kiln, host.dtype);
    check_shape(HERE, kiln, host.shape.ndim, host.shape.of);
    assert_true(program.temporary_count < MOST_TEMPORARIES);
    program.temporaries[program.temporary_count] = (value){program.names++, kiln, host, false};
    return &program.temporaries[program.temporary_count++];
}

static value *carrying(value *result, const value *source) {
    result->has_rounded_product |= source->has_rounded_product;
    return result;
}

/* Inputs */

static kn_dtype random_dtype(void) {
    return one_in(3) ? (kn_dtype)(KN_BOOL + random_below(KN_COMPLEX128))
                     : ONE_OF(kn_dtype, KN_FLOAT32, KN_FLOAT32, KN_FLOAT64, KN_INT32);
}

/* On or beside one of the planner's thresholds, and at most `room`. */
static int64_t random_extent(int64_t room) {
    for (;;) {
        int64_t extent = 1 + random_below(6);
        if (one_in(2))
            extent = ONE_OF(int, 4, 8, 12, 16, 32, 48, 64, 128, 256, 512, 1024, 4096, 8192, 16384, 65536) +
                     ONE_OF(int, -1, 0, 0, 1, 4);
        if (extent <= room || extent == 1) return extent;
    }
}

static void shuffle(int64_t *items, int count) {
    for (int i = count - 1; i > 0; i--) {
        const int64_t j = random_below(i + 1), item = items[j];
        items[j] = items[i], items[i] = item;
    }
}

static extents random_shape(void) {
    const bool is_large = program.most_elements > 10000;
    extents shape = {is_large ? ONE_OF(int, 1, 2, 2, 2, 3, 3, 4) : (int)random_below(MOST_DIMS), {0}};
    int64_t room = program.most_elements;
    for (int d = 0; d < shape.ndim; d++) room /= shape.of[d] = d == shape.ndim - 1 ? 1 : random_extent(room);
    if (shape.ndim) { /* the last takes up the room */
        const int64_t rest = is_large     ? room - random_below(room / 3 + 1)
                             : one_in(40) ? 0
                                          : random_extent(room);
        shape.of[shape.ndim - 1] = rest > 4 && one_in(2) ? rest / 4 * 4 : rest;
    }
    shuffle(shape.of, shape.ndim);
    return shape;
}

static value *stored_input(kn_dtype dtype, const extents *shape) {
    const dense x = dense_new(dtype, shape);
    const int reach = ONE_OF(int, 2, 5, 5, 100);
    const int64_t lowest = is_unsigned(dtype) ? 0 : -reach, count = reach - lowest + 1;
    const double unit = is_exact(dtype) ? 1 : ONE_OF(double, 1, 1, 0.25, 0.1);
    for (int64_t i = 0; i < x.size; i++) {
        const double real = unit * (double)(lowest + random_below(count));
        x.at[i] = dtype == KN_BOOL
                      ? one_in(2)
                      : rounded_to(dtype, number_of(real, (long double)(lowest + random_below(count))));
    }
    if (x.size && is_real_float(dtype) && one_in(12)) x.at[random_below(x.size)] = NAN;
    return made(uploaded_dense(&x), x, "from_host");
}

static value *cast(value *x, kn_dtype dtype) {
    return carrying(
        made(kn_astype(s, x->kiln, dtype), dense_cast(&x->host, dtype), scratch_text("astype(v%d)", x->name)),
        x);
}

static dense positions_in(const extents *shape) {
    const dense x = dense_new(KN_INT64, shape);
    for (int64_t i = 0; i < x.size; i++) x.at[i] = (long double)i;
    return x;
}

static value *permuted(value *x, const int64_t *axes);

static value *input(kn_dtype dtype, const extents *shape) {
    switch (random_below(12)) {
    case 0: {
        const dense x = dense_new(dtype, shape);
        for (int64_t i = 0; i < x.size; i++) x.at[i] = 1;
        return made(kn_ones(s, NULL, dtype, shape->ndim, shape->of), x, "ones");
    }
    case 1: {
        kn_array *counted = kn_arange_i64(s, NULL, KN_INT64, 0, extents_size(shape), 1);
        return cast(
            made(kn_reshape(s, counted, shape->ndim, shape->of), positions_in(shape), "reshape(arange)"),
            dtype);
    }
    case 2:
    case 3: { /* column-major */
        extents reversed = *shape;
        int64_t axes[MOST_DIMS] = {0};
        for (int d = 0; d < shape->ndim; d++)
            axes[d] = shape->ndim - 1 - d, reversed.of[d] = shape->of[axes[d]];
        return permuted(stored_input(dtype, &reversed), axes);
    }
    default: return stored_input(dtype, shape);
    }
}

/* A weak scalar, with the type on the host that it takes beside one of that type. */
static value *weak(kn_dtype beside, double x) {
    const bool is_whole = x == floor(x);
    const dense host = dense_new(is_whole           ? (beside == KN_BOOL ? KN_INT64 : beside)
                                 : is_exact(beside) ? KN_FLOAT64
                                                    : beside,
                                 &(extents){0});
    host.at[0] = rounded_to(host.dtype, x);
    value *result = made(kn_zeros(s, NULL, host.dtype, 0, NULL), host, scratch_text("weak %g", x));
    result->kiln = is_whole ? kn_int(s, (int64_t)x) : kn_float(s, x);
    return result;
}

/* Views. Each takes the positions of a written part as readily as it takes values. */

static value *strided(value *x, kn_array *kiln, const extents *shape, int64_t offset, const int64_t *strides,
                      const char *how) {
    return carrying(
        made(kiln, dense_strided(&x->host, shape, offset, strides), scratch_text("v%d%s", x->name, how)), x);
}

static value *permuted(value *x, const int64_t *axes) {
    extents shape = x->host.shape;
    int64_t own[MOST_DIMS], strides[MOST_DIMS];
    row_major_strides(&shape, own);
    const char *how = ".permute";
    for (int d = 0; d < shape.ndim; d++) {
        shape.of[d] = x->host.shape.of[axes[d]], strides[d] = own[axes[d]];
        how = scratch_text("%s %" PRId64, how, axes[d]);
    }
    return strided(x, kn_permute_dims(s, x->kiln, shape.ndim, axes), &shape, 0, strides, how);
}

static value *reshaped(value *x, const extents *shape) {
    int64_t strides[MOST_DIMS];
    row_major_strides(shape, strides);
    return strided(x, kn_reshape(s, x->kiln, shape->ndim, shape->of), shape, 0, strides, ".reshape");
}

static value *randomly_reshaped(value *x) {
    if (!x->host.size) return reshaped(x, &(extents){2, {1 + random_below(3), 0}});
    extents shape = {1 + (int)random_below(3), {1, 1, 1}};
    const bool keeps_order = one_in(2);
    int axis = 0;
    for (int d = 0; d < x->host.shape.ndim; d++) { /* deals out the prime factors */
        for (int64_t rest = x->host.shape.of[d], factor = 2; rest > 1;) {
            while (rest % factor) factor++;
            rest /= factor;
            axis = keeps_order ? axis + (axis < shape.ndim - 1 && one_in(4)) : (int)random_below(shape.ndim);
            shape.of[axis] *= factor;
        }
    }
    return reshaped(x, &shape);
}

static kn_subscript random_slice(int64_t extent, int64_t *count) {
    int64_t first = 0, step = ONE_OF(int, 1, 1, 1, 1, -1, -1, 2, -3), span = extent;
    if (one_in(2)) span -= random_below(extent < 5 ? extent : 5);
    else if (one_in(4)) span = random_below(extent + 1);
    if (!span) step = 1;
    first = random_below(extent - span + 1);
    *count = (span + llabs(step) - 1) / llabs(step);
    return step > 0 ? KN_SLICE(first, first + span, step)
                    : KN_SLICE(first + span - 1, first ? first - 1 : KN_NONE, step);
}

typedef struct subscripts {
    int count;
    kn_subscript items[2 * MOST_DIMS];
} subscripts;

static value *randomly_indexed(value *x, subscripts *list) {
    const extents *whole = &x->host.shape;
    extents shape = {0};
    int64_t own[MOST_DIMS], strides[MOST_DIMS], offset = 0;
    row_major_strides(whole, own);
    const char *how = "[";
    list->count = 0;
    for (int d = 0; d < whole->ndim; d++) {
        if (shape.ndim + whole->ndim - d < MOST_DIMS && one_in(8)) {
            list->items[list->count++] = KN_NEW_AXIS;
            strides[shape.ndim] = 0, shape.of[shape.ndim++] = 1;
            how = scratch_text("%sNone,", how);
        }
        kn_subscript item = KN_RANGE(0, whole->of[d]);
        int64_t count = whole->of[d];
        if (count && one_in(8)) item = KN_AT(random_below(count));
        else if (count && !one_in(3)) item = random_slice(whole->of[d], &count);
        list->items[list->count++] = item;
        offset += item.start * own[d];
        how = scratch_text("%s%" PRId64, how, item.start);
        if (item.kind == KN_SUBSCRIPT_SLICE) {
            strides[shape.ndim] = item.step * own[d], shape.of[shape.ndim++] = count;
            if (item.stop == KN_NONE) how = scratch_text("%s::%" PRId64, how, item.step);
            else how = scratch_text("%s:%" PRId64 ":%" PRId64, how, item.stop, item.step);
        }
        how = scratch_text("%s,", how);
    }
    return strided(x, kn_index(s, x->kiln, list->count, list->items), &shape, offset, strides,
                   scratch_text("%s]", how));
}

static value *random_diagonal(value *x) {
    extents shape = x->host.shape;
    int64_t strides[MOST_DIMS];
    row_major_strides(&shape, strides);
    const int64_t offset = random_below(5) - 2, row = offset < 0 ? -offset : 0, column = row + offset;
    const int64_t width = shape.of[--shape.ndim], rows = shape.of[shape.ndim - 1] - row,
                  columns = width - column;
    shape.of[shape.ndim - 1] = rows < 0 || columns < 0 ? 0 : rows < columns ? rows : columns;
    strides[shape.ndim - 1]++;
    return strided(x, kn_diagonal(s, x->kiln, offset), &shape, row * width + column, strides,
                   scratch_text(".diagonal(%" PRId64 ")", offset));
}

static value *flipped(value *x) {
    int64_t strides[MOST_DIMS];
    row_major_strides(&x->host.shape, strides);
    for (int d = 0; d < x->host.shape.ndim; d++) strides[d] *= -1;
    return strided(x, kn_flip(s, x->kiln, 0, NULL), &x->host.shape, x->host.size - 1, strides, ".flip");
}

/* It shows no element twice. */
static value *random_view(value *x) {
    int64_t axes[MOST_DIMS] = {0, 1, 2, 3, 4};
    switch (random_below(10)) {
    case 0:
    case 1:
    case 2: shuffle(axes, x->host.shape.ndim); return permuted(x, axes);
    case 3:
    case 4:
    case 5: return randomly_reshaped(x);
    case 6: return x->host.shape.ndim >= 2 && one_in(2) ? random_diagonal(x) : flipped(x);
    default: return randomly_indexed(x, &(subscripts){0});
    }
}

/* A shape that the given one broadcasts to, within the program's limit. */
static extents widened(const extents *shape) {
    extents wide = *shape;
    if (wide.ndim < MOST_DIMS && one_in(3)) {
        memmove(wide.of + 1, wide.of, (size_t)wide.ndim++ * sizeof *wide.of);
        wide.of[0] = 1;
    }
    for (int d = 0; d < wide.ndim; d++)
        if (wide.of[d] == 1 && extents_size(&wide))
            wide.of[d] = random_extent(program.most_elements / extents_size(&wide));
    return wide;
}

/* A shape that broadcasts to the given one. */
static extents narrowed(const extents *shape) {
    extents narrow = {0};
    for (int d = one_in(4) ? (int)random_below(shape->ndim + 1) : 0; d < shape->ndim; d++)
        narrow.of[narrow.ndim++] = one_in(4) ? 1 : shape->of[d];
    return narrow;
}

static value *random_broadcast(value *x) {
    const extents shape = widened(&x->host.shape);
    return carrying(made(kn_broadcast_to(s, x->kiln, shape.ndim, shape.of), dense_broadcast(&x->host, &shape),
                         scratch_text("broadcast_to(v%d)", x->name)),
                    x);
}

/* Elementwise functions */

static bool is_small_and_whole(const dense *x) {
    for (int64_t i = 0; i < x->size; i++) {
        const double real = (double)real_of(x->at[i]), imaginary = (double)imaginary_of(x->at[i]);
        if (fabs(real) + fabs(imaginary) > 2048 || fabs(real - floor(real)) > 0 ||
            fabs(imaginary - floor(imaginary)) > 0)
            return false;
    }
    return true;
}

static value *applied(function f, value *a, value *b) {
    const char *how = function_arity(f) == 1
                          ? scratch_text("%s(v%d)", function_name(f), a->name)
                          : scratch_text("%s(v%d, v%d)", function_name(f), a->name, b->name);
    value *result = made(kiln_apply(f, a->kiln, b->kiln), dense_apply(f, &a->host, &b->host), how);
    if (f == MULTIPLY || f == SQUARE)
        result->has_rounded_product = !is_small_and_whole(&a->host) || !is_small_and_whole(&b->host);
    return function_arity(f) == 1 ? carrying(result, a) : result;
}

static value *unary(function f, value *x) { return applied(f, x, x); }

static value *selected(value *condition, value *a, value *b) {
    return made(kn_where(s, condition->kiln, a->kiln, b->kiln),
                dense_where(&condition->host, &a->host, &b->host),
                scratch_text("where(v%d, v%d, v%d)", condition->name, a->name, b->name));
}

/* Whole numbers from -3 to 3, or NaN. */
static value *coarsened(value *x) {
    if (is_complex(x->host.dtype)) return cast(coarsened(unary(IMAG, x)), x->host.dtype);
    value *clipped = applied(MINIMUM, x, weak(x->host.dtype, 3));
    return unary(ROUND, is_unsigned(x->host.dtype)
                            ? clipped
                            : applied(MAXIMUM, clipped, weak(clipped->host.dtype, -3)));
}

/* The planner treats costly functions differently. Of whole numbers up to 3, none of these is near a tie. */
static value *rounded_elementary(value *x) {
    const kn_dtype dtype = ONE_OF(kn_dtype, KN_FLOAT32, KN_FLOAT64);
    value *y = unary(ONE_OF(function, EXP, SIN, COS, TANH, ATAN), cast(coarsened(x), dtype));
    return unary(ROUND, applied(MULTIPLY, y, weak(dtype, 4)));
}

static value *random_unary(value *x) {
    if (one_in(4)) return cast(x, random_dtype());
    if (one_in(5)) return rounded_elementary(x);
    for (;;) {
        const function f = ONE_OF(function, ABS, NEGATIVE, NEGATIVE, SQUARE, SQUARE, SQRT, FLOOR, ROUND, SIGN,
                                  CONJ, REAL, BITWISE_INVERT, LOGICAL_NOT);
        const kn_dtype operands = operand_type(f, x->host.dtype);
        if (operands && function_is_exact(f, operands)) return unary(f, f == SQRT ? unary(ABS, x) : x);
    }
}

/* Reductions */

/* Whether every partial sum is exact: the terms are multiples of 1/16, and together stay small. */
static bool sums_in_any_order(const value *x, uint32_t axes, reduction r) {
    if (is_exact(x->host.dtype) && r == SUM) return true;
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

static value *random_reduction(value *x, bool keepdims) {
    const int ndim = x->host.shape.ndim;
    const uint32_t axes = ndim && !one_in(3) ? 1U << random_below(ndim) : (uint32_t)random_below(1 << ndim);
    reduction r = one_in(3) ? SUM : (reduction)random_below(REDUCTION_COUNT);
    if (!x->host.size || !reduction_takes(r, x->host.dtype) || (r == PROD && is_complex(x->host.dtype)))
        r = SUM;
    if (r == PROD && !is_exact(x->host.dtype)) x = unary(SIGN, x);
    if ((r == SUM || r == MEAN) && !sums_in_any_order(x, axes, r)) x = coarsened(x);
    return made(kiln_reduce(r, x->kiln, axes, keepdims), dense_reduce(r, &x->host, axes, keepdims),
                scratch_text("%s(v%d, axis bits %#x)", reduction_name(r), x->name, axes));
}

/* Combining arrays */

static value *random_slot(void) {
    for (;;) {
        value *x = &program.slots[random_below(SLOTS)];
        if (x->kiln) return x;
    }
}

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
static value *partner_of(value *x, bool may_widen) {
    const int64_t choice = random_below(10);
    if (choice == 0) return flipped(x);
    if (choice <= 2) return random_reduction(x, true);
    value *earlier = choice <= 6 && may_widen ? slot_that_fits(&x->host.shape, program.most_elements) : NULL;
    if (earlier) return earlier;
    const extents wide = may_widen ? widened(&x->host.shape) : x->host.shape, shape = narrowed(&wide);
    return input(one_in(3) ? random_dtype() : x->host.dtype, &shape);
}

static value *random_binary(value *a, value *b) {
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
        return applied(f, a, b);
    }
}

/* Every line of x against every line of another array, as in a table of distances. */
static value *random_outer(value *x) {
    extents shape = x->host.shape;
    if (shape.ndim == MOST_DIMS || !x->host.size) return random_unary(x);
    const int axis = (int)random_below(shape.ndim + 1);
    memmove(shape.of + axis + 1, shape.of + axis, (size_t)(shape.ndim++ - axis) * sizeof *shape.of);
    shape.of[axis] = 1;
    value *lines = reshaped(x, &shape);
    shape.of[random_below(shape.ndim)] = 1;
    shape.of[axis] = random_extent(program.most_elements / x->host.size);
    return random_binary(lines, input(x->host.dtype, &shape));
}

static value *random_expression(value *x) {
    const int64_t choice = random_below(20);
    if (choice < 4) return random_view(x);
    if (choice < 5) return random_broadcast(x);
    if (choice < 7) return random_unary(x);
    if (choice < 9) return random_binary(x, weak(x->host.dtype, ONE_OF(double, 1, 2, 3, 0.5, 0.3)));
    if (choice < 14) return random_binary(x, partner_of(x, true));
    if (choice < 15) return random_outer(x);
    if (choice < 16) {
        value *condition = partner_of(x, false);
        return selected(condition, x, partner_of(x, false));
    }
    return random_reduction(x, one_in(2));
}

/* Writes, reads and whole programs */

static void random_write(value *x) {
    subscripts list = {0};
    value *positions = made(kn_zeros(s, NULL, KN_INT64, x->host.shape.ndim, x->host.shape.of),
                            positions_in(&x->host.shape), scratch_text("the positions of v%d", x->name));
    const bool through_views = one_in(3);
    if (!through_views && !one_in(8)) positions = randomly_indexed(positions, &list);

    /* The same random views twice: of the positions, and of x. */
    value *part = x;
    for (int64_t count = through_views ? 1 + random_below(3) : 0; count > 0; count--) {
        const uint64_t seed = random_bits();
        random_seed(seed), positions = random_view(positions);
        random_seed(seed), part = random_view(part);
    }
    if (!through_views) {
        const dense shown = dense_new(x->host.dtype, &positions->host.shape);
        for (int64_t i = 0; i < shown.size; i++) shown.at[i] = x->host.at[low_bits(positions->host.at[i])];
        part = carrying(made(kn_index(s, x->kiln, list.count, list.items), shown,
                             scratch_text("v%d at v%d", x->name, positions->name)),
                        x);
    }

    value *source = partner_of(part, false);
    if (one_in(2)) source = random_binary(part, source);
    if (one_in(4)) { /* from anywhere in x, overlapping or not */
        const int64_t start = random_below(x->host.size - part->host.size + 1);
        value *flat = reshaped(x, &(extents){1, {x->host.size}});
        kn_array *run = kn_index(s, flat->kiln, KN_INDEX(KN_RANGE(start, start + part->host.size)));
        source = reshaped(strided(flat, run, &(extents){1, {part->host.size}}, start, (int64_t[]){1},
                                  scratch_text("[%" PRId64 ":...]", start)),
                          &part->host.shape);
    }

    note("  %s of v%d to v%d, which is in v%d\n", through_views ? "assign_view" : "assign", source->name,
         part->name, x->name);
    dense spread = dense_broadcast(&source->host, &part->host.shape);
    for (int64_t i = 0; i < spread.size; i++)
        x->host.at[low_bits(positions->host.at[i])] = cast_to(x->host.dtype, spread.dtype, spread.at[i]);
    dense_free(&spread);
    carrying(x, source);
    /* With the step's other handles gone, the write can be in place. */
    kn_array *view = through_views ? kn_retain(part->kiln) : NULL, *written = kn_retain(source->kiln);
    if (source->host.dtype >= KN_COMPLEX64 && x->host.dtype < KN_COMPLEX64) /* which a write does not cast */
        kn_set(&written, kn_astype(s, written, x->host.dtype));
    if (!one_in(4)) kn_scope_clear(s);
    const kn_status status =
        view ? kn_assign_view(x->kiln, view, written) : kn_assign(x->kiln, list.count, list.items, written);
    kn_release(view), kn_release(written);
    assert_ok(status);
}

static void read_and_compare(value *x) {
    note("  read v%d\n", x->name);
    assert_dense(x->kiln, &x->host);
}

static void evaluate_together(value *x) {
    kn_array *arrays[SLOTS] = {x->kiln};
    note("  eval v%d", x->name);
    const int count = 1 + (int)random_below(4);
    for (int i = 1; i < count; i++) {
        const value *other = random_slot();
        arrays[i] = other->kiln;
        note(" v%d", other->name);
    }
    note("\n");
    assert_ok(kn_eval(count, arrays));
}

static void drop(value *slot) {
    if (slot->kiln) note("  release v%d\n", slot->name);
    kn_set(&slot->kiln, NULL);
    dense_free(&slot->host);
}

static void end_step(value *kept) {
    if (kept) {
        program.latest = &program.slots[random_below(SLOTS)];
        drop(program.latest);
        *program.latest = *kept;
        kn_retain(kept->kiln);
        kept->host.at = NULL;
    }
    while (program.temporary_count) dense_free(&program.temporaries[--program.temporary_count].host);
    kn_scope_clear(s);
}

static value *new_input(void) {
    const extents shape = random_shape();
    return input(random_dtype(), &shape);
}

static void run_step(int steps_between_reads) {
    value *x = one_in(4) ? random_slot() : program.latest;
    if (one_in(steps_between_reads)) read_and_compare(x);
    if (one_in(steps_between_reads)) evaluate_together(x);
    if (one_in(10)) {
        random_write(x);
        end_step(NULL);
    } else {
        end_step(one_in(x->host.size > 1 ? 20 : 3) ? new_input() : random_expression(x));
    }
}

static void clean_up(void) {
    for (int i = 0; i < SLOTS; i++) drop(&program.slots[i]);
    end_step(NULL);
    program.listing_length = 0;
}

static void print_listing(void) { (void)!write(STDERR_FILENO, program.listing, program.listing_length); }

static void report_failure(void) {
    print_listing();
    clean_up();
}

static void print_listing_and_die(int signal_number) {
    print_listing();
    raise(signal_number);
}

static void run_program(uint64_t seed, int64_t most_elements, int most_steps) {
    random_seed(seed * 0xd1342543de82ef95U + (uint64_t)most_elements);
    program.most_elements = most_elements, program.names = 0;
    describe_case("KILN_TEST_SEED=%" PRIu64, seed);
    note("The program of KILN_TEST_SEED=%" PRIu64 ":\n", seed);
    end_step(new_input());
    const int steps_between_reads = ONE_OF(int, 5, 20, 1000);
    for (int64_t steps = 2 + random_below(most_steps); steps > 0; steps--) run_step(steps_between_reads);
    if (one_in(2)) evaluate_together(program.latest);
    read_and_compare(program.latest);
    for (int i = 0; i < SLOTS; i++)
        if (program.slots[i].kiln && !one_in(runs_on("cpu") ? 8 : 2)) read_and_compare(&program.slots[i]);
    clean_up();
}

static void run_programs(int count, int64_t most_elements, int most_steps) {
    const struct sigaction on_crash = {.sa_handler = print_listing_and_die, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGSEGV, &on_crash, NULL), sigaction(SIGFPE, &on_crash, NULL),
        sigaction(SIGABRT, &on_crash, NULL);
    const char *only = getenv("KILN_TEST_SEED"), *start = only ? only : getenv("KILN_TEST_FIRST_SEED");
    const uint64_t first = start ? strtoull(start, NULL, 10) : 0;
    on_failure(report_failure);
    for (int i = 0; i < (only ? 1 : count); i++) run_program(first + (uint64_t)i, most_elements, most_steps);
}

TEST(tiny_arrays) { run_programs(case_count(3000, 60, 5), 60, 30); }
TEST(small_arrays) { run_programs(case_count(1500, 60, 5), 2000, 16); }
TEST(long_programs) { run_programs(case_count(100, 3, 1), 200, runs_on("opencl") ? 60 : 200); }
/* Past the sizes at which kernels are specialised, tiled, packed and chunked. */
TEST(large_arrays) { run_programs(case_count(50, 60, 5), 200000, 8); }
TEST(arrays_that_fill_a_gpu) { run_programs(case_count(4, 12, 1), 1600000, 4); }
