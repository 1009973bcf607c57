/* What the files that make up one instruction set's table of loops share. */
#ifndef KILN_BACKENDS_CPU_LOOPS_PARTS_H
#define KILN_BACKENDS_CPU_LOOPS_PARTS_H

#include "backends/cpu/loops.h"

/* Whether vectors.h serves this instruction set. */
#if defined(__FMA__) || defined(__aarch64__)
#define HAS_FUSED_VECTORS
#endif

/* A loop over one strip, whose output overlaps its input exactly or not at all. Left alone, gcc unrolls it
 * before it vectorises, and then does so badly. */
#if defined(__clang__)
#define EACH_LANE(lane) \
    _Pragma("clang loop vectorize(assume_safety)") for (size_t lane = 0; lane < STRIP; lane++)
#elif defined(__aarch64__) /* where a strip of float64 is 16 registers */
#define EACH_LANE(lane) \
    _Pragma("GCC ivdep") _Pragma("GCC unroll 16") for (size_t lane = 0; lane < STRIP; lane++)
#else
#define EACH_LANE(lane) \
    _Pragma("GCC ivdep") _Pragma("GCC unroll 8") for (size_t lane = 0; lane < STRIP; lane++)
#endif

/* For a complex product's real part. Whatever -ffp-contract says, gcc 12 fuses a difference of products with
 * the sum beside it, unless the two look unalike. */
#if __has_builtin(__builtin_assoc_barrier)
#define UNFUSED(x) __builtin_assoc_barrier(x)
#else
#define UNFUSED(x) (x)
#endif

#define EACH_SIGNED(X, ...)                     \
    X(KN_INT8, int8_t, uint32_t, __VA_ARGS__)   \
    X(KN_INT16, int16_t, uint32_t, __VA_ARGS__) \
    X(KN_INT32, int32_t, uint32_t, __VA_ARGS__) \
    X(KN_INT64, int64_t, uint64_t, __VA_ARGS__)
#define EACH_UNSIGNED(X, ...)                     \
    X(KN_UINT8, uint8_t, uint32_t, __VA_ARGS__)   \
    X(KN_UINT16, uint16_t, uint32_t, __VA_ARGS__) \
    X(KN_UINT32, uint32_t, uint32_t, __VA_ARGS__) \
    X(KN_UINT64, uint64_t, uint64_t, __VA_ARGS__)
#define EACH_INTEGER(X, ...) EACH_SIGNED(X, __VA_ARGS__) EACH_UNSIGNED(X, __VA_ARGS__)
#define EACH_REAL(X, ...) X(KN_FLOAT32, float, float, __VA_ARGS__) X(KN_FLOAT64, double, double, __VA_ARGS__)
#define EACH_COMPLEX(X, ...) \
    X(KN_COMPLEX64, complex64, float, __VA_ARGS__) X(KN_COMPLEX128, complex128, double, __VA_ARGS__)

extern apply_loop *const FOR_THIS_ISA(apply_loops)[OP_LIMIT], *const FOR_THIS_ISA(float16_loops)[OP_LIMIT];
extern const product_loop FOR_THIS_ISA(product_loop_float32), FOR_THIS_ISA(product_loop_float64);
extern const attention_loops FOR_THIS_ISA(attention_loops);
extern const conv_loop FOR_THIS_ISA(conv_loop);
extern const quantized_loop FOR_THIS_ISA(quantized_loop);
extern const sort_loops FOR_THIS_ISA(sort_loops_32), FOR_THIS_ISA(sort_loops_64);
extern const sparse_loops FOR_THIS_ISA(sparse_loops_float32), FOR_THIS_ISA(sparse_loops_float64);
void FOR_THIS_ISA(cast)(kn_dtype to, void *out, kn_dtype from, operand in, size_t count);
void FOR_THIS_ISA(widen_float16)(float *out, operand in, size_t count);
void FOR_THIS_ISA(narrow_to_float16)(uint16_t *out, operand in, size_t count);
void FOR_THIS_ISA(sum_float16)(float *sums, bool is_along, operand in, size_t count);
void FOR_THIS_ISA(fold_along)(op fold, kn_dtype dtype, accumulator lanes, operand in, int64_t first,
                              size_t count);
void FOR_THIS_ISA(sum_products)(kn_dtype dtype, kn_dtype factors, void *sums, bool is_along, operand a,
                                operand b, size_t count);
void FOR_THIS_ISA(sum_scaled_squares)(void *const sums[3], bool is_along, operand in, double first_scale,
                                      double second_scale, size_t count);
void FOR_THIS_ISA(fold_lanes)(op fold, kn_dtype dtype, accumulator lanes);
bool FOR_THIS_ISA(fold_lines)(op fold, kn_dtype dtype, void *out, const void *in, size_t width, size_t count);
void FOR_THIS_ISA(search_across)(op fold, kn_dtype dtype, accumulator lanes, operand in, int64_t position,
                                 size_t count);
void FOR_THIS_ISA(fold_into)(op fold, kn_dtype dtype, void *memory, address at, operand in, size_t count);
void FOR_THIS_ISA(draw)(sampler how, kn_dtype dtype, void *out, random_stream from, address at,
                        const operand *in, size_t count);
void FOR_THIS_ISA(scan)(op fold, kn_dtype dtype, void *carry, void *out, operand in, size_t count);

#endif
