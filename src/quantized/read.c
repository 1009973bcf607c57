/* Reading quantised weights: whole, by rows, and in products. */
#include "quantized/quantized.h"

#include "base/util.h"
#include "ops/subscript.h"
#include "product/matmul.h"

enum {
    FEW_ROWS = 8,          /* of x, each of which unpacks the weights for itself */
    PANEL_VALUES = 1 << 22 /* that are unpacked at a time for more */
};

kn_array *kn_dequantize(kn_scope *scope, kn_quantized *w) {
    BEGIN_CALL(scope, "dequantize");
    const block_format *format = NULL;
    node *packed = quantized_operand(c, w, &format);
    return call_result(c, unpacked(c, format, packed));
}

kn_array *kn_quantized_take(kn_scope *scope, kn_quantized *w, kn_array *indices) {
    BEGIN_CALL(scope, "quantized_take");
    const block_format *format = NULL;
    node *packed = quantized_operand(c, w, &format);
    const bool has_rows = packed && packed->shape.ndim > 1;
    node *source = has_rows ? packed : unpacked(c, format, packed);
    if (!source) return call_result(c, NULL);
    selection chosen = {.shape = source->shape, .picked_axes = 1};
    chosen.positions[0] = placed(c, call_operand(c, indices), source->device);
    node *picked = picked_from(c, source, &chosen);
    return call_result(c, has_rows ? unpacked(c, format, picked) : picked);
}

/* The operands of a product are x, of shape (..., k), and the packed matrix. */
typedef struct product_form {
    int32_t format, is_transposed;
} product_form;

static const product_form *form_of(const application *a) { return a->attributes; }

static node *fused_product(call *c, const block_format *format, node *rows, node *packed,
                           bool is_transposed) {
    node *values = converted(c, unpacked_for(c, format, packed, rows), rows->dtype);
    return summed_terms(c, values, with_unit_axes(c, rows, is_transposed ? 2 : 4), rows->dtype,
                        is_transposed ? 2 : 1, false);
}

/* Each panel gives some of the result's columns, and is unpacked once the one before has been used. */
static node *product_in_panels(call *c, const block_format *format, node *rows, node *packed,
                               bool is_transposed) {
    const int axis = !is_transposed, unit = is_transposed ? 1 : format->bytes;
    const int64_t units = packed->shape.extents[axis] / unit,
                  count = clamp_i64(packed->size / format->bytes * format->values / PANEL_VALUES, 1, units);
    node **panels = CALL_ALLOCATE(c, count, node *);
    for (int i = 0; i < count && c->status == KN_OK; i++) {
        const int64_t start = share_start(units, i, (int)count), end = share_start(units, i + 1, (int)count);
        node *part = sliced(c, packed, axis, start * unit, (end - start) * unit, 1);
        node *values =
            all_rows(c, unpacked_for(c, format, part, sliced(c, i ? panels[i - 1] : rows, 0, 0, 1, 1)));
        panels[i] = multiplied(c, rows, is_transposed ? axis_moved(c, values, 1, 0) : values);
    }
    return c->status == KN_OK ? concatenated(c, (int)count, panels, 1) : NULL;
}

static node *product_of(call *c, const product_form *form, node *x, node *packed) {
    const block_format *format = block_format_of((kn_quantization)form->format);
    shape s = x->shape;
    s.extents[s.ndim - 1] = unpacked_shape(format, &packed->shape).extents[!form->is_transposed];
    node *rows = all_rows(c, x);
    if (!rows || !call_check(c, shape_check(&s))) return NULL;
    if (!x->size || !packed->size) return filled(c, x->device, x->dtype, &s, weak_int(c, 0));
    if (has_cpu_product(rows))
        return reshaped(c, cpu_product(c, format, rows, packed, form->is_transposed), &s);
    const bool are_few = rows->shape.extents[0] <= FEW_ROWS;
    return reshaped(
        c, (are_few ? fused_product : product_in_panels)(c, format, rows, packed, form->is_transposed), &s);
}

/* The call may evaluate as it ends, and would then keep any unpacked values that it still held. */
static void build(call *c, const application *a, node **results) {
    BEGIN_NESTED_CALL(step, c);
    *results = call_replace(c, NULL, step, product_of(step, form_of(a), a->operands[0], a->operands[1]));
}

static void backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands) {
    (void)is_wanted;
    const product_form reverse = {form_of(a)->format, !form_of(a)->is_transposed};
    *of_operands =
        performed(c, a->operation, &reverse, sizeof reverse, 2, (node *const[]){*cotangents, a->operands[1]});
}

static void batch(call *c, const application *a, node *const *batched, int64_t size, node **results) {
    (void)size;
    *results = performed_again(c, a, (node *const[]){batched[0], a->operands[1]});
}

static node *product(call *c, node *x, const block_format *format, node *packed, bool is_transposed) {
    static const operation quantized_matmul = {"quantized_matmul", build, .forward = forward_of_linear,
                                               .backward = backward, .batch = batch};
    if (!x || !packed) return NULL;
    const shape own = unpacked_shape(format, &packed->shape);
    if (own.ndim != 2)
        return REFUSE(c, KN_ERROR_VALUE, "weights of shape %s are not a matrix", SHAPE_TEXT(&own));
    if (!x->shape.ndim || x->shape.extents[x->shape.ndim - 1] != own.extents[is_transposed])
        return REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s%s differ in their inner extents",
                      SHAPE_TEXT(&x->shape), SHAPE_TEXT(&own), is_transposed ? ", transposed," : "");
    node *left = converted_on(c, x, kn_result_type(x->dtype, KN_FLOAT32), packed->device);
    const product_form form = {format->id, is_transposed};
    return performed(c, &quantized_matmul, &form, sizeof form, 2, (node *const[]){left, packed});
}

kn_array *kn_quantized_matmul(kn_scope *scope, kn_array *x, kn_quantized *w, bool transposed) {
    BEGIN_CALL(scope, "quantized_matmul");
    const block_format *format = NULL;
    node *left = call_array(c, x), *packed = quantized_operand(c, w, &format);
    return call_result(c, product(c, left, format, packed, transposed));
}
