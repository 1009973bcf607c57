/* Fourier transforms. */
#include "array.h"

#define ROW(name) \
    { #name, kn_##name }
static const struct {
    const char *name;
    kn_array *(*run)(kn_scope *, kn_array *, int64_t, const kn_fft_options *);
} along_axis[] = {ROW(fft), ROW(ifft), ROW(rfft), ROW(irfft), ROW(hfft), ROW(ihfft)};

static const struct {
    const char *name;
    kn_array *(*run)(kn_scope *, kn_array *, int, const int64_t *, const kn_fftn_options *);
} along_axes[] = {ROW(fftn), ROW(ifftn), ROW(rfftn), ROW(irfftn)};

static PyObject *fft(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *x;
    long long n, axis;
    int norm;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "sOLLi", &name, &x, &n, &axis, &norm) || !TAKE_OPERANDS(&o, x))
        return NULL;
    for (int i = 0; i < LENGTH(along_axis); i++)
        if (strcmp(name, along_axis[i].name) == 0)
            RETURN_ARRAY(
                along_axis[i].run(NULL, o.items[0], axis, KN_FFT(.n = n, .norm = (kn_fft_norm)norm)));
    return PyErr_Format(PyExc_ValueError, "there is no transform %s", name);
}

static PyObject *fftn(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *x;
    integers s, axes;
    int norm;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "sOO&O&i", &name, &x, to_integers, &s, to_integers, &axes, &norm) ||
        !TAKE_OPERANDS(&o, x))
        return NULL;
    if (s.values && !axes.values) {
        for (axes.values = axes.room; axes.count < s.count; axes.count++)
            axes.room[axes.count] = axes.count - s.count;
    }
    if (s.values && s.count != axes.count)
        return PyErr_Format(PyExc_ValueError, "%s: %d lengths for %d axes", name, s.count, axes.count);
    for (int i = 0; i < LENGTH(along_axes); i++)
        if (strcmp(name, along_axes[i].name) == 0)
            RETURN_ARRAY(along_axes[i].run(NULL, o.items[0], axes.count, axes.values,
                                           KN_FFTN(.s = s.values, .norm = (kn_fft_norm)norm)));
    return PyErr_Format(PyExc_ValueError, "there is no transform %s", name);
}

static PyObject *fftfreq(PyObject *Py_UNUSED(module), PyObject *arguments) {
    long long n;
    double spacing;
    kn_dtype dtype;
    kn_device *device;
    int is_halved;
    if (!PyArg_ParseTuple(arguments, "LO&O&O&p", &n, to_real, &spacing, to_dtype, &dtype, to_device, &device,
                          &is_halved))
        return NULL;
    RETURN_ARRAY((is_halved ? kn_rfftfreq : kn_fftfreq)(NULL, device, dtype, n, spacing));
}

static PyObject *fftshift(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    integers axes;
    int is_inverse;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO&p", &x, to_integers, &axes, &is_inverse) || !TAKE_OPERANDS(&o, x))
        return NULL;
    RETURN_ARRAY((is_inverse ? kn_ifftshift : kn_fftshift)(NULL, o.items[0], axes.count, axes.values));
}

PyMethodDef fft_functions[] = {{"fft", fft, METH_VARARGS, NULL},
                               {"fftn", fftn, METH_VARARGS, NULL},
                               {"fftfreq", fftfreq, METH_VARARGS, NULL},
                               {"fftshift", fftshift, METH_VARARGS, NULL},
                               {0}};
