/* What the dialect of user kernels needs in order to be CUDA C++. KN_THREADS_X, _Y and _Z come first. */
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t, kn_word32;
typedef unsigned long long uint64_t, kn_word64;

#define KN_INLINE static __device__ __forceinline__
#define KN_METHOD __device__ __forceinline__
#define KN_ENTRY extern "C" __global__ __launch_bounds__(KN_THREADS) void
#define KN_FIXED static constexpr
#define KN_GLOBAL
#define KN_SHARED __shared__
#define KN_SHARED_POINTER
#define KN_UNROLL _Pragma("unroll")
#define KN_REQUIRE static_assert
#define KN_LIBM_F32(name) name##f
#define KN_ASSERT(condition) assert(condition)
#define KN_SYNC() __syncthreads()
#define KN_VALUE_AFTER(result, ...) [&] { __VA_ARGS__ return result; }()

/* CUDA 12's assembler keeps declared shared memory to 48 KiB on every GPU, too little for warp groups' tiles. */
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) && __CUDACC_VER_MAJOR__ >= 13
#define KN_HAS_LARGE_SHARED 1
enum { KN_SHARED_LIMIT = 227 * 1024 };
#else
enum { KN_SHARED_LIMIT = 48 * 1024 };
#endif

#define KN_HAS_TENSOR_CORES (__CUDA_ARCH__ >= 800)
#if defined(KN_HAS_LARGE_SHARED) && KN_THREADS % 128 == 0
#define KN_HAS_WARP_GROUPS 1
#endif
#define KN_COMPILER_VERSION (100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__)

#define KN_THREAD ((int)threadIdx.x)
#define KN_BLOCK_X ((int64_t)blockIdx.x)
#define KN_BLOCK_Y ((int64_t)blockIdx.y)
#define KN_BLOCK_Z ((int64_t)blockIdx.z)
#define KN_GRID_X ((int64_t)gridDim.x)
#define KN_GRID_Y ((int64_t)gridDim.y)
#define KN_GRID_Z ((int64_t)gridDim.z)
extern __shared__ __align__(16) uint64_t kn_dynamic_shared[];

KN_INLINE uint32_t kn_shared_address(const void *at) { return (uint32_t)__cvta_generic_to_shared(at); }

KN_INLINE uint32_t kn_bits_of_f32(float x) { return __float_as_uint(x); }
KN_INLINE float kn_f32_of_bits(uint32_t bits) { return __uint_as_float(bits); }

KN_INLINE float kn_f32_from_f16_bits(uint16_t bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}

KN_INLINE uint16_t kn_f16_bits_from_f32(float x) {
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}

KN_INLINE float kn_max_f32(float a, float b) {
#if __CUDA_ARCH__ >= 800
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
#else
    return a > b || a != a ? a : b;
#endif
}

KN_INLINE float kn_fast_exp2_f32(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

template <class T> KN_INLINE T kn_read_lane(T x, int lane) {
    uint32_t words[(sizeof x + 3) / 4] = {};
    memcpy(words, &x, sizeof x);
    for (uint32_t &word : words) word = __shfl_sync(~0U, word, lane);
    memcpy(&x, words, sizeof x);
    return x;
}
#define KN_READ_LANE(type, x, lane) kn_read_lane(x, lane)
#define KN_GATHER_VOTES(name) \
    KN_FOR_WHOLE_WARPS(name, kn_i) KN_SLOT(name, kn_i) = __ballot_sync(~0U, kn_i < KN_SLOT_COUNT(name) && KN_SLOT(name, kn_i))

#define kn_atomic_peek32(at) (*(volatile kn_word32 *)(at))
#define kn_atomic_peek64(at) (*(volatile kn_word64 *)(at))
/* To compute-sanitizer, a plain load of shared memory races with other threads' atomics. */
#define kn_shared_peek32(at) atomicAdd(at, 0U)
#define kn_shared_peek64(at) atomicCAS(at, 0ULL, 0ULL)
#define kn_atomic_sum32 atomicAdd
#define kn_atomic_sum64 atomicAdd
#define kn_atomic_swap32 atomicCAS
#define kn_atomic_swap64 atomicCAS
#define KN_DEFINE_FLOAT_ADD(name, space, POINTER, T, bits) \
    KN_INLINE T name(T *at, T x) { return atomicAdd(at, x); }
