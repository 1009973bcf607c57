/* Small constant tables on a device. The latest few are kept, so that a loop uploads its table once. */
#ifndef KILN_RUNTIME_TABLE_H
#define KILN_RUNTIME_TABLE_H

#include "runtime/memory.h"

enum { LARGEST_KEPT_TABLE = 64 << 10 };

/* A reference to a buffer with these contents, which must never be written, or NULL with the failure
 * recorded. It lies outside the pool. Needs the device's lock. */
buffer *table_buffer(kn_device *device, bytes contents);

#endif
