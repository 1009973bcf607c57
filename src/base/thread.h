/* Kiln's own threads, and a tiny lock. */
#ifndef KILN_BASE_THREAD_H
#define KILN_BASE_THREAD_H

#include <kiln/base.h>
#include <sched.h>
#include <stdatomic.h>

/* Starts a detached thread that takes no signals, so that the program's handlers run on its own threads. */
kn_status thread_start(void *(*run)(void *), void *argument);

/* Runs tasks 0 to count - 1 on up to this many threads, the caller's among them, and waits for them. For work
 * on the host's own memory, which is no device's. */
void share_among_threads(int threads, int64_t count, void (*run)(void *context, int64_t task), void *context);

/* For the few instructions that swap a pointer. */
static inline void spin_lock(atomic_bool *lock) {
    while (atomic_exchange_explicit(lock, true, memory_order_acquire)) sched_yield();
}

static inline void spin_unlock(atomic_bool *lock) {
    atomic_store_explicit(lock, false, memory_order_release);
}

#endif
