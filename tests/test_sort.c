/* Sorting, and what rests on it, against qsort. */
#include "support.h"

typedef struct ranked {
    number value;
    int64_t position;
} ranked;

static int compare_parts(long double a, long double b) {
    if (isnan(a) || isnan(b)) return (isnan(a) != 0) - (isnan(b) != 0);
    return (a > b) - (a < b);
}

static int compare_stably(const void *left, const void *right, void *descending) {
    const ranked *a = left, *b = right;
    int order = compare_parts(real_of(a->value), real_of(b->value));
    if (!order) order = compare_parts(imaginary_of(a->value), imaginary_of(b->value));
    if (!order) return (a->position > b->position) - (a->position < b->position);
    return *(bool *)descending ? -order : order;
}

/* For each row, the positions that sort it. */
static int64_t *reference_order(kn_dtype dtype, const void *data, int64_t rows, int64_t length,
                                bool descending) {
    int64_t *order = scratch((size_t)(rows * length) * sizeof *order);
    ranked *row = malloc((size_t)length * sizeof *row);
    assert_non_null(row);
    for (int64_t at = 0; at < rows * length; at += length) {
        for (int64_t i = 0; i < length; i++) row[i] = (ranked){element_get(dtype, data, at + i), i};
        qsort_r(row, (size_t)length, sizeof *row, compare_stably, &descending);
        for (int64_t i = 0; i < length; i++) order[at + i] = row[i].position;
    }
    free(row);
    return order;
}

typedef enum pattern { ANY_BITS, SPECIAL, BELL, FEW, EQUAL, RISING, FALLING, CLUSTERS, PATTERNS } pattern;

static void fill_element(kn_dtype dtype, char *data, int64_t i, pattern p) {
    const size_t size = kn_dtype_size(dtype);
    const long double specials[] = {
        0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 1, -1, lowest_of(dtype), highest_of(dtype)};
    uint64_t bits[] = {random_bits(), random_bits()};
    switch (dtype == KN_BOOL && (p == ANY_BITS || p == CLUSTERS) ? FEW : p) {
    case CLUSTERS: /* keys that differ only in their first and their last bits */
        bits[0] &= (uint64_t)5 << (size < 8 ? 8 * size - 3 : 61) | 0x1ff;
        /* fall through */
    case ANY_BITS: memcpy(data + i * size, bits, size); break;
    case SPECIAL:
        element_set(
            dtype, data, i,
            number_of(specials[random_below(COUNT_OF(specials))], is_complex(dtype) ? random_below(3) : 0));
        break;
    case BELL: element_set(dtype, data, i, 100 * (random_fraction() - random_fraction())); break;
    case FEW: element_set(dtype, data, i, random_below(3)); break;
    case EQUAL: element_set(dtype, data, i, 7); break;
    default: element_set(dtype, data, i, p == RISING ? i : 100000 - i);
    }
}

static void check_results(kn_dtype dtype, const char *data, const int64_t *order, int64_t length,
                          kn_array *sorted, kn_array *positions) {
    const int64_t size = (int64_t)kn_dtype_size(dtype), count = kn_array_size(sorted);
    const char *elements = bytes_of(sorted);
    const int64_t *found = bytes_of(positions);
    for (int64_t i = 0; i < count; i++) {
        if (found[i] != order[i])
            fail_because("position %lld is %lld, not %lld", (long long)i, (long long)found[i],
                         (long long)order[i]);
        if (memcmp(elements + i * size, data + (i - i % length + order[i]) * size, (size_t)size) != 0)
            fail_because("element %lld has the wrong bits", (long long)i);
    }
}

/* Elements alone, positions alone and both together are three different requests to the kernels. */
static void check_sort(kn_dtype dtype, int64_t rows, int64_t length, pattern p, bool descending) {
    describe_case("%s, %lld rows of %lld, pattern %d, descending %d", kn_dtype_name(dtype), (long long)rows,
                  (long long)length, p, descending);
    char *data = scratch((size_t)(rows * length) * kn_dtype_size(dtype));
    for (int64_t i = 0; i < rows * length; i++) fill_element(dtype, data, i, p);
    const int64_t *order = reference_order(dtype, data, rows, length, descending);
    kn_array *x = kn_from_host(s, NULL, dtype, KN_INTS(rows, length), data);
    check_results(dtype, data, order, length, kn_sort(s, x, -1, KN_SORT(.descending = descending)),
                  kn_argsort(s, x, -1, KN_SORT(.descending = descending)));
    kn_array *positions = NULL,
             *top = kn_top_k(s, x, length, 1, KN_TOP_K(.smallest = !descending, .indices = &positions));
    check_results(dtype, data, order, length, top, positions);
    assert_memory_equal(bytes_of(x), data, (size_t)(rows * length) * kn_dtype_size(dtype));
    kn_scope_clear(s);
}

TEST(nan_goes_last) {
    kn_array *x = VECTOR(KN_FLOAT32, 2, NAN, 7, -1);
    assert_values(kn_sort(s, x, 0, NULL), -1, 2, 7, NAN);
    assert_values(kn_argsort(s, x, 0, NULL), 3, 0, 2, 1);
    assert_values(kn_sort(s, x, 0, KN_SORT(.descending = true)), NAN, 7, 2, -1);
}

TEST(every_type_sorts_stably_and_keeps_its_bits) {
    FOR_EACH_DTYPE(dtype) {
        if (dtype == KN_COMPLEX128 && runs_on("opencl")) continue;
        for (pattern p = 0; p < PATTERNS; p++) {
            check_sort(dtype, 3, 21, p, p % 2);
            if (is_complex(dtype) && !runs_on("cpu")) continue; /* each shape costs it several compiles */
            check_sort(dtype, 2, 700, p, !(p % 2));
            check_sort(dtype, 1, 9001, p, random_below(2));
        }
    }
}

TEST(every_type_sorts_long_rows) {
    for (kn_dtype dtype = KN_BOOL; dtype <= KN_FLOAT64; dtype++) {
        check_sort(dtype, 1, 70001, ANY_BITS, dtype % 2);
        check_sort(dtype, 1, 66000, SPECIAL, !(dtype % 2));
    }
}

TEST(lengths_around_every_boundary) {
    const kn_dtype dtypes[] = {KN_FLOAT32, KN_INT64, KN_FLOAT64, KN_INT16};
    for (int64_t power = 2; power <= 1 << 16; power *= 2)
        for (int64_t length = power - 1; length <= power + 1; length++)
            check_sort(dtypes[random_below(COUNT_OF(dtypes))], 2 + 9000 / length, length, random_below(3),
                       random_below(2));
}

TEST(long_rows_of_skewed_keys) {
    for (pattern p = BELL; p < PATTERNS; p++) {
        check_sort(KN_FLOAT32, 1, 150001, p, p % 2);
        check_sort(KN_FLOAT64, 3, 66001, p, !(p % 2));
    }
}

TEST(very_many_rows) { check_sort(KN_FLOAT32, 300000, 2, ANY_BITS, false); }

/* More than a thread's own memory holds, and more tiles than one round of a GPU's scan takes. */
TEST(a_row_of_millions_that_are_nearly_all_alike) {
    enum { LENGTH = 4500000, SPACING = 5000, OUTLIERS = LENGTH / SPACING };
    int32_t *data = scratch(LENGTH * sizeof *data);
    for (int i = 0; i < LENGTH; i += SPACING) data[i] = LENGTH - i;
    kn_array *x = kn_from_host(s, NULL, KN_INT32, KN_INTS(LENGTH), data);
    int64_t *order = scratch(LENGTH * sizeof *order), zeros = 0;
    for (int i = 0; i < LENGTH; i++) order[data[i] ? LENGTH - 1 - i / SPACING : zeros++] = i;
    assert_int_equal(zeros, LENGTH - OUTLIERS);
    check_results(KN_INT32, (char *)data, order, LENGTH, kn_sort(s, x, 0, NULL), kn_argsort(s, x, 0, NULL));
}

TEST(any_axis_of_any_view) {
    kn_array *x = array_of(KN_INT32, KN_INTS(2, 3), VALUES(5, 1, 9, 2, 8, 0));
    assert_values(kn_sort(s, x, 0, NULL), 2, 1, 0, 5, 8, 9);
    assert_values(kn_argsort(s, x, -2, NULL), 1, 0, 1, 0, 1, 0);
    assert_values(kn_sort(s, kn_matrix_transpose(s, x), 1, NULL), 2, 5, 1, 8, 0, 9);
    assert_values(kn_sort(s, kn_index(s, x, KN_INDEX(KN_AT(1))), 0, NULL), 0, 2, 8);
    assert_values(kn_sort(s, kn_index(s, x, KN_INDEX(KN_AT(0))), 0, NULL), 1, 5, 9);
    assert_values(kn_sort(s, kn_negative(s, x), 1, NULL), -9, -5, -1, -8, -2, 0);
}

TEST(empty_arrays_and_bad_arguments) {
    kn_array *empty = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(3, 0)), *x = VECTOR(KN_INT32, 3, 1, 2);
    assert_shape(kn_sort(s, empty, 0, NULL), 3, 0);
    assert_shape(kn_argsort(s, empty, 1, NULL), 3, 0);
    assert_dtype(kn_argsort(s, empty, 1, NULL), KN_INT64);
    assert_shape(kn_top_k(s, x, 0, 0, NULL), 0);
    assert_shape(kn_unique(s, empty, NULL), 0);
    assert_fails(kn_sort(s, x, 1, NULL), KN_ERROR_VALUE, "sort");
    assert_fails(kn_top_k(s, x, 4, 0, NULL), KN_ERROR_VALUE, "fewer than 4");
    assert_fails(kn_top_k(s, x, -1, 0, NULL), KN_ERROR_VALUE, "k is -1");
    assert_fails(kn_sort(s, kn_take(s, x, VECTOR(KN_INT64, 0, 3), 0), 0, NULL), KN_ERROR_INDEX, "");
}

TEST(new_lengths_and_orders_compile_nothing) {
    kn_stats before = stats_now();
    for (int64_t round = 0; round < 2; round++) {
        before = stats_now();
        for (int64_t length = 3 + round; length < 100000; length = 3 * length + round)
            assert_ok(kn_array_status(kn_sort(s, counting(round ? KN_INT32 : KN_FLOAT32, KN_INTS(length)), 0,
                                              KN_SORT(.descending = round))));
    }
    assert_int_equal(RISE(before, compiles) + RISE(before, disk_cache_hits), 0);
}

TEST(top_k_takes_the_first_of_equals) {
    kn_array *x = array_of(KN_FLOAT32, KN_INTS(2, 4), VALUES(3, 9, 3, 1, 4, NAN, 8, 8)), *at = NULL;
    assert_values(kn_top_k(s, x, 2, 1, KN_TOP_K(.indices = &at)), 9, 3, NAN, 8);
    assert_values(at, 1, 0, 1, 2);
    assert_values(kn_top_k(s, x, 1, 0, KN_TOP_K(.smallest = true, .indices = &at)), 3, 9, 3, 1);
    assert_shape(at, 1, 4);
    assert_values(at, 0, 0, 0, 0);
}

TEST(quantiles_interpolate) {
    enum { ROWS = 3, LENGTH = 38, QUANTILES = 5 };
    const double q[QUANTILES] = {0, 0.1, 0.5, 0.99, 1};
    kn_array *x = random_array(KN_FLOAT64, KN_INTS(ROWS, LENGTH), -5, 5);
    const double *data = doubles_of(x);
    const int64_t *order = reference_order(KN_FLOAT64, data, ROWS, LENGTH, false);
    double expected[QUANTILES * ROWS];
    for (int i = 0; i < COUNT_OF(expected); i++) {
        const int row = i % ROWS * LENGTH;
        const double at = q[i / ROWS] * (LENGTH - 1), low = data[row + order[row + (int)floor(at)]],
                     high = data[row + order[row + (int)ceil(at)]];
        expected[i] = low + (high - low) * (at - floor(at));
    }
    kn_array *found =
        kn_quantile(s, x, array_of(KN_FLOAT64, KN_INTS(QUANTILES), QUANTILES, q), KN_REDUCE(KN_AXES(1)));
    assert_shape(found, QUANTILES, ROWS);
    assert_doubles(found, 1e-14, COUNT_OF(expected), expected);
}

TEST(quantiles_of_integers_nan_and_nothing) {
    kn_array *x = array_of(KN_INT32, KN_INTS(2, 2), VALUES(1, 8, 4, 3)), *half = kn_float(s, 0.5);
    assert_dtype(kn_quantile(s, x, half, NULL), KN_FLOAT64);
    assert_values(kn_quantile(s, x, half, NULL), 3.5);
    kn_array *by_column = kn_quantile(s, x, half, KN_REDUCE(KN_AXES(0), .keepdims = true));
    assert_shape(by_column, 1, 2);
    assert_values(by_column, 2.5, 5.5);
    assert_values(kn_quantile(s, VECTOR(KN_FLOAT32, 1, NAN, 2), kn_float(s, 0), NULL), NAN);
    assert_values(kn_quantile(s, kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(0)), half, NULL), NAN);
    assert_fails(kn_quantile(s, x, kn_float(s, 1.5), NULL), KN_ERROR_VALUE, "between 0 and 1");
    assert_fails(kn_quantile(s, VECTOR(KN_COMPLEX64, 1), half, NULL), KN_ERROR_TYPE, "complex");
}

TEST(quantiles_span_infinite_gaps) {
    kn_array *pairs =
        array_of(KN_FLOAT32, KN_INTS(5, 2),
                 VALUES(1, INFINITY, -INFINITY, 1, -3e38, 3e38, INFINITY, INFINITY, -INFINITY, INFINITY));
    assert_values(kn_quantile(s, pairs, kn_float(s, 0.5), KN_REDUCE(KN_AXES(1))), INFINITY, -INFINITY, 0,
                  INFINITY, NAN);
    assert_values(kn_quantile(s, VECTOR(KN_FLOAT32, 1, 2, INFINITY), kn_float(s, 0.5), NULL), 2);
}

TEST(unique_values_with_their_places_and_counts) {
    enum { LIMIT = 300, LENGTH = 20000 };
    kn_array *x = random_array(KN_INT32, KN_INTS(4, LENGTH / 4), 0, LIMIT - 1), *first, *inverse, *counts;
    const int32_t *data = bytes_of(x);
    double values[LIMIT], firsts[LIMIT], totals[LIMIT] = {0}, *ranks = scratch(LENGTH * sizeof *ranks);
    int distinct = 0;
    for (int value = 0; value < LIMIT; value++) {
        for (int i = LENGTH - 1; i >= 0; i--)
            if (data[i] == value)
                values[distinct] = value, firsts[distinct] = i, totals[distinct]++, ranks[i] = distinct;
        distinct += totals[distinct] > 0;
    }
    assert_doubles(
        kn_unique(s, x, KN_UNIQUE(.indices = &first, .inverse_indices = &inverse, .counts = &counts)), 0,
        distinct, values);
    assert_doubles(first, 0, distinct, firsts);
    assert_doubles(counts, 0, distinct, totals);
    assert_shape(inverse, 4, LENGTH / 4);
    assert_doubles(inverse, 0, LENGTH, ranks);
}

TEST(each_nan_is_unique_and_the_zeros_are_not) {
    kn_array *counts = NULL;
    assert_values(kn_unique(s, VECTOR(KN_FLOAT32, NAN, 0.0, 2, -0.0, NAN, 2), KN_UNIQUE(.counts = &counts)),
                  0, 2, NAN, NAN);
    assert_values(counts, 2, 2, 1, 1);
}

/* The launches that evaluating x takes. */
static uint64_t launches_for(kn_array *x) {
    const kn_stats before = stats_now();
    assert_ok(kn_eval(KN_ARRAYS(x)));
    return RISE(before, launches);
}

TEST(sorting_launches_nothing_until_it_is_read) {
    kn_array *x = VECTOR(KN_FLOAT32, 3, 1, 2, 5, 4, 9, 8, 7), *z = VECTOR(KN_COMPLEX64, 2, 1);
    kn_array *sorter = VECTOR(KN_INT64, 1, 2, 0, 4, 3, 7, 6, 5);
    const uint64_t of_one_sort = launches_for(kn_sort(s, x, 0, KN_SORT(.descending = true)));
    const kn_stats before = stats_now();
    kn_array *sorted = kn_sort(s, x, 0, NULL), *order = kn_argsort(s, z, 0, NULL);
    kn_array *greatest = kn_top_k(s, x, 1, 0, NULL), *median = kn_quantile(s, x, kn_float(s, 0.5), NULL);
    kn_array *place = kn_searchsorted(s, x, kn_float(s, 6), KN_SEARCHSORTED(.sorter = sorter));
    assert_int_equal(RISE(before, launches), 0);
    assert_values(sorted, 1, 2, 3, 4, 5, 7, 8, 9);
    assert_int_equal(RISE(before, launches), of_one_sort); /* the others have not run */
    assert_values(order, 1, 0);
    assert_values(greatest, 9);
    assert_values(median, 4.5);
    assert_values(place, 5);
}

TEST(equal_sorts_are_merged) {
    kn_array *x = VECTOR(KN_INT32, 3, 1, 2), *up = kn_sort(s, x, 0, NULL);
    kn_array *twice = kn_add(s, up, kn_sort(s, x, 0, NULL));
    kn_array *both_ways = kn_add(s, kn_sort(s, x, 0, NULL), kn_sort(s, x, 0, KN_SORT(.descending = true)));
    assert_int_equal(launches_for(twice), 2);
    assert_int_equal(launches_for(both_ways), 3);
    assert_values(twice, 2, 4, 6);
    assert_values(both_ways, 4, 4, 4);
}

TEST(values_and_positions_come_from_one_sort) {
    kn_array *positions = NULL;
    kn_array *values = kn_top_k(s, VECTOR(KN_INT32, 3, 1, 2), 3, 0, KN_TOP_K(.indices = &positions));
    assert_int_equal(launches_for(values), 1);
    assert_int_equal(launches_for(positions), 0);
    assert_values(values, 3, 2, 1);
    assert_values(positions, 0, 2, 1);
}

TEST(the_greatest_few_let_go_of_the_rest) {
    kn_array *x = counting(KN_INT32, KN_INTS(1 << 16));
    const kn_stats before = stats_now();
    assert_values(kn_negative(s, kn_top_k(s, x, 2, 0, NULL)), -65535, -65534);
    assert_true(RISE(before, live_bytes) < 1 << 16);
}

TEST(a_pending_sort_does_not_see_later_writes) {
    kn_array *x = VECTOR(KN_INT32, 3, 1, 2), *sorted = kn_sort(s, x, 0, NULL);
    assert_ok(kn_assign(x, KN_INDEX(KN_AT(0)), kn_int(s, 0)));
    assert_values(sorted, 1, 2, 3);
    assert_values(x, 0, 1, 2);
}
