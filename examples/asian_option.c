/* Prices an arithmetic Asian call option by Monte Carlo, on the default device.
 *
 *     asian_option [paths [steps]]
 */
#include "asian_option.h"

#include <stdio.h>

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
