/* Several kernels as one launch, cut into tiles that each wait only for the tiles that they depend on.
 *
 * A thread goes on with a tile that its last one has made ready, whose data its cache still holds. So a
 * stencil's steps advance together, as a front that slants through the arrays, in one pass over memory. */
#ifndef KILN_BACKENDS_CPU_WAVEFRONT_H
#define KILN_BACKENDS_CPU_WAVEFRONT_H

#include "backends/backend.h"

enum { MOST_WAVEFRONT_KERNELS = 32 };

/* Some rows of one nest. */
typedef struct tile {
    int64_t first, end;
    int16_t kernel, nest;
    int predecessors;
    int first_successor, successor_end; /* in the list of successors */
} tile;

/* One allocation, released with free. Its roots have no predecessors, and are in the order to take them in.
 */
typedef struct wavefront {
    size_t size;
    int kernel_count, tile_count, root_count, edge_count;
    tile tiles[]; /* then come the roots and the successors */
} wavefront;

static inline int *wavefront_roots(const wavefront *w) { return (int *)(w->tiles + w->tile_count); }
static inline int *wavefront_successors(const wavefront *w) { return wavefront_roots(w) + w->root_count; }

/* A launch of this routine has two words: the addresses of a wavefront and of its kernels' launches. It
 * copies both. */
extern const routine wavefront_routine;

#endif
