/* Which of a GPU's threads holds which sums of a product, and products without tensor cores. A kernel that
 * works along rows, or multiplies by a product, has KN_KEEPS_ROWS_WHOLE: no row then leaves a warp. */
#define KN_WARPS (KN_THREADS / 32)

/* `line` counts the rows that one thread has sums of. */
typedef struct {
    int part, row, column, line;
    bool exists;
} kn_sum_place;

#if KN_KEEPS_ROWS_WHOLE && !KN_HAS_TENSOR_CORES
/* Threads take whole rows in turn, since OpenCL has no cheap way to pass values among them. */
#define KN_LANES_OF_ROW 1
#define KN_ROWS_HELD(rows) (((rows) + KN_THREADS - 1) / KN_THREADS)
#define KN_HELD_OF(rows, columns, parts) (KN_ROWS_HELD((rows) * (parts)) * (columns))
#define KN_FROM_HOLDER(x, column) (x)
#define KN_FROM_NEIGHBOUR(x, apart) (x)

KN_INLINE int kn_held_at(int columns, int line, int column) { return line * columns + column; }

KN_INLINE kn_sum_place kn_place_of_sum(int rows, int columns, int parts, int held) {
    const int line = held / columns, row = line * KN_THREADS + KN_THREAD;
    const kn_sum_place place = {row / rows, row % rows, held % columns, line, row < rows * parts};
    return place;
}
#else
/* As tensor cores hold them, whether or not they are used. Each part is cut into strips of 16 rows, and a
 * strip into fragments of 8 columns, of which a thread has 4 sums. Warps take strips in turn, and if there
 * are warps to spare they may share a strip's fragments. */
#define KN_LANES_OF_ROW 4
#define KN_STRIPS_OF_PART(rows) (((rows) + 15) / 16)
#define KN_STRIPS(rows, parts) (KN_STRIPS_OF_PART(rows) * (parts))
#define KN_STRIPS_OF_WARP(rows, parts) ((KN_STRIPS(rows, parts) + KN_WARPS - 1) / KN_WARPS)
#define KN_WARPS_OF_STRIP(rows, parts) \
    (!KN_KEEPS_ROWS_WHOLE && KN_WARPS > KN_STRIPS(rows, parts) ? KN_WARPS / KN_STRIPS(rows, parts) : 1)
#define KN_FRAGMENTS_OF_WARP(rows, columns, parts) \
    (((columns) + 8 * KN_WARPS_OF_STRIP(rows, parts) - 1) / (8 * KN_WARPS_OF_STRIP(rows, parts)))
#define KN_ROWS_HELD(rows) (2 * KN_STRIPS_OF_WARP(rows, 1))
#define KN_HELD_OF(rows, columns, parts) \
    (4 * KN_STRIPS_OF_WARP(rows, parts) * KN_FRAGMENTS_OF_WARP(rows, columns, parts))
#define KN_FROM_HOLDER(x, column) __shfl_sync(~0U, x, (column) % 8 / 2, 4)
#define KN_FROM_NEIGHBOUR(x, apart) __shfl_xor_sync(~0U, x, apart)

/* The sum that has that column in one of the row's threads, where rows are whole. */
KN_INLINE int kn_held_at(int columns, int line, int column) {
    return (line / 2 * ((columns + 7) / 8) + column / 8) * 4 + line % 2 * 2 + column % 2;
}

/* The corner of the fragment that holds a warp's sums number `held`. */
KN_INLINE kn_sum_place kn_fragment_of(int rows, int columns, int parts, int warp, int held) {
    const int strips = KN_STRIPS(rows, parts), fragments = KN_FRAGMENTS_OF_WARP(rows, columns, parts);
    const bool shares = KN_WARPS_OF_STRIP(rows, parts) > 1;
    const int strip = shares ? warp % strips : held / 4 / fragments * KN_WARPS + warp;
    kn_sum_place f;
    f.part = parts == 1 ? 0 : strip / KN_STRIPS_OF_PART(rows);
    f.row = (strip - f.part * KN_STRIPS_OF_PART(rows)) * 16;
    f.column = ((shares ? warp / strips * fragments : 0) + held / 4 % fragments) * 8;
    f.line = held / 4 / fragments * 2;
    f.exists = (strips % KN_WARPS == 0 || strip < strips) && (!shares || f.column < columns);
    return f;
}

KN_INLINE kn_sum_place kn_place_of_sum(int rows, int columns, int parts, int held) {
    kn_sum_place f = kn_fragment_of(rows, columns, parts, KN_THREAD / 32, held);
    f.row += KN_THREAD % 32 / 4 + held % 4 / 2 * 8;
    f.column += KN_THREAD % 4 * 2 + held % 2;
    f.line += held % 4 / 2;
    f.exists &= (rows % 16 == 0 || f.row < rows) && (columns % 8 == 0 || f.column < columns);
    return f;
}
#endif

#define KN_HELD(x) ((int)(sizeof kn_data_##x / sizeof *kn_data_##x))
/* clang-format off */
/* The test is no loop's condition, since PoCL 3.1 takes a constant that such a loop assigns for every thread's. */
#define KN_AT_PLACE(place, is_wanted, ...) \
    for (int kn_once = 1; kn_once; kn_once = 0) for (const kn_sum_place kn_own = place; kn_once; kn_once = 0) \
    for (int __VA_ARGS__; kn_once; kn_once = 0) if (!kn_own.exists || !(is_wanted)) {} else

#define KN_FOR_PRODUCT(product, r, c) \
    KN_UNROLL for (int kn_held = KN_AWAIT_SUMS(product); kn_held < KN_HELD(product); kn_held++) \
    KN_AT_PLACE(kn_place_of_sum(kn_rows_##product, kn_columns_##product, kn_parts_##product, kn_held), true, \
                r = kn_own.row, c = kn_own.column, kn_part = kn_own.part, KN_LOOPS_OVER_SUMS(product))

#define KN_OWN_ROW(vector) kn_data_##vector[kn_own.line]
#define KN_FOR_HELD_ROWS(vector, r, for_each_copy) \
    KN_UNROLL for (int kn_line = 0; kn_line < KN_HELD(vector); kn_line++) \
    KN_AT_PLACE(kn_place_of_sum(kn_rows_##vector, 8, 1, kn_held_at(8, kn_line, 0)), for_each_copy || kn_own.column == 0, r = kn_own.row, KN_LOOPS_OVER_ROWS(vector))

#define KN_FOLD_HELD_ROWS(vector, op, product) \
    KN_UNROLL for (int kn_line = KN_AWAIT_SUMS(product); kn_line < KN_HELD(vector); kn_line++) { \
        kn_value_##vector kn_total = 0; \
        KN_UNROLL for (int kn_c = 0; kn_c < kn_columns_##product; kn_c++) { \
            if (kn_c % 8 >= 8 / KN_LANES_OF_ROW) continue; \
            const kn_value_##vector kn_term = kn_data_##product[kn_held_at(kn_columns_##product, kn_line, kn_c)]; \
            kn_total = kn_c ? op(kn_total, kn_term) : kn_term; \
        } \
        KN_UNROLL for (int kn_apart = 1; kn_apart < KN_LANES_OF_ROW; kn_apart *= 2) { \
            const kn_value_##vector kn_term = KN_FROM_NEIGHBOUR(kn_total, kn_apart); \
            kn_total = op(kn_total, kn_term); \
        } \
        kn_data_##vector[kn_line] = op(kn_data_##vector[kn_line], kn_total); \
    }

#define KN_ADD_TERM(product, x, y) { \
        const kn_value_##product kn_x = x, kn_y = y; \
        KN_SUM(product) = kn_kind_##product == KN_KIND_float ? (kn_value_##product)kn_fma_f32(kn_x, kn_y, KN_SUM(product)) \
                                                             : KN_SUM(product) + kn_x * kn_y; \
    }

/* The last loop must compile for a product too, which OpenCL does not let KN_FACTOR_AT point into. */
#define KN_MULTIPLY_ADD_SUMS(product, a, a_flip, b, b_flip) \
    if (KN_MULTIPLIES_QUICKLY(product, a, a_flip, b, b_flip)) break; \
    KN_MULTIPLY_BY_PRODUCT(product, a, b, b_flip) \
    for (int kn_turn = 0; !KN_IS_PRODUCT(a) && kn_turn < kn_depth; kn_turn++) KN_FOR_PRODUCT(product, kn_r, kn_c) { \
        const int kn_k = kn_part * kn_depth + kn_turn; \
        const kn_element_##a kn_element = KN_ELEMENT(a, (a_flip) ? kn_k : kn_r, (a_flip) ? kn_r : kn_k, KN_ANY_READS); \
        kn_value_##a kn_left; \
        KN_CONVERT(kn_left, kn_element); \
        KN_ADD_TERM(product, kn_left, KN_FACTOR_AT(b, b_flip, kn_k, kn_c)) \
    }

#if KN_KEEPS_ROWS_WHOLE
#define KN_MULTIPLY_BY_PRODUCT(product, a, b, b_flip) \
    if (KN_IS_PRODUCT(a)) { \
        kn_value_##b kn_rounded[KN_HELD_OF(kn_rows_##a, kn_columns_##a, 1)], kn_column[KN_ROWS_HELD(kn_rows_##product)]; \
        KN_UNROLL for (int kn_i = KN_AWAIT_SUMS(a); kn_i < KN_HELD_OF(kn_rows_##a, kn_columns_##a, 1); kn_i++) { \
            const kn_element_##a kn_sum = kn_data_##a[kn_i]; \
            kn_element_##b kn_narrowed; \
            KN_CONVERT(kn_narrowed, kn_sum); \
            KN_CONVERT(kn_rounded[kn_i], kn_narrowed); \
        } \
        KN_UNROLL for (int kn_k = 0; kn_k < kn_depth; kn_k++) { \
            KN_UNROLL for (int kn_line = 0; kn_line < KN_ROWS_HELD(kn_rows_##product); kn_line++) \
                kn_column[kn_line] = KN_FROM_HOLDER(kn_rounded[kn_held_at(kn_depth, kn_line, kn_k)], kn_k); \
            KN_FOR_PRODUCT(product, kn_r, kn_c) KN_ADD_TERM(product, kn_column[kn_own.line], KN_FACTOR_AT(b, b_flip, kn_k, kn_c)) \
        } \
    }
#else
#define KN_MULTIPLY_BY_PRODUCT(product, a, b, b_flip) \
    KN_REQUIRE(!KN_IS_PRODUCT(a), #a " is a product, and can be a factor only outside a #define");
#endif
/* clang-format on */
