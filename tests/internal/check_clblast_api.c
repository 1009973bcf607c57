/* Compiles only if Kiln's declarations of CLBlast agree with its header. */
#include "vendor/clblast.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

#define SAME_VALUE(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours);
SAME_VALUE(0, CLBlastSuccess)
SAME_VALUE(CLBLAST_ROW_MAJOR, CLBlastLayoutRowMajor)
SAME_VALUE(CLBLAST_AS_IS, CLBlastTransposeNo)
SAME_VALUE(CLBLAST_TRANSPOSED, CLBlastTransposeYes)
SAME_VALUE(sizeof(complex64), sizeof(cl_float2))
SAME_VALUE(sizeof(complex128), sizeof(cl_double2))

/* Each of our types stands for theirs, so that prototypes can match exactly. */
#define clblast_result CLBlastStatusCode
#define clblast_order CLBlastLayout
#define clblast_transpose CLBlastTranspose
#define opencl_buffer cl_mem
#define opencl_queue cl_command_queue
#define opencl_event cl_event
#define complex64 cl_float2
#define complex128 cl_double2

#define SAME_PROTOTYPE(result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
CLBLAST_FUNCTIONS(SAME_PROTOTYPE)

int main(void) { return 0; }
