/* The CPU's ways with short rows, which it takes many at a time. */
#include "support.h"

static kn_array *stored_noise(kn_dtype dtype, int ndim, const int64_t *shape) {
    if (!runs_on("cpu")) skip_because("only the CPU's order of sums is the same for any number of rows");
    return random_array(dtype, ndim, shape, -9, 9);
}

static const kn_dtype dtypes[] = {KN_FLOAT32, KN_FLOAT64, KN_FLOAT16, KN_INT32};

TEST(a_row_has_the_same_bits_among_others_as_alone) {
    static const int64_t widths[] = {17, 31, 32, 33, 100, 257, 512, 1000, 4097, 8192};
    static const char *const formulas[] = {
        "sum(x, axis=1)",
        "max(x, axis=1)",
        "argmin(x, axis=1)",
        "any(x > 8, axis=1)",
        "x - mean(x, axis=1, keepdims=true)",
        "sum(x * x[:, :1], axis=1)",
        "var(x[:, ::-1], axis=1)",
        "e = exp(x - max(x, axis=1, keepdims=true)); e / sum(e, axis=1, keepdims=true)"};
    for (int i = 0; i < COUNT_OF(widths) * COUNT_OF(formulas); i++) {
        const int64_t rows = 131, width = widths[i / COUNT_OF(formulas)];
        const char *formula = formulas[i % COUNT_OF(formulas)];
        describe_case("%s, in rows of %d", formula, (int)width);
        kn_array *all = stored_noise(dtypes[random_below(COUNT_OF(dtypes))], KN_INTS(rows, width)), *x = all;
        kn_array *together = KN_FORMULA(s, formula, x);
        assert_ok(kn_eval(KN_ARRAYS(together)));
        for (int64_t row = 0; row < rows; row += 26) {
            x = kn_index(s, all, KN_INDEX(KN_RANGE(row, row + 1)));
            assert_same(kn_index(s, together, KN_INDEX(KN_RANGE(row, row + 1))), KN_FORMULA(s, formula, x));
        }
    }
}

/* Under AddressSanitizer, this finds a fold that reads past the end of an output. */
TEST(lines_are_both_stored_and_folded) {
    kn_array *x = stored_noise(KN_FLOAT32, KN_INTS(1024, 64));
    kn_array *squares = kn_multiply(s, x, x),
             *shares = KN_FORMULA(s, "d = x * x; d / sum(d, axis=1, keepdims=true)", x);
    assert_ok(kn_eval(KN_ARRAYS(squares, shares)));
    assert_same(shares, KN_FORMULA(s, "squares / sum(squares, axis=1, keepdims=true)", squares));
}

TEST(short_lines_are_broadcast_and_written_in_slices) {
    static const int64_t widths[] = {2, 3, 8, 10, 47, 100, 1025};
    for (int i = 0; i < COUNT_OF(widths); i++) {
        const int64_t planes = 3, rows = 211, width = widths[i], count = planes * rows * width;
        describe_case("lines of %d", (int)width);
        kn_array *x = stored_noise(KN_INT32, KN_INTS(planes, rows, width + 2)),
                 *row = stored_noise(KN_INT32, KN_INTS(width)),
                 *column = stored_noise(KN_INT32, KN_INTS(rows, 1));
        const double *across = doubles_of(row), *down = doubles_of(column);
        double *whole = doubles_of(x), *sums = scratch((size_t)count * sizeof(double));
        for (int64_t at = 0; at < count; at++) {
            double *element = &whole[at / width * (width + 2) + at % width + 1];
            sums[at] = *element += across[at % width] * down[at / width % rows];
        }
        kn_array *sum = KN_FORMULA(s, "x[:, :, 1:-1] + row * column", x, row, column);
        assert_doubles(sum, 0, count, sums);
        assert_ok(kn_assign(x, KN_INDEX(KN_ALL, KN_ALL, KN_RANGE(1, -1)), sum));
        assert_doubles(x, 0, planes * rows * (width + 2), whole);
    }
}

TEST(columns_of_short_rows_are_read_together) {
    static const int64_t widths[] = {4, 10, 16, 17, 40, 64};
    for (int i = 0; i < 2 * COUNT_OF(widths); i++) {
        const int64_t rows = 9001, width = widths[i / 2];
        describe_case("rows of %d", (int)width);
        kn_array *x =
            kn_astype(s, stored_noise(KN_INT8, KN_INTS(rows + 1, width)), i % 2 ? KN_INT64 : KN_FLOAT32);
        const double *v = doubles_of(x);
        double *expected = scratch((size_t)rows * sizeof(double));
        for (int64_t r = 0; r < rows; r++)
            for (int64_t j = 0; j < 4; j++)
                expected[r] +=
                    v[r * width + j] * v[(r + 1) * width + width - 4 + j] + v[r * width + width - 1 - j];
        assert_doubles(KN_FORMULA(s, "sum(x[:-1, :4] * x[1:, -4:] + x[:-1, :-5:-1], axis=1)", x), 0, rows,
                       expected);
    }
}

TEST(columns_of_short_rows_are_written_together) {
    static const int64_t widths[] = {7, 8, 10, 16};
    for (int i = 0; i < 2 * COUNT_OF(widths); i++) {
        const int64_t rows = 10003, width = widths[i / 2];
        describe_case("rows of %d", (int)width);
        kn_array *x =
            kn_astype(s, stored_noise(KN_INT8, KN_INTS(rows, width)), i % 2 ? KN_INT64 : KN_FLOAT32);
        const double *v = doubles_of(x);
        double *differences = scratch((size_t)(rows * width) * sizeof(double)),
               *products = scratch((size_t)(rows * width) * sizeof(double));
        for (int64_t at = 0; at < rows * width; at++) {
            double total = 0;
            for (int64_t j = 0; j < width; j++) total += v[at - at % width + j];
            differences[at] = v[at] - total, products[at] = v[at] * total;
        }
        kn_array *first = KN_FORMULA(s, "x - sum(x, axis=1, keepdims=true)", x),
                 *second = KN_FORMULA(s, "x * sum(x, axis=1, keepdims=true)", x);
        assert_ok(kn_eval(KN_ARRAYS(first, second)));
        assert_doubles(first, 0, rows * width, differences);
        assert_doubles(second, 0, rows * width, products);
    }
}

TEST(many_points_are_paired_with_a_few) {
    static const int64_t sizes[][3] = {
        {33001, 2, 3}, {7001, 12, 16}, {4099, 17, 5}, {2003, 37, 64}, {1030, 64, 21}};
    for (int i = 0; i < 2 * COUNT_OF(sizes); i++) {
        const int64_t many = sizes[i / 2][0], few = sizes[i / 2][1], width = sizes[i / 2][2];
        describe_case("%d with %d, of %d", (int)many, (int)few, (int)width);
        const kn_dtype dtype = i % 2 ? KN_INT64 : KN_FLOAT32;
        kn_array *x = kn_astype(s, stored_noise(KN_INT8, KN_INTS(many, width)), dtype),
                 *y = kn_astype(s, stored_noise(KN_INT8, KN_INTS(few, width)), dtype);
        const double *points = doubles_of(x), *centres = doubles_of(y);
        double *distances = scratch((size_t)(many * few) * sizeof(double));
        for (int64_t at = 0; at < many * few; at++)
            for (int64_t j = 0; j < width; j++)
                distances[at] += fabs(points[at / few * width + j] - centres[at % few * width + j]);
        assert_doubles(KN_FORMULA(s, "sum(abs(x[:, None] - y[None]), axis=2)", x, y), 0, many * few,
                       distances);
    }
}

TEST(short_rows_are_gathered_rolled_and_transposed) {
    static const int64_t widths[] = {2, 3, 4, 9, 64, 65, 700};
    for (int i = 0; i < COUNT_OF(widths); i++) {
        const int64_t width = widths[i], rows = 70001 / width, count = rows * width;
        describe_case("rows of %d", (int)width);
        kn_array *x = stored_noise(KN_INT32, KN_INTS(rows, width)),
                 *y = stored_noise(KN_INT32, KN_INTS(width, rows)),
                 *picks = random_array(KN_INT64, KN_INTS(rows), (double)-rows, (double)rows - 1);
        const double *along = doubles_of(x), *across = doubles_of(y), *wanted = doubles_of(picks);
        double *expected = scratch(3 * (size_t)count * sizeof(double));
        for (int64_t at = 0; at < count; at++) {
            const int64_t row = at / width, column = at % width;
            expected[at] = along[((int64_t)wanted[row] + rows) % rows * width + column];
            expected[count + at] = along[(row + 5) % rows * width + (column + 1) % width];
            expected[2 * count + at] = along[at] + across[column * rows + row];
        }
        assert_doubles(KN_FORMULA(s, "x[picks]", x, picks), 0, count, expected);
        assert_doubles(KN_FORMULA(s, "roll(x, (-5, -1), axis=(0, 1))", x), 0, count, expected + count);
        assert_doubles(KN_FORMULA(s, "x + y.T", x, y), 0, count, expected + 2 * count);
    }
}

TEST(hundreds_of_loads_fit_beside_a_transposed_one) {
    kn_array *x = kn_astype(s, stored_noise(KN_INT8, KN_INTS(256, 256)), KN_COMPLEX128),
             *stack = kn_astype(s, stored_noise(KN_INT8, KN_INTS(35, 256, 256)), KN_COMPLEX128);
    assert_ok(kn_eval(KN_ARRAYS(x, stack)));
    kn_array *fused = KN_FORMULA(s, "x.T", x), *stepwise = KN_FORMULA(s, "x.T", x);
    for (int i = 0; i < 20; i++) {
        kn_array *part = kn_index(s, stack, KN_INDEX(KN_RANGE(i, i + 16)));
        fused = KN_FORMULA(s, "fused + sum(part, axis=0)", fused, part);
        stepwise = KN_FORMULA(s, "stepwise + sum(part, axis=0)", stepwise, part);
        assert_ok(kn_eval(KN_ARRAYS(stepwise)));
    }
    assert_same(fused, stepwise);
}

TEST(axes_that_break_the_runs_in_memory_are_folded_in_stages) {
    enum { PLANES = 9, ROWS = 101, WIDTH = 83 };
    kn_array *x = stored_noise(KN_INT32, KN_INTS(PLANES, ROWS, WIDTH));
    const double *v = doubles_of(x);
    double of_rows[ROWS] = {0}, interior = 0, weighted = 0;
    for (int at = 0; at < PLANES * ROWS * WIDTH; at++) {
        of_rows[at / WIDTH % ROWS] += v[at];
        interior += at % WIDTH && at / WIDTH % ROWS ? v[at] : 0;
        weighted += v[at] * v[at % WIDTH];
    }
    assert_doubles(KN_FORMULA(s, "sum(x, axis=(0, 2))", x), 0, ROWS, of_rows);
    assert_doubles(KN_FORMULA(s, "sum(x[:, 1:, 1:])", x), 0, 1, &interior);
    assert_doubles(KN_FORMULA(s, "sum(x * x[0, 0])", x), 0, 1, &weighted);
}

TEST(a_few_long_columns_are_folded) {
    static const int64_t shapes[][2] = {{30011, 3}, {8192, 10}, {4099, 16}, {1009, 100}, {521, 255}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        const int64_t rows = shapes[i][0], width = shapes[i][1];
        describe_case("%d by %d", (int)rows, (int)width);
        kn_array *x = stored_noise(KN_INT32, 2, shapes[i]);
        const double *elements = doubles_of(x);
        double *sums = scratch((size_t)width * sizeof(double)),
               *tops = scratch((size_t)width * sizeof(double));
        for (int64_t at = 0; at < rows * width; at++) {
            sums[at % width] += elements[at];
            tops[at % width] = fmax(tops[at % width], elements[at] * (double)at);
        }
        assert_doubles(KN_FORMULA(s, "sum(x * 1.0, axis=0)", x), 0, width, sums);
        kn_array *position = counting(KN_INT32, 2, shapes[i]);
        assert_doubles(KN_FORMULA(s, "max(x * position, axis=0)", x, position), 0, width, tops);
    }
}

TEST(float16_rounds_as_it_does_by_way_of_float32) {
    static const char *const forms[] = {"x + y", "x - y[0]",       "x * y[:, :1]",
                                        "x / y", "sum(x, axis=0)", "sum(y, axis=1)"};
    kn_array *x = stored_noise(KN_FLOAT16, KN_INTS(37, 4321)),
             *y = stored_noise(KN_FLOAT16, KN_INTS(37, 4321));
    kn_array *wide_x = kn_astype(s, x, KN_FLOAT32), *wide_y = kn_astype(s, y, KN_FLOAT32);
    assert_ok(kn_eval(KN_ARRAYS(wide_x, wide_y)));
    for (int i = 0; i < COUNT_OF(forms); i++) {
        describe_case("%s", forms[i]);
        assert_same(KN_FORMULA(s, forms[i], x, y),
                    kn_astype(s,
                              kn_formula_listed(s, forms[i], 2, "x, y", (kn_array *[]){wide_x, wide_y}, NULL),
                              KN_FLOAT16));
    }
}

TEST(a_long_row_has_the_same_bits_kept_as_read_again) {
    static const int64_t widths[] = {8193, 50257, 64512, 64513};
    for (int i = 0; i < COUNT_OF(widths); i++) {
        describe_case("rows of %d", (int)widths[i]);
        kn_array *x = stored_noise(i % 2 ? KN_FLOAT32 : KN_FLOAT64, KN_INTS(33, widths[i])),
                 *e = kn_exp(s, x);
        assert_ok(kn_eval(KN_ARRAYS(e)));
        assert_same(KN_FORMULA(s, "e = exp(x); e / sum(e, axis=1, keepdims=true)", x),
                    KN_FORMULA(s, "e / sum(e, axis=1, keepdims=true)", e));
    }
}

TEST(products_are_summed_with_the_same_bits_as_if_stored) {
    static const int64_t shapes[][2] = {{1, 17}, {1, 65567}, {3, 4097}, {2, 2200003}};
    for (int i = 0; i < 2 * COUNT_OF(shapes); i++) {
        describe_case("%d by %d", (int)shapes[i / 2][0], (int)shapes[i / 2][1]);
        const kn_dtype dtype = i % 2 ? KN_FLOAT64 : KN_FLOAT32;
        kn_array *x = stored_noise(dtype, 2, shapes[i / 2]), *y = stored_noise(dtype, 2, shapes[i / 2]);
        kn_array *paired = kn_multiply(s, x, y), *scaled = KN_FORMULA(s, "x[:, :1] * y", x, y);
        assert_ok(kn_eval(KN_ARRAYS(paired, scaled)));
        assert_same(KN_FORMULA(s, "sum(x * y, axis=1)", x, y), KN_FORMULA(s, "sum(paired, axis=1)", paired));
        assert_same(KN_FORMULA(s, "sum(x[:, :1] * y, axis=1)", x, y),
                    KN_FORMULA(s, "sum(scaled, axis=1)", scaled));
    }
}

TEST(several_arrays_of_the_widest_type_are_folded_in_one_batch) {
    enum { MOST = 7 };
    kn_array *whole = stored_noise(KN_INT8, KN_INTS(40, 2000 + MOST)),
             *x = kn_astype(s, whole, KN_COMPLEX128);
    assert_ok(kn_eval(KN_ARRAYS(x)));
    for (int count = 1; count <= MOST; count++) {
        kn_array *sums[MOST], *exact[MOST];
        for (int i = 0; i < count; i++) {
            kn_array *part = kn_index(s, x, KN_INDEX(KN_ALL, KN_RANGE(i, i + 2000)));
            sums[i] = KN_FORMULA(s, "sum(part, axis=1)", part);
            part = kn_index(s, whole, KN_INDEX(KN_ALL, KN_RANGE(i, i + 2000)));
            exact[i] = kn_astype(s, KN_FORMULA(s, "sum(part, axis=1)", part), KN_COMPLEX128);
        }
        assert_ok(kn_eval(count, sums));
        for (int i = 0; i < count; i++) assert_same(sums[i], exact[i]);
    }
}

TEST(short_rows_with_loops_of_two_widths_equal_each_row_alone) {
    static const int64_t widths[] = {66, 128, 250}, heights[] = {4, 37, 700};
    for (int i = 0; i < 9; i++) {
        const int64_t width = widths[i % 3], height = heights[i / 3];
        describe_case("%d rows of %d", (int)height, (int)width);
        kn_array *x = random_array(i % 2 ? KN_FLOAT32 : KN_FLOAT64, KN_INTS(height, width), -1, 1);
        const char *formula = scratch_text("(x[:, :%d] - max(x, axis=1, keepdims=true)) * x[:, %d:] / sum(x "
                                           "* x, axis=1, keepdims=true) + argmin(x, axis=1, keepdims=true)",
                                           (int)width / 2, (int)width / 2);
        kn_array *all = KN_FORMULA(s, formula, x), *whole = x;
        assert_ok(kn_eval(KN_ARRAYS(all)));
        for (int64_t row = height - 1; row >= 0; row -= 1 + height / 5) {
            x = kn_index(s, whole, KN_INDEX(KN_RANGE(row, row + 1)));
            assert_same(kn_index(s, all, KN_INDEX(KN_RANGE(row, row + 1))), KN_FORMULA(s, formula, x));
        }
    }
}
