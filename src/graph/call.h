/* A call, public or a pass's, while it builds its part of the graph.
 *
 * The call holds every node made for it, and remembers its first failure. Whatever makes a node gives NULL
 * once the call has failed, and accepts NULL, so an operation reads as the formula that it computes. */
#ifndef KILN_GRAPH_CALL_H
#define KILN_GRAPH_CALL_H

#include "base/error.h"
#include "graph/array.h"

enum { CALL_ROOM = 24 };

typedef struct call {
    const char *name;
    kn_scope *scope;
    kn_status status;
    size_t count, capacity;
    node **held;
    struct possession *possessions; /* what else it lets go of at its end */
    node *room[CALL_ROOM];
} call;

/* Declares `c`, a pointer to a call. */
#define BEGIN_CALL(scope, name) \
    call this_call;             \
    call *c = call_begin(&this_call, scope, name)

call *call_begin(call *c, kn_scope *scope, const char *name);
kn_status call_end(call *c);
/* The same under the device's lock, where no deleter may run. */
kn_status call_end_locked(call *c);

/* Declares a call within another, for a step whose nodes should not outlive it. */
#define BEGIN_NESTED_CALL(step, outer) \
    call this_step;                    \
    call *step = call_begin_nested(&this_step, outer)
call *call_begin_nested(call *step, const call *outer);
/* Ends the step. The outer call takes on its failure, or holds its result and no longer holds `replaced`. */
node *call_replace(call *c, node *replaced, call *step, node *result);

/* Fails the call, unless it has failed already. The message gets the call's name in front. */
void call_record_failure(call *c, kn_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define REFUSE(c, ...) (call_record_failure(c, __VA_ARGS__), (node *)NULL)
/* Takes on a failure from below. True if the call is still well. */
bool call_check(call *c, kn_status status);
/* Takes over the reference that a node_ function returned, or its failure. */
node *call_hold(call *c, node *n);
/* Likewise for an attachment. False if the call has failed. */
bool call_keep(call *c, attachment *a);
/* Zeroed memory that lasts as long as the call, or NULL once that has failed. */
void *call_allocate(call *c, size_t count, size_t size);
// NOLINTNEXTLINE(bugprone-sizeof-expression,bugprone-macro-parentheses)
#define CALL_ALLOCATE(c, count, type) ((type *)call_allocate(c, (size_t)(count), sizeof(type)))

#endif
