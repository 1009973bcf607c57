/* The nodes of operations that stay whole. */
#include "function/operation.h"

#include "base/util.h"
#include "primitives/primitives.h"

#include <string.h>

/* A node's extra attributes. The operation's own follow the types. */
typedef struct deferral {
    application application;
    value_type types[];
} deferral;

static deferral *deferral_of(const node *n) { return node_extra(n); }

application application_of(const node *n) {
    application a = deferral_of(n)->application;
    a.operands = n->inputs, a.attributes = deferral_of(n)->types + a.result_count;
    return a;
}

static const int64_t *parameters(const node *n, int *count) {
    const application a = application_of(n);
    *count = (int)divide_up((int64_t)a.attribute_bytes, sizeof(int64_t));
    return a.attributes;
}

static void print(const node *n, text *out) { text_add(out, "%s", application_of(n).operation->name); }
static void retain(node *n) {
    if (application_of(n).attachment) attachment_retain(application_of(n).attachment);
}
static void destroy(node *n) { attachment_release(application_of(n).attachment); }

const primitive operation_primitive = {.name = "operation",
                                       .fuses_as = CLASS_OPAQUE,
                                       .map = map_to_whole_input,
                                       .parameters = parameters,
                                       .print = print,
                                       .retain = retain,
                                       .destroy = destroy};
const primitive outcome_primitive = {.name = "outcome", .fuses_as = CLASS_OPAQUE, .map = map_to_whole_input};

static void make_outcomes(call *c, node *n, node **results) {
    const deferral *d = deferral_of(n);
    for (int i = 0; i < d->application.result_count && c->status == KN_OK; i++)
        if ((results[i] = call_hold(c, node_of_type(&outcome_primitive, &d->types[i], 1, &n, 0))))
            results[i]->axis = i;
}

bool open_application(call *c, node *n, application *out) {
    *out = application_of(n);
    node **results = CALL_ALLOCATE(c, out->result_count, node *);
    make_outcomes(c, n, results);
    out->results = results;
    return c->status == KN_OK;
}

/* The results get the facts of the real ones, so that later reductions take the order that they would. */
static node *node_operation(const application *a, node *const *sketches) {
    const size_t types = (size_t)a->result_count * sizeof(value_type),
                 attributes = (size_t)round_up((int64_t)a->attribute_bytes, sizeof(int64_t));
    node *n =
        node_new_with_room(&operation_primitive, sketches[0]->device, KN_BOOL, &(shape){0}, a->operand_count,
                           a->operands, a->operand_count, sizeof(deferral) + types + attributes);
    if (!n) return NULL;
    deferral *d = deferral_of(n);
    d->application = *a, n->taints |= READS_ARGUMENT;
    retain(n);
    for (int i = 0; i < a->result_count; i++) d->types[i] = type_of(sketches[i]);
    memset(d->types + a->result_count, 0, attributes);
    if (attributes) memcpy(d->types + a->result_count, a->attributes, a->attribute_bytes);
    return n;
}

static bool conclude(const call *c, const application *a, node **results) {
    for (int i = 0; i < a->result_count && c->status != KN_OK; i++) results[i] = NULL;
    return c->status == KN_OK;
}

bool defer(call *c, const application *a, node **results) {
    if (c->status != KN_OK || !a->result_count) return conclude(c, a, results);
    BEGIN_NESTED_CALL(step, c);
    (a->operation->sketch ? a->operation->sketch : a->operation->build)(step, a, results);
    node *n = call_replace(c, NULL, step,
                           step->status == KN_OK ? call_hold(step, node_operation(a, results)) : NULL);
    if (n) make_outcomes(c, n, results);
    return conclude(c, a, results);
}

bool perform(call *c, const application *a, node **results) {
    for (int i = 0; i < a->operand_count && c->status == KN_OK; i++)
        if (a->operands[i]->taints & READS_ARGUMENT) return defer(c, a, results);
    if (c->status == KN_OK) a->operation->build(c, a, results);
    return conclude(c, a, results);
}

node *performed_again(call *c, const application *a, node *const *operands) {
    for (int i = 0; i < a->operand_count; i++)
        if (!operands[i]) return NULL;
    application again = *a;
    node *result = NULL;
    if (operands) again.operands = operands;
    perform(c, &again, &result);
    return result;
}

node *performed(call *c, const operation *o, const void *attributes, size_t attribute_bytes, int count,
                node *const *operands) {
    return performed_again(c,
                           &(application){.operation = o,
                                          .operand_count = count,
                                          .result_count = 1,
                                          .attributes = attributes,
                                          .attribute_bytes = attribute_bytes},
                           operands);
}

void forward_of_linear(call *c, const application *a, node *const *tangents, node **of_results) {
    application again = *a;
    node **operands = CALL_ALLOCATE(c, a->operand_count, node *);
    for (int i = 0; operands && i < a->operand_count; i++) operands[i] = i ? a->operands[i] : tangents[0];
    if (operands) again.operands = operands;
    perform(c, &again, of_results);
}

node *with_batch_axis(call *c, node *x, node *batched, int64_t size) {
    node *once = batched ? NULL : with_unit_axes(c, x, 1);
    if (!once) return batched;
    shape s = once->shape;
    s.extents[0] = size;
    return call_check(c, shape_check(&s)) ? broadcast(c, once, &s) : NULL;
}

node *with_batch_rank(call *c, node *batched, int ndim) {
    return batched ? with_unit_axes(c, batched, ((1U << (ndim + 1 - batched->shape.ndim)) - 1) << 1) : NULL;
}

void batch_as_stack(call *c, const application *a, node *const *batched, int64_t size, node **results) {
    application again = *a;
    node **operands = CALL_ALLOCATE(c, a->operand_count, node *);
    for (int i = 0; operands && i < a->operand_count; i++)
        operands[i] = with_batch_axis(c, a->operands[i], batched[i], size);
    if (operands) again.operands = operands;
    perform(c, &again, results);
}
