/* DLPack, raw pointers and streams, from C. */
#include "support.h"

#include <kiln/dlpack.h>
#include <pthread.h>
#include <stdatomic.h>

static kn_dl_managed_tensor *lent(kn_array *x, const kn_dlpack_options *options) {
    struct DLManagedTensorVersioned *tensor = NULL;
    assert_ok(kn_to_dlpack(x, options, &tensor));
    return (kn_dl_managed_tensor *)tensor;
}

static kn_array *borrowed(kn_scope *scope, kn_dl_managed_tensor *tensor) {
    return kn_from_dlpack(scope, (struct DLManagedTensorVersioned *)tensor);
}

static void count_deletion(kn_dl_managed_tensor *self) { ++*(atomic_int *)self->context; }

static kn_dl_managed_tensor host_tensor(int64_t *data, int ndim, int64_t *shape, atomic_int *deletions) {
    return (kn_dl_managed_tensor){.major_version = 1,
                                  .context = deletions,
                                  .deleter = count_deletion,
                                  .tensor = {data, KN_DL_CPU, 0, ndim, KN_DL_INT, 64, 1, shape, NULL, 0}};
}

static void *release(void *array) {
    kn_release(array);
    return NULL;
}

TEST(a_round_trip_shares_memory_both_ways) {
    need_raw_pointers();
    kn_array *x = counting(KN_FLOAT32, KN_INTS(2, 3)), *earlier = kn_copy(s, x);
    kn_dl_managed_tensor *tensor = lent(x, NULL);
    void *data = NULL;
    assert_ok(kn_data_pointer(x, &data));
    assert_ptr_equal(tensor->tensor.data, data);
    kn_array *y = borrowed(s, tensor);
    assert_ok(kn_assign(y, KN_INDEX(KN_AT(0), KN_AT(0)), kn_int(s, 7)));
    assert_ok(kn_assign(x, KN_INDEX(KN_AT(1), KN_AT(2)), kn_int(s, 8)));
    assert_values(x, 7, 1, 2, 3, 4, 8);
    assert_values(y, 7, 1, 2, 3, 4, 8);
    assert_values(earlier, 0, 1, 2, 3, 4, 5);
}

TEST(a_read_only_loan_copies_nothing_and_keeps_its_values) {
    need_raw_pointers();
    kn_array *x = counting(KN_INT32, KN_INTS(2, 3));
    const kn_stats before = stats_now();
    kn_array *y = borrowed(s, lent(kn_flip(s, x, KN_INTS(1)), KN_DLPACK(.read_only = true)));
    assert_int_equal(RISE(before, allocated_bytes), 0);
    assert_status(kn_assign(y, 0, NULL, kn_int(s, 0)), KN_ERROR_VALUE, "read-only");
    assert_ok(kn_assign(x, KN_INDEX(KN_AT(0)), kn_int(s, 9)));
    assert_values(y, 2, 1, 0, 5, 4, 3);
}

TEST(strides_and_offsets_are_honoured_and_the_deleter_runs_once) {
    int64_t data[] = {0, 1, 2, 3, 4, 5}, matrix[] = {2, 3}, reversed[] = {3, -1}, length = 4;
    atomic_int deletions = 0;
    kn_dl_managed_tensor strided = host_tensor(data + 2, 2, matrix, &deletions);
    kn_dl_managed_tensor offset = host_tensor(data, 1, &length, &deletions);
    strided.tensor.strides = reversed;
    offset.tensor.byte_offset = 16;
    kn_array *arrays[] = {borrowed(NULL, &strided), borrowed(NULL, &offset)};
    assert_values(arrays[0], 2, 1, 0, 5, 4, 3);
    assert_values(arrays[1], 2, 3, 4, 5);
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        assert_int_equal(deletions, i);
        assert_int_equal(pthread_create(&thread, NULL, release, arrays[i]), 0);
        pthread_join(thread, NULL);
    }
    assert_int_equal(deletions, 2);
}

TEST(an_empty_tensor_has_no_data) {
    need_raw_pointers();
    kn_dl_managed_tensor *tensor = lent(counting(KN_INT32, KN_INTS(2, 0)), NULL);
    assert_null(tensor->tensor.data);
    assert_values(kn_sum(s, borrowed(s, tensor), KN_REDUCE(KN_AXES(1))), 0, 0);
}

TEST(a_refused_tensor_is_deleted_too) {
    int64_t data[] = {0}, length = 1;
    atomic_int deletions = 0;
    kn_dl_managed_tensor good = host_tensor(data, 1, &length, &deletions), newer = good, vector = good,
                         foreign = good, negative = good;
    newer.major_version = 2, vector.tensor.type_lanes = 4, foreign.tensor.device_type = 10,
    negative.tensor.ndim = -1;
    assert_fails(borrowed(s, &newer), KN_ERROR_VALUE, "version 2");
    assert_fails(borrowed(s, &vector), KN_ERROR_TYPE, "4 lanes");
    assert_fails(borrowed(s, &foreign), KN_ERROR_UNAVAILABLE, "type 10");
    assert_fails(borrowed(s, &negative), KN_ERROR_VALUE, "-1 dimensions");
    assert_int_equal(deletions, 4);
}

TEST(a_faulty_array_is_not_handed_over) {
    need_raw_pointers();
    kn_array *bad = kn_take(s, counting(KN_INT32, KN_INTS(3)), VECTOR(KN_INT32, 5), 0);
    struct DLManagedTensorVersioned *tensor = NULL;
    void *data = NULL;
    assert_status(kn_to_dlpack(bad, NULL, &tensor), KN_ERROR_INDEX, "index 5");
    assert_null(tensor);
    assert_status(kn_data_pointer(bad, &data), KN_ERROR_INDEX, "index 5");
    assert_status(kn_data_pointer(kn_int(s, 1), &data), KN_ERROR_VALUE, "weak scalar");
}

TEST(only_cuda_has_streams_to_order) {
    need_raw_pointers();
    assert_true((kn_device_stream(NULL) == NULL) == runs_on("cpu"));
    if (!runs_on("cuda")) {
        assert_status(kn_wait_for_stream(NULL, NULL), KN_ERROR_VALUE, "no CUDA streams");
        return;
    }
    assert_ok(kn_stream_wait_for_kiln(NULL, NULL));
    assert_ok(kn_wait_for_stream(NULL, NULL));
}
