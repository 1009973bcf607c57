/* Compiles only if Kiln's declarations of cuSOLVER and cuBLAS agree with the toolkit's headers. */
#include "vendor/cusolver_api.h"

#include <cusolverDn.h>

#define SAME_VALUE(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours);
SAME_VALUE(SOLVER_ALLOCATION_FAILED, CUSOLVER_STATUS_ALLOC_FAILED)
SAME_VALUE(BLAS_ALLOCATION_FAILED, CUBLAS_STATUS_ALLOC_FAILED)
SAME_VALUE(SOLVER_VALUES_ONLY, CUSOLVER_EIG_MODE_NOVECTOR)
SAME_VALUE(SOLVER_VECTORS, CUSOLVER_EIG_MODE_VECTOR)
SAME_VALUE(BLAS_LOWER, CUBLAS_FILL_MODE_LOWER)
SAME_VALUE(BLAS_UPPER, CUBLAS_FILL_MODE_UPPER)
SAME_VALUE(BLAS_LEFT, CUBLAS_SIDE_LEFT)
SAME_VALUE(BLAS_AS_IS, CUBLAS_OP_N)
SAME_VALUE(BLAS_TRANSPOSED, CUBLAS_OP_T)
SAME_VALUE(BLAS_GIVEN_DIAGONAL, CUBLAS_DIAG_NON_UNIT)
SAME_VALUE(BLAS_UNIT_DIAGONAL, CUBLAS_DIAG_UNIT)

/* Each of our types stands for theirs, so that prototypes can match exactly. */
#define cuda_stream cudaStream_t
#define solver_handle cusolverDnHandle_t
#define solver_options cusolverDnParams_t
#define jacobi_options gesvdjInfo_t
#define blas_handle cublasHandle_t
#define solver_result cusolverStatus_t
#define blas_result cublasStatus_t
#define toolkit_type cudaDataType
#define solver_job cusolverEigMode_t
#define blas_triangle cublasFillMode_t
#define blas_side cublasSideMode_t
#define blas_operation cublasOperation_t
#define blas_diagonal cublasDiagType_t

#define SAME_PROTOTYPE(result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
CUSOLVER_FUNCTIONS(SAME_PROTOTYPE)

#define SAME_FAMILY(result, family, parameters, before, real, complex)       \
    SAME_PROTOTYPE(result, before##S##real, parameters(float, float))        \
    SAME_PROTOTYPE(result, before##D##real, parameters(double, double))      \
    SAME_PROTOTYPE(result, before##C##complex, parameters(cuComplex, float)) \
    SAME_PROTOTYPE(result, before##Z##complex, parameters(cuDoubleComplex, double))
CUSOLVER_FAMILIES(SAME_FAMILY)

int main(void) { return 0; }
