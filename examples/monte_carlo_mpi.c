/* Prices an Asian option over MPI ranks. The paths are cut into fixed chunks, whose sums are added in order,
 * so every digit is the same for any number of ranks.
 *
 *     mpirun -n 4 monte_carlo_mpi [paths]
 */
#include "asian_option.h"

#include <kiln/mpi.h>
#include <stdio.h>

enum { CHUNK = 1 << 14, STEPS = 252 };

static kn_status price(kn_scope *s, kn_communicator *ranks, int64_t paths) {
    const int64_t chunks = (paths - 1) / CHUNK + 1;
    const kn_range own = kn_share(ranks, chunks);
    const double start = MPI_Wtime();
    kn_array *sums = kn_zeros(s, NULL, KN_FLOAT64, KN_INTS(own.count));
    for (int64_t i = 0; i < own.count; i++) {
        const int64_t first = (own.first + i) * CHUNK, count = paths - first < CHUNK ? paths - first : CHUNK;
        const kn_key key = kn_key_skip(kn_key_from_seed(1), (uint64_t)first * STEPS);
        kn_scope *step = kn_scope_new();
        kn_array *sum =
            kn_sum(step, discounted_payoffs(step, count, STEPS, key), KN_REDUCE(.dtype = KN_FLOAT64));
        const kn_status status = kn_assign(sums, KN_INDEX(KN_AT(i)), sum);
        kn_scope_free(step);
        if (status != KN_OK) sums = NULL; /* which fails the collective on every rank */
    }

    kn_array *all = kn_all_gather(s, ranks, sums, NULL);
    double total = 0, sum = 0;
    kn_status status = KN_OK;
    for (int64_t i = 0; i < chunks && status == KN_OK; i++, total += sum)
        status = kn_item_f64(kn_index(s, all, KN_INDEX(KN_AT(i))), &sum);
    if (status == KN_OK && kn_communicator_rank(ranks) == 0)
        printf("price %.17g\n%.4f seconds\n", total / (double)paths, MPI_Wtime() - start);
    return status;
}

int main(int argc, char **argv) {
    const int64_t paths = argc > 1 ? count_from(argv[1]) : 1 << 20;
    if (argc > 2 || paths < 1) {
        fputs("usage: monte_carlo_mpi [paths], with at least 1 path\n", stderr);
        return EXIT_FAILURE;
    }
    MPI_Init(&argc, &argv);
    kn_scope *s = kn_scope_new();
    kn_communicator *ranks = NULL;
    kn_status status = kn_communicator_from_mpi(MPI_COMM_WORLD, NULL, &ranks);
    if (status == KN_OK) status = price(s, ranks, paths);
    if (status != KN_OK) fprintf(stderr, "monte_carlo_mpi: %s\n", kn_last_error());
    kn_scope_free(s);
    kn_communicator_free(ranks);
    MPI_Finalize();
    return status == KN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
