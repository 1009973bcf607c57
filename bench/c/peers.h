/* What user kernels are timed against on CUDA. Each queues its work on the stream. */
#ifndef KILN_BENCH_C_PEERS_H
#define KILN_BENCH_C_PEERS_H

#include <kiln/base.h>

KN_API void raw_launch(void *stream, float *x, float *y);
KN_API void cub_histogram(void *stream, const uint8_t *pixels, int count, uint32_t *bins);
KN_API void cublas_matmul(void *stream, const void *a, const void *b, void *c, int side);

#endif
