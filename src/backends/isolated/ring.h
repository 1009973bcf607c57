/* A stream of bytes from one thread to another, which may be in different processes, and waiting on counters.
 * While both sides are awake, nothing here makes a system call. */
#ifndef KILN_BACKENDS_ISOLATED_RING_H
#define KILN_BACKENDS_ISOLATED_RING_H

#include "backends/backend.h"

#include <stdatomic.h>

enum { CACHE_LINE = 64, RING_BYTES = 4 << 20 };

/* A count that only rises. All zeros is a valid start, here and for a ring. */
typedef struct counter {
    _Alignas(CACHE_LINE) _Atomic uint64_t value;
    _Atomic uint32_t bell; /* a futex, which is odd while someone may be asleep on it */
} counter;

/* How a thread waits: awake at first, and for no longer than `gives_up`, if there is one, stays false. */
typedef struct patience {
    double spin_seconds;
    const atomic_bool *gives_up;
} patience;

void counter_add(counter *c, uint64_t amount);
/* Whether the counter has reached the target. */
bool counter_await(counter *c, uint64_t target, patience p, double seconds);
/* Has all waiters look at their `gives_up`. */
void counter_wake(counter *c);

/* Whatever the other side does to a ring, these functions stay within it. */
typedef struct ring {
    counter written, read;
    char data[RING_BYTES];
} ring;

/* Each gives from 1 to `most` bytes in place, or none if the wait was given up. Adding their size to
 * `written` or `read` then passes them on. */
bytes ring_room(ring *r, size_t most, patience p);
bytes ring_contents(ring *r, size_t most, patience p);

/* Both are false if the wait was given up. Reading to NULL discards. */
bool ring_write(ring *r, const void *data, size_t size, patience p);
bool ring_read(ring *r, void *data, size_t size, patience p);

#endif
