/* Building kernels once, and launching them. All of it needs the device's lock. */
#ifndef KILN_RUNTIME_KERNEL_H
#define KILN_RUNTIME_KERNEL_H

#include "base/error.h"
#include "base/text.h"
#include "runtime/device.h"

/* The kernel that was built under this key, or NULL. It is valid until kernel_generation changes. */
backend_kernel *kernel_find(kn_device *device, bytes key);

/* Builds a kernel, or reads it from the disk, and keeps it under the key. The name is for a trace. */
kn_status kernel_build(kn_device *device, const char *name, bytes key, bytes source, backend_kernel **kernel);
/* The same from text, which it frees, and which may have failed. */
kn_status kernel_build_text(kn_device *device, const char *name, bytes key, text source,
                            backend_kernel **kernel);

/* A kernel to be built. */
typedef struct kernel_order {
    char name[256];
    bytes key, source;
    const kernel_signature *declared; /* for a user's kernel */
    bool is_binary;                   /* the source is the user's own binary */
    backend_kernel *kernel;
    kn_status status;
    char message[ERROR_MESSAGE_BYTES];
} kernel_order;

/* Builds them side by side, and keeps them under their keys. If it may, it lets go of the lock meanwhile. */
kn_status kernels_build(kn_device *device, kernel_order *orders, int count, bool may_unlock);

/* The launch gets the memory of its buffer_count buffers, of which NULL is none. `written` has a bit for each
 * that it may write. */
kn_status kernel_launch(kn_device *device, launch l, buffer *const *buffers, buffer_set written);

/* Its last step, once the launch has its memory and the queue has waited for what it needs. */
kn_status kernel_submit(kn_device *device, const launch *l);

#endif
