/* The real and imaginary parts of a complex array, as views. */
#include "array.h"

#include <math.h>

kn_array *part_of(kn_scope *scope, kn_array *z, complex_part part) {
    return (part == REAL_PART ? kn_real : kn_imag)(scope, z);
}

/* Adding -0 changes no number, so (real, -0) + (-0, imaginary) is exact. Plain `real + imaginary * 1j` would
 * turn infinities into NaN and lose the signs of zeros. */
static kn_array *joined(kn_scope *s, kn_array *real, kn_array *imaginary, kn_dtype dtype) {
    kn_array *up = kn_multiply(s, kn_astype(s, kn_abs(s, imaginary), dtype), kn_complex(s, -0.0, 1));
    up = kn_where(s, kn_isinf(s, imaginary), kn_complex(s, -0.0, INFINITY), up);
    up = kn_where(s, kn_isnan(s, imaginary), kn_complex(s, -0.0, NAN), up);
    return kn_add(s, kn_conj(s, kn_astype(s, real, dtype)),
                  kn_where(s, kn_signbit(s, imaginary), kn_conj(s, up), up));
}

kn_array *with_other_part(array *x, kn_scatter_op op, int count, const kn_subscript *subscripts,
                          kn_array *value) {
    OWNED_SCOPE s = kn_scope_new();
    kn_device *device = array_device(x);
    kn_array *given =
        kn_astype(s, kn_array_device(value) ? value : kn_to_device(s, value, device), array_dtype(x));
    OWNED_HANDLE z = recipe_derive(x->recipe, x->base->handle);
    kn_array *other = op == KN_SCATTER_SET ? part_of(s, kn_index(s, z, count, subscripts),
                                                     x->part == REAL_PART ? IMAGINARY_PART : REAL_PART)
                                           : kn_full(s, device, array_dtype(x), 0, NULL, kn_float(s, -0.0));
    const kn_dtype dtype = kn_array_dtype(x->base->handle);
    return kn_retain(x->part == REAL_PART ? joined(s, given, other, dtype) : joined(s, other, given, dtype));
}

static PyObject *part_view(PyObject *Py_UNUSED(module), PyObject *arguments) {
    array *z;
    int is_imaginary;
    if (!PyArg_ParseTuple(arguments, "O!p", array_type, &z, &is_imaginary)) return NULL;
    if (kind_of(array_dtype(z)) != KIND_COMPLEX || is_scalar(z))
        return PyErr_Format(PyExc_TypeError, "only the parts of a complex array are views");
    const complex_part part = is_imaginary ? IMAGINARY_PART : REAL_PART;
    OWNED_HANDLE whole = array_present_value(z);
    OWNED_HANDLE derived = part_of(NULL, whole, part);
    recipe r;
    array_recipe(z, &r);
    array *view = is_valid(derived) ? (array *)view_from(z, &r, derived) : NULL;
    if (view) view->part = part;
    return (PyObject *)view;
}

PyMethodDef part_functions[] = {{"part_view", part_view, METH_VARARGS, NULL}, {0}};
