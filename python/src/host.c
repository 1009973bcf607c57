/* To and from host memory, through the buffer protocol. */
#include "array.h"

#include <stdlib.h>
#include <string.h>

static kn_dtype of_size(kn_dtype smallest, kn_dtype largest, Py_ssize_t bytes) {
    for (kn_dtype dtype = smallest; dtype <= largest; dtype++)
        if (kn_dtype_size(dtype) == (size_t)bytes) return dtype;
    return KN_DEFAULT_DTYPE;
}

/* Reads a format of the struct module. */
static kn_dtype dtype_of(const Py_buffer *view, bool *is_swapped) {
    const char *code = view->format ? view->format : "B";
    *is_swapped = *code && strchr(PY_LITTLE_ENDIAN ? ">!" : "<", *code);
    if (*code && strchr("@=<>!^", *code)) code++;
    if (!strcmp(code, "Zf") || !strcmp(code, "Zd"))
        return of_size(KN_COMPLEX64, KN_COMPLEX128, view->itemsize);
    if (strlen(code) != 1) return KN_DEFAULT_DTYPE;
    if (strchr("FD", *code)) return of_size(KN_COMPLEX64, KN_COMPLEX128, view->itemsize);
    if (strchr("efd", *code)) return of_size(KN_FLOAT16, KN_FLOAT64, view->itemsize);
    if (strchr("bhilqn", *code)) return of_size(KN_INT8, KN_INT64, view->itemsize);
    if (strchr("BHILQN", *code)) return of_size(KN_UINT8, KN_UINT64, view->itemsize);
    return *code == '?' ? KN_BOOL : KN_DEFAULT_DTYPE;
}

/* An exporter's memory, described as Kiln takes it. */
typedef struct source {
    Py_buffer view;
    kn_dtype dtype;
    size_t part_bytes; /* of an element, or of half a complex one */
    int64_t extents[KN_MAX_DIMS], strides[KN_MAX_DIMS];
    bool is_swapped, can_be_wrapped;
} source;

/* Kiln calls this on any thread, even after the interpreter has gone. */
static void close_source(void *context) {
    if (!Py_IsInitialized()) return;
    const PyGILState_STATE state = PyGILState_Ensure();
    PyBuffer_Release(&((source *)context)->view);
    PyGILState_Release(state);
    free(context);
}

static bool describe(source *s, kn_dtype reinterpreted) {
    const Py_buffer *view = &s->view;
    s->dtype = dtype_of(view, &s->is_swapped);
    if (s->dtype && kn_dtype_size(reinterpreted) == (size_t)view->itemsize) s->dtype = reinterpreted;
    if (!s->dtype)
        return REFUSE(PyExc_TypeError, "Kiln has no element type for the buffer format '%s'", view->format);
    if (view->ndim > KN_MAX_DIMS)
        return REFUSE(PyExc_ValueError, "%d dimensions are more than %d", view->ndim, KN_MAX_DIMS);
    s->part_bytes = kn_dtype_size(s->dtype) / (kind_of(s->dtype) == KIND_COMPLEX ? 2 : 1);
    s->can_be_wrapped = !s->is_swapped && (uintptr_t)view->buf % s->part_bytes == 0;
    for (int d = 0; d < view->ndim; d++) {
        s->extents[d] = view->shape[d];
        if (!view->strides) continue;
        s->strides[d] = view->strides[d] / view->itemsize;
        s->can_be_wrapped &= view->shape[d] <= 1 || view->strides[d] % view->itemsize == 0;
    }
    return true;
}

static source *open_source(PyObject *object, kn_dtype reinterpreted) {
    source *s = calloc(1, sizeof *s);
    if (!s) return (source *)PyErr_NoMemory();
    if (PyObject_GetBuffer(object, &s->view, PyBUF_RECORDS_RO) == 0 && describe(s, reinterpreted)) return s;
    close_source(s);
    return NULL;
}

/* Takes the source over. */
static kn_array *wrapped(source *s) {
    return kn_wrap(NULL, s->dtype, s->view.ndim, s->extents, s->view.buf,
                   KN_WRAP(.strides = s->view.strides ? s->strides : NULL, .read_only = s->view.readonly,
                           .deleter = close_source, .context = s));
}

static void swap_bytes(char *data, size_t size, size_t part_bytes) {
    for (char *part = data; part < data + size; part += part_bytes) {
        for (size_t low = 0, high = part_bytes - 1; low < high; low++, high--) {
            const char byte = part[low];
            part[low] = part[high], part[high] = byte;
        }
    }
}

static PyObject *upload(const source *s, kn_device *device) {
    kn_array *x;
    char *packed = NULL;
    if (s->is_swapped || !PyBuffer_IsContiguous(&s->view, 'C')) {
        packed = malloc((size_t)s->view.len + 1);
        if (!packed) return PyErr_NoMemory();
        if (PyBuffer_ToContiguous(packed, &s->view, s->view.len, 'C') < 0) {
            free(packed);
            return NULL;
        }
        if (s->is_swapped) swap_bytes(packed, (size_t)s->view.len, s->part_bytes);
    }
    WITHOUT_GIL(
        x = kn_from_host(NULL, device, s->dtype, s->view.ndim, s->extents, packed ? packed : s->view.buf));
    free(packed);
    return nonscalar_from(x);
}

static PyObject *copy_buffer(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *object;
    kn_dtype reinterpreted;
    kn_device *device = NULL;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &object, to_dtype, &reinterpreted, to_device, &device))
        return NULL;
    source *s = open_source(object, reinterpreted);
    if (!s) return NULL;
    if (s->can_be_wrapped && !PyBuffer_IsContiguous(&s->view, 'C')) { /* Kiln packs it faster than Python */
        OWNED_HANDLE strided = wrapped(s);
        OWNED_HANDLE packed = NULL;
        kn_array *x;
        WITHOUT_GIL(packed = kn_copy(NULL, strided), x = kn_to_device(NULL, packed, device));
        return array_from(x);
    }
    PyObject *x = upload(s, device);
    close_source(s);
    return x;
}

static PyObject *wrap_buffer(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *object;
    kn_dtype reinterpreted;
    if (!PyArg_ParseTuple(arguments, "OO&", &object, to_dtype, &reinterpreted)) return NULL;
    source *s = open_source(object, reinterpreted);
    if (!s) return NULL;
    if (s->can_be_wrapped) return array_from_shared(wrapped(s));
    close_source(s);
    return PyErr_Format(PyExc_ValueError, "misaligned or byte-swapped memory cannot be used without a copy");
}

/* A vector from packed elements, for the types that Python has no buffers of. */
static PyObject *from_bytes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer view;
    kn_dtype dtype;
    kn_device *device = NULL;
    if (!PyArg_ParseTuple(arguments, "y*O&O&", &view, to_dtype, &dtype, to_device, &device)) return NULL;
    const int64_t count = dtype ? view.len / (Py_ssize_t)kn_dtype_size(dtype) : 0;
    kn_array *x;
    WITHOUT_GIL(x = kn_from_host(NULL, device, dtype, 1, &count, view.buf));
    PyBuffer_Release(&view);
    return array_from(x);
}

static PyObject *read_into(PyObject *Py_UNUSED(module), PyObject *arguments) {
    array *x;
    Py_buffer view;
    if (!PyArg_ParseTuple(arguments, "O!w*", array_type, &x, &view)) return NULL;
    OWNED_HANDLE handle = array_acquire(x);
    kn_status status = KN_OK;
    const bool is_ready = wait_for_array(handle);
    if (is_ready) WITHOUT_GIL(status = kn_to_host(handle, view.buf, (size_t)view.len));
    PyObject *result = is_ready ? none_or_raise(status) : NULL;
    PyBuffer_Release(&view);
    return result;
}

PyMethodDef host_functions[] = {{"copy_buffer", copy_buffer, METH_VARARGS, NULL},
                                {"wrap_buffer", wrap_buffer, METH_VARARGS, NULL},
                                {"from_bytes", from_bytes, METH_VARARGS, NULL},
                                {"read_into", read_into, METH_VARARGS, NULL},
                                {0}};
