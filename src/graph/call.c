/* A call while it builds its part of the graph. */
#include "graph/call.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

call *call_begin(call *c, kn_scope *scope, const char *name) {
    c->name = name, c->scope = scope, c->status = KN_OK;
    c->count = 0, c->capacity = CALL_ROOM, c->held = c->room, c->possessions = NULL;
    return c;
}

typedef struct possession {
    struct possession *next;
    attachment *attachment;
    max_align_t memory[];
} possession;

static void free_lists(call *c) {
    for (possession *p = c->possessions, *next; p; p = next)
        next = p->next, attachment_release(p->attachment), free(p);
    if (c->held != c->room) free(c->held);
}

void *call_allocate(call *c, size_t count, size_t size) {
    possession *p = c->status == KN_OK ? calloc(1, sizeof *p + count * size) : NULL;
    if (!p) return REFUSE(c, KN_ERROR_MEMORY, "out of host memory");
    p->next = c->possessions, c->possessions = p;
    return p->memory;
}

bool call_keep(call *c, attachment *a) {
    if (call_allocate(c, 0, 0)) c->possessions->attachment = a;
    else attachment_release(a);
    return c->status == KN_OK;
}

static void release_held(call *c) {
    kn_device *device = NULL;
    while (c->count) {
        node *n = c->held[--c->count];
        if (n->device) device = n->device;
        node_release(n);
    }
    if (device) memory_run_deleters(device);
}

kn_status call_end(call *c) {
    if (c->status == KN_OK) {
        release_held(c);
    } else { /* a deleter may call Kiln, and fail in its own way */
        char message[ERROR_MESSAGE_BYTES];
        snprintf(message, sizeof message, "%s", kn_last_error());
        release_held(c);
        error_record(c->status, "%s", message);
    }
    free_lists(c);
    return c->status;
}

kn_status call_end_locked(call *c) {
    while (c->count) node_release(c->held[--c->count]);
    free_lists(c);
    return c->status;
}

call *call_begin_nested(call *step, const call *outer) {
    call_begin(step, NULL, outer->name)->status = outer->status;
    return step;
}

node *call_replace(call *c, node *replaced, call *step, node *result) {
    c->status = step->status;
    if (c->status == KN_OK) node_retain(result);
    if (call_end(step) != KN_OK) return NULL;
    for (size_t i = 0; i < c->count; i++) {
        if (c->held[i] != replaced) continue;
        node_release(replaced);
        return c->held[i] = result;
    }
    return call_hold(c, result);
}

void call_record_failure(call *c, kn_status status, const char *format, ...) {
    if (c->status != KN_OK) return;
    char message[ERROR_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    c->status = FAIL(status, "%s: %s", c->name, message);
}

bool call_check(call *c, kn_status status) {
    if (status != KN_OK) call_record_failure(c, status, "%s", kn_last_error());
    return c->status == KN_OK;
}

node *call_hold(call *c, node *n) {
    if (!n) return REFUSE(c, error_status(), "%s", kn_last_error());
    if (c->count == c->capacity) {
        node **grown = malloc((2 * c->capacity + 1) * sizeof(node *));
        if (!grown) {
            node_release(n);
            return REFUSE(c, KN_ERROR_MEMORY, "out of host memory");
        }
        memcpy(grown, c->held, c->count * sizeof(node *));
        if (c->held != c->room) free(c->held);
        c->held = grown, c->capacity = 2 * c->capacity + 1;
    }
    c->held[c->count++] = n;
    return c->status == KN_OK ? n : NULL;
}
