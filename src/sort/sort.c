/* Hands a sort to the CPU's kernels or the GPU's. */
#include "base/error.h"
#include "sort/targets.h"

kn_status temporary_new(temporaries *held, size_t size, buffer **made) {
    if (!(*made = buffer_new(held->device, size))) return error_status();
    held->buffers[held->count++] = *made;
    return KN_OK;
}

kn_status sort_rows(kn_device *device, const sort_request *request) {
    if (!request->sorted && !request->positions) return KN_OK;
    temporaries held = {.device = device};
    const kn_status status =
        device_is_cpu(device) ? sort_on_host(device, request, &held) : sort_on_gpu(device, request, &held);
    for (int i = 0; i < held.count; i++) buffer_release(held.buffers[i]);
    return status;
}
