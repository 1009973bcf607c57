/* Random calls in formulas are the C calls, with the splits of one key. */
#include "support_random.h"

/* Formulas build the same graph on any device, so these stay on the CPU, which compiles nothing. */
static kn_array *with_key(const char *text, kn_key key) {
    describe_case("%s", text);
    return kn_formula(s, text, 0, NULL, NULL, KN_FORMULA_OPTIONS(.device = the_cpu(), .key = &key));
}
static kn_array *formula(const char *text) { return with_key(text, KEY); }

#define CALL(number, dtype, count, ...) \
    kn_random(s, the_cpu(), dtype, KN_INTS(count), KN_DISTRIBUTION(__VA_ARGS__), kn_key_split(KEY, number))

TEST(every_distribution_takes_its_parameters_by_position_and_by_name) {
    for (kn_distribution_kind kind = KN_BITS; kn_distribution_name(kind); kind++) {
        const char *const usual[] = {"1", "3", "2", "0.5"}, *const ascending[] = {"2", "3", "4", "5"};
        const char *by_position = "", *by_name = "";
        kn_distribution distribution = *KN_DISTRIBUTION(kind);
        for (int i = 0; kn_distribution_parameter(kind, i); i++) {
            const char *name = kn_distribution_parameter(kind, i);
            const char *text = kind == KN_DISCRETE ? "[1, 2, 3]"
                               : strcmp(name, "p") == 0
                                   ? "0.25"
                                   : (kind > KN_DISCRETE ? ascending : usual)[i % COUNT_OF(usual)];
            distribution.parameters[i] = formula(text);
            by_position = scratch_text("%s%s, ", by_position, text);
            by_name = scratch_text(", %s=%s%s", name, text, by_name);
        }
        kn_array *expected =
            kn_random(s, the_cpu(), KN_DEFAULT_DTYPE, KN_INTS(4, 5), &distribution, kn_key_split(KEY, 0));
        assert_same(formula(scratch_text("%s(%s(4, 5))", kn_distribution_name(kind), by_position)), expected);
        assert_same(formula(scratch_text("%s(size=[4, 5]%s)", kn_distribution_name(kind), by_name)),
                    expected);
    }
}

TEST(numpys_short_forms) {
    assert_same(formula("random(5, float16)"), CALL(0, KN_FLOAT16, 5, KN_UNIFORM));
    assert_same(formula("standard_normal(5)"), CALL(0, KN_FLOAT64, 5, KN_NORMAL));
    assert_same(formula("standard_exponential(5)"), CALL(0, KN_FLOAT64, 5, KN_EXPONENTIAL));
    assert_same(formula("standard_cauchy(5)"), CALL(0, KN_FLOAT64, 5, KN_CAUCHY));
    assert_same(formula("integers(3, size=50, dtype=int8, endpoint=True)"),
                CALL(0, KN_INT8, 50, KN_INTEGERS, kn_int(s, 0), kn_int(s, 4)));
    assert_no_dimensions(formula("normal()"));
}

TEST(calls_take_keys_in_the_order_of_the_text) {
    kn_array *first = CALL(0, KN_FLOAT64, 5, KN_UNIFORM), *second = CALL(1, KN_FLOAT64, 5, KN_UNIFORM);
    assert_same(formula("random(5) - abs(random(5))"), kn_subtract(s, first, second));
    assert_same(formula("unused = gamma(2); random(5)"), second);
    assert_same(formula("normal(random(5))"), CALL(0, KN_FLOAT64, 5, KN_NORMAL, second));
    assert_values(formula("r = random(3); r - r"), 0, 0, 0);
    assert_same(with_key("random(3)", kn_key_skip(KEY, 2)), formula("random(5)[2:]"));
}

TEST(permutations_choices_and_sobol_points) {
    const kn_key key = kn_key_split(KEY, 0);
    assert_same(formula("permutation(9)"), kn_permutation(s, the_cpu(), 9, key));
    assert_same(formula("permutation(arange(18).reshape(2, 9), axis=-1)[1]"), formula("permutation(9) + 9"));
    assert_same(formula("choice(9, 4, replace=False)"), kn_choice(s, the_cpu(), 9, 4, NULL, key));
    assert_same(formula("choice([10, 11, 12], (4, 2))"), formula("integers(10, 13, (4, 2))"));
    assert_same(formula("choice(3, 20, p=[1, 0, 3])"), formula("discrete([1, 0, 3], 20)"));
    assert_values(formula("sort(choice([5, 6, 7], 2, False, [1, 0, 3]))"), 5, 7);
    assert_no_dimensions(formula("choice([5, 6], replace=False)"));
    assert_same(formula("sobol(8, 3, float32, normal=True)"),
                kn_sobol(s, the_cpu(), KN_FLOAT32, 8, 3, key, KN_SOBOL(.normal = true)));
}

TEST(a_draw_without_a_key_is_refused) {
    assert_fails(KN_FORMULA(s, "1 + normal(size=3)"), KN_ERROR_VALUE, "column 5: normal: a draw needs a key");
    assert_fails(KN_FORMULA(s, "permutation(3)"), KN_ERROR_VALUE, "needs a key");
    assert_shape(KN_FORMULA(s, "sobol(4, 2, scramble=False)"), 4, 2);
}

TEST(mistakes_are_named) {
    assert_fails(formula("beta(1)"), KN_ERROR_VALUE, "beta: b is required");
    assert_fails(formula("normal(scale=-1)"), KN_ERROR_VALUE, "normal: scale must");
    assert_fails(formula("normal(sigma=1)"), KN_ERROR_VALUE, "no parameter 'sigma'");
    assert_fails(formula("random(2.5)"), KN_ERROR_TYPE, "size must be");
    assert_fails(formula("choice(0)"), KN_ERROR_VALUE, "nothing to choose");
    assert_fails(formula("choice(3, p=[1, 1])"), KN_ERROR_VALUE, "p has 2 weights");
    assert_fails(formula("choice(3, 4, False)"), KN_ERROR_VALUE, "count is 4");
    assert_fails(formula("permutation([1, 2], axis=1)"), KN_ERROR_VALUE, "axis 1");
    assert_fails(formula("permutation(2.5)"), KN_ERROR_VALUE, "axis 0");
}
