/* After common.h. Mesa 25 loses the structs that an unrolled loop stores in an array, but not vectors. */
#ifdef KN_ON_MESA
#define complex64 float2
#define complex128 double2
#define re s0
#define im s1
#define complex64_from_bits(bits) ((float2)(as_float((uint32_t)(bits)), as_float((uint32_t)((bits) >> 32))))
#define complex128_from_bits(first, second) ((double2)(as_double((int64_t)(first)), as_double((int64_t)(second))))
#endif
