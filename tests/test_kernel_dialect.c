/* What a kernel's body may use: helpers, maths, random numbers, atomics, private slots, reduce and scan. */
#include "support.h"

#include <kiln/kernel.h>

#define HOST_MACRO 3
KN_CONSTANT(THREE, HOST_MACRO)
KN_CONSTANT(NINE, THREE *THREE)
KN_REAL_CONSTANT(float, HALF, 0.5F)

// clang-format off
/* OpenCL has a clamp of its own. */
KN_HELPER(float, clamp, (float x), return KN_MIN(x, (float)NINE);)
KN_HELPER(float, second_of, (KN_GLOBAL const float *x), return clamp(x[1]) * HALF;)

KN_KERNEL(maths, (KN_IN(float, x), KN_OUT(float, single), KN_OUT(double, twice)),
    KN_FOR_THREADS(i, 1) {
        single[0] = second_of(x), single[1] = kn_exp_f32(x[0]), single[2] = kn_pow_f32(x[1], x[0]);
        single[3] = kn_rsqrt_f32(x[1]), single[4] = kn_round_f32(x[0] + 2), single[5] = KN_MAX(KN_NAN_F32, x[0]);
        twice[0] = kn_log_f64(x[1]), twice[1] = kn_atan2_f64(x[0], x[1]), twice[2] = kn_erf_f64(x[0]);
    }
)

KN_KERNEL(draws, (KN_VALUE(uint64_t, key), KN_OUT(float, single), KN_OUT(double, twice), KN_OUT(float, normal)),
    KN_FOR_THREADS(i, 4000) {
        single[i] = kn_uniform_f32(kn_random_u32(key, i)), twice[i] = kn_uniform_f64(kn_random_u64(key, i));
        const kn_philox_block block = kn_philox(key, i, 0);
        normal[i] = kn_normal_f32(block.words[0], block.words[1]);
    }
)

KN_KERNEL(atomics, (KN_INOUT(int32_t, narrow), KN_INOUT(uint64_t, wide), KN_INOUT(float, single), KN_INOUT(double, twice)),
    KN_SHARED int32_t tickets;
    KN_SHARED double least;
    KN_FOR_THREADS(i, 1) tickets = 0, least = 0;
    KN_SYNC();
    KN_FOR_THREADS(i, 300) {
        kn_atomic_add_i32(&narrow[0], kn_shared_add_i32(&tickets, 1));
        kn_atomic_min_i32(&narrow[1], -i);
        kn_atomic_or_i32(&narrow[2], 1 << i % 5);
        kn_atomic_add_i32(&narrow[4], kn_atomic_compare_exchange_i32(&narrow[3], 0, 7) == 0);
        kn_atomic_add_u64(&wide[0], (uint64_t)1 << 33);
        kn_atomic_max_u64(&wide[1], (uint64_t)i << 40);
        kn_atomic_add_f32(&single[0], 0.5F);
        kn_atomic_max_f32(&single[1], (float)i);
        kn_shared_min_f64(&least, -i);
    }
    KN_SYNC();
    KN_FOR_THREADS(i, 1) kn_atomic_add_f64(&twice[0], least);
)

// NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes n for two different numbers
KN_KERNEL(normalise, (KN_INOUT(float, x), KN_OUT(int64_t, running), KN_VALUE(int, n)),
    KN_PRIVATE(float, own, 1000);
    KN_SHARED int64_t counts[1000];
    KN_FOR_THREADS(i, n) KN_SLOT(own, i) = x[KN_BLOCK_X * n + i], counts[i] = i + 1;
    KN_BLOCK_REDUCE(float, largest, KN_MAX, i, n, KN_SLOT(own, i));
    KN_BLOCK_REDUCE(double, total, KN_ADD, i, n, KN_SLOT(own, i) - largest);
    KN_BLOCK_SCAN(int64_t, counts, KN_ADD, n);
    KN_FOR_THREADS(i, n) x[KN_BLOCK_X * n + i] = KN_SLOT(own, i) + (float)total, running[KN_BLOCK_X * n + i] = counts[i];
)
// clang-format on

static kn_array *zeros(kn_dtype dtype, int64_t count) { return kn_zeros(s, NULL, dtype, KN_INTS(count)); }

TEST(helpers_constants_and_maths) {
    kn_array *single = zeros(KN_FLOAT32, 6), *twice = zeros(KN_FLOAT64, 3);
    assert_ok(maths_launch(KN_LAUNCH(.grid = {1}), VECTOR(KN_FLOAT32, 0.5, 16), single, twice));
    assert_close(single, 1e-6, 4.5, exp(0.5), 4, 0.25, 2, NAN);
    assert_close(twice, 1e-14, log(16), atan2(0.5, 16), erf(0.5));
}

TEST(draws_are_those_of_the_library) {
    const kn_key key = kn_key_from_seed(0x123456789abcdef);
    kn_array *single = zeros(KN_FLOAT32, 4000), *twice = zeros(KN_FLOAT64, 4000),
             *normal = zeros(KN_FLOAT32, 4000);
    assert_ok(draws_launch(KN_LAUNCH(.grid = {1}), key.bits, single, twice, normal));
    assert_same(single, kn_random(s, NULL, KN_FLOAT32, KN_INTS(4000), KN_DISTRIBUTION(KN_UNIFORM), key));
    assert_same(twice, kn_random(s, NULL, KN_FLOAT64, KN_INTS(4000), KN_DISTRIBUTION(KN_UNIFORM), key));
    assert_close(kn_mean(s, normal, NULL), 0.06, 0);
    assert_close(kn_std(s, normal, NULL), 0.05, 1);
}

TEST(atomics_of_every_width) {
    if (runs_on_mesa()) skip_because("Mesa has no atomics of 64 bits");
    kn_array *narrow = zeros(KN_INT32, 5), *wide = zeros(KN_UINT64, 2), *single = zeros(KN_FLOAT32, 2),
             *twice = zeros(KN_FLOAT64, 1);
    assert_ok(atomics_launch(KN_LAUNCH(.grid = {10}, .block = {64}), narrow, wide, single, twice));
    assert_values(narrow, 10 * 150 * 299, -299, 31, 7, 1);
    assert_values(wide, 3000 * 0x1p33, 299 * 0x1p40);
    assert_values(single, 1500, 299);
    assert_values(twice, -2990);
}

TEST(reduce_and_scan_at_any_length) {
    const int lengths[] = {1, 2, 31, 33, 96, 97, 1000}, blocks[] = {96, 7, 1024};
    for (int b = 0; b < COUNT_OF(blocks) && b < case_count(3, 3, 1); b++) {
        for (int i = 0; i < COUNT_OF(lengths); i++) {
            const int n = lengths[i];
            describe_case("%d elements on %d threads", n, blocks[b]);
            kn_array *x = kn_astype(s, random_array(KN_INT32, KN_INTS(2, n), -99, -1), KN_FLOAT32),
                     *running = zeros(KN_INT64, 2 * n);
            double *expected = doubles_of(x), *triangles = scratch(2 * (size_t)n * sizeof(double));
            for (double *row = expected; row < expected + 2 * n; row += n) {
                double largest = -99, total = 0;
                for (int j = 0; j < n; j++) largest = fmax(largest, row[j]), total += row[j];
                for (int j = 0; j < n; j++)
                    row[j] += total - n * largest, triangles[row - expected + j] = (j + 1) * (j + 2) / 2.0;
            }
            assert_ok(normalise_launch(
                KN_LAUNCH(.grid = {2}, .block = {blocks[b]}, .checked = runs_on("cpu")), x, running, n));
            assert_doubles(x, 0, 2 * n, expected);
            assert_doubles(running, 0, 2 * n, triangles);
        }
    }
}
