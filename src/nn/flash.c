/* Attention that stores no scores. Its gradient has kernels too. Any other derivative is that of the
 * composition. */
#include "nn/attention.h"

#include "base/util.h"
#include "function/operation.h"
#include "ops/arithmetic.h"
#include "ops/scan.h"
#include "passes/flash_call.h"
#include "product/matmul.h"
#include "transform/rules.h"

#include <math.h>
#include <string.h>

enum { FEWEST_KEYS_OF_SPLIT = 512 };

/* The forward operation's operands are the kernels' first five inputs. The gradient's are in this order. */
enum { Q, K, V, COTANGENT, BIAS, LENGTHS, RESULT, TOTALS, GRADIENT_OPERANDS };

typedef struct settings {
    double scale;
    int64_t window, is_causal, has_bias, has_lengths, has_pages;
} settings;

static const settings *settings_of(const application *a) { return a->attributes; }

static flash_arguments arguments_of(const settings *s) {
    flash_arguments a = flash_arguments_for(s->scale, s->window, s->is_causal);
    a.bias = s->has_bias ? BIAS_HIDES : NO_BIAS, a.has_lengths = s->has_lengths, a.has_pages = s->has_pages;
    return a;
}

static node *column(call *c, node *x, int64_t which) {
    return x ? sliced(c, x, x->shape.ndim - 1, which, 1, 1) : NULL;
}
static node *unless_empty(call *c, node *x, double instead) {
    return choose(c, IS(x, equal, NUMBER(-INFINITY)), NUMBER(instead), x);
}

/* Each split's result counts by its share of the total weight. */
static void join_splits(call *c, node **results) {
    node *peaks = column(c, results[1], 0), *peak = reduced(c, peaks, OP_maximum, 1, false);
    node *powers = ADD(SUBTRACT(peaks, unless_empty(c, peak, 0)), column(c, results[1], 1));
    node *weights = OF(exp, MULTIPLY(powers, NUMBER(M_LN2))), *total = reduced(c, weights, OP_add, 1, false);
    node *sums = reduced(c, MULTIPLY(results[0], weights), OP_add, 1, false);
    results[0] = DIVIDE(sums, choose(c, IS(total, equal, NUMBER(0)), NUMBER(1), total));
    results[1] = concatenated(c, 2, (node *[]){peak, OF(log2, total)}, 3);
}

/* The heads of a lone query that share their keys are the rows of one tile. On a GPU, few rows split their
 * keys among blocks. */
static void build_forward(call *c, const application *a, node **results) {
    flash_arguments arguments = arguments_of(settings_of(a));
    node *inputs[FLASH_COTANGENT];
    memcpy(inputs, a->operands, sizeof inputs);
    const node *given = inputs[FLASH_Q];
    const int64_t *v = inputs[FLASH_V]->shape.extents;
    shape q = given->shape;
    if (q.extents[2] == 1 && !arguments.bias) {
        q.extents[2] = q.extents[1] / v[1], q.extents[1] = v[1], arguments.plan.row_step = 0;
        inputs[FLASH_Q] = reshaped(c, inputs[FLASH_Q], &q);
    }
    const int64_t blocks = q.extents[0] * q.extents[1] *
                           divide_up(q.extents[2], flash_rows(given->device, q.extents[2])),
                  keys = v[2] * (arguments.has_pages ? inputs[FLASH_LENGTHS]->shape.extents[1] - 1 : 1);
    if (!device_is_cpu(given->device))
        arguments.plan.splits =
            max_i64(min_i64(given->device->facts.processors / blocks, keys / FEWEST_KEYS_OF_SPLIT), 1);
    if (!flash_forward(c, &arguments, inputs, results)) return;
    if (arguments.plan.splits > 1) join_splits(c, results);
    for (int i = 0; i < 2 && c->status == KN_OK; i++) {
        shape s = given->shape;
        s.extents[3] = results[i]->shape.extents[3];
        results[i] = reshaped(c, i ? results[i] : converted(c, results[i], given->dtype), &s);
    }
}

/* A row that sees nothing is given an infinite total, so that its weights are zeros. */
static node *summaries_of(call *c, const application *a) {
    node *const *x = a->operands;
    node *terms = MULTIPLY(converted(c, x[COTANGENT], KN_FLOAT32), converted(c, x[RESULT], KN_FLOAT32));
    node *dot = reduced(c, terms, OP_add, 1U << 3, true), *peak = unless_empty(c, column(c, x[TOTALS], 0), 0),
         *log_total = unless_empty(c, column(c, x[TOTALS], 1), INFINITY);
    if (!settings_of(a)->has_bias && !device_is_cpu(x[Q]->device)) log_total = ADD(peak, log_total);
    return concatenated(c, 4, (node *[]){log_total, dot, peak, peak}, 3);
}

static void build_gradient(call *c, const application *a, node **results) {
    node *const *x = a->operands;
    node *inputs[] = {x[Q], x[K], x[V], x[BIAS], x[LENGTHS], x[COTANGENT], summaries_of(c, a)};
    const flash_arguments arguments = arguments_of(settings_of(a));
    if (!flash_gradient(c, &arguments, inputs, results)) return;
    for (int i = Q; i <= V; i++) results[i] = converted(c, results[i], x[i]->dtype);
}

/* The same by another method, without pages. `arguments` gets q, k and v under other names, of which it is a
 * function. */
static node *attended_by(call *c, node *(*method)(call *, const attention *), const application *a, int bias,
                         node **arguments) {
    const settings *s = settings_of(a);
    for (int i = Q; i <= V; i++) arguments[i] = as_argument(c, a->operands[i]);
    attention plain = {arguments[Q],
                       arguments[K],
                       arguments[V],
                       .bias = s->has_bias ? a->operands[bias] : NULL,
                       .lengths = s->has_lengths ? a->operands[bias + 1] : NULL,
                       .scale = s->scale,
                       .window = s->window,
                       .is_causal = s->is_causal};
    if (s->has_pages && plain.lengths) {
        plain.pages = sliced(c, plain.lengths, 1, 1, plain.lengths->shape.extents[1] - 1, 1);
        plain.lengths = flattened(c, column(c, plain.lengths, 0));
        gather_pages(c, &plain);
    }
    return c->status == KN_OK ? method(c, &plain) : NULL;
}

static void forward_of_gradient(call *c, const application *a, node *const *tangents, node **of_results) {
    node *outer[COTANGENT + 1], *inner[V + 1], *gradients[V + 1];
    node *operands[GRADIENT_OPERANDS];
    for (int i = 0; i < GRADIENT_OPERANDS; i++)
        operands[i] = i <= COTANGENT ? outer[i] = as_argument(c, a->operands[i]) : a->operands[i];
    application renamed = *a;
    renamed.operands = operands;
    node *result = attended_by(c, composed_attention, &renamed, BIAS, inner);
    if (result && pull_back(c, LENGTH(inner), inner, 1, &result, &outer[COTANGENT], gradients))
        push_forward(c, LENGTH(outer), outer, tangents, LENGTH(gradients), gradients, of_results);
}

static const operation gradient = {"attention's gradient", build_gradient, .forward = forward_of_gradient};

/* The totals reach only the gradient, which takes them as constants. */
static void forward(call *c, const application *a, node *const *tangents, node **of_results) {
    node *arguments[V + 1], *result = attended_by(c, composed_attention, a, FLASH_BIAS, arguments);
    of_results[0] = of_results[1] = NULL;
    if (result) push_forward(c, LENGTH(arguments), arguments, tangents, 1, &result, of_results);
}

static bool pull_back_through_pages(call *c, const application *a, node *const *cotangents, node **results) {
    node *arguments[V + 1], *result = attended_by(c, fused_attention, a, FLASH_BIAS, arguments);
    return result && pull_back(c, LENGTH(arguments), arguments, 1, &result, cotangents, results);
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
    if (!(settings_of(a)->has_pages ? pull_back_through_pages(c, a, cotangents, results)
                                    : perform(c, &of_all, results)))
        return;
    for (int i = Q; i <= V; i++)
        if (is_wanted[i]) of_operands[i] = results[i];
}

static const operation flash = {"attention", build_forward, .forward = forward, .backward = backward};

static node *joined_bias(call *c, const attention *a) {
    node *bias = a->bias ? converted(c, a->bias, KN_FLOAT32) : NULL;
    if (a->mask)
        bias = converted(c, choose(c, a->mask, bias ? bias : NUMBER(0), NUMBER(-INFINITY)), KN_FLOAT32);
    return flash_bias(c, bias, a->q);
}

/* Each sequence's length, and then its pages. */
static node *joined_lengths(call *c, const attention *a) {
    shape batch = a->q->shape;
    batch.ndim -= 3;
    node *lengths = flattened(c, broadcast(c, a->lengths, &batch));
    if (!a->pages) return lengths;
    return concatenated(c, 2, (node *[]){with_unit_axes(c, lengths, 2), all_rows(c, a->pages)}, 1);
}

bool can_be_fused(const attention *a) {
    return flash_serves(a->q, a->v) && count_keys(a) && count_keys(a) <= FLASH_LONGEST &&
           !(a->bias && a->bias->taints & READS_ARGUMENT);
}

node *fused_attention(call *c, const attention *a) {
    shape result = a->q->shape;
    result.extents[result.ndim - 1] = a->v->shape.extents[a->v->shape.ndim - 1];
    node *q = flash_operand(c, a->q), *bias = joined_bias(c, a), *results[2];
    node *operands[] = {q, flash_operand(c, a->k), flash_operand(c, a->v), bias ? bias : q,
                        a->lengths ? joined_lengths(c, a) : q};
    const settings s = {a->scale,     a->window,          a->is_causal,
                        bias != NULL, a->lengths != NULL, a->pages != NULL};
    const application fused = {&flash, LENGTH(operands), LENGTH(results),    operands,
                               &s,     sizeof s,         .constant_count = 2};
    return perform(c, &fused, results) ? reshaped(c, results[0], &result) : NULL;
}
