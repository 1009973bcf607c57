/* The kernel dialect on a CPU, where one core runs one block and a thread loop is a plain loop. Included by
 * kernel.h, which documents the dialect. */
#ifndef KILN_DIALECT_CPU_H
#define KILN_DIALECT_CPU_H

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define KN_GLOBAL
#define KN_SHARED
#define KN_SHARED_POINTER
#define KN_UNROLL
#define KN_HAS_FLOAT64 1
#define KN_FIXED static const
#define KN_VALUE_AFTER(result, ...) __extension__({ __VA_ARGS__ result; })
#define KN_ASSERT(condition) assert(condition)
#define KN_LIBM_F32(name) name##f
#ifdef __cplusplus
#define KN_REQUIRE static_assert
#else
#define KN_REQUIRE __extension__ _Static_assert
#endif

/* No macro, so that a constant made from it is worked out again for each device. */
enum { KN_SHARED_LIMIT = 256 * 1024 };

/* How a kernel touches an element of a tile. A whole-tile operation may do so from any thread. */
typedef enum kn_access {
    KN_READS = 0,
    KN_WRITES = 1,
    KN_ADDS = 2,
    KN_ANY_READS = 3,
    KN_ANY_WRITES = 4,
    KN_READS_SUM = 5,
    KN_UNWATCHED = 6, /* needs no barrier */
    KN_READS_STALE = 7
} kn_access;

/* What a checked launch is told. */
typedef struct kn_checker kn_checker;
struct kn_checker {
    /* The index of a thread loop's turn. Turn `count` ends the loop. */
    int (*turn)(kn_checker *, int turn, int count, bool is_product);
    void (*sync)(kn_checker *);
    void (*atomic)(kn_checker *, bool is_float);
    /* The element's offset, or 0 if it is out of bounds. */
    int (*place)(kn_checker *, const char *name, const void *tile, int rows, int columns, int64_t row,
                 int64_t column, kn_access access);
    /* Whether the address lies in one of the launch's arrays. */
    bool (*reaches)(kn_checker *, const char *name, const void *address);
    /* The index of a private slot, or 0 if it is out of bounds. */
    int (*slot)(kn_checker *, const char *name, int count, int64_t index);
    int line; /* of the source, which is set before each call but `atomic` */
};

/* What the library gives a block. Compiled kernels know this layout, so fields are only appended. */
typedef struct kn_block {
    int64_t index[3], grid[3];
    int threads[3];
    void *shared;
    /* sums += a @ b, for factors of a float kind of at most 32 bits, to which the flags below may be added.
     * Only a's rows have gaps. */
    void (*multiply_add)(int kind, int rows, int columns, int depth, const void *a, int a_stride,
                         const void *b, float *sums);
    kn_checker *checker;
    void (*note_depth)(const struct kn_block *); /* how the library learns the size of a kernel's frame */
} kn_block;
enum { KN_LEFT_IS_TRANSPOSED = 1 << 8, KN_RIGHT_IS_TRANSPOSED = 1 << 9, KN_LEFT_IS_FLOAT = 1 << 10 };

/* An argument is an array's elements, or points to a value. */
typedef void kn_block_function(const kn_block *block, void *const *arguments);

/* A body is built twice, with `kn_checked` a constant. Functions learn of a checked launch from this. */
static __thread kn_checker *kn_checker_of_thread __attribute__((unused));

#define KN_BLOCK_X (kn_this->index[0])
#define KN_BLOCK_Y (kn_this->index[1])
#define KN_BLOCK_Z (kn_this->index[2])
#define KN_GRID_X (kn_this->grid[0])
#define KN_GRID_Y (kn_this->grid[1])
#define KN_GRID_Z (kn_this->grid[2])
#define KN_THREADS_X (kn_this->threads[0])
#define KN_THREADS_Y (kn_this->threads[1])
#define KN_THREADS_Z (kn_this->threads[2])
#define KN_THREADS (KN_THREADS_X * KN_THREADS_Y * KN_THREADS_Z)

KN_INLINE kn_checker *kn_at_line(kn_checker *checker, int line) {
    checker->line = line;
    return checker;
}
#define KN_CHECKER kn_at_line(kn_this->checker, __LINE__)
#define KN_CHECK(function, ...) (kn_this->checker->function(KN_CHECKER, __VA_ARGS__))
#define KN_SYNC() (kn_checked ? kn_this->checker->sync(KN_CHECKER) : (void)0)

#define KN_FOR_THREADS(i, n)                                                                               \
    for (int kn_count = (int)(n), kn_turn = 0, i;                                                          \
         i = kn_checked ? KN_CHECK(turn, kn_turn, kn_count, false) : kn_turn, (void)i, kn_turn < kn_count; \
         kn_turn++)

/* Unchecked, the inner loop runs along a row, so that it vectorises. Checked, it runs once, and counts the
 * turns that reach their end, so that a break shows. */
#define KN_FOR_PLANE(x, y, width, height, is_product)                                                       \
    for (int kn_width = (int)(width),                                                                       \
             kn_count = kn_width > 0 ? (int)(height) * (kn_checked ? kn_width : 1) : 0, kn_turn = 0,        \
             kn_ended = 0, kn_at, y;                                                                        \
         kn_at = kn_checked ? KN_CHECK(turn, kn_ended, kn_count, is_product) : kn_turn,                     \
             y = kn_checked && kn_count ? kn_at / kn_width : kn_at, (void)y, kn_turn < kn_count;            \
         kn_turn++)                                                                                         \
        for (int x = kn_checked ? kn_at % kn_width : 0, kn_end = kn_checked ? x + 1 : kn_width; x < kn_end; \
             x++, kn_ended += kn_checked)
#define KN_FOR_THREADS_2D(x, y, width, height) KN_FOR_PLANE(x, y, width, height, false)

#define KN_PRIVATE(type, name, n) \
    typedef type kn_slot_##name;  \
    kn_slot_##name kn_slots_##name[n]
#define KN_SLOT_COUNT(name) ((int)(sizeof kn_slots_##name / sizeof *kn_slots_##name))
#define KN_SLOT(name, i) kn_slots_##name[kn_checked ? KN_CHECK(slot, #name, KN_SLOT_COUNT(name), i) : (i)]
#define KN_WARP_EXCHANGE(name, i, lane, ...)                      \
    {                                                             \
        kn_slot_##name kn_before[KN_SLOT_COUNT(name)];            \
        memcpy(kn_before, kn_slots_##name, sizeof kn_before);     \
        KN_FOR_THREADS(i, KN_SLOT_COUNT(name)) {                  \
            const int kn_source = KN_TURN_OF_LANE(i, lane);       \
            if (kn_source >= KN_SLOT_COUNT(name)) continue;       \
            const kn_slot_##name kn_other = kn_before[kn_source]; \
            __VA_ARGS__                                           \
        }                                                         \
    }
#define KN_DYNAMIC_SHARED(type, name) type *const name = (type *)kn_this->shared

#define KN_SCRATCH(type, name) type name[1024]
#define KN_FOLD_BY_THREAD(type, parts, op, i, count, ...)                                        \
    for (int kn_first = 0; kn_first < count; kn_first += KN_THREADS)                             \
        for (int i = kn_first, kn_end = KN_MIN(count, kn_first + KN_THREADS); i < kn_end; i++) { \
            const type kn_term = (type)(__VA_ARGS__);                                            \
            parts[i - kn_first] = kn_first ? (type)op(parts[i - kn_first], kn_term) : kn_term;   \
        }

/* These have no branches or calls, so that loops over them vectorise. */
KN_INLINE float kn_max_f32(float a, float b) {
    return kn_f32_of_bits(kn_choose_bits((a > b) | (a != a), kn_bits_of_f32(a), kn_bits_of_f32(b)));
}
KN_INLINE float kn_fast_exp2_f32(float x) {
    const float shifted = x + 12582912.0F, r = x - (shifted - 12582912.0F); /* its low bits are x, rounded */
    const float upper = fmaf(fmaf(0.00132647238F, r, 0.00967151299F), r, 0.0555073358F);
    const float power = fmaf(fmaf(fmaf(upper, r, 0.240222424F), r, 0.693147004F), r, 1);
    const uint32_t bits = kn_bits_of_f32(power) + (kn_bits_of_f32(shifted) << 23);
    return kn_f32_of_bits(
        kn_choose_bits(x < -126, 0, kn_choose_bits(x < 128, bits, kn_bits_of_f32(x * HUGE_VALF))));
}

#define KN_NOTE_ATOMIC(is_float) \
    (kn_checker_of_thread ? kn_checker_of_thread->atomic(kn_checker_of_thread, is_float) : (void)0)
#define KN_DEFINE_PRIMITIVES(bits)                                                                        \
    typedef uint##bits##_t __attribute__((may_alias)) kn_word##bits;                                      \
    KN_INLINE kn_word##bits kn_atomic_peek##bits(kn_word##bits *at) {                                     \
        return __atomic_load_n(at, __ATOMIC_RELAXED);                                                     \
    }                                                                                                     \
    KN_INLINE kn_word##bits kn_atomic_sum##bits(kn_word##bits *at, kn_word##bits x) {                     \
        return __atomic_fetch_add(at, x, __ATOMIC_RELAXED);                                               \
    }                                                                                                     \
    KN_INLINE kn_word##bits kn_atomic_swap##bits(kn_word##bits *at, kn_word##bits old, kn_word##bits x) { \
        return __sync_val_compare_and_swap(at, old, x);                                                   \
    }                                                                                                     \
    KN_INLINE kn_word##bits kn_shared_peek##bits(const kn_word##bits *at) { return *at; }                 \
    KN_INLINE kn_word##bits kn_shared_sum##bits(kn_word##bits *at, kn_word##bits x) {                     \
        return (*at += x) - x;                                                                            \
    }                                                                                                     \
    KN_INLINE kn_word##bits kn_shared_swap##bits(kn_word##bits *at, kn_word##bits old, kn_word##bits x) { \
        const kn_word##bits found = *at;                                                                  \
        if (found == old) *at = x;                                                                        \
        return found;                                                                                     \
    }
KN_DEFINE_PRIMITIVES(32)
KN_DEFINE_PRIMITIVES(64)

#endif
