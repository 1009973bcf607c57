/* Compiles only if Kiln's declarations of the FFTW interface agree with its header. */
#include "vendor/fftw.h"

#include <fftw3.h>

#define SAME_VALUE(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours);
SAME_VALUE(PLAN_UNALIGNED, FFTW_UNALIGNED)
SAME_VALUE(PLAN_PRESERVES_INPUT, FFTW_PRESERVE_INPUT)
SAME_VALUE(PLAN_BY_ESTIMATE, FFTW_ESTIMATE)
SAME_VALUE(sizeof(line_axis), sizeof(fftw_iodim64))
SAME_VALUE(offsetof(line_axis, length), offsetof(fftw_iodim64, n))

/* Each of our types stands for theirs, so that prototypes can match exactly. One macro of the header's
 * declares both precisions. */
#define line_plan fftw_plan
#define line_axis fftw_iodim64

#define SAME_PROTOTYPE(result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(fftw_##name), result parameters), #name);
FFTW_FUNCTIONS(SAME_PROTOTYPE, double, fftw_complex)

int main(void) { return 0; }
