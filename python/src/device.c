/* kiln.Device, one object for each open device, and the functions that act on a whole device. */
#include "core.h"

#include <kiln/interop.h>

typedef struct device_instance {
    PyObject header;
    kn_device *device;
    PyObject *on_restart;
} device_instance;

static PyTypeObject *device_type;
static PyObject *open_devices; /* a list, which only grows */

static kn_device *device_of(PyObject *self) { return ((device_instance *)self)->device; }

static bool is_isolated(PyObject *self) { return strstr(kn_device_name(device_of(self)), "isolated:"); }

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

bool warn_of_fallback(void) {
    static bool has_warned;
    const char *reason = kn_device_fallback_reason();
    if (has_warned || !*reason) return true;
    has_warned = true;
    return PyErr_WarnFormat(
               PyExc_RuntimeWarning, 1,
               "Kiln runs on the CPU, as it cannot use the GPU (KILN_DEVICE=cpu silences this). %s",
               reason) == 0;
}

static bool open_default_device(kn_device **device) {
    static kn_device *default_device;
    if (default_device) return *device = default_device, true;
    if (!open_device(NULL, device)) return false;
    default_device = *device;
    return warn_of_fallback();
}

int to_device(PyObject *object, kn_device **device) {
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
    return open_default_device(device);
}

/* Kiln calls this on a thread of its own, even after the interpreter has gone. */
static void call_on_restart(kn_device *Py_UNUSED(device), const char *cause, void *self) {
    if (!Py_IsInitialized()) return;
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *function = Py_XNewRef(((device_instance *)self)->on_restart);
    PyObject *result = function ? PyObject_CallFunction(function, "ON", self, message_object(cause)) : NULL;
    if (function && !result) PyErr_WriteUnraisable(function);
    Py_XDECREF(result);
    Py_XDECREF(function);
    PyGILState_Release(state);
}

static int to_seconds(PyObject *object, double *seconds) {
    return object == Py_None || PyArg_Parse(object, "d", seconds);
}

static int to_limit(PyObject *object, int *limit) {
    return object == Py_None || PyArg_Parse(object, "i", limit);
}

/* Without options, the device keeps those that it has. */
static PyObject *open_isolated(PyObject *name, kn_isolation_options *options, PyObject *on_restart) {
    const char *text = NULL;
    if (Py_IS_TYPE(name, device_type)) text = kn_device_name(device_of(name));
    else if (!PyArg_Parse(name, "z", &text)) return NULL;
    kn_device *device = NULL;
    kn_status status;
    WITHOUT_GIL(status = kn_device_open_isolated(text, NULL, &device));
    OWNED_OBJECT self = succeeded(status) ? device_object(device) : NULL;
    if (!self || (!(text && *text) && !warn_of_fallback())) return NULL;
    if (!options) return Py_NewRef(self);
    if (on_restart) options->on_restart = call_on_restart, options->context = self;
    WITHOUT_GIL(status = kn_device_open_isolated(kn_device_name(device), options, &device));
    if (!succeeded(status)) return NULL;
    OWNED_OBJECT replaced = ((device_instance *)self)->on_restart;
    ((device_instance *)self)->on_restart = Py_XNewRef(on_restart);
    return Py_NewRef(self);
}

static PyObject *device_new(PyTypeObject *Py_UNUSED(type), PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"name",           "isolated",   "deadline", "failure_limit",
                            "failure_window", "on_restart", NULL};
    PyObject *name = Py_None, *on_restart = Py_None;
    int isolated = 0;
    kn_isolation_options o = {.size = sizeof o};
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|Op$O&O&O&O:Device", names, &name, &isolated,
                                     to_seconds, &o.deadline, to_limit, &o.failure_limit, to_seconds,
                                     &o.failure_window, &on_restart))
        return NULL;
    if (on_restart == Py_None) on_restart = NULL;
    if (on_restart && !PyCallable_Check(on_restart))
        return PyErr_Format(PyExc_TypeError, "on_restart must be callable, not %R", on_restart);
    const bool has_options = o.deadline || o.failure_limit || o.failure_window || on_restart;
    if (isolated) return open_isolated(name, has_options ? &o : NULL, on_restart);
    if (has_options) return PyErr_Format(PyExc_ValueError, "a worker's options need isolated=True");
    kn_device *device = NULL;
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
    if (is_isolated(self))
        return PyErr_Format(PyExc_ValueError, "the stream of %S is in another process", self);
    return PyLong_FromVoidPtr(kn_device_stream(device_of(self)));
}

static PyObject *get_isolated(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(is_isolated(self));
}

static PyObject *get_generation(PyObject *self, void *Py_UNUSED(closure)) {
    uint64_t generation;
    WITHOUT_GIL(generation = kn_device_generation(device_of(self)));
    return PyLong_FromUnsignedLongLong(generation);
}

static PyObject *get_worker_pid(PyObject *self, void *Py_UNUSED(closure)) {
    int64_t pid;
    WITHOUT_GIL(pid = kn_device_worker_pid(device_of(self)));
    return pid ? PyLong_FromLongLong(pid) : Py_NewRef(Py_None);
}

static PyObject *device_reduce(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return Py_BuildValue("O(N)", device_type, device_str(self));
}

static PyGetSetDef attributes[] = {
    {"name", get_name, NULL, "The name that opens the device, such as 'cuda:0'.", NULL},
    {"description", get_description, NULL, "The hardware, and the libraries that drive it.", NULL},
    {"stream", get_stream, NULL, "The CUstream or cl_command_queue that Kiln uses; 0 for the CPU.", NULL},
    {"isolated", get_isolated, NULL, "Whether a worker process serves it.", NULL},
    {"generation", get_generation, NULL, "How many of its workers have failed.", NULL},
    {"worker_pid", get_worker_pid, NULL, "The process id of its worker, or None if it has none.", NULL},
    {0}};
static PyMethodDef methods[] = {{"__reduce__", device_reduce, METH_NOARGS, NULL}, {0}};
static PyType_Slot slots[] = {
    {Py_tp_doc, "Device(name=None, isolated=False, *, deadline=None, failure_limit=None, "
                "failure_window=None, on_restart=None)\n--\n\n"
                "The device 'cpu', 'cuda:N' or 'opencl:N', or else the default one.\n\n"
                "An isolated one runs in a worker process, which is replaced if it fails or one kernel "
                "outlasts the deadline; on_restart(device, cause) is then called on another thread."},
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

/* A list of (name, path, version, problem), in which what does not apply is None. */
static PyObject *libraries(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    OWNED_OBJECT list = PyList_New(0);
    for (int i = 0; list && kn_library_name(i); i++) {
        const char *name = kn_library_name(i);
        kn_library_info found = {.size = sizeof found};
        kn_status status;
        WITHOUT_GIL(status = kn_library_describe(name, &found));
        OWNED_OBJECT item =
            status == KN_OK
                ? Py_BuildValue("sNNN", name, PyUnicode_DecodeFSDefault(found.path),
                                message_object(found.version),
                                *found.warning ? message_object(found.warning) : Py_NewRef(Py_None))
                : Py_BuildValue("sOON", name, Py_None, Py_None, message_object(kn_last_error()));
        if (!item || PyList_Append(list, item) < 0) return NULL;
    }
    return Py_XNewRef(list);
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

static PyObject *set_num_threads(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int count;
    kn_status status;
    if (!PyArg_ParseTuple(arguments, "i", &count)) return NULL;
    WITHOUT_GIL(status = kn_set_num_threads(count));
    return none_or_raise(status);
}

static PyObject *get_num_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    int count = 0;
    const kn_status status = kn_get_num_threads(&count);
    return status == KN_OK ? PyLong_FromLong(count) : none_or_raise(status);
}

PyMethodDef device_functions[] = {{"device_counts", device_counts, METH_NOARGS, NULL},
                                  {"libraries", libraries, METH_NOARGS, NULL},
                                  {"stats", stats, METH_O, NULL},
                                  {"reset_peak", reset_peak, METH_O, NULL},
                                  {"trim_memory", trim_memory, METH_O, NULL},
                                  {"set_memory_limit", set_memory_limit, METH_VARARGS, NULL},
                                  {"set_num_threads", set_num_threads, METH_VARARGS, NULL},
                                  {"get_num_threads", get_num_threads, METH_NOARGS, NULL},
                                  {0}};
