/* Tiles, products and accumulators of the kernel dialect. Included by kernel.h, which documents them.
 *
 * Each is a family of constants beside its elements, all named after it, so every size and type is known when
 * the kernel is compiled. A device decides where an element lies (KN_PLACE) and which thread holds a sum. */
#ifndef KILN_DIALECT_TILES_H
#define KILN_DIALECT_TILES_H

/* The kinds that code tells apart, by type name; and the type that an element is read as. */
/* clang-format off */
enum {
    KN_KIND_kn_float16 = 0, KN_KIND_kn_bfloat16 = 1, KN_KIND_float = 2, KN_KIND_double = 3,
    KN_KIND_int32_t = 4, KN_KIND_uint32_t = 4, KN_KIND_int = 4, KN_KIND_int64_t = 5, KN_KIND_uint64_t = 5,
    KN_KIND_int8_t = 6, KN_KIND_uint8_t = 6, KN_KIND_int16_t = 6, KN_KIND_uint16_t = 6
};
typedef float kn_read_kn_float16, kn_read_kn_bfloat16, kn_read_float;
typedef int32_t kn_read_int32_t, kn_read_int; typedef uint32_t kn_read_uint32_t;
typedef int64_t kn_read_int64_t; typedef uint64_t kn_read_uint64_t;
typedef int8_t kn_read_int8_t; typedef uint8_t kn_read_uint8_t;
typedef int16_t kn_read_int16_t; typedef uint16_t kn_read_uint16_t;
#if KN_HAS_FLOAT64
typedef double kn_read_double;
#endif
/* clang-format on */

typedef struct {
    int64_t rows, columns, row_stride, column_stride;
} kn_layout;

KN_INLINE kn_layout kn_strided(int64_t rows, int64_t columns, int64_t row_stride, int64_t column_stride) {
    const kn_layout layout = {rows, columns, row_stride, column_stride};
    return layout;
}
KN_INLINE kn_layout kn_row_major(int64_t rows, int64_t columns) {
    return kn_strided(rows, columns, columns, 1);
}
KN_INLINE bool kn_layout_has(kn_layout layout, int64_t row, int64_t column) {
    return row >= 0 && row < layout.rows && column >= 0 && column < layout.columns;
}
KN_INLINE int64_t kn_layout_offset(kn_layout layout, int64_t row, int64_t column) {
    return row * layout.row_stride + column * layout.column_stride;
}

KN_INLINE uint16_t kn_narrow_bits(int kind, float x) {
    return kind == KN_KIND_kn_float16 ? kn_f16_bits_from_f32(x) : kn_bf16_bits_from_f32(x);
}
KN_INLINE float kn_widen_bits(int kind, uint16_t bits) {
    return kind == KN_KIND_kn_float16 ? kn_f32_from_f16_bits(bits) : kn_f32_from_bf16_bits(bits);
}

/* An element of a kind, whose values have type V, read and written where it lies. */
#define KN_IS_HALF(kind) ((int)(kind) <= (int)KN_KIND_kn_bfloat16)
#define KN_READ_AS(kind, V, POINTER, at)                                                           \
    (KN_IS_HALF(kind) ? (V)kn_widen_bits(kind, *(POINTER const uint16_t *)KN_UNTYPED(POINTER, at)) \
                      : *(POINTER const V *)KN_UNTYPED(POINTER, at))
#define KN_WRITE_AS(kind, V, POINTER, at, ...)                                                               \
    (KN_IS_HALF(kind)                                                                                        \
         ? (void)(*(POINTER uint16_t *)KN_UNTYPED(POINTER, at) = kn_narrow_bits(kind, (float)(__VA_ARGS__))) \
         : (void)(*(POINTER V *)KN_UNTYPED(POINTER, at) = (V)(__VA_ARGS__)))

#define KN_DECLARE_TILE(type, V, kind, name, rows, columns)                                 \
    enum { kn_kind_##name = kind, kn_rows_##name = (rows), kn_columns_##name = (columns) }; \
    typedef type kn_element_##name;                                                         \
    typedef V kn_value_##name __attribute__((unused));                                      \
    KN_SHARED kn_element_##name kn_data_##name[(rows) * (columns)]                          \
        __attribute__((unused, aligned(KN_TILE_ALIGNMENT(sizeof(type), rows, columns))))
#define KN_TILE(type, name, rows, columns) \
    KN_DECLARE_TILE(type, kn_read_##type, KN_KIND_##type, name, rows, columns)

#define KN_ELEMENT(tile, row, column, access) kn_data_##tile[KN_PLACE(tile, #tile, row, column, access)]
#define KN_VALUE_AT(tile, row, column, access) \
    KN_READ_AS(kn_kind_##tile, kn_value_##tile, KN_SHARED_POINTER, &KN_ELEMENT(tile, row, column, access))
#define KN_GET(tile, row, column) KN_VALUE_AT(tile, row, column, KN_READS)
#define KN_SET(tile, row, column, ...)                              \
    KN_WRITE_AS(kn_kind_##tile, kn_value_##tile, KN_SHARED_POINTER, \
                &KN_ELEMENT(tile, row, column, KN_WRITES), __VA_ARGS__)

#define KN_FOR_TILE(tile, row, column) KN_FOR_THREADS_2D(column, row, kn_columns_##tile, kn_rows_##tile)
#define KN_FILL(tile, ...) KN_FOR_TILE(tile, kn_r, kn_c) KN_SET(tile, kn_r, kn_c, __VA_ARGS__)

/* KN_CONVERT(to, from) assigns a variable or an element of any real type to one of any other. Like types keep
 * their bits, and a 16-bit float otherwise passes through a float. */
/* clang-format off */
#ifdef __cplusplus
extern "C++" {
template <class A, class B> struct kn_likeness { enum { holds = 0 }; };
template <class A> struct kn_likeness<A, A> { enum { holds = 1 }; };
template <class A, class B> KN_INLINE kn_likeness<A, B> kn_likeness_of(A, B) { return {}; }
template <class T> KN_INLINE T kn_number_of(T x) { return x; }
KN_INLINE float kn_number_of(kn_float16 x) { return kn_f32_from_f16(x); }
KN_INLINE float kn_number_of(kn_bfloat16 x) { return kn_f32_from_bf16(x); }
template <class T, class V> KN_INLINE void kn_set_number(T &to, V x) { to = (T)x; }
template <class V> KN_INLINE void kn_set_number(kn_float16 &to, V x) { to = kn_f16_from_f32((float)x); }
template <class V> KN_INLINE void kn_set_number(kn_bfloat16 &to, V x) { to = kn_bf16_from_f32((float)x); }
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
#define KN_NUMBER_OF(x) \
    KN_FOR_TYPE(kn_float16, x, kn_f32_from_f16(KN_FOR_TYPE(kn_float16, x, x, (kn_float16){0})), \
    KN_FOR_TYPE(kn_bfloat16, x, kn_f32_from_bf16(KN_FOR_TYPE(kn_bfloat16, x, x, (kn_bfloat16){0})), x))
#define KN_NUMBER_LIKE(to, x) \
    KN_FOR_TYPE(kn_float16, to, kn_f16_from_f32((float)(x)), \
    KN_FOR_TYPE(kn_bfloat16, to, kn_bf16_from_f32((float)(x)), (__typeof__((void)0, KN_NUMBER_OF(to)))(x)))
#define KN_CONVERT(to, from) ((to) = __builtin_choose_expr(KN_ARE_ALIKE(to, from), from, KN_NUMBER_LIKE(to, KN_NUMBER_OF(from))))
#endif
/* clang-format on */

/* Runs a statement for the corner of a box. */
#define KN_WITH_BOX(array, layout, row, column, ...)           \
    do {                                                       \
        KN_POINTER_LIKE(array) const kn_array_start = (array); \
        const kn_layout kn_box = (layout);                     \
        const int64_t kn_top = (row), kn_left = (column);      \
        __VA_ARGS__                                            \
    } while (0)
#define KN_BOX_ELEMENT (kn_array_start + kn_layout_offset(kn_box, kn_top + kn_r, kn_left + kn_c))
#define KN_BOX_HAS(name) \
    (kn_layout_has(kn_box, kn_top + kn_r, kn_left + kn_c) && KN_REACHES(name, KN_BOX_ELEMENT))

/* Each names the element once, which keeps the text that KN_CONVERT expands to short. */
#define KN_READ_BOX(to)                                                 \
    do {                                                                \
        KN_POINTER_LIKE(kn_array_start) const kn_from = KN_BOX_ELEMENT; \
        KN_CONVERT(to, *kn_from);                                       \
    } while (0)
#define KN_WRITE_BOX(from)                                            \
    do {                                                              \
        KN_POINTER_LIKE(kn_array_start) const kn_to = KN_BOX_ELEMENT; \
        KN_CONVERT(*kn_to, from);                                     \
    } while (0)

#define KN_LOAD(tile, array, layout, row, column)                                                           \
    KN_WITH_BOX(                                                                                            \
        array, layout, row, column,                                                                         \
        if (KN_ARE_ALIKE(*kn_array_start, *kn_data_##tile) &&                                               \
            KN_COPY_IN_QUICKLY(tile,                                                                        \
                               (KN_GLOBAL const kn_element_##tile *)(KN_GLOBAL const void *)kn_array_start, \
                               kn_box, kn_top, kn_left)) break;                                             \
        KN_FOR_TILE(tile, kn_r, kn_c) {                                                                     \
            kn_element_##tile kn_loaded = {0};                                                              \
            if (KN_BOX_HAS(#tile)) KN_READ_BOX(kn_loaded);                                                  \
            KN_ELEMENT(tile, kn_r, kn_c, KN_ANY_WRITES) = kn_loaded;                                        \
        })

#define KN_STORE(tile, array, layout, row, column)                                          \
    KN_WITH_BOX(                                                                            \
        array, layout, row, column, KN_FOR_TILE(tile, kn_r, kn_c) if (KN_BOX_HAS(#tile)) {  \
            const kn_element_##tile kn_stored = KN_ELEMENT(tile, kn_r, kn_c, KN_ANY_READS); \
            KN_WRITE_BOX(kn_stored);                                                        \
        })

/* Each row starts at a column of its own, so that threads read different banks. */
#define KN_REDUCE_TILE(out, op, tile, axis)                                                          \
    do {                                                                                             \
        enum {                                                                                       \
            kn_lines = (axis) ? (int)kn_rows_##tile : (int)kn_columns_##tile,                        \
            kn_length = kn_rows_##tile * kn_columns_##tile / kn_lines                                \
        };                                                                                           \
        KN_REQUIRE((int)kn_rows_##out *(int)kn_columns_##out == (int)kn_lines &&                     \
                       ((axis) ? (int)kn_columns_##out : (int)kn_rows_##out) == 1,                   \
                   the_result_must_have_the_other_axis_alone);                                       \
        KN_FOR_THREADS(kn_line, kn_lines) {                                                          \
            kn_value_##out kn_total = 0;                                                             \
            for (int kn_k = 0; kn_k < kn_length; kn_k++) {                                           \
                const kn_value_##out kn_term = (kn_value_##out)KN_GET(                               \
                    tile, (axis) ? kn_line : kn_k, (axis) ? (kn_line + kn_k) % kn_length : kn_line); \
                kn_total = kn_k ? (kn_value_##out)op(kn_total, kn_term) : kn_term;                   \
            }                                                                                        \
            KN_SET(out, (axis) ? kn_line : 0, (axis) ? 0 : kn_line, kn_total);                       \
        }                                                                                            \
    } while (0)

/* Products */

#define KN_DECLARE_PRODUCT(type, kind, name, rows, columns, parts) \
    enum {                                                         \
        kn_kind_##name = kind,                                     \
        kn_rows_##name = (rows),                                   \
        kn_columns_##name = (columns),                             \
        kn_parts_##name = (parts)                                  \
    };                                                             \
    typedef type kn_sum_##name;                                    \
    kn_sum_##name kn_data_##name[KN_HELD_OF(rows, columns, parts)] = {0}
#define KN_PRODUCT(type, name, rows, columns) KN_DECLARE_PRODUCT(type, KN_KIND_##type, name, rows, columns, 1)
#define KN_SPLIT_PRODUCT(type, name, rows, columns, parts) \
    KN_DECLARE_PRODUCT(type, KN_KIND_##type, name, rows, columns, parts)

#define KN_SUM(product) kn_data_##product[kn_held]
#define KN_PART kn_part

#define KN_MULTIPLY_ADD(product, a, b)                                                                      \
    do {                                                                                                    \
        enum { kn_depth = kn_columns_##a / kn_parts_##product };                                            \
        KN_REQUIRE((int)kn_rows_##a == (int)kn_rows_##product && (int)kn_columns_##a == (int)kn_rows_##b && \
                       (int)kn_columns_##b == (int)kn_columns_##product,                                    \
                   the_shapes_must_fit);                                                                    \
        KN_REQUIRE((int)kn_kind_##a == (int)kn_kind_##b, the_factors_must_have_one_type);                   \
        KN_REQUIRE(kn_columns_##a % kn_parts_##product == 0, the_parts_must_share_the_depth_evenly);        \
        KN_MULTIPLY_ADD_SUMS(product, a, b, kn_depth)                                                       \
    } while (0)

#define KN_STORE_PRODUCT(type, product, array, layout, row, column)                                    \
    KN_WITH_BOX(                                                                                       \
        array, layout, row, column,                                                                    \
        KN_REQUIRE(kn_parts_##product == 1, the_parts_must_meet_in_an_accumulator);                    \
        const bool kn_is_inside =                                                                      \
            !kn_checked && kn_top >= 0 && kn_left >= 0 &&                                              \
            kn_layout_has(kn_box, kn_top + kn_rows_##product - 1, kn_left + kn_columns_##product - 1); \
        KN_FOR_PRODUCT(product, kn_r, kn_c) if (kn_is_inside || KN_BOX_HAS(#product)) {                \
            type kn_stored;                                                                            \
            KN_CONVERT(kn_stored, KN_SUM(product));                                                    \
            KN_WRITE_BOX(kn_stored);                                                                   \
        })

/* Accumulators: a tile of sums, with the writers' slots one under another. No writers means atomic sums. */

#define KN_DECLARE_ACCUMULATOR(type, kind, name, tile, writers)                              \
    enum {                                                                                   \
        kn_writers_##name = (writers),                                                       \
        kn_height_##name = kn_rows_##tile,                                                   \
        kn_source_kind_##name = kn_kind_##tile                                               \
    };                                                                                       \
    typedef kn_value_##tile kn_source_##name __attribute__((unused));                        \
    KN_REQUIRE(!KN_IS_HALF(kind) && (int)(kind) <= (int)KN_KIND_int64_t,                     \
               sums_must_have_32_or_64_bits_in_##name);                                      \
    KN_DECLARE_TILE(type, type, kind, name, kn_rows_##tile *((writers) > 0 ? (writers) : 1), \
                    kn_columns_##tile);                                                      \
    KN_REOPEN(name)
#define KN_ACCUMULATOR(type, name, tile) KN_DECLARE_ACCUMULATOR(type, KN_KIND_##type, name, tile, 0)
#define KN_SLOTTED_ACCUMULATOR(type, name, tile, writers) \
    KN_DECLARE_ACCUMULATOR(type, KN_KIND_##type, name, tile, writers)

#define KN_REOPEN(sums)   \
    do {                  \
        KN_SYNC();        \
        KN_FILL(sums, 0); \
        KN_SYNC();        \
    } while (0)

#define KN_SINK(sums, row, column, ...)                                                                     \
    do {                                                                                                    \
        KN_REQUIRE(kn_writers_##sums == 0, a_slotted_accumulator_needs_KN_SINK_AS);                         \
        KN_SHARED_POINTER void *const kn_to = &KN_ELEMENT(sums, row, column, KN_ADDS);                      \
        const kn_element_##sums kn_term = (kn_element_##sums)(__VA_ARGS__);                                 \
        switch ((int)kn_kind_##sums) {                                                                      \
        case KN_KIND_float:                                                                                 \
            kn_shared_add_f32((KN_SHARED_POINTER float *)kn_to, (float)kn_term);                            \
            break;                                                                                          \
            KN_IF_WIDE_ATOMICS(case KN_KIND_double                                                          \
                               : kn_shared_add_f64((KN_SHARED_POINTER double *)kn_to, (double)kn_term);     \
                               break; case KN_KIND_int64_t                                                  \
                               : kn_shared_add_u64((KN_SHARED_POINTER uint64_t *)kn_to, (uint64_t)kn_term); \
                               break;)                                                                      \
        default: {                                                                                          \
            KN_REQUIRE(sizeof kn_term == 4 KN_IF_WIDE_ATOMICS(|| true), this_device_has_no_64_bit_atomics); \
            kn_shared_add_u32((KN_SHARED_POINTER uint32_t *)kn_to, (uint32_t)kn_term);                      \
        }                                                                                                   \
        }                                                                                                   \
    } while (0)

/* A row outside the tile must not land in another writer's slot, where a checked launch would miss it. */
#define KN_SLOT_ROW(sums, writer, row) \
    (kn_checked && ((row) < 0 || (row) >= kn_height_##sums) ? -1 : (writer)*kn_height_##sums + (row))
#define KN_SINK_AS(sums, writer, row, column, ...)                                       \
    do {                                                                                 \
        KN_REQUIRE(kn_writers_##sums > 0, an_atomic_accumulator_needs_KN_SINK);          \
        const int kn_row = (int)(row);                                                   \
        KN_ELEMENT(sums, KN_SLOT_ROW(sums, (int)(writer), kn_row), column, KN_WRITES) += \
            (kn_element_##sums)(__VA_ARGS__);                                            \
    } while (0)

#define KN_SOURCE(sums, row, column)                                                                      \
    KN_VALUE_AFTER(                                                                                       \
        KN_IS_HALF(kn_source_kind_##sums)                                                                 \
            ? (kn_source_##sums)kn_widen_bits(kn_source_kind_##sums,                                      \
                                              kn_narrow_bits(kn_source_kind_##sums, (float)kn_drained))   \
            : (kn_source_##sums)kn_drained,                                                               \
        const int kn_source_row = (int)(row);                                                             \
        const int kn_source_column = (int)(column); kn_element_##sums kn_drained = 0;                     \
        for (int kn_writer = 0; kn_writer < kn_rows_##sums / kn_height_##sums; kn_writer++) kn_drained += \
        KN_ELEMENT(sums, KN_SLOT_ROW(sums, kn_writer, kn_source_row), kn_source_column, KN_READS_SUM);)

#endif
