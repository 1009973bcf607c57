/* The formats of quantised weights, as a GPU's kernels read them. quantized/gpu.c defines the format's name,
 * its BLOCK_VALUES and BLOCK_BYTES, and x's element_t.
 *
 * A value is scale * (level - ZERO_LEVEL) - minimum. A row of weights is cut into groups of 32 values, and a
 * group into two runs of 16, each with one scale. Four threads share a run, and each takes a quad of it. */
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define BYTES_OF(values) ((values) / BLOCK_VALUES * BLOCK_BYTES)

typedef struct __attribute__((aligned(4 * sizeof(element_t)))) {
    element_t at[4];
} quad_of_x;

typedef KN_GLOBAL const uint8_t *weight_bytes;

KN_FUNCTION uint16_t pair_at(weight_bytes bytes, uint32_t at) {
    return *(KN_GLOBAL const uint16_t *)(bytes + at);
}

/* Most blocks are only aligned to two bytes. With IS_ALIGNED, `bytes` is aligned to four. */
KN_FUNCTION uint32_t word_at(weight_bytes bytes, uint32_t at) {
    if (IS_ALIGNED && at % 4 == 0) return *(KN_GLOBAL const uint32_t *)(bytes + at);
    return pair_at(bytes, at) | (uint32_t)pair_at(bytes, at + 2) << 16;
}

/* A byte of the word, less `zero`. It is put in the last place of 2^23, since a conversion is much slower. */
KN_FUNCTION float byte_less(uint32_t word, uint32_t byte, int zero) {
#ifdef __CUDACC__
    const uint32_t bits = __byte_perm(word, 0x4b000000, 0x7440 + byte);
#else
    const uint32_t bits = (word >> 8 * byte & 255) | 0x4b000000;
#endif
    return KN_FLOAT_FROM_BITS(bits) - (0x1p23f + zero);
}

typedef struct {
    uint32_t levels; /* in the LEVEL_BITS of each byte */
    float scale, minimum;
} quad_of_weights;

/* Where the group and the run are constants, the compiler shares their loads and scales. */
KN_FUNCTION quad_of_weights quad_at(weight_bytes row, uint32_t group, uint32_t run, uint32_t quad) {
    const uint32_t block = BYTES_OF(32 * group), within = 16 * run + 4 * quad;
    quad_of_weights q = {0, 0, 0};
#if defined(FORMAT_q8_0)
#define LEVEL_BITS 255
#define ZERO_LEVEL 128
    q.levels = word_at(row, block + 2 + within) ^ 0x80808080;
    q.scale = float_from_float16(pair_at(row, block));
#elif defined(FORMAT_q4_0)
#define LEVEL_BITS 15
#define ZERO_LEVEL 8
    q.levels = word_at(row, block + 2 + 4 * quad) >> 4 * run;
    q.scale = float_from_float16(pair_at(row, block));
#elif defined(FORMAT_q4_k)
#define LEVEL_BITS 15
#define ZERO_LEVEL 0
#define HAS_MINIMUMS
    /* The first four factors of each kind have 6 bits of a byte, whose top bits go with a nibble for the
     * others. */
    const uint32_t scales = word_at(row, block + 4), minimums = word_at(row, block + 8),
                   nibbles = word_at(row, block + 12);
#define SIX_BITS(own, low) \
    byte_less(group % 8 < 4 ? own & 0x3f3f3f3f : (own >> 2 & 0x30303030) | (low & 0x0f0f0f0f), group % 4, 0)
    q.levels = word_at(row, block + 16 + group % 8 / 2 * 32 + within) >> group % 2 * 4;
    q.scale = float_from_float16(pair_at(row, block)) * SIX_BITS(scales, nibbles);
    q.minimum = float_from_float16(pair_at(row, block + 2)) * SIX_BITS(minimums, nibbles >> 4);
#elif defined(FORMAT_q6_k)
#define LEVEL_BITS 63
#define ZERO_LEVEL 32
    const uint32_t low = word_at(row, block + group % 8 / 4 * 64 + group % 2 * 32 + within) >>
                         group % 4 / 2 * 4,
                   high = word_at(row, block + 128 + group % 8 / 4 * 32 + within) >> group % 4 * 2;
    q.levels = (low & 0x0f0f0f0f) | (high << 4 & 0xf0f0f0f0);
    q.scale = float_from_float16(pair_at(row, block + 208)) *
              byte_less(pair_at(row, block + 192 + group % 8 * 2) ^ 0x8080, run, 128);
#endif
    return q;
}

/* It rounds as unpack.c does: only the difference is inexact. */
KN_FUNCTION float value_in(quad_of_weights q, int i) {
    return fma(q.scale, byte_less(q.levels & LEVEL_BITS * 0x01010101u, i, ZERO_LEVEL), -q.minimum);
}
