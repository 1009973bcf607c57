/* The dense workloads that Kiln is measured by, on float32. */
#ifndef KILN_TESTS_SUPPORT_WORKLOADS_H
#define KILN_TESTS_SUPPORT_WORKLOADS_H

#include "support.h"

kn_array *axpby(kn_array *x, kn_array *y);
/* The prices of the call and of the put. */
void black_scholes(kn_array *spot, kn_array *strike, kn_array *years, kn_array *prices[2]);
kn_array *softmax(kn_array *x);
kn_array *layer_norm(kn_array *x, kn_array *gain, kn_array *bias);
kn_array *stencil(kn_array *u);
kn_array *nearest_centre(kn_array *points, kn_array *centres);
kn_array *nbody(kn_array *p);

#endif
