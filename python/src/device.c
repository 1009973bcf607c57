/* kiln.Device, one object for each open device, and the functions that act on a whole device. */
#include "core.h"

#include <kiln/interop.h>

typedef struct device_instance {
    PyObject header;
    kn_device *device;
} device_instance;

static PyTypeObject *device_type;
static PyObject *open_devices; /* a list, which only grows */

static kn_device *device_of(PyObject *self) { return ((device_instance *)self)->device; }

PyObject *device_object(kn_device *device) {
    for (Py_ssize_t i = 0; i < PyList_Size(open_devices); i++) {
        PyObject *known = PyList_GetItem(open_devices, i);
        if (device_of(known) == device) return Py_NewRef(known);
    }
    OWNED_OBJECT added = PyType_GenericAlloc(device_type, 0);
    if (!added) return NULL;
    ((device_instance *)added)->device = device;
    return PyList_Append(open_devices, added) < 0 ? NULL : Py_NewRef(added);
}

static bool open_device(const char *name, kn_device **device) {
    kn_status status;
    WITHOUT_GIL(status = kn_device_open(name, device));
    OWNED_OBJECT listed = succeeded(status) ? device_object(*device) : NULL;
    return listed != NULL;
}

int to_device(PyObject *object, kn_device **device) {
    static kn_device *default_device;
    const char *name;
    if (Py_IS_TYPE(object, device_type)) {
        *device = device_of(object);
        return 1;
    }
    if (PyUnicode_Check(object)) return PyArg_Parse(object, "s", &name) && open_device(name, device);
    if (object != Py_None) {
        PyErr_Format(PyExc_TypeError, "a device is a kiln.Device or a name such as 'cuda:0', not %R", object);
        return 0;
    }
    if (!default_device && !open_device(NULL, device)) return 0;
    *device = default_device = default_device ? default_device : *device;
    return 1;
}

static PyObject *device_new(PyTypeObject *Py_UNUSED(type), PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"name", "isolated", NULL};
    PyObject *name = Py_None;
    int isolated = 0;
    kn_device *device = NULL;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|Op:Device", names, &name, &isolated)) return NULL;
    if (isolated)
        return PyErr_Format(PyExc_NotImplementedError, "this version of Kiln has no isolated devices");
    return to_device(name, &device) ? device_object(device) : NULL;
}

static PyObject *device_str(PyObject *self) { return PyUnicode_FromString(kn_device_name(device_of(self))); }

static PyObject *device_repr(PyObject *self) {
    return PyUnicode_FromFormat("kiln.Device('%s')", kn_device_name(device_of(self)));
}

static PyObject *get_name(PyObject *self, void *Py_UNUSED(closure)) { return device_str(self); }

static PyObject *get_description(PyObject *self, void *Py_UNUSED(closure)) {
    return PyUnicode_FromString(kn_device_description(device_of(self)));
}

static PyObject *get_stream(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromVoidPtr(kn_device_stream(device_of(self)));
}

static PyObject *device_reduce(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return Py_BuildValue("O(N)", device_type, device_str(self));
}

static PyGetSetDef attributes[] = {
    {"name", get_name, NULL, "The name that opens the device, such as 'cuda:0'.", NULL},
    {"description", get_description, NULL, "The hardware, and the libraries that drive it.", NULL},
    {"stream", get_stream, NULL, "The CUstream or cl_command_queue that Kiln uses; 0 for the CPU.", NULL},
    {0}};
static PyMethodDef methods[] = {{"__reduce__", device_reduce, METH_NOARGS, NULL}, {0}};
static PyType_Slot slots[] = {{Py_tp_doc,
                               "Device(name=None, isolated=False)\n--\n\n"
                               "The device 'cpu', 'cuda:N' or 'opencl:N', or else the default one."},
                              {Py_tp_new, device_new},
                              {Py_tp_str, device_str},
                              {Py_tp_repr, device_repr},
                              {Py_tp_getset, attributes},
                              {Py_tp_methods, methods},
                              {0}};
static PyType_Spec spec = {"kiln.Device", sizeof(device_instance), 0, Py_TPFLAGS_IMMUTABLETYPE, slots};

bool devices_init(PyObject *module) {
    open_devices = PyList_New(0);
    device_type = open_devices ? (PyTypeObject *)PyType_FromSpec(&spec) : NULL;
    return device_type && PyModule_AddType(module, device_type) == 0 &&
           PyModule_AddObjectRef(module, "open_devices", open_devices) == 0;
}

static PyObject *device_counts(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    OWNED_OBJECT counts = PyDict_New();
    for (int i = 0; counts && kn_device_kind(i); i++) {
        int count = 0;
        kn_status status;
        WITHOUT_GIL(status = kn_device_count(kn_device_kind(i), &count));
        OWNED_OBJECT number = PyLong_FromLong(status == KN_OK ? count : 0);
        if (!number || PyDict_SetItemString(counts, kn_device_kind(i), number) < 0) return NULL;
    }
    return Py_XNewRef(counts);
}

static PyObject *stats(PyObject *Py_UNUSED(module), PyObject *name) {
    kn_device *device = NULL;
    kn_stats s = {.size = sizeof s};
    kn_status status;
    if (!to_device(name, &device)) return NULL;
    WITHOUT_GIL(status = kn_device_stats(device, &s));
    if (!succeeded(status)) return NULL;
#define COUNTER(field) #field, (unsigned long long)s.field
    return Py_BuildValue("{sKsKsKsKsKsKsKsKsKsKsK}", COUNTER(launches), COUNTER(compiles),
                         COUNTER(disk_cache_hits), COUNTER(plans), COUNTER(live_bytes), COUNTER(peak_bytes),
                         COUNTER(cached_bytes), COUNTER(allocated_bytes), COUNTER(uploaded_bytes),
                         COUNTER(downloaded_bytes), COUNTER(host_fallbacks));
}

static PyObject *reset_peak(PyObject *Py_UNUSED(module), PyObject *name) {
    kn_device *device = NULL;
    return to_device(name, &device) ? none_or_raise(kn_reset_peak(device)) : NULL;
}

static PyObject *trim_memory(PyObject *Py_UNUSED(module), PyObject *name) {
    kn_device *device = NULL;
    kn_status status;
    if (!to_device(name, &device)) return NULL;
    WITHOUT_GIL(status = kn_trim_memory(device));
    return none_or_raise(status);
}

static PyObject *set_memory_limit(PyObject *Py_UNUSED(module), PyObject *arguments) {
    kn_device *device = NULL;
    PyObject *limit;
    kn_status status;
    if (!PyArg_ParseTuple(arguments, "O&O", to_device, &device, &limit)) return NULL;
    const size_t bytes = limit == Py_None ? SIZE_MAX : PyLong_AsSize_t(limit);
    if (PyErr_Occurred()) return NULL;
    WITHOUT_GIL(status = kn_set_memory_limit(device, bytes));
    return none_or_raise(status);
}

PyMethodDef device_functions[] = {{"device_counts", device_counts, METH_NOARGS, NULL},
                                  {"stats", stats, METH_O, NULL},
                                  {"reset_peak", reset_peak, METH_O, NULL},
                                  {"trim_memory", trim_memory, METH_O, NULL},
                                  {"set_memory_limit", set_memory_limit, METH_VARARGS, NULL},
                                  {0}};
