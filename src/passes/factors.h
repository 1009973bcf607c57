/* The factors of a product, as a library or a tiled kernel reads them. */
#ifndef KILN_PASSES_FACTORS_H
#define KILN_PASSES_FACTORS_H

#include "passes/compiler.h"

/* Whether a stack of matrices has a form that BLAS takes. */
bool describe_factor(const shape *s, const int64_t *strides, int64_t largest, gemm_operand *out);
/* The `accepts` of a callee whose first two inputs are factors. */
bool accepts_factor(const kn_device *device, int input, const shape *s, const int64_t *strides);

/* As a stack along one axis. One matrix that is repeated stays one, in case it has to be copied. */
node *as_stack(call *c, node *x, kn_dtype dtype);
/* The same views of what a factor was widened from, if it was. */
node *before_widening(call *c, node *x);

/* Its extents, and the types that its factors could be read in. */
gemm_problem problem_of(const compiler *k, const node *product);

#endif
