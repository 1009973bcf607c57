/* Shapes, and arithmetic on offsets and strides. */
#include "layout.h"

#include <stdlib.h>
#include <string.h>

shape shape_of(const kn_array *x) {
    const int64_t *extents = kn_array_shape(x), ndim = kn_array_ndim(x);
    shape s;
    s.ndim = ndim;
    for (int d = 0; d < KN_MAX_DIMS; d++) s.extents[d] = d < ndim ? extents[d] : 0;
    return s;
}

bool has_shape(const kn_array *x, const shape *s) {
    return kn_array_ndim(x) == s->ndim &&
           memcmp(kn_array_shape(x), s->extents, (size_t)s->ndim * sizeof(int64_t)) == 0;
}

int64_t shape_size(const shape *s) {
    int64_t size = 1;
    for (int d = 0; d < s->ndim; d++)
        if (s->extents[d] == 0) return 0;
    for (int d = 0; d < s->ndim; d++) size *= s->extents[d];
    return size;
}

bool layout_reshape(layout *where, const shape *wanted) {
    layout result = {*wanted, where->offset, {0}};
    int64_t unspent = 1, stride = 1, axis = where->shape.ndim;
    for (int64_t d = wanted->ndim - 1; d >= 0; d--) {
        while (unspent % wanted->extents[d]) {
            if (where->shape.extents[--axis] == 1) continue;
            if (unspent == 1) stride = where->strides[axis];
            if (where->strides[axis] != stride * unspent) return false;
            unspent *= where->shape.extents[axis];
        }
        result.strides[d] = stride;
        stride *= wanted->extents[d], unspent /= wanted->extents[d];
    }
    *where = result;
    return true;
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

/* Every position is `first` plus a multiple of `spacing`, and at most `last`. */
typedef struct reach {
    int64_t first, last, spacing, widest_stride;
    int widest_axis;
} reach;

static reach reach_of(const layout *where) {
    reach r = {.first = where->offset, .last = where->offset};
    for (int d = 0; d < where->shape.ndim; d++) {
        const int64_t span = (where->shape.extents[d] - 1) * where->strides[d];
        const int64_t stride = span ? llabs(where->strides[d]) : 0;
        *(span < 0 ? &r.first : &r.last) += span;
        r.spacing = common_divisor(r.spacing, stride);
        if (stride > r.widest_stride) r.widest_stride = stride, r.widest_axis = d;
    }
    return r;
}

/* Halves the axis of the widest stride until ranges or spacings tell the two apart, or single elements meet.
 */
bool layouts_overlap(const layout *a, const layout *b) {
    if (!shape_size(&a->shape) || !shape_size(&b->shape)) return false;
    const reach of_a = reach_of(a), of_b = reach_of(b);
    if (of_a.last < of_b.first || of_b.last < of_a.first) return false;
    const int64_t spacing = common_divisor(of_a.spacing, of_b.spacing);
    if (!spacing) return true;
    if ((of_a.first - of_b.first) % spacing) return false;
    if (of_a.widest_stride < of_b.widest_stride) return layouts_overlap(b, a);
    const int axis = of_a.widest_axis;
    layout front = *a, back = *a;
    front.shape.extents[axis] /= 2;
    back.shape.extents[axis] -= front.shape.extents[axis];
    back.offset += front.shape.extents[axis] * a->strides[axis];
    return layouts_overlap(&front, b) || layouts_overlap(&back, b);
}

kn_array *layout_positions(kn_scope *scope, const layout *where, kn_device *device) {
    const int ndim = (int)where->shape.ndim;
    kn_array *positions =
        kn_full(scope, device, KN_INT64, ndim, where->shape.extents, kn_int(scope, where->offset));
    for (int d = 0; d < ndim; d++) {
        int64_t line[KN_MAX_DIMS] = {where->shape.extents[d]};
        if (line[0] <= 1 || !where->strides[d]) continue;
        for (int later = 1; later < ndim - d; later++) line[later] = 1;
        kn_array *steps =
            kn_arange_i64(scope, device, KN_INT64, 0, line[0] * where->strides[d], where->strides[d]);
        positions = kn_add(scope, positions, kn_reshape(scope, steps, ndim - d, line));
    }
    return positions;
}
