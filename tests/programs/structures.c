/* Random gathers, concats, rolls, pads, scans, sorts and products. */
#include "programs/generator.h"

#include <inttypes.h>

enum { MOST_PIECES = 40, MOST_STACKED = MOST_HISTORY };

static int random_axis(const value *x) { return (int)random_below(x->host.shape.ndim); }

/* How long x may become along an axis. */
static int64_t room_along(const value *x, int axis) {
    const int64_t room = program.most_elements / (x->host.size / x->host.shape.of[axis]);
    return room > 1 ? room : 1;
}

static bool is_oversized(const value *x) { return x->host.size > 2 * program.most_elements; }

value *random_positions(const extents *shape, int64_t extent, bool are_distinct) {
    const dense at = dense_new(ONE_OF(kn_dtype, KN_INT32, KN_INT64), shape);
    const int64_t reach = one_in(4) && extent > 3 ? 3 : extent; /* few places make many collisions */
    const bool are_computed = one_in(3), may_be_negative = one_in(3);
    const uint64_t structure = begin_data();
    const int64_t first = random_below(extent);
    for (int64_t i = 0; i < at.size; i++) {
        const int64_t position = are_distinct ? (first + extent - i) % extent : random_below(reach);
        at.at[i] = (long double)(may_be_negative && one_in(2) ? position - extent : position);
    }
    random_seed(structure);
    value *positions = made(uploaded_dense(&at), at, "positions from_host");
    if (!are_computed) return positions;
    positions = function_of(ADD, positions, weak(at.dtype, (double)varying_below(4)));
    return function_of(REMAINDER, positions, weak(at.dtype, (double)extent));
}

static value *taken(value *x, value *at, int axis) {
    return carrying(made(kn_take(s, x->kiln, at->kiln, axis), dense_take(&x->host, &at->host, axis),
                         scratch_text("take(v%d, v%d, axis %d)", x->name, at->name, axis)),
                    x);
}

static value *taken_along(value *x, value *at, int axis) {
    return carrying(made(kn_take_along_axis(s, x->kiln, at->kiln, axis),
                         dense_take_along(&x->host, &at->host, axis),
                         scratch_text("take_along_axis(v%d, v%d, axis %d)", x->name, at->name, axis)),
                    x);
}

static value *random_gather(value *x, bool keeps_shape) {
    const int axis = random_axis(x);
    const int64_t extent = x->host.shape.of[axis], room = room_along(x, axis);
    extents shape = {1, {keeps_shape ? extent : random_extent(room)}};
    if (one_in(3)) {
        const int64_t count = shape.of[0];
        shape = x->host.shape, shape.of[axis] = count;
        return taken_along(x, random_positions(&shape, extent, false), axis);
    }
    if (!keeps_shape && one_in(3)) shape.ndim = x->host.shape.ndim < MOST_DIMS && !one_in(3) ? 2 : 0;
    shape.of[1] = random_extent(shape.ndim == 2 ? room / shape.of[0] : 1);
    return taken(x, random_positions(&shape, extent, false), axis);
}

static value *joined(value *const *pieces, int count, int axis, bool stacks) {
    static dense lines[MOST_STACKED];
    const dense *hosts[MOST_STACKED];
    kn_array *arrays[MOST_STACKED];
    const char *names = "";
    for (int i = 0; i < count; i++) {
        extents *shape = &lines[i].shape;
        lines[i] = pieces[i]->host, hosts[i] = &lines[i], arrays[i] = pieces[i]->kiln;
        if (i < MOST_PIECES) names = scratch_text("%sv%d, ", names, pieces[i]->name);
        if (!stacks) continue;
        memmove(shape->of + axis + 1, shape->of + axis, (size_t)(shape->ndim++ - axis) * sizeof *shape->of);
        shape->of[axis] = 1;
    }
    value *result =
        made((stacks ? kn_stack : kn_concat)(s, count, arrays, axis), dense_concat(hosts, count, axis),
             scratch_text("%s(%saxis %d)", stacks ? "stack" : "concat", names, axis));
    for (int i = 0; i < count; i++) carrying(result, pieces[i]);
    return result;
}

value *stacked(value *const *pieces, int count, int axis) { return joined(pieces, count, axis, true); }

/* Promotion among three types depends on their order, so the pieces have one. */
static value *random_piece(value *x, value *like) {
    value *piece = like;
    if (one_in(4)) piece = input(x->host.dtype, &like->host.shape);
    else if (one_in(2))
        piece = random_binary(like, one_in(2) ? random_scalar(like->host.dtype) : partner_of(like, false));
    return piece->host.dtype == x->host.dtype ? piece : cast(piece, x->host.dtype);
}

static value *random_concat(value *x, bool keeps_shape) {
    const int axis = random_axis(x), count = one_in(12) ? MOST_PIECES / 2 : 2 + (int)random_below(3);
    const int64_t extent = x->host.shape.of[axis];
    value *pieces[MOST_PIECES];
    int64_t left = keeps_shape || is_oversized(x) ? extent : extent + random_below(extent + 1);
    for (int i = 0; i < count; i++) {
        const int64_t most = left < extent ? left : extent;
        const int64_t length = i == count - 1 ? most : one_in(3) ? most > 0 : random_below(most + 1);
        pieces[i] = random_piece(x, slice_of(x, axis, varying_below(extent - length + 1), length));
        left -= length;
    }
    return joined(pieces, count, axis, false);
}

static value *random_stack(value *x) {
    if (x->host.shape.ndim == MOST_DIMS || x->host.size > program.most_elements)
        return random_concat(x, true);
    value *pieces[4];
    const int count = 1 + (int)random_below(COUNT_OF(pieces));
    for (int i = 0; i < count; i++) pieces[i] = random_piece(x, x);
    return stacked(pieces, count, (int)random_below(x->host.shape.ndim + 1));
}

static value *random_roll(value *x) {
    const int64_t axis = random_axis(x), reach = one_in(3) ? x->host.shape.of[axis] + 1 : 1;
    const int64_t shift = one_in(2) ? ONE_OF(int, -1, 1) : varying_below(2 * reach + 1) - reach;
    return carrying(made(kn_roll(s, x->kiln, 1, &shift, &axis), dense_roll(&x->host, shift, (int)axis),
                         scratch_text("roll(v%d, %" PRId64 ", axis %" PRId64 ")", x->name, shift, axis)),
                    x);
}

static value *random_pad(value *x) {
    const kn_pad_mode mode = one_in(3) ? KN_PAD_CONSTANT : (kn_pad_mode)random_below(KN_PAD_WRAP + 1);
    const int64_t constant = varying_below(2);
    int64_t widths[MOST_DIMS][2] = {{0}};
    dense host = dense_cast(&x->host, x->host.dtype);
    const char *how = scratch_text("pad(v%d, mode %d, %" PRId64 ")", x->name, mode, constant);
    for (int d = 0; d < host.shape.ndim; d++) {
        for (int side = 0; side < 2 && host.size <= 2 * program.most_elements; side++)
            widths[d][side] = ONE_OF(int, 0, 0, 1, 1, 1, 2, 5);
        const dense wider = dense_pad(&host, d, widths[d], mode, (long double)constant);
        dense_free(&host), host = wider;
        how = scratch_text("%s %" PRId64 "+%" PRId64, how, widths[d][0], widths[d][1]);
    }
    kn_array *fill = mode != KN_PAD_CONSTANT ? NULL
                     : host.dtype == KN_BOOL ? kn_bool(s, constant)
                                             : kn_int(s, constant);
    return carrying(made(kn_pad(s, x->kiln, 2 * host.shape.ndim, (const int64_t *)widths,
                                KN_PAD(.mode = mode, .value = fill)),
                         host, how),
                    x);
}

static value *random_scan(value *x) {
    const int axis = random_axis(x);
    const reduction r = one_in(5) && !is_complex(x->host.dtype) ? PROD : SUM;
    if (r == PROD && !is_exact(x->host.dtype)) x = unary_of(SIGN, x);
    if (r == SUM && !sums_in_any_order(x, 1U << axis, SUM)) x = coarsened(x);
    return made((r == SUM ? kn_cumulative_sum : kn_cumulative_prod)(s, x->kiln, axis, NULL),
                dense_scan(r, &x->host, axis),
                scratch_text("cumulative_%s(v%d, axis %d)", reduction_name(r), x->name, axis));
}

static value *random_sort(value *x) {
    if (is_complex(x->host.dtype)) x = unary_of(REAL, x);
    const int axis = random_axis(x);
    const kn_sort_options options = *KN_SORT(.descending = one_in(3));
    const char *how = scratch_text("sort(v%d, axis %d, descending %d)", x->name, axis, options.descending);
    dense order = dense_argsort(&x->host, axis, options.descending);
    if (one_in(2)) {
        value *at = made(kn_argsort(s, x->kiln, axis, &options), order, scratch_text("arg%s", how));
        return one_in(2) ? at : taken_along(random_piece(x, x), at, axis);
    }
    const dense sorted = dense_take_along(&x->host, &order, axis);
    dense_free(&order);
    return made(kn_sort(s, x->kiln, axis, &options), sorted, how);
}

/* Whole numbers that are small enough for every sum of products to be exact. */
static value *factor_from(value *x) {
    if (is_exact(x->host.dtype)) return x;
    if (!is_complex(x->host.dtype)) return coarsened(x);
    /* Libraries differ over which parts of a product a NaN reaches. */
    return cast(cast(coarsened(unary_of(REAL, x)), KN_INT8), x->host.dtype);
}

static value *random_product(value *x, bool keeps_shape) {
    enum { WORK_PER_ELEMENT = 16 }; /* which bounds the reference's time */
    const int last = x->host.shape.ndim - 1;
    const int64_t depth = x->host.shape.of[last], room = room_along(x, last);
    const int64_t affordable = WORK_PER_ELEMENT * program.most_elements / x->host.size;
    if (keeps_shape && depth > affordable) return random_roll(x);
    x = factor_from(x);
    const extents shape = {
        2, {depth, keeps_shape ? depth : random_extent(room < affordable ? room : affordable)}};
    value *matrix = last == 1 && !keeps_shape && x->host.shape.of[0] <= affordable &&
                            x->host.shape.of[0] <= room && one_in(3)
                        ? with_axes(x, (int64_t[]){1, 0})
                        : factor_from(input(x->host.dtype, &shape));
    value *product = made(kn_matmul(s, x->kiln, matrix->kiln, NULL), dense_matmul(&x->host, &matrix->host),
                          scratch_text("matmul(v%d, v%d)", x->name, matrix->name));
    if (keeps_shape || one_in(2)) return product;
    /* A part of a product is computed alone. */
    if (one_in(2)) product = random_binary(product, partner_of(product, false));
    return last && one_in(4) ? random_diagonal(product) : randomly_indexed(product, &(subscripts){0});
}

value *random_structure(value *x) {
    switch (random_below(12)) {
    case 0:
    case 1: return random_gather(x, false);
    case 2:
    case 3: return random_concat(x, false);
    case 4: return random_stack(x);
    case 5: return random_roll(x);
    case 6: return random_pad(x);
    case 7:
    case 8: return random_scan(x);
    case 9: return random_sort(x);
    default: return random_product(x, false);
    }
}

static value *random_window(value *x, const extents *shape) {
    for (int d = 0; d < shape->ndim; d++)
        x = slice_of(x, d, varying_below(x->host.shape.of[d] - shape->of[d] + 1), shape->of[d]);
    return x;
}

value *random_neighbours(value *x) {
    switch (random_below(12)) {
    case 0: return random_gather(x, true);
    case 1:
    case 2: return random_concat(x, true);
    case 3:
    case 4: return random_window(random_pad(x), &x->host.shape);
    case 5: return random_scan(x);
    case 6: return random_sort(x);
    case 7: return random_product(x, true);
    case 8: return flipped(x);
    default: return random_roll(x);
    }
}
