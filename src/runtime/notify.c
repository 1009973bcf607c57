/* The threads that run futures' callbacks and make their descriptors readable. */
#include "runtime/notify.h"

#include "base/error.h"
#include "base/thread.h"
#include "base/util.h"
#include "runtime/device.h"

#include <errno.h>
#include <fcntl.h>
#include <kiln/eval.h>
#include <math.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

typedef struct notice {
    kn_future *future;
    kn_callback *function;
    void *context;
    int descriptor; /* a duplicate of the caller's, which they may close at any time */
    struct notice *next;
} notice;

void callback_queue_init(callback_queue *queue) {
    *queue = (callback_queue){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .functions.filled = PTHREAD_COND_INITIALIZER,
                              .descriptors.filled = PTHREAD_COND_INITIALIZER};
}

static void append(notice_list *list, notice_list more) {
    if (!more.first) return;
    *(list->first ? &list->last->next : &list->first) = more.first;
    list->last = more.last;
}

static notice_list take_arrivals(callback_queue *queue, notifier *n, double most_seconds) {
    const double deadline = clock_seconds() + fmin(most_seconds, 1e9);
    const struct timespec until = {(time_t)deadline, (long)(1e9 * (deadline - floor(deadline)))};
    pthread_mutex_lock(&queue->lock);
    while (!n->arrivals.first && !pthread_cond_clockwait(&n->filled, &queue->lock, CLOCK_MONOTONIC, &until)) {
    }
    const notice_list taken = n->arrivals;
    n->arrivals = (notice_list){0};
    pthread_mutex_unlock(&queue->lock);
    return taken;
}

static _Noreturn void *run_callbacks(void *argument) {
    callback_queue *queue = argument;
    for (;;) {
        for (notice *n = take_arrivals(queue, &queue->functions, INFINITY).first, *next = NULL; n; n = next) {
            next = n->next;
            n->function(n->future, kn_future_wait(n->future), n->context);
            kn_future_release(n->future);
            free(n);
        }
    }
}

/* Leaves the notices whose futures have not ended, and gives their number. */
static int signal_ended(notice_list *list) {
    notice_list left = {0};
    int count = 0;
    for (notice *n = list->first, *next = NULL; n; n = next) {
        next = n->next, n->next = NULL;
        if (!future_poll(n->future)) {
            append(&left, (notice_list){n, n});
            count++;
            continue;
        }
        kn_future_release(n->future);
        eventfd_write(n->descriptor, 1);
        close(n->descriptor);
        free(n);
    }
    *list = left;
    return count;
}

/* Futures end in any order, and a driver's own wait takes one event and may spin. So this looks at them all,
 * and sleeps in between: for a sixteenth of the time since anything happened, and longer if they are many. */
static _Noreturn void *watch_futures(void *argument) {
    const double shortest = 10e-6, longest = 1e-3, for_each_future = 10e-6;
    callback_queue *queue = argument;
    notice_list watched = {0};
    double last_change = 0, pause = INFINITY;
    for (int count = 0;;) {
        const notice_list arrived = take_arrivals(queue, &queue->descriptors, pause);
        append(&watched, arrived);
        const int left = signal_ended(&watched);
        const double now = clock_seconds();
        if (arrived.first || left != count) last_change = now;
        count = left;
        pause =
            count ? shortest + fmin((now - last_change) / 16, longest) + count * for_each_future : INFINITY;
    }
}

static kn_status post(notice wanted) {
    kn_device *device = future_device(wanted.future);
    if (!device) TRY(kn_device_open("cpu", &device));
    notice *added = malloc(sizeof *added);
    if (!added) return FAIL_HOST_MEMORY();
    *added = wanted;

    callback_queue *queue = &device->callbacks;
    notifier *n = wanted.function ? &queue->functions : &queue->descriptors;
    pthread_mutex_lock(&queue->lock);
    const kn_status status =
        n->has_thread ? KN_OK : thread_start(wanted.function ? run_callbacks : watch_futures, queue);
    if (status == KN_OK) {
        n->has_thread = true;
        future_retain(wanted.future);
        append(&n->arrivals, (notice_list){added, added});
        pthread_cond_signal(&n->filled);
    } else {
        free(added);
    }
    pthread_mutex_unlock(&queue->lock);
    return status;
}

kn_status kn_future_then(kn_future *future, kn_callback *function, void *context) {
    if (!future || !function) return FAIL(KN_ERROR_VALUE, "future_then: the future or the callback is NULL");
    return post((notice){.future = future, .function = function, .context = context});
}

static kn_status lack_of_descriptors(void) {
    return FAIL(KN_ERROR_IO, "future_open_fd: %s", strerror(errno));
}

static kn_status signal_later(kn_future *future, int descriptor) {
    const int duplicate = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (duplicate < 0) return lack_of_descriptors();
    const kn_status status = post((notice){.future = future, .descriptor = duplicate});
    if (status != KN_OK) close(duplicate);
    return status;
}

kn_status kn_future_open_fd(kn_future *future, int *descriptor) {
    if (descriptor) *descriptor = -1;
    if (!future || !descriptor) return FAIL(KN_ERROR_VALUE, "future_open_fd: an argument is NULL");
    const bool has_ended = future_has_ended(future);
    const int opened = eventfd(has_ended, EFD_CLOEXEC | EFD_NONBLOCK);
    if (opened < 0) return lack_of_descriptors();
    const kn_status status = has_ended ? KN_OK : signal_later(future, opened);
    if (status == KN_OK) *descriptor = opened;
    else close(opened);
    return status;
}
