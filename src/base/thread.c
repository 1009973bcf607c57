/* Kiln's own threads. */
#include "base/thread.h"

#include "base/error.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

unsigned spin_epoch = 1;

size_t thread_stack_bytes(void) {
    pthread_attr_t attributes;
    size_t usual = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &usual);
    pthread_attr_destroy(&attributes);
    return usual > THREAD_LEAST_STACK_BYTES ? usual : THREAD_LEAST_STACK_BYTES;
}

/* With no `stack`, the system makes one of that size. */
static int create_without_signals(pthread_t *thread, void *stack, size_t size, void *(*run)(void *),
                                  void *argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack) pthread_attr_setstack(&attributes, stack, size);
    else pthread_attr_setstacksize(&attributes, size);
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    const int error = pthread_create(thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return error;
}

static kn_status cannot_start(int error) {
    return FAIL(KN_ERROR_MEMORY, "cannot start a thread: %s", strerror(error));
}

kn_status thread_start(void *(*run)(void *), void *argument) {
    pthread_t thread;
    const int error = create_without_signals(&thread, NULL, thread_stack_bytes(), run, argument);
    if (error) return cannot_start(error);
    pthread_detach(thread);
    return KN_OK;
}

kn_status thread_run_on(void *stack, size_t size, void *(*run)(void *), void *argument) {
    pthread_t thread;
    const int error = create_without_signals(&thread, stack, size, run, argument);
    if (error) return cannot_start(error);
    pthread_join(thread, NULL);
    return KN_OK;
}

typedef struct shared_work {
    void (*run)(void *context, int64_t task);
    void *context;
    int64_t count;
    _Atomic int64_t next;
} shared_work;

static void *take_tasks(void *argument) {
    shared_work *work = argument;
    for (int64_t task; (task = work->next++) < work->count;) work->run(work->context, task);
    return NULL;
}

void share_among_threads(int threads, int64_t count, void (*run)(void *context, int64_t task),
                         void *context) {
    enum { MOST_HELPERS = 63 };
    shared_work work = {run, context, count, 0};
    pthread_t helpers[MOST_HELPERS];
    int started = 0; /* any that start are enough */
    while (started < MOST_HELPERS && started + 1 < threads && started + 1 < count &&
           !create_without_signals(&helpers[started], NULL, thread_stack_bytes(), take_tasks, &work))
        started++;
    take_tasks(&work);
    while (started) pthread_join(helpers[--started], NULL);
}
