/* Arrays put together from the elements of others. */
#include "support.h"

enum { ROWS = 5, COLUMNS = 7 };

static kn_array *matrix(void) { return counting(KN_INT32, KN_INTS(ROWS, COLUMNS)); }

/* The result has this shape, and holds at each i and j the value of the expression. */
#define assert_each(x, rows, columns, expression)                                                       \
    do {                                                                                                \
        kn_array *result = (x);                                                                         \
        assert_shape(result, rows, columns);                                                            \
        double *expected = scratch((size_t)kn_array_size(result) * sizeof *expected), *next = expected; \
        for (int64_t i = 0; i < (rows); i++)                                                            \
            for (int64_t j = 0; j < (columns); j++) *next++ = (double)(expression);                     \
        assert_doubles(result, 0, next - expected, expected);                                           \
    } while (0)

static int64_t modulo(int64_t a, int64_t b) { return (a % b + b) % b; }
static int64_t element(int64_t i, int64_t j) { return i * COLUMNS + j; }

TEST(concat_joins_and_promotes) {
    kn_array *x = matrix(), *empty = kn_zeros(s, NULL, KN_INT32, KN_INTS(0, COLUMNS));
    assert_each(kn_concat(s, KN_ARRAYS(x, empty, kn_negative(s, x)), 0), 2 * (int64_t)ROWS, COLUMNS,
                i < ROWS ? element(i, j) : -element(i - ROWS, j));
    kn_array *mixed = kn_concat(s, KN_ARRAYS(counting(KN_FLOAT32, KN_INTS(ROWS, 1)), x), -1);
    assert_dtype(mixed, KN_FLOAT64);
    assert_each(mixed, ROWS, COLUMNS + 1, j ? element(i, j - 1) : i);
    assert_fails(kn_concat(s, KN_ARRAYS(x, empty), 1), KN_ERROR_VALUE, "do not join");
    assert_fails(kn_concat(s, KN_ARRAYS(x, VECTOR(KN_INT32, 1)), 0), KN_ERROR_VALUE, "do not join");
    assert_fails(kn_concat(s, 0, NULL, 0), KN_ERROR_VALUE, "no arrays");
}

TEST(concat_of_large_parts_at_odd_offsets) {
    kn_array *part = counting(KN_FLOAT32, KN_INTS(2, 40001));
    assert_each(kn_concat(s, KN_ARRAYS(part, part, part), 1), 2, 120003, i * 40001 + j % 40001);
}

TEST(a_failed_part_fails_the_whole) {
    kn_array *x = VECTOR(KN_INT32, 1, 2), *bad = kn_take(s, x, VECTOR(KN_INT64, 0, 2), 0);
    assert_fails(kn_concat(s, KN_ARRAYS(bad, x), 0), KN_ERROR_INDEX, "out of range");
}

TEST(stack_takes_more_parts_than_a_kernel_has_arguments) {
    enum { PARTS = 100 };
    kn_array *parts[PARTS];
    for (int i = 0; i < PARTS; i++) parts[i] = VECTOR(KN_INT32, i, i + 1000);
    assert_each(kn_stack(s, PARTS, parts, 0), PARTS, 2, i + 1000 * j);
    assert_each(kn_stack(s, PARTS, parts, -1), 2, PARTS, j + 1000 * i);
    assert_fails(kn_stack(s, KN_ARRAYS(parts[0], matrix()), 0), KN_ERROR_VALUE, "differ");
}

TEST(roll_shifts_cyclically) {
    const int64_t shifts[] = {0, 1, -3, 36, INT64_MIN}, count = (int64_t)ROWS * COLUMNS;
    for (int k = 0; k < COUNT_OF(shifts); k++) {
        const int64_t shift = shifts[k];
        describe_case("by %lld", (long long)shift);
        assert_each(kn_roll(s, matrix(), 1, &shift, NULL), ROWS, COLUMNS,
                    modulo(element(i, j) - shift % count, count));
        assert_each(kn_roll(s, matrix(), KN_INTS(shift, 2), KN_ITEMS(int64_t, -1, 0)), ROWS, COLUMNS,
                    element(modulo(i - 2, ROWS), modulo(j - shift % COLUMNS, COLUMNS)));
    }
    assert_shape(kn_roll(s, kn_zeros(s, NULL, KN_INT32, KN_INTS(0, 2)), KN_INTS(1), NULL), 0, 2);
    assert_fails(kn_roll(s, matrix(), KN_INTS(1), KN_ITEMS(int64_t, 2)), KN_ERROR_VALUE, "axis");
}

TEST(repeat_and_tile) {
    assert_each(kn_repeat(s, matrix(), kn_int(s, 3), 0), 3 * (int64_t)ROWS, COLUMNS, element(i / 3, j));
    assert_each(kn_repeat(s, matrix(), VECTOR(KN_INT64, 2), 1), ROWS, 2 * (int64_t)COLUMNS,
                element(i, j / 2));
    assert_each(kn_tile(s, matrix(), KN_INTS(2, 3)), 10, 21, element(i % ROWS, j % COLUMNS));
    assert_each(kn_tile(s, VECTOR(KN_INT32, 0, 1), KN_INTS(3, 2)), 3, 4, j % 2);
    assert_shape(kn_tile(s, matrix(), KN_INTS(0)), ROWS, 0);
    assert_fails(kn_repeat(s, matrix(), kn_int(s, -1), 0), KN_ERROR_VALUE, "-1 times");
    assert_fails(kn_repeat(s, matrix(), kn_float(s, 2), 0), KN_ERROR_TYPE, "integers");
    assert_fails(kn_tile(s, matrix(), KN_INTS(1 << 30, 1 << 30)), KN_ERROR_VALUE, "");
}

TEST(repeat_by_counts) {
    const int64_t sources[] = {0, 0, 2, 3, 3, 3};
    assert_each(kn_repeat(s, matrix(), VECTOR(KN_INT64, 2, 0, 1, 3, 0), 0), 6, COLUMNS,
                element(sources[i], j));
    assert_shape(kn_repeat(s, matrix(), VECTOR(KN_INT64, 0, 0, 0, 0, 0), 0), 0, COLUMNS);
    assert_fails(kn_repeat(s, matrix(), VECTOR(KN_INT64, 1, 1, -2, 1, 1), 0), KN_ERROR_VALUE, "-2 times");
    assert_fails(kn_repeat(s, matrix(), VECTOR(KN_INT64, 1, 2), 0), KN_ERROR_VALUE, "do not fit");
}

static int64_t source_of(kn_pad_mode mode, int64_t at, int64_t extent) {
    if (mode == KN_PAD_WRAP) return modulo(at, extent);
    if (mode == KN_PAD_EDGE) return at < 0 ? 0 : at < extent ? at : extent - 1;
    const int64_t skips_edge = mode == KN_PAD_REFLECT;
    while (at < 0 || at >= extent) at = at < 0 ? -at - 1 + skips_edge : 2 * extent - 1 - skips_edge - at;
    return at;
}

TEST(pad_in_every_mode_and_wider_than_the_array) {
    for (kn_pad_mode mode = KN_PAD_EDGE; mode <= KN_PAD_WRAP; mode++) {
        describe_case("mode %d", mode);
        assert_each(kn_pad(s, matrix(), KN_INTS(12, 0, 2, 17), KN_PAD(.mode = mode)), ROWS + 12, COLUMNS + 19,
                    element(source_of(mode, i - 12, ROWS), source_of(mode, j - 2, COLUMNS)));
    }
    assert_each(kn_pad(s, matrix(), KN_INTS(1, 2), KN_PAD(.value = kn_int(s, -1))), ROWS + 3, COLUMNS + 3,
                i >= 1 && i <= ROWS && j >= 1 && j <= COLUMNS ? element(i - 1, j - 1) : -1);
    assert_values(kn_pad(s, VECTOR(KN_INT32, 4), KN_INTS(2), KN_PAD(.mode = KN_PAD_REFLECT)), 4, 4, 4, 4, 4);
}

TEST(pad_of_nothing_and_bad_widths) {
    kn_array *empty = kn_zeros(s, NULL, KN_INT32, KN_INTS(0));
    assert_values(kn_pad(s, empty, KN_INTS(1), NULL), 0, 0);
    assert_fails(kn_pad(s, empty, KN_INTS(1), KN_PAD(.mode = KN_PAD_EDGE)), KN_ERROR_VALUE, "empty");
    assert_fails(kn_pad(s, matrix(), KN_INTS(-1), NULL), KN_ERROR_VALUE, "widths");
    assert_fails(kn_pad(s, matrix(), KN_INTS(1, 2, 3), NULL), KN_ERROR_VALUE, "widths");
}

TEST(triangles) {
    const int64_t offsets[] = {0, 2, -1, INT64_MAX, INT64_MIN};
    for (int k = 0; k < COUNT_OF(offsets); k++) {
        assert_each(kn_tril(s, matrix(), offsets[k]), ROWS, COLUMNS, j - i <= offsets[k] ? element(i, j) : 0);
        assert_each(kn_triu(s, matrix(), offsets[k]), ROWS, COLUMNS, j - i >= offsets[k] ? element(i, j) : 0);
    }
    assert_values(kn_tril(s, kn_full(s, NULL, KN_FLOAT32, KN_INTS(2, 2, 2), kn_float(s, NAN)), 0), NAN, 0,
                  NAN, NAN, NAN, 0, NAN, NAN);
    assert_fails(kn_triu(s, VECTOR(KN_INT32, 1), 0), KN_ERROR_VALUE, "triu");
}

TEST(meshgrid_in_both_conventions) {
    kn_array *a = counting(KN_INT32, KN_INTS(2)), *b = counting(KN_INT32, KN_INTS(3)), *grids[2];
    assert_ok(kn_meshgrid(s, KN_ARRAYS(a, b), false, grids));
    assert_each(grids[0], 2, 3, i);
    assert_each(grids[1], 2, 3, j);
    assert_ok(kn_meshgrid(s, KN_ARRAYS(a, b), true, grids));
    assert_each(grids[0], 3, 2, j);
    assert_each(grids[1], 3, 2, i);
}

TEST(a_result_that_changes_nothing_still_has_memory_of_its_own) {
    int32_t memory[3] = {0, 1, 2};
    kn_array *x = kn_wrap(s, KN_INT32, KN_INTS(3), memory, NULL);
    kn_array *results[] = {kn_roll(s, x, 1, (const int64_t[]){3}, NULL), kn_tile(s, x, KN_INTS(1)),
                           kn_repeat(s, x, kn_int(s, 1), 0), kn_pad(s, x, KN_INTS(0), NULL)};
    kn_future *done = kn_eval_async(COUNT_OF(results), results);
    assert_ok(kn_future_wait(done));
    kn_future_release(done);
    memory[0] = 9;
    for (int i = 0; i < COUNT_OF(results); i++) assert_values(results[i], 0, 1, 2);
}
