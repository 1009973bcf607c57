/* Compiles only if Kiln's declarations of cuSPARSE agree with its header. */
#include "vendor/cusparse.h"

#include <cusparse.h>

#define SAME_VALUE(ours, value, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours);
CUSPARSE_CONSTANTS(SAME_VALUE)

/* Each of our types stands for theirs, so that prototypes can match exactly. */
#define cuda_stream cudaStream_t
#define cusparse_result cusparseStatus_t
#define cusparse_operation cusparseOperation_t
#define toolkit_type cudaDataType
#define cusparse_index_type cusparseIndexType_t
#define cusparse_index_base cusparseIndexBase_t
#define cusparse_order cusparseOrder_t
#define cusparse_spmv_algorithm cusparseSpMVAlg_t
#define cusparse_spmm_algorithm cusparseSpMMAlg_t
#define cusparse_sddmm_algorithm cusparseSDDMMAlg_t
#define cusparse_spgemm_algorithm cusparseSpGEMMAlg_t
#define cusparse_spgemm_plan cusparseSpGEMMDescr_t
#define cusparse_handle cusparseHandle_t
#define cusparse_sparse cusparseSpMatDescr_t
#define cusparse_matrix cusparseDnMatDescr_t
#define cusparse_vector cusparseDnVecDescr_t
#define cusparse_const_sparse cusparseConstSpMatDescr_t
#define cusparse_const_matrix cusparseConstDnMatDescr_t
#define cusparse_const_vector cusparseConstDnVecDescr_t

#define SAME_PROTOTYPE(result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
CUSPARSE_FUNCTIONS(SAME_PROTOTYPE)

int main(void) { return 0; }
