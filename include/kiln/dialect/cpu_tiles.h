/* Tiles and products on a CPU. A product is row-major, with its parts one after another. */
#ifndef KILN_DIALECT_CPU_TILES_H
#define KILN_DIALECT_CPU_TILES_H

/* Keeps gcc from warning of aliasing in a branch that is for another element type. */
KN_INLINE void *kn_untyped(void *at) { return at; }
#define KN_UNTYPED(POINTER, at) kn_untyped(at)

#define KN_TILE_ALIGNMENT(tile) 64
#define KN_PLACE(tile, name, row, column, access)                                                           \
    (kn_checked ? KN_CHECK(place, name, kn_data_##tile, kn_rows_##tile, kn_columns_##tile, row, column,     \
                           KN_IS_PRODUCT(tile) ? KN_UNWATCHED : kn_access_through(&kn_feed_##tile, access)) \
                : KN_ROW_MAJOR_PLACE(tile, row, column))
#define KN_REACHES(name, address) (!kn_checked || KN_CHECK(reaches, name, address))

/* A staged tile needs no barriers, but on a GPU it keeps nothing from one turn to the next. */
typedef struct {
    const int64_t *turn; /* of its pipeline, if it has one */
    int64_t loaded_in;
} kn_feed;
KN_INLINE kn_access kn_access_through(kn_feed *feed, kn_access access) {
    if (!feed->turn) return access;
    if (access == KN_ANY_WRITES) feed->loaded_in = *feed->turn;
    return feed->loaded_in == *feed->turn ? KN_UNWATCHED : KN_READS_STALE;
}
#define KN_OPEN_PIPELINE(pipeline) int64_t kn_turn_of_##pipeline __attribute__((unused)) = 0;
#define KN_WITHOUT_FEED(tile) kn_feed kn_feed_##tile __attribute__((unused)) = {NULL, 0}
#define KN_WITH_FEED(tile, pipeline) \
    kn_feed kn_feed_##tile __attribute__((unused)) = {&kn_turn_of_##pipeline, -1}
#define KN_BEFORE_LOADS(pipeline) kn_turn_of_##pipeline++
#define KN_AFTER_LOADS (void)0

#define KN_LOADS_QUICKLY(tile)                                                                          \
    (!kn_checked && KN_ARE_ALIKE(*kn_array_start, *kn_data_##tile) &&                                   \
     kn_copy_rows_in((char *)kn_data_##tile, sizeof *kn_data_##tile, kn_rows_##tile, kn_columns_##tile, \
                     (const char *)kn_array_start, kn_box, kn_top, kn_left))
KN_INLINE bool kn_copy_rows_in(char *tile, int64_t size, int rows, int columns, const char *from,
                               kn_layout box, int64_t top, int64_t left) {
    if (box.column_stride != 1 || left < 0 || left >= box.columns) return false;
    const size_t pitch = (size_t)(columns * size), length = (size_t)((box.columns - left) * size);
    for (int64_t row = top; row < top + rows; row++, tile += pitch) {
        if (row < 0 || row >= box.rows) {
            memset(tile, 0, pitch);
            continue;
        }
        const char *source = from + kn_layout_offset(box, row, left) * size;
        /* A row is too short for the hardware to fetch ahead. */
        for (size_t line = 0; line < pitch; line += 64)
            __builtin_prefetch(source + 8 * box.row_stride * size + line, 0, 2);
        if (length >= pitch) memcpy(tile, source, pitch);
        else memset((char *)memcpy(tile, source, length) + length, 0, pitch - length);
    }
    return true;
}

#define KN_HELD_OF(rows, columns, parts) ((rows) * (columns) * (parts))
#define KN_PINNED(sum) sum
#define KN_FOR_PRODUCT(product, row, column)                                                                 \
    KN_FOR_PLANE(column, kn_own_row, kn_columns_##product, kn_parts_##product *kn_rows_##product, true)      \
    for (int row = kn_own_row % kn_rows_##product, kn_part = kn_own_row / kn_rows_##product,                 \
             kn_held = kn_own_row * kn_columns_##product + column, KN_LOOPS_OVER_SUMS(product), kn_once = 1; \
         (void)row, (void)kn_part, (void)kn_held, kn_once; kn_once = 0)

#define KN_ROWS_HELD(rows) (rows)
#define KN_OWN_ROW(vector) KN_ELEMENT(vector, kn_own_row, 0, KN_UNWATCHED)
#define KN_FOR_HELD_ROWS(vector, row, for_each_copy)                  \
    KN_FOR_PLANE(kn_own_row, kn_only_line, kn_rows_##vector, 1, true) \
    for (int row = kn_own_row, KN_LOOPS_OVER_ROWS(vector), kn_once = 1; (void)row, kn_once; kn_once = 0)

/* For what is a thread loop on a GPU, so that the checked mode sees if it lies in another. */
#define KN_AS_THREAD_LOOP() \
    KN_FOR_THREADS(kn_none, 0) {}

/* Along each row in 8 lanes, and then across the rows, so that both vectorise. */
#define KN_FOLD_HELD_ROWS(vector, op, product)                                                           \
    KN_AS_THREAD_LOOP()                                                                                  \
    kn_value_##vector kn_of_lane[8][kn_rows_##product];                                                  \
    for (int kn_r = 0; kn_r < kn_rows_##product; kn_r++) {                                               \
        const kn_value_##product *kn_terms = kn_data_##product + (ptrdiff_t)kn_r * kn_columns_##product; \
        kn_value_##vector kn_lanes[8];                                                                   \
        for (int kn_j = 0; kn_j < 8; kn_j++) kn_lanes[kn_j] = (kn_value_##vector)kn_terms[kn_j];         \
        for (int kn_c = 8; kn_c < kn_columns_##product; kn_c += 8)                                       \
            _Pragma("GCC unroll 1") for (int kn_j = 0; kn_j < 8; kn_j++) kn_lanes[kn_j] =                \
                (kn_value_##vector)op(kn_lanes[kn_j], (kn_value_##vector)kn_terms[kn_c + kn_j]);         \
        for (int kn_j = 0; kn_j < 8; kn_j++) kn_of_lane[kn_j][kn_r] = kn_lanes[kn_j];                    \
    }                                                                                                    \
    for (int kn_j = 0; kn_j < 8; kn_j++)                                                                 \
        for (int kn_r = 0; kn_r < kn_rows_##product; kn_r++)                                             \
            kn_data_##vector[kn_r] = (kn_value_##vector)op(kn_data_##vector[kn_r], kn_of_lane[kn_j][kn_r]);

#define KN_MULTIPLY_ADD_SUMS(product, a, a_flip, b, b_flip)                                                  \
    KN_AS_THREAD_LOOP()                                                                                      \
    kn_value_##b kn_rounded[KN_IS_PRODUCT(a) ? kn_rows_##a * kn_columns_##a : 1];                            \
    for (int kn_i = 0; KN_IS_PRODUCT(a) && kn_i < kn_rows_##a * kn_columns_##a; kn_i++) {                    \
        kn_element_##b kn_narrow;                                                                            \
        KN_WRITE_AS(kn_kind_##b, kn_value_##b, &kn_narrow,                                                   \
                    KN_READ_AS(kn_kind_##a, kn_value_##a, kn_data_##a + kn_i));                              \
        kn_rounded[kn_i] = KN_READ_AS(kn_kind_##b, kn_value_##b, &kn_narrow);                                \
    }                                                                                                        \
    for (ptrdiff_t kn_first = 0; kn_first < KN_HEIGHT(b, b_flip); kn_first += kn_depth) {                    \
        kn_value_##product *kn_sums =                                                                        \
            kn_data_##product + kn_first / kn_depth * kn_rows_##product * kn_columns_##product;              \
        if (!kn_checked && (int)kn_kind_##product == KN_KIND_float &&                                        \
            (KN_IS_NARROW(kn_kind_##b) || (int)kn_kind_##b == KN_KIND_float) &&                              \
            (kn_parts_##product == 1 || (a_flip) + (b_flip) == 0))                                           \
            kn_this->multiply_add(kn_kind_##b + (a_flip)*KN_LEFT_IS_TRANSPOSED +                             \
                                      (b_flip)*KN_RIGHT_IS_TRANSPOSED + KN_IS_PRODUCT(a) * KN_LEFT_IS_FLOAT, \
                                  kn_rows_##product, kn_columns_##product, kn_depth,                         \
                                  KN_IS_PRODUCT(a) ? (void *)kn_rounded : (void *)(kn_data_##a + kn_first),  \
                                  kn_columns_##a, kn_data_##b + kn_first * kn_columns_##b,                   \
                                  (float *)(void *)kn_sums);                                                 \
        else                                                                                                 \
            for (ptrdiff_t kn_k = kn_first; kn_k < kn_first + kn_depth; kn_k++)                              \
                KN_ADD_OUTER_PRODUCT(product, a, a_flip, b, b_flip)                                          \
    }
#define KN_ADD_OUTER_PRODUCT(product, a, a_flip, b, b_flip)                                                \
    {                                                                                                      \
        kn_value_##product kn_right[kn_columns_##product];                                                 \
        for (int kn_c = 0; kn_c < kn_columns_##product; kn_c++)                                            \
            kn_right[kn_c] = (kn_value_##product)KN_FACTOR_AT(b, b_flip, kn_k, kn_c);                      \
        for (ptrdiff_t kn_r = 0; kn_r < kn_rows_##product; kn_r++) {                                       \
            const kn_value_##product kn_x = KN_IS_PRODUCT(a)                                               \
                                                ? (kn_value_##product)kn_rounded[kn_r * kn_depth + kn_k]   \
                                                : (kn_value_##product)KN_FACTOR_AT(a, a_flip, kn_r, kn_k); \
            for (int kn_c = 0; kn_c < kn_columns_##product; kn_c++)                                        \
                kn_sums[kn_r * kn_columns_##product + kn_c] += kn_x * kn_right[kn_c];                      \
        }                                                                                                  \
    }

#endif
