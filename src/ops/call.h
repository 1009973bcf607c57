/* A public call's arguments and results. */
#ifndef KILN_OPS_CALL_H
#define KILN_OPS_CALL_H

#include "graph/call.h"

/* Ends the call, and gives a handle to the node or to the failure. */
kn_array *call_result(call *c, node *result);

/* The array's present value, which may be a weak scalar. */
node *call_operand(call *c, kn_array *x);
/* The same, but a weak scalar lands on the default device. */
node *call_array(call *c, kn_array *x);
/* Another handle that the call returns. Whether it has failed or not, the call goes on until call_end. */
kn_array *call_extra_result(call *c, node *result);

/* Checks of the caller's arguments. Each is false once the call has failed. */
bool call_device(call *c, kn_device **device);
bool call_dtype(call *c, kn_dtype *dtype, kn_dtype fallback);
bool call_shape(call *c, int ndim, const int64_t *extents, shape *out);
bool call_options(call *c, const void *given, void *own, size_t own_size);
bool call_axis(call *c, int64_t axis, int ndim, int *out);
/* Sets a bit for each axis. NULL means all. */
bool call_axes(call *c, int count, const int64_t *axes, int ndim, uint32_t *out);

#endif
