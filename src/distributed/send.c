/* Sends and receives. They pass through the host even beside NCCL, whose send would hold up its GPU's queue,
 * and so every later collective, until the other rank received. */
#include "distributed/communicator.h"
#include "exec/read.h"
#include "runtime/device.h"

#include <kiln/eval.h>
#include <stdlib.h>
#include <string.h>

/* A malloc'd copy of x's elements, or NULL. */
static void *packed(call *c, const kn_communicator *group, node *x) {
    if (!x) return NULL;
    x->device->host_fallbacks += x->device != group->cpu;
    void *contents = malloc(node_bytes(x) + 1);
    if (call_check(c, contents ? read_to_host(x, contents) : FAIL_HOST_MEMORY())) return contents;
    free(contents);
    return NULL;
}

/* A failure is sent too, so that the other rank is not left waiting. */
static void post(call *c, kn_communicator *group, node *x, int to) {
    void *contents = packed(c, group, x);
    label l = {.status = c->status};
    if (contents) l.dtype = x->dtype, l.shape = x->shape, l.size = (int64_t)node_bytes(x);
    else if ((contents = strdup(kn_last_error()))) l.size = (int64_t)strlen(contents);
    call_check(c, mailbox_post(group->mailbox, to, l, contents));
}

kn_future *kn_send(kn_communicator *group, kn_array *x, int to) {
    BEGIN_CALL(NULL, "send");
    meeting m;
    if (meeting_begin(&m, c, group) && is_a_rank(&m, to))
        post(c, group, placed(c, sendable(c, call_operand(c, x)), group->device), to);
    return future_ended(call_end(c));
}

/* Without the memory for it, an array stays for the next receive. */
static node *received(call *c, kn_communicator *group, int from) {
    label l;
    if (c->status != KN_OK || !call_check(c, mailbox_await(group->mailbox, from, &l))) return NULL;
    if (l.status != KN_OK) {
        char reason[ERROR_MESSAGE_BYTES] = "";
        call_check(c, mailbox_take(group->mailbox, from, reason));
        return REFUSE(c, l.status, "rank %d has failed: %s", from, reason);
    }
    node *x = allocated(c, group->cpu, l.dtype, &l.shape);
    if (!x || !call_check(c, device_finish(group->cpu))) return NULL; /* queued work may be using the block */
    return call_check(c, mailbox_take(group->mailbox, from, x->buffer->memory.data)) ? x : NULL;
}

kn_array *kn_receive(kn_scope *scope, kn_communicator *group, int from, kn_future **done) {
    BEGIN_CALL(scope, "receive");
    meeting m;
    node *arrived = meeting_begin(&m, c, group) && is_a_rank(&m, from) ? received(c, group, from) : NULL;
    return meeting_end(&m, arrived, NULL, done);
}
