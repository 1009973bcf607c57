/* The trace file, and NVTX ranges. */
#include "support.h"
#include "support_timing.h"

#include <kiln/kernel.h>
#include <libgen.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct event {
    char name[128], category[16];
    int track;
    double start, duration; /* microseconds */
} event;

typedef struct trace {
    int count;
    event events[4096];
} trace;

/* Also checks that the file is whole, and that nothing overlaps on a track. */
static const trace *read_trace(const char *path) {
    trace *t = scratch(sizeof *t);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    char line[1024] = "";
    int headers = 0;
    while (fgets(line, sizeof line, file) && t->count < COUNT_OF(t->events)) {
        event *e = &t->events[t->count];
        headers += strstr(line, "traceEvents") != NULL;
        if (!strstr(line, "\"ph\":\"X\"")) continue;
        // NOLINTNEXTLINE(cert-err34-c)
        assert_int_equal(
            sscanf(line,
                   "{\"name\":\"%127[^\"]\",\"cat\":\"%15[^\"]\",\"ph\":\"X\",\"pid\":%*d,\"tid\":%d,"
                   "\"ts\":%lf,\"dur\":%lf,",
                   e->name, e->category, &e->track, &e->start, &e->duration),
            5);
        for (const event *earlier = t->events; earlier < e; earlier++)
            assert_true(earlier->track != e->track || earlier->start + earlier->duration < e->start + 1e-4);
        t->count++;
    }
    fclose(file);
    assert_int_equal(headers, 1);
    assert_string_equal(line, "]}\n");
    return t;
}

static int count_of(const trace *t, const char *category, const char *name, const event **last) {
    int count = 0;
    for (const event *e = t->events; e < t->events + t->count; e++) {
        if (strcmp(e->category, category) != 0 || !strstr(e->name, name)) continue;
        if (last) *last = e;
        count++;
    }
    return count;
}

static const event *only(const trace *t, const char *category, const char *name) {
    const event *found = NULL;
    const int count = count_of(t, category, name, &found);
    if (count != 1) fail_because("the trace has %d of %s \"%s\"", count, category, name);
    return found;
}

static void stop_tracing(void) { kn_trace_stop(); }

static const char *start_tracing(void) {
    const char *path = scratch_path("trace.json");
    on_failure(stop_tracing);
    assert_ok(kn_trace_start(path));
    return path;
}

static bool sums_right(void) {
    kn_scope *scope = kn_scope_new();
    kn_array *x = kn_arange_i64(scope, NULL, KN_FLOAT32, 0, 4, 1);
    double total = 0;
    const kn_status status = kn_item_f64(kn_sum(scope, kn_square(scope, x), NULL), &total);
    kn_scope_free(scope);
    return status == KN_OK && total == 14;
}

KN_KERNEL(add_one, (KN_INOUT(float, x)), KN_FOR_THREADS(i, 2) x[i] += 1;)

TEST(kernels_copies_and_compiles_have_names) {
    const char *path = start_tracing();
    kn_array *x = VECTOR(KN_FLOAT32, 0, 0), *y = kn_negative(s, kn_exp(s, x));
    assert_ok(kn_eval(KN_ARRAYS(y)));
    assert_ok(add_one_launch(KN_LAUNCH(.grid = {1}, .block = {32}), y));
    assert_values(y, 0, 0);
    assert_ok(kn_trace_stop());
    assert_true(sums_right());

    const trace *t = read_trace(path);
    const event *compile = only(t, "compile", "exp, negative: float32");
    const event *order[] = {only(t, "copy", "upload"), only(t, "kernel", "exp, negative: float32"),
                            only(t, "kernel", "add_one"), only(t, "copy", "download")};
    for (int i = 1; i < COUNT_OF(order); i++)
        assert_true(order[i]->track == order[0]->track && order[i]->start >= order[i - 1]->start);
    assert_int_not_equal(compile->track, order[0]->track);
    assert_true(compile->start + compile->duration < order[1]->start + 1000);
    assert_int_equal(count_of(t, "kernel", "", NULL), 2);
}

TEST(times_are_those_of_the_work_and_launches_do_not_wait) {
    const int64_t count = count_that_takes(0.1);
    const char *path = start_tracing();
    const double start = seconds_now();
    assert_ok(kn_eval(KN_ARRAYS(slow_array(count))));
    assert_ok(kn_eval(KN_ARRAYS(slow_array(count))));
    const double queued = 1e6 * (seconds_now() - start);
    assert_ok(kn_trace_stop());
    const double ended = 1e6 * (seconds_now() - start);

    const trace *t = read_trace(path);
    const event *second = NULL;
    assert_int_equal(count_of(t, "kernel", "sqrt", &second), 2);
    double busy = 0;
    for (int i = 0; i < t->count; i++) busy += t->events[i].duration;
    if (!(queued < second->start && busy > ended / 2 && second->start + second->duration < 1.1 * ended))
        fail_because("queued by %.0f us, ended by %.0f, busy for %.0f; the second ran from %.0f for %.0f",
                     queued, ended, busy, second->start, second->duration);
}

static void *sum_often(void *is_right) {
    for (int i = 0; i < 200; i++) *(bool *)is_right &= sums_right();
    return NULL;
}

TEST(a_trace_starts_and_stops_while_other_threads_work) {
    pthread_t threads[3];
    bool is_right[] = {true, true, true};
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, sum_often, &is_right[i]), 0);
    for (int round = 0; round < 20; round++) {
        const char *path = start_tracing();
        assert_true(sums_right());
        assert_ok(kn_trace_stop());
        assert_true(count_of(read_trace(path), "kernel", "sum", NULL) >= 1);
    }
    for (int i = 0; i < 3; i++) assert_true(pthread_join(threads[i], NULL) == 0 && is_right[i]);
}

TEST(misuse_and_a_full_disk_are_reported) {
    assert_status(kn_trace_stop(), KN_ERROR_VALUE, "no trace");
    assert_status(kn_trace_start(NULL), KN_ERROR_VALUE, "NULL");
    assert_status(kn_trace_start(scratch_path("absent/trace.json")), KN_ERROR_IO, "absent/trace.json");
    assert_ok(kn_trace_start("/dev/full"));
    assert_status(kn_trace_start(scratch_path("second.json")), KN_ERROR_VALUE, "already");
    assert_true(sums_right());
    assert_status(kn_trace_stop(), KN_ERROR_IO, "No space left");
}

SCENARIO(sum_fork_and_exit) {
    setlocale(LC_ALL, "de_DE.UTF-8");
    if (!sums_right()) return fputs(kn_last_error(), stdout) < 0;
    fflush(stdout);
    if (runs_on_host() && fork() == 0) exit(!sums_right());
    int status = 0;
    if (runs_on_host()) wait(&status);
    printf("%d", getpid());
    return status != 0;
}

TEST(the_environment_traces_a_whole_program_in_any_locale) {
    const char *stem = scratch_path("trace");
    const char *process = run_scenario("sum_fork_and_exit", scratch_text("KILN_TRACE=%s-%%p.json", stem));
    only(read_trace(scratch_text("%s-%s.json", stem, process)), "kernel", "sum");
    assert_non_null(strstr(run_scenario("sum_fork_and_exit", "KILN_TRACE=/dev/null/trace"),
                           "KILN_TRACE: cannot write the trace"));
}

SCENARIO(sum_once) { return !sums_right(); }

TEST(a_profiler_gets_a_range_for_each_piece_of_work) {
    char program[PATH_MAX] = "";
    assert_true(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
    const char *profiler = scratch_text("%s/libmock_profiler.so", dirname(program));
    if (access(profiler, R_OK) != 0) skip_because("%s is missing", profiler);
    const char *ranges = run_scenario("sum_once", scratch_text("NVTX_INJECTION64_PATH=%s", profiler));
    if (!strstr(ranges, "sum: float32][") ||
        !strstr(ranges, runs_on("cpu") ? "float32]" : "float32][download]"))
        fail_because("the ranges were %s", ranges);
    assert_string_equal(run_scenario("sum_once", "NVTX_INJECTION64_PATH=/dev/null"), "");
}
