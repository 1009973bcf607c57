/* The dense workloads that Kiln is measured by, on float32. */
#include "support_workloads.h"

kn_array *axpby(kn_array *x, kn_array *y) { return KN_FORMULA(s, "2.0 * x + 3.0 * y + 1.0", x, y); }

static kn_array *normal_cdf(kn_array *d) {
    return KN_FORMULA(s,
                      "k = 1.0 / (1.0 + 0.2316419 * abs(d));"
                      "poly = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + "
                      "k * 1.330274429))));"
                      "tail = 0.3989422804 * exp(-0.5 * d * d) * poly;"
                      "where(d > 0, 1.0 - tail, tail)",
                      d);
}

void black_scholes(kn_array *spot, kn_array *strike, kn_array *years, kn_array *prices[2]) {
    kn_array *vol = KN_FORMULA(s, "0.3 * sqrt(years)", years);
    kn_array *d1 = KN_FORMULA(s, "(log(spot / strike) + 0.065 * years) / vol", spot, strike, years, vol);
    kn_array *discounted = KN_FORMULA(s, "strike * exp(-0.02 * years)", strike, years);
    kn_array *p1 = normal_cdf(d1), *p2 = normal_cdf(kn_subtract(s, d1, vol));
    prices[0] = KN_FORMULA(s, "spot * p1 - discounted * p2", spot, p1, discounted, p2);
    prices[1] = kn_add(s, kn_subtract(s, prices[0], spot), discounted);
}

kn_array *softmax(kn_array *x) {
    return KN_FORMULA(s, "e = exp(x - max(x, axis=1, keepdims=true)); e / sum(e, axis=1, keepdims=true)", x);
}

kn_array *layer_norm(kn_array *x, kn_array *gain, kn_array *bias) {
    return KN_FORMULA(s,
                      "centred = x - mean(x, axis=1, keepdims=true);"
                      "centred / sqrt(mean(centred * centred, axis=1, keepdims=true) + 1e-5) * gain + bias",
                      x, gain, bias);
}

kn_array *stencil(kn_array *u) {
    return KN_FORMULA(s, "0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])", u);
}

kn_array *nearest_centre(kn_array *points, kn_array *centres) {
    return KN_FORMULA(s, "d = points[:, None, :] - centres[None, :, :]; argmin(sum(d * d, axis=2), axis=1)",
                      points, centres);
}

kn_array *nbody(kn_array *p) {
    return KN_FORMULA(s,
                      "d = p[None, :, :] - p[:, None, :];"
                      "r2 = sum(d * d, axis=2, keepdims=true) + 0.01;"
                      "sum(d / (r2 * sqrt(r2)), axis=1)",
                      p);
}
