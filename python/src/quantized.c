/* Quantised weights. */
#include "quantized.h"

static const char capsule_name[] = "kiln.quantized";

static void release_capsule(PyObject *capsule) {
    kn_quantized_release(PyCapsule_GetPointer(capsule, capsule_name));
}

PyObject *weights_from(kn_quantized *w) {
    const kn_status status = kn_quantized_status(w);
    PyObject *capsule = status == KN_OK ? PyCapsule_New(w, capsule_name, release_capsule)
                                        : raise_status(status, kn_quantized_message(w));
    if (!capsule) kn_quantized_release(w);
    return capsule;
}

static int to_weights(PyObject *capsule, kn_quantized **w) {
    *w = PyCapsule_GetPointer(capsule, capsule_name);
    return *w != NULL;
}

/* From values, or from their packed bytes. */
static PyObject *make(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    const char *name;
    int is_packed;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "Osp", &x, &name, &is_packed)) return NULL;
    const kn_quantization format = kn_quantization_from_name(name);
    if (!format) return PyErr_Format(PyExc_ValueError, "'%s' is not q8_0, q4_0, q4_k or q6_k", name);
    if (!TAKE_OPERANDS(&o, x)) return NULL;
    kn_quantized *w;
    WITHOUT_GIL(w = (is_packed ? kn_quantized_from_bytes : kn_quantize)(NULL, o.items[0], format));
    return weights_from(w);
}

static PyObject *format_and_shape(PyObject *Py_UNUSED(module), PyObject *capsule) {
    kn_quantized *w;
    if (!to_weights(capsule, &w)) return NULL;
    OWNED_OBJECT extents = PyTuple_New(kn_quantized_ndim(w));
    for (int d = 0; extents && d < kn_quantized_ndim(w); d++) {
        PyObject *extent = PyLong_FromLongLong(kn_quantized_shape(w)[d]);
        if (!extent || PyTuple_SetItem(extents, d, extent) < 0) return NULL;
    }
    return Py_BuildValue("sO", kn_quantization_name(kn_quantized_format(w)), extents);
}

static PyObject *packed(PyObject *Py_UNUSED(module), PyObject *capsule) {
    kn_quantized *w;
    if (!to_weights(capsule, &w)) return NULL;
    RETURN_ARRAY(kn_quantized_bytes(NULL, w));
}

static PyObject *dequantize(PyObject *Py_UNUSED(module), PyObject *capsule) {
    kn_quantized *w;
    if (!to_weights(capsule, &w)) return NULL;
    RETURN_ARRAY(kn_dequantize(NULL, w));
}

static PyObject *take(PyObject *Py_UNUSED(module), PyObject *arguments) {
    kn_quantized *w;
    PyObject *indices;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "O&O", to_weights, &w, &indices) || !TAKE_OPERANDS(&o, indices))
        return NULL;
    RETURN_ARRAY(kn_quantized_take(NULL, w, o.items[0]));
}

static PyObject *matmul(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    kn_quantized *w;
    int transposed;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO&p", &x, to_weights, &w, &transposed) || !TAKE_OPERANDS(&o, x))
        return NULL;
    RETURN_ARRAY(kn_quantized_matmul(NULL, o.items[0], w, transposed));
}

PyMethodDef quantized_functions[] = {{"quantized_from", make, METH_VARARGS, NULL},
                                     {"quantized_format_and_shape", format_and_shape, METH_O, NULL},
                                     {"quantized_bytes", packed, METH_O, NULL},
                                     {"dequantize", dequantize, METH_O, NULL},
                                     {"quantized_take", take, METH_VARARGS, NULL},
                                     {"quantized_matmul", matmul, METH_VARARGS, NULL},
                                     {0}};
