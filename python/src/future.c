/* kiln.Future, and waiting for one without the GIL and within reach of Ctrl-C. */
#include "core.h"

#include <math.h>
#include <unistd.h>

typedef struct future_instance {
    PyObject header;
    kn_future *future;
} future_instance;

static PyTypeObject *future_type;

static kn_future *future_of(PyObject *self) { return ((future_instance *)self)->future; }

PyObject *future_from(kn_future *future) {
    PyObject *self = PyType_GenericAlloc(future_type, 0);
    if (self) ((future_instance *)self)->future = future;
    else kn_future_release(future);
    return self;
}

static void future_dealloc(PyObject *self) {
    kn_future_release(future_of(self));
    PyObject_Free(self);
    Py_DECREF(future_type);
}

bool wait_for_future(kn_future *future, double seconds) {
    const double between_signal_checks = 0.05;
    kn_status status;
    do {
        WITHOUT_GIL(status = kn_future_wait_for(future, fmin(seconds, between_signal_checks)));
        if (status != KN_ERROR_TIMEOUT) return succeeded(status);
        if (PyErr_CheckSignals() < 0) return false;
        seconds -= between_signal_checks;
    } while (seconds > 0);
    return succeeded(status);
}

static PyObject *future_wait(PyObject *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"timeout", NULL};
    PyObject *timeout = Py_None;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|O:wait", names, &timeout)) return NULL;
    const double seconds = timeout == Py_None ? INFINITY : PyFloat_AsDouble(timeout);
    if (PyErr_Occurred()) return NULL;
    if (isnan(seconds)) return PyErr_Format(PyExc_ValueError, "wait: the timeout is NaN");
    return wait_for_future(future_of(self), seconds) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *future_done(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    bool is_done;
    WITHOUT_GIL(is_done = kn_future_ready(future_of(self)));
    return PyBool_FromLong(is_done);
}

static PyObject *future_open_fd(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    int descriptor = -1;
    if (!succeeded(kn_future_open_fd(future_of(self), &descriptor))) return NULL;
    PyObject *number = PyLong_FromLong(descriptor);
    if (!number) close(descriptor);
    return number;
}

static PyMethodDef methods[] = {
    {"open_fd", future_open_fd, METH_NOARGS,
     "open_fd($self, /)\n--\n\nOpen a descriptor that turns readable when the work ends. The caller closes "
     "it."},
    {"wait", (PyCFunction)(void (*)(void))future_wait, METH_VARARGS | METH_KEYWORDS,
     "wait($self, /, timeout=None)\n--\n\n"
     "Wait for the work and raise its error, if any, or TimeoutError after that many seconds."},
    {"done", future_done, METH_NOARGS,
     "done($self, /)\n--\n\nTell whether the work has ended, well or badly."},
    {0}};
static PyType_Slot slots[] = {{Py_tp_doc, "Work that a device has been given. It can be awaited."},
                              {Py_tp_dealloc, future_dealloc},
                              {Py_tp_methods, methods},
                              {0}};
static PyType_Spec spec = {"kiln.Future", sizeof(future_instance), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION,
                           slots};

bool futures_init(PyObject *module) {
    future_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return future_type && PyModule_AddType(module, future_type) == 0;
}
