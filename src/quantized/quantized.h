/* Quantised weights are a stored uint8 node, whose last axis holds whole blocks, and their format. */
#ifndef KILN_QUANTIZED_QUANTIZED_H
#define KILN_QUANTIZED_QUANTIZED_H

#include "ops/build.h"

#include <kiln/quantized.h>

typedef struct panel_words panel_words;

typedef struct block_format {
    kn_quantization id;
    const char *name;
    int values, bytes; /* in a block */
    /* From shape (..., bytes) to (..., values). */
    node *(*unpack)(call *c, node *blocks);
} block_format;

/* unpack.c */
/* NULL if there is none. */
const block_format *block_format_of(kn_quantization id);
/* The shape of the bytes that hold values of shape s. It fails unless the last axis is whole blocks. */
kn_status packed_shape(const block_format *format, const shape *s, shape *out);
shape unpacked_shape(const block_format *format, const shape *packed);
node *unpacked(call *c, const block_format *format, node *packed);
/* x's last axis as two, the second of this extent. */
node *last_axis_split(call *c, node *x, int64_t inner);

/* Three ways to rows @ weights or rows @ weights.T, whose elements they give in some shape. */
/* cpu_product.c */
bool has_cpu_product(const node *rows);
node *cpu_product(call *c, const block_format *format, node *rows, node *packed, bool is_transposed);
/* panels.c */
node *product_in_panels(call *c, const block_format *format, node *rows, node *packed, bool is_transposed);
/* gpu.c. Only here may the rows be 16-bit floats. */
bool has_gpu_product(const node *rows, const node *packed, bool is_transposed);
node *gpu_product(call *c, const block_format *format, node *rows, node *packed, bool is_transposed);
kn_status gpu_unpack(kn_device *device, const panel_words *p, buffer *packed, buffer *values);

/* handle.c */
/* The bytes, and in *format their format. */
node *quantized_operand(call *c, kn_quantized *w, const block_format **format);
/* Ends the call, as call_result does. */
kn_quantized *quantized_result(call *c, const block_format *format, node *packed);
/* The operand that weights of this format are made from. It must have an axis, and cannot be traced. */
node *quantizable(call *c, kn_array *x, kn_quantization id);

#endif
