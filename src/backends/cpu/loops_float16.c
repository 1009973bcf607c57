/* Conversions of float16, which compilers do not vectorise, and the commonest work in one pass with them. */
#include "backends/cpu/loops_parts.h"

#include "base/half.h"

#include <string.h>
#if defined(__F16C__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__AVX512F__)
typedef __m512 floats;
#define WIDENED(from) _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)(from)))
#define NARROW(to, x) _mm256_storeu_si256((__m256i *)(to), _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT))
#elif defined(__F16C__)
typedef __m256 floats;
#define WIDENED(from) _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(from)))
#define NARROW(to, x) _mm_storeu_si128((__m128i *)(to), _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT))
#elif defined(__aarch64__)
typedef float32x4_t floats;
#define WIDENED(from) vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)))
#define NARROW(to, x) vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(x)))
#else
typedef float floats;
#define WIDENED(from) float_from_float16(*(from))
#define NARROW(to, x) (*(to) = float16_from_float(x))
#endif
typedef floats __attribute__((may_alias, aligned(4))) floats_in_memory;

enum { WIDTH = sizeof(floats) / 4 };
#define EACH_VECTOR(i) for (int i = 0; i < STRIP; i += WIDTH)
#define VECTOR_AT(place) (*(floats_in_memory *)(place))

void FOR_THIS_ISA(widen_float16)(float *out, operand in, size_t count) {
    const uint16_t *x = in.data;
    for (const float *end = out + count; out < end; out += STRIP, x += in.step)
        EACH_VECTOR(i) VECTOR_AT(out + i) = WIDENED(x + i);
}

void FOR_THIS_ISA(narrow_to_float16)(uint16_t *out, operand in, size_t count) {
    const float *x = in.data;
    for (const uint16_t *end = out + count; out < end; out += STRIP, x += in.step)
        EACH_VECTOR(i) NARROW(out + i, VECTOR_AT(x + i));
}

#define ARITHMETIC(name, sign)                                                            \
    static const char *name(kn_dtype dtype, void *out, const operand *in, size_t count) { \
        (void)dtype;                                                                      \
        const operand first = in[0], second = in[1];                                      \
        const uint16_t *a = first.data, *b = second.data;                                 \
        for (uint16_t *to = out, *end = to + count; to < end;                             \
             to += STRIP, a += first.step, b += second.step)                              \
            EACH_VECTOR(i) NARROW(to + i, WIDENED(a + i) sign WIDENED(b + i));            \
        return NULL;                                                                      \
    }
ARITHMETIC(add, +)
ARITHMETIC(subtract, -)
ARITHMETIC(multiply, *)
ARITHMETIC(divide, /)

apply_loop *const FOR_THIS_ISA(float16_loops)[OP_LIMIT] = {
    [OP_add] = add, [OP_subtract] = subtract, [OP_multiply] = multiply, [OP_divide] = divide};

void FOR_THIS_ISA(sum_float16)(float *sums, bool is_along, operand in, size_t count) {
    const uint16_t *x = in.data;
    if (!is_along) {
        for (const float *end = sums + count; sums < end; sums += STRIP, x += in.step)
            EACH_VECTOR(i) VECTOR_AT(sums + i) += WIDENED(x + i);
        return;
    }
    floats running[STRIP / WIDTH];
    memcpy(running, sums, sizeof running);
    for (; count >= STRIP; count -= STRIP, x += in.step) EACH_VECTOR(i) running[i / WIDTH] += WIDENED(x + i);
    memcpy(sums, running, sizeof running);
    float last[STRIP];
    if (count) EACH_VECTOR(i) VECTOR_AT(last + i) = WIDENED(x + i);
    for (size_t i = 0; i < count; i++) sums[i] += last[i];
}
