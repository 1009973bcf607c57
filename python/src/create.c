/* Arrays made from a rule, and copies and conversions of others. */
#include "array.h"

static PyObject *full(PyObject *Py_UNUSED(module), PyObject *arguments) {
    integers extents;
    PyObject *value;
    kn_dtype dtype;
    kn_device *device = NULL;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "O&OO&O&", to_shape, &extents, &value, to_dtype, &dtype, to_device,
                          &device) ||
        !TAKE_OPERANDS(&o, value))
        return NULL;
    return array_from(kn_full(NULL, device, dtype, extents.count, extents.values, o.items[0]));
}

static PyObject *arange(PyObject *Py_UNUSED(module), PyObject *arguments) {
    double start, stop, step;
    kn_dtype dtype;
    kn_device *device = NULL;
    if (!PyArg_ParseTuple(arguments, "dddO&O&", &start, &stop, &step, to_dtype, &dtype, to_device, &device))
        return NULL;
    return array_from(kn_arange(NULL, device, dtype, start, stop, step));
}

static PyObject *arange_i64(PyObject *Py_UNUSED(module), PyObject *arguments) {
    long long start, stop, step;
    kn_dtype dtype;
    kn_device *device = NULL;
    if (!PyArg_ParseTuple(arguments, "LLLO&O&", &start, &stop, &step, to_dtype, &dtype, to_device, &device))
        return NULL;
    return array_from(kn_arange_i64(NULL, device, dtype, start, stop, step));
}

static PyObject *linspace(PyObject *Py_UNUSED(module), PyObject *arguments) {
    double start, stop;
    long long count;
    int endpoint;
    kn_dtype dtype;
    kn_device *device = NULL;
    if (!PyArg_ParseTuple(arguments, "ddLpO&O&", &start, &stop, &count, &endpoint, to_dtype, &dtype,
                          to_device, &device))
        return NULL;
    return array_from(kn_linspace(NULL, device, dtype, start, stop, count, endpoint));
}

static PyObject *eye(PyObject *Py_UNUSED(module), PyObject *arguments) {
    long long rows, columns, offset;
    kn_dtype dtype;
    kn_device *device = NULL;
    if (!PyArg_ParseTuple(arguments, "LLLO&O&", &rows, &columns, &offset, to_dtype, &dtype, to_device,
                          &device))
        return NULL;
    return array_from(kn_eye(NULL, device, dtype, rows, columns, offset));
}

static PyObject *copy(PyObject *Py_UNUSED(module), PyObject *x) {
    OWNED_OPERANDS o = {0};
    if (!TAKE_OPERANDS(&o, x)) return NULL;
    RETURN_ARRAY(kn_copy(NULL, o.items[0]));
}

static PyObject *astype(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    kn_dtype dtype;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO&", &x, to_dtype, &dtype) || !TAKE_OPERANDS(&o, x)) return NULL;
    RETURN_ARRAY(kn_astype(NULL, o.items[0], dtype));
}

static PyObject *transfer(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    kn_device *device = NULL;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO&", &x, to_device, &device) || !TAKE_OPERANDS(&o, x) ||
        !wait_for_array(o.items[0]))
        return NULL;
    RETURN_ARRAY(kn_to_device(NULL, o.items[0], device));
}

static PyObject *clip(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *low, *high;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOO", &x, &low, &high) ||
        !TAKE_OPERANDS(&o, x, unless_none(low), unless_none(high)))
        return NULL;
    RETURN_ARRAY(kn_clip(NULL, o.items[0], o.items[1], o.items[2]));
}

PyMethodDef create_functions[] = {{"full", full, METH_VARARGS, NULL},
                                  {"arange", arange, METH_VARARGS, NULL},
                                  {"arange_i64", arange_i64, METH_VARARGS, NULL},
                                  {"linspace", linspace, METH_VARARGS, NULL},
                                  {"eye", eye, METH_VARARGS, NULL},
                                  {"copy", copy, METH_O, NULL},
                                  {"astype", astype, METH_VARARGS, NULL},
                                  {"transfer", transfer, METH_VARARGS, NULL},
                                  {"clip", clip, METH_VARARGS, NULL},
                                  {0}};
