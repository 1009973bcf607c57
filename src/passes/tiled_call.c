/* Launches a contraction's kernel, built for the way that its operands lie. */
#include "passes/tiled_call.h"

#include "base/util.h"
#include "passes/factors.h"
#include "runtime/kernel.h"

#include <stdlib.h>

_Static_assert(sizeof(tiled_arguments) <= LAUNCH_MAX_WORDS * sizeof(int64_t) &&
                   sizeof(consumer) % sizeof(int64_t) == 0,
               "a call's arguments are few, and have no padding");

static bool accepts(const kn_device *device, int input, const shape *s, const int64_t *strides) {
    return input >= 2 || accepts_factor(device, input, s, strides);
}

static bool has_whole_pieces(const tensor *x, int64_t offsets) {
    return buffer_is_aligned(x->buffer) && offsets * dtype_bytes(x->dtype) % 16 == 0;
}

/* Its `row_stride` is between whatever lies along memory. Gives whether that is its rows. */
static bool place_factor(const tensor *x, contraction_layout *where, contraction_form *form) {
    gemm_operand found = {0};
    describe_factor(&x->shape, x->layout.strides, INT32_MAX, &found);
    *where = (contraction_layout){x->layout.offset, found.batch_stride, found.leading, 1};
    if (!has_whole_pieces(x, where->offset | where->batch_stride | where->row_stride))
        form->is_aligned = false;
    return !found.is_transposed;
}

static contraction_layout layout_of_side(const tensor *x) {
    int64_t strides[3];
    for (int d = 0; d < 3; d++) strides[d] = x->shape.extents[d] > 1 ? x->layout.strides[d] : 0;
    return (contraction_layout){x->layout.offset, strides[0], strides[1], strides[2]};
}

static int16_t kind_of_stride(int64_t stride) { return (int16_t)(stride == 0 || stride == 1 ? stride : 2); }

/* The builder adds the conversions that any kernel would have. Gives the last value. */
static value_id lower_consumer(const consumer *c, builder *b) {
    value_id of_step[CONSUMER_MOST_STEPS] = {0};
    for (int i = 0; i < c->step_count; i++) {
        const step *s = &c->steps[i];
        const value leaf = {
            .kind = s->kind, .dtype = s->kind == STEP_OF_SUM ? KN_FLOAT32 : s->dtype, .x = s->x};
        if (s->kind != STEP_APPLY)
            of_step[i] = builder_cast(b, builder_add(b, leaf, NO_STEP, NO_STEP, NO_STEP), s->dtype);
        else if (s->op == OP_cast) of_step[i] = builder_cast(b, of_step[s->a], s->dtype);
        else
            of_step[i] =
                builder_apply(b, s->op, of_step[s->a], (value_id)(s->b == NO_STEP ? NO_STEP : of_step[s->b]),
                              (value_id)(s->c == NO_STEP ? NO_STEP : of_step[s->c]));
    }
    return builder_cast(b, of_step[c->step_count - 1], KN_FLOAT32);
}

static void write_source(const kn_device *device, const contraction_form *form, text *out) {
    builder *b = malloc(sizeof *b);
    nest *n = calloc(1, sizeof *n + BUILDER_MAX_VALUES * sizeof(step));
    if (b && n) {
        builder_reset(b, &target_of(device)->prices);
        const value_id last = lower_consumer(&form->consumer, b);
        for (const value *v = b->values; v < b->values + b->value_count; v++)
            n->steps[n->step_count++] = (step){.kind = v->kind,
                                               .dtype = v->dtype,
                                               .op = v->op,
                                               .a = v->a,
                                               .b = v->b,
                                               .c = v->c,
                                               .x = (int16_t)v->x};
        emit_contraction(form, n, last, device->backend->language, &device->facts, out);
    }
    out->failed |= !b || !n;
    free(b), free(n);
}

static kn_status find_kernel(kn_device *device, const contraction_form *form, backend_kernel **kernel) {
    struct {
        char name[12];
        contraction_form form;
    } named = {"contraction", *form};
    const bytes key = {&named, sizeof named};
    if ((*kernel = kernel_find(device, key))) return KN_OK;
    text source = {0};
    write_source(device, form, &source);
    return kernel_build_text(device, tiled_callee.name, key, source, kernel);
}

static kn_status run(kn_device *device, const void *arguments, const tensor *inputs, const tensor *results) {
    tiled_arguments given;
    memcpy(&given, arguments, sizeof given);
    contraction_words w = {.m = inputs[0].shape.extents[1],
                           .n = inputs[1].shape.extents[2],
                           .k = inputs[0].shape.extents[2],
                           .span = given.span};
    w.spans = divide_up(w.n, w.span);
    memcpy(w.at, given.scalars, sizeof w.at);
    contraction_form form = {.consumer = given.consumer,
                             .left = (int16_t)inputs[0].dtype,
                             .right = (int16_t)inputs[1].dtype,
                             .tile = (int16_t)given.tile,
                             .result = (int16_t)results->dtype,
                             .is_aligned = given.consumer.folds || has_whole_pieces(results, w.n)};
    form.a_is_along = place_factor(&inputs[0], &w.a, &form);
    form.b_is_along = !place_factor(&inputs[1], &w.b, &form);
    buffer *buffers[3 + CONTRACTION_MOST_SIDES] = {results->buffer, inputs[0].buffer, inputs[1].buffer};
    for (int i = 0; i < given.consumer.side_count; i++) {
        buffers[3 + i] = inputs[2 + i].buffer, w.sides[i] = layout_of_side(&inputs[2 + i]);
        form.sides[i].has_rows = kind_of_stride(w.sides[i].row_stride);
        form.sides[i].has_columns = kind_of_stride(w.sides[i].column_stride);
    }
    int64_t words[sizeof w / sizeof(int64_t)];
    launch l = {.name = tiled_callee.name,
                .blocks = given.batch * divide_up(w.m, CONTRACTION_SIDE) * w.spans,
                .threads = contraction_threads((kn_dtype)given.tile),
                .buffer_count = 3 + given.consumer.side_count,
                .word_count = LENGTH(words),
                .words = memcpy(words, &w, sizeof w)};
    TRY(find_kernel(device, &form, &l.kernel));
    return kernel_launch(device, l, buffers, 1);
}

const callee tiled_callee = {.name = "tiled matmul", .accepts = accepts, .run = run};
