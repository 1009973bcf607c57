/* tensordot, vecdot, einsum and diagonal matrices. The Python tests compare many more cases with NumPy. */
#include "support.h"

TEST(tensordot_pairs_axes) {
    kn_array *a = counting(KN_INT32, KN_INTS(2, 3)), *b = counting(KN_INT32, KN_INTS(3, 2));
    assert_values(kn_tensordot(s, a, b, 1, NULL, NULL, NULL), 10, 13, 28, 40);
    assert_values(kn_tensordot(s, a, b, KN_INTS(0, -1), KN_ITEMS(int64_t, 1, 0), NULL), 50);
    assert_shape(kn_tensordot(s, a, b, 0, NULL, NULL, NULL), 2, 3, 3, 2);
    assert_fails(kn_tensordot(s, a, b, 2, NULL, NULL, NULL), KN_ERROR_VALUE, "differ in extent");
    assert_fails(kn_tensordot(s, a, b, 3, NULL, NULL, NULL), KN_ERROR_VALUE, "do not have 3 axes");
    assert_fails(kn_tensordot(s, a, b, KN_INTS(1), NULL, NULL), KN_ERROR_VALUE, "not valid");
    assert_fails(kn_tensordot(s, a, a, KN_INTS(0, 0), KN_ITEMS(int64_t, 0, 1), NULL), KN_ERROR_VALUE,
                 "twice");
}

TEST(vecdot_conjugates_its_left_operand) {
    kn_array *z = array_of_numbers(KN_COMPLEX64, KN_INTS(2), (number[]){number_of(1, 2), number_of(0, 3)});
    assert_values(kn_vecdot(s, z, z, -1), 14);
    assert_fails(kn_vecdot(s, z, VECTOR(KN_INT8, 1), 0), KN_ERROR_VALUE, "differ along axis 0");
}

TEST(products_of_16_bit_floats_are_not_rounded) {
    kn_array *a = VECTOR(KN_BFLOAT16, 255, 254), *b = VECTOR(KN_BFLOAT16, 255, -256);
    assert_values(kn_vecdot(s, a, b, 0), 1);
    assert_values(kn_einsum(s, "i,i", KN_ARRAYS(a, b), NULL), 1);
}

TEST(einsum_reads_numpys_notation) {
    kn_array *x = counting(KN_INT64, KN_INTS(2, 2, 2)), *v = VECTOR(KN_INT8, 1, -1);
    assert_values(kn_einsum(s, "...ii", KN_ARRAYS(x), NULL), 3, 11);
    assert_values(kn_einsum(s, "cba", KN_ARRAYS(x), NULL), 0, 4, 2, 6, 1, 5, 3, 7);
    assert_values(kn_einsum(s, "bij, j, -> ib", KN_ARRAYS(x, v, kn_int(s, 3)), NULL), -3, -3, -3, -3);
    assert_fails(kn_einsum(s, "ij", KN_ARRAYS(x), NULL), KN_ERROR_VALUE, "but 2 subscripts");
    assert_fails(kn_einsum(s, NULL, KN_ARRAYS(x), NULL), KN_ERROR_VALUE, "NULL");
    assert_fails(kn_einsum(s, "i,i", KN_ARRAYS(v, NULL), NULL), KN_ERROR_VALUE, "NULL");
    assert_fails(kn_einsum(s, "", 0, &x, NULL), KN_ERROR_VALUE, "from 1 to 64 operands");
}

TEST(diagonal_matrices) {
    kn_array *v = VECTOR(KN_FLOAT32, NAN, 2);
    assert_values(kn_diagonal_matrix(s, v, 0), NAN, 0, 0, 2);
    assert_values(kn_diagonal_matrix(s, v, -1), 0, 0, 0, NAN, 0, 0, 0, 2, 0);
    assert_fails(kn_diagonal_matrix(s, v, INT64_MIN), KN_ERROR_VALUE, "too large");
    assert_fails(kn_diagonal_matrix(s, kn_int(s, 1), 0), KN_ERROR_VALUE, "dimensions");
}

TEST(in_formulas) {
    kn_array *a = counting(KN_INT32, KN_INTS(2, 3));
    const char *const formulas[] = {"a @ a.T",
                                    "b = a; b @= a.T",
                                    "matmul(a, a.T, tf32=True)",
                                    "tensordot(a, a.T, 1)",
                                    "tensordot(a, a, (1, [-1]))",
                                    "einsum('ik,jk', a, a)",
                                    "vecdot(a[:, None], a)"};
    for (int i = 0; i < COUNT_OF(formulas); i++) {
        describe_case("%s", formulas[i]);
        assert_values(KN_FORMULA(s, formulas[i], a), 5, 14, 14, 50);
    }
    assert_values(KN_FORMULA(s, "diagonal_matrix(a[1, :1], 1)", a), 0, 3, 0, 0);
    assert_fails(KN_FORMULA(s, "einsum(a, a)", a), KN_ERROR_TYPE, "a string");
}
