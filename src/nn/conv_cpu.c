/* A convolution's products through the CPU's own loops, which store no patches. */
#include "nn/conv.h"

#include "backends/cpu/kernel.h"
#include "backends/cpu/loops.h"
#include "backends/cpu/sharing.h"
#include "primitives/call.h"

enum { COPYING = 16 }; /* the multiplications that copying and packing an element of the patches are worth */

/* Each group's result is cut into so many blocks. */
typedef struct cut_problem {
    conv_problem problem;
    int64_t n, k, down, across;
} cut_problem;

static void run_blocks(cpu_job *job, void *scratch) {
    cut_problem cut;
    memcpy(&cut, job->words, sizeof cut);
    const conv_problem *p = &cut.problem;
    const product_loop *loop = cpu_loops_chosen()->product_float32;
    const float *input = job->buffers[0].data, *left = job->buffers[1].data;
    const int64_t each = cut.down * cut.across, blocks = p->groups * each;
    for (int64_t task = 0; cpu_job_claim_nearby(job, scratch, &task);) {
        for (int64_t i = blocks * task / job->tasks; i < blocks * (task + 1) / job->tasks; i++) {
            const int64_t group = i / each, row = i % each / cut.across, column = i % cut.across;
            const int64_t top = cut_at(p->outputs, loop->rows, row, cut.down),
                          first_row = group * p->outputs + top;
            const conv_block block = {p,
                                      input + group * p->group_stride,
                                      input + job->buffers[0].size / sizeof *input,
                                      left + first_row * cut.k,
                                      (float *)job->buffers[2].data + first_row * cut.n,
                                      cut_at(p->outputs, loop->rows, row + 1, cut.down) - top,
                                      cut_at(cut.n, loop->columns, column, cut.across),
                                      cut_at(cut.n, loop->columns, column + 1, cut.across)};
            cpu_loops_chosen()->conv->run(&block, scratch);
        }
    }
}

/* Blocks that lie one above another each copy the same patches. */
static double time_of(const cut_problem *cut, int64_t threads) {
    const product_loop *loop = cpu_loops_chosen()->product_float32;
    const int64_t rows = divide_up(divide_up(cut->problem.outputs, loop->rows), cut->down) * loop->rows,
                  columns = min_i64(divide_up(divide_up(cut->n, loop->columns), cut->across) * loop->columns,
                                    cut->n);
    return (double)(rows + COPYING) * (double)columns *
           (double)divide_up(cut->problem.groups * cut->down * cut->across, threads);
}

static kn_status launch_blocks(backend_device *device, const launch *given) {
    (void)device;
    static backend_kernel kernel = {run_blocks};
    cut_problem best = {.down = 1, .across = 1};
    const conv_problem *p = memcpy(&best.problem, given->words, sizeof *p);
    best.n = count_positions(p->is_transposed ? &p->rows : &p->columns),
    best.k = count_positions(p->is_transposed ? &p->columns : &p->rows);
    const product_loop *loop = cpu_loops_chosen()->product_float32;
    const int64_t threads = cpu_queue_threads();
    for (cut_problem cut = best; cut.down <= min_i64(threads, divide_up(p->outputs, loop->rows));
         cut.down++) {
        cut.across = min_i64(threads / cut.down, divide_up(cut.n, loop->columns));
        if (time_of(&cut, threads) < time_of(&best, threads)) best = cut;
    }
    launch l = *given;
    l.words = (const int64_t *)&best, l.word_count = sizeof best / sizeof(int64_t);
    return cpu_share(&l, &kernel, saturating_product(p->groups * (p->outputs + COPYING), best.n * best.k),
                     p->groups * best.down * best.across);
}

static kn_status run(kn_device *device, const void *arguments, const tensor *inputs, const tensor *results) {
    static const routine conv = {"conv", launch_blocks};
    return run_routine(device, &conv, arguments, sizeof(conv_problem), inputs, results);
}

bool has_cpu_conv(const node *x) {
    return device_is_cpu(x->device) && dtype_worked_in(x->dtype) == KN_FLOAT32 &&
           cpu_loops_chosen()->conv->run;
}

node *cpu_patch_product(call *c, const conv_geometry *g, node *x, node *left, bool is_transposed) {
    static const callee conv = {.name = "conv", .run = run};
    node *inputs[] = {converted(c, x, KN_FLOAT32), converted(c, left, KN_FLOAT32)}, *result = NULL;
    if (c->status != KN_OK) return NULL;
    const shape *s = &x->shape;
    const int64_t plane = shape_span(s, FIRST_SPATIAL_AXIS, s->ndim);
    conv_problem p = {.rows = {{s->extents[2], 1, 1, 1}, {plane}},
                      .columns = {{s->extents[0], 1, 1, 1}, {x->size / s->extents[0]}},
                      s->extents[1],
                      s->extents[2] * plane,
                      left->shape.extents[1],
                      is_transposed};
    for (int d = 0, axis = PATCH_AXES - (int)g->dims; d < g->dims; d++, axis++) {
        const int64_t pitch = shape_span(s, FIRST_SPATIAL_AXIS + d + 1, s->ndim);
        p.rows.extents[axis] = g->axes[d].taps, p.rows.strides[axis] = g->axes[d].dilation * pitch;
        p.columns.extents[axis] = g->axes[d].windows, p.columns.strides[axis] = g->axes[d].stride * pitch;
    }
    const result_type type = {
        KN_FLOAT32, 0, {3, {p.groups, p.outputs, count_positions(is_transposed ? &p.rows : &p.columns)}}};
    const call_request r = {.callee = &conv,
                            .device = x->device,
                            .input_count = 2,
                            .result_count = 1,
                            .inputs = inputs,
                            .results = &type,
                            .arguments = &p,
                            .argument_bytes = sizeof p};
    called(c, &r, &result);
    return result;
}
