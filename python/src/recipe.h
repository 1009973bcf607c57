/* How a view is made from its base, in a form that stays short however many views lie between the two. */
#ifndef KILN_PYTHON_RECIPE_H
#define KILN_PYTHON_RECIPE_H

#include "layout.h"

/* A reshape to `input`, or a diagonal of that shape, and then any mix of slicing, permuting, adding axes and
 * broadcasting. It has no padding and keeps unused entries at zero, so memcmp compares it. */
typedef struct stage {
    shape input, output;
    int64_t is_diagonal, diagonal_offset; /* of the last two axes of the stage before */
    int64_t start[KN_MAX_DIMS];           /* for each input axis, the position of the first element */
    int64_t source[KN_MAX_DIMS];          /* for each output axis, the input axis that it runs along, or -1 */
    int64_t step[KN_MAX_DIMS];
} stage;

/* Each stage takes at most four calls, and kn_assign_view follows 32. */
enum { MOST_STAGES = 8 };

/* Only the first `count` stages need exist. One that would need more is folded into a single stage, whose
 * axes all run along the flattened base. Kiln has no such view, so it is read and written by position. */
typedef struct recipe {
    int64_t count;
    stage stages[MOST_STAGES];
} recipe;

static inline size_t recipe_bytes(const recipe *r) {
    return offsetof(recipe, stages) + (size_t)r->count * sizeof(stage);
}
static inline const shape *recipe_shape(const recipe *r) { return &r->stages[r->count - 1].output; }

/* A stage with no output axes yet, which stage_add_axis appends. */
stage stage_from(const shape *input);
void stage_begin(stage *s, const shape *input);
void stage_add_axis(stage *s, int64_t source, int64_t extent, int64_t step);
stage stage_identity(const shape *input);

/* Follows the recipe with a stage whose input is the recipe's output. */
void recipe_compose(recipe *r, const stage *next);

/* Follows it with a reshape. False where NumPy would copy. */
bool recipe_reshape(recipe *r, const shape *wanted);

/* Follows it with a diagonal of its last two axes, which has that shape. */
void recipe_take_diagonal(recipe *r, int64_t offset, const shape *diagonal);

/* Follows it with sliding windows of that shape. Its last `count` axes run along these, which are in range.
 */
void recipe_take_windows(recipe *r, int count, const int64_t *axes, const shape *windows);

/* Turns the base's layout into the view's. False if no strides describe that. */
bool recipe_locate(const recipe *r, layout *where);
/* The view's layout, were the base row-major. */
layout recipe_layout(const recipe *r);

bool recipe_goes_by_position(const recipe *r);

/* Whether the elements would lie side by side and in order, were the base row-major. */
bool recipe_is_contiguous(const recipe *r);

/* A new handle for the view of the base's present value. */
kn_array *recipe_derive(const recipe *r, kn_array *base);

/* As kn_scatter on the view, but it changes the base, which no other thread may write to meanwhile. If the
 * base is shared, no element is touched that the subscripts do not name. */
kn_status recipe_scatter(const recipe *r, kn_array *base, bool is_shared, kn_scatter_op op, int count,
                         const kn_subscript *subscripts, kn_array *value);

#endif
