/* Prices an arithmetic Asian call option by Monte Carlo, on the default device.
 *
 *     asian_option [paths [steps]]
 */
#include <kiln/kiln.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double spot = 100, strike = 100, rate = 0.05, volatility = 0.2, years = 1;

/* One for each path. The paths-by-steps arrays are never stored: a step is drawn, summed and averaged in one
 * kernel. */
static kn_array *discounted_payoffs(kn_scope *s, int64_t paths, int64_t steps, kn_key key) {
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
static int64_t count_from(const char *text) {
    char *end = NULL;
    const int64_t count = strtoll(text, &end, 10);
    return *end ? 0 : count;
}

int main(int argc, char **argv) {
    const int64_t paths = argc > 1 ? count_from(argv[1]) : 1 << 20,
                  steps = argc > 2 ? count_from(argv[2]) : 252;
    if (argc > 3 || paths < 2 || steps < 1) {
        fputs("usage: asian_option [paths [steps]], with at least 2 paths and 1 step\n", stderr);
        return EXIT_FAILURE;
    }

    kn_scope *s = kn_scope_new();
    kn_array *payoffs = discounted_payoffs(s, paths, steps, kn_key_from_seed(1));
    kn_array *mean = kn_mean(s, payoffs, NULL), *variance = kn_var(s, payoffs, KN_REDUCE(.correction = 1));

    /* An error in any call above surfaces here. */
    double price = 0, payoff_variance = 0;
    kn_status status = kn_eval(KN_ARRAYS(payoffs, mean, variance));
    if (status == KN_OK) status = kn_item_f64(mean, &price);
    if (status == KN_OK) status = kn_item_f64(variance, &payoff_variance);
    if (status == KN_OK)
        printf("price %.5f, standard error %.5f\n", price, sqrt(payoff_variance / (double)paths));
    else fprintf(stderr, "asian_option: %s\n", kn_last_error());
    kn_scope_free(s);
    return status == KN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
