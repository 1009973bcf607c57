/* The layout of DLPack 1.x tensors, for callers that do not have dlpack.h. The names differ from that
 * header's, so both can be included; a kn_dl_managed_tensor pointer converts to struct
 * DLManagedTensorVersioned by a cast. */
#ifndef KILN_DLPACK_H
#define KILN_DLPACK_H

#include <kiln/interop.h>

enum { KN_DL_CPU = 1, KN_DL_CUDA = 2, KN_DL_CUDA_HOST = 3, KN_DL_OPENCL = 4, KN_DL_CUDA_MANAGED = 13 };
enum { KN_DL_INT = 0, KN_DL_UINT = 1, KN_DL_FLOAT = 2, KN_DL_BFLOAT = 4, KN_DL_COMPLEX = 5, KN_DL_BOOL = 6 };
enum { KN_DL_FLOAT8_E4M3FN = 10, KN_DL_FLOAT8_E5M2 = 12 };
enum { KN_DL_READ_ONLY = 1, KN_DL_IS_COPIED = 2 };

typedef struct kn_dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    int64_t *shape;
    int64_t *strides; /* in elements; NULL, from producers before 1.2, means row-major */
    uint64_t byte_offset;
} kn_dl_tensor;

typedef struct kn_dl_managed_tensor {
    uint32_t major_version, minor_version;
    void *context;
    void (*deleter)(struct kn_dl_managed_tensor *self);
    uint64_t flags;
    kn_dl_tensor tensor;
} kn_dl_managed_tensor;

/* A device as DLPack names it. */
KN_API kn_status kn_device_to_dlpack(kn_device *device, int32_t *type, int32_t *id);

#endif
