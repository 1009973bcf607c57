/* Building recipes: each further view folds into the last stage, unless it is a true reshape. */
#include "recipe.h"

#include <string.h>

void stage_begin(stage *s, const shape *input) {
    size_t size = sizeof *s;
    __asm__(
        ""
        : "+r"(size)); /* with a known size, the compiler's string instruction is far slower than memset */
    memset(s, 0, size);
    s->input.ndim = input->ndim;
    for (int d = 0; d < input->ndim; d++) s->input.extents[d] = input->extents[d];
}

stage stage_from(const shape *input) {
    stage s;
    stage_begin(&s, input);
    return s;
}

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
    both.is_diagonal = last->is_diagonal, both.diagonal_offset = last->diagonal_offset;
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

static void take_diagonal(layout *where, int64_t offset, const shape *diagonal) {
    int64_t *strides = &where->strides[diagonal->ndim - 1];
    where->offset += offset < 0 ? -offset * strides[0] : offset * strides[1];
    strides[0] += strides[1];
    where->shape = *diagonal;
}

bool recipe_locate(const recipe *r, layout *where) {
    if (!shape_size(recipe_shape(r))) {
        *where = (layout){.shape = *recipe_shape(r)};
        return true;
    }
    for (const stage *s = r->stages; s < r->stages + r->count; s++) {
        if (s->is_diagonal) take_diagonal(where, s->diagonal_offset, &s->input);
        else if (!layout_reshape(where, &s->input)) return false;
        layout next = {s->output, where->offset, {0}};
        for (int d = 0; d < s->input.ndim; d++) next.offset += s->start[d] * where->strides[d];
        for (int d = 0; d < s->output.ndim; d++)
            next.strides[d] = s->source[d] < 0 ? 0 : s->step[d] * where->strides[s->source[d]];
        *where = next;
    }
    return true;
}

static shape flat_base_of(const recipe *r) { return (shape){1, {shape_size(&r->stages[0].input)}}; }

layout recipe_layout(const recipe *r) {
    layout where = {flat_base_of(r), 0, {1}};
    (void)recipe_locate(r, &where); /* a recipe has only the reshapes that a row-major base allows */
    return where;
}

bool recipe_is_contiguous(const recipe *r) {
    const shape flat = {1, {shape_size(recipe_shape(r))}};
    if (flat.extents[0] <= 1) return true;
    layout where = recipe_layout(r);
    return layout_reshape(&where, &flat) && where.strides[0] == 1;
}

/* Replaces all stages with one over the flattened base. */
static void fold_into(recipe *r, const layout *where) {
    const shape flat_base = flat_base_of(r);
    r->count = 1;
    r->stages[0] = stage_from(&flat_base);
    r->stages[0].start[0] = where->offset;
    for (int d = 0; d < where->shape.ndim; d++)
        stage_add_axis(r->stages, where->strides[d] ? 0 : -1, where->shape.extents[d], where->strides[d]);
}

bool recipe_goes_by_position(const recipe *r) {
    int followers = 0;
    for (int d = 0; d < r->stages[0].output.ndim; d++) followers += r->stages[0].source[d] == 0;
    return followers > 1;
}

static bool has_room(const recipe *r) { return r->count < MOST_STAGES && !recipe_goes_by_position(r); }

static bool append_reshape(recipe *r, const shape *wanted) {
    stage *last = &r->stages[r->count - 1];
    const stage plain = stage_identity(&last->input);
    if (memcmp(last, &plain, sizeof plain) != 0) {
        if (!has_room(r)) return false;
        last = &r->stages[r->count++];
    }
    *last = stage_identity(wanted);
    return true;
}

/* Any empty slice will do. */
static void make_empty(recipe *r, const shape *wanted) {
    fold_into(r, &(layout){{1, {0}}, 0, {1}});
    append_reshape(r, wanted);
}

/* Evenly spaced elements are one slice of the flattened base, whatever led to them. There must be some. */
static bool fold_if_evenly_spaced(recipe *r, const shape *wanted) {
    layout where = recipe_layout(r);
    if (!layout_reshape(&where, &(shape){1, {shape_size(wanted)}})) return false;
    fold_into(r, &where);
    return fold_unit_axes(r, wanted) || append_reshape(r, wanted);
}

bool recipe_reshape(recipe *r, const shape *wanted) {
    if (fold_unit_axes(r, wanted)) return true;
    if (!shape_size(wanted)) {
        make_empty(r, wanted);
    } else if (!fold_if_evenly_spaced(r, wanted)) {
        layout where = recipe_layout(r);
        if (!layout_reshape(&where, wanted)) return false;
        if (!append_reshape(r, wanted)) fold_into(r, &where);
    }
    return true;
}

void recipe_take_diagonal(recipe *r, int64_t offset, const shape *diagonal) {
    if (!shape_size(diagonal)) {
        make_empty(r, diagonal);
    } else if (has_room(r)) {
        stage *s = &r->stages[r->count++];
        *s = stage_identity(diagonal);
        s->is_diagonal = true, s->diagonal_offset = offset;
    } else {
        layout where = recipe_layout(r);
        take_diagonal(&where, offset, diagonal);
        fold_into(r, &where);
    }
}

void recipe_take_windows(recipe *r, int count, const int64_t *axes, const shape *windows) {
    layout where = recipe_layout(r);
    for (int i = 0; i < count; i++) where.strides[where.shape.ndim + i] = where.strides[axes[i]];
    where.shape = *windows;
    if (shape_size(windows)) fold_into(r, &where);
    else make_empty(r, windows);
}
