/* Reading and writing parts of an array, by NumPy's rules for subscripts. */
#ifndef KILN_INDEX_H
#define KILN_INDEX_H

#include <kiln/base.h>

typedef enum kn_subscript_kind {
    KN_SUBSCRIPT_AT = 0,    /* one position, `start`; the axis goes */
    KN_SUBSCRIPT_SLICE = 1, /* start:stop:step */
    KN_SUBSCRIPT_NEW_AXIS = 2,
    KN_SUBSCRIPT_ELLIPSIS = 3,
    KN_SUBSCRIPT_ARRAY = 4, /* integer positions, or a mask of bools */
    KN_SUBSCRIPT_FROM = 5   /* a slice of `stop` elements, from the position that `array` holds */
} kn_subscript_kind;

typedef struct kn_subscript {
    kn_subscript_kind kind;
    int64_t start, stop, step;
    kn_array *array;
} kn_subscript;

/* A slice's start or stop, left out. */
#define KN_NONE INT64_MIN

#define KN_AT(position) KN_STRUCT(kn_subscript, KN_SUBSCRIPT_AT, (int64_t)(position), 0, 0, NULL)
#define KN_SLICE(start, stop, step) \
    KN_STRUCT(kn_subscript, KN_SUBSCRIPT_SLICE, (int64_t)(start), (int64_t)(stop), (int64_t)(step), NULL)
#define KN_RANGE(start, stop) KN_SLICE(start, stop, 1)
#define KN_ALL KN_SLICE(KN_NONE, KN_NONE, 1)
#define KN_NEW_AXIS KN_STRUCT(kn_subscript, KN_SUBSCRIPT_NEW_AXIS, 0, 0, 0, NULL)
#define KN_ELLIPSIS KN_STRUCT(kn_subscript, KN_SUBSCRIPT_ELLIPSIS, 0, 0, 0, NULL)
#define KN_BY(array) KN_STRUCT(kn_subscript, KN_SUBSCRIPT_ARRAY, 0, 0, 0, (array))
/* A slice whose start is data, as in a recorded step: an integer with no dimensions. It is not clipped: each
 * of its positions must be in range, and if the start is negative, so must start + count be. It must be the
 * only array among the subscripts. */
#define KN_FROM(start, count) KN_STRUCT(kn_subscript, KN_SUBSCRIPT_FROM, 0, (int64_t)(count), 0, (start))

/* A count and a pointer: x[1:-1, 0] is kn_index(s, x, KN_INDEX(KN_RANGE(1, -1), KN_AT(0))). */
#define KN_INDEX(...) KN_LIST(kn_subscript, __VA_ARGS__)

/* x[subscripts]. Without arrays among them, it is a view. Integer arrays stay lazy: a position out of range
 * fails the read, with KN_ERROR_INDEX. A mask is evaluated at once, since the result's shape depends on it.
 */
KN_API kn_array *kn_index(kn_scope *scope, kn_array *x, int count, const kn_subscript *subscripts);

/* x[subscripts] = value, which is broadcast and converted to fit. With no subscripts, all of x is written.
 * Only this handle changes, and on failure it does not. Of several writes to one element, the last wins.
 * A complex value for a real x is refused, and so is a weak scalar that an integer type cannot hold, such as
 * NaN. A position out of range writes nothing. On the CPU the call fails. Elsewhere it may not wait to find
 * out: then the next read of x, or of what is computed from it, fails with KN_ERROR_INDEX, and later ones
 * succeed. On the CPU a write to part of x also fails if reading the value would.
 */
KN_API kn_status kn_assign(kn_array *x, int count, const kn_subscript *subscripts, kn_array *value);

/* x[mask] = value[mask], for a value that broadcasts to x's shape and a mask over x's leading axes. So
 * x[mask] *= c is kn_assign_where(x, mask, kn_multiply(s, x, c)). It is a choice at each element, which
 * fuses, can be recorded, and does not wait for a GPU. So is kn_assign, if a mask is the only array among the
 * subscripts and the value has no more axes than follow the mask's. */
KN_API kn_status kn_assign_where(kn_array *x, kn_array *mask, kn_array *value);

/* These two let a binding put off x[mask], in case it is only to be changed and written back. False means
 * that the answer is no, or would take work to find. */
/* Whether the mask selects so little of x that going by its positions costs less than a pass over x. */
KN_API bool kn_mask_is_sparse(kn_array *x, kn_array *mask);
/* Whether both have the same value, for being copies or the same short expression. It computes nothing. */
KN_API bool kn_known_equal(kn_array *a, kn_array *b);

/* Writes to the elements of x that `view` shows: kn_assign_view(x, kn_diagonal(s, x, 0), value). The view
 * must be made from x since its last write, by view functions and kn_index, and show no element twice. */
KN_API kn_status kn_assign_view(kn_array *x, kn_array *view, kn_array *value);

#endif
