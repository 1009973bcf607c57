/* Memory that another library can write. Kiln is lazy, so it must be read before the call returns. */
#include "array.h"

#include <kiln/dlpack.h>

static bool has_streams(kn_device *device) {
    int32_t type, id;
    return kn_device_to_dlpack(device, &type, &id) == KN_OK && type == KN_DL_CUDA;
}

/* If this fails the device is lost, which the work itself reports. */
void begin_shared_access(kn_device *device) {
    if (has_streams(device)) (void)kn_wait_for_stream(device, NULL);
}

bool end_shared_access(kn_device *device) {
    if (has_streams(device)) return succeeded(kn_stream_wait_for_kiln(device, NULL));
    return wait_for_device(device);
}

kn_array *computed_now(kn_array *handle) {
    kn_array *own;
    kn_status status;
    WITHOUT_GIL(own = kn_copy(NULL, handle), status = kn_eval(1, &own));
    const bool is_done = succeeded(status) && end_shared_access(kn_array_device(own));
    kn_release(handle);
    if (is_done) return own;
    kn_release(own);
    return NULL;
}

kn_array *array_snapshot(array *x) {
    const shape own = array_shape(x), whole = array_shape(base_of(x));
    if (shape_size(&own) <= shape_size(&whole)) return computed_now(array_acquire(x));
    OWNED_HANDLE base = computed_now(array_acquire(x->base)); /* a broadcast view would cost far more */
    return base ? view_derive(x, base) : NULL;
}

PyObject *array_from_borrowed(bool was_shared, kn_array *handle) {
    if (was_shared && !(handle = computed_now(handle))) return NULL;
    return array_from(handle);
}
