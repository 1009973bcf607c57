/* Compiles only if Kiln's declarations of OpenBLAS agree with its headers. */
#include "vendor/lapack_api.h"
#include "vendor/openblas.h"

#include <cblas.h>
#include <lapack.h>

#define SAME_VALUE(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours);
SAME_VALUE(CBLAS_ROW_MAJOR, CblasRowMajor)
SAME_VALUE(CBLAS_AS_IS, CblasNoTrans)
SAME_VALUE(CBLAS_TRANSPOSED, CblasTrans)
SAME_VALUE(CBLAS_UPPER, CblasUpper)

#define cblas_order enum CBLAS_ORDER
#define cblas_transpose enum CBLAS_TRANSPOSE
#define cblas_triangle enum CBLAS_UPLO
#define SAME_PROTOTYPE(result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
OPENBLAS_FUNCTIONS(SAME_PROTOTYPE)

#define REAL(family, parameters, s, d) \
    SAME_PROTOTYPE(void, s, parameters(float, float)) SAME_PROTOTYPE(void, d, parameters(double, double))
#define COMPLEX(family, parameters, c, z)                      \
    SAME_PROTOTYPE(void, c, parameters(float _Complex, float)) \
    SAME_PROTOTYPE(void, z, parameters(double _Complex, double))
#define ALL(family, parameters, s, d, c, z) REAL(family, parameters, s, d) COMPLEX(family, parameters, c, z)
LAPACK_FAMILIES(ALL, REAL, COMPLEX)

int main(void) { return 0; }
