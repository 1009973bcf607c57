/* What generated source needs in order to be CUDA C++, which NVRTC compiles without any header. */
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;

#define KN_FUNCTION static __device__ __forceinline__
#define KN_RARELY_CALLED static __device__ __noinline__
#define KN_KERNEL_OF(threads) extern "C" __global__ __launch_bounds__(threads) void
#define KN_KERNEL_FILLING(threads, filling) extern "C" __global__ __launch_bounds__(threads, filling / threads) void
#define KN_GLOBAL
#define KN_RESTRICT __restrict__
#define KN_SHARED __shared__
#define KN_SHARED_POINTER
#define KN_THREAD ((int)threadIdx.x)
#define KN_BLOCK blockIdx.x
#define KN_PER_THREAD(limit) (limit)
#define KN_UNLIKELY(condition) __builtin_expect(condition, 0)
#define KN_SYNC() __syncthreads()
#define KN_WARP 32 /* threads that can pass values without shared memory */
#define KN_MULHI(a, b) __umulhi(a, b)
#define KN_MULHI_64(a, b) __umul64hi(a, b)
#define KN_FLOAT_FROM_BITS(bits) __uint_as_float(bits)
#define KN_BITS_OF_FLOAT(x) __float_as_uint(x)
#define KN_DOUBLE_FROM_BITS(bits) __longlong_as_double(bits)

/* One instruction, where the compiler would now and then make two. */
KN_FUNCTION uint64_t wide_product(uint32_t a, uint32_t b) {
    uint64_t product;
    asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
    return product;
}
#define KN_WIDE_PRODUCT wide_product

KN_FUNCTION float rough_log_float(float x) {
    asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x * 0.69314718f;
}

/* Within 2 ULP, and free of the branches that the library's needs for other arguments. With x = m 2^e and m near
 * 1, log(m) = 2 atanh(s) for s = (m - 1) / (m + 1); the polynomial is a Chebyshev fit. */
KN_FUNCTION double rough_log_double(double x) {
    const int exponent = (__double2hiint(x) - 0x3fe6a09e) >> 20;
    const double m = __hiloint2double(__double2hiint(x) - exponent * (1 << 20), __double2loint(x));
    double inverse;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(m + 1));
    inverse = fma(fma(-inverse, m + 1, 1.0), inverse, inverse);
    double s = (m - 1) * inverse;
    s = fma(fma(-s, m + 1, m - 1), inverse, s);
    const double z = s * s;
    double p = 0.14616576421689886;
    p = fma(p, z, 0.15331711346668644);
    p = fma(p, z, 0.18182889433757676);
    p = fma(p, z, 0.22222211130560723);
    p = fma(p, z, 0.28571428626001427);
    p = fma(p, z, 0.3999999999989945);
    p = fma(p, z, 0.666666666666667);
    return fma((double)exponent, 0.69314718055994531, s * fma(p, z, 2.0));
}

KN_FUNCTION float float_from_float16(uint16_t bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}

KN_FUNCTION uint16_t float16_from_float(float x) {
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}

/* These give the bits of a / b, 1 / a and sqrt(a), or else clear *sure: for NaN, infinity, zero, and numbers so small that
 * the remainder would be rounded. The compiler's own forms branch around such cases for each element. */
KN_FUNCTION float quick_divide(bool *sure, float a, float b) {
    float inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(b));
    inverse = fmaf(inverse, fmaf(-b, inverse, 1), inverse);
    const float rough = a * inverse, quotient = fmaf(inverse, fmaf(-b, rough, a), rough);
    *sure &= (fabsf(a) >= 0x1p-100f) & (fabsf(quotient) >= 0x1p-100f);
    return quotient;
}

KN_FUNCTION float quick_reciprocal(bool *sure, float a) {
    float inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(a));
    inverse = fmaf(inverse, fmaf(-a, inverse, 1), inverse);
    *sure &= fabsf(inverse) >= 0x1p-100f;
    return inverse;
}

KN_FUNCTION float quick_sqrt(bool *sure, float a) {
    float inverse, rough; /* both flush a subnormal to zero, which gives NaN whatever its sign */
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(a));
    asm("mul.ftz.f32 %0, %1, %2;" : "=f"(rough) : "f"(a), "f"(inverse));
    const float root = fmaf(fmaf(-rough, rough, a), 0.5f * inverse, rough);
    *sure &= root >= 0x1p-50f;
    return root;
}

/* Calls keep the rare case out of the way of the usual one. */
KN_RARELY_CALLED float exact_divide_float32(float a, float b) { return a / b; }
KN_RARELY_CALLED float exact_reciprocal_float32(float a) { return 1 / a; }
KN_RARELY_CALLED float exact_sqrt_float32(float a) { return sqrt(a); }

#if __CUDA_ARCH__ >= 800
/* One instruction where the ops take three. These tell the zeros apart, so they serve only among lanes. */
KN_FUNCTION float join_maximum_float32(float a, float b) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
KN_FUNCTION float join_minimum_float32(float a, float b) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
#define join_maximum_float32 join_maximum_float32
#define join_minimum_float32 join_minimum_float32
#endif

/* The x of another thread of the warp: by number, or by the bits that differ from this one's. Every thread of the warp must call it. */
template <bool by_bits, class T> KN_FUNCTION T warp_read(T x, int thread) {
    int words[(sizeof(T) + 3) / 4] = {0};
    memcpy(words, &x, sizeof(T));
    for (int i = 0; i < (sizeof(T) + 3) / 4; i++) words[i] = by_bits ? __shfl_xor_sync(~0u, words[i], thread) : __shfl_sync(~0u, words[i], thread);
    memcpy(&x, words, sizeof(T));
    return x;
}
#define KN_WARP_READ(x, thread) warp_read<false>(x, thread)
#define KN_WARP_SWAP(x, bits) warp_read<true>(x, bits)

#define KN_POPCOUNT(x) __popc(x)
#define KN_SHARED_INCREMENT(counter) atomicAdd(counter, 1u)

#define KN_FOLD_IN_add(at, x) atomicAdd((unsigned long long *)(at), (unsigned long long)(x))
/* Most terms are not the largest so far, which a load shows more cheaply. */
#define KN_FOLD_IN_maximum(at, x) \
    (void)(__ldca((int *)(at)) < __float_as_int(x) && atomicMax((int *)(at), __float_as_int(x)))
