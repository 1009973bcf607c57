/* Several queues, pinned memory, and copies that do not wait. */
#include "support.h"

#include <kiln/interop.h>
#include <pthread.h>

static void finish(kn_future *future) {
    const kn_status status = kn_future_wait(future);
    kn_future_release(future);
    assert_ok(status);
}

/* Large and small arrays mix, so that a queue that failed to wait would overtake another. */
TEST(work_on_random_queues_gives_what_one_queue_would) {
    enum { ARRAYS = 6, QUEUES = 4, LONG = 1 << 17 };
    kn_queue *queues[QUEUES] = {NULL};
    for (int i = 1; i < QUEUES; i++) assert_ok(kn_queue_new(NULL, &queues[i]));
    kn_array *x[ARRAYS];
    int32_t expected[ARRAYS];
    for (int i = 0; i < ARRAYS; i++)
        x[i] = kn_full(NULL, NULL, KN_INT32, KN_INTS(LONG), kn_int(s, expected[i] = i));
    assert_ok(kn_eval(ARRAYS, x));
    for (int turn = 0; turn < 400; turn++) {
        kn_scope *step = kn_scope_new();
        const int64_t to = random_below(ARRAYS), a = random_below(ARRAYS), b = random_below(ARRAYS);
        kn_queue_use(queues[random_below(QUEUES)]);
        kn_array *last = kn_index(step, x[b], KN_INDEX(KN_AT(-1)));
        if (random_below(8) == 0) assert_values(last, expected[b]);
        kn_set(&x[to], kn_bitwise_xor(step, kn_add(step, x[a], kn_int(step, turn)), last));
        expected[to] = (expected[a] + turn) ^ expected[b];
        assert_ok(kn_eval(1, &x[to]));
        kn_scope_free(step);
    }
    kn_queue_use(NULL);
    for (int i = 0; i < ARRAYS; i++) {
        assert_values(kn_index(s, x[i], KN_INDEX(KN_AT(LONG / 2))), expected[i]);
        kn_release(x[i]);
    }
    for (int i = 1; i < QUEUES; i++) finish(kn_queue_future(queues[i])), kn_queue_free(queues[i]);
}

TEST(a_pipeline_streams_batches_through_flat_memory) {
    enum { BATCHES = 40, SLOTS = 3, LENGTH = 1 << 16, BYTES = LENGTH * sizeof(int32_t) };
    int32_t *in[SLOTS], *out[SLOTS];
    kn_future *downloads[SLOTS] = {NULL};
    for (int i = 0; i < SLOTS; i++)
        assert_ok(kn_host_allocate(NULL, BYTES, (void **)&in[i])),
            assert_ok(kn_host_allocate(NULL, BYTES, (void **)&out[i]));
    assert_ok(kn_trim_memory(NULL));
    for (int batch = 0; batch < BATCHES + SLOTS; batch++) {
        const int slot = batch % SLOTS;
        if (batch >= SLOTS) finish(downloads[slot]);
        for (int i = 0; batch >= SLOTS && i < LENGTH; i++)
            assert_int_equal(out[slot][i], 2 * (batch - SLOTS + i));
        if (batch >= BATCHES) continue;
        for (int i = 0; i < LENGTH; i++) in[slot][i] = batch + i;
        kn_scope *step = kn_scope_new();
        kn_future *uploaded = NULL;
        kn_array *x = kn_from_host_async(step, NULL, KN_INT32, KN_INTS(LENGTH), in[slot], &uploaded);
        downloads[slot] = kn_to_host_async(kn_add(step, x, x), out[slot], BYTES);
        kn_future_release(uploaded), kn_scope_free(step);
    }
    assert_true(stats_now().cached_bytes <= 8 * BYTES);
    for (int i = 0; i < SLOTS; i++)
        assert_ok(kn_host_free(NULL, in[i])), assert_ok(kn_host_free(NULL, out[i]));
}

TEST(host_memory_is_pooled_and_misuse_is_refused) {
    void *first = NULL, *second = NULL;
    assert_ok(kn_trim_memory(NULL));
    assert_ok(kn_host_allocate(NULL, 1000, &first));
    assert_ok(kn_host_free(NULL, first));
    assert_status(kn_host_free(NULL, first), KN_ERROR_VALUE, "not memory in use");
    assert_ok(kn_host_allocate(NULL, 900, &second));
    assert_ptr_equal(first, second);
    assert_ok(kn_host_free(NULL, second));
}

TEST(a_copy_that_fails_says_so_in_its_future) {
    float value = 0;
    kn_future *done =
        kn_to_host_async(kn_take(s, VECTOR(KN_FLOAT32, 1, 2), VECTOR(KN_INT64, 7), 0), &value, sizeof value);
    assert_status(kn_future_wait(done), KN_ERROR_INDEX, "index 7");
    kn_future_release(done);
    done = kn_to_host_async(VECTOR(KN_FLOAT32, 1, 2), &value, sizeof value);
    assert_status(kn_future_wait(done), KN_ERROR_VALUE, "takes 8 bytes");
    kn_future_release(done);
    assert_fails(kn_from_host_async(s, NULL, KN_FLOAT32, KN_INTS(1), NULL, &done), KN_ERROR_VALUE,
                 "the data is NULL");
    assert_status(kn_future_wait(done), KN_ERROR_VALUE, "the data is NULL");
    kn_future_release(done);
}

TEST(queues_are_limited_and_reused) {
    kn_queue *queues[KN_MAX_QUEUES + 1];
    for (int i = 0; i < KN_MAX_QUEUES; i++) assert_ok(kn_queue_new(NULL, &queues[i]));
    assert_status(kn_queue_new(NULL, &queues[KN_MAX_QUEUES]), KN_ERROR_MEMORY, "queues already");
    kn_queue_use(queues[0]);
    for (int i = 0; i < KN_MAX_QUEUES; i++) kn_queue_free(queues[i]);
    assert_null(kn_queue_use(NULL));
}

TEST(a_callers_stream_can_be_adopted) {
    kn_queue *adopted = NULL;
    void *const legacy_stream = (void *)1; // NOLINT(performance-no-int-to-ptr)
    if (!runs_on("cuda") || !kn_device_stream(NULL)) {
        assert_status(kn_queue_adopt(NULL, legacy_stream, &adopted), KN_ERROR_VALUE, "has no CUDA streams");
        return;
    }
    kn_array *x = counting(KN_INT32, KN_INTS(3)), *twice = kn_add(s, x, x);
    assert_ok(kn_queue_adopt(NULL, legacy_stream, &adopted));
    kn_queue_use(adopted);
    assert_ptr_equal(kn_device_stream(NULL), legacy_stream);
    assert_ok(kn_eval(1, &twice));
    kn_queue_free(adopted);
    assert_values(twice, 0, 2, 4);
}

static void *sum_on_own_queue(void *shared) {
    kn_queue *queue = NULL;
    int64_t wrong = kn_queue_new(NULL, &queue) != KN_OK;
    kn_queue_use(queue);
    for (int64_t i = 0, last = 0; i < 50; i++) {
        kn_scope *step = kn_scope_new();
        kn_array *x = kn_add(step, shared, kn_int(step, i));
        kn_eval(1, &x);
        wrong += kn_item_i64(kn_index(step, x, KN_INDEX(KN_AT(-1))), &last) != KN_OK || last != 2 * 9999 + i;
        kn_scope_free(step);
    }
    kn_queue_free(queue);
    return wrong ? NULL : shared;
}

TEST(threads_with_queues_of_their_own_share_an_array) {
    kn_array *x = counting(KN_INT32, KN_INTS(10000)), *shared = kn_add(s, x, x);
    pthread_t threads[4];
    for (int i = 0; i < COUNT_OF(threads); i++) pthread_create(&threads[i], NULL, sum_on_own_queue, shared);
    for (int i = 0; i < COUNT_OF(threads); i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_ptr_equal(result, shared);
    }
}
