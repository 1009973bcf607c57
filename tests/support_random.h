/* Short ways to draw, for the tests of random arrays. */
#ifndef KILN_TESTS_SUPPORT_RANDOM_H
#define KILN_TESTS_SUPPORT_RANDOM_H

#include "support.h"

#define KEY kn_key_from_seed(2024)

/* A vector from KEY, on the default device: DRAW(KN_FLOAT32, 10, KN_GAMMA, kn_float(s, 2)). */
#define DRAW(dtype, count, ...) kn_random(s, NULL, dtype, KN_INTS(count), KN_DISTRIBUTION(__VA_ARGS__), KEY)

/* A distribution with weak parameters. */
typedef struct scalar_draw {
    kn_distribution_kind kind;
    kn_dtype dtype;
    double parameters[4];
} scalar_draw;

static inline const char *name_of(scalar_draw d) {
    return scratch_text("%s(%g, %g) in %s", kn_distribution_name(d.kind), d.parameters[0], d.parameters[1],
                        kn_dtype_name(d.dtype));
}

static inline kn_distribution distribution_of(scalar_draw d) {
    kn_distribution result = *KN_DISTRIBUTION(d.kind);
    const bool takes_integers = d.kind == KN_INTEGERS || d.kind == KN_INTEGERS_INCLUSIVE;
    for (int i = 0; kn_distribution_parameter(d.kind, i); i++)
        result.parameters[i] =
            takes_integers ? kn_int(s, (int64_t)d.parameters[i]) : kn_float(s, d.parameters[i]);
    return result;
}

static inline kn_array *drawn_on(kn_device *device, scalar_draw d, int ndim, const int64_t *shape,
                                 kn_key key) {
    const kn_distribution distribution = distribution_of(d);
    return kn_random(s, device, d.dtype, ndim, shape, &distribution, key);
}

static inline kn_device *the_cpu(void) {
    kn_device *cpu = NULL;
    assert_ok(kn_device_open("cpu", &cpu));
    return cpu;
}

#endif
