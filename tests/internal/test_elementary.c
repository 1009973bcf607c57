/* The CPU's elementary functions, on every instruction set that this CPU has: accuracy, special values, and
 * that a result depends on nothing but its operands. */
#include "backends/cpu/elementary.h"
#include "base/util.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { COUNT = 32 * STRIP, ROUNDS = 40, ULP_BOUND = 4 };

typedef struct reference {
    const char *name;
    long double (*unary)(long double);
    long double (*binary)(long double, long double);
} reference;

static const reference references[] = {
    {"acos", acosl, NULL},   {"acosh", acoshl, NULL}, {"asin", asinl, NULL},   {"asinh", asinhl, NULL},
    {"atan", atanl, NULL},   {"atan2", NULL, atan2l}, {"atanh", atanhl, NULL}, {"cos", cosl, NULL},
    {"cosh", coshl, NULL},   {"erf", erfl, NULL},     {"erfc", erfcl, NULL},   {"exp", expl, NULL},
    {"expm1", expm1l, NULL}, {"hypot", NULL, hypotl}, {"log", logl, NULL},     {"log10", log10l, NULL},
    {"log1p", log1pl, NULL}, {"log2", log2l, NULL},   {"pow", NULL, powl},     {"sin", sinl, NULL},
    {"sinh", sinhl, NULL},   {"tan", tanl, NULL},     {"tanh", tanhl, NULL},
};

/* Each is also used negated. */
static const double special_values[] = {
    0,
    0.5,
    1,
    2,
    3,
    INFINITY,
    NAN,
    M_PI_2,
    M_PI,
    0x1p20,
    0x1p24,
    0x1p53,
    1e30,
    FLT_TRUE_MIN,
    FLT_MIN,
    FLT_MAX,
    DBL_TRUE_MIN,
    DBL_MIN,
    DBL_MAX,
    88.72,
    88.73,
    89.4,
    100,
    103.9,
    104,
    709.7,
    710.4,
    740,
    746, /* where exp and cosh leave the range */
};
enum { SPECIALS = 2 * LENGTH(special_values) };

typedef struct instruction_set {
    const char *name;
    elementary (*find)(const char *name, kn_dtype dtype);
} instruction_set;

static instruction_set sets[3] = {{"baseline", elementary_find_baseline}};
static int set_count = 1;

static void detect_instruction_sets(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
    sets[set_count++] = (instruction_set){"avx2", elementary_find_avx2};
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl"))
        sets[set_count++] = (instruction_set){"avx512", elementary_find_avx512};
#endif
}

/* One function of one type, with room for its operands. */
typedef struct trial {
    const reference *function;
    kn_dtype dtype;
    union column {
        float f32[COUNT];
        double f64[COUNT];
    } a, b, out;
} trial;

static double get(const trial *t, const union column *column, int i) {
    return t->dtype == KN_FLOAT32 ? column->f32[i] : column->f64[i];
}

static void put(const trial *t, union column *column, int i, double x) {
    if (t->dtype == KN_FLOAT32) column->f32[i] = (float)x;
    else column->f64[i] = x;
}

static void run(trial *t, int set, size_t count, size_t a_step, size_t b_step) {
    elementary loop = sets[set].find(t->function->name, t->dtype);
    assert_non_null(loop.run);
    loop.run(&loop, &t->out, (operand[]){{&t->a, a_step}, {&t->b, b_step}}, count);
}

static void for_each_function(void (*check)(trial *)) {
    static trial t;
    for (int i = 0; i < LENGTH(references); i++)
        for (t.dtype = KN_FLOAT32; t.dtype <= KN_FLOAT64; t.dtype++) {
            t.function = &references[i];
            check(&t);
        }
}

static double uniform(double low, double high) {
    return low + (high - low) * (drand48() + 0x1p-48 * drand48());
}
static double special_value(int i) { return i % 2 ? -special_values[i / 2] : special_values[i / 2]; }

static double random_operand(kn_dtype dtype) {
    double sign = lrand48() % 2 ? -1 : 1;
    bool single = dtype == KN_FLOAT32;
    switch (lrand48() % 8) {
    case 0: return sign * exp2(single ? uniform(-150, 128) : uniform(-1075, 1024));
    case 1: return sign * exp2(uniform(-25, 25));
    case 2: return sign * (1 + uniform(-1, 1) * exp2(uniform(single ? -24 : -53, 0)));
    case 3: return sign * M_PI_2 * floor(exp2(uniform(0, 22)));
    case 4: return sign * uniform(0, single ? 110 : 750);
    case 5: return sign * uniform(0, 30);
    case 6: return sign * uniform(0, 2);
    default: return lrand48() % 4 ? sign * uniform(0, 6) : special_value((int)(lrand48() % SPECIALS));
    }
}

static void fill_at_random(trial *t) {
    for (int i = 0; i < COUNT; i++) {
        put(t, &t->a, i, random_operand(t->dtype));
        put(t, &t->b, i, random_operand(t->dtype));
    }
}

static bool same_value(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* Infinite if a sign is wrong, or if an exact zero, an infinity or a NaN is missed. */
static double ulp_error(double got, long double exact, kn_dtype dtype) {
    bool single = dtype == KN_FLOAT32;
    double rounded = single ? (float)exact : (double)exact;
    if (same_value(got, rounded)) return 0;
    if (exact == 0 || !isfinite(rounded) || !isfinite(got) || !signbit(got) != !signbit(rounded))
        return INFINITY;
    long double ulp = ldexpl(single ? FLT_EPSILON : DBL_EPSILON, ilogbl(exact));
    return (double)(fabsl(got - exact) / fmaxl(ulp, single ? FLT_TRUE_MIN : DBL_TRUE_MIN));
}

static void expect_accurate(trial *t) {
    const reference *f = t->function;
    long double exact[COUNT];
    for (int i = 0; i < COUNT; i++)
        exact[i] = f->unary ? f->unary(get(t, &t->a, i)) : f->binary(get(t, &t->a, i), get(t, &t->b, i));
    for (int set = 0; set < set_count; set++) {
        run(t, set, COUNT, STRIP, STRIP);
        for (int i = 0; i < COUNT; i++) {
            double error = ulp_error(get(t, &t->out, i), exact[i], t->dtype);
            if (error > ULP_BOUND)
                fail_msg("%s %s%s(%a, %a) = %a, %.2f ULP from %La", sets[set].name, f->name,
                         t->dtype == KN_FLOAT32 ? "f" : "", get(t, &t->a, i), get(t, &t->b, i),
                         get(t, &t->out, i), error, exact[i]);
        }
    }
}

static void check_random_operands(trial *t) {
    for (int i = 0; i < ROUNDS; i++) {
        fill_at_random(t);
        expect_accurate(t);
    }
}

static void check_special_values(trial *t) {
    for (int first = 0; first < SPECIALS * SPECIALS; first += COUNT) {
        for (int i = 0; i < COUNT; i++) {
            put(t, &t->a, i, special_value((first + i) % SPECIALS));
            put(t, &t->b, i, special_value((first + i) / SPECIALS % SPECIALS));
        }
        expect_accurate(t);
    }
}

/* Each element again: alone, at the front, with unrelated values for padding. */
static void check_position(trial *t) {
    static trial alone;
    for (int set = 0; set < set_count; set++) {
        fill_at_random(t);
        run(t, set, COUNT, STRIP, STRIP);
        alone = *t;
        for (int i = 0; i < COUNT; i++) {
            put(t, &alone.a, 0, get(t, &t->a, i));
            put(t, &alone.b, 0, get(t, &t->b, i));
            run(&alone, set, 1, STRIP, STRIP);
            if (!same_value(get(t, &alone.out, 0), get(t, &t->out, i)))
                fail_msg("%s %s(%a, %a) = %a alone, but %a among others", sets[set].name, t->function->name,
                         get(t, &t->a, i), get(t, &t->b, i), get(t, &alone.out, 0), get(t, &t->out, i));
        }
    }
}

/* An operand of one strip, with step 0, against the same value written out in full. */
static void check_spread_operands(trial *t) {
    static trial full;
    for (int set = 0; set < set_count; set++)
        for (int spread_a = 0; spread_a < 2; spread_a++) {
            int count = 1 + (int)(lrand48() % (COUNT - STRIP));
            fill_at_random(t);
            full = *t;
            for (int i = 0; i < COUNT; i++) put(t, spread_a ? &full.a : &full.b, i, 0.75);
            for (int i = 0; i < STRIP; i++) put(t, spread_a ? &t->a : &t->b, i, 0.75);
            for (int i = 0; i < COUNT; i++) put(t, &t->out, i, -123);
            run(&full, set, COUNT, STRIP, STRIP);
            run(t, set, (size_t)count, spread_a ? 0 : STRIP, spread_a ? STRIP : 0);
            for (int i = 0; i < count; i++) assert_true(same_value(get(t, &t->out, i), get(t, &full.out, i)));
            for (int i = (int)round_up(count, STRIP); i < COUNT; i++) assert_true(get(t, &t->out, i) == -123);
        }
}

static void results_are_within_four_ulp(void **state) {
    (void)state;
    for_each_function(check_random_operands);
}

static void special_values_match_the_c_library(void **state) {
    (void)state;
    for_each_function(check_special_values);
}

static void results_ignore_position_and_neighbours(void **state) {
    (void)state;
    for_each_function(check_position);
}

static void spread_operands_and_short_counts_work(void **state) {
    (void)state;
    for_each_function(check_spread_operands);
}

static void exact_results_are_exact(void **state) {
    (void)state;
    static const struct {
        const char *name;
        double a, b, result;
    } cases[] = {{"exp", 0, 0, 1},     {"exp", -0.0, 0, 1},      {"cos", 0, 0, 1},
                 {"cos", -0.0, 0, 1},  {"cosh", 0, 0, 1},        {"sin", M_PI_2, 0, 1},
                 {"cos", M_PI, 0, -1}, {"tanh", INFINITY, 0, 1}, {"expm1", -INFINITY, 0, -1},
                 {"log2", 8, 0, 3},    {"hypot", -3, 0, 3},      {"pow", NAN, 0, 1},
                 {"pow", 1, 1e30, 1},  {"pow", -1, INFINITY, 1}, {"pow", 3, 2, 9}};
    static trial t;
    for (int i = 0; i < LENGTH(cases); i++)
        for (int set = 0; set < set_count; set++)
            for (t.dtype = KN_FLOAT32; t.dtype <= KN_FLOAT64; t.dtype++) {
                reference function = {.name = cases[i].name};
                t.function = &function;
                put(&t, &t.a, 0, cases[i].a);
                put(&t, &t.b, 0, cases[i].b);
                run(&t, set, 1, STRIP, STRIP);
                if (get(&t, &t.out, 0) != cases[i].result)
                    fail_msg("%s %s(%g, %g) = %a", sets[set].name, cases[i].name, cases[i].a, cases[i].b,
                             get(&t, &t.out, 0));
            }
}

static void other_names_and_types_have_no_loop(void **state) {
    (void)state;
    for (int set = 0; set < set_count; set++) {
        assert_null(sets[set].find("add", KN_FLOAT32).run);
        assert_null(sets[set].find("exp", KN_INT32).run);
    }
}

int main(void) {
    detect_instruction_sets();
    srand48(1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_within_four_ulp),
        cmocka_unit_test(special_values_match_the_c_library),
        cmocka_unit_test(results_ignore_position_and_neighbours),
        cmocka_unit_test(spread_operands_and_short_counts_work),
        cmocka_unit_test(exact_results_are_exact),
        cmocka_unit_test(other_names_and_types_have_no_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
