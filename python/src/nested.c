/* A short cut from small nested lists of plain numbers to an array, which loops make at every turn. */
#include "array.h"

enum { MOST_NUMBERS = 256 };

typedef struct gathered {
    kn_device *device;
    shape shape;
    int count;
    bool has_float;
    int64_t integers[MOST_NUMBERS];
    double floats[MOST_NUMBERS];
} gathered;

static bool is_nested(PyObject *object) { return PyList_CheckExact(object) || PyTuple_CheckExact(object); }

static PyObject *item_of(PyObject *nested, Py_ssize_t i) {
    return PyList_CheckExact(nested) ? PyList_GetItem(nested, i) : PyTuple_GetItem(nested, i);
}

static bool gather_number(PyObject *object, gathered *g) {
    kn_number number;
    if (g->count == MOST_NUMBERS || (is_array(object) && (!is_scalar((array *)object) || is_recording())) ||
        !number_at_hand(object, NULL, &number) || (number.device && number.device != g->device) ||
        (number.dtype != KN_FLOAT64 && number.dtype != KN_INT64))
        return false;
    g->has_float |= number.dtype == KN_FLOAT64;
    g->integers[g->count] = number.as.int64;
    g->floats[g->count++] = number.dtype == KN_FLOAT64 ? number.as.float64 : (double)number.as.int64;
    return true;
}

static bool gather(PyObject *object, int axis, gathered *g) {
    if (axis == g->shape.ndim) return gather_number(object, g);
    if (!is_nested(object) || Py_SIZE(object) != g->shape.extents[axis]) return false;
    for (Py_ssize_t i = 0; i < Py_SIZE(object); i++)
        if (!gather(item_of(object, i), axis + 1, g)) return false;
    return true;
}

/* Gives None unless all are of float64 or int64, at hand, and evenly nested. */
static PyObject *from_plain_numbers(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *object;
    gathered g;
    g.device = NULL, g.shape.ndim = g.count = 0, g.has_float = false;
    if (!PyArg_ParseTuple(arguments, "OO&", &object, to_device, &g.device)) return NULL;
    for (PyObject *first = object; is_nested(first); first = item_of(first, 0)) {
        if (!Py_SIZE(first) || g.shape.ndim == KN_MAX_DIMS) Py_RETURN_NONE;
        g.shape.extents[g.shape.ndim++] = Py_SIZE(first);
    }
    if (!gather(object, 0, &g)) Py_RETURN_NONE;
    kn_array *made;
    WITHOUT_GIL(made = kn_from_host(NULL, g.device, g.has_float ? KN_FLOAT64 : KN_INT64, (int)g.shape.ndim,
                                    g.shape.extents, g.has_float ? (void *)g.floats : (void *)g.integers));
    return nonscalar_from(made);
}

PyMethodDef nested_functions[] = {{"from_plain_numbers", from_plain_numbers, METH_VARARGS, NULL}, {0}};
