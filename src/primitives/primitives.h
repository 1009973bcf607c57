/* The primitives that the passes and the operations are written in. A node_ function gives one reference, or
 * NULL with the failure recorded; the others follow the rules of graph/call.h. None checks its arguments. */
#ifndef KILN_PRIMITIVES_PRIMITIVES_H
#define KILN_PRIMITIVES_PRIMITIVES_H

#include "graph/call.h"

/* Those that a pass or a transform looks for by name. */
extern const primitive constant_primitive, apply_primitive, view_primitive, reshape_primitive,
    update_primitive, copy_primitive, product_primitive, input_primitive, blank_primitive, roll_primitive,
    concat_primitive, gather_primitive, scatter_primitive, draw_primitive, index_primitive;

node *node_constant(kn_device *device, kn_dtype dtype, const shape *s, scalar value);
node *node_scalar(kn_device *device, kn_dtype dtype, scalar value);
/* Each element's position along one axis, as int64. */
node *node_index(kn_device *device, const shape *s, int axis);
/* An elementwise op. Its inputs are of one type, and are broadcast. */
node *node_apply(op o, kn_dtype dtype, const shape *s, node *const *inputs);
/* Element i is a stream's element `phase` + i, by a sampler with these operands. */
node *node_draw(kn_device *device, kn_dtype dtype, const shape *s, sampler how, random_stream from, int phase,
                node *const *operands);
/* x at the int64 positions along one axis; the other axes broadcast. */
node *node_gather(node *x, node *positions, int axis, const shape *s, bounds b);
/* Position i along the axis has x's element (i + shift) % extent, for a shift below the extent. */
node *node_roll(node *x, int axis, int64_t shift);
/* The same elements, in row-major memory of their own. */
node *node_copy(node *x);

/* apply.c: for operands that need no promotion. */
node *as_type(call *c, node *x, kn_dtype dtype);
node *applied(call *c, op o, node *a, node *b);

/* view.c. Axes are in range. */
view identity_view(int ndim);
node *viewed(call *c, node *x, const shape *s, const view *v);
node *permuted(call *c, node *x, const int *axes);
node *axis_moved(call *c, node *x, int from, int to);
node *broadcast(call *c, node *x, const shape *s);
node *with_unit_axes(call *c, node *x, uint32_t axes_of_result);
node *without_unit_axes(call *c, node *x, uint32_t axes);
node *sliced(call *c, node *x, int axis, int64_t start, int64_t count, int64_t step);
/* The view of a node's input that shows what `outer` needs of the node. False unless its maps are affine. */
bool view_of_input(const node *n, int input, const view *outer, view *out);

/* reshape.c */
node *reshaped(call *c, node *x, const shape *s);
node *flattened(call *c, node *x);
/* The axes become one, whose position goes to *axis; their elements stay in row-major order. */
node *axes_merged(call *c, node *x, uint32_t axes, int *axis);

/* reduce.c */
/* Folds one axis away or, if the order has a chunk, down to one result per chunk. */
node *node_reduce(node *x, op fold, int axis, reduction_order order);
/* Where a chunked reduction puts its axis of chunks: so that neighbouring rows read neighbouring memory. */
static inline int chunks_axis(int axis, reduction_order order) { return order.lanes == 1 ? 0 : axis; }
/* Folds an axis that is not empty, in the stages and the order that the target chooses. The fold is not one
 * that finds a position. */
node *axis_folded(call *c, node *x, op fold, int axis);

/* Running results. With a chunk, each chunk goes on from its element of the carries. */
node *node_scan(node *x, op fold, int axis, reduction_order order, node *carries);

/* The parts have one type, are not empty, and differ only along the axis. */
node *node_concat(int count, node *const *parts, int axis);

/* update.c */
/* Whether a view shows a box of its input, each element once. */
bool view_is_box(const shape *whole, const shape *s, const view *v);
/* The base, with a value of the view's shape in place of the box that the view shows. */
node *node_update(node *base, node *value, const view *box);

/* scatter.c */
/* Row-major memory that holds nothing yet. It can only be written to. */
node *node_blank(kn_device *device, kn_dtype dtype, const shape *s);
/* The base with the value written to a place: views of a blank of the base's shape, among which may be one
 * gather. `where` replaces what is there, and another op combines with it. A GPU needs BOUNDS_SKIP, and then
 * positions that differ, or an op that STEP_STORE has for it. The CPU takes them in order otherwise. */
node *node_scatter(node *base, node *value, node *place, op combine);
/* The same as an effect, for a place that is views of a stored node: it writes to that node's memory. */
node *node_write(node *value, node *place, op combine);
static inline bool scatter_is_effect(const node *n) { return n->axis; }

/* product.c */
enum { LONGEST_SERIAL_SUM = 4096 }; /* a longer one would round too much */
enum { PRODUCT_ROOM = 4 };          /* a product and its consumers may take this many times its memory */
/* The factors have the same extents before their last two axes, and types that dtype_worked_in(dtype) holds.
 */
node *new_product(call *c, node *a, node *b, kn_dtype dtype, bool allows_tf32);
/* The same as a reduction, for generated kernels. A serial one fuses with any consumer. */
node *spelled_product(call *c, node *a, node *b, kn_dtype dtype, bool is_serial);
/* The sums of a * b along one axis. */
node *summed_terms(call *c, node *a, node *b, kn_dtype dtype, int axis, bool is_serial);

/* input.c: in a captured graph, elements of the program's input `which`, or with -1 a place in a blank. */
node *node_input(const node *like, int which, const layout *where);

#endif
