/* kiln.DType: one object for each element type. */
#include "core.h"

#include <string.h>

typedef struct dtype_instance {
    PyObject header;
    kn_dtype code;
} dtype_instance;

static PyTypeObject *dtype_type;
static PyObject *instances[KN_FLOAT8_E5M2 + 1];

static kn_dtype code_of(PyObject *self) { return ((dtype_instance *)self)->code; }

dtype_kind kind_of(kn_dtype dtype) {
    if (dtype == KN_COMPLEX64 || dtype == KN_COMPLEX128) return KIND_COMPLEX;
    if (dtype >= KN_FLOAT16) return KIND_REAL;
    if (dtype >= KN_UINT8) return KIND_UNSIGNED;
    return dtype >= KN_INT8 ? KIND_SIGNED : KIND_BOOL;
}

PyObject *dtype_object(kn_dtype dtype) { return Py_NewRef(instances[dtype]); }

static kn_dtype of_python_type(PyObject *object) {
    if (object == (PyObject *)&PyBool_Type) return KN_BOOL;
    if (object == (PyObject *)&PyLong_Type) return KN_INT64;
    if (object == (PyObject *)&PyFloat_Type) return KN_FLOAT64;
    return object == (PyObject *)&PyComplex_Type ? KN_COMPLEX128 : KN_DEFAULT_DTYPE;
}

/* NumPy's other names: a kind and a size, as in "f8", or a C or Python type's. */
static kn_dtype of_other_name(const char *name) {
    static const char *const names[][5] = {[KN_BOOL] = {"b1", "?"},
                                           [KN_INT8] = {"i1", "b", "byte"},
                                           [KN_INT16] = {"i2", "h", "short"},
                                           [KN_INT32] = {"i4", "i", "intc"},
                                           [KN_INT64] = {"i8", "l", "int", "intp", "longlong"},
                                           [KN_UINT8] = {"u1", "B", "ubyte"},
                                           [KN_UINT16] = {"u2", "H", "ushort"},
                                           [KN_UINT32] = {"u4", "I", "uintc"},
                                           [KN_UINT64] = {"u8", "L", "uint", "uintp", "ulonglong"},
                                           [KN_FLOAT16] = {"f2", "e", "half"},
                                           [KN_FLOAT32] = {"f4", "f", "single"},
                                           [KN_FLOAT64] = {"f8", "d", "float", "double"},
                                           [KN_COMPLEX64] = {"c8", "F"},
                                           [KN_COMPLEX128] = {"c16", "D", "complex"}};
    if (*name == '<' || *name == '=' || *name == '|') name++; /* this machine's byte order */
    for (kn_dtype code = KN_BOOL; code <= KN_COMPLEX128; code++)
        for (int i = 0; i < LENGTH(names[code]) && names[code][i]; i++)
            if (strcmp(name, names[code][i]) == 0) return code;
    return KN_DEFAULT_DTYPE;
}

int to_dtype(PyObject *object, kn_dtype *dtype) {
    *dtype = Py_IS_TYPE(object, dtype_type) ? code_of(object) : of_python_type(object);
    if (*dtype || object == Py_None) return 1;
    /* A string, NumPy's dtypes and NumPy's scalar types all go by their names. */
    OWNED_OBJECT name = PyType_Check(object) ? PyType_GetName((PyTypeObject *)object) : PyObject_Str(object);
    const char *text = name ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    if (text && !(*dtype = kn_dtype_from_name(text)) && !(*dtype = of_other_name(text)))
        PyErr_Format(PyExc_TypeError, "%R is not one of Kiln's element types", object);
    return *dtype != KN_DEFAULT_DTYPE;
}

static PyObject *dtype_new(PyTypeObject *Py_UNUSED(type), PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"", NULL};
    kn_dtype dtype;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&:DType", names, to_dtype, &dtype)) return NULL;
    return dtype ? dtype_object(dtype) : raise_status(KN_ERROR_TYPE, "None is not an element type");
}

static PyObject *dtype_str(PyObject *self) { return PyUnicode_FromString(kn_dtype_name(code_of(self))); }

static PyObject *dtype_repr(PyObject *self) {
    return PyUnicode_FromFormat("kiln.%s", kn_dtype_name(code_of(self)));
}

/* A type equals whatever names it, so that `x.dtype == numpy.float32` is not quietly false. */
static PyObject *dtype_compare(PyObject *self, PyObject *other, int how) {
    kn_dtype named;
    if (how != Py_EQ && how != Py_NE) Py_RETURN_NOTIMPLEMENTED;
    if (to_dtype(other, &named)) return PyBool_FromLong((named == code_of(self)) == (how == Py_EQ));
    if (!PyErr_ExceptionMatches(PyExc_TypeError)) return NULL;
    PyErr_Clear();
    Py_RETURN_NOTIMPLEMENTED;
}

static Py_hash_t dtype_hash(PyObject *self) { return code_of(self); }

static PyObject *dtype_call(PyObject *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"", NULL};
    PyObject *object;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O", names, &object)) return NULL;
    OWNED_OBJECT package = PyImport_ImportModule("kiln");
    return package ? PyObject_CallMethod(package, "array", "OO", object, self) : NULL;
}

static PyObject *get_name(PyObject *self, void *Py_UNUSED(closure)) { return dtype_str(self); }

static PyObject *get_itemsize(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromSize_t(kn_dtype_size(code_of(self)));
}

/* To `isinstance` it is NumPy's type too, which xarray insists on. Only Python knows which that is. */
static PyObject *get_class(PyObject *self, void *Py_UNUSED(closure)) {
    return PyObject_CallMethod(self, "_class", NULL);
}

static PyObject *dtype_reduce(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return Py_BuildValue("O(N)", dtype_type, dtype_str(self));
}

static PyGetSetDef attributes[] = {{"name", get_name, NULL, "NumPy's name for the type.", NULL},
                                   {"__class__", get_class, NULL, NULL, NULL},
                                   {"itemsize", get_itemsize, NULL, "Bytes per element.", NULL},
                                   {0}};
static PyMethodDef methods[] = {{"__reduce__", dtype_reduce, METH_NOARGS, NULL}, {0}};
static PyType_Slot slots[] = {
    {Py_tp_doc, "DType(name, /)\n--\n\nAn element type, from its name or from Python's or NumPy's type."},
    {Py_tp_new, dtype_new},
    {Py_tp_str, dtype_str},
    {Py_tp_repr, dtype_repr},
    {Py_tp_richcompare, dtype_compare},
    {Py_tp_hash, dtype_hash},
    {Py_tp_call, dtype_call},
    {Py_tp_getset, attributes},
    {Py_tp_methods, methods},
    {0}};
/* The type stays mutable, so that kiln._kinds can add NumPy's attributes. */
static PyType_Spec spec = {"kiln.DType", sizeof(dtype_instance), 0, 0, slots};

bool dtypes_init(PyObject *module) {
    dtype_type = (PyTypeObject *)PyType_FromSpec(&spec);
    if (!dtype_type || PyModule_AddType(module, dtype_type) < 0) return false;
    for (kn_dtype code = KN_BOOL; code <= KN_FLOAT8_E5M2; code++) {
        if (!(instances[code] = PyType_GenericAlloc(dtype_type, 0))) return false;
        ((dtype_instance *)instances[code])->code = code;
    }
    return true;
}

static PyObject *promote(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *a, *b;
    if (!PyArg_ParseTuple(arguments, "O!O!", dtype_type, &a, dtype_type, &b)) return NULL;
    return dtype_object(kn_result_type(code_of(a), code_of(b)));
}

PyMethodDef dtype_functions[] = {{"promote", promote, METH_VARARGS, NULL}, {0}};
