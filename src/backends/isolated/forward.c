/* Sending commands to a worker, and telling each thread what became of them. */
#include "backends/isolated/forward.h"

#include <math.h>
#include <stdlib.h>

/* Some hundreds of launches: enough to keep any device busy, and few enough that a wait is not long. */
enum { MOST_BACKLOG_BYTES = 64 << 10 };

static kn_status refuse_gone(backend_device *device, const worker *w) {
    ledger_settle(&device->ledger, w->generation);
    return FAIL(KN_ERROR_DEVICE_LOST, "the worker failed: %s", w->cause);
}

kn_status forward_refuse_stale(backend_device *device) {
    ledger_settle(&device->ledger, device->generation - 1);
    return supervisor_refuse_stale(device);
}

kn_status forward_report_loss(backend_device *device, const worker *w, reliance what) {
    if (!ledger_predates(&device->ledger, what, w->generation)) return KN_OK;
    ledger_settle(&device->ledger, w->generation - 1);
    pthread_mutex_lock(&device->lock);
    error_record(KN_ERROR_DEVICE_LOST, "the worker failed: %s", device->cause);
    pthread_mutex_unlock(&device->lock);
    return KN_ERROR_DEVICE_LOST;
}

/* The ticket is taken first, so that the deadline covers a worker that does not even read. Needs send_lock.
 */
static bool write_command(worker *w, command c, const bytes attached[2]) {
    ring *commands = &w->channel->commands;
    w->tickets += c.has_ticket;
    w->has_unticketed = !c.has_ticket;
    const uint64_t written = commands->written.value;
    if (written > commands->read.value + MOST_BACKLOG_BYTES && c.kind != COMMAND_MARK)
        counter_await(&commands->read, written - MOST_BACKLOG_BYTES / 2, w->patience, INFINITY);
    bool is_sent = !w->is_gone && ring_write(commands, &c, sizeof c, w->patience);
    for (int i = 0; attached && i < 2 && is_sent; i++)
        is_sent = ring_write(commands, attached[i].data, attached[i].size, w->patience);
    return is_sent;
}

static bool send(backend_device *device, worker *w, command c, const bytes attached[2]) {
    c.has_ticket = device->has_deadline;
    pthread_mutex_lock(&w->send_lock);
    const bool is_sent = write_command(w, c, attached);
    pthread_mutex_unlock(&w->send_lock);
    return is_sent;
}

static kn_status receive(worker *w, request *r) {
    ring *replies = &w->channel->replies;
    if (r->download && !ring_read(replies, r->download, r->command.size, w->patience))
        return KN_ERROR_DEVICE_LOST;
    reply answer;
    TRY(worker_read_reply(w, w->patience, &answer));
    void *binary = answer.size ? malloc(answer.size) : NULL;
    if (!ring_read(replies, binary, answer.size, w->patience)) {
        free(binary);
        return KN_ERROR_DEVICE_LOST;
    }
    r->handle = answer.handle;
    r->binary = (bytes){binary, binary ? answer.size : 0};
    return KN_OK;
}

static kn_status exchange(backend_device *device, worker *w, request *r) {
    const bool builds = r->command.kind == COMMAND_COMPILE || r->command.kind == COMMAND_LOAD;
    /* A compiler is given longer, but the work ahead of it is not. */
    if (builds && device->has_deadline) TRY(forward_await(device, w, forward_ticket(w, false), INFINITY));
    pthread_mutex_lock(&w->reply_lock);
    w->is_building = builds;
    const kn_status status = send(device, w, r->command, r->attached) ? receive(w, r) : KN_ERROR_DEVICE_LOST;
    if (builds && device->has_deadline)
        counter_await(&w->channel->finished, w->tickets, w->patience, INFINITY);
    w->is_building = false;
    pthread_mutex_unlock(&w->reply_lock);
    return status;
}

kn_status forward(backend_device *device, worker *w, request *r) {
    const command_kind kind = r->command.kind;
    for (reliance what = 0; what < RELIANCES && (kind == COMMAND_LAUNCH || kind == COMMAND_UPLOAD); what++)
        TRY(ledger_note(&device->ledger, what, w->generation));
    const kn_status status = r->command.is_awaited                      ? exchange(device, w, r)
                             : send(device, w, r->command, r->attached) ? KN_OK
                                                                        : KN_ERROR_DEVICE_LOST;
    if (kind == COMMAND_DOWNLOAD && status == KN_OK) ledger_settle(&device->ledger, w->generation);
    return status == KN_ERROR_DEVICE_LOST && w->is_gone ? refuse_gone(device, w) : status;
}

void forward_disposal(backend_device *device, uint64_t generation, command c) {
    worker *w = supervisor_worker_of(device, generation);
    if (!w) return;
    send(device, w, c, NULL);
    worker_release(w);
}

uint64_t forward_ticket(worker *w, bool is_fresh) {
    pthread_mutex_lock(&w->send_lock);
    if (w->has_unticketed || is_fresh)
        write_command(w, (command){.kind = COMMAND_MARK, .has_ticket = true}, NULL);
    const uint64_t ticket = w->tickets;
    pthread_mutex_unlock(&w->send_lock);
    return ticket;
}

kn_status forward_await(backend_device *device, worker *w, uint64_t ticket, double seconds) {
    if (counter_await(&w->channel->finished, ticket, w->patience, seconds)) return KN_OK;
    return w->is_gone ? refuse_gone(device, w) : KN_ERROR_TIMEOUT;
}
