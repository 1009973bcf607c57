/* Dense linear algebra. */
#include "array.h"

#include <string.h>

#define IS(function) (strcmp(name, function) == 0)

/* Runs a call that stores this many `results`, and returns them as a tuple. */
#define RETURN_RESULTS(count, call)         \
    do {                                    \
        kn_array *results[count] = {0};     \
        WITHOUT_GIL(call);                  \
        return arrays_from(count, results); \
    } while (0)

/* The functions of one stack of matrices and at most one number, by name. */
static PyObject *of_matrices(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *object;
    long long n = 0;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "sO|L", &name, &object, &n) || !TAKE_OPERANDS(&o, object)) return NULL;
    kn_array *x = o.items[0];
    if (IS("cholesky")) RETURN_ARRAY(kn_cholesky(NULL, x, KN_TRIANGLE(.upper = n)));
    if (IS("inv")) RETURN_ARRAY(kn_inv(NULL, x));
    if (IS("det")) RETURN_ARRAY(kn_det(NULL, x));
    if (IS("svdvals")) RETURN_ARRAY(kn_svdvals(NULL, x));
    if (IS("eigvals")) RETURN_ARRAY(kn_eigvals(NULL, x));
    if (IS("eigvalsh")) RETURN_ARRAY(kn_eigvalsh(NULL, x, KN_TRIANGLE(.upper = n)));
    if (IS("matrix_norm")) RETURN_ARRAY(kn_matrix_norm(NULL, x, (kn_norm)n));
    if (IS("matrix_power")) RETURN_ARRAY(kn_matrix_power(NULL, x, n));
    if (IS("slogdet")) RETURN_RESULTS(2, kn_slogdet(NULL, x, &results[0], &results[1]));
    if (IS("eig")) RETURN_RESULTS(2, kn_eig(NULL, x, &results[0], &results[1]));
    if (IS("eigh")) RETURN_RESULTS(2, kn_eigh(NULL, x, &results[0], &results[1], KN_TRIANGLE(.upper = n)));
    if (IS("qr")) RETURN_RESULTS(2, kn_qr(NULL, x, &results[0], &results[1], KN_QR(.complete = n)));
    if (IS("lu"))
        RETURN_RESULTS(3, kn_lu(NULL, x, &results[0], &results[1], &results[2], KN_LU(.p_indices = n)));
    if (IS("svd"))
        RETURN_RESULTS(3, kn_svd(NULL, x, &results[0], &results[1], &results[2], KN_SVD(.reduced = n)));
    return PyErr_Format(PyExc_ValueError, "there is no function of matrices named %s", name);
}

/* The same for two arrays, of which an `rtol` may be None, and at most two numbers. */
static PyObject *of_two_arrays(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *first, *second;
    long long n = 0, unit = 0;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "sOO|LL", &name, &first, &second, &n, &unit) ||
        !TAKE_OPERANDS(&o, first, IS("pinv") || IS("matrix_rank") ? unless_none(second) : second))
        return NULL;
    kn_array *a = o.items[0], *b = o.items[1];
    if (IS("solve")) RETURN_ARRAY(kn_solve(NULL, a, b));
    if (IS("solve_triangular") && PyTuple_Size(arguments) == 3)
        RETURN_ARRAY(kn_solve_triangular(NULL, a, b, NULL));
    if (IS("solve_triangular"))
        RETURN_ARRAY(kn_solve_triangular(NULL, a, b, KN_TRIANGLE(.upper = n, .unit_diagonal = unit)));
    if (IS("pinv")) RETURN_ARRAY(kn_pinv(NULL, a, b));
    if (IS("matrix_rank")) RETURN_ARRAY(kn_matrix_rank(NULL, a, b));
    if (IS("outer")) RETURN_ARRAY(kn_outer(NULL, a, b));
    if (IS("cross")) RETURN_ARRAY(kn_cross(NULL, a, b, n));
    return PyErr_Format(PyExc_ValueError, "there is no function of two arrays named %s", name);
}

static PyObject *lstsq(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *a, *b, *rtol;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOO", &a, &b, &rtol) || !TAKE_OPERANDS(&o, a, b, unless_none(rtol)))
        return NULL;
    RETURN_RESULTS(4, results[0] = kn_lstsq(NULL, o.items[0], o.items[1],
                                            KN_LSTSQ(.rtol = o.items[2], .residuals = &results[1],
                                                     .rank = &results[2], .singular_values = &results[3])));
}

static PyObject *trace(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    long long offset;
    kn_dtype dtype;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OLO&", &x, &offset, to_dtype, &dtype) || !TAKE_OPERANDS(&o, x))
        return NULL;
    RETURN_ARRAY(kn_trace(NULL, o.items[0], offset, dtype));
}

static PyObject *vector_norm(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    double order;
    integers axes;
    int keepdims;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO&O&p", &x, to_real, &order, to_integers, &axes, &keepdims) ||
        !TAKE_OPERANDS(&o, x))
        return NULL;
    RETURN_ARRAY(
        kn_vector_norm(NULL, o.items[0], order,
                       KN_REDUCE(.axis_count = axes.count, .axes = axes.values, .keepdims = keepdims)));
}

PyMethodDef linalg_functions[] = {{"of_matrices", of_matrices, METH_VARARGS, NULL},
                                  {"of_two_arrays", of_two_arrays, METH_VARARGS, NULL},
                                  {"lstsq", lstsq, METH_VARARGS, NULL},
                                  {"trace", trace, METH_VARARGS, NULL},
                                  {"vector_norm", vector_norm, METH_VARARGS, NULL},
                                  {0}};
