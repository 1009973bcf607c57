/* Functions of samples, polynomials and several variables. */
#include "array.h"

static PyObject *filtered(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *a, *v;
    int overlap, correlates;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOip", &a, &v, &overlap, &correlates) || !TAKE_OPERANDS(&o, a, v))
        return NULL;
    RETURN_ARRAY(
        (correlates ? kn_correlate : kn_convolve)(NULL, o.items[0], o.items[1], (kn_overlap)overlap));
}

static PyObject *interp(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *points, *values, *left, *right;
    double period;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOOOOO&", &x, &points, &values, &left, &right, to_real, &period) ||
        !TAKE_OPERANDS(&o, x, points, values, unless_none(left), unless_none(right)))
        return NULL;
    RETURN_ARRAY(kn_interp(NULL, o.items[0], o.items[1], o.items[2],
                           KN_INTERP(.left = o.items[3], .right = o.items[4], .period = period)));
}

static PyObject *slopes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *y, *spacing;
    long long axis;
    int edge_order;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOLi", &y, &spacing, &axis, &edge_order) ||
        !TAKE_OPERANDS(&o, y, spacing))
        return NULL;
    RETURN_ARRAY(kn_gradient(NULL, o.items[0], o.items[1], axis, edge_order));
}

static PyObject *trapezoid(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *y, *spacing;
    long long axis;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOL", &y, &spacing, &axis) || !TAKE_OPERANDS(&o, y, spacing))
        return NULL;
    RETURN_ARRAY(kn_trapezoid(NULL, o.items[0], o.items[1], axis));
}

static PyObject *of_two(kn_array *(*function)(kn_scope *, kn_array *, kn_array *), PyObject *arguments) {
    PyObject *a, *b;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO", &a, &b) || !TAKE_OPERANDS(&o, a, b)) return NULL;
    RETURN_ARRAY(function(NULL, o.items[0], o.items[1]));
}

static PyObject *polyval(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return of_two(kn_polyval, arguments);
}
static PyObject *kron(PyObject *Py_UNUSED(module), PyObject *arguments) { return of_two(kn_kron, arguments); }

static PyObject *polyfit(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *y, *rtol, *weights;
    long long degree;
    int wants_covariance;
    kn_array *results[5] = {0};
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOLOOp", &x, &y, &degree, &rtol, &weights, &wants_covariance) ||
        !TAKE_OPERANDS(&o, x, y, unless_none(rtol), unless_none(weights)))
        return NULL;
    WITHOUT_GIL(results[0] =
                    kn_polyfit(NULL, o.items[0], o.items[1], degree,
                               KN_POLYFIT(.rtol = o.items[2], .weights = o.items[3], .residuals = &results[1],
                                          .rank = &results[2], .singular_values = &results[3],
                                          .covariance = wants_covariance ? &results[4] : NULL)));
    return arrays_from(LENGTH(results), results);
}

static PyObject *average(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *weights;
    integers axes;
    int keepdims, wants_total;
    kn_array *results[2] = {0};
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOO&pp", &x, &weights, to_integers, &axes, &keepdims, &wants_total) ||
        !TAKE_OPERANDS(&o, x, unless_none(weights)))
        return NULL;
    WITHOUT_GIL(results[0] = kn_average(
                    NULL, o.items[0], o.items[1], wants_total ? &results[1] : NULL,
                    KN_REDUCE(.axis_count = axes.count, .axes = axes.values, .keepdims = keepdims)));
    return arrays_from(LENGTH(results), results);
}

static PyObject *cov(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *other, *frequencies, *weights;
    int is_scaled, in_rows;
    double correction;
    kn_dtype dtype;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "pOOpO&OOO&", &is_scaled, &x, &other, &in_rows, to_real, &correction,
                          &frequencies, &weights, to_dtype, &dtype) ||
        !TAKE_OPERANDS(&o, x, unless_none(other), unless_none(frequencies), unless_none(weights)))
        return NULL;
    const kn_cov_options *options =
        KN_COV(.other = o.items[1], .in_columns = !in_rows, .correction = &correction,
               .frequencies = o.items[2], .weights = o.items[3], .dtype = dtype);
    RETURN_ARRAY((is_scaled ? kn_corrcoef : kn_cov)(NULL, o.items[0], options));
}

static PyObject *bitcast(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    kn_dtype dtype;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO&", &x, to_dtype, &dtype) || !TAKE_OPERANDS(&o, x)) return NULL;
    RETURN_ARRAY(kn_bitcast(NULL, o.items[0], dtype));
}

PyMethodDef numerical_functions[] = {{"filtered", filtered, METH_VARARGS, NULL},
                                     {"interp", interp, METH_VARARGS, NULL},
                                     {"slopes", slopes, METH_VARARGS, NULL},
                                     {"trapezoid", trapezoid, METH_VARARGS, NULL},
                                     {"polyval", polyval, METH_VARARGS, NULL},
                                     {"kron", kron, METH_VARARGS, NULL},
                                     {"polyfit", polyfit, METH_VARARGS, NULL},
                                     {"average", average, METH_VARARGS, NULL},
                                     {"cov", cov, METH_VARARGS, NULL},
                                     {"bitcast", bitcast, METH_VARARGS, NULL},
                                     {0}};
