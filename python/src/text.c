/* str and repr, laid out as NumPy's. */
#include "array.h"

#include <kiln/print.h>

enum { LINE_WIDTH = 75, THRESHOLD = 1000 };

static PyObject *formatted(array *x, const kn_print_options *options) {
    OWNED_HANDLE handle = array_acquire(x);
    /* Of a large array, only what is shown gets computed. */
    if (!(kn_array_size(handle) <= THRESHOLD ? wait_for_array(handle) : wait_for_device(array_device(x))))
        return NULL;
    for (size_t size = 4096, length = 0;; size = length + 1) {
        OWNED_OBJECT buffer = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)size);
        if (!buffer) return NULL;
        char *text = PyByteArray_AsString(buffer);
        kn_status status;
        WITHOUT_GIL(status = kn_format(text, size, &length, handle, options));
        if (!succeeded(status)) return NULL;
        if (length < size) return PyUnicode_FromString(text);
    }
}

static PyObject *array_str(array *x) { return formatted(x, NULL); }

/* Appends ", details)", on a line of its own if the last has no room. */
static PyObject *with_details(PyObject *start, PyObject *details) {
    const Py_ssize_t length = PyUnicode_GetLength(start);
    const Py_ssize_t last_line = length - 1 - PyUnicode_FindChar(start, '\n', 0, length, -1);
    const bool fits = last_line + (Py_ssize_t)sizeof ", )" - 1 + PyUnicode_GetLength(details) <= LINE_WIDTH;
    return PyUnicode_FromFormat("%U,%s%U)", start, fits ? " " : "\n      ", details);
}

static PyObject *details_of(array *x, Py_ssize_t size, PyObject *extents) {
    const bool needs_shape = size > THRESHOLD || (size == 0 && PyTuple_Size(extents) > 1);
    OWNED_OBJECT first = needs_shape ? PyUnicode_FromFormat("shape=%R, ", extents) : PyUnicode_FromString("");
    return first ? PyUnicode_FromFormat("%Udtype=%s, device='%s'", first, kn_dtype_name(array_dtype(x)),
                                        kn_device_name(array_device(x)))
                 : NULL;
}

static PyObject *array_repr(array *x) {
    OWNED_HANDLE handle = array_acquire(x);
    OWNED_OBJECT elements =
        formatted(x, KN_PRINT(.line_width = LINE_WIDTH - 1, .commas = true, .indent = sizeof "array(" - 1));
    OWNED_OBJECT start = elements ? PyUnicode_FromFormat("array(%U", elements) : NULL;
    OWNED_OBJECT extents = start ? PyObject_GetAttrString(&x->header, "shape") : NULL;
    OWNED_OBJECT details = extents ? details_of(x, kn_array_size(handle), extents) : NULL;
    return details ? with_details(start, details) : NULL;
}

PyType_Slot text_slots[] = {{Py_tp_str, array_str}, {Py_tp_repr, array_repr}, {0}};
