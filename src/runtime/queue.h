/* A device's queues, and the order between them.
 *
 * Each piece of work gets the next ticket of its queue, and each buffer remembers the tickets that last used
 * it. A queue that needs another's ticket waits for an event, which is recorded whenever work turns from one
 * queue to another. A device that has only ever had one queue does none of this. */
#ifndef KILN_RUNTIME_QUEUE_H
#define KILN_RUNTIME_QUEUE_H

#include "backends/backend.h"

#include <kiln/queue.h>
#include <pthread.h>
#include <stdatomic.h>

typedef enum queue_role { QUEUE_MAIN, QUEUE_UPLOADS, QUEUE_DOWNLOADS, QUEUE_USERS } queue_role;
enum { MOST_QUEUES = QUEUE_USERS + KN_MAX_QUEUES, QUEUE_MARKS = 16 };

typedef struct memory_use {
    uint64_t latest[MOST_QUEUES], written;
    int writer;
} memory_use;

struct kn_queue {
    kn_device *device;
    backend_device *state; /* NULL if it stands for the main queue */
    bool is_taken, is_adopted;
    uint64_t ticket, awaited[MOST_QUEUES];
    unsigned mark_count;
    struct {
        uint64_t ticket;
        backend_event *event;
    } marks[QUEUE_MARKS];
};

typedef struct queue_set {
    atomic_bool are_several;
    pthread_mutex_t lock; /* taken after the device's and the pool's */
    kn_queue queues[MOST_QUEUES], *latest;
    memory_use libraries; /* the handles and workspaces of routines, which all queues share */
} queue_set;

/* The calling thread's queue, as the back end knows it. */
backend_device *queue_state(kn_device *device);
int queue_number(kn_device *device);

/* Around one piece of work on the calling thread's queue. queue_begin gives NULL if there is nothing to
 * track, which the other two accept. */
kn_queue *queue_begin(kn_device *device);
kn_status queue_await(kn_queue *q, memory_use *use, bool is_written);
void queue_end(kn_queue *q);

/* All three, for work that is queued by other means. */
kn_status queue_order(kn_device *device, memory_use *use, bool is_written);

/* Whether the calling thread's queue could write it without waiting for another. */
bool queue_has_to_itself(kn_device *device, const memory_use *use);

/* Waits for every queue of a device that has several. */
kn_status queues_finish(kn_device *device);

/* Turns the thread to the queue of this role, unless it has chosen one. `previous` is for kn_queue_use. */
kn_status queue_use_for(kn_device *device, queue_role role, kn_queue **previous);
/* Lets other queues wait for the thread's work so far, and no more. */
kn_status queue_mark(kn_device *device);

#endif
