/* The driver gives only the distance between two events, so each is measured from one whose time is known. */
#include "backends/cuda/stamps.h"

#include "backends/cuda/device.h"
#include "base/util.h"

#include <math.h>

/* A distance is a float, which is coarse when it is long, and the two clocks drift apart. */
static const double longest_distance = 0.5, seconds_between_settings = 10;

static cuda_event timed_event(cuda_stream stream) {
    cuda_event event = NULL;
    if (cuda.cuEventCreate(&event, 0)) return NULL;
    if (!cuda.cuEventRecord(event, stream)) return event;
    cuda.cuEventDestroy_v2(event);
    return NULL;
}

static void move_anchor(gpu_clock *c, cuda_event event, double seconds) {
    if (c->anchor) cuda.cuEventDestroy_v2(c->anchor);
    c->anchor = event, c->anchor_time = seconds;
}

/* An event on an idle stream ends at once. If other streams hold it up, the old anchor stays. */
static void set_clock(gpu_clock *c, cuda_stream idle) {
    cuda_event event = timed_event(idle);
    if (!event) return;
    c->set_at = clock_seconds();
    cuda_result result = c->anchor ? CUDA_NOT_READY : cuda.cuEventSynchronize(event);
    while (result == CUDA_NOT_READY && clock_seconds() < c->set_at + 100e-6)
        result = cuda.cuEventQuery(event);
    if (result) cuda.cuEventDestroy_v2(event);
    else move_anchor(c, event, clock_seconds());
}

backend_stamp *cuda_stamp(backend_device *device) {
    cuda_visit visit;
    if (!cuda_enter_quietly(device, &visit)) return NULL;
    cuda_event event = timed_event(device->stream);
    cuda_leave_quietly(visit);
    return (backend_stamp *)event;
}

/* Takes over an event that has ended. */
static double time_of(backend_device *device, cuda_event event) {
    gpu_clock *c = &device->clock;
    if (!c->anchor || clock_seconds() > c->set_at + seconds_between_settings)
        set_clock(c, device->side_stream);
    float milliseconds = 0;
    const bool is_known = c->anchor && !cuda.cuEventElapsedTime(&milliseconds, c->anchor, event);
    const double seconds = is_known ? c->anchor_time + 1e-3 * milliseconds : NAN;
    if (fabs(seconds - c->anchor_time) > longest_distance) move_anchor(c, event, seconds);
    else cuda.cuEventDestroy_v2(event);
    return seconds;
}

bool cuda_read_stamp(backend_device *device, backend_stamp *stamp, double *seconds) {
    cuda_visit visit;
    if (!cuda_enter_quietly(device, &visit)) return true;
    const cuda_result result = cuda.cuEventQuery((cuda_event)stamp);
    if (!result) *seconds = time_of(device, (cuda_event)stamp);
    else if (result != CUDA_NOT_READY) cuda.cuEventDestroy_v2((cuda_event)stamp);
    cuda_leave_quietly(visit);
    return result != CUDA_NOT_READY;
}
