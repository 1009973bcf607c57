/* A call, and the nodes that give its results. */
#include "primitives/call.h"

#include "base/util.h"
#include "runtime/kernel.h"

static int64_t *describe(const node *n, int64_t *words) {
    const call_attributes *a = attributes_of_call(n);
    *words++ = (int64_t)(intptr_t)a->callee, *words++ = a->word_count;
    for (const result_type *r = a->results; r < a->results + a->result_count; r++) {
        *words++ = r->dtype | r->overwrites << 8 | r->shape.ndim << 16;
        for (int d = 0; d < r->shape.ndim; d++) *words++ = r->shape.extents[d];
    }
    return words;
}

static const int64_t *parameters(const node *n, int *count) {
    const call_attributes *a = attributes_of_call(n);
    *count = a->word_count;
    return (const int64_t *)(a->results + a->result_count);
}

static void print(const node *n, text *out) {
    text_add(out, "call[%s]", attributes_of_call(n)->callee->name);
}
static void print_result(const node *n, text *out) { text_add(out, "result[%d]", n->axis); }
static void retain(node *n) {
    if (attributes_of_call(n)->attachment) attachment_retain(attributes_of_call(n)->attachment);
}

static void destroy(node *n) { attachment_release(attributes_of_call(n)->attachment); }

const primitive call_primitive = {.name = "call",
                                  .fuses_as = CLASS_OPAQUE,
                                  .map = map_to_whole_input,
                                  .describe = describe,
                                  .parameters = parameters,
                                  .print = print,
                                  .retain = retain,
                                  .destroy = destroy};
const primitive result_primitive = {
    .name = "result", .fuses_as = CLASS_OPAQUE, .map = map_to_whole_input, .print = print_result};
const primitive finished_call_primitive = {
    .name = "finished call", .fuses_as = CLASS_OPAQUE, .map = map_to_whole_input};

static node *with_type(node *n, const result_type *type) {
    if (n) n->footprint = n->span = shape_size(&type->shape); /* it will be stored */
    return n;
}

static node *node_call(const call_request *r) {
    const int word_count = (int)divide_up((int64_t)r->argument_bytes, sizeof(int64_t));
    const size_t types = (size_t)r->result_count * sizeof(result_type),
                 words = (size_t)word_count * sizeof(int64_t);
    const result_type *own = r->result_count == 1 ? r->results : &(result_type){KN_BOOL, 0, {0}};
    node *n = node_new_with_room(&call_primitive, r->device, own->dtype, &own->shape, r->input_count,
                                 r->inputs, (int)max_i64(r->input_count, r->result_count),
                                 sizeof(call_attributes) + types + words);
    if (!n) return NULL;
    call_attributes *a = node_extra(n);
    *a = (call_attributes){r->callee, r->attachment ? attachment_retain(r->attachment) : NULL,
                           r->result_count, word_count};
    memcpy(a->results, r->results, types);
    memset(a->results + a->result_count, 0, words);
    if (words) memcpy(a->results + a->result_count, r->arguments, r->argument_bytes);
    return with_type(n, own);
}

bool called(call *c, const call_request *r, node **results) {
    for (int i = 0; i < r->result_count && c->status == KN_OK; i++)
        call_check(c, shape_check(&r->results[i].shape));
    node *n = c->status == KN_OK ? call_hold(c, node_call(r)) : NULL;
    for (int i = 0; i < r->result_count; i++) {
        const result_type *type = &r->results[i];
        results[i] = n;
        if (!n || r->result_count == 1) continue;
        results[i] = call_hold(
            c, with_type(node_new(&result_primitive, r->device, type->dtype, &type->shape, 1, &n), type));
        if (results[i]) results[i]->axis = i;
    }
    for (int i = 0; i < r->result_count && c->status != KN_OK; i++) results[i] = NULL;
    return c->status == KN_OK;
}

kn_status run_routine(kn_device *device, const routine *r, const void *arguments, size_t argument_bytes,
                      const tensor *inputs, const tensor *result) {
    const launch l = {.routine = r,
                      .buffer_count = 3,
                      .word_count = (int)(argument_bytes / sizeof(int64_t)),
                      .words = arguments};
    return kernel_launch(device, l, (buffer *[]){inputs[0].buffer, inputs[1].buffer, result->buffer},
                         1U << 2);
}

void call_finish(node *n, node *const *stored) {
    const int count = attributes_of_call(n)->result_count;
    node_resolve(n, &finished_call_primitive);
    for (n->input_count = 0; n->input_count < count; n->input_count++)
        n->inputs[n->input_count] = stored[n->input_count];
}
