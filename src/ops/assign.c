/* Writing to arrays. */
#include "ops/assign.h"

#include "base/util.h"
#include "exec/evaluate.h"
#include "exec/immediate.h"
#include "exec/unasked.h"
#include "exec/write.h"
#include "function/substitute.h"
#include "graph/layout.h"
#include "graph/recorder.h"
#include "runtime/device.h"

enum { LONGEST_CHAIN = 8 }; /* of small writes that are pending on one array */

/* The views that lead from an array to the part that is written. */
typedef struct path {
    int count;
    struct {
        bool is_reshape;
        shape shape;
        view view;
    } steps[32];
} path;

bool call_in_memory(call *c, kn_array *x) {
    if (!x || x->status != KN_OK) return call_operand(c, x);
    if (!x->device) return REFUSE(c, KN_ERROR_VALUE, "a weak scalar has no memory; give it a device first");
    if (x->is_traced) { /* what a finished trace left in it becomes ordinary */
        BEGIN_NESTED_CALL(step, c);
        call_operand(step, x);
        c->status = call_end(step);
    }
    return c->status == KN_OK;
}

bool call_writable(call *c, kn_array *x) {
    if (call_in_memory(c, x) && x->writes == WRITE_REFUSED)
        call_record_failure(c, KN_ERROR_VALUE, "the array is read-only");
    return c->status == KN_OK && call_check(c, recorder_allows_writing(x));
}

node *with_own_memory(call *c, kn_array *x, node *value) {
    node *own = c->status == KN_OK ? make_writable(x, value) : NULL;
    return c->status == KN_OK ? call_hold(c, own ? node_retain(own) : NULL) : NULL;
}

node *untraced_if_shared(call *c, node *value, const kn_array *x) {
    if (!value || !(value->taints & READS_ARGUMENT) || x->writes != WRITE_THROUGH) return value;
    device_lock(x->device);
    const bool is_shared = writes_through(x);
    device_unlock(x->device);
    return is_shared ? value_to_give_away(c, value, "through memory that is wrapped or lent") : value;
}

node *fitted(call *c, node *value, const kn_array *x, const shape *s) {
    node *n = untraced_if_shared(c, converted_on(c, storable(c, value, x->dtype), x->dtype, x->device), x);
    if (!n) return NULL;
    /* An array's new value may stay pending, and fail when it is read, if nothing of the old one remains. */
    if (shape_size(s) != shape_size(&x->shape) || x->writes == WRITE_THROUGH) settle_checks(c, n);
    int extra = 0;
    while (n->shape.ndim - extra > s->ndim && n->shape.extents[extra] == 1) extra++;
    return broadcast(c, without_unit_axes(c, n, (1U << extra) - 1), s);
}

/* In the order of their addresses, two writers cannot deadlock. */
void begin_writes(kn_device *device, int count, kn_array *const *arrays) {
    for (uintptr_t last = 0;;) {
        kn_array *next = NULL;
        for (int i = 0; i < count; i++)
            if ((uintptr_t)arrays[i] > last && (!next || (uintptr_t)arrays[i] < (uintptr_t)next))
                next = arrays[i];
        if (!next) break;
        spin_lock(&next->is_being_written);
        last = (uintptr_t)next;
    }
    device_lock(device);
}

void end_writes(kn_device *device, int count, kn_array *const *arrays) {
    for (int i = 0; i < count; i++)
        if (arrays[i]) spin_unlock(&arrays[i]->is_being_written);
    device_unlock(device);
}

void finish_write(call *c, kn_array *x) {
    fault_set *faults = NULL;
    if (writes_through(x) && device_is_host(x->device)) { /* its owner may never read it through Kiln */
        faults = x->node->buffer->faults;
        x->node->buffer->faults = NULL;
    }
    end_writes(x->device, 1, &x);
    if (c->status == KN_OK) call_check(c, fault_set_check(faults));
    fault_set_release(faults);
}

static bool is_identity(const shape *whole, const shape *s, const view *v) {
    bool same = shape_equal(whole, s);
    for (int d = 0; d < whole->ndim; d++)
        same &= whole->extents[d] == 1 || (v->follows[d] == d && v->step[d] == 1);
    return same;
}

/* Whether the box hugs an edge along some axis and is long along the others, as a boundary condition does. */
static bool is_boundary(const shape *whole, const shape *s, const view *v) {
    enum { WIDEST = 4 };
    bool hugs = false;
    for (int d = 0; d < whole->ndim; d++) {
        const int64_t extent = v->follows[d] < 0 ? 1 : s->extents[v->follows[d]], room = whole->extents[d];
        if (extent < room / 2 && v->start[d] + extent > WIDEST && v->start[d] < room - WIDEST) return false;
        hugs |= extent < room / 2;
    }
    return hugs;
}

/* Whether this thread has lately asked about the same box, as it would about a simulation's source. */
static bool recurs(const shape *whole, const shape *s, const view *v) {
    static _Thread_local uint64_t recent[LONGEST_CHAIN];
    static _Thread_local unsigned next;
    uint64_t hash = (uint64_t)shape_size(s);
    for (int d = 0; d < whole->ndim; d++)
        hash = hash_word(hash_word(hash, (uint64_t)whole->extents[d]), (uint64_t)v->start[d]);
    for (int i = 0; i < LENGTH(recent); i++)
        if (recent[i] == hash) return true;
    recent[next++ % LENGTH(recent)] = hash;
    return false;
}

static bool covers_most(const node *whole, const node *value) {
    return value->size >= divide_up(whole->size, 2);
}

/* A write to most of an array is left pending, to fuse with its value and with the boundary conditions and
 * sources that follow it. Any other would gain little, and is likely to go to another place each time. */
static bool is_left_pending(const kn_array *x, const path *p, const node *value) {
    const shape *s = &p->steps->shape;
    if (p->count != 1 || p->steps->is_reshape || (x->node->taints | value->taints) & READS_SHARED_MEMORY ||
        writes_through(x) || !view_is_box(&x->shape, s, &p->steps->view))
        return false;
    if (covers_most(x->node, value)) return true;
    int chain = 0;
    for (const node *n = x->node;
         n->primitive == &update_primitive && !covers_most(n, n->inputs[1]) && chain < LONGEST_CHAIN;
         n = n->inputs[0])
        chain++;
    if (node_is_leaf(x->node) || chain == LONGEST_CHAIN) return false;
    return is_boundary(&x->shape, s, &p->steps->view) || (x->node->taints | value->taints) & IS_TRACED ||
           (x->node->size >= SMALL_WORK && recurs(&x->shape, s, &p->steps->view));
}

static void replace_value(kn_array *x, node *value) {
    if (!value) return;
    compute_if_small_locked(value);
    array_replace_node(x, value);
    if (value->depth >= DEPTH_TO_ADVANCE) catch_up(value);
}

static node *along_path(call *c, node *whole, const path *p) {
    for (int i = p->count - 1; i >= 0; i--)
        whole = p->steps[i].is_reshape ? reshaped(c, whole, &p->steps[i].shape)
                                       : viewed(c, whole, &p->steps[i].shape, &p->steps[i].view);
    return whole;
}

static node *blank_like(call *c, const kn_array *x) {
    return call_hold(c, node_blank(x->device, x->dtype, &x->shape));
}

static void write_along(call *c, kn_array *x, const path *p, node *value) {
    if (value->size == 0) return;
    if (p->count == 0 && !writes_through(x)) {
        replace_value(x, shows_shared_memory(value) ? call_hold(c, evaluate_copy(value))
                         : value->is_weak           ? detached(c, value)
                                                    : value);
    } else if (is_left_pending(x, p, value)) {
        replace_value(x, call_hold(c, node_update(x->node, value, &p->steps->view)));
    } else if ((x->node->taints | value->taints) & IS_TRACED) {
        node *place = along_path(c, blank_like(c, x), p);
        if (place) replace_value(x, call_hold(c, node_scatter(x->node, value, place, OP_where)));
    } else {
        node *place = along_path(c, with_own_memory(c, x, value), p);
        if (place) call_check(c, evaluate_into(place, value, OP_where));
    }
}

void write_slice(call *c, kn_array *x, const selection *chosen, node *value) {
    path p;
    p.count = !is_identity(&x->shape, &chosen->shape, &chosen->view);
    p.steps[0].is_reshape = false, p.steps[0].shape = chosen->shape, p.steps[0].view = chosen->view;
    if (value) write_along(c, x, &p, value);
}

void assign_slice(call *c, kn_array *x, const selection *chosen, node *value) {
    node *n = fitted(c, value, x, &chosen->shape);
    if (!n) return;
    begin_write(x);
    write_slice(c, x, chosen, n);
    finish_write(c, x);
}

kn_status kn_assign(kn_array *x, int count, const kn_subscript *subscripts, kn_array *value) {
    BEGIN_CALL(NULL, "assign");
    selection chosen;
    if (!call_writable(c, x) || !select_by(c, &x->shape, x->device, count, subscripts, &chosen))
        return call_end(c);
    node *n = call_operand(c, value);
    int after = 0;
    const bool is_same_for_each_pick = n && sole_mask(&chosen, &after) && n->shape.ndim <= after;
    if (!chosen.picked_axes) assign_slice(c, x, &chosen, n);
    else if (!(is_same_for_each_pick && assign_by_choice(c, x, &chosen, n)) && search_masks(c, &chosen))
        scatter_to(c, x, &chosen, n, OP_where);
    return call_end(c);
}

static bool repeats_elements(const node *n) {
    uint32_t followed = 0;
    for (int d = 0; d < n->inputs[0]->shape.ndim; d++)
        followed |= n->view.follows[d] < 0 ? 0 : 1U << n->view.follows[d];
    for (int d = 0; d < n->shape.ndim; d++)
        if (n->shape.extents[d] > 1 && !(followed >> d & 1)) return n->size > 0;
    return false;
}

static bool trace_path(call *c, const node *whole, const node *n, path *p) {
    for (p->count = 0; n != whole; n = n->inputs[0], p->count++) {
        if (!node_is_view(n))
            return REFUSE(c, KN_ERROR_VALUE,
                          "the view was not made from the array's present value, or has been evaluated");
        if (n->primitive == &view_primitive && repeats_elements(n))
            return REFUSE(c, KN_ERROR_VALUE, "a broadcast view cannot be written to");
        if (p->count == LENGTH(p->steps))
            return REFUSE(c, KN_ERROR_VALUE, "more than %d views lie between the two", LENGTH(p->steps));
        const bool is_reshape = n->primitive == &reshape_primitive;
        p->steps[p->count].is_reshape = is_reshape, p->steps[p->count].shape = n->shape;
        if (!is_reshape) p->steps[p->count].view = n->view;
    }
    return true;
}

kn_status kn_assign_view(kn_array *x, kn_array *part, kn_array *value) {
    BEGIN_CALL(NULL, "assign");
    if (!call_writable(c, x)) return call_end(c);
    const node *shown = converted_on(c, call_operand(c, part), x->dtype, x->device);
    if (!shown) return call_end(c);
    /* The value may be one of the views, and fitting it may evaluate it. */
    path p;
    device_lock(x->device);
    const bool is_found = trace_path(c, x->node, shown, &p);
    device_unlock(x->device);
    node *n = is_found ? fitted(c, call_operand(c, value), x, &shown->shape) : NULL;
    if (!n) return call_end(c);
    begin_write(x);
    write_along(c, x, &p, n);
    finish_write(c, x);
    return call_end(c);
}
