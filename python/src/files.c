/* .npy and .npz files. Paths arrive as bytes. */
#include "array.h"

#include <kiln/io.h>
#include <stdlib.h>

static PyObject *load_npy(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    kn_device *device = NULL;
    if (!PyArg_ParseTuple(arguments, "yO&", &path, to_device, &device)) return NULL;
    kn_array *x;
    WITHOUT_GIL(x = kn_load_npy(NULL, device, path));
    return nonscalar_from(x);
}

static PyObject *save_npy(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    PyObject *x;
    kn_status status;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "yO", &path, &x) || !TAKE_OPERANDS(&o, x) || !wait_for_array(o.items[0]))
        return NULL;
    WITHOUT_GIL(status = kn_save_npy(path, o.items[0]));
    return none_or_raise(status);
}

/* Gives the exception that is being raised, in place of raising it. */
static PyObject *caught(void) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return value;
}

/* A member that cannot be read is its exception. */
static PyObject *members_of(kn_npz *archive, kn_device *device) {
    OWNED_OBJECT members = PyDict_New();
    for (int i = 0; members && i < kn_npz_count(archive); i++) {
        const char *name = kn_npz_name(archive, i);
        kn_array *handle;
        WITHOUT_GIL(handle = kn_npz_load(NULL, device, archive, name));
        OWNED_OBJECT x = nonscalar_from(handle);
        if (!x) x = caught();
        if (!x || PyDict_SetItemString(members, name, x) < 0 || PyErr_CheckSignals() < 0) return NULL;
    }
    return Py_XNewRef(members);
}

static PyObject *load_npz(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    kn_device *device = NULL;
    kn_npz *archive;
    kn_status status;
    if (!PyArg_ParseTuple(arguments, "yO&", &path, to_device, &device)) return NULL;
    WITHOUT_GIL(status = kn_npz_open(path, &archive));
    PyObject *members = succeeded(status) ? members_of(archive, device) : NULL;
    kn_npz_close(archive);
    return members;
}

static PyObject *save_npz(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    PyObject *keys, *arrays;
    int compressed;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "yOOp", &path, &keys, &arrays, &compressed) || !take_tuple(&o, arrays))
        return NULL;
    const char **names = calloc((size_t)o.count + 1, sizeof *names);
    if (!names) return PyErr_NoMemory();
    bool is_ready = true;
    for (int i = 0; is_ready && i < o.count; i++) {
        PyObject *key = PyTuple_GetItem(keys, i);
        is_ready = key && PyArg_Parse(key, "s", &names[i]) && wait_for_array(o.items[i]);
    }
    kn_status status = KN_OK;
    if (is_ready)
        WITHOUT_GIL(status =
                        kn_save_npz(path, o.count, names, o.items, KN_SAVE_NPZ(.compressed = compressed)));
    free(names);
    return is_ready ? none_or_raise(status) : NULL;
}

PyMethodDef file_functions[] = {{"load_npy", load_npy, METH_VARARGS, NULL},
                                {"save_npy", save_npy, METH_VARARGS, NULL},
                                {"load_npz", load_npz, METH_VARARGS, NULL},
                                {"save_npz", save_npz, METH_VARARGS, NULL},
                                {0}};
