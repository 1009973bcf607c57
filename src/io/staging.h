/* Host memory for a file's contents on their way to or from a device. */
#ifndef KILN_IO_STAGING_H
#define KILN_IO_STAGING_H

#include <stdlib.h>
#include <sys/mman.h>

/* As malloc. It is touched just once or twice, so faulting in small pages would be most of its cost. */
static inline void *staging_memory(size_t size) {
    enum { HUGE_PAGE = 2 << 20 };
    void *memory = NULL;
    if (posix_memalign(&memory, size >= HUGE_PAGE ? HUGE_PAGE : 64, size + 1) != 0) return NULL;
    if (size >= HUGE_PAGE) madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

#endif
