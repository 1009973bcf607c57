/* What the CPU's compiled runs are written in. It includes no header, which would take longer than they do.
 */
typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;
typedef __SIZE_TYPE__ size_t;

/* As in strip.h. */
typedef struct {
    const void *data;
    size_t step;
} operand;

#define KN_FUNCTION static inline __attribute__((always_inline))
#define BY_TYPE(name, x) _Generic((x), float : __builtin_##name##f, default : __builtin_##name)
#define ceil(x) BY_TYPE(ceil, x)(x)
#define copysign(x, y) BY_TYPE(copysign, x)(x, y)
#define fabs(x) BY_TYPE(fabs, x)(x)
#define floor(x) BY_TYPE(floor, x)(x)
#define rint(x) BY_TYPE(rint, x)(x)
#define sqrt(x) BY_TYPE(sqrt, x)(x)
#define trunc(x) BY_TYPE(trunc, x)(x)
#define IS_FINITE(x) (fabs(x) < __builtin_inff())
#define IS_INFINITE(x) (fabs(x) == __builtin_inff())

/* Given `?:`, gcc often threads several choices into branches, and then cannot vectorise them. */
#define DEFINE_CHOICE(name, T, U, parameters, condition, if_true, if_false) \
    KN_FUNCTION T name parameters {                                         \
        union {                                                             \
            T value;                                                        \
            U bits;                                                         \
        } x = {if_true}, y = {if_false};                                    \
        const U mask = (U)0 - (U)(condition);                               \
        x.bits = (x.bits & mask) | (y.bits & ~mask);                        \
        return x.value;                                                     \
    }

#define AT(T, offset) ((T *)(scratch + (offset)))
#define UNIFORM(T, i, result) const T v##i = *(const T *)AT(operand, result)->data, w##i = v##i;
#define VARYING(T, i, result)                   \
    const T *in##i = AT(operand, result)->data; \
    const size_t mask##i = AT(operand, result)->step ? ~(size_t)0 : 0;
#define READ(T, strip, i) const T strip##i = in##i[(strip##_at & mask##i) + lane];
#define KEEP(strip, i) kept##i[strip##_at + lane] = strip##i;
#define KEPT(T, i, home, result) \
    T *kept##i = AT(T, home);    \
    *AT(operand, result) = (operand){kept##i, STRIP};

#define RUNNING(T, i, home, positions_home, counter) \
    T *running##i = AT(T, home);                     \
    int64_t *positions##i = AT(int64_t, positions_home), turn##i = *AT(int64_t, counter);
#define FOLD(join, i, x) running##i[v_at + lane] = join(running##i[v_at + lane], x);
#define SEARCH(beats, i, x)                                          \
    const _Bool wins##i = beats(x, running##i[v_at + lane]);         \
    running##i[v_at + lane] = wins##i ? x : running##i[v_at + lane]; \
    positions##i[v_at + lane] = wins##i ? turn##i : positions##i[v_at + lane];

#if defined(__clang__)
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#endif
#if defined(__AVX512F__) && !defined(__clang__)
#pragma GCC target("prefer-vector-width=512")
#endif
#if __GNUC__ >= 12 /* it would part a pair's steps again; earlier versions forget the other options here */
#pragma GCC optimize("no-tree-ter")
#endif
#define EACH_LANE INDEPENDENT for (size_t lane = 0; lane < STRIP; lane++)
#define EACH_ELEMENT \
    for (size_t v_at = 0; v_at < count; v_at += STRIP) EACH_LANE
#define EACH_PAIR                                                                                \
    for (size_t v_at = 0, w_at; w_at = v_at + STRIP < count ? v_at + STRIP : v_at, v_at < count; \
         v_at += 2 * STRIP)                                                                      \
    EACH_LANE
