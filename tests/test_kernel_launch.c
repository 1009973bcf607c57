/* Launching a KN_KERNEL: its arguments, its grid, and value semantics. */
#include "support.h"

#include <kiln/kernel.h>

// clang-format off
KN_KERNEL(saxpy, (KN_VALUE(float, a), KN_IN(float, x), KN_INOUT(float, y), KN_VALUE(int64_t, n)),
    KN_FOR_THREADS(i, 1024) {
        const int64_t at = KN_BLOCK_X * 1024 + i;
        if (at < n) y[at] += a * x[at];
    }
)

KN_KERNEL(reverse, (KN_IN(int32_t, x), KN_OUT(int32_t, y), KN_OUT(int32_t, unused), KN_VALUE(int, n)),
    KN_FOR_THREADS(i, n) y[i] = x[n - 1 - i];
)

KN_KERNEL(sixteen, (KN_VALUE(bool, a), KN_VALUE(int8_t, b), KN_VALUE(int16_t, c), KN_VALUE(int32_t, d),
                    KN_VALUE(int64_t, e), KN_VALUE(uint8_t, f), KN_VALUE(uint16_t, g), KN_VALUE(uint32_t, h),
                    KN_VALUE(uint64_t, i), KN_VALUE(float, j), KN_VALUE(double, k), KN_VALUE(kn_float16, l),
                    KN_IN(bool, m), KN_IN(kn_bfloat16, n), KN_IN(kn_complex64, o), KN_OUT(double, out)),
    KN_FOR_THREADS(t, 1) {
        out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = (double)e, out[5] = f, out[6] = g, out[7] = h;
        out[8] = (double)i, out[9] = j, out[10] = k, out[11] = kn_f32_from_f16(l);
        out[12] = m[1], out[13] = kn_f32_from_bf16(n[1]), out[14] = o[1].re;
    }
)

KN_KERNEL(visit, (KN_INOUT(int32_t, visits)),
    const int64_t block = (KN_BLOCK_Z * KN_GRID_Y + KN_BLOCK_Y) * KN_GRID_X + KN_BLOCK_X;
    KN_FOR_THREADS_3D(x, y, z, KN_THREADS_X, KN_THREADS_Y, KN_THREADS_Z)
        visits[block * KN_THREADS + (z * KN_THREADS_Y + y) * KN_THREADS_X + x] += 1 + (int32_t)block;
)

KN_KERNEL(through_shared, (KN_INOUT(uint8_t, x), KN_VALUE(int, bytes)),
    KN_DYNAMIC_SHARED(uint8_t, room);
    KN_FOR_THREADS(i, 4) room[bytes - 1 - i] = x[i];
    KN_SYNC();
    KN_FOR_THREADS(i, 4) x[i] = room[bytes - 4 + i];
)
// clang-format on

static kn_status add_to(kn_array *y, float a, kn_array *x) {
    const int64_t n = kn_array_size(y);
    return saxpy_launch(KN_LAUNCH(.grid = {(n + 1023) / 1024}), a, x, y, n);
}

TEST(lazy_strided_and_broadcast_inputs_are_read_as_they_show) {
    kn_array *m = counting(KN_FLOAT32, KN_INTS(2, 3)), *y = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(6));
    assert_ok(add_to(y, 1, kn_matrix_transpose(s, m)));
    assert_values(y, 0, 3, 1, 4, 2, 5);
    assert_ok(add_to(y, 10, KN_FORMULA(s, "broadcast_to(m[1], [2, 3])", m)));
    assert_values(y, 30, 43, 51, 34, 42, 55);
    assert_ok(add_to(y, 1, kn_negative(s, y)));
    assert_values(y, 0, 0, 0, 0, 0, 0);
}

TEST(a_kernel_rounds_as_an_expression_does) {
    kn_array *x = random_array(KN_FLOAT32, KN_INTS(5001), -1, 1),
             *y = random_array(KN_FLOAT32, KN_INTS(5001), -1, 1);
    kn_array *expected = kn_add(s, y, kn_multiply(s, x, kn_float(s, 0.1F)));
    assert_ok(add_to(y, 0.1F, x));
    assert_same(y, expected);
}

TEST(a_write_changes_that_handle_alone) {
    kn_array *x = VECTOR(KN_INT32, 1, 2, 3), *spare = VECTOR(KN_INT32, 9), *twice = kn_add(s, x, x),
             *tail = KN_FORMULA(s, "x[1:]", x);
    assert_ok(reverse_launch(KN_LAUNCH(.grid = {1}), x, x, spare, 3));
    assert_values(x, 3, 2, 1);
    assert_values(twice, 2, 4, 6);
    assert_ok(reverse_launch(KN_LAUNCH(.grid = {1}), x, tail, spare, 1));
    assert_values(tail, 3, 3);
    assert_values(x, 3, 2, 1);
    assert_values(spare, 9);
}

TEST(a_loop_of_launches_copies_nothing) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(3)), *y = counting(KN_FLOAT32, KN_INTS(3));
    const kn_stats before = stats_now();
    for (int i = 0; i < 50; i++) kn_future_release(saxpy_launch_async(KN_LAUNCH(.grid = {1}), 1, x, y, 3));
    assert_int_equal(RISE(before, launches), 50);
    assert_int_equal(RISE(before, allocated_bytes), 0);
    assert_values(y, 0, 51, 102);
}

TEST(wrapped_memory_is_written_through_whatever_its_strides) {
    if (!runs_on_host()) skip_because("it wraps host memory");
    static int32_t data[] = {1, 2, 3, 4, 5, 6};
    kn_array *all = kn_wrap(s, KN_INT32, KN_INTS(6), data, NULL),
             *again = kn_wrap(s, KN_INT32, KN_INTS(6), data, NULL);
    kn_array *odd =
        kn_wrap(s, KN_INT32, KN_INTS(3), data, KN_WRAP(.strides = KN_ITEMS(int64_t, 2), .offset = 1));
    assert_ok(reverse_launch(KN_LAUNCH(.grid = {1}), again, all, VECTOR(KN_INT32, 0), 6));
    assert_ok(reverse_launch(KN_LAUNCH(.grid = {1}), VECTOR(KN_INT32, 7, 8), odd, VECTOR(KN_INT32, 0), 2));
    assert_memory_equal(data, ((int32_t[]){6, 8, 4, 7, 2, 1}), sizeof data);
    kn_array *fixed = kn_wrap(s, KN_INT32, KN_INTS(6), data, KN_WRAP(.read_only = true));
    assert_status(reverse_launch(KN_LAUNCH(.grid = {1}), all, fixed, odd, 1), KN_ERROR_VALUE,
                  "parameter y is written, but");
}

TEST(wrong_arguments_are_refused_by_name) {
    kn_array *y = VECTOR(KN_FLOAT32, 1), *whole = VECTOR(KN_INT32, 1);
    assert_status(add_to(y, 1, VECTOR(KN_FLOAT64, 1)), KN_ERROR_TYPE,
                  "saxpy: parameter x takes an array of float32, not of float64");
    assert_status(add_to(y, 1, kn_float(s, 1)), KN_ERROR_TYPE, "parameter x takes an array, not a scalar");
    assert_status(add_to(y, 1, NULL), KN_ERROR_VALUE, "parameter x is NULL");
    assert_status(add_to(y, 1, kn_reshape(s, y, KN_INTS(2))), KN_ERROR_VALUE, "reshape");
    assert_status(reverse_launch(KN_LAUNCH(.grid = {1}), whole, whole, whole, 1), KN_ERROR_VALUE,
                  "both write the same array");
    assert_status(saxpy_launch(NULL, 1, y, y, 1), KN_ERROR_VALUE, "no grid");
    kn_future *done = saxpy_launch_async(KN_LAUNCH(.grid = {1}), 1, y, whole, 1);
    assert_status(kn_future_wait(done), KN_ERROR_TYPE, "parameter y takes");
    kn_future_release(done);
    kn_device *cpu = NULL;
    assert_ok(kn_device_open("cpu", &cpu));
    if (kn_array_device(y) != cpu)
        assert_status(add_to(y, 1, kn_to_device(s, y, cpu)), KN_ERROR_VALUE, "parameter y is on");
    assert_values(y, 1);
}

TEST(a_failed_input_fails_the_launch_and_its_outputs) {
    kn_array *y = VECTOR(KN_FLOAT32, 1);
    assert_status(add_to(y, 1, kn_take(s, y, VECTOR(KN_INT64, 5), 0)), KN_ERROR_INDEX, "index 5");
    assert_fails(y, KN_ERROR_INDEX, "index 5");
}

TEST(sixteen_parameters_of_every_type_arrive) {
    kn_array *out = kn_zeros(s, NULL, KN_FLOAT64, KN_INTS(15));
    assert_ok(sixteen_launch(KN_LAUNCH(.grid = {1}, .block = {1}), true, -2, -300, -70000, -5000000000, 200,
                             60000, 4000000000U, 1ULL << 63, 0.5F, 1e300, kn_f16_from_f32(1.5F),
                             VECTOR(KN_BOOL, 0, 1), VECTOR(KN_BFLOAT16, 0, 3), VECTOR(KN_COMPLEX64, 0, 4),
                             out));
    assert_values(out, 1, -2, -300, -70000, -5e9, 200, 60000, 4e9, 0x1p63, 0.5, 1e300, 1.5, 1, 3, 4);
}

TEST(every_thread_of_three_dimensions_runs_once) {
    kn_array *visits = kn_zeros(s, NULL, KN_INT32, KN_INTS(5 * 7 * 3, 30));
    assert_ok(visit_launch(KN_LAUNCH(.grid = {5, 7, 3}, .block = {2, 5, 3}), visits));
    assert_same(visits, KN_FORMULA(s, "astype(broadcast_to(1 + arange(105)[:, None], [105, 30]), int32)"));
}

TEST(an_empty_grid_launches_nothing_and_a_wrong_one_is_refused) {
    kn_array *visits = VECTOR(KN_INT32, 0);
    const int64_t none[] = {0, 0};
    assert_ok(visit_launch(KN_LAUNCH(.grid = {0}), visits));
    assert_ok(visit_launch(KN_LAUNCH(.grid = {KN_MAX(1, 0), none[1]}, .block = {1}), visits));
    assert_ok(visit_launch(KN_LAUNCH(.block = {1}, .grid = {1, 1, 0}), visits));
    assert_status(visit_launch(KN_LAUNCH(.grid = {-1}), visits), KN_ERROR_VALUE, "grid[0] is -1");
    assert_status(visit_launch(KN_LAUNCH(.grid = {1, 65536}), visits), KN_ERROR_VALUE, "grid[1] is 65536");
    assert_status(visit_launch(KN_LAUNCH(.grid = {1}, .block = {32, 33}), visits), KN_ERROR_VALUE, "threads");
    assert_values(visits, 0);
    assert_int_equal(kn_grid_axes_in(".grid = {f(1, 2), }, .block = {1, 2, 3}"), 1);
}

TEST(one_byte_too_much_shared_memory_is_an_error_at_launch) {
    const size_t limit = kn_shared_limit(NULL),
                 most = limit - (runs_on("opencl") ? 16 : 0); /* a driver may keep some */
    kn_array *x = VECTOR(KN_UINT8, 1, 2, 3, 4);
    assert_ok(through_shared_launch(KN_LAUNCH(.grid = {1}, .shared_bytes = most), x, (int)most));
    assert_status(through_shared_launch(KN_LAUNCH(.grid = {1}, .shared_bytes = limit + 1), x, 4),
                  KN_ERROR_VALUE, "shared memory");
    assert_values(x, 4, 3, 2, 1);
}

TEST(arguments_may_be_released_while_the_kernel_runs) {
    kn_array *x = kn_ones(NULL, NULL, KN_FLOAT32, KN_INTS(1 << 20)),
             *y = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(1 << 20));
    kn_future *first = saxpy_launch_async(KN_LAUNCH(.grid = {1024}), 2, x, y, 1 << 20);
    kn_future *second = saxpy_launch_async(KN_LAUNCH(.grid = {1024}), 3, x, y, 1 << 20);
    kn_release(x);
    assert_ok(kn_eval(KN_ARRAYS(kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(1 << 20)))));
    assert_ok(kn_synchronize(NULL));
    assert_true(kn_future_ready(first) && kn_future_ready(second));
    assert_ok(kn_future_wait(second));
    kn_future_release(first), kn_future_release(second);
    assert_values(kn_sum(s, y, NULL), 5 << 20);
}
