/* Kiln's own threads, and a tiny lock. */
#ifndef KILN_BASE_THREAD_H
#define KILN_BASE_THREAD_H

#include <kiln/base.h>
#include <sched.h>
#include <stdatomic.h>

/* Starts a detached thread that takes no signals, so that the program's handlers run on its own threads. */
kn_status thread_start(void *(*run)(void *), void *argument);

/* The size of such a thread's stack, which is at least this whatever `ulimit -s` says. */
size_t thread_stack_bytes(void);
enum { THREAD_LEAST_STACK_BYTES = 8 << 20 };

/* Runs a function on a thread that has this stack, and waits for it. */
kn_status thread_run_on(void *stack, size_t size, void *(*run)(void *), void *argument);

/* Runs tasks 0 to count - 1 on up to this many threads, the caller's among them, and waits for them. For work
 * on the host's own memory, which is no device's. */
void share_among_threads(int threads, int64_t count, void (*run)(void *context, int64_t task), void *context);

/* For the few instructions that swap a pointer. 0 is free. A holder writes its process's number in the line
 * of forks, so a child finds free the locks whose holders it has left behind. */
typedef atomic_uint spin;
extern unsigned spin_epoch;

/* Whether it took the lock over from such a holder. */
static inline bool spin_lock(spin *lock) {
    unsigned holder;
    while ((holder = atomic_exchange_explicit(lock, spin_epoch, memory_order_acquire)) == spin_epoch)
        sched_yield();
    return holder != 0;
}

static inline void spin_unlock(spin *lock) { atomic_store_explicit(lock, 0, memory_order_release); }

/* Whether it was the last. No other thread can add to a count of one, so that needs no locked instruction. */
static inline bool drop_reference(atomic_int *count) {
    return atomic_load_explicit(count, memory_order_acquire) == 1 ||
           atomic_fetch_sub_explicit(count, 1, memory_order_acq_rel) == 1;
}

#endif
