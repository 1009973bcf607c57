/* What generated source needs in order to be OpenCL C 1.2. */
#pragma OPENCL FP_CONTRACT OFF
#if KN_HAS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define int8_t char
#define int16_t short
#define int32_t int
#define int64_t long
#define uint8_t uchar
#define uint16_t ushort
#define uint32_t uint
#define uint64_t ulong

#define KN_FUNCTION static inline __attribute__((always_inline))
#define KN_RARELY_CALLED KN_FUNCTION
#define KN_KERNEL_OF(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define KN_KERNEL_FILLING(threads, filling) KN_KERNEL_OF(threads)
#define KN_GLOBAL __global
#define KN_RESTRICT restrict
#define KN_SHARED __local
#define KN_SHARED_POINTER __local
#define KN_THREAD ((int)get_local_id(0))
#define KN_BLOCK get_group_id(0)
/* Adds a zero that seems to vary. PoCL puts barriers in the loops that all threads make alike, and then takes
 * time that is exponential in their number. */
#define KN_PER_THREAD(limit) ((limit) + (int)get_local_id(1))
#define KN_UNLIKELY(condition) (condition)
#define KN_SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define KN_WARP 1 /* sub-groups are optional, so threads pass values only through shared memory */
#define KN_WARP_READ(x, thread) (x)
#define KN_WARP_SWAP(x, bits) (x)
#define KN_MULHI(a, b) mul_hi(a, b)
#define KN_MULHI_64(a, b) mul_hi(a, b)
#define KN_WIDE_PRODUCT(a, b) ((uint64_t)(a) * (b))
#define rough_log_double log
#define rough_log_float log /* native_log promises nothing */
#define KN_FLOAT_FROM_BITS(bits) as_float(bits)
#define KN_BITS_OF_FLOAT(x) as_uint(x)
#define KN_DOUBLE_FROM_BITS(bits) as_double(bits)

/* Mesa 22 orders (long)x wrongly against a constant. Other compilers see that this is the same conversion. */
KN_FUNCTION int64_t widened(int32_t x) { return (int64_t)((uint32_t)x ^ 0x80000000u) - 0x80000000L; }

#ifdef KN_ON_MESA
/* Mesa cancels a rounding to 16 bits against the plain conversion back. */
KN_FUNCTION float float_from_float16(uint16_t bits) {
    const uint16_t magnitude = bits & 0x7fff;
    return as_float(as_uint(vload_half(0, (const half *)&magnitude)) | (uint32_t)(bits & 0x8000) << 16);
}

/* Its library has other signs than C for these. */
#define lgamma(x) (isinf(x) ? fabs(x) : lgamma(x))
#define nextafter(x, y) ((x) == (y) ? (y) : nextafter(x, y))
#else
KN_FUNCTION float float_from_float16(uint16_t bits) { return vload_half(0, (const half *)&bits); }
#endif

KN_FUNCTION uint16_t float16_from_float(float x) {
    uint16_t bits;
    vstore_half_rte(x, 0, (half *)&bits);
    return bits;
}

#define KN_POPCOUNT(x) popcount(x)
#define KN_SHARED_INCREMENT(counter) atomic_inc(counter)

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#define KN_FOLD_IN_add(at, x) atom_add(at, x)
#define KN_FOLD_IN_maximum(at, x) atomic_max((__global int *)(at), (int)as_uint(x))
