/* A user's kernel as a callee. Its inputs are all of its arrays, and its results overwrite those that it
 * writes.
 */
#include "user/kernel.h"

#include "base/util.h"
#include "runtime/kernel.h"

enum { TASKS_PER_THREAD = 16 };

typedef struct launch_header {
    kn_kernel *kernel;
    kn_device *device;
    launch_geometry geometry;
    int64_t is_awaited;
} launch_header;
_Static_assert(sizeof(launch_geometry) == 4 * sizeof(int64_t) + 3 * sizeof(int) + sizeof(check_order),
               "a call's arguments have no padding");

/* A call's arguments end with the last value that the kernel takes. */
typedef struct launch_arguments {
    launch_header header;
    int64_t values[KERNEL_MAX_PARAMETERS];
} launch_arguments;

/* Gives their size. */
static size_t write_arguments(const user_launch *u, launch_arguments *out) {
    out->header = (launch_header){u->kernel, u->device, u->geometry, u->is_awaited};
    for (int i = 0; i < u->word_count; i++) out->values[i] = u->words[i];
    return sizeof out->header + (size_t)u->word_count * sizeof *out->values;
}

/* Of the tensors it reads only the buffers, and of the results only a checked launch's report. */
static kn_status run(kn_device *device, const void *arguments, const tensor *inputs, const tensor *results) {
    launch_header h;
    memcpy(&h, arguments, sizeof h);
    launch_geometry *g = &h.geometry;
    const int64_t blocks = g->grid[0] * g->grid[1] * g->grid[2];
    launch l = {.name = h.kernel->name,
                .blocks =
                    g->check ? 1 : min_i64(blocks, TASKS_PER_THREAD * (int64_t)device->facts.processors),
                .brief = blocks == 1 && h.is_awaited,
                .words = (const int64_t *)arguments + sizeof h / sizeof(int64_t),
                .geometry = g};
    TRY(kernel_built_for(h.kernel, device, g->threads, false, &l.kernel));
    if (!device_is_cpu(device) && h.kernel->language == KN_PORTABLE) /* its thread loops are flat */
        g->threads[0] *= g->threads[1] * g->threads[2], g->threads[1] = g->threads[2] = 1;

    buffer *buffers[KERNEL_MAX_PARAMETERS + 1];
    buffers[0] = NULL; /* a launch may have none */
    uint32_t written = 0;
    const kernel_signature *s = &h.kernel->signature;
    for (const kernel_parameter *p = s->parameters; p < s->parameters + s->count; p++) {
        l.word_count += !p->is_array;
        if (!p->is_array) continue;
        written |= (uint32_t)p->is_written << l.buffer_count;
        buffers[l.buffer_count++] = inputs++->buffer;
    }
    if (g->check) {
        buffers[l.buffer_count] = results[__builtin_popcount(written)].buffer;
        written |= 1U << l.buffer_count++;
    }
    return kernel_launch(device, l, buffers, written);
}

static const callee kernel_callee = {.name = "kernel", .run = run, .never_allocates = true};

bool build_for_launch(call *c, const user_launch *u) {
    backend_kernel *built = NULL;
    return c->status == KN_OK &&
           call_check(c, kernel_built_for(u->kernel, u->device, u->geometry.threads, true, &built));
}

kn_status run_on_stored(const user_launch *u) {
    launch_arguments arguments;
    write_arguments(u, &arguments);
    tensor arrays[KERNEL_MAX_PARAMETERS];
    for (int i = 0; i < u->array_count; i++) arrays[i].buffer = u->nodes[i]->buffer;
    return kernel_callee.run(u->device, &arguments, arrays, arrays);
}

/* Gives their number. */
static int list_results(const kn_kernel *k, bool is_checked, int array_count, node *const *arrays,
                        result_type types[KERNEL_MAX_PARAMETERS + 1]) {
    int count = 0;
    const kernel_parameter *p = k->signature.parameters;
    for (int i = 0; i < array_count; i++, p++) {
        while (!p->is_array) p++;
        if (p->is_written) types[count++] = (result_type){p->dtype, 1 + i, arrays[i]->shape};
    }
    if (is_checked) types[count++] = (result_type){KN_UINT8, 0, {1, {sizeof(check_report)}}};
    return count;
}

void build_launch(call *c, const application *a, node **results) {
    launch_header h;
    memcpy(&h, a->attributes, sizeof h);
    result_type types[KERNEL_MAX_PARAMETERS + 1];
    const call_request r = {
        .callee = &kernel_callee,
        .device = h.device,
        .input_count = a->operand_count,
        .result_count = list_results(h.kernel, h.geometry.check, a->operand_count, a->operands, types),
        .inputs = a->operands,
        .results = types,
        .arguments = a->attributes,
        .argument_bytes = a->attribute_bytes,
        .attachment = a->attachment};
    called(c, &r, results);
}

bool add_launch_to_graph(call *c, user_launch *u) {
    if (c->status != KN_OK) return false;
    result_type types[KERNEL_MAX_PARAMETERS + 1];
    node *results[LENGTH(types)];
    launch_arguments arguments;
    const application a = {&u->kernel->as_operation,
                           u->array_count,
                           list_results(u->kernel, u->geometry.check, u->array_count, u->nodes, types),
                           u->nodes,
                           &arguments,
                           write_arguments(u, &arguments),
                           .attachment = &u->kernel->lifetime};
    if (!perform(c, &a, results)) return false;
    for (int i = 0; i < a.result_count; i++)
        u->nodes[types[i].overwrites ? types[i].overwrites - 1 : u->array_count] = results[i];
    return true;
}
