/* How much stack a user's kernel takes, and how much a thread has. */
#include "backends/cpu/stack.h"

#include "base/error.h"
#include "base/thread.h"

#include <pthread.h>
#include <sys/mman.h>

/* Only the pages that are touched exist. A limit on address space may allow no more than the smallest. */
static const size_t largest_stack = (size_t)4 << 30, smallest_stack = (size_t)64 << 20;

kn_status run_on_vast_stack(void *(*run)(void *), void *argument) {
    for (size_t size = largest_stack; size >= smallest_stack; size /= 2) {
        void *stack = mmap(NULL, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (stack == MAP_FAILED) continue;
        const kn_status status = thread_run_on(stack, size, run, argument);
        munmap(stack, size);
        return status;
    }
    return FAIL_HOST_MEMORY();
}

typedef struct trial {
    kn_block block;
    kn_block_function *function;
    uintptr_t top, bottom;
} trial;

static void note_depth(const kn_block *block) {
    ((trial *)block->shared)->bottom = (uintptr_t)__builtin_frame_address(0);
}

static void *enter_function(void *argument) {
    trial *t = argument;
    t->top = (uintptr_t)__builtin_frame_address(0);
    t->function(&t->block, NULL);
    return NULL;
}

kn_status stack_measure(kn_block_function *function, size_t *most) {
    trial t = {.block = {.shared = &t, .note_depth = note_depth}, .function = function};
    TRY(run_on_vast_stack(enter_function, &t));
    if (t.top - t.bottom > *most) *most = t.top - t.bottom;
    return KN_OK;
}

size_t stack_left(void) {
    static _Thread_local void *lowest;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (!size && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
    }
    const size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
    return left < size ? left : 0;
}
