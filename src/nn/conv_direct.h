/* Convolutions with few outputs in a group, which would gain nothing from a matrix product, as one kernel. */
#ifndef KILN_NN_CONV_DIRECT_H
#define KILN_NN_CONV_DIRECT_H

#include "base/util.h"
#include "nn/conv.h"
#include "primitives/call.h"

#include "kernels/conv_direct_words.h"

/* conv_direct.c: as conv_terms, or NULL if that would serve better. */
node *direct_conv(call *c, const conv_geometry *g, conv_role wanted, node *const *known);

/* For its kernels. They read x, and then the filter or y, whichever is known. */
typedef struct direct_problem {
    sliding axes[MOST_SPATIAL_AXES]; /* the last `dims` of them are real */
    int64_t extents[MOST_SPATIAL_AXES];
    int64_t dims, batch, groups, outputs, inputs, wanted, has_channels_last;
    int64_t shares;             /* the filter's gradient is left as so many sums */
    direct_layout x, filter, y; /* known only once it runs */
} direct_problem;

/* Of each element of the output. */
static inline int64_t count_terms(const direct_problem *p) {
    int64_t terms = p->inputs;
    for (int d = 0; d < MOST_SPATIAL_AXES; d++) terms = saturating_product(terms, p->axes[d].taps);
    return terms;
}

/* conv_direct_gpu.c: the output or the filter. */
int64_t shares_on_gpu(const kn_device *device, const direct_problem *p, kn_dtype dtype);
kn_status run_direct_on_gpu(kn_device *device, const direct_problem *p, const tensor *inputs,
                            const tensor *result);

/* conv_direct_cpu.c: the same, in float32. */
int64_t shares_on_cpu(const direct_problem *p);
bool cpu_has_tiles_for(const direct_problem *p);
kn_status run_direct_on_cpu(kn_device *device, const direct_problem *p, const tensor *inputs,
                            const tensor *result);

#endif
