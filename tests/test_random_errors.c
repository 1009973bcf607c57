/* Every invalid parameter gives an error that names it: a scalar at the call, and an array at the read. */
#include "support_random.h"

/* A valid draw, and the values that spoil one of its parameters. */
static const struct spoiled {
    scalar_draw draw;
    int position, count;
    double values[5];
} cases[] = {
#define BAD(position, ...) \
    position, COUNT_OF(((double[]){__VA_ARGS__})), { __VA_ARGS__ }
    {{KN_UNIFORM, KN_FLOAT32, {0, 1}}, BAD(0, NAN, -INFINITY, -1e39)},
    {{KN_UNIFORM, KN_FLOAT64, {-1e308, 1}}, BAD(1, NAN, INFINITY, -1.5e308, 1e308)},
    {{KN_UNIFORM, KN_FLOAT16, {0, 1}}, BAD(1, 1e5)},
    {{KN_NORMAL, KN_FLOAT32, {0, 1}}, BAD(0, NAN, INFINITY, 1e39)},
    {{KN_NORMAL, KN_FLOAT32, {0, 1}}, BAD(1, NAN, INFINITY, -1)},
    {{KN_LOGNORMAL, KN_FLOAT64, {0, 1}}, BAD(0, NAN, INFINITY)},
    {{KN_LOGNORMAL, KN_FLOAT64, {0, 1}}, BAD(1, NAN, INFINITY, -1)},
    {{KN_EXPONENTIAL, KN_FLOAT32, {1}}, BAD(0, NAN, INFINITY, -1)},
    {{KN_CAUCHY, KN_FLOAT32, {0, 1}}, BAD(0, NAN, -INFINITY)},
    {{KN_CAUCHY, KN_FLOAT32, {0, 1}}, BAD(1, NAN, INFINITY, -1)},
    {{KN_GAMMA, KN_FLOAT32, {2, 1}}, BAD(0, NAN, INFINITY, -1)},
    {{KN_GAMMA, KN_FLOAT32, {2, 1}}, BAD(1, NAN, INFINITY, -1)},
    {{KN_BETA, KN_FLOAT32, {2, 2}}, BAD(0, NAN, INFINITY, -1, 0, 1e-60)},
    {{KN_BETA, KN_FLOAT32, {2, 2}}, BAD(1, NAN, INFINITY, -1, 0)},
    {{KN_TRUNCATED_NORMAL, KN_FLOAT64, {0, 1, 0, 1}}, BAD(0, NAN, INFINITY, 1, 2)},
    {{KN_TRUNCATED_NORMAL, KN_FLOAT64, {0, 1, 0, 1}}, BAD(1, NAN, -INFINITY, 0)},
    {{KN_TRUNCATED_NORMAL, KN_FLOAT64, {0, 1, 0, 1}}, BAD(2, NAN, INFINITY)},
    {{KN_TRUNCATED_NORMAL, KN_FLOAT64, {0, 1, 0, 1}}, BAD(3, NAN, INFINITY, -1, 0)},
    {{KN_INTEGERS, KN_INT8, {0, 10}}, BAD(0, 10, 11, -129)},
    {{KN_INTEGERS, KN_INT8, {0, 10}}, BAD(1, 0, 129)},
    {{KN_INTEGERS_INCLUSIVE, KN_UINT8, {0, 10}}, BAD(0, 11, -1)},
    {{KN_INTEGERS_INCLUSIVE, KN_BOOL, {0, 1}}, BAD(1, -1, 2)},
    {{KN_BERNOULLI, KN_BOOL, {0.5}}, BAD(0, NAN, -0.1, 1.1)},
    {{KN_POISSON, KN_INT16, {3}}, BAD(0, NAN, INFINITY, -1, 32000)},
    {{KN_BINOMIAL, KN_INT32, {10, 0.5}}, BAD(0, NAN, INFINITY, -1, 2.5, 3e9)},
    {{KN_BINOMIAL, KN_INT32, {10, 0.5}}, BAD(1, NAN, -0.1, 1.1)},
    {{KN_CHISQUARE, KN_FLOAT64, {2}}, BAD(0, NAN, INFINITY, 0)},
    {{KN_NONCENTRAL_CHISQUARE, KN_FLOAT32, {2, 1}}, BAD(0, NAN, INFINITY, 0)},
    {{KN_NONCENTRAL_CHISQUARE, KN_FLOAT32, {2, 1}}, BAD(1, NAN, INFINITY, -1)},
    {{KN_FISHER_F, KN_FLOAT64, {2, 3}}, BAD(0, NAN, INFINITY, 0)},
    {{KN_FISHER_F, KN_FLOAT64, {2, 3}}, BAD(1, NAN, INFINITY, 0)},
    {{KN_NONCENTRAL_F, KN_FLOAT32, {2, 3, 1}}, BAD(0, NAN, INFINITY, 0)},
    {{KN_NONCENTRAL_F, KN_FLOAT32, {2, 3, 1}}, BAD(1, NAN, INFINITY, 0)},
    {{KN_NONCENTRAL_F, KN_FLOAT32, {2, 3, 1}}, BAD(2, NAN, INFINITY, -1)},
    {{KN_STANDARD_T, KN_FLOAT64, {2}}, BAD(0, NAN, INFINITY, 0)},
    {{KN_LAPLACE, KN_FLOAT32, {0, 1}}, BAD(0, NAN, INFINITY)},
    {{KN_LAPLACE, KN_FLOAT32, {0, 1}}, BAD(1, NAN, INFINITY, -1)},
    {{KN_LOGISTIC, KN_FLOAT64, {0, 1}}, BAD(0, NAN, INFINITY)},
    {{KN_LOGISTIC, KN_FLOAT64, {0, 1}}, BAD(1, NAN, INFINITY, -1)},
    {{KN_GUMBEL, KN_FLOAT32, {0, 1}}, BAD(0, NAN, INFINITY)},
    {{KN_GUMBEL, KN_FLOAT32, {0, 1}}, BAD(1, NAN, INFINITY, -1)},
    {{KN_PARETO, KN_FLOAT64, {2}}, BAD(0, NAN, INFINITY, 0)},
    {{KN_POWER_FUNCTION, KN_FLOAT32, {2}}, BAD(0, NAN, INFINITY, 0)},
    {{KN_RAYLEIGH, KN_FLOAT64, {1}}, BAD(0, NAN, INFINITY, -1)},
    {{KN_WEIBULL, KN_FLOAT32, {2}}, BAD(0, NAN, INFINITY, -1)},
    {{KN_TRIANGULAR, KN_FLOAT64, {1, 1, 2}}, BAD(0, NAN, 1.5)},
    {{KN_TRIANGULAR, KN_FLOAT64, {1, 1, 2}}, BAD(1, NAN, 0, 3)},
    {{KN_TRIANGULAR, KN_FLOAT64, {1, 1, 2}}, BAD(2, INFINITY, 1)},
    {{KN_WALD, KN_FLOAT32, {1, 1}}, BAD(0, NAN, INFINITY, 0)},
    {{KN_WALD, KN_FLOAT32, {1, 1}}, BAD(1, NAN, INFINITY, 0)},
    {{KN_VONMISES, KN_FLOAT64, {0, 1}}, BAD(0, NAN, INFINITY)},
    {{KN_VONMISES, KN_FLOAT64, {0, 1}}, BAD(1, NAN, INFINITY, -1)},
    {{KN_GEOMETRIC, KN_INT64, {0.5}}, BAD(0, NAN, 0, 1.1)},
    {{KN_NEGATIVE_BINOMIAL, KN_INT64, {2, 0.5}}, BAD(0, NAN, 0, 1e17)},
    {{KN_NEGATIVE_BINOMIAL, KN_INT64, {2, 0.5}}, BAD(1, NAN, 0, 1.1, 1e-20)},
    {{KN_HYPERGEOMETRIC, KN_INT64, {3, 4, 2}}, BAD(0, NAN, -1, 2.5, 1e9)},
    {{KN_HYPERGEOMETRIC, KN_INT64, {3, 4, 2}}, BAD(1, NAN, -1, 2.5, 1e9)},
    {{KN_HYPERGEOMETRIC, KN_INT64, {3, 4, 2}}, BAD(2, NAN, -1, 2.5, 8)},
    {{KN_LOGSERIES, KN_INT64, {0.5}}, BAD(0, NAN, -0.1, 1)},
    {{KN_ZIPF, KN_INT64, {2}}, BAD(0, NAN, 1)},
};

static bool has_word(const char *message, const char *word) {
    return strstr(scratch_text("%s ", message), scratch_text(" %s ", word)) != NULL;
}

static kn_array *spoiled_draw(const struct spoiled *c, double value, bool as_array) {
    scalar_draw d = c->draw;
    const double good = d.parameters[c->position];
    d.parameters[c->position] = value;
    describe_case("%s, with parameter %d at %g", name_of(c->draw), c->position, value);
    kn_distribution distribution = distribution_of(d);
    kn_array **parameter = &distribution.parameters[c->position];
    if (as_array) *parameter = VECTOR(kn_array_dtype(*parameter), good, value, good);
    return kn_random(s, NULL, d.dtype, KN_INTS(3), &distribution, KEY);
}

static void assert_names_parameter(const struct spoiled *c, const char *message) {
    if (!has_word(message, kn_distribution_parameter(c->draw.kind, c->position)))
        fail_because("the message names no parameter: %s", message);
}

TEST(a_bad_scalar_fails_the_call) {
    for (const struct spoiled *c = cases; c < cases + COUNT_OF(cases); c++) {
        assert_ok(kn_array_status(spoiled_draw(c, c->draw.parameters[c->position], false)));
        for (int i = 0; i < c->count; i++) {
            kn_array *x = spoiled_draw(c, c->values[i], false);
            if (kn_array_status(x) != KN_ERROR_VALUE) fail_because("the status is %d", kn_array_status(x));
            assert_names_parameter(c, kn_array_message(x));
        }
    }
}

/* Each case is a kernel, so where compiling is slow only some are tried. */
TEST(a_bad_element_fails_the_read) {
    const int tried = case_count(4, 4, 1);
    for (const struct spoiled *c = cases; c < cases + COUNT_OF(cases); c++) {
        if ((c - cases + 2) % 4 >= tried ||
            (tried < 4 && c->draw.kind > KN_DISCRETE && c->draw.kind < KN_HYPERGEOMETRIC))
            continue;
        for (int i = 0; i < c->count; i++) {
            assert_fails(spoiled_draw(c, c->values[i], true), KN_ERROR_VALUE, "");
            assert_names_parameter(c, kn_last_error());
        }
        assert_non_null(bytes_of(spoiled_draw(c, c->draw.parameters[c->position], true)));
    }
}

TEST(the_cases_cover_every_parameter) {
    for (kn_distribution_kind kind = KN_BITS; kn_distribution_name(kind); kind++)
        for (int position = 0; kind != KN_DISCRETE && kn_distribution_parameter(kind, position); position++) {
            bool is_covered = false;
            for (int i = 0; i < COUNT_OF(cases); i++)
                is_covered |= cases[i].draw.kind == kind && cases[i].position == position;
            if (!is_covered)
                fail_because("%s has no case for parameter %d", kn_distribution_name(kind), position);
        }
}

TEST(bad_weights) {
    kn_array *bad[] = {VECTOR(KN_FLOAT32, 0, 0),
                       VECTOR(KN_FLOAT32, 1, -1),
                       VECTOR(KN_FLOAT32, 1, NAN),
                       VECTOR(KN_FLOAT64, 1, INFINITY),
                       counting(KN_FLOAT32, KN_INTS(1, 2)),
                       counting(KN_FLOAT32, KN_INTS(0)),
                       kn_float(s, 1)};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        describe_case("weights %d", i);
        assert_fails(DRAW(KN_INT64, 3, KN_DISCRETE, bad[i]), KN_ERROR_VALUE, "weights");
        assert_fails(kn_choice(s, NULL, 2, 1, bad[i], KEY), KN_ERROR_VALUE, "weights");
    }
    assert_fails(DRAW(KN_INT8, 3, KN_DISCRETE, counting(KN_FLOAT64, KN_INTS(129))), KN_ERROR_VALUE,
                 "129 weights");
}

TEST(bad_requests) {
    kn_array *one = kn_int(s, 1);
    assert_fails(DRAW(KN_FLOAT32, 3, KN_BETA, one), KN_ERROR_VALUE, "beta: b is required");
    assert_fails(DRAW(KN_FLOAT32, 3, KN_EXPONENTIAL, one, one), KN_ERROR_VALUE, "no parameter number 2");
    assert_fails(DRAW(KN_INT32, 3, KN_NORMAL), KN_ERROR_TYPE, "normal: it cannot be drawn as int32");
    assert_fails(DRAW(KN_FLOAT32, 3, KN_NORMAL, kn_complex(s, 0, 1)), KN_ERROR_TYPE, "loc must be real");
    assert_fails(DRAW(KN_INT32, 3, KN_INTEGERS, one, kn_float(s, 5)), KN_ERROR_TYPE, "high must be integers");
    assert_fails(DRAW(KN_FLOAT32, 3, KN_NORMAL, one, VECTOR(KN_FLOAT32, 1, 2)), KN_ERROR_VALUE,
                 "scale has shape (2,)");
    assert_fails(DRAW(KN_FLOAT32, -1, KN_NORMAL), KN_ERROR_VALUE, "-1");
    assert_fails(DRAW(KN_FLOAT32, 3, KN_ZIPF + 1), KN_ERROR_VALUE, "not a kind of distribution");
    assert_fails(kn_random(s, NULL, KN_FLOAT32, KN_INTS(3), NULL, KEY), KN_ERROR_VALUE,
                 "distribution is NULL");
    assert_fails(kn_permutation(s, NULL, -1, KEY), KN_ERROR_VALUE, "n is -1");
    assert_fails(kn_choice(s, NULL, 3, 4, NULL, KEY), KN_ERROR_VALUE, "count is 4");
    assert_fails(kn_choice(s, NULL, 3, 1, VECTOR(KN_FLOAT64, 1, 1), KEY), KN_ERROR_VALUE, "n is 3");
    assert_fails(kn_choice(s, NULL, 3, 2, VECTOR(KN_FLOAT64, 0, 1, 0), KEY), KN_ERROR_VALUE,
                 "only 1 weights");
}
