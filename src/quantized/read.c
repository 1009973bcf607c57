/* Reading quantised weights: whole, by rows, and in products. */
#include "quantized/quantized.h"

#include "ops/subscript.h"
#include "product/matmul.h"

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

static node *product_of(call *c, const product_form *form, node *x, node *packed) {
    const block_format *format = block_format_of((kn_quantization)form->format);
    shape s = x->shape;
    s.extents[s.ndim - 1] = unpacked_shape(format, &packed->shape).extents[!form->is_transposed];
    node *rows = all_rows(c, x);
    if (!rows || !call_check(c, shape_check(&s))) return NULL;
    if (!x->size || !packed->size) return filled(c, x->device, dtype_worked_in(x->dtype), &s, weak_int(c, 0));
    if (has_gpu_product(rows, packed, form->is_transposed))
        return reshaped(c, gpu_product(c, format, rows, packed, form->is_transposed), &s);
    if (!(rows = converted(c, rows, dtype_worked_in(x->dtype)))) return NULL;
    return reshaped(c,
                    (has_cpu_product(rows) ? cpu_product : product_in_panels)(c, format, rows, packed,
                                                                              form->is_transposed),
                    &s);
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
    node *wide =
        performed(c, a->operation, &reverse, sizeof reverse, 2, (node *const[]){*cotangents, a->operands[1]});
    *of_operands = converted(c, wide, a->operands[0]->dtype);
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
    const kn_dtype dtype = dtype_is_half(x->dtype) ? x->dtype : kn_result_type(x->dtype, KN_FLOAT32);
    node *left = converted_on(c, x, dtype, packed->device);
    const product_form form = {format->id, is_transposed};
    return performed(c, &quantized_matmul, &form, sizeof form, 2, (node *const[]){left, packed});
}

kn_array *kn_quantized_matmul(kn_scope *scope, kn_array *x, kn_quantized *w, bool transposed) {
    BEGIN_CALL(scope, "quantized_matmul");
    const block_format *format = NULL;
    node *left = call_array(c, x), *packed = quantized_operand(c, w, &format);
    return call_result(c, product(c, left, format, packed, transposed));
}
