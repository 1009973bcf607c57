/* Writing to an array at positions that are data. A write that depends on a failed check changes nothing. */
#include "exec/evaluate.h"
#include "graph/recorder.h"
#include "ops/assign.h"

#include <kiln/gather.h>

static node *as_middle_axis(call *c, node *x) {
    return x ? reshaped(c, x, &(shape){3, {1, x->size, 1}}) : NULL;
}

/* The positions, or negative ones if a check has failed that they or the values depend on. The target's
 * checks become those that it has after the write. Needs the lock. */
static node *guarded(call *c, node *positions, const node *values, fault_set **target) {
    write_guards guards = {0};
    if (node_is_stored(positions))
        call_check(c, fault_set_guard_write(target, positions->buffer->faults, &guards));
    if (c->status == KN_OK && node_is_stored(values))
        call_check(c, fault_set_guard_write(target, values->buffer->faults, &guards));
    for (int i = 0; i < guards.count; i++) {
        node *tag = call_hold(c, node_stored(guards.cells[i], KN_INT64, &(shape){0}, NULL));
        positions =
            choose(c, binary(c, OP_equal, tag, weak_int(c, guards.tags[i])), weak_int(c, -1), positions);
    }
    return positions;
}

/* `source` is what the values were made from, if the device is to stop a faulty write; otherwise NULL. */
static void write_picks(call *c, kn_array *x, const selection *chosen, node *positions, node *values,
                        op combine, bool in_order, const node *source) {
    begin_write(x);
    node *target = with_own_memory(c, x, values);
    fault_set *faults = target && source ? fault_set_retain(target->buffer->faults) : NULL;
    if (target && source) positions = guarded(c, positions, source, &faults);
    picks ignored;
    node *whole = picked_axes_merged(c, viewed(c, target, &chosen->shape, &chosen->view), chosen, &ignored);
    node *place = gathered(c, whole, as_middle_axis(c, positions), 1, in_order ? BOUNDS_CLAMP : BOUNDS_SKIP);
    if (place && call_check(c, evaluate_into(place, values, in_order ? combine : OP_where)) && target &&
        source) {
        fault_set_release(target->buffer->faults);
        target->buffer->faults = fault_set_retain(faults);
    }
    fault_set_release(faults);
    finish_write(c, x);
}

static void wait_for_checks(call *c, const node *stored) {
    device_lock(stored->device);
    fault_set *faults = fault_set_retain(stored->buffer->faults);
    device_unlock(stored->device);
    call_check(c, fault_set_check(faults));
    fault_set_release(faults);
}

static bool takes_whole_axis(const selection *chosen, const shape *s, int axis) {
    const int shown = (int)chosen->view.follows[axis];
    return shown >= 0 && !(chosen->picked_axes >> shown & 1) && chosen->view.step[axis] == 1 &&
           chosen->shape.extents[shown] == s->extents[axis];
}

/* x with the values combined into the selection. Its axes become one, apart from those at either end that are
 * taken whole, and selecting from the positions along that one tells where each value goes. */
static node *with_picks_combined(call *c, node *x, const selection *chosen, node *values, op combine) {
    const shape *s = &x->shape;
    int first = 0, end = s->ndim;
    while (end > 0 && takes_whole_axis(chosen, s, end - 1) &&
           !(chosen->picked_axes >> chosen->view.follows[end - 1]))
        end--;
    while (first < end && !chosen->picks_are_apart && takes_whole_axis(chosen, s, first) &&
           chosen->view.follows[first] < __builtin_ctz(chosen->picked_axes))
        first++;
    shape middle = *s;
    selection narrow = *chosen;
    for (int d = 0; d < s->ndim; d++)
        if (d < first || d >= end) middle.extents[d] = narrow.shape.extents[chosen->view.follows[d]] = 1;
    node *all = reshaped(c, positions_along(c, x->device, &(shape){1, {shape_size(&middle)}}, 0), &middle);
    node *positions = as_middle_axis(c, picked_from(c, viewed(c, all, &narrow.shape, &narrow.view), &narrow));
    if (!positions) return NULL;
    const int64_t outer = shape_span(s, 0, first), inner = shape_span(s, end, s->ndim);
    return reshaped(c,
                    scattered(c, reshaped(c, x, &(shape){3, {outer, all->size, inner}}), positions,
                              reshaped(c, values, &(shape){3, {outer, positions->size, inner}}), 1, combine),
                    s);
}

/* The selection's view of x, with the values combined in. */
static node *view_with_picks_combined(call *c, node *x, const selection *chosen, node *values, op combine) {
    picks p;
    node *merged = picked_axes_merged(c, viewed(c, x, &chosen->shape, &chosen->view), chosen, &p);
    return picked_axes_restored(c, scattered(c, merged, as_middle_axis(c, p.positions), values, 1, combine),
                                chosen, &p);
}

/* Writes by way of a new value: if an operand is traced, and where the CPU works on a copy anyway, so that
 * one kernel can compute the positions, check them and combine. Gives false if the write is to be made in
 * place. */
static bool write_new_value(call *c, kn_array *x, const selection *chosen, const node *positions,
                            node *values, op combine) {
    const bool takes_copy =
        x->writes != WRITE_THROUGH && scatter_takes_copy(values, shape_size(&chosen->shape), combine);
    /* How a sum rounds may depend on the shape that it is made in, which must then be a plain write's. */
    const bool keeps_view = takes_copy || (combine == OP_add && !dtype_is_exact(x->dtype) &&
                                           !scatters_in_order(x->device, x->dtype, combine));
    begin_write(x);
    const bool is_traced = (x->node->taints | positions->taints | values->taints) & IS_TRACED;
    if (!is_traced && !takes_copy) {
        end_writes(x->device, 1, &x);
        return false;
    }
    BEGIN_NESTED_CALL(step, c); /* which lets go of x's old value before the write */
    node *old = call_hold(step, node_retain(x->node));
    device_unlock(x->device);
    node *written =
        (keeps_view ? view_with_picks_combined : with_picks_combined)(step, old, chosen, values, combine);
    if (!is_traced && evaluated(step, written)) settle_checks(step, written);
    written = call_replace(c, NULL, step, written);
    device_lock(x->device);
    if (keeps_view) write_slice(c, x, chosen, c->status == KN_OK ? written : NULL);
    else if (written) array_replace_node(x, written);
    finish_write(c, x);
    return true;
}

void scatter_to(call *c, kn_array *x, const selection *chosen, node *value, op combine) {
    picks p;
    node *stand_in = filled(c, x->device, x->dtype, &chosen->shape, weak_int(c, 0));
    const node *merged = picked_axes_merged(c, stand_in, chosen, &p);
    if (!merged || !(p.positions = untraced_if_shared(c, p.positions, x))) return;
    const shape selected = picked_shape(&p),
                three = {3, {merged->shape.extents[0], p.positions->size, merged->shape.extents[2]}};
    node *values =
        call_check(c, shape_check(&selected)) ? reshaped(c, fitted(c, value, x, &selected), &three) : NULL;
    if (!values || !values->size || write_new_value(c, x, chosen, p.positions, values, combine)) return;

    const bool in_order = scatters_in_order(x->device, x->dtype, combine);
    /* One thread takes the values in order, but all can compute them. */
    if (in_order && x->device->facts.processors > 1 && beneath_views(values)->size >= SCATTER_SHARED_FROM &&
        !node_is_leaf(beneath_views(values)))
        evaluated(c, call_hold(c, node_retain(beneath_views(values))));
    if (combine != OP_where) values = foldable(c, values, &combine);
    p.positions = as_middle_axis(c, p.positions);
    if (!in_order) merge_duplicates(c, &p.positions, &values, merged->shape.extents[1], combine);
    node *positions = converted(c, p.positions, KN_INT64);
    if (positions && node_class(positions) != CLASS_GENERATED) positions = evaluated(c, positions);
    if (!positions) return;
    /* A replay's results fail instead. The owner of shared memory may never read it through Kiln. */
    const bool is_recorded = step_is_being_recorded();
    const bool waits = !is_recorded && (device_is_cpu(x->device) || x->writes == WRITE_THROUGH);
    const bool is_guarded = !is_recorded && !waits;
    if (waits && node_is_stored(positions)) wait_for_checks(c, positions);
    /* The value of `x[i] += 1` has checks of its own, which must have run by the time of the write. */
    if (is_guarded && combine == OP_where && value->input_room) evaluated(c, value);
    if (!in_order && combine != OP_where) {
        BEGIN_NESTED_CALL(step, c); /* which lets go of x's old value before the write */
        picks ignored;
        node *old = picked_axes_merged(
            step, viewed(step, call_operand(step, x), &chosen->shape, &chosen->view), chosen, &ignored);
        node *both = binary(step, combine,
                            gathered(step, old, as_middle_axis(step, positions), 1, BOUNDS_CLAMP), values);
        values = call_replace(c, values, step, evaluated(step, converted(step, both, x->dtype)));
        if (waits && values) wait_for_checks(c, values);
    }
    const node *source = combine == OP_where ? value : values;
    if (c->status == KN_OK)
        write_picks(c, x, chosen, positions, values, combine, in_order, is_guarded ? source : NULL);
}

static void combine_slice(call *c, kn_array *x, node *values, op combine, const selection *chosen) {
    BEGIN_NESTED_CALL(step, c);
    node *old = viewed(step, call_operand(step, x), &chosen->shape, &chosen->view);
    node *both = evaluated(step, binary(step, combine, old, fitted(step, values, x, &chosen->shape)));
    assign_slice(c, x, chosen, call_replace(c, NULL, step, both));
}

kn_status kn_scatter(kn_array *x, kn_scatter_op how, int count, const kn_subscript *subscripts,
                     kn_array *values) {
    static const op ops[] = {OP_where, OP_add, OP_minimum, OP_maximum};
    if (how == KN_SCATTER_SET) return kn_assign(x, count, subscripts, values);
    BEGIN_CALL(NULL, "scatter");
    selection chosen;
    if ((unsigned)how > KN_SCATTER_MAX)
        call_record_failure(c, KN_ERROR_VALUE, "%d is not a way to combine", (int)how);
    else if (call_writable(c, x) && select_by(c, &x->shape, x->device, count, subscripts, &chosen) &&
             search_masks(c, &chosen)) {
        if (chosen.picked_axes) scatter_to(c, x, &chosen, call_operand(c, values), ops[how]);
        else combine_slice(c, x, call_operand(c, values), ops[how], &chosen);
    }
    return call_end(c);
}
