/* Sobol points: the published sequence, balance, and offsets. */
#include "support_random.h"

enum { DIMENSIONS = KN_SOBOL_MAX_DIMENSIONS, POINTS = 1024 };

static const double *points(int64_t count, int64_t dimensions, kn_key key, const kn_sobol_options *options) {
    return doubles_of(kn_sobol(s, NULL, KN_FLOAT64, count, dimensions, key, options));
}

/* From scipy.stats.qmc.Sobol(1111, scramble=False). */
TEST(unscrambled_points_are_scipys) {
    static const int columns[] = {0, 1, 2, 10, 100, 500, 1023, 1110};
    static const double first_in_eighths[8][4] = {{0, 0, 0, 0}, {4, 4, 4, 4}, {6, 2, 2, 2}, {2, 6, 6, 6},
                                                  {3, 3, 5, 7}, {7, 7, 1, 3}, {5, 1, 7, 5}, {1, 5, 3, 1}};
    static const double point_1000[] = {225, 99, 531, 87, 787, 743, 731, 379};
    static const double point_100000[] = {8005, 14101, 123677, 36431, 62853, 24493, 50949, 76745};
    const double *x = points(POINTS, DIMENSIONS, KEY, KN_SOBOL(.unscrambled = true));
    const double *far = points(1, DIMENSIONS, kn_key_skip(KEY, 100000), KN_SOBOL(.unscrambled = true));
    for (int i = 0; i < 8; i++) {
        for (int d = 0; d < 4; d++) assert_true(x[i * DIMENSIONS + d] == first_in_eighths[i][d] / 8);
        assert_true(x[1000 * DIMENSIONS + columns[i]] == point_1000[i] * 0x1p-10);
        assert_true(far[columns[i]] == point_100000[i] * 0x1p-17);
    }
}

/* Each cell of a grid of `across` by POINTS / across holds one point. */
static void assert_balanced(const double *x, int first, int second, int across) {
    bool is_taken[POINTS] = {false};
    const int down = POINTS / across;
    for (int i = 0; i < POINTS; i++) {
        const double u = x[i * DIMENSIONS + first], v = x[i * DIMENSIONS + second];
        if (!(u >= 0 && u < 1 && v >= 0 && v < 1)) fail_because("point %d is at (%g, %g)", i, u, v);
        const int cell = (int)(u * across) * down + (int)(v * down);
        if (is_taken[cell])
            fail_because("dimensions %d and %d have two points in cell %d", first, second, cell);
        is_taken[cell] = true;
    }
}

TEST(every_aligned_run_is_balanced) {
    static const uint64_t offsets[] = {0, UINT64_C(5) * POINTS, (UINT64_C(1) << 32) - POINTS};
    for (int i = 0; i < COUNT_OF(offsets); i++) {
        const double *x = points(POINTS, DIMENSIONS, kn_key_skip(KEY, offsets[i]), NULL);
        for (int d = 0; d < DIMENSIONS; d++) assert_balanced(x, d, d, POINTS);
        for (int across = 1; across <= POINTS; across *= 2) assert_balanced(x, 0, 1, across);
    }
}

TEST(a_point_depends_on_the_key_and_its_number_alone) {
    const double *all = doubles_of(kn_sobol(s, the_cpu(), KN_FLOAT64, 70000, 7, KEY, NULL));
    static const int offsets[] = {0, 1, 2, 3, 250, 65530};
    for (int i = 0; i < COUNT_OF(offsets); i++) {
        const double *part = points(POINTS, DIMENSIONS, kn_key_skip(KEY, (uint64_t)offsets[i]), NULL);
        for (ptrdiff_t row = 0; row < POINTS; row++)
            assert_memory_equal(part + row * DIMENSIONS, all + (offsets[i] + row) * 7, 7 * sizeof *all);
    }
    const double *other = points(POINTS, DIMENSIONS, kn_key_split(KEY, 0), NULL);
    for (int d = 0; d < 7; d++) assert_true(other[d] != all[d]);
}

TEST(float32_points_and_normals_follow_the_float64_points) {
    const double *exact = doubles_of(kn_sobol(s, the_cpu(), KN_FLOAT64, POINTS, 8, KEY, NULL));
    const double *narrow = doubles_of(kn_sobol(s, NULL, KN_FLOAT32, POINTS, 8, KEY, NULL));
    for (int i = 0; i < POINTS * 8; i++) assert_true(narrow[i] == floor(exact[i] * 0x1p24) * 0x1p-24);
    for (kn_dtype t = KN_FLOAT32; t <= KN_FLOAT64; t++) {
        const double *z = doubles_of(kn_sobol(s, NULL, t, POINTS, 8, KEY, KN_SOBOL(.normal = true)));
        for (int i = 0; i < POINTS * 8; i++)
            assert_true(fabs(erfc(-z[i] * M_SQRT1_2) / 2 - exact[i]) < (t == KN_FLOAT32 ? 1e-6 : 1e-15));
        kn_array *origin =
            kn_sobol(s, the_cpu(), t, 1, 1, KEY, KN_SOBOL(.normal = true, .unscrambled = true));
        assert_true(isfinite(*doubles_of(origin)));
    }
}

TEST(bad_requests) {
    assert_fails(kn_sobol(s, NULL, KN_FLOAT32, 1, 0, KEY, NULL), KN_ERROR_VALUE, "dimensions is 0");
    assert_fails(kn_sobol(s, NULL, KN_FLOAT32, 1, DIMENSIONS + 1, KEY, NULL), KN_ERROR_VALUE,
                 "dimensions is 1112");
    assert_fails(kn_sobol(s, NULL, KN_FLOAT32, -1, 1, KEY, NULL), KN_ERROR_VALUE, "count is -1");
    assert_fails(kn_sobol(s, NULL, KN_FLOAT32, 2, 1, kn_key_skip(KEY, UINT32_MAX), NULL), KN_ERROR_VALUE,
                 "2^32 points");
    assert_fails(kn_sobol(s, NULL, KN_INT32, 1, 1, KEY, NULL), KN_ERROR_TYPE, "int32");
}
