/* Sorting and searching. */
#include "array.h"

static PyObject *sort_with(kn_array *(*function)(kn_scope *, kn_array *, int64_t, const kn_sort_options *),
                           PyObject *arguments) {
    PyObject *x;
    long long axis;
    int descending;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OLp", &x, &axis, &descending) || !TAKE_OPERANDS(&o, x)) return NULL;
    RETURN_ARRAY(function(NULL, o.items[0], axis, KN_SORT(.descending = descending)));
}

static PyObject *sort(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return sort_with(kn_sort, arguments);
}

static PyObject *argsort(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return sort_with(kn_argsort, arguments);
}

static PyObject *top_k(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    long long k, axis;
    int smallest;
    kn_array *results[2] = {0};
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OLLp", &x, &k, &axis, &smallest) || !TAKE_OPERANDS(&o, x)) return NULL;
    WITHOUT_GIL(results[0] = kn_top_k(NULL, o.items[0], k, axis,
                                      KN_TOP_K(.smallest = smallest, .indices = &results[1])));
    return arrays_from(LENGTH(results), results);
}

static PyObject *lexsort(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *keys;
    long long axis;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "O!L", &PyTuple_Type, &keys, &axis) || !take_tuple(&o, keys))
        return NULL;
    RETURN_ARRAY(kn_lexsort(NULL, o.count, o.items, axis));
}

static PyObject *partition(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    integers places;
    long long axis;
    int wants_positions;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO&Lp", &x, to_shape, &places, &axis, &wants_positions) ||
        !TAKE_OPERANDS(&o, x))
        return NULL;
    RETURN_ARRAY((wants_positions ? kn_argpartition : kn_partition)(NULL, o.items[0], places.count,
                                                                    places.values, axis));
}

static PyObject *unique(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    int indices, inverse, counts, equal_nan = false;
    integers axis = {0};
    kn_array *results[4] = {0};
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "Oppp|pO&", &x, &indices, &inverse, &counts, &equal_nan, to_integers,
                          &axis) ||
        !TAKE_OPERANDS(&o, x) || !wait_for_array(o.items[0]))
        return NULL;
    const kn_unique_options *options =
        KN_UNIQUE(.indices = indices ? &results[1] : NULL, .inverse_indices = inverse ? &results[2] : NULL,
                  .counts = counts ? &results[3] : NULL, .equal_nan = equal_nan);
    WITHOUT_GIL(results[0] = axis.count ? kn_unique_along(NULL, o.items[0], *axis.values, options)
                                        : kn_unique(NULL, o.items[0], options));
    return arrays_from(LENGTH(results), results);
}

static PyObject *nonzero(PyObject *Py_UNUSED(module), PyObject *x) {
    OWNED_OPERANDS o = {0};
    if (!TAKE_OPERANDS(&o, x)) return NULL;
    OWNED_HANDLE mask = kn_astype(NULL, o.items[0], KN_BOOL);
    if (!wait_for_array(mask)) return NULL;
    RETURN_ARRAY(kn_nonzero(NULL, mask));
}

static PyObject *searchsorted(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *sorted, *values, *sorter;
    int right;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOpO", &sorted, &values, &right, &sorter) ||
        !TAKE_OPERANDS(&o, sorted, values, unless_none(sorter)))
        return NULL;
    RETURN_ARRAY(
        kn_searchsorted(NULL, o.items[0], o.items[1], KN_SEARCHSORTED(.right = right, .sorter = o.items[2])));
}

static PyObject *digitize(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *edges;
    int right;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOp", &x, &edges, &right) || !TAKE_OPERANDS(&o, x, edges)) return NULL;
    RETURN_ARRAY(kn_digitize(NULL, o.items[0], o.items[1], right));
}

static PyObject *isin(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *candidates;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO", &x, &candidates) || !TAKE_OPERANDS(&o, x, candidates)) return NULL;
    RETURN_ARRAY(kn_isin(NULL, o.items[0], o.items[1]));
}

PyMethodDef order_functions[] = {{"sort", sort, METH_VARARGS, NULL},
                                 {"argsort", argsort, METH_VARARGS, NULL},
                                 {"top_k", top_k, METH_VARARGS, NULL},
                                 {"unique", unique, METH_VARARGS, NULL},
                                 {"nonzero", nonzero, METH_O, NULL},
                                 {"searchsorted", searchsorted, METH_VARARGS, NULL},
                                 {"lexsort", lexsort, METH_VARARGS, NULL},
                                 {"partition", partition, METH_VARARGS, NULL},
                                 {"digitize", digitize, METH_VARARGS, NULL},
                                 {"isin", isin, METH_VARARGS, NULL},
                                 {0}};
