/* Reductions and scans over strips. */
#include "backends/cpu/loops_parts.h"

#include <string.h>

/* How element x joins the running value r. They match the op table's forms, with r as the first operand. */
#define ADD(U, r, x) ((U)(r) + (U)(x))
#define MULTIPLY(U, r, x) ((U)(r) * (U)(x))
#define MAXIMUM(U, r, x) (((r) > (x)) | ((r) != (r)) ? (r) : (x))
#define MINIMUM(U, r, x) (((r) < (x)) | ((r) != (r)) ? (r) : (x))
#define COMPLEX_ADD(U, r, x) ((T){(r).re + (x).re, (r).im + (x).im})
#define COMPLEX_MULTIPLY(U, r, x) \
    ((T){UNFUSED((r).re * (x).re - (r).im * (x).im), (r).re * (x).im + (r).im * (x).re})
#define BEATS_MAX(x, r) (!((x) <= (r)) & ((r) == (r)))
#define BEATS_MIN(x, r) (!((x) >= (r)) & ((r) == (r)))

#pragma GCC diagnostic ignored "-Wtautological-compare"

/* Bools are folded as uint8, by maximum and minimum. */
#define BY_TYPE(cases) \
    switch (dtype == KN_BOOL ? KN_UINT8 : dtype) { cases default : return; }
#define BY_FOLD(X)                                                                                   \
    if (fold == OP_add) BY_TYPE(EACH_INTEGER(X, ADD) EACH_REAL(X, ADD) EACH_COMPLEX(X, COMPLEX_ADD)) \
    if (fold == OP_multiply)                                                                         \
        BY_TYPE(EACH_INTEGER(X, MULTIPLY) EACH_REAL(X, MULTIPLY) EACH_COMPLEX(X, COMPLEX_MULTIPLY))  \
    if (fold == OP_maximum) BY_TYPE(EACH_INTEGER(X, MAXIMUM) EACH_REAL(X, MAXIMUM))                  \
    if (fold == OP_minimum) BY_TYPE(EACH_INTEGER(X, MINIMUM) EACH_REAL(X, MINIMUM))
#define BY_SEARCH(X)                                                                      \
    if (fold == OP_beats_max) BY_TYPE(EACH_INTEGER(X, BEATS_MAX) EACH_REAL(X, BEATS_MAX)) \
    if (fold == OP_beats_min) BY_TYPE(EACH_INTEGER(X, BEATS_MIN) EACH_REAL(X, BEATS_MIN))

#define FOLD_ALONG(dtype, Element, U, join)                                  \
    case dtype: {                                                            \
        typedef Element T;                                                   \
        T running[STRIP];                                                    \
        memcpy(running, lanes.values, sizeof running);                       \
        const T *x = in.data;                                                \
        for (; count >= STRIP; count -= STRIP, x += in.step)                 \
            EACH_LANE(i) running[i] = join(U, running[i], x[i]);             \
        T *kept = memcpy(lanes.values, running, sizeof running);             \
        for (size_t i = 0; i < count; i++) kept[i] = join(U, kept[i], x[i]); \
        return;                                                              \
    }

#define TAKE_IF(wins, i, value, position)                 \
    {                                                     \
        const bool taken = (wins);                        \
        best[i] = taken ? (value) : best[i];              \
        positions[i] = taken ? (position) : positions[i]; \
    }

#define SEARCH_ALONG(dtype, T, U, beats)                                                  \
    case dtype: {                                                                         \
        T *best = lanes.values;                                                           \
        int64_t *positions = lanes.positions;                                             \
        const T *x = in.data;                                                             \
        for (; count >= STRIP; count -= STRIP, x += in.step, first += STRIP) EACH_LANE(i) \
        TAKE_IF(beats(x[i], best[i]), i, x[i], first + (int64_t)i)                        \
        for (size_t i = 0; i < count; i++)                                                \
            TAKE_IF(beats(x[i], best[i]), i, x[i], first + (int64_t)i) return;            \
    }

/* A running sum waits for one addition in each group, and not for one in each element. */
enum { RUNNING_GROUP = 8 };

#define ADD_GROUP(T, length, keep)                                      \
    {                                                                   \
        T group = 0;                                                    \
        _Pragma("GCC unroll 8") for (size_t i = 0; i < (length); i++) { \
            group = i ? group + x[i] : x[i];                            \
            keep(running + group);                                      \
        }                                                               \
        running += group;                                               \
    }

#define SCAN_ADD(dtype, T, U, keep)                                                                    \
    case dtype: {                                                                                      \
        T running = *(T *)carry;                                                                       \
        const T *x = in.data;                                                                          \
        size_t done = 0;                                                                               \
        for (; done + RUNNING_GROUP <= count; done += RUNNING_GROUP, x += in.step ? RUNNING_GROUP : 0) \
            ADD_GROUP(T, RUNNING_GROUP, keep)                                                          \
        ADD_GROUP(T, count - done, keep)                                                               \
        *(T *)carry = running;                                                                         \
        return;                                                                                        \
    }
#define KEEP(sum) (((__typeof__(sum) *)out)[done + i] = (sum))
#define DISCARD(sum)

static void running_total(kn_dtype dtype, void *carry, operand in, size_t count) {
    BY_TYPE(EACH_REAL(SCAN_ADD, DISCARD));
}

/* For a loop that mostly waits for memory, which AMD's processors fetch sooner for narrower loads. */
#if defined(__AVX512F__) && !defined(__clang__)
#define NARROW_LOADS __attribute__((target("prefer-vector-width=256")))
#else
#define NARROW_LOADS
#endif

NARROW_LOADS void FOR_THIS_ISA(fold_along)(op fold, kn_dtype dtype, accumulator lanes, operand in,
                                           int64_t first, size_t count) {
    if (fold == OP_scan_add) running_total(dtype, lanes.values, in, count);
    BY_FOLD(FOLD_ALONG)
    BY_SEARCH(SEARCH_ALONG)
}

#define SUM_TERMS(Sum, T, term)                                                                             \
    {                                                                                                       \
        const T *x = a.data, *y = b.data;                                                                   \
        if (!is_along) {                                                                                    \
            for (Sum *to = sums; to < (Sum *)sums + count; to += STRIP, x += a.step, y += b.step)           \
                EACH_LANE(i) to[i] += (term);                                                               \
            return;                                                                                         \
        }                                                                                                   \
        Sum running[STRIP];                                                                                 \
        memcpy(running, sums, sizeof running);                                                              \
        for (; count >= STRIP; count -= STRIP, x += a.step, y += b.step) EACH_LANE(i) running[i] += (term); \
        memcpy(sums, running, sizeof running);                                                              \
        for (size_t i = 0; i < count; i++) ((Sum *)sums)[i] += (term);                                      \
    }

NARROW_LOADS void FOR_THIS_ISA(sum_products)(kn_dtype dtype, kn_dtype factors, void *sums, bool is_along,
                                             operand a, operand b, size_t count) {
    if (dtype == KN_FLOAT32) SUM_TERMS(float, float, x[i] * y[i])
    else if (factors == KN_FLOAT64) SUM_TERMS(double, double, x[i] * y[i])
    else SUM_TERMS(double, float, (double)x[i] * (double)y[i])
}

#define ADD_SQUARES(to, i)                                                                           \
    do {                                                                                             \
        const double element = x[i], first = element * first_scale, second = element * second_scale; \
        (to)[0][i] += element * element, (to)[1][i] += first * first, (to)[2][i] += second * second; \
    } while (0)

void FOR_THIS_ISA(sum_scaled_squares)(void *const sums[3], bool is_along, operand in, double first_scale,
                                      double second_scale, size_t count) {
    const double *x = in.data;
    if (!is_along) {
        for (size_t at = 0; at < count; at += STRIP, x += in.step) {
            double *const strips[] = {(double *)sums[0] + at, (double *)sums[1] + at, (double *)sums[2] + at};
            EACH_LANE(i) ADD_SQUARES(strips, i);
        }
        return;
    }
    double running[3][STRIP];
    for (int k = 0; k < 3; k++) memcpy(running[k], sums[k], sizeof running[k]);
    for (; count >= STRIP; count -= STRIP, x += in.step) EACH_LANE(i) ADD_SQUARES(running, i);
    for (size_t i = 0; i < count; i++) ADD_SQUARES(running, i);
    for (int k = 0; k < 3; k++) memcpy(sums[k], running[k], sizeof running[k]);
}

#define FOLD_HALVES(U, join, width) \
    for (int i = 0; i < (width); i++) running[i] = join(U, running[i], running[i + (width)]);

#define FOLD_LANES(dtype, Element, U, join) \
    case dtype: {                           \
        typedef Element T;                  \
        T *running = lanes.values;          \
        FOLD_HALVES(U, join, STRIP / 2)     \
        FOLD_HALVES(U, join, STRIP / 4)     \
        FOLD_HALVES(U, join, STRIP / 8)     \
        FOLD_HALVES(U, join, STRIP / 16)    \
        FOLD_HALVES(U, join, STRIP / 32)    \
        return;                             \
    }

enum { LINES_AT_ONCE = 16 };

/* Across several lines, so that even the last halves fill a vector. */
#define HALVE_LINES(U, join, halves, wholes, width)  \
    T halves[LINES_AT_ONCE * (width)];               \
    for (int line = 0; line < LINES_AT_ONCE; line++) \
        for (int i = 0; i < (width); i++)            \
            halves[line * (width) + i] =             \
                join(U, wholes[2 * line * (width) + i], wholes[(2 * line + 1) * (width) + i]);

#define FOLD_LINES(dtype, Element, U, join)                                        \
    case dtype: {                                                                  \
        typedef Element T;                                                         \
        const T *x = in;                                                           \
        T start, running[STRIP], strips[LINES_AT_ONCE * STRIP];                    \
        memcpy(&start, &identity, sizeof start);                                   \
        for (size_t first = 0; first < count; first += LINES_AT_ONCE) {            \
            for (size_t line = 0; line < LINES_AT_ONCE; line++) {                  \
                EACH_LANE(i) running[i] = strips[line * STRIP + i] = start;        \
                if (first + line >= count) continue;                               \
                for (size_t strip = 0; strip < width / STRIP; strip++, x += STRIP) \
                    EACH_LANE(i) running[i] = join(U, running[i], x[i]);           \
                EACH_LANE(i) {                                                     \
                    const T joined = join(U, running[i], x[i]);                    \
                    strips[line * STRIP + i] = in_tail[i] ? joined : running[i];   \
                }                                                                  \
                x += rest;                                                         \
            }                                                                      \
            HALVE_LINES(U, join, sixteens, strips, 16)                             \
            HALVE_LINES(U, join, eights, sixteens, 8)                              \
            HALVE_LINES(U, join, fours, eights, 4)                                 \
            HALVE_LINES(U, join, twos, fours, 2)                                   \
            HALVE_LINES(U, join, ones, twos, 1)                                    \
            memcpy((T *)out + first, ones, sizeof ones);                           \
        }                                                                          \
        return true;                                                               \
    }

/* Just the folds and types that are common, since each loop is long. */
NARROW_LOADS bool FOR_THIS_ISA(fold_lines)(op fold, kn_dtype dtype, void *out, const void *in, size_t width,
                                           size_t count) {
    const scalar identity = fold_identity(fold, dtype);
    const size_t rest = width % STRIP;
    int32_t in_tail[STRIP];
    EACH_LANE(i) in_tail[i] = i < rest;
    // clang-format off
    if (fold == OP_add) switch (dtype) { EACH_REAL(FOLD_LINES, ADD) FOLD_LINES(KN_INT64, int64_t, uint64_t, ADD) default: break; }
    if (fold == OP_maximum) switch (dtype) { EACH_REAL(FOLD_LINES, MAXIMUM) default: break; }
    if (fold == OP_minimum) switch (dtype) { EACH_REAL(FOLD_LINES, MINIMUM) default: break; }
    // clang-format on
    return false;
}

#define SEARCH_LANES(dtype, T, U, beats)                                                \
    case dtype: {                                                                       \
        T *best = lanes.values;                                                         \
        int64_t *positions = lanes.positions;                                           \
        for (int width = STRIP / 2; width > 0; width /= 2)                              \
            for (int i = 0, j = width; i < width; i++, j++)                             \
                TAKE_IF(beats(best[j], best[i]) |                                       \
                            (!beats(best[i], best[j]) & (positions[j] < positions[i])), \
                        i, best[j], positions[j])                                       \
        return;                                                                         \
    }

void FOR_THIS_ISA(fold_lanes)(op fold, kn_dtype dtype, accumulator lanes) {
    BY_FOLD(FOLD_LANES)
    BY_SEARCH(SEARCH_LANES)
}

#define SEARCH_ACROSS(dtype, T, U, beats)                                                                   \
    case dtype: {                                                                                           \
        int64_t *positions = lanes.positions;                                                               \
        const T *x = in.data;                                                                               \
        for (T *best = lanes.values, *end = best + count; best < end; best += STRIP) {                      \
            EACH_LANE(i) TAKE_IF(beats(x[i], best[i]), i, x[i], position) positions += STRIP, x += in.step; \
        }                                                                                                   \
        return;                                                                                             \
    }

void FOR_THIS_ISA(search_across)(op fold, kn_dtype dtype, accumulator lanes, operand in, int64_t position,
                                 size_t count) {
    BY_SEARCH(SEARCH_ACROSS)
}

#define SCAN(dtype, Element, U, join)                                                                 \
    case dtype: {                                                                                     \
        typedef Element T;                                                                            \
        T running = *(T *)carry, *to = out;                                                           \
        const T *x = in.data;                                                                         \
        for (size_t i = 0; i < count; i++, x += in.step != 0) to[i] = running = join(U, running, *x); \
        *(T *)carry = running;                                                                        \
        return;                                                                                       \
    }

void FOR_THIS_ISA(scan)(op fold, kn_dtype dtype, void *carry, void *out, operand in, size_t count) {
    if (fold == OP_scan_add) BY_TYPE(EACH_REAL(SCAN_ADD, KEEP))
    BY_FOLD(SCAN)
}

#define FOLD_INTO(dtype, Element, U, join)                      \
    case dtype: {                                               \
        typedef Element T;                                      \
        const T *x = in.data;                                   \
        for (size_t i = 0; i < count; i++, x += in.step != 0) { \
            T *to = (T *)memory + address_at(at, i);            \
            *to = join(U, *to, *x);                             \
        }                                                       \
        return;                                                 \
    }

void FOR_THIS_ISA(fold_into)(op fold, kn_dtype dtype, void *memory, address at, operand in, size_t count) {
    BY_FOLD(FOLD_INTO)
}
