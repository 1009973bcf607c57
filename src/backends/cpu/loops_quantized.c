/* Products with quantised weights. For a few rows of x, the values are unpacked in registers. For more, a
 * square of them is unpacked into the cache, for the loops of matrix products. The values are those of
 * quantized/unpack.c. */
#include "backends/cpu/loops_parts.h"

#ifdef HAS_FUSED_VECTORS
#include "backends/cpu/loops_lanes.h"
#include "base/util.h"

enum {
    GROUP = 32, /* values, of which every block has a whole number */
    VECTORS = GROUP / LANES,
    MOST_DOTTED_ROWS = 16,
    ROWS_AT_ONCE = 4,
    LINES_AT_ONCE = 4,
    SIDE = 256
};

#if defined(__AVX512F__)
KN_INLINED signed_words from_int8(const uint8_t *at) {
    return (signed_words)_mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)at));
}
KN_INLINED signed_words from_uint8(const uint8_t *at) {
    return (signed_words)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)at));
}
#elif defined(__AVX2__)
KN_INLINED signed_words from_int8(const uint8_t *at) {
    return (signed_words)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)at));
}
KN_INLINED signed_words from_uint8(const uint8_t *at) {
    return (signed_words)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)at));
}
#else
KN_INLINED uint8x8_t four_bytes(const uint8_t *at) {
    uint32_t word;
    return memcpy(&word, at, sizeof word), (uint8x8_t)vdup_n_u32(word);
}
KN_INLINED signed_words from_int8(const uint8_t *at) {
    return (signed_words)vmovl_s16(vget_low_s16(vmovl_s8((int8x8_t)four_bytes(at))));
}
KN_INLINED signed_words from_uint8(const uint8_t *at) {
    return (signed_words)vmovl_u16(vget_low_u16(vmovl_u8(four_bytes(at))));
}
#endif

KN_INLINED floats as_floats(signed_words x) { return __builtin_convertvector(x, floats); }

/* (The low or high 4 bits of each byte - zero) * scale - least. A vector of 16 is a table of them all. */
KN_INLINED floats of_nibbles(const uint8_t *at, bool are_high, int zero, float scale, float least) {
    const signed_words x = are_high ? from_uint8(at) >> 4 : from_uint8(at);
#if defined(__AVX512F__)
    const floats levels = (floats){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} - (float)zero;
    return _mm512_permutexvar_ps((__m512i)x, levels * scale - least);
#else
    return as_floats((are_high ? x : x & 15) - zero) * scale - least;
#endif
}

KN_INLINED float half_at(const quantized_product *p, const uint8_t *at) {
    uint16_t bits;
    return memcpy(&bits, at, sizeof bits), p->halves[bits];
}

/* Q4_K's scale (part 0) or minimum (part 1) of a group, in 6 bits. */
KN_INLINED float q4_k_factor(const quantized_product *p, const uint8_t *block, int64_t group, int64_t part) {
    const int own = block[4 + 4 * part + group % 4], shared = block[12 + group % 4];
    return half_at(p, block + 2 * part) *
           (float)(group < 4 ? own & 63 : (own >> 6 << 4) | (shared >> 4 * part & 15));
}

KN_INLINED int64_t groups_in(kn_quantization format) {
    return format == KN_Q8_0 || format == KN_Q4_0 ? 1 : 8;
}

/* A block of one group has one scale, which comes first and is left to the caller. */
KN_INLINED void unpack_group(kn_quantization format, const quantized_product *p, const uint8_t *block,
                             int64_t group, floats *out) {
    KN_UNROLL for (int64_t i = 0; i < GROUP; i += LANES, out++) {
        if (format == KN_Q8_0) {
            *out = as_floats(from_int8(block + 2 + i));
        } else if (format == KN_Q4_0) {
            *out = of_nibbles(block + 2 + i % 16, i / 16, 8, 1, 0);
        } else if (format == KN_Q4_K) {
            *out = of_nibbles(block + 16 + group / 2 * GROUP + i, group % 2, 0,
                              q4_k_factor(p, block, group, 0), q4_k_factor(p, block, group, 1));
        } else {
            const signed_words low = from_uint8(block + group / 4 * 64 + group % 2 * GROUP + i) >>
                                     (int)(group % 4 / 2 * 4),
                               high = from_uint8(block + 128 + group / 4 * GROUP + i) >> (int)(group % 4 * 2);
            *out = as_floats(((low & 15) | (high << 4 & 48)) - 32) *
                   (half_at(p, block + 208) * (float)(int8_t)block[192 + 2 * group + i / 16]);
        }
    }
}

KN_INLINED int64_t bytes_in(kn_quantization format) {
    return format == KN_Q8_0 ? 34 : format == KN_Q4_0 ? 18 : format == KN_Q4_K ? 144 : 210;
}

/* Scaling a block's sum takes fewer multiplications than scaling its values. */
KN_INLINED floats with_group(kn_quantization format, floats sums, const floats *values, const float *x,
                             float scale) {
    const bool is_unscaled = groups_in(format) == 1;
    floats own = is_unscaled ? spread(0) : sums, some;
    KN_UNROLL for (int64_t i = 0; i < VECTORS; i++) {
        memcpy(&some, x + i * LANES, sizeof some);
        own = multiply_add(values[i], some, own);
    }
    return is_unscaled ? multiply_add(own, spread(scale), sums) : own;
}

/* Some rows of x with some lines of the weights. Where there are too few of either, the last is repeated. */
KN_INLINED void dot_lines(kn_quantization format, const int rows, const quantized_product *given, int64_t top,
                          int64_t first, int64_t end) {
    const quantized_product p = *given;
    const int64_t k = p.problem.k, bytes = bytes_in(format), pitch = k / (groups_in(format) * GROUP) * bytes;
    const uint8_t *lines[LINES_AT_ONCE];
    const float *x[ROWS_AT_ONCE];
    KN_UNROLL for (int j = 0; j < LINES_AT_ONCE; j++) lines[j] =
        p.packed + min_i64(first + j, end - 1) * pitch;
    KN_UNROLL for (int i = 0; i < rows; i++) x[i] = p.x + min_i64(top + i, p.problem.m - 1) * k;
    const uint8_t *ahead = lines[0] + max_i64(LINES_AT_ONCE * pitch, 4096);
    floats sums[ROWS_AT_ONCE][LINES_AT_ONCE] = {0};
    for (int64_t at = 0, column = 0; column < k; at += bytes) {
        _Pragma("GCC unroll 8") for (int64_t group = 0; group < groups_in(format); group++, column += GROUP) {
            /* The lines that come next lie end to end, and are fetched in order. */
            __builtin_prefetch(ahead + LINES_AT_ONCE * (at + group * bytes / groups_in(format)));
            __builtin_prefetch(ahead + LINES_AT_ONCE * (at + group * bytes / groups_in(format)) + 64);
            KN_UNROLL for (int j = 0; j < LINES_AT_ONCE; j++) {
                floats values[VECTORS];
                unpack_group(format, &p, lines[j] + at, group, values);
                KN_UNROLL for (int i = 0; i < rows; i++) sums[i][j] =
                    with_group(format, sums[i][j], values, x[i] + column, half_at(&p, lines[j] + at));
            }
        }
    }
    KN_UNROLL for (int i = 0; i < rows * LINES_AT_ONCE; i++) {
        const int64_t row = top + i / LINES_AT_ONCE, line = first + i % LINES_AT_ONCE;
        if (row < p.problem.m && line < end)
            p.out[row * p.problem.n + line] = sum_of_lanes(sums[i / LINES_AT_ONCE][i % LINES_AT_ONCE]);
    }
}

KN_INLINED void dot_all(kn_quantization format, const quantized_product *p, int64_t first, int64_t end) {
    for (int64_t line = first; line < end; line += LINES_AT_ONCE)
        for (int64_t top = 0; top < p->problem.m; top += ROWS_AT_ONCE)
            if (p->problem.m - top == 1) dot_lines(format, 1, p, top, line, end);
            else dot_lines(format, ROWS_AT_ONCE, p, top, line, end);
}

/* Of the weights as they lie. The square's rows are SIDE apart. */
KN_INLINED void unpack_square(kn_quantization format, const quantized_product *given, const int64_t *corner,
                              const int64_t *extents, floats *out) {
    const quantized_product p = *given;
    const int64_t values = groups_in(format) * GROUP,
                  width = p.problem.is_transposed ? p.problem.k : p.problem.n;
    for (int64_t i = 0; i < extents[0]; i++) {
        const uint8_t *block = p.packed + ((corner[0] + i) * width + corner[1]) / values * bytes_in(format);
        for (int64_t j = 0; j < extents[1]; block += bytes_in(format)) {
            const float scale = groups_in(format) == 1 ? half_at(&p, block) : 1;
            for (int64_t group = 0; group < groups_in(format); group++, j += GROUP) {
                floats unscaled[VECTORS];
                unpack_group(format, &p, block, group, unscaled);
                KN_UNROLL for (int64_t v = 0; v < VECTORS; v++) out[(i * SIDE + j) / LANES + v] =
                    unscaled[v] * scale;
            }
        }
    }
}

/* Calls an inlined function with the format as a constant. */
#define FOR_FORMAT_OF(p, function, ...)                     \
    switch ((p)->problem.format) {                          \
    case KN_Q8_0: function(KN_Q8_0, p, __VA_ARGS__); break; \
    case KN_Q4_0: function(KN_Q4_0, p, __VA_ARGS__); break; \
    case KN_Q4_K: function(KN_Q4_K, p, __VA_ARGS__); break; \
    default: function(KN_Q6_K, p, __VA_ARGS__);             \
    }

static void multiply_by_squares(const quantized_product *p, int64_t first, int64_t end, void *scratch) {
    const quantized_problem *s = &p->problem;
    floats *square = (floats *)((char *)scratch + PRODUCT_SCRATCH_BYTES);
    const bool turns = s->is_transposed;
    for (int64_t j = first; j < end; j += SIDE) {
        for (int64_t k = 0; k < s->k; k += SIDE) {
            const product_block part = {s->m,
                                        min_i64(SIDE, end - j),
                                        min_i64(SIDE, s->k - k),
                                        {(const char *)(p->x + k), s->k, KN_FLOAT32, false},
                                        {(const char *)square, SIDE, KN_FLOAT32, turns},
                                        p->out + j,
                                        s->n,
                                        k > 0};
            const int64_t corner[] = {turns ? j : k, turns ? k : j},
                          extents[] = {turns ? part.n : part.k, turns ? part.k : part.n};
            FOR_FORMAT_OF(p, unpack_square, corner, extents, square)
            FOR_THIS_ISA(product_loop_float32).run(&part, scratch);
        }
    }
}

static void multiply(const quantized_product *p, int64_t first, int64_t end, void *scratch) {
    if (!p->problem.is_transposed || p->problem.m > MOST_DOTTED_ROWS)
        multiply_by_squares(p, first, end, scratch);
    else FOR_FORMAT_OF(p, dot_all, first, end)
}

const quantized_loop FOR_THIS_ISA(quantized_loop) = {multiply};
#else
const quantized_loop FOR_THIS_ISA(quantized_loop);
#endif
