/* Stacks of matrices: the pieces that linear algebra is written in. They follow the rules of ops/call.h. */
#ifndef KILN_LINALG_STACK_H
#define KILN_LINALG_STACK_H

#include "product/matmul.h"
#include "vendor/solver.h"

#include <kiln/linalg.h>

static inline int64_t row_count(const node *x) { return x->shape.extents[x->shape.ndim - 2]; }
static inline int64_t column_count(const node *x) { return x->shape.extents[x->shape.ndim - 1]; }
static inline bool is_on_cuda(const node *x) { return x->device->backend->language == LANGUAGE_CUDA; }

/* stack.c */
/* The shape of x's stack, followed by a list of extents: STACK_OF(x, m, n). */
shape stack_shape(const node *x, int count, const int64_t *extents);
#define STACK_OF(x, ...) stack_shape(x, KN_INTS(__VA_ARGS__))
/* For sketches: a vector, or a column-major matrix as a solver gives it, for each matrix of x. */
node *blank_vectors(call *c, const node *x, kn_dtype dtype, int64_t length);
node *solvers_blank(call *c, const node *x, kn_dtype dtype, int64_t rows, int64_t columns);
node *matrices_transposed(call *c, node *x);
node *adjoint(call *c, node *x);
/* The first rows and columns. */
node *corner(call *c, node *x, int64_t rows, int64_t columns);
/* Whether each element's row and column stand in this relation: OP_less holds above the diagonal. */
node *row_is(call *c, op relation, const node *x);
/* x where they do, and 0 elsewhere. */
node *triangle_of(call *c, node *x, op relation);
/* An identity for each matrix of x. */
node *identities(call *c, const node *x, int64_t rows, int64_t columns);
/* Reduces this many of the last axes. */
node *reduced_last(call *c, node *x, op fold, int axes);
/* A vector as one row, or as one column, of a matrix. */
node *as_row(call *c, node *x);
node *as_column(call *c, node *x);
node *squared_magnitudes(call *c, node *x);

/* operands.c */
node *square_operand(call *c, kn_array *x);
/* Where the results of a call belong: their device, and the floating type that they are rounded to. */
typedef struct origin {
    kn_device *device;
    kn_dtype dtype;
} origin;
/* x in a type that a solver takes, on a device that has one. */
node *solvable(call *c, node *x, origin *home);
/* The same for a x = b, with b as matrices. True if b was a vector. */
bool solvable_system(call *c, node **a, node **b, origin *home);
node *sent_home(call *c, node *result, const origin *home);
/* Stores results through those pointers that are not NULL. */
void hand_over(call *c, const origin *home, int count, node **results, kn_array **const *pointers);
/* Waits, and gives the position of the first matrix whose flag is not 0, or else -1. */
int64_t first_flagged(call *c, node *flags);
/* Fails the call if there is one: "matrix 3 " and the complaint. */
bool refuse_flagged(call *c, node *flags, const char *complaint);
/* The same in two halves, so that the wait leaves out what is queued between them. The first needs the
 * second. */
typedef struct early_flags {
    node *truths;
    kn_future *stored;
} early_flags;
early_flags flags_started(call *c, node *flags);
bool refuse_early_flagged(call *c, early_flags f, const char *complaint);

/* step.c. A solver's matrices are column-major, so each node here holds the transposes. */
typedef struct step_request {
    solver_step step;
    node *matrix, *other, *values; /* those that the step reads */
    int64_t width;
    bool wants_vectors, is_upper, is_transposed, has_unit_diagonal;
} step_request;
/* Those that the step writes; the rest are NULL. Only the steps that can fail on values give reports. */
typedef struct step_results {
    node *matrix, *other, *right, *values, *reports;
} step_results;
/* Fails the call if a solver could not index them. */
bool has_32_bit_matrices(call *c, const shape *s);
/* x as a step takes it. */
node *column_major(call *c, node *x);
step_results solver_results(call *c, step_request r);

/* solve.c */
/* How a matrix is solved for. */
typedef struct linear_system {
    bool is_triangular, is_upper, has_unit_diagonal;
    bool is_checked; /* it waits, and fails on a pivot of 0 */
    bool is_unnamed; /* the caller has not said which triangle is read */
} linear_system;
/* In the first, a and b have the same stack. In the second their stacks broadcast. */
node *solution(call *c, node *a, node *b, linear_system s);
node *broadcast_solution(call *c, node *a, node *b, linear_system s);
node *inverted(call *c, node *x, bool is_checked);
/* Without a look at the diagonal. The two have the same stack. */
node *substituted(call *c, node *triangle, node *b, bool is_upper, bool has_unit_diagonal);
/* The transposed adjugate, of singular matrices too. It waits. */
node *cofactors_of(call *c, node *x);
enum { LU_LOWER, LU_UPPER, LU_PLACES, LU_RESULTS };

/* least_squares.c. The pseudo-inverse of A, or that times B, from A's SVD and which of its values count. */
enum { PSEUDO_A, PSEUDO_B, PSEUDO_U, PSEUDO_VALUES, PSEUDO_VH, PSEUDO_COUNTS, PSEUDO_OPERANDS };
enum {
    HAS_RIGHT_SIDE = 1,
    HAS_TOLERANCE = 2 /* of the caller's, so that what is dropped may be more than noise */
};
node *pseudo_solution(call *c, node *const *operands, int64_t flags);

/* factor.c. `q` may be NULL. */
node *qr_factors(call *c, node *x, bool complete, node **q);
node *lower_cholesky(call *c, node *x);

/* spectrum.c */
typedef enum svd_extent { SVD_VALUES, SVD_REDUCED, SVD_FULL } svd_extent;
typedef struct svd_factors {
    node *u, *values, *vh;
} svd_factors;
svd_factors svd_of(call *c, node *x, svd_extent extent);
/* The Hermitian matrix that has this triangle. */
node *mirrored(call *c, node *x, bool is_upper);
/* Such a matrix's eigenvalues. `vectors` may be NULL. */
node *hermitian_spectrum(call *c, node *x, node **vectors);

#endif
