/* Starting a worker process, and seeing it end. No descriptor stays open for it, and no signal is handled. */
#include "backends/isolated/process.h"

#include "backends/isolated/image.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_START_SECONDS = 120, LONGEST_END_SECONDS = 10 };

static char **copy_environment(void) {
    size_t count = 0, size = 0;
    while (environ && environ[count]) size += strlen(environ[count++]) + 1;
    char **copy = calloc(1, (count + 1) * sizeof *copy + size);
    if (!copy) return NULL;
    char *at = (char *)(copy + count + 1);
    for (size_t i = 0; i < count; i++) at = stpcpy(copy[i] = at, environ[i]) + 1;
    return copy;
}

kn_status worker_recipe_init(worker_recipe *recipe, const backend *served, int number) {
    *recipe = (worker_recipe){.served = served, .number = number};
    TRY(image_path(recipe->library));
    snprintf(recipe->program, sizeof recipe->program, "%.*s/kiln-worker",
             (int)(strrchr(recipe->library, '/') - recipe->library), recipe->library);
    if (access(recipe->program, X_OK) != 0)
        return FAIL(KN_ERROR_UNAVAILABLE, "cannot run %s, which is installed beside the library: %m",
                    recipe->program);
    recipe->environment = copy_environment();
    return recipe->environment ? KN_OK : FAIL_HOST_MEMORY();
}

/* In a session of its own, so that the terminal's Ctrl-C reaches only the program. Gives an errno. */
static int spawn(const worker_recipe *recipe, int shared, pid_t *pid) {
    char build[24], parent[16], number[16];
    snprintf(build, sizeof build, "%" PRIx64, image_build());
    snprintf(parent, sizeof parent, "%d", (int)getpid());
    snprintf(number, sizeof number, "%d", recipe->number);
    const char *const arguments[ARGUMENT_COUNT + 1] = {recipe->program, recipe->library,      build,
                                                       parent,          recipe->served->kind, number};
    sigset_t none, all;
    sigemptyset(&none), sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_adddup2(&actions, shared, CHANNEL_DESCRIPTOR);
    if (!error) error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error)
        error = posix_spawn(pid, recipe->program, &actions, &attributes, (char *const *)arguments,
                            recipe->environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* A program that reaps all children itself leaves nothing to be known. */
static void describe_ending(const siginfo_t *how, char *text, size_t room) {
    if (!how->si_pid) snprintf(text, room, "it ended");
    else if (how->si_code != CLD_EXITED)
        snprintf(text, room, "it ended with signal %d (%s)", how->si_status, strsignal(how->si_status));
    else if (how->si_status == EXIT_NO_LIBRARY) snprintf(text, room, "it could not load the library");
    else if (how->si_status == EXIT_OTHER_BUILD)
        snprintf(text, room, "the library on disk is no longer the one that this program loaded");
    else snprintf(text, room, "it exited with status %d", how->si_status);
}

static void wait_for_exit(worker *w, pid_t pid) {
    siginfo_t how = {0};
    while (waitid(P_PID, (id_t)pid, &how, WEXITED | WNOWAIT) != 0 && errno == EINTR) continue;
    describe_ending(&how, w->ending, sizeof w->ending);
    pthread_mutex_lock(&w->pid_lock);
    if (how.si_pid) kill(-pid, SIGKILL), waitpid(pid, NULL, 0); /* it may have been running a compiler */
    w->has_exited = true;
    pthread_mutex_unlock(&w->pid_lock);
}

/* The worker is killed when this thread ends, which before its own end only the end of the program causes. */
static void *keep(void *argument) {
    worker *w = argument;
    pid_t pid = 0;
    pthread_mutex_lock(&w->pid_lock);
    const int error = w->is_gone ? ECANCELED : spawn(w->recipe, w->descriptor, &pid);
    close(w->descriptor);
    w->pid = pid;
    pthread_mutex_unlock(&w->pid_lock);
    if (error) snprintf(w->ending, sizeof w->ending, "%s", strerror(error)), w->has_exited = true;
    else wait_for_exit(w, pid);
    counter_wake(&w->channel->replies.written);
    counter_add(&w->channel->alarms, 1);
    counter_add(&w->reaped, 1);
    worker_release(w);
    return NULL;
}

static kn_status open_channel(worker *w) {
    w->descriptor = memfd_create("kiln-channel", MFD_CLOEXEC);
    void *memory = w->descriptor >= 0 && ftruncate(w->descriptor, sizeof(channel)) == 0
                       ? mmap(NULL, sizeof(channel), PROT_READ | PROT_WRITE, MAP_SHARED, w->descriptor, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED) return FAIL(KN_ERROR_MEMORY, "cannot share memory with a worker: %m");
    madvise(memory, sizeof(channel), MADV_DONTFORK);
    w->channel = memory;
    return KN_OK;
}

kn_status worker_start(const worker_recipe *recipe, worker **started) {
    worker *w = aligned_alloc(_Alignof(worker), sizeof *w);
    if (!w) return FAIL_HOST_MEMORY();
    *w = (worker){.references = 2,
                  .patience = {spin_seconds_for(recipe->served), &w->is_gone},
                  .reply_lock = PTHREAD_MUTEX_INITIALIZER,
                  .send_lock = PTHREAD_MUTEX_INITIALIZER,
                  .recipe = recipe,
                  .pid_lock = PTHREAD_MUTEX_INITIALIZER};
    kn_status status = open_channel(w);
    if (status == KN_OK) status = thread_start(keep, w);
    if (status == KN_OK) {
        *started = w;
        return KN_OK;
    }
    if (w->descriptor >= 0) close(w->descriptor);
    if (w->channel) munmap(w->channel, sizeof *w->channel);
    free(w);
    return status;
}

kn_status worker_read_reply(worker *w, patience p, reply *r) {
    ring *replies = &w->channel->replies;
    if (!ring_read(replies, r, sizeof *r, p)) return KN_ERROR_DEVICE_LOST;
    if (r->status == KN_OK) return KN_OK;
    char message[ERROR_MESSAGE_BYTES] = "";
    if (!ring_read(replies, message, r->size % sizeof message, p)) return KN_ERROR_DEVICE_LOST;
    return FAIL(r->status, "%s", message);
}

kn_status worker_greet(worker *w, device_facts *facts) {
    const patience p = {.gives_up = &w->has_exited};
    reply r = {0};
    if (!counter_await(&w->channel->replies.written, 1, p, LONGEST_START_SECONDS) && !w->has_exited)
        return FAIL(KN_ERROR_UNAVAILABLE, "the worker did not start within %d s", LONGEST_START_SECONDS);
    while (!w->pid && !w->has_exited) sched_yield(); /* the worker can speak before its starter resumes */
    const kn_status status = worker_read_reply(w, p, &r);
    if (status != KN_OK && status == r.status) return status;
    if (status == KN_OK && ring_read(&w->channel->replies, facts, sizeof *facts, p)) return KN_OK;
    return FAIL(KN_ERROR_UNAVAILABLE, "the worker did not start: %s", w->ending);
}

void worker_kill(worker *w) {
    pthread_mutex_lock(&w->pid_lock);
    if (w->pid && !w->has_exited) kill(w->pid, SIGKILL);
    pthread_mutex_unlock(&w->pid_lock);
}

void worker_abandon(worker *w) {
    w->is_gone = true;
    worker_kill(w);
    channel *c = w->channel;
    counter_wake(&c->commands.read), counter_wake(&c->replies.written), counter_wake(&c->finished);
}

void worker_await_end(worker *w) { counter_await(&w->reaped, 1, (patience){0}, LONGEST_END_SECONDS); }

void worker_release(worker *w) {
    if (--w->references > 0) return;
    munmap(w->channel, sizeof *w->channel);
    free(w);
}
