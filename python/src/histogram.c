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

/* The first tuple has the coordinates, then each one's edges, then the weights; any but the first may be
 * None. The second has each one's bins and range. */
static PyObject *histogramdd(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *given, *binnings, *objects[2 * KN_MAX_DIMS + 1];
    int density;
    if (!PyArg_ParseTuple(arguments, "O!O!p", &PyTuple_Type, &given, &PyTuple_Type, &binnings, &density))
        return NULL;
    const Py_ssize_t count = PyTuple_Size(binnings);
    if (count > KN_MAX_DIMS || PyTuple_Size(given) != 2 * count + 1)
        return PyErr_Format(PyExc_ValueError, "histogramdd: there cannot be %zd coordinates", count);
    for (int i = 0; i <= 2 * count; i++) objects[i] = unless_none(PyTuple_GetItem(given, i));
    OWNED_OPERANDS o = {0};
    if (!take_operands(&o, 2 * count + 1, objects)) return NULL;
    kn_array *results[KN_MAX_DIMS + 1] = {0};
    kn_histogram_options axes[KN_MAX_DIMS];
    const kn_histogram_options *each[KN_MAX_DIMS];
    double ranges[KN_MAX_DIMS][2];
    for (int d = 0; d < count; d++) {
        long long bins;
        PyObject *limits;
        if (!PyArg_Parse(PyTuple_GetItem(binnings, d), "(LO)", &bins, &limits) ||
            (limits != Py_None &&
             !PyArg_Parse(limits, "(O&O&)", to_real, &ranges[d][0], to_real, &ranges[d][1])))
            return NULL;
        axes[d] = *KN_HISTOGRAM(.bins = bins, .range = limits == Py_None ? NULL : ranges[d],
                                .edges = o.items[count + d], .edges_used = &results[d + 1]);
        each[d] = &axes[d];
    }
    WITHOUT_GIL(results[0] = kn_histogramdd(
                    NULL, (int)count, o.items,
                    KN_HISTOGRAMDD(.axes = each, .weights = o.items[2 * count], .density = density)));
    return arrays_from((int)count + 1, results);
}

PyMethodDef histogram_functions[] = {{"bincount", bincount, METH_VARARGS, NULL},
                                     {"histogramdd", histogramdd, METH_VARARGS, NULL},
                                     {"histogram", histogram, METH_VARARGS, NULL},
                                     {0}};
