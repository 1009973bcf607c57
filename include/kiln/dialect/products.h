/* Products of the kernel dialect, and vectors with a value for each of their rows. A device decides which
 * thread holds which sum. */
#ifndef KILN_DIALECT_PRODUCTS_H
#define KILN_DIALECT_PRODUCTS_H

#define KN_HOLD(V, kind, name, rows, columns, parts, count)                        \
    KN_DESCRIBE(V, V, kind, name, rows, columns, parts, KN_HOME_REGISTERS);        \
    KN_REQUIRE(!KN_IS_NARROW(kind), #name " cannot hold floats of under 32 bits"); \
    kn_value_##name kn_data_##name[count] = {0};                                   \
    KN_WITHOUT_FEED(name)
#define KN_PRODUCT(type, name, rows, columns) \
    KN_HOLD(kn_read_##type, KN_KIND_##type, name, rows, columns, 1, KN_HELD_OF(rows, columns, 1))
#define KN_SPLIT_PRODUCT(type, name, rows, columns, parts) \
    KN_HOLD(kn_read_##type, KN_KIND_##type, name, rows, columns, parts, KN_HELD_OF(rows, columns, parts))

/* A loop declares these among its ints. Their types give its shape, and outside one their names are the
 * error. */
#define KN_LOOPS_OVER_ROWS(x) \
    (*kn_only_in_a_loop_over_rows)[kn_rows_##x * kn_parts_##x] __attribute__((unused))
#define KN_LOOPS_OVER_SUMS(x) \
    KN_LOOPS_OVER_ROWS(x), (*kn_only_in_KN_FOR_PRODUCT)[kn_parts_##x][kn_columns_##x] __attribute__((unused))
#define KN_LOOP_HAS_ROWS_OF(x) \
    (sizeof *kn_only_in_a_loop_over_rows == sizeof(int[kn_rows_##x * kn_parts_##x]))
#define KN_LOOP_HAS_SHAPE_OF(x)                                                        \
    (sizeof **kn_only_in_KN_FOR_PRODUCT == sizeof(int[kn_columns_##x]) &&              \
     sizeof *kn_only_in_KN_FOR_PRODUCT == sizeof(int[kn_parts_##x][kn_columns_##x]) && \
     KN_LOOP_HAS_ROWS_OF(x))
/* KN_REQUIRE as an expression, with a name for its message. */
#ifdef __cplusplus
#define KN_REQUIRING(condition, name) \
    (void)[] { KN_REQUIRE(condition, #name); }
#else
#define KN_REQUIRING(condition, name) (void)sizeof(struct { char name[(condition) ? 1 : -1]; })
#endif

#define KN_SUM(product)           \
    KN_PINNED(kn_data_##product[( \
        KN_REQUIRING(KN_LOOP_HAS_SHAPE_OF(product), product##_is_in_a_loop_over_another_shape), kn_held)])
#define KN_PART kn_part
#define KN_RESET(product) KN_FOR_PRODUCT(product, kn_r, kn_c) KN_SUM(product) = 0

/* KN_FACTOR(x) gives a name, and whether it is transposed. */
#define KN_TRANSPOSED(tile) (tile, 1)
#define KN_OPENED_FACTOR(tile, flip) , tile, flip
#define KN_FACTOR(x) KN_FACTOR_FROM(KN_OPENED_FACTOR x, x, 0, )
#define KN_FACTOR_FROM(...) KN_FACTOR_AFTER(__VA_ARGS__)
#define KN_FACTOR_AFTER(opened, tile, flip, ...) tile, flip

#define KN_IS_PRODUCT(x) ((int)kn_home_##x == (int)KN_HOME_REGISTERS)
#define KN_HEIGHT(x, flip) ((flip) ? (int)kn_columns_##x : (int)kn_rows_##x)
#define KN_WIDTH(x, flip) ((flip) ? (int)kn_rows_##x : (int)kn_columns_##x)
#define KN_FACTOR_AT(x, flip, row, column) \
    KN_VALUE_AT(x, (flip) ? column : row, (flip) ? row : column, KN_ANY_READS)

#define KN_MULTIPLY_ADD(product, a, b) KN_MULTIPLY_ADD_FROM(product, KN_FACTOR(a), KN_FACTOR(b))
#define KN_MULTIPLY_ADD_FROM(...) KN_MULTIPLY_ADD_FACTORS(__VA_ARGS__)
#define KN_MULTIPLY_ADD_FACTORS(product, a, a_flip, b, b_flip)                              \
    do {                                                                                    \
        enum { kn_depth = KN_WIDTH(a, a_flip) / kn_parts_##product };                       \
        KN_REQUIRE(KN_HEIGHT(a, a_flip) == (int)kn_rows_##product &&                        \
                       KN_WIDTH(a, a_flip) == KN_HEIGHT(b, b_flip) &&                       \
                       KN_WIDTH(b, b_flip) == (int)kn_columns_##product,                    \
                   "the shapes of " #a " and " #b " do not multiply to that of " #product); \
        KN_REQUIRE(KN_IS_PRODUCT(a) || (int)kn_kind_##a == (int)kn_kind_##b,                \
                   #a " and " #b " must have one type");                                    \
        KN_REQUIRE(!KN_IS_PRODUCT(a) || kn_parts_##a + kn_parts_##product == 2,             \
                   #a " is a product, so neither it nor " #product " may be split");        \
        KN_REQUIRE(KN_WIDTH(a, a_flip) % kn_parts_##product == 0,                           \
                   "the parts of " #product " must share the depth evenly");                \
        KN_MULTIPLY_ADD_SUMS(product, a, a_flip, b, b_flip)                                 \
    } while (0)

#define KN_STORE_PRODUCT(type, product, array, layout, row, column)                                    \
    KN_WITH_BOX(                                                                                       \
        array, layout, row, column,                                                                    \
        KN_REQUIRE(kn_parts_##product == 1, "the parts of " #product " must meet in an accumulator");  \
        if (KN_STORES_QUICKLY(type, product)) break;                                                   \
        const bool kn_is_inside =                                                                      \
            !kn_checked && kn_top >= 0 && kn_left >= 0 &&                                              \
            kn_layout_has(kn_box, kn_top + kn_rows_##product - 1, kn_left + kn_columns_##product - 1); \
        KN_FOR_PRODUCT(product, kn_r, kn_c) if (kn_is_inside || KN_BOX_HAS(#product, kn_r)) {          \
            const kn_value_##product kn_sum = KN_SUM(product);                                         \
            type kn_stored;                                                                            \
            KN_CONVERT(kn_stored, kn_sum);                                                             \
            KN_WRITE_BOX(kn_stored);                                                                   \
        })

/* Several threads may each keep a copy of a row's value, so all of them set it, and KN_ROW cannot be
 * assigned. */
#define KN_ROWS(type, name, rows, ...)                                             \
    KN_HOLD(kn_read_##type, KN_KIND_##type, name, rows, 1, 1, KN_ROWS_HELD(rows)); \
    KN_SET_ROWS(name, kn_r, __VA_ARGS__)
#define KN_ROW(vector)                                                                             \
    (KN_REQUIRING(KN_LOOP_HAS_ROWS_OF(vector), vector##_is_in_a_loop_over_another_number_of_rows), \
     (kn_value_##vector)KN_OWN_ROW(vector))
#define KN_FOR_ROWS(vector, row) KN_FOR_HELD_ROWS(vector, row, false)
#define KN_SET_ROWS(vector, row, ...) \
    KN_FOR_HELD_ROWS(vector, row, true) KN_OWN_ROW(vector) = (kn_value_##vector)(__VA_ARGS__)
#define KN_FOLD_ROWS(vector, op, product)                                            \
    do {                                                                             \
        KN_REQUIRE((int)kn_rows_##vector == (int)kn_rows_##product,                  \
                   #vector " and " #product " must have as many rows");              \
        KN_REQUIRE(kn_columns_##product % 8 == 0 && kn_parts_##product == 1,         \
                   #product " must have a multiple of 8 columns, and not be split"); \
        KN_FOLD_HELD_ROWS(vector, op, product)                                       \
    } while (0)

#endif
