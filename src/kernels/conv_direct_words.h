/* What the host and the kernel of a direct convolution agree on. */
#ifndef KILN_KERNELS_CONV_DIRECT_WORDS_H
#define KILN_KERNELS_CONV_DIRECT_WORDS_H

#ifndef KILN_KERNELS_DIVISOR_H /* a kernel has its text already */
#include "kernels/divisor.h"
#endif

/* There are always three spatial axes, and the first ones may have one element. */
enum { DEPTH, DOWN, ACROSS };

/* In elements. An image's outer axes are its batch, groups and channels, and a filter's its inputs, groups
 * and outputs. All but the offset fit in 32 bits, as does any distance within the array. */
typedef struct {
    int64_t offset, outer[3], spatial[3];
} direct_layout;

typedef struct {
    int64_t extents[3], padding[3], windows[3];
    int64_t threads, all_patches, share_stride;
    divisor slab; /* so many neighbouring threads differ only in their channels */
    divisor patches[3], batch;
    divisor shares; /* of the patches, each with its own sums for the filter's gradient */
    direct_layout x, filter, y;
} direct_words;

#endif
