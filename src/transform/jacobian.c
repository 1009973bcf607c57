/* vmap, and the derivatives that are one mode vectorised over a basis. */
#include "transform/traced_call.h"

#include "transform/rules.h"

#include <inttypes.h>
#include <kiln/index.h>

static node *batch_of(call *c, node *x, int64_t axis, int64_t *size) {
    int along = 0;
    if (!call_axis(c, axis, x->shape.ndim, &along)) return NULL;
    const int64_t extent = x->shape.extents[along];
    if (*size >= 0 && extent != *size)
        return REFUSE(c, KN_ERROR_VALUE,
                      "one argument has %" PRId64 " positions along its axis, and another %" PRId64, *size,
                      extent);
    *size = extent;
    return axis_moved(c, x, along, 0);
}

kn_status kn_vmap(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                  const int64_t *axes, int output_count, kn_array **outputs,
                  const kn_function_options *options) {
    BEGIN_CALL(scope, "vmap");
    traced_call t;
    result_list list = {call_list(c, output_count, outputs) ? output_count : 0, NULL, outputs};
    node **batched = traced_call_begin(c, &t, FOR_BATCH, count, arguments, options)
                         ? CALL_ALLOCATE(c, count, node *)
                         : NULL;
    int64_t size = -1;
    for (int i = 0; batched && i < count && c->status == KN_OK; i++) {
        if (axes && axes[i] == KN_NONE) continue;
        node *all = batched[count_arguments(&t)] = batch_of(c, t.inputs[i], axes ? axes[i] : 0, &size);
        const shape each = all ? shape_without(&all->shape, 0) : (shape){0};
        if (all) trace_input(c, &t, i, call_hold(c, node_blank(all->device, all->dtype, &each)), false);
    }
    if (size < 0) call_record_failure(c, KN_ERROR_VALUE, "no argument has an axis to map over");
    if (t.auxiliary_count) call_record_failure(c, KN_ERROR_VALUE, "it has no auxiliary outputs");
    node **own =
        call_function(c, &t, function, output_count) ? CALL_ALLOCATE(c, t.output_count, node *) : NULL;
    if (own && vectorise(c, count_arguments(&t), t.tracer.arguments, batched, size, t.output_count, t.outputs,
                         own)) {
        for (int i = 0; i < t.output_count; i++) own[i] = with_batch_axis(c, t.outputs[i], own[i], size);
        list = (result_list){t.output_count, own, outputs};
    }
    return traced_call_end(c, &t, 1, &list, false);
}

/* For each element of x, an array of its shape that is 1 there and 0 elsewhere. */
static node *basis_for(call *c, node *x) {
    const shape square = {2, {x->size, x->size}};
    const node *all = with_batch_axis(c, x, NULL, x->size);
    node *ones = binary(c, OP_equal, positions_along(c, x->device, &square, 0),
                        positions_along(c, x->device, &square, 1));
    return all ? reshaped(c, converted(c, ones, x->dtype), &all->shape) : NULL;
}

/* `slices` has one for each element of the output or, with `is_forward`, of the argument. */
static node *as_block(call *c, node *slices, const node *output, const node *argument, bool is_forward) {
    shape s = output->shape;
    if (s.ndim + argument->shape.ndim > KN_MAX_DIMS)
        return REFUSE(c, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS);
    for (int d = 0; d < argument->shape.ndim; d++) s.extents[s.ndim++] = argument->shape.extents[d];
    if (!call_check(c, shape_check(&s))) return NULL;
    if (!slices) return filled(c, argument->device, argument->dtype, &s, weak_int(c, 0));
    return reshaped(c, is_forward ? axis_moved(c, slices, 0, slices->shape.ndim - 1) : slices, &s);
}

static double count_elements(int count, node *const *nodes) {
    double total = 0;
    for (int i = 0; i < count; i++) total += nodes[i] ? (double)nodes[i]->size : 0;
    return total;
}

/* Block i * t->count + j is of output i in input j. An output may be NULL. */
static node **jacobians_of(call *c, const traced_call *t, int output_count, node *const *outputs) {
    node *const *arguments = t->tracer.arguments;
    const int count = count_arguments(t);
    const bool is_forward = count_elements(count, arguments) <= count_elements(output_count, outputs);
    const int sources = is_forward ? count : output_count, targets = is_forward ? output_count : count;
    node **blocks = CALL_ALLOCATE(c, (size_t)output_count * t->count, node *),
         **seeds = CALL_ALLOCATE(c, sources, node *), **one = CALL_ALLOCATE(c, targets, node *),
         **all = CALL_ALLOCATE(c, targets, node *);
    int *input_of = CALL_ALLOCATE(c, count, int);
    for (int i = 0; input_of && i < t->count; i++)
        if (t->argument_of[i] >= 0) input_of[t->argument_of[i]] = i;
    for (int from = 0; from < sources && c->status == KN_OK; seeds[from++] = NULL) {
        node *source = is_forward ? arguments[from] : outputs[from],
             *basis = source ? basis_for(c, source) : NULL;
        if (!basis || !(seeds[from] = call_hold(c, node_argument(source, false)))) continue;
        if (is_forward) push_forward(c, count, arguments, seeds, output_count, outputs, one);
        else pull_back(c, count, arguments, output_count, outputs, seeds, one);
        for (int to = 0; to < targets && c->status == KN_OK; to++)
            one[to] = or_zeros(c, one[to],
                               is_forward && outputs[to] ? outputs[to] : arguments[is_forward ? from : to]);
        if (c->status != KN_OK || !vectorise(c, 1, &seeds[from], &basis, source->size, targets, one, all))
            break;
        for (int to = 0; to < targets; to++) {
            const int output = is_forward ? to : from, argument = is_forward ? from : to;
            if (outputs[output])
                blocks[(size_t)output * t->count + input_of[argument]] =
                    as_block(c, all[to], outputs[output], arguments[argument], is_forward);
        }
    }
    return c->status == KN_OK ? blocks : NULL;
}

/* The two modes give the same matrix only for a real or a holomorphic function. */
static void require_real(call *c, const traced_call *t) {
    for (int i = 0; i < t->output_count + count_arguments(t) && c->status == KN_OK; i++) {
        const node *n = i < t->output_count ? t->outputs[i] : t->tracer.arguments[i - t->output_count];
        if (dtype_is_exact(n->dtype) || dtype_is_complex(n->dtype) != t->options.holomorphic)
            call_record_failure(
                c, KN_ERROR_TYPE,
                "an %s is %s; all must be real, or complex if the function is said to be holomorphic",
                i < t->output_count ? "output" : "argument", kn_dtype_name(n->dtype));
    }
}

static int count_blocks(call *c, int rows, int columns, kn_array *const *blocks) {
    enum { MOST_BLOCKS = 1 << 24 };
    if (call_list(c, rows, blocks) && call_list(c, columns, blocks) && (int64_t)rows * columns > MOST_BLOCKS)
        call_record_failure(c, KN_ERROR_VALUE, "it may have at most %d blocks", MOST_BLOCKS);
    return c->status == KN_OK ? rows * columns : 0;
}

kn_status kn_jacobian(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                      int output_count, kn_array **jacobians, const kn_function_options *options) {
    BEGIN_CALL(scope, "jacobian");
    traced_call t;
    result_list list = {count_blocks(c, output_count, count, jacobians), NULL, jacobians};
    if (traced_call_begin(c, &t, FOR_DERIVATIVES, count, arguments, options))
        trace_differentiated_inputs(c, &t);
    if (call_function(c, &t, function, output_count)) require_real(c, &t);
    if (c->status == KN_OK)
        list =
            (result_list){t.output_count * count, jacobians_of(c, &t, t.output_count, t.outputs), jacobians};
    return traced_call_end(c, &t, 1, &list, false);
}

/* The first derivatives are traced nodes of the same arguments, so the function need not be traced again. */
kn_status kn_hessian(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                     kn_array **hessians, const kn_function_options *options) {
    BEGIN_CALL(scope, "hessian");
    traced_call t;
    result_list list = {count_blocks(c, count, count, hessians), NULL, hessians};
    if (traced_call_begin(c, &t, FOR_DERIVATIVES, count, arguments, options))
        trace_differentiated_inputs(c, &t);
    tracer second_order;
    tracer_start(&second_order, FOR_DERIVATIVES);
    if (call_function(c, &t, function, 1)) require_real(c, &t);
    if (!t.output_count) call_record_failure(c, KN_ERROR_VALUE, "the function did not set output 0");
    node **first = c->status == KN_OK ? jacobians_of(c, &t, 1, t.outputs) : NULL;
    tracer_stop(&second_order);
    if (first) list.nodes = jacobians_of(c, &t, count, first);
    return traced_call_end(c, &t, 1, &list, false);
}
