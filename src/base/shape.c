/* Shapes: checking, comparing, broadcasting and printing them. */
#include "base/shape.h"

#include "base/error.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdio.h>

kn_status shape_from(int ndim, const int64_t *extents, shape *out) {
    if (ndim < 0 || ndim > KN_MAX_DIMS)
        return FAIL(KN_ERROR_VALUE, "%d dimensions asked for, but an array has 0 to %d", ndim, KN_MAX_DIMS);
    if (ndim > 0 && !extents) return FAIL(KN_ERROR_VALUE, "the shape is NULL");
    out->ndim = ndim;
    for (int d = 0; d < ndim; d++) out->extents[d] = extents[d];
    return shape_check(out);
}

kn_status shape_check(const shape *s) {
    int64_t size = 1;
    for (int d = 0; d < s->ndim; d++) {
        if (s->extents[d] < 0) return FAIL(KN_ERROR_VALUE, "shape %s has a negative extent", SHAPE_TEXT(s));
        size = saturating_product(size, max_i64(s->extents[d], 1)); /* an empty array has strides too */
    }
    if (size > SHAPE_MAX_ELEMENTS)
        return FAIL(KN_ERROR_VALUE, "shape %s has too many elements", SHAPE_TEXT(s));
    return KN_OK;
}

int64_t shape_span(const shape *s, int first, int end) {
    int64_t size = 1;
    for (int d = first; d < end; d++) size *= s->extents[d];
    return size;
}

int64_t shape_size(const shape *s) { return shape_span(s, 0, s->ndim); }

bool shape_equal(const shape *a, const shape *b) {
    if (a->ndim != b->ndim) return false;
    for (int d = 0; d < a->ndim; d++)
        if (a->extents[d] != b->extents[d]) return false;
    return true;
}

bool shape_broadcast(const shape *a, const shape *b, shape *out) {
    const shape *shorter = a->ndim < b->ndim ? a : b;
    shape result = shorter == a ? *b : *a;
    for (int d = 0; d < shorter->ndim; d++) {
        int64_t *extent = &result.extents[result.ndim - shorter->ndim + d];
        if (*extent == 1) *extent = shorter->extents[d];
        else if (shorter->extents[d] != 1 && shorter->extents[d] != *extent) return false;
    }
    *out = result;
    return true;
}

void shape_dense_strides(const shape *s, int64_t *strides) {
    int64_t stride = 1;
    for (int d = s->ndim - 1; d >= 0; d--) {
        strides[d] = stride;
        stride *= max_i64(s->extents[d], 1);
    }
}

shape shape_without(const shape *s, int axis) {
    shape out = *s;
    out.ndim--;
    for (int d = axis; d < out.ndim; d++) out.extents[d] = s->extents[d + 1];
    return out;
}

shape shape_with(const shape *s, int axis, int64_t extent) {
    shape out = *s;
    out.ndim++;
    out.extents[axis] = extent;
    for (int d = axis; d < s->ndim; d++) out.extents[d + 1] = s->extents[d];
    return out;
}

shape_text shape_format(const shape *s) {
    shape_text out = {"("};
    size_t at = 1;
    for (int d = 0; d < s->ndim; d++)
        at += (size_t)snprintf(out.chars + at, sizeof out.chars - at, "%s%" PRId64, d ? ", " : "",
                               s->extents[d]);
    snprintf(out.chars + at, sizeof out.chars - at, "%s", s->ndim == 1 ? ",)" : ")");
    return out;
}
