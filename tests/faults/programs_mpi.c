/* Programs over collectives and shares, with one rank. */
#include "faults/sweep.h"

#include <kiln/mpi.h>

static void finish(void) { MPI_Finalize(); }

static kn_communicator *alone(void) {
    int level = 0;
    MPI_Initialized(&level);
    if (!level) MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level), atexit(finish);
    kn_communicator *ranks = NULL;
    INSIST(kn_communicator_from_mpi(MPI_COMM_SELF, NULL, &ranks));
    return ranks;
}

/* The communicator must outlive a failed collective. */
PROGRAM(collectives, 0) {
    kn_communicator *ranks = alone();
    kn_array *v = vector();
    INSIST(show_array(kn_all_reduce(s, ranks, v, KN_COLLECTIVE_MAX, NULL)));
    INSIST(show_array(kn_reduce_scatter(s, ranks, v, KN_COLLECTIVE_SUM, NULL)));
    INSIST(show_array(kn_all_to_all(s, ranks, kn_broadcast_from_root(s, ranks, v, 0, NULL), NULL, NULL)));
    kn_future *done = NULL;
    SHOW(kn_all_gather(s, ranks, v, &done));
    kn_future_release(done);
    kn_communicator_free(ranks);
}

PROGRAM(sends, 0) {
    kn_communicator *ranks = alone();
    kn_array *v = vector();
    INSIST(awaited(kn_send(ranks, v, 0)));
    if (kn_scope_status(s) == KN_OK) SHOW(kn_receive(s, ranks, 0, NULL));
    kn_communicator_free(ranks);
}

PROGRAM(shares, 0) {
    kn_communicator *ranks = alone();
    SHOW(kn_share_random(s, ranks, KN_FLOAT64, KN_INTS(3), KN_DISTRIBUTION(KN_UNIFORM), kn_key_from_seed(1)));
    SHOW(kn_sparse_values(s, kn_share_sparse(s, ranks, triangle(), NULL)));
    kn_communicator_free(ranks);
}
