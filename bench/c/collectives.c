/* Times kn_all_reduce beside MPI_Allreduce, in turns, on the CPU. It prints the medians of the slowest rank.
 */
#include <kiln/interop.h>
#include <kiln/kiln.h>
#include <kiln/mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 11 };

static kn_status race(kn_scope *s, kn_communicator *ranks, kn_device *cpu, int count, int repeats) {
    kn_array *x = kn_ones(s, cpu, KN_FLOAT32, KN_INTS(count)),
             *y = kn_zeros(s, cpu, KN_FLOAT32, KN_INTS(count));
    void *in = NULL, *out = NULL; /* the pool's pages for both sides */
    kn_status status = kn_data_pointer(kn_ones(s, cpu, KN_FLOAT32, KN_INTS(count)), &in);
    if (status == KN_OK) status = kn_data_pointer(y, &out);
    if (status == KN_OK) status = kn_eval(1, &x);
    double seconds[ROUNDS * 2] = {0}, medians[2] = {0};
    for (int turn = 0; turn < ROUNDS * 2 && status == KN_OK; turn++) {
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        for (int i = 0; i < repeats && status == KN_OK; i++) {
            kn_future *done = NULL;
            if (turn % 2) MPI_Allreduce(in, out, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
            else
                kn_release(kn_all_reduce(NULL, ranks, x, KN_COLLECTIVE_SUM, &done)),
                    status = kn_future_wait(done);
            kn_future_release(done);
        }
        seconds[turn] = (MPI_Wtime() - start) / repeats;
    }
    kn_array *times = kn_from_host(s, cpu, KN_FLOAT64, KN_INTS(ROUNDS, 2), seconds);
    times = kn_sort(s, kn_all_reduce(s, ranks, times, KN_COLLECTIVE_MAX, NULL), 0, NULL);
    if (status == KN_OK)
        status = kn_to_host(kn_index(s, times, KN_INDEX(KN_AT(ROUNDS / 2))), medians, sizeof medians);
    if (status == KN_OK && kn_communicator_rank(ranks) == 0)
        printf("%d ranks, %d floats: Kiln %.1f us, MPI %.1f us, ratio %.3f\n", kn_communicator_size(ranks),
               count, 1e6 * medians[0], 1e6 * medians[1], medians[1] / medians[0]);
    return status;
}

int main(int argc, char **argv) {
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    kn_scope *s = kn_scope_new();
    kn_device *cpu = NULL;
    kn_communicator *ranks = NULL;
    kn_status status = kn_device_open("cpu", &cpu);
    if (status == KN_OK)
        status = kn_communicator_from_mpi(MPI_COMM_WORLD, KN_COMMUNICATOR(.device = cpu), &ranks);
    if (status == KN_OK) status = race(s, ranks, cpu, 1, 100);
    if (status == KN_OK) status = race(s, ranks, cpu, 1 << 24, 1);
    if (status != KN_OK) fprintf(stderr, "%s\n", kn_last_error());
    kn_scope_free(s);
    kn_communicator_free(ranks);
    MPI_Finalize();
    return status != KN_OK;
}
