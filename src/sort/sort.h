/* The sorting kernels. */
#ifndef KILN_SORT_SORT_H
#define KILN_SORT_SORT_H

#include "runtime/device.h"

/* A stable sort of each row of a row-major matrix, of any type that is not complex. Zeros of either sign are
 * equal, and so are all NaNs, which are greater than every number. Elements keep their bits. */
typedef struct sort_request {
    kn_dtype dtype;
    int64_t rows, length; /* both at least 1 */
    bool descending;      /* equal elements still keep their order */
    buffer *keys;         /* the pool's, like the results */
    buffer *sorted;       /* either result may be NULL */
    buffer *positions;    /* int64, within the row */
} sort_request;

/* Queues the work and does not wait. Needs the device's lock. */
kn_status sort_rows(kn_device *device, const sort_request *request);

#endif
