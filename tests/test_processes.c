/* Threads, fork, exit, and a kernel cache shared between processes. */
#include "support.h"

#include <glob.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 8, LARGE = 1 << 21 };
static const double large_total = (double)LARGE * (LARGE - 1);

/* Enough work for the thread pool. */
static kn_array *large_sum(kn_scope *scope, kn_device *device) {
    return kn_sum(scope,
                  kn_multiply(scope, kn_arange_i64(scope, device, KN_INT64, 0, LARGE, 1), kn_int(scope, 2)),
                  NULL);
}

static double value_of(kn_array *x) {
    double value = 0;
    return kn_item_f64(x, &value) == KN_OK ? value : NAN;
}

static double large_sum_on(kn_device *device) {
    kn_scope *scope = kn_scope_new();
    const double total = value_of(large_sum(scope, device));
    kn_scope_free(scope);
    return total;
}

typedef struct job {
    kn_array *x;
    double result;
} job;

static void run_jobs(void *(*work)(void *), int count, job *jobs) {
    pthread_t threads[THREADS];
    for (int i = 0; i < count; i++) assert_int_equal(pthread_create(&threads[i], NULL, work, &jobs[i]), 0);
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

static void *build(void *argument) {
    kn_scope *scope = kn_scope_new();
    ((job *)argument)->x = kn_retain(large_sum(scope, NULL));
    kn_scope_free(scope);
    return NULL;
}

static void *read_value(void *argument) {
    job *j = argument;
    j->result = value_of(j->x);
    return NULL;
}

static void *release(void *argument) {
    kn_release(((job *)argument)->x);
    return NULL;
}

TEST(threads_read_one_pending_array) {
    for (int round = 0; round < 10; round++) {
        job jobs[THREADS];
        kn_array *x = large_sum(s, NULL);
        for (int i = 0; i < THREADS; i++) jobs[i] = (job){x, 0};
        run_jobs(read_value, THREADS, jobs);
        for (int i = 0; i < THREADS; i++) assert_true(jobs[i].result == large_total);
    }
}

TEST(an_array_is_built_read_and_freed_on_three_threads) {
    job j = {0};
    run_jobs(build, 1, &j), run_jobs(read_value, 1, &j), run_jobs(release, 1, &j);
    assert_true(j.result == large_total);
}

static void *build_on_and_write(void *argument) {
    job *j = argument;
    kn_scope *scope = kn_scope_new();
    for (int i = 0; i < 200; i++) {
        kn_array *own = kn_copy(scope, j->x);
        if (kn_assign(own, KN_INDEX(KN_AT(0)), kn_int(scope, i)) == KN_OK)
            j->result += value_of(kn_sum(scope, kn_subtract(scope, own, j->x), NULL));
        kn_scope_clear(scope);
    }
    kn_scope_free(scope);
    return NULL;
}

TEST(threads_build_on_one_array_and_write_to_their_copies) {
    job jobs[THREADS];
    kn_array *x = kn_negative(s, counting(KN_INT64, KN_INTS(100)));
    for (int i = 0; i < THREADS; i++) jobs[i] = (job){x, 0};
    run_jobs(build_on_and_write, THREADS, jobs);
    for (int i = 0; i < THREADS; i++) assert_true(jobs[i].result == 199 * 100);
}

TEST(the_last_error_belongs_to_its_thread) {
    assert_fails(kn_negative(s, VECTOR(KN_BOOL, 1)), KN_ERROR_TYPE, "negative");
    job j = {NULL, 0};
    run_jobs(read_value, 1, &j);
    assert_true(isnan(j.result));
    assert_string_equal(kn_last_error(), "negative: not defined for bool");
}

SCENARIO(fork_after_work) {
    kn_device *cpu = NULL;
    if (kn_device_open("cpu", &cpu) != KN_OK || large_sum_on(cpu) != large_total ||
        large_sum_on(NULL) != large_total)
        return 1;
    s = kn_scope_new();
    kn_array *queued = large_sum(s, cpu);
    if (kn_eval(KN_ARRAYS(queued)) != KN_OK) return 1;
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        if (value_of(queued) != large_total || large_sum_on(cpu) != large_total) _exit(2);
        fputs(large_sum_on(NULL) == large_total ? "works" : kn_last_error(), stdout);
        fflush(stdout);
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    kn_scope_free(s);
    return status != 0 || large_sum_on(NULL) != large_total;
}

TEST(after_fork_the_cpu_works_and_a_gpu_says_why_not) {
    need_real_processor("cannot start a thread in a child of fork");
    const char *outcome = run_scenario("fork_after_work", "");
    if (!strstr(outcome, runs_on_host() ? "works" : "cannot be used after fork"))
        fail_because("the child said: %s", outcome);
}

static void free_scope_at_exit(void) {
    kn_scope_free(s);
    fputs("freed", stdout);
}

SCENARIO(exit_with_work_pending) {
    atexit(free_scope_at_exit);
    s = kn_scope_new();
    for (int i = 0; i < 20; i++)
        if (kn_eval(KN_ARRAYS(large_sum(s, NULL))) != KN_OK) return 1;
    return 0;
}

TEST(exit_is_clean_with_work_pending_and_arrays_freed_late) {
    assert_string_equal(run_scenario("exit_with_work_pending", ""), "freed");
}

static void do_nothing(kn_future *future, kn_status status, void *context) {
    (void)future, (void)status, (void)context;
}

SCENARIO(exit_with_futures_pending) {
    s = kn_scope_new();
    for (int i = 0, descriptor = -1; i < 20; i++) {
        kn_future *done = kn_eval_async(KN_ARRAYS(large_sum(s, NULL)));
        if (kn_future_then(done, do_nothing, NULL) != KN_OK || kn_future_open_fd(done, &descriptor) != KN_OK)
            return 1;
        kn_future_release(done);
    }
    return 0;
}

TEST(exit_is_clean_with_callbacks_and_descriptors_pending) {
    assert_string_equal(run_scenario("exit_with_futures_pending", ""), "");
}

/* It only builds and frees, so that it spends its time in and around the smallest locks. */
static _Noreturn void *build_for_ever(void *x) {
    for (;;) kn_release(kn_sum(NULL, x, NULL));
}

SCENARIO(fork_beside_a_busy_thread) {
    kn_array *x = kn_ones(NULL, NULL, KN_INT8, KN_INTS(LARGE)),
             *small = kn_index(NULL, x, KN_INDEX(KN_AT(0)));
    pthread_t thread;
    if (kn_eval(KN_ARRAYS(x)) != KN_OK || pthread_create(&thread, NULL, build_for_ever, x)) return 1;
    int status = 0;
    for (int i = 0; i < 200 && status == 0; i++) {
        if (fork() == 0)
            alarm(20), _exit(kn_array_status(kn_sum(NULL, x, NULL)) != KN_OK || value_of(small) != 1);
        wait(&status);
    }
    return status != 0;
}

TEST(a_child_can_compute_whatever_the_parents_other_threads_were_doing) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip_because("a sanitizer's own allocator may be locked in the child");
#endif
    if (!runs_on_host()) skip_because("this is about the CPU");
    assert_string_equal(run_scenario("fork_beside_a_busy_thread", ""), "");
}

SCENARIO(print_where_kernels_came_from) {
    if (large_sum_on(NULL) != large_total) return 1;
    fputs(stats_now().compiles ? "compiled" : "disk", stdout);
    return 0;
}

SCENARIO(race_for_kernels) {
    for (int i = 0; i < THREADS; i++) {
        if (fork() != 0) continue;
        alarm(120);
        _exit(large_sum_on(NULL) != large_total);
    }
    int failures = 0;
    for (int status = 0; wait(&status) > 0;) failures += status != 0;
    return failures;
}

TEST(processes_share_a_kernel_cache_and_mend_it) {
    if (runs_on("cpu")) skip_because("the CPU keeps no kernels on disk");
    const char *folder = scratch_path("kernels"), *setting = scratch_text("KILN_CACHE_DIR=%s", folder);
    run_scenario("race_for_kernels", setting);
    const char *source = run_scenario("print_where_kernels_came_from", setting);
    if (runs_on("opencl") && access(folder, F_OK) != 0)
        skip_because("the values were right, but this platform caches kernels itself");
    assert_string_equal(source, "disk");

    glob_t entries;
    assert_int_equal(glob(scratch_text("%s/*", folder), 0, NULL, &entries), 0);
    for (size_t i = 0; i < entries.gl_pathc; i++) assert_int_equal(truncate(entries.gl_pathv[i], 100), 0);
    globfree(&entries);
    assert_string_equal(run_scenario("print_where_kernels_came_from", setting), "compiled");
    assert_string_equal(run_scenario("print_where_kernels_came_from", setting), "disk");
    assert_string_equal(run_scenario("print_where_kernels_came_from", "KILN_CACHE_DIR=/dev/null/kernels"),
                        "compiled");
}
