/* A loop's derivative, or its batch, is another loop, whose body is that transform of its own. */
#include "transform/loop.h"

#include "transform/rules.h"

#include <string.h>

/* A loop, and what a transform has for its operands or its results. */
typedef struct transformation {
    const application *loop;
    int states, rows, outputs, parameters;
    bool *takes_part; /* for each parameter; a state does if it comes to depend on any that does */
    bool *is_reached; /* for each result */
    node *const *given;
    const bool *is_saved;
    int64_t size;
} transformation;

static bool begin(call *c, const application *a, bool by_floats, node *const *given, const bool *flags,
                  transformation *t) {
    const loop_plan *plan = plan_of(a);
    *t = (transformation){a,
                          plan->state_count,
                          plan->row_count,
                          plan->output_count,
                          a->operand_count,
                          CALL_ALLOCATE(c, a->operand_count, bool),
                          CALL_ALLOCATE(c, a->result_count, bool),
                          given,
                          NULL,
                          0};
    for (int i = 0; i < t->parameters && c->status == KN_OK; i++)
        t->takes_part[i] = flags ? flags[i] : given[i] != NULL;
    for (bool has_grown = true; has_grown && c->status == KN_OK &&
                                function_spread(c, body_of(a), t->takes_part, by_floats, t->is_reached);) {
        has_grown = false;
        for (int i = 0; i < t->states; i++)
            has_grown |= t->is_reached[i] && !t->takes_part[i], t->takes_part[i] |= t->is_reached[i];
    }
    return c->status == KN_OK;
}

static kn_device *device_of(const transformation *t) { return t->loop->results[0]->device; }

/* A list that is filled, or read, from the front. */
#define PUSH(list, x) (*(list)++ = (x))
#define POP(list) (*(list)++)

/* The old body within a new one. Its parameters are the given states and rows, and the loop's own operands.
 */
typedef struct inlined_body {
    node **parameters, **results;
    node **of_parameters, **of_results; /* zeroed room for tangents, or whatever the transform has */
} inlined_body;

static bool make_room(call *c, const transformation *t, inlined_body *b) {
    *b = (inlined_body){
        CALL_ALLOCATE(c, t->parameters, node *), CALL_ALLOCATE(c, t->states + t->outputs, node *),
        CALL_ALLOCATE(c, t->parameters, node *), CALL_ALLOCATE(c, t->states + t->outputs, node *)};
    for (int i = t->states + t->rows; i < t->parameters && c->status == KN_OK; i++)
        b->parameters[i] = as_argument(c, t->loop->operands[i]);
    return c->status == KN_OK;
}

static bool inline_body(call *c, const transformation *t, const inlined_body *b, uint64_t key) {
    return c->status == KN_OK && function_apply(c, body_of(t->loop), b->parameters, key, b->results);
}

/* Forward mode carries the states' tangents, and then the states. */

static void forward_body(call *c, const void *context, node *const *arguments, uint64_t key, node **results) {
    const transformation *t = context;
    inlined_body b;
    if (!make_room(c, t, &b)) return;
    for (int i = 0; i < t->states; i++) b.of_parameters[i] = t->takes_part[i] ? POP(arguments) : NULL;
    for (int i = 0; i < t->states + t->rows; i++) b.parameters[i] = POP(arguments);
    for (int i = t->states; i < t->parameters; i++)
        b.of_parameters[i] = t->given[i] && i < t->states + t->rows ? POP(arguments) : t->given[i];
    if (!inline_body(c, t, &b, key) || !push_forward(c, t->parameters, b.parameters, b.of_parameters,
                                                     t->states + t->outputs, b.results, b.of_results))
        return;
    for (int i = 0; i < t->states; i++)
        if (t->takes_part[i]) PUSH(results, or_zeros(c, b.of_results[i], b.results[i]));
    for (int i = 0; i < t->states; i++) PUSH(results, b.results[i]);
    for (int i = t->states; i < t->states + t->outputs; i++)
        if (t->is_reached[i]) PUSH(results, or_zeros(c, b.of_results[i], b.results[i]));
}

void loop_forward(call *c, const application *a, node *const *tangents, node **of_results) {
    transformation t;
    node **operands = CALL_ALLOCATE(c, 2 * a->operand_count, node *),
         **results = CALL_ALLOCATE(c, 2 * a->result_count, node *), **end = operands;
    if (!begin(c, a, true, tangents, NULL, &t)) return;
    loop_plan plan = *plan_of(a);
    for (int i = 0; i < t.states; i++)
        if (t.takes_part[i]) PUSH(end, or_zeros(c, tangents[i], a->operands[i])), plan.state_count++;
    for (int i = 0; i < t.states + t.rows; i++) PUSH(end, a->operands[i]);
    for (int i = t.states; i < t.states + t.rows; i++)
        if (tangents[i]) PUSH(end, tangents[i]), plan.row_count++;
    for (int i = t.states; i < a->result_count; i++) plan.output_count -= !t.is_reached[i];
    if (!looped_over(c, device_of(&t), plan, operands, forward_body, &t, results)) return;
    for (int i = 0; i < t.states; i++) of_results[i] = t.takes_part[i] ? POP(results) : NULL;
    results += t.states;
    for (int i = t.states; i < a->result_count; i++) of_results[i] = t.is_reached[i] ? POP(results) : NULL;
}

/* Reverse mode goes through the rows the other way. It carries the states' cotangents and the sums for what
 * was captured. Its rows are each step's states, the loop's own rows, and the outputs' cotangents. */

static void backward_body(call *c, const void *context, node *const *arguments, uint64_t key,
                          node **results) {
    const transformation *t = context;
    const int own = t->states + t->rows;
    inlined_body b;
    if (!make_room(c, t, &b)) return;
    for (int i = 0; i < t->states; i++) b.of_results[i] = t->takes_part[i] ? POP(arguments) : NULL;
    node *const *sums = arguments;
    for (int i = own; i < t->parameters; i++) arguments += t->takes_part[i];
    for (int i = 0; i < own; i++) b.parameters[i] = POP(arguments);
    for (int i = t->states; i < t->states + t->outputs; i++)
        b.of_results[i] = t->given[i] ? POP(arguments) : NULL;
    node **wanted = CALL_ALLOCATE(c, t->parameters, node *), **end = wanted;
    if (!inline_body(c, t, &b, key)) return;
    for (int i = 0; i < t->parameters; i++)
        if (t->takes_part[i]) PUSH(end, b.parameters[i]);
    node **shares = b.of_parameters;
    if (!pull_back(c, (int)(end - wanted), wanted, t->states + t->outputs, b.results, b.of_results, shares))
        return;
    int carried = 0;
    for (int i = 0; i < t->parameters; i++) carried += t->takes_part[i] && (i < t->states || i >= own);
    node **row_results = results + carried;
    for (int i = 0; i < t->parameters; i++) {
        if (!t->takes_part[i]) continue;
        if (i >= own) PUSH(results, plus(c, POP(sums), POP(shares)));
        else if (i >= t->states) PUSH(row_results, or_zeros(c, POP(shares), b.parameters[i]));
        else PUSH(results, or_zeros(c, POP(shares), b.parameters[i]));
    }
}

static void saving_body(call *c, const void *context, node *const *arguments, uint64_t key, node **results) {
    const transformation *t = context;
    inlined_body b;
    if (!make_room(c, t, &b)) return;
    memcpy(b.parameters, arguments, (size_t)(t->states + t->rows) * sizeof(node *));
    if (!inline_body(c, t, &b, key)) return;
    for (int i = 0; i < t->states; i++) PUSH(results, b.results[i]);
    for (int i = 0; i < t->states; i++)
        if (t->is_saved[i]) PUSH(results, arguments[i]);
}

/* Runs the loop again for the states that the reverse body reads, which are its parameters from `first` on.
 */
static void save_states(call *c, transformation t, const function *reverse, int first, node **operands) {
    bool *is_saved = CALL_ALLOCATE(c, t.states, bool);
    node **results = CALL_ALLOCATE(c, 2 * t.states, node *);
    loop_plan plan = *plan_of(t.loop);
    plan.output_count = 0, plan.is_segment = true, t.is_saved = is_saved;
    for (int i = 0; results && i < t.states; i++)
        plan.output_count += is_saved[i] = reverse->graph.members[first + i].uses;
    if (!plan.output_count ||
        !looped_over(c, device_of(&t), plan, t.loop->operands, saving_body, &t, results))
        return;
    results += t.states;
    for (int i = 0; i < t.states; i++)
        if (is_saved[i]) operands[first + i] = POP(results);
}

static bool is_computed(const node *x) {
    while (x->taints & READS_ARGUMENT && x->input_count == 1 &&
           (node_is_view(x) || x->primitive == &argument_primitive))
        x = x->inputs[0];
    return x->taints & READS_ARGUMENT && x->input_count;
}

/* The compiler merges equal work, and so would keep what is meant to be computed again. */
static application set_apart(call *c, const application *a) {
    application apart = *a;
    node **operands = CALL_ALLOCATE(c, a->operand_count, node *);
    for (int i = 0; operands && i < a->operand_count; i++) {
        const bool starts_work = i < plan_of(a)->state_count || plan_of(a)->steps == 1;
        operands[i] = plan_of(a)->is_segment && starts_work && is_computed(a->operands[i])
                          ? detached(c, a->operands[i])
                          : a->operands[i];
    }
    apart.operands = operands;
    return apart;
}

void loop_backward(call *c, const application *given, node *const *cotangents, const bool *is_wanted,
                   node **of_operands) {
    if (plan_of(given)->has_condition)
        call_record_failure(
            c, KN_ERROR_VALUE,
            "loop_while has no reverse mode under vmap, where its number of steps is not known");
    const application apart = set_apart(c, given), *a = &apart;
    transformation t;
    node **operands = CALL_ALLOCATE(c, 2 * a->operand_count + a->result_count, node *),
         **results = CALL_ALLOCATE(c, a->operand_count, node *), **end = operands;
    if (!a->operands || !begin(c, a, true, cotangents, is_wanted, &t)) return;
    const int own = t.states + t.rows;
    loop_plan plan = *plan_of(a);
    for (int i = 0; i < t.parameters; i++)
        if (t.takes_part[i] && (i < t.states || i >= own))
            PUSH(end, or_zeros(c, i < t.states ? cotangents[i] : NULL, a->operands[i]));
    plan.state_count = (int)(end - operands), plan.output_count = 0, plan.is_reversed = !plan.is_reversed;
    for (int i = 0; i < t.states; i++)
        PUSH(end, zeros_like(c, with_batch_axis(c, a->operands[i], NULL, plan.steps)));
    for (int i = t.states; i < own; i++) PUSH(end, a->operands[i]), plan.output_count += t.takes_part[i];
    for (int i = t.states; i < a->result_count; i++)
        if (cotangents[i]) PUSH(end, cotangents[i]);
    plan.row_count = (int)(end - operands) - plan.state_count, plan.is_segment = true;
    closure reverse;
    if (!traced_loop_body(c, device_of(&t), &plan, operands, backward_body, &t, &reverse)) return;
    save_states(c, t, reverse.function, plan.state_count, operands);
    if (!looped(c, plan, &reverse, operands, results)) return;
    node **row_results = results + plan.state_count;
    for (int i = 0; i < t.parameters; i++)
        if (t.takes_part[i]) of_operands[i] = i >= t.states && i < own ? POP(row_results) : POP(results);
}

/* A batch has its axis after that of the rows. If its members stop at different steps, those that have
 * stopped keep their states, and it carries one more condition: whether any goes on. */

static bool stops_unevenly(const transformation *t) {
    return plan_of(t->loop)->has_condition && t->takes_part[t->states - 1];
}

static node *where_going_on(call *c, node *flags, node *next, node *state) {
    return next ? choose(c, with_unit_axes(c, flags, (1U << next->shape.ndim) - 2), next, state) : NULL;
}

static void batch_body(call *c, const void *context, node *const *arguments, uint64_t key, node **results) {
    const transformation *t = context;
    inlined_body b;
    if (!make_room(c, t, &b)) return;
    for (int i = 0; i < t->parameters; i++) {
        const bool is_own = i < t->states + t->rows;
        if (t->takes_part[i]) b.of_parameters[i] = is_own ? arguments[i] : t->given[i];
        if (is_own)
            b.parameters[i] =
                t->takes_part[i] ? call_hold(c, node_argument(function_parameter(body_of(t->loop), i), false))
                                 : arguments[i];
    }
    if (!inline_body(c, t, &b, key) || !vectorise(c, t->parameters, b.parameters, b.of_parameters, t->size,
                                                  t->states + t->outputs, b.results, b.of_results))
        return;
    for (int i = 0; i < t->states + t->outputs; i++) {
        const bool is_batched = i < t->states ? t->takes_part[i] : t->is_reached[i];
        results[i] = is_batched ? with_batch_axis(c, b.results[i], b.of_results[i], t->size) : b.results[i];
        if (stops_unevenly(t))
            results[i] = where_going_on(c, arguments[t->states - 1], results[i], arguments[i]);
    }
    if (stops_unevenly(t)) results[t->states] = reduced(c, results[t->states - 1], OP_add, 1, false);
}

void loop_batch(call *c, const application *a, node *const *batched, int64_t size, node **results) {
    transformation t;
    node **operands = CALL_ALLOCATE(c, a->operand_count + 1, node *),
         **own = CALL_ALLOCATE(c, a->result_count + 1, node *);
    if (!begin(c, a, false, batched, NULL, &t)) return;
    t.size = size;
    loop_plan plan = *plan_of(a);
    for (int i = 0; i < t.states; i++) {
        t.takes_part[i] |= stops_unevenly(&t);
        operands[i] = t.takes_part[i] ? with_batch_axis(c, a->operands[i], batched[i], size) : a->operands[i];
    }
    for (int i = t.states; i < t.states + t.rows; i++)
        operands[i] = batched[i] ? axis_moved(c, batched[i], 0, 1) : a->operands[i];
    if (stops_unevenly(&t))
        operands[plan.state_count++] = reduced(c, operands[t.states - 1], OP_add, 1, false);
    if (!looped_over(c, device_of(&t), plan, operands, batch_body, &t, own)) return;
    for (int i = 0; i < a->result_count; i++) {
        if (i < t.states ? !t.takes_part[i] : !t.is_reached[i])
            results[i] = with_batch_axis(c, own[i], NULL, size);
        else results[i] = i < t.states ? own[i] : axis_moved(c, own[i], 0, 1);
    }
}
