/* Making arrays, wrapping the caller's memory, and reading values back. */
#include "support.h"

#include <stdatomic.h>

TEST(from_host_copies_at_once) {
    FOR_EACH_DTYPE(t) {
        void *data = scratch(3 * kn_dtype_size(t));
        element_set(t, data, 1, 1);
        kn_array *x = kn_from_host(s, NULL, t, KN_INTS(3, 1), data);
        element_set(t, data, 0, 1);
        assert_dtype(x, t);
        assert_shape(x, 3, 1);
        assert_values(x, 0, 1, 0);
    }
    assert_int_equal(kn_array_size(kn_from_host(s, NULL, KN_INT8, KN_INTS(3, 0), NULL)), 0);
}

TEST(constant_arrays_take_no_memory_until_they_are_needed) {
    const kn_stats before = stats_now();
    kn_array *zeros = kn_zeros(s, NULL, KN_DEFAULT_DTYPE, KN_INTS(1 << 20, 1 << 20));
    assert_dtype(zeros, KN_FLOAT64);
    assert_int_equal(RISE(before, allocated_bytes), 0);
    assert_values(kn_index(s, zeros, KN_INDEX(KN_AT(5), KN_RANGE(0, 2))), 0, 0);
}

TEST(full_takes_its_values_type_by_default) {
    assert_same(kn_full(s, NULL, KN_DEFAULT_DTYPE, KN_INTS(2), kn_int(s, -7)), VECTOR(KN_INT64, -7, -7));
    assert_same(kn_full(s, NULL, KN_BFLOAT16, KN_INTS(2), kn_float(s, 0.1)), VECTOR(KN_BFLOAT16, 0.1, 0.1));
    assert_same(kn_ones(s, NULL, KN_COMPLEX128, KN_INTS(2)), VECTOR(KN_COMPLEX128, 1, 1));
    assert_same(kn_full(s, NULL, KN_DEFAULT_DTYPE, KN_INTS(2), kn_max(s, VECTOR(KN_INT8, 3, 9), NULL)),
                VECTOR(KN_INT8, 9, 9));
}

TEST(arange_stops_short) {
    assert_same(kn_arange(s, NULL, KN_DEFAULT_DTYPE, 1, 2, 0.25), VECTOR(KN_FLOAT64, 1, 1.25, 1.5, 1.75));
    assert_values(kn_arange(s, NULL, KN_FLOAT64, 1, -1.5, -1), 1, 0, -1);
    assert_shape(kn_arange(s, NULL, KN_FLOAT64, 1, 0, 1), 0);
    assert_same(kn_arange_i64(s, NULL, KN_DEFAULT_DTYPE, 10, 0, -4), VECTOR(KN_INT64, 10, 6, 2));
    assert_numbers(kn_arange_i64(s, NULL, KN_INT64, INT64_MIN, INT64_MAX, INT64_MAX), 0, 3,
                   ((number[]){INT64_MIN, -1, INT64_MAX - 1}));
}

TEST(linspace_ends_exactly) {
    assert_values(kn_linspace(s, NULL, KN_FLOAT64, 0, 1, 5, true), 0, 0.25, 0.5, 0.75, 1);
    assert_values(kn_linspace(s, NULL, KN_FLOAT64, 0, 1, 4, false), 0, 0.25, 0.5, 0.75);
    assert_true(doubles_of(kn_linspace(s, NULL, KN_FLOAT64, 0, 1, 50, true))[49] == 1);
    assert_values(kn_linspace(s, NULL, KN_FLOAT64, -1e308, 1e308, 3, true), -1e308, 0, 1e308);
    assert_values(kn_linspace(s, NULL, KN_FLOAT64, 3, 9, 1, true), 3);
    assert_shape(kn_linspace(s, NULL, KN_FLOAT64, 3, 9, 0, true), 0);
}

TEST(eye_follows_its_offset) {
    assert_values(kn_eye(s, NULL, KN_INT8, 2, 3, 0), 1, 0, 0, 0, 1, 0);
    assert_values(kn_eye(s, NULL, KN_INT8, 2, 3, 2), 0, 0, 1, 0, 0, 0);
    assert_values(kn_eye(s, NULL, KN_INT8, 2, 3, -1), 0, 0, 0, 1, 0, 0);
}

TEST(single_elements_are_read_exactly) {
    double real = 0;
    int64_t whole = 0;
    assert_ok(kn_item_f64(VECTOR(KN_FLOAT16, -1.5), &real));
    assert_true(real == -1.5);
    assert_ok(kn_item_i64(array_of_numbers(KN_UINT64, KN_INTS(1, 1), (number[]){INT64_MAX}), &whole));
    assert_int_equal(whole, INT64_MAX);
    assert_status(kn_item_i64(VECTOR(KN_UINT64, 1e19), &whole), KN_ERROR_OVERFLOW, "does not fit");
    assert_status(kn_item_i64(VECTOR(KN_FLOAT32, 1), &whole), KN_ERROR_TYPE, "float32");
    assert_status(kn_item_f64(VECTOR(KN_COMPLEX64, 1), &real), KN_ERROR_TYPE, "complex64");
    assert_status(kn_item_f64(VECTOR(KN_INT8, 1, 2), &real), KN_ERROR_VALUE, "(2,)");
}

TEST(to_host_fills_just_the_callers_buffer) {
    enum { COUNT = 5003, BYTES = COUNT * sizeof(int32_t), GUARD = 256 };
    kn_array *x = counting(KN_INT32, KN_INTS(COUNT));
    for (int offset = 4; offset >= 3; offset--) { /* aligned, and not */
        char *room = scratch(offset + BYTES + GUARD);
        const kn_stats before = stats_now();
        assert_ok(kn_to_host(kn_bitwise_invert(s, x), room + offset, BYTES));
        if (runs_on_host() && offset == 4) assert_int_equal(RISE(before, allocated_bytes), 0);
        for (int32_t i = 0; i < COUNT; i++)
            assert_memory_equal(room + offset + i * sizeof i, &(int32_t){~i}, sizeof i);
        assert_memory_equal(room, scratch(GUARD), offset);
        assert_memory_equal(room + offset + BYTES, scratch(GUARD), GUARD);
    }
}

/* Wrapped host memory is on the CPU, whatever the default device is. */

static void count_call(void *counter) { ++*(atomic_int *)counter; }

static void wait_for_cpu(void) {
    kn_device *cpu = NULL;
    assert_ok(kn_device_open("cpu", &cpu));
    assert_ok(kn_synchronize(cpu));
}

TEST(wrapped_memory_is_read_when_evaluated) {
    float *data = scratch(2 * sizeof *data);
    kn_array *x = kn_wrap(s, KN_FLOAT32, KN_INTS(2), data, NULL), *copy = kn_copy(s, x);
    kn_array *next = kn_add(s, x, kn_int(s, 1));
    assert_string_equal(kn_device_name(kn_array_device(x)), "cpu");
    data[1] = 5;
    assert_values(next, 1, 6);
    assert_values(copy, 0, 0);
}

TEST(wrapping_follows_strides_and_offset) {
    static int16_t data[] = {0, 1, 2, 3, 4, 5};
    assert_values(kn_wrap(s, KN_INT16, KN_INTS(3, 2), data, KN_WRAP(.strides = (int64_t[]){1, 3})), 0, 3, 1,
                  4, 2, 5);
    assert_values(kn_wrap(s, KN_INT16, KN_INTS(3), data, KN_WRAP(.strides = (int64_t[]){-2}, .offset = 5)), 5,
                  3, 1);
    assert_values(kn_wrap(s, KN_INT16, KN_INTS(2, 2), data + 3, KN_WRAP(.strides = (int64_t[]){0, -1})), 3, 2,
                  3, 2);
}

TEST(a_write_lands_in_wrapped_memory_and_spares_earlier_expressions) {
    int32_t data[] = {1, 2, 3, 4, 5, 6};
    kn_array *x = kn_wrap(s, KN_INT32, KN_INTS(3), data, KN_WRAP(.strides = (int64_t[]){2}));
    kn_array *earlier = kn_negative(s, x);
    assert_ok(kn_assign(x, KN_INDEX(KN_AT(1)), kn_int(s, 9)));
    assert_memory_equal(data, ((int32_t[]){1, 2, 9, 4, 5, 6}), sizeof data);
    assert_ok(kn_assign(x, 0, NULL, kn_flip(s, x, 0, NULL)));
    assert_memory_equal(data, ((int32_t[]){5, 2, 9, 4, 1, 6}), sizeof data);
    assert_values(earlier, -1, -3, -5);
}

TEST(read_only_memory_is_never_written) {
    static const int32_t data[] = {1, 2};
    kn_array *x = kn_wrap(s, KN_INT32, KN_INTS(2), (void *)data, KN_WRAP(.read_only = true));
    assert_status(kn_assign(x, 0, NULL, kn_int(s, 9)), KN_ERROR_VALUE, "read-only");
    kn_array *view = kn_flip(s, x, 0, NULL);
    assert_ok(kn_assign(view, KN_INDEX(KN_AT(0)), kn_int(s, 9)));
    assert_values(view, 9, 1);
    assert_values(x, 1, 2);
}

TEST(the_deleter_runs_once_after_the_last_use) {
    static atomic_int calls;
    static double data[] = {1, 2};
    kn_array *x =
        kn_wrap(NULL, KN_FLOAT64, KN_INTS(2), data, KN_WRAP(.deleter = count_call, .context = &calls));
    kn_array *total = kn_sum(s, x, NULL);
    kn_release(x);
    wait_for_cpu();
    assert_int_equal(calls, 0);
    assert_values(total, 3);
    wait_for_cpu();
    assert_int_equal(calls, 1);
    kn_scope_clear(s);
    wait_for_cpu();
    assert_int_equal(calls, 1);
}

TEST(the_deleter_runs_when_wrapping_fails) {
    atomic_int calls = 0;
    const kn_wrap_options *options = KN_WRAP(.deleter = count_call, .context = &calls);
    char *data = scratch(16);
    assert_fails(kn_wrap(s, KN_FLOAT32, KN_INTS(-1), data, options), KN_ERROR_VALUE, "negative");
    assert_fails(kn_wrap(s, KN_FLOAT32, KN_INTS(2), data + 1, options), KN_ERROR_VALUE, "aligned to 4 bytes");
    assert_fails(kn_wrap(s, KN_FLOAT32, KN_INTS(2), NULL, options), KN_ERROR_VALUE, "NULL");
    assert_int_equal(calls, 3);
}

TEST(a_slot_keeps_its_array_when_the_scope_is_cleared) {
    kn_array *slot = NULL;
    kn_set(&slot, VECTOR(KN_INT32, 1, 2));
    kn_set(&slot, slot);
    kn_scope_clear(s);
    assert_values(slot, 1, 2);
    kn_set(&slot, NULL);
    assert_null(slot);
}
