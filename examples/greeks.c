/* Prices a European call by Monte Carlo, with its derivatives in all five of its parameters. No path is
 * stored, so any number of them fits in memory.
 *
 *     greeks [paths]
 */
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIGURES = 6 };

int main(int argc, char **argv) {
    char *end = "";
    const int64_t paths = argc > 1 ? strtoll(argv[1], &end, 10) : 1 << 24;
    if (argc > 2 || *end || paths < 1) {
        fputs("usage: greeks [paths], with at least 1 path\n", stderr);
        return EXIT_FAILURE;
    }

    kn_scope *s = kn_scope_new();
    kn_array *spot = kn_float(s, 100), *strike = kn_float(s, 105), *rate = kn_float(s, 0.05),
             *volatility = kn_float(s, 0.2), *years = kn_float(s, 1.5);
    kn_array *z =
        kn_random(s, NULL, KN_FLOAT32, KN_INTS(paths), KN_DISTRIBUTION(KN_NORMAL), kn_key_from_seed(1));

    kn_array *figures[FIGURES];
    figures[0] = KN_FORMULA_GRAD(s, figures + 1, "spot, strike, rate, volatility, years",
                                 "drift = (rate - volatility ** 2 / 2) * years\n"
                                 "last = spot * exp(drift + volatility * sqrt(years) * z)\n"
                                 "exp(-rate * years) * mean(maximum(last - strike, 0))",
                                 spot, strike, rate, volatility, years, z);
    figures[FIGURES - 1] = kn_negative(s, figures[FIGURES - 1]); /* as time passes, fewer years are left */

    /* Evaluated together, they share one pass over the paths. */
    const char *names[FIGURES] = {"price", "delta", "dual_delta", "rho", "vega", "theta"};
    kn_status status = kn_eval(FIGURES, figures);
    for (int i = 0; i < FIGURES && status == KN_OK; i++) {
        double value = 0;
        if ((status = kn_item_f64(figures[i], &value)) == KN_OK) printf("%-10s %9.5f\n", names[i], value);
    }
    kn_stats stats = {.size = sizeof stats};
    if (status == KN_OK) status = kn_device_stats(NULL, &stats);
    if (status == KN_OK) printf("memory     %9.3f MiB at most\n", (double)stats.peak_bytes / (1 << 20));
    else fprintf(stderr, "greeks: %s\n", kn_last_error());
    kn_scope_free(s);
    return status == KN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
