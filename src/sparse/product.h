/* Products of a pattern with dense operands, by the kernels of each kind of device. These follow the rules of
 * ops/call.h. */
#ifndef KILN_SPARSE_PRODUCT_H
#define KILN_SPARSE_PRODUCT_H

#include "sparse/matrix.h"

#include "kernels/sparse_words.h"
#include "primitives/call.h"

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

/* A vector as a matrix of one column, and back. */
static inline node *to_column(call *c, node *x) {
    return x ? with_unit_axes(c, x, 1U << x->shape.ndim) : NULL;
}
static inline node *from_column(call *c, node *x) {
    return x ? without_unit_axes(c, x, 1U << (x->shape.ndim - 1)) : NULL;
}

/* Rows lie no further apart, so that their distance in bytes has 32 bits. */
enum { LONGEST_STRIDE = 1 << 28 };

/* rules.c. The operands are on the pattern's device and of one type: a real float, or for the vendor a
 * complex one too. The result has shape (..., entries) for dots, else (..., rows, width). */
node *sparse_product_of(call *c, product p);
/* product.c: what that is built of. */
node *product_kernels(call *c, product p);

/* attention.c. Attention's checked arguments. */
typedef struct attention {
    pattern *pattern;
    node *q, *k, *v, *scale;
    kn_dtype dtype;
} attention;
/* Those of q, k and v that are wanted, from the result's. */
void attention_gradients(call *c, const attention *a, node *given, const bool is_wanted[3], node *found[3]);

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

/* A product's call has an input for each of a launch's buffers before the result. The row starts stand in for
 * any that it does not use. These are its arguments. */
typedef struct sparse_problem {
    int64_t form, scale, is_mean;           /* as in the words */
    int64_t columns, longest_row, serial;   /* the pattern's */
    int64_t tile_length, longest_whole_row; /* that the bounds were found for; 0 without bounds */
} sparse_problem;

/* A product whose operands are in memory. */
typedef struct sparse_launch {
    kn_device *device;
    sparse_problem problem;
    sparse_words words;
    buffer *buffers[SPARSE_BUFFER_COUNT];
} sparse_launch;

static inline bool splits_rows(const sparse_problem *p) {
    return p->form != SPARSE_DOTS && p->longest_row > p->longest_whole_row;
}

/* Each back end's. A tiling sets the problem's last two fields, from the operands' extents alone. */
void choose_cpu_tiling(int64_t depth, int64_t width, sparse_problem *problem);
void choose_gpu_tiling(const pattern *p, kn_dtype dtype, int64_t width, sparse_problem *problem);
kn_status run_on_cpu(sparse_launch *l);
kn_status run_on_gpu(sparse_launch *l);
kn_status run_by_cusparse(const sparse_launch *l);

/* launch.c */
extern const callee sparse_kernels_callee, cusparse_callee;
/* Gives the launch memory for its partial results, which lasts until the call has been queued. */
kn_status allocate_partials(sparse_launch *l, kn_dtype dtype, const shape *s);
/* Adds the buffers and the words, and queues it. */
kn_status queue_sparse(const sparse_launch *l, launch how);

/* tiling.c. The length is a power of two. The bounds are evaluated and kept, so a pattern must always come
 * with the same `longest_whole_row`. */
node *tile_bounds(call *c, pattern *p, int64_t tile_length, int64_t longest_whole_row);

#endif
