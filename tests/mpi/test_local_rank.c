/* Ranks on one machine take GPUs of their own, however the world is split. */
#include "support.h"

#include <kiln/mpi.h>

static int local_rank_seen;

/* The linker's --wrap sends the choice of a GPU here. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
kn_status __wrap_device_resolve_for_rank(int local_rank, kn_device **device) {
    local_rank_seen = local_rank;
    return kn_device_open("cpu", device);
}

static int local_rank_in(MPI_Comm comm) {
    kn_communicator *ranks = NULL;
    assert_ok(kn_communicator_from_mpi(comm, NULL, &ranks));
    kn_communicator_free(ranks);
    return local_rank_seen;
}

TEST(the_local_rank_is_that_in_the_whole_job) {
    int me = 0;
    MPI_Comm half;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Comm_split(MPI_COMM_WORLD, me / 2, 0, &half);
    assert_int_equal(local_rank_in(half), me);
    assert_int_equal(local_rank_in(MPI_COMM_SELF), me);
    setenv("OMPI_COMM_WORLD_LOCAL_RANK", "0", 1); /* as if inherited */
    assert_int_equal(local_rank_in(MPI_COMM_WORLD), me);
    MPI_Finalize();
}
