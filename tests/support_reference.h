/* Between Kiln and the reference: the same operation on either, and comparing their results. */
#ifndef KILN_TESTS_SUPPORT_REFERENCE_H
#define KILN_TESTS_SUPPORT_REFERENCE_H

#include "reference/dense.h"
#include "support.h"

/* A unary function ignores b. */
kn_array *kiln_apply(function f, kn_array *a, kn_array *b);
kn_array *kiln_reduce(reduction r, kn_array *x, uint32_t axes, bool keepdims);
const char *reduction_name(reduction r);

/* Such as "int8(2, 3)", in scratch memory. */
const char *dense_description(const dense *x);

/* Unlike most helpers, these keep no scratch memory, so a long loop may call them. */
kn_array *uploaded_dense(const dense *x);
#define assert_dense(x, expected) check_dense(HERE, x, expected)
void check_dense(source_line at, kn_array *x, const dense *expected);

/* Values of a type where functions tend to go wrong: limits, zeros, ties, subnormals, infinities, NaN. */
dense awkward_values(kn_dtype dtype);

#endif
