/* Finding out at the call whether a library is missing, although the transform runs later. */
#include "fft/loader.h"

bool call_loader(call *c, kn_device *device, loader *l) {
    if (c->status != KN_OK || l->has_succeeded) return c->status == KN_OK;
    device_lock(device);
    if (call_check(c, device->backend->launch(device->state, &(launch){.routine = &l->routine, .blocks = 1})))
        l->has_succeeded = true;
    device_unlock(device);
    return c->status == KN_OK;
}
