/* What the dialect of user kernels needs in order to be OpenCL C 1.2. KN_THREADS_X, _Y and _Z come first. */
#pragma OPENCL FP_CONTRACT OFF
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
#pragma clang diagnostic error "-Wincompatible-pointer-types"
#pragma clang diagnostic error "-Wint-conversion"
#endif
#if KN_HAS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#if KN_HAS_FLOAT64 && defined(cl_khr_int64_base_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#else
#define KN_LACKS_WIDE_ATOMICS
#endif

/* Macros, since some compilers have typedefs of these names and some do not. */
#define int8_t char
#define int16_t short
#define int32_t int
#define int64_t long
#define uint8_t uchar
#define uint16_t ushort
#define uint32_t uint
#define uint64_t ulong
typedef uint kn_word32;
typedef ulong kn_word64;

#define KN_INLINE static inline __attribute__((always_inline))
#define KN_ENTRY __kernel __attribute__((reqd_work_group_size(KN_THREADS, 1, 1))) void
#define KN_FIXED __constant
#define KN_GLOBAL __global
#define KN_SHARED __local
#define KN_SHARED_POINTER __local
#define KN_UNROLL
#define KN_REQUIRE _Static_assert
#define KN_LIBM_F32(name) name
#ifdef POCL_DEVICE_ADDRESS_BITS /* PoCL 7 deletes a branch that ends in a trap */
#define KN_ASSERT(condition) ((condition) ? (void)0 : (void)(*(volatile __global int *)16 = 0))
#else
#define KN_ASSERT(condition) ((condition) ? (void)0 : __builtin_trap())
#endif
#define KN_SYNC() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define KN_VALUE_AFTER(result, ...) ({ __VA_ARGS__ result; })

#define KN_THREAD ((int)get_local_id(0))
#define KN_BLOCK_X ((long)get_group_id(0))
#define KN_BLOCK_Y ((long)get_group_id(1))
#define KN_BLOCK_Z ((long)get_group_id(2))
#define KN_GRID_X ((long)get_num_groups(0))
#define KN_GRID_Y ((long)get_num_groups(1))
#define KN_GRID_Z ((long)get_num_groups(2))

#define kn_bits_of_f32(x) as_uint((float)(x))
#define kn_f32_of_bits(bits) as_float((uint)(bits))
KN_INLINE float kn_f32_from_f16_bits(ushort bits) { return vload_half(0, (const half *)&bits); }

KN_INLINE ushort kn_f16_bits_from_f32(float x) {
    ushort bits;
    vstore_half_rte(x, 0, (half *)&bits);
    return bits;
}

#define kn_atomic_peek32(at) (*(volatile __global uint *)(at))
#define kn_atomic_peek64(at) (*(volatile __global ulong *)(at))
#define kn_shared_peek32(at) (*(volatile __local uint *)(at))
#define kn_shared_peek64(at) (*(volatile __local ulong *)(at))
#define kn_atomic_sum32 atomic_add
#define kn_atomic_sum64 atom_add
#define kn_atomic_swap32 atomic_cmpxchg
#define kn_atomic_swap64 atom_cmpxchg

KN_INLINE float kn_max_f32(float a, float b) { return a > b || a != a ? a : b; }
KN_INLINE float kn_fast_exp2_f32(float x) { return x < -126 ? 0 : exp2(x); }

/* Sub-groups are optional, and of any width. */
#define KN_READ_LANE(type, x, lane) \
    KN_VALUE_AFTER(kn_lanes[KN_TURN_OF_LANE(KN_THREAD, lane)], KN_SCRATCH(type, kn_lanes); KN_SYNC(); kn_lanes[KN_THREAD] = (x); KN_SYNC();)
