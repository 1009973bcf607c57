/* Compiles only if Kiln's declarations of OpenBLAS agree with its headers. */
#include "vendor/openblas.h"

#include <cblas.h>

#define SAME_VALUE(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours);
SAME_VALUE(CBLAS_ROW_MAJOR, CblasRowMajor)
SAME_VALUE(CBLAS_AS_IS, CblasNoTrans)
SAME_VALUE(CBLAS_TRANSPOSED, CblasTrans)

#define cblas_order enum CBLAS_ORDER
#define cblas_transpose enum CBLAS_TRANSPOSE
#define SAME_PROTOTYPE(result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
OPENBLAS_FUNCTIONS(SAME_PROTOTYPE)

int main(void) { return 0; }
