/* How much stack a user's kernel takes, and how much a thread has. Its shared memory, tiles, sums and private
 * slots are all local variables. */
#ifndef KILN_BACKENDS_CPU_STACK_H
#define KILN_BACKENDS_CPU_STACK_H

#include <kiln/kernel.h>

/* Runs a function on a thread with gigabytes of stack, and waits for it. */
kn_status run_on_vast_stack(void *(*run)(void *), void *argument);

/* Raises *most to the bytes that one of KN_KERNEL's functions takes, without running its body. */
kn_status stack_measure(kn_block_function *function, size_t *most);

/* The bytes below the caller's frame; 0 on a stack that is not the thread's own, such as a coroutine's. */
size_t stack_left(void);

#endif
