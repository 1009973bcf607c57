/* Matrix products: their values, and that only what is asked for is computed. */
#include "support.h"

static kn_array *times(kn_array *a, kn_array *b) { return kn_matmul(s, a, b, NULL); }

/* Small whole numbers, so that every order of summing gives the same. */
static kn_array *matrices(kn_dtype dtype, int ndim, const int64_t *shape) {
    kn_array *x = kn_astype(s, random_array(KN_INT8, ndim, shape, -2, 2), dtype);
    assert_ok(kn_eval(1, &x));
    return x;
}

static kn_array *whole(kn_array *x) {
    assert_ok(kn_eval(1, &x));
    return x;
}

static void assert_is_product(kn_array *product, kn_array *a, kn_array *b) {
    const int ndim = kn_array_ndim(a);
    const int64_t m = kn_array_shape(a)[ndim - 2], k = kn_array_shape(a)[ndim - 1],
                  n = kn_array_shape(b)[kn_array_ndim(b) - 1];
    const int64_t batch = kn_array_size(a) / (m * k), b_batch = kn_array_size(b) / (k * n);
    const double *left = doubles_of(a), *right = doubles_of(b);
    double *expected = scratch((size_t)(batch * m * n) * sizeof *expected);
    for (int64_t row = 0; row < batch * m; row++)
        for (int64_t i = 0; i < k; i++)
            for (int64_t j = 0; j < n; j++)
                expected[row * n + j] += left[row * k + i] * right[(row / m % b_batch * k + i) * n + j];
    assert_doubles(product, 0, batch * m * n, expected);
}

static void assert_product(kn_array *a, kn_array *b) { assert_is_product(times(a, b), a, b); }

TEST(every_type_multiplies) {
    const kn_dtype types[] = {KN_FLOAT32,   KN_INT32,      KN_BFLOAT16, KN_FLOAT64, KN_FLOAT16,
                              KN_COMPLEX64, KN_COMPLEX128, KN_INT8,     KN_INT64};
    for (int i = 0; i < case_count(COUNT_OF(types), COUNT_OF(types), 3) && i < COUNT_OF(types); i++) {
        describe_case("%s", kn_dtype_name(types[i]));
        assert_product(matrices(types[i], KN_INTS(2, 19, 23)), matrices(types[i], KN_INTS(2, 23, 17)));
    }
    assert_values(times(array_of(KN_BOOL, KN_INTS(2, 2), VALUES(1, 1, 0, 0)), VECTOR(KN_BOOL, 1, 1)), 1, 0);
    assert_dtype(times(VECTOR(KN_INT16, 1), VECTOR(KN_FLOAT16, 1)), KN_FLOAT32);
}

TEST(factors_may_lie_in_any_way) {
    kn_array *a = matrices(KN_FLOAT32, KN_INTS(3, 20, 20)), *b = matrices(KN_FLOAT32, KN_INTS(20, 20));
    const char *const forms[] = {
        "x", "matrix_transpose(x)", "x[..., 2:12, 3:13]", "x[..., ::2, ::2]", "x[..., ::-1, :]", "x + 1"};
    for (int i = 0; i < case_count(COUNT_OF(forms), COUNT_OF(forms), 3) && i < COUNT_OF(forms); i++) {
        describe_case("%s", forms[i]);
        kn_array *x = a, *left = KN_FORMULA(s, forms[i], x);
        x = b;
        assert_product(left, KN_FORMULA(s, forms[i], x));
    }
    assert_product(KN_FORMULA(s, "a[:, :1]", a), b);
    assert_product(kn_broadcast_to(s, a, KN_INTS(2, 3, 20, 20)), a);
}

TEST(threads_share_one_product_by_rows_or_by_columns) {
    static const int64_t shapes[][3] = {{333, 211, 35}, {35, 211, 333}, {1001, 600, 1}, {1, 600, 1001}};
    for (int i = 0; i < case_count(16, 16, 1) && i < 4 * COUNT_OF(shapes); i++) {
        const int64_t m = shapes[i / 4][0], k = shapes[i / 4][1], n = shapes[i / 4][2];
        describe_case("%d by %d by %d, layout %d", (int)m, (int)k, (int)n, i % 4);
        assert_product(i & 1 ? kn_matrix_transpose(s, matrices(KN_FLOAT32, KN_INTS(k, m)))
                             : matrices(KN_FLOAT32, KN_INTS(3, m, k)),
                       i & 2 ? kn_matrix_transpose(s, matrices(KN_FLOAT32, KN_INTS(n, k)))
                             : matrices(KN_FLOAT32, KN_INTS(k, n)));
    }
}

TEST(narrow_factors_are_widened_as_they_are_read) {
    static const kn_dtype types[] = {KN_BFLOAT16, KN_INT8,          KN_FLOAT16,
                                     KN_UINT8,    KN_FLOAT8_E4M3FN, KN_FLOAT8_E5M2};
    static const int64_t row_counts[] = {1, 3, 53};
    for (int i = 0; i < case_count(6, 6, 1) && i < COUNT_OF(types); i++) {
        kn_array *weights = matrices(types[i], KN_INTS(333, 333));
        for (int variant = 0; variant < case_count(6, 6, 1); variant++) {
            describe_case("%s, variant %d", kn_dtype_name(types[i]), variant);
            kn_array *x = matrices(KN_FLOAT32, KN_INTS(row_counts[variant / 2 % 3], 333));
            kn_array *w = variant % 2 ? kn_matrix_transpose(s, weights) : weights;
            assert_ok(kn_reset_peak(NULL));
            const kn_stats before = stats_now();
            whole(times(x, w));
            if (runs_on_host() && !getenv("KILN_CPU_LOOPS"))
                assert_true(RISE(before, peak_bytes) < (uint64_t)kn_array_size(w) * sizeof(float));
            assert_product(x, w), assert_product(w, kn_matrix_transpose(s, x));
        }
    }
}

TEST(a_result_of_few_columns_takes_no_wide_copy) {
    static const int64_t shapes[][3] = {{1, 5000, 4}, {300, 300, 7}, {3000, 20, 2}};
    for (int i = 0; i < case_count(3, 3, 1) && i < COUNT_OF(shapes); i++) {
        kn_array *a = whole(matrices(KN_BFLOAT16, KN_INTS(shapes[i][0], shapes[i][1]))),
                 *b = whole(matrices(KN_INT8, KN_INTS(shapes[i][1], shapes[i][2])));
        assert_ok(kn_reset_peak(NULL));
        const kn_stats before = stats_now();
        whole(times(a, b));
        if (runs_on_host() && !getenv("KILN_CPU_LOOPS"))
            assert_true(RISE(before, peak_bytes) < (uint64_t)(kn_array_size(a) + kn_array_size(b)) * 2);
        assert_product(a, b);
    }
}

/* Of the left factor, the right and the result. */
static const kn_dtype mixtures[][3] = {{KN_FLOAT8_E4M3FN, KN_FLOAT8_E4M3FN, KN_BFLOAT16},
                                       {KN_INT8, KN_INT8, KN_INT32},
                                       {KN_BFLOAT16, KN_BFLOAT16, KN_FLOAT32},
                                       {KN_FLOAT16, KN_FLOAT16, KN_FLOAT32},
                                       {KN_FLOAT8_E4M3FN, KN_FLOAT8_E5M2, KN_FLOAT32},
                                       {KN_FLOAT8_E5M2, KN_FLOAT8_E4M3FN, KN_FLOAT16},
                                       {KN_FLOAT8_E5M2, KN_FLOAT8_E5M2, KN_BFLOAT16},
                                       {KN_FLOAT8_E4M3FN, KN_FLOAT8_E4M3FN, KN_FLOAT8_E4M3FN},
                                       {KN_BFLOAT16, KN_FLOAT8_E4M3FN, KN_BFLOAT16},
                                       {KN_BFLOAT16, KN_FLOAT16, KN_FLOAT16},
                                       {KN_INT8, KN_INT8, KN_FLOAT32},
                                       {KN_BOOL, KN_BFLOAT16, KN_FLOAT32},
                                       {KN_INT8, KN_INT16, KN_INT64},
                                       {KN_FLOAT32, KN_FLOAT32, KN_BFLOAT16},
                                       {KN_FLOAT16, KN_FLOAT16, KN_FLOAT64}};

TEST(the_result_may_have_another_type) {
    /* From `a` and `b`, which a GPU's 8-bit kernels take as they are. */
    static const char *const forms[][2] = {{"a[0]", "matrix_transpose(b[0])"},
                                           {"a[0, :, 1:36]", "b[0, 3:38, 1:20]"},
                                           {"a", "matrix_transpose(b)"},
                                           {"a", "b[1]"},
                                           {"matrix_transpose(b[0])", "b[2, :, 16:]"},
                                           {"a[1, :5]", "b[0]"},
                                           {"a[0, :, 3:35]", "matrix_transpose(b[0, :, 1:33])"},
                                           {"broadcast_to(a[0], (3, 40, 48))", "b"},
                                           {"a[0, :1]", "b[0]"}};
    for (int i = 0; i < case_count(99, 99, 3) && i < COUNT_OF(mixtures); i++) {
        kn_array *a = matrices(mixtures[i][0], KN_INTS(3, 40, 48)),
                 *b = matrices(mixtures[i][1], KN_INTS(3, 48, 48));
        for (int j = 0; j < case_count(99, 99, 2) && j < COUNT_OF(forms); j++) {
            describe_case("mixture %d, %s @ %s", i, forms[j][0], forms[j][1]);
            kn_array *left = KN_FORMULA(s, forms[j][0], a, b), *right = KN_FORMULA(s, forms[j][1], a, b);
            kn_array *product = kn_matmul_as(s, left, right, mixtures[i][2], NULL);
            assert_dtype(product, mixtures[i][2]);
            assert_is_product(product, left, right);
        }
    }
}

TEST(a_result_type_has_its_own_range) {
    kn_array *bytes = kn_full(s, NULL, KN_INT8, KN_INTS(32, 32), kn_int(s, -128));
    assert_values(KN_FORMULA(s, "min(matmul(bytes, bytes, dtype=int32))", bytes), 1 << 19);
    assert_values(KN_FORMULA(s, "matmul(bytes, bytes, dtype=int32)[3, 4]", bytes), 1 << 19);
    assert_values(kn_matmul_as(s, VECTOR(KN_UINT8, 200, 200), VECTOR(KN_INT8, -100, -1), KN_INT32, NULL),
                  -20200);
    kn_array *large = kn_full(s, NULL, KN_FLOAT8_E4M3FN, KN_INTS(32, 32), kn_int(s, 256));
    assert_values(KN_FORMULA(s, "min(matmul(large, large, dtype=bfloat16))", large), 1 << 21);
    assert_values(KN_FORMULA(s, "all(isnan(large @ large))", large), 1);
    assert_fails(kn_matmul_as(s, large, large, KN_INT32, NULL), KN_ERROR_TYPE, "cannot be given as int32");
    assert_fails(kn_matmul_as(s, large, large, (kn_dtype)99, NULL), KN_ERROR_TYPE,
                 "99 is not an element type");
}

TEST(a_result_type_widens_no_factor_in_memory) {
    if (!runs_on("cuda") && (!runs_on_host() || getenv("KILN_CPU_LOOPS")))
        skip_because("its library has no narrow types");
    for (int i = 0; i < 4; i++) {
        if (!runs_on("cuda") && is_integer(mixtures[i][2])) continue; /* no library of the CPU's takes it */
        describe_case("mixture %d", i);
        kn_array *a = matrices(mixtures[i][0], KN_INTS(32, 4096)),
                 *b = matrices(mixtures[i][1], KN_INTS(64, 4096));
        kn_array *right = kn_matrix_transpose(s, b);
        assert_ok(kn_reset_peak(NULL));
        const kn_stats before = stats_now();
        kn_array *product = whole(kn_matmul_as(s, a, right, mixtures[i][2], NULL));
        /* A GPU before sm_89 converts 8-bit floats. */
        if (!runs_on("cuda") || !is_float8(mixtures[i][0]))
            assert_true(RISE(before, peak_bytes) < (uint64_t)kn_array_size(a));
        assert_is_product(product, a, right);
    }
}

TEST(vectors_and_empty_axes) {
    kn_array *v = VECTOR(KN_FLOAT32, 1, 2, 3), *m = counting(KN_FLOAT32, KN_INTS(3, 2));
    assert_no_dimensions(times(v, v));
    assert_values(times(v, v), 14);
    assert_shape(times(v, m), 2);
    assert_values(times(v, m), 16, 22);
    assert_values(times(kn_matrix_transpose(s, m), v), 16, 22);
    assert_values(times(counting(KN_FLOAT32, KN_INTS(2, 0)), counting(KN_FLOAT32, KN_INTS(0, 3))), 0, 0, 0, 0,
                  0, 0);
    assert_shape(times(counting(KN_FLOAT32, KN_INTS(0, 4, 3)), m), 0, 4, 2);
}

TEST(shapes_that_do_not_fit_are_named) {
    kn_array *m = counting(KN_FLOAT32, KN_INTS(3, 2));
    assert_fails(times(m, m), KN_ERROR_VALUE, "matmul: shapes (3, 2) and (3, 2) differ in their inner");
    assert_fails(times(m, kn_float(s, 2)), KN_ERROR_VALUE, "do not both have an axis");
    assert_fails(times(counting(KN_INT8, KN_INTS(2, 1, 1)), counting(KN_INT8, KN_INTS(3, 1, 1))),
                 KN_ERROR_VALUE, "do not broadcast");
}

TEST(a_part_of_a_product_is_that_part_of_the_whole) {
    const char *const parts[] = {"diagonal(p)",
                                 "p[1, 5:9, ::-3]",
                                 "p[2, 3, 4]",
                                 "sum(diagonal(p, 2), axis=-1)",
                                 "diagonal(abs(p * p - c))[::2]",
                                 "matrix_transpose(p)[None, :, 7]",
                                 "diagonal(moveaxis(p, 0, 2))[:4]",
                                 "reshape(p, [-1])[5::401]",
                                 "sum(p, axis=1)[1, 2]",
                                 "take(reshape(p, [-1]), arange(5) * 99)",
                                 "p[0, 0] + p[1, 1]",
                                 "matmul(p, p)[1, 2]",
                                 "matmul(p, c)[:, 3]",
                                 "(p - max(p, axis=2, keepdims=true))[1, :2]",
                                 "p / (1 + abs(diagonal(p)))[..., None] * 0 + p"};
    kn_array *a = matrices(KN_FLOAT32, KN_INTS(3, 40, 21)), *b = matrices(KN_FLOAT32, KN_INTS(21, 40));
    kn_array *c = matrices(KN_FLOAT32, KN_INTS(40)), *stored = whole(times(a, b));
    for (int i = 0; i < case_count(COUNT_OF(parts), COUNT_OF(parts), 3) && i < COUNT_OF(parts); i++) {
        describe_case("%s", parts[i]);
        kn_array *p = times(a, b), *part = whole(KN_FORMULA(s, parts[i], p, c));
        assert_same(p, stored);
        assert_same(part, KN_FORMULA(s, parts[i], p, c));
    }
}

TEST(parts_of_a_huge_product_take_no_memory) {
    const int64_t side = 200000;
    kn_array *row = kn_astype(s, KN_FORMULA(s, "reshape(arange(200000) % 7, [-1, 1])"), KN_FLOAT32);
    kn_array *a = whole(kn_add(s, row, counting(KN_FLOAT32, KN_INTS(64))));
    kn_array *p = times(a, kn_matrix_transpose(s, a));
    assert_ok(kn_reset_peak(NULL));
    const kn_stats before = stats_now();
    double squares[7] = {0}, trace = 0;
    for (int i = 0; i < 7; i++)
        for (int j = 0; j < 64; j++) squares[i] += (i + j) * (i + j);
    assert_values(KN_FORMULA(s, "p[199999, 2]", p), squares[2]);
    assert_values(KN_FORMULA(s, "(p + 1)[7:8, 14:22:7]", p), squares[0] + 1, squares[0] + 1);
    assert_values(KN_FORMULA(s, "p[arange(2), arange(2)]", p), squares[0], squares[1]);
    assert_values(KN_FORMULA(s, "q = p - min(p, axis=1, keepdims=true); max(q, axis=1)[7]", p), 6 * 2016);
    assert_values(KN_FORMULA(s, "matrix_power(p < 0, 2)[3, 4]", p), 0);
    const double *diagonal = doubles_of(kn_diagonal(s, p, 0));
    for (int64_t i = 0; i < side; i++) assert_true(diagonal[i] == squares[i % 7]), trace += diagonal[i];
    assert_close(kn_sum(s, kn_diagonal(s, p, 0), NULL), 1e-6, trace);
    assert_true(RISE(before, peak_bytes) < 4 << 20);
}

TEST(an_empty_part_of_a_product_computes_nothing) {
    kn_array *a = matrices(KN_FLOAT32, KN_INTS(2, 17, 17));
    kn_array *none = KN_FORMULA(s, "((a @ a)[:, ::-1] + 1)[2:, :, 7:4:-2]", a);
    const kn_stats before = stats_now();
    assert_shape(whole(none), 0, 17, 2);
    assert_int_equal(RISE(before, launches), 0);
}

TEST(a_row_of_a_product_holds_that_rows_maximum) {
    kn_array *a = whole(KN_FORMULA(s, "sin(reshape(arange(15000), [300, 50]))"));
    assert_values(KN_FORMULA(s, "p = a @ a.T; any((p == max(p, axis=1, keepdims=true))[7])", a), 1);
    assert_values(KN_FORMULA(s, "p = a @ a.T; all(any((p == min(p, axis=0))[:, 9:30:7], axis=0))", a), 1);
}

static void lift_the_cap(void) { kn_set_memory_limit(NULL, SIZE_MAX); }

TEST(a_product_that_cannot_be_stored_can_be_reduced) {
    kn_array *a = whole(KN_FORMULA(s, "reshape(arange(20000.0) % 2000, [10, 2000])"));
    on_failure(lift_the_cap);
    assert_ok(kn_set_memory_limit(NULL, stats_now().live_bytes + (4 << 20)));
    assert_values(KN_FORMULA(s, "sum(max(a.T @ a, axis=1))", a), 10 * 1999 * 1999000.0);
    lift_the_cap();
}

TEST(so_can_one_whose_sums_are_too_long_to_fuse) {
    const kn_dtype types[] = {KN_FLOAT64, KN_INT32};
    on_failure(lift_the_cap);
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        kn_array *a =
            whole(kn_astype(s, KN_FORMULA(s, "reshape(arange(200000) % 2000, [100, 2000])"), types[i]));
        assert_ok(kn_set_memory_limit(NULL, stats_now().live_bytes + (8 << 20)));
        assert_values(KN_FORMULA(s, "sum(max(a.T @ a, axis=1))", a), 100 * 1999 * 1999000.0);
        lift_the_cap();
    }
}

TEST(a_product_that_is_needed_whole_is_computed_once) {
    kn_array *a = matrices(KN_FLOAT32, KN_INTS(64, 64)), *alone = times(a, a), *p = times(a, a);
    kn_stats before = stats_now();
    whole(alone);
    const uint64_t launches = RISE(before, launches);
    assert_int_equal(launches, 1);
    before = stats_now();
    assert_ok(kn_eval(KN_ARRAYS(kn_diagonal(s, p, 0), p)));
    assert_true(RISE(before, launches) <= 2);
    assert_same(kn_diagonal(s, p, 0), kn_diagonal(s, alone, 0));
}

TEST(bias_and_relu_are_right_whether_folded_or_not) {
    kn_array *a = matrices(KN_FLOAT32, KN_INTS(33, 24)), *b = matrices(KN_FLOAT32, KN_INTS(24, 40)),
             *bias = matrices(KN_FLOAT32, KN_INTS(40));
    assert_ok(kn_assign(a, 0, NULL, KN_FORMULA(s, "where(arange(33)[:, None] == 5, nan, a)", a)));
    kn_array *p = times(whole(a), b), *layer = kn_maximum(s, kn_add(s, bias, p), kn_int(s, 0));
    const kn_stats before = stats_now();
    whole(layer);
    assert_true(RISE(before, launches) <= 2);
    assert_same(layer, kn_maximum(s, kn_add(s, whole(p), bias), kn_int(s, 0)));
}

TEST(a_long_loop_of_products_keeps_memory_flat) {
    kn_array *turn = kn_roll(s, kn_eye(s, NULL, KN_FLOAT32, 32, 32, 0), KN_INTS(1), KN_ITEMS(int64_t, 0)),
             *x = kn_retain(counting(KN_FLOAT32, KN_INTS(8, 32)));
    kn_scope *step = kn_scope_new();
    assert_ok(kn_reset_peak(NULL));
    const kn_stats before = stats_now();
    for (int i = 0; i < 320; i++, kn_scope_clear(step)) kn_set(&x, kn_matmul(step, x, turn, NULL));
    assert_same(x, counting(KN_FLOAT32, KN_INTS(8, 32)));
    assert_true(RISE(before, peak_bytes) < 16 << 10);
    kn_scope_free(step), kn_release(x);
}

TEST(one_element_is_kept_without_a_buffer) {
    kn_array *total = kn_sum(s, counting(KN_INT64, KN_INTS(100)), NULL);
    kn_array *x = counting(KN_INT64, KN_INTS(3));
    const kn_stats before = stats_now();
    assert_values(total, 4950);
    assert_values(total, 4950);
    assert_int_equal(RISE(before, launches), 1);
    assert_true(stats_now().live_bytes <= before.live_bytes);
    assert_values(kn_add(s, x, total), 4950, 4951, 4952);
}
