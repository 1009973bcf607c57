/* Trains a graph-attention layer on a graph in a .mtx or .npz file, or on a generated one. Each node has
 * random features, and learns to give the greatest of each among its neighbours. The gradients are first
 * checked by finite differences.
 *
 *     graph_attention [graph.mtx]
 */
#include "graph.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FEATURES = 4, STEPS = 20 };
enum { QUERY, KEY, VALUE, PARTS };

typedef struct task {
    kn_sparse *graph;
    kn_array *features, *targets;
} task;

/* The layer's mean squared error, as a function of its weights. */
static kn_status error_of(kn_scope *s, kn_array *const *weights, kn_key key, kn_array **out, void *context) {
    (void)key;
    const task *t = context;
    kn_array *x[PARTS];
    for (int i = 0; i < PARTS; i++) x[i] = kn_matmul(s, t->features, weights[i], NULL);
    kn_array *output = kn_sparse_attention(s, t->graph, x[QUERY], x[KEY], x[VALUE], NULL);
    out[0] = kn_mean(s, kn_square(s, kn_subtract(s, output, t->targets)), NULL);
    return KN_OK;
}

/* That error, or NaN after a failure. Its gradients are computed only if they are used. */
static double loss_of(kn_scope *s, task *t, kn_array *const *weights, kn_array **gradients) {
    kn_array *error = kn_value_and_grad(s, error_of, PARTS, weights, gradients, KN_CALLING(.context = t));
    double loss = 0;
    return kn_item_f64(error, &loss) == KN_OK ? loss : NAN;
}

static kn_array *stepped(kn_scope *s, kn_array *from, kn_array *direction, double distance) {
    return kn_add(s, from, kn_multiply(s, direction, kn_float(s, distance)));
}

static kn_array *normal(kn_scope *s, int64_t rows, uint64_t seed) {
    return kn_random(s, NULL, KN_FLOAT64, KN_INTS(rows, FEATURES), KN_DISTRIBUTION(KN_NORMAL),
                     kn_key_from_seed(seed));
}

/* Along a random direction, the loss must change as each gradient says. */
static bool check_gradients(kn_scope *s, task *t, kn_array *const *weights) {
    const double h = 1e-5;
    kn_array *gradients[PARTS], *unused[PARTS], *direction = normal(s, FEATURES, 100);
    loss_of(s, t, weights, gradients);
    for (int i = 0; i < PARTS; i++) {
        kn_array *nearby[PARTS] = {weights[QUERY], weights[KEY], weights[VALUE]};
        nearby[i] = stepped(s, weights[i], direction, h);
        const double ahead = loss_of(s, t, nearby, unused);
        nearby[i] = stepped(s, weights[i], direction, -h);
        const double measured = (ahead - loss_of(s, t, nearby, unused)) / (2 * h);
        double predicted = 0;
        if (kn_item_f64(kn_sum(s, kn_multiply(s, gradients[i], direction), NULL), &predicted) != KN_OK)
            return false;
        printf("slope %c: %.8f by the gradient, %.8f by finite differences\n", "qkv"[i], predicted, measured);
        if (!(fabs(predicted - measured) < 1e-6)) return false;
    }
    return true;
}

/* The weights are slots, which outlast the scope of one step. */
static bool train(task *t, kn_array **weights) {
    kn_scope *s = kn_scope_new();
    double loss = 0;
    for (int step = 1; step <= STEPS && !isnan(loss); step++) {
        kn_array *gradients[PARTS];
        loss = loss_of(s, t, weights, gradients);
        printf("step %d: loss %.6f\n", step, loss);
        for (int i = 0; i < PARTS; i++) kn_set(&weights[i], stepped(s, weights[i], gradients[i], -1));
        kn_scope_clear(s);
    }
    kn_scope_free(s);
    return !isnan(loss);
}

static int fail(const char *message) {
    fprintf(stderr, "graph_attention: %s\n", *message ? message : "the gradients are wrong");
    return EXIT_FAILURE;
}

static int run(kn_scope *s, const char *path) {
    task t = {.graph = example_graph(s, path)};
    if (kn_sparse_status(t.graph) != KN_OK) return fail(kn_sparse_message(t.graph));
    const int64_t nodes = kn_sparse_row_count(t.graph);
    if (!nodes || kn_sparse_column_count(t.graph) != nodes)
        return fail("the matrix must be square, and not empty");
    printf("%lld nodes and %lld edges, on %s\n", (long long)nodes, (long long)kn_sparse_entry_count(t.graph),
           kn_device_name(NULL));
    t.features = normal(s, nodes, 0);
    t.targets = kn_spmm(s, t.graph, t.features, KN_SPMM(.reduction = KN_SPARSE_MAX));

    kn_array *weights[PARTS];
    for (int i = 0; i < PARTS; i++) weights[i] = normal(NULL, FEATURES, 1 + i);
    const bool succeeded = check_gradients(s, &t, weights) && train(&t, weights);
    for (int i = 0; i < PARTS; i++) kn_release(weights[i]);
    return succeeded ? EXIT_SUCCESS : fail(kn_last_error());
}

int main(int argc, char **argv) {
    if (argc > 2) return fail("usage: graph_attention [graph.mtx]");
    kn_scope *s = kn_scope_new();
    const int result = run(s, argc > 1 ? argv[1] : NULL);
    kn_scope_free(s);
    return result;
}
