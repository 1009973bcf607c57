/* Gammas over a strip. Nine in ten are settled by their first try's squeeze, which vectorises; the others are
 * left NaN, for the whole sampler. Included once per precision, after kernels/samplers.h. */
static void OF_SAMPLE(gamma_strip)(SAMPLE *restrict out, const SAMPLE *shapes, const kn_philox_block *blocks,
                                   const elementary *logarithm) {
    SAMPLE centred[STRIP], inside[STRIP], logs[STRIP];
    EACH_LANE(i) {
        centred[i] = OF_SAMPLE(centred_of)(blocks[i]);
        inside[i] = SAMPLE_ABS(centred[i]) * (2 - SAMPLE_ABS(centred[i]));
    }
    logarithm->run(logarithm, logs, &(operand){inside, STRIP}, STRIP);
    EACH_LANE(i) {
        const SAMPLE size = (1 - SAMPLE_ABS(centred[i])) * OF_SAMPLE(normal_centre)(-logs[i]),
                     z = centred[i] < 0 ? size : -size;
        const SAMPLE d = shapes[i] - (SAMPLE)1 / 3, t = SAMPLE_RSQRT(d) * ((SAMPLE)1 / 3) * z;
        const bool is_settled = (shapes[i] >= 1) & (t > -1) & (logs[i] > -6) &
                                OF_SAMPLE(gamma_squeeze)(z, OF_SAMPLE(unit_of)(blocks[i], 1));
        out[i] = is_settled ? OF_SAMPLE(gamma_of)(d, t) : SAMPLE_NAN;
    }
}

/* Likewise, where the first try settles one gamma and the second try the other. */
static void OF_SAMPLE(beta_strip)(SAMPLE *restrict out, const SAMPLE *a, const SAMPLE *b,
                                  const kn_philox_block *blocks, const kn_philox_block *second_blocks,
                                  const elementary *logarithm) {
    SAMPLE y[STRIP];
    OF_SAMPLE(gamma_strip)(out, a, blocks, logarithm);
    OF_SAMPLE(gamma_strip)(y, b, second_blocks, logarithm);
    EACH_LANE(i) out[i] = out[i] / 2 / (out[i] / 2 + y[i] / 2);
}
