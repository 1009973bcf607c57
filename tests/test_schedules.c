/* The ways of sharing work among threads that only large arrays take, against plain loops. */
#include "support.h"

static kn_array *small_integers(kn_dtype dtype, int ndim, const int64_t *shape) {
    return kn_astype(s, random_array(KN_INT8, ndim, shape, -9, 9), dtype);
}

static kn_array *stored(kn_array *x) {
    assert_ok(kn_eval(KN_ARRAYS(x)));
    return x;
}

TEST(short_rows_of_several_outputs) {
    static const int64_t widths[] = {10, 3, 16, 7};
    for (int i = 0; i < case_count(4, 4, 1) && i < COUNT_OF(widths); i++) {
        const int64_t rows = 131101, width = widths[i];
        describe_case("rows of %d", (int)width);
        kn_array *x = stored(small_integers(i % 2 ? KN_FLOAT64 : KN_FLOAT32, KN_INTS(rows, width)));
        kn_array *rest = KN_FORMULA(s, "sum(x, axis=1, keepdims=true) - x", x),
                 *is_top = KN_FORMULA(s, "x == max(x, axis=1, keepdims=true)", x);
        assert_ok(kn_eval(KN_ARRAYS(rest, is_top)));
        double *rests = doubles_of(x), *tops = doubles_of(x);
        for (int64_t at = 0; at < rows * width; at += width) {
            double total = 0, top = -INFINITY;
            for (int64_t j = at; j < at + width; j++) total += rests[j], top = fmax(top, rests[j]);
            for (int64_t j = at; j < at + width; j++) rests[j] = total - rests[j], tops[j] = tops[j] == top;
        }
        assert_doubles(rest, 0, rows * width, rests);
        assert_doubles(is_top, 0, rows * width, tops);
    }
}

TEST(rows_of_odd_lengths) {
    static const int64_t shapes[][2] = {{1030, 259},  {3, 50257}, {4001, 17}, {1025, 4097},
                                        {513, 16411}, {1, 99999}, {9, 50257}};
    for (int i = 0; i < case_count(7, 7, 1) && i < COUNT_OF(shapes); i++) {
        const int64_t rows = shapes[i][0], width = shapes[i][1];
        describe_case("%d by %d", (int)rows, (int)width);
        kn_array *x = stored(small_integers(KN_FLOAT32, 2, shapes[i]));
        double *expected = doubles_of(x), *firsts = scratch((size_t)rows * sizeof(double));
        for (int64_t r = 0; r < rows; r++) {
            double *row = expected + r * width, total = 0;
            for (int64_t j = 0; j < width; j++) {
                total += row[j];
                if (row[j] > row[(int64_t)firsts[r]]) firsts[r] = (double)j;
            }
            for (int64_t j = 0; j < width; j++) row[j] -= total;
        }
        assert_doubles(KN_FORMULA(s, "x - sum(x, axis=1, keepdims=true)", x), 0, rows * width, expected);
        assert_doubles(KN_FORMULA(s, "argmax(x, axis=1)", x), 0, rows, firsts);
        expected = doubles_of(x);
        for (int64_t j = 0; j < rows * width; j++) expected[j] += j % width ? expected[j - 1] : 0;
        assert_doubles(kn_cumulative_sum(s, x, 1, NULL), 0, rows * width, expected);
    }
}

/* A mask that a thread holds through three folds, which PoCL 3.1 would keep as a vector of bits. */
TEST(a_masked_softmax_has_a_gradient_in_every_column) {
    kn_array *q = random_array(KN_FLOAT64, KN_INTS(2, 1, 1030, 19), -1, 1),
             *w = random_array(KN_FLOAT64, KN_INTS(2, 1, 1030, 1030), 1, 2), *k = stored(kn_negative(s, q));
    kn_array *slopes =
        KN_FORMULA(s,
                   "masked = lambda x: where(arange(1030) <= arange(1030)[:, None] + 0, x, -inf)\n"
                   "loss = lambda x: sum(where(x == -inf, 0, softmax(x, axis=-1)) * w)\n"
                   "grad(lambda b: loss(masked(q @ k.mT * 0.2 + b)))(zeros(w.shape))",
                   q, k, w);
    const double *all = doubles_of(slopes);
    for (int64_t i = 0; i < kn_array_size(slopes); i++)
        if (i / 1030 % 1030 && (all[i] != 0) != (i % 1030 <= i / 1030 % 1030))
            fail_msg("element %d is %g", (int)i, all[i]);
}

TEST(a_stencil_and_a_transpose_of_odd_size) {
    const int64_t side = 421, inner = side - 2;
    kn_array *u = stored(small_integers(KN_FLOAT32, KN_INTS(side, side)));
    const double *v = doubles_of(u);
    double *expected = scratch((size_t)(side * side) * sizeof(double));
    for (int64_t i = 0; i < inner * inner; i++)
        expected[i] = v[i / inner * side + i % inner + 1] - 2 * v[(i / inner + 2) * side + i % inner];
    assert_doubles(KN_FORMULA(s, "u[:-2, 1:-1] - 2 * u[2:, :-2]", u), 0, inner * inner, expected);
    for (int64_t i = 0; i < side * side; i++) expected[i] = v[i] - 2 * v[i % side * side + i / side];
    assert_doubles(KN_FORMULA(s, "u - 2 * matrix_transpose(u)", u), 0, side * side, expected);
}

TEST(a_write_to_most_of_an_array_that_the_value_reads) {
    const int64_t height = 601, width = 503;
    kn_array *before = stored(small_integers(KN_FLOAT32, KN_INTS(height, width))), *u = kn_copy(s, before);
    const double *old = doubles_of(before);
    double *expected = doubles_of(u);
    for (int64_t y = 1; y < height - 2; y++)
        for (int64_t x = 3; x < width; x++)
            expected[y * width + x] = old[(y - 1) * width + x] + old[(y + 2) * width + x - 3];
    assert_ok(kn_assign(u, KN_INDEX(KN_RANGE(1, -2), KN_RANGE(3, width)),
                        KN_FORMULA(s, "u[:-3, 3:] + u[3:, :-3]", u)));
    assert_doubles(u, 0, height * width, expected);
    assert_doubles(before, 0, height * width, old);
}

TEST(a_write_to_most_of_an_array_that_is_still_pending) {
    const int64_t planes = 67, side = 71, count = planes * side * side;
    kn_array *x = stored(small_integers(KN_INT32, KN_INTS(planes, side, side))),
             *u = KN_FORMULA(s, "3 * x", x);
    const double *v = doubles_of(x);
    double *expected = scratch((size_t)count * sizeof(double));
    for (int64_t at = 0; at < count; at++) {
        const bool is_inside = at / side / side < planes - 2 && at % side >= 2 && at % side < side - 1;
        expected[at] = is_inside ? -3 * v[at + 2 * side * side + 1] : 3 * v[at];
    }
    const kn_stats before = stats_now();
    assert_ok(
        kn_assign(u, KN_INDEX(KN_RANGE(0, -2), KN_ALL, KN_RANGE(2, -1)), KN_FORMULA(s, "-u[2:, :, 3:]", u)));
    assert_ok(kn_eval(KN_ARRAYS(u)));
    /* The old value is never stored, and the margins join the box. */
    assert_int_equal(RISE(before, launches), 1);
    assert_doubles(u, 0, count, expected);
}

TEST(what_a_large_write_leaves_is_what_others_still_see) {
    if (runs_on("opencl")) skip_because("the product is slow to compile");
    kn_array *a = random_array(KN_FLOAT32, KN_INTS(600, 600), -1, 1), *x = kn_matmul(s, a, a, NULL),
             *y = kn_negative(s, x);
    assert_ok(kn_assign(x, KN_INDEX(KN_RANGE(1, -1), KN_RANGE(1, -1)), kn_float(s, 0)));
    assert_ok(kn_eval(KN_ARRAYS(y)));
    assert_same(KN_FORMULA(s, "x[0]", x), KN_FORMULA(s, "-y[0]", y));
}

/* Those that start at a multiple of four are read in packs. */
TEST(windows_of_short_rows_are_compared_with_a_few_others) {
    static const kn_dtype dtypes[] = {KN_FLOAT32, KN_FLOAT64, KN_INT16};
    static const int64_t windows[][2] = {{0, 8}, {1, 9}, {4, 11}, {2, 5}};
    for (int i = 0; i < case_count(12, 12, 1); i++) {
        const int64_t many = 40001, few = 19, width = 12, *window = windows[i % COUNT_OF(windows)];
        describe_case("columns %d to %d", (int)window[0], (int)window[1]);
        kn_array *points = stored(small_integers(dtypes[i % COUNT_OF(dtypes)], KN_INTS(many, width))),
                 *centres = stored(small_integers(dtypes[i % COUNT_OF(dtypes)], KN_INTS(few, width)));
        const double *p = doubles_of(points), *c = doubles_of(centres);
        double *least = scratch((size_t)many * sizeof(double));
        for (int64_t at = 0; at < many * few; at++) {
            double distance = 0;
            for (int64_t j = window[0]; j < window[1]; j++)
                distance += fabs(p[at / few * width + j] - c[at % few * width + j]);
            least[at / few] = at % few ? fmin(least[at / few], distance) : distance;
        }
        kn_array *x = kn_index(s, points, KN_INDEX(KN_ALL, KN_RANGE(window[0], window[1]))),
                 *y = kn_index(s, centres, KN_INDEX(KN_ALL, KN_RANGE(window[0], window[1])));
        assert_doubles(KN_FORMULA(s, "min(sum(abs(x[:, None] - y), axis=2), axis=1)", x, y), 0, many, least);
    }
}

TEST(each_point_is_paired_with_every_other) {
    const int64_t count = 3001, size = 3 * count;
    kn_array *x = stored(small_integers(KN_FLOAT32, KN_INTS(count, 3)));
    const double *points = doubles_of(x);
    double *totals = scratch((size_t)size * sizeof(double));
    for (int64_t at = 0; at < size; at++) {
        totals[at] = 0;
        for (int64_t other = at % 3; other < size; other += 3) totals[at] += fabs(points[at] - points[other]);
    }
    assert_doubles(KN_FORMULA(s, "sum(abs(x[:, None] - x), axis=1)", x), 0, size, totals);
}

TEST(three_very_long_columns_are_summed) {
    const int64_t rows = 22369643;
    kn_array *position = counting(KN_INT32, KN_INTS(rows, 3));
    kn_array *x = stored(kn_astype(s, KN_FORMULA(s, "position % 101", position), KN_INT8));
    double sums[3] = {0};
    for (int64_t at = 0; at < rows * 3; at++) sums[at % 3] += (double)(at % 101);
    assert_doubles(KN_FORMULA(s, "sum(x, axis=0)", x), 0, 3, sums);
}

TEST(short_rows_of_distances_are_marked_at_their_least) {
    const int64_t many = 131101, few = 19, width = 16;
    kn_array *x = stored(small_integers(KN_FLOAT32, KN_INTS(many, width))),
             *y = stored(small_integers(KN_FLOAT32, KN_INTS(few, width)));
    const double *p = doubles_of(x), *c = doubles_of(y);
    double *marks = scratch((size_t)(many * few) * sizeof(double));
    for (int64_t i = 0; i < many; i++) {
        double *row = marks + i * few, least = INFINITY;
        for (int64_t k = 0; k < few; k++) {
            row[k] = 0;
            for (int64_t j = 0; j < width; j++) row[k] += fabs(p[i * width + j] - c[k * width + j]);
            least = fmin(least, row[k]);
        }
        for (int64_t k = 0; k < few; k++) row[k] = row[k] == least;
    }
    kn_array *d = KN_FORMULA(s, "sum(abs(x[:, None] - y), axis=2)", x, y);
    assert_doubles(KN_FORMULA(s, "d == min(d, axis=1, keepdims=true)", d), 0, many * few, marks);
}

TEST(parts_of_more_pairs_than_32_bits_can_number) {
    const int64_t n = 70001;
    kn_array *x = counting(KN_INT64, KN_INTS(n)), *pairs = KN_FORMULA(s, "70001 * x[:, None] + x", x);
    const double last = (double)(n * n - 1);
    assert_values(KN_FORMULA(s, "pairs[-1, -2:]", pairs), last - 1, last);
    assert_values(KN_FORMULA(s, "reshape(pairs, (-1,))[-2:]", pairs), last - 1, last);
    assert_values(KN_FORMULA(s, "max(pairs[-2:], axis=1)", pairs), last - (double)n, last);
}

/* On CUDA a kernel may start before the last has ended. Each of these reads first what the last wrote last,
 * and overwrites what that one read. */
TEST(each_kernel_of_a_chain_sees_all_of_the_one_before) {
    static const int64_t lengths[] = {33, 40000, 3000001};
    for (int i = 0; i < case_count(3, 3, 1) && i < COUNT_OF(lengths); i++) {
        const int steps = 2 * case_count(10, 500, 5);
        kn_array *start = counting(KN_INT32, 1, &lengths[i]), *x = kn_retain(start);
        kn_scope *step = kn_scope_new();
        for (int j = 0; j < steps; j++, kn_scope_clear(step)) {
            kn_set(&x, KN_FORMULA(step, "x[::-1] + 1", x));
            assert_ok(kn_eval(KN_ARRAYS(x)));
        }
        kn_scope_free(step);
        assert_same(x, kn_add(s, start, kn_int(s, steps)));
        kn_release(x);
    }
}

TEST(a_large_matrix_times_a_vector_either_way) {
    const int64_t rows = 1100, width = 1001;
    kn_array *a = stored(small_integers(KN_FLOAT32, KN_INTS(rows, width))),
             *v = stored(small_integers(KN_FLOAT32, KN_INTS(width)));
    const double *m = doubles_of(a), *x = doubles_of(v);
    double *there = scratch((size_t)rows * sizeof(double)), *back = scratch((size_t)width * sizeof(double));
    for (int64_t i = 0; i < rows * width; i++) there[i / width] += m[i] * x[i % width];
    for (int64_t i = 0; i < rows * width; i++) back[i % width] += m[i] * (there[i / width] > 0);
    assert_doubles(KN_FORMULA(s, "a @ v", a, v), 0, rows, there);
    assert_doubles(KN_FORMULA(s, "(a @ v > 0) @ a", a, v), 0, width, back);
    assert_doubles(KN_FORMULA(s, "a.mT @ (a @ v > 0)", a, v), 0, width, back);
}

/* Blocks of any bits alternate with blocks of ordinary numbers, since one strange element slows its
 * neighbours. */
TEST(quotients_and_roots_are_rounded_correctly) {
    if (runs_on("opencl")) skip_because("OpenCL need not round them correctly");
    const int64_t count = case_count(1 << 18, 1 << 24, 0);
    float *a = scratch(2 * (size_t)count * sizeof(float)), *b = a + count;
    for (int64_t i = 0; i < 2 * count; i++) {
        uint32_t bits = (uint32_t)random_bits();
        if (i >> 12 & 1) bits = (bits & 0x7fffff) | (uint32_t)(100 + random_below(50)) << 23;
        if (i >> 13 & 1) bits = bits & 1 ? bits | 0x7ffff0 : bits & ~0x7ffff0U;
        memcpy(&a[i], &bits, sizeof bits);
    }
    kn_array *x = kn_from_host(s, NULL, KN_FLOAT32, KN_INTS(count), a),
             *y = kn_from_host(s, NULL, KN_FLOAT32, KN_INTS(count), b);
    const float *quotients = bytes_of(kn_divide(s, x, y)), *roots = bytes_of(kn_sqrt(s, x)),
                *inverses = bytes_of(kn_reciprocal(s, y));
    for (int64_t i = 0; i < count; i++) {
        const float got[] = {quotients[i], roots[i], inverses[i]},
                    wanted[] = {a[i] / b[i], sqrtf(a[i]), 1 / b[i]};
        for (int j = 0; j < COUNT_OF(got); j++)
            if (isnan(wanted[j]) ? !isnan(got[j])
                                 : got[j] != wanted[j] || !signbit(got[j]) != !signbit(wanted[j]))
                fail_because("%a and %a give %a, not %a", a[i], b[i], got[j], wanted[j]);
    }
}

/* The longer rows take a cluster of blocks, where a GPU has those. */
TEST(what_is_found_for_each_row_is_stored_with_the_rows) {
    static const int64_t shapes[][2] = {{300, 1000}, {11, 40001}, {9, 65536}, {8, 100000}, {8, 262144}};
    for (int i = 0; i < case_count(5, 5, 1) && i < COUNT_OF(shapes); i++) {
        const int64_t rows = shapes[i][0], width = shapes[i][1];
        describe_case("%d by %d", (int)rows, (int)width);
        kn_array *x = stored(small_integers(KN_FLOAT32, 2, shapes[i]));
        kn_array *total = KN_FORMULA(s, "sum(x, axis=1)", x),
                 *gaps = KN_FORMULA(s, "x - total[:, None]", x, total);
        kn_array *widest = KN_FORMULA(s, "max(gaps, axis=1)", gaps),
                 *y = KN_FORMULA(s, "gaps - widest[:, None]", gaps, widest);
        const kn_stats before = stats_now();
        assert_ok(kn_eval(KN_ARRAYS(total, y)));
        if (!runs_on("cpu") && (i == 0 || runs_on("cuda")))
            assert_in_range(RISE(before, launches), 1, i ? 5 : 1); /* 5 where a row is cut into chunks */
        double *expected = doubles_of(x), *totals = scratch((size_t)rows * sizeof(double));
        for (int64_t r = 0; r < rows; r++) {
            double *row = expected + r * width, top = -INFINITY;
            for (int64_t j = 0; j < width; j++) totals[r] += row[j], top = fmax(top, row[j]);
            for (int64_t j = 0; j < width; j++) row[j] -= top;
        }
        assert_doubles(total, 0, rows, totals);
        assert_doubles(y, 0, rows * width, expected);
    }
}

TEST(a_long_column_of_quotients_ends_partway_through_its_loads) {
    const int64_t rows = 1003, width = 1100;
    kn_array *x = stored(small_integers(KN_FLOAT32, KN_INTS(rows, width))),
             *by = stored(random_array(KN_INT8, KN_INTS(rows, 1), 0, 3));
    const double *terms = doubles_of(x), *powers = doubles_of(by);
    double *expected = scratch((size_t)width * sizeof(double));
    for (int64_t i = 0; i < rows * width; i++)
        expected[i % width] += ldexp(terms[i], -(int)powers[i / width]);
    assert_doubles(KN_FORMULA(s, "sum(x / (1 << by), axis=0)", x, by), 0, width, expected);
}

/* PoCL once took time that was exponential in the number of loops ahead of a barrier. */
TEST(many_short_sums_share_a_kernel_with_a_long_one) {
    kn_array *total = kn_int(s, 0);
    double expected = 0;
    for (int i = 0; i <= 12; i++) {
        const int64_t rows = i < 12 ? 2 + i % 3 : 1, width = i < 12 ? 3 + i : 900;
        kn_array *x = stored(small_integers(KN_FLOAT32, KN_INTS(rows, width)));
        total = KN_FORMULA(s, "total + sum(-sum(x, axis=1))", total, x);
        const double *terms = doubles_of(x);
        for (int64_t j = 0; j < rows * width; j++) expected -= terms[j];
    }
    assert_doubles(total, 0, 1, &expected);
}
