/* Tiles of the kernel dialect, and their loads and stores.
 *
 * A tile, a product or a vector is a family of constants beside its elements, all named after it, so every
 * size and type is known when the kernel is compiled. A device decides where an element lies (KN_PLACE), and
 * may have quicker ways to move a box. */
#ifndef KILN_DIALECT_TILES_H
#define KILN_DIALECT_TILES_H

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

enum { KN_HOME_SHARED, KN_HOME_STAGES, KN_HOME_REGISTERS };
#define KN_DESCRIBE(type, V, kind, name, rows, columns, parts, home)                         \
    enum {                                                                                   \
        kn_kind_##name = kind,                                                               \
        kn_rows_##name = (rows),                                                             \
        kn_columns_##name = (columns),                                                       \
        kn_parts_##name = (parts),                                                           \
        kn_home_##name = home                                                                \
    };                                                                                       \
    KN_REQUIRE((rows) > 0 && (columns) > 0, #name " needs at least one row and one column"); \
    typedef type kn_element_##name __attribute__((unused));                                  \
    typedef V kn_value_##name __attribute__((unused))
#define KN_SHARE(name, copies)                                                              \
    KN_SHARED kn_element_##name kn_data_##name[(copies)*kn_rows_##name * kn_columns_##name] \
        __attribute__((unused, aligned(KN_TILE_ALIGNMENT(name))))

#define KN_DECLARE_TILE(type, V, kind, name, rows, columns)             \
    KN_DESCRIBE(type, V, kind, name, rows, columns, 1, KN_HOME_SHARED); \
    KN_SHARE(name, 1);                                                  \
    KN_WITHOUT_FEED(name)
#define KN_TILE(type, name, rows, columns) \
    KN_DECLARE_TILE(type, kn_read_##type, KN_KIND_##type, name, rows, columns)

#define KN_PIPELINE(name, stages)         \
    enum { kn_stages_##name = (stages) }; \
    KN_OPEN_PIPELINE(name)                \
    KN_REQUIRE((stages) >= 1, #name " needs at least one stage")
#define KN_STAGED_TILE(type, name, rows, columns, pipeline)                                    \
    KN_DESCRIBE(type, kn_read_##type, KN_KIND_##type, name, rows, columns, 1, KN_HOME_STAGES); \
    KN_SHARE(name, KN_STAGES_KEPT(pipeline));                                                  \
    KN_WITH_FEED(name, pipeline)

#define KN_ELEMENT(tile, row, column, access) KN_DATA(tile)[KN_PLACE(tile, #tile, row, column, access)]
#define KN_VALUE_AT(tile, row, column, access) \
    KN_READ_AS(kn_kind_##tile, kn_value_##tile, &KN_ELEMENT(tile, row, column, access))
#define KN_GET(tile, row, column) KN_VALUE_AT(tile, row, column, KN_READS)
#define KN_SET_AT(tile, row, column, access, ...) \
    KN_WRITE_AS(kn_kind_##tile, kn_value_##tile, &KN_ELEMENT(tile, row, column, access), __VA_ARGS__)
#define KN_SET(tile, row, column, ...) KN_SET_AT(tile, row, column, KN_WRITES, __VA_ARGS__)

#define KN_FOR_TILE(tile, row, column) KN_FOR_THREADS_2D(column, row, kn_columns_##tile, kn_rows_##tile)
#define KN_FILL(tile, ...) KN_FOR_TILE(tile, kn_r, kn_c) KN_SET(tile, kn_r, kn_c, __VA_ARGS__)

/* Runs a statement for the corner of a box. */
#define KN_WITH_BOX(array, layout, row, column, ...)           \
    do {                                                       \
        KN_POINTER_LIKE(array) const kn_array_start = (array); \
        const kn_layout kn_box = (layout);                     \
        const int64_t kn_top = (row), kn_left = (column);      \
        __VA_ARGS__                                            \
    } while (0)
#define KN_BOX_ELEMENT(row) (kn_array_start + kn_layout_offset(kn_box, kn_top + (row), kn_left + kn_c))
#define KN_BOX_HAS(name, row) \
    (kn_layout_has(kn_box, kn_top + (row), kn_left + kn_c) && KN_REACHES(name, KN_BOX_ELEMENT(row)))

/* Each names the element once, which keeps the text that KN_CONVERT expands to short. */
#define KN_READ_BOX(tile, row, box_row)                                              \
    do {                                                                             \
        kn_element_##tile kn_loaded = {0};                                           \
        if (KN_BOX_HAS(#tile, box_row)) {                                            \
            KN_POINTER_LIKE(kn_array_start) const kn_from = KN_BOX_ELEMENT(box_row); \
            KN_CONVERT(kn_loaded, *kn_from);                                         \
        }                                                                            \
        KN_ELEMENT(tile, row, kn_c, KN_ANY_WRITES) = kn_loaded;                      \
    } while (0)
#define KN_WRITE_BOX(from)                                                  \
    do {                                                                    \
        KN_POINTER_LIKE(kn_array_start) const kn_to = KN_BOX_ELEMENT(kn_r); \
        KN_CONVERT(*kn_to, from);                                           \
    } while (0)

#define KN_LOAD(tile, array, layout, row, column) \
    KN_WITH_BOX(array, layout, row, column,       \
                if (!KN_LOADS_QUICKLY(tile)) KN_FOR_TILE(tile, kn_r, kn_c) KN_READ_BOX(tile, kn_r, kn_r);)

#define KN_LOAD_ROWS(tile, array, layout, row, source_row, column)                     \
    KN_WITH_BOX(                                                                       \
        array, layout, 0, column,                                                      \
        if (!KN_GATHERS_QUICKLY(tile, row, source_row)) KN_FOR_TILE(tile, row, kn_c) { \
            const int64_t kn_chosen = (source_row);                                    \
            KN_READ_BOX(tile, row, kn_chosen);                                         \
        })

#define KN_LOAD_EACH(tile, row, column, ...)                                        \
    do {                                                                            \
        if (KN_MAY_FILL(tile)) KN_FOR_TILE(tile, row, column) {                     \
                const kn_value_##tile kn_computed = (kn_value_##tile)(__VA_ARGS__); \
                KN_SET_AT(tile, row, column, KN_ANY_WRITES, kn_computed);           \
            }                                                                       \
    } while (0)

#define KN_STORE(tile, array, layout, row, column)                                               \
    KN_WITH_BOX(                                                                                 \
        array, layout, row, column, KN_FOR_TILE(tile, kn_r, kn_c) if (KN_BOX_HAS(#tile, kn_r)) { \
            const kn_element_##tile kn_stored = KN_ELEMENT(tile, kn_r, kn_c, KN_ANY_READS);      \
            KN_WRITE_BOX(kn_stored);                                                             \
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
                   #out " must have the other axis of " #tile " alone");                             \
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

#endif
