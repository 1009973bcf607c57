/* The pieces that operations are written in. Each follows the rules of call.h, and checks types and shapes.
 */
#ifndef KILN_OPS_BUILD_H
#define KILN_OPS_BUILD_H

#include "function/operation.h"
#include "ops/call.h"
#include "primitives/primitives.h"

/* elementwise.c */
node *weak_int(call *c, int64_t value);
node *weak_float(call *c, double value);
/* Whether x is a weak integer that does not fit an integer type. */
bool weak_overflows(const node *x, kn_dtype dtype);
/* Whether x is a weak scalar beyond the range of a float type that has no infinity. */
bool weak_becomes_nan(const node *x, kn_dtype dtype);
/* A weak scalar lands on the device, or the default one, in its default type. An array stays as it is. */
node *placed(call *c, node *x, kn_device *device);
/* A weak scalar must fit the type, and lands on the device, which an array must be on already. */
node *converted_on(call *c, node *x, kn_dtype dtype, kn_device *device);
/* x, unless a cast would drop its imaginary part, or make up an integer for a weak scalar that has none. */
node *storable(call *c, node *x, kn_dtype dtype);
node *converted(call *c, node *x, kn_dtype dtype);
/* The same elements, but never a view, so never the memory of what they came from. */
node *detached(call *c, node *x);
/* What the operands promote to, and the device that they are on, if any. */
bool promote(call *c, int count, node *const *operands, kn_dtype *dtype, kn_device **device);
node *unary(call *c, op o, node *x);
node *binary(call *c, op o, node *a, node *b);
node *choose(call *c, node *condition, node *a, node *b);

/* difference.c: a subtraction in a step that is being recorded, or the constant that it must give. */
node *folded_difference(call *c, node *difference);

/* linear.c, for the rules of differentiation, where NULL is a zero. */
node *plus(call *c, node *a, node *b);
/* A product in which 0 times anything is 0. */
node *scaled_by(call *c, node *t, node *factor);
/* The transpose of broadcasting and converting x to t's shape and type. */
node *summed_like(call *c, node *t, const node *x);
/* The same, but an axis that t lacks or has one element along stays so. */
node *summed_into(call *c, node *t, const node *x);
node *zeros_like(call *c, const node *x);
node *or_zeros(call *c, node *t, const node *x);
/* The same value, through which no derivative passes. */
node *without_derivative(call *c, node *x);
/* Whether x is a real number that was written in the program. */
bool is_known_number(const node *x, double *number);

/* create.c */
node *filled(call *c, kn_device *device, kn_dtype dtype, const shape *s, node *value);
node *positions_along(call *c, kn_device *device, const shape *s, int axis);

/* place.c */
/* A new row-major stored node, for elements from outside to fill. */
node *allocated(call *c, kn_device *device, kn_dtype dtype, const shape *s);
/* x on that device. It waits for x, unless x is there already. */
node *moved(call *c, node *x, kn_device *device);
/* x on the CPU, for work that its own device has no library for. That device's counters record it. */
node *fallen_back(call *c, node *x);

/* view.c. Axes are in range. */
node *matrix_operand(call *c, kn_array *x);
node *diagonal_of(call *c, node *x, int64_t offset);

/* reduce.c. The fold keeps x's type; 16-bit floats accumulate in float32. */
node *reduced(call *c, node *x, op fold, uint32_t axes, bool keepdims);
/* x in the type that a sum or product of it is made in, unless one is asked for. */
node *summable(call *c, node *x, kn_dtype asked);
/* The op and the type that a fold is carried out with. */
node *foldable(call *c, node *x, op *fold);

/* product_rules.c. As `reduced` and `scanned`, but no partial product overflows or underflows. */
node *float_product(call *c, node *x, uint32_t axes, bool keepdims);
node *running_float_product(call *c, node *x, int axis);
/* For each element, the product of the others along the last axis, which is not empty. */
node *products_of_others(call *c, node *x);

/* squares.c: sqrt(sum(abs(x) ** 2) / divisor), where no square overflows or underflows. x has 32 or 64 bits
 * to a part, and the range of the type `origin`. */
node *root_of_squares(call *c, node *x, kn_dtype origin, uint32_t axes, bool keepdims, double divisor);

/* softmax.c. x is float32 or float64. */
node *softmax_along(call *c, node *x, uint32_t axes);
node *logsumexp_along(call *c, node *x, uint32_t axes, bool keepdims);

/* composed.c: ndtr, ndtri, erfinv or expit of a real x. */
node *composed_function(call *c, op o, node *x);
/* As kernels/normal.h defines it. */
node *normal_ratio(call *c, node *w);

/* gather.c */
/* x, provided that the condition holds everywhere. If that is not known yet, reading the result checks it.
 * The message must be a constant, and begin with the operation's name. */
node *required(call *c, node *x, node *condition, const char *message);
node *gathered(call *c, node *x, node *positions, int axis, bounds b);

/* windows.c: each run of `width` elements along the axis, as a new last axis. */
node *windows_along(call *c, node *x, int axis, int64_t width);

/* scan.c. As `reduced`. */
node *scanned(call *c, node *x, op fold, int axis);

/* assemble.c. The parts are on one device. */
node *concatenated(call *c, int count, node *const *parts, int axis);

/* sort.c. Sorts along the last axis. Either result may be NULL if it is not wanted. */
void sort_last_axis(call *c, node *x, bool descending, node **sorted, node **positions);
/* The start of the last axis. Once it has been computed, a small part does not keep the whole in memory. */
node *first_of_each_line(call *c, node *x, int64_t count);

/* scatter_rules.c */
/* The converse of `gathered`: the base with the values combined in, at positions along one axis that are in
 * range. `combine` is add, minimum, maximum, or `where`, for which the last of equal positions wins. The
 * values have the base's extents along the other axes, and the positions broadcast to their shape, at the
 * same rank. */
node *scattered(call *c, node *base, node *positions, node *values, int axis, op combine);

/* scattered.c */
/* What that is built of, for values of the base's type that have elements. */
node *scatter_kernels(call *c, node *base, node *positions, node *values, int axis, op combine);
/* A new vector with values[i] at positions[i], except where that is negative. Each of its elements must be
 * named exactly once. */
node *placed_at(call *c, node *values, node *positions, int64_t length);
/* Whether stores can take the values one by one, so that equal positions need no merging. */
bool scatters_in_order(const kn_device *device, kn_dtype dtype, op combine);
enum { SCATTER_SHARED_FROM = 1 << 17 /* values, which repay waking other threads */ };
/* Whether the CPU takes these values, which have three axes, into copies of a base of that size. */
bool scatter_takes_copy(const node *values, int64_t base_size, op combine);
/* These two work along the middle of three axes. The first leaves each position once, with all of its values
 * combined, and the others negative. The second has each store fold its value in, as STEP_STORE can. */
void merge_duplicates(call *c, node **positions, node **values, int64_t extent, op combine);
node *folded_at(call *c, node *base, node *positions, node *values, op combine);

/* totals.c. Sums along the middle of three axes, where each of the positions is below `extent`. */
bool can_total_atomically(const node *values, int64_t extent);
node *totals_at(call *c, node *values, node *positions, int64_t extent);

/* eval.c */
/* In a step that is being recorded, it only has x stored at each replay. */
node *evaluated(call *c, node *x);
/* x, to be stored in memory of its own when anything first needs it. */
node *in_own_memory(call *c, node *x);
/* A stored node with x's elements, row-major from the start of an aligned buffer, and every bool 0 or 1. */
node *stored_densely(call *c, node *x);
/* x, evaluated now if it reads memory that its owner may change after the call. */
node *read_in_time(call *c, node *x);
/* Writes to a node that no one else has seen, or to views of one. */
void write_to(call *c, node *place, node *value);
/* Whether `size` bytes at `data` are just the room for x's elements. */
bool fits_host_memory(call *c, const node *x, const void *data, size_t size);
/* Waits for an integer of one element. 0 if the call has failed. */
int64_t integer_value(call *c, node *x);

/* nonzero.c. The row-major positions of the nonzero elements. It waits for their number. */
node *nonzero_positions(call *c, node *x);

/* search.c */
/* Brings both to one device, and to the type that they are compared in. Integers keep their own, since no
 * type holds both int64 and uint64, and comparisons take any two exactly. */
void make_comparable(call *c, node **a, node **b);
/* Where each value would go in the sorted vector, with which they are comparable. */
node *insertion_points(call *c, node *sorted, node *values, bool right);
node *coordinate_of(call *c, node *flat_positions, const shape *s, int axis);

#endif
