/* A launch as a write to its arrays: in place at the call, on dense memory that obeys value semantics, or as
 * a node while a step is being recorded. */
#include "user/kernel.h"

#include "exec/evaluate.h"
#include "exec/write.h"
#include "graph/layout.h"
#include "graph/recorder.h"
#include "ops/assign.h"

static bool starts_its_buffer(const node *n) {
    return node_is_stored(n) && n->layout.offset == 0 && layout_is_dense(&n->layout, &n->shape) &&
           (n->dtype != KN_BOOL || !n->buffer->shares);
}

static node *dense_copy(call *c, node *x) {
    return c->status == KN_OK ? call_hold(c, evaluate_copy(x)) : NULL;
}

/* x's own memory if that will do. A view of pending work is computed alone, unless the work is stored anyway.
 */
static node *dense(call *c, node *x) {
    node *base = beneath_views(x);
    if (base == x || node_class(base) >= CLASS_SCATTER) {
        call_check(c, evaluate(&(node *){node_retain(base)}, 1));
        node_release(base);
    }
    layout where;
    buffer *b = c->status == KN_OK && node_is_view(x) ? node_locate(x, &where) : NULL;
    if (b && !where.offset && layout_is_dense(&where, &x->shape))
        x = call_hold(c, node_stored(b, x->dtype, &x->shape, NULL));
    return x && !starts_its_buffer(x) ? dense_copy(c, x) : x;
}

/* Pointers are restrict, so shared memory that is passed twice is copied. */
static bool needs_copy(const user_launch *u, int i) {
    const buffer *own = u->nodes[i]->buffer;
    for (int j = 0; own->shares && j < u->array_count; j++)
        if (j != i && u->written[j] && buffers_overlap(own, u->nodes[j]->buffer)) return true;
    return u->written[i] && !starts_its_buffer(u->nodes[i]);
}

/* Evaluating lets go of the lock, and then a read or an export in another thread may undo an earlier step. */
static bool is_still_in_place(const user_launch *u, node *const *homes) {
    for (int i = 0; i < u->array_count; i++)
        if (!node_is_stored(u->nodes[i]) ||
            (u->written[i] && (u->written[i]->node != homes[i] || !node_is_stored(homes[i]))))
            return false;
    return true;
}

/* `homes` gets where each output goes. False if it has failed, or must be done again. */
static bool make_dense(call *c, user_launch *u, node **homes) {
    for (int i = 0; i < u->array_count && c->status == KN_OK; i++)
        if (!u->written[i] && !starts_its_buffer(u->nodes[i])) u->nodes[i] = dense(c, u->nodes[i]);
    for (int i = 0; i < u->array_count && c->status == KN_OK; i++)
        if (u->written[i]) u->nodes[i] = homes[i] = with_own_memory(c, u->written[i], NULL);
    if (c->status != KN_OK || !is_still_in_place(u, homes)) return false;
    for (int i = 0; i < u->array_count; i++)
        if (needs_copy(u, i) && (!(u->nodes[i] = dense_copy(c, u->nodes[i])) || !is_still_in_place(u, homes)))
            return false;
    return true;
}

/* Gives the checks that the results depend on. */
static fault_set *write_in_place(call *c, user_launch *u) {
    node *homes[KERNEL_MAX_PARAMETERS] = {0};
    while (!make_dense(c, u, homes))
        if (c->status != KN_OK) return NULL;
    if (!call_check(c, run_on_stored(u))) return NULL;
    fault_set *faults = NULL;
    for (int i = 0; i < u->array_count; i++)
        call_check(c, fault_set_join(&faults, u->nodes[i]->buffer->faults));
    for (int i = 0; faults && i < u->array_count; i++)
        if (u->written[i]) call_check(c, fault_set_join(&u->nodes[i]->buffer->faults, faults));
    for (int i = 0; i < u->array_count && c->status == KN_OK; i++)
        if (homes[i] && homes[i] != u->nodes[i])
            call_check(c, evaluate_into(homes[i], u->nodes[i], OP_where));
    return faults;
}

bool launch_is_recorded(const user_launch *u) {
    for (int i = 0; i < u->array_count; i++)
        if ((u->written[i] ? u->written[i]->node : u->nodes[i])->taints & IS_TRACED) return true;
    return step_is_being_recorded();
}

static void write_as_node(call *c, user_launch *u) {
    u->is_awaited = false;
    for (int i = 0; i < u->array_count; i++) {
        if (!u->written[i]) continue;
        u->nodes[i] = call_operand(c, u->written[i]);
        if (writes_through(u->written[i]))
            call_record_failure(c, KN_ERROR_VALUE,
                                "a launch on traced arrays cannot write to memory that is wrapped or lent; "
                                "use stop_gradient");
    }
    device_unlock(u->device);
    add_launch_to_graph(c, u);
    device_lock(u->device);
    for (int i = 0; i < u->array_count && c->status == KN_OK; i++)
        if (u->written[i]) array_replace_node(u->written[i], u->nodes[i]);
}

void carry_out_launch(call *c, user_launch *u, kn_future **done) {
    kn_device *device = u->device;
    fault_set *faults = NULL;
    begin_writes(device, u->array_count, u->written);
    const bool is_queued = build_for_launch(c, u) && !launch_is_recorded(u);
    if (is_queued) faults = write_in_place(c, u);
    else if (c->status == KN_OK) write_as_node(c, u);
    device->uses_host_memory &= c->status != KN_OK; /* the caller waits, or knows that the work goes on */
    if (is_queued && done && c->status == KN_OK) *done = future_of_launch(device, faults);
    end_writes(device, u->array_count, u->written);
    if (is_queued && !done && c->status == KN_OK && call_check(c, device_finish(device)))
        call_check(c, fault_set_check(faults));
    fault_set_release(faults);
}
