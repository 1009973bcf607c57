/* A product of a pattern with dense operands, as a call. */
#include "sparse/product.h"

#include "base/half.h"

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

/* An operand as (rows, width) if the whole batch shares it, and else as (batch, rows, width). */
static node *as_stack(call *c, node *x, const shape *batch) {
    if (!x) return NULL;
    const int64_t rows = height_of(x), width = width_of(x);
    if (x->size == rows * width) return reshaped(c, x, &(shape){2, {rows, width}});
    shape whole = shape_with(batch, batch->ndim, rows);
    whole = shape_with(&whole, whole.ndim, width);
    if (!call_check(c, shape_check(&whole))) return NULL;
    return reshaped(c, broadcast(c, x, &whole), &(shape){3, {shape_size(batch), rows, width}});
}

static int64_t bits_of(double value, kn_dtype dtype) {
    return dtype_part(dtype) == KN_FLOAT64 ? (scalar){.f64 = value}.i64 : bits_from_float((float)value);
}

static node *by_call(call *c, const product *p, kn_dtype dtype, const shape *batch,
                     const shape *result_shape) {
    pattern *at = p->pattern;
    const bool by_vendor = p->algorithm == KN_SPARSE_VENDOR, on_cpu = device_is_cpu(at->device);
    const kn_dtype stored = by_vendor || on_cpu || dtype_is_float8(dtype) ? dtype_worked_in(dtype) : dtype;
    const int64_t depth = p->operands[LEFT] ? width_of(p->operands[LEFT]) : 0,
                  width = p->operands[X] ? width_of(p->operands[X]) : 0;
    if (depth > LONGEST_STRIDE || width > LONGEST_STRIDE)
        return REFUSE(c, KN_ERROR_VALUE, "a dense operand's rows may have at most %d elements",
                      LONGEST_STRIDE);
    const bool takes_powers_of_two = p->form == SPARSE_ATTENTION && !on_cpu;
    sparse_problem problem = {.form = p->form,
                              .scale = bits_of(takes_powers_of_two ? p->scale * M_LOG2E : p->scale, stored),
                              .is_mean = p->is_mean,
                              .columns = at->columns,
                              .longest_row = at->longest_row,
                              .serial = at->serial};
    node *inputs[SPARSE_RESULT + 1] = {at->row_starts, at->row_indices, at->column_indices, at->row_starts};
    if (!by_vendor && p->form != SPARSE_DOTS) {
        if (on_cpu) choose_cpu_tiling(depth, width, &problem);
        else choose_gpu_tiling(at, stored, width, &problem);
        inputs[SPARSE_BOUNDS] = tile_bounds(c, at, problem.tile_length, problem.longest_whole_row);
    }
    for (int i = 0; i < OPERAND_COUNT; i++)
        inputs[SPARSE_WEIGHTS + i] =
            p->operands[i] ? as_stack(c, converted(c, p->operands[i], stored), batch) : at->row_starts;
    /* cuSPARSE may multiply what it finds in the result by 0, which keeps a NaN. */
    if (by_vendor) inputs[SPARSE_RESULT] = filled(c, at->device, stored, result_shape, weak_int(c, 0));
    const call_request r = {.callee = by_vendor ? &cusparse_callee : &sparse_kernels_callee,
                            .device = at->device,
                            .input_count = SPARSE_RESULT + by_vendor,
                            .result_count = 1,
                            .inputs = inputs,
                            .results =
                                &(result_type){stored, by_vendor ? 1 + SPARSE_RESULT : 0, *result_shape},
                            .arguments = &problem,
                            .argument_bytes = sizeof problem};
    node *result = NULL;
    called(c, &r, &result);
    return converted(c, read_in_time(c, result), dtype);
}

/* A column of zeros in place of no columns, whose dots are the same. */
static node *with_some_depth(call *c, node *x) {
    if (!x || width_of(x)) return x;
    shape s = x->shape;
    s.extents[s.ndim - 1] = 1;
    return call_check(c, shape_check(&s)) ? filled(c, x->device, x->dtype, &s, weak_int(c, 0)) : NULL;
}

node *product_kernels(call *c, product p) {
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
    return at->entries && shape_size(&s) ? by_call(c, &p, dtype, &batch, &s)
                                         : filled(c, at->device, dtype, &s, weak_int(c, 0));
}
