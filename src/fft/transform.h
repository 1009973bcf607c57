/* A Fourier transform, and the part of it that each kind of device does. These follow the rules of call.h. */
#ifndef KILN_FFT_TRANSFORM_H
#define KILN_FFT_TRANSFORM_H

#include "ops/build.h"

/* From real is forward, and to real is backward. */
typedef enum fft_kind { FFT_FORWARD, FFT_BACKWARD, FFT_FROM_REAL, FFT_TO_REAL } fft_kind;

/* The input has the type and the extents that this calls for, and is not empty. The axes ascend, except that
 * the real one, whose complex side is halved, comes last. No length is 1. */
typedef struct transform {
    fft_kind kind;
    int count, axes[KN_MAX_DIMS];
    int64_t lengths[KN_MAX_DIMS];
    double scale;
} transform;

static inline bool fft_is_real(fft_kind kind) { return kind == FFT_FROM_REAL || kind == FFT_TO_REAL; }
static inline fft_kind fft_complex_kind(fft_kind kind) {
    return kind == FFT_FORWARD || kind == FFT_FROM_REAL ? FFT_FORWARD : FFT_BACKWARD;
}
static inline int64_t fft_input_length(fft_kind kind, int64_t n) {
    return kind == FFT_TO_REAL ? n / 2 + 1 : n;
}
static inline int64_t fft_output_length(fft_kind kind, int64_t n) {
    return kind == FFT_FROM_REAL ? n / 2 + 1 : n;
}

static inline kn_dtype fft_output_type(fft_kind kind, kn_dtype input) {
    const kn_dtype part = dtype_part(input);
    return kind == FFT_TO_REAL ? part : part == KN_FLOAT32 ? KN_COMPLEX64 : KN_COMPLEX128;
}

/* Each takes at most this many axes. */
enum { FFT_HOST_AXES = 1, FFT_CUDA_AXES = 3 };
node *transformed_on_host(call *c, node *x, const transform *t);
node *transformed_on_cuda(call *c, node *x, const transform *t);

#endif
