/* Opening devices, their memory pool and counters, and copies between them. */
#include "support.h"

static const size_t mebibyte = 1 << 20;

static kn_device *opened(const char *name) {
    kn_device *device = NULL;
    assert_ok(kn_device_open(name, &device));
    return device;
}

TEST(a_name_always_gives_the_same_device) {
    assert_ptr_equal(opened(kn_device_name(NULL)), opened(NULL));
    assert_ptr_equal(kn_array_device(VECTOR(KN_INT8, 1)), opened(NULL));
    assert_ptr_equal(opened("cpu:0"), opened("cpu"));
}

TEST(a_bad_name_is_explained) {
    kn_device *device = NULL;
    assert_status(kn_device_open("tpu", &device), KN_ERROR_VALUE, "unknown device \"tpu\"");
    assert_status(kn_device_open("cuda:-1", &device), KN_ERROR_VALUE, "cuda:N");
    assert_status(kn_device_open("opencl:99", &device), KN_ERROR_UNAVAILABLE, "opencl:99");
    assert_status(kn_device_open("cuda:99", &device), KN_ERROR_UNAVAILABLE, "cuda:99");
    assert_null(device);
}

SCENARIO(print_why_zeros_fails) {
    kn_array *x = kn_zeros(NULL, NULL, KN_INT8, 0, NULL);
    fputs(kn_array_message(x), stdout);
    kn_release(x);
    return 0;
}

TEST(a_bad_setting_is_explained) {
    assert_non_null(
        strstr(run_scenario("print_why_zeros_fails", "KILN_DEVICE=tpu"), "KILN_DEVICE: unknown device"));
    assert_non_null(strstr(run_scenario("print_why_zeros_fails", "KILN_DEVICE=cpu KILN_THREADS=0"),
                           "KILN_THREADS is \"0\""));
}

static kn_status allocate_and_free(size_t bytes) {
    kn_array *x = kn_ones(NULL, NULL, KN_FLOAT32, KN_INTS((int64_t)(bytes / sizeof(float))));
    const kn_status status = kn_eval(KN_ARRAYS(x));
    kn_release(x);
    return status;
}

static void lift_the_cap(void) { kn_set_memory_limit(NULL, SIZE_MAX); }

TEST(under_a_cap_only_what_cannot_fit_fails) {
    on_failure(lift_the_cap);
    assert_ok(kn_set_memory_limit(NULL, 256 * mebibyte));
    const size_t step = (size_t)ceil(200.0 / case_count(20, 200, 10));
    for (size_t size = step; size <= 200; size += step) {
        assert_ok(allocate_and_free(size * mebibyte));
        assert_in_range(stats_now().cached_bytes, size * mebibyte, 256 * mebibyte);
    }
    assert_status(allocate_and_free(300 * mebibyte), KN_ERROR_MEMORY, "the limit is 268435456 bytes");
    assert_ok(allocate_and_free(mebibyte));
    lift_the_cap();
}

TEST(an_array_that_did_not_fit_can_be_read_later) {
    on_failure(lift_the_cap);
    kn_array *x = kn_negative(s, counting(KN_INT32, KN_INTS(3)));
    assert_ok(kn_set_memory_limit(NULL, 0));
    assert_status(kn_eval(KN_ARRAYS(x)), KN_ERROR_MEMORY, "cannot allocate 12 bytes");
    lift_the_cap();
    assert_values(x, 0, -1, -2);
}

TEST(more_than_the_device_has_is_an_error) {
    assert_status(allocate_and_free((size_t)1 << 50), KN_ERROR_MEMORY, "cannot allocate");
    assert_ok(allocate_and_free(mebibyte));
}

TEST(counters_follow_the_pool) {
    assert_ok(kn_trim_memory(NULL));
    assert_ok(kn_reset_peak(NULL));
    const kn_stats before = stats_now();
    for (int i = 0; i < 3; i++) assert_ok(allocate_and_free(mebibyte));
    assert_int_equal(RISE(before, launches), 3);
    assert_int_equal(RISE(before, allocated_bytes), 3 * mebibyte);
    assert_int_equal(RISE(before, peak_bytes), mebibyte);
    assert_int_equal(RISE(before, cached_bytes), mebibyte);
    assert_ok(kn_trim_memory(NULL));
    assert_int_equal(stats_now().cached_bytes, 0);
}

TEST(counters_follow_transfers) {
    const kn_stats before = stats_now();
    kn_array *x = counting(KN_INT32, KN_INTS(1000));
    assert_values(kn_index(s, x, KN_INDEX(KN_AT(77))), 77);
    assert_int_equal(RISE(before, live_bytes), 4000);
    assert_int_equal(RISE(before, uploaded_bytes), runs_on_host() ? 0 : 4000);
    assert_int_equal(RISE(before, downloaded_bytes), runs_on_host() ? 0 : 4);
}

TEST(an_older_stats_struct_is_not_overrun) {
    kn_stats stats = {.size = offsetof(kn_stats, compiles), .compiles = UINT64_MAX};
    assert_ok(kn_device_stats(NULL, &stats));
    assert_int_equal(stats.launches, stats_now().launches);
    assert_int_equal(stats.compiles, UINT64_MAX);
    assert_status(kn_device_stats(NULL, &(kn_stats){0}), KN_ERROR_VALUE, "size");
}

TEST(arrays_travel_to_every_device_and_back) {
    kn_array *x = kn_negative(s, counting(KN_INT32, KN_INTS(2, 3)));
    for (int i = 0; kn_device_kind(i); i++) {
        kn_device *other = NULL;
        if (kn_device_open(kn_device_kind(i), &other) != KN_OK) continue;
        describe_case("by way of %s", kn_device_name(other));
        kn_array *there = kn_to_device(s, kn_matrix_transpose(s, x), other);
        assert_ptr_equal(kn_array_device(there), other);
        kn_array *back = kn_to_device(s, kn_add(s, there, there), NULL);
        assert_ptr_equal(kn_array_device(back), opened(NULL));
        assert_values(back, 0, -6, -2, -8, -4, -10);
        assert_shape(kn_to_device(s, counting(KN_INT32, KN_INTS(0, 2)), other), 0, 2);
        if (other == opened(NULL)) continue;
        assert_fails(kn_add(s, there, back), KN_ERROR_VALUE, "move one with to_device");
        assert_status(kn_assign(there, 0, NULL, back), KN_ERROR_VALUE, kn_device_name(other));
        assert_status(kn_eval(KN_ARRAYS(there, back)), KN_ERROR_VALUE, kn_device_name(other));
    }
}

TEST(keeping_a_result_for_later_never_makes_a_read_fail) {
    enum { LENGTH = 1 << 20 };
    kn_array *x = counting(KN_INT32, KN_INTS(LENGTH)), *y = kn_negative(s, x);
    assert_ok(kn_set_memory_limit(NULL, stats_now().live_bytes + LENGTH));
    double least = 0, greatest = 1;
    const kn_status first = kn_item_f64(kn_min(s, y, NULL), &least),
                    second = kn_item_f64(kn_max(s, y, NULL), &greatest);
    assert_ok(kn_set_memory_limit(NULL, SIZE_MAX));
    assert_ok(first);
    assert_ok(second);
    assert_true(least == 1 - LENGTH && greatest == 0);
}
