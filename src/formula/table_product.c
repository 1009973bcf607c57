/* A formula's matrix products and other contractions. */
#include "formula/function.h"

static value run_matmul(formula *f, const value *a) {
    kn_array *left = as_array(f, a[0]), *right = as_array(f, a[1]);
    const kn_dtype dtype = as_dtype(f, a[2]);
    return formula_result(f, kn_matmul_as(f->scope, left, right, dtype, KN_MATMUL(.tf32 = as_flag(f, a[3]))));
}

static value run_tensordot(formula *f, const value *a) {
    kn_array *left = as_array(f, a[0]), *right = as_array(f, a[1]);
    integers of_left = {0}, of_right = {0};
    if (value_is_sequence(a[2]) && a[2].count == 2) {
        of_left = as_integers(f, a[2].items[0]), of_right = as_integers(f, a[2].items[1]);
    } else {
        const int64_t count = as_integer(f, a[2]);
        of_left.count = of_right.count = count >= 0 && count <= KN_MAX_DIMS ? (int)count : -1;
    }
    if (of_left.count != of_right.count || of_left.count < 0)
        return value_refused(f, a[2], "a number of axes, or two lists of as many axes");
    return formula_result(f, kn_tensordot(f->scope, left, right, of_left.count, of_left.items, of_right.items,
                                          KN_MATMUL(.tf32 = as_flag(f, a[3]))));
}

static value run_vecdot(formula *f, const value *a) {
    kn_array *left = as_array(f, a[0]), *right = as_array(f, a[1]);
    return formula_result(f, kn_vecdot(f->scope, left, right, as_integer(f, a[2])));
}

static value run_einsum(formula *f, const value *a) {
    if (a[0].kind != VALUE_STRING) return value_refused(f, a[0], "a string");
    char *subscripts = formula_memory(f, (size_t)a[0].string.length + 1, 1);
    kn_array **operands = as_arrays(f, a[1]);
    if (f->status != KN_OK) return (value){0};
    memcpy(subscripts, a[0].string.chars, (size_t)a[0].string.length);
    return formula_result(
        f, kn_einsum(f->scope, subscripts, a[1].count, operands, KN_MATMUL(.tf32 = as_flag(f, a[2]))));
}

static value run_diagonal_matrix(formula *f, const value *a) {
    return formula_result(f, kn_diagonal_matrix(f->scope, as_array(f, a[0]), as_integer(f, a[1])));
}

const function product_functions[] = {
    {"matmul", "x1, x2, *, dtype=None, tf32=False", run_matmul, 0},
    {"tensordot", "x1, x2, axes=2, *, tf32=False", run_tensordot, 0},
    {"vecdot", "x1, x2, axis=-1", run_vecdot, 0},
    {"einsum", "subscripts, *operands, tf32=False", run_einsum, 0},
    {"diagonal_matrix", "x, offset=0", run_diagonal_matrix, 0},
    {0},
};
