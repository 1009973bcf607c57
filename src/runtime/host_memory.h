/* The pool of host memory that a device copies to and from on its own. Pinning takes milliseconds. */
#ifndef KILN_RUNTIME_HOST_MEMORY_H
#define KILN_RUNTIME_HOST_MEMORY_H

#include <kiln/base.h>

typedef struct host_block host_block;

/* Gives back the blocks that are not in use. Needs the lock of the device's pool. */
void host_memory_trim(kn_device *device);

#endif
