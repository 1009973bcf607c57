/* Shapes: checking, comparing, broadcasting and printing them. */
#ifndef KILN_BASE_SHAPE_H
#define KILN_BASE_SHAPE_H

#include <kiln/base.h>

typedef struct shape {
    int ndim;
    int64_t extents[KN_MAX_DIMS];
} shape;

/* Small enough that no count of bytes overflows. */
#define SHAPE_MAX_ELEMENTS (INT64_C(1) << 58)

/* Checks a caller's shape. */
kn_status shape_from(int ndim, const int64_t *extents, shape *out);
kn_status shape_check(const shape *s);

int64_t shape_size(const shape *s);
/* The product of the extents from axis `first` up to, but without, axis `end`. */
int64_t shape_span(const shape *s, int first, int end);
bool shape_equal(const shape *a, const shape *b);
bool shape_broadcast(const shape *a, const shape *b, shape *out);
void shape_dense_strides(const shape *s, int64_t *strides);

shape shape_without(const shape *s, int axis);
/* The shape must have room for another axis. */
shape shape_with(const shape *s, int axis, int64_t extent);

typedef struct shape_text {
    char chars[22 * KN_MAX_DIMS + 4];
} shape_text;
shape_text shape_format(const shape *s);
/* As Python prints a tuple; valid until the end of the statement. */
#define SHAPE_TEXT(s) (shape_format(s).chars)

#endif
