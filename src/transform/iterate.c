/* The public loops. The user's step is traced until two turns in a row give the same body, and a loop of that
 * then takes the place of both, and of the rest. Every other turn is applied as it is. */
#include "transform/callback.h"

#include "base/list.h"
#include "base/util.h"
#include "transform/loop.h"

#include <inttypes.h>
#include <kiln/loop.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first turn may give a weak scalar its type, and the second settle the facts that order sums. */
enum { MOST_TRACED_TURNS = 4, LARGEST_COMPARED_BYTES = 1 << 16 };

/* Rows of an output. */
typedef struct part {
    node *rows; /* a reference */
    bool is_weak;
} part;

typedef struct iteration {
    callback step, condition;
    kn_loop_options options;
    loop_plan plan; /* of all the turns. With a condition, its last state is not the user's */
    node **states;  /* references */
    node **rows;
    part *parts; /* for each turn or loop so far, one of each output */
    size_t part_count, part_capacity;
    int64_t done;
} iteration;

static int count_user_states(const iteration *it) { return it->plan.state_count - it->plan.has_condition; }

static int64_t next_row(const iteration *it) {
    return it->plan.is_reversed ? it->plan.steps - 1 - it->done : it->done;
}

static kn_key next_key(const iteration *it) {
    return kn_key_fold_in(it->options.key, (uint64_t)(it->plan.first + next_row(it)));
}

static node *as_state(call *c, const iteration *it, int which, const value_type *old, node *n) {
    if (n->is_weak && !old->is_weak && dtype_kind_of(n->dtype) <= dtype_kind_of(old->dtype))
        return broadcast(c, detached(c, converted_on(c, n, old->dtype, old->device)), &old->shape);
    if (old->is_weak || (n->dtype == old->dtype && shape_equal(&n->shape, &old->shape)))
        return converted_on(c, n, n->dtype, old->device);
    char number[16];
    snprintf(number, sizeof number, "%d", which);
    return REFUSE(c, n->dtype != old->dtype ? KN_ERROR_TYPE : KN_ERROR_VALUE,
                  "state %.200s is %s of shape %s, but the step makes it %s of shape %s",
                  it->options.names && it->options.names[which] ? it->options.names[which] : number,
                  kn_dtype_name(old->dtype), SHAPE_TEXT(&old->shape), kn_dtype_name(n->dtype),
                  SHAPE_TEXT(&n->shape));
}

static node *goes_on(call *c, const iteration *it, node *const *states) {
    node *flag = NULL;
    if (call_back(c, &it->condition, count_user_states(it), states, false, it->options.key, &flag) < 0)
        return NULL;
    if (flag->size != 1)
        return REFUSE(c, KN_ERROR_VALUE, "the condition has shape %s, and not just one element",
                      SHAPE_TEXT(&flag->shape));
    return detached(c, reshaped(c, converted_on(c, flag, KN_BOOL, it->step.device), &(shape){0}));
}

/* `inputs` are the states and the rows; the results are as a body's. */
static void call_step(call *c, iteration *it, node *const *inputs, bool takes_inputs, node **results) {
    const int states = count_user_states(it);
    value_type *old = CALL_ALLOCATE(c, states, value_type);
    for (int i = 0; old && i < states; i++) old[i] = type_of(inputs[i]);
    const int count =
        call_back(c, &it->step, states + it->plan.row_count, inputs, takes_inputs, next_key(it), results);
    if (count < 0 || !results) return;
    it->step.least_outputs = it->step.most_outputs = count, it->plan.output_count = count - states;
    for (int i = 0; i < states && c->status == KN_OK; i++)
        results[i] = as_state(c, it, i, &old[i], results[i]);
    if (it->plan.has_condition && c->status == KN_OK) results[states] = goes_on(c, it, results);
}

static void add_part(call *c, iteration *it, node *rows, const node *each) {
    if (c->status == KN_OK && call_check(c, RESERVE(it->parts, it->part_capacity, it->part_count + 1)))
        it->parts[it->part_count++] = (part){node_retain(rows), each->is_weak};
}

static void set_states(call *c, iteration *it, node *const *states) {
    for (int i = 0; i < it->plan.state_count && c->status == KN_OK; i++) {
        node *old = it->states[i];
        it->states[i] = node_retain(states[i]), node_release(old);
    }
}

static void end_turn(call *c, iteration *it, node **results) {
    node **outputs = results + it->plan.state_count;
    for (int i = 0; i < it->plan.output_count && c->status == KN_OK; i++)
        add_part(c, it, with_unit_axes(c, outputs[i], 1), outputs[i]);
    set_states(c, it, results);
    it->done++;
}

/* The next turn's states and rows, with room for so many more. */
static node **next_inputs(call *c, const iteration *it, int more) {
    node **inputs = CALL_ALLOCATE(c, it->plan.state_count + it->plan.row_count + more, node *);
    for (int i = 0; inputs && i < it->plan.state_count + it->plan.row_count; i++)
        inputs[i] = i < it->plan.state_count ? it->states[i]
                                             : row_of(c, it->rows[i - it->plan.state_count], next_row(it));
    return c->status == KN_OK ? inputs : NULL;
}

static node **room_for_results(call *c, const iteration *it) {
    return CALL_ALLOCATE(c, it->step.most_outputs + 1, node *);
}

static void take_plain_turn(call *outer, iteration *it) {
    BEGIN_NESTED_CALL(c, outer);
    node **results = room_for_results(c, it), **inputs = next_inputs(c, it, 0);
    if (inputs) {
        for (int i = 0; i < count_user_states(it); i++) it->states[i] = NULL;
        for (int i = 0; i < it->plan.row_count; i++) node_retain(inputs[it->plan.state_count + i]);
        call_step(c, it, inputs, true, results);
        end_turn(c, it, results);
    }
    outer->status = call_end(c);
}

typedef struct traced_turn {
    closure body;
    node **inputs;
    bool is_pure;      /* the body is all that it did, and would be the same for other values */
    kn_status failure; /* the step's own */
} traced_turn;

/* Once the step's own arrays are gone, whatever still refers to an argument has been left behind. */
static bool trace_turn(call *c, iteration *it, traced_turn *out) {
    const int count = it->plan.state_count + it->plan.row_count;
    if (!(out->inputs = next_inputs(c, it, 0))) return false;
    for (int i = 0; i < it->plan.state_count; i++) call_hold(c, node_retain(out->inputs[i]));
    body_tracer t;
    const uint64_t key = next_key(it).bits;
    body_start(c, &t, it->step.device, &key);
    BEGIN_NESTED_CALL(step, c);
    node **results = room_for_results(step, it);
    for (int i = 0; i < count && step->status == KN_OK; i++)
        if (!tracer_argument(&t.tracer, out->inputs[i], true)) call_check(step, error_status());
    if (step->status == KN_OK) call_step(step, it, t.tracer.arguments, false, results);
    const bool is_traced =
        step->status == KN_OK &&
        body_close(c, &t, it->plan.state_count + it->plan.output_count, results, &out->body);
    /* Another call would repeat a write to an array from outside. */
    if ((out->failure = call_end(step)) == KN_ERROR_MEMORY || step->status == KN_ERROR_INTERRUPTED ||
        (step->status != KN_OK && t.tracer.has_written_outside))
        c->status = step->status;
    out->is_pure = !t.tracer.has_read && !t.tracer.has_written_outside;
    for (int i = 0; is_traced && i < count; i++) out->is_pure &= t.tracer.arguments[i]->references == 1;
    tracer_stop(&t.tracer), tracer_free(&t.tracer);
    return is_traced;
}

/* A failure that the stand-ins cause repeats, and the turn is then taken on arrays. One that does not repeat,
 * such as a signal's, ends the loop. */
static bool try_to_trace(call *c, iteration *it, traced_turn *out) {
    if (trace_turn(c, it, out)) return true;
    const kn_status first = out->failure;
    if (c->status == KN_OK && trace_turn(c, it, out)) c->status = first;
    return false;
}

/* A turn that was traced without a look at the condition may be one too many. */
static void apply_turn(call *c, iteration *it, const traced_turn *turn, bool is_sure) {
    const int own = it->plan.state_count + it->plan.row_count;
    node **results = room_for_results(c, it), **values = next_inputs(c, it, turn->body.captured_count);
    if (!values) return;
    memcpy(values + own, turn->body.captured, (size_t)turn->body.captured_count * sizeof(node *));
    function_apply(c, turn->body.function, values, next_key(it).bits, results);
    for (int i = 0; i < it->plan.state_count && c->status == KN_OK; i++) {
        const node *like = function_result(turn->body.function, i);
        if (!is_sure) results[i] = choose(c, values[own - 1], results[i], values[i]);
        if (is_sure && results[i]->is_weak == like->is_weak) continue;
        if ((results[i] = detached(c, results[i]))) node_take_facts(results[i], like);
    }
    if (c->status == KN_OK) end_turn(c, it, results);
}

/* A step may make the same small array from the host's numbers each time. */
static bool are_same_constant(call *c, node *a, node *b) {
    if (a == b || a->device != b->device) return a == b;
    device_lock(a->device);
    const bool are_alike =
        node_is_stored(a) && node_is_stored(b) && !a->buffer->shares && !b->buffer->shares &&
        a->buffer->memory.size <= LARGEST_COMPARED_BYTES && a->layout.offset == b->layout.offset &&
        !memcmp(a->layout.strides, b->layout.strides, (size_t)a->shape.ndim * sizeof(int64_t));
    device_unlock(a->device);
    return are_alike && have_same_bytes(c, a->buffer, b->buffer);
}

static bool do_agree(call *c, const traced_turn *a, const traced_turn *b) {
    bool is_same = a->is_pure && b->is_pure &&
                   functions_are_same(&a->body.function->attachment, &b->body.function->attachment);
    for (int i = 0; is_same && i < a->body.captured_count; i++)
        is_same = are_same_constant(c, a->body.captured[i], b->body.captured[i]);
    return is_same;
}

/* Takes back the turn before, and repeats its body to the end. */
static void repeat_turn(call *c, iteration *it, const traced_turn *turn) {
    for (int i = 0; i < it->plan.output_count; i++) node_release(it->parts[--it->part_count].rows);
    loop_plan plan = it->plan;
    const int64_t skipped = --it->done, start = plan.is_reversed ? 0 : skipped;
    plan.steps -= skipped, plan.first += start;
    for (int i = 0; i < plan.row_count; i++)
        turn->inputs[plan.state_count + i] = sliced(c, it->rows[i], 0, start, plan.steps, 1);
    node **results = room_for_results(c, it);
    if (!looped(c, plan, &turn->body, turn->inputs, results)) return;
    set_states(c, it, results);
    for (int i = plan.state_count; i < plan.state_count + plan.output_count; i++)
        add_part(c, it, results[i], function_result(turn->body.function, i));
    it->done = it->plan.steps;
}

static bool has_turns_left(call *c, const iteration *it, bool may_read) {
    if (it->done == it->plan.steps || !may_go_on(c)) return false;
    return !it->plan.has_condition || !may_read || integer_value(c, it->states[it->plan.state_count - 1]);
}

/* A look at the condition would make an enclosing loop's step depend on values, and vmap has none. */
static void trace_turns(call *outer, iteration *it) {
    BEGIN_NESTED_CALL(c, outer);
    const bool may_read = !it->plan.has_condition || !tracers_running(FOR_BODY | FOR_BATCH);
    traced_turn previous = {0}, turn = {0};
    for (; it->done < MOST_TRACED_TURNS && has_turns_left(c, it, may_read) && try_to_trace(c, it, &turn);
         previous = turn) {
        if (do_agree(c, &previous, &turn)) repeat_turn(c, it, &previous);
        else apply_turn(c, it, &turn, may_read);
    }
    outer->status = call_end(c);
}

/* With no turn to take, the outputs still need their shapes. */
static void take_empty_turn(call *c, iteration *it) {
    const int states = it->plan.state_count;
    node **inputs = CALL_ALLOCATE(c, states + it->plan.row_count, node *),
         **results = room_for_results(c, it);
    for (int i = 0; results && i < states + it->plan.row_count; i++) {
        const node *rows = i < states ? NULL : it->rows[i - states];
        const shape s = rows ? shape_without(&rows->shape, 0) : (shape){0};
        inputs[i] = rows ? filled(c, rows->device, rows->dtype, &s, weak_int(c, 0)) : it->states[i];
    }
    if (c->status == KN_OK) call_step(c, it, inputs, false, results);
    for (int i = 0; results && i < it->plan.output_count && c->status == KN_OK; i++)
        add_part(c, it, zeros_like(c, with_batch_axis(c, results[states + i], NULL, 0)), results[states + i]);
}

/* A weak scalar, as a first state often is, takes the type and shape that the output has at other turns. */
static node *rows_like(call *c, int which, part own, const node *model) {
    const shape wanted = shape_without(&model->shape, 0), is = shape_without(&own.rows->shape, 0);
    if (own.rows->dtype == model->dtype && shape_equal(&wanted, &is)) return own.rows;
    if (!own.is_weak || is.ndim || dtype_kind_of(own.rows->dtype) > dtype_kind_of(model->dtype))
        return REFUSE(c, KN_ERROR_VALUE,
                      "output %d is %s of shape %s at one step, and %s of shape %s at another", which,
                      kn_dtype_name(own.rows->dtype), SHAPE_TEXT(&is), kn_dtype_name(model->dtype),
                      SHAPE_TEXT(&wanted));
    shape all = model->shape, column = model->shape;
    for (int d = 1; d < column.ndim; d++) column.extents[d] = 1;
    all.extents[0] = column.extents[0] = own.rows->size;
    return broadcast(c, reshaped(c, converted(c, own.rows, model->dtype), &column), &all);
}

static node *stacked_output(call *c, const iteration *it, int which) {
    const size_t stride = (size_t)it->plan.output_count, count = it->part_count / stride;
    const part *own = it->parts + which, *model = own;
    for (size_t i = 1; i < count && model->is_weak; i++) model = &own[i * stride];
    node **parts = CALL_ALLOCATE(c, count, node *);
    for (size_t i = 0; parts && i < count; i++)
        parts[it->plan.is_reversed ? count - 1 - i : i] = rows_like(c, which, own[i * stride], model->rows);
    return c->status != KN_OK ? NULL : count == 1 ? parts[0] : concatenated(c, (int)count, parts, 0);
}

static void iterate(call *c, iteration *it, node **arguments) {
    const int states = count_user_states(it);
    it->plan.key = it->options.key.bits, it->plan.first = it->options.first_turn,
    it->rows = arguments + states;
    if (!(it->states = CALL_ALLOCATE(c, it->plan.state_count, node *))) return;
    for (int i = 0; i < states; i++) it->states[i] = node_retain(arguments[i]);
    node *flag = it->plan.has_condition ? goes_on(c, it, it->states) : NULL;
    if (flag) it->states[states] = node_retain(flag);
    if (!it->plan.steps && it->step.most_outputs > states) take_empty_turn(c, it);
    if (it->plan.steps > 1) trace_turns(c, it);
    while (has_turns_left(c, it, true)) take_plain_turn(c, it);
}

static kn_status finish(call *c, iteration *it, int room, kn_array **results) {
    const int states = count_user_states(it),
              count = c->status == KN_OK ? states + it->plan.output_count : room;
    node **values = CALL_ALLOCATE(c, count, node *);
    for (int i = 0; values && it->states && i < count; i++)
        values[i] = i < states ? it->states[i] : stacked_output(c, it, i - states);
    if (values) settle(c, count, values, false);
    give_results(c, c->status == KN_OK || !it->options.output_count ? count : 0, values, results);
    if (it->options.output_count) *it->options.output_count = c->status == KN_OK ? count - states : 0;
    for (int i = 0; it->states && i < it->plan.state_count; i++) node_release(it->states[i]);
    while (it->part_count) node_release(it->parts[--it->part_count].rows);
    free(it->parts);
    return call_end(c);
}

/* Gives the values of the first `traced` arguments. The step gets the others as they are. */
static node **begin(call *c, iteration *it, kn_step *step, int count, kn_array *const *arguments, int traced,
                    const kn_loop_options *options) {
    if (!call_options(c, options, &it->options, sizeof it->options) || !call_list(c, count, arguments))
        return NULL;
    const int states = count_user_states(it);
    if (states < 0 || states > count)
        call_record_failure(c, KN_ERROR_VALUE, "%d of %d arguments cannot be states", states, count);
    if (it->options.key.offset) call_record_failure(c, KN_ERROR_VALUE, "the key's offset is not 0");
    if (it->plan.steps < 0)
        call_record_failure(c, KN_ERROR_VALUE, "the number of steps is %" PRId64, it->plan.steps);
    kn_device *device = it->options.device;
    for (int i = 0; i < count && !device; i++) device = kn_array_device(arguments[i]);
    node **nodes = c->status == KN_OK ? call_arguments(c, traced, arguments, &device) : NULL;
    for (int i = 0; nodes && i < traced; i++) converted_on(c, nodes[i], nodes[i]->dtype, device);
    if (nodes)
        it->step = (callback){
            step, it->options.context, device, count - traced, arguments + traced, states, states, false};
    return c->status == KN_OK ? nodes : NULL;
}

static int room_in(int count, kn_array *const *results) {
    return results && count <= MOST_CALLBACK_ARRAYS ? count : 0;
}

kn_status kn_loop(kn_scope *scope, kn_step *step, int64_t steps, int count, kn_array *const *arguments,
                  int state_count, kn_array **results, const kn_loop_options *options) {
    BEGIN_CALL(scope, "loop");
    iteration it = {.plan = {.steps = steps, .state_count = state_count}};
    node **states = call_list(c, state_count, results)
                        ? begin(c, &it, step, count, arguments, state_count, options)
                        : NULL;
    if (states) iterate(c, &it, states);
    return finish(c, &it, room_in(state_count, results), results);
}

kn_status kn_loop_while(kn_scope *scope, kn_step *condition, kn_step *step, int count,
                        kn_array *const *arguments, int state_count, kn_array **results,
                        const kn_loop_options *options) {
    BEGIN_CALL(scope, "loop_while");
    iteration it = {.plan = {.steps = INT64_MAX / 2,
                             .state_count = room_in(state_count, results) + 1,
                             .has_condition = true}};
    node **states = call_list(c, state_count, results)
                        ? begin(c, &it, step, count, arguments, state_count, options)
                        : NULL;
    it.condition = it.step, it.condition.function = condition,
    it.condition.least_outputs = it.condition.most_outputs = 1;
    if (states) iterate(c, &it, states);
    return finish(c, &it, room_in(state_count, results), results);
}

static void count_rows(call *c, iteration *it, node *const *rows) {
    it->plan.steps = it->options.steps, it->plan.is_reversed = it->options.reverse;
    for (int i = 0; i < it->plan.row_count && c->status == KN_OK; i++) {
        const shape *s = &rows[i]->shape;
        if (!i && s->ndim && !it->options.steps) it->plan.steps = s->extents[0];
        if (!s->ndim) call_record_failure(c, KN_ERROR_VALUE, "an array of shape () has no rows to scan over");
        else if (s->extents[0] != it->plan.steps)
            call_record_failure(c, KN_ERROR_VALUE,
                                "an array of shape %s does not have %" PRId64 " rows, one for each step",
                                SHAPE_TEXT(s), it->plan.steps);
    }
    if (it->plan.steps < 0)
        call_record_failure(c, KN_ERROR_VALUE, "the number of steps is %" PRId64, it->plan.steps);
}

kn_status kn_scan(kn_scope *scope, kn_step *step, int count, kn_array *const *arguments, int state_count,
                  int output_count, kn_array **results, const kn_loop_options *options) {
    BEGIN_CALL(scope, "scan");
    iteration it = {.plan = {.state_count = state_count}};
    const bool are_valid = call_list(c, state_count, results) && call_list(c, output_count, results);
    node **nodes = are_valid ? begin(c, &it, step, count, arguments, count, options) : NULL;
    if (nodes) {
        it.plan.row_count = count - state_count, it.step.most_outputs += output_count;
        if (!it.options.output_count) it.step.least_outputs += output_count;
        count_rows(c, &it, nodes + state_count);
    }
    if (nodes && c->status == KN_OK) iterate(c, &it, nodes);
    return finish(c, &it, are_valid ? state_count + output_count : 0, results);
}

bool kn_is_on_stand_ins(void) { return tracers_running(FOR_BODY | FOR_BATCH); }
