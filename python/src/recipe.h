/* How a view is made from its base, in a form that stays short however many views lie between the two. */
#ifndef KILN_PYTHON_RECIPE_H
#define KILN_PYTHON_RECIPE_H

#include <kiln/kiln.h>

/* Structs here have no padding and keep unused entries at zero, so memcmp compares them. */
typedef struct shape {
    int64_t ndim, extents[KN_MAX_DIMS];
} shape;

/* A reshape to `input`, and then any mix of slicing, permuting, adding axes and broadcasting. */
typedef struct stage {
    shape input, output;
    int64_t start[KN_MAX_DIMS];  /* for each input axis, the position of the first element */
    int64_t source[KN_MAX_DIMS]; /* for each output axis, the input axis that it runs along, or -1 */
    int64_t step[KN_MAX_DIMS];
} stage;

/* Each stage takes at most four calls, and kn_assign_view follows 32. */
enum { MOST_STAGES = 8 };

/* Only the first `count` stages need exist. */
typedef struct recipe {
    int64_t count;
    stage stages[MOST_STAGES];
} recipe;

static inline size_t recipe_bytes(const recipe *r) {
    return offsetof(recipe, stages) + (size_t)r->count * sizeof(stage);
}
static inline const shape *recipe_shape(const recipe *r) { return &r->stages[r->count - 1].output; }

shape shape_of(const kn_array *x);
int64_t shape_size(const shape *s);

/* A stage with no output axes yet, which stage_add_axis appends. */
stage stage_from(const shape *input);
void stage_add_axis(stage *s, int64_t source, int64_t extent, int64_t step);
stage stage_identity(const shape *input);

/* Follows the recipe with a stage whose input is the recipe's output. */
void recipe_compose(recipe *r, const stage *next);

/* Follows it with a reshape. False where NumPy would copy, or if the recipe is full. */
bool recipe_reshape(recipe *r, const shape *wanted);

/* Whether the elements would lie side by side and in order, were the base row-major. */
bool recipe_is_contiguous(const recipe *r);

/* A new handle for the view of the base's present value. */
kn_array *recipe_derive(const recipe *r, kn_array *base);

/* Writes to the elements of the base that the view shows. */
kn_status recipe_assign(const recipe *r, kn_array *base, kn_array *value);

#endif
