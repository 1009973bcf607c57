/* Writing at positions that are data, with the same result on every run.
 *
 * The CPU takes the values in order. A GPU merges the values for each element, and writes it once: by
 * totals.c, or else by sorting the positions and combining each run of equal ones in a fixed tree. */
#include "exec/evaluate.h"
#include "graph/recorder.h"
#include "ops/assign.h"

#include <kiln/gather.h>

enum { SHARED_FROM = 1 << 17 /* elements, which repay waking other threads */ };

static node *as_middle_axis(call *c, node *x) {
    return x ? reshaped(c, x, &(shape){3, {1, x->size, 1}}) : NULL;
}

node *placed_at(call *c, node *values, node *positions, int64_t length) {
    if (!values) return NULL;
    const shape s = {1, {length}};
    if (!length) return filled(c, values->device, values->dtype, &s, weak_int(c, 0));
    node *blank = call_hold(c, node_blank(values->device, values->dtype, &s));
    node *place = gathered(c, blank, flattened(c, positions), 0, BOUNDS_SKIP),
         *elements = flattened(c, values);
    return place && elements ? call_hold(c, node_scatter(blank, elements, place, OP_where)) : NULL;
}

static node *shifted(call *c, node *x, int64_t by) {
    if (!x) return NULL;
    node *at = positions_along(c, x->device, &(shape){3, {1, x->shape.extents[1], 1}}, 1);
    return gathered(c, x, binary(c, OP_add, at, weak_int(c, by)), 1, BOUNDS_CLAMP);
}

/* Whether the sorted position `by` places further on exists and is the same. */
static node *recurs(call *c, node *sorted, int64_t by) {
    if (!sorted) return NULL;
    node *at = positions_along(c, sorted->device, &sorted->shape, 1);
    node *exists = by < 0 ? binary(c, OP_greater_equal, at, weak_int(c, -by))
                          : binary(c, OP_less, at, weak_int(c, sorted->size - by));
    return binary(c, OP_logical_and, exists, binary(c, OP_equal, shifted(c, sorted, by), sorted));
}

/* Leaves each position once, and the others negative. Doubling the reach each time, the last value of a run
 * takes in the whole run. */
static void merge_duplicates(call *c, node **positions, node **values, int64_t extent, op combine) {
    if (combine == OP_add && *values && can_total_atomically(*values, extent)) {
        *values = totals_at(c, *values, as_middle_axis(c, *positions), extent);
        *positions = *values ? positions_along(c, (*values)->device, &(shape){1, {extent}}, 0) : NULL;
        return;
    }
    node *sorted = NULL, *order = NULL;
    sort_last_axis(c, converted(c, flattened(c, *positions), extent <= INT32_MAX ? KN_INT32 : KN_INT64),
                   false, &sorted, &order);
    sorted = as_middle_axis(c, sorted);
    node *merged = gathered(c, *values, as_middle_axis(c, order), 1, BOUNDS_CLAMP);
    for (int64_t reach = 1;
         combine != OP_where && integer_value(c, reduced(c, recurs(c, sorted, -reach), OP_add, 7, false));
         reach *= 2) {
        BEGIN_NESTED_CALL(step, c);
        node *earlier = shifted(step, evaluated(step, merged), -reach);
        node *next = evaluated(
            step, choose(step, recurs(step, sorted, -reach), binary(step, combine, earlier, merged), merged));
        merged = call_replace(c, merged, step, next);
    }
    *values = merged;
    *positions = choose(c, recurs(c, sorted, 1), weak_int(c, -1), sorted);
}

node *summed_at(call *c, node *values, node *positions, int64_t length) {
    op add = OP_add;
    values = as_middle_axis(c, foldable(c, values, &add));
    if (!values) return NULL;
    if (can_total_atomically(values, length))
        return flattened(c, totals_at(c, values, as_middle_axis(c, positions), length));
    const bool in_order = device_is_cpu(values->device);
    if (!in_order && values->size > 1) merge_duplicates(c, &positions, &values, length, add);
    if (!values) return NULL;
    const shape s = {1, {length}};
    node *zeros = filled(c, values->device, values->dtype, &s, weak_int(c, 0));
    node *place = gathered(c, call_hold(c, node_blank(values->device, values->dtype, &s)),
                           flattened(c, positions), 0, in_order ? BOUNDS_CLAMP : BOUNDS_SKIP);
    node *terms = flattened(c, in_order ? values : binary(c, add, weak_int(c, 0), values));
    return c->status == KN_OK ? call_hold(c, node_scatter(zeros, terms, place, in_order ? add : OP_where))
                              : NULL;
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
    const bool is_traced = (x->node->taints | positions->taints | values->taints) & IS_TRACED;
    node *target = is_traced ? blank_like(c, x) : with_own_memory(c, x, values);
    fault_set *faults = target && source ? fault_set_retain(target->buffer->faults) : NULL;
    if (target && source) positions = guarded(c, positions, source, &faults);
    picks ignored;
    node *whole = picked_axes_merged(c, viewed(c, target, &chosen->shape, &chosen->view), chosen, &ignored);
    node *place = gathered(c, whole, as_middle_axis(c, positions), 1, in_order ? BOUNDS_CLAMP : BOUNDS_SKIP);
    if (place && is_traced) {
        node *written = call_hold(c, node_scatter(x->node, values, place, in_order ? combine : OP_where));
        if (written) array_replace_node(x, written);
    } else if (place && call_check(c, evaluate_into(place, values, in_order ? combine : OP_where)) &&
               target && source) {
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

void scatter_to(call *c, kn_array *x, const selection *chosen, node *value, op combine) {
    picks p;
    node *stand_in = filled(c, x->device, x->dtype, &chosen->shape, weak_int(c, 0));
    const node *merged = picked_axes_merged(c, stand_in, chosen, &p);
    if (!merged) return;
    const shape selected = picked_shape(&p),
                three = {3, {merged->shape.extents[0], p.positions->size, merged->shape.extents[2]}};
    node *values =
        call_check(c, shape_check(&selected)) ? reshaped(c, fitted(c, value, x, &selected), &three) : NULL;
    if (!values || !values->size) return;

    const bool in_order = device_is_cpu(x->device) && (combine == OP_where || !dtype_is_half(x->dtype));
    /* One thread takes the values in order, but all can compute them. */
    if (in_order && x->device->facts.processors > 1 && beneath_views(values)->size >= SHARED_FROM &&
        !node_is_leaf(beneath_views(values)) && !(values->taints & IS_TRACED))
        evaluated(c, call_hold(c, node_retain(beneath_views(values))));
    if (combine != OP_where) values = foldable(c, values, &combine);
    if (!in_order && p.positions->size > 1)
        merge_duplicates(c, &p.positions, &values, merged->shape.extents[1], combine);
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
    else if (call_writable(c, x) && select_by(c, &x->shape, x->device, count, subscripts, &chosen)) {
        if (chosen.picked_axes) scatter_to(c, x, &chosen, call_operand(c, values), ops[how]);
        else combine_slice(c, x, call_operand(c, values), ops[how], &chosen);
    }
    return call_end(c);
}
