/* Brings a product's operands into memory, and hands it to the device's kernels. */
#include "sparse/product.h"

#include "base/half.h"
#include "ops/direct.h"

#include <math.h>

static bool broadcast_batches(call *c, const product *p, shape *batch) {
    *batch = (shape){0};
    for (int i = 0; i < OPERAND_COUNT; i++) {
        if (!p->operands[i] || p->operands[i]->shape.ndim == 2) continue;
        shape own = p->operands[i]->shape, others = *batch;
        own.ndim -= 2;
        if (!shape_broadcast(&others, &own, batch))
            call_record_failure(c, KN_ERROR_VALUE, "batches of shapes %s and %s do not broadcast",
                                SHAPE_TEXT(&others), SHAPE_TEXT(&own));
    }
    return c->status == KN_OK;
}

/* Whether the kernels can read a stored operand where it lies. */
static bool is_readable(const node *x, int which) {
    const int64_t *strides = x->layout.strides + x->shape.ndim - 2;
    if (width_of(x) > 1 && strides[1] != 1) return false;
    return height_of(x) == 1 ||
           (which == WEIGHTS ? strides[0] == 1 : strides[0] >= 0 && strides[0] <= LONGEST_STRIDE);
}

/* An operand in memory, as (batch, rows, width) or (rows, width). Needs the lock. */
static node *laid_out(call *c, node *x, int which, const shape *batch, bool must_be_dense,
                      sparse_layout *out) {
    const int64_t rows = height_of(x), width = width_of(x);
    node *stored = in_memory(c, x);
    if (stored && (must_be_dense || !is_readable(stored, which))) stored = dense(c, stored);
    if (x->shape.ndim > 2) {
        shape whole = shape_with(batch, batch->ndim, rows);
        whole = shape_with(&whole, whole.ndim, width);
        if (!call_check(c, shape_check(&whole))) return NULL;
        stored = in_memory(
            c, reshaped(c, broadcast(c, stored, &whole), &(shape){3, {shape_size(batch), rows, width}}));
    }
    if (!stored) return NULL;
    const int rank = stored->shape.ndim;
    *out = (sparse_layout){stored->layout.offset, rows > 1 ? stored->layout.strides[rank - 2] : 0,
                           rank == 3 && stored->shape.extents[0] > 1 ? stored->layout.strides[0] : 0};
    return stored;
}

static int64_t bits_of(double value, kn_dtype dtype) {
    return dtype_part(dtype) == KN_FLOAT64 ? (scalar){.f64 = value}.i64 : bits_from_float((float)value);
}

void queue_sparse(call *c, const sparse_launch *l, launch how) {
    int64_t words[sizeof l->words / sizeof(int64_t)];
    memcpy(words, &l->words, sizeof words);
    how.words = words, how.word_count = sizeof words / sizeof *words;
    launch_on(c, how, SPARSE_RESULT, SPARSE_BUFFER_COUNT - SPARSE_RESULT, l->buffers);
}

static node *launched(call *c, const product *p, kn_dtype dtype, const shape *batch,
                      const shape *result_shape) {
    pattern *at = p->pattern;
    kn_device *device = at->device;
    const bool by_vendor = p->algorithm == KN_SPARSE_VENDOR, on_cpu = device_is_cpu(device);
    const kn_dtype stored = dtype_is_half(dtype) && (by_vendor || on_cpu) ? KN_FLOAT32 : dtype;
    const bool takes_powers_of_two = p->form == SPARSE_ATTENTION && !on_cpu;
    sparse_launch l = {
        .pattern = at,
        .words = {.form = p->form,
                  .dtype = stored,
                  .index_dtype = at->index_dtype,
                  .rows = at->rows,
                  .entries = at->entries,
                  .batch = shape_size(batch),
                  .depth = p->operands[LEFT] ? width_of(p->operands[LEFT]) : 0,
                  .width = p->operands[X] ? width_of(p->operands[X]) : 0,
                  .scale = bits_of(takes_powers_of_two ? p->scale * M_LOG2E : p->scale, stored),
                  .is_mean = p->is_mean},
        .buffers = {at->row_starts, at->row_indices, at->column_indices, at->row_starts}};
    if (l.words.depth > LONGEST_STRIDE || l.words.width > LONGEST_STRIDE)
        return REFUSE(c, KN_ERROR_VALUE, "a dense operand's rows may have at most %d elements",
                      LONGEST_STRIDE);
    sparse_layout *layouts[] = {&l.words.weights, &l.words.left, &l.words.right, &l.words.x};
    /* cuSPARSE may multiply what it finds in the result by 0, which keeps a NaN. */
    node *result = by_vendor ? filled(c, device, stored, result_shape, weak_int(c, 0))
                             : allocated(c, device, stored, result_shape);
    device_lock(device);
    if (by_vendor) result = dense_copy(c, result);
    for (int i = 0; i < OPERAND_COUNT; i++) {
        node *x = converted(c, p->operands[i], stored);
        l.buffers[SPARSE_WEIGHTS + i] = x ? laid_out(c, x, i, batch, by_vendor, layouts[i]) : at->row_starts;
    }
    device_unlock(device);
    if (c->status != KN_OK) return NULL;
    l.buffers[SPARSE_RESULT] = l.buffers[SPARSE_PARTIALS] = result;
    (by_vendor ? run_by_cusparse : on_cpu ? run_on_cpu : run_on_gpu)(c, &l);
    return converted(c, result, dtype);
}

/* A column of zeros in place of no columns, whose dots are the same. */
static node *with_some_depth(call *c, node *x) {
    if (!x || width_of(x)) return x;
    shape s = x->shape;
    s.extents[s.ndim - 1] = 1;
    return call_check(c, shape_check(&s)) ? filled(c, x->device, x->dtype, &s, weak_int(c, 0)) : NULL;
}

node *sparse_product_of(call *c, product p) {
    shape batch;
    p.operands[LEFT] = with_some_depth(c, p.operands[LEFT]);
    p.operands[RIGHT] = with_some_depth(c, p.operands[RIGHT]);
    if (c->status != KN_OK || !broadcast_batches(c, &p, &batch)) return NULL;
    const pattern *at = p.pattern;
    const bool is_dots = p.form == SPARSE_DOTS;
    const kn_dtype dtype = p.operands[is_dots ? LEFT : X]->dtype;
    shape s = shape_with(&batch, batch.ndim, is_dots ? at->entries : at->rows);
    if (!is_dots) s = shape_with(&s, s.ndim, width_of(p.operands[X]));
    if (!call_check(c, shape_check(&s))) return NULL;
    return at->entries && shape_size(&s) ? launched(c, &p, dtype, &batch, &s)
                                         : filled(c, at->device, dtype, &s, weak_int(c, 0));
}
