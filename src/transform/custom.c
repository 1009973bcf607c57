/* What the user says of how a derivative is taken: by a rule of their own, or from a checkpoint. */
#include "transform/traced_call.h"

#include "transform/loop.h"
#include "transform/rules.h"

#include <string.h>

/* A checkpoint is a segment of one step, with no state. Its body captures whatever it uses. */
kn_status kn_checkpoint(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                        int output_count, kn_array **outputs, const kn_function_options *options) {
    BEGIN_CALL(scope, "checkpoint");
    traced_call t;
    result_list list = {call_list(c, output_count, outputs) ? output_count : 0, NULL, outputs};
    const bool is_differentiated = tracers_running(FOR_DERIVATIVES);
    if (traced_call_begin(c, &t, 0, count, arguments, options)) {
        body_tracer body;
        closure step;
        body_start(c, &body, t.options.device, NULL);
        if (call_function(c, &t, function, output_count))
            list = (result_list){t.output_count, t.outputs, outputs};
        const bool is_closed =
            is_differentiated && t.output_count && body_close(c, &body, t.output_count, t.outputs, &step);
        tracer_stop(&body.tracer), tracer_free(&body.tracer);
        if (is_closed &&
            looped(c, (loop_plan){.steps = 1, .output_count = t.output_count, .is_segment = true}, &step,
                   NULL, t.outputs))
            for (int i = 0; i < t.output_count; i++) t.outputs[i] = row_of(c, t.outputs[i], 0);
    }
    return traced_call_end(c, &t, 1, &list, false);
}

/* The operands are the arguments, the outputs as they were computed, and what the rule has captured. The
 * rule's parameters are the outputs, their cotangents, and the same. */

static int count_differentiable(const application *a) { return a->operand_count - a->constant_count; }

static void build(call *c, const application *a, node **results) {
    (void)c;
    memcpy(results, a->operands + count_differentiable(a), (size_t)a->result_count * sizeof(node *));
}

static node *const *captured_by(const application *a) {
    return a->operands + count_differentiable(a) + a->result_count;
}

static void backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands) {
    (void)is_wanted;
    const int outputs = a->result_count;
    node **values = CALL_ALLOCATE(c, body_of(a)->graph.leaf_count, node *);
    for (int i = 0; values && i < outputs; i++)
        values[i] = a->results[i], values[outputs + i] = or_zeros(c, cotangents[i], a->results[i]);
    for (int i = 2 * outputs; values && i < body_of(a)->graph.leaf_count; i++)
        values[i] = captured_by(a)[i - 2 * outputs];
    if (c->status == KN_OK) function_apply(c, body_of(a), values, 0, of_operands);
}

static void batch(call *c, const application *a, node *const *batched, int64_t size, node **results);

static const operation custom = {"custom_vjp", build, .backward = backward, .batch = batch,
                                 .is_same = functions_are_same};

/* `operands` has the arguments and the outputs, which the results replace. */
static void with_rule(call *c, int count, int output_count, node **operands, body_builder *rule,
                      const void *context) {
    node **outputs = operands + count, **examples = CALL_ALLOCATE(c, 2 * output_count, node *);
    for (int i = 0; examples && i < 2 * output_count; i++) examples[i] = outputs[i % output_count];
    closure body;
    if (!examples ||
        !traced_body(c, rule, context, outputs[0]->device, 2 * output_count, examples, count, &body))
        return;
    const int own = count + output_count;
    node **all = CALL_ALLOCATE(c, own + body.captured_count, node *);
    for (int i = 0; all && i < own + body.captured_count; i++)
        all[i] = i < own ? operands[i] : body.captured[i - own];
    perform(c,
            &(application){&custom, own + body.captured_count, output_count, all,
                           .attachment = &body.function->attachment,
                           .constant_count = output_count + body.captured_count},
            outputs);
}

/* The rule says nothing of any other array, so a derivative in one would be lost. */
static void require_no_other_path(call *c, int count, node *const *arguments, int output_count,
                                  node *const *outputs) {
    node **distinct = CALL_ALLOCATE(c, count, node *);
    int kept = 0;
    for (int i = 0, j = 0; distinct && i < count; i++, j = 0) {
        while (j < kept && distinct[j] != arguments[i]) j++;
        if (j == kept) distinct[kept++] = arguments[i];
    }
    if (carries_derivative(c, kept, distinct, output_count, outputs))
        call_record_failure(c, KN_ERROR_VALUE,
                            "the outputs of a custom rule's function depend on an array that is being "
                            "differentiated, and is not among the arguments");
}

typedef struct batched_rule {
    const application *application;
    node *const *batched;
    int64_t size;
} batched_rule;

static void build_batched_rule(call *c, const void *context, node *const *arguments, uint64_t key,
                               node **results) {
    const batched_rule *b = context;
    const application *a = b->application;
    const int own = 2 * a->result_count, parameters = body_of(a)->graph.leaf_count,
              count = count_differentiable(a);
    node **values = CALL_ALLOCATE(c, parameters, node *), **batched = CALL_ALLOCATE(c, parameters, node *),
         **each = CALL_ALLOCATE(c, count, node *);
    for (int i = 0; i < parameters && c->status == KN_OK; i++) {
        batched[i] = i < own ? arguments[i] : b->batched[count + a->result_count + i - own];
        values[i] = batched[i] ? call_hold(c, node_argument(function_parameter(body_of(a), i), false))
                               : as_argument(c, captured_by(a)[i - own]);
    }
    if (c->status == KN_OK && function_apply(c, body_of(a), values, key, each) &&
        vectorise(c, parameters, values, batched, b->size, count, each, results))
        for (int i = 0; i < count; i++) results[i] = with_batch_axis(c, each[i], results[i], b->size);
}

static void batch(call *c, const application *a, node *const *batched, int64_t size, node **results) {
    const int count = count_differentiable(a);
    node **operands = CALL_ALLOCATE(c, count + a->result_count, node *);
    for (int i = 0; operands && i < count + a->result_count; i++)
        operands[i] = batched[i] ? batched[i] : a->operands[i];
    if (operands) require_no_other_path(c, count, operands, a->result_count, operands + count);
    for (int i = 0; operands && i < count + a->result_count; i++)
        operands[i] = with_batch_axis(c, a->operands[i], batched[i], size);
    if (c->status != KN_OK) return;
    with_rule(c, count, a->result_count, operands, build_batched_rule, &(batched_rule){a, batched, size});
    memcpy(results, operands + count, (size_t)a->result_count * sizeof(node *));
}

typedef struct users_rule {
    callback callback;
    int count, output_count;
    node *const *arguments;
    kn_key key;
} users_rule;

static void build_users_rule(call *c, const void *context, node *const *stand_ins, uint64_t key,
                             node **results) {
    (void)key;
    const users_rule *rule = context;
    const int total = rule->count + 2 * rule->output_count;
    node **inputs = CALL_ALLOCATE(c, total, node *);
    for (int i = 0; inputs && i < total; i++)
        inputs[i] = i < rule->count ? rule->arguments[i] : stand_ins[i - rule->count];
    if (!inputs || call_back(c, &rule->callback, total, inputs, false, rule->key, results) < 0) return;
    for (int i = 0; i < rule->count && c->status == KN_OK; i++) {
        const node *x = rule->arguments[i];
        if (results[i] && !results[i]->is_weak && !shape_equal(&results[i]->shape, &x->shape))
            call_record_failure(c, KN_ERROR_VALUE,
                                "the rule gives shape %s for argument %d, whose shape is %s",
                                SHAPE_TEXT(&results[i]->shape), i, SHAPE_TEXT(&x->shape));
        results[i] = or_zeros(c, summed_like(c, results[i], x), x);
    }
}

kn_status kn_custom_vjp(kn_scope *scope, kn_step *rule, int count, kn_array *const *arguments,
                        int output_count, kn_array **outputs, const kn_function_options *options) {
    BEGIN_CALL(scope, "custom_vjp");
    kn_function_options o = {0};
    const int given = call_list(c, output_count, outputs) ? output_count : 0;
    call_options(c, options, &o, sizeof o);
    node **inputs = call_arguments(c, count, arguments, &o.device),
         **values = call_arguments(c, output_count, outputs, &o.device);
    node **operands = CALL_ALLOCATE(c, c->status == KN_OK ? count + output_count : 0, node *);
    if (operands && output_count && tracers_running(FOR_DERIVATIVES)) {
        require_no_other_path(c, count, inputs, output_count, values);
        memcpy(operands, inputs, (size_t)count * sizeof(node *));
        values = memcpy(operands + count, values, (size_t)output_count * sizeof(node *));
        const callback f = {rule, o.context, o.device, .most_outputs = count, .allows_gaps = true};
        with_rule(c, count, output_count, operands, build_users_rule,
                  &(users_rule){f, count, output_count, inputs, o.key});
    } else if (operands && output_count && is_any_thread_tracing() &&
               carries_derivative(c, 0, NULL, count, inputs)) {
        call_record_failure(c, KN_ERROR_VALUE,
                            "a rule must be given on the thread that takes the derivative");
    }
    give_results(c, given, values, outputs);
    return call_end(c);
}
