/* The scalar functions that every back end shares, and the 16-bit float conversions. */
#include "base/half.h"
#include "base/util.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define KN_FUNCTION static inline
#define KN_HAS_FLOAT64 1
#define KN_INFINITY ((double)INFINITY)
#define KN_NAN ((double)NAN)
#define IS_FINITE(x) (isfinite(x) != 0)
#define IS_INFINITE(x) (isinf(x) != 0)
typedef struct {
    double re, im;
} complex128;

#include "kernels/complex.h"
#include "kernels/scalar.h"

enum { SAMPLES = 30000, ULP_BOUND = 8 };

typedef long double complex wide;

static wide wide_make(long double re, long double im) {
    union {
        long double parts[2];
        wide whole;
    } z = {{re, im}};
    return z.whole;
}

static wide widen(complex128 z) { return wide_make(z.re, z.im); }
static bool same_value(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}
static double uniform(double low, double high) {
    return low + (high - low) * (drand48() + 0x1p-48 * drand48());
}

static void expect_complex(complex128 got, double re, double im) {
    if (!same_value(got.re, re) || !same_value(got.im, im))
        fail_msg("(%a, %a) is not (%a, %a)", got.re, got.im, re, im);
}

/* In units of the last place of `size`. Infinite if a sign is wrong, or an infinity or a NaN is missed. */
static double ulp_error(double got, long double exact, long double size) {
    if (same_value(got, (double)exact)) return 0;
    if (!isfinite(got) || !isfinite((double)exact) || size == 0) return INFINITY;
    if (size == exact && !signbit(got) != !signbit(exact)) return INFINITY;
    return (double)(fabsl(got - exact) / fmaxl(ldexpl(DBL_EPSILON, ilogbl(size)), DBL_TRUE_MIN));
}

static double partwise_error(complex128 got, wide exact) {
    return fmax(ulp_error(got.re, creall(exact), creall(exact)),
                ulp_error(got.im, cimagl(exact), cimagl(exact)));
}

static double normwise_error(complex128 got, wide exact) {
    return fmax(ulp_error(got.re, creall(exact), cabsl(exact)),
                ulp_error(got.im, cimagl(exact), cabsl(exact)));
}

static double random_part(void) {
    double sign = lrand48() % 2 ? -1 : 1;
    switch (lrand48() % 8) {
    case 0: return sign * exp2(uniform(-1075, 1024));
    case 1: return sign * exp2(uniform(-70, 70));
    case 2: return sign * exp2(lrand48() % 2 ? uniform(-1075, -1015) : uniform(1018, 1024));
    case 3: return sign * (1 + uniform(-1, 1) * exp2(uniform(-54, 0)));
    case 4: return sign * (double)(lrand48() % 3);
    case 5: return sign * (lrand48() % 2 ? uniform(700, 750) : uniform(0, 1500));
    default: return sign * uniform(0, 3);
    }
}

static complex128 random_complex(void) {
    if (lrand48() % 8 == 0) { /* on the unit circle, where |z|^2 - 1 cancels */
        double angle = uniform(-M_PI, M_PI);
        return complex_make(cos(angle), sin(angle));
    }
    double re = random_part();
    return complex_make(re, random_part());
}

/* Complex functions */

static wide wide_log2(wide z) { return clogl(z) / logl(2); }
static wide wide_log10(wide z) { return clogl(z) / logl(10); }
static wide wide_sign(wide z) { return z == 0 ? 0 : z / cabsl(z); }

static wide wide_expm1(wide z) {
    if (z == 0) return wide_make(0, cimagl(z));
    return cabsl(z) < 1 ? 2 * cexpl(z / 2) * csinhl(z / 2) : cexpl(z) - 1;
}

static wide wide_log1p(wide z) {
    if (z == 0) return wide_make(0, cimagl(z));
    return cabsl(z) < 0.5 ? 2 * catanhl(z / (2 + z)) : clogl(wide_make(1 + creall(z), cimagl(z)));
}

static const struct {
    const char *name;
    complex128 (*ours)(complex128);
    wide (*exact)(wide);
    bool from_c_library; /* then each part of the reference is accurate, and its special values are Annex G's
                          */
} functions[] = {
    {"acos", complex_acos, cacosl, true},        {"acosh", complex_acosh, cacoshl, true},
    {"asin", complex_asin, casinl, true},        {"asinh", complex_asinh, casinhl, true},
    {"atan", complex_atan, catanl, true},        {"atanh", complex_atanh, catanhl, true},
    {"cos", complex_cos, ccosl, true},           {"cosh", complex_cosh, ccoshl, true},
    {"exp", complex_exp, cexpl, true},           {"expm1", complex_expm1, wide_expm1, false},
    {"log", complex_log, clogl, true},           {"log10", complex_log10, wide_log10, true},
    {"log1p", complex_log1p, wide_log1p, false}, {"log2", complex_log2, wide_log2, true},
    {"sign", complex_sign, wide_sign, false},    {"sin", complex_sin, csinl, true},
    {"sinh", complex_sinh, csinhl, true},        {"sqrt", complex_sqrt, csqrtl, true},
    {"tan", complex_tan, ctanl, true},           {"tanh", complex_tanh, ctanhl, true},
};

static void expect_within_bound(int f, complex128 z, complex128 got, wide exact) {
    double error = functions[f].from_c_library ? partwise_error(got, exact) : normwise_error(got, exact);
    if (error > ULP_BOUND)
        fail_msg("%s(%a, %a) = (%a, %a), %.1f ULP from (%La, %La)", functions[f].name, z.re, z.im, got.re,
                 got.im, error, creall(exact), cimagl(exact));
}

static void complex_functions_are_accurate(void **state) {
    (void)state;
    for (int f = 0; f < LENGTH(functions); f++)
        for (int i = 0; i < SAMPLES; i++) {
            complex128 z = random_complex();
            expect_within_bound(f, z, functions[f].ours(z), functions[f].exact(widen(z)));
        }
}

static void complex_special_values_follow_annex_g(void **state) {
    (void)state;
    static const double parts[] = {0, -0.0, 0.5, -0.5, 1, -1, 4, -4, 1e300, -1e300, INFINITY, -INFINITY, NAN};
    for (int f = 0; f < LENGTH(functions); f++)
        for (int i = 0; functions[f].from_c_library && i < LENGTH(parts) * LENGTH(parts); i++) {
            complex128 z = complex_make(parts[i / LENGTH(parts)], parts[i % LENGTH(parts)]);
            complex128 got = functions[f].ours(z);
            wide exact = functions[f].exact(widen(z));
            bool tangent = functions[f].ours == complex_tan || functions[f].ours == complex_tanh;
            bool signs_are_open = complex_has_nan(z) || complex_has_nan(got) ||
                                  (tangent && complex_has_infinity(z)) ||
                                  (functions[f].ours == complex_exp && isinf(z.im));
            if (signs_are_open)
                exact = wide_make(copysignl(creall(exact), got.re), copysignl(cimagl(exact), got.im));
            expect_within_bound(f, z, got, exact);
        }
}

/* Those that Annex G lacks, leaves open or has otherwise. */
static void complex_special_values_follow_the_array_api(void **state) {
    (void)state;
    static const struct {
        complex128 (*function)(complex128);
        complex128 z, result;
    } cases[] = {
        {complex_acos, {NAN, INFINITY}, {NAN, -INFINITY}},
        {complex_acosh, {0, NAN}, {NAN, M_PI_2}},
        {complex_acosh, {-INFINITY, NAN}, {INFINITY, NAN}},
        {complex_atanh, {INFINITY, NAN}, {0, NAN}},
        {complex_cosh, {-INFINITY, INFINITY}, {INFINITY, NAN}},
        {complex_exp, {-INFINITY, -NAN}, {0, 0}},
        {complex_exp, {INFINITY, INFINITY}, {INFINITY, NAN}},
        {complex_expm1, {-0.0, 0}, {0, 0}},
        {complex_expm1, {0, INFINITY}, {NAN, NAN}},
        {complex_expm1, {INFINITY, 0}, {INFINITY, 0}},
        {complex_expm1, {INFINITY, 2}, {-INFINITY, INFINITY}},
        {complex_expm1, {INFINITY, NAN}, {INFINITY, NAN}},
        {complex_expm1, {-INFINITY, 4}, {-1, -0.0}},
        {complex_expm1, {-INFINITY, INFINITY}, {-1, 0}},
        {complex_expm1, {-INFINITY, -NAN}, {-1, 0}},
        {complex_expm1, {NAN, 0}, {NAN, 0}},
        {complex_log1p, {-1, 0}, {-INFINITY, 0}},
        {complex_log1p, {-2, -0.0}, {0, -M_PI}},
        {complex_log1p, {0, NAN}, {NAN, NAN}},
        {complex_log1p, {-INFINITY, 1}, {INFINITY, M_PI}},
        {complex_log1p, {NAN, INFINITY}, {INFINITY, NAN}},
        {complex_log10, {1000, 0}, {3, 0}},
        {complex_sign, {-0.0, -0.0}, {0, 0}},
        {complex_sign, {INFINITY, NAN}, {NAN, NAN}},
        {complex_sign, {-INFINITY, 2}, {-1, 0}},
        {complex_sqrt, {INFINITY, NAN}, {INFINITY, NAN}},
        {complex_tanh, {0, INFINITY}, {0, NAN}},
        {complex_tanh, {0, NAN}, {0, NAN}},
        {complex_tanh, {INFINITY, 2}, {1, 0}},
        {complex_tanh, {INFINITY, -NAN}, {1, 0}},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        expect_complex(cases[i].function(cases[i].z), cases[i].result.re, cases[i].result.im);
}

static void complex_division_spans_the_range(void **state) {
    (void)state;
    for (int i = 0; i < 10 * SAMPLES; i++) {
        complex128 a = random_complex(), b = random_complex();
        wide exact = widen(a) / widen(b);
        if (exact != 0 && cabsl(exact) < DBL_MAX / 2 &&
            normwise_error(complex_divide(a, b), exact) > ULP_BOUND)
            fail_msg("(%a, %a) / (%a, %a)", a.re, a.im, b.re, b.im);
    }
    expect_complex(complex_divide(complex_make(1, -1), complex_make(0, 0)), INFINITY, -INFINITY);
    expect_complex(complex_divide(complex_make(0, 0), complex_make(0, 0)), NAN, NAN);
    expect_complex(complex_divide(complex_make(1, 0), complex_make(INFINITY, INFINITY)), 0, -0.0);
    expect_complex(complex_divide(complex_make(INFINITY, NAN), complex_make(1, 1)), INFINITY, -INFINITY);
    expect_complex(complex_divide(complex_make(NAN, NAN), complex_make(NAN, NAN)), NAN, NAN);
}

static void complex_powers(void **state) {
    (void)state;
    for (int i = 0; i < SAMPLES; i++) {
        complex128 a = random_complex(), b = complex_make(uniform(-8, 8), i % 3 ? 0 : uniform(-8, 8));
        if (i % 3 == 1) b.re = ceil(b.re);
        wide exponent = widen(b) * clogl(widen(a));
        if (!(fabsl(creall(exponent)) < 700)) continue;
        /* Rounding the logarithm costs digits in proportion to the size of the exponent. */
        double condition = 1 + (b.im == 0 ? fabs(b.re) : (double)cabsl(exponent));
        if (normwise_error(complex_pow(a, b), cexpl(exponent)) > ULP_BOUND * condition)
            fail_msg("(%a, %a) ** (%a, %a)", a.re, a.im, b.re, b.im);
    }
    expect_complex(complex_pow(complex_make(1, 2), complex_make(5, 0)), 41, -38);
    expect_complex(complex_pow(complex_make(1, 1), complex_make(-3, 0)), -0.25, -0.25);
    expect_complex(complex_pow(complex_make(NAN, 1), complex_make(0, 0)), 1, 0);
    expect_complex(complex_pow(complex_make(INFINITY, 1), complex_make(1, 0)), INFINITY, 1);
    expect_complex(complex_pow(complex_make(0, 0), complex_make(2, 1)), 0, 0);
    expect_complex(complex_pow(complex_make(0, 0), complex_make(-1, 0)), NAN, NAN);
}

/* Integer and real functions */

static void integer_powers_wrap(void **state) {
    (void)state;
    for (int64_t base = -5; base <= 5; base++) {
        uint64_t power = 1;
        for (uint64_t exponent = 0; exponent < 200; exponent++, power *= (uint64_t)base)
            assert_int_equal(integer_pow((uint64_t)base, exponent), power);
    }
    assert_int_equal(integer_pow(UINT64_MAX, UINT64_MAX), UINT64_MAX);
}

static void floor_division_and_remainder(void **state) {
    (void)state;
    static const struct {
        double a, b, quotient, remainder;
    } cases[] = {
        {7, 2, 3, 1},
        {-7, 2, -4, 1},
        {7, -2, -4, -1},
        {-7, -2, 3, -1},
        {-1, -2, 0, -1},
        {4, -2, -2, -0.0},
        {1, 0.1, 9, 0.09999999999999995},
        {-0.0, 2, -0.0, 0},
        {0, -2, -0.0, -0.0},
        {0, 0, NAN, NAN},
        {1, -0.0, -INFINITY, NAN},
        {INFINITY, 2, INFINITY, NAN},
        {INFINITY, -INFINITY, NAN, NAN},
        {1, INFINITY, 0, 1},
        {1, -INFINITY, -0.0, -INFINITY},
        {-1, INFINITY, -0.0, INFINITY},
        {NAN, 1, NAN, NAN},
        {0x1p1000, 0x1p-1000, INFINITY, 0},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        assert_true(same_value(real_floor_divide(cases[i].a, cases[i].b), cases[i].quotient));
        assert_true(same_value(real_remainder(cases[i].a, cases[i].b), cases[i].remainder));
    }
}

static void logaddexp_never_overflows(void **state) {
    (void)state;
    for (int i = 0; i < SAMPLES; i++) {
        double a = uniform(-2000, 2000), b = a + uniform(-50, 50);
        long double exact = logl(expl(a) + expl(b));
        assert_true(ulp_error(real_logaddexp(a, b), exact, 1 + fabsl(exact)) <= 2);
    }
    assert_true(real_logaddexp(INFINITY, INFINITY) == INFINITY);
    assert_true(real_logaddexp(-INFINITY, INFINITY) == INFINITY);
    assert_true(real_logaddexp(-INFINITY, -INFINITY) == -INFINITY);
    assert_true(real_logaddexp(-INFINITY, 3) == 3);
    assert_true(isnan(real_logaddexp(INFINITY, NAN)) && isnan(real_logaddexp(NAN, INFINITY)));
}

/* 16-bit floats */

typedef struct half_format {
    uint16_t (*from_float)(float);
    float (*to_float)(uint16_t);
    int fraction_bits, bias;
    uint16_t infinite_bits;
} half_format;

static const half_format formats[] = {
    {float16_from_float, float_from_float16, 10, 15, 0x7c00},
    {bfloat16_from_float, float_from_bfloat16, 7, 127, 0x7f80},
};

/* The value of positive bits by definition, with infinity read as the next power of two. */
static double decode(const half_format *f, int bits) {
    int one = 1 << f->fraction_bits, exponent = bits / one, fraction = bits % one;
    return ldexp(exponent ? one + fraction : fraction,
                 (exponent ? exponent : 1) - f->bias - f->fraction_bits);
}

static void expect_rounding(const half_format *f, float x, int bits) {
    assert_int_equal(f->from_float(x), bits);
    assert_int_equal(f->from_float(-x), bits | 0x8000);
}

static void every_half_converts_and_rounds_to_even(void **state) {
    (void)state;
    for (const half_format *f = formats; f < formats + LENGTH(formats); f++) {
        for (int bits = 0; bits < f->infinite_bits; bits++) {
            float value = (float)decode(f, bits), tie = (float)((decode(f, bits) + decode(f, bits + 1)) / 2);
            assert_true(same_value(f->to_float((uint16_t)bits), value));
            assert_true(same_value(f->to_float((uint16_t)(bits | 0x8000)), -value));
            expect_rounding(f, value, bits);
            expect_rounding(f, nextafterf(tie, 0), bits);
            expect_rounding(f, tie, bits + bits % 2);
            expect_rounding(f, nextafterf(tie, INFINITY), bits + 1);
        }
        expect_rounding(f, FLT_TRUE_MIN, 0);
        expect_rounding(f, FLT_MAX, f->infinite_bits);
        expect_rounding(f, INFINITY, f->infinite_bits);
        assert_true(f->to_float(f->infinite_bits) == INFINITY);
    }
}

static void nan_stays_nan(void **state) {
    (void)state;
    static const uint32_t nans[] = {0x7f800001, 0x7fc00000, 0x7fffffff, 0xff800001, 0xffffffff};
    for (const half_format *f = formats; f < formats + LENGTH(formats); f++) {
        for (int bits = f->infinite_bits + 1; bits < 0x8000; bits++)
            assert_true(isnan(f->to_float((uint16_t)bits)));
        for (int i = 0; i < LENGTH(nans); i++)
            assert_true(isnan(f->to_float(f->from_float(float_from_bits(nans[i])))));
    }
}

static void half_nextafter_visits_every_value(void **state) {
    (void)state;
    for (const half_format *f = formats; f < formats + LENGTH(formats); f++) {
        uint16_t top = f->infinite_bits, bottom = top | 0x8000, at = bottom;
        for (int step = 0; step < 2 * top; step++) {
            uint16_t next = narrow_nextafter(at, top, 2, top);
            assert_true(f->to_float(next) > f->to_float(at));
            assert_true(f->to_float(narrow_nextafter(next, bottom, 2, top)) == f->to_float(at));
            at = next;
        }
        assert_int_equal(at, top);
        assert_int_equal(narrow_nextafter(top, top, 2, top), top);
        assert_int_equal(narrow_nextafter(0x8000, 0, 2, top), 0);
        assert_int_equal(narrow_nextafter(0, 0x8000, 2, top), 0x8000);
        assert_true(isnan(f->to_float(narrow_nextafter(1, 0x7fff, 2, top))));
        assert_true(isnan(f->to_float(narrow_nextafter(0x7fff, 1, 2, top))));
    }
}

int main(void) {
    srand48(1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(complex_functions_are_accurate),
        cmocka_unit_test(complex_special_values_follow_annex_g),
        cmocka_unit_test(complex_special_values_follow_the_array_api),
        cmocka_unit_test(complex_division_spans_the_range),
        cmocka_unit_test(complex_powers),
        cmocka_unit_test(integer_powers_wrap),
        cmocka_unit_test(floor_division_and_remainder),
        cmocka_unit_test(logaddexp_never_overflows),
        cmocka_unit_test(every_half_converts_and_rounds_to_even),
        cmocka_unit_test(nan_stays_nan),
        cmocka_unit_test(half_nextafter_visits_every_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
