/* Kernels from text, which cross as capsules, and their launches. */
#include "array.h"

#include <kiln/kernel.h>

static const char kernel_name[] = "kiln.kernel";

static void free_kernel(PyObject *capsule) { kn_kernel_free(PyCapsule_GetPointer(capsule, kernel_name)); }

static PyObject *kernel_new(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name, *signature, *helpers;
    PyObject *code;
    int language;
    if (!PyArg_ParseTuple(arguments, "ssSiz", &name, &signature, &code, &language, &helpers)) return NULL;
    kn_kernel *kernel;
    if (!succeeded(kn_kernel_new(name, signature, PyBytes_AsString(code),
                                 KN_KERNEL_OPTIONS(.language = (kn_language)language, .helpers = helpers,
                                                   .code_size = (size_t)PyBytes_Size(code)),
                                 &kernel)))
        return NULL;
    PyObject *capsule = PyCapsule_New(kernel, kernel_name, free_kernel);
    if (!capsule) kn_kernel_free(kernel);
    return capsule;
}

static bool take_extents(const char *name, PyObject *object, int64_t extents[3]) {
    integers given;
    if (!to_shape(object, &given)) return false;
    if (given.count < 1 || given.count > 3)
        return REFUSE(PyExc_ValueError, "a %s has from 1 to 3 extents, not %d", name, given.count);
    for (int d = 0; d < 3; d++) extents[d] = d < given.count ? given.values[d] : 1;
    return true;
}

static void forget_views_of(PyObject *outputs) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(outputs); i++)
        if (is_array(PyTuple_GetItem(outputs, i)))
            forget_views(base_of((array *)PyTuple_GetItem(outputs, i)));
}

enum { MOST_CANDIDATES = 256 };

/* From (grid, block, shared_bytes, constants), into which it points. */
static bool take_way(PyObject *way, kn_launch_options *options) {
    PyObject *grid, *block;
    Py_ssize_t shared_bytes;
    if (!PyArg_ParseTuple(way, "OOns", &grid, &block, &shared_bytes, &options->constants)) return false;
    if (shared_bytes < 0) return REFUSE(PyExc_ValueError, "shared_bytes is %zd", shared_bytes);
    options->shared_bytes = (size_t)shared_bytes;
    return take_extents("grid", grid, options->grid) &&
           (block == Py_None || take_extents("block", block, options->block));
}

/* `outputs` has those of the arguments that are written, none of which is a view. Of several ways, the
 * fastest is taken. */
static PyObject *kernel_launch(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *given, *outputs, *ways, *device;
    int checked;
    if (!PyArg_ParseTuple(arguments, "OO!O!O!pO", &capsule, &PyTuple_Type, &given, &PyTuple_Type, &outputs,
                          &PyTuple_Type, &ways, &checked, &device))
        return NULL;
    const Py_ssize_t count = PyTuple_Size(ways);
    if (count < 1 || count > MOST_CANDIDATES)
        return PyErr_Format(PyExc_ValueError, "a launch takes from 1 to %d candidates, not %zd",
                            MOST_CANDIDATES, count);
    kn_kernel *kernel = PyCapsule_GetPointer(capsule, kernel_name);
    kn_launch_options options = {.size = sizeof options, .grid_axes = 3, .checked = checked}, each[count];
    const kn_launch_options *candidates[count + 1];
    if (!kernel || (device != Py_None && !to_device(device, &options.device))) return NULL;
    for (Py_ssize_t i = 0; i < count; i++) {
        each[i] = options, candidates[i] = &each[i];
        if (!take_way(PyTuple_GetItem(ways, i), &each[i])) return NULL;
    }
    candidates[count] = NULL, options.candidates = candidates;
    OWNED_OPERANDS o = {.borrows = true};
    if (!take_tuple(&o, given) || !default_unless_placed(&o, &options.device)) return NULL;
    for (int i = 0; i < o.count; i++) { /* beside an array of floats, a large integer was taken for one */
        PyObject *item = PyTuple_GetItem(given, i);
        if (!PyLong_Check(item)) continue;
        kn_release(o.items[i]);
        if (!(o.items[i] = operand_from(item, NULL))) return NULL;
    }
    kn_future *done;
    forget_views_of(outputs);
    WITHOUT_GIL(done = kn_kernel_launch_async(kernel, count > 1 ? &options : each, o.count, o.items));
    forget_views_of(outputs); /* another thread may have used one meanwhile */
    bool is_well = !kn_future_ready(done) || succeeded(kn_future_wait(done));
    for (Py_ssize_t i = 0; is_well && i < PyTuple_Size(outputs); i++) {
        PyObject *item = PyTuple_GetItem(outputs, i);
        is_well = !is_array(item) || spread_write(base_of((array *)item));
    }
    for (int i = 0; is_well && o.has_shared && i < o.count; i++) {
        PyObject *item = PyTuple_GetItem(given, i);
        if (is_array(item) && is_shared((array *)item))
            is_well = end_shared_access(array_device((array *)item));
    }
    if (is_well) return future_from(done);
    kn_future_release(done);
    return NULL;
}

static PyObject *check_writable(PyObject *Py_UNUSED(module), PyObject *x) {
    if (!is_array(x)) return PyErr_Format(PyExc_TypeError, "only a Kiln array can be written to");
    if (base_of((array *)x)->origin) /* it might overlap another output */
        return PyErr_Format(PyExc_ValueError, "a recorded kernel cannot write to a view at a position that "
                                              "is an array; pass the whole array and the position");
    return array_takes_assignment((array *)x) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *shared_limit(PyObject *Py_UNUSED(module), PyObject *name) {
    kn_device *device = NULL;
    return to_device(name, &device) ? PyLong_FromSize_t(kn_shared_limit(device)) : NULL;
}

PyMethodDef kernel_functions[] = {{"kernel_new", kernel_new, METH_VARARGS, NULL},
                                  {"kernel_launch", kernel_launch, METH_VARARGS, NULL},
                                  {"check_writable", check_writable, METH_O, NULL},
                                  {"shared_limit", shared_limit, METH_O, NULL},
                                  {0}};
