/* One pass over an array on the CPU, which transforms each of its lines. */
#ifndef KILN_FFT_PASS_H
#define KILN_FFT_PASS_H

#include "backends/cpu/kernel.h"
#include "fft/transform.h"

/* A line of more bytes must be contiguous. */
enum { LONGEST_TILED_BYTES = CPU_SCRATCH_BYTES / 2 - 128 };

/* In elements: from one point to the next, and from one line to the next. */
typedef struct spacing {
    int64_t point, line;
} spacing;

/* A launch's words. Its buffers, the input and the output, are dense runs of slabs, each of `lines` lines. */
typedef struct pass {
    int64_t kind, input_type, length, slabs, lines;
    spacing input, output;
    int64_t whole_length; /* if this is the first half of a longer transform, and so twiddles; else 0 */
    double scale;
} pass;

/* Follows the rules of call.h, and fills in the input's type. */
node *passed(call *c, node *x, const shape *result, pass p);

#endif
