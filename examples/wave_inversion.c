/* A string has four sections, in each of which waves have another speed. This finds the speeds from one
 * picture of the string, taken some time after it was plucked, by descending the gradient of a simulation's
 * misfit. */
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 160, DESCENTS = 60 };

/* A step of the wave equation, with the ends held. */
static kn_status leapfrog(kn_scope *s, kn_array *const *in, kn_key key, kn_array **out, void *context) {
    (void)key, (void)context;
    kn_array *now = in[0], *past = in[1], *speed = in[2];
    out[0] = KN_FORMULA(s, "2 * now - past + speed ** 2 * pad(diff(now, 2), 1)", now, past, speed);
    out[1] = now;
    return KN_OK;
}

static kn_array *picture(kn_scope *s, kn_array *speeds) {
    kn_array *speed = KN_FORMULA(s, "repeat(speeds, 50)", speeds), *last[2];
    kn_array *plucked = KN_FORMULA(s, "exp(-((arange(200) - 100) / 16) ** 2)");
    kn_loop(s, leapfrog, STEPS, KN_ARRAYS(plucked, plucked, speed), 2, last, NULL);
    return last[0];
}

static kn_status misfit(kn_scope *s, kn_array *const *in, kn_key key, kn_array **out, void *observed) {
    (void)key;
    out[0] = kn_sum(s, kn_square(s, kn_subtract(s, picture(s, in[0]), observed)), NULL);
    return KN_OK;
}

/* A step downhill, with momentum. */
static kn_status descend(kn_scope *s, kn_array *const *in, kn_key key, kn_array **out, void *observed) {
    (void)key;
    kn_array *speeds = in[0], *last_move = in[1], *slope;
    const kn_status status = kn_grad(s, misfit, 1, &speeds, &slope, KN_CALLING(.context = observed));
    out[1] = KN_FORMULA(s, "0.7 * last_move - 0.004 * slope", last_move, slope);
    out[0] = kn_add(s, speeds, out[1]);
    return status;
}

int main(void) {
    kn_scope *s = kn_scope_new();
    kn_array *observed = picture(s, KN_FORMULA(s, "[0.45, 0.55, 0.5, 0.6]"));
    kn_array *guess = KN_FORMULA(s, "full(4, 0.5)"), *at_rest = KN_FORMULA(s, "zeros(4)"), *found[2];
    kn_loop(s, descend, DESCENTS, KN_ARRAYS(guess, at_rest), 2, found, KN_LOOP(.context = observed));

    /* An error in any call above surfaces here. */
    const kn_status status = kn_print(stdout, kn_round_decimals(s, found[0], 3), NULL);
    if (status != KN_OK) fprintf(stderr, "wave_inversion: %s\n", kn_last_error());
    kn_scope_free(s);
    return status == KN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
