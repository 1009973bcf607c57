/* Quantising. Each step rounds as llama.cpp's reference does, so the bytes are the same. */
#include "quantized/quantized.h"

enum { ALONG_BLOCK = 1 }; /* the axis, in a matrix with a block to a row */

static node *with_real(call *c, op o, node *x, double number) {
    return binary(c, o, x, weak_float(c, number));
}

/* The two bytes of each scale as a float16. */
static node *half_bytes(call *c, node *scales) {
    node *bits = unary(c, OP_to_bits, converted(c, scales, KN_FLOAT16));
    if (!bits) return NULL;
    node *shifts =
        binary(c, OP_multiply, positions_along(c, bits->device, &(shape){1, {2}}, 0), weak_int(c, 8));
    return converted(c, binary(c, OP_bitwise_right_shift, converted(c, bits, KN_INT64), shifts), KN_UINT8);
}

static node *in_units(call *c, node *blocks, node *scales) {
    node *inverse =
        choose(c, with_real(c, OP_equal, scales, 0), weak_int(c, 0), unary(c, OP_reciprocal, scales));
    return binary(c, OP_multiply, blocks, inverse);
}

/* A scale too small to invert is zero as a float16, so its levels do not matter. */
static node *finite_or_zero(call *c, node *x) {
    return choose(c, unary(c, OP_isfinite, x), x, weak_int(c, 0));
}

static node *q8_0_scales(call *c, node *blocks) {
    return with_real(c, OP_divide, reduced(c, unary(c, OP_abs, blocks), OP_maximum, 1U << ALONG_BLOCK, true),
                     127);
}

/* Halves round away from zero. */
static node *q8_0_levels(call *c, node *units) {
    node *whole = unary(c, OP_trunc, units);
    node *carry = unary(c, OP_trunc, with_real(c, OP_multiply, binary(c, OP_subtract, units, whole), 2));
    return converted(c, converted(c, finite_or_zero(c, binary(c, OP_add, whole, carry)), KN_INT8), KN_UINT8);
}

/* The first value of the greatest magnitude becomes -8. */
static node *q4_0_scales(call *c, node *blocks) {
    node *place = reduced(c, unary(c, OP_abs, blocks), OP_beats_max, 1U << ALONG_BLOCK, true);
    return with_real(c, OP_divide, gathered(c, blocks, place, ALONG_BLOCK, BOUNDS_CLAMP), -8);
}

static node *q4_0_levels(call *c, node *units) {
    node *raised = finite_or_zero(c, with_real(c, OP_add, units, 8.5));
    node *levels = converted(c, with_real(c, OP_minimum, raised, 15), KN_UINT8);
    node *high = binary(c, OP_multiply, sliced(c, levels, ALONG_BLOCK, 16, 16, 1), weak_int(c, 16));
    return binary(c, OP_add, sliced(c, levels, ALONG_BLOCK, 0, 16, 1), high);
}

static node *packed_from(call *c, const block_format *format, node *x) {
    const bool is_q8 = format->id == KN_Q8_0;
    shape s;
    if (!is_q8 && format->id != KN_Q4_0)
        return REFUSE(c, KN_ERROR_VALUE, "%s can only be read; q8_0 and q4_0 can be made", format->name);
    if (dtype_is_complex(x->dtype))
        return REFUSE(c, KN_ERROR_TYPE, "%s is not a real type", kn_dtype_name(x->dtype));
    if (!call_check(c, packed_shape(format, &x->shape, &s))) return NULL;
    if (!x->size) return allocated(c, x->device, KN_UINT8, &s);

    node *blocks = last_axis_split(c, flattened(c, converted(c, x, KN_FLOAT32)), format->values);
    node *scales = evaluated(c, (is_q8 ? q8_0_scales : q4_0_scales)(c, blocks));
    node *fits = unary(c, OP_isfinite, converted(c, scales, KN_FLOAT16));
    if (!integer_value(c, reduced(c, flattened(c, fits), OP_minimum, 1, false)))
        return REFUSE(c, KN_ERROR_VALUE, "%s cannot hold a NaN, an infinity, or a magnitude of %d or more",
                      format->name, 65520 * (is_q8 ? 127 : 8));
    node *parts[] = {half_bytes(c, scales),
                     (is_q8 ? q8_0_levels : q4_0_levels)(c, in_units(c, blocks, scales))};
    return c->status == KN_OK ? stored_densely(c, reshaped(c, concatenated(c, 2, parts, ALONG_BLOCK), &s))
                              : NULL;
}

kn_quantized *kn_quantize(kn_scope *scope, kn_array *x, kn_quantization format) {
    BEGIN_CALL(scope, "quantize");
    node *values = quantizable(c, x, format);
    const block_format *own = block_format_of(format);
    return quantized_result(c, own, values ? packed_from(c, own, values) : NULL);
}
