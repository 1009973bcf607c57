/* The reference's operations along an axis: gathers, joins, scans, sorts and products. */
#include "reference/structure.h"

#include <math.h>
#include <stdlib.h>

/* An array seen as (outer, length, inner), with an axis in the middle. */
typedef struct lines {
    int64_t outer, length, inner;
} lines;

static lines lines_along(const dense *x, int axis) {
    lines l = {1, x->shape.of[axis], 1};
    for (int d = 0; d < axis; d++) l.outer *= x->shape.of[d];
    for (int d = axis + 1; d < x->shape.ndim; d++) l.inner *= x->shape.of[d];
    return l;
}

/* Where element i of a line is, among lines of that length. */
static int64_t place(lines l, int64_t length, int64_t line, int64_t i) {
    return (line / l.inner * length + i) * l.inner + line % l.inner;
}

static dense with_length(const dense *x, kn_dtype dtype, int axis, int64_t length) {
    extents shape = x->shape;
    shape.of[axis] = length;
    return dense_new(dtype, &shape);
}

static int64_t modulo(int64_t i, int64_t period) { return (i % period + period) % period; }

dense dense_take(const dense *x, const dense *positions, int axis) {
    extents shape = {0};
    for (int d = 0; d < axis; d++) shape.of[shape.ndim++] = x->shape.of[d];
    for (int d = 0; d < positions->shape.ndim; d++) shape.of[shape.ndim++] = positions->shape.of[d];
    for (int d = axis + 1; d < x->shape.ndim; d++) shape.of[shape.ndim++] = x->shape.of[d];
    const dense result = dense_new(x->dtype, &shape);
    const lines l = lines_along(x, axis);
    for (int64_t line = 0; line < l.outer * l.inner; line++)
        for (int64_t i = 0; i < positions->size; i++)
            result.at[place(l, positions->size, line, i)] =
                x->at[place(l, l.length, line, modulo((int64_t)real_of(positions->at[i]), l.length))];
    return result;
}

dense dense_take_along(const dense *x, const dense *positions, int axis) {
    const dense result = dense_new(x->dtype, &positions->shape);
    const lines l = lines_along(x, axis);
    const int64_t length = positions->shape.of[axis];
    for (int64_t line = 0; line < l.outer * l.inner; line++) {
        for (int64_t i = 0; i < length; i++) {
            const int64_t at = place(l, length, line, i), from = (int64_t)real_of(positions->at[at]);
            result.at[at] = x->at[place(l, l.length, line, modulo(from, l.length))];
        }
    }
    return result;
}

dense dense_concat(const dense *const *pieces, int count, int axis) {
    kn_dtype dtype = pieces[0]->dtype;
    int64_t length = 0, start = 0;
    for (int i = 0; i < count; i++)
        dtype = promoted(dtype, pieces[i]->dtype), length += pieces[i]->shape.of[axis];
    const dense result = with_length(pieces[0], dtype, axis, length);
    for (int which = 0; which < count; which++) {
        const dense *piece = pieces[which];
        const lines l = lines_along(piece, axis);
        for (int64_t line = 0; line < l.outer * l.inner; line++)
            for (int64_t i = 0; i < l.length; i++)
                result.at[place(l, length, line, start + i)] =
                    cast_to(dtype, piece->dtype, piece->at[place(l, l.length, line, i)]);
        start += l.length;
    }
    return result;
}

dense dense_roll(const dense *x, int64_t shift, int axis) {
    const dense result = dense_new(x->dtype, &x->shape);
    const lines l = lines_along(x, axis);
    for (int64_t line = 0; line < l.outer * l.inner; line++)
        for (int64_t i = 0; i < l.length; i++)
            result.at[place(l, l.length, line, modulo(i + shift, l.length))] =
                x->at[place(l, l.length, line, i)];
    return result;
}

/* The position that a padded one shows, or -1 for the constant. */
static int64_t padded_from(int64_t i, int64_t length, kn_pad_mode mode) {
    if (mode == KN_PAD_WRAP) return modulo(i, length);
    while (i < 0 || i >= length) {
        if (mode == KN_PAD_CONSTANT) return -1;
        if (mode == KN_PAD_EDGE || length == 1) return i < 0 ? 0 : length - 1;
        const int repeats_edge = mode == KN_PAD_SYMMETRIC;
        i = i < 0 ? -i - repeats_edge : 2 * (length - 1) - i + repeats_edge;
    }
    return i;
}

dense dense_pad(const dense *x, int axis, const int64_t widths[2], kn_pad_mode mode, number constant) {
    const lines l = lines_along(x, axis);
    const int64_t length = widths[0] + l.length + widths[1];
    const dense result = with_length(x, x->dtype, axis, length);
    for (int64_t line = 0; line < l.outer * l.inner; line++) {
        for (int64_t i = 0; i < length; i++) {
            const int64_t from = padded_from(i - widths[0], l.length, mode);
            result.at[place(l, length, line, i)] =
                from < 0 ? constant : x->at[place(l, l.length, line, from)];
        }
    }
    return result;
}

static number unrounded(function f, kn_dtype t, number a, number b) {
    if (is_exact(t)) return function_value(f, t, a, b);
    return f == ADD ? a + b : is_complex(t) ? a * b : real_of(a) * real_of(b);
}

dense dense_scan(reduction r, const dense *x, int axis) {
    const kn_dtype dtype = is_unsigned(x->dtype) ? KN_UINT64 : is_exact(x->dtype) ? KN_INT64 : x->dtype;
    const dense result = dense_new(dtype, &x->shape);
    const lines l = lines_along(x, axis);
    for (int64_t line = 0; line < l.outer * l.inner; line++) {
        number total = r == PROD;
        for (int64_t i = 0; i < l.length; i++) {
            const int64_t at = place(l, l.length, line, i);
            total = unrounded(r == PROD ? MULTIPLY : ADD, dtype, total, x->at[at]);
            result.at[at] = rounded_to(dtype, total);
        }
    }
    return result;
}

typedef struct ranked {
    long double key;
    int64_t position;
    int direction;
} ranked;

static int compare_ranked(const void *first, const void *second) {
    const ranked *a = first, *b = second;
    const int order = isnan(a->key) || isnan(b->key) ? !isnan(b->key) - !isnan(a->key)
                                                     : (a->key > b->key) - (a->key < b->key);
    return order ? order * a->direction : (a->position > b->position) - (a->position < b->position);
}

dense dense_argsort(const dense *x, int axis, bool descending) {
    const dense result = dense_new(KN_INT64, &x->shape);
    const lines l = lines_along(x, axis);
    ranked *items = calloc((size_t)l.length + 1, sizeof *items);
    if (!items) abort();
    for (int64_t line = 0; line < l.outer * l.inner; line++) {
        for (int64_t i = 0; i < l.length; i++)
            items[i] = (ranked){real_of(x->at[place(l, l.length, line, i)]), i, descending ? -1 : 1};
        qsort(items, (size_t)l.length, sizeof *items, compare_ranked);
        for (int64_t i = 0; i < l.length; i++)
            result.at[place(l, l.length, line, i)] = (long double)items[i].position;
    }
    free(items);
    return result;
}

dense dense_matmul(const dense *rows, const dense *matrix) {
    const kn_dtype t = rows->dtype;
    const int64_t depth = matrix->shape.of[0], width = matrix->shape.of[1];
    const dense result = with_length(rows, t, rows->shape.ndim - 1, width);
    for (int64_t i = 0; i < result.size; i++) {
        const number *row = rows->at + i / width * depth, *column = matrix->at + i % width;
        number total = 0;
        for (int64_t k = 0; k < depth; k++)
            total = unrounded(ADD, t, total, unrounded(MULTIPLY, t, row[k], column[k * width]));
        result.at[i] = rounded_to(t, total);
    }
    return result;
}
