/* A communicator from an MPI_Comm. This is compiled with the program's own mpi.h, so libkiln links no MPI and
 * works with any. */
#ifndef KILN_MPI_H
#define KILN_MPI_H

#include <kiln/distributed.h>
#include <mpi.h>

/* Every rank of `comm` calls it, and it fails on all or on none. Kiln talks on duplicates of `comm`.
 *
 * With MPI_THREAD_MULTIPLE, one of Kiln's threads moves the elements while the caller goes on. At any lower
 * level only the calling thread calls MPI, and a collective that goes by MPI has ended when it returns. */
static inline kn_status kn_communicator_from_mpi(MPI_Comm comm, const kn_communicator_options *options,
                                                 kn_communicator **communicator) {
#define KN_MPI_VALUE(name) (uintptr_t)(name),
    const uintptr_t values[] = {KN_MPI_NAMES(KN_MPI_VALUE)};
#undef KN_MPI_VALUE
    return kn_communicator_new((uintptr_t)comm, (int)(sizeof values / sizeof *values), values, options,
                               communicator);
}

#endif
