/* Products of two sparse matrices, and triangular systems. What they should give is worked out densely, on
 * the CPU. */
#include "support.h"

static kn_device *cpu(void) {
    kn_device *device = NULL;
    assert_ok(kn_device_open("cpu", &device));
    return device;
}

static kn_array *on_cpu(kn_array *x) { return kn_to_device(s, x, cpu()); }
static kn_array *dense(kn_sparse *matrix) {
    return kn_sparse_to_dense(s, kn_sparse_to_device(s, matrix, cpu()));
}
static kn_sparse *sparse(kn_array *x) {
    return kn_sparse_to_device(s, kn_sparse_from_dense(s, on_cpu(x)), NULL);
}
#define MATRIX(rows, columns, ...) sparse(array_of(KN_FLOAT64, KN_INTS(rows, columns), VALUES(__VA_ARGS__)))

/* On the CPU: whole numbers from -3 to 3, of which about this share are kept. */
static kn_array *thinned(kn_dtype dtype, double share, int ndim, const int64_t *shape) {
    kn_array *x = on_cpu(random_array(KN_INT8, ndim, shape, -3, 3)),
             *luck = on_cpu(random_array(KN_FLOAT32, ndim, shape, 0, 1));
    if (dtype >= KN_COMPLEX64) x = KN_FORMULA(s, "x + 1j * flip(x)", x);
    return kn_astype(s, kn_multiply(s, x, kn_less(s, luck, kn_float(s, share))), dtype);
}

/* On OpenCL the host does the work, and another type would only compile more conversions. */
static bool is_worth_trying(kn_dtype dtype) { return !runs_on("opencl") || dtype == KN_FLOAT64; }

static void check_product(kn_array *a, kn_array *b) {
    kn_sparse *product = kn_spgemm(s, sparse(a), sparse(b));
    assert_same(dense(product), kn_matmul(s, a, b, NULL));
    const double *rows = doubles_of(kn_sparse_row_indices(s, product)),
                 *columns = doubles_of(kn_sparse_column_indices(s, product));
    for (int64_t i = 1; i < kn_sparse_entry_count(product); i++)
        assert_true(rows[i - 1] < rows[i] || (rows[i - 1] == rows[i] && columns[i - 1] < columns[i]));
}

TEST(products_of_every_type_and_many_shapes) {
    for (kn_dtype t = KN_BOOL; t <= KN_COMPLEX128; t++) {
        describe_case("%s", kn_dtype_name(t));
        if (is_worth_trying(t))
            check_product(thinned(t, 0.3, KN_INTS(13, 7)), thinned(t, 0.3, KN_INTS(7, 70)));
    }
    static const int64_t sizes[][3] = {{1, 1, 1}, {400, 300, 200}, {3, 2, 300000}, {50, 1, 50}};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        describe_case("sizes %d", i);
        check_product(thinned(KN_FLOAT64, i == 1 ? 0.1 : 1, 2, sizes[i]),
                      thinned(KN_FLOAT64, i == 1 ? 0.1 : 1, 2, sizes[i] + 1));
    }
    check_product(thinned(KN_FLOAT64, 0.2, KN_INTS(2, 1, 5, 6)), thinned(KN_FLOAT64, 0.2, KN_INTS(3, 6, 4)));
    check_product(thinned(KN_FLOAT64, 0.5, KN_INTS(5, 6)), thinned(KN_FLOAT64, 0.002, KN_INTS(2, 6, 4000)));
}

TEST(a_product_stores_just_where_entries_meet) {
    assert_values(kn_sparse_values(s, kn_spgemm(s, MATRIX(1, 2, 1, 1), MATRIX(2, 2, 1, 0, -1, 0))), 0);
    kn_sparse *products[] = {kn_spgemm(s, MATRIX(1, 2, 1, 0), MATRIX(2, 1, 0, 1)),
                             kn_spgemm(s, MATRIX(1, 2, 0, 0), MATRIX(2, 1, 1, 1))};
    for (int i = 0; i < COUNT_OF(products); i++) assert_values(kn_sparse_row_starts(s, products[i]), 0, 0);
}

TEST(a_product_with_more_columns_than_memory) {
    kn_array *rows = on_cpu(VECTOR(KN_INT64, 0, 0, 1)), *columns = on_cpu(VECTOR(KN_INT64, 7, 1e12, 1e12));
    kn_sparse *wide = kn_sparse_from_coo(s, 2, 2000000000000, rows, columns, kn_float(s, 1), NULL);
    kn_sparse *product = kn_spgemm(s, MATRIX(1, 2, 2, 3), kn_sparse_to_device(s, wide, NULL));
    assert_values(kn_sparse_column_indices(s, product), 7, 1e12);
    assert_values(kn_sparse_values(s, product), 2, 5);
}

static kn_sparse *ones(int64_t rows, int64_t columns) {
    return sparse(kn_ones(s, cpu(), KN_FLOAT32, KN_INTS(rows, columns)));
}

TEST(a_product_too_large_is_refused_before_allocating) {
    kn_sparse *column = ones(46341, 1), *row = ones(1, 46341);
    const kn_stats before = stats_now();
    assert_ok(kn_set_memory_limit(NULL, (size_t)30 << 30));
    kn_sparse *product = kn_spgemm(s, column, row);
    assert_ok(kn_set_memory_limit(NULL, SIZE_MAX));
    assert_fails(kn_sparse_values(s, product), KN_ERROR_MEMORY, "the product has 2147488281 entries");
    assert_true(RISE(before, allocated_bytes) < 16 << 20);
}

TEST(a_solve_with_a_unit_diagonal_is_lazy) {
    if (runs_on("opencl")) skip_because("the host solves, which waits");
    kn_sparse *matrix = MATRIX(2, 2, 2, 5, 1, 4);
    kn_array *b = kn_negative(s, VECTOR(KN_FLOAT64, 12, 8));
    const kn_stats before = stats_now();
    kn_array *x = kn_sparse_solve_triangular(s, matrix, b, KN_TRIANGLE(.unit_diagonal = true));
    assert_int_equal(RISE(before, launches), 0);
    assert_values(x, -12, 4);
}

TEST(small_triangular_systems) {
    kn_sparse *matrix = MATRIX(2, 2, 2, 5, 1, 4);
    kn_array *b = VECTOR(KN_FLOAT64, 12, 8);
    const kn_stats before = stats_now();
    assert_values(kn_sparse_solve_triangular(s, matrix, b, NULL), 6, 0.5);
    assert_int_equal(RISE(before, host_fallbacks), runs_on("opencl"));
    assert_values(kn_sparse_solve_triangular(s, matrix, b, KN_TRIANGLE(.upper = true)), 1, 2);
    kn_sparse *singular = MATRIX(2, 2, 2, 0, 1, 0);
    assert_values(kn_sparse_solve_triangular(s, singular, b, KN_TRIANGLE(.unit_diagonal = true)), 12, -4);
    assert_fails(kn_sparse_solve_triangular(s, singular, b, NULL), KN_ERROR_LINALG, "singular: row 1");
    /* This NaN has every bit set, as an unknown that is not solved yet has on CUDA. */
    b = kn_from_host(s, NULL, KN_FLOAT64, KN_INTS(2), KN_ITEMS(int64_t, -1, 0));
    assert_values(kn_sparse_solve_triangular(s, singular, b, KN_TRIANGLE(.unit_diagonal = true)), NAN, NAN);
    assert_shape(kn_sparse_solve_triangular(s, matrix, counting(KN_FLOAT64, KN_INTS(2, 0)), NULL), 2, 0);
}

static void check_solve(kn_array *a, kn_array *b, bool upper, double tolerance) {
    const int64_t n = kn_array_shape(a)[kn_array_ndim(a) - 1];
    a = kn_where(s, kn_eye(s, cpu(), KN_BOOL, n, n, 0), kn_int(s, 40), a);
    kn_array *x = on_cpu(
        kn_sparse_solve_triangular(s, sparse(a), kn_to_device(s, b, NULL), KN_TRIANGLE(.upper = upper)));
    assert_dtype(x, kn_array_dtype(a) < KN_FLOAT16 ? KN_FLOAT64 : kn_array_dtype(a));
    a = upper ? kn_triu(s, a, 0) : kn_tril(s, a, 0);
    assert_close(KN_FORMULA(s, "max(abs(astype(a, complex128) @ x - b))", a, x, b), tolerance, 0);
}

TEST(triangular_systems_of_every_type_and_many_shapes) {
    for (kn_dtype t = KN_UINT64; t <= KN_COMPLEX128; t++) {
        const kn_dtype dtype = t == KN_UINT64 ? KN_INT32 : t;
        describe_case("%s", kn_dtype_name(dtype));
        if (is_worth_trying(dtype))
            check_solve(thinned(dtype, 0.3, KN_INTS(50, 50)), thinned(dtype, 1, KN_INTS(50, 3)), t % 2,
                        t == KN_FLOAT16 || t == KN_BFLOAT16 ? 0.03 : 1e-5);
    }
    static const int64_t widths[] = {1, 2, 7, 32, 75};
    for (int i = 0; i < 2 * COUNT_OF(widths); i++) {
        describe_case("k = %d, upper: %d", (int)widths[i / 2], i % 2);
        check_solve(thinned(KN_FLOAT64, 0.4, KN_INTS(201, 201)),
                    thinned(KN_FLOAT64, 1, KN_INTS(201, widths[i / 2])), i % 2, 1e-12);
    }
    check_solve(thinned(KN_FLOAT64, 0.5, KN_INTS(2, 1, 9, 9)), thinned(KN_FLOAT64, 1, KN_INTS(3, 9, 2)),
                false, 1e-12);
}

TEST(operands_that_do_not_fit) {
    kn_sparse *row = MATRIX(1, 2, 1, 1), *square = MATRIX(1, 1, 1);
    assert_fails(dense(kn_spgemm(s, row, row)), KN_ERROR_VALUE,
                 "spgemm: shapes (1, 2) and (1, 2) do not fit");
    assert_fails(dense(kn_spgemm(s, row, NULL)), KN_ERROR_VALUE, "NULL");
    kn_sparse *two = kn_sparse_with_values(s, square, counting(KN_FLOAT64, KN_INTS(2, 1)));
    assert_fails(kn_sparse_solve_triangular(s, two, counting(KN_FLOAT64, KN_INTS(3, 1, 1)), NULL),
                 KN_ERROR_VALUE, "do not broadcast");
    assert_fails(kn_sparse_solve_triangular(s, row, VECTOR(KN_FLOAT64, 1), NULL), KN_ERROR_VALUE,
                 "not square");
    assert_fails(kn_sparse_solve_triangular(s, square, VECTOR(KN_FLOAT64, 1, 2), NULL), KN_ERROR_VALUE,
                 "shape (2,) does not fit");
    assert_fails(kn_sparse_solve_triangular(s, square, kn_float(s, 1), NULL), KN_ERROR_VALUE,
                 "shape () does not fit");
    if (runs_on("cpu")) return;
    kn_sparse *elsewhere = kn_sparse_to_device(s, square, cpu());
    assert_fails(dense(kn_spgemm(s, square, elsewhere)), KN_ERROR_VALUE, "cpu");
    assert_fails(kn_sparse_solve_triangular(s, elsewhere, VECTOR(KN_FLOAT64, 1), NULL), KN_ERROR_VALUE,
                 "cpu");
}
