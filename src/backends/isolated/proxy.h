/* What the runtime holds in place of a worker's memory and kernels. */
#ifndef KILN_BACKENDS_ISOLATED_PROXY_H
#define KILN_BACKENDS_ISOLATED_PROXY_H

#include "backends/isolated/forward.h"

typedef struct remote {
    _Alignas(64) void *handle; /* aligned as the memory is, since the runtime looks at the address */
    uint64_t generation;
} remote;

/* kernels.c */
kn_status isolated_compile(backend_device *device, const kernel_signature *declared, bytes source,
                           backend_kernel **kernel, bytes *binary);
kn_status isolated_load(backend_device *device, const kernel_signature *declared, bytes binary,
                        backend_kernel **kernel);
void isolated_unload(backend_device *device, backend_kernel *kernel);
kn_status isolated_launch(backend_device *device, const launch *l);

#endif
