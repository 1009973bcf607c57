/* What must hold whatever a driver's limits and its compiler's faults. CTest also runs this with PoCL's
 * blocks held to a few threads. */
#include "support_sparse.h"

TEST(a_reduction_within_another) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(3, 5)), *c = counting(KN_FLOAT32, KN_INTS(5, 5));
    assert_values(KN_FORMULA(s, "max(x - sum(c, axis=0), axis=1)", x, c), -50, -45, -40);
}

TEST(long_rows_are_sorted_stably) {
    enum { ROWS = 2, LENGTH = 5003, KEYS = 7 };
    kn_array *x = random_array(KN_INT32, KN_INTS(ROWS, LENGTH), 0, KEYS - 1), *positions = NULL;
    const double *keys = doubles_of(x);
    double *sorted = scratch(sizeof(double[ROWS][LENGTH])), *order = scratch(sizeof(double[ROWS][LENGTH]));
    int found = 0;
    for (int row = 0; row < ROWS; row++)
        for (int key = KEYS - 1; key >= 0; key--)
            for (int i = 0; i < LENGTH; i++)
                if (keys[row * LENGTH + i] == key) sorted[found] = key, order[found++] = i;
    assert_doubles(kn_top_k(s, x, LENGTH, 1, KN_TOP_K(.indices = &positions)), 0, found, sorted);
    assert_doubles(positions, 0, found, order);
}

TEST(bins_are_counted_and_weighed) {
    kn_array *x = VECTOR(KN_INT32, 2, 0, 2);
    assert_values(kn_bincount(s, x, NULL), 1, 0, 2);
    assert_values(kn_bincount(s, x, KN_BINCOUNT(.weights = VECTOR(KN_FLOAT32, 1, 2, 4))), 2, 0, 5);
}

TEST(a_sparse_product_spans_wide_rows) {
    enum { WIDTH = 256 };
    const graph g = graph_of(3, KN_INTS(3, 0));
    kn_sparse *ones = kn_sparse_with_values(s, g.matrix, VECTOR(KN_FLOAT32, 1, 1, 1));
    double expected[2 * WIDTH] = {0};
    for (int i = 0; i < WIDTH; i++) expected[i] = 3 * (i + WIDTH);
    assert_doubles(kn_spmm(s, ones, counting(KN_FLOAT32, KN_INTS(3, WIDTH)), NULL), 0, COUNT_OF(expected),
                   expected);
}

TEST(complex_numbers_are_summed) {
    assert_values(kn_sum(s, counting(KN_COMPLEX64, KN_INTS(400)), NULL), 79800);
}

TEST(a_widened_integer_keeps_its_sign) {
    assert_values(kn_abs(s, kn_astype(s, VECTOR(KN_INT32, -2, 0, 3), KN_INT64)), 2, 0, 3);
}

TEST(a_rounding_to_float16_is_kept) {
    assert_values(kn_astype(s, kn_astype(s, VECTOR(KN_FLOAT32, 1.0004, -2049), KN_FLOAT16), KN_FLOAT32), 1,
                  -2048);
}
