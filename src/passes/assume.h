/* What a program takes for granted about its parameters: that two are equal, so that the work on them can be
 * merged; that an offset has one value; or that it is aligned.
 *
 * A program is first compiled for the values at hand. If a later run breaks an assumption, it is compiled
 * again, assuming only what has held for all the values seen. */
#ifndef KILN_PASSES_ASSUME_H
#define KILN_PASSES_ASSUME_H

#include <kiln/base.h>

typedef struct parameter {
    /* What has been seen. Two with one signature have always been equal. */
    int64_t value;
    uint64_t signature;
    bool has_varied, has_been_misaligned;
    /* What is assumed. */
    bool is_fixed, is_aligned;
    int same_as; /* -1: none */
} parameter;

typedef struct assumptions {
    parameter *of;
    int count, revisions;
} assumptions;

/* `broken` is those of the program that these values did not suit, or NULL. */
kn_status assumptions_new(const int64_t *values, int count, const assumptions *broken, assumptions *out);
bool assumptions_hold(const assumptions *a, const int64_t *values);

/* Each makes the assumption, unless that has been seen to fail. */
bool assume_fixed(assumptions *a, int which);
bool assume_aligned(assumptions *a, int which);
bool assume_equal(assumptions *a, int which, int other);

#endif
