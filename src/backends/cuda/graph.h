/* Chains of kernels as CUDA graphs. The functions are those of `backend`. */
#ifndef KILN_BACKENDS_CUDA_GRAPH_H
#define KILN_BACKENDS_CUDA_GRAPH_H

#include "backends/cuda/device.h"

kn_status cuda_make_graph(backend_device *device, int count, const launch *const *launches,
                          backend_graph **graph);
kn_status cuda_change_graph(backend_device *device, backend_graph *graph, int position,
                            const launch *changed);
kn_status cuda_launch_graph(backend_device *device, backend_graph *graph);
void cuda_free_graph(backend_device *device, backend_graph *graph);

#endif
