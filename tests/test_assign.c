/* Writes change one handle, and cost only the part that is written. */
#include "support.h"

static kn_array *at(kn_array *x, int64_t i) { return kn_index(s, x, KN_INDEX(KN_AT(i))); }

TEST(a_value_is_broadcast_and_converted) {
    kn_array *x = counting(KN_INT32, KN_INTS(3, 4));
    assert_ok(kn_assign(x, KN_INDEX(KN_RANGE(1, 3), KN_SLICE(KN_NONE, KN_NONE, -2)),
                        VECTOR(KN_FLOAT64, -1.5, -2.5)));
    assert_dtype(x, KN_INT32);
    assert_values(x, 0, 1, 2, 3, 4, -2, 6, -1, 8, -2, 10, -1);
    assert_ok(kn_assign(x, KN_INDEX(KN_RANGE(2, 2)), kn_int(s, 7)));
    assert_values(at(x, 2), 8, -2, 10, -1);
    assert_ok(kn_assign(x, 0, NULL, kn_int(s, 7)));
    assert_shape(x, 3, 4);
    assert_values(at(x, 2), 7, 7, 7, 7);
}

TEST(nothing_made_earlier_sees_a_write) {
    kn_array *a = VECTOR(KN_INT32, 1, 2, 3), *doubled = kn_multiply(s, a, kn_int(s, 2));
    kn_array *view = kn_flip(s, a, 0, NULL), *evaluated_view = kn_reshape(s, a, KN_INTS(3, 1)),
             *copy = kn_copy(s, a);
    assert_ok(kn_eval(KN_ARRAYS(evaluated_view)));
    assert_ok(kn_assign(a, KN_INDEX(KN_AT(0)), kn_int(s, 9)));
    assert_values(doubled, 2, 4, 6);
    assert_values(view, 3, 2, 1);
    assert_values(evaluated_view, 1, 2, 3);
    assert_values(copy, 1, 2, 3);
    assert_values(a, 9, 2, 3);
}

TEST(a_value_that_the_type_cannot_hold_is_refused) {
    kn_array *x = VECTOR(KN_UINT8, 1, 2), *at = VECTOR(KN_INT64, 0), *floats = VECTOR(KN_FLOAT32, 1, 2);
    assert_status(kn_assign(x, KN_INDEX(KN_AT(0)), kn_float(s, NAN)), KN_ERROR_VALUE, "does not fit");
    assert_status(kn_assign(x, KN_INDEX(KN_BY(at)), kn_float(s, 256)), KN_ERROR_OVERFLOW, "does not fit");
    assert_status(kn_scatter(x, KN_SCATTER_MAX, 0, NULL, kn_float(s, -INFINITY)), KN_ERROR_OVERFLOW, "fit");
    assert_status(kn_assign(floats, 0, NULL, kn_complex(s, 0, 1)), KN_ERROR_TYPE, "complex");
    assert_status(kn_assign_view(floats, floats, VECTOR(KN_COMPLEX64, 3, 4)), KN_ERROR_TYPE, "complex");
    assert_values(floats, 1, 2);
    assert_ok(kn_assign(x, KN_INDEX(KN_AT(0)), kn_float(s, 255.5)));
    assert_values(x, 255, 2);
    assert_fails(KN_FORMULA(s, "x[0] = nan; x", x), KN_ERROR_VALUE, "does not fit");
    assert_fails(kn_full(s, NULL, KN_INT32, KN_INTS(2), kn_float(s, NAN)), KN_ERROR_VALUE, "does not fit");
    assert_fails(kn_pad(s, x, KN_INTS(1), KN_PAD(.value = kn_float(s, 256))), KN_ERROR_OVERFLOW,
                 "does not fit");
    assert_fails(KN_FORMULA(s, "asarray([1, nan], dtype=int32) + x", x), KN_ERROR_VALUE, "does not fit");
    assert_fails(KN_FORMULA(s, "asarray([1j, 1], dtype=float32) + x", x), KN_ERROR_TYPE, "does not fit");
}

TEST(on_the_cpu_a_value_from_a_bad_position_is_not_written) {
    kn_device *cpu = NULL;
    assert_ok(kn_device_open("cpu", &cpu));
    kn_array *x = kn_arange_i64(s, cpu, KN_INT64, 0, 4, 1), *tens = kn_multiply(s, x, kn_int(s, 10));
    kn_array *good = kn_from_host(s, cpu, KN_INT64, KN_INTS(2), (int64_t[]){-4, 3});
    for (int64_t bad = -5; bad <= 4; bad += 9) {
        for (int kind = 0; kind < 3; kind++) {
            kn_array *at = kn_from_host(s, cpu, KN_INT64, KN_INTS(2), (int64_t[]){0, bad});
            kn_array *value = kn_take(s, tens, kind == 1 ? kn_add(s, at, kn_int(s, 0)) : at, 0);
            if (kind == 2) assert_ok(kn_eval(1, &value));
            value = kn_add(s, value, kn_int(s, 1));
            assert_status(kn_assign(x, KN_INDEX(KN_RANGE(0, 2)), value), KN_ERROR_INDEX, "out of range");
            assert_status(kn_scatter(x, KN_SCATTER_ADD, KN_INDEX(KN_BY(good)), value), KN_ERROR_INDEX,
                          "out of range");
            assert_values(x, 0, 1, 2, 3);
        }
    }
    assert_ok(kn_assign(x, KN_INDEX(KN_RANGE(1, 3)), kn_take(s, tens, good, 0)));
    assert_values(x, 0, 0, 30, 3);
}

TEST(a_write_to_a_view_spares_its_base) {
    kn_array *base = VECTOR(KN_INT32, 1, 2), *view = kn_broadcast_to(s, base, KN_INTS(2, 2));
    assert_ok(kn_assign(view, KN_INDEX(KN_AT(0), KN_AT(0)), kn_int(s, 9)));
    assert_values(view, 9, 2, 1, 2);
    assert_values(base, 1, 2);
}

TEST(an_array_may_take_its_own_transpose) {
    kn_array *a = counting(KN_INT32, KN_INTS(3, 3));
    assert_ok(kn_assign(a, 0, NULL, kn_add(s, a, kn_matrix_transpose(s, a))));
    assert_values(a, 0, 4, 8, 4, 8, 12, 8, 12, 16);

    /* Whole, through a view, and in the caller's memory. */
    enum { SIDE = 1000 };
    double *expected = scratch(sizeof *expected * SIDE * SIDE);
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) expected[i * SIDE + j] = (SIDE + 1) * (i + j);
    for (int way = 0; way < 3; way++) {
        a = counting(KN_INT32, KN_INTS(SIDE, SIDE));
        if (way == 2) a = kn_wrap(s, KN_INT32, KN_INTS(SIDE, SIDE), bytes_of(a), NULL);
        kn_array *transpose = kn_matrix_transpose(s, a), *sum = kn_add(s, a, transpose);
        assert_ok(way == 1 ? kn_assign_view(a, transpose, sum) : kn_assign(a, 0, NULL, sum));
        assert_doubles(a, 0, kn_array_size(a), expected);
    }
}

TEST(overlapping_slices_read_the_old_values) {
    enum { COUNT = 200000 };
    kn_array *x = counting(KN_INT32, KN_INTS(COUNT));
    assert_ok(kn_assign(x, KN_INDEX(KN_RANGE(1, KN_NONE)), kn_index(s, x, KN_INDEX(KN_RANGE(0, -1)))));
    assert_ok(kn_assign(x, KN_INDEX(KN_SLICE(KN_NONE, KN_NONE, -1)), x));
    const double *values = doubles_of(x);
    for (int i = 0; i < COUNT; i++) assert_int_equal(values[i], i == COUNT - 1 ? 0 : COUNT - 2 - i);
}

TEST(a_write_reaches_through_views) {
    kn_array *x = kn_zeros(s, NULL, KN_INT32, KN_INTS(6));
    assert_ok(kn_assign_view(x, kn_diagonal(s, kn_reshape(s, x, KN_INTS(2, 3)), 1), VECTOR(KN_INT32, 7, 8)));
    assert_values(x, 0, 7, 0, 0, 0, 8);
}

TEST(a_refused_write_changes_nothing) {
    kn_array *x = VECTOR(KN_INT8, 1, 2, 3), *stale = kn_flip(s, x, 0, NULL), *one = kn_int(s, 1);
    assert_ok(kn_assign(x, KN_INDEX(KN_AT(0)), kn_int(s, 4)));
    assert_status(kn_assign(x, 0, NULL, VECTOR(KN_INT8, 1, 2)), KN_ERROR_VALUE,
                  "assign: shape (2,) does not broadcast to (3,)");
    assert_status(kn_assign(x, KN_INDEX(KN_AT(3)), one), KN_ERROR_INDEX, "3");
    assert_status(kn_assign(x, 0, NULL, kn_int(s, 300)), KN_ERROR_OVERFLOW, "300 does not fit in int8");
    assert_status(kn_assign(x, 0, NULL, kn_reshape(s, x, KN_INTS(2))), KN_ERROR_VALUE, "reshape");
    assert_status(kn_assign_view(x, stale, one), KN_ERROR_VALUE, "present value");
    assert_status(kn_assign_view(x, kn_broadcast_to(s, x, KN_INTS(2, 3)), one), KN_ERROR_VALUE, "broadcast");
    assert_status(kn_assign(one, 0, NULL, one), KN_ERROR_VALUE, "weak scalar");
    assert_values(x, 4, 2, 3);
}

enum { LONG = 1 << 18, WRITES = 300 };

/* Less than the array itself takes. */
#define assert_no_copy_since(before) assert_in_range(RISE(before, allocated_bytes), 0, LONG)

TEST(a_loop_of_writes_costs_only_the_slices) {
    kn_array *x = counting(KN_INT32, KN_INTS(LONG / 16, 16));
    const kn_stats before = stats_now();
    for (int i = 0; i < WRITES; i++) assert_ok(kn_assign(x, KN_INDEX(KN_AT(i)), kn_int(s, -i)));
    const double *values = doubles_of(x);
    assert_no_copy_since(before);
    for (int i = 0; i < LONG; i++) assert_int_equal((int)values[i], i < 16 * WRITES ? -(i / 16) : i);
}

TEST(so_does_a_recurrence) {
    kn_array *x = counting(KN_INT32, KN_INTS(LONG));
    const kn_stats before = stats_now();
    for (int i = 1; i < WRITES; i++)
        assert_ok(kn_assign(x, KN_INDEX(KN_AT(i)), kn_add(s, at(x, i - 1), kn_int(s, 2))));
    const double *values = doubles_of(x);
    assert_no_copy_since(before);
    for (int i = 0; i < LONG; i++) assert_int_equal(values[i], i < WRITES ? 2 * i : i);
}

TEST(so_do_swaps) {
    kn_array *x = counting(KN_INT32, KN_INTS(LONG));
    const kn_stats before = stats_now();
    for (int i = 0; i < WRITES; i++) {
        kn_array *first = at(x, i), *last = at(x, -1 - i);
        assert_ok(kn_assign(x, KN_INDEX(KN_AT(i)), last));
        assert_ok(kn_assign(x, KN_INDEX(KN_AT(-1 - i)), first));
    }
    const double *values = doubles_of(x);
    assert_no_copy_since(before);
    for (int i = 0; i < LONG; i++)
        assert_int_equal(values[i], i < WRITES || i >= LONG - WRITES ? LONG - 1 - i : i);
}

TEST(a_value_from_an_expression_of_the_whole_array_costs_only_its_slice) {
    enum { LENGTH = 100000 };
    kn_array *x = counting(KN_INT32, KN_INTS(LENGTH));
    const kn_stats before = stats_now();
    for (int i = 2; i < 12; i++) {
        kn_array *twice = kn_add(NULL, x, x), *previous = kn_index(s, twice, KN_INDEX(KN_AT(i - 1)));
        kn_release(twice);
        assert_ok(kn_assign(x, KN_INDEX(KN_RANGE(i, i + 1)), previous));
    }
    assert_in_range(RISE(before, allocated_bytes), 0, LENGTH);
    assert_values(kn_index(s, x, KN_INDEX(KN_AT(11))), 1024);
}

TEST(a_fresh_view_can_be_written_after_any_number_of_pending_steps) {
    for (int steps = 94; steps <= 96; steps++) {
        kn_array *z = counting(KN_INT32, KN_INTS(2, 2));
        for (int i = 0; i < steps; i++) z = kn_positive(s, z);
        assert_ok(kn_assign_view(z, kn_diagonal(s, z, 0), kn_int(s, 9)));
        assert_values(z, 9, 1, 2, 9);
    }
}

TEST(wrapped_memory_has_been_read_when_a_write_returns) {
    enum { LENGTH = 1 << 21 };
    kn_device *cpu = NULL;
    assert_ok(kn_device_open("cpu", &cpu));
    for (int subscripts = 0; subscripts < 2; subscripts++) {
        int32_t *memory = scratch(LENGTH * sizeof *memory);
        for (int i = 0; i < LENGTH; i++) memory[i] = 1;
        kn_array *x = kn_zeros(s, cpu, KN_INT32, KN_INTS(1 + subscripts, LENGTH));
        assert_ok(kn_assign(x, subscripts, &KN_AT(0), kn_wrap(s, KN_INT32, KN_INTS(LENGTH), memory, NULL)));
        memset(memory, 0, LENGTH * sizeof *memory);
        assert_values(kn_sum(s, x, NULL), LENGTH);
    }
}

TEST(the_value_may_be_one_of_the_views_and_have_checks_to_settle) {
    kn_array *x =
        kn_take(s, VECTOR(KN_INT32, 1, 2, 3), kn_add(s, VECTOR(KN_INT64, 1, 0, -1), kn_int(s, 1)), 0);
    kn_array *tail = kn_index(s, x, KN_INDEX(KN_RANGE(1, 3)));
    assert_ok(kn_assign_view(x, kn_flip(s, tail, 0, NULL), tail));
    assert_values(x, 3, 1, 2);
}
