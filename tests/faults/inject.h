/* Failures on demand. These files are linked with the library's own objects into libkiln_faulty, where the
 * linker turns the library's calls to the system and to its back ends their way. libkiln has none of it. */
#ifndef KILN_TESTS_FAULTS_INJECT_H
#define KILN_TESTS_FAULTS_INJECT_H

#include <kiln/base.h>

typedef enum fault_kind {
    FAULT_MEMORY,     /* allocations, mappings and threads */
    FAULT_DESCRIPTOR, /* whatever opens one, or starts a process */
    FAULT_BACKEND,    /* the functions of backend.h, on the device that KILN_DEVICE names */
    FAULT_DRIVER,     /* those of the mock CUDA driver, and of OpenCL */
    FAULT_KINDS
} fault_kind;

typedef struct fault {
    fault_kind kind;
    int call;   /* which fails, from 1; with 0, none does */
    bool lasts; /* so do all that follow */
} fault;

KN_API void fault_arm(fault f);
KN_API void fault_lift(void);
/* While it is paused, calls neither fail nor count. */
KN_API void fault_pause(bool pauses);
/* The function that has failed since the fault was armed, or NULL; and the calls that led there. */
KN_API const char *fault_victim(void);
KN_API void fault_print_stack(void);

/* With KILN_TEST_MOCK set, cuda:0 is the mock driver, whose kernels do nothing. */
KN_API bool is_mocked(void);
#define NO_CACHE "/dev/null/none"

typedef enum resource { HOST_BLOCKS, DEVICE_BLOCKS, EVENTS, DRIVER_OBJECTS, RESOURCES } resource;

/* How many the library holds. */
KN_API long held(resource r);
/* Waits for the default device and the CPU, and empties their caches, so that the next run repeats the first.
 */
KN_API void empty_caches(bool keeps_kernels);

/* For the files that inject */

/* Counts a call, and says whether it is to fail. */
bool strikes(fault_kind kind, const char *function);
void note_held(resource r, int change);

/* Declares NAME as the library sees it, `fallible_NAME`, and as it is, `real_NAME`. */
#define INTERCEPT(name)                                           \
    extern __typeof__(name) real_##name __asm__("__real_" #name); \
    extern __typeof__(name) fallible_##name __asm__("__wrap_" #name)

#endif
