/* Compiles only if Kiln's declarations of NCCL agree with its header. */
#include "vendor/nccl_api.h"

#include <nccl.h>

#define SAME_VALUE(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours);
SAME_VALUE(NCCL_BYTE, ncclUint8)
SAME_VALUE(NCCL_UINT32, ncclUint32)
SAME_VALUE(NCCL_UINT64, ncclUint64)
SAME_VALUE(NCCL_FLOAT32, ncclFloat32)
SAME_VALUE(NCCL_FLOAT64, ncclFloat64)
SAME_VALUE(NCCL_SUM, ncclSum)
SAME_VALUE(sizeof(nccl_id), sizeof(ncclUniqueId))
SAME_VALUE(sizeof(nccl_comm), sizeof(ncclComm_t))

/* Each of our types stands for theirs, so that prototypes can match exactly. */
#define nccl_result ncclResult_t
#define nccl_type ncclDataType_t
#define nccl_op ncclRedOp_t
#define nccl_comm ncclComm_t
#define nccl_id ncclUniqueId
#define cuda_stream cudaStream_t

#define SAME_PROTOTYPE(result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
NCCL_FUNCTIONS(SAME_PROTOTYPE)

int main(void) { return 0; }
