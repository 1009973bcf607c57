/* A device's queues, and the order between them. */
#include "runtime/queue.h"

#include "base/error.h"
#include "runtime/device.h"

#include <kiln/eval.h>
#include <math.h>

static _Thread_local kn_queue *chosen;

static int number_of(const kn_queue *q) { return (int)(q - q->device->queues.queues); }

static kn_queue *own_queue(kn_device *device) {
    return chosen && chosen->device == device && chosen->state ? chosen : &device->queues.queues[QUEUE_MAIN];
}

backend_device *queue_state(kn_device *device) {
    return device->queues.are_several ? own_queue(device)->state : device->state;
}

int queue_number(kn_device *device) { return (int)(own_queue(device) - device->queues.queues); }

static kn_status mark(kn_queue *q) {
    if (!q->state || (q->mark_count && q->marks[(q->mark_count - 1) % QUEUE_MARKS].ticket == q->ticket))
        return KN_OK;
    const backend *b = q->device->backend;
    backend_event *event = NULL;
    TRY(b->record(q->state, &event));
    const unsigned slot = q->mark_count++ % QUEUE_MARKS;
    if (q->marks[slot].event) b->forget(q->device->state, q->marks[slot].event);
    q->marks[slot].ticket = q->ticket, q->marks[slot].event = event;
    return KN_OK;
}

static kn_status await_ticket(kn_queue *q, int number, uint64_t ticket) {
    kn_queue *other = &q->device->queues.queues[number];
    if (other == q || ticket <= q->awaited[number] || !other->state) return KN_OK;
    TRY(mark(other));
    unsigned earliest = other->mark_count > QUEUE_MARKS ? other->mark_count - QUEUE_MARKS : 0;
    while (other->marks[earliest % QUEUE_MARKS].ticket < ticket) earliest++;
    TRY(q->device->backend->await(q->state, other->marks[earliest % QUEUE_MARKS].event));
    q->awaited[number] = other->marks[earliest % QUEUE_MARKS].ticket;
    return KN_OK;
}

kn_queue *queue_begin(kn_device *device) {
    queue_set *set = &device->queues;
    if (!set->are_several) return NULL;
    pthread_mutex_lock(&set->lock);
    kn_queue *q = own_queue(device);
    if (set->latest != q) (void)mark(set->latest); /* if it fails, so will the wait that needs it */
    set->latest = q;
    q->ticket++;
    return q;
}

kn_status queue_await(kn_queue *q, memory_use *use, bool is_written) {
    if (!q) return KN_OK;
    TRY(await_ticket(q, use->writer, use->written));
    for (int number = 0; is_written && number < MOST_QUEUES; number++)
        TRY(await_ticket(q, number, use->latest[number]));
    use->latest[number_of(q)] = q->ticket;
    if (is_written) use->writer = number_of(q), use->written = q->ticket;
    return KN_OK;
}

void queue_end(kn_queue *q) {
    if (q) pthread_mutex_unlock(&q->device->queues.lock);
}

kn_status queue_order(kn_device *device, memory_use *use, bool is_written) {
    kn_queue *q = queue_begin(device);
    const kn_status status = queue_await(q, use, is_written);
    queue_end(q);
    return status;
}

kn_status queue_mark(kn_device *device) {
    kn_queue *q = queue_begin(device);
    const kn_status status = q ? mark(q) : KN_OK;
    queue_end(q);
    return status;
}

bool queue_has_to_itself(kn_device *device, const memory_use *use) {
    pthread_mutex_lock(&device->queues.lock);
    const kn_queue *q = own_queue(device);
    bool is_free = true;
    for (int number = 0; number < MOST_QUEUES; number++)
        is_free &= number == number_of(q) || use->latest[number] <= q->awaited[number];
    pthread_mutex_unlock(&device->queues.lock);
    return is_free;
}

/* The events are this call's own, so that it can wait without the lock. */
kn_status queues_finish(kn_device *device) {
    queue_set *set = &device->queues;
    backend_event *events[MOST_QUEUES] = {0};
    uint64_t tickets[MOST_QUEUES];
    kn_status status = KN_OK;
    pthread_mutex_lock(&set->lock);
    for (int number = 0; number < MOST_QUEUES; number++) {
        tickets[number] = set->queues[number].ticket;
        backend_device *state = set->queues[number].state;
        /* Callers go on to free memory, so the want of an event must not keep this from waiting. */
        if (state && status == KN_OK && device->backend->record(state, &events[number]) != KN_OK)
            status = device->backend->wait(state, NULL, INFINITY);
    }
    pthread_mutex_unlock(&set->lock);
    for (int number = 0; number < MOST_QUEUES; number++) {
        if (events[number] && status == KN_OK)
            status = device->backend->wait(device->state, events[number], INFINITY);
        if (events[number]) device->backend->forget(device->state, events[number]);
    }
    pthread_mutex_lock(&set->lock);
    for (kn_queue *q = set->queues; q < set->queues + MOST_QUEUES && status == KN_OK; q++)
        for (int number = 0; number < MOST_QUEUES; number++)
            if (q->awaited[number] < tickets[number]) q->awaited[number] = tickets[number];
    pthread_mutex_unlock(&set->lock);
    return status;
}

/* Buffers have no tickets from before there were several queues, so a new one follows all of the main one's
 * work until then. Needs both locks. */
static kn_status open_queue(kn_device *device, kn_queue *q, void *const *stream) {
    queue_set *set = &device->queues;
    kn_queue *main = &set->queues[QUEUE_MAIN];
    if (!q->device) q->device = device; /* threads that use the queue read it without the lock */
    if (!device->backend->open_queue || (q->state && !stream)) return KN_OK;
    if (!set->are_several) {
        main->device = device, main->state = device->state, main->ticket = 1, set->latest = main;
        set->are_several = true;
        TRY(mark(main));
    }
    backend_device *opened = NULL;
    TRY(device->backend->open_queue(device->state, stream, &opened));
    if (q->state) device->backend->close_queue(q->state);
    q->state = opened, q->is_adopted = stream != NULL;
    q->awaited[QUEUE_MAIN] = 0;
    return await_ticket(q, QUEUE_MAIN, 1);
}

static kn_status take_queue(kn_device *device, int first, int end, void *const *stream, kn_queue **queue) {
    queue_set *set = &device->queues;
    device_lock(device);
    future_mark_latest(device);
    pthread_mutex_lock(&set->lock);
    kn_queue *q = set->queues + first;
    while (q < set->queues + end && q->is_taken) q++;
    const kn_status status = q < set->queues + end ? open_queue(device, q, stream)
                                                   : FAIL(KN_ERROR_MEMORY, "%s has %d queues already",
                                                          device->name, KN_MAX_QUEUES);
    if (status == KN_OK) *queue = q, q->is_taken = first == QUEUE_USERS;
    pthread_mutex_unlock(&set->lock);
    device_unlock(device);
    return status;
}

kn_status queue_use_for(kn_device *device, queue_role role, kn_queue **previous) {
    *previous = chosen;
    return chosen && chosen->device == device ? KN_OK
                                              : take_queue(device, (int)role, (int)role + 1, NULL, &chosen);
}

static kn_status new_queue(const char *name, kn_device *device, void *const *stream, kn_queue **queue) {
    if (!queue) return FAIL(KN_ERROR_VALUE, "%s: the result pointer is NULL", name);
    *queue = NULL;
    TRY(device_resolve(&device));
    if (stream && !device->backend->close_queue)
        return FAIL(KN_ERROR_VALUE, "%s: %s has no CUDA streams", name, device->name);
    const kn_status status = take_queue(device, QUEUE_USERS, MOST_QUEUES, stream, queue);
    return status == KN_OK ? status : FAIL(status, "%s: %s", name, kn_last_error());
}

kn_status kn_queue_new(kn_device *device, kn_queue **queue) {
    return new_queue("queue_new", device, NULL, queue);
}

kn_status kn_queue_adopt(kn_device *device, void *stream, kn_queue **queue) {
    return new_queue("queue_adopt", device, &stream, queue);
}

kn_queue *kn_queue_use(kn_queue *queue) {
    kn_queue *previous = chosen;
    chosen = queue;
    return previous;
}

kn_future *kn_queue_future(kn_queue *queue) {
    if (!queue) return future_ended(FAIL(KN_ERROR_VALUE, "queue_future: the queue is NULL"));
    kn_queue *previous = kn_queue_use(queue);
    kn_future *future = future_of_queue(queue->device, NULL);
    kn_queue_use(previous);
    return future;
}

/* A queue of Kiln's own stays open for the next to ask. */
void kn_queue_free(kn_queue *queue) {
    if (!queue) return;
    kn_device *device = queue->device;
    if (chosen == queue) chosen = NULL;
    (void)device->backend->wait(queue->state ? queue->state : device->state, NULL, INFINITY);
    pthread_mutex_lock(&device->queues.lock);
    if (queue->is_adopted) device->backend->close_queue(queue->state), queue->state = NULL;
    queue->is_taken = queue->is_adopted = false;
    pthread_mutex_unlock(&device->queues.lock);
}
