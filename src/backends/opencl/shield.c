/* Shields the process from what OpenCL drivers do as they start, after fork, and at exit. */
#include "backends/opencl/shield.h"

#include "backends/opencl/device.h"
#include "base/error.h"
#include "base/util.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static backend_device *_Atomic open_devices;
static atomic_bool exiting;

bool opencl_is_usable(void) { return !exiting && !library_is_inherited(&opencl_library); }

kn_status opencl_check_usable(kn_status refusal) {
    TRY(library_check_fork(&opencl_library, refusal));
    return exiting ? FAIL(refusal, "OpenCL has shut down, as the process is exiting") : KN_OK;
}

static void drain(void) {
    if (!opencl_is_usable()) return;
    for (backend_device *device = open_devices; device; device = device->next_open) opencl_finish(device);
}

static void shut_down(void) {
    drain();
    exiting = true;
}

void opencl_drain_at_exit(backend_device *queue) {
    queue->next_open = open_devices;
    open_devices = queue;
    if (queue == queue->first_queue) atexit(shut_down);
}

/* PoCL generates code on its own threads, and crashes if exit destroys LLVM under them, as does Mesa 22. An
 * exit handler comes too late, as LLVM keeps registering destructors that run before it. Only a thread's
 * destructors run earlier still, and this is glibc's way to add one. */
// NOLINTBEGIN(bugprone-reserved-identifier)
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *owner);
extern void *__dso_handle;
// NOLINTEND(bugprone-reserved-identifier)

static void end_thread(void *unused) {
    (void)unused;
    drain();
    atexit(shut_down); /* if the whole process is ending, this is now the first handler */
}

void opencl_guard_exit(const backend_device *device) {
    static _Thread_local bool guarded;
    if (!(device->is_pocl || device->is_mesa_22) || guarded) return;
    guarded = true;
    __cxa_thread_atexit_impl(end_thread, NULL, &__dso_handle);
}

/* As PoCL starts, it and LLVM take over fifteen signals, SIGINT and SIGSEGV among them, and the signal stack.
 * The lock keeps one thread from saving what another is about to undo. */
static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction saved_actions[NSIG];
static stack_t saved_stack;

/* Khronos's loader splits these at their colons, in the environment itself. A child process would see only
 * the first driver, and so a worker's opencl:0 could be another device than the program's. */
static struct {
    const char *name;
    char *value;
    size_t length;
} lists[] = {{.name = "OCL_ICD_FILENAMES"}, {.name = "OPENCL_LAYERS"}};

static void measure_lists(void) {
    for (int i = 0; i < LENGTH(lists); i++) {
        lists[i].value = getenv(lists[i].name);
        lists[i].length = lists[i].value ? strlen(lists[i].value) : 0;
    }
}

static void rejoin_lists(void) {
    for (int i = 0; i < LENGTH(lists); i++)
        for (size_t at = 0; at < lists[i].length; at++)
            if (!lists[i].value[at]) lists[i].value[at] = ':';
}

kn_status opencl_begin_start(void) {
    TRY(opencl_check_usable(KN_ERROR_UNAVAILABLE));
    TRY(library_load(&opencl_library));
    pthread_mutex_lock(&start_lock);
    for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &saved_actions[number]);
    sigaltstack(NULL, &saved_stack);
    measure_lists();
    return KN_OK;
}

kn_status opencl_end_start(kn_status status) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (!sigaction(number, NULL, &action) && action.sa_handler != saved_actions[number].sa_handler)
            sigaction(number, &saved_actions[number], NULL);
    }
    sigaltstack(&saved_stack, NULL);
    rejoin_lists();
    pthread_mutex_unlock(&start_lock);
    return status;
}
