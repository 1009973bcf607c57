/* Timed events, placed on the host's clock. */
#ifndef KILN_BACKENDS_CUDA_STAMPS_H
#define KILN_BACKENDS_CUDA_STAMPS_H

#include "backends/backend.h"

backend_stamp *cuda_stamp(backend_device *device);
bool cuda_read_stamp(backend_device *device, backend_stamp *stamp, double *seconds);

#endif
