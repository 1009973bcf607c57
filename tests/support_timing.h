/* Work that keeps the device busy for a while. */
#ifndef KILN_TESTS_SUPPORT_TIMING_H
#define KILN_TESTS_SUPPORT_TIMING_H

#include "support.h"

double seconds_now(void);
/* In the scope s, and not yet evaluated. Its value is the square root of the count. */
kn_array *slow_array(int64_t count);
/* A count for which that takes at least so long, with its kernels compiled. */
int64_t count_that_takes(double seconds);

#endif
