/* Computing with sparse matrices. Reductions and algorithms arrive as the numbers of their constants. */
#include "sparse.h"

static PyObject *reduce_rows(PyObject *Py_UNUSED(module), PyObject *arguments) {
    kn_sparse *matrix;
    int reduction;
    if (!PyArg_ParseTuple(arguments, "O&i", to_matrix, &matrix, &reduction)) return NULL;
    RETURN_ARRAY(kn_sparse_reduce_rows(NULL, matrix, (kn_sparse_reduction)reduction));
}

static PyObject *spmm(PyObject *Py_UNUSED(module), PyObject *arguments) {
    kn_sparse *matrix;
    PyObject *x, *alpha = Py_None, *beta = Py_None, *addend = Py_None;
    int is_vector, reduction = KN_SPARSE_SUM, algorithm = KN_SPARSE_DEFAULT;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "O&Op|OOOii", to_matrix, &matrix, &x, &is_vector, &alpha, &beta, &addend,
                          &reduction, &algorithm) ||
        !TAKE_OPERANDS(&o, x, unless_none(alpha), unless_none(beta), unless_none(addend)))
        return NULL;
    const kn_spmm_options *options =
        KN_SPMM(.alpha = o.items[1], .beta = o.items[2], .addend = o.items[3],
                .reduction = (kn_sparse_reduction)reduction, .algorithm = (kn_sparse_algorithm)algorithm);
    RETURN_ARRAY((is_vector ? kn_spmv : kn_spmm)(NULL, matrix, o.items[0], options));
}

static PyObject *sddmm(PyObject *Py_UNUSED(module), PyObject *arguments) {
    kn_sparse *matrix;
    PyObject *a, *b, *alpha, *beta;
    int algorithm;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "O&OOOOi", to_matrix, &matrix, &a, &b, &alpha, &beta, &algorithm) ||
        !TAKE_OPERANDS(&o, a, b, unless_none(alpha), unless_none(beta)))
        return NULL;
    RETURN_MATRIX(kn_sddmm(
        NULL, matrix, o.items[0], o.items[1],
        KN_SDDMM(.alpha = o.items[2], .beta = o.items[3], .algorithm = (kn_sparse_algorithm)algorithm)));
}

static PyObject *spgemm(PyObject *Py_UNUSED(module), PyObject *arguments) {
    kn_sparse *a, *b;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_matrix, &a, to_matrix, &b)) return NULL;
    RETURN_MATRIX(kn_spgemm(NULL, a, b));
}

static PyObject *solve_triangular(PyObject *Py_UNUSED(module), PyObject *arguments) {
    kn_sparse *matrix;
    PyObject *b;
    int upper, unit_diagonal;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "O&Opp", to_matrix, &matrix, &b, &upper, &unit_diagonal) ||
        !TAKE_OPERANDS(&o, b))
        return NULL;
    RETURN_ARRAY(kn_sparse_solve_triangular(NULL, matrix, o.items[0],
                                            KN_TRIANGLE(.upper = upper, .unit_diagonal = unit_diagonal)));
}

/* With the result's gradient, it gives those of q, k and v instead. */
static PyObject *attention(PyObject *Py_UNUSED(module), PyObject *arguments) {
    kn_sparse *mask;
    PyObject *q, *k, *v, *scale, *gradient = NULL;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "O&OOOO|O", to_matrix, &mask, &q, &k, &v, &scale, &gradient) ||
        !TAKE_OPERANDS(&o, q, k, v, unless_none(scale), gradient))
        return NULL;
    const kn_sparse_attention_options *options = KN_SPARSE_ATTENTION(.scale = o.items[3]);
    if (!gradient) RETURN_ARRAY(kn_sparse_attention(NULL, mask, o.items[0], o.items[1], o.items[2], options));
    kn_array *results[3] = {0};
    WITHOUT_GIL(kn_sparse_attention_backward(NULL, mask, o.items[0], o.items[1], o.items[2], o.items[4],
                                             &results[0], &results[1], &results[2], options));
    return arrays_from(LENGTH(results), results);
}

PyMethodDef sparse_product_functions[] = {{"sparse_reduce_rows", reduce_rows, METH_VARARGS, NULL},
                                          {"spmm", spmm, METH_VARARGS, NULL},
                                          {"sddmm", sddmm, METH_VARARGS, NULL},
                                          {"spgemm", spgemm, METH_VARARGS, NULL},
                                          {"sparse_solve_triangular", solve_triangular, METH_VARARGS, NULL},
                                          {"sparse_attention", attention, METH_VARARGS, NULL},
                                          {0}};
