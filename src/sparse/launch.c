/* The callees of sparse products: from operands in memory to a back end's launches. */
#include "base/util.h"
#include "runtime/kernel.h"
#include "sparse/product.h"

static bool is_operand(const shape *s) { return s->ndim > 1; }

static bool accepts(const kn_device *device, int input, const shape *s, const int64_t *strides) {
    (void)device;
    if (!is_operand(s)) return false;
    const int rows = s->ndim - 2;
    if (s->extents[rows + 1] > 1 && strides[rows + 1] != 1) return false;
    return s->extents[rows] == 1 ||
           (input == SPARSE_WEIGHTS ? strides[rows] == 1
                                    : strides[rows] >= 0 && strides[rows] <= LONGEST_STRIDE);
}

static sparse_layout layout_of(const tensor *x) {
    if (!is_operand(&x->shape)) return (sparse_layout){0};
    const int rows = x->shape.ndim - 2;
    return (sparse_layout){x->layout.offset, x->shape.extents[rows] > 1 ? x->layout.strides[rows] : 0,
                           rows ? x->layout.strides[0] : 0};
}

static int64_t row_length(const tensor *x) {
    return is_operand(&x->shape) ? x->shape.extents[x->shape.ndim - 1] : 0;
}

static void open_launch(sparse_launch *l, kn_device *device, const void *arguments, const tensor *inputs,
                        const tensor *result) {
    l->device = device;
    const sparse_problem *p = memcpy(&l->problem, arguments, sizeof l->problem);
    const int64_t rows = inputs[SPARSE_ROW_STARTS].shape.extents[0] - 1,
                  entries = inputs[SPARSE_COLUMN_INDICES].shape.extents[0];
    l->words = (sparse_words){
        .form = p->form,
        .dtype = result->dtype,
        .index_dtype = inputs[SPARSE_ROW_STARTS].dtype,
        .rows = rows,
        .entries = entries,
        .batch = shape_span(&result->shape, 0, result->shape.ndim - (p->form == SPARSE_DOTS ? 1 : 2)),
        .depth = row_length(&inputs[SPARSE_LEFT]),
        .width = row_length(&inputs[SPARSE_X]),
        .weights = layout_of(&inputs[SPARSE_WEIGHTS]),
        .left = layout_of(&inputs[SPARSE_LEFT]),
        .right = layout_of(&inputs[SPARSE_RIGHT]),
        .x = layout_of(&inputs[SPARSE_X]),
        .scale = p->scale,
        .is_mean = p->is_mean,
        .tiles = p->tile_length ? divide_up(rows + entries, p->tile_length) : 0,
        .tile_length = p->tile_length};
    for (int i = 0; i < SPARSE_RESULT; i++) l->buffers[i] = inputs[i].buffer;
    l->buffers[SPARSE_RESULT] = l->buffers[SPARSE_PARTIALS] = result->buffer;
}

kn_status allocate_partials(sparse_launch *l, kn_dtype dtype, const shape *s) {
    TRY(shape_check(s));
    buffer *partials = buffer_new(l->device, (size_t)shape_size(s) * (size_t)dtype_bytes(dtype));
    if (!partials) return error_status();
    l->buffers[SPARSE_PARTIALS] = partials;
    return KN_OK;
}

kn_status queue_sparse(const sparse_launch *l, launch how) {
    int64_t words[sizeof l->words / sizeof(int64_t)];
    how.words = memcpy(words, &l->words, sizeof words), how.word_count = LENGTH(words);
    how.buffer_count = SPARSE_BUFFER_COUNT;
    return kernel_launch(l->device, how, l->buffers, 1U << SPARSE_RESULT | 1U << SPARSE_PARTIALS);
}

static kn_status run_kernels(kn_device *device, const void *arguments, const tensor *inputs,
                             const tensor *result) {
    sparse_launch l;
    open_launch(&l, device, arguments, inputs, result);
    const kn_status status = device_is_cpu(device) ? run_on_cpu(&l) : run_on_gpu(&l);
    if (l.buffers[SPARSE_PARTIALS] != result->buffer) buffer_release(l.buffers[SPARSE_PARTIALS]);
    return status;
}

static kn_status run_cusparse(kn_device *device, const void *arguments, const tensor *inputs,
                              const tensor *result) {
    sparse_launch l;
    open_launch(&l, device, arguments, inputs, result);
    return run_by_cusparse(&l);
}

const callee sparse_kernels_callee = {.name = "sparse product", .accepts = accepts, .run = run_kernels};
const callee cusparse_callee = {.name = "cuSPARSE product", .run = run_cusparse};
