/* A convolution relates three arrays, and each is linear in the other two: the output, the transposed
 * convolution, and the filter's gradient. So their derivatives are each other. */
#ifndef KILN_NN_CONV_H
#define KILN_NN_CONV_H

#include "nn/sliding.h"

typedef enum conv_role {
    CONV_INPUT,  /* (batch, groups, inputs, extents...) */
    CONV_FILTER, /* (groups, outputs, inputs, taps...) */
    CONV_OUTPUT  /* (batch, groups, outputs, windows...) */
} conv_role;
enum { BATCH, GROUPS, CHANNELS, FIRST_SPATIAL_AXIS };
/* A product pays from so many outputs in a group. With fewer, each loads the input for itself. */
enum { FEWEST_REUSES = 5 };

typedef struct conv_geometry {
    int64_t dims, extents[MOST_SPATIAL_AXES];
    sliding axes[MOST_SPATIAL_AXES];
} conv_geometry;

/* conv_rules.c: the array that has the role, from the other two of `known`, which have one float type. */
node *convolved(call *c, const conv_geometry *g, conv_role wanted, node *const *known);
/* conv_terms.c: what that is built of. */
node *conv_terms(call *c, const conv_geometry *g, conv_role wanted, node *const *known);

/* conv_cpu.c: matrices (groups, outputs, ...) times those of a padded input's patches, which are (groups,
 * inputs * taps, batch * windows), or times their transposes. The result is float32. */
bool has_cpu_conv(const node *x);
node *cpu_patch_product(call *c, const conv_geometry *g, node *x, node *left, bool is_transposed);

/* conv_tiles.c: on a GPU, the output or the filter, from an input that is not padded and the other of the
 * two. NULL where stored patches would do better. */
node *tiled_conv(call *c, const conv_geometry *g, conv_role wanted, node *x, node *other);

#endif
