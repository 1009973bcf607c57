/* The times at which an OpenCL queue gets to its markers. */
#ifndef KILN_BACKENDS_OPENCL_STAMPS_H
#define KILN_BACKENDS_OPENCL_STAMPS_H

#include "backends/backend.h"

backend_stamp *opencl_stamp(backend_device *device);
bool opencl_read_stamp(backend_device *device, backend_stamp *stamp, double *seconds);

#endif
