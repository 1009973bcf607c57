/* A bad argument gives an error that names the operation and the cause, and that error travels. */
#include "support_reference.h"

#define assert_bad_value(x, fragment) assert_fails(x, KN_ERROR_VALUE, fragment)

static kn_array *matrix(void) { return counting(KN_FLOAT32, KN_INTS(3, 4)); }

TEST(an_error_travels_to_the_first_read) {
    static const char message[] = "add: shapes (3, 4) and (5,) do not broadcast";
    kn_array *bad = kn_add(s, matrix(), counting(KN_FLOAT32, KN_INTS(5)));
    kn_array *later = kn_sum(s, kn_reshape(s, kn_multiply(s, matrix(), bad), KN_INTS(-1)), NULL);
    double value = 7;
    assert_int_equal(kn_item_f64(later, &value), KN_ERROR_VALUE);
    assert_string_equal(kn_last_error(), message);
    assert_string_equal(kn_array_message(later), message);
    assert_status(kn_eval(KN_ARRAYS(matrix(), later)), KN_ERROR_VALUE, message);
    assert_true(value == 7);
    assert_int_equal(kn_array_dtype(later), KN_DEFAULT_DTYPE);
    assert_int_equal(kn_array_size(later), 0);
    assert_non_null(kn_array_shape(later));
    assert_null(kn_array_device(later));
}

TEST(a_scope_remembers_its_first_failure_until_cleared) {
    assert_int_equal(kn_scope_status(s), KN_OK);
    kn_bitwise_invert(s, matrix());
    kn_reshape(s, matrix(), KN_INTS(5));
    assert_int_equal(kn_scope_status(s), KN_ERROR_TYPE);
    assert_string_equal(kn_scope_message(s), "bitwise_invert: not defined for float32");
    kn_scope_clear(s);
    assert_int_equal(kn_scope_status(s), KN_OK);
    assert_string_equal(kn_scope_message(s), "");
}

TEST(bad_shapes) {
    kn_array *x = matrix();
    assert_bad_value(kn_zeros(s, NULL, KN_INT8, KN_INTS(2, -3)),
                     "zeros: shape (2, -3) has a negative extent");
    assert_bad_value(kn_ones(s, NULL, KN_INT8, 17, (int64_t[17]){0}), "17 dimensions");
    assert_bad_value(kn_ones(s, NULL, KN_INT8, -1, NULL), "-1 dimensions");
    assert_bad_value(kn_full(s, NULL, KN_INT8, KN_INTS(3, 4), x), "the value has shape (3, 4)");
    assert_bad_value(kn_eye(s, NULL, KN_INT8, -2, 2, 0), "negative extent");
    assert_bad_value(kn_reshape(s, x, KN_INTS(5, -1)), "reshape: shape (3, 4) cannot become (5, -1)");
    assert_bad_value(kn_reshape(s, x, KN_INTS(-1, -1)), "only one extent");
    assert_bad_value(kn_reshape(s, x, KN_INTS(INT64_MAX, INT64_MAX, 12)), "too many elements");
    assert_bad_value(kn_broadcast_to(s, x, KN_INTS(4)), "shape (3, 4) does not broadcast to (4,)");
    assert_bad_value(kn_diagonal(s, VECTOR(KN_INT8, 1), 0), "fewer than 2 dimensions");
    assert_bad_value(kn_add(s, kn_ones(s, NULL, KN_INT8, KN_INTS(1LL << 40, 1)),
                            kn_ones(s, NULL, KN_INT8, KN_INTS(1LL << 40))),
                     "too many elements");
    assert_status(kn_to_host(x, scratch(48), 47), KN_ERROR_VALUE, "takes 48 bytes, not 47");
}

TEST(bad_ranges) {
    assert_bad_value(kn_arange(s, NULL, KN_FLOAT64, 0, 1, 0), "arange: the step is 0");
    assert_bad_value(kn_arange(s, NULL, KN_FLOAT64, 0, INFINITY, 1), "not finite");
    assert_bad_value(kn_arange(s, NULL, KN_FLOAT64, NAN, 1, 1), "not finite");
    assert_bad_value(kn_arange_i64(s, NULL, KN_INT64, INT64_MIN, INT64_MAX, 1), "too long");
    assert_bad_value(kn_linspace(s, NULL, KN_FLOAT64, 0, 1, -1, true), "linspace: the count is -1");
}

TEST(bad_types) {
    assert_fails(kn_astype(s, matrix(), (kn_dtype)99), KN_ERROR_TYPE, "astype: 99 is not an element type");
    assert_fails(kn_zeros(s, NULL, (kn_dtype)-1, 0, NULL), KN_ERROR_TYPE, "-1 is not an element type");
    assert_fails(kn_sum(s, matrix(), KN_REDUCE(.dtype = (kn_dtype)18)), KN_ERROR_TYPE,
                 "18 is not an element type");
    assert_fails(kn_max(s, VECTOR(KN_COMPLEX64, 1), NULL), KN_ERROR_TYPE, "max: not defined for complex64");
    assert_fails(kn_bitwise_and(s, VECTOR(KN_INT64, 1), VECTOR(KN_UINT64, 1)), KN_ERROR_TYPE,
                 "not defined for float64");
}

TEST(bad_axes) {
    kn_array *x = matrix();
    for (reduction r = 0; r < REDUCTION_COUNT; r++)
        assert_bad_value(kiln_reduce(r, x, 1U << 2, false),
                         scratch_text("%s: axis 2 is out of range for 2 dimensions", reduction_name(r)));
    assert_bad_value(kn_var(s, x, KN_REDUCE(KN_AXES(1, -1))), "var: axis 1 is named twice");
    assert_bad_value(kn_flip(s, x, KN_INTS(INT64_MIN)), "out of range");
    assert_bad_value(kn_permute_dims(s, x, KN_INTS(0)), "1 axes given for shape (3, 4)");
    assert_bad_value(kn_permute_dims(s, x, KN_INTS(0, 0)), "named twice");
    assert_bad_value(kn_moveaxis(s, x, KN_INTS(0), (int64_t[]){-3}), "axis -3 is out of range");
    assert_bad_value(kn_squeeze(s, x, KN_INTS(1)), "axis 1 of shape (3, 4) does not have extent 1");
    assert_bad_value(kn_expand_dims(s, x, KN_INTS(3)), "axis 3 is out of range for 3 dimensions");
    assert_bad_value(kn_expand_dims(s, x, 15, (int64_t[15]){0}), "more than 16 dimensions");
}

TEST(bad_subscripts) {
    kn_array *x = matrix();
    assert_fails(kn_index(s, x, KN_INDEX(KN_ALL, KN_AT(-5))), KN_ERROR_INDEX, "-5 is out of range");
    assert_fails(kn_index(s, x, KN_INDEX(KN_ALL, KN_ALL, KN_AT(0))), KN_ERROR_INDEX,
                 "3 indices are too many for shape (3, 4)");
    assert_fails(kn_index(s, x, KN_INDEX(KN_ELLIPSIS, KN_ELLIPSIS)), KN_ERROR_INDEX,
                 "more than one ellipsis");
    assert_bad_value(kn_index(s, x, KN_INDEX(KN_SLICE(0, 2, 0))), "step");
    assert_bad_value(kn_index(s, x, 1, &(kn_subscript){.kind = (kn_subscript_kind)9}), "subscript");
}

TEST(options_of_another_size) {
    assert_bad_value(kn_sum(s, matrix(), &(kn_reduce_options){0}), "size field");
    assert_no_dimensions(kn_sum(
        s, matrix(), &(kn_reduce_options){.size = offsetof(kn_reduce_options, keepdims), .keepdims = true}));
    struct {
        kn_reduce_options known;
        int64_t added;
    } newer = {{.size = sizeof newer}, 0};
    assert_no_dimensions(kn_sum(s, matrix(), &newer.known));
    newer.added = 1;
    assert_bad_value(kn_sum(s, matrix(), &newer.known), "newer Kiln");
}

TEST(null_operands) {
    kn_array *x = matrix();
    for (function f = 0; f < FUNCTION_COUNT; f++)
        assert_bad_value(kiln_apply(f, function_arity(f) == 2 ? x : NULL, NULL),
                         scratch_text("%s: an array is NULL", function_name(f)));
    for (reduction r = 0; r < REDUCTION_COUNT; r++) assert_bad_value(kiln_reduce(r, NULL, 1, false), "NULL");
    kn_array *const results[] = {kn_where(s, NULL, x, x),
                                 kn_clip(s, NULL, x, x),
                                 kn_astype(s, NULL, KN_INT8),
                                 kn_copy(s, NULL),
                                 kn_to_device(s, NULL, NULL),
                                 kn_full(s, NULL, KN_INT8, 0, NULL, NULL),
                                 kn_reshape(s, NULL, KN_INTS(1)),
                                 kn_permute_dims(s, NULL, 0, NULL),
                                 kn_matrix_transpose(s, NULL),
                                 kn_moveaxis(s, NULL, 0, NULL, NULL),
                                 kn_broadcast_to(s, NULL, KN_INTS(1)),
                                 kn_flip(s, NULL, 0, NULL),
                                 kn_squeeze(s, NULL, 0, NULL),
                                 kn_expand_dims(s, NULL, KN_INTS(0)),
                                 kn_diagonal(s, NULL, 0),
                                 kn_index(s, NULL, 0, NULL),
                                 kn_var(s, NULL, NULL),
                                 kn_softmax(s, NULL, NULL),
                                 kn_zeros(s, NULL, KN_INT8, 2, NULL),
                                 kn_reshape(s, x, 2, NULL),
                                 kn_from_host(s, NULL, KN_INT8, KN_INTS(1), NULL),
                                 NULL};
    for (int i = 0; i < COUNT_OF(results); i++) {
        describe_case("result %d", i);
        assert_bad_value(results[i], "NULL");
    }
}

TEST(null_lists_and_destinations) {
    kn_array *x = matrix();
    assert_bad_value(kn_flip(s, x, 1, NULL), "list of 1 axes");
    assert_bad_value(kn_index(s, x, 1, NULL), "list of 1 subscripts");
    assert_bad_value(kn_elementwise(s, 0, 1, NULL), "takes 1 operand");
    assert_bad_value(kn_elementwise(s, -1, KN_ARRAYS(x)), "position -1");
    assert_status(kn_eval(1, NULL), KN_ERROR_VALUE, "list of 1 arrays");
    assert_status(kn_eval(KN_ARRAYS(x, NULL)), KN_ERROR_VALUE, "NULL");
    assert_status(kn_assign(NULL, 0, NULL, x), KN_ERROR_VALUE, "NULL");
    assert_status(kn_assign(x, 0, NULL, NULL), KN_ERROR_VALUE, "NULL");
    assert_status(kn_assign_view(x, NULL, x), KN_ERROR_VALUE, "NULL");
    assert_status(kn_to_host(x, NULL, 48), KN_ERROR_VALUE, "NULL");
    assert_status(kn_item_f64(VECTOR(KN_INT8, 1), NULL), KN_ERROR_VALUE, "NULL");
    assert_status(kn_device_open("cpu", NULL), KN_ERROR_VALUE, "NULL");
}
