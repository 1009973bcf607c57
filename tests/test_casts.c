/* Conversions between types, promotion, and weak scalars. */
#include "support_reference.h"

enum { TYPE_COUNT = KN_COMPLEX128 };

TEST(every_type_converts_to_every_other) {
    const int targets_per_type = case_count(TYPE_COUNT, TYPE_COUNT, 7);
    FOR_EACH_DTYPE(from) {
        dense values = awkward_values(from);
        kn_array *x = uploaded_dense(&values), *results[TYPE_COUNT];
        int count = 0;
        FOR_EACH_DTYPE(to)
        if ((int)(from + 2 * to) % TYPE_COUNT < targets_per_type) results[count++] = kn_astype(s, x, to);
        assert_ok(kn_eval(count, results));
        for (int i = 0; i < count; i++) {
            describe_case("%s to %s", kn_dtype_name(from), kn_dtype_name(kn_array_dtype(results[i])));
            dense expected = dense_cast(&values, kn_array_dtype(results[i]));
            assert_dense(results[i], &expected);
            dense_free(&expected);
        }
        dense_free(&values);
    }
}

TEST(floats_saturate_and_integers_wrap) {
    assert_values(kn_astype(s, VECTOR(KN_FLOAT32, -1e9, -1.9, NAN, 127.9, INFINITY), KN_INT8), -128, -1, 0,
                  127, 127);
    assert_values(kn_astype(s, VECTOR(KN_INT32, -1, 256, 300), KN_UINT8), 255, 0, 44);
}

TEST(a_fused_chain_of_casts_rounds_at_each_step) {
    kn_array *x = VECTOR(KN_FLOAT64, 1.0004, 70000, 0.1);
    assert_values(kn_astype(s, kn_astype(s, x, KN_FLOAT16), KN_FLOAT64), 1, INFINITY, 0.0999755859375);
    kn_array *big = VECTOR(KN_FLOAT16, 2048), *one = VECTOR(KN_FLOAT16, 1);
    assert_values(kn_subtract(s, kn_add(s, big, one), big), 0);
}

TEST(types_promote_as_in_numpy) {
    FOR_EACH_DTYPE(a) {
        FOR_EACH_DTYPE(b) {
            describe_case("%s with %s", kn_dtype_name(a), kn_dtype_name(b));
            assert_dtype(kn_add(s, kn_ones(s, NULL, a, 0, NULL), kn_ones(s, NULL, b, KN_INTS(2))),
                         promoted(a, b));
            assert_int_equal(kn_result_type(a, b), promoted(a, b));
        }
    }
    assert_same(kn_add(s, VECTOR(KN_INT8, -128, 127), VECTOR(KN_UINT8, 0, 255)), VECTOR(KN_INT16, -128, 382));
}

TEST(types_have_names_and_sizes) {
    FOR_EACH_DTYPE(t) {
        assert_int_equal(kn_dtype_from_name(kn_dtype_name(t)), t);
        assert_int_equal(8 * kn_dtype_size(t), bits_of(t));
    }
    assert_string_equal(kn_dtype_name(KN_BFLOAT16), "bfloat16");
    assert_string_equal(kn_dtype_name((kn_dtype)99), "unknown");
    assert_int_equal(kn_dtype_size((kn_dtype)99), 0);
    assert_int_equal(kn_dtype_from_name("float"), KN_DEFAULT_DTYPE);
    assert_int_equal(kn_dtype_from_name(NULL), KN_DEFAULT_DTYPE);
}

TEST(a_weak_scalar_takes_the_arrays_type_unless_it_is_of_a_higher_kind) {
    FOR_EACH_DTYPE(t) {
        describe_case("%s", kn_dtype_name(t));
        kn_array *x = kn_ones(s, NULL, t, KN_INTS(2));
        assert_dtype(kn_multiply(s, x, kn_bool(s, true)), t);
        assert_dtype(kn_multiply(s, kn_int(s, 3), x), t == KN_BOOL ? KN_INT64 : t);
        assert_dtype(kn_multiply(s, x, kn_float(s, 0.5)), is_exact(t) ? KN_FLOAT64 : t);
        assert_dtype(kn_multiply(s, x, kn_complex(s, 0, 1)),
                     is_exact(t) ? KN_COMPLEX128 : promoted(t, KN_COMPLEX64));
    }
}

TEST(a_weak_scalar_is_rounded_to_the_arrays_type) {
    assert_values(kn_equal(s, VECTOR(KN_FLOAT32, 0.1), kn_float(s, 0.1)), 1);
    assert_values(kn_add(s, VECTOR(KN_UINT8, 200), kn_int(s, 100)), 44);
    assert_numbers(kn_add(s, VECTOR(KN_UINT64, 0), kn_uint(s, UINT64_MAX)), 0, 1, (number[]){UINT64_MAX});
    assert_numbers(kn_multiply(s, VECTOR(KN_FLOAT32, 2), kn_complex(s, 1, -3)), 0, 1,
                   (number[]){number_of(2, -6)});
}

TEST(a_weak_integer_must_fit_except_in_a_comparison) {
    kn_array *bytes = VECTOR(KN_UINT8, 0, 255);
    assert_fails(kn_add(s, bytes, kn_int(s, 256)), KN_ERROR_OVERFLOW, "256 does not fit in uint8");
    assert_fails(kn_add(s, bytes, kn_int(s, -1)), KN_ERROR_OVERFLOW, "-1 does not fit in uint8");
    assert_values(kn_less(s, bytes, kn_int(s, 256)), 1, 1);
    assert_values(kn_equal(s, bytes, kn_int(s, -1)), 0, 0);
    assert_values(kn_greater(s, VECTOR(KN_UINT64, 0, 1e19), kn_int(s, -1)), 1, 1);
    assert_values(kn_less(s, VECTOR(KN_INT8, -1, 127), kn_uint(s, UINT64_MAX)), 1, 1);
}

TEST(signed_and_unsigned_64_bit_integers_compare_exactly) {
    kn_array *a = array_of_numbers(KN_INT64, KN_INTS(3), (number[]){-1, INT64_MAX, INT64_MAX});
    kn_array *b =
        array_of_numbers(KN_UINT64, KN_INTS(3), (number[]){UINT64_MAX, INT64_MAX, (uint64_t)INT64_MAX + 1});
    assert_values(kn_equal(s, a, b), 0, 1, 0);
    assert_values(kn_greater(s, b, a), 1, 0, 1);
}

TEST(weak_scalars_alone_stay_weak_and_launch_nothing) {
    const kn_stats before = stats_now();
    kn_array *half = kn_divide(s, kn_int(s, 1), kn_sqrt(s, kn_int(s, 4)));
    assert_null(kn_array_device(half));
    assert_values(half, 0.5);
    assert_int_equal(RISE(before, launches), 0);
    assert_dtype(kn_multiply(s, VECTOR(KN_FLOAT16, 1), half), KN_FLOAT16);
    assert_dtype(kn_multiply(s, VECTOR(KN_FLOAT16, 1), kn_astype(s, half, KN_FLOAT64)), KN_FLOAT64);
}
