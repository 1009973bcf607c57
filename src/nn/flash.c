/* Attention that stores no scores, for 16-bit floats on a GPU. Its gradient has kernels too. Any other
 * derivative is that of the composition. */
#include "nn/attention.h"

#include "base/util.h"
#include "function/operation.h"
#include "nn/flash_call.h"
#include "ops/arithmetic.h"
#include "transform/rules.h"

#include <math.h>
#include <string.h>

enum { FEWEST_KEYS_OF_SPLIT = 512 };

/* The forward operation's operands are the kernels' first five inputs. The gradient's are in this order. */
enum { Q, K, V, COTANGENT, BIAS, LENGTHS, RESULT, LOG_TOTALS, GRADIENT_OPERANDS };

typedef struct settings {
    double scale;
    int64_t window, is_causal, has_bias, has_lengths;
} settings;

static const settings *settings_of(const application *a) { return a->attributes; }

static flash_arguments arguments_of(const settings *s) {
    const int64_t reach =
        s->window ? min_i64(s->window - 1, 2 * (int64_t)FLASH_LONGEST) : 2 * (int64_t)FLASH_LONGEST;
    const float scale = (float)s->scale;
    int32_t bits;
    memcpy(&bits, &scale, sizeof bits);
    return (flash_arguments){{reach, s->is_causal ? 0 : reach, 1, 1, bits}, s->has_bias, s->has_lengths};
}

static void call_kernel(call *c, const callee *kernel, const flash_arguments *arguments, int input_count,
                        node *const *inputs, int result_count, const result_type *types, node **results) {
    const call_request r = {.callee = kernel,
                            .device = c->status == KN_OK ? inputs[0]->device : NULL,
                            .input_count = input_count,
                            .result_count = result_count,
                            .inputs = inputs,
                            .results = types,
                            .arguments = arguments,
                            .argument_bytes = sizeof *arguments};
    called(c, &r, results);
}

/* Each split's result counts by its share of the total weight. */
static void join_splits(call *c, node **results, kn_dtype dtype) {
    node *largest = reduced(c, results[1], OP_maximum, 1, false);
    node *shift = choose(c, IS(largest, equal, NUMBER(-INFINITY)), NUMBER(0), largest);
    node *weights = OF(exp, MULTIPLY(SUBTRACT(results[1], shift), NUMBER(M_LN2))),
         *total = reduced(c, weights, OP_add, 1, false);
    node *sums = reduced(c, MULTIPLY(results[0], weights), OP_add, 1, false);
    results[0] = converted(c, DIVIDE(sums, choose(c, IS(total, equal, NUMBER(0)), NUMBER(1), total)), dtype);
    results[1] = ADD(shift, OF(log2, total));
}

/* The heads of a lone query that share their keys are the rows of one tile. Few rows split their keys among
 * blocks. */
static void build_forward(call *c, const application *a, node **results) {
    flash_arguments arguments = arguments_of(settings_of(a));
    node *inputs[FLASH_COTANGENT];
    memcpy(inputs, a->operands, sizeof inputs);
    const shape given = inputs[FLASH_Q]->shape;
    const int64_t *v = inputs[FLASH_V]->shape.extents;
    const kn_device *device = inputs[FLASH_Q]->device;
    const kn_dtype dtype = inputs[FLASH_Q]->dtype;
    shape q = given;
    if (q.extents[2] == 1 && !arguments.has_bias) {
        q.extents[2] = q.extents[1] / v[1], q.extents[1] = v[1], arguments.plan.row_step = 0;
        inputs[FLASH_Q] = reshaped(c, inputs[FLASH_Q], &q);
    }
    const int64_t blocks =
        q.extents[0] * q.extents[1] * divide_up(q.extents[2], flash_rows(device, q.extents[2]));
    const int64_t splits = arguments.plan.splits =
        max_i64(min_i64(device->facts.processors / blocks, v[2] / FEWEST_KEYS_OF_SPLIT), 1);

    shape s = {5, {splits, given.extents[0], given.extents[1], given.extents[2], v[3]}};
    if (splits == 1) s = shape_without(&s, 0);
    result_type types[] = {{splits > 1 ? KN_FLOAT32 : dtype, 0, s}, {KN_FLOAT32, 0, s}};
    types[1].shape.extents[s.ndim - 1] = 1;
    call_kernel(c, &flash_forward, &arguments, LENGTH(inputs), inputs, LENGTH(types), types, results);
    if (splits > 1) join_splits(c, results, dtype);
}

/* A row that sees nothing is given an infinite total, so that its weights are zeros. */
static void build_gradient(call *c, const application *a, node **results) {
    node *const *x = a->operands;
    node *terms = MULTIPLY(converted(c, x[COTANGENT], KN_FLOAT32), converted(c, x[RESULT], KN_FLOAT32));
    node *summaries[] = {
        choose(c, IS(x[LOG_TOTALS], equal, NUMBER(-INFINITY)), NUMBER(INFINITY), x[LOG_TOTALS]),
        reduced(c, terms, OP_add, 1U << 3, true)};
    node *inputs[] = {x[Q], x[K], x[V], x[BIAS], x[LENGTHS], x[COTANGENT], concatenated(c, 2, summaries, 3)};
    const flash_arguments arguments = arguments_of(settings_of(a));
    result_type types[3];
    for (int i = Q; i <= V; i++) types[i] = (result_type){x[i]->dtype, 0, x[i]->shape};
    call_kernel(c, &flash_of_queries, &arguments, LENGTH(inputs), inputs, 1, types, results);
    call_kernel(c, &flash_of_keys, &arguments, LENGTH(inputs), inputs, 2, types + K, results + K);
}

/* `arguments` gets the first `count` operands under other names, of which it is a function. */
static node *composition_of(call *c, const application *a, int count, int bias, node **arguments) {
    const settings *s = settings_of(a);
    for (int i = 0; i < count; i++) arguments[i] = as_argument(c, a->operands[i]);
    const attention plain = {arguments[Q],
                             arguments[K],
                             arguments[V],
                             .bias = s->has_bias ? a->operands[bias] : NULL,
                             .lengths = s->has_lengths ? a->operands[bias + 1] : NULL,
                             .scale = s->scale,
                             .window = s->window,
                             .is_causal = s->is_causal};
    return c->status == KN_OK ? composed_attention(c, &plain) : NULL;
}

static void forward_of_gradient(call *c, const application *a, node *const *tangents, node **of_results) {
    node *outer[COTANGENT + 1], *inner[V + 1], *gradients[V + 1];
    node *operands[GRADIENT_OPERANDS];
    for (int i = 0; i < GRADIENT_OPERANDS; i++)
        operands[i] = i <= COTANGENT ? outer[i] = as_argument(c, a->operands[i]) : a->operands[i];
    application renamed = *a;
    renamed.operands = operands;
    node *result = composition_of(c, &renamed, LENGTH(inner), BIAS, inner);
    if (result && pull_back(c, LENGTH(inner), inner, 1, &result, &outer[COTANGENT], gradients))
        push_forward(c, LENGTH(outer), outer, tangents, LENGTH(gradients), gradients, of_results);
}

static const operation gradient = {"attention's gradient", build_gradient, .forward = forward_of_gradient};

/* The totals reach only the gradient, which takes them as constants. */
static void forward(call *c, const application *a, node *const *tangents, node **of_results) {
    node *arguments[V + 1], *result = composition_of(c, a, LENGTH(arguments), FLASH_BIAS, arguments);
    of_results[0] = of_results[1] = NULL;
    if (result) push_forward(c, LENGTH(arguments), arguments, tangents, 1, &result, of_results);
}

static void backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands) {
    node *const *x = a->operands, *results[V + 1];
    if (!cotangents[0]) return;
    node *operands[] = {
        x[Q],          x[K],
        x[V],          broadcast(c, converted(c, cotangents[0], x[Q]->dtype), &a->results[0]->shape),
        x[FLASH_BIAS], x[FLASH_LENGTHS],
        a->results[0], a->results[1]};
    const application of_all = {&gradient,
                                LENGTH(operands),
                                LENGTH(results),
                                operands,
                                a->attributes,
                                a->attribute_bytes,
                                .constant_count = GRADIENT_OPERANDS - BIAS};
    if (!perform(c, &of_all, results)) return;
    for (int i = Q; i <= V; i++)
        if (is_wanted[i]) of_operands[i] = results[i];
}

static const operation flash = {"attention", build_forward, .forward = forward, .backward = backward};

/* With one axis for all those before the heads, which it must have whole or not at all. */
static node *with_four_axes(call *c, node *x) {
    if (!x) return NULL;
    shape s = {4, {1, 1, 1, 1}};
    for (int d = 0; d < x->shape.ndim; d++)
        s.extents[max_i64(4 - x->shape.ndim + d, 0)] *= x->shape.extents[d];
    return reshaped(c, x, &s);
}

static node *joined_bias(call *c, const attention *a) {
    node *bias = a->bias ? converted(c, a->bias, KN_FLOAT32) : NULL;
    if (a->mask)
        bias = converted(c, choose(c, a->mask, bias ? bias : NUMBER(0), NUMBER(-INFINITY)), KN_FLOAT32);
    if (!bias || bias->shape.ndim <= 3 || shape_span(&bias->shape, 0, bias->shape.ndim - 3) == 1)
        return with_four_axes(c, bias);
    shape whole = a->q->shape;
    for (int back = 1; back <= 3; back++)
        whole.extents[whole.ndim - back] = bias->shape.extents[bias->shape.ndim - back];
    return with_four_axes(c, broadcast(c, bias, &whole));
}

bool can_be_fused(const attention *a) {
    const int last = a->q->shape.ndim - 1;
    return !device_is_cpu(a->q->device) && dtype_is_half(a->q->dtype) && a->q->size && a->v->size &&
           max_i64(a->q->shape.extents[last], a->v->shape.extents[last]) <= FLASH_WIDEST &&
           max_i64(a->q->size / a->q->shape.extents[last], a->v->size / a->v->shape.extents[last]) <=
               FLASH_LONGEST &&
           !(a->bias && a->bias->taints & READS_ARGUMENT);
}

node *fused_attention(call *c, const attention *a) {
    shape batch = a->q->shape, result = batch;
    batch.ndim -= 3, result.extents[result.ndim - 1] = a->v->shape.extents[result.ndim - 1];
    node *q = with_four_axes(c, a->q), *bias = joined_bias(c, a), *results[2];
    node *operands[] = {q, with_four_axes(c, a->k), with_four_axes(c, a->v), bias ? bias : q,
                        a->lengths ? flattened(c, broadcast(c, a->lengths, &batch)) : q};
    const settings s = {a->scale, a->window, a->is_causal, bias != NULL, a->lengths != NULL};
    const application fused = {&flash, LENGTH(operands), LENGTH(results),    operands,
                               &s,     sizeof s,         .constant_count = 2};
    return perform(c, &fused, results) ? reshaped(c, results[0], &result) : NULL;
}
