/* Reductions over every set of axes, on every type, and at each size where their method changes. */
#include "support_reference.h"

/* Whole numbers, so that sums are exact in any order and extremes are tied. */
static dense random_whole(kn_dtype dtype, const extents *shape, int low, int high) {
    const dense x = dense_new(dtype, shape);
    for (int64_t i = 0; i < x.size; i++) {
        const int64_t real = low + random_below(high - low + 1);
        x.at[i] = rounded_to(dtype, number_of((long double)real,
                                              real && is_complex(dtype) ? (long double)random_below(2) : 0));
    }
    return x;
}

/* They are evaluated together, which takes fewer compiles. It frees x. */
static void check_reductions(dense x, uint32_t axes, bool keepdims, int count, const reduction *kinds) {
    kn_array *input = uploaded_dense(&x), *results[REDUCTION_COUNT];
    reduction taken[REDUCTION_COUNT];
    int total = 0;
    for (int i = 0; i < count; i++)
        if (reduction_takes(kinds[i], x.dtype))
            taken[total] = kinds[i], results[total++] = kiln_reduce(kinds[i], input, axes, keepdims);
    assert_ok(kn_eval(total, results));
    for (int i = 0; i < total; i++) {
        describe_case("%s of %s over axis bits %#x", reduction_name(taken[i]), dense_description(&x), axes);
        dense expected = dense_reduce(taken[i], &x, axes, keepdims);
        assert_dense(results[i], &expected);
        dense_free(&expected);
    }
    dense_free(&x);
    kn_scope_clear(s);
}
#define KINDS(...) KN_LIST(reduction, __VA_ARGS__)
#define EVERY_KIND KINDS(SUM, PROD, MIN, MAX, MEAN, ARGMIN, ARGMAX, ALL, ANY, COUNT_NONZERO)

/* Whether to try case i, if only that many in each hundred are tried. */
static bool is_sampled(int i, int percent) { return i * 37 % 100 < percent; }

TEST(every_set_of_axes) {
    for (int axes = 0; axes < 16; axes++)
        if (is_sampled(axes, case_count(100, 100, 25)))
            check_reductions(random_whole(KN_INT32, &(extents){4, {3, 4, 5, 7}}, -3, 9), (uint32_t)axes,
                             axes % 3 == 0, EVERY_KIND);
}

TEST(every_type) {
    FOR_EACH_DTYPE(t) {
        if (!is_sampled((int)t, case_count(100, 100, 20))) continue;
        check_reductions(random_whole(t, &(extents){2, {9, 6}}, -2, 3), 2, false, EVERY_KIND);
        check_reductions(random_whole(t, &(extents){2, {3, 301}}, -2, 9), 2, false,
                         KINDS(SUM, MIN, MAX, ARGMIN, ARGMAX, ALL, ANY));
    }
}

TEST(every_size_regime) {
    /* Rows and their length: tiny, short, a row for a team, a row kept in registers, and chunks, even or
     * ragged. */
    static const int64_t sizes[][2] = {{1, 1},      {5, 16},    {5, 17},     {3, 64},      {3, 65},
                                       {2, 512},    {2, 513},   {140000, 3}, {131072, 4},  {20000, 10},
                                       {5000, 17},  {1100, 64}, {1025, 100}, {300, 1000},  {70, 1024},
                                       {17, 4096},  {9, 8193},  {5, 16384},  {1, 16385},   {31, 16388},
                                       {32, 16385}, {1, 65537}, {3, 70001},  {1, 1048579}, {1100, 1031}};
    for (int i = 0; i < 2 * COUNT_OF(sizes); i++) {
        if (!is_sampled(i, case_count(100, 100, 30))) continue;
        const int axis = i % 2;
        const int64_t rows = sizes[i / 2][0], length = sizes[i / 2][1];
        const extents shape = {2, {axis ? rows : length, axis ? length : rows}};
        const dense x = random_whole(KN_FLOAT32, &shape, -7, 7);
        x.at[x.size - 1] = 8,
                      x.at[random_below(x.size)] = 8; /* a winner in the last lane of the last chunk */
        if (rows > 2) x.at[random_below(x.size)] = NAN;
        check_reductions(x, 1U << axis, false, KINDS(SUM, MIN, ARGMAX));
    }
}

TEST(a_middle_axis_and_the_two_around_it) {
    for (uint32_t axes = 2; axes <= 5; axes += 3)
        check_reductions(random_whole(KN_INT16, &(extents){3, {33, 270, 20}}, -999, 999), axes, true,
                         KINDS(SUM, ARGMIN));
}

TEST(the_worst_value_of_a_type_can_win) {
    kn_array *x = kn_full(s, NULL, KN_FLOAT32, KN_INTS(20001), kn_float(s, -INFINITY));
    assert_values(kn_max(s, x, NULL), -INFINITY);
    assert_values(kn_argmax(s, x, NULL), 0);
    assert_values(kn_argmin(s, kn_full(s, NULL, KN_UINT8, KN_INTS(100), kn_int(s, 255)), NULL), 0);
}

TEST(the_first_nan_wins) {
    kn_array *x = VECTOR(KN_FLOAT32, 2, NAN, 7, -1, NAN);
    kn_array *results[] = {kn_max(s, x, NULL), kn_min(s, x, NULL), kn_argmax(s, x, NULL),
                           kn_argmin(s, x, NULL)};
    assert_ok(kn_eval(COUNT_OF(results), results));
    for (int i = 0; i < COUNT_OF(results); i++) assert_values(results[i], i < 2 ? NAN : 1);
}

TEST(nothing_reduces_to_the_identity_or_an_error) {
    kn_array *none = counting(KN_FLOAT32, KN_INTS(0)), *empty_rows = counting(KN_FLOAT32, KN_INTS(3, 0));
    assert_values(kn_sum(s, none, NULL), 0);
    assert_values(kn_prod(s, empty_rows, KN_REDUCE(KN_AXES(1))), 1, 1, 1);
    assert_values(kn_all(s, none, NULL), 1);
    assert_values(kn_any(s, none, NULL), 0);
    assert_values(kn_mean(s, none, NULL), NAN);
    assert_shape(kn_max(s, counting(KN_FLOAT32, KN_INTS(0, 3)), KN_REDUCE(KN_AXES(1))), 0);
    assert_fails(kn_max(s, empty_rows, KN_REDUCE(KN_AXES(1))), KN_ERROR_VALUE, "max: there are no elements");
    assert_fails(kn_argmin(s, none, NULL), KN_ERROR_VALUE, "argmin: there are no elements");
}

TEST(a_type_can_be_asked_for) {
    kn_array *x = VECTOR(KN_UINT8, 200, 100), *wrapped = kn_sum(s, x, KN_REDUCE(.dtype = KN_UINT8));
    assert_dtype(wrapped, KN_UINT8);
    assert_values(wrapped, 44);
    assert_dtype(kn_mean(s, x, KN_REDUCE(.dtype = KN_FLOAT32)), KN_FLOAT32);
}

TEST(variance_survives_a_large_mean) {
    kn_array *x = array_of(KN_FLOAT32, KN_INTS(2, 4), VALUES(1e6 + 1, 1e6 + 2, 1e6 + 3, 1e6 + 6, 5, 5, 5, 5));
    assert_values(kn_var(s, x, KN_REDUCE(KN_AXES(-1))), 3.5, 0);
    assert_close(kn_std(s, x, KN_REDUCE(KN_AXES(1), .correction = 1)), 1e-6, sqrt(14.0 / 3), 0);
    assert_values(kn_var(s, VECTOR(KN_FLOAT32, 1), KN_REDUCE(.correction = 1)), NAN);
    kn_array *spread = kn_var(
        s, array_of_numbers(KN_COMPLEX64, KN_INTS(2), (number[]){number_of(3, 4), number_of(-3, -4)}), NULL);
    assert_dtype(spread, KN_FLOAT32);
    assert_close(spread, 1e-6, 25);
}

TEST(logsumexp_and_softmax_do_not_overflow) {
    kn_array *x = array_of(KN_FLOAT32, KN_INTS(3, 2), VALUES(1000, 1000, -INFINITY, -INFINITY, 0, -INFINITY));
    assert_close(kn_logsumexp(s, x, KN_REDUCE(KN_AXES(1))), 1e-6, 1000 + M_LN2, -INFINITY, 0);
    assert_close(kn_softmax(s, x, KN_REDUCE(KN_AXES(1))), 1e-6, 0.5, 0.5, NAN, NAN, 1, 0);
}
