/* Kiln's own threads. */
#include "base/thread.h"

#include "base/error.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

kn_status thread_start(void *(*run)(void *), void *argument) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error) return FAIL(KN_ERROR_MEMORY, "cannot start a thread: %s", strerror(error));
    pthread_detach(thread);
    return KN_OK;
}
