/* Sharing memory with other libraries and with the caller's own kernels.
 *
 * Streams matter only on CUDA. Elsewhere, whatever hands memory over waits for the device first. An
 * isolated device refuses all of this. */
#ifndef KILN_INTEROP_H
#define KILN_INTEROP_H

#include <kiln/base.h>

/* Declared by dlpack.h, version 1.0 or later, which Kiln's headers do not need. */
struct DLManagedTensorVersioned;

/* The queue that this thread's work runs on: a CUstream, a cl_command_queue, or NULL for the CPU or if
 * isolated. */
KN_API void *kn_device_stream(kn_device *device);

/* Makes what is queued on a CUDA stream from now on wait for the work on that queue. Nothing blocks.
 */
KN_API kn_status kn_stream_wait_for_kiln(kn_device *device, void *stream);

/* Makes that queue's later work wait for what has been queued on a CUDA stream. Nothing blocks. */
KN_API kn_status kn_wait_for_stream(kn_device *device, void *stream);

/* Evaluates x into row-major memory of its own, unless it has that, and gives the address, or on OpenCL the
 * cl_mem. Work on Kiln's stream may read and write it until x is next written to or released. A change shows
 * in x, and in those expressions built from x afterwards that have not been evaluated yet. */
KN_API kn_status kn_data_pointer(kn_array *x, void **data);

typedef struct kn_dlpack_options {
    size_t size KN_ZERO;
    void *stream KN_ZERO; /* the consumer's CUDA stream, which is made to wait; NULL is the default one */
    bool skip_ordering KN_ZERO; /* the consumer orders its work after Kiln's itself */
    bool read_only KN_ZERO;     /* the consumer will not write, so memory that other arrays use can be lent */
} kn_dlpack_options;
#define KN_DLPACK(...) KN_OPTIONS(kn_dlpack_options, __VA_ARGS__)

/* Evaluates x and lends its memory, until the tensor's deleter is called. Meanwhile a write on either side
 * shows on the other. If other arrays still need that memory's contents, x moves to a copy first; a view of
 * memory that is shared already is lent as it is. The deleter's caller must have finished with the memory,
 * apart from work queued on CUDA's default stream. */
KN_API kn_status kn_to_dlpack(kn_array *x, const kn_dlpack_options *options,
                              struct DLManagedTensorVersioned **tensor);

/* Wraps a tensor's memory, as kn_wrap does, and takes the tensor over: its deleter is called once, also on
 * failure. On CUDA, the producer must have ordered its work before kn_device_stream. */
KN_API kn_array *kn_from_dlpack(kn_scope *scope, struct DLManagedTensorVersioned *tensor);

#endif
