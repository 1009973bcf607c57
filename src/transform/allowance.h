/* A bound on the turns that the calling thread's loops take in all, for texts that are not trusted. */
#ifndef KILN_TRANSFORM_ALLOWANCE_H
#define KILN_TRANSFORM_ALLOWANCE_H

#include <kiln/base.h>

typedef struct allowance {
    struct allowance *outer;
    int64_t granted, left;
} allowance;

/* It binds until it is ended, as do those around it. */
void allowance_begin(allowance *a, int64_t turns);
void allowance_end(const allowance *a);

/* Each fails unless so many turns are left. */
kn_status require_turns(int64_t count);
kn_status spend_turns(int64_t count);

#endif
