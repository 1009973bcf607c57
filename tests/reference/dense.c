/* Arrays on the host, with every operation done at once and by the plainest loop. */
#include "reference/dense.h"

#include <math.h>
#include <stdlib.h>

int64_t extents_size(const extents *shape) {
    int64_t size = 1;
    for (int d = 0; d < shape->ndim; d++) size *= shape->of[d];
    return size;
}

void row_major_strides(const extents *shape, int64_t *strides) {
    int64_t stride = 1;
    for (int d = shape->ndim - 1; d >= 0; stride *= shape->of[d--]) strides[d] = stride;
}

bool extents_broadcast(const extents *a, const extents *b, extents *both) {
    if (a->ndim < b->ndim) return extents_broadcast(b, a, both);
    extents result = *a;
    bool fits = true;
    for (int d = 0; d < b->ndim; d++) {
        int64_t *extent = &result.of[d + a->ndim - b->ndim];
        if (*extent == 1) *extent = b->of[d];
        fits &= b->of[d] == 1 || b->of[d] == *extent;
    }
    *both = result;
    return fits;
}

dense dense_new(kn_dtype dtype, const extents *shape) {
    const int64_t size = extents_size(shape);
    const dense x = {dtype, *shape, size, calloc((size_t)size + 1, sizeof(number))};
    if (!x.at) abort();
    return x;
}

void dense_free(dense *x) {
    free(x->at);
    x->at = NULL;
}

/* Visits a shape in row-major order, and follows a position that moves by a stride along each axis. */
typedef struct cursor {
    int64_t position, index[KN_MAX_DIMS], strides[KN_MAX_DIMS];
} cursor;

static void advance(cursor *c, const extents *shape) {
    for (int d = shape->ndim - 1; d >= 0; d--) {
        c->position += c->strides[d];
        if (++c->index[d] < shape->of[d]) return;
        c->position -= c->strides[d] * shape->of[d];
        c->index[d] = 0;
    }
}

static cursor broadcasting(const extents *from, const extents *to) {
    cursor c = {0};
    int64_t *strides = c.strides + to->ndim - from->ndim;
    row_major_strides(from, strides);
    for (int d = 0; d < from->ndim; d++) strides[d] *= from->of[d] != 1;
    return c;
}

dense dense_strided(const dense *x, const extents *shape, int64_t offset, const int64_t *strides) {
    const dense result = dense_new(x->dtype, shape);
    cursor c = {.position = offset};
    for (int d = 0; d < shape->ndim; d++) c.strides[d] = strides[d];
    for (int64_t i = 0; i < result.size; i++, advance(&c, shape)) result.at[i] = x->at[c.position];
    return result;
}

dense dense_broadcast(const dense *x, const extents *shape) {
    const cursor c = broadcasting(&x->shape, shape);
    return dense_strided(x, shape, 0, c.strides);
}

static number element_as(kn_dtype dtype, const dense *x, int64_t position) {
    return dtype == x->dtype ? x->at[position] : cast_to(dtype, x->dtype, x->at[position]);
}

dense dense_cast(const dense *x, kn_dtype dtype) {
    const dense result = dense_new(dtype, &x->shape);
    for (int64_t i = 0; i < x->size; i++) result.at[i] = element_as(dtype, x, i);
    return result;
}

dense dense_apply(function f, const dense *a, const dense *b) {
    const kn_dtype operands = operand_type(f, promoted(a->dtype, b->dtype));
    extents shape;
    if (!operands || !extents_broadcast(&a->shape, &b->shape, &shape)) abort();
    const dense result = dense_new(result_type(f, operands), &shape);
    const bool compares_integers = result.dtype == KN_BOOL && is_integer(a->dtype) && is_integer(b->dtype);
    const kn_dtype a_type = compares_integers ? a->dtype : operands,
                   b_type = compares_integers ? b->dtype : operands;
    cursor in_a = broadcasting(&a->shape, &shape), in_b = broadcasting(&b->shape, &shape);
    for (int64_t i = 0; i < result.size; i++, advance(&in_a, &shape), advance(&in_b, &shape))
        result.at[i] = function_value(f, operands, element_as(a_type, a, in_a.position),
                                      element_as(b_type, b, in_b.position));
    return result;
}

dense dense_where(const dense *condition, const dense *a, const dense *b) {
    extents shape;
    if (!extents_broadcast(&a->shape, &b->shape, &shape) ||
        !extents_broadcast(&shape, &condition->shape, &shape))
        abort();
    const dense result = dense_new(promoted(a->dtype, b->dtype), &shape);
    cursor in[] = {broadcasting(&condition->shape, &shape), broadcasting(&a->shape, &shape),
                   broadcasting(&b->shape, &shape)};
    for (int64_t i = 0; i < result.size; i++) {
        result.at[i] = condition->at[in[0].position] != 0 ? element_as(result.dtype, a, in[1].position)
                                                          : element_as(result.dtype, b, in[2].position);
        for (int j = 0; j < 3; j++) advance(&in[j], &shape);
    }
    return result;
}

bool reduction_takes(reduction r, kn_dtype dtype) {
    return !is_complex(dtype) || (r != MIN && r != MAX && r != ARGMIN && r != ARGMAX);
}

static kn_dtype reduced_type(reduction r, kn_dtype t) {
    switch (r) {
    case SUM:
    case PROD: return is_unsigned(t) ? KN_UINT64 : is_exact(t) ? KN_INT64 : t;
    case MEAN: return is_exact(t) ? KN_FLOAT64 : t;
    case MIN:
    case MAX: return t;
    case ALL:
    case ANY: return KN_BOOL;
    default: return KN_INT64;
    }
}

static int64_t first_extreme(const number *row, int64_t count, bool seeks_greatest) {
    int64_t best = 0;
    for (int64_t i = 1; i < count && !isnan(real_of(row[best])); i++) {
        const long double x = real_of(row[i]);
        if (isnan(x) || (seeks_greatest ? x > real_of(row[best]) : x < real_of(row[best]))) best = i;
    }
    return best;
}

static number accumulated(function f, kn_dtype t, const number *row, int64_t count) {
    number total = f == MULTIPLY;
    for (int64_t i = 0; i < count; i++)
        total = is_exact(t)     ? function_value(f, t, total, row[i])
                : f == ADD      ? total + row[i]
                : is_complex(t) ? total * row[i]
                                : real_of(total) * real_of(row[i]);
    return total;
}

static number mean_of(kn_dtype t, const number *row, int64_t count) {
    const number total = accumulated(ADD, t, row, count);
    const kn_dtype part = is_half(t) ? KN_FLOAT32 : part_type(t);
    return number_of(real_of(function_value(DIVIDE, part, real_of(total), (long double)count)),
                     real_of(function_value(DIVIDE, part, imaginary_of(total), (long double)count)));
}

static number reduce_row(reduction r, kn_dtype t, const number *row, int64_t count) {
    switch (r) {
    case SUM: return accumulated(ADD, t, row, count);
    case PROD: return accumulated(MULTIPLY, t, row, count);
    case MEAN: return mean_of(t, row, count);
    case MIN:
    case MAX: return row[first_extreme(row, count, r == MAX)];
    case ARGMIN:
    case ARGMAX: return (long double)first_extreme(row, count, r == ARGMAX);
    default: {
        int64_t nonzero = 0;
        for (int64_t i = 0; i < count; i++) nonzero += row[i] != 0;
        return (long double)(r == ALL ? nonzero == count : nonzero);
    }
    }
}

dense dense_reduce(reduction r, const dense *x, uint32_t axes, bool keepdims) {
    extents shape = {0}, reduced_last = {0};
    int64_t own_strides[KN_MAX_DIMS], strides[KN_MAX_DIMS], count = 1;
    row_major_strides(&x->shape, own_strides);
    for (uint32_t is_reduced = 0; is_reduced < 2; is_reduced++) {
        for (int d = 0; d < x->shape.ndim; d++) {
            if ((axes >> d & 1) != is_reduced) continue;
            strides[reduced_last.ndim] = own_strides[d];
            reduced_last.of[reduced_last.ndim++] = x->shape.of[d];
            if (is_reduced) count *= x->shape.of[d];
        }
    }
    for (int d = 0; d < x->shape.ndim; d++)
        if (keepdims || !(axes >> d & 1)) shape.of[shape.ndim++] = axes >> d & 1 ? 1 : x->shape.of[d];

    dense rows = dense_strided(x, &reduced_last, 0, strides);
    const dense result = dense_new(reduced_type(r, x->dtype), &shape);
    for (int64_t i = 0; i < result.size; i++)
        result.at[i] = rounded_to(result.dtype, reduce_row(r, result.dtype, rows.at + i * count, count));
    dense_free(&rows);
    return result;
}
