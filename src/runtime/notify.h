/* Telling a program that futures have ended: by callback, and by descriptor. Each way has a thread of its own
 * for each device, so that no callback delays a descriptor. */
#ifndef KILN_RUNTIME_NOTIFY_H
#define KILN_RUNTIME_NOTIFY_H

#include <pthread.h>
#include <stdbool.h>

typedef struct notice_list {
    struct notice *first, *last;
} notice_list;

typedef struct notifier {
    pthread_cond_t filled;
    notice_list arrivals;
    bool has_thread;
} notifier;

typedef struct callback_queue {
    pthread_mutex_t lock;
    notifier functions, descriptors;
} callback_queue;

void callback_queue_init(callback_queue *queue);

#endif
