/* The formats of blocks, and their values as expressions of their bytes. Each rounds as llama.cpp does. */
#include "quantized/quantized.h"

#include "base/util.h"
#include "product/matmul.h"

#include <math.h>
#include <strings.h>

node *last_axis_split(call *c, node *x, int64_t inner) {
    if (!x) return NULL;
    shape s = shape_with(&x->shape, x->shape.ndim, inner);
    s.extents[s.ndim - 2] /= inner;
    return reshaped(c, x, &s);
}

static node *last_axes_merged(call *c, node *x) {
    int axis = 0;
    return x ? axes_merged(c, x, 3U << (x->shape.ndim - 2), &axis) : NULL;
}

static node *field(call *c, node *blocks, int start, int count) {
    return blocks ? sliced(c, blocks, blocks->shape.ndim - 1, start, count, 1) : NULL;
}

static node *with_number(call *c, op o, node *x, int64_t number) {
    return binary(c, o, x, weak_int(c, number));
}
static node *as_float(call *c, node *x) { return converted(c, x, KN_FLOAT32); }
static node *as_signed(call *c, node *x) { return as_float(c, converted(c, x, KN_INT8)); }

/* The float16 at this place in each block. A kernel reads a buffer as one type, so it is put together. */
static node *half_at(call *c, node *blocks, int start) {
    node *low = converted(c, field(c, blocks, start, 1), KN_INT32);
    node *high = converted(c, field(c, blocks, start + 1, 1), KN_INT32);
    node *bits =
        binary(c, OP_add, with_number(c, OP_multiply, with_number(c, OP_bitwise_and, high, 127), 256), low);
    /* The doublings above the subnormal numbers, whose spacing is 2^-24. */
    node *exponent = with_number(c, OP_bitwise_right_shift, bits, 10);
    node *doublings = with_number(c, OP_maximum, with_number(c, OP_subtract, exponent, 1), 0);
    node *significand =
        as_float(c, binary(c, OP_subtract, bits, with_number(c, OP_multiply, doublings, 1024)));
    node *power = as_float(c, binary(c, OP_bitwise_left_shift, weak_int(c, 1), doublings));
    node *finite = binary(c, OP_multiply, binary(c, OP_multiply, significand, weak_float(c, 0x1p-24)), power);
    node *magnitude = choose(c, with_number(c, OP_less, bits, 0x7c00), finite, weak_float(c, INFINITY));
    magnitude = choose(c, with_number(c, OP_greater, bits, 0x7c00), weak_float(c, NAN), magnitude);
    return choose(c, with_number(c, OP_less, high, 128), magnitude, unary(c, OP_negative, magnitude));
}

/* Each byte holds numbers of so many bits. A run of bytes gives all its lowest ones, then the next, and so
 * on. */
static node *bit_fields(call *c, node *bytes, int run, int bits) {
    node *runs = last_axis_split(c, last_axis_split(c, bytes, run), run);
    if (!runs) return NULL;
    shape all = runs->shape;
    all.extents[all.ndim - 2] = 8 / bits;
    node *shifts = sliced(c, positions_along(c, runs->device, &(shape){2, {8, 1}}, 0), 0, 0, 8 / bits, bits);
    node *shifted =
        binary(c, OP_bitwise_right_shift, broadcast(c, runs, &all), converted(c, shifts, KN_UINT8));
    return last_axes_merged(c, last_axes_merged(c, with_number(c, OP_bitwise_and, shifted, (1 << bits) - 1)));
}

/* A scale, and 32 signed bytes. */
static node *unpack_q8_0(call *c, node *blocks) {
    return binary(c, OP_multiply, as_signed(c, field(c, blocks, 2, 32)), half_at(c, blocks, 0));
}

/* A scale, and 32 nibbles that stand for -8 to 7. */
static node *unpack_q4_0(call *c, node *blocks) {
    node *levels = as_float(c, bit_fields(c, field(c, blocks, 2, 16), 16, 4));
    return binary(c, OP_multiply, with_number(c, OP_subtract, levels, 8), half_at(c, blocks, 0));
}

/* Q4_K's eight scales (part 0) or minimums (part 1), as a column. Each is 6 bits times a float16. The first
 * four lie in the low bits of four bytes, whose top bits go with a nibble each to make the others. */
static node *q4_k_factors(call *c, node *blocks, int part) {
    node *own = last_axis_split(c, field(c, blocks, 4 + 4 * part, 4), 4);
    node *shared = last_axis_split(c, field(c, blocks, 12, 4), 4);
    if (!shared) return NULL;
    node *nibbles = with_number(c, part ? OP_bitwise_right_shift : OP_bitwise_and, shared, part ? 4 : 15);
    node *tops = with_number(c, OP_multiply, with_number(c, OP_bitwise_right_shift, own, 6), 16);
    node *is_early = with_number(c, OP_equal, positions_along(c, shared->device, &(shape){2, {2, 1}}, 0), 0);
    node *levels =
        choose(c, is_early, with_number(c, OP_bitwise_and, own, 63), binary(c, OP_add, tops, nibbles));
    node *factors =
        binary(c, OP_multiply, as_float(c, last_axes_merged(c, levels)), half_at(c, blocks, 2 * part));
    return last_axis_split(c, factors, 1);
}

/* Those factors, and eight groups of 32 nibbles. */
static node *unpack_q4_k(call *c, node *blocks) {
    node *levels = last_axis_split(c, as_float(c, bit_fields(c, field(c, blocks, 16, 128), 32, 4)), 32);
    node *scaled = binary(c, OP_multiply, levels, q4_k_factors(c, blocks, 0));
    return last_axes_merged(c, binary(c, OP_subtract, scaled, q4_k_factors(c, blocks, 1)));
}

/* The low 4 and the high 2 bits of numbers that stand for -32 to 31, a signed byte for each 16, and a scale.
 */
static node *unpack_q6_k(call *c, node *blocks) {
    node *low = bit_fields(c, field(c, blocks, 0, 128), 64, 4);
    node *high = bit_fields(c, field(c, blocks, 128, 64), 32, 2);
    node *levels = as_float(c, binary(c, OP_add, low, with_number(c, OP_multiply, high, 16)));
    node *scales = binary(c, OP_multiply, as_signed(c, field(c, blocks, 192, 16)), half_at(c, blocks, 208));
    node *groups = last_axis_split(c, with_number(c, OP_subtract, levels, 32), 16);
    return last_axes_merged(c, binary(c, OP_multiply, groups, last_axis_split(c, scales, 1)));
}

static const block_format formats[] = {{KN_Q8_0, "q8_0", 32, 34, unpack_q8_0},
                                       {KN_Q4_0, "q4_0", 32, 18, unpack_q4_0},
                                       {KN_Q4_K, "q4_k", 256, 144, unpack_q4_k},
                                       {KN_Q6_K, "q6_k", 256, 210, unpack_q6_k}};

const block_format *block_format_of(kn_quantization id) {
    for (int i = 0; i < LENGTH(formats); i++)
        if (formats[i].id == id) return &formats[i];
    return NULL;
}

const char *kn_quantization_name(kn_quantization format) {
    return block_format_of(format) ? block_format_of(format)->name : "unknown";
}

kn_quantization kn_quantization_from_name(const char *name) {
    for (int i = 0; name && i < LENGTH(formats); i++)
        if (strcasecmp(formats[i].name, name) == 0) return formats[i].id;
    return KN_NOT_QUANTIZED;
}

kn_status packed_shape(const block_format *format, const shape *s, shape *out) {
    if (!s->ndim || s->extents[s->ndim - 1] % format->values)
        return FAIL(KN_ERROR_VALUE, "%s needs a last extent that is a multiple of %d, which shape %s lacks",
                    format->name, format->values, SHAPE_TEXT(s));
    *out = *s;
    out->extents[s->ndim - 1] = s->extents[s->ndim - 1] / format->values * format->bytes;
    return shape_check(out);
}

shape unpacked_shape(const block_format *format, const shape *packed) {
    shape s = *packed;
    s.extents[s.ndim - 1] = s.extents[s.ndim - 1] / format->bytes * format->values;
    return s;
}

node *unpacked(call *c, const block_format *format, node *packed) {
    enum { MOST_ADDED_AXES = 3 };
    if (!packed) return NULL;
    const shape s = unpacked_shape(format, &packed->shape);
    if (!call_check(c, shape_check(&s))) return NULL;
    if (!packed->size) return filled(c, packed->device, KN_FLOAT32, &s, weak_int(c, 0));
    if (s.ndim + MOST_ADDED_AXES > KN_MAX_DIMS) packed = all_rows(c, packed);
    return reshaped(c, format->unpack(c, last_axis_split(c, packed, format->bytes)), &s);
}
