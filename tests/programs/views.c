/* Random views. Each takes the positions of a written part as readily as it takes values. */
#include "programs/generator.h"

#include <inttypes.h>

value *strided(value *x, kn_array *kiln, const extents *shape, int64_t offset, const int64_t *strides,
               const char *how) {
    value *view =
        made(kiln, dense_strided(&x->host, shape, offset, strides), scratch_text("v%d%s", x->name, how));
    view->is_stand_in = x->is_stand_in;
    return carrying(view, x);
}

value *with_axes(value *x, const int64_t *axes) {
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

value *in_shape(value *x, const extents *shape) {
    int64_t strides[MOST_DIMS];
    row_major_strides(shape, strides);
    return strided(x, kn_reshape(s, x->kiln, shape->ndim, shape->of), shape, 0, strides, ".reshape");
}

static value *randomly_reshaped(value *x) {
    if (!x->host.size) return in_shape(x, &(extents){2, {1 + random_below(3), 0}});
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
    return in_shape(x, &shape);
}

static kn_subscript random_slice(int64_t extent, int64_t *count) {
    int64_t first = 0, step = ONE_OF(int, 1, 1, 1, 1, -1, -1, 2, -3), span = extent;
    if (one_in(2)) span -= random_below(extent < 5 ? extent : 5);
    else if (one_in(4)) span = random_below(extent + 1);
    if (!span) step = 1;
    first = varying_below(extent - span + 1);
    *count = (span + llabs(step) - 1) / llabs(step);
    return step > 0 ? KN_SLICE(first, first + span, step)
                    : KN_SLICE(first + span - 1, first ? first - 1 : KN_NONE, step);
}

value *randomly_indexed(value *x, subscripts *list) {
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
        if (count && one_in(8)) item = KN_AT(varying_below(count));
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

value *random_diagonal(value *x) {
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

value *flipped(value *x) {
    int64_t strides[MOST_DIMS];
    row_major_strides(&x->host.shape, strides);
    for (int d = 0; d < x->host.shape.ndim; d++) strides[d] *= -1;
    return strided(x, kn_flip(s, x->kiln, 0, NULL), &x->host.shape, x->host.size - 1, strides, ".flip");
}

/* It shows no element twice. */
value *random_view(value *x) {
    int64_t axes[MOST_DIMS] = {0, 1, 2, 3, 4};
    switch (random_below(10)) {
    case 0:
    case 1:
    case 2: shuffle(axes, x->host.shape.ndim); return with_axes(x, axes);
    case 3:
    case 4:
    case 5: return randomly_reshaped(x);
    case 6: return x->host.shape.ndim >= 2 && one_in(2) ? random_diagonal(x) : flipped(x);
    default: return randomly_indexed(x, &(subscripts){0});
    }
}

/* A shape that the given one broadcasts to, within the program's limit. */
extents widened(const extents *shape) {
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
extents narrowed(const extents *shape) {
    extents narrow = {0};
    for (int d = one_in(4) ? (int)random_below(shape->ndim + 1) : 0; d < shape->ndim; d++)
        narrow.of[narrow.ndim++] = one_in(4) ? 1 : shape->of[d];
    return narrow;
}

value *random_broadcast(value *x) {
    const extents shape = widened(&x->host.shape);
    return carrying(made(kn_broadcast_to(s, x->kiln, shape.ndim, shape.of), dense_broadcast(&x->host, &shape),
                         scratch_text("broadcast_to(v%d)", x->name)),
                    x);
}

value *slice_of(value *x, int axis, int64_t start, int64_t count) {
    extents shape = x->host.shape;
    int64_t strides[MOST_DIMS];
    kn_subscript items[MOST_DIMS];
    row_major_strides(&shape, strides);
    for (int d = 0; d < axis; d++) items[d] = KN_ALL;
    items[axis] = KN_RANGE(start, start + count), shape.of[axis] = count;
    return strided(x, kn_index(s, x->kiln, axis + 1, items), &shape, start * strides[axis], strides,
                   scratch_text("[from %" PRId64 " on axis %d]", start, axis));
}

value *random_run(value *x, const extents *shape) {
    const int64_t count = extents_size(shape), start = varying_below(x->host.size - count + 1);
    return in_shape(slice_of(in_shape(x, &(extents){1, {x->host.size}}), 0, start, count), shape);
}
