/* Compiles only if Kiln's declarations of cuFFT agree with its header. */
#include "vendor/cufft.h"

#include <cufftXt.h>

#define SAME_VALUE(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours);
SAME_VALUE(CUFFT_OUT_OF_MEMORY, CUFFT_ALLOC_FAILED)
SAME_VALUE(CUFFT_BAD_SIZE, CUFFT_INVALID_SIZE)

/* Each of our types stands for theirs, so that prototypes can match exactly. */
#define cuda_stream cudaStream_t
#define toolkit_type cudaDataType

#define SAME_PROTOTYPE(name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), cufftResult parameters), #name);
CUFFT_FUNCTIONS(SAME_PROTOTYPE)

int main(void) { return 0; }
