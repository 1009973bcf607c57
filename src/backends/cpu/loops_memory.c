/* Moving elements between memory and strips, and the table of all the loops. */
#include "backends/cpu/loops_parts.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>
#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* Elements are moved as integers of their size, whatever they hold. A complex64 is aligned like a float. */
typedef uint16_t __attribute__((may_alias)) two_bytes;
typedef uint32_t __attribute__((may_alias)) four_bytes;
typedef uint64_t __attribute__((may_alias, aligned(4))) eight_bytes;
typedef struct __attribute__((may_alias)) sixteen_bytes {
    uint64_t halves[2];
} sixteen_bytes;

#define WITH_TYPE(Type, ...) \
    {                        \
        typedef Type T;      \
        __VA_ARGS__          \
        return;              \
    }
#define EACH_SIZE(X, ...)                  \
    switch (size) {                        \
    case 1: X(unsigned char, __VA_ARGS__)  \
    case 2: X(two_bytes, __VA_ARGS__)      \
    case 4: X(four_bytes, __VA_ARGS__)     \
    case 8: X(eight_bytes, __VA_ARGS__)    \
    default: X(sixteen_bytes, __VA_ARGS__) \
    }
#define BY_SIZE(...) EACH_SIZE(WITH_TYPE, __VA_ARGS__)

/* Not through BY_SIZE, since gcc 10 misplaces a pragma in a macro's argument. */
#define FILL(T, unused)                                                                                    \
    {                                                                                                      \
        typedef T element_type;                                                                            \
        element_type value;                                                                                \
        memcpy(&value, element, sizeof value);                                                             \
        for (element_type *to = out, *end = to + count; to < end; to += STRIP) EACH_LANE(i) to[i] = value; \
        return;                                                                                            \
    }

static void fill(int size, void *out, const void *element, size_t count) { EACH_SIZE(FILL, ); }

/* A compiler vectorises a strided load only if it knows the stride. */
#define LOAD_BY(slope) \
    for (int64_t i = 0; i < (int64_t)count; i++) to[i] = from[at.base + i * (slope)]

static void load(int size, void *restrict out, const void *memory, address at, size_t count) {
    if (!at.list && at.slope == 1) {
        memcpy(out, (const char *)memory + at.base * size, count * (size_t)size);
        return;
    }
    BY_SIZE({
        T *to = out;
        const T *from = memory;
        if (at.list)
            for (size_t i = 0; i < count; i++) to[i] = from[at.list[i]];
        else if (at.slope == -1) LOAD_BY(-1);
        else if (at.slope == 2) LOAD_BY(2);
        else if (at.slope == 3) LOAD_BY(3);
        else LOAD_BY(at.slope);
    })
}

enum { MOVE = 32 };

/* For lines of at least one move, and so short that a call to memcpy would take longer. */
static void copy_lines(char *restrict to, int64_t to_leap, const char *from, int64_t from_leap, size_t size,
                       size_t count) {
    for (int64_t i = 0; i < (int64_t)count; i++) {
        char *line = to + i * to_leap;
        const char *source = from + i * from_leap;
        for (size_t at = 0; at < size; at += MOVE) {
            const size_t within = at + MOVE < size ? at : size - MOVE;
            memcpy(line + within, source + within, MOVE);
        }
    }
}

static void load_lines(int size, void *restrict out, const void *memory, lines at) {
    const size_t line_bytes = at.width * (size_t)size;
    if (at.slope == 1 && line_bytes >= MOVE) {
        copy_lines(out, (int64_t)line_bytes, (const char *)memory + at.base * size, at.leap * size,
                   line_bytes, at.count);
        return;
    }
    BY_SIZE({
        T *restrict to = out;
        const T *from = (const T *)memory + at.base;
        const size_t per_move = MOVE / sizeof(T);
        const T *end = to + at.count * at.width;
        for (size_t i = 0; i < at.count; i++, to += at.width) {
            const T *line = from + (int64_t)i * at.leap, element = *line;
            /* The loops are one, but the compiler vectorises the first two. The first runs over into the next
             * line. */
            if (at.slope == 0 && at.width < per_move && (size_t)(end - to) >= per_move)
                for (size_t j = 0; j < per_move; j++) to[j] = element;
            else if (at.slope == 0 && at.width >= 8)
                for (size_t j = 0; j < at.width; j++) to[j] = element;
            else
                for (size_t j = 0; j < at.width; j++) to[j] = line[(int64_t)j * at.slope];
        }
    })
}

static void store_lines(int size, void *memory, lines at, operand in) {
    const size_t step = in.step != 0, line_bytes = at.width * (size_t)size;
    if (at.slope == 1 && step && line_bytes >= MOVE) {
        copy_lines((char *)memory + at.base * size, at.leap * size, in.data, (int64_t)line_bytes, line_bytes,
                   at.count);
        return;
    }
    BY_SIZE({
        const T *restrict from = in.data;
        for (size_t i = 0; i < at.count; i++, from += at.width * step) {
            T *restrict line = (T *)memory + at.base + (int64_t)i * at.leap;

            for (size_t j = 0; j < at.width; j++) line[(int64_t)j * at.slope] = from[j * step];
        }
    })
}

#if defined(__AVX2__) || defined(__aarch64__)
#define TRANSPOSES_VECTORS
#endif

#if defined(__aarch64__)
/* Transposes 16 bytes from each of 32 / size lines, which lie `slope` bytes apart: two squares. */
static inline void transpose_squares(int size, char *to, size_t pitch, const char *from, int64_t slope) {
    const int side = 16 / size;
    for (int square = 0; square < 2; square++, to += 16, from += side * slope) {
        uint64x2_t v[4];
        for (int i = 0; i < side; i++) memcpy(&v[i], from + i * slope, 16);
        if (size == 4) {
            const uint32x4x2_t upper = vzipq_u32((uint32x4_t)v[0], (uint32x4_t)v[1]),
                               lower = vzipq_u32((uint32x4_t)v[2], (uint32x4_t)v[3]);
            for (int i = 0; i < 2; i++)
                v[2 * i] = (uint64x2_t)upper.val[i], v[2 * i + 1] = (uint64x2_t)lower.val[i];
        }
        for (int i = 0; i < side; i += 2) {
            vst1q_u8((uint8_t *)to + (size_t)i * pitch, (uint8x16_t)vzip1q_u64(v[i], v[i + 1]));
            vst1q_u8((uint8_t *)to + (size_t)(i + 1) * pitch, (uint8x16_t)vzip2q_u64(v[i], v[i + 1]));
        }
    }
}
#elif defined(__AVX2__)
/* Transposes 16 bytes from each of 32 / size lines, which lie `slope` bytes apart. Each half of a vector is a
 * square. */
static inline void transpose_squares(int size, char *to, size_t pitch, const char *from, int64_t slope) {
    const int side = 16 / size;
    __m256 v[4];
    for (int i = 0; i < side; i++)
        v[i] =
            _mm256_loadu2_m128((const float *)(from + (i + side) * slope), (const float *)(from + i * slope));
    if (size == 4) {
        const __m256 low = _mm256_unpacklo_ps(v[0], v[1]), high = _mm256_unpackhi_ps(v[0], v[1]);
        v[1] = _mm256_unpacklo_ps(v[2], v[3]), v[3] = _mm256_unpackhi_ps(v[2], v[3]);
        v[0] = low, v[2] = high;
    }
    for (int i = 0; i < side; i += 2) {
        _mm256_storeu_ps((float *)(to + (size_t)i * pitch), _mm256_shuffle_ps(v[i], v[i + 1], 0x44));
        _mm256_storeu_ps((float *)(to + (size_t)(i + 1) * pitch), _mm256_shuffle_ps(v[i], v[i + 1], 0xee));
    }
}
#endif

#ifdef TRANSPOSES_VECTORS
/* Returns how many lines it has done. */
static inline size_t transpose_vectors(int size, char *to, size_t pitch, const char *from, int64_t slope,
                                       size_t rows, size_t count) {
    const size_t lines_at_once = 32 / (size_t)size, side = 16 / (size_t)size;
    if (count < lines_at_once) return 0;
    for (size_t next = 0; next < count; next += lines_at_once) {
        const size_t i = next + lines_at_once < count ? next : count - lines_at_once;
        const char *line = from + (int64_t)i * slope;
        /* Far lines are asked for a little ahead, and near ones a whole block ahead. */
        for (int64_t j = 0; llabs(slope) > 256 && i + 24 <= count && j < (int64_t)lines_at_once; j++)
            __builtin_prefetch(line + (16 + j) * slope);
        for (int64_t at = 0; slope <= 64 && at < (int64_t)lines_at_once * slope; at += 64)
            __builtin_prefetch(line + (int64_t)count * slope + at, 0, 2);
        for (size_t row = 0; row < rows; row += side)
            transpose_squares(size, to + row * pitch + i * (size_t)size, pitch, line + row * (size_t)size,
                              slope);
    }
    return count;
}
#endif

static void transpose(int size, void *restrict out, size_t pitch, const void *memory, address at, size_t rows,
                      size_t count) {
    size_t done = 0;
#ifdef TRANSPOSES_VECTORS
    const char *first = (const char *)memory + at.base * size;
    if (size == 4) done = transpose_vectors(4, out, 4 * pitch, first, 4 * at.slope, rows, count);
    if (size == 8) done = transpose_vectors(8, out, 8 * pitch, first, 8 * at.slope, rows, count);
#endif
    BY_SIZE({
        T *to = out;
        const T *from = (const T *)memory + at.base;
        for (size_t i = done; i < count; i++) {
            const T *line = from + (int64_t)i * at.slope;
            if (i + 8 < count)
                __builtin_prefetch(line + 8 * at.slope); /* the hardware stops at a page's end */
            for (size_t row = 0; row < rows; row++) to[row * pitch + i] = line[row];
        }
    })
}

/* Writing whole cache lines past the cache spares the read that would otherwise come first. */
static void stream_bytes(char *to, const char *from, size_t size) {
#if defined(__AVX2__)
    const size_t head = -(uintptr_t)to % 64;
    if (size >= head + 64) {
        if (head) memcpy(to, from, head);
        for (to += head, from += head, size -= head; size >= 64; to += 64, from += 64, size -= 64) {
            _mm256_stream_si256((__m256i *)to, _mm256_loadu_si256((const __m256i *)from));
            _mm256_stream_si256((__m256i *)to + 1, _mm256_loadu_si256((const __m256i *)from + 1));
        }
    }
#endif
    if (size) memcpy(to, from, size);
}

/* On AMD's processors the string move that memcpy uses is ten times slower if the destination is a few bytes
 * ahead of the source within a page, as in a shifted copy. */
static void copy_bytes(char *to, const char *from, size_t size) {
    if (size >= MOVE && ((uintptr_t)to - (uintptr_t)from - 1) % 4096 < 2 * MOVE)
        copy_lines(to, 0, from, 0, size, 1);
    else memcpy(to, from, size);
}

static void store(int size, void *memory, address at, operand in, size_t count, bool streamed) {
    const bool contiguous = !at.list && at.slope == 1;
    if (contiguous && in.step) {
        char *to = (char *)memory + at.base * size;
        if (streamed) stream_bytes(to, in.data, count * (size_t)size);
        else copy_bytes(to, in.data, count * (size_t)size);
        return;
    }
    const size_t step = in.step != 0;
    BY_SIZE({
        T *restrict to = memory;
        const T *from = in.data;
        if (contiguous)
            for (size_t i = 0; i < count; i++) to[at.base + (int64_t)i] = *from;
        else if (at.list)
            for (size_t i = 0; i < count; i++) to[at.list[i]] = from[i * step];
        else
            for (size_t i = 0; i < count; i++) to[at.base + (int64_t)i * at.slope] = from[i * step];
    })
}

static void store_where(int size, void *memory, address at, operand in, operand condition, size_t count) {
    const uint8_t *wanted = condition.data;
    BY_SIZE({
        T skipped;
        const T *from = in.data;
        for (size_t i = 0; i < count; i++, from += in.step != 0, wanted += condition.step != 0) {
            /* A branch would often be mispredicted. */
            T *const places[] = {&skipped, (T *)memory + address_at(at, i)};
            *places[*wanted != 0] = *from;
        }
    })
}

static void scale(int64_t *restrict out, address a, int64_t factor, address b, size_t count) {
    const int64_t base = (a.list ? 0 : a.base * factor) + (b.list ? 0 : b.base);
    const int64_t slope = (a.list ? 0 : a.slope * factor) + (b.list ? 0 : b.slope);
    for (size_t i = 0; i < count; i++)
        out[i] = base + (int64_t)i * slope + (a.list ? a.list[i] * factor : 0) + (b.list ? b.list[i] : 0);
}

static bool clamp(int64_t *restrict out, const int64_t *positions, int64_t wrap, int64_t last, size_t count) {
    int64_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t position = positions[i] + (positions[i] < 0 ? wrap : 0);
        out[i] = clamp_i64(position, 0, last);
        moved |= out[i] ^ position;
    }
    return moved;
}

#if defined(__AVX512F__)
enum { REGISTER_BYTES = 64 };
#elif defined(__AVX2__)
enum { REGISTER_BYTES = 32 };
#else
enum { REGISTER_BYTES = 16 };
#endif

#define TEXT_OF_(name) #name
#define TEXT_OF(name) TEXT_OF_(name)
#if defined(__aarch64__)
#define NAME "neon" /* which every such processor has, so it is the baseline */
#else
#define NAME TEXT_OF(KILN_ISA)
#endif

const cpu_loops FOR_THIS_ISA(cpu_loops) = {.name = NAME,
                                           .register_bytes = REGISTER_BYTES,
                                           .apply = FOR_THIS_ISA(apply_loops),
                                           .apply_float16 = FOR_THIS_ISA(float16_loops),
                                           .find_elementary = FOR_THIS_ISA(elementary_find),
                                           .cast = FOR_THIS_ISA(cast),
                                           .draw = FOR_THIS_ISA(draw),
                                           .fold_along = FOR_THIS_ISA(fold_along),
                                           .fold_lanes = FOR_THIS_ISA(fold_lanes),
                                           .search_across = FOR_THIS_ISA(search_across),
                                           .sum_float16 = FOR_THIS_ISA(sum_float16),
                                           .sum_products = FOR_THIS_ISA(sum_products),
                                           .sum_scaled_squares = FOR_THIS_ISA(sum_scaled_squares),
                                           .scan = FOR_THIS_ISA(scan),
                                           .fold_into = FOR_THIS_ISA(fold_into),
                                           .fill = fill,
                                           .load = load,
                                           .store = store,
                                           .store_where = store_where,
                                           .load_lines = load_lines,
                                           .store_lines = store_lines,
                                           .fold_lines = FOR_THIS_ISA(fold_lines),
                                           .transpose = transpose,
                                           .scale = scale,
                                           .clamp = clamp,
                                           .sort_32 = &FOR_THIS_ISA(sort_loops_32),
                                           .sort_64 = &FOR_THIS_ISA(sort_loops_64),
                                           .attention = &FOR_THIS_ISA(attention_loops),
                                           .conv = &FOR_THIS_ISA(conv_loop),
                                           .quantized = &FOR_THIS_ISA(quantized_loop),
                                           .product_float32 = &FOR_THIS_ISA(product_loop_float32),
                                           .product_float64 = &FOR_THIS_ISA(product_loop_float64),
                                           .sparse_float32 = &FOR_THIS_ISA(sparse_loops_float32),
                                           .sparse_float64 = &FOR_THIS_ISA(sparse_loops_float64)};
