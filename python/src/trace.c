/* Starting and stopping a trace. */
#include "core.h"

static PyObject *trace_start(PyObject *Py_UNUSED(module), PyObject *path) {
    OWNED_OBJECT encoded = NULL;
    kn_status status;
    if (!PyUnicode_FSConverter(path, &encoded)) return NULL;
    const char *name = PyBytes_AsString(encoded);
    WITHOUT_GIL(status = kn_trace_start(name));
    return none_or_raise(status);
}

static PyObject *trace_stop(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    kn_status status;
    WITHOUT_GIL(status = kn_trace_stop());
    return none_or_raise(status);
}

PyMethodDef trace_functions[] = {
    {"trace_start", trace_start, METH_O, NULL}, {"trace_stop", trace_stop, METH_NOARGS, NULL}, {0}};
