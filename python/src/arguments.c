/* From Python's arguments to Kiln's: operands, and lists of integers. */
#include "array.h"

#include <stdlib.h>

PyObject *converted_by(const char *function, PyObject *object, array *like) {
    OWNED_OBJECT module = PyImport_ImportModule("kiln._convert");
    return module ? PyObject_CallMethod(module, function, "OO", object, like ? &like->header : Py_None)
                  : NULL;
}

static PyObject *converted(PyObject *object, array *like) { return converted_by("as_operand", object, like); }

/* A loop meets the same few numbers at every turn, so their weak scalars are kept. The GIL guards them. */
static kn_array *weak_number(kn_dtype dtype, const void *value) {
    enum { SLOT_BITS = 6 };
    static struct {
        uint64_t bits;
        kn_array *handle;
    } recent[2][1 << SLOT_BITS];
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    __typeof__(&recent[0][0]) slot =
        &recent[dtype == KN_FLOAT64][bits * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS)];
    if (slot->handle && slot->bits == bits) return kn_retain(slot->handle);
    kn_array *made =
        dtype == KN_FLOAT64 ? kn_float(NULL, *(const double *)value) : kn_int(NULL, (int64_t)bits);
    if (kn_array_status(made) == KN_OK) kn_set(&slot->handle, made), slot->bits = bits;
    return made;
}

static kn_array *weak_integer(PyObject *object, array *like) {
    int overflow = 0;
    const long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (!overflow) return weak_number(KN_INT64, &value);
    if (like && kind_of(array_dtype(like)) >= KIND_REAL) {
        const double rounded = PyLong_AsDouble(object);
        return PyErr_Occurred() ? NULL : kn_float(NULL, rounded);
    }
    const unsigned long long large = PyLong_AsUnsignedLongLong(object);
    return PyErr_Occurred() ? NULL : kn_uint(NULL, large);
}

static bool is_number(PyObject *object) {
    return PyFloat_CheckExact(object) || PyLong_Check(object) || PyFloat_Check(object) ||
           PyComplex_Check(object);
}

bool is_operand(PyObject *object) {
    return is_array(object) || is_number(object) || PyList_Check(object) || PyTuple_Check(object) ||
           (PyObject_CheckBuffer(object) && !PyBytes_Check(object) && !PyUnicode_Check(object));
}

kn_array *operand_from(PyObject *object, array *like) {
    if (is_array(object) && !array_is_shaped((array *)object)) return NULL;
    if (is_array(object))
        return is_shared((array *)object) ? array_snapshot((array *)object)
                                          : array_present_value((array *)object);
    if (PyFloat_CheckExact(object)) return weak_number(KN_FLOAT64, &(double){PyFloat_AsDouble(object)});
    if (PyLong_CheckExact(object)) return weak_integer(object, like);
    /* NumPy's float64 is a Python float too, but is not weak. It alone has a buffer. */
    if (is_number(object) && !PyObject_CheckBuffer(object)) {
        if (PyFloat_Check(object)) return kn_float(NULL, PyFloat_AsDouble(object));
        if (PyBool_Check(object)) return kn_bool(NULL, object == Py_True);
        if (PyLong_Check(object)) return weak_integer(object, like);
        return kn_complex(NULL, PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
    }
    kn_number number;
    if (read_numpy_scalar(object, like, &number)) return kn_from_number(NULL, &number);
    OWNED_OBJECT x = converted(object, like);
    return x ? array_acquire((array *)x) : NULL;
}

/* A cast would make up an integer for a NaN. As a number, the scalar is checked, as NumPy's are. */
static bool is_read_to_be_stored(array *value, array *x) {
    const int kind = kind_of(array_dtype(x));
    return is_scalar(value) && kind_of(array_dtype(value)) == KIND_REAL && kind != KIND_BOOL &&
           kind < KIND_REAL && !is_recording();
}

kn_array *value_from(PyObject *object, array *x) {
    if (is_array(object) ? !is_read_to_be_stored((array *)object, x)
                         : PyFloat_CheckExact(object) || PyLong_Check(object))
        return operand_from(object, x);
    OWNED_OBJECT value = is_array(object) ? PyNumber_Float(object) : converted_by("as_value", object, x);
    return value ? operand_from(value, x) : NULL;
}

/* Not a mask, if there is a choice: that says nothing of the type that numbers will take. */
array *model_among(Py_ssize_t count, PyObject *const *objects) {
    array *like = NULL;
    for (int i = 0; i < count; i++)
        if (objects[i] && is_array(objects[i]) && (!like || array_dtype(like) == KN_BOOL))
            like = (array *)objects[i];
    return like;
}

bool take_operands(operands *o, Py_ssize_t count, PyObject *const *objects) {
    o->items = count <= LENGTH(o->room) ? o->room
               : count <= INT_MAX       ? malloc((size_t)count * sizeof(kn_array *))
                                        : NULL;
    if (!o->items) return PyErr_NoMemory();
    array *like = NULL;
    for (; o->count < count; o->count++) {
        PyObject *object = objects[o->count];
        kn_array **item = &o->items[o->count];
        if (!object) {
            *item = NULL;
        } else if (!is_array(object)) {
            if (!like) like = model_among(count, objects);
            *item = operand_from(object, like);
        } else if (!is_shared((array *)object)) {
            *item = array_is_shaped((array *)object) ? array_present_value((array *)object) : NULL;
        } else {
            o->has_shared |= o->borrows;
            *item = (o->borrows ? array_acquire : array_snapshot)((array *)object);
        }
        if (object && !*item) return false;
    }
    return true;
}

bool take_tuple(operands *o, PyObject *tuple) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0) return false;
    PyObject **objects = malloc(((size_t)count + 1) * sizeof(PyObject *));
    if (!objects) return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) objects[i] = PyTuple_GetItem(tuple, i);
    const bool taken = take_operands(o, count, objects);
    free(objects);
    return taken;
}

void release_operands(operands *o) {
    for (int i = 0; i < o->count; i++) kn_release(o->items[i]);
    if (o->mask) kn_release(o->mask);
    if (o->items != o->room) free(o->items);
}

int to_array(PyObject *object, PyObject **x) {
    *x = is_array(object) ? Py_NewRef(object) : converted(object, NULL);
    return *x != NULL;
}

static bool append_integer(integers *list, PyObject *object) {
    if (list->count == LENGTH(list->room))
        return REFUSE(PyExc_ValueError, "the list is too long for %d dimensions", KN_MAX_DIMS);
    const long long value = PyLong_AsLongLong(object);
    list->room[list->count++] = value;
    return value != -1 || !PyErr_Occurred();
}

static bool is_sequence(PyObject *object) {
    if (is_array(object)) return array_ndim((array *)object) > 0;
    if (!PySequence_Check(object)) return false;
    /* One of NumPy's arrays with no dimensions passes for a sequence, but has no length. */
    return PySequence_Size(object) >= 0 || (PyErr_Clear(), false);
}

int to_shape(PyObject *object, integers *list) {
    list->count = 0, list->values = list->room;
    if (!is_sequence(object)) return append_integer(list, object);
    OWNED_OBJECT items = PySequence_Tuple(object);
    for (Py_ssize_t i = 0; items && i < PyTuple_Size(items); i++)
        if (!append_integer(list, PyTuple_GetItem(items, i))) return 0;
    return items != NULL;
}

int to_integers(PyObject *object, integers *list) {
    list->count = 0, list->values = NULL;
    return object == Py_None || to_shape(object, list);
}

bool default_unless_placed(const operands *o, kn_device **device) {
    for (int i = 0; i < o->count; i++)
        if (o->items[i] && kn_array_device(o->items[i])) return true;
    return *device || to_device(Py_None, device);
}
