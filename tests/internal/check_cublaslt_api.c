/* Compiles only if Kiln's declarations of cuBLASLt agree with its header. */
#include "vendor/cublaslt.h"

#include <cublasLt.h>

#define SAME_VALUE(ours, theirs, value) _Static_assert((int)(ours) == (int)(theirs), #ours);
CUBLASLT_CONSTANTS(SAME_VALUE)
SAME_VALUE(TOOLKIT_INT8, CUDA_R_8I, )
SAME_VALUE(TOOLKIT_INT32, CUDA_R_32I, )
SAME_VALUE(TOOLKIT_FLOAT8_E4M3, CUDA_R_8F_E4M3, )
SAME_VALUE(TOOLKIT_FLOAT8_E5M2, CUDA_R_8F_E5M2, )
SAME_VALUE(TOOLKIT_FLOAT16, CUDA_R_16F, )
SAME_VALUE(TOOLKIT_BFLOAT16, CUDA_R_16BF, )
SAME_VALUE(TOOLKIT_FLOAT32, CUDA_R_32F, )
SAME_VALUE(TOOLKIT_FLOAT64, CUDA_R_64F, )
SAME_VALUE(TOOLKIT_COMPLEX64, CUDA_C_32F, )
SAME_VALUE(TOOLKIT_COMPLEX128, CUDA_C_64F, )
SAME_VALUE(sizeof(lt_algorithm), sizeof(cublasLtMatmulAlgo_t), )
SAME_VALUE(sizeof(lt_suggestion), sizeof(cublasLtMatmulHeuristicResult_t), )
SAME_VALUE(offsetof(lt_suggestion, workspace_bytes),
           offsetof(cublasLtMatmulHeuristicResult_t, workspaceSize), )

/* Each of our types stands for theirs, so that prototypes can match exactly. */
#define cuda_stream cudaStream_t
#define toolkit_type cudaDataType
#define lt_result cublasStatus_t
#define lt_arithmetic cublasComputeType_t
#define lt_operation_attribute cublasLtMatmulDescAttributes_t
#define lt_layout_attribute cublasLtMatrixLayoutAttribute_t
#define lt_preference_attribute cublasLtMatmulPreferenceAttributes_t
#define lt_handle cublasLtHandle_t
#define lt_operation cublasLtMatmulDesc_t
#define lt_layout cublasLtMatrixLayout_t
#define lt_preference cublasLtMatmulPreference_t
#define lt_algorithm cublasLtMatmulAlgo_t
#define lt_suggestion cublasLtMatmulHeuristicResult_t

#define SAME_PROTOTYPE(result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
CUBLASLT_FUNCTIONS(SAME_PROTOTYPE)

int main(void) { return 0; }
