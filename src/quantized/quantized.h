/* Quantised weights are a stored uint8 node, whose last axis holds whole blocks, and their format. */
#ifndef KILN_QUANTIZED_QUANTIZED_H
#define KILN_QUANTIZED_QUANTIZED_H

#include "ops/build.h"

#include <kiln/quantized.h>

typedef struct block_format {
    kn_quantization id;
    const char *name;
    int values, bytes; /* in a block */
    /* From shape (..., bytes) to (..., values). */
    node *(*unpack)(call *c, node *blocks, node *anchor);
} block_format;

/* unpack.c */
/* NULL if there is none. */
const block_format *block_format_of(kn_quantization id);
/* The shape of the bytes that hold values of shape s. It fails unless the last axis is whole blocks. */
kn_status packed_shape(const block_format *format, const shape *s, shape *out);
shape unpacked_shape(const block_format *format, const shape *packed);
node *unpacked(call *c, const block_format *format, node *packed);
/* The values of a matrix, once for each row of another, `user`, along a new first axis. To the compiler they
 * depend on that row. So it shares them with no other reader, which would be a reason to store them, and
 * computes them no earlier than the row. */
node *unpacked_for(call *c, const block_format *format, node *packed, node *user);
/* x's last axis as two, the second of this extent. */
node *last_axis_split(call *c, node *x, int64_t inner);

/* cpu_product.c: rows @ weights or rows @ weights.T, where the CPU has loops for those rows. */
bool has_cpu_product(const node *rows);
node *cpu_product(call *c, const block_format *format, node *rows, node *packed, bool is_transposed);

/* handle.c */
/* The bytes, and in *format their format. */
node *quantized_operand(call *c, kn_quantized *w, const block_format **format);
/* Ends the call, as call_result does. */
kn_quantized *quantized_result(call *c, const block_format *format, node *packed);
/* The operand that weights of this format are made from. It must have an axis, and cannot be traced. */
node *quantizable(call *c, kn_array *x, kn_quantization id);

#endif
