/* The checked mode. The kernel is rehearsed on copies, with its blocks and thread loops running forwards and
 * then backwards; it must break no rule, and give the same both times. */
#include "user/kernel.h"

#include "exec/read.h"
#include "ops/build.h"

/* Of the largest finite element: how far sums of floats may differ when they are made in another order. In
 * bfloat16 that may be a whole step. */
static double atomic_rounding(kn_dtype dtype) { return dtype == KN_BFLOAT16 ? 1e-2 : 1e-3; }

static check_report rehearse(call *c, user_launch *u, check_order order) {
    check_report report = {0};
    u->geometry.check = order;
    /* A faulty kernel may write even to what it should only read. */
    for (int i = 0; i < u->array_count; i++)
        if (!u->written[i]) u->nodes[i] = in_own_memory(c, u->nodes[i]);
    if (add_launch_to_graph(c, u) && call_check(c, read_to_host(u->nodes[u->array_count], &report)) &&
        *report.message)
        call_record_failure(c, KN_ERROR_VALUE, "%s", report.message);
    return report;
}

static bool differ(call *c, node *a, node *b, bool may_round) {
    if (!a || !b || !a->size) return false;
    a = flattened(c, a), b = flattened(c, b);
    node *is_nan = binary(c, OP_logical_and, binary(c, OP_not_equal, a, a), binary(c, OP_not_equal, b, b));
    node *agrees = binary(c, OP_logical_or, binary(c, OP_equal, a, b), is_nan);
    if (may_round && a && !dtype_is_exact(a->dtype)) {
        node *sizes = choose(c, unary(c, OP_isfinite, a), unary(c, OP_abs, a), weak_int(c, 0));
        node *slack = binary(c, OP_multiply, reduced(c, sizes, OP_maximum, 1, false),
                             weak_float(c, atomic_rounding(a->dtype)));
        agrees = binary(c, OP_logical_or, agrees,
                        binary(c, OP_less_equal, unary(c, OP_abs, binary(c, OP_subtract, a, b)), slack));
    }
    return !integer_value(c, reduced(c, agrees, OP_multiply, 1, false));
}

static void compare_orders(call *c, const user_launch *u) {
    user_launch forwards = *u, backwards = *u;
    const bool may_round = rehearse(c, &forwards, CHECKED_FORWARDS).has_float_atomics;
    rehearse(c, &backwards, CHECKED_BACKWARDS);
    const kernel_parameter *p = u->kernel->signature.parameters;
    for (int i = 0; i < u->array_count && c->status == KN_OK; i++, p++) {
        while (!p->is_array) p++;
        if (p->is_written && differ(c, forwards.nodes[i], backwards.nodes[i], may_round))
            call_record_failure(
                c, KN_ERROR_VALUE,
                "what it writes to %s depends on the order of a thread loop, or of the blocks", p->name);
    }
}

void check_user_launch(call *c, const user_launch *u) {
    BEGIN_NESTED_CALL(step, c);
    user_launch given = *u;
    bool is_traced = false; /* then there are no values to rehearse on */
    for (int i = 0; i < u->array_count; i++) {
        if (u->written[i]) given.nodes[i] = call_operand(step, u->written[i]);
        is_traced |= given.nodes[i] && given.nodes[i]->taints & IS_TRACED;
    }
    device_lock(u->device);
    build_for_launch(step, u);
    device_unlock(u->device);
    if (!is_traced) compare_orders(step, &given);
    c->status = call_end(step);
}
