/* The numerical functions from C and from formulas. tests/python compares their values with NumPy's at large.
 */
#include "support.h"

#define F(text) KN_FORMULA(s, text, v, m)
#define OPERANDS                                  \
    kn_array *v = VECTOR(KN_FLOAT64, 1, 4, 2, 8), \
             *m = array_of(KN_FLOAT64, KN_INTS(2, 3), VALUES(3, NAN, 1, 0, 5, 4))

TEST(samples) {
    OPERANDS;
    assert_values(kn_convolve(s, v, VECTOR(KN_INT8, 1, -1), KN_OVERLAP_FULL), 1, 3, -2, 6, -8);
    assert_values(F("correlate(v, [1, -1])"), -3, 2, -6);
    assert_values(kn_interp(s, kn_float(s, 0.5), counting(KN_INT32, KN_INTS(4)), v, NULL), 2.5);
    assert_values(F("interp([-1, 1.5, 9], arange(4), v, right=0)"), 1, 3, 0);
    assert_values(kn_gradient(s, v, NULL, 0, 1), 3, 0.5, 2, 6);
    assert_values(F("gradient(v, 0.5, edge_order=2)"), 11, 1, 4, 20);
    assert_values(kn_trapezoid(s, v, NULL, -1), 10.5);
    assert_values(F("trapezoid(v, [0, 2, 3, 4]) + trapezoid(v, dx=2)"), 34);
    assert_values(F("max(sliding_window_view(v, 2), axis=-1)"), 4, 4, 8);
    assert_values(F("kron([1, 10], v[:2])"), 1, 4, 10, 40);
    assert_fails(kn_convolve(s, v, v, (kn_overlap)3), KN_ERROR_VALUE, "3 is not an overlap");
    assert_fails(F("trapezoid(v, 2)"), KN_ERROR_TYPE, "coordinates");
}

TEST(polynomials_and_moments) {
    OPERANDS;
    kn_array *rank = NULL, *total = NULL;
    assert_close(kn_polyfit(s, v, F("polyval([2, -1, 3], v)"), 2, KN_POLYFIT(.rank = &rank)), 1e-12, 2, -1,
                 3);
    assert_values(rank, 3);
    assert_close(F("polyfit([0, 1, 1], [0, 1, 6], 1, w=[1, 2, 1])"), 1e-12, 2, 0);
    assert_values(kn_average(s, v, VECTOR(KN_INT8, 2, 1, 1, 0), &total, NULL), 2);
    assert_values(total, 4);
    assert_close(kn_cov(s, v, NULL), 1e-14, 28.75 / 3);
    assert_close(F("cov(v, -v, bias=True)[0] + corrcoef(v, -v)[0]"), 1e-14, 8.1875, -8.1875);
}

TEST(gaps_and_running_extremes) {
    OPERANDS;
    assert_values(
        F("stack([nansum(m), nanprod(m[0]), nanmin(m), nanmax(m), nanmean(m[0]), nanvar(m[0], ddof=1)])"), 13,
        3, 0, 5, 2, 2);
    assert_values(F("stack([nanstd(m[0]), nanargmin(m), nanargmax(m), nanmedian(m), nanquantile(m, 0.25)])"),
                  1, 3, 4, 3, 1);
    assert_values(
        F("concat([nancumsum(m[0]), nancumprod(m[0]), cumulative_max(m[0]), cumulative_min(m[1, ::-1])])"), 3,
        3, 4, 3, 3, 3, 3, NAN, NAN, 4, 4, 0);
}

TEST(orders_and_counts) {
    OPERANDS;
    assert_values(
        F("concat([lexsort((-v, v % 2)), lexsort(stack([v % 2, -v])), digitize(v, [4, 2], right=True)])"), 3,
        1, 2, 0, 3, 1, 2, 0, 2, 1, 2, 0);
    assert_values(F("partition(v, 2)[2] + 10 * argpartition(v, -1)[-1]"), 34);
    assert_values(
        F("rows, counts = unique_counts([[1, 2], [0, 9], [1, 2]], axis=0); concat([ravel(rows), counts])"), 0,
        9, 1, 2, 1, 2);
    assert_values(F("histogram2d(v, v % 2, (2, [0, 1, 2]), ((0, 8), None))[0]"), 1, 1, 2, 0);
    assert_values(kn_histogramdd(s, KN_ARRAYS(v), NULL), 1, 1, 0, 0, 1, 0, 0, 0, 0, 1);
    assert_values(F("bitcast(float32(v[:1]), uint16)"), 0, 0x3f80);
}

TEST(a_failed_operand_reaches_every_result) {
    kn_array *v = VECTOR(KN_FLOAT64, 1, 4), *bad = kn_reshape(s, v, KN_INTS(3)), *extra[4] = {NULL};
    const kn_key key = kn_key_from_seed(1);
    const kn_histogram_options *const axes[] = {KN_HISTOGRAM(.edges_used = &extra[0]), NULL};
    kn_array *const results[] = {
        kn_convolve(s, v, bad, KN_OVERLAP_SAME),
        kn_interp(s, v, v, v, KN_INTERP(.left = bad, .period = 1)),
        kn_interp(s, bad, v, v, NULL),
        kn_gradient(s, v, bad, 0, 1),
        kn_trapezoid(s, bad, v, 0),
        kn_polyval(s, v, bad),
        kn_kron(s, bad, v),
        kn_polyfit(s, v, v, 1, KN_POLYFIT(.weights = bad, .covariance = &extra[1])),
        kn_average(s, v, bad, &extra[2], NULL),
        kn_corrcoef(s, v, KN_COV(.weights = bad)),
        kn_cov(s, v, KN_COV(.other = bad)),
        kn_nanargmax(s, bad, NULL),
        kn_cumulative_max(s, bad, 0),
        kn_lexsort(s, KN_ARRAYS(v, bad), 0),
        kn_digitize(s, bad, v, false),
        kn_unique_along(s, bad, 0, KN_UNIQUE(.counts = &extra[3])),
        kn_histogramdd(s, KN_ARRAYS(v, bad), KN_HISTOGRAMDD(.axes = axes, .density = true)),
        kn_bitcast(s, bad, KN_INT8),
        kn_sliding_window_view(s, bad, KN_INTS(1), NULL),
        kn_multivariate_normal(s, v, bad, 0, NULL, key, NULL),
        kn_dirichlet(s, bad, KN_FLOAT64, 0, NULL, key),
        kn_multinomial(s, bad, v, 0, NULL, key),
        kn_multivariate_hypergeometric(s, bad, v, 0, NULL, key),
        kn_permuted(s, bad, 0, key)};
    for (int i = 0; i < COUNT_OF(results) + COUNT_OF(extra); i++) {
        describe_case("result %d", i);
        assert_fails(i < COUNT_OF(results) ? results[i] : extra[i - COUNT_OF(results)], KN_ERROR_VALUE,
                     "cannot become");
    }
}

TEST(an_unknown_name_suggests_the_nearest) {
    OPERANDS;
    assert_fails(F("convlove(v, v)"), KN_ERROR_VALUE,
                 "unknown function 'convlove'; did you mean 'convolve'?");
    assert_fails(F("v.Sum()"), KN_ERROR_VALUE, "did you mean 'sum'?");
    assert_fails(F("arctang(v)"), KN_ERROR_VALUE, "did you mean 'arctan'?");
    assert_fails(F("poison(v)"), KN_ERROR_VALUE, "did you mean 'poisson'?");
    assert_fails(F("astype(v, flaot32)"), KN_ERROR_VALUE, "unknown name 'flaot32'; did you mean 'float32'?");
    assert_fails(F("V + 1"), KN_ERROR_VALUE, "did you mean 'v'?");
    assert_fails(F("v * NaN"), KN_ERROR_VALUE, "did you mean 'nan'?");
    assert_fails(F("total = v; totl += 1"), KN_ERROR_VALUE, "did you mean 'total'?");
    assert_fails(F("twice = lambda y: 2 * y; twise(v)"), KN_ERROR_VALUE, "did you mean 'twice'?");
    assert_null(strstr(kn_array_message(F("w + 1")), "did you mean"));
    assert_null(strstr(kn_array_message(F("frobnicate(v)")), "did you mean"));
}
