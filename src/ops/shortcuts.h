/* Cheaper forms of powers and of integer divisions, for certain numbers on the right. */
#ifndef KILN_OPS_SHORTCUTS_H
#define KILN_OPS_SHORTCUTS_H

#include "ops/build.h"

/* NaN unless it is a real number that belongs to no device. */
double weak_number(const node *x);

bool power_has_shortcut(kn_dtype dtype, node *const *operands);
/* The op's result in `dtype`, to which the operands promote; NULL if there is no such form. */
node *shortcut(call *c, op o, kn_dtype dtype, node *const *operands);

#endif
