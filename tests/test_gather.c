/* Reading and writing at positions that are data. */
#include "support.h"

static const kn_scatter_op scatter_ops[] = {KN_SCATTER_SET, KN_SCATTER_ADD, KN_SCATTER_MIN, KN_SCATTER_MAX};

static kn_array *positions_below(int64_t extent, int ndim, const int64_t *shape) {
    return random_array(KN_INT64, ndim, shape, (double)-extent, (double)extent - 1);
}

static int64_t from_start(double position, int64_t extent) { return ((int64_t)position + extent) % extent; }

TEST(take_along_each_axis) {
    const int64_t shape[] = {5, 70, 9}, spans[] = {630, 9, 1}, picks = 2 * 150;
    kn_array *x = counting(KN_FLOAT32, 3, shape);
    for (int axis = 0; axis < 3; axis++) {
        kn_array *indices = positions_below(shape[axis], KN_INTS(2, picks / 2)),
                 *taken = kn_take(s, x, indices, axis);
        const double *at = doubles_of(indices);
        const int64_t count = kn_array_size(x) / shape[axis] * picks, inner = spans[axis];
        double *expected = scratch((size_t)count * sizeof *expected);
        for (int64_t i = 0; i < count; i++) {
            const int64_t outer = i / inner / picks, picked = from_start(at[i / inner % picks], shape[axis]);
            expected[i] = (double)((outer * shape[axis] + picked) * inner + i % inner);
        }
        assert_int_equal(kn_array_ndim(taken), 4);
        assert_int_equal(kn_array_shape(taken)[axis], 2);
        assert_doubles(taken, 0, count, expected);
    }
}

TEST(take_along_axis_picks_from_each_line) {
    enum { ROWS = 300, COLUMNS = 40, PICKS = 250 };
    kn_array *indices = positions_below(COLUMNS, KN_INTS(ROWS, PICKS));
    double *expected = doubles_of(indices);
    for (int64_t row = 0; row < ROWS; row++)
        for (int64_t i = row * PICKS; i < (row + 1) * PICKS; i++)
            expected[i] = (double)(row * COLUMNS + from_start(expected[i], COLUMNS));
    assert_doubles(kn_take_along_axis(s, counting(KN_INT32, KN_INTS(ROWS, COLUMNS)), indices, 1), 0,
                   ROWS * PICKS, expected);
    kn_array *column = array_of(KN_INT64, KN_INTS(2, 1), VALUES(1, -2));
    assert_values(kn_take_along_axis(s, counting(KN_INT32, KN_INTS(2, 3)), column, 0), 3, 4, 5, 0, 1, 2);
}

TEST(elements_of_every_size_and_indices_of_other_types) {
    const kn_dtype dtypes[] = {KN_BOOL, KN_FLOAT16, KN_FLOAT64, KN_COMPLEX128},
                   index_types[] = {KN_INT8, KN_UINT8, KN_INT32, KN_UINT64};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        describe_case("%s by %s", kn_dtype_name(dtypes[i]), kn_dtype_name(index_types[i]));
        assert_same(kn_take(s, VECTOR(dtypes[i], 1, 0, 0, 1), VECTOR(index_types[i], 3, 1, 0), 0),
                    VECTOR(dtypes[i], 1, 0, 1));
    }
}

TEST(index_arrays_broadcast_and_take_numpys_places) {
    kn_array *x = counting(KN_INT32, KN_INTS(2, 3, 4)), *pair = VECTOR(KN_INT64, 1, 0);
    kn_array *column = array_of(KN_INT64, KN_INTS(2, 1), VALUES(2, 0));
    kn_array *together = kn_index(s, x, KN_INDEX(KN_ALL, KN_BY(column), KN_BY(pair)));
    assert_shape(together, 2, 2, 2);
    assert_values(together, 9, 8, 1, 0, 21, 20, 13, 12);
    kn_array *apart = kn_index(s, x, KN_INDEX(KN_BY(pair), KN_ALL, KN_BY(pair)));
    assert_shape(apart, 2, 3);
    assert_values(apart, 13, 17, 21, 0, 4, 8);
    kn_array *beside_an_integer =
        kn_index(s, x, KN_INDEX(KN_AT(1), KN_SLICE(KN_NONE, KN_NONE, -1), KN_BY(pair)));
    assert_shape(beside_an_integer, 2, 3);
    assert_values(beside_an_integer, 21, 17, 13, 20, 16, 12);
    assert_shape(kn_index(s, x, KN_INDEX(KN_NEW_AXIS, KN_ELLIPSIS, KN_BY(column))), 1, 2, 3, 2, 1);
}

TEST(masks_select_in_row_major_order) {
    enum { COUNT = 300 * 301 };
    kn_array *x = counting(KN_INT32, KN_INTS(300, 301)),
             *mask = random_array(KN_BOOL, KN_INTS(300, 301), 0, 1);
    double *expected = doubles_of(mask);
    int kept = 0;
    for (int i = 0; i < COUNT; i++)
        if (expected[i] != 0) expected[kept++] = i;
    assert_doubles(kn_index(s, x, KN_INDEX(KN_BY(mask))), 0, kept, expected);

    kn_array *small = counting(KN_INT32, KN_INTS(2, 3));
    assert_values(kn_index(s, small, KN_INDEX(KN_ALL, KN_BY(VECTOR(KN_BOOL, 1, 0, 1)))), 0, 2, 3, 5);
    assert_shape(kn_index(s, small, KN_INDEX(KN_BY(VECTOR(KN_BOOL, 0, 0)))), 0, 3);
    assert_shape(kn_index(s, small, KN_INDEX(KN_BY(kn_bool(s, true)))), 1, 2, 3);
}

TEST(assignment_through_indices_and_masks) {
    kn_array *x = counting(KN_INT32, KN_INTS(2, 3)), *before = kn_copy(s, x);
    assert_ok(kn_assign(x, KN_INDEX(KN_ALL, KN_BY(VECTOR(KN_INT64, -1, 0, 2))), VECTOR(KN_INT32, 7, 8, 9)));
    assert_values(x, 8, 1, 9, 8, 4, 9);
    assert_ok(kn_assign(x, KN_INDEX(KN_BY(kn_greater(s, x, kn_int(s, 8)))), kn_int(s, -1)));
    assert_values(x, 8, 1, -1, 8, 4, -1);
    assert_ok(kn_assign(x, KN_INDEX(KN_BY(kn_equal(s, x, kn_int(s, 8)))), VECTOR(KN_INT32, 20, 30)));
    assert_values(x, 20, 1, -1, 30, 4, -1);
    kn_array *pair = VECTOR(KN_INT64, 1, 0);
    assert_ok(kn_assign(x, KN_INDEX(KN_BY(pair), KN_BY(pair)), VECTOR(KN_INT32, 5, 6)));
    assert_values(x, 6, 1, -1, 30, 5, -1);
    assert_values(before, 0, 1, 2, 3, 4, 5);
}

TEST(an_array_may_index_and_feed_its_own_assignment) {
    kn_array *x = VECTOR(KN_INT64, 2, 0, 3, 1);
    assert_ok(kn_assign(x, KN_INDEX(KN_BY(x)), x));
    assert_values(x, 0, 1, 2, 3);
    assert_ok(kn_scatter(x, KN_SCATTER_ADD, KN_INDEX(KN_BY(kn_flip(s, x, 0, NULL))), x));
    assert_values(x, 3, 3, 3, 3);
}

static double combined(kn_scatter_op op, double old, double value) {
    if (op == KN_SCATTER_SET) return value;
    return op == KN_SCATTER_ADD ? old + value : op == KN_SCATTER_MIN ? fmin(old, value) : fmax(old, value);
}

static void check_scatter(kn_dtype dtype, kn_scatter_op op, int64_t rows, int64_t columns, int64_t picks) {
    describe_case("%s, op %d, %lld picks", kn_dtype_name(dtype), op, (long long)picks);
    kn_array *x = kn_astype(s, random_array(KN_INT32, KN_INTS(rows, columns), -9, 9), dtype),
             *values = kn_astype(s, random_array(KN_INT32, KN_INTS(picks, columns), -20, 20), dtype),
             *indices = positions_below(rows, KN_INTS(picks));
    double *expected = doubles_of(x);
    const double *at = doubles_of(indices), *written = doubles_of(values);
    for (int64_t i = 0; i < picks * columns; i++) {
        double *element = &expected[from_start(at[i / columns], rows) * columns + i % columns];
        *element = combined(op, *element, written[i]);
    }
    assert_ok(kn_scatter(x, op, KN_INDEX(KN_BY(indices)), values));
    assert_doubles(x, 0, rows * columns, expected);
}

TEST(scatter_combines_duplicates) {
    for (int i = 0; i < COUNT_OF(scatter_ops); i++) {
        check_scatter(KN_INT32, scatter_ops[i], 700, 1, 9000);
        check_scatter(KN_INT32, scatter_ops[i], 3, 1, 9000);
    }
    check_scatter(KN_INT32, KN_SCATTER_ADD, 3, 1, 1);
    check_scatter(KN_FLOAT16, KN_SCATTER_ADD, 20, 7, 50);
}

TEST(many_values_for_few_elements) {
    if (!runs_on("cpu")) skip_because("only the CPU's threads take them into copies");
    for (int i = 0; i < COUNT_OF(scatter_ops); i++) {
        check_scatter(KN_FLOAT32, scatter_ops[i], 50, 1, 300007);
        check_scatter(KN_INT64, scatter_ops[i], 9, 70, 4099);
    }
    kn_array *zeros = kn_negative(s, kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(2, 3, 5))),
             *at = kn_zeros(s, NULL, KN_INT64, KN_INTS(200001));
    assert_ok(kn_scatter(zeros, KN_SCATTER_ADD, KN_INDEX(KN_BY(at), KN_RANGE(1, 3), KN_AT(4)), kn_int(s, 1)));
    assert_values(kn_index(s, zeros, KN_INDEX(KN_ELLIPSIS, KN_AT(4))), 0, 200001, 200001, 0, 0, 0);
    assert_values(kn_count_nonzero(s, kn_signbit(s, zeros), NULL), 28);
    assert_ok(kn_assign(at, KN_INDEX(KN_AT(150000)), kn_int(s, 2)));
    assert_status(kn_scatter(zeros, KN_SCATTER_ADD, KN_INDEX(KN_BY(at)), kn_int(s, 1)), KN_ERROR_INDEX,
                  "index 2");
    assert_values(kn_sum(s, zeros, NULL), 400002);
}

TEST(scatter_into_a_slice_and_with_nan) {
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2, 3, 4);
    assert_ok(kn_scatter(x, KN_SCATTER_ADD, KN_INDEX(KN_RANGE(1, 3)), kn_int(s, 10)));
    assert_ok(kn_scatter(x, KN_SCATTER_MAX, KN_INDEX(KN_BY(VECTOR(KN_INT64, 0, 3, 0))),
                         VECTOR(KN_FLOAT32, NAN, 5, 9)));
    assert_values(x, NAN, 12, 13, 5);
}

TEST(a_float_scatter_gives_the_same_bits_every_time) {
    enum { BINS = 37, PICKS = 100000 };
    kn_array *indices = positions_below(BINS, KN_INTS(PICKS)),
             *values = random_array(KN_FLOAT32, KN_INTS(PICKS), 0, 1);
    const double *at = doubles_of(indices), *terms = doubles_of(values);
    double expected[BINS] = {0};
    for (int i = 0; i < PICKS; i++) expected[from_start(at[i], BINS)] += terms[i];
    const void *first = NULL;
    for (int run = 0; run < 4; run++) {
        kn_array *sums = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(BINS));
        assert_ok(kn_scatter(sums, KN_SCATTER_ADD, KN_INDEX(KN_BY(indices)), values));
        assert_doubles(sums, 1e-5, BINS, expected);
        if (!first) first = bytes_of(sums);
        assert_memory_equal(bytes_of(sums), first, BINS * sizeof(float));
    }
}

TEST(each_total_of_a_scatter_has_its_own_range) {
    const double tiny = 0x1p-149, huge = 0x1.fffffep127, inf = INFINITY;
    const double terms[][4] = {
        /* three terms, and their total */
        {1, 2, -3, 0},           {tiny, tiny, -0.0, 2 * tiny}, {0x1p-100, 0x1p-120, 0, 0x1.00001p-100},
        {huge, -huge, 0, 0},     {huge, huge, 1, inf},         {inf, -huge, inf, inf},
        {-inf, 1, -inf, -inf},   {inf, 1, -inf, NAN},          {1, NAN, inf, NAN},
        {-0.0, -0.0, -0.0, -0.0}};
    enum { COUNT = COUNT_OF(terms) };
    double values[3 * COUNT], positions[3 * COUNT], expected[COUNT + 1] = {[COUNT] = -0.0};
    for (int i = 0; i < 3 * COUNT; i++) positions[i] = i % COUNT, values[i] = terms[i % COUNT][i / COUNT];
    for (int i = 0; i < COUNT; i++) expected[i] = terms[i][3];
    kn_array *sums = kn_negative(s, kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(COUNT + 1)));
    kn_array *at = array_of(KN_INT64, KN_INTS(3 * COUNT), COUNT_OF(positions), positions);
    assert_ok(kn_scatter(sums, KN_SCATTER_ADD, KN_INDEX(KN_BY(at)),
                         array_of(KN_FLOAT32, KN_INTS(3 * COUNT), COUNT_OF(values), values)));
    assert_doubles(kn_signbit(s, kn_index(s, sums, KN_INDEX(KN_RANGE(-2, KN_NONE)))), 0, 2,
                   ((double[]){1, 1}));
    assert_doubles(sums, 0, COUNT + 1, expected);
}

TEST(a_gpu_adds_at_positions_without_waiting) {
    kn_array *at = positions_below(5, KN_INTS(4000));
    const kn_dtype dtypes[] = {KN_FLOAT32, KN_INT8, KN_UINT64};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        kn_array *sums = kn_zeros(s, NULL, dtypes[i], KN_INTS(2, 5, 3));
        const kn_stats before = stats_now();
        assert_ok(kn_scatter(sums, KN_SCATTER_ADD, KN_INDEX(KN_ALL, KN_BY(at)), kn_int(s, 3)));
        if (!runs_on("cpu")) assert_int_equal(RISE(before, downloaded_bytes), 0);
        const double total = dtypes[i] == KN_INT8 ? 3 * 4000 % 256 - 256 : 3 * 4000;
        assert_values(kn_sum(s, sums, KN_REDUCE(KN_AXES(1), .dtype = dtypes[i])), total, total, total, total,
                      total, total);
    }
}

TEST(no_scatter_on_a_gpu_waits) {
    const struct {
        kn_dtype dtype;
        kn_scatter_op op;
        int64_t extent;
        double result;
    } cases[] = {{KN_INT32, KN_SCATTER_MAX, 3, 2},
                 {KN_FLOAT64, KN_SCATTER_ADD, 3, 1200},
                 {KN_INT32, KN_SCATTER_ADD, 9000, 1200}};
    kn_array *at = kn_ones(s, NULL, KN_INT64, KN_INTS(600));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        kn_array *x = kn_zeros(s, NULL, cases[i].dtype, KN_INTS(cases[i].extent));
        const kn_stats before = stats_now();
        assert_ok(kn_scatter(x, cases[i].op, KN_INDEX(KN_BY(at)), kn_int(s, 2)));
        if (!runs_on("cpu")) assert_int_equal(RISE(before, downloaded_bytes), 0);
        assert_values(kn_index(s, x, KN_INDEX(KN_RANGE(0, 3))), 0, cases[i].result, 0);
    }
}

TEST(a_write_where_a_mask_is_true) {
    kn_array *x = counting(KN_INT32, KN_INTS(3, 2)), *rows = VECTOR(KN_BOOL, 1, 0, 1);
    const kn_stats before = stats_now();
    assert_ok(kn_assign_where(x, rows, kn_multiply(s, x, kn_int(s, 10))));
    assert_ok(kn_assign(x, KN_INDEX(KN_RANGE(1, 3), KN_BY(VECTOR(KN_BOOL, 0, 1))), kn_int(s, -1)));
    assert_int_equal(RISE(before, downloaded_bytes), 0);
    assert_values(x, 0, 10, 2, -1, 40, -1);
    assert_status(kn_assign_where(x, x, x), KN_ERROR_TYPE, "bools");
    assert_status(kn_assign_where(x, VECTOR(KN_BOOL, 1, 0), x), KN_ERROR_INDEX, "mask");
    assert_status(kn_assign_where(x, rows, rows), KN_ERROR_VALUE, "broadcast");

    int32_t memory[3] = {1, 2, 3};
    kn_array *wrapped = kn_wrap(s, KN_INT32, KN_INTS(3), memory, NULL);
    assert_ok(kn_assign_where(wrapped, kn_greater(s, wrapped, kn_int(s, 1)), kn_negative(s, wrapped)));
    assert_memory_equal(memory, ((int32_t[]){1, -2, -3}), sizeof memory);
}

TEST(what_is_known_of_a_mask) {
    kn_array *x = counting(KN_INT32, KN_INTS(1 << 18)), *few = kn_less(s, x, kn_int(s, 9));
    assert_true(kn_known_equal(few, kn_less(s, kn_copy(s, x), kn_int(s, 9))));
    assert_false(kn_known_equal(few, kn_less(s, x, kn_int(s, 8))));
    assert_false(kn_known_equal(few, kn_less(s, kn_flip(s, x, 0, NULL), kn_int(s, 9))));
    assert_false(kn_known_equal(few, NULL));
    assert_ok(kn_eval(1, &x));
    assert_int_equal(kn_mask_is_sparse(x, few), strstr(kn_device_name(kn_array_device(x)), "cpu") != NULL);
    assert_false(kn_mask_is_sparse(x, kn_logical_not(s, few)));
    assert_false(kn_mask_is_sparse(x, x));
}

TEST(an_index_out_of_range_fails_its_dependants_and_nothing_else) {
    kn_array *x = VECTOR(KN_INT32, 1, 2, 3), *bad = kn_take(s, x, VECTOR(KN_INT64, 0, 3), 0);
    kn_future *failed = kn_eval_async(KN_ARRAYS(bad));
    kn_array *dependant = kn_add(s, bad, bad), *unrelated = kn_add(s, x, x);
    kn_future *later = kn_eval_async(KN_ARRAYS(dependant)), *fine = kn_eval_async(KN_ARRAYS(unrelated));
    for (int asked = 0; asked < 2; asked++) {
        assert_int_equal(kn_future_wait(later), KN_ERROR_INDEX);
        assert_int_equal(kn_future_wait(failed), KN_ERROR_INDEX);
        assert_ok(kn_future_wait(fine));
    }
    kn_future_release(failed), kn_future_release(later), kn_future_release(fine);
    assert_fails(bad, KN_ERROR_INDEX, "out of range");
    assert_fails(kn_sum(s, dependant, NULL), KN_ERROR_INDEX, "out of range");
    assert_values(unrelated, 2, 4, 6);
    assert_values(kn_take(s, x, VECTOR(KN_INT64, 0, -3), 0), 1, 1);
    assert_ok(kn_synchronize(NULL));
}

TEST(far_indices_are_out_of_range) {
    kn_array *x = counting(KN_INT32, KN_INTS(3));
    const int64_t far[] = {-4, INT64_MIN, INT64_MAX, (int64_t)1 << 32};
    for (int i = 0; i < COUNT_OF(far); i++)
        assert_fails(kn_take(s, x, kn_from_host(s, NULL, KN_INT64, KN_INTS(2), (int64_t[]){0, far[i]}), 0),
                     KN_ERROR_INDEX, "out of range");
    assert_fails(kn_take(s, x, kn_from_host(s, NULL, KN_UINT64, KN_INTS(2), (uint64_t[]){0, UINT64_MAX}), 0),
                 KN_ERROR_INDEX, "out of range");
    kn_array *matrix = counting(KN_INT32, KN_INTS(2, 3)); /* where the merged position would be in range */
    assert_fails(kn_index(s, matrix, KN_INDEX(KN_BY(VECTOR(KN_INT64, 0, 0)), KN_BY(VECTOR(KN_INT64, 0, 3)))),
                 KN_ERROR_INDEX, "out of range");
}

static bool is_on_a_cpu(const kn_array *x) { return strstr(kn_device_name(kn_array_device(x)), "cpu"); }

/* The error comes from the write on the CPU, and otherwise from the write or the next read. */
static void assert_fails_once(kn_status of_write, kn_array *x) {
    if (of_write == KN_OK && !is_on_a_cpu(x)) assert_fails(x, KN_ERROR_INDEX, "out of range");
    else assert_status(of_write, KN_ERROR_INDEX, "out of range");
}

TEST(a_write_out_of_range_is_reported_once_and_writes_nothing) {
    for (int i = 0; i < COUNT_OF(scatter_ops); i++) {
        kn_array *x = counting(KN_INT32, KN_INTS(3)), *copy = kn_copy(s, x);
        assert_fails_once(
            kn_scatter(x, scatter_ops[i], KN_INDEX(KN_BY(VECTOR(KN_INT64, 0, 3))), VECTOR(KN_INT32, 5, -6)),
            x);
        assert_values(x, 0, 1, 2);
        assert_values(copy, 0, 1, 2);
        kn_array *single = VECTOR(KN_INT32, 4);
        assert_fails_once(
            kn_scatter(single, scatter_ops[i], KN_INDEX(KN_BY(VECTOR(KN_INT8, -2))), kn_int(s, 9)), single);
        assert_values(single, 4);
    }
}

TEST(an_update_out_of_range_leaves_the_array_readable) {
    kn_array *x = counting(KN_INT32, KN_INTS(3)), *at = VECTOR(KN_INT64, 1, 7);
    kn_array *updated = kn_add(s, kn_take(s, x, at, 0), kn_int(s, 1));
    assert_fails_once(kn_assign(x, KN_INDEX(KN_BY(at)), updated), x);
    assert_values(x, 0, 1, 2);
    assert_fails(updated, KN_ERROR_INDEX, "index 7");
}

TEST(a_write_out_of_range_is_not_forgotten_among_many_good_ones) {
    kn_array *x = counting(KN_INT32, KN_INTS(3));
    const kn_status status = kn_assign(x, KN_INDEX(KN_BY(VECTOR(KN_INT64, 0, 3))), kn_int(s, -1));
    for (int i = 0; i < 100; i++)
        assert_ok(kn_assign(x, KN_INDEX(KN_BY(VECTOR(KN_INT64, 1, 2))), kn_int(s, i)));
    assert_fails_once(status, x);
    assert_values(x, 0, 99, 99);
}

TEST(a_write_at_positions_on_a_gpu_downloads_nothing) {
    kn_array *x = counting(KN_INT32, KN_INTS(3)), *at = VECTOR(KN_INT64, 2, 0);
    const kn_stats before = stats_now();
    for (int i = 0; i < 4; i++)
        assert_ok(kn_assign(x, KN_INDEX(KN_BY(at)), kn_add(s, kn_take(s, x, at, 0), kn_int(s, 1))));
    if (!is_on_a_cpu(x)) assert_int_equal(RISE(before, downloaded_bytes), 0);
    assert_values(x, 4, 1, 6);
}

TEST(no_indices_and_bad_arguments) {
    kn_array *x = counting(KN_INT32, KN_INTS(2, 3)), *none = kn_zeros(s, NULL, KN_INT64, KN_INTS(0)),
             *pair = VECTOR(KN_INT64, 0, 1);
    assert_shape(kn_take(s, x, none, 1), 2, 0);
    assert_ok(kn_scatter(x, KN_SCATTER_ADD, KN_INDEX(KN_BY(none)), kn_int(s, 1)));
    assert_fails(kn_take(s, none, pair, 0), KN_ERROR_INDEX, "out of range");
    assert_fails(kn_take(s, x, VECTOR(KN_FLOAT32, 0), 0), KN_ERROR_INDEX, "integers");
    assert_fails(kn_take(s, x, pair, 2), KN_ERROR_VALUE, "axis");
    assert_fails(kn_take_along_axis(s, x, pair, 0), KN_ERROR_VALUE, "do not fit");
    assert_fails(kn_index(s, x, KN_INDEX(KN_BY(pair), KN_BY(VECTOR(KN_INT64, 0, 1, 2)))), KN_ERROR_INDEX,
                 "broadcast");
    assert_fails(kn_index(s, x, KN_INDEX(KN_BY(VECTOR(KN_BOOL, 1, 0, 1)))), KN_ERROR_INDEX, "mask");
    assert_status(kn_scatter(x, KN_SCATTER_ADD, KN_INDEX(KN_BY(pair)), pair), KN_ERROR_VALUE, "shape");
    assert_status(kn_scatter(x, (kn_scatter_op)9, KN_INDEX(KN_BY(pair)), x), KN_ERROR_VALUE, "combine");
    assert_values(x, 0, 1, 2, 3, 4, 5);
}

TEST(a_fault_spares_what_merely_shares_its_kernel) {
    kn_array *x = counting(KN_INT32, KN_INTS(4)), *squares = kn_multiply(s, x, x);
    assert_values(kn_sum(s, squares, NULL), 14);
    kn_array *bad = kn_add(s, squares, kn_take(s, x, VECTOR(KN_INT32, 0, 1, 2, 99), 0));
    kn_array *good = kn_take(s, x, VECTOR(KN_INT32, 3, 2, 1, 0), 0);
    assert_ok(kn_eval(KN_ARRAYS(bad, good)));
    assert_fails(bad, KN_ERROR_INDEX, "index 99");
    assert_values(squares, 0, 1, 4, 9);
    assert_values(good, 3, 2, 1, 0);
}

TEST(a_faulty_write_to_the_callers_memory_says_so) {
    int32_t memory[2] = {5, 6};
    int64_t positions[2] = {1, 7};
    kn_array *x = kn_wrap(s, KN_INT32, KN_INTS(2), memory, NULL);
    kn_array *value = kn_take(s, kn_copy(s, x), kn_wrap(s, KN_INT64, KN_INTS(2), positions, NULL), 0);
    assert_status(kn_assign(x, 0, NULL, value), KN_ERROR_INDEX, "index 7");
    assert_ok(kn_assign(x, 0, NULL, kn_int(s, 3)));
    assert_values(x, 3, 3);
}

TEST(a_write_out_of_range_leaves_the_callers_memory_alone) {
    int32_t memory[3] = {0, 1, 2};
    int64_t positions[2] = {7, -9};
    kn_array *x = kn_wrap(s, KN_INT32, KN_INTS(3), memory, NULL),
             *where = kn_wrap(s, KN_INT64, KN_INTS(2), positions, NULL);
    assert_status(kn_assign(x, KN_INDEX(KN_BY(where)), kn_int(s, 9)), KN_ERROR_INDEX, "out of range");
    assert_values(x, 0, 1, 2);
}

TEST(an_index_is_checked_even_where_all_elements_are_alike) {
    kn_array *beyond = VECTOR(KN_INT64, 5);
    assert_fails(kn_take(s, VECTOR(KN_FLOAT32, 1), beyond, 0), KN_ERROR_INDEX, "index 5");
    assert_fails(kn_take(s, kn_ones(s, NULL, KN_FLOAT32, KN_INTS(3)), beyond, 0), KN_ERROR_INDEX, "index 5");
}
