/* Futures: polling, timeouts, callbacks and failures. */
#include "support.h"

#include <semaphore.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 120 };

static kn_array *out_of_range(void) {
    return kn_take(s, VECTOR(KN_INT32, 1, 2, 3), VECTOR(KN_INT64, 0, 7), 0);
}

TEST(a_future_can_be_polled_and_waited_on_again) {
    kn_array *x = kn_negative(s, VECTOR(KN_INT32, 1, 2));
    kn_future *done = kn_eval_async(KN_ARRAYS(x));
    while (!kn_future_ready(done)) usleep(100);
    assert_ok(kn_future_wait_for(done, 0));
    assert_ok(kn_future_wait(done));
    assert_string_equal(kn_future_message(done), "");
    kn_future_release(done);
    assert_values(x, -1, -2);
}

TEST(a_wait_times_out_and_the_work_goes_on) {
    need_float64();
    /* More work each time, until some is caught unfinished. */
    for (int64_t count = 1 << 22; count <= 1LL << 36; count *= 4) {
        kn_array *last = kn_max(s, kn_sqrt(s, kn_arange(s, NULL, KN_FLOAT64, 0, (double)count + 1, 1)), NULL);
        kn_future *done = kn_eval_async(KN_ARRAYS(last));
        const kn_status early = kn_future_wait_for(done, 1e-5);
        assert_true(early == KN_OK || early == KN_ERROR_TIMEOUT);
        assert_ok(kn_future_wait_for(done, PATIENCE_SECONDS));
        kn_future_release(done);
        assert_values(last, sqrt((double)count));
        if (early == KN_ERROR_TIMEOUT) return;
    }
    fail_because("evaluation never returned before its work had ended");
}

typedef struct report {
    sem_t filed;
    kn_array *x;
    kn_status status;
    double total;
    int turn;
} report;

static void file_report(kn_future *future, kn_status status, void *context) {
    static int turns;
    report *r = context;
    r->status = kn_future_ready(future) ? status : KN_ERROR_TIMEOUT, r->turn = turns++;
    kn_scope *scope = kn_scope_new();
    if (kn_item_f64(kn_sum(scope, r->x, NULL), &r->total) != KN_OK) r->total = NAN;
    kn_scope_free(scope);
    sem_post(&r->filed);
}

static report *report_on(kn_future *future, kn_array *x) {
    report *r = scratch(sizeof *r);
    sem_init(&r->filed, 0, 0);
    r->x = x;
    assert_ok(kn_future_then(future, file_report, r));
    return r;
}

static void wait_for(report *r) {
    assert_int_equal(sem_timedwait(&r->filed, &(struct timespec){time(NULL) + PATIENCE_SECONDS, 0}), 0);
}

TEST(callbacks_run_in_order_and_may_call_kiln) {
    report *reports[20];
    for (int i = 0; i < COUNT_OF(reports); i++) {
        kn_array *x = kn_add(s, VECTOR(KN_INT32, 1, 2), kn_int(s, i));
        kn_future *done = kn_eval_async(KN_ARRAYS(x));
        if (i % 5 == 0) assert_ok(kn_future_wait(done));
        reports[i] = report_on(done, x);
        kn_future_release(done);
    }
    for (int i = 0; i < COUNT_OF(reports); i++) {
        wait_for(reports[i]);
        assert_int_equal(reports[i]->status, KN_OK);
        assert_true(reports[i]->total == 3 + 2 * i);
        assert_int_equal(reports[i]->turn, reports[0]->turn + i);
    }
    for (int i = 0; i < COUNT_OF(reports); i++) assert_int_equal(sem_trywait(&reports[i]->filed), -1);
}

TEST(a_failed_array_gives_a_failed_future) {
    kn_array *bad = kn_reshape(s, VECTOR(KN_INT32, 1, 2), KN_INTS(3));
    kn_future *done = kn_eval_async(KN_ARRAYS(bad));
    assert_true(kn_future_ready(done));
    assert_status(kn_future_wait(done), KN_ERROR_VALUE, "reshape");
    assert_string_equal(kn_future_message(done), kn_array_message(bad));
    report *r = report_on(done, bad);
    wait_for(r);
    assert_int_equal(r->status, KN_ERROR_VALUE);
    kn_future_release(done);
}

TEST(a_fault_fails_its_dependants_and_nothing_else) {
    kn_array *bad = out_of_range(), *one = VECTOR(KN_INT32, 1), *two = kn_add(s, one, one);
    kn_future *first = kn_eval_async(KN_ARRAYS(bad)),
              *dependant = kn_eval_async(KN_ARRAYS(kn_add(s, bad, one)));
    kn_future *unrelated = kn_eval_async(KN_ARRAYS(two));
    for (int i = 0; i < 2; i++) {
        assert_status(kn_future_wait(dependant), KN_ERROR_INDEX, "index 7 is out of range");
        assert_status(kn_future_wait(first), KN_ERROR_INDEX, "index 7 is out of range");
        assert_ok(kn_future_wait(unrelated));
    }
    assert_values(two, 2);
    kn_future_release(first), kn_future_release(dependant), kn_future_release(unrelated);
}

TEST(nothing_to_do_is_done_and_bad_arguments_are_refused) {
    kn_future *done = kn_eval_async(0, NULL);
    assert_ok(kn_future_wait_for(done, 0));
    assert_status(kn_future_wait_for(done, NAN), KN_ERROR_VALUE, "NaN");
    assert_status(kn_future_then(done, NULL, NULL), KN_ERROR_VALUE, "NULL");
    assert_status(kn_future_wait(NULL), KN_ERROR_VALUE, "NULL");
    kn_future_release(done), kn_future_release(NULL);
}
