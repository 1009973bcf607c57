/* Counting elements by value. */
#include "array.h"

static PyObject *bincount(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *weights;
    long long minlength;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOL", &x, &weights, &minlength) ||
        !TAKE_OPERANDS(&o, x, unless_none(weights)))
        return NULL;
    RETURN_ARRAY(kn_bincount(NULL, o.items[0], KN_BINCOUNT(.weights = o.items[1], .minlength = minlength)));
}

static PyObject *histogram(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *edges, *limits, *weights;
    long long bins;
    int density;
    double range[2];
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OLOOOp", &x, &bins, &edges, &limits, &weights, &density) ||
        (limits != Py_None && !PyArg_Parse(limits, "(O&O&)", to_real, &range[0], to_real, &range[1])) ||
        !TAKE_OPERANDS(&o, x, unless_none(edges), unless_none(weights)))
        return NULL;
    kn_array *results[2] = {0};
    WITHOUT_GIL(results[0] = kn_histogram(
                    NULL, o.items[0],
                    KN_HISTOGRAM(.bins = bins, .range = limits == Py_None ? NULL : range, .edges = o.items[1],
                                 .weights = o.items[2], .density = density, .edges_used = &results[1])));
    return arrays_from(LENGTH(results), results);
}

PyMethodDef histogram_functions[] = {
    {"bincount", bincount, METH_VARARGS, NULL}, {"histogram", histogram, METH_VARARGS, NULL}, {0}};
