/* The public forms of forward and reverse mode. */
#include "transform/traced_call.h"

#include "function/substitute.h"
#include "transform/rules.h"

#include <stdlib.h>
#include <string.h>

/* The length of a caller's list of results, or 0 if it is refused. */
static int checked(call *c, int count, const void *items) { return call_list(c, count, items) ? count : 0; }

/* For each input, its argument's cotangent. */
static node **gradients_of(call *c, const traced_call *t, node *const *cotangents) {
    node **own = CALL_ALLOCATE(c, count_arguments(t), node *),
         **gradients = CALL_ALLOCATE(c, t->count, node *);
    if (!gradients ||
        !pull_back(c, count_arguments(t), t->tracer.arguments, t->output_count, t->outputs, cotangents, own))
        return NULL;
    for (int i = 0; i < t->count; i++)
        if (t->argument_of[i] >= 0) gradients[i] = or_zeros(c, own[t->argument_of[i]], t->inputs[i]);
    return gradients;
}

static node *seed_for(call *c, const traced_call *t) {
    const node *value =
        t->output_count ? t->outputs[0] : REFUSE(c, KN_ERROR_VALUE, "the function did not set output 0");
    if (!value) return NULL;
    if (value->shape.ndim)
        return REFUSE(c, KN_ERROR_VALUE,
                      "the function gives shape %s, not (); sum it, or use jacobian or vjp",
                      SHAPE_TEXT(&value->shape));
    if (dtype_is_exact(value->dtype) || (dtype_is_complex(value->dtype) && !t->options.holomorphic))
        return REFUSE(c, KN_ERROR_TYPE, "the function gives %s, not a real number%s",
                      kn_dtype_name(value->dtype),
                      dtype_is_complex(value->dtype) ? "; say so if it is holomorphic" : "");
    return weak_int(c, 1);
}

static kn_status differentiate(call *c, kn_step *function, int count, kn_array *const *arguments,
                               kn_array **value, kn_array **gradients, const kn_function_options *options) {
    traced_call t;
    result_list lists[] = {{checked(c, count, gradients), NULL, gradients}, {value != NULL, NULL, value}};
    if (traced_call_begin(c, &t, FOR_DERIVATIVES, count, arguments, options))
        trace_differentiated_inputs(c, &t);
    node *seed = call_function(c, &t, function, 1) ? seed_for(c, &t) : NULL;
    if (seed) lists[0].nodes = gradients_of(c, &t, &seed), lists[1].nodes = t.outputs;
    return traced_call_end(c, &t, 2, lists, false);
}

kn_status kn_grad(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                  kn_array **gradients, const kn_function_options *options) {
    BEGIN_CALL(scope, "grad");
    return differentiate(c, function, count, arguments, NULL, gradients, options);
}

kn_array *kn_value_and_grad(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                            kn_array **gradients, const kn_function_options *options) {
    BEGIN_CALL(scope, "value_and_grad");
    kn_array *value = NULL;
    differentiate(c, function, count, arguments, &value, gradients, options);
    return value ? value : array_failed(scope);
}

/* A tangent or cotangent of x that the caller gave. A weak scalar serves for every element. */
static node *direction(call *c, kn_array *given, const node *x, const char *kind, int which) {
    node *n = given ? call_operand(c, given) : NULL;
    if (!n || dtype_is_exact(x->dtype)) return NULL;
    if (n->device && !shape_equal(&n->shape, &x->shape))
        return REFUSE(c, KN_ERROR_VALUE, "%s %d has shape %s, not %s", kind, which, SHAPE_TEXT(&n->shape),
                      SHAPE_TEXT(&x->shape));
    return storable(c, n, x->dtype);
}

kn_status kn_jvp(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                 kn_array *const *tangents, int output_count, kn_array **outputs, kn_array **output_tangents,
                 const kn_function_options *options) {
    BEGIN_CALL(scope, "jvp");
    traced_call t;
    result_list lists[] = {{checked(c, output_count, outputs), NULL, outputs},
                           {checked(c, output_count, output_tangents), NULL, output_tangents}};
    node **given = CALL_ALLOCATE(c, checked(c, count, tangents), node *);
    traced_call_begin(c, &t, FOR_DERIVATIVES, count, arguments, options);
    for (int i = 0; i < count && c->status == KN_OK; i++)
        if ((given[count_arguments(&t)] = direction(c, tangents[i], t.inputs[i], "tangent", i)))
            trace_input(c, &t, i, t.inputs[i], true);
    node **own =
        call_function(c, &t, function, output_count) ? CALL_ALLOCATE(c, t.output_count, node *) : NULL;
    if (own &&
        push_forward(c, count_arguments(&t), t.tracer.arguments, given, t.output_count, t.outputs, own)) {
        for (int i = 0; i < t.output_count; i++) own[i] = or_zeros(c, own[i], t.outputs[i]);
        lists[0] = (result_list){t.output_count, t.outputs, outputs},
        lists[1] = (result_list){t.output_count, own, output_tangents};
    }
    return traced_call_end(c, &t, 2, lists, false);
}

/* The traced graph. The values of its nodes, once they have them, are what reverse mode keeps. */
struct kn_pullback {
    call owner;
    traced_call trace; /* its tracer is only a list */
};

static node **kept(call *c, int count, node *const *nodes) {
    node **copy = CALL_ALLOCATE(c, count, node *);
    for (int i = 0; copy && i < count; i++) copy[i] = call_hold(c, node_retain(nodes[i]));
    return copy;
}

static kn_pullback *keep_trace(call *c, const traced_call *t) {
    kn_pullback *p = malloc(sizeof *p);
    if (!p) return call_check(c, FAIL_HOST_MEMORY()), NULL;
    call *owner = call_begin(&p->owner, NULL, c->name);
    p->trace = *t, p->trace.inputs = kept(owner, t->count, t->inputs),
    p->trace.outputs = kept(owner, t->output_count, t->outputs);
    p->trace.tracer.arguments = kept(owner, count_arguments(t), t->tracer.arguments);
    if ((p->trace.argument_of = CALL_ALLOCATE(owner, t->count, int)))
        memcpy(p->trace.argument_of, t->argument_of, (size_t)t->count * sizeof(int));
    c->status = owner->status;
    return p;
}

kn_status kn_vjp(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments, int output_count,
                 kn_array **outputs, const kn_function_options *options, kn_pullback **pullback) {
    BEGIN_CALL(scope, "vjp");
    traced_call t;
    result_list list = {checked(c, output_count, outputs), NULL, outputs};
    if (!pullback) call_record_failure(c, KN_ERROR_VALUE, "the pullback's place is NULL");
    if (traced_call_begin(c, &t, FOR_DERIVATIVES, count, arguments, options))
        trace_differentiated_inputs(c, &t);
    kn_pullback *p = call_function(c, &t, function, output_count) ? keep_trace(c, &t) : NULL;
    if (p) list = (result_list){t.output_count, t.outputs, outputs};
    const kn_status status = traced_call_end(c, &t, 1, &list, true);
    if (status != KN_OK) kn_pullback_free(p);
    if (pullback) *pullback = status == KN_OK ? p : NULL;
    return status;
}

kn_status kn_pull_back(kn_scope *scope, const kn_pullback *p, int output_count, kn_array *const *cotangents,
                       int count, kn_array **gradients) {
    BEGIN_CALL(scope, "pull_back");
    result_list list = {checked(c, count, gradients), NULL, gradients};
    node **given = CALL_ALLOCATE(c, checked(c, output_count, cotangents), node *);
    if (!p) call_record_failure(c, KN_ERROR_VALUE, "the pullback is NULL");
    else if (count != p->trace.count || output_count != p->trace.output_count)
        call_record_failure(c, KN_ERROR_VALUE, "the function has %d arguments and %d outputs, not %d and %d",
                            p->trace.count, p->trace.output_count, count, output_count);
    for (int i = 0; p && i < output_count && c->status == KN_OK; i++)
        given[i] = direction(c, cotangents[i], p->trace.outputs[i], "cotangent", i);
    traced_call t = {0};
    tracer_start(&t.tracer, FOR_DERIVATIVES);
    if (p && c->status == KN_OK) list.nodes = gradients_of(c, &p->trace, given);
    return traced_call_end(c, &t, 1, &list, false);
}

void kn_pullback_free(kn_pullback *p) {
    if (p) call_end(&p->owner);
    free(p);
}

/* Where nothing but derivatives are being traced, its history can go at once. Then anything can read it. */
kn_array *kn_stop_gradient(kn_scope *scope, kn_array *x) {
    BEGIN_CALL(scope, "stop_gradient");
    node *n = call_operand(c, x);
    if (!n || !(n->taints & READS_ARGUMENT)) return call_result(c, n);
    if (n->taints & READS_UNKNOWN || tracers_running(FOR_BODY) || !is_tracing())
        return call_result(c, without_derivative(c, n));
    node *value = known_value(c, n);
    if (value && n->is_weak && (value = detached(c, value))) value->is_weak = true;
    return call_result(c, value);
}

bool kn_array_is_traced(const kn_array *x) { return x && x->status == KN_OK && x->is_traced && is_tracing(); }

bool kn_array_is_differentiated(kn_array *x) {
    if (!x || x->status != KN_OK || !x->is_traced || !is_any_thread_tracing()) return false;
    BEGIN_CALL(NULL, "array_is_differentiated");
    node *n = call_operand(c, x);
    const bool carries = n && carries_derivative(c, 0, NULL, 1, &n);
    return call_end(c) != KN_OK || carries;
}

int kn_derivative_depth(void) { return tracers_running(FOR_DERIVATIVES); }
