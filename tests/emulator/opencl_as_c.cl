/* What OpenCL C has and C lacks, as far as Kiln's own kernels use it. It includes nothing, to compile quickly. */
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef _Float16 half;
#define bool _Bool
#define true 1
#define false 0

struct {
    long block;
    int thread;
    void (*await_block)(void);
} emulated_place;

#define __kernel static
#define __global
#define get_local_id(axis) ((axis) ? 0 : emulated_place.thread)
#define get_group_id(axis) ((ulong)emulated_place.block)
#define barrier(fence) emulated_place.await_block()
#define atomic_inc(counter) ((*(counter))++)
#define atom_add(at, x) (*(at) += (x))
#define atomic_max(at, x) (*(at) = *(at) > (x) ? *(at) : (x))

#define AS(To, From, x) (((union { From from; To to; }){x}).to)
#define as_float(x) AS(float, uint, x)
#define as_uint(x) AS(uint, float, x)
#define as_double(x) AS(double, long, x)
#define vload_half(offset, from) ((float)*(from))
#define vstore_half_rte(x, offset, to) (*(to) = (half)(x))

#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define popcount __builtin_popcountl
#define mul_hi(a, b) ((__typeof__(a))((unsigned __int128)(a) * (b) >> 8 * sizeof(a)))

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define isfinite __builtin_isfinite
#define isinf __builtin_isinf
#define isnan __builtin_isnan
#define signbit(x) (__builtin_signbit(x) != 0)
#define rsqrt(x) (1 / sqrt(x))

#define BY_TYPE(name, x, ...) \
    __builtin_choose_expr(sizeof(x) == 4, __builtin_##name##f, __builtin_##name)(x, ##__VA_ARGS__)
#define acos(...) BY_TYPE(acos, __VA_ARGS__)
#define acosh(...) BY_TYPE(acosh, __VA_ARGS__)
#define asin(...) BY_TYPE(asin, __VA_ARGS__)
#define asinh(...) BY_TYPE(asinh, __VA_ARGS__)
#define atan(...) BY_TYPE(atan, __VA_ARGS__)
#define atan2(...) BY_TYPE(atan2, __VA_ARGS__)
#define atanh(...) BY_TYPE(atanh, __VA_ARGS__)
#define ceil(...) BY_TYPE(ceil, __VA_ARGS__)
#define copysign(...) BY_TYPE(copysign, __VA_ARGS__)
#define cos(...) BY_TYPE(cos, __VA_ARGS__)
#define cosh(...) BY_TYPE(cosh, __VA_ARGS__)
#define erf(...) BY_TYPE(erf, __VA_ARGS__)
#define erfc(...) BY_TYPE(erfc, __VA_ARGS__)
#define exp(...) BY_TYPE(exp, __VA_ARGS__)
#define expm1(...) BY_TYPE(expm1, __VA_ARGS__)
#define fabs(...) BY_TYPE(fabs, __VA_ARGS__)
#define floor(...) BY_TYPE(floor, __VA_ARGS__)
#define fma(...) BY_TYPE(fma, __VA_ARGS__)
#define fmax(...) BY_TYPE(fmax, __VA_ARGS__)
#define fmin(...) BY_TYPE(fmin, __VA_ARGS__)
#define fmod(...) BY_TYPE(fmod, __VA_ARGS__)
#define frexp(...) BY_TYPE(frexp, __VA_ARGS__)
#define hypot(...) BY_TYPE(hypot, __VA_ARGS__)
#define ilogb(...) BY_TYPE(ilogb, __VA_ARGS__)
#define ldexp(...) BY_TYPE(ldexp, __VA_ARGS__)
#define lgamma(...) BY_TYPE(lgamma, __VA_ARGS__)
#define log(...) BY_TYPE(log, __VA_ARGS__)
#define log10(...) BY_TYPE(log10, __VA_ARGS__)
#define log1p(...) BY_TYPE(log1p, __VA_ARGS__)
#define log2(...) BY_TYPE(log2, __VA_ARGS__)
#define nextafter(...) BY_TYPE(nextafter, __VA_ARGS__)
#define pow(...) BY_TYPE(pow, __VA_ARGS__)
#define rint(...) BY_TYPE(rint, __VA_ARGS__)
#define sin(...) BY_TYPE(sin, __VA_ARGS__)
#define sinh(...) BY_TYPE(sinh, __VA_ARGS__)
#define sqrt(...) BY_TYPE(sqrt, __VA_ARGS__)
#define tan(...) BY_TYPE(tan, __VA_ARGS__)
#define tanh(...) BY_TYPE(tanh, __VA_ARGS__)
#define trunc(...) BY_TYPE(trunc, __VA_ARGS__)
