/* Inputs at which samplers commonly go wrong. tests/python has the tests of goodness of fit. */
#include "support_random.h"

enum { COUNT = 1 << 16 };

typedef struct moments {
    double mean, variance;
} moments;

/* Of x - centre. */
static moments moments_of(kn_array *x, double centre) {
    const double *values = doubles_of(x), count = (double)kn_array_size(x);
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < kn_array_size(x); i++)
        sum += values[i] - centre, squares += (values[i] - centre) * (values[i] - centre);
    return (moments){sum / count, squares / count - sum / count * (sum / count)};
}

static void assert_near(double got, double expected, double deviation_of_one) {
    if (!(fabs(got - expected) <= 4.5 * deviation_of_one / sqrt(COUNT)))
        fail_because("%.9g is too far from %.9g", got, expected);
}

static void assert_share(kn_array *x, double low, double high, double chance) {
    const double *values = doubles_of(x);
    int inside = 0;
    for (int i = 0; i < COUNT; i++) inside += values[i] >= low && values[i] <= high;
    assert_near((double)inside / COUNT, chance, sqrt(chance * (1 - chance)));
}

TEST(beta_with_tiny_shapes) {
    for (kn_dtype t = KN_FLOAT32; t <= KN_FLOAT64; t++) {
        describe_case("%s", kn_dtype_name(t));
        kn_array *even = DRAW(t, COUNT, KN_BETA, kn_float(s, 1e-3), kn_float(s, 1e-3));
        assert_share(even, 0, 1, 1);
        assert_share(even, 0.1, 0.9, 0.00219);
        assert_near(moments_of(DRAW(t, COUNT, KN_BETA, kn_float(s, 1e-3), kn_float(s, 3e-3)), 0).mean, 0.25,
                    0.433);
    }
}

TEST(gamma_with_a_tiny_shape) {
    assert_share(DRAW(KN_FLOAT32, COUNT, KN_GAMMA, kn_float(s, 0.01)), 0, 1e-30, 0.504);
    assert_share(DRAW(KN_FLOAT32, COUNT, KN_GAMMA, kn_float(s, 0)), 0, 0, 1);
}

TEST(poisson_at_every_scale) {
    static const double means[] = {0, 1e3, 1e10, 0x1p52};
    for (int i = 0; i < 2 * COUNT_OF(means); i++) {
        const double mean = means[i / 2];
        describe_case("%s mean of %g", i % 2 ? "an array" : "a scalar", mean);
        kn_array *lam = i % 2 ? VECTOR(KN_FLOAT64, mean) : kn_float(s, mean);
        const moments m = moments_of(DRAW(KN_INT64, COUNT, KN_POISSON, lam), mean);
        assert_near(m.mean, 0, sqrt(mean));
        assert_near(m.variance, mean, sqrt(mean + 2 * mean * mean));
    }
}

TEST(poisson_past_its_limit) {
    static const double means[] = {1e16, INFINITY, NAN};
    for (int i = 0; i < COUNT_OF(means); i++) {
        assert_fails(DRAW(KN_INT64, COUNT, KN_POISSON, kn_float(s, means[i])), KN_ERROR_VALUE, "lam must be");
        assert_fails(DRAW(KN_INT64, COUNT, KN_POISSON, VECTOR(KN_FLOAT64, means[i])), KN_ERROR_VALUE,
                     "lam must be");
    }
}

/* With so few values between the bounds, many draws would round to the upper one. */
TEST(uniforms_stay_below_the_upper_bound) {
    assert_share(DRAW(KN_FLOAT16, COUNT, KN_UNIFORM), 0, 1 - 0x1p-11, 1);
    assert_share(DRAW(KN_BFLOAT16, COUNT, KN_UNIFORM, kn_int(s, 1), kn_int(s, 2)), 1, 2 - 0x1p-7, 1);
    assert_share(DRAW(KN_FLOAT32, COUNT, KN_UNIFORM, kn_int(s, 1), kn_float(s, 1 + 0x1p-22)), 1, 1 + 0x1p-23,
                 1);
}

TEST(a_draw_has_one_value) {
    kn_array *r = DRAW(KN_FLOAT64, 3, KN_UNIFORM);
    const double *rows = doubles_of(kn_add(s, r, kn_zeros(s, NULL, KN_FLOAT64, KN_INTS(5, 3))));
    assert_values(kn_subtract(s, r, r), 0, 0, 0);
    for (int i = 0; i < 15; i += 3) assert_doubles(r, 0, 3, rows + i);
    assert_true(rows[0] != rows[1]);
}

TEST(a_weight_of_zero_is_never_drawn) {
    kn_array *x = DRAW(KN_INT32, COUNT, KN_DISCRETE, VECTOR(KN_FLOAT32, 0, 1, 0, 3, 0));
    assert_share(x, 1, 1, 0.25);
    assert_share(x, 1, 3, 1);
    assert_share(x, 2, 2, 0);
}

TEST(more_weights_than_a_float32_can_count) {
    enum { WEIGHTS = 1 << 25 };
    const int32_t *x =
        bytes_of(DRAW(KN_INT32, COUNT, KN_DISCRETE, kn_ones(s, NULL, KN_FLOAT32, KN_INTS(WEIGHTS))));
    int odd_and_high = 0;
    for (int i = 0; i < COUNT; i++) odd_and_high += x[i] > WEIGHTS / 2 && x[i] % 2;
    assert_near((double)odd_and_high / COUNT, 0.25, 0.433);
}

TEST(parameters_broadcast_and_give_the_shape) {
    kn_array *loc = array_of(KN_INT32, KN_INTS(2, 1), VALUES(10, 20)), *scale = VECTOR(KN_FLOAT32, 0, 0, 0);
    kn_array *x = kn_random(s, NULL, KN_DEFAULT_DTYPE, 0, NULL, KN_DISTRIBUTION(KN_NORMAL, loc, scale), KEY);
    assert_same(x, array_of(KN_FLOAT64, KN_INTS(2, 3), VALUES(10, 10, 10, 20, 20, 20)));
    assert_no_dimensions(kn_random(s, NULL, KN_FLOAT32, 0, NULL, KN_DISTRIBUTION(KN_NORMAL), KEY));
    assert_doubles(DRAW(KN_FLOAT32, 0, KN_GAMMA, kn_int(s, 2)), 0, 0, NULL);
}

TEST(the_whole_range_of_a_type_is_its_bits) {
    assert_same(DRAW(KN_UINT64, 9, KN_INTEGERS_INCLUSIVE, kn_int(s, 0), kn_uint(s, UINT64_MAX)),
                kn_random(s, the_cpu(), KN_UINT64, KN_INTS(9), KN_DISTRIBUTION(KN_BITS), KEY));
}

TEST(bounds_of_different_types) {
    assert_share(DRAW(KN_INT64, COUNT, KN_INTEGERS, kn_int(s, INT64_MIN), kn_uint(s, UINT64_C(1) << 63)), 0,
                 0x1p63, 0.5);
    assert_share(DRAW(KN_INT32, COUNT, KN_INTEGERS, kn_int(s, -2), VECTOR(KN_UINT8, 0)), -2, -1, 1);
}
