/* Polynomials. Their coefficients lie along the first axis, the highest power's first. */
#ifndef KILN_POLYNOMIAL_H
#define KILN_POLYNOMIAL_H

#include <kiln/base.h>

/* The value at each x, by Horner's rule. The coefficients' other axes broadcast with x. */
KN_API kn_array *kn_polyval(kn_scope *scope, kn_array *coefficients, kn_array *x);

/* Each pointer to a result that is not NULL gets it. The first three are kn_lstsq's, of the scaled system. */
typedef struct kn_polyfit_options {
    size_t size KN_ZERO;
    kn_array *weights KN_ZERO; /* multiply the misses, before they are squared */
    kn_array *rtol KN_ZERO;    /* as for kn_lstsq; by default x's length times its precision */
    kn_array **residuals KN_ZERO;
    kn_array **rank KN_ZERO;
    kn_array **singular_values KN_ZERO;
    kn_array **covariance KN_ZERO; /* of the coefficients, if each weighted miss has variance 1 */
} kn_polyfit_options;
#define KN_POLYFIT(...) KN_OPTIONS(kn_polyfit_options, __VA_ARGS__)

/* The polynomial that fits y at the vector x in least squares, or one for each column of y. It is float64 or
 * complex128. */
KN_API kn_array *kn_polyfit(kn_scope *scope, kn_array *x, kn_array *y, int64_t degree,
                            const kn_polyfit_options *options);

#endif
