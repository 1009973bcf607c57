/* Workers as processes: killed under load, and tied to their parent's life and to nothing else of it. */
#include "support_workers.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CLIENTS = 2, LONGEST = 1 << 18 };

typedef struct client {
    kn_device *device;
    uint64_t seed;
    int64_t sent[LONGEST], received[LONGEST];
    atomic_int right, failed, wrong, promised, called;
} client;

static atomic_bool is_over;

static void count_call(kn_future *future, kn_status status, void *context) {
    (void)future, (void)status;
    ((client *)context)->called++;
}

static bool is_reversed_and_tripled(const client *c, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (c->received[i] != 3 * c->sent[count - 1 - i]) return false;
    return true;
}

/* An upload, kernels of both sorts, a future and a download. Each request has values of its own, so that an
 * earlier one's cannot pass. */
static void make_request(client *c, kn_scope *scope) {
    c->seed = c->seed * 6364136223846793005U + 1442695040888963407U;
    const int64_t count = LONGEST >> (c->seed >> 60), first = (int64_t)(c->seed >> 20);
    for (int64_t i = 0; i < count; i++) c->sent[i] = first - i;
    kn_array *x = kn_from_host(scope, c->device, KN_INT64, KN_INTS(count), c->sent);
    kn_array *y = runs_on("cpu") ? KN_FORMULA(scope, "sort(x * 3)", x) : KN_FORMULA(scope, "flip(x) * 3", x);
    kn_future *future = kn_eval_async(KN_ARRAYS(y));
    c->promised += kn_future_then(future, count_call, c) == KN_OK;
    kn_status status = c->seed >> 59 & 1 ? kn_future_wait(future) : KN_OK;
    kn_future_release(future);
    if (status == KN_OK) status = kn_to_host(y, c->received, (size_t)count * sizeof *c->received);
    if (status == KN_ERROR_DEVICE_LOST || status == KN_ERROR_STALE) c->failed++;
    else if (status == KN_OK && is_reversed_and_tripled(c, count)) c->right++;
    else if (c->wrong++ == 0) print_error("%s: %s\n", kn_status_name(status), kn_last_error());
}

static void *make_requests(void *argument) {
    kn_scope *scope = kn_scope_new();
    for (; !is_over; kn_scope_clear(scope)) make_request(argument, scope);
    make_request(argument, scope);
    kn_scope_free(scope);
    return NULL;
}

static size_t count_paths(const char *pattern) {
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static int count_channels(void) {
    FILE *maps = fopen("/proc/self/maps", "re");
    int count = 0;
    for (char line[512]; maps && fgets(line, sizeof line, maps);)
        count += strstr(line, "kiln-channel") != NULL;
    if (maps) fclose(maps);
    return count;
}

TEST(a_worker_is_killed_at_seeded_moments_under_load) {
    const int kills = case_count(200, 8, 3);
    kn_device *device = twin(KN_ISOLATION(.failure_limit = kills + 1));
    const size_t descriptors = count_paths("/proc/self/fd/*");
    client *clients = scratch(CLIENTS * sizeof *clients);
    pthread_t threads[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        clients[i].device = device, clients[i].seed = random_bits();
        assert_int_equal(pthread_create(&threads[i], NULL, make_requests, &clients[i]), 0);
    }
    int survivors = 0;
    for (int i = 0; i < kills; i++) {
        /* Most workers first get a request right; the others die as their first commands arrive. */
        for (const int right = clients[0].right; i % 4 && clients[0].right == right && !clients[0].wrong;)
            pause_for(100e-6);
        pause_for(5e-3 * pow(random_fraction(), 2));
        const pid_t pid = (pid_t)kn_device_worker_pid(device);
        replace_worker(device);
        survivors += waitpid(pid, NULL, WNOHANG) != -1 || errno != ECHILD;
    }
    is_over = true;
    for (client *c = clients; c < clients + CLIENTS; c++) {
        pthread_join(threads[c - clients], NULL);
        for (const double start = seconds_now(); c->called < c->promised && seconds_now() - start < 60;)
            pause_for(1e-3);
        print_message("%d requests were right and %d failed\n", c->right, c->failed);
    }
    for (const client *c = clients; c < clients + CLIENTS; c++) {
        assert_int_equal(c->wrong, 0);
        assert_int_equal(c->called, c->promised);
    }
    assert_true(clients[0].right > 0 && clients[0].failed + clients[1].failed > 0);
    assert_int_equal(kn_device_generation(device), kills);
    assert_int_equal(survivors, 0);
    assert_int_equal(count_paths("/proc/self/fd/*"), descriptors);
    for (const double start = seconds_now(); count_channels() > 1 && seconds_now() - start < 10;)
        pause_for(1e-3);
    assert_int_equal(count_channels(), 1);
}

static bool copies(kn_device *device) {
    kn_array *x = kn_from_host(NULL, device, KN_INT64, KN_INTS(1), (int64_t[]){7});
    int64_t value = 0;
    const bool is_right = kn_item_i64(x, &value) == KN_OK && value == 7;
    kn_release(x);
    return is_right;
}

static void *open_twin(void *device) {
    (void)kn_device_open_isolated("cpu", NULL, device);
    return NULL;
}

SCENARIO(open_on_a_thread_that_ends) {
    kn_device *device = NULL;
    pthread_t thread;
    if (pthread_create(&thread, NULL, open_twin, &device) || pthread_join(thread, NULL) || !device) return 1;
    pause_for(0.05);
    return !copies(device) || kn_device_generation(device) != 0;
}

SCENARIO(ignore_children_and_leave_a_pipe_open) {
    int ends[2];
    char byte = 0;
    kn_device *device = NULL;
    if (signal(SIGCHLD, SIG_IGN) == SIG_ERR || pipe(ends) || dup2(ends[1], 100) < 0) return 1;
    open_twin(&device);
    close(ends[1]), close(100);
    if (!device || read(ends[0], &byte, 1) != 0) return 2;
    replace_worker(device);
    return !copies(device) || signal(SIGCHLD, SIG_DFL) != SIG_IGN || signal(SIGPIPE, SIG_DFL) != SIG_DFL;
}

/* This process adopts the worker, to see how it ends. */
SCENARIO(kill_the_parent_of_a_worker) {
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) return 1;
    if (fork() == 0) {
        kn_device *device = NULL;
        open_twin(&device);
        if (device && copies(device)) raise(SIGKILL);
        _exit(1);
    }
    int killed = 0;
    for (int status = 0; wait(&status) > 0;) killed += WIFSIGNALED(status);
    return killed != 2;
}

SCENARIO(exit_with_a_worker) {
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) return 1;
    if (fork() == 0) {
        kn_device *device = NULL;
        open_twin(&device);
        return !device;
    }
    int status = 0;
    return wait(&status) < 0 || status != 0 || wait(NULL) > 0;
}

/* The shell commands that it is given spoil its own copy of the library, before and after the device opens.
 */
SCENARIO(change_the_installation) {
    kn_device *device = NULL;
    if (system("eval \"$BEFORE\"") != 0) return 1; // NOLINT(cert-env33-c)
    if (kn_device_open_isolated("cpu", KN_ISOLATION(.failure_limit = 2), &device) == KN_OK) {
        if (!copies(device) || system("eval \"$AFTER\"") != 0) return 2; // NOLINT(cert-env33-c)
        replace_worker(device);
        if (copies(device)) return 3;
    }
    return fputs(kn_last_error(), stdout) < 0;
}

static const char *outcome_of_change(const char *before, const char *after) {
    Dl_info library;
    assert_true(dladdr(kn_version(), &library));
    const char *folder = scratch_path("");
    return run_scenario("change_the_installation",
                        scratch_text("L=%s && cp $L ${L%%/*}/kiln-worker %s && cd %s && export L=${L##*/} && "
                                     "LD_LIBRARY_PATH=. BEFORE='%s' AFTER='%s'",
                                     library.dli_fname, folder, folder, before, after));
}

TEST(a_missing_worker_or_another_build_is_named) {
    if (!runs_on("cpu")) skip_because("processes are started alike for every device");
    assert_non_null(
        strstr(outcome_of_change("rm kiln-worker", ""), "kiln-worker, which is installed beside"));
    /* That renames the notes, which are what identifies a build. */
    assert_non_null(strstr(outcome_of_change("", "LC_ALL=C sed -i 1,9s/GNU/NEW/g $L"), "no longer the one"));
}

TEST(a_worker_lives_as_long_as_its_parent_and_takes_nothing_from_it) {
    need_real_processor("lets no process adopt orphans");
    if (!runs_on("cpu")) skip_because("processes are started alike for every device");
    run_scenario("open_on_a_thread_that_ends", "");
    run_scenario("ignore_children_and_leave_a_pipe_open", "");
    run_scenario("kill_the_parent_of_a_worker", "");
    run_scenario("exit_with_a_worker", "");
}
