/* From sm_90, a kernel that is launched with `may_overlap` can start before the earlier ones end. It must
 * call KN_AWAIT_EARLIER before it touches memory. A load through a restricted pointer to const could be moved
 * above that, so inputs are not declared so. */
#ifndef KN_AWAIT_EARLIER
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define KN_ONLY_AWAIT() asm volatile("griddepcontrol.wait;" ::: "memory")
/* A small grid then lets the next kernel start. After a large one, that would crowd its blocks onto the few
 * multiprocessors with room. */
#define KN_AWAIT_EARLIER()                                                      \
    do {                                                                        \
        KN_ONLY_AWAIT();                                                        \
        if (gridDim.x <= 32) asm volatile("griddepcontrol.launch_dependents;"); \
    } while (0)
/* Into the second cache, which every write passes through. So it may come before the wait. */
#define KN_PREFETCH(from, bytes) \
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"((uint32_t)(bytes)))
#else
#define KN_ONLY_AWAIT()
#define KN_AWAIT_EARLIER()
#endif
#endif
