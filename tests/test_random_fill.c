/* Filling part of an array with a draw, and the future that reports on it. */
#include "support_random.h"

static void assert_future(kn_future *future, kn_status expected, const char *fragment) {
    const kn_status status = kn_future_wait(future);
    const char *message = scratch_text("%s", kn_future_message(future));
    assert_true(kn_future_ready(future));
    kn_future_release(future);
    if (status != expected || !strstr(message, fragment)) fail_because("status %d: %s", status, message);
}

TEST(a_fill_leaves_the_guards_alone) {
    const double *normals = doubles_of(DRAW(KN_FLOAT32, 5, KN_NORMAL));
    for (int count = 1; count <= 5; count += 2)
        for (int first = 1; first <= 3; first++) {
            describe_case("%d from %d", count, first);
            kn_array *x = counting(KN_FLOAT32, KN_INTS(10));
            double *expected = doubles_of(x);
            memcpy(expected + first, normals, (size_t)count * sizeof *normals);
            assert_future(
                kn_random_fill(x, KN_INDEX(KN_RANGE(first, first + count)), KN_DISTRIBUTION(KN_NORMAL), KEY),
                KN_OK, "");
            assert_doubles(x, 0, 10, expected);
        }
}

TEST(a_large_strided_fill_is_in_place) {
    enum { COUNT = (1 << 18) + 4 };
    const double *words =
        doubles_of(drawn_on(the_cpu(), (scalar_draw){KN_BITS, KN_UINT32, {0}}, KN_INTS(COUNT), KEY));
    for (int64_t step = 1; step <= 2; step++) {
        kn_array *x = counting(KN_UINT32, KN_INTS(step * COUNT + 2));
        double *expected = doubles_of(x);
        for (int64_t i = 0; i < COUNT; i++) expected[1 + step * i] = words[i];
        const kn_stats before = stats_now();
        assert_future(kn_random_fill(x, KN_INDEX(KN_SLICE(1, -1, step)), KN_DISTRIBUTION(KN_BITS), KEY),
                      KN_OK, "");
        assert_in_range(RISE(before, allocated_bytes), 0, 4096);
        assert_doubles(x, 0, kn_array_size(x), expected);
    }
}

TEST(earlier_expressions_keep_their_values) {
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2, 3, 4, 5), *earlier = kn_copy(s, x);
    kn_future_release(kn_random_fill(x, 0, NULL, KN_DISTRIBUTION(KN_NORMAL), KEY));
    assert_same(x, DRAW(KN_FLOAT32, 5, KN_NORMAL));
    assert_values(earlier, 1, 2, 3, 4, 5);
}

TEST(the_future_reports_a_refusal_and_the_array_is_unchanged) {
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2, 3);
    const kn_distribution *normal = KN_DISTRIBUTION(KN_NORMAL);
    assert_future(kn_random_fill(x, 0, NULL, KN_DISTRIBUTION(KN_GAMMA, kn_int(s, -1)), KEY), KN_ERROR_VALUE,
                  "gamma: shape");
    assert_future(kn_random_fill(x, 0, NULL, KN_DISTRIBUTION(KN_BITS), KEY), KN_ERROR_TYPE, "float32");
    assert_future(kn_random_fill(x, KN_INDEX(KN_AT(3)), normal, KEY), KN_ERROR_INDEX, "out of range");
    assert_future(kn_random_fill(x, KN_INDEX(KN_BY(VECTOR(KN_INT64, 0))), normal, KEY), KN_ERROR_VALUE,
                  "must not be arrays");
    assert_future(kn_random_fill(x, KN_INDEX(KN_AT(0)), KN_DISTRIBUTION(KN_NORMAL, x), KEY), KN_ERROR_VALUE,
                  "loc has shape (3,)");
    assert_future(kn_random_fill(NULL, 0, NULL, normal, KEY), KN_ERROR_VALUE, "NULL");
    assert_values(x, 1, 2, 3);
}

TEST(the_future_reports_a_bad_element) {
    const kn_distribution *spoiled = KN_DISTRIBUTION(KN_EXPONENTIAL, VECTOR(KN_FLOAT32, 1, -1));
    assert_future(kn_random_fill(VECTOR(KN_FLOAT32, 1, 2), 0, NULL, spoiled, KEY), KN_ERROR_VALUE,
                  "exponential: scale");
    assert_future(kn_random_fill(VECTOR(KN_FLOAT32, 1, 2, 3), KN_INDEX(KN_RANGE(1, 3)), spoiled, KEY),
                  KN_ERROR_VALUE, "exponential: scale");
}
