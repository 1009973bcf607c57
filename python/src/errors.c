/* Turns Kiln's statuses into Python's exceptions. */
#include "core.h"

#include <string.h>

static PyObject *device_lost_error, *stale_error, *linalg_error;

bool errors_init(PyObject *module) {
    device_lost_error = PyErr_NewExceptionWithDoc(
        "kiln.DeviceLostError", "The device or its worker has failed, and the arrays on it are gone.",
        PyExc_RuntimeError, NULL);
    if (!device_lost_error || PyModule_AddObjectRef(module, "DeviceLostError", device_lost_error) < 0)
        return false;
    stale_error = PyErr_NewExceptionWithDoc(
        "kiln.StaleError", "An array's memory went with an isolated device's earlier worker.",
        device_lost_error, NULL);
    if (!stale_error || PyModule_AddObjectRef(module, "StaleError", stale_error) < 0) return false;
    linalg_error = PyErr_NewExceptionWithDoc(
        "kiln.linalg.LinAlgError", "A matrix is singular or indefinite, or otherwise cannot be factorised.",
        PyExc_ValueError, NULL);
    return linalg_error && PyModule_AddObjectRef(module, "LinAlgError", linalg_error) == 0;
}

static PyObject *exception_for(kn_status status) {
    switch (status) {
    case KN_ERROR_VALUE:
    case KN_ERROR_FORMAT: return PyExc_ValueError;
    case KN_ERROR_TYPE: return PyExc_TypeError;
    case KN_ERROR_INDEX: return PyExc_IndexError;
    case KN_ERROR_OVERFLOW: return PyExc_OverflowError;
    case KN_ERROR_MEMORY: return PyExc_MemoryError;
    case KN_ERROR_IO:
    case KN_ERROR_UNAVAILABLE: return PyExc_OSError;
    case KN_ERROR_DEVICE_LOST: return device_lost_error;
    case KN_ERROR_TIMEOUT: return PyExc_TimeoutError;
    case KN_ERROR_STALE: return stale_error;
    case KN_ERROR_LINALG: return linalg_error;
    default: return PyExc_RuntimeError;
    }
}

/* A message may quote a path or a file's contents, which need not be UTF-8. */
PyObject *message_object(const char *message) {
    return PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "backslashreplace");
}

PyObject *raise_status(kn_status status, const char *message) {
    if (status == KN_ERROR_INTERRUPTED && PyErr_Occurred()) return NULL; /* by a signal's handler */
    OWNED_OBJECT text = message_object(message);
    if (text) PyErr_SetObject(exception_for(status), text);
    return NULL;
}

bool succeeded(kn_status status) {
    if (status != KN_OK) raise_status(status, kn_last_error());
    return status == KN_OK;
}

bool is_valid(const kn_array *x) {
    const kn_status status = kn_array_status(x);
    if (status != KN_OK) raise_status(status, kn_array_message(x));
    return status == KN_OK;
}

PyObject *none_or_raise(kn_status status) { return succeeded(status) ? Py_NewRef(Py_None) : NULL; }
