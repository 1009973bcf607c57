/* PageRank of a graph in a .mtx or .npz file, or of a generated one, on the default device.
 *
 *     pagerank [graph.mtx]
 */
#include "graph.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_ITERATIONS = 200, SHOWN = 3 };

/* Improves the ranks until they settle. `ranks` is a slot, which outlasts the scope of one iteration. */
static kn_status iterate(kn_sparse *links_in, kn_array *degree, kn_array **ranks) {
    kn_scope *s = kn_scope_new();
    kn_status status = KN_OK;
    double change = 1;
    int iterations = 0;
    for (; status == KN_OK && change > 1e-10 && iterations < MOST_ITERATIONS; iterations++) {
        /* A node shares its rank among its links. What is not passed on that way goes to all nodes alike. */
        kn_array *old = *ranks;
        kn_array *passed =
            kn_spmv(s, links_in, KN_FORMULA(s, "0.85 * old / maximum(degree, 1)", old, degree), NULL);
        kn_array *nodes = kn_int(s, kn_array_size(old));
        kn_array *next = KN_FORMULA(s, "passed + (1 - sum(passed)) / nodes", passed, nodes);
        status = kn_item_f64(KN_FORMULA(s, "sum(abs(next - old))", next, old), &change);
        kn_set(ranks, next);
        kn_scope_clear(s);
    }
    if (status == KN_OK) printf("%d iterations\n", iterations);
    kn_scope_free(s);
    return status;
}

static kn_status show_best(kn_scope *s, kn_array *ranks) {
    kn_device *cpu = NULL;
    kn_status status = kn_device_open("cpu", &cpu);
    ranks = kn_to_device(s, ranks, cpu);
    kn_array *order = kn_argsort(s, ranks, 0, KN_SORT(.descending = true));
    for (int64_t place = 0, node = 0; place < SHOWN && place < kn_array_size(ranks); place++) {
        double rank = 0;
        if (status == KN_OK) status = kn_item_i64(kn_index(s, order, KN_INDEX(KN_AT(place))), &node);
        if (status == KN_OK) status = kn_item_f64(kn_index(s, ranks, KN_INDEX(KN_AT(node))), &rank);
        if (status == KN_OK) printf("node %lld: %.6f\n", (long long)node, rank);
    }
    return status;
}

static int fail(const char *message) {
    fprintf(stderr, "pagerank: %s\n", message);
    return EXIT_FAILURE;
}

static int run(kn_scope *s, const char *path) {
    kn_sparse *links = example_graph(s, path);
    if (kn_sparse_status(links) != KN_OK) return fail(kn_sparse_message(links));
    const int64_t nodes = kn_sparse_row_count(links);
    if (!nodes || kn_sparse_column_count(links) != nodes)
        return fail("the matrix must be square, and not empty");
    printf("%lld nodes and %lld links, on %s\n", (long long)nodes, (long long)kn_sparse_entry_count(links),
           kn_device_name(NULL));

    kn_array *ranks = kn_full(NULL, NULL, KN_FLOAT64, KN_INTS(nodes), kn_float(s, 1 / (double)nodes));
    kn_status status =
        iterate(kn_sparse_transpose(s, links), kn_sparse_reduce_rows(s, links, KN_SPARSE_SUM), &ranks);
    if (status == KN_OK) status = show_best(s, ranks);
    kn_release(ranks);
    return status == KN_OK ? EXIT_SUCCESS : fail(kn_last_error());
}

int main(int argc, char **argv) {
    if (argc > 2) return fail("usage: pagerank [graph.mtx]");
    kn_scope *s = kn_scope_new();
    const int result = run(s, argc > 1 ? argv[1] : NULL);
    kn_scope_free(s);
    return result;
}
