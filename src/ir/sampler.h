/* The primitive random draws. Every other distribution is arithmetic on these. */
#ifndef KILN_IR_SAMPLER_H
#define KILN_IR_SAMPLER_H

#include <stdint.h>

/* Each takes two operands of its own type, apart from the first, which takes none. */
typedef enum sampler {
    SAMPLER_BITS,             /* uint32 or uint64: a stream's words, in order */
    SAMPLER_BELOW,            /* uint32 or uint64: from a word of bits, and a range */
    SAMPLER_GAMMA,            /* float32 or float64, like the next two: shape, and anything */
    SAMPLER_BETA,             /* a, b */
    SAMPLER_TRUNCATED_NORMAL, /* the nearer bound, and the reach to the other: see kernels/samplers.h */
    SAMPLER_POISSON,          /* float64, like the rest: mean, and anything */
    SAMPLER_BINOMIAL,         /* trials, chance */
    SAMPLER_HYPERGEOMETRIC,   /* three numbers, packed as kernels/rarer_samplers.h says */
    SAMPLER_ZIPF,             /* the exponent, and anything */
    SAMPLER_VONMISES          /* the concentration, and anything */
} sampler;

/* Where a draw's blocks come from. Index 0 lies in the block numbered `start`. A kernel gets it as three
 * words. */
typedef struct random_stream {
    uint64_t key, start, domain;
} random_stream;

static inline const char *sampler_name(sampler how) {
    static const char *const names[] = {"bits",    "integers", "gamma",          "beta", "truncated_normal",
                                        "poisson", "binomial", "hypergeometric", "zipf", "vonmises"};
    return names[how];
}

/* Roughly, in additions. */
static inline int sampler_cost(sampler how) {
    return how == SAMPLER_BITS ? 12 : how == SAMPLER_BELOW ? 8 : 128;
}

/* As op_code. */
static inline int sampler_code(sampler how) { return how <= SAMPLER_BELOW ? 24 : 192; }

#endif
