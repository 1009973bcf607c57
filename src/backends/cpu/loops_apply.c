/* One loop for each op and type, expanded from the op table. */
#include "backends/cpu/loops_parts.h"

#include "base/portable.h"

/* Vectors divide only floats. With eight bits to spare, no quotient is rounded up to an integer. */
#define integer_quotient(a, b)                            \
    (BITS <= 16   ? (T)(int32_t)((float)(a) / (float)(b)) \
     : BITS == 32 ? (T)((double)(a) / (double)(b))        \
                  : (a) / (b))
#define integer_rest(a, b) (BITS <= 32 ? (a)-integer_quotient(a, b) * (b) : (a) % (b))

#include "kernels/complex.h"
#include "kernels/normal.h"
#include "kernels/scalar.h"
#include "kernels/special.h"

/* The table uses one name for both precisions, as the GPU languages do. */
#define ceil(x) BY_TYPE(ceil, x)(x)
#define copysign(x, y) BY_TYPE(copysign, x)(x, y)
#define fabs(x) BY_TYPE(fabs, x)(x)
#define floor(x) BY_TYPE(floor, x)(x)
/* The plain lgamma sets a global. */
#define lgamma(x) _Generic(x, float : lgammaf_r, default : lgamma_r)(x, &(int){0})
#define nextafter(x, y) BY_TYPE(nextafter, x)(x, y)
#define rint(x) BY_TYPE(rint, x)(x)
#define sqrt(x) BY_TYPE(sqrt, x)(x)
#define trunc(x) BY_TYPE(trunc, x)(x)
#define PAIR(x, y) ((Result){UNFUSED(x), (y)})
#define SAME_BITS(x) (x) /* whatever the result's type is called, a loop stores the same bytes */

/* Picks between types by a constant. */
#define TYPE_IF(condition, Yes, No) __typeof__(__builtin_choose_expr(condition, (Yes){0}, (No){0}))
#define PART_OF(T) __typeof__(_Generic((T){0}, complex64 : 0.0f, complex128 : 0.0, default : (T){0}))
#define JOINED(T) __typeof__(_Generic((T){0}, float : (complex64){0}, default : (complex128){0}))
#define RESULT_OF(T)                    \
    TYPE_IF(RULE == RULE_TEST, uint8_t, \
            TYPE_IF(RULE == RULE_PART, PART_OF(T), TYPE_IF(RULE == RULE_JOIN, JOINED(T), T)))

#define LOOP(each_lane, dtype, Element, Unsigned, ...)                                           \
    case dtype: {                                                                                \
        typedef Element T;                                                                       \
        typedef Unsigned U __attribute__((unused));                                              \
        typedef RESULT_OF(T) Result;                                                             \
        typedef TYPE_IF(RULE == RULE_SELECT, uint8_t, T) First;                                  \
        enum { BITS = 8 * sizeof(T) };                                                           \
        const uint16_t TOP_BITS __attribute__((unused)) = (uint16_t)dtype_table[dtype].top_bits; \
        const First *as = first.data;                                                            \
        const T *bs = second.data, *cs = third.data;                                             \
        for (Result *to = out, *end = to + count; to < end; to += STRIP) {                       \
            each_lane(lane) {                                                                    \
                const First a = as[lane];                                                        \
                const T b = bs[lane], c = cs[lane];                                              \
                (void)a, (void)b, (void)c;                                                       \
                to[lane] = (__VA_ARGS__);                                                        \
            }                                                                                    \
            as += first.step, bs += second.step, cs += third.step;                               \
        }                                                                                        \
        break;                                                                                   \
    }

/* Forms that call scalar functions gain nothing from whole strips, so they skip the padding. */
#define EACH_NEEDED_LANE(lane) for (size_t lane = 0; lane < STRIP && to + lane < end; lane++)
#define IF_ANY_FROM(limit)                                    \
    int beyond = 0;                                           \
    EACH_LANE(i) beyond += !(as[i] < (limit)), to[i] = bs[i]; \
    if (beyond)
#define SIMD_LOOP(...) LOOP(EACH_LANE, __VA_ARGS__)
#define SCALAR_LOOP(...) LOOP(EACH_NEEDED_LANE, __VA_ARGS__)

#define BOOLEAN(value) SIMD_LOOP(KN_BOOL, uint8_t, uint32_t, value)
#define SIGNED(value) EACH_SIGNED(SIMD_LOOP, value)
#define UNSIGNED(value) EACH_UNSIGNED(SIMD_LOOP, value)
#define INTEGER(value) EACH_INTEGER(SIMD_LOOP, value)
#define NARROW(value)                                     \
    SIMD_LOOP(KN_FLOAT16, uint16_t, uint32_t, value)      \
    SIMD_LOOP(KN_BFLOAT16, uint16_t, uint32_t, value)     \
    SIMD_LOOP(KN_FLOAT8_E4M3FN, uint8_t, uint32_t, value) \
    SIMD_LOOP(KN_FLOAT8_E5M2, uint8_t, uint32_t, value)
#define REAL(value) EACH_REAL(SIMD_LOOP, value)
#define SINGLE(value) SIMD_LOOP(KN_FLOAT32, float, float, value)
#define DOUBLE(value) SIMD_LOOP(KN_FLOAT64, double, double, value)
#define MOSTLY_B(limit, single, wide)                                    \
    LOOP(IF_ANY_FROM(limit) EACH_LANE, KN_FLOAT32, float, float, single) \
    LOOP(IF_ANY_FROM(limit) EACH_LANE, KN_FLOAT64, double, double, wide)
#define FLOAT64(value) SCALAR_LOOP(KN_FLOAT64, double, double, value)
#define COMPLEX(value) EACH_COMPLEX(SIMD_LOOP, value)
#define COMPLEX128(value) SCALAR_LOOP(KN_COMPLEX128, complex128, double, value)
#define LIBRARY(name) \
    case KN_FLOAT32:  \
    case KN_FLOAT64:  \
        return #name;

#define OP(name, arity, rule, ...)                                                                \
    static const char *apply_##name(kn_dtype dtype, void *out, const operand *in, size_t count) { \
        enum { RULE = (rule) };                                                                   \
        const operand first = in[0], second = in[(arity) > 1], third = in[(arity) > 2 ? 2 : 0];   \
        (void)out, (void)count, (void)first, (void)second, (void)third;                           \
        switch (dtype) {                                                                          \
            __VA_ARGS__                                                                           \
        default: break;                                                                           \
        }                                                                                         \
        return NULL;                                                                              \
    }
#define HIDDEN OP
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wenum-compare"
#include "ir/op_table.h"
#undef OP

/* Turning by a phase is common enough to use the vectorised real functions, wherever they suffice. */
static const char *apply_exp_by_parts(kn_dtype dtype, void *out, const operand *in, size_t count) {
    if (dtype != KN_COMPLEX128) return apply_exp(dtype, out, in, count);
    _Alignas(64) double re[STRIP], im[STRIP], size[STRIP], cosine[STRIP], sine[STRIP];
    const complex128 *z = in->data;
    for (complex128 *to = out, *end = to + count; to < end; to += STRIP, z += in->step) {
        const size_t needed = end - to < STRIP ? (size_t)(end - to) : STRIP;
        EACH_LANE(i) re[i] = z[i].re, im[i] = z[i].im;
        cpu_apply_to_strips(OP_exp, KN_FLOAT64, size, (operand[3]){{re, STRIP}}, needed);
        cpu_apply_to_strips(OP_cos, KN_FLOAT64, cosine, (operand[3]){{im, STRIP}}, needed);
        cpu_apply_to_strips(OP_sin, KN_FLOAT64, sine, (operand[3]){{im, STRIP}}, needed);
        for (size_t i = 0; i < needed; i++)
            to[i] = re[i] <= 700 && isfinite(im[i]) ? complex_make(size[i] * cosine[i], size[i] * sine[i])
                                                    : complex_exp(z[i]);
    }
    return NULL;
}

#define apply_exp apply_exp_by_parts
#define OP(name, ...) apply_##name,
apply_loop *const FOR_THIS_ISA(apply_loops)[OP_LIMIT] = {
#include "ir/op_table.h"
};
