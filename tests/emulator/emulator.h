/* A GPU on the host, in the place of the OpenCL back end. It builds the emitter's OpenCL text as C, without
 * optimisation, in a small part of the time that PoCL takes. It runs no user's kernel and no library. */
#ifndef KILN_TESTS_EMULATOR_EMULATOR_H
#define KILN_TESTS_EMULATOR_EMULATOR_H

#include "backends/backend.h"

enum { MOST_BLOCK_THREADS = 1024 };

/* As in opencl_as_c.cl. */
typedef struct thread_place {
    int64_t block;
    int thread;
    void (*await_block)(void);
} thread_place;

struct backend_kernel {
    void *library;
    thread_place *place;
    void (*entry)(void *const *buffers, const int64_t *words);
};

kn_status emulator_compile(backend_device *device, const kernel_signature *declared, bytes source,
                           backend_kernel **kernel, bytes *binary);
void emulator_unload(backend_device *device, backend_kernel *kernel);

/* Returns when the kernel has run. */
kn_status emulator_launch(backend_device *device, const launch *l);

#endif
