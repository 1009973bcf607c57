/* Building sparse matrices, taking them apart, and the edge cases of their products. */
#include "support_sparse.h"

#define INDICES(...) VECTOR(KN_INT32, __VA_ARGS__)
#define NOTHING(dtype) counting(dtype, KN_INTS(0))

static kn_array *reals(int64_t count, const double *values) {
    return array_of(KN_FLOAT64, KN_INTS(count), count, values);
}
#define REALS(...) reals(VALUES(__VA_ARGS__))

/* [[1, 2], [0, 3]] */
static kn_sparse *triangle(void) {
    return kn_sparse_from_csr(s, 2, 2, INDICES(0, 2, 3), INDICES(0, 1, 1), REALS(1, 2, 3), NULL);
}

TEST(entries_are_sorted_and_duplicates_added) {
    need_float64();
    kn_array *order = NULL, *inverse = NULL;
    kn_sparse *m = kn_sparse_from_csr(s, 1, 3, INDICES(0, 3), INDICES(2, 0, 2), REALS(1, 2, 4),
                                      KN_SPARSE(.order = &order, .inverse_order = &inverse));
    assert_int_equal(kn_sparse_entry_count(m), 2);
    assert_values(kn_sparse_to_dense(s, m), 2, 0, 5);
    assert_values(kn_spmv(s, m, REALS(1, 10, 100), NULL), 502);
    assert_values(order, 1, 0);
    assert_values(inverse, 1, 0, 1);
}

TEST(empty_rows_and_matrices_give_zeros) {
    kn_sparse *m = kn_sparse_from_coo(s, 5, 2, INDICES(3, 1), INDICES(0, 1), REALS(3, 5), NULL);
    assert_values(kn_spmv(s, m, REALS(1, 2), NULL), 0, 10, 0, 3, 0);
    assert_values(kn_sparse_row_starts(s, m), 0, 0, 1, 1, 2, 2);
    skip_slow_compiler();
    for (int rows = 0; rows <= 3; rows += 3)
        for (int columns = 0; columns <= 2; columns += 2) {
            describe_case("%d by %d", rows, columns);
            m = kn_sparse_from_coo(s, rows, columns, NOTHING(KN_INT64), NOTHING(KN_UINT8),
                                   NOTHING(KN_FLOAT32), NULL);
            kn_array *a = counting(KN_FLOAT32, KN_INTS(rows, 2)),
                     *b = counting(KN_FLOAT32, KN_INTS(columns, 2));
            const double zeros[6] = {0};
            assert_doubles(kn_spmv(s, m, counting(KN_FLOAT32, KN_INTS(columns)), NULL), 0, rows, zeros);
            assert_doubles(kn_spmv(s, kn_sparse_with_values(s, m, kn_int(s, 1)),
                                   counting(KN_INT8, KN_INTS(columns)), NULL),
                           0, rows, zeros);
            assert_doubles(kn_sparse_attention(s, m, a, b, b, NULL), 0, (int64_t)rows * 2, zeros);
            assert_doubles(kn_sparse_to_dense(s, kn_sparse_transpose(s, m)), 0, (int64_t)rows * columns,
                           zeros);
            assert_doubles(kn_sparse_diagonal(s, m, 0), 0, rows ? columns : 0, zeros);
            assert_shape(
                kn_sparse_values(s, kn_sparse_softmax(s, kn_sddmm(s, m, a, kn_matrix_transpose(s, b), NULL))),
                0);
            assert_int_equal(kn_sparse_row_count(kn_sparse_from_dense(s, kn_sparse_to_dense(s, m))), rows);
            kn_array *gradient = NULL;
            assert_ok(kn_sparse_attention_backward(s, m, a, b, b, a, NULL, &gradient, NULL, NULL));
            assert_doubles(gradient, 0, (int64_t)columns * 2, zeros);
        }
    assert_shape(kn_spmm(s, triangle(), counting(KN_FLOAT64, KN_INTS(2, 0)), NULL), 2, 0);
}

TEST(a_beta_of_zero_hides_a_nan) {
    kn_sparse *m = triangle(), *spoilt = kn_sparse_with_values(s, m, REALS(NAN, NAN, NAN));
    kn_array *ones = array_of(KN_FLOAT64, KN_INTS(2, 1), VALUES(1, 1)), *row = kn_matrix_transpose(s, ones);
    kn_array *const zeros[] = {kn_int(s, 0), array_of(KN_FLOAT64, 0, NULL, VALUES(0))};
    for (int i = 0; i < case_count(2, 4, 1) && i < 4; i++) {
        const kn_sparse_algorithm algorithm = i < 2 ? KN_SPARSE_DEFAULT : KN_SPARSE_VENDOR;
        if (algorithm == KN_SPARSE_VENDOR && !runs_on("cuda")) break;
        assert_values(
            kn_spmv(s, m, REALS(1, 1),
                    KN_SPMM(.beta = zeros[i % 2], .addend = REALS(NAN, NAN), .algorithm = algorithm)),
            3, 3);
        assert_values(
            kn_spmm(s, m, ones,
                    KN_SPMM(.beta = zeros[i % 2], .addend = kn_float(s, NAN), .algorithm = algorithm)),
            3, 3);
        assert_values(kn_sparse_values(s, kn_sddmm(s, spoilt, ones, row,
                                                   KN_SDDMM(.beta = zeros[i % 2], .algorithm = algorithm))),
                      1, 1, 1);
    }
}

TEST(alpha_and_beta_scale) {
    skip_slow_compiler();
    kn_sparse *m = triangle();
    assert_values(kn_spmv(s, m, REALS(1, 1),
                          KN_SPMM(.alpha = kn_int(s, 2), .beta = kn_float(s, -1), .addend = REALS(1, 2))),
                  5, 4);
    assert_values(
        kn_spmv(s, m, REALS(1, 1), KN_SPMM(.alpha = kn_sum(s, REALS(1, 2), NULL), .addend = kn_int(s, 1))),
        10, 10);
    assert_values(kn_spmv(s, m, REALS(1, 1), KN_SPMM(.alpha = kn_int(s, 0))), 0, 0);
    kn_array *a = counting(KN_FLOAT64, KN_INTS(2, 0)), *b = counting(KN_FLOAT64, KN_INTS(0, 2)),
             *square = counting(KN_FLOAT64, KN_INTS(2, 2));
    assert_values(kn_sparse_values(s, kn_sddmm(s, m, a, b, KN_SDDMM(.beta = kn_int(s, 2)))), 2, 4, 6);
    assert_values(kn_sparse_values(s, kn_sddmm(s, m, square, square,
                                               KN_SDDMM(.alpha = kn_int(s, 10), .beta = kn_int(s, 1)))),
                  21, 32, 113);
    assert_values(kn_sparse_attention(s, m, a, a, square, NULL), 1, 2, 2, 3);
    assert_values(kn_sparse_attention(s, m, square, square, square,
                                      KN_SPARSE_ATTENTION(.scale = kn_sum(s, REALS(0), NULL))),
                  1, 2, 2, 3);
}

TEST(every_format_gives_the_same_matrix) {
    skip_slow_compiler();
    kn_array *x = array_of(KN_FLOAT32, KN_INTS(3, 4), VALUES(0, 1, 0, 2, 0, 0, 0, 0, 3, 0, 4, 5)),
             *order = NULL;
    kn_sparse *m = kn_sparse_from_dense(s, x), *t = kn_sparse_transpose(s, m);
    assert_dtype(kn_sparse_row_indices(s, m), KN_INT32);
    assert_values(kn_sparse_row_indices(s, m), 0, 0, 2, 2, 2);
    assert_values(kn_sparse_column_indices(s, m), 1, 3, 0, 2, 3);
    assert_same(kn_sparse_to_dense(s, t), kn_matrix_transpose(s, x));
    kn_sparse *again = kn_sparse_from_csc(s, 3, 4, kn_sparse_row_starts(s, t), kn_sparse_column_indices(s, t),
                                          kn_sparse_values(s, t), KN_SPARSE(.order = &order));
    assert_same(kn_sparse_to_dense(s, again), x);
    assert_values(kn_take(s, kn_sparse_values(s, t), order, 0), 1, 2, 3, 4, 5);
    assert_values(kn_sparse_diagonal(s, m, 0), 0, 0, 4);
    assert_values(kn_sparse_diagonal(s, m, 1), 1, 0, 5);
    assert_values(kn_sparse_diagonal(s, m, -2), 3);
    assert_shape(kn_sparse_diagonal(s, m, INT64_MIN), 0);

    kn_array *batch = array_of(KN_INT8, KN_INTS(2, 2, 2), VALUES(1, 0, 0, 0, 0, 0, 2, 3));
    assert_shape(kn_sparse_values(s, m = kn_sparse_from_dense(s, batch)), 2, 3);
    assert_same(kn_sparse_to_dense(s, kn_sparse_transpose(s, m)), kn_matrix_transpose(s, batch));
}

TEST(every_type_multiplies_and_reduces) {
    skip_slow_compiler();
    const graph g = graph_of(2, KN_INTS(2, 0, 2));
    for (kn_dtype dtype = KN_INT8; dtype <= KN_COMPLEX128; dtype += runs_on("cpu") ? 1 : 6) {
        describe_case("%s", kn_dtype_name(dtype));
        kn_sparse *m = kn_sparse_with_values(s, g.matrix, VECTOR(dtype, 1, 2, 5, 3));
        kn_array *x = counting(dtype, KN_INTS(2, 2)), *y = kn_spmm(s, m, x, NULL);
        assert_dtype(y, dtype);
        assert_values(y, 4, 7, 0, 0, 6, 14);
        assert_values(kn_sparse_values(s, kn_sddmm(s, m, counting(dtype, KN_INTS(3, 2)), x, NULL)), 2, 3, 10,
                      19);
        assert_values(kn_sparse_reduce_rows(s, m, KN_SPARSE_SUM), 3, 0, 8);
        assert_values(kn_sparse_reduce_rows(s, m, KN_SPARSE_MEAN), 1.5, 0, 4);
        if (dtype < KN_COMPLEX64) assert_values(kn_sparse_reduce_rows(s, m, KN_SPARSE_MIN), 1, 0, 3);
    }
    assert_values(kn_spmv(s, g.matrix, VECTOR(KN_BOOL, 1, 1), NULL), 1, 0, 1);
    assert_values(kn_sparse_reduce_rows(s, g.matrix, KN_SPARSE_SUM), 2, 0, 2);
    kn_array *i = kn_multiply(s, REALS(1, 2), kn_complex(s, 0, 1));
    assert_values(kn_spmv(s, kn_sparse_with_values(s, g.matrix, kn_complex(s, 0, 1)), i, NULL), -3, 0, -3);
}

TEST(indices_have_64_bits_where_needed) {
    skip_slow_compiler();
    const int64_t columns = INT64_C(1) << 40;
    kn_sparse *m = kn_sparse_from_coo(s, 3, columns, INDICES(2, 0, 2), VECTOR(KN_UINT64, 0x1p39, 7, 1),
                                      REALS(1, 2, 4), NULL);
    assert_dtype(kn_sparse_row_starts(s, m), KN_INT64);
    assert_values(kn_sparse_column_indices(s, m), 7, 1, 0x1p39);
    kn_array *x = kn_broadcast_to(s, REALS(1, 10), KN_INTS(columns, 2)),
             *a = counting(KN_FLOAT64, KN_INTS(3, 2));
    assert_values(kn_spmm(s, m, x, NULL), 2, 20, 0, 0, 5, 50);
    assert_values(kn_sparse_values(s, kn_sddmm(s, m, a, kn_matrix_transpose(s, x), NULL)), 10, 54, 54);
    assert_values(kn_sparse_attention(s, m, a, x, x, NULL), 1, 10, 0, 0, 1, 10);
    assert_values(kn_sparse_reduce_rows(s, m, KN_SPARSE_MAX), 2, 0, 4);
}

TEST(one_full_row_among_short_ones) {
    skip_slow_compiler();
    const int64_t size = 200000;
    kn_array *at = counting(KN_INT32, KN_INTS(2 * size - 1));
    kn_sparse *m =
        kn_sparse_from_coo(s, size, size, KN_FORMULA(s, "maximum(at - 199999, 0)", at),
                           KN_FORMULA(s, "where(at < 200000, at, at - 199999)", at), kn_float(s, 1), NULL);
    for (int k = 1; k <= 8; k += 7) {
        kn_array *y = kn_spmm(s, m, kn_broadcast_to(s, REALS(1), KN_INTS(size, k)), NULL);
        assert_values(KN_FORMULA(s, "stack([min(y[0]), max(y[0]), min(y[1:]), max(y[1:])])", y), 200000,
                      200000, 1, 1);
    }
}

TEST(a_matrix_outlives_its_scope_and_its_indices) {
    kn_scope *own = kn_scope_new();
    kn_array *columns = INDICES(0, 1, 1);
    kn_sparse *kept = NULL;
    kn_sparse_set(&kept, kn_sparse_from_csr(own, 2, 2, INDICES(0, 2, 3), columns, REALS(1, 2, 3), NULL));
    kn_scope_free(own);
    assert_ok(kn_assign(columns, 0, NULL, kn_int(s, 99)));
    assert_ok(kn_assign(kn_sparse_column_indices(s, kept), 0, NULL, kn_int(s, 99)));
    assert_values(kn_spmv(s, kept, REALS(1, 10), NULL), 21, 30);
    kn_sparse_release(kept);
}

static kn_sparse *one_row(kn_array *starts, kn_array *columns) {
    return kn_sparse_from_csr(s, 1, 3, starts, columns, kn_int(s, 1), NULL);
}

TEST(bad_indices_are_refused) {
    assert_sparse_fails(one_row(INDICES(0, 2), INDICES(0, 3)), KN_ERROR_INDEX,
                        "element 1 of the column indices is 3, outside [0, 3)");
    assert_sparse_fails(one_row(INDICES(0, 2), INDICES(-1, 0)), KN_ERROR_INDEX, "is -1");
    assert_sparse_fails(kn_sparse_from_csr(s, 3, 3, INDICES(0, 2, 1, 2), INDICES(0, 1), REALS(1, 1), NULL),
                        KN_ERROR_VALUE, "row starts fall after element 1");
    assert_sparse_fails(one_row(INDICES(1, 2), INDICES(0, 1)), KN_ERROR_VALUE,
                        "run from 1 to 2, not from 0 to 2");
    assert_sparse_fails(one_row(INDICES(0, 1, 2), INDICES(0, 1)), KN_ERROR_VALUE,
                        "there are 3 row starts, not 2");
    assert_sparse_fails(one_row(INDICES(0, 2), REALS(0, 1)), KN_ERROR_TYPE, "must be integers");
    assert_sparse_fails(one_row(NULL, INDICES(0, 1)), KN_ERROR_VALUE, "NULL");
    assert_sparse_fails(kn_sparse_from_coo(s, 2, 2, INDICES(0, 1), INDICES(0, 1, 1), REALS(1, 1), NULL),
                        KN_ERROR_VALUE, "2 row indices and 3 column");
    assert_sparse_fails(kn_sparse_from_coo(s, -1, 2, INDICES(0), INDICES(0), REALS(1), NULL), KN_ERROR_VALUE,
                        "not a valid shape");
    assert_sparse_fails(kn_sparse_with_values(s, triangle(), REALS(1, 2)), KN_ERROR_VALUE,
                        "do not fit 3 entries");
}

TEST(failures_are_carried) {
    kn_sparse *failed = kn_sparse_from_dense(s, REALS(1)), *m = triangle();
    kn_array *x = counting(KN_FLOAT64, KN_INTS(2, 2)), *tall = counting(KN_FLOAT64, KN_INTS(3, 2));
    assert_int_equal(kn_scope_status(s), KN_ERROR_VALUE);
    assert_non_null(strstr(kn_sparse_message(failed), "sparse_from_dense: shape (1,)"));
    assert_int_equal(kn_sparse_column_count(failed), 0);
    assert_fails(
        kn_spmm(s, kn_sparse_softmax(s, kn_sddmm(s, kn_sparse_transpose(s, failed), x, x, NULL)), x, NULL),
        KN_ERROR_VALUE, "sparse_from_dense");
    assert_fails(kn_sparse_attention(s, NULL, x, x, x, NULL), KN_ERROR_VALUE, "NULL");
    assert_fails(kn_sparse_attention(s, m, x, x, tall, NULL), KN_ERROR_VALUE, "do not fit a mask of (2, 2)");
    assert_fails(kn_spmm(s, m, tall, NULL), KN_ERROR_VALUE, "spmm: shapes (2, 2) and (3, 2) do not fit");
    assert_sparse_fails(kn_sddmm(s, m, x, tall, NULL), KN_ERROR_VALUE, "do not multiply to (2, 2)");
    assert_fails(kn_spmm(s, m, x, KN_SPMM(.alpha = x)), KN_ERROR_VALUE, "alpha has shape (2, 2)");
    assert_fails(kn_spmm(s, m, x, KN_SPMM(.algorithm = (kn_sparse_algorithm)9)), KN_ERROR_VALUE,
                 "9 is not an algorithm");
    assert_fails(kn_sparse_reduce_rows(s, m, (kn_sparse_reduction)9), KN_ERROR_VALUE, "9 is not a reduction");
    assert_sparse_fails(kn_sparse_softmax(s, kn_sparse_with_values(s, m, kn_complex(s, 0, 1))), KN_ERROR_TYPE,
                        "complex128");
    assert_string_equal(kn_sparse_algorithm_name(KN_SPARSE_VENDOR), "vendor");
}

TEST(running_out_of_memory_at_any_point_is_an_error) {
    if (!runs_on("cpu")) skip_because("the same code allocates on every device");
    kn_array *at = counting(KN_INT32, KN_INTS(3000)), *x = counting(KN_FLOAT32, KN_INTS(2000, 1));
    kn_status status = KN_ERROR_MEMORY;
    for (size_t room = 0; status == KN_ERROR_MEMORY; room += 2000) {
        kn_scope *own = kn_scope_new();
        kn_array *gradient = NULL;
        assert_ok(kn_set_memory_limit(NULL, stats_now().live_bytes + room));
        kn_sparse *m =
            kn_sparse_from_coo(own, 2000, 2000, KN_FORMULA(own, "at % 2", at),
                               KN_FORMULA(own, "at * 7 % 1499 * (at > 5)", at), kn_int(own, 1), NULL);
        kn_sparse_attention_backward(own, m, x, x, x, kn_sparse_attention(own, m, x, x, x, NULL), NULL,
                                     &gradient, NULL, NULL);
        status = kn_eval(1, &gradient);
        kn_scope_free(own);
        assert_ok(kn_set_memory_limit(NULL, SIZE_MAX));
    }
    assert_ok(status);
}
