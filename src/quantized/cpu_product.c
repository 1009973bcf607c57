/* Products with quantised weights through the CPU's own loops. */
#include "quantized/quantized.h"

#include "backends/cpu/kernel.h"
#include "backends/cpu/loops.h"
#include "backends/cpu/sharing.h"
#include "primitives/call.h"

#include <kiln/kernel.h>
#include <pthread.h>

enum { COLUMNS_OF_PART = 64, TASKS_OF_THREAD = 2 };

/* A load from here leaves the vector units to the values. */
static float halves[1 << 16];

static void fill_halves(void) {
    for (int bits = 0; bits < LENGTH(halves); bits++) halves[bits] = kn_f32_from_f16_bits((uint16_t)bits);
}

static int64_t columns_of_part(const quantized_problem *p) {
    return p->is_transposed ? COLUMNS_OF_PART : max_i64(COLUMNS_OF_PART, p->block_values);
}

static void run_parts(cpu_job *job, void *scratch) {
    quantized_product p = {.x = job->buffers[0].data,
                           .packed = job->buffers[1].data,
                           .halves = halves,
                           .out = job->buffers[2].data};
    memcpy(&p.problem, job->words, sizeof p.problem);
    const int64_t unit = columns_of_part(&p.problem);
    for (int64_t task = 0; cpu_job_claim_nearby(job, scratch, &task);)
        cpu_loops_chosen()->quantized->run(&p, cut_at(p.problem.n, unit, task, job->tasks),
                                           cut_at(p.problem.n, unit, task + 1, job->tasks), scratch);
}

static kn_status launch_parts(backend_device *device, const launch *l) {
    (void)device;
    static backend_kernel kernel = {run_parts};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_halves);
    quantized_problem p;
    memcpy(&p, l->words, sizeof p);
    return cpu_share(
        l, &kernel, saturating_product(p.m + PRODUCT_REREADING, p.n * p.k),
        min_i64(divide_up(p.n, columns_of_part(&p)), (int64_t)TASKS_OF_THREAD * cpu_queue_threads()));
}

static kn_status run(kn_device *device, const void *arguments, const tensor *inputs, const tensor *results) {
    static const routine product = {"quantized matmul", launch_parts};
    return run_routine(device, &product, arguments, sizeof(quantized_problem), inputs, results);
}

bool has_cpu_product(const node *rows) {
    return device_is_cpu(rows->device) && rows->dtype == KN_FLOAT32 && cpu_loops_chosen()->quantized->run;
}

node *cpu_product(call *c, const block_format *format, node *rows, node *packed, bool is_transposed) {
    static const callee product = {.name = "quantized matmul", .run = run};
    const shape weights = unpacked_shape(format, &packed->shape);
    const quantized_problem p = {format->id,
                                 format->values,

                                 rows->shape.extents[0],
                                 weights.extents[!is_transposed],
                                 rows->shape.extents[1],
                                 is_transposed};
    const call_request r = {.callee = &product,
                            .device = rows->device,
                            .input_count = 2,
                            .result_count = 1,
                            .inputs = (node *[]){rows, packed},
                            .results = &(result_type){KN_FLOAT32, 0, {2, {p.m, p.n}}},
                            .arguments = &p,
                            .argument_bytes = sizeof p};
    node *result = NULL;
    called(c, &r, &result);
    return result;
}
