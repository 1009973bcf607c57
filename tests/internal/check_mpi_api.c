/* Compiles only if Kiln's declarations of MPI agree with its header. */
#include <mpi.h>

#include "vendor/mpi_api.h"

_Static_assert(sizeof(MPI_Status) <= sizeof(mpi_status), "mpi_status");
_Static_assert(MPI_MAX_ERROR_STRING <= MPI_ERROR_ROOM, "MPI_ERROR_ROOM");

/* Each of their handles fits ours, which then stands for it, so that prototypes can match exactly. */
#define FITS(theirs) _Static_assert(sizeof(theirs) <= sizeof(uintptr_t), #theirs);
FITS(MPI_Comm)
FITS(MPI_Datatype)
FITS(MPI_Op)
FITS(MPI_Info)
FITS(MPI_Errhandler)
FITS(MPI_Request)
#define mpi_comm MPI_Comm
#define mpi_type MPI_Datatype
#define mpi_op MPI_Op
#define mpi_info MPI_Info
#define mpi_handler MPI_Errhandler
#define mpi_request MPI_Request
#define mpi_status MPI_Status

#define SAME_PROTOTYPE(name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), int parameters), #name);
MPI_FUNCTIONS(SAME_PROTOTYPE)

int main(void) { return 0; }
