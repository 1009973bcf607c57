/* The number of the CPU's threads: its default, setting it, and what other libraries are told. */
#include "support.h"

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static void need_host(void) {
    if (!runs_on_host()) skip_because("the threads are the CPU's");
}

static int threads_now(void) {
    int count = 0;
    return kn_get_num_threads(&count) == KN_OK ? count : -1;
}

SCENARIO(print_threads) { return printf("%d", threads_now()) < 0; }

SCENARIO(print_threads_on_one_processor) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) || print_threads();
}

TEST(the_default_is_the_least_limit_unless_kiln_threads_is_set) {
    need_host();
    const char *all = run_scenario("print_threads", "KILN_THREADS= OMP_NUM_THREADS=");
    assert_string_equal(run_scenario("print_threads", "KILN_THREADS= OMP_NUM_THREADS=1"), "1");
    assert_string_equal(run_scenario("print_threads", "KILN_THREADS= OMP_NUM_THREADS=1,8"), "1");
    assert_string_equal(run_scenario("print_threads", "KILN_THREADS= OMP_NUM_THREADS=1000"), all);
    assert_string_equal(run_scenario("print_threads", "KILN_THREADS= OMP_NUM_THREADS=-3"), all);
    assert_string_equal(run_scenario("print_threads", "KILN_THREADS=5 OMP_NUM_THREADS=1"), "5");
    assert_string_equal(run_scenario("print_threads_on_one_processor", "KILN_THREADS= OMP_NUM_THREADS=4"),
                        "1");
}

TEST(the_number_is_set_and_restored) {
    const int usual = threads_now();
    assert_ok(kn_set_num_threads(7));
    assert_status(kn_set_num_threads(-1), KN_ERROR_VALUE, "-1 is not from 1 to 1024");
    assert_status(kn_set_num_threads(1025), KN_ERROR_VALUE, "1025");
    assert_status(kn_get_num_threads(NULL), KN_ERROR_VALUE, "NULL");
    assert_int_equal(threads_now(), 7);
    assert_ok(kn_set_num_threads(0));
    assert_int_equal(threads_now(), usual);
}

static atomic_bool is_changing;

static void *change_threads(void *failure) {
    for (int turn = 0; is_changing; turn++, usleep(300))
        if (kn_set_num_threads(turn % 2 ? 1 : 2 + turn / 2 % 9) != KN_OK) *(bool *)failure = true;
    return NULL;
}

static kn_array *mixed_work(kn_array *x) {
    return KN_FORMULA(
        s, "y = sort(x * x - x, axis=1); sum(y, axis=0) + cumulative_sum(y, axis=0)[-1] * sum(x)", x);
}

TEST(changing_it_while_work_is_queued_changes_no_bit) {
    need_host();
    kn_array *x = random_array(KN_FLOAT32, KN_INTS(300, 500), -1, 1), *expected = mixed_work(x), *results[12];
    assert_ok(kn_eval(1, &expected));
    pthread_t changer;
    bool has_failed = false;
    is_changing = true;
    assert_int_equal(pthread_create(&changer, NULL, change_threads, &has_failed), 0);
    for (int i = 0; i < COUNT_OF(results); i++)
        results[i] = mixed_work(x), kn_eval(1, &results[i]), usleep(500);
    is_changing = false;
    pthread_join(changer, NULL);
    assert_false(has_failed || kn_set_num_threads(0) != KN_OK);
    for (int i = 0; i < COUNT_OF(results); i++) assert_same(results[i], expected);
}

/* Linux counts how long each thread has run. Gives how many have gained a share of the time since `times`. */
static int busy_threads(long long times[64]) {
    long long gains[64], most = 0;
    int count = 0, busy = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && count < 64 && (task = readdir(tasks));) {
        if (*task->d_name == '.') continue;
        /* The clock of a thread, as pthread_getcpuclockid makes it. */
        struct timespec used = {0};
        clock_gettime((clockid_t)(~(unsigned)strtol(task->d_name, NULL, 10) << 3 | 6), &used);
        const long long now = used.tv_sec * 1000000000LL + used.tv_nsec;
        gains[count] = now - times[count], times[count] = now;
        if (gains[count] > most) most = gains[count];
        count++;
    }
    if (tasks) closedir(tasks);
    for (int i = 0; i < count; i++) busy += gains[i] > most / 8;
    return busy;
}

static int threads_that_work_on(const char *formula, kn_array *x) {
    long long times[64] = {0};
    if (kn_eval(1, &x) || kn_eval(KN_ARRAYS(KN_FORMULA(s, formula, x))) || kn_synchronize(NULL)) exit(1);
    busy_threads(times);
    for (int turn = 0; turn < 3; turn++) kn_eval(KN_ARRAYS(KN_FORMULA(s, formula, x)));
    kn_synchronize(NULL);
    return busy_threads(times);
}

SCENARIO(count_workers_as_the_number_changes) {
    s = kn_scope_new();
    kn_array *x = random_array(KN_FLOAT64, KN_INTS(500000), 0, 1);
    for (int i = 0; i < 3; i++) {
        kn_set_num_threads(i == 1 ? 4 : 1);
        printf("%s ", threads_that_work_on("lgamma(erfc(sin(x)))", x) > 1 ? "several" : "one");
    }
    kn_scope_free(s);
    return 0;
}

TEST(a_cached_program_follows_the_number) {
    need_host();
    assert_string_equal(run_scenario("count_workers_as_the_number_changes", "KILN_COMPILE=never"),
                        "one several one ");
}

SCENARIO(count_workers_of_a_complex_product) {
    s = kn_scope_new();
    kn_array *x = kn_ones(s, NULL, KN_COMPLEX128, KN_INTS(600, 600));
    printf("%s", threads_that_work_on("x @ x", x) > 1 ? "several" : "one");
    kn_scope_free(s);
    return 0;
}

TEST(products_through_openblas_keep_to_its_limit) {
    need_real_processor("takes minutes over these products");
    need_host();
    if (!dlopen("libopenblas.so.0", RTLD_LAZY)) skip_because("there is no OpenBLAS");
    const char *name = "count_workers_of_a_complex_product";
    assert_string_equal(run_scenario(name, "KILN_THREADS=4 OPENBLAS_NUM_THREADS=1"), "one");
    assert_string_equal(run_scenario(name, "KILN_THREADS=4 OPENBLAS_NUM_THREADS= OMP_NUM_THREADS=1"),
                        "several");
}

static bool transforms(void) {
    kn_array *x = kn_ones(s, NULL, KN_COMPLEX128, KN_INTS(1 << 16));
    double total = 0;
    return kn_item_f64(KN_FORMULA(s, "sum(abs(fft(x)))", x), &total) == KN_OK &&
           fabs(total - (1 << 16)) < 1e-6;
}

SCENARIO(fork_after_telling_fftw_to_use_threads) {
    void *fftw = dlopen("libfftw3_threads.so.3", RTLD_NOW);
    int (*planner_nthreads)(void) = (int (*)(void))dlsym(fftw, "fftw_planner_nthreads");
    ((int (*)(void))dlsym(fftw, "fftw_init_threads"))();
    ((void (*)(int))dlsym(fftw, "fftw_plan_with_nthreads"))(4);
    s = kn_scope_new();
    if (!transforms() || (planner_nthreads && planner_nthreads() != 4)) return 1;
    const pid_t child = fork();
    if (!child) alarm(5), _exit(!transforms());
    int status = -1;
    waitpid(child, &status, 0);
    kn_scope_free(s);
    return printf("%d", status) < 0;
}

TEST(a_child_transforms_though_the_program_plans_for_threads) {
    need_real_processor("cannot start a thread in a child of fork");
    need_host();
    if (!dlopen("libfftw3_threads.so.3", RTLD_LAZY)) skip_because("there is no FFTW with threads");
    assert_string_equal(run_scenario("fork_after_telling_fftw_to_use_threads", "KILN_FFTW="), "0");
}
