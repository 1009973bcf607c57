/* Building recipes: each further view folds into the last stage, unless it is a true reshape. */
#include "recipe.h"

#include <string.h>

shape shape_of(const kn_array *x) {
    shape s = {kn_array_ndim(x), {0}};
    memcpy(s.extents, kn_array_shape(x), (size_t)s.ndim * sizeof(int64_t));
    return s;
}

int64_t shape_size(const shape *s) {
    int64_t size = 1;
    for (int d = 0; d < s->ndim; d++)
        if (s->extents[d] == 0) return 0;
    for (int d = 0; d < s->ndim; d++) size *= s->extents[d];
    return size;
}

stage stage_from(const shape *input) { return (stage){.input = *input}; }

void stage_add_axis(stage *s, int64_t source, int64_t extent, int64_t step) {
    const int64_t axis = s->output.ndim++;
    s->output.extents[axis] = extent;
    s->source[axis] = source;
    s->step[axis] = extent > 1 && source >= 0 ? step : 1; /* which keeps products of steps from overflowing */
}

stage stage_identity(const shape *input) {
    stage s = stage_from(input);
    for (int d = 0; d < input->ndim; d++) stage_add_axis(&s, d, input->extents[d], 1);
    return s;
}

void recipe_compose(recipe *r, const stage *next) {
    stage *last = &r->stages[r->count - 1], both = stage_from(&last->input);
    memcpy(both.start, last->start, sizeof both.start);
    for (int d = 0; d < last->output.ndim; d++)
        if (last->source[d] >= 0) both.start[last->source[d]] += next->start[d] * last->step[d];
    for (int d = 0; d < next->output.ndim; d++) {
        const int64_t between = next->source[d], extent = next->output.extents[d];
        if (between < 0) stage_add_axis(&both, -1, extent, 1);
        else stage_add_axis(&both, last->source[between], extent, next->step[d] * last->step[between]);
    }
    *last = both;
}

/* Composes the reshape if it only adds and drops axes of extent 1. */
static bool fold_unit_axes(recipe *r, const shape *wanted) {
    stage s = stage_from(recipe_shape(r));
    int axis = 0;
    for (int d = 0; d < wanted->ndim; d++) {
        const int64_t extent = wanted->extents[d];
        while (axis < s.input.ndim && s.input.extents[axis] == 1) axis++;
        if (extent != 1 && (axis == s.input.ndim || s.input.extents[axis] != extent)) return false;
        stage_add_axis(&s, extent == 1 ? -1 : axis++, extent, 1);
    }
    for (; axis < s.input.ndim; axis++)
        if (s.input.extents[axis] != 1) return false;
    recipe_compose(r, &s);
    return true;
}

/* Where NumPy would find the elements, were the base row-major. */
typedef struct layout {
    shape shape;
    int64_t offset, strides[KN_MAX_DIMS];
} layout;

/* Whether strides can describe the same elements under another shape. There must be some elements. */
static bool restride(layout *where, const shape *wanted) {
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

static layout layout_of(const recipe *r, const shape *flat_base) {
    layout where = {*flat_base, 0, {1}};
    for (const stage *s = r->stages; s < r->stages + r->count; s++) {
        restride(&where, &s->input);
        layout next = {s->output, where.offset, {0}};
        for (int d = 0; d < s->input.ndim; d++) next.offset += s->start[d] * where.strides[d];
        for (int d = 0; d < s->output.ndim; d++)
            next.strides[d] = s->source[d] < 0 ? 0 : s->step[d] * where.strides[s->source[d]];
        where = next;
    }
    return where;
}

bool recipe_is_contiguous(const recipe *r) {
    const shape flat_base = {1, {shape_size(&r->stages[0].input)}}, flat = {1, {shape_size(recipe_shape(r))}};
    if (flat.extents[0] <= 1) return true;
    layout where = layout_of(r, &flat_base);
    return restride(&where, &flat) && where.strides[0] == 1;
}

static bool append_reshape(recipe *r, const shape *wanted) {
    stage *last = &r->stages[r->count - 1];
    const stage plain = stage_identity(&last->input);
    if (memcmp(last, &plain, sizeof plain) != 0) {
        if (r->count == MOST_STAGES) return false;
        last = &r->stages[r->count++];
    }
    *last = stage_identity(wanted);
    return true;
}

bool recipe_reshape(recipe *r, const shape *wanted) {
    if (fold_unit_axes(r, wanted)) return true;
    const shape flat_base = {1, {shape_size(&r->stages[0].input)}}, flat = {1, {shape_size(wanted)}};
    if (flat.extents[0] == 0) { /* any empty slice will do */
        r->count = 1;
        r->stages[0] = stage_from(&flat_base);
        stage_add_axis(r->stages, 0, 0, 1);
        return append_reshape(r, wanted);
    }
    layout where = layout_of(r, &flat_base);
    if (!restride(&where, &flat)) return restride(&where, wanted) && append_reshape(r, wanted);

    /* Evenly spaced elements are one slice of the flattened base, whatever led to them. */
    r->count = 1;
    r->stages[0] = stage_from(&flat_base);
    r->stages[0].start[0] = where.offset;
    stage_add_axis(r->stages, where.strides[0] ? 0 : -1, flat.extents[0], where.strides[0]);
    return fold_unit_axes(r, wanted) || append_reshape(r, wanted);
}
