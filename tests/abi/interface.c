/* All that a program compiles in from the headers. check.py gives each function an empty body. */
#include <kiln/dlpack.h>
#include <kiln/kernel.h>

/* abidiff sees only the types that a symbol reaches, and no macros. */
kn_dl_managed_tensor abi_tensor;

#define AS_ENUMERATOR(name) abi_##name,
enum abi_mpi_order { KN_MPI_NAMES(AS_ENUMERATOR) } abi_mpi_order;

enum abi_constants {
    abi_none = KN_NONE,
    abi_max_dims = KN_MAX_DIMS,
    abi_generator_state_bytes = KN_GENERATOR_STATE_BYTES
} abi_constants;
