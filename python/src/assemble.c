/* Arrays put together from the elements of others. */
#include "array.h"

static PyObject *join(kn_array *(*function)(kn_scope *, int, kn_array *const *, int64_t),
                      PyObject *arguments) {
    PyObject *arrays;
    long long axis;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OL", &arrays, &axis) || !take_tuple(&o, arrays)) return NULL;
    RETURN_ARRAY(function(NULL, o.count, o.items, axis));
}

static PyObject *concat(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return join(kn_concat, arguments);
}
static PyObject *stack(PyObject *Py_UNUSED(module), PyObject *arguments) { return join(kn_stack, arguments); }

static PyObject *pick(kn_array *(*function)(kn_scope *, kn_array *, kn_array *, int64_t),
                      PyObject *arguments) {
    PyObject *x, *choice;
    long long axis;
    OWNED_OPERANDS o = {.borrows = true};
    if (!PyArg_ParseTuple(arguments, "OOL", &x, &choice, &axis) || !TAKE_OPERANDS(&o, x, choice)) return NULL;
    RETURN_BORROWED(o, function(NULL, o.items[0], o.items[1], axis));
}

static PyObject *repeat(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return pick(kn_repeat, arguments);
}
static PyObject *take(PyObject *Py_UNUSED(module), PyObject *arguments) { return pick(kn_take, arguments); }
static PyObject *take_along_axis(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return pick(kn_take_along_axis, arguments);
}

static PyObject *triangle(kn_array *(*function)(kn_scope *, kn_array *, int64_t), PyObject *arguments) {
    PyObject *x;
    long long offset;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OL", &x, &offset) || !TAKE_OPERANDS(&o, x)) return NULL;
    RETURN_ARRAY(function(NULL, o.items[0], offset));
}

static PyObject *tril(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return triangle(kn_tril, arguments);
}
static PyObject *triu(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return triangle(kn_triu, arguments);
}

static PyObject *roll(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    integers shifts, axes;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO&O&", &x, to_shape, &shifts, to_integers, &axes) ||
        !TAKE_OPERANDS(&o, x))
        return NULL;
    if (shifts.count == 1)
        for (; shifts.count < axes.count; shifts.count++) shifts.room[shifts.count] = shifts.room[0];
    if (axes.values && shifts.count != axes.count)
        return PyErr_Format(PyExc_ValueError, "roll: %d shifts, but %d axes", shifts.count, axes.count);
    RETURN_ARRAY(kn_roll(NULL, o.items[0], shifts.count, shifts.values, axes.values));
}

static PyObject *tile(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    integers repetitions;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO&", &x, to_shape, &repetitions) || !TAKE_OPERANDS(&o, x)) return NULL;
    RETURN_ARRAY(kn_tile(NULL, o.items[0], repetitions.count, repetitions.values));
}

static PyObject *pad(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *value;
    integers widths;
    int mode;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO&iO", &x, to_shape, &widths, &mode, &value) ||
        !TAKE_OPERANDS(&o, x, value))
        return NULL;
    RETURN_ARRAY(kn_pad(NULL, o.items[0], widths.count, widths.values,
                        KN_PAD(.mode = (kn_pad_mode)mode, .value = o.items[1])));
}

static PyObject *meshgrid(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *vectors;
    int cartesian;
    kn_array *grids[KN_MAX_DIMS] = {0};
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "Op", &vectors, &cartesian) || !take_tuple(&o, vectors)) return NULL;
    if (o.count > KN_MAX_DIMS)
        return PyErr_Format(PyExc_ValueError, "meshgrid: that takes more than %d dimensions", KN_MAX_DIMS);
    WITHOUT_GIL((void)kn_meshgrid(NULL, o.count, o.items, cartesian, grids)); /* the grids carry its error */
    return arrays_from(o.count, grids);
}

PyMethodDef assemble_functions[] = {{"concat", concat, METH_VARARGS, NULL},
                                    {"stack", stack, METH_VARARGS, NULL},
                                    {"repeat", repeat, METH_VARARGS, NULL},
                                    {"take", take, METH_VARARGS, NULL},
                                    {"take_along_axis", take_along_axis, METH_VARARGS, NULL},
                                    {"tril", tril, METH_VARARGS, NULL},
                                    {"triu", triu, METH_VARARGS, NULL},
                                    {"roll", roll, METH_VARARGS, NULL},
                                    {"tile", tile, METH_VARARGS, NULL},
                                    {"pad", pad, METH_VARARGS, NULL},
                                    {"meshgrid", meshgrid, METH_VARARGS, NULL},
                                    {0}};
