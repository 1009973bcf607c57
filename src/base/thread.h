/* Kiln's own threads, and a tiny lock. */
#ifndef KILN_BASE_THREAD_H
#define KILN_BASE_THREAD_H

#include <kiln/base.h>
#include <sched.h>
#include <stdatomic.h>

/* Starts a detached thread that takes no signals, so that the program's handlers run on its own threads. */
kn_status thread_start(void *(*run)(void *), void *argument);

/* For the few instructions that swap a pointer. */
static inline void spin_lock(atomic_bool *lock) {
    while (atomic_exchange_explicit(lock, true, memory_order_acquire)) sched_yield();
}

static inline void spin_unlock(atomic_bool *lock) {
    atomic_store_explicit(lock, false, memory_order_release);
}

#endif
