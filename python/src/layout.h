/* Where a view's elements lie in its base, as NumPy would describe it: an offset and strides. */
#ifndef KILN_PYTHON_LAYOUT_H
#define KILN_PYTHON_LAYOUT_H

#include <kiln/kiln.h>

/* Unused extents are zero, so memcmp compares shapes. */
typedef struct shape {
    int64_t ndim, extents[KN_MAX_DIMS];
} shape;

shape shape_of(const kn_array *x);
int64_t shape_size(const shape *s);
bool has_shape(const kn_array *x, const shape *s);

/* Counted in elements. */
typedef struct layout {
    shape shape;
    int64_t offset, strides[KN_MAX_DIMS];
} layout;

/* Describes the same elements under another shape, if strides can. There must be some elements. */
bool layout_reshape(layout *where, const shape *wanted);

bool layouts_overlap(const layout *a, const layout *b);

/* A lazy int64 array of each element's position. */
kn_array *layout_positions(kn_scope *scope, const layout *where, kn_device *device);

#endif
