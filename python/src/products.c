/* Matrix products, other contractions, and diagonals. */
#include "array.h"

static PyObject *matmul(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *a, *b;
    kn_dtype dtype;
    int tf32;
    OWNED_OPERANDS o = {.borrows = true};
    if (!PyArg_ParseTuple(arguments, "OOO&p", &a, &b, to_dtype, &dtype, &tf32) || !TAKE_OPERANDS(&o, a, b))
        return NULL;
    RETURN_BORROWED(o, kn_matmul_as(NULL, o.items[0], o.items[1], dtype, KN_MATMUL(.tf32 = tf32)));
}

static PyObject *tensordot(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *a, *b;
    integers of_a, of_b;
    int tf32;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOO&O&p", &a, &b, to_shape, &of_a, to_shape, &of_b, &tf32) ||
        !TAKE_OPERANDS(&o, a, b))
        return NULL;
    if (of_a.count != of_b.count)
        return PyErr_Format(PyExc_ValueError, "tensordot: %d axes cannot pair with %d", of_a.count,
                            of_b.count);
    RETURN_ARRAY(kn_tensordot(NULL, o.items[0], o.items[1], of_a.count, of_a.values, of_b.values,
                              KN_MATMUL(.tf32 = tf32)));
}

static PyObject *vecdot(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *a, *b;
    long long axis;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOL", &a, &b, &axis) || !TAKE_OPERANDS(&o, a, b)) return NULL;
    RETURN_ARRAY(kn_vecdot(NULL, o.items[0], o.items[1], axis));
}

static PyObject *einsum(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *subscripts;
    PyObject *arrays;
    int tf32;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "sOp", &subscripts, &arrays, &tf32) || !take_tuple(&o, arrays))
        return NULL;
    OWNED_HANDLE sum = NULL; /* which may be a view */
    WITHOUT_GIL(sum = kn_einsum(NULL, subscripts, o.count, o.items, KN_MATMUL(.tf32 = tf32)));
    RETURN_ARRAY(kn_copy(NULL, sum));
}

static PyObject *diagonal_matrix(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    long long offset;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OL", &x, &offset) || !TAKE_OPERANDS(&o, x)) return NULL;
    RETURN_ARRAY(kn_diagonal_matrix(NULL, o.items[0], offset));
}

PyMethodDef product_functions[] = {{"matmul", matmul, METH_VARARGS, NULL},
                                   {"tensordot", tensordot, METH_VARARGS, NULL},
                                   {"vecdot", vecdot, METH_VARARGS, NULL},
                                   {"einsum", einsum, METH_VARARGS, NULL},
                                   {"diagonal_matrix", diagonal_matrix, METH_VARARGS, NULL},
                                   {0}};
