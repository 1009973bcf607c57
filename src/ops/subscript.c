/* Reading subscripts, and indexing with them. */
#include "ops/subscript.h"

#include "base/util.h"
#include "ops/number.h"

#include <inttypes.h>

static int axes_taken_by(const kn_subscript *s) {
    if (s->kind == KN_SUBSCRIPT_NEW_AXIS || s->kind == KN_SUBSCRIPT_ELLIPSIS) return 0;
    return s->kind == KN_SUBSCRIPT_ARRAY && kn_array_dtype(s->array) == KN_BOOL ? kn_array_ndim(s->array) : 1;
}

typedef struct selector {
    call *call;
    const shape *source;
    kn_device *device;
    selection *out;
    int axis; /* of the source */
} selector;

static int add_axis(selector *s, int64_t extent) {
    shape *result = &s->out->shape;
    if (result->ndim == KN_MAX_DIMS)
        call_record_failure(s->call, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS);
    else result->extents[result->ndim++] = extent;
    return result->ndim - 1;
}

static int take_axis(selector *s, int64_t start, int64_t count, int64_t step) {
    view *v = &s->out->view;
    v->start[s->axis] = start, v->step[s->axis] = step;
    return v->follows[s->axis++] = (int8_t)add_axis(s, count);
}

static int take_whole_axis(selector *s) { return take_axis(s, 0, s->source->extents[s->axis], 1); }

static void take_position(selector *s, int64_t position) {
    const int64_t extent = s->source->extents[s->axis];
    if (position < -extent || position >= extent)
        call_record_failure(s->call, KN_ERROR_INDEX,
                            "index %" PRId64 " is out of range for axis %d of shape %s", position, s->axis,
                            SHAPE_TEXT(s->source));
    s->out->view.start[s->axis] = position < 0 ? position + extent : position;
    s->out->view.follows[s->axis++] = -1;
}

/* As Python's slice.indices. */
static int64_t slice_end(int64_t given, int64_t fallback, int64_t extent, bool backwards) {
    if (given == KN_NONE) return fallback;
    return clamp_i64(given < 0 ? given + extent : given, -backwards, extent - backwards);
}

static void take_slice(selector *s, const kn_subscript *slice) {
    const int64_t extent = s->source->extents[s->axis];
    if (slice->step == 0) call_record_failure(s->call, KN_ERROR_VALUE, "a slice's step is 0");
    const int64_t step = slice->step == 0 || slice->step == KN_NONE ? 1 : slice->step;
    const int64_t start = slice_end(slice->start, step < 0 ? extent - 1 : 0, extent, step < 0);
    const int64_t stop = slice_end(slice->stop, step < 0 ? -1 : extent, extent, step < 0);
    take_axis(s, start,
              step < 0 ? divide_up(max_i64(start - stop, 0), -step)
                       : divide_up(max_i64(stop - start, 0), step),
              step);
}

static void pick(selector *s, int axis, node *positions) {
    s->out->picked_axes |= 1U << axis;
    s->out->positions[axis] = positions;
}

static void pick_by_mask(selector *s, int axis, node *mask) {
    s->out->masked_axes |= 1U << axis;
    pick(s, axis, mask);
}

static void take_array(selector *s, kn_array *array) {
    call *c = s->call;
    node *n = placed(c, call_operand(c, array), s->device);
    n = n ? converted_on(c, n, n->dtype, s->device) : NULL;
    if (!n) return;
    if (n->dtype != KN_BOOL) {
        pick(s, take_whole_axis(s), n);
        return;
    }
    shape covered = {n->shape.ndim, {0}};
    memcpy(covered.extents, &s->source->extents[s->axis], (size_t)covered.ndim * sizeof(int64_t));
    for (int d = 0; d < covered.ndim; d++)
        if (n->shape.extents[d] != covered.extents[d] && n->shape.extents[d] != 0)
            call_record_failure(c, KN_ERROR_INDEX, "a mask of shape %s does not match axes of shape %s",
                                SHAPE_TEXT(&n->shape), SHAPE_TEXT(&covered));
    if (covered.ndim == 0) pick_by_mask(s, add_axis(s, 1), n);
    for (int d = 0; d < covered.ndim; d++)
        pick_by_mask(s, take_whole_axis(s), d == covered.ndim - 1 ? n : NULL);
}

/* As a slice, one that reaches zero from below is empty, and so has not that many elements. */
static node *run_from(call *c, node *start, int64_t count) {
    static const char message[] = "index: a slice that starts at a negative position must end at one";
    node *along = positions_along(c, start->device, &(shape){1, {count}}, 0);
    node *reaches_zero = binary(c, OP_logical_and, binary(c, OP_less, start, weak_int(c, 0)),
                                binary(c, OP_greater_equal, start, weak_int(c, -count)));
    return choose(c, reaches_zero, weak_int(c, fault_position_for(KN_ERROR_INDEX, message)),
                  binary(c, OP_add, start, along));
}

static void take_run(selector *s, const kn_subscript *run) {
    call *c = s->call;
    node *start = placed(c, call_operand(c, run->array), s->device);
    if (start && (start->shape.ndim || dtype_kind_of(start->dtype) != KIND_INTEGER))
        call_record_failure(c, KN_ERROR_INDEX, "a slice starts at one integer, not at %s of shape %s",
                            kn_dtype_name(start->dtype), SHAPE_TEXT(&start->shape));
    if (run->stop < 0 || run->stop > s->source->extents[s->axis])
        call_record_failure(c, KN_ERROR_INDEX, "axis %d of shape %s has no run of %" PRId64 " elements",
                            s->axis, SHAPE_TEXT(s->source), run->stop);
    start = c->status == KN_OK ? converted_on(c, start, KN_INT64, s->device) : NULL;
    pick(s, take_whole_axis(s), start ? run_from(c, start, run->stop) : NULL);
    s->out->picks_are_apart = false;
}

/* Beside arrays, a plain position counts as one of them when it comes to where their axes go. */
static bool are_apart(int count, const kn_subscript *subscripts) {
    int runs = 0;
    for (int i = 0, in_run = 0; i < count; i++) {
        const bool picks = subscripts[i].kind == KN_SUBSCRIPT_ARRAY || subscripts[i].kind == KN_SUBSCRIPT_AT;
        runs += picks && !in_run;
        in_run = picks;
    }
    return runs > 1;
}

bool select_by(call *c, const shape *source, kn_device *device, int count, const kn_subscript *subscripts,
               selection *out) {
    if (count < 0 || (count && !subscripts))
        return REFUSE(c, KN_ERROR_VALUE, "a list of %d subscripts is not valid", count);
    int64_t taken = 0, ellipses = 0, runs = 0, arrays = 0;
    for (int i = 0; i < count; i++) {
        taken += axes_taken_by(&subscripts[i]), ellipses += subscripts[i].kind == KN_SUBSCRIPT_ELLIPSIS;
        runs += subscripts[i].kind == KN_SUBSCRIPT_FROM, arrays += subscripts[i].kind == KN_SUBSCRIPT_ARRAY;
    }
    if (runs && runs + arrays > 1)
        return REFUSE(c, KN_ERROR_INDEX,
                      "a slice that starts at an array must be the only array among the indices; take one "
                      "axis at a time");
    if (taken > source->ndim)
        return REFUSE(c, KN_ERROR_INDEX, "%" PRId64 " indices are too many for shape %s", taken,
                      SHAPE_TEXT(source));
    if (ellipses > 1) return REFUSE(c, KN_ERROR_INDEX, "there is more than one ellipsis");

    clear_bytes(out, sizeof *out);
    out->picks_are_apart = are_apart(count, subscripts);
    selector s = {c, source, device, out, 0};
    for (int i = 0; i < count && c->status == KN_OK; i++) {
        switch (subscripts[i].kind) {
        case KN_SUBSCRIPT_AT: take_position(&s, subscripts[i].start); break;
        case KN_SUBSCRIPT_SLICE: take_slice(&s, &subscripts[i]); break;
        case KN_SUBSCRIPT_NEW_AXIS: add_axis(&s, 1); break;
        case KN_SUBSCRIPT_ARRAY: take_array(&s, subscripts[i].array); break;
        case KN_SUBSCRIPT_FROM: take_run(&s, &subscripts[i]); break;
        case KN_SUBSCRIPT_ELLIPSIS:
            for (int64_t d = taken; d < source->ndim; d++) take_whole_axis(&s);
            break;
        default:
            call_record_failure(c, KN_ERROR_VALUE, "%d is not a kind of subscript", (int)subscripts[i].kind);
        }
    }
    while (s.axis < source->ndim && c->status == KN_OK) take_whole_axis(&s);
    return c->status == KN_OK;
}

bool search_masks(call *c, selection *chosen) {
    for (int d = 0; d < chosen->shape.ndim; d++)
        if (chosen->masked_axes >> d & 1) chosen->positions[d] = nonzero_positions(c, chosen->positions[d]);
    return c->status == KN_OK;
}

kn_array *kn_index(kn_scope *scope, kn_array *x, int count, const kn_subscript *subscripts) {
    BEGIN_CALL(scope, "index");
    node *n = call_array(c, x);
    selection chosen;
    if (!n || !select_by(c, &n->shape, n->device, count, subscripts, &chosen) || !search_masks(c, &chosen))
        return call_result(c, NULL);
    if (n->shape.ndim && !chosen.shape.ndim) count_element_read(x, n);
    n = viewed(c, n, &chosen.shape, &chosen.view);
    return call_result(c, chosen.picked_axes ? picked_from(c, n, &chosen) : n);
}
