/* The graph that an example works on. Entry (i, j) of its matrix is an edge from node i to node j, and is 1.
 */
#ifndef GRAPH_H
#define GRAPH_H

#include <kiln/kiln.h>

/* 1,000 nodes with five edges each, most of them to the first nodes. */
static inline kn_sparse *generated_graph(kn_scope *s, kn_device *device) {
    kn_array *edge = kn_arange_i64(s, device, KN_INT64, 0, 5000, 1);
    kn_array *from = KN_FORMULA(s, "edge // 5", edge);
    kn_array *to = KN_FORMULA(s, "(edge * 7919 % 997) ** 2 // 997", edge);
    return kn_sparse_from_coo(s, 1000, 1000, from, to, kn_float(s, 1), NULL);
}

/* From a .mtx or .npz file, or generated if the path is NULL. It is made on the CPU, and then moved. */
static inline kn_sparse *example_graph(kn_scope *s, const char *path) {
    kn_device *cpu = NULL;
    kn_device_open("cpu", &cpu);
    kn_sparse *graph = path ? kn_sparse_load(s, cpu, path) : generated_graph(s, cpu);
    return kn_sparse_to_device(s, kn_sparse_with_values(s, graph, kn_float(s, 1)), NULL);
}

#endif
