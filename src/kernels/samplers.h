/* Rejection samplers of continuous distributions, for the CPU, CUDA and OpenCL. Each try takes one block. A
 * parameter that is out of range gives NaN at once; the graph reports it.
 *
 * Included once per precision, with SAMPLE as the type and OF_SAMPLE(name) appending that type's name. */
#define SAMPLE_ABS(x) KN_MATHS(fabs, (SAMPLE)(x))
#define SAMPLE_EXP(x) KN_MATHS(exp, (SAMPLE)(x))
#define SAMPLE_LOG1P(x) KN_MATHS(log1p, (SAMPLE)(x))
#define SAMPLE_SQRT(x) KN_MATHS(sqrt, (SAMPLE)(x))
#define SAMPLE_LOG(x) OF_SAMPLE(rough_log)(x)
#define SAMPLE_RSQRT(x) OF_SAMPLE(rough_rsqrt)(x)
#define SAMPLE_NAN ((SAMPLE)KN_FLOAT_FROM_BITS(0x7fc00000u))

/* In (0, 1], from one half of a block: from all of it for a double, and from its first word for a float. */
KN_FUNCTION SAMPLE OF_SAMPLE(unit_of)(kn_philox_block block, int which) {
    if (sizeof(SAMPLE) == 4) return ((SAMPLE)kn_philox_word(block, 2 * which) + 0.5f) * 0x1p-32f;
    return ((SAMPLE)kn_philox_pair(block, which) + 0.5f) * 0x1p-64f;
}

/* In [-1, 1] and never 0, from the first half. */
KN_FUNCTION SAMPLE OF_SAMPLE(centred_of)(kn_philox_block block) {
    if (sizeof(SAMPLE) == 4) return ((SAMPLE)(int32_t)block.words[0] + 0.5f) * 0x1p-31f;
    return ((SAMPLE)(int64_t)kn_philox_pair(block, 0) + 0.5f) * 0x1p-63f;
}

KN_FUNCTION SAMPLE OF_SAMPLE(normal_of)(kn_philox_block block) {
    const SAMPLE centred = OF_SAMPLE(centred_of)(block), tails = SAMPLE_ABS(centred);
    const SAMPLE w = -SAMPLE_LOG(tails * (2 - tails));
    const SAMPLE size = (1 - tails) * OF_SAMPLE(normal_ratio)(w, OF_SAMPLE(normal_centre)(w));
    return centred < 0 ? size : -size;
}

/* log(1 + t) - t + t^2 / 2 - t^3 / 3, which as written cancels for small t. */
KN_FUNCTION SAMPLE OF_SAMPLE(log_remainder)(SAMPLE t) {
    const SAMPLE one = 1;
    if (SAMPLE_ABS(t) > (sizeof(SAMPLE) == 4 ? one / 8 : one / 128))
        return SAMPLE_LOG(1 + t) - t * (1 - t * (one / 2 - t * (one / 3)));
    return -(t * t) * (t * t) *
           (one / 4 - t * (one / 5 - t * (one / 6 - t * (one / 7 - t * (one / 8 - t * (one / 9))))));
}

KN_INLINED int OF_SAMPLE(gamma_squeeze)(SAMPLE z, SAMPLE u) {
    return u < 1 - (SAMPLE)0.0331f * (z * z) * (z * z);
}

/* d (1 + t)^3, without losing a small t. */
KN_INLINED SAMPLE OF_SAMPLE(gamma_of)(SAMPLE d, SAMPLE t) {
    return t > (SAMPLE)-0.125f ? d + d * (t * (3 + t * (3 + t))) : d * (1 + t) * (1 + t) * (1 + t);
}

/* Marsaglia and Tsang's method, for a shape of at least 1. */
KN_FUNCTION SAMPLE OF_SAMPLE(gamma_from_one)(draw_source *source, SAMPLE shape) {
    const SAMPLE d = shape - (SAMPLE)1 / 3, c = SAMPLE_RSQRT(d) * ((SAMPLE)1 / 3);
    for (;; draw_again(source)) {
        const SAMPLE z = OF_SAMPLE(normal_of)(source->block), t = c * z,
                     u = OF_SAMPLE(unit_of)(source->block, 1);
        if (t <= -1) continue;
        if (OF_SAMPLE(gamma_squeeze)(z, u) || SAMPLE_LOG(u) < d * (3 * OF_SAMPLE(log_remainder)(t)))
            return OF_SAMPLE(gamma_of)(d, t);
    }
}

/* Below 1, a gamma is one of shape + 1 times u^(1 / shape). This gives log(u), or 0 for other shapes. */
KN_FUNCTION SAMPLE OF_SAMPLE(gamma_boost)(draw_source *source, SAMPLE shape) {
    if (shape >= 1) return 0;
    draw_again(source);
    const SAMPLE centred = OF_SAMPLE(centred_of)(source->block);
    /* A tiny shape magnifies the last bits of a u near 1, so that half is drawn as its distance from 1. */
    return centred < 0 ? SAMPLE_LOG1P(centred / 2) : SAMPLE_LOG(centred / 2);
}

KN_FUNCTION SAMPLE OF_SAMPLE(sample_gamma)(draw_source source, SAMPLE shape, SAMPLE unused) {
    (void)unused;
    if (!(shape > 0) || !IS_FINITE(shape)) return shape == 0 ? 0 : SAMPLE_NAN;
    const SAMPLE base = OF_SAMPLE(gamma_from_one)(&source, shape < 1 ? shape + 1 : shape);
    return shape < 1 ? base * SAMPLE_EXP(OF_SAMPLE(gamma_boost)(&source, shape) / shape) : base;
}

/* x / (x + y) of two gammas. For small shapes both underflow, so their boosts meet as logarithms. */
KN_FUNCTION SAMPLE OF_SAMPLE(sample_beta)(draw_source source, SAMPLE a, SAMPLE b) {
    if (!(a > 0 && b > 0) || !IS_FINITE(a) || !IS_FINITE(b)) return SAMPLE_NAN;
    SAMPLE x = OF_SAMPLE(gamma_from_one)(&source, a < 1 ? a + 1 : a) / 2;
    draw_again(&source);
    SAMPLE y = OF_SAMPLE(gamma_from_one)(&source, b < 1 ? b + 1 : b) / 2;
    const SAMPLE least = a < b ? a : b;
    if (least < 1) {
        const SAMPLE for_x = OF_SAMPLE(gamma_boost)(&source, a) * (least / a);
        const SAMPLE lead = (for_x - OF_SAMPLE(gamma_boost)(&source, b) * (least / b)) / least;
        if (lead < 0) x *= SAMPLE_EXP(lead);
        else y *= SAMPLE_EXP(-lead);
    }
    return x / (x + y);
}

/* A standard normal above `near`, after C. Robert. Its density is highest at `peak`, which is 0 or `near`.
 * The upper bound, `reach`, and the result are measured from there, so that nothing cancels far out in a
 * tail. The proposal is a normal for a wide interval around 0, a uniform where the density changes little,
 * and otherwise an exponential. */
KN_FUNCTION SAMPLE OF_SAMPLE(sample_truncated_normal)(draw_source source, SAMPLE near, SAMPLE reach) {
    if (near != near || !(reach >= 0)) return SAMPLE_NAN;
    if (near > 0 && IS_INFINITE(near)) return 0;
    const SAMPLE peak = near > 0 ? near : 0, start = near > 0 ? 0 : near, width = reach - start;
    const SAMPLE excess = 2 / (peak + SAMPLE_SQRT(peak * peak + 4)), rate = peak + excess;
    for (;; draw_again(&source)) {
        SAMPLE z, log_chance = 0;
        if (near < 0 && width > 2) {
            z = OF_SAMPLE(normal_of)(source.block);
        } else if (near < 0 || width * rate < 1) {
            z = start + width * OF_SAMPLE(unit_of)(source.block, 0);
            log_chance = -z * (peak + z / 2);
        } else {
            z = -SAMPLE_LOG(OF_SAMPLE(unit_of)(source.block, 0)) / rate;
            log_chance = -(z - excess) * (z - excess) / 2;
        }
        if (z >= start && z <= reach && SAMPLE_LOG(OF_SAMPLE(unit_of)(source.block, 1)) <= log_chance)
            return z;
    }
}
