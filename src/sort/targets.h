/* The two ways to carry out a sort, and the memory that they borrow. */
#ifndef KILN_SORT_TARGETS_H
#define KILN_SORT_TARGETS_H

#include "sort/sort.h"

/* Buffers that are released once the sort is queued. */
typedef struct temporaries {
    kn_device *device;
    buffer *buffers[8];
    int count;
} temporaries;

kn_status temporary_new(temporaries *held, size_t size, buffer **made);

kn_status sort_on_host(kn_device *device, const sort_request *request, temporaries *held);
kn_status sort_on_gpu(kn_device *device, const sort_request *request, temporaries *held);

#endif
