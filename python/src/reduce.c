/* Reductions and scans. */
#include "array.h"

#include <string.h>

static const struct {
    const char *name;
    kn_array *(*function)(kn_scope *scope, kn_array *x, const kn_reduce_options *options);
} reductions[] = {{"sum", kn_sum},
                  {"max", kn_max},
                  {"mean", kn_mean},
                  {"min", kn_min},
                  {"prod", kn_prod},
                  {"var", kn_var},
                  {"std", kn_std},
                  {"argmin", kn_argmin},
                  {"argmax", kn_argmax},
                  {"all", kn_all},
                  {"any", kn_any},
                  {"count_nonzero", kn_count_nonzero},
                  {"logsumexp", kn_logsumexp},
                  {"softmax", kn_softmax},
                  {"nansum", kn_nansum},
                  {"nanprod", kn_nanprod},
                  {"nanmin", kn_nanmin},
                  {"nanmax", kn_nanmax},
                  {"nanmean", kn_nanmean},
                  {"nanvar", kn_nanvar},
                  {"nanstd", kn_nanstd},
                  {"nanargmin", kn_nanargmin},
                  {"nanargmax", kn_nanargmax}};

static PyObject *reduce(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *x;
    integers axes;
    int keepdims;
    kn_reduce_options options = {.size = sizeof options};
    OWNED_OPERANDS o = {.borrows = true};
    if (!PyArg_ParseTuple(arguments, "sOO&p|O&O&", &name, &x, to_integers, &axes, &keepdims, to_dtype,
                          &options.dtype, to_real, &options.correction) ||
        !TAKE_OPERANDS(&o, x))
        return NULL;
    options.axis_count = axes.count, options.axes = axes.values, options.keepdims = keepdims;
    for (int i = 0; i < LENGTH(reductions); i++)
        if (strcmp(reductions[i].name, name) == 0)
            RETURN_BORROWED(o, reductions[i].function(NULL, o.items[0], &options));
    return PyErr_Format(PyExc_ValueError, "there is no reduction named %s", name);
}

static PyObject *quantile(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *q;
    integers axes;
    int keepdims, skips_nan = false;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOO&p|p", &x, &q, to_integers, &axes, &keepdims, &skips_nan) ||
        !TAKE_OPERANDS(&o, x, q))
        return NULL;
    RETURN_ARRAY((skips_nan ? kn_nanquantile : kn_quantile)(
        NULL, o.items[0], o.items[1],
        KN_REDUCE(.axis_count = axes.count, .axes = axes.values, .keepdims = keepdims)));
}

static PyObject *scan(kn_array *(*function)(kn_scope *, kn_array *, int64_t, const kn_scan_options *),
                      PyObject *arguments) {
    PyObject *x;
    long long axis;
    kn_dtype dtype;
    int include_initial;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OLO&p", &x, &axis, to_dtype, &dtype, &include_initial) ||
        !TAKE_OPERANDS(&o, x))
        return NULL;
    RETURN_ARRAY(
        function(NULL, o.items[0], axis, KN_SCAN(.include_initial = include_initial, .dtype = dtype)));
}

static PyObject *cumulative_sum(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return scan(kn_cumulative_sum, arguments);
}

static PyObject *cumulative_prod(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return scan(kn_cumulative_prod, arguments);
}

static PyObject *nancumsum(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return scan(kn_nancumsum, arguments);
}

static PyObject *nancumprod(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return scan(kn_nancumprod, arguments);
}

static PyObject *running_extreme(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    long long axis;
    int is_greatest;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OLp", &x, &axis, &is_greatest) || !TAKE_OPERANDS(&o, x)) return NULL;
    RETURN_ARRAY((is_greatest ? kn_cumulative_max : kn_cumulative_min)(NULL, o.items[0], axis));
}

static PyObject *diff(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    long long axis, order;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OLL", &x, &axis, &order) || !TAKE_OPERANDS(&o, x)) return NULL;
    RETURN_ARRAY(kn_diff(NULL, o.items[0], axis, order));
}

PyMethodDef reduce_functions[] = {{"reduce", reduce, METH_VARARGS, NULL},
                                  {"quantile", quantile, METH_VARARGS, NULL},
                                  {"cumulative_sum", cumulative_sum, METH_VARARGS, NULL},
                                  {"cumulative_prod", cumulative_prod, METH_VARARGS, NULL},
                                  {"nancumsum", nancumsum, METH_VARARGS, NULL},
                                  {"nancumprod", nancumprod, METH_VARARGS, NULL},
                                  {"running_extreme", running_extreme, METH_VARARGS, NULL},
                                  {"diff", diff, METH_VARARGS, NULL},
                                  {0}};
