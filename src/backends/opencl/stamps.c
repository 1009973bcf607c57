/* A stamp is the moment at which the driver reports a marker. The device's own times would take a profiling
 * queue, which slows every launch, traced or not. */
#include "backends/opencl/stamps.h"

#include "backends/opencl/device.h"
#include "base/util.h"

#include <math.h>
#include <stdlib.h>

struct backend_stamp {
    opencl_event marker;
    _Atomic double seconds; /* 0 until it is reported */
};

static void note_time(opencl_event marker, int32_t state, void *stamp) {
    (void)marker;
    ((backend_stamp *)stamp)->seconds = state == OPENCL_COMPLETE ? clock_seconds() : NAN;
}

backend_stamp *opencl_stamp(backend_device *device) {
    backend_stamp *stamp = opencl_is_usable() ? calloc(1, sizeof *stamp) : NULL;
    if (!stamp) return NULL;
    if (!opencl.clEnqueueMarkerWithWaitList(device->queue, 0, NULL, &stamp->marker) &&
        !opencl.clFlush(device->queue) &&
        !opencl.clSetEventCallback(stamp->marker, OPENCL_COMPLETE, note_time, stamp))
        return stamp;
    if (stamp->marker) opencl.clReleaseEvent(stamp->marker);
    free(stamp);
    return NULL;
}

bool opencl_read_stamp(backend_device *device, backend_stamp *stamp, double *seconds) {
    /* A failed driver may report late or never, so such a stamp is left allocated. */
    if (stamp->seconds == 0) return !opencl_is_usable() || device->fault;
    *seconds = stamp->seconds;
    if (opencl_is_usable()) opencl.clReleaseEvent(stamp->marker);
    free(stamp);
    return true;
}
