/* Products with quantised weights that have no kernel of their own: the device's matrix product, on a panel
 * of the values at a time. */
#include "quantized/quantized.h"

#include "backends/cpu/kernel.h"
#include "backends/cpu/sharing.h"
#include "kernels/quantized_words.h"
#include "primitives/call.h"
#include "product/matmul.h"

#include <kiln/kernel.h>

enum { LARGE_PANEL = 1 << 22, SMALL_PANEL = 1 << 14, FEW_ROWS = 8, FEW_PANELS = 16, WORK_OF_VALUE = 16 };

static void unpack_block(kn_quantization format, const uint8_t *block, float *restrict values) {
#define UNPACK(name)                                                                        \
    _Pragma("GCC unroll 16") for (int run = 0; run < KN_ELEMENTS_OF_##name;                 \
                                  run += 16) for (int i = 0; i < 16; i++) values[run + i] = \
        kn_unpack_##name(block, run + i)
    switch (format) {
    case KN_Q8_0: UNPACK(q8_0); break;
    case KN_Q4_0: UNPACK(q4_0); break;
    case KN_Q4_K: UNPACK(q4_k); break;
    case KN_Q6_K: UNPACK(q6_k); break;
    case KN_NOT_QUANTIZED: break;
    }
}

static void unpack_rows(cpu_job *job, void *scratch) {
    panel_words p;
    memcpy(&p, job->words, sizeof p);
    const block_format *format = block_format_of((kn_quantization)p.format);
    const uint8_t *bytes = (const uint8_t *)job->buffers[0].data + p.offset;
    float *values = job->buffers[2].data;
    for (int64_t task = 0; cpu_job_claim_nearby(job, scratch, &task);)
        for (int64_t r = cut_at(p.rows, 1, task, job->tasks); r < cut_at(p.rows, 1, task + 1, job->tasks);
             r++)
            for (int64_t b = 0; b < p.columns / format->values; b++)
                unpack_block(format->id, bytes + r * p.row_bytes + b * format->bytes,
                             values + r * p.columns + b * format->values);
}

static kn_status launch_rows(backend_device *device, const launch *l) {
    (void)device;
    static backend_kernel kernel = {unpack_rows};
    panel_words p;
    memcpy(&p, l->words, sizeof p);
    return cpu_share(l, &kernel, WORK_OF_VALUE * p.rows * p.columns, p.rows);
}

static kn_status run(kn_device *device, const void *arguments, const tensor *inputs, const tensor *results) {
    static const routine on_cpu = {"unpack", launch_rows};
    return device_is_cpu(device)
               ? run_routine(device, &on_cpu, arguments, sizeof(panel_words), inputs, results)
               : gpu_unpack(device, arguments, inputs->buffer, results->buffer);
}

/* The call does not read `after`. It only runs later, so that panels take turns in memory. */
static node *unpacked_panel(call *c, node *packed, const panel_words *p, node *after) {
    static const callee unpack = {.name = "unpack", .run = run};
    const call_request r = {.callee = &unpack,
                            .device = packed->device,
                            .input_count = 2,
                            .result_count = 1,
                            .inputs = (node *[]){packed, after},
                            .results = &(result_type){KN_FLOAT32, 0, {2, {p->rows, p->columns}}},
                            .arguments = p,
                            .argument_bytes = sizeof *p};
    node *values = NULL;
    called(c, &r, &values);
    return values;
}

/* Many rows need large panels to be multiplied quickly. A few gain nothing from them. */
static int64_t panel_count(int64_t rows, int64_t values) {
    return max_i64(values / LARGE_PANEL, rows <= FEW_ROWS ? min_i64(values / SMALL_PANEL, FEW_PANELS) : 1);
}

/* Each panel gives some of the result's columns. */
node *product_in_panels(call *c, const block_format *format, node *rows, node *packed, bool is_transposed) {
    const shape all = unpacked_shape(format, &packed->shape);
    const int64_t row_bytes = packed->shape.extents[1],
                  units = is_transposed ? all.extents[0] : row_bytes / format->bytes;
    const int count = (int)clamp_i64(panel_count(rows->shape.extents[0], shape_size(&all)), 1, units);
    node **products = CALL_ALLOCATE(c, count, node *);
    for (int i = 0; i < count && c->status == KN_OK; i++) {
        const int64_t start = share_start(units, i, count), length = share_start(units, i + 1, count) - start;
        const panel_words p = {.format = format->id,
                               .offset = start * (is_transposed ? row_bytes : format->bytes),
                               .row_bytes = row_bytes,
                               .rows = is_transposed ? length : all.extents[0],
                               .columns = is_transposed ? all.extents[1] : length * format->values};
        node *values = unpacked_panel(c, packed, &p, i ? products[i - 1] : rows);
        products[i] = multiplied(c, rows, is_transposed ? axis_moved(c, values, 1, 0) : values);
    }
    return c->status == KN_OK ? concatenated(c, count, products, 1) : NULL;
}
