/* A vector of floats as its lanes. */
#ifndef KILN_BACKENDS_CPU_LOOPS_LANES_H
#define KILN_BACKENDS_CPU_LOOPS_LANES_H

#include "backends/cpu/vectors.h"

#include <string.h>

enum { LANES = sizeof(floats) / sizeof(float) };

KN_INLINED float sum_of_lanes(floats x) {
    typedef float four __attribute__((vector_size(16)));
    four parts[LANES / 4];
    memcpy(parts, &x, sizeof x);
    KN_UNROLL for (int half = LANES / 8; half; half /= 2) for (int i = 0; i < half; i++) parts[i] +=
        parts[i + half];
    return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
}

/* Of the two vectors that lie there. */
KN_INLINED floats even_lanes(const float *from) {
    floats a, b;
    memcpy(&a, from, sizeof a), memcpy(&b, from + LANES, sizeof b);
#if defined(__AVX512F__)
    return _mm512_permutex2var_ps(
        a, _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0), b);
#elif defined(__AVX2__)
    return (floats)_mm256_permute4x64_pd((doubles)_mm256_shuffle_ps(a, b, 0x88), 0xd8);
#else
    return vuzp1q_f32(a, b);
#endif
}

#endif
