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
    return nonscalar_from(kn_full(NULL, device, dtype, extents.count, extents.values, o.items[0]));
}

static PyObject *arange(PyObject *Py_UNUSED(module), PyObject *arguments) {
    double start, stop, step;
    kn_dtype dtype;
    kn_device *device = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O&", to_real, &start, to_real, &stop, to_real, &step, to_dtype,
                          &dtype, to_device, &device))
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
    if (!PyArg_ParseTuple(arguments, "O&O&LpO&O&", to_real, &start, to_real, &stop, &count, &endpoint,
                          to_dtype, &dtype, to_device, &device))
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

/* A copy or a conversion is a scalar only if x is. */
static PyObject *kept_like(PyObject *x, kn_array *result) {
    return is_array(x) && is_scalar((array *)x) ? array_from(result) : nonscalar_from(result);
}

static PyObject *copy(PyObject *Py_UNUSED(module), PyObject *x) {
    OWNED_OPERANDS o = {0};
    if (!TAKE_OPERANDS(&o, x)) return NULL;
    kn_array *result;
    WITHOUT_GIL(result = kn_copy(NULL, o.items[0]));
    return kept_like(x, result);
}

static PyObject *astype(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    kn_dtype dtype;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO&", &x, to_dtype, &dtype) || !take_elementwise_operands(&o, 1, &x))
        return NULL;
    kn_array *result;
    WITHOUT_GIL(result = kn_astype(NULL, o.items[0], dtype));
    return o.mask ? elementwise_result(&o, result) : kept_like(x, result);
}

static PyObject *transfer(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    kn_device *device = NULL;
    if (!PyArg_ParseTuple(arguments, "OO&", &x, to_device, &device)) return NULL;
    OWNED_OPERANDS o = {.borrows = is_array(x) && array_device((array *)x) != device}; /* which waits */
    if (!TAKE_OPERANDS(&o, x) || !wait_for_array(o.items[0])) return NULL;
    kn_array *result;
    WITHOUT_GIL(result = kn_to_device(NULL, o.items[0], device));
    return kept_like(x, result);
}

static PyObject *clip(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *low, *high;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOO", &x, &low, &high) ||
        !take_elementwise_operands(&o, 3, (PyObject *[]){x, unless_none(low), unless_none(high)}))
        return NULL;
    kn_array *result;
    WITHOUT_GIL(result = kn_clip(NULL, o.items[0], o.items[1], o.items[2]));
    return elementwise_result(&o, result);
}

static PyObject *round_decimals(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    long long decimals;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OL", &x, &decimals) || !take_elementwise_operands(&o, 1, &x))
        return NULL;
    kn_array *result;
    WITHOUT_GIL(result = kn_round_decimals(NULL, o.items[0], decimals));
    return elementwise_result(&o, result);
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
                                  {"round_decimals", round_decimals, METH_VARARGS, NULL},
                                  {0}};
