/* Calls from Kiln into Python: the user's functions, and the check for Ctrl-C. */
#include "callback.h"

#include <kiln/gradient.h>
#include <kiln/loop.h>

static _Thread_local int steps_recording;

bool is_recording(void) { return steps_recording > 0; }

bool take_optional(operands *o, PyObject *tuple) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0) return false;
    PyObject **objects = PyMem_Calloc((size_t)count, sizeof(PyObject *));
    if (!objects) return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) objects[i] = unless_none(PyTuple_GetItem(tuple, i));
    const bool taken = take_operands(o, count, objects);
    PyMem_Free(objects);
    return taken;
}

static PyObject *inputs_for(const callback *f, kn_array *const *inputs) {
    for (int i = 0; i < f->input_count; i++) kn_retain(inputs[i]);
    PyObject *given = arrays_from(f->input_count, inputs);
    for (int i = 0; given && f->models && i < f->input_count && i < PyTuple_Size(f->models); i++) {
        PyObject *model = PyTuple_GetItem(f->models, i);
        if (is_array(model) && !is_scalar((array *)model)) make_nonscalar((array *)PyTuple_GetItem(given, i));
    }
    return given;
}

static bool call_with_gil(const callback *f, PyObject *function, int most_outputs, kn_scope *scope,
                          kn_array *const *inputs, kn_key key, kn_array **outputs) {
    OWNED_OBJECT given = inputs_for(f, inputs);
    OWNED_OBJECT results =
        given ? PyObject_CallFunction(function, "OK", given, (unsigned long long)key.bits) : NULL;
    OWNED_OPERANDS o = {0};
    if (!results || !take_optional(&o, results)) return false;
    if (o.count > most_outputs)
        return REFUSE(PyExc_ValueError, "the function gives %d arrays, and there is room for %d", o.count,
                      most_outputs);
    for (int i = 0; i < o.count; i++) outputs[i] = o.items[i] ? kn_copy(scope, o.items[i]) : NULL;
    return true;
}

static void forget_exception(callback *f) {
    Py_CLEAR(f->type);
    Py_CLEAR(f->value);
    Py_CLEAR(f->traceback);
}

static void put_exception_aside(callback *f) {
    PyObject *earlier = Py_XNewRef(f->value);
    forget_exception(f);
    PyErr_Fetch(&f->type, &f->value, &f->traceback);
    PyErr_NormalizeException(&f->type, &f->value, &f->traceback);
    if (earlier && earlier != f->value) PyException_SetContext(f->value, earlier);
    else Py_XDECREF(earlier);
}

/* A loop calls a step that failed on stand-ins again, so its exception is put aside until the loop has ended.
 * If the next one is of another type, the stand-ins did not cause both. */
static kn_status call_python(callback *f, PyObject *function, int most_outputs, kn_scope *scope,
                             kn_array *const *inputs, kn_key key, kn_array **outputs) {
    const PyGILState_STATE state = PyGILState_Ensure();
    const bool is_recorded = f->is_recorded || kn_is_on_stand_ins();
    kn_status status = KN_OK;
    if (!kn_is_on_stand_ins()) forget_exception(f);
    steps_recording += is_recorded;
    if (!call_with_gil(f, function, most_outputs, scope, inputs, key, outputs)) {
        status = PyErr_ExceptionMatches(f->type ? f->type : PyExc_Exception) ? KN_ERROR_VALUE
                                                                             : KN_ERROR_INTERRUPTED;
        put_exception_aside(f);
    }
    steps_recording -= is_recorded;
    PyGILState_Release(state);
    return status;
}

kn_status call_function(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                        void *context) {
    callback *f = context;
    return call_python(f, f->function, f->most_outputs, scope, inputs, key, outputs);
}

kn_status call_condition(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                         void *context) {
    callback *f = context;
    return call_python(f, f->condition, 1, scope, inputs, key, outputs);
}

bool callback_succeeded(callback *f, kn_status status) {
    if (status == KN_OK || !f->type || PyErr_Occurred()) return forget_exception(f), succeeded(status);
    PyErr_Restore(f->type, f->value, f->traceback);
    return false;
}

bool make_room(handles *h, size_t count) {
    if (!(h->items = PyMem_Calloc(count, sizeof(kn_array *)))) return PyErr_NoMemory();
    h->count = count;
    return true;
}

void release_handles(handles *h) {
    for (size_t i = 0; i < h->count; i++)
        if (h->items[i]) kn_release(h->items[i]);
    PyMem_Free(h->items);
}

PyObject *taken_from(handles *h, size_t first, size_t count) {
    PyObject *tuple = arrays_from((int)count, h->items + first);
    memset(h->items + first, 0, count * sizeof(kn_array *));
    return tuple;
}

/* What a signal's handler raises stays set, and raise_status leaves it so. */
static bool is_interrupted(void) {
    if (!Py_IsInitialized() || !PyGILState_GetThisThreadState()) return false;
    const PyGILState_STATE state = PyGILState_Ensure();
    const bool has_raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    PyGILState_Release(state);
    return has_raised;
}

void callbacks_init(void) { kn_set_interrupt_check(is_interrupted); }

static PyObject *is_in_recorded_step(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyBool_FromLong(is_recording());
}

static PyObject *derivative_depth(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyLong_FromLong(kn_derivative_depth());
}

PyMethodDef callback_functions[] = {{"is_recording", is_in_recorded_step, METH_NOARGS, NULL},
                                    {"derivative_depth", derivative_depth, METH_NOARGS, NULL},
                                    {0}};
