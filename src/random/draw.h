/* What the distributions are written in. */
#ifndef KILN_RANDOM_DRAW_H
#define KILN_RANDOM_DRAW_H

#include "ops/build.h"

#include <kiln/random.h>

/* The upper halves of Philox's counter. Stored generators and every released stream depend on them. */
#define DOMAIN_MAIN UINT64_C(0)
#define DOMAIN_TRIES (UINT64_C(1) << 32) /* plus the number of the try */
#define DOMAIN_SPLIT (UINT64_C(2) << 32)
#define DOMAIN_FOLD (UINT64_C(3) << 32)
#define DOMAIN_SCRAMBLE (UINT64_C(4) << 32)
#define DOMAIN_CHOICE (UINT64_C(5) << 32)
#define DOMAIN_PART (UINT64_C(6) << 32)

/* One draw's checked arguments. The parameters are as the caller gave them, with the defaults filled in. */
typedef struct draw {
    kn_device *device;
    kn_dtype dtype;
    shape shape;
    kn_key key;
    node *parameters[4];
} draw;

/* key.c */
kn_key derived_key(kn_key key, uint64_t number, uint64_t domain);

/* draw.c */
/* The same draw from a stream of its own, for a distribution that is made of several. */
draw independent_part(const draw *d, uint64_t number);
node *random_bits(call *c, const draw *d, kn_dtype uint32_or_uint64);
/* The operands are converted to the type. */
node *sampled(call *c, const draw *d, sampler how, kn_dtype dtype, node *a, node *b);
/* Takes over malloc'd elements. */
node *table_of(call *c, kn_device *device, kn_dtype dtype, const shape *s, void *elements);
/* Whether low <= x <= high, which NaN is not. */
node *is_between(call *c, node *x, double low, double high);

/* continuous.c */
/* In [0, 1), with as many random bits as the type's significand has; for 16-bit floats, as a float32. */
node *unit_interval(call *c, node *bits, kn_dtype dtype);
/* The normal quantile of the middle of each word's share of (0, 1), in the float of the word's size. */
node *normal_from_bits(call *c, node *bits);
node *standard_exponential(call *c, const draw *d);
node *standard_normal(call *c, const draw *d);
/* The logarithm of a gamma over the divisor. It does not underflow, as a gamma of a small order does. */
node *log_of_gamma(call *c, const draw *d, node *order, node *divisor);
typedef node *distribution_function(call *c, const draw *d);
distribution_function draw_uniform, draw_normal, draw_lognormal, draw_exponential, draw_cauchy, draw_gamma,
    draw_beta, draw_truncated_normal, draw_laplace, draw_logistic, draw_gumbel, draw_pareto,
    draw_power_function, draw_rayleigh, draw_weibull, draw_triangular, draw_chisquare,
    draw_noncentral_chisquare, draw_fisher_f, draw_noncentral_f, draw_standard_t, draw_wald, draw_vonmises;

/* truncated.c: x, which has been drawn with this low, high, loc and scale, given its derivative in them. */
node *as_truncated_normal(call *c, node *x, node *const parameters[4]);

/* counts.c */
distribution_function draw_integers, draw_integers_inclusive, draw_bernoulli, draw_poisson, draw_binomial,
    draw_discrete, draw_geometric, draw_negative_binomial, draw_hypergeometric, draw_logseries, draw_zipf;
/* Whether x is a whole number from 0 to `most`. */
node *is_count(call *c, node *x, double most);
enum { MOST_IN_URN = 999999999 /* of one kind */ };
/* How many of the items that are taken are good. All are whole numbers in float64. */
node *taken_from_urn(call *c, const draw *d, node *good, node *bad, node *taken);

/* alias.c */
/* Reads and checks a vector of weights. The result is malloc'd, scaled so that the greatest is 1, or NULL. */
double *weights_on_host(call *c, node *weights);
/* Positions from 0 to count - 1, in proportion to the weights, of which some are positive. */
node *drawn_by_weight(call *c, const draw *d, const double *weights, int64_t count);

#endif
