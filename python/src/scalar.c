/* Scalars, and an array of one element as a Python number. */
#include "array.h"

static PyObject *item(array *x, PyObject *Py_UNUSED(ignored)) {
    static const kn_dtype widest[] = {[KIND_BOOL] = KN_BOOL,
                                      [KIND_UNSIGNED] = KN_UINT64,
                                      [KIND_SIGNED] = KN_INT64,
                                      [KIND_REAL] = KN_FLOAT64,
                                      [KIND_COMPLEX] = KN_COMPLEX128};
    OWNED_HANDLE handle = array_acquire(x);
    if (!is_valid(handle)) return NULL;
    if (kn_array_size(handle) != 1)
        return PyErr_Format(PyExc_ValueError, "an array of %lld elements is not one number or truth value",
                            (long long)kn_array_size(handle));
    if (!wait_for_array(handle)) return NULL;

    union {
        bool truth;
        uint64_t natural;
        int64_t integer;
        double parts[2];
        float narrow_parts[2];
    } value;
    const kn_dtype dtype = kn_array_dtype(handle);
    const dtype_kind kind = kind_of(dtype);
    kn_status status;
    if (dtype == widest[kind] || kind == KIND_COMPLEX)
        WITHOUT_GIL(status = kn_to_host(handle, &value, kn_dtype_size(dtype)));
    else if (kind == KIND_REAL) WITHOUT_GIL(status = kn_item_f64(handle, value.parts));
    else WITHOUT_GIL(status = kn_item_i64(handle, &value.integer));
    if (!succeeded(status)) return NULL;

    if (dtype == KN_COMPLEX64) return PyComplex_FromDoubles(value.narrow_parts[0], value.narrow_parts[1]);
    switch (kind) {
    case KIND_BOOL: return PyBool_FromLong(value.truth);
    case KIND_UNSIGNED: return PyLong_FromUnsignedLongLong(value.natural);
    case KIND_SIGNED: return PyLong_FromLongLong(value.integer);
    case KIND_REAL: return PyFloat_FromDouble(value.parts[0]);
    default: return PyComplex_FromDoubles(value.parts[0], value.parts[1]);
    }
}

static int as_bool(array *x) {
    OWNED_OBJECT value = item(x, NULL);
    return value ? PyObject_IsTrue(value) : -1;
}

static PyObject *as_number(array *x, PyTypeObject *type) {
    if (array_shape(x).ndim)
        return PyErr_Format(PyExc_TypeError, "only an array without dimensions converts to a Python number");
    OWNED_OBJECT value = item(x, NULL);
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

PyMethodDef scalar_functions[] = {{"is_scalar", tell_if_scalar, METH_O, NULL}, {0}};

static PyMethodDef methods[] = {
    {"item", (PyCFunction)item, METH_NOARGS, "item($self, /)\n--\n\nThe only element, as a Python number."},
    {"__complex__", (PyCFunction)as_complex, METH_NOARGS, "__complex__($self, /)\n--\n\ncomplex(self)"},
    {0}};

PyType_Slot scalar_slots[] = {{Py_nb_bool, as_bool},   {Py_nb_int, as_int},      {Py_nb_float, as_float},
                              {Py_nb_index, as_index}, {Py_tp_methods, methods}, {0}};
