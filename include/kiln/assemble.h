/* Arrays put together from the elements of others. */
#ifndef KILN_ASSEMBLE_H
#define KILN_ASSEMBLE_H

#include <kiln/base.h>

/* Joins arrays along an existing axis. Their types are promoted. */
KN_API kn_array *kn_concat(kn_scope *scope, int count, kn_array *const *arrays, int64_t axis);

/* Joins arrays of one shape along a new axis. */
KN_API kn_array *kn_stack(kn_scope *scope, int count, kn_array *const *arrays, int64_t axis);

/* Shifts elements cyclically, by shifts[i] along axes[i]. With NULL axes, in row-major order. */
KN_API kn_array *kn_roll(kn_scope *scope, kn_array *x, int count, const int64_t *shifts, const int64_t *axes);

/* Repeats each element along an axis. `repeats` is a weak integer, or an integer array with one element or
 * one for each position; an array is evaluated at once. */
KN_API kn_array *kn_repeat(kn_scope *scope, kn_array *x, kn_array *repeats, int64_t axis);

/* Repeats the whole of x; the repetitions line up with its last axes. */
KN_API kn_array *kn_tile(kn_scope *scope, kn_array *x, int count, const int64_t *repetitions);

typedef enum kn_pad_mode {
    KN_PAD_CONSTANT = 0,
    KN_PAD_EDGE = 1,      /* a a | a b c | c c */
    KN_PAD_REFLECT = 2,   /* c b | a b c | b a */
    KN_PAD_SYMMETRIC = 3, /* b a | a b c | c b */
    KN_PAD_WRAP = 4       /* b c | a b c | a b */
} kn_pad_mode;

typedef struct kn_pad_options {
    size_t size KN_ZERO;
    kn_pad_mode mode KN_ZERO;
    kn_array *value KN_ZERO; /* the constant; NULL means 0 */
} kn_pad_options;
#define KN_PAD(...) KN_OPTIONS(kn_pad_options, __VA_ARGS__)

/* Widens x. `widths` holds one width for all sides, a before and an after for all axes, or that pair for each
 * axis in turn. */
KN_API kn_array *kn_pad(kn_scope *scope, kn_array *x, int count, const int64_t *widths,
                        const kn_pad_options *options);

/* Zeros above a diagonal of the last two axes, which is above the main one if `offset` is positive. */
KN_API kn_array *kn_tril(kn_scope *scope, kn_array *x, int64_t offset);

/* Zeros below that diagonal. */
KN_API kn_array *kn_triu(kn_scope *scope, kn_array *x, int64_t offset);

/* Fills `grids` with one view for each of the vectors, in which vector i runs along axis i. If `cartesian` is
 * set, the first two axes swap, as with NumPy's indexing="xy". On failure the grids carry the error. */
KN_API kn_status kn_meshgrid(kn_scope *scope, int count, kn_array *const *vectors, bool cartesian,
                             kn_array **grids);

#endif
