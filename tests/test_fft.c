/* Fourier transforms, against their definition. The Python tests compare many more cases with NumPy. */
#include "support.h"

static number root_of_unity(int64_t numerator, int64_t denominator) {
    const long double angle = 2 * M_PIl * (long double)(numerator % denominator) / (long double)denominator;
    return number_of(cosl(angle), sinl(angle));
}

static kn_array *noise(kn_dtype dtype, int ndim, const int64_t *shape) {
    return random_array(dtype, ndim, shape, -1, 1);
}

static double tolerance_for(kn_dtype dtype) { return part_type(dtype) == KN_FLOAT32 ? 1e-5 : 2e-14; }

static void assert_near(kn_array *x, kn_array *expected) {
    assert_numbers(x, tolerance_for(kn_array_dtype(x)), kn_array_size(expected), numbers_of(expected));
}

/* Compares a sample of the terms, which are scaled to be of the size of x's elements. */
static void check_terms(kn_array *terms, kn_array *x, int axis, int sign) {
    const int64_t n = kn_array_shape(x)[axis], kept = kn_array_shape(terms)[axis];
    int64_t inner = 1;
    for (int d = axis + 1; d < kn_array_ndim(x); d++) inner *= kn_array_shape(x)[d];
    const number *points = numbers_of(x);
    const void *data = bytes_of(terms);
    for (int64_t work = 0; work < 3 * n + 2000; work += n) {
        const int64_t at = random_below(kn_array_size(terms)), k = at / inner % kept;
        number sum = 0;
        for (int64_t j = 0; j < n; j++)
            sum += points[(at / inner / kept * n + j) * inner + at % inner] * root_of_unity(sign * j * k, n);
        check_element(HERE, kn_array_dtype(terms), data, at, tolerance_for(kn_array_dtype(terms)),
                      sum / sqrtl((long double)n));
    }
}

TEST(terms_follow_the_definition) {
    const int64_t cases[][4] = {{1, 2, 1},    {3, 7, 1},    {2, 30, 19},
                                {1, 101, 40}, {700, 64, 1}, {1, 270000, 1}};
    const kn_fft_options *ortho = KN_FFT(.norm = KN_FFT_ORTHO);
    for (int i = 0; i < 2 * case_count(COUNT_OF(cases), COUNT_OF(cases), 3) && i < 2 * COUNT_OF(cases); i++) {
        const int64_t *shape = cases[i / 2];
        describe_case("case %d", i);
        kn_array *z = noise(i % 2 ? KN_COMPLEX64 : KN_COMPLEX128, 3, shape),
                 *x = noise(i % 2 ? KN_FLOAT32 : KN_FLOAT64, 3, shape);
        check_terms(kn_fft(s, z, 1, ortho), z, 1, -1);
        check_terms(kn_ifft(s, z, 1, ortho), z, 1, 1);
        check_terms(kn_rfft(s, x, 1, ortho), x, 1, -1);
        assert_near(kn_irfft(s, kn_rfft(s, x, 1, NULL), 1, KN_FFT(.n = shape[1])), x);
    }
}

TEST(several_axes_are_one_after_another) {
    kn_array *x = noise(KN_FLOAT64, KN_INTS(3, 2, 4, 5, 6)), *expected = x;
    for (int axis = 0; axis < 5; axis++) expected = kn_ifft(s, expected, axis, NULL);
    assert_near(kn_ifftn(s, x, 0, NULL, NULL), expected);
    assert_near(kn_irfftn(s, kn_rfftn(s, x, KN_INTS(3, 0, 2), NULL), KN_INTS(3, 0, 2), NULL), x);
}

TEST(a_half_spectrum_is_kept_and_need_not_be_hermitian) {
    kn_array *z = noise(KN_COMPLEX128, KN_INTS(16, 9)),
             *before = array_of_numbers(KN_COMPLEX128, KN_INTS(16, 9), numbers_of(z));
    assert_near(kn_irfftn(s, z, 0, NULL, NULL), kn_irfft(s, kn_ifft(s, z, 0, NULL), 1, NULL));
    assert_same(z, before);
    kn_array *ends =
        array_of_numbers(KN_COMPLEX64, KN_INTS(3), (number[]){number_of(8, 5), 0, number_of(4, 7)});
    assert_values(kn_irfft(s, ends, 0, NULL), 3, 1, 3, 1);
    assert_values(kn_hfft(s, ends, 0, NULL), 12, 4, 12, 4);
}

TEST(runs_repeat_while_plans_come_and_go) {
    kn_array *z = noise(KN_COMPLEX64, KN_INTS(300, 300)), *first = kn_fftn(s, z, 0, NULL, NULL);
    kn_array *pulse = VECTOR(KN_COMPLEX64, 3);
    for (int n = 2; n < case_count(300, 80, 3); n++)
        assert_close(kn_index(s, kn_fft(s, pulse, 0, KN_FFT(.n = n)), KN_INDEX(KN_AT(-1))), 1e-5, 3);
    assert_same(kn_fftn(s, z, 0, NULL, NULL), first);
}

TEST(only_opencl_falls_back_to_the_host) {
    kn_array *z = noise(KN_COMPLEX64, KN_INTS(4, 4));
    const kn_stats before = stats_now();
    assert_ptr_equal(kn_array_device(kn_fftn(s, z, 0, NULL, NULL)), kn_array_device(z));
    assert_int_equal(RISE(before, host_fallbacks), runs_on("opencl"));
}

TEST(bad_arguments) {
    kn_array *z = VECTOR(KN_COMPLEX64, 1);
    assert_fails(kn_fft(s, NULL, 0, NULL), KN_ERROR_VALUE, "NULL");
    assert_fails(kn_fft(s, z, 1, NULL), KN_ERROR_VALUE, "axis");
    assert_fails(kn_fft(s, z, 0, KN_FFT(.n = -1)), KN_ERROR_VALUE, "-1 points");
    assert_fails(kn_fft(s, z, 0, KN_FFT(.n = INT64_MAX)), KN_ERROR_VALUE, "fft: ");
    assert_fails(kn_fft(s, z, 0, KN_FFT(.norm = (kn_fft_norm)3)), KN_ERROR_VALUE, "no norm 3");
    assert_fails(kn_rfft(s, z, 0, NULL), KN_ERROR_TYPE, "must be real");
    assert_fails(kn_irfft(s, z, 0, NULL), KN_ERROR_VALUE, "with 0 points");
    assert_fails(kn_fftn(s, z, KN_INTS(0, -1), NULL), KN_ERROR_VALUE, "twice");
    assert_fails(kn_irfftn(s, kn_float(s, 1), 0, NULL, NULL), KN_ERROR_VALUE, "needs an axis");
    assert_fails(kn_fftfreq(s, NULL, KN_INT32, 4, 1), KN_ERROR_TYPE, "real float");
    assert_fails(kn_fftshift(s, z, KN_INTS(2)), KN_ERROR_VALUE, "fftshift: axis");
}

TEST(in_formulas) {
    kn_array *x = VECTOR(KN_FLOAT64, 1, 2, 3, 4);
    assert_close(KN_FORMULA(s, "imag(fft(x, norm='forward'))", x), 1e-15, 0, 0.5, 0, -0.5);
    assert_close(KN_FORMULA(s, "irfftn(rfftn(x, s=[6]))", x), 1e-15, 1, 2, 3, 4, 0, 0);
    assert_values(KN_FORMULA(s, "fftshift(fftfreq(len(x), d=0.25))", x), -2, -1, 0, 1);
    assert_fails(KN_FORMULA(s, "fft(x, 0)", x), KN_ERROR_TYPE, "at least 1");
}

TEST(a_transform_runs_once_and_only_when_it_is_read) {
    if (runs_on("opencl")) skip_because("the host does the transform, at the call");
    kn_array *x = VECTOR(KN_COMPLEX64, 1, 2, 3, 4);
    const kn_stats before = stats_now();
    kn_array *twice = kn_real(s, kn_add(s, kn_fft(s, x, 0, NULL), kn_fft(s, x, 0, NULL)));
    kn_array *unread = kn_irfft(s, x, 0, NULL);
    assert_ok(kn_array_status(unread));
    assert_int_equal(RISE(before, launches), 0);
    assert_values(twice, 20, -4, -4, -4);
    assert_int_equal(RISE(before, launches), 2);
}

SCENARIO(transform_without_reading) {
    kn_array *x = kn_ones(NULL, NULL, KN_FLOAT64, KN_INTS(4)), *terms = kn_fft(NULL, x, 0, NULL);
    if (kn_array_status(terms) == KN_ERROR_UNAVAILABLE) printf("%s", kn_array_message(terms));
    kn_release(x), kn_release(terms);
    return 0;
}

TEST(a_missing_library_fails_the_call) {
    if (!runs_on_host()) skip_because("the scenario chooses its own devices");
    FILE *empty = fopen(scratch_path("libfftw3.so.3"), "w"); /* it hides the system's */
    assert_non_null(empty);
    fclose(empty);
    const char *const devices[] = {"cpu", "isolated:cpu"};
    for (int i = 0; i < COUNT_OF(devices); i++) {
        const char *settings =
            scratch_text("KILN_DEVICE=%s KILN_FFTW= LD_LIBRARY_PATH=%s", devices[i], scratch_path(""));
        assert_non_null(strstr(run_scenario("transform_without_reading", settings), "libfftw3-double3"));
    }
}
