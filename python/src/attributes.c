/* What an array says about itself. None of it evaluates anything but a mask. */
#include "array.h"

static PyObject *get_dtype(PyObject *self, void *Py_UNUSED(closure)) {
    return dtype_object(array_dtype((array *)self));
}

static PyObject *get_device(PyObject *self, void *Py_UNUSED(closure)) {
    return device_object(array_device((array *)self));
}

static PyObject *get_ndim(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLongLong(array_ndim((array *)self));
}

static PyObject *get_shape(PyObject *self, void *Py_UNUSED(closure)) {
    if (!array_is_shaped((array *)self)) return NULL;
    const shape s = array_shape((array *)self);
    PyObject *tuple = PyTuple_New(s.ndim);
    for (int d = 0; tuple && d < s.ndim; d++) {
        PyObject *extent = PyLong_FromLongLong(s.extents[d]);
        if (!extent || PyTuple_SetItem(tuple, d, extent) < 0) Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *get_size(PyObject *self, void *Py_UNUSED(closure)) {
    if (!array_is_shaped((array *)self)) return NULL;
    const shape s = array_shape((array *)self);
    uint64_t size = 1; /* unsigned, since huge extents may come before a zero */
    for (int d = 0; d < s.ndim; d++) size *= (uint64_t)s.extents[d];
    return PyLong_FromUnsignedLongLong(size);
}

static PyObject *get_base(PyObject *self, void *Py_UNUSED(closure)) {
    array *base = ((array *)self)->base;
    return Py_NewRef(base ? &base->header : Py_None);
}

static PyObject *get_transpose(PyObject *self, void *Py_UNUSED(closure)) {
    return permuted_view((array *)self, 0, NULL);
}

static PyObject *get_matrix_transpose(PyObject *self, void *Py_UNUSED(closure)) {
    return matrix_transposed_view((array *)self);
}

static Py_ssize_t length(PyObject *self) {
    array *x = (array *)self;
    if (!array_is_shaped(x)) return -1;
    if (array_ndim(x)) return x->base ? recipe_shape(x->recipe)->extents[0] : kn_array_shape(x->handle)[0];
    PyErr_SetString(PyExc_TypeError, "an array without dimensions has no length");
    return -1;
}

static PyGetSetDef attributes[] = {
    {"dtype", get_dtype, NULL, "The element type.", NULL},
    {"device", get_device, NULL, "Where the array lives.", NULL},
    {"ndim", get_ndim, NULL, "The number of dimensions.", NULL},
    {"shape", get_shape, NULL, "The extent of each dimension.", NULL},
    {"size", get_size, NULL, "The number of elements.", NULL},
    {"base", get_base, NULL, "The array that this is a view of, or None.", NULL},
    {"T", get_transpose, NULL, "A view with the axes reversed.", NULL},
    {"mT", get_matrix_transpose, NULL, "A view with the last two axes swapped.", NULL},
    {0}};

PyType_Slot attribute_slots[] = {{Py_tp_getset, attributes}, {Py_mp_length, length}, {0}};
