/* The discrete distributions. */
#include "random/draw.h"

#include "backends/cpu/loops.h"
#include "base/util.h"
#include "ops/arithmetic.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Up to this variance, a scalar parameter gets a table. The choice never depends on how much is drawn. */
enum { TABLED_VARIANCE = 4096, TABLE_ROOM = 2048 };

static node *weak_unsigned(call *c, uint64_t value) {
    return call_hold(c, node_constant(NULL, value > INT64_MAX ? KN_UINT64 : KN_INT64, &(shape){0},
                                      (scalar){{(int64_t)value}}));
}

static node *integers_between(call *c, const draw *d, bool includes_high) {
    node *low = d->parameters[0], *high = d->parameters[1];
    if (!dtype_is_exact(low->dtype) || !dtype_is_exact(high->dtype))
        return REFUSE(c, KN_ERROR_TYPE, "low and high must be integers");
    high = required(c, high, binary(c, includes_high ? OP_less_equal : OP_less, low, high),
                    includes_high ? "integers: low must be at most high"
                                  : "integers: low must be less than high");
    /* In a narrow type, the step down from its least value would wrap. */
    if (high && dtype_bytes(high->dtype) < 8) high = converted(c, high, KN_INT64);
    if (!includes_high) high = binary(c, OP_subtract, high, weak_int(c, 1));
    const uint64_t highest = d->dtype == KN_BOOL ? 1 : dtype_highest(d->dtype);
    low = required(c, low, binary(c, OP_greater_equal, low, weak_int(c, dtype_lowest(d->dtype))),
                   "integers: low does not fit the type");
    high = required(c, high, binary(c, OP_less_equal, high, weak_unsigned(c, highest)),
                    "integers: high does not fit the type");

    const kn_dtype word = dtype_bytes(d->dtype) == 8 ? KN_UINT64 : KN_UINT32;
    low = converted(c, converted_on(c, low, d->dtype, d->device), word);
    high = converted(c, converted_on(c, high, d->dtype, d->device), word);
    node *range = binary(c, OP_add, binary(c, OP_subtract, high, low), weak_int(c, 1));
    return binary(c, OP_add, low, sampled(c, d, SAMPLER_BELOW, word, random_bits(c, d, word), range));
}

node *draw_integers(call *c, const draw *d) { return integers_between(c, d, false); }
node *draw_integers_inclusive(call *c, const draw *d) { return integers_between(c, d, true); }

node *draw_bernoulli(call *c, const draw *d) {
    node *p = required(c, d->parameters[0], is_between(c, d->parameters[0], 0, 1),
                       "bernoulli: p must be between 0 and 1");
    return binary(c, OP_less, unit_interval(c, random_bits(c, d, KN_UINT64), KN_FLOAT64), p);
}

static double weak_value(const node *x) { return cpu_convert(x->constant, x->dtype, KN_FLOAT64).f64; }

static double highest_count(const draw *d) {
    return dtype_is_exact(d->dtype) ? (double)dtype_highest(d->dtype) : INFINITY;
}

/* Counts up to `most` whose masses follow mass(k) = mass(k - 1) (a - b k) / k, out to where a 64-bit word can
 * no longer tell them from 0. Only exactly rounded arithmetic is used, so every machine makes the same table.
 */
static node *drawn_by_recurrence(call *c, const draw *d, double a, double b, double most) {
    double masses[TABLE_ROOM];
    const int64_t mode = (int64_t)fmin(floor(a / (1 + b)), most), origin = mode - TABLE_ROOM / 2;
    int64_t first = mode, last = mode;
    masses[mode - origin] = 1;
    for (; first > max_i64(origin, 0) && masses[first - origin] > 0x1p-66; first--)
        masses[first - 1 - origin] = masses[first - origin] * (double)first / (a - b * (double)first);
    for (; (double)last < most && last - origin < TABLE_ROOM - 1 && masses[last - origin] > 0x1p-66; last++)
        masses[last + 1 - origin] = masses[last - origin] * (a - b * (double)(last + 1)) / (double)(last + 1);
    node *position = drawn_by_weight(c, d, &masses[first - origin], last - first + 1);
    return first ? binary(c, OP_add, position, weak_int(c, first)) : position;
}

node *draw_poisson(call *c, const draw *d) {
    node *mean = required(c, d->parameters[0], is_between(c, d->parameters[0], 0, 0x1p52),
                          "poisson: lam must be between 0 and 2^52");
    const double room = highest_count(d), most = room - 10 * sqrt(room);
    if (most < 0x1p52)
        mean = required(c, mean, is_between(c, mean, 0, most), "poisson: lam is too large for the type");
    if (!mean) return NULL;
    if (!mean->device && weak_value(mean) <= TABLED_VARIANCE)
        return drawn_by_recurrence(c, d, weak_value(mean), 0, room);
    return sampled(c, d, SAMPLER_POISSON, KN_FLOAT64, mean, mean);
}

node *is_count(call *c, node *x, double most) {
    return BOTH(is_between(c, x, 0, most), IS(x, equal, OF(floor, x)));
}

node *draw_binomial(call *c, const draw *d) {
    node *n = d->parameters[0], *p = d->parameters[1];
    n = required(c, n, is_count(c, n, fmin(highest_count(d), 0x1p53)),
                 "binomial: n must be a whole number from 0 to 2^53 that fits the type");
    p = required(c, p, is_between(c, p, 0, 1), "binomial: p must be between 0 and 1");
    if (!n || !p) return NULL;
    if (!n->device && !p->device) {
        const double trials = weak_value(n), chance = weak_value(p), rarer = fmin(chance, 1 - chance),
                     odds = rarer / (1 - rarer);
        if (trials * rarer * (1 - rarer) <= TABLED_VARIANCE) {
            node *count = drawn_by_recurrence(c, d, (trials + 1) * odds, odds, trials);
            return chance == rarer
                       ? count
                       : binary(c, OP_subtract, weak_int(c, (int64_t)trials), converted(c, count, KN_INT64));
        }
    }
    return sampled(c, d, SAMPLER_BINOMIAL, KN_FLOAT64, n, p);
}

node *draw_discrete(call *c, const draw *d) {
    const int64_t count = d->parameters[0]->size;
    if ((double)(count - 1) > (d->dtype == KN_FLOAT32 ? 0x1p24 : highest_count(d)))
        return REFUSE(c, KN_ERROR_VALUE, "%s cannot hold the positions of %" PRId64 " weights",
                      kn_dtype_name(d->dtype), count);
    double *weights = weights_on_host(c, d->parameters[0]);
    node *positions = weights ? drawn_by_weight(c, d, weights, count) : NULL;
    free(weights);
    return positions;
}

/* In float64, provided that it lies between these. A weak one stays so. */
static node *wide_parameter(call *c, const draw *d, int position, double low, double high,
                            const char *message) {
    node *x = converted(c, d->parameters[position], KN_FLOAT64);
    return required(c, x, is_between(c, x, low, high), message);
}

/* How many trials it takes to succeed, given the logarithm of the chance of failing. */
static node *trials_to_succeed(call *c, const draw *d, node *log_of_failure) {
    draw wide = *d;
    wide.dtype = KN_FLOAT64;
    return ADD(OF(floor, DIVIDE(standard_exponential(c, &wide), OF(abs, log_of_failure))), WHOLE(1));
}

node *draw_geometric(call *c, const draw *d) {
    node *p = wide_parameter(c, d, 0, DBL_TRUE_MIN, 1, "geometric: p must be above 0, and at most 1");
    return trials_to_succeed(c, d, OF(log1p, OF(negative, p)));
}

/* After A. Kemp: it is geometric, with a chance of succeeding of (1 - p) to a uniform power. */
node *draw_logseries(call *c, const draw *d) {
    node *p = wide_parameter(c, d, 0, 0, 1 - 0x1p-53, "logseries: p must be at least 0, and below 1");
    const draw part = independent_part(d, 0);
    node *u = unit_interval(c, random_bits(c, &part, KN_UINT64), KN_FLOAT64);
    return trials_to_succeed(c, d, OF(log1p, OF(negative, OF(exp, MULTIPLY(u, OF(log1p, OF(negative, p)))))));
}

/* A Poisson count whose mean is a gamma. That gamma passes `reach` less than once in 2^64 draws. */
node *draw_negative_binomial(call *c, const draw *d) {
    node *n =
        wide_parameter(c, d, 0, DBL_TRUE_MIN, DBL_MAX, "negative_binomial: n must be finite and positive");
    node *p = wide_parameter(c, d, 1, DBL_TRUE_MIN, 1, "negative_binomial: p must be above 0, and at most 1");
    node *odds = DIVIDE(SUBTRACT(WHOLE(1), p), p),
         *reach = ADD(ADD(n, MULTIPLY(OF(sqrt, n), WHOLE(10))), WHOLE(45));
    odds = required(c, odds, is_between(c, MULTIPLY(odds, reach), 0, 0x1p52),
                    "negative_binomial: n is too large or p too small");
    node *mean = MULTIPLY(binary(c, OP_minimum, sampled(c, d, SAMPLER_GAMMA, KN_FLOAT64, n, n), reach), odds);
    const draw part = independent_part(d, 0);
    return sampled(c, &part, SAMPLER_POISSON, KN_FLOAT64, mean, mean);
}

node *taken_from_urn(call *c, const draw *d, node *good, node *bad, node *taken) {
    node *shifted = MULTIPLY(taken, NUMBER(0x1p-16)), *high = OF(floor, shifted);
    return sampled(c, d, SAMPLER_HYPERGEOMETRIC, KN_FLOAT64, ADD(good, SUBTRACT(shifted, high)),
                   ADD(bad, MULTIPLY(high, NUMBER(0x1p-16))));
}

node *draw_hypergeometric(call *c, const draw *d) {
    node *good = converted(c, d->parameters[0], KN_FLOAT64),
         *bad = converted(c, d->parameters[1], KN_FLOAT64),
         *taken = converted(c, d->parameters[2], KN_FLOAT64);
    good = required(c, good, is_count(c, good, MOST_IN_URN),
                    "hypergeometric: ngood must be a whole number from 0 to 10^9 - 1");
    bad = required(c, bad, is_count(c, bad, MOST_IN_URN),
                   "hypergeometric: nbad must be a whole number from 0 to 10^9 - 1");
    taken = required(c, taken, BOTH(is_count(c, taken, DBL_MAX), IS(taken, less_equal, ADD(good, bad))),
                     "hypergeometric: nsample must be a whole number from 0 to ngood + nbad");
    return taken_from_urn(c, d, good, bad, taken);
}

node *draw_zipf(call *c, const draw *d) {
    node *a = wide_parameter(c, d, 0, 1 + DBL_EPSILON, INFINITY, "zipf: a must be above 1");
    return sampled(c, d, SAMPLER_ZIPF, KN_FLOAT64, a, a);
}
