/* The types of the elements of tiles, in the kernel dialect, and conversions between them. */
#ifndef KILN_DIALECT_ELEMENTS_H
#define KILN_DIALECT_ELEMENTS_H

/* The kinds that code tells apart, by type name; and the type that an element is read as. */
/* clang-format off */
enum {
    KN_KIND_kn_float16 = 0, KN_KIND_kn_bfloat16 = 1, KN_KIND_float = 2, KN_KIND_double = 3,
    KN_KIND_int32_t = 4, KN_KIND_uint32_t = 4, KN_KIND_int = 4, KN_KIND_int64_t = 5, KN_KIND_uint64_t = 5,
    KN_KIND_int16_t = 6, KN_KIND_uint16_t = 6, KN_KIND_int8_t = 7, KN_KIND_uint8_t = 8,
    KN_KIND_kn_float8_e4m3fn = 9, KN_KIND_kn_float8_e5m2 = 10
};
typedef float kn_read_kn_float16, kn_read_kn_bfloat16, kn_read_kn_float8_e4m3fn, kn_read_kn_float8_e5m2, kn_read_float;
typedef int32_t kn_read_int32_t, kn_read_int; typedef uint32_t kn_read_uint32_t;
typedef int64_t kn_read_int64_t; typedef uint64_t kn_read_uint64_t;
typedef int8_t kn_read_int8_t; typedef uint8_t kn_read_uint8_t;
typedef int16_t kn_read_int16_t; typedef uint16_t kn_read_uint16_t;
#if KN_HAS_FLOAT64
typedef double kn_read_double;
#endif
/* clang-format on */

#define KN_IS_HALF(kind) ((int)(kind) <= (int)KN_KIND_kn_bfloat16)
#define KN_IS_FLOAT8(kind) ((int)(kind) >= (int)KN_KIND_kn_float8_e4m3fn)
#define KN_IS_NARROW(kind) (KN_IS_HALF(kind) || KN_IS_FLOAT8(kind))

KN_INLINE uint16_t kn_narrow_bits(int kind, float x) {
    if (KN_IS_HALF(kind))
        return kind == KN_KIND_kn_float16 ? kn_f16_bits_from_f32(x) : kn_bf16_bits_from_f32(x);
    return kind == KN_KIND_kn_float8_e4m3fn ? kn_e4m3_bits_from_f32(x) : kn_e5m2_bits_from_f32(x);
}
KN_INLINE float kn_widen_bits(int kind, uint16_t bits) {
    if (KN_IS_HALF(kind))
        return kind == KN_KIND_kn_float16 ? kn_f32_from_f16_bits(bits) : kn_f32_from_bf16_bits(bits);
    return kind == KN_KIND_kn_float8_e4m3fn ? kn_f32_from_e4m3_bits((uint8_t)bits)
                                            : kn_f32_from_e5m2_bits((uint8_t)bits);
}

/* An element of a kind, whose values have type V, read and written where it lies in shared memory. */
#define KN_AS(type, at) (*(KN_SHARED_POINTER type *)KN_UNTYPED(KN_SHARED_POINTER, at))
#define KN_READ_AS(kind, V, at)                                                                \
    (KN_IS_NARROW(kind)                                                                        \
         ? (V)kn_widen_bits(kind, KN_IS_HALF(kind) ? KN_AS(uint16_t, at) : KN_AS(uint8_t, at)) \
         : KN_AS(V, at))
#define KN_WRITE_AS(kind, V, at, ...)                                                                        \
    (KN_IS_HALF(kind)     ? (void)(KN_AS(uint16_t, at) = kn_narrow_bits(kind, (float)(__VA_ARGS__)))         \
     : KN_IS_FLOAT8(kind) ? (void)(KN_AS(uint8_t, at) = (uint8_t)kn_narrow_bits(kind, (float)(__VA_ARGS__))) \
                          : (void)(KN_AS(V, at) = (V)(__VA_ARGS__)))

/* KN_CONVERT(to, from) assigns a variable or an element of any real type to one of any other. Like types keep
 * their bits, and a narrow float otherwise passes through a float. */
/* clang-format off */
#ifdef __cplusplus
extern "C++" {
template <class A, class B> struct kn_likeness { enum { holds = 0 }; };
template <class A> struct kn_likeness<A, A> { enum { holds = 1 }; };
template <class A, class B> KN_INLINE kn_likeness<A, B> kn_likeness_of(A, B) { return {}; }
template <class T> KN_INLINE T kn_number_of(T x) { return x; }
template <class T, class V> KN_INLINE void kn_set_number(T &to, V x) { to = (T)x; }
#define KN_DEFINE_NUMBER(type, name) \
    KN_INLINE float kn_number_of(type x) { return kn_f32_from_##name(x); } \
    template <class V> KN_INLINE void kn_set_number(type &to, V x) { to = kn_##name##_from_f32((float)x); }
KN_DEFINE_NUMBER(kn_float16, f16) KN_DEFINE_NUMBER(kn_bfloat16, bf16)
KN_DEFINE_NUMBER(kn_float8_e4m3fn, e4m3) KN_DEFINE_NUMBER(kn_float8_e5m2, e5m2)
template <class T, class U> KN_INLINE void kn_convert(T &to, U from) { kn_set_number(to, kn_number_of(from)); }
template <class T> KN_INLINE void kn_convert(T &to, T from) { to = from; }
}
#define KN_POINTER_LIKE(array) decltype((array) + 0)
#define KN_ARE_ALIKE(a, b) (decltype(kn_likeness_of(a, b))::holds)
#define KN_CONVERT(to, from) kn_convert(to, from)
#else
#define KN_POINTER_LIKE(array) __typeof__((array) + 0)
#define KN_ARE_ALIKE(a, b) __builtin_types_compatible_p(__typeof__(a), __typeof__(b))
#define KN_FOR_TYPE(type, x, if_so, if_not) __builtin_choose_expr(KN_ARE_ALIKE(x, (type){0}), if_so, if_not)
#define KN_WIDENED(type, name, x, if_not) KN_FOR_TYPE(type, x, kn_f32_from_##name(KN_FOR_TYPE(type, x, x, (type){0})), if_not)
#define KN_NUMBER_OF(x) \
    KN_WIDENED(kn_float16, f16, x, KN_WIDENED(kn_bfloat16, bf16, x, \
    KN_WIDENED(kn_float8_e4m3fn, e4m3, x, KN_WIDENED(kn_float8_e5m2, e5m2, x, x))))
#define KN_NARROWED(type, name, to, x, if_not) KN_FOR_TYPE(type, to, kn_##name##_from_f32((float)(x)), if_not)
#define KN_NUMBER_LIKE(to, x) \
    KN_NARROWED(kn_float16, f16, to, x, KN_NARROWED(kn_bfloat16, bf16, to, x, KN_NARROWED(kn_float8_e4m3fn, e4m3, to, x, \
    KN_NARROWED(kn_float8_e5m2, e5m2, to, x, (__typeof__((void)0, KN_NUMBER_OF(to)))(x)))))
#define KN_CONVERT(to, from) do { \
        const __typeof__((void)0, KN_NUMBER_OF(from)) kn_number __attribute__((unused)) = KN_NUMBER_OF(from); \
        (to) = __builtin_choose_expr(KN_ARE_ALIKE(to, from), from, KN_NUMBER_LIKE(to, kn_number)); \
    } while (0)
#endif
/* clang-format on */

#endif
