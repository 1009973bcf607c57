/* Queues, pinned memory, and copies that do not wait. A queue crosses as a capsule. */
#include "array.h"

#include <kiln/queue.h>

static const char queue_name[] = "kiln.queue";

static void free_queue(PyObject *capsule) {
    kn_queue *queue = PyCapsule_GetPointer(capsule, queue_name);
    WITHOUT_GIL(kn_queue_free(queue));
}

static PyObject *queue_new(PyObject *Py_UNUSED(module), PyObject *arguments) {
    kn_device *device = NULL;
    kn_queue *queue = NULL;
    PyObject *handle;
    kn_status status;
    if (!PyArg_ParseTuple(arguments, "O&O", to_device, &device, &handle)) return NULL;
    void *stream = handle == Py_None ? NULL : PyLong_AsVoidPtr(handle);
    if (PyErr_Occurred()) return NULL;
    WITHOUT_GIL(status = handle == Py_None ? kn_queue_new(device, &queue)
                                           : kn_queue_adopt(device, stream, &queue));
    PyObject *capsule = succeeded(status) ? PyCapsule_New(queue, queue_name, free_queue) : NULL;
    if (!capsule) kn_queue_free(queue);
    return capsule;
}

static PyObject *queue_use(PyObject *Py_UNUSED(module), PyObject *capsule) {
    kn_queue *queue = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, queue_name);
    if (PyErr_Occurred()) return NULL;
    kn_queue_use(queue);
    Py_RETURN_NONE;
}

static PyObject *queue_future(PyObject *Py_UNUSED(module), PyObject *capsule) {
    kn_queue *queue = PyCapsule_GetPointer(capsule, queue_name);
    kn_future *future;
    if (!queue) return NULL;
    WITHOUT_GIL(future = kn_queue_future(queue));
    return future_from(future);
}

typedef struct pinned_bytes {
    PyObject header;
    kn_device *device;
    void *data;
    Py_ssize_t size;
} pinned_bytes;

static PyTypeObject *pinned_type;

static int pinned_get_buffer(PyObject *self, Py_buffer *view, int flags) {
    return PyBuffer_FillInfo(view, self, ((pinned_bytes *)self)->data, ((pinned_bytes *)self)->size, 0,
                             flags);
}

static void pinned_dealloc(PyObject *self) {
    const pinned_bytes *p = (pinned_bytes *)self;
    WITHOUT_GIL(kn_host_free(p->device, p->data));
    PyObject_Free(self);
    Py_DECREF(pinned_type);
}

static PyType_Slot slots[] = {{Py_bf_getbuffer, pinned_get_buffer}, {Py_tp_dealloc, pinned_dealloc}, {0}};
static PyType_Spec spec = {"kiln.PinnedBytes", sizeof(pinned_bytes), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION,
                           slots};

static PyObject *host_allocate(PyObject *Py_UNUSED(module), PyObject *arguments) {
    if (!pinned_type && !(pinned_type = (PyTypeObject *)PyType_FromSpec(&spec))) return NULL;
    OWNED_OBJECT self = PyType_GenericAlloc(pinned_type, 0);
    pinned_bytes *p = (pinned_bytes *)self;
    kn_status status;
    if (!self || !PyArg_ParseTuple(arguments, "O&n", to_device, &p->device, &p->size)) return NULL;
    if (p->size < 0) return PyErr_Format(PyExc_ValueError, "cannot allocate %zd bytes", p->size);
    WITHOUT_GIL(status = kn_host_allocate(p->device, (size_t)p->size, &p->data));
    return succeeded(status) ? Py_NewRef(self) : NULL;
}

/* For both copies, the caller keeps the memory alive until the future has ended. */
static PyObject *upload_async(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer view;
    kn_dtype dtype;
    integers extents;
    kn_device *device = NULL;
    kn_future *future;
    kn_array *x;
    if (!PyArg_ParseTuple(arguments, "y*O&O&O&", &view, to_dtype, &dtype, to_shape, &extents, to_device,
                          &device))
        return NULL;
    WITHOUT_GIL(
        x = kn_from_host_async(NULL, device, dtype, extents.count, extents.values, view.buf, &future));
    PyBuffer_Release(&view);
    OWNED_OBJECT done = future_from(future);
    OWNED_OBJECT result = nonscalar_from(x);
    return done && result ? PyTuple_Pack(2, result, done) : NULL;
}

static PyObject *download_async(PyObject *Py_UNUSED(module), PyObject *arguments) {
    array *x;
    Py_buffer view;
    kn_future *future;
    if (!PyArg_ParseTuple(arguments, "O!w*", array_type, &x, &view)) return NULL;
    OWNED_HANDLE handle = array_acquire(x);
    WITHOUT_GIL(future = kn_to_host_async(handle, view.buf, (size_t)view.len));
    PyBuffer_Release(&view);
    return future_from(future);
}

PyMethodDef queue_functions[] = {{"queue_new", queue_new, METH_VARARGS, NULL},
                                 {"queue_use", queue_use, METH_O, NULL},
                                 {"queue_future", queue_future, METH_O, NULL},
                                 {"host_allocate", host_allocate, METH_VARARGS, NULL},
                                 {"upload_async", upload_async, METH_VARARGS, NULL},
                                 {"download_async", download_async, METH_VARARGS, NULL},
                                 {0}};
