/* Chains of kernels as CUDA graphs. They are built node by node, so no stream is ever in capture mode. */
#include "backends/cuda/graph.h"

#include "backends/cuda/module.h"
#include "base/error.h"

#include <stdlib.h>

struct backend_graph {
    cuda_graph graph; /* which the nodes belong to */
    cuda_executable executable;
    cuda_node nodes[];
};

static kn_status build(backend_device *device, int count, const launch *const *launches, backend_graph *g) {
    static const cuda_edge overlap = {.from_port = CUDA_PORT_OF_OVERLAP, .type = CUDA_EDGE_MAY_OVERLAP};
    const bool can_overlap = device->architecture >= 90 && library_load(&cuda_newer_library) == KN_OK;
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    kn_status status = KN_OK;
    cuda_result result = cuda.cuGraphCreate(&g->graph, 0);
    for (int i = 0; i < count && !result; i++) {
        cuda_call call;
        if ((status = cuda_describe_launch(device, launches[i], &call)) != KN_OK) break;
        const bool overlaps = i && can_overlap && launches[i]->may_overlap, waits = i && !overlaps;
        result = cuda.cuGraphAddKernelNode_v2(&g->nodes[i], g->graph, waits ? &g->nodes[i - 1] : NULL, waits,
                                              &call.parameters);
        if (!result && overlaps)
            result = cuda.cuGraphAddDependencies_v2(g->graph, &g->nodes[i - 1], &g->nodes[i], &overlap, 1);
    }
    if (!result && status == KN_OK) result = cuda.cuGraphInstantiateWithFlags(&g->executable, g->graph, 0);
    TRY(cuda_leave(visit, "making a graph", result));
    return status;
}

kn_status cuda_make_graph(backend_device *device, int count, const launch *const *launches,
                          backend_graph **graph) {
    backend_graph *g = calloc(1, sizeof *g + (size_t)count * sizeof(cuda_node));
    if (!g) return FAIL_HOST_MEMORY();
    const kn_status status = build(device, count, launches, g);
    if (status == KN_OK) *graph = g;
    else cuda_free_graph(device, g);
    return status;
}

kn_status cuda_change_graph(backend_device *device, backend_graph *graph, int position,
                            const launch *changed) {
    cuda_call call;
    TRY(cuda_describe_launch(device, changed, &call));
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    return cuda_leave(
        visit, "changing a graph",
        cuda.cuGraphExecKernelNodeSetParams_v2(graph->executable, graph->nodes[position], &call.parameters));
}

kn_status cuda_launch_graph(backend_device *device, backend_graph *graph) {
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    return cuda_leave(visit, "launching a graph", cuda.cuGraphLaunch(graph->executable, device->stream));
}

/* The driver keeps what is still running. */
void cuda_free_graph(backend_device *device, backend_graph *graph) {
    cuda_visit visit;
    if (cuda_enter_quietly(device, &visit)) {
        if (graph->executable) cuda.cuGraphExecDestroy(graph->executable);
        if (graph->graph) cuda.cuGraphDestroy(graph->graph);
        cuda_leave_quietly(visit);
    }
    free(graph);
}
