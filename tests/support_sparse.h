/* Sparse matrices for tests, with their patterns on the host. */
#ifndef KILN_TESTS_SUPPORT_SPARSE_H
#define KILN_TESTS_SUPPORT_SPARSE_H

#include "support.h"

#define assert_sparse_fails(matrix, status, fragment) \
    assert_fails(kn_sparse_values(s, matrix), status, fragment)

static inline void skip_slow_compiler(void) {
    if (runs_on("opencl") && !getenv("KILN_TEST_SCALE"))
        skip_because("its compiles take long; KILN_TEST_SCALE=1 runs it");
}

typedef struct graph {
    int64_t rows, columns, entries, *starts, *targets;
    kn_sparse *matrix; /* with no values to speak of */
} graph;

static inline kn_array *indices_on(kn_device *device, int64_t count, const int64_t *indices) {
    return kn_from_host(s, device, KN_INT64, KN_INTS(count), indices);
}

/* Rows of these lengths. It is built on the CPU, which spares other devices the compiles. */
static inline graph graph_of(int64_t columns, int rows, const int64_t *lengths) {
    graph g = {.rows = rows, .columns = columns, .starts = scratch(((size_t)rows + 1) * sizeof(int64_t))};
    for (int r = 0; r < rows; r++) g.starts[r + 1] = g.entries += lengths[r];
    g.targets = scratch((size_t)g.entries * sizeof(int64_t));
    for (int r = 0; r < rows; r++)
        for (int64_t i = 0, gap = lengths[r] ? columns / lengths[r] : 0; i < lengths[r]; i++)
            g.targets[g.starts[r] + i] = i * gap + random_below(gap);
    kn_device *cpu = NULL;
    assert_ok(kn_device_open("cpu", &cpu));
    g.matrix = kn_sparse_from_csr(s, rows, columns, indices_on(cpu, rows + 1, g.starts),
                                  indices_on(cpu, g.entries, g.targets), kn_bool(s, true), NULL);
    g.matrix = kn_sparse_to_device(s, g.matrix, NULL);
    assert_ok(kn_sparse_status(g.matrix));
    return g;
}

/* Short rows, runs of empty ones, and long ones that span from two tiles to many, at both ends and side by
 * side. */
static inline graph skewed_graph(void) {
    enum { ROWS = 700, COLUMNS = 6007 };
    int64_t lengths[ROWS];
    for (int r = 0; r < ROWS; r++) lengths[r] = r > 200 && r < 500 ? 0 : random_below(r % 16 ? 6 : 90);
    lengths[0] = 1290, lengths[100] = COLUMNS, lengths[101] = 1500, lengths[600] = 1000,
    lengths[ROWS - 1] = 1301;
    return graph_of(COLUMNS, ROWS, lengths);
}

static inline double tolerance_of(kn_dtype dtype) {
    return dtype == KN_FLOAT64 ? 1e-11 : dtype == KN_FLOAT32 ? 1e-4 : dtype == KN_FLOAT16 ? 2e-3 : 1e-2;
}

#endif
