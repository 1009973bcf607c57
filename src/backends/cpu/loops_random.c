/* Random bits and draws, over strips. */
#include "backends/cpu/loops_parts.h"

#include "base/portable.h"

#include <string.h>
#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "kernels/normal.h"
#include "kernels/philox.h"

#define SAMPLE float
#define OF_SAMPLE(name) name##_float
#include "kernels/samplers.h"

#include "backends/cpu/loops_gamma.h"
#undef SAMPLE
#undef OF_SAMPLE
#define SAMPLE double
#define OF_SAMPLE(name) name##_double
#include "kernels/samplers.h"

#include "backends/cpu/loops_gamma.h"

#include "kernels/counts.h"
#include "kernels/rarer_samplers.h"

enum { BATCH = STRIP };

typedef uint64_t __attribute__((may_alias, aligned(4))) word_pair;

#if defined(__aarch64__)
/* The low words of four products, and then the high ones. */
static inline uint32x4x2_t wide_products(uint32x4_t a, uint32_t b) {
    return vuzpq_u32((uint32x4_t)vmull_n_u32(vget_low_u32(a), b), (uint32x4_t)vmull_high_n_u32(a, b));
}

/* As below, but each word of a block has a 32-bit lane. */
static void philox_batch(word_pair *restrict out, const uint64_t *numbers, uint64_t key, uint64_t domain) {
    enum { WIDTH = 4, TOGETHER = 2 };
    for (size_t first = 0; first < BATCH; first += (size_t)WIDTH * TOGETHER) {
        uint32x4x4_t blocks[TOGETHER];
        KN_UNROLL for (size_t i = 0; i < TOGETHER; i++) {
            const uint64_t *from = numbers + first + i * WIDTH;
            const uint32x4x2_t halves =
                vuzpq_u32((uint32x4_t)vld1q_u64(from), (uint32x4_t)vld1q_u64(from + 2));
            blocks[i] = (uint32x4x4_t){{halves.val[0], halves.val[1], vdupq_n_u32((uint32_t)domain),
                                        vdupq_n_u32((uint32_t)(domain >> 32))}};
        }
        uint32_t k0 = (uint32_t)key, k1 = (uint32_t)(key >> 32);
        KN_UNROLL for (int turn = 0; turn < 10; turn++) {
            KN_UNROLL for (int i = 0; i < TOGETHER; i++) {
                const uint32x4_t *c = blocks[i].val;
                const uint32x4x2_t p0 = wide_products(c[0], KN_PHILOX_MULTIPLIER_0),
                                   p1 = wide_products(c[2], KN_PHILOX_MULTIPLIER_1);
                blocks[i] =
                    (uint32x4x4_t){{p1.val[1] ^ c[1] ^ k0, p1.val[0], p0.val[1] ^ c[3] ^ k1, p0.val[0]}};
            }
            k0 += KN_PHILOX_KEY_STEP_0, k1 += KN_PHILOX_KEY_STEP_1;
        }
        KN_UNROLL for (size_t i = 0; i < TOGETHER; i++) {
            uint32_t interleaved[4 * WIDTH];
            vst4q_u32(interleaved, blocks[i]);
            memcpy(out + 2 * (first + i * WIDTH), interleaved, sizeof interleaved);
        }
    }
}
#else
/* Each word of a block lies in the low half of a 64-bit lane, where one instruction gives its whole product.
 */
#if defined(__AVX512F__)
typedef uint64_t lanes __attribute__((vector_size(64)));
#define LOW_PRODUCT(a, b) ((lanes)_mm512_mul_epu32((__m512i)(a), _mm512_set1_epi64(b)))
#elif defined(__AVX2__)
typedef uint64_t lanes __attribute__((vector_size(32)));
#define LOW_PRODUCT(a, b) ((lanes)_mm256_mul_epu32((__m256i)(a), _mm256_set1_epi64x(b)))
#else
typedef uint64_t lanes;
#define LOW_PRODUCT(a, b) ((uint64_t)(uint32_t)(a) * (b))
#endif

/* Several vectors go through the rounds together, to cover the multiplier's latency. */
enum { WIDTH = sizeof(lanes) / sizeof(uint64_t), TOGETHER = WIDTH > 1 ? 4 : 2 };

/* The blocks of BATCH numbers, as pairs of 64-bit words. */
static void philox_batch(word_pair *restrict out, const uint64_t *numbers, uint64_t key, uint64_t domain) {
    uint64_t low[BATCH], high[BATCH];
    for (size_t first = 0; first < BATCH; first += (size_t)WIDTH * TOGETHER) {
        lanes c0[TOGETHER], c1[TOGETHER], c2[TOGETHER], c3[TOGETHER];
        /* One vector at a time: gcc copies more in 16-byte pieces, and a load that spans two must wait. */
        KN_UNROLL for (size_t i = 0; i < TOGETHER; i++) {
            memcpy(&c0[i], numbers + first + i * WIDTH, sizeof(lanes));
            c1[i] = c0[i] >> 32, c2[i] = (lanes){0} + domain, c3[i] = c2[i] >> 32;
        }
        uint32_t k0 = (uint32_t)key, k1 = (uint32_t)(key >> 32);
        KN_UNROLL for (int turn = 0; turn < 10;
                       turn++, k0 += KN_PHILOX_KEY_STEP_0, k1 += KN_PHILOX_KEY_STEP_1) {
            KN_UNROLL for (int i = 0; i < TOGETHER; i++) {
                const lanes p0 = LOW_PRODUCT(c0[i], KN_PHILOX_MULTIPLIER_0),
                            p1 = LOW_PRODUCT(c2[i], KN_PHILOX_MULTIPLIER_1);
                c0[i] = p1 >> 32 ^ c1[i] ^ k0, c2[i] = p0 >> 32 ^ c3[i] ^ k1, c1[i] = p1, c3[i] = p0;
            }
        }
        KN_UNROLL for (size_t i = 0; i < TOGETHER; i++) {
            c0[i] = (c0[i] & UINT32_MAX) | c1[i] << 32, c2[i] = (c2[i] & UINT32_MAX) | c3[i] << 32;
            memcpy(low + first + i * WIDTH, &c0[i], sizeof(lanes));
            memcpy(high + first + i * WIDTH, &c2[i], sizeof(lanes));
        }
    }
    for (size_t i = 0; i < BATCH; i++) out[2 * i] = low[i], out[2 * i + 1] = high[i];
}
#endif

/* A run of elements uses every word of its blocks. */
static void run_of_bits(char *out, size_t size, random_stream from, uint64_t first, size_t count) {
    const size_t per_block = sizeof(kn_philox_block) / size;
    uint64_t numbers[BATCH], blocks[2 * BATCH], number = from.start + first / per_block;
    for (size_t skipped = first % per_block * size, left = count * size; left; skipped = 0, number += BATCH) {
        for (size_t i = 0; i < BATCH; i++) numbers[i] = number + i;
        const size_t taken = left < sizeof blocks - skipped ? left : sizeof blocks - skipped;
        philox_batch(taken == sizeof blocks ? (word_pair *)out : blocks, numbers, from.key, from.domain);
        if (taken < sizeof blocks) memcpy(out, (char *)blocks + skipped, taken);
        out += taken, left -= taken;
    }
}

/* One block for each of the next BATCH elements, of which `count` are wanted. */
static void blocks_at(kn_philox_block *out, random_stream from, address at, size_t first, size_t count,
                      int shift) {
    uint64_t numbers[BATCH] = {0}, blocks[2 * BATCH];
    for (size_t i = 0; i < count; i++)
        numbers[i] = from.start + (uint64_t)(address_at(at, first + i) >> shift);
    philox_batch(blocks, numbers, from.key, from.domain);
    memcpy(out, blocks, sizeof blocks);
}

#define AT(T, which) ((const T *)in[which].data)[in[which].step ? i : 0]
#define EACH_DRAW(T, ...)                                                               \
    for (size_t i = first; i < first + batch; i++) {                                    \
        const uint64_t element = from.start + (uint64_t)address_at(at, i);              \
        const draw_source source = {from.key, element, from.domain, blocks[i - first]}; \
        ((T *)out)[i] = (__VA_ARGS__);                                                  \
    }
#define DRAW_FLOATS(name)                                                                       \
    if (dtype == KN_FLOAT32) EACH_DRAW(float, name##_float(source, AT(float, 0), AT(float, 1))) \
    else EACH_DRAW(double, name##_double(source, AT(double, 0), AT(double, 1)))

#define STRIP_OF(T, which) ((const T *)in[which].data + (in[which].step ? first : 0))
#define DRAW_UNSETTLED(T, name) \
    EACH_DRAW(T, isnan(((T *)out)[i]) ? name##_##T(source, AT(T, 0), AT(T, 1)) : ((T *)out)[i])
#define DRAW_GAMMAS(T)                                                         \
    {                                                                          \
        gamma_strip_##T((T *)out + first, STRIP_OF(T, 0), blocks, &logarithm); \
        DRAW_UNSETTLED(T, sample_gamma)                                        \
    }
#define DRAW_BETAS(T)                                                                                  \
    {                                                                                                  \
        kn_philox_block again[BATCH];                                                                  \
        blocks_at(again, (random_stream){from.key, from.start, from.domain + 1}, at, first, batch, 0); \
        beta_strip_##T((T *)out + first, STRIP_OF(T, 0), STRIP_OF(T, 1), blocks, again, &logarithm);   \
        DRAW_UNSETTLED(T, sample_beta)                                                                 \
    }

static void draw_below(kn_dtype dtype, void *out, random_stream from, address at, const operand *in,
                       size_t count) {
    for (size_t i = 0; i < count; i++) {
        const uint64_t element = from.start + (uint64_t)address_at(at, i);
        if (dtype == KN_UINT32)
            ((uint32_t *)out)[i] =
                sample_below_uint32(from.key, element, from.domain, AT(uint32_t, 0), AT(uint32_t, 1));
        else
            ((uint64_t *)out)[i] =
                sample_below_uint64(from.key, element, from.domain, AT(uint64_t, 0), AT(uint64_t, 1));
    }
}

void FOR_THIS_ISA(draw)(sampler how, kn_dtype dtype, void *out, random_stream from, address at,
                        const operand *in, size_t count) {
    const size_t size = (size_t)dtype_bytes(dtype);
    if (how == SAMPLER_BELOW) {
        draw_below(dtype, out, from, at, in, count);
        return;
    }
    if (how == SAMPLER_BITS && !at.list && at.slope == 1) {
        run_of_bits(out, size, from, (uint64_t)at.base, count);
        return;
    }
    const elementary logarithm = how == SAMPLER_GAMMA || how == SAMPLER_BETA
                                     ? FOR_THIS_ISA(elementary_find)("log", dtype)
                                     : (elementary){0};
    for (size_t first = 0; first < count; first += BATCH) {
        const size_t batch = count - first < BATCH ? count - first : BATCH;
        kn_philox_block blocks[BATCH];
        blocks_at(blocks, from, at, first, batch, how != SAMPLER_BITS ? 0 : size == 4 ? 2 : 1);
        switch (how) {
        case SAMPLER_GAMMA:
            if (dtype == KN_FLOAT32) DRAW_GAMMAS(float)
            else DRAW_GAMMAS(double)
            break;
        case SAMPLER_BETA:
            if (dtype == KN_FLOAT32) DRAW_BETAS(float)
            else DRAW_BETAS(double)
            break;
        case SAMPLER_TRUNCATED_NORMAL: DRAW_FLOATS(sample_truncated_normal); break;
        case SAMPLER_POISSON: EACH_DRAW(double, sample_poisson_double(source, AT(double, 0), 0)); break;
        case SAMPLER_BINOMIAL:
            EACH_DRAW(double, sample_binomial_double(source, AT(double, 0), AT(double, 1)));
            break;
        case SAMPLER_HYPERGEOMETRIC:
            EACH_DRAW(double, sample_hypergeometric_double(source, AT(double, 0), AT(double, 1)));
            break;
        case SAMPLER_ZIPF: EACH_DRAW(double, sample_zipf_double(source, AT(double, 0), 0)); break;
        case SAMPLER_VONMISES: EACH_DRAW(double, sample_vonmises_double(source, AT(double, 0), 0)); break;
        default:
            if (size == 4) EACH_DRAW(uint32_t, source.block.words[address_at(at, i) % 4])
            else EACH_DRAW(uint64_t, kn_philox_pair(source.block, (int)(address_at(at, i) % 2)))
        }
    }
}
