/* Views show the right elements, at no cost. */
#include "support.h"

static kn_array *numbered(int ndim, const int64_t *shape) { return counting(KN_INT32, ndim, shape); }

TEST(reshape_keeps_row_major_order) {
    kn_array *x = kn_reshape(s, numbered(KN_INTS(6)), KN_INTS(2, -1));
    assert_shape(x, 2, 3);
    assert_values(x, 0, 1, 2, 3, 4, 5);
    assert_values(kn_reshape(s, kn_matrix_transpose(s, x), KN_INTS(2, 3)), 0, 3, 1, 4, 2, 5);
    assert_no_dimensions(kn_reshape(s, numbered(KN_INTS(1, 1)), 0, NULL));
    assert_shape(kn_reshape(s, numbered(KN_INTS(0, 4)), KN_INTS(2, -1, 3)), 2, 0, 3);
}

TEST(axes_are_permuted_and_moved) {
    kn_array *x = numbered(KN_INTS(2, 3, 2)), *rotated = kn_permute_dims(s, x, KN_INTS(-1, 0, 1));
    assert_shape(rotated, 2, 2, 3);
    assert_values(rotated, 0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11);
    assert_same(kn_moveaxis(s, x, KN_INTS(2), (int64_t[]){0}), rotated);
    assert_values(kn_permute_dims(s, x, 0, NULL), 0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11);
    assert_values(kn_matrix_transpose(s, x), 0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11);
}

TEST(broadcasting_repeats) {
    kn_array *x = kn_broadcast_to(s, numbered(KN_INTS(2, 1)), KN_INTS(2, 2, 3));
    assert_values(x, 0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1);
    assert_shape(kn_broadcast_to(s, numbered(KN_INTS(1)), KN_INTS(3, 0)), 3, 0);
}

TEST(flip_reverses_the_named_axes) {
    kn_array *x = numbered(KN_INTS(2, 3));
    assert_values(kn_flip(s, x, KN_INTS(-1)), 2, 1, 0, 5, 4, 3);
    assert_values(kn_flip(s, x, 0, NULL), 5, 4, 3, 2, 1, 0);
    assert_same(kn_flip(s, x, 0, (int64_t[]){0}), x);
}

TEST(unit_axes_come_and_go) {
    kn_array *x = kn_expand_dims(s, numbered(KN_INTS(2, 3)), KN_INTS(0, -2));
    assert_shape(x, 1, 2, 1, 3);
    assert_shape(kn_squeeze(s, x, KN_INTS(2)), 1, 2, 3);
    assert_same(kn_squeeze(s, x, 0, NULL), numbered(KN_INTS(2, 3)));
}

TEST(diagonals_lie_above_and_below) {
    kn_array *x = numbered(KN_INTS(2, 3, 4));
    assert_values(kn_diagonal(s, x, 0), 0, 5, 10, 12, 17, 22);
    assert_values(kn_diagonal(s, x, 2), 2, 7, 14, 19);
    assert_values(kn_diagonal(s, x, -1), 4, 9, 16, 21);
    assert_shape(kn_diagonal(s, x, INT64_MAX), 2, 0);
    assert_shape(kn_diagonal(s, x, INT64_MIN), 2, 0);
}

static int64_t python_bound(int64_t bound, int64_t extent, int64_t step, bool is_start) {
    const int64_t low = step > 0 ? 0 : -1, high = extent + low;
    if (bound == KN_NONE) return is_start == (step > 0) ? low : high;
    if (bound < 0) bound += extent;
    return bound < low ? low : bound > high ? high : bound;
}

TEST(every_slice_is_pythons) {
    enum { EXTENT = 5 };
    static const int64_t bounds[] = {KN_NONE, -INT64_MAX, -6, -5, -2, -1, 0, 1, 4, 5, INT64_MAX};
    static const int64_t steps[] = {1, 2, 7, -1, -3, INT64_MAX / 2, -INT64_MAX / 2};
    kn_array *x = numbered(KN_INTS(EXTENT));
    for (int i = 0; i < COUNT_OF(bounds) * COUNT_OF(bounds) * COUNT_OF(steps); i++) {
        const int64_t start = bounds[i % COUNT_OF(bounds)],
                      stop = bounds[i / COUNT_OF(bounds) % COUNT_OF(bounds)];
        const int64_t step = steps[i / COUNT_OF(bounds) / COUNT_OF(bounds)],
                      end = python_bound(stop, EXTENT, step, false);
        describe_case("%lld:%lld:%lld", (long long)start, (long long)stop, (long long)step);
        double expected[EXTENT];
        int count = 0;
        for (int64_t at = python_bound(start, EXTENT, step, true); step > 0 ? at < end : at > end; at += step)
            expected[count++] = (double)at;
        assert_doubles(kn_index(s, x, KN_INDEX(KN_SLICE(start, stop, step))), 0, count, expected);
    }
}

TEST(subscripts_mix) {
    kn_array *x = numbered(KN_INTS(2, 3, 4));
    kn_array *part =
        kn_index(s, x, KN_INDEX(KN_AT(-1), KN_NEW_AXIS, KN_ELLIPSIS, KN_SLICE(KN_NONE, KN_NONE, -3)));
    assert_shape(part, 1, 3, 2);
    assert_values(part, 15, 12, 19, 16, 23, 20);
    assert_no_dimensions(kn_index(s, x, KN_INDEX(KN_AT(1), KN_AT(2), KN_AT(3))));
    assert_same(kn_index(s, x, 0, NULL), x);
}

TEST(sixteen_dimensions_work) {
    kn_array *x = numbered(KN_INTS(2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2));
    const double *values = doubles_of(kn_add(s, kn_permute_dims(s, x, 0, NULL), kn_int(s, 1)));
    for (int i = 0; i < 1 << 16; i++) {
        int reversed = 0;
        for (int bit = 0; bit < 16; bit++) reversed |= (i >> bit & 1) << (15 - bit);
        assert_int_equal(values[i], reversed + 1);
    }
}

TEST(evaluating_a_view_of_stored_data_copies_nothing) {
    kn_array *x = numbered(KN_INTS(100, 100));
    const kn_stats before = stats_now();
    assert_ok(
        kn_eval(KN_ARRAYS(kn_reshape(s, x, KN_INTS(-1)), kn_flip(s, kn_matrix_transpose(s, x), KN_INTS(0)))));
    assert_int_equal(RISE(before, launches), 0);
    assert_int_equal(RISE(before, allocated_bytes), 0);
}

TEST(a_view_outlives_its_base) {
    kn_array *base = kn_from_host(NULL, NULL, KN_INT32, KN_INTS(3), (int32_t[]){1, 2, 3});
    kn_array *view = kn_flip(s, base, 0, NULL);
    kn_release(base);
    assert_values(kn_add(s, view, VECTOR(KN_INT32, 10, 20, 30)), 13, 22, 31);
}

TEST(positions_beyond_32_bits_are_exact) {
    kn_array *x = kn_reshape(s, kn_arange_i64(s, NULL, KN_INT64, 0, 1LL << 40, 1), KN_INTS(1 << 20, 1 << 20));
    kn_array *flat = kn_reshape(s, kn_matrix_transpose(s, x), KN_INTS(-1));
    assert_values(kn_index(s, flat, KN_INDEX(KN_RANGE(-2, KN_NONE))), 0x1p40 - 0x1p20 - 1, 0x1p40 - 1);
}
