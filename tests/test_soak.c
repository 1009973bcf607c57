/* Eight threads keep up a mixed load, and memory stays flat. It lasts a second, times KILN_TEST_SCALE. */
#include "support.h"

#include <kiln/kernel.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 8, STAGES = 10, LONGEST = 20000 };

typedef struct client {
    kn_scope *scope;
    kn_key key;
    int64_t rounds, n; /* n is this round's length */
    kn_array *steps;   /* counts the rounds lazily, and is read only at the end */
    double until;
    char complaint[1024];
} client;

static kn_recording *shared_step;
static atomic_long callbacks_due;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

static int64_t below(client *c, int64_t limit) {
    c->key = kn_key_split(c->key, 0);
    return (int64_t)(c->key.bits % (uint64_t)limit);
}

static kn_array *count_up(client *c) { return kn_arange(c->scope, NULL, KN_FLOAT64, 0, (double)c->n, 1); }

static bool adds_up_to(client *c, kn_array *x, double expected) {
    double total = NAN;
    return kn_item_f64(kn_sum(c->scope, x, NULL), &total) == KN_OK &&
           fabs(total - expected) <= 1e-9 * (1 + fabs(expected));
}

static double triangular(int64_t n) { return (double)n * (double)(n - 1) / 2; }

static bool scale(client *c) {
    const double a = (double)below(c, 1 << 30) / 1024;
    return adds_up_to(c, kn_multiply(c->scope, count_up(c), kn_float(c->scope, a)), a * triangular(c->n));
}

static bool evaluate_formula(client *c, int64_t number) {
    static const char *const neutral[] = {"abs(x)",  "x * 1",         "x + 0",     "floor(x)",
                                          "flip(x)", "maximum(x, 0)", "x - x + x", "where(x < 0, 1, x)"};
    char text[512], *at = text;
    for (int i = 0; i < 7; i++, number /= 8) at += sprintf(at, "x = %s;", neutral[number % 8]);
    kn_array *x = count_up(c);
    return adds_up_to(c, KN_FORMULA(c->scope, text, x), triangular(c->n));
}

/* There are two million, so the caches of plans and of kernels must keep turning over. */
static bool evaluate_a_new_formula(client *c) { return evaluate_formula(c, below(c, 1 << 21)); }

static bool draw_and_sort(client *c) {
    kn_array *weights = kn_add(c->scope, count_up(c), kn_int(c->scope, 1));
    kn_array *drawn =
        kn_random(c->scope, NULL, KN_INT64, KN_INTS(100), KN_DISTRIBUTION(KN_DISCRETE, weights), c->key);
    return adds_up_to(c, kn_bincount(c->scope, drawn, NULL), 100) &&
           adds_up_to(c, kn_permutation(c->scope, NULL, c->n, c->key), triangular(c->n));
}

static bool multiply_sparse(client *c) {
    kn_array *rows = kn_arange_i64(c->scope, NULL, KN_INT32, 0, c->n, 1);
    kn_sparse *a = kn_sparse_from_coo(c->scope, c->n, c->n, kn_flip(c->scope, rows, 0, NULL), rows,
                                      kn_float(c->scope, 2), NULL);
    return adds_up_to(c, kn_spmv(c->scope, kn_sparse_transpose(c->scope, a), count_up(c), NULL),
                      2 * triangular(c->n));
}

static bool call_libraries(client *c) {
    const int64_t order = 1 + c->n % 40, points = 1 + c->n % 1000;
    kn_array *n = kn_int(c->scope, order), *m = kn_int(c->scope, points);
    return adds_up_to(c, KN_FORMULA(c->scope, "a = eye(n) + 1; solve(a, a @ ones(n))", n), (double)order) &&
           adds_up_to(c, KN_FORMULA(c->scope, "ifft(fft(arange(m))).real", m), triangular(points));
}

static void count_callback(kn_future *future, kn_status status, void *context) {
    (void)future, (void)context;
    callbacks_due -= status == KN_OK;
}

static bool use_futures(client *c) {
    kn_future *future = kn_eval_async(KN_ARRAYS(kn_cumulative_sum(c->scope, count_up(c), 0, NULL)));
    struct pollfd readable = {-1, POLLIN, 0};
    callbacks_due++;
    const bool is_right = kn_future_then(future, count_callback, NULL) == KN_OK &&
                          kn_future_open_fd(future, &readable.fd) == KN_OK && poll(&readable, 1, -1) == 1;
    close(readable.fd), kn_future_release(future);
    return is_right;
}

static bool copy_on_a_queue(client *c) {
    kn_queue *queue = NULL;
    double *host = NULL;
    const size_t size = (size_t)c->n * sizeof *host;
    if (kn_queue_new(NULL, &queue) || kn_host_allocate(NULL, size, (void **)&host)) return false;
    kn_queue_use(queue);
    kn_future *down = kn_to_host_async(count_up(c), host, size), *up = NULL;
    const bool is_right =
        kn_future_wait(down) == KN_OK &&
        adds_up_to(c, kn_from_host_async(c->scope, NULL, KN_FLOAT64, 1, &c->n, host, &up), triangular(c->n));
    kn_future_release(down), kn_future_release(up), kn_queue_free(queue), kn_host_free(NULL, host);
    return is_right;
}

static kn_status shuffle_and_scale(kn_scope *scope, kn_array *const *in, kn_key key, kn_array **out,
                                   void *context) {
    (void)context;
    *out = kn_multiply(scope, kn_permutation(scope, NULL, 100, key), *in);
    return KN_OK;
}

static kn_status record_step(kn_scope *scope, kn_recording **recording) {
    return kn_record(shuffle_and_scale, KN_ARRAYS(kn_ones(scope, NULL, KN_INT64, 0, NULL)), 1, NULL,
                     recording);
}

static bool replay(client *c) {
    kn_recording *own = NULL;
    kn_array *out = NULL;
    if (c->n % 8 == 0 && record_step(c->scope, &own)) return false;
    kn_replay(c->scope, own ? own : shared_step, KN_ARRAYS(kn_int(c->scope, c->n)), c->key, 1, &out);
    kn_recording_free(own);
    return adds_up_to(c, out, (double)c->n * triangular(100));
}

/* clang-format off */
KN_KERNEL(set_first, (KN_INOUT(double, x), KN_VALUE(double, value)),
    KN_FOR_THREADS(i, 1) x[i] = value;
)
/* clang-format on */

static bool write_and_launch(client *c) {
    kn_array *x = count_up(c);
    return kn_scatter(x, KN_SCATTER_ADD, KN_INDEX(KN_ALL), kn_int(c->scope, 1)) == KN_OK &&
           set_first_launch(KN_LAUNCH(.grid = {1}), x, 1.5) == KN_OK &&
           adds_up_to(c, x, triangular(c->n + 1) + 0.5);
}

static bool make_mistakes(client *c) {
    double value = 0;
    kn_array *x = count_up(c), *n = kn_int(c->scope, c->n);
    return kn_item_f64(KN_FORMULA(c->scope, "sum(x[arange(n) + 1])", x, n), &value) == KN_ERROR_INDEX &&
           kn_array_status(KN_FORMULA(c->scope, "ones(n + 1) + ones(n + 2)", n)) == KN_ERROR_VALUE &&
           kn_array_status(KN_FORMULA(c->scope, "x + (n", x, n)) == KN_ERROR_VALUE &&
           kn_eval(KN_ARRAYS(kn_ones(c->scope, NULL, KN_INT8, KN_INTS(1LL << 50)))) == KN_ERROR_MEMORY;
}

static void *keep_working(void *argument) {
    static bool (*const jobs[])(client *) = {
        scale,       evaluate_a_new_formula, draw_and_sort,    replay,       multiply_sparse, call_libraries,
        use_futures, copy_on_a_queue,        write_and_launch, make_mistakes};
    client *c = argument;
    do {
        const int job = (int)(c->rounds++ % COUNT_OF(jobs));
        c->n = 1 + below(c, 1 + below(c, LONGEST));
        if (!jobs[job](c))
            snprintf(c->complaint, sizeof c->complaint, "job %d of length %d: %.900s", job, (int)c->n,
                     kn_last_error());
        kn_set(&c->steps, kn_add(c->scope, c->steps, kn_int(c->scope, 1)));
        kn_scope_clear(c->scope);
    } while (now() < c->until && !*c->complaint);
    return NULL;
}

/* In MiB. The heap is what is in use, apart from the pool's spare blocks; under a sanitizer it is unknown. */
typedef struct footprint {
    double resident, heap;
} footprint;

static footprint run_stage(client *clients, double seconds) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        clients[i].until = now() + seconds;
        assert_int_equal(pthread_create(&threads[i], NULL, keep_working, &clients[i]), 0);
    }
    long rounds = 0;
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL), rounds += clients[i].rounds;
    for (int i = 0; i < THREADS; i++) assert_string_equal(clients[i].complaint, "");
    for (const double start = now(); callbacks_due; usleep(1000)) assert_true(now() < start + 60);

    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    const kn_stats stats = stats_now();
    const struct mallinfo2 heap = mallinfo2();
    const double spare = runs_on_host() ? (double)stats.cached_bytes : 0;
    const footprint f = {strtod(strchr(line, ' '), NULL) * getpagesize() / 0x1p20,
                         fmax(0, (double)(heap.uordblks + heap.hblkhd) - spare) / 0x1p20};
    print_message("%9ld rounds: resident %6.1f MiB, heap %6.1f MiB, pool %5.1f MiB, live_bytes %lu\n", rounds,
                  f.resident, f.heap, (double)stats.cached_bytes / 0x1p20, (unsigned long)stats.live_bytes);
    assert_in_range(stats.live_bytes, 0, 4096);
    return f;
}

TEST(a_mixed_load_on_eight_threads_keeps_memory_flat) {
    if (runs_on("opencl") && !getenv("KILN_TEST_SCALE"))
        skip_because("it compiles too much; set KILN_TEST_SCALE");
    const double seconds = case_count(1, 1, 1);
    static client clients[THREADS];
    for (int i = 0; i < THREADS; i++)
        clients[i] = (client){kn_scope_new(), kn_key_from_seed((uint64_t)i), .rounds = i,
                              .steps = kn_full(NULL, NULL, KN_INT64, 0, NULL, kn_int(s, i))};
    assert_ok(record_step(s, &shared_step));
    footprint after[STAGES];
    for (int i = 0; i < STAGES; i++) after[i] = run_stage(clients, seconds / STAGES);
    for (int i = 0; i < THREADS; i++) {
        assert_values(clients[i].steps, (double)clients[i].rounds);
        kn_release(clients[i].steps), kn_scope_free(clients[i].scope);
    }
    kn_recording_free(shared_step);

    /* The caches take a minute or so to fill. */
    const footprint middle = after[STAGES / 2 - 1], end = after[STAGES - 1];
    const bool is_long = seconds >= 300;
    assert_true(end.heap <= middle.heap + (is_long ? 8 : 64));
    if (is_long) assert_true(end.resident <= 1.05 * middle.resident);
}

TEST(a_recording_keeps_its_own_kernels_and_lets_others_be_dropped) {
    if (!runs_on("cpu")) skip_because("thousands of compiles would take minutes");
    client c = {kn_scope_new(), .n = 9};
    assert_ok(record_step(s, &shared_step));
    const kn_stats at_first = stats_now();
    for (int64_t number = 0; RISE(at_first, compiles) <= 4200; number++, kn_scope_clear(c.scope))
        assert_true(evaluate_formula(&c, number));
    const kn_stats before = stats_now();
    assert_true(evaluate_formula(&c, 0));
    assert_int_equal(RISE(before, compiles), 1);
    assert_true(replay(&c));
    kn_recording_free(shared_step), kn_scope_free(c.scope);
}
