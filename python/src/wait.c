/* Starting work, and waiting for it without the GIL and within reach of Ctrl-C. */
#include "array.h"

static const double seconds_between_signal_checks = 0.05;

bool wait_for_array(kn_array *x) {
    kn_future *future;
    kn_status status;
    WITHOUT_GIL(future = kn_eval_async(1, &x),
                status = kn_future_wait_for(future, seconds_between_signal_checks));
    while (status == KN_ERROR_TIMEOUT && PyErr_CheckSignals() == 0)
        WITHOUT_GIL(status = kn_future_wait_for(future, seconds_between_signal_checks));
    if (status != KN_OK && status != KN_ERROR_TIMEOUT) raise_status(status, kn_future_message(future));
    kn_future_release(future);
    return status == KN_OK;
}

/* An empty array takes no kernel, and its future ends with the work that was queued before it. */
bool wait_for_device(kn_device *device) {
    OWNED_HANDLE marker = kn_zeros(NULL, device, KN_BOOL, KN_INTS(0));
    return wait_for_array(marker);
}

static PyObject *synchronize(PyObject *Py_UNUSED(module), PyObject *name) {
    kn_device *device = NULL;
    return to_device(name, &device) && wait_for_device(device) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *eval(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    for (Py_ssize_t i = 0; i < count; i++)
        if (!is_array(arguments[i]))
            return PyErr_Format(PyExc_TypeError, "eval() takes Kiln arrays, not %R",
                                (PyObject *)Py_TYPE(arguments[i]));
    OWNED_OPERANDS o = {0};
    kn_status status;
    if (!take_operands(&o, count, arguments)) return NULL;
    for (int i = 0; i < o.count; i++) { /* a view that keeps no handle can keep its value only in its base */
        const array *base = base_of((array *)arguments[i]);
        if (base->is_shared) kn_set(&o.items[i], base->handle);
    }
    WITHOUT_GIL(status = kn_eval(o.count, o.items));
    return none_or_raise(status);
}

PyMethodDef wait_functions[] = {
    {"synchronize", synchronize, METH_O, NULL},
    {"eval", (PyCFunction)(void (*)(void))eval, METH_FASTCALL,
     "eval(*arrays)\n--\n\nStart computing these arrays together, and keep their values. It does not wait."},
    {0}};
