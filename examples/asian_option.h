/* An arithmetic Asian call option, for the examples that price it. */
#ifndef ASIAN_OPTION_H
#define ASIAN_OPTION_H

#include <kiln/kiln.h>
#include <math.h>
#include <stdlib.h>

static const double spot = 100, strike = 100, rate = 0.05, volatility = 0.2, years = 1;

/* One for each path. The paths-by-steps arrays are never stored: a step is drawn, summed and averaged in one
 * kernel. */
static inline kn_array *discounted_payoffs(kn_scope *s, int64_t paths, int64_t steps, kn_key key) {
    const double dt = years / (double)steps;
    kn_array *drift = kn_float(s, (rate - volatility * volatility / 2) * dt);
    kn_array *spread = kn_float(s, volatility * sqrt(dt));
    kn_array *log_returns =
        kn_random(s, NULL, KN_FLOAT32, KN_INTS(paths, steps), KN_DISTRIBUTION(KN_NORMAL, drift, spread), key);

    kn_array *growth = kn_exp(s, kn_cumulative_sum(s, log_returns, 1, NULL));
    kn_array *average = kn_multiply(s, kn_float(s, spot), kn_mean(s, growth, KN_REDUCE(KN_AXES(1))));
    kn_array *payoffs = kn_maximum(s, kn_subtract(s, average, kn_float(s, strike)), kn_float(s, 0));
    return kn_multiply(s, payoffs, kn_float(s, exp(-rate * years)));
}

/* 0 unless the whole text is a number. */
static inline int64_t count_from(const char *text) {
    char *end = NULL;
    const int64_t count = strtoll(text, &end, 10);
    return *end ? 0 : count;
}

#endif
