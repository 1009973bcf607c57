/* PageRank over MPI ranks, each of which follows an equal share of the links.
 *
 *     mpirun -n 4 pagerank_mpi [graph.mtx]
 */
#include "graph.h"

#include <kiln/mpi.h>
#include <stdio.h>

enum { MOST_ITERATIONS = 200, SHOWN = 3 };

/* The ranks must stop together, so they take the greatest of their changes. */
static kn_status improve(kn_communicator *ranks, kn_sparse *links_in, kn_array *degree, kn_array **scores,
                         double *change) {
    kn_scope *s = kn_scope_new();
    kn_array *old = *scores, *nodes = kn_int(s, kn_array_size(old));
    kn_array *own = kn_spmv(s, links_in, KN_FORMULA(s, "0.85 * old / maximum(degree, 1)", old, degree), NULL);
    kn_array *passed = kn_all_gather(s, ranks, own, NULL);
    kn_array *next = KN_FORMULA(s, "passed + (1 - sum(passed)) / nodes", passed, nodes);
    kn_array *moved = KN_FORMULA(s, "sum(abs(next - old))", next, old);
    const kn_status status = kn_item_f64(kn_all_reduce(s, ranks, moved, KN_COLLECTIVE_MAX, NULL), change);
    kn_set(scores, next);
    kn_scope_free(s);
    return status;
}

static kn_status run(kn_scope *s, kn_communicator *ranks, const char *path) {
    kn_sparse *links = example_graph(s, path);
    kn_sparse *links_in = kn_share_sparse(s, ranks, kn_sparse_transpose(s, links), NULL);
    kn_array *degree = kn_sparse_reduce_rows(s, links, KN_SPARSE_SUM);
    const int64_t nodes = kn_sparse_row_count(links);
    kn_array *scores = kn_full(NULL, NULL, KN_FLOAT64, KN_INTS(nodes), kn_float(s, 1 / (double)nodes));
    kn_status status = KN_OK;
    int iterations = 0;
    double start = 0; /* of the second iteration, since the first waits for the slowest rank's file */
    for (double change = 1; status == KN_OK && change > 1e-10 && iterations < MOST_ITERATIONS;) {
        status = improve(ranks, links_in, degree, &scores, &change);
        if (++iterations == 1) start = MPI_Wtime();
    }
    const bool prints = status == KN_OK && kn_communicator_rank(ranks) == 0;
    if (prints) printf("%d iterations\n%.4f seconds after the first\n", iterations, MPI_Wtime() - start);
    kn_array *order = prints ? kn_argsort(s, scores, 0, KN_SORT(.descending = true)) : NULL;
    for (int64_t place = 0, node = 0; prints && place < SHOWN && place < nodes; place++) {
        double score = 0;
        if (status == KN_OK) status = kn_item_i64(kn_index(s, order, KN_INDEX(KN_AT(place))), &node);
        if (status == KN_OK) status = kn_item_f64(kn_index(s, scores, KN_INDEX(KN_AT(node))), &score);
        if (status == KN_OK) printf("node %lld: %.6f\n", (long long)node, score);
    }
    kn_release(scores);
    return status;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    kn_scope *s = kn_scope_new();
    kn_communicator *ranks = NULL;
    kn_status status = kn_communicator_from_mpi(MPI_COMM_WORLD, NULL, &ranks);
    if (status == KN_OK) status = run(s, ranks, argc > 1 ? argv[1] : NULL);
    if (status != KN_OK) fprintf(stderr, "pagerank_mpi: %s\n", kn_last_error());
    kn_scope_free(s);
    kn_communicator_free(ranks);
    MPI_Finalize();
    return status != KN_OK;
}
