/* Scalars, and an array of one element as a Python number. */
#include "array.h"

bool integer_of(const kn_number *x, int64_t *out) {
    switch (x->dtype) {
    case KN_INT8: return *out = (int64_t)x->as.int8, true;
    case KN_INT16: return *out = x->as.int16, true;
    case KN_INT32: return *out = x->as.int32, true;
    case KN_INT64: return *out = x->as.int64, true;
    case KN_UINT8: return *out = x->as.uint8, true;
    case KN_UINT16: return *out = x->as.uint16, true;
    case KN_UINT32: return *out = x->as.uint32, true;
    case KN_UINT64: return *out = x->as.int64, *out >= 0;
    default: return false;
    }
}

static bool is_narrow(kn_dtype dtype) { return kind_of(dtype) == KIND_REAL && kn_dtype_size(dtype) < 4; }

/* It is no narrow float. */
static PyObject *python_number(const kn_number *x) {
    int64_t integer;
    if (integer_of(x, &integer)) return PyLong_FromLongLong(integer);
    switch (x->dtype) {
    case KN_BOOL: return PyBool_FromLong(x->as.uint8);
    case KN_UINT64: return PyLong_FromUnsignedLongLong(x->as.uint64);
    case KN_FLOAT32: return PyFloat_FromDouble(x->as.float32);
    case KN_FLOAT64: return PyFloat_FromDouble(x->as.float64);
    case KN_COMPLEX64: return PyComplex_FromDoubles(x->as.complex64[0], x->as.complex64[1]);
    default: return PyComplex_FromDoubles(x->as.complex128[0], x->as.complex128[1]);
    }
}

static PyObject *item(array *x, PyObject *Py_UNUSED(ignored)) {
    kn_number value;
    if (number_at_hand(&x->header, NULL, &value) && !is_narrow(value.dtype)) return python_number(&value);
    OWNED_HANDLE handle = array_acquire(x);
    if (!is_valid(handle)) return NULL;
    if (kn_array_size(handle) != 1)
        return PyErr_Format(PyExc_ValueError, "an array of %lld elements is not one number or truth value",
                            (long long)kn_array_size(handle));
    if (!wait_for_array(handle)) return NULL;
    const kn_dtype dtype = kn_array_dtype(handle);
    kn_status status;
    value.dtype = is_narrow(dtype) ? KN_FLOAT64 : dtype;
    WITHOUT_GIL(status = is_narrow(dtype) ? kn_item_f64(handle, &value.as.float64)
                                          : kn_to_host(handle, &value.as, kn_dtype_size(dtype)));
    return succeeded(status) ? python_number(&value) : NULL;
}

static int as_bool(array *x) {
    OWNED_OBJECT value = item(x, NULL);
    return value ? PyObject_IsTrue(value) : -1;
}

static PyObject *as_number(array *x, PyTypeObject *type) {
    if (array_ndim(x))
        return PyErr_Format(PyExc_TypeError, "only an array without dimensions converts to a Python number");
    OWNED_OBJECT value = item(x, NULL);
    if (value && Py_IS_TYPE(value, type)) return Py_NewRef(value);
    return value ? PyObject_CallFunctionObjArgs((PyObject *)type, value, NULL) : NULL;
}

static PyObject *as_int(array *x) { return as_number(x, &PyLong_Type); }
static PyObject *as_float(array *x) { return as_number(x, &PyFloat_Type); }
static PyObject *as_complex(array *x, PyObject *Py_UNUSED(ignored)) { return as_number(x, &PyComplex_Type); }

static PyObject *as_index(array *x) {
    const dtype_kind kind = kind_of(array_dtype(x));
    if (kind == KIND_SIGNED || kind == KIND_UNSIGNED) return as_int(x);
    return PyErr_Format(PyExc_TypeError, "an array of %s is not an index", kn_dtype_name(array_dtype(x)));
}

bool is_integer_scalar(PyObject *object) {
    if (!is_array(object) || !is_scalar((array *)object)) return false;
    const dtype_kind kind = kind_of(array_dtype((array *)object));
    return kind == KIND_SIGNED || kind == KIND_UNSIGNED;
}

static PyObject *tell_if_scalar(PyObject *Py_UNUSED(module), PyObject *object) {
    return PyBool_FromLong(is_array(object) && is_scalar((array *)object));
}

/* By element type. `isinstance` asks `__class__` too, so one type of scalar can be each kind of number. */
static PyObject *scalar_classes;

static PyObject *get_class(PyObject *self, void *Py_UNUSED(closure)) {
    OWNED_OBJECT dtype = dtype_object(array_dtype((array *)self));
    return scalar_classes ? PyObject_GetItem(scalar_classes, dtype) : PyObject_Type(self);
}

PyGetSetDef scalar_attributes[] = {{"__class__", get_class, NULL, NULL, NULL}, {0}};

static PyObject *set_scalar_classes(PyObject *Py_UNUSED(module), PyObject *classes) {
    Py_XDECREF(scalar_classes);
    scalar_classes = Py_NewRef(classes);
    Py_RETURN_NONE;
}

PyMethodDef scalar_functions[] = {{"is_scalar", tell_if_scalar, METH_O, NULL},
                                  {"set_scalar_classes", set_scalar_classes, METH_O, NULL},
                                  {0}};

static PyMethodDef methods[] = {
    {"item", (PyCFunction)item, METH_NOARGS, "item($self, /)\n--\n\nThe only element, as a Python number."},
    {"__complex__", (PyCFunction)as_complex, METH_NOARGS, "__complex__($self, /)\n--\n\ncomplex(self)"},
    {0}};

PyType_Slot scalar_slots[] = {{Py_nb_bool, as_bool},   {Py_nb_int, as_int},      {Py_nb_float, as_float},
                              {Py_nb_index, as_index}, {Py_tp_methods, methods}, {0}};
