/* Every elementwise function on every type, against the scalar reference. */
#include "support_reference.h"

#include <float.h>
#include <inttypes.h>

/* This many arrays of one shape share a kernel. */
enum { BATCH = 7, TYPE_COUNT = KN_COMPLEX128 };

static bool is_finite(number x) { return isfinite(real_of(x)) && isfinite(imaginary_of(x)); }
static long double magnitude(number x) { return hypotl(real_of(x), imaginary_of(x)); }

/* C defines these no special values, so the reference knows none. tests/internal checks the standard's. */
static bool is_beyond_the_reference(function f, number a, number b, number expected) {
    const bool is_composed =
        f == DIVIDE || f == RECIPROCAL || f == POW || f == SIGN || f == EXPM1 || f == LOG1P;
    return is_composed &&
           (!is_finite(a) || (function_arity(f) == 2 && !is_finite(b)) || !is_finite(expected));
}

static long double allowed_ulp(kn_dtype t) { return is_half(t) ? 1 : runs_on("cpu") ? 4 : 16; }

static bool complex_matches(function f, kn_dtype t, number a, number b, number got, number expected) {
    if (is_beyond_the_reference(f, a, b, expected)) return true;
    if (!is_finite(a)) { /* many signs are left open there */
        got = number_of(fabsl(real_of(got)), fabsl(imaginary_of(got)));
        expected = number_of(fabsl(real_of(expected)), fabsl(imaginary_of(expected)));
    }
    /* A power magnifies the error of the logarithm in it. */
    const long double gain = f == POW && a != 0 ? 1 + magnitude(b) * (fabsl(logl(magnitude(a))) + M_PI) : 1;
    const long double parts[2][2] = {{real_of(got), real_of(expected)},
                                     {imaginary_of(got), imaginary_of(expected)}};
    for (int i = 0; i < 2; i++) {
        const long double scale = is_finite(expected) ? magnitude(expected) : parts[i][1];
        if (!same_number(parts[i][0], parts[i][1]) &&
            !(fabsl(parts[i][0] - parts[i][1]) <= gain * allowed_ulp(t) * spacing_at(t, scale)))
            return false;
    }
    return true;
}

static bool matches(function f, kn_dtype operands, number a, number b, number got, number expected) {
    const kn_dtype t = result_type(f, operands);
    const long double x = real_of(got), y = real_of(expected);
    const bool has_signed_zeros = is_real_float(t) && f != MAXIMUM && f != MINIMUM && f != SIGN;
    if (has_signed_zeros && x == 0 && y == 0) return !signbit(x) == !signbit(y);
    if (same_number(got, expected)) return true;
    if (runs_on_mesa() && t == KN_FLOAT32 && fabsl(x) <= FLT_MIN && fabsl(y) < FLT_MIN)
        return true; /* it has no subnormals */
    if (function_is_exact(f, operands)) return false;
    if (is_complex(operands)) return complex_matches(f, t, a, b, got, expected);
    /* A vendor's bound lets the greatest finite numbers round up. */
    if (isinf(x) && !runs_on("cpu"))
        return same_number(cast_to(t, t, y + copysignl(allowed_ulp(t) * spacing_at(t, y), y)), got);
    /* logaddexp adds to its greater operand, which may all but cancel. */
    const long double scale = f == LOGADDEXP ? fmaxl(fabsl(y), fabsl(fmaxl(real_of(a), real_of(b)))) : y;
    /* These have zeros, near which their terms cancel. */
    const long double least = f == DIGAMMA                    ? 4
                              : f == LGAMMA && real_of(a) < 0 ? 1
                              : f == J0                       ? 2 / sqrtl(1 + fabsl(real_of(a)))
                                                              : 0;
    return fabsl(x - y) <= (f == I0 ? 4 : 1) * allowed_ulp(t) * spacing_at(t, fmaxl(fabsl(scale), least));
}

/* Reports the first wrong element without ending the test, so that one run shows every faulty function. */
static bool is_right(function f, const dense *a, const dense *b, kn_array *result) {
    describe_case("%s of %s", function_name(f), kn_dtype_name(a->dtype));
    const kn_dtype operands = operand_type(f, a->dtype), t = result_type(f, operands);
    assert_dtype(result, t);
    const void *data = bytes_of(result);
    number expected = 0;
    for (int64_t i = 0; i < a->size; i++) {
        const number x = cast_to(operands, a->dtype, a->at[i]), y = cast_to(operands, b->dtype, b->at[i]);
        const number got = element_get(t, data, i);
        if (function_arity(f) == 2 || i % b->shape.of[1] == 0) expected = function_value(f, operands, x, y);
        if (matches(f, operands, x, y, got, expected)) continue;
        print_error("%s(%.17Lg%+Lgi, %.17Lg%+Lgi) in %s is %.20Lg%+.17Lgi, not %.20Lg%+.17Lgi\n",
                    function_name(f), real_of(x), imaginary_of(x), real_of(y), imaginary_of(y),
                    kn_dtype_name(a->dtype), real_of(got), imaginary_of(got), real_of(expected),
                    imaginary_of(expected));
        return false;
    }
    return true;
}

static int count_wrong_functions(kn_dtype t) {
    dense values = awkward_values(t);
    const extents pairs = {2, {values.size, values.size}};
    dense a = dense_strided(&values, &pairs, 0, (int64_t[]){1, 0}),
          b = dense_strided(&values, &pairs, 0, (int64_t[]){0, 1});
    kn_array *x = uploaded_dense(&a), *y = uploaded_dense(&b), *results[FUNCTION_COUNT];
    function chosen[FUNCTION_COUNT];
    int count = 0, wrong = 0;
    /* Where compiling is slow, each function gets a few types, spread over the kinds. */
    const int types_per_function = case_count(TYPE_COUNT, TYPE_COUNT, 4);
    for (function f = 0; f < FUNCTION_COUNT; f++) {
        if (!operand_type(f, t) || (int)(f + 4 * t) % TYPE_COUNT >= types_per_function) continue;
        chosen[count] = f, results[count++] = kiln_apply(f, x, y);
    }
    const bool has_every_type = has_float64();
    for (int i = 0; i < count; i++) {
        if (!has_every_type && kn_eval(1, results + i) == KN_ERROR_UNAVAILABLE) continue;
        if (has_every_type && i % BATCH == 0)
            assert_ok(kn_eval(count - i < BATCH ? count - i : BATCH, results + i));
        wrong += !is_right(chosen[i], &a, &b, results[i]);
    }
    dense_free(&values), dense_free(&a), dense_free(&b);
    return wrong;
}

TEST(every_function_matches_the_reference_on_every_type) {
    int wrong = 0;
    FOR_EACH_DTYPE(t) wrong += count_wrong_functions(t);
    assert_int_equal(wrong, 0);
}

TEST(the_reference_has_every_function) {
    int count = 0, arity = 0;
    for (const char *name; (name = kn_elementwise_name(count, &arity)); count++) {
        function f = 0;
        while (f < FUNCTION_COUNT && strcmp(function_name(f), name) != 0) f++;
        if (strcmp(name, "where") == 0) assert_int_equal(arity, 3);
        else if (f == FUNCTION_COUNT) fail_because("add %s to tests/reference/functions.c", name);
        else assert_int_equal(arity, function_arity(f));
    }
    assert_int_equal(count, FUNCTION_COUNT + 1);
}

TEST(a_type_without_the_function_is_refused) {
    FOR_EACH_DTYPE(t) {
        kn_array *x = kn_ones(s, NULL, t, KN_INTS(2));
        for (function f = 0; f < FUNCTION_COUNT; f++) {
            describe_case("%s of %s", function_name(f), kn_dtype_name(t));
            if (operand_type(f, t)) assert_dtype(kiln_apply(f, x, x), result_type(f, operand_type(f, t)));
            else
                assert_fails(kiln_apply(f, x, x), KN_ERROR_TYPE,
                             scratch_text("%s: not defined for %s", function_name(f), kn_dtype_name(t)));
        }
    }
}

TEST(where_selects_in_every_type) {
    kn_array *condition = VECTOR(KN_FLOAT32, 0, -0.0, NAN, 0.5), *results[TYPE_COUNT];
    FOR_EACH_DTYPE(t)
    results[t - KN_BOOL] = kn_where(s, condition, VECTOR(t, 1, 1, 0, 7), VECTOR(t, 0, 9, 1, 0));
    assert_ok(kn_eval(TYPE_COUNT, results));
    FOR_EACH_DTYPE(t) assert_same(results[t - KN_BOOL], VECTOR(t, 0, 9, 0, 7));
}

TEST(operands_broadcast) {
    kn_array *sum =
        kn_add(s, array_of(KN_INT32, KN_INTS(2, 1, 1), VALUES(100, 200)),
               kn_add(s, array_of(KN_INT32, KN_INTS(2, 1), VALUES(10, 20)), VECTOR(KN_INT32, 1, 2, 3)));
    assert_shape(sum, 2, 2, 3);
    assert_values(sum, 111, 112, 113, 121, 122, 123, 211, 212, 213, 221, 222, 223);
    assert_shape(kn_add(s, counting(KN_INT32, KN_INTS(0, 1)), counting(KN_INT32, KN_INTS(3))), 0, 3);
}

TEST(clip_keeps_the_type_and_nan) {
    kn_array *x = VECTOR(KN_FLOAT32, -5, 0.5, NAN, 5);
    assert_same(kn_clip(s, x, kn_int(s, 0), VECTOR(KN_FLOAT64, 1)), VECTOR(KN_FLOAT32, 0, 0.5, NAN, 1));
    assert_values(kn_clip(s, x, NULL, kn_int(s, 0)), -5, 0, NAN, 0);
    assert_same(kn_clip(s, x, NULL, NULL), x);
    kn_array *bytes = VECTOR(KN_UINT8, 0, 255);
    assert_same(kn_clip(s, bytes, kn_int(s, -1), kn_int(s, 1000)), bytes);
}

TEST(no_length_loses_its_tail) {
    static const int64_t lengths[] = {1, 3, 15, 17, 63, 255, 257, 1023, 1025, 4097, 131072, 131075, 524292};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        describe_case("length %" PRId64, lengths[i]);
        kn_array *x = counting(KN_FLOAT32, KN_INTS(lengths[i]));
        const double *values = doubles_of(kn_subtract(s, kn_float(s, 1), kn_add(s, x, x)));
        for (int64_t j = 0; j < lengths[i]; j++)
            if (values[j] != 1 - 2 * (double)j) fail_because("element %" PRId64 " is %g", j, values[j]);
    }
}

TEST(a_negative_base_takes_its_sign_from_a_whole_exponent) {
    for (kn_dtype dtype = KN_FLOAT32; dtype <= KN_FLOAT64; dtype++) {
        const double last_odd = dtype == KN_FLOAT32 ? 0x1p24 - 1 : 0x1p53 - 1;
        assert_close(
            kn_pow(s, VECTOR(dtype, -2, -2, -2, -2, -2, -1, -1, -1, -1, -0.0, -INFINITY),
                   VECTOR(dtype, 3, 4, -3, 0, 2.5, 0x1p23 - 1, last_odd, last_odd + 1, INFINITY, -3, 5)),
            1e-6, -8, 16, -0.125, 1, NAN, -1, -1, 1, 1, -INFINITY, -INFINITY);
    }
}

TEST(roots_and_reciprocals_written_as_powers_keep_the_special_cases_of_pow) {
    static const kn_dtype dtypes[] = {KN_FLOAT32, KN_FLOAT64, KN_FLOAT16};
    for (int i = 0; i < case_count(3, 3, 1) && i < COUNT_OF(dtypes); i++) {
        kn_array *x = VECTOR(dtypes[i], -INFINITY, -4, -0.0, 0, 0.25, INFINITY, NAN);
        kn_array *root = kn_pow(s, x, kn_float(s, 0.5));
        assert_dtype(root, dtypes[i]);
        assert_values(root, INFINITY, NAN, 0, 0, 0.5, INFINITY, NAN);
        assert_false(signbit(doubles_of(root)[2]));
        assert_values(kn_pow(s, x, kn_int(s, -1)), 0, -0.25, -INFINITY, INFINITY, 4, 0, NAN);
    }
    assert_values(kn_pow(s, VECTOR(KN_INT32, 9, -1), kn_float(s, 0.5)), 3, NAN);
    assert_values(kn_pow(s, kn_int(s, 9), kn_float(s, 0.5)), 3);
}
