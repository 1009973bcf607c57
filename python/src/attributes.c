/* What an array says about itself, and its shape's setter. None of it evaluates anything but a mask. */
#include "array.h"

#include <string.h>

/* These two refuse or mistake any type that is no numpy.dtype, which from NumPy 2.6 nothing can pass for. */
static bool caller_needs_numpys_types(void) {
    static PyObject *key;
    if (!key) key = PyUnicode_InternFromString("__package__");
    PyObject *globals = PyEval_GetGlobals(), *package = key && globals ? PyDict_GetItem(globals, key) : NULL;
    const char *name =
        package && PyUnicode_CheckExact(package) ? PyUnicode_AsUTF8AndSize(package, NULL) : NULL;
    if (!name) return PyErr_Clear(), false;
    return strncmp(name, "xarray.", strlen("xarray.")) == 0 ||
           strncmp(name, "pandas.", strlen("pandas.")) == 0;
}

static PyObject *get_dtype(PyObject *self, void *Py_UNUSED(closure)) {
    OWNED_OBJECT own = dtype_object(array_dtype((array *)self));
    const bool is_translated = caller_needs_numpys_types() && PyObject_HasAttrString(own, "dtype");
    return is_translated ? PyObject_GetAttrString(own, "dtype") : Py_NewRef(own);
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

/* Its views go on working, since each recipe starts by reshaping the base. */
static bool reshape_base(array *x, kn_array *reshaped) {
    OWNED_HANDLE value = kn_copy(NULL, reshaped);
    if (!is_valid(value)) return false;
    kn_set(&x->handle, value);
    return true;
}

static bool reshape_view(array *x, const kn_array *reshaped) {
    const shape wanted = shape_of(reshaped);
    recipe r;
    array_recipe(x, &r);
    if (!recipe_reshape(&r, &wanted))
        return REFUSE(PyExc_AttributeError, "this view cannot take that shape without a copy; use reshape");
    recipe *kept = PyMem_Realloc(x->recipe, recipe_bytes(&r));
    if (!kept) return PyErr_NoMemory();
    x->recipe = memcpy(kept, &r, recipe_bytes(&r));
    return true;
}

static int set_shape(PyObject *self, PyObject *value, void *Py_UNUSED(closure)) {
    array *x = (array *)self;
    integers extents;
    if (!value || is_scalar(x) || (!x->base && is_shared(x)) || x->origin || x->ties || is_recording()) {
        PyErr_SetString(PyExc_AttributeError, "this array's shape cannot be set; use reshape");
        return -1;
    }
    /* A write on another thread may be using the handle or the recipe. */
    pthread_mutex_t *lock =
        to_shape(value, &extents) && array_is_shaped(x) ? write_lock_of(base_of(x)) : NULL;
    if (!lock) return -1;
    WITHOUT_GIL(pthread_mutex_lock(lock));
    OWNED_HANDLE whole = array_present_value(x);
    OWNED_HANDLE reshaped = kn_reshape(NULL, whole, extents.count, extents.values);
    forget_views(base_of(x));
    const bool is_set =
        is_valid(reshaped) && (x->base ? reshape_view(x, reshaped) : reshape_base(x, reshaped));
    pthread_mutex_unlock(lock);
    return is_set ? 0 : -1;
}

static PyObject *get_strides(PyObject *self, void *Py_UNUSED(closure)) {
    array *x = (array *)self;
    if (!array_is_shaped(x)) return NULL;
    recipe r;
    array_recipe(x, &r);
    const layout where = recipe_layout(&r);
    const int64_t bytes = (int64_t)kn_dtype_size(array_dtype(base_of(x)));
    PyObject *tuple = PyTuple_New(where.shape.ndim);
    for (int d = 0; tuple && d < where.shape.ndim; d++) {
        PyObject *stride = PyLong_FromLongLong(where.strides[d] * bytes);
        if (!stride || PyTuple_SetItem(tuple, d, stride) < 0) Py_CLEAR(tuple);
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
    {"shape", get_shape, set_shape, "The extent of each dimension.", NULL},
    {"strides", get_strides, NULL, "The bytes between neighbours, were the base stored row by row.", NULL},
    {"size", get_size, NULL, "The number of elements.", NULL},
    {"base", get_base, NULL, "The array that this is a view of, or None.", NULL},
    {"T", get_transpose, NULL, "A view with the axes reversed.", NULL},
    {"mT", get_matrix_transpose, NULL, "A view with the last two axes swapped.", NULL},
    {0}};

PyType_Slot attribute_slots[] = {
    {Py_tp_getset, attributes}, {Py_mp_length, length}, {Py_sq_length, length}, {0}};
