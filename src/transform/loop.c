/* Making a loop's node. */
#include "transform/loop.h"

#include "base/util.h"

#include <math.h>
#include <string.h>

/* Reverse mode may keep every step's state if that takes no more than this. */
enum { UNSPLIT_BYTES = 16 << 20 };

node *row_of(call *c, node *rows, int64_t which) {
    return without_unit_axes(c, sliced(c, rows, 0, which, 1, 1), 1);
}

static void build(call *c, const application *a, node **results) {
    run_loop(c, plan_of(a), body_of(a), a->operands, results);
}

static void sketch(call *c, const application *a, node **results) {
    for (int i = 0; i < a->result_count; i++) {
        node *each = function_result(body_of(a), i);
        node *all = i < plan_of(a)->state_count ? NULL : with_batch_axis(c, each, NULL, plan_of(a)->steps);
        results[i] = all ? call_hold(c, node_blank(all->device, all->dtype, &all->shape)) : each;
    }
}

static const operation loop = {
    "loop", build, sketch, loop_forward, loop_backward, loop_batch, functions_are_same};

static int count_operands(const loop_plan *plan, const closure *body) {
    return plan->state_count + plan->row_count + body->captured_count;
}

static bool deferred_loop(call *c, const loop_plan *plan, const closure *body, node *const *operands,
                          node **results) {
    const int64_t size =
        plan->has_condition ? INT64_MAX : saturating_product(plan->steps, body->function->size);
    return defer(c,
                 &(application){&loop, count_operands(plan, body), plan->state_count + plan->output_count,
                                operands, plan, sizeof *plan, &body->function->attachment,
                                .extra_size = min_i64(size, SHAPE_MAX_ELEMENTS)},
                 results);
}

/* Reverse mode keeps each segment's first state, and then all of one segment's. */
static int64_t segment_length(const loop_plan *plan, node *const *states) {
    double bytes = 0;
    for (int i = 0; i < plan->state_count; i++) bytes += (double)node_bytes(states[i]);
    if (plan->is_segment || plan->has_condition || !tracers_running(FOR_DERIVATIVES) || !bytes)
        return plan->steps;
    return min_i64(
        round_up((int64_t)fmax(ceil(sqrt((double)plan->steps)), UNSPLIT_BYTES / bytes), STEPS_IN_PROGRAM),
        plan->steps);
}

static bool in_segments(call *c, const loop_plan *plan, const closure *body, node **operands, int64_t length,
                        node **results) {
    const int count = (int)divide_up(plan->steps, length), states = plan->state_count;
    node **rows = CALL_ALLOCATE(c, plan->row_count, node *),
         **parts = CALL_ALLOCATE(c, (size_t)count * plan->output_count, node *);
    if (!parts) return false;
    memcpy(rows, operands + states, (size_t)plan->row_count * sizeof(node *));
    for (int turn = 0; turn < count; turn++) {
        const int which = plan->is_reversed ? count - 1 - turn : turn;
        loop_plan own = *plan;
        own.is_segment = true, own.first += which * length,
        own.steps = min_i64(length, plan->steps - which * length);
        for (int i = 0; i < plan->row_count; i++)
            operands[states + i] = sliced(c, rows[i], 0, which * length, own.steps, 1);
        if (!deferred_loop(c, &own, body, operands, results)) return false;
        memcpy(operands, results, (size_t)states * sizeof(node *));
        for (int i = 0; i < plan->output_count; i++) parts[(size_t)i * count + which] = results[states + i];
    }
    for (int i = 0; i < plan->output_count; i++)
        results[states + i] = concatenated(c, count, parts + (size_t)i * count, 0);
    return c->status == KN_OK;
}

/* Reverse mode needs the number of steps, so a loop with a condition is first run to count them. */
static void count_steps(call *c, loop_plan *plan, const closure *body, node *const *operands) {
    const int count = count_operands(plan, body);
    node **values = CALL_ALLOCATE(c, count + plan->state_count, node *);
    if (!values) return;
    memcpy(values, operands, (size_t)count * sizeof(node *));
    if (!make_ordinary(c, count, values, true)) return;
    tracer *suspended = tracers_suspend();
    plan->steps = run_loop(c, plan, body->function, values, values + count), plan->has_condition = false;
    tracers_resume(suspended);
    tracers_note_read();
}

bool looped(call *c, loop_plan plan, const closure *body, node *const *given, node **results) {
    node **operands = c->status == KN_OK ? CALL_ALLOCATE(c, count_operands(&plan, body), node *) : NULL;
    if (!operands) return false;
    int taints = 0;
    for (int i = 0, own = plan.state_count + plan.row_count; i < own + body->captured_count; i++)
        taints |= (operands[i] = i < own ? given[i] : body->captured[i - own])->taints;
    if (!body->function->key_use_count) plan.key = 0;
    if (!is_tracing() && !(taints & READS_ARGUMENT))
        return run_loop(c, &plan, body->function, operands, results), c->status == KN_OK;
    if (plan.has_condition && tracers_running(FOR_DERIVATIVES) && !(taints & READS_UNKNOWN))
        count_steps(c, &plan, body, operands);
    const int64_t length = segment_length(&plan, operands);
    return length < plan.steps ? in_segments(c, &plan, body, operands, length, results)
                               : deferred_loop(c, &plan, body, operands, results);
}

bool traced_loop_body(call *c, kn_device *device, const loop_plan *plan, node *const *operands,
                      body_builder *builder, const void *context, closure *out) {
    const int count = plan->state_count + plan->row_count;
    node **examples = CALL_ALLOCATE(c, count, node *);
    for (int i = 0; examples && i < count && c->status == KN_OK; i++) {
        const node *x = operands[i];
        const shape row = i < plan->state_count ? x->shape : shape_without(&x->shape, 0);
        examples[i] = call_hold(c, node_blank(x->device, x->dtype, &row));
        if (examples[i]) examples[i]->is_weak = x->is_weak;
    }
    return c->status == KN_OK && traced_body(c, builder, context, device, count, examples,
                                             plan->state_count + plan->output_count, out);
}

bool looped_over(call *c, kn_device *device, loop_plan plan, node *const *operands, body_builder *builder,
                 const void *context, node **results) {
    closure body;
    return traced_loop_body(c, device, &plan, operands, builder, context, &body) &&
           looped(c, plan, &body, operands, results);
}
