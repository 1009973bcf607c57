/* What the CPU's compiled nests are written in: vectors of W elements, in the extension that gcc and clang
 * share. It includes no header, which would take longer to compile than most nests do.
 *
 * A value that is the same in all lanes is a vector too. A bool is a mask with lanes of MASK_BITS. */
typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;
typedef __SIZE_TYPE__ size_t;
typedef int64_t index_t;

#define KN_FUNCTION static inline __attribute__((always_inline))
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* As in strip.h and compiled.h. */
typedef struct {
    const void *data;
    size_t step;
} operand;
typedef struct {
    char *data;
    size_t size;
} bytes;
typedef struct nest_call {
    const bytes *buffers;
    const int64_t *words;
    char *scratch;
    void (*assist)(const struct nest_call *call, int step, void *out, const operand *in, int64_t base,
                   int64_t slope, size_t count);
    const void *program;
    _Bool may_stream;
} nest_call;

/* Types. In memory a vector is aligned only as its elements are. */

#define DEFINE_VECTOR(name, T, bits)                                                                       \
    typedef T name __attribute__((vector_size(W * sizeof(T))));                                            \
    typedef T name##_in_memory __attribute__((vector_size(W * sizeof(T)), aligned(sizeof(T)), may_alias)); \
    typedef int##bits##_t name##_mask __attribute__((vector_size(W * sizeof(T))));
DEFINE_VECTOR(int8, int8_t, 8)
DEFINE_VECTOR(int16, int16_t, 16)
DEFINE_VECTOR(int32, int32_t, 32)
DEFINE_VECTOR(int64, int64_t, 64)
DEFINE_VECTOR(uint8, uint8_t, 8)
DEFINE_VECTOR(uint16, uint16_t, 16)
DEFINE_VECTOR(uint32, uint32_t, 32)
DEFINE_VECTOR(uint64, uint64_t, 64)
DEFINE_VECTOR(float8_e4m3fn, uint8_t, 8)
DEFINE_VECTOR(float8_e5m2, uint8_t, 8)
DEFINE_VECTOR(float16, uint16_t, 16)
DEFINE_VECTOR(bfloat16, uint16_t, 16)
DEFINE_VECTOR(float32, float, 32)
DEFINE_VECTOR(float64, double, 64)
#define bool truth /* a keyword from C23 on */
typedef PASTE(int, MASK_BITS) truth, truth_mask, bool_mask;
typedef PASTE(PASTE(int, MASK_BITS), _in_memory) truth_in_memory;

#define CONVERT(V, x) __builtin_convertvector(x, V)
#define AT(V, pointer) (*(V##_in_memory *)(pointer))
/* x - 0 is x, even for -0. */
#define SPREAD(V, x) ((x) - (V){0})
#define FROM_BITS(V, U, word) ((V)SPREAD(U, (U##_t)(word)))
#define SELECT(V, mask, a, b) ((V)(((mask) & (V##_mask)(a)) | (~(mask) & (V##_mask)(b))))

/* Loops. The last vectors are moved back to end where the elements do, so their first `skip` lanes are
 * done again. A streaming loop's first are moved forward instead, so that the rest are aligned. */

#define EACH_VECTOR(span) for (index_t next = 0; next < count; next += (span))
#define EACH_STREAMED_VECTOR(span, pointer)                                                            \
    for (index_t next = -(index_t)((size_t)(pointer) % 64 / sizeof *(pointer) % (span)); next < count; \
         next += (span))
#define PLACE_WHOLE const index_t at = next, skip = 0
#define PLACE_RAGGED(span) const index_t at = LESSER(next, count - (span)), skip = next - at
#define PLACE_STREAMED(span) const index_t at = LESSER(GREATER(next, 0), count - (span)), skip = 0
#define IS_NEW(V, skipped) \
    ((V##_mask){LANE_NUMBERS} >= SPREAD(V##_mask, (__typeof__((V##_mask){0}[0]))(skipped)))

/* For loads that the compiler puts in an order which a processor's prefetcher cannot follow. */
#define PREFETCH_AHEAD(x) __builtin_prefetch((const char *)&(x) + 4096)

/* For a store that must not be done again. */
#define STORE_NEW(V, pointer, x, skipped) \
    AT(V, pointer) = UNLIKELY(skip) ? SELECT(V, IS_NEW(V, skipped), x, AT(V, pointer)) : (x)

/* Lanes of a and then of b, by number; and those lanes that are new, from the first on. */
#ifdef __clang__
#define SHUFFLE(V, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#define NEW_LANES(V, x)                                                               \
    ({                                                                                \
        V moved;                                                                      \
        _Pragma("unroll") for (int i = 0; i < W; i++) moved[i] = (x)[(i + skip) % W]; \
        moved;                                                                        \
    })
#else
#define SHUFFLE(V, a, b, ...) __builtin_shuffle(a, b, (V##_mask){__VA_ARGS__})
#define NEW_LANES(V, x) __builtin_shuffle(x, (V##_mask){LANE_NUMBERS} + (__typeof__((V##_mask){0}[0]))skip)
#endif

KN_FUNCTION index_t clamped(int64_t at, int64_t extent) { return at < 0 ? 0 : LESSER(at, extent - 1); }

static __attribute__((cold, noinline)) index_t report(int64_t *cell, int64_t tag, int64_t at,
                                                      int64_t extent) {
    const int64_t words[] = {tag, at, extent};
    for (int i = 0; i < 3; i++) __atomic_store_n(&cell[i], words[i], __ATOMIC_RELAXED);
    return at < 0 ? 0 : extent - 1;
}

KN_FUNCTION index_t checked(int64_t at, int64_t extent, void *cell, int64_t tag) {
    const int64_t from_start = at < 0 ? at + extent : at;
    return UNLIKELY((uint64_t)from_start >= (uint64_t)extent) ? report(cell, tag, at, extent) : from_start;
}

/* The same for all lanes at once. These compare nothing, since gcc would do so lane by lane in a vector that
 * is wider than a register. */

#define WHERE_NEGATIVE(x) (-(int64)((uint64)(x) >> 63))

KN_FUNCTION _Bool has_negative(int64 x) {
#if defined(__AVX2__) && W >= 4
    typedef int64_t part __attribute__((vector_size(32)));
    const union {
        int64 whole;
        part parts[W / 4];
    } all = {x};
    part joined = all.parts[0];
    for (int i = 1; i < W / 4; i++) joined |= all.parts[i];
    int signs;
    __asm__("vmovmskpd %1, %0" : "=r"(signs) : "x"(joined));
    return signs;
#else
    for (int i = 1; i < W; i++) x[0] |= x[i];
    return x[0] < 0;
#endif
}

KN_FUNCTION int64 all_clamped(int64 at, int64_t extent) {
    at &= ~WHERE_NEGATIVE(at);
    const int64 room = extent - 1 - at;
    return at + (room & WHERE_NEGATIVE(room));
}

KN_FUNCTION int64 all_checked(int64 at, int64_t extent, void *cell, int64_t tag) {
    const int64 from_start = at + (WHERE_NEGATIVE(at) & extent);
    if (!UNLIKELY(has_negative(from_start | (int64)((uint64_t)extent - 1 - (uint64)from_start))))
        return from_start;
    int64_t lanes[W];
    AT(int64, lanes) = at;
    for (int i = 0; i < W; i++) lanes[i] = checked(lanes[i], extent, cell, tag);
    return AT(int64, lanes);
}

/* What C has no operator for: by the processor's own instructions where a vector fills a register, and
 * otherwise lane by lane. */

#ifdef __aarch64__
#define LANES_OF_float32 ".4s"
#define LANES_OF_float64 ".2d"
#define INSTRUCTION(V, name, text)                                               \
    KN_FUNCTION V name##_of_##V(V a) {                                           \
        __asm__(text " %0" LANES_OF_##V ", %1" LANES_OF_##V : "=w"(a) : "w"(a)); \
        return a;                                                                \
    }
#define DEFINE_BY_INSTRUCTIONS(V, suffix, unused) \
    INSTRUCTION(V, sqrt, "fsqrt")                 \
    INSTRUCTION(V, rint, "frintn")                \
    INSTRUCTION(V, floor, "frintm")               \
    INSTRUCTION(V, ceil, "frintp")                \
    INSTRUCTION(V, trunc, "frintz")
#else
#define INSTRUCTION(V, name, text)                       \
    KN_FUNCTION V name##_of_##V(V a) {                   \
        V result;                                        \
        __asm__(text " %1, %0" : "=v"(result) : "v"(a)); \
        return result;                                   \
    }
#ifdef __AVX512F__
#define ROUND "vrndscale"
#else
#define ROUND "vround"
#endif
#define DEFINE_BY_INSTRUCTIONS(V, suffix, unused) \
    INSTRUCTION(V, sqrt, "vsqrt" suffix)          \
    INSTRUCTION(V, rint, ROUND suffix " $8,")     \
    INSTRUCTION(V, floor, ROUND suffix " $9,")    \
    INSTRUCTION(V, ceil, ROUND suffix " $10,")    \
    INSTRUCTION(V, trunc, ROUND suffix " $11,")
#endif

#define LANEWISE(V, name, suffix)                                          \
    KN_FUNCTION V name##_of_##V(V a) {                                     \
        for (int i = 0; i < W; i++) a[i] = __builtin_##name##suffix(a[i]); \
        return a;                                                          \
    }
#define DEFINE_LANEWISE(V, unused, suffix) \
    LANEWISE(V, sqrt, suffix)              \
    LANEWISE(V, rint, suffix) LANEWISE(V, floor, suffix) LANEWISE(V, ceil, suffix) LANEWISE(V, trunc, suffix)

DEFINE_FLOAT32(float32, "ps", f)
DEFINE_FLOAT64(float64, "pd", )

#define BY_TYPE(name, x) _Generic((x), float32 : name##_of_float32, default : name##_of_float64)(x)
#define ceil(x) BY_TYPE(ceil, x)
#define floor(x) BY_TYPE(floor, x)
#define rint(x) BY_TYPE(rint, x)
#define sqrt(x) BY_TYPE(sqrt, x)
#define trunc(x) BY_TYPE(trunc, x)
/* Within an op's function, where T is its type and U has its bits. */
#define SIGN_BIT ((U) - (T){0})
#define fabs(x) ((T)((U)(x) & ~SIGN_BIT))
#define copysign(x, y) ((T)(((U)(x) & ~SIGN_BIT) | ((U)(y)&SIGN_BIT)))
#define IS_FINITE(x) (fabs(x) < __builtin_inff())
#define IS_INFINITE(x) (fabs(x) == __builtin_inff())

#ifdef __aarch64__ /* whose cores notice a stream of stores by themselves */
#define STREAM(V, pointer, x) AT(V, pointer) = (x)
#else
#define STREAM(V, pointer, x)                                        \
    if (streams && (size_t)(pointer) % sizeof(V) == 0)               \
        __asm__("vmovntps %1, %0" : "=m"(*(V *)(pointer)) : "v"(x)); \
    else AT(V, pointer) = (x)
#endif

/* What polynomials.h is written in. */
#if FLOAT32_FILLS_REGISTER
typedef float32 floats;
typedef uint32 words;
typedef int32 signed_words;

KN_FUNCTION floats spread(float x) { return SPREAD(floats, x); }

#ifdef __aarch64__
KN_FUNCTION floats multiply_add(floats a, floats b, floats c) {
    __asm__("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b));
    return c;
}

/* A NaN passes through. */
KN_FUNCTION floats within(floats x, float limit) {
    __asm__("fmax %0.4s, %1.4s, %2.4s" : "=w"(x) : "w"(x), "w"(spread(-limit)));
    __asm__("fmin %0.4s, %1.4s, %2.4s" : "=w"(x) : "w"(x), "w"(spread(limit)));
    return x;
}

KN_FUNCTION _Bool is_any(signed_words mask) {
    __asm__("umaxv %s0, %1.4s" : "=w"(mask) : "w"(mask));
    return mask[0];
}
#else
KN_FUNCTION floats multiply_add(floats a, floats b, floats c) {
    __asm__("vfmadd213ps %2, %1, %0" : "+v"(a) : "v"(b), "vm"(c));
    return a;
}

/* A NaN passes through. */
KN_FUNCTION floats within(floats x, float limit) {
    __asm__("vmaxps %0, %1, %0\n\tvminps %0, %2, %0" : "+&v"(x) : "v"(spread(-limit)), "v"(spread(limit)));
    return x;
}

KN_FUNCTION _Bool is_any(signed_words mask) {
    typedef int32_t part __attribute__((vector_size(LESSER(sizeof mask, 32))));
    const union {
        signed_words whole;
        part parts[sizeof mask / sizeof(part)];
    } all = {mask};
    int signs;
    __asm__("vmovmskps %1, %0" : "=r"(signs) : "x"(all.parts[0] | all.parts[sizeof mask / sizeof(part) - 1]));
    return signs;
}
#endif
#endif
