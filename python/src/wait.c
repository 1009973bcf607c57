/* Starting work, explaining it, and waiting for it. */
#include "array.h"

#include <math.h>

bool wait_for_array(kn_array *x) {
    kn_future *future;
    kn_status status; /* short work is done with after one release of the GIL */
    WITHOUT_GIL(future = kn_eval_async(1, &x), status = kn_future_wait_for(future, 0.01));
    const bool ended_well = status == KN_OK || wait_for_future(future, INFINITY);
    kn_future_release(future);
    return ended_well;
}

/* An empty array takes no kernel, and its future ends with the work that was queued before it. */
bool wait_for_device(kn_device *device) {
    OWNED_HANDLE marker = kn_zeros(NULL, device, KN_BOOL, KN_INTS(0));
    if (!wait_for_array(marker)) return false;
    kn_status status; /* that future knows nothing of work that went with an earlier worker */
    WITHOUT_GIL(status = kn_device_generation(device) ? kn_synchronize(device) : KN_OK);
    return succeeded(status);
}

static PyObject *synchronize(PyObject *Py_UNUSED(module), PyObject *name) {
    kn_device *device = NULL;
    return to_device(name, &device) && wait_for_device(device) ? Py_NewRef(Py_None) : NULL;
}

static bool take_roots(const char *name, operands *o, PyObject *const *arguments, Py_ssize_t count) {
    for (Py_ssize_t i = 0; i < count; i++)
        if (!is_array(arguments[i]))
            return REFUSE(PyExc_TypeError, "%s() takes Kiln arrays, not %R", name,
                          (PyObject *)Py_TYPE(arguments[i]));
    o->borrows = true;
    if (!take_operands(o, count, arguments)) return false;
    for (int i = 0; i < o->count; i++) { /* a view that keeps no handle can keep its value only in its base */
        array *base = base_of((array *)arguments[i]);
        if (is_shared(base)) kn_set(&o->items[i], base->handle);
    }
    return true;
}

static PyObject *eval(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    OWNED_OPERANDS o = {0};
    kn_status status;
    if (!take_roots("eval", &o, arguments, count)) return NULL;
    WITHOUT_GIL(status = kn_eval(o.count, o.items));
    return none_or_raise(status);
}

static PyObject *eval_async(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    OWNED_OPERANDS o = {0};
    kn_future *future;
    if (!take_roots("eval_async", &o, arguments, count)) return NULL;
    WITHOUT_GIL(future = kn_eval_async(o.count, o.items));
    return future_from(future);
}

/* Its arguments are the four stages' flags, and then the arrays. */
static PyObject *explain(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    enum { FLAGS = 4 };
    OWNED_OPERANDS o = {0};
    if (count < FLAGS) return PyErr_Format(PyExc_TypeError, "explain() needs a flag for each stage");
    if (!take_roots("explain", &o, arguments + FLAGS, count - FLAGS)) return NULL;
    const kn_explain_options *stages =
        KN_EXPLAIN(.graph = arguments[0] == Py_True, .tasks = arguments[1] == Py_True,
                   .program = arguments[2] == Py_True, .nests = arguments[3] == Py_True);
    for (size_t size = 1 << 16, length = 0;; size = length + 1) {
        OWNED_OBJECT buffer = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)size);
        if (!buffer) return NULL;
        char *text = PyByteArray_AsString(buffer);
        kn_status status;
        WITHOUT_GIL(status = kn_explain(text, size, &length, o.count, o.items, stages));
        if (!succeeded(status)) return NULL;
        if (length < size) return PyUnicode_FromString(text);
    }
}

PyMethodDef wait_functions[] = {
    {"explain", (PyCFunction)(void (*)(void))explain, METH_FASTCALL, NULL},
    {"synchronize", synchronize, METH_O, NULL},
    {"eval", (PyCFunction)(void (*)(void))eval, METH_FASTCALL,
     "eval(*arrays)\n--\n\nStart computing these arrays together, and keep their values. It does not wait."},
    {"eval_async", (PyCFunction)(void (*)(void))eval_async, METH_FASTCALL,
     "eval_async(*arrays)\n--\n\nDo as eval does, and give a Future, which also carries any failure."},
    {0}};
