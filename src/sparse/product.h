/* Products of a pattern with dense operands, by the kernels of each kind of device. These follow the rules of
 * ops/call.h. */
#ifndef KILN_SPARSE_PRODUCT_H
#define KILN_SPARSE_PRODUCT_H

#include "sparse/matrix.h"

#include "kernels/sparse_words.h"

enum { WEIGHTS, LEFT, RIGHT, X, OPERAND_COUNT };

typedef struct product {
    pattern *pattern;
    int form;
    /* Those that the form takes, as matrices that fit the pattern: the weights have one column. */
    node *operands[OPERAND_COUNT];
    double scale;
    bool is_mean;
    kn_sparse_algorithm algorithm;
} product;

static inline int64_t height_of(const node *x) { return x->shape.extents[x->shape.ndim - 2]; }
static inline int64_t width_of(const node *x) { return x->shape.extents[x->shape.ndim - 1]; }

/* Rows lie no further apart, so that their distance in bytes has 32 bits. */
enum { LONGEST_STRIDE = 1 << 28 };

/* product.c. The operands are on the pattern's device and of one type: a real float, or for the vendor a
 * complex one too. The result has shape (..., entries) for dots, else (..., rows, width). */
node *sparse_product_of(call *c, product p);

/* multiply.c. x and the matrix have been checked against each other. */
node *sparse_times(call *c, sparse s, node *x, kn_sparse_reduction reduction, node *alpha,
                   kn_sparse_algorithm algorithm);
/* The dots of left's rows with right's, at the entries. In both, alpha may be NULL. */
node *sparse_dots(call *c, pattern *p, node *left, node *right, node *alpha, kn_sparse_algorithm algorithm);
node *rows_reduced(call *c, sparse s, kn_sparse_reduction reduction);
/* A scalar option, or NULL if it was not given. */
node *scalar_option(call *c, kn_array *x, const char *name);
/* Gives a weak real scalar's value, for a kernel to take as a word, and clears *factor; else gives 1. */
double take_constant(node **factor);

/* A product whose operands are in memory. */
typedef struct sparse_launch {
    pattern *pattern;
    sparse_words words;
    node *buffers[SPARSE_BUFFER_COUNT];
} sparse_launch;

/* Those of the back ends take the device's lock themselves. */
void run_on_cpu(call *c, sparse_launch *l);
void run_on_gpu(call *c, sparse_launch *l);
void run_by_cusparse(call *c, sparse_launch *l);
/* Adds the buffers and the words, and queues it. Needs the lock. */
void queue_sparse(call *c, const sparse_launch *l, launch how);

/* tiling.c. Sets the launch's tiles and bounds, and gives whether a row may be split. The length is a power
 * of two. The bounds are kept, so a pattern must always come with the same `longest_whole_row`. */
bool cut_into_tiles(call *c, sparse_launch *l, int64_t tile_length, int64_t longest_whole_row);

#endif
