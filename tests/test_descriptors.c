/* Futures as file descriptors. */
#include "support.h"
#include "support_timing.h"

#include <dirent.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 120000 };

static bool is_readable(int descriptor, int milliseconds) {
    struct pollfd wanted = {descriptor, POLLIN, 0};
    return poll(&wanted, 1, milliseconds) == 1 && wanted.revents == POLLIN;
}

static int opened(kn_future *future) {
    int descriptor = -1;
    assert_ok(kn_future_open_fd(future, &descriptor));
    return descriptor;
}

static kn_future *started(kn_array *x) { return kn_eval_async(KN_ARRAYS(x)); }

static kn_array *small_array(void) { return kn_negative(s, VECTOR(KN_INT32, 1, 2)); }

static int64_t slow_count(void) {
    static int64_t count;
    return count ? count : (count = count_that_takes(0.15));
}

TEST(a_descriptor_turns_readable_when_the_work_ends_and_stays_so) {
    kn_future *future = started(slow_array(slow_count()));
    const int first = opened(future), second = opened(future);
    assert_false(is_readable(first, 0));
    assert_true(is_readable(first, PATIENCE_MS) && is_readable(second, PATIENCE_MS) && is_readable(first, 0));
    assert_ok(kn_future_wait_for(future, 0));
    const int late = opened(future);
    kn_future_release(future);
    assert_true(is_readable(late, 0));
    close(first), close(second), close(late);
}

TEST(a_failure_is_an_ending_too) {
    kn_future *futures[] = {started(kn_reshape(s, small_array(), KN_INTS(3))),
                            started(kn_take(s, small_array(), VECTOR(KN_INT64, 7), 0))};
    for (int i = 0; i < 2; i++) {
        const int descriptor = opened(futures[i]);
        assert_true(is_readable(descriptor, PATIENCE_MS));
        assert_status(kn_future_wait_for(futures[i], 0), i ? KN_ERROR_INDEX : KN_ERROR_VALUE, "");
        close(descriptor), kn_future_release(futures[i]);
    }
}

TEST(a_running_future_holds_up_no_other) {
    kn_array *slow = slow_array(slow_count()), *positions = VECTOR(KN_INT64, 1);
    kn_future *plain = started(small_array()), *checked = started(kn_take(s, small_array(), positions, 0));
    kn_future *running = started(slow);
    const int descriptors[] = {opened(running), opened(plain), opened(checked)};
    assert_true(is_readable(descriptors[1], PATIENCE_MS));
    /* Reading an index check takes a copy, which only these can make beside a kernel. */
    if (!runs_on("opencl") && !runs_on("isolated")) {
        assert_true(is_readable(descriptors[2], PATIENCE_MS));
        assert_false(kn_future_ready(running));
    }
    for (int i = 0; i < 3; i++)
        assert_true(is_readable(descriptors[i], PATIENCE_MS) && !close(descriptors[i]));
    kn_future_release(plain), kn_future_release(checked), kn_future_release(running);
}

static void block(kn_future *future, kn_status status, void *gate) {
    (void)future, (void)status;
    sem_wait(gate);
}

TEST(a_slow_callback_holds_up_no_descriptor) {
    static sem_t gate;
    sem_init(&gate, 0, 0);
    kn_future *first = started(small_array()), *second = started(slow_array(slow_count() / 8));
    assert_ok(kn_future_then(first, block, &gate));
    const int descriptor = opened(second);
    const bool has_ended = is_readable(descriptor, PATIENCE_MS);
    sem_post(&gate);
    assert_true(has_ended);
    close(descriptor), kn_future_release(first), kn_future_release(second);
}

static int open_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    while (folder && readdir(folder)) count++;
    if (folder) closedir(folder);
    return count;
}

TEST(closing_early_leaks_nothing_and_writes_to_nothing) {
    kn_future *future = started(slow_array(slow_count()));
    int reused[2];
    const int before = open_descriptors();
    for (int i = 0; i < 100; i++) close(opened(future));
    assert_int_equal(pipe(reused), 0);
    const int last = opened(future);
    kn_future_release(future);
    assert_true(is_readable(last, PATIENCE_MS));
    assert_false(is_readable(reused[0], 0));
    close(last), close(reused[0]), close(reused[1]);
    for (int i = 0; i < 1000 && open_descriptors() > before; i++) usleep(1000);
    assert_in_range(open_descriptors(), 1, before);
}

TEST(bad_arguments_and_a_lack_of_descriptors_are_reported) {
    kn_future *future = started(small_array());
    int descriptor = 0;
    assert_status(kn_future_open_fd(future, NULL), KN_ERROR_VALUE, "NULL");
    assert_status(kn_future_open_fd(NULL, &descriptor), KN_ERROR_VALUE, "NULL");
    assert_ok(kn_future_wait(future));
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    const kn_status status = kn_future_open_fd(future, &descriptor);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_status(status, KN_ERROR_IO, "Too many open files");
    assert_int_equal(descriptor, -1);
    kn_future_release(future);
}

static bool a_descriptor_works(void) {
    kn_future *future = started(slow_array(1 << 20));
    int descriptor = -1;
    const bool works =
        kn_future_open_fd(future, &descriptor) == KN_OK && is_readable(descriptor, PATIENCE_MS);
    close(descriptor), kn_future_release(future);
    return works;
}

SCENARIO(watch_before_and_after_fork) {
    s = kn_scope_new();
    if (!a_descriptor_works()) return 1;
    if (fork() == 0) _exit(!a_descriptor_works());
    int status = 0;
    wait(&status);
    return status != 0;
}

TEST(a_child_of_fork_gets_descriptors_too) {
    need_real_processor("cannot start a thread in a child of fork");
    assert_string_equal(run_scenario("watch_before_and_after_fork", ""), "");
}
