/* Operations across a warp have one meaning on every device, where the last warp is cut short too. */
#include "support.h"

#include <kiln/kernel.h>

KN_CONSTANT(TURNS, 32 * 3 + 11)

// clang-format off
KN_KERNEL(across_warps, (KN_IN(int32_t, x), KN_OUT(double, out)),
    KN_PRIVATE(double, sum, TURNS);
    KN_PRIVATE(int8_t, least, TURNS);
    KN_PRIVATE(float, running, TURNS);
    KN_PRIVATE(uint32_t, odd, TURNS);
    KN_PRIVATE(kn_float16, fifth, TURNS);
    KN_PRIVATE(int, mixed, TURNS);
    KN_FOR_THREADS(i, TURNS) {
        KN_SLOT(sum, i) = x[i], KN_SLOT(least, i) = (int8_t)x[i], KN_SLOT(running, i) = (float)x[i];
        KN_SLOT(odd, i) = x[i] & 1, KN_SLOT(fifth, i) = kn_f16_from_f32((float)x[i]), KN_SLOT(mixed, i) = x[i];
    }
    KN_WARP_REDUCE(sum, KN_ADD);
    KN_WARP_REDUCE(least, KN_MIN);
    KN_WARP_SCAN(running, KN_ADD);
    KN_WARP_BALLOT(odd);
    KN_WARP_BROADCAST(fifth, 5);
    KN_WARP_SHUFFLE(mixed, i, 7 * i + 1);
    KN_FOR_THREADS(i, TURNS) {
        KN_GLOBAL double *own = out + 6 * (int64_t)i;
        own[0] = KN_SLOT(sum, i), own[1] = KN_SLOT(least, i), own[2] = KN_SLOT(running, i);
        own[3] = KN_SLOT(odd, i), own[4] = kn_f32_from_f16(KN_SLOT(fifth, i)), own[5] = KN_SLOT(mixed, i);
    }
)

KN_KERNEL(powers, (KN_IN(float, x), KN_OUT(float, y), KN_VALUE(int, n)),
    KN_FOR_THREADS(i, n) y[i] = kn_fast_exp2_f32(kn_min_f32(kn_max_f32(x[i], -1e30F), KN_INFINITY_F32));
)
// clang-format on

TEST(each_operation_gives_what_a_plain_loop_does) {
    kn_array *x = random_array(KN_INT32, KN_INTS(TURNS), -99, 99);
    const double *given = doubles_of(x);
    double expected[TURNS][6] = {{0}};
    for (int i = 0; i < TURNS; i++) {
        const int first = i / 32 * 32, source = first + (7 * i + 1) % 32;
        expected[i][1] = INFINITY, expected[i][4] = given[first + 5],
        expected[i][5] = given[source < TURNS ? source : i];
        for (int j = first; j < first + 32 && j < TURNS; j++) {
            expected[i][0] += given[j], expected[i][1] = fmin(expected[i][1], given[j]);
            expected[i][2] += j <= i ? given[j] : 0, expected[i][3] += ldexp((int)given[j] & 1, j - first);
        }
    }
    for (int threads = 64; threads <= (runs_on("opencl") ? 64 : 256); threads *= 4) {
        kn_array *out = kn_zeros(s, NULL, KN_FLOAT64, KN_INTS(TURNS, 6));
        assert_ok(across_warps_launch(KN_LAUNCH(.grid = {1}, .block = {threads}, .checked = runs_on("cpu")),
                                      x, out));
        assert_doubles(out, 0, kn_array_size(out), expected[0]);
    }
    assert_status(across_warps_launch(KN_LAUNCH(.grid = {1}, .block = {48}), x,
                                      kn_zeros(s, NULL, KN_FLOAT64, KN_INTS(TURNS, 6))),
                  KN_ERROR_VALUE, "multiple of 32 threads");
}

TEST(the_fast_power_of_two_is_close_and_keeps_the_special_values) {
    kn_array *x = random_array(KN_FLOAT32, KN_INTS(5000), -126, 127.99), *y = kn_copy(s, x);
    assert_ok(powers_launch(KN_LAUNCH(.grid = {1}), x, y, 5000));
    double error = 1;
    assert_ok(kn_item_f64(KN_FORMULA(s, "max(abs(y / 2 ** astype(x, float64) - 1))", x, y), &error));
    assert_true(error < 5e-7);
    x = VECTOR(KN_FLOAT32, -INFINITY, -127, 0, 128, 1e30, INFINITY, NAN), y = kn_copy(s, x);
    assert_ok(powers_launch(KN_LAUNCH(.grid = {1}), x, y, 7));
    assert_values(y, 0, 0, 1, INFINITY, INFINITY, INFINITY, NAN);
}
