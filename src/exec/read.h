/* Bringing values to the host. These take the device's lock themselves, and wait without it. */
#ifndef KILN_EXEC_READ_H
#define KILN_EXEC_READ_H

#include "graph/node.h"

/* Writes the node's elements, row-major, to host memory. */
kn_status read_to_host(node *n, void *host);

/* A stored node with the same value on another device, or NULL with the failure recorded. */
node *transfer(node *n, kn_device *device);

#endif
