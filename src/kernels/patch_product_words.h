/* What the host and the kernel of a product with patches agree on. */
#ifndef KILN_KERNELS_PATCH_PRODUCT_WORDS_H
#define KILN_KERNELS_PATCH_PRODUCT_WORDS_H

#ifndef KILN_KERNELS_DIVISOR_H /* a kernel has its text already */
#include "kernels/divisor.h"
#endif

/* The input is copied in pieces of 16 bytes, and a row of a tile is made of panels of 8 pieces. */
enum { PATCH_PIECE_BYTES = 16, PATCH_PANEL_PIECES = 8 };
/* No extent is so long, and no window or tap lies so far from the input's start. */
enum { PATCH_FARTHEST = 1 << 29 };

/* Windows or taps, in row-major order. Along each axis, number i lies at i * step - padding. */
typedef struct {
    divisor counts[3];
    uint32_t steps[3], paddings[3], size;
} lattice;

typedef struct {
    lattice windows, taps;
    uint32_t extents[3], outputs;
    divisor pieces;               /* of a group's channels */
    divisor across, groups, down; /* boxes are counted in this order, and then by their split */
    divisor turns;                /* of a box */
    uint32_t boxes;
} patch_words;

#endif
