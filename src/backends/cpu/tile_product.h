/* The product of two tiles of a user's kernel. */
#ifndef KILN_BACKENDS_CPU_TILE_PRODUCT_H
#define KILN_BACKENDS_CPU_TILE_PRODUCT_H

/* Where this thread may pack factors, with half of CPU_SCRATCH_BYTES after it. */
void set_tile_product_scratch(void *scratch);

/* A kn_block's `multiply_add`. */
void multiply_add_tiles(int kind, int rows, int columns, int depth, const void *a, int a_stride,
                        const void *b, float *sums);

#endif
