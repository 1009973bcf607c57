/* The loops of sparse products, over one type of float. Each does one tile of one matrix in a batch. */
#ifndef KILN_BACKENDS_CPU_LOOPS_SPARSE_H
#define KILN_BACKENDS_CPU_LOOPS_SPARSE_H

#include "backends/cpu/kernel.h"
#include "kernels/sparse_words.h"

enum { SPARSE_LONGEST_TILE = 4096, SPARSE_LONGEST_WHOLE_ROW = 1024 };

/* After a partial result's elements come two more for attention: its greatest score, and the sum of its
 * weights. */
enum { SPARSE_PEAK, SPARSE_TOTAL, SPARSE_PARTIAL_EXTRAS };

typedef struct sparse_task {
    sparse_words words;
    const bytes *buffers;
    int64_t batch, tile;
    void *scratch;
} sparse_task;

typedef struct sparse_loops {
    void (*dots)(const sparse_task *task);
    void (*fold)(const sparse_task *task);
    /* Finishes the split row that begins in the tile, if there is one. */
    void (*join)(const sparse_task *task);
} sparse_loops;

#endif
