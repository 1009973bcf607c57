/* Making sure of address space before another library takes it. */
#include "backends/cpu/room.h"

#include "backends/cpu/queue.h"
#include "base/error.h"
#include "base/thread.h"

#include <math.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* glibc maps this much to make a heap, at a thread's first malloc. */
static const size_t heap_of_thread = (size_t)128 << 20;

bool address_space_is_limited(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

bool has_room(size_t size) {
    void *trial =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, size) == 0;
}

kn_status room_check(const char *user, size_t size) {
    if (has_room(size)) return KN_OK;
    return FAIL(KN_ERROR_MEMORY, "out of host memory: %s may need %zu MiB more than the process has mapped",
                user, (size + (1 << 20) - 1) >> 20);
}

kn_status launch_within_limit(const char *user, const launch *l, int threads, size_t alone, size_t each) {
    TRY(cpu_queue_wait(cpu_queue_position(), INFINITY));
    const size_t stack = thread_stack_bytes(), shared = alone + (size_t)cpu_queue_threads() * stack;
    while (threads > 1 && !has_room(shared + (size_t)threads * (each + heap_of_thread + stack)))
        threads = threads * 3 / 4;
    if (threads == 1) TRY(room_check(user, alone));
    return cpu_queue_run(l, threads);
}
