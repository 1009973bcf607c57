/* `scattered`, with positions that differ along other axes than their own, as no subscript gives them. */
#include "ops/build.h"
#include "support.h"

/* The positions have this shape, but for 1 along the axes in `same_along`. They go along the third axis. */
static void check(op combine, kn_dtype dtype, const int64_t extents[4], uint32_t same_along) {
    enum { AXIS = 2, EXTENT = 5 };
    describe_case("%s of %s, the same along %#x", op_table[combine].name, kn_dtype_name(dtype), same_along);
    int64_t narrow[4];
    for (int d = 0; d < 4; d++) narrow[d] = same_along >> d & 1 ? 1 : extents[d];
    kn_array *base = kn_astype(
                 s, random_array(KN_INT32, KN_INTS(extents[0], extents[1], EXTENT, extents[3]), -9, 9),
                 dtype),
             *values = kn_astype(s, random_array(KN_INT32, 4, extents, -99, 99), dtype),
             *positions = random_array(KN_INT64, 4, narrow, 0, EXTENT - 2);
    double *expected = doubles_of(base);
    const double *at = doubles_of(kn_broadcast_to(s, positions, 4, extents)), *terms = doubles_of(values);
    for (int64_t i = 0, inner = extents[3]; i < kn_array_size(values); i++) {
        double *to = &expected[(i / inner / extents[AXIS] * EXTENT + (int64_t)at[i]) * inner + i % inner];
        *to = combine == OP_add ? *to + terms[i] : combine == OP_maximum ? fmax(*to, terms[i]) : terms[i];
    }
    const kn_stats before = stats_now();
    BEGIN_CALL(s, "scattered");
    kn_array *result = call_result(
        c, scattered(c, call_array(c, base), call_array(c, positions), call_array(c, values), AXIS, combine));
    assert_int_equal(RISE(before, launches), 0);
    assert_doubles(result, 0, kn_array_size(base), expected);
}

TEST(each_line_has_its_own_positions) {
    const int64_t extents[] = {2, 3, 70, 4};
    check(OP_add, KN_FLOAT32, extents, 0);
    check(OP_maximum, KN_INT32, extents, 0);
    check(OP_where, KN_INT32, extents, 0);
}

TEST(positions_broadcast_along_any_axes) {
    const int64_t extents[] = {2, 3, 70, 4};
    check(OP_maximum, KN_INT32, extents, 1);
    check(OP_add, KN_INT32, extents, 2 | 4);
    check(OP_where, KN_INT32, extents, 1 | 2);
}

TEST(threads_share_lines_and_copies) {
    if (!runs_on("cpu")) skip_because("only the CPU takes values in order");
    check(OP_where, KN_INT32, (const int64_t[]){7, 43, 301, 3}, 0);
    check(OP_add, KN_FLOAT32, (const int64_t[]){2, 3, 20011, 3}, 1);
}

/* The first totals get the terms that are listed, and each of the others has terms of its own magnitude. */
static void check_sums(int64_t extent, int64_t count) {
    static const float listed[][3] = {
        {INFINITY, 1, INFINITY},  {INFINITY, -INFINITY, 1}, {-INFINITY, 3e38F, 1}, {1, NAN, 2},
        {-0.0F, -0.0F, -0.0F},    {-0.0F, 0, -0.0F},        {2.5F, -1.5F, -1},     {3e38F, 3e38F, 1},
        {1e-45F, 3e-45F, -1e-39F}};
    describe_case("%d terms for %d totals", (int)count, (int)extent);
    float *terms = scratch((size_t)count * sizeof(float));
    int64_t *at = scratch((size_t)count * sizeof(int64_t));
    double *sums = scratch((size_t)extent * sizeof(double)),
           *sizes = scratch((size_t)extent * sizeof(double));
    for (int64_t i = 0; i < extent; i++) sums[i] = -0.0;
    for (int64_t i = 0; i < count; i++) {
        const bool is_listed = i / 3 < COUNT_OF(listed);
        at[i] = is_listed ? i / 3 : COUNT_OF(listed) + 1 + random_below(extent - COUNT_OF(listed) - 1);
        terms[i] = is_listed ? listed[i / 3][i % 3]
                             : (float)ldexp(random_fraction() - 0.4,
                                            (int)(at[i] * 7 % 230 - 140 + random_below(20)));
        sums[at[i]] += terms[i], sizes[at[i]] += fabsf(terms[i]);
    }
    kn_array *totals = kn_full(s, NULL, KN_FLOAT32, KN_INTS(extent), kn_float(s, -0.0));
    assert_ok(kn_scatter(totals, KN_SCATTER_ADD,
                         KN_INDEX(KN_BY(kn_from_host(s, NULL, KN_INT64, KN_INTS(count), at))),
                         kn_from_host(s, NULL, KN_FLOAT32, KN_INTS(count), terms)));
    const float *got = bytes_of(totals);
    for (int64_t i = 0; i < extent; i++) {
        const float wanted = (float)sums[i];
        const bool is_right = isnan(wanted) ? isnan(got[i])
                              : isinf(wanted) || sums[i] == 0
                                  ? got[i] == wanted && !signbit(got[i]) == !signbit(wanted)
                                  : fabs(got[i] - sums[i]) <= 2e-6 * sizes[i];
        if (!is_right) fail_because("total %d is %a, and not %a", (int)i, got[i], wanted);
    }
}

/* A GPU goes through the terms once where the totals are few, and otherwise twice. */
TEST(sums_keep_their_digits_at_every_magnitude) {
    check_sums(50, 30000);
    check_sums(20000, 30000);
}
