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

/* No macro, so that a constant made from it is worked out again for each device. */
enum { KN_SHARED_LIMIT = 256 * 1024 };

/* How a kernel touches an element of a tile. A whole-tile operation may do so from any thread. */
typedef enum kn_access {
    KN_READS = 0,
    KN_WRITES = 1,
    KN_ADDS = 2,
    KN_ANY_READS = 3,
    KN_ANY_WRITES = 4,
    KN_READS_SUM = 5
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
};

/* What the library gives a block. Compiled kernels know this layout, so fields are only appended. */
typedef struct kn_block {
    int64_t index[3], grid[3];
    int threads[3];
    void *shared;
    /* sums += a @ b, for factors of a float kind of at most 32 bits. Only a's rows have gaps. */
    void (*multiply_add)(int kind, int rows, int columns, int depth, const void *a, int a_stride,
                         const void *b, float *sums);
    kn_checker *checker;
    void (*note_depth)(const struct kn_block *); /* how the library learns the size of a kernel's frame */
} kn_block;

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

#define KN_CHECK(function, ...) (kn_this->checker->function(kn_this->checker, __VA_ARGS__))
#define KN_SYNC() (kn_checked ? kn_this->checker->sync(kn_this->checker) : (void)0)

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

#define KN_PRIVATE(type, name, n) type kn_slots_##name[n]
#define KN_SLOT(name, i)                                                                                    \
    kn_slots_##name[kn_checked                                                                              \
                        ? KN_CHECK(slot, #name, (int)(sizeof kn_slots_##name / sizeof *kn_slots_##name), i) \
                        : (i)]
#define KN_DYNAMIC_SHARED(type, name) type *const name = (type *)kn_this->shared

#define KN_SCRATCH(type, name) type name[1024]
#define KN_FOLD_BY_THREAD(type, parts, op, i, count, ...)                                        \
    for (int kn_first = 0; kn_first < count; kn_first += KN_THREADS)                             \
        for (int i = kn_first, kn_end = KN_MIN(count, kn_first + KN_THREADS); i < kn_end; i++) { \
            const type kn_term = (type)(__VA_ARGS__);                                            \
            parts[i - kn_first] = kn_first ? (type)op(parts[i - kn_first], kn_term) : kn_term;   \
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

/* Keeps gcc from warning of aliasing in a branch that is for another element type. */
KN_INLINE void *kn_untyped(void *at) { return at; }
#define KN_UNTYPED(POINTER, at) kn_untyped(at)

/* Tiles are row-major, and a product is its parts one after another. */
#define KN_TILE_ALIGNMENT(size, rows, columns) 64
#define KN_PLACE(tile, name, row, column, access)                                                        \
    (kn_checked                                                                                          \
         ? KN_CHECK(place, name, kn_data_##tile, kn_rows_##tile, kn_columns_##tile, row, column, access) \
         : (int)(row)*kn_columns_##tile + (int)(column))
#define KN_REACHES(name, address) (!kn_checked || KN_CHECK(reaches, name, address))

#define KN_COPY_IN_QUICKLY(tile, from, layout, row, column)                                      \
    (!kn_checked &&                                                                              \
     kn_copy_rows_in((char *)kn_data_##tile, sizeof *(from), kn_rows_##tile, kn_columns_##tile,  \
                     (const char *)(from), (layout).rows, (layout).columns, (layout).row_stride, \
                     (layout).column_stride, row, column))
KN_INLINE bool kn_copy_rows_in(char *tile, int size, int rows, int columns, const char *from, int64_t height,
                               int64_t width, int64_t row_stride, int64_t column_stride, int64_t row,
                               int64_t column) {
    if (column_stride != 1 || row < 0 || column < 0 || row + rows > height || column + columns > width)
        return false;
    for (int r = 0; r < rows; r++)
        memcpy(tile + r * columns * size, from + ((row + r) * row_stride + column) * size,
               (size_t)columns * (size_t)size);
    return true;
}

#define KN_HELD_OF(rows, columns, parts) ((rows) * (columns) * (parts))
#define KN_FOR_PRODUCT(product, row, column)                                                         \
    KN_FOR_PLANE(column, kn_line, kn_columns_##product, kn_parts_##product *kn_rows_##product, true) \
    for (int row = kn_line % kn_rows_##product, kn_part = kn_line / kn_rows_##product,               \
             kn_held = kn_line * kn_columns_##product + column, kn_once = 1;                         \
         (void)row, (void)kn_part, (void)kn_held, kn_once; kn_once = 0)

#define KN_MULTIPLY_ADD_SUMS(product, a, b, depth)                                                           \
    for (int kn_part = 0; kn_part < kn_parts_##product; kn_part++) {                                         \
        kn_sum_##product *kn_sums = kn_data_##product + kn_part * kn_rows_##a * kn_columns_##b;              \
        if (!kn_checked && (int)kn_kind_##product == KN_KIND_float && (int)kn_kind_##a <= KN_KIND_float)     \
            kn_this->multiply_add(kn_kind_##a, kn_rows_##a, kn_columns_##b, depth,                           \
                                  kn_data_##a + kn_part * depth, kn_columns_##a,                             \
                                  kn_data_##b + kn_part * depth * kn_columns_##b, (float *)(void *)kn_sums); \
        else                                                                                                 \
            for (int kn_r = 0; kn_r < kn_rows_##a; kn_r++)                                                   \
                for (int kn_k = kn_part * depth; kn_k < (kn_part + 1) * depth; kn_k++)                       \
                    for (int kn_c = 0; kn_c < kn_columns_##b; kn_c++)                                        \
                        kn_sums[kn_r * kn_columns_##b + kn_c] +=                                             \
                            (kn_sum_##product)KN_VALUE_AT(a, kn_r, kn_k, KN_ANY_READS) *                     \
                            (kn_sum_##product)KN_VALUE_AT(b, kn_k, kn_c, KN_ANY_READS);                      \
    }

#endif
