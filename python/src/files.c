/* Files of arrays. Paths arrive as bytes. */
#include "quantized.h"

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

/* A file's text need not be UTF-8, and a token's may be part of a character. */
static PyObject *text_from(const char *chars, size_t length) {
    return PyUnicode_DecodeUTF8(chars, (Py_ssize_t)length, "surrogateescape");
}

/* Takes the value over. */
static bool set_named(PyObject *dict, const char *name, PyObject *value) {
    OWNED_OBJECT own = value;
    OWNED_OBJECT key = own ? text_from(name, strlen(name)) : NULL;
    return key && PyDict_SetItem(dict, key, own) == 0;
}

/* A member that cannot be read is its exception. */
static PyObject *member_of(kn_archive *archive, const char *name, kn_device *device) {
    kn_quantized *w = NULL;
    kn_array *x = NULL;
    if (kn_archive_quantization(archive, name))
        WITHOUT_GIL(w = kn_archive_load_quantized(NULL, device, archive, name));
    else WITHOUT_GIL(x = kn_archive_load(NULL, device, archive, name));
    PyObject *member = w ? weights_from(w) : nonscalar_from(x);
    return member ? member : caught();
}

static PyObject *value_of(const kn_metadata *value);

static PyObject *item_of(const kn_metadata *value, int64_t i) {
    if (value->lists) return value_of(value->lists[i]);
    if (value->texts) return text_from(value->texts[i], value->lengths[i]);
    if (value->reals) return PyFloat_FromDouble(value->reals[i]);
    if (value->dtype == KN_BOOL) return PyBool_FromLong(value->integers[i]);
    return value->dtype == KN_UINT64 ? PyLong_FromUnsignedLongLong((uint64_t)value->integers[i])
                                     : PyLong_FromLongLong(value->integers[i]);
}

static PyObject *value_of(const kn_metadata *value) {
    if (!value->is_list) return item_of(value, 0);
    OWNED_OBJECT list = PyList_New(value->count);
    for (int64_t i = 0; list && i < value->count; i++) {
        PyObject *item = item_of(value, i);
        if (!item || PyList_SetItem(list, i, item) < 0) return NULL;
    }
    return Py_XNewRef(list);
}

static PyObject *contents_of(kn_archive *archive, kn_device *device) {
    OWNED_OBJECT members = PyDict_New();
    OWNED_OBJECT metadata = PyDict_New();
    if (!members || !metadata) return NULL;
    const char *name;
    for (int i = 0; (name = kn_archive_name(archive, i)); i++)
        if (!set_named(members, name, member_of(archive, name, device)) || PyErr_CheckSignals() < 0)
            return NULL;
    for (int i = 0; (name = kn_archive_key(archive, i)); i++)
        if (!set_named(metadata, name, value_of(kn_archive_metadata(archive, name)))) return NULL;
    return PyTuple_Pack(2, members, metadata);
}

static PyObject *load_archive(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    kn_device *device = NULL;
    kn_archive *archive;
    kn_status status;
    if (!PyArg_ParseTuple(arguments, "yO&", &path, to_device, &device)) return NULL;
    WITHOUT_GIL(status = kn_archive_open(path, &archive));
    PyObject *contents = succeeded(status) ? contents_of(archive, device) : NULL;
    kn_archive_close(archive);
    return contents;
}

/* A tuple's strings, which last as long as it does, and then NULL. */
static const char **texts_of(PyObject *tuple) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0) return NULL;
    const char **texts = calloc((size_t)count + 1, sizeof *texts);
    if (!texts) return (void *)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "s", &texts[i])) return free(texts), NULL;
    return texts;
}

/* Gives the names, once the arrays are ready. */
static const char **take_members(operands *o, PyObject *keys, PyObject *arrays) {
    if (!take_tuple(o, arrays)) return NULL;
    for (int i = 0; i < o->count; i++)
        if (!PyTuple_GetItem(keys, i) || !wait_for_array(o->items[i])) return NULL;
    return texts_of(keys);
}

static PyObject *save_npz(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    PyObject *keys, *arrays;
    int compressed;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "yOOp", &path, &keys, &arrays, &compressed)) return NULL;
    const char **names = take_members(&o, keys, arrays);
    if (!names) return NULL;
    kn_status status;
    WITHOUT_GIL(status = kn_save_npz(path, o.count, names, o.items, KN_SAVE_NPZ(.compressed = compressed)));
    free(names);
    return none_or_raise(status);
}

static PyObject *save_safetensors(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    PyObject *keys, *arrays, *pairs;
    long long shard_bytes;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "yOOOL", &path, &keys, &arrays, &pairs, &shard_bytes)) return NULL;
    const char **metadata = texts_of(pairs);
    const char **names = metadata ? take_members(&o, keys, arrays) : NULL;
    if (!names) return free(metadata), NULL;
    const kn_save_safetensors_options *options =
        KN_SAVE_SAFETENSORS(.metadata = metadata, .shard_bytes = (uint64_t)shard_bytes);
    kn_status status;
    WITHOUT_GIL(status = kn_save_safetensors(path, o.count, names, o.items, options));
    free(names), free(metadata);
    return none_or_raise(status);
}

PyMethodDef file_functions[] = {{"load_npy", load_npy, METH_VARARGS, NULL},
                                {"save_npy", save_npy, METH_VARARGS, NULL},
                                {"load_archive", load_archive, METH_VARARGS, NULL},
                                {"save_npz", save_npz, METH_VARARGS, NULL},
                                {"save_safetensors", save_safetensors, METH_VARARGS, NULL},
                                {0}};
