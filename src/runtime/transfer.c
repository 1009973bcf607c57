/* Copies between a buffer and the host, or another device. */
#include "base/error.h"
#include "runtime/batch.h"

/* A back end may only have staged the bytes when it returns, so the write is noted again then. */
kn_status buffer_upload(buffer *b, size_t offset, const void *host, size_t size) {
    kn_device *device = b->device;
    if (!device_is_host(device)) device->uploaded_bytes += size;
    TRY(batching_flush());
    if (!size) return KN_OK;
    TRY(queue_order(device, &b->use, true));
    TRY(TRACED(device_track(device), SPAN_COPY, "upload", (int64_t)size,
               device->backend->upload(queue_state(device), b->memory.data, offset, host, size)));
    return queue_order(device, &b->use, true);
}

kn_status buffer_download(buffer *b, size_t offset, void *host, size_t size) {
    kn_device *device = b->device;
    TRY(batching_flush());
    if (!device_is_host(device)) device->downloaded_bytes += size;
    future_mark_latest(device);
    if (!size) return KN_OK;
    TRY(queue_order(device, &b->use, false));
    return TRACED(device_track(device), SPAN_COPY, "download", (int64_t)size,
                  device->backend->download(queue_state(device), b->memory.data, offset, host, size));
}

kn_status buffer_peek(buffer *b, void *host, size_t size) {
    kn_device *device = b->device;
    if (!device->backend->peek) return buffer_download(b, 0, host, size);
    TRY(batching_flush());
    if (!device_is_host(device)) device->downloaded_bytes += size;
    return device->backend->peek(device->state, b->memory.data, host, size);
}

kn_status buffer_fill_from(buffer *b, const buffer *source, size_t offset, size_t size) {
    kn_device *device = b->device;
    if (device_is_host(source->device))
        return buffer_upload(b, 0, (char *)source->memory.data + offset, size);
    TRY(batching_flush());
    if (!size) return KN_OK;
    TRY(queue_order(device, &b->use, true));
    return TRACED(device_track(device), SPAN_COPY, "peer copy", (int64_t)size,
                  device->backend->copy_from_peer(queue_state(device), b->memory.data, source->device->state,
                                                  source->memory.data, offset, size));
}

kn_status buffer_start_copy(buffer *b, void *host, size_t size, bool is_upload) {
    kn_device *device = b->device;
    if (!device->backend->start_copy)
        return is_upload ? buffer_upload(b, 0, host, size) : buffer_download(b, 0, host, size);
    *(is_upload ? &device->uploaded_bytes : &device->downloaded_bytes) += size;
    kn_queue *q = queue_begin(device);
    kn_status status = queue_await(q, &b->use, is_upload);
    if (status == KN_OK)
        status = TRACED(
            device_track(device), SPAN_COPY, is_upload ? "upload" : "download", (int64_t)size,
            device->backend->start_copy(queue_state(device), b->memory.data, (bytes){host, size}, is_upload));
    queue_end(q);
    if (status == KN_OK) (void)queue_mark(device); /* the copy goes on; a queue that needs it marks again */
    return status;
}
