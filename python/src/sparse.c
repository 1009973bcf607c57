/* Sparse matrices: building them, taking them apart, and their files. */
#include "sparse.h"

static const char capsule_name[] = "kiln.sparse";

static void release_capsule(PyObject *capsule) {
    kn_sparse_release(PyCapsule_GetPointer(capsule, capsule_name));
}

PyObject *capsule_from(kn_sparse *matrix) {
    const kn_status status = kn_sparse_status(matrix);
    PyObject *capsule = status == KN_OK ? PyCapsule_New(matrix, capsule_name, release_capsule)
                                        : raise_status(status, kn_sparse_message(matrix));
    if (!capsule) kn_sparse_release(matrix);
    return capsule;
}

int to_matrix(PyObject *capsule, kn_sparse **matrix) {
    *matrix = PyCapsule_GetPointer(capsule, capsule_name);
    return *matrix != NULL;
}

/* Gives the capsule, and a pair of the order and its inverse, or of None. */
static PyObject *from_indices(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *format;
    long long rows, columns;
    PyObject *first, *second, *values;
    int wants_order;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "s(LL)OOOp", &format, &rows, &columns, &first, &second, &values,
                          &wants_order) ||
        !TAKE_OPERANDS(&o, first, second, values))
        return NULL;
    kn_sparse *matrix;
    kn_array *orders[2] = {0};
    WITHOUT_GIL(matrix = (!strcmp(format, "csr")   ? kn_sparse_from_csr
                          : !strcmp(format, "csc") ? kn_sparse_from_csc
                                                   : kn_sparse_from_coo)(
                    NULL, rows, columns, o.items[0], o.items[1], o.items[2],
                    wants_order ? KN_SPARSE(.order = &orders[0], .inverse_order = &orders[1]) : NULL));
    PyObject *capsule = capsule_from(matrix);
    if (capsule) return Py_BuildValue("NN", capsule, arrays_from(LENGTH(orders), orders));
    for (int i = 0; i < LENGTH(orders); i++) kn_release(orders[i]);
    return NULL;
}

static PyObject *from_dense(PyObject *Py_UNUSED(module), PyObject *x) {
    OWNED_OPERANDS o = {0};
    if (!TAKE_OPERANDS(&o, x) || !wait_for_array(o.items[0])) return NULL;
    RETURN_MATRIX(kn_sparse_from_dense(NULL, o.items[0]));
}

static PyObject *with_values(PyObject *Py_UNUSED(module), PyObject *arguments) {
    kn_sparse *matrix;
    PyObject *values;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "O&O", to_matrix, &matrix, &values) || !TAKE_OPERANDS(&o, values))
        return NULL;
    RETURN_MATRIX(kn_sparse_with_values(NULL, matrix, o.items[0]));
}

static PyObject *on_device(PyObject *Py_UNUSED(module), PyObject *arguments) {
    kn_sparse *matrix;
    kn_device *device = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_matrix, &matrix, to_device, &device)) return NULL;
    RETURN_MATRIX(kn_sparse_to_device(NULL, matrix, device));
}

static PyObject *sizes(PyObject *Py_UNUSED(module), PyObject *capsule) {
    kn_sparse *matrix;
    if (!to_matrix(capsule, &matrix)) return NULL;
    return Py_BuildValue("LLL", (long long)kn_sparse_row_count(matrix),
                         (long long)kn_sparse_column_count(matrix), (long long)kn_sparse_entry_count(matrix));
}

/* Our name for a function of a matrix alone, Kiln's, and what it gives. */
#define PLAIN_FUNCTIONS(X)                                           \
    X(sparse_values, kn_sparse_values, RETURN_ARRAY)                 \
    X(sparse_row_indices, kn_sparse_row_indices, RETURN_ARRAY)       \
    X(sparse_column_indices, kn_sparse_column_indices, RETURN_ARRAY) \
    X(sparse_row_starts, kn_sparse_row_starts, RETURN_ARRAY)         \
    X(sparse_to_dense, kn_sparse_to_dense, RETURN_ARRAY)             \
    X(sparse_transpose, kn_sparse_transpose, RETURN_MATRIX)          \
    X(sparse_softmax, kn_sparse_softmax, RETURN_MATRIX)

#define DEFINE(name, function, RETURN)                                      \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *capsule) { \
        kn_sparse *matrix;                                                  \
        if (!to_matrix(capsule, &matrix)) return NULL;                      \
        RETURN(function(NULL, matrix));                                     \
    }
PLAIN_FUNCTIONS(DEFINE)

static PyObject *diagonal(PyObject *Py_UNUSED(module), PyObject *arguments) {
    kn_sparse *matrix;
    long long offset;
    if (!PyArg_ParseTuple(arguments, "O&L", to_matrix, &matrix, &offset)) return NULL;
    RETURN_ARRAY(kn_sparse_diagonal(NULL, matrix, offset));
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    kn_device *device = NULL;
    if (!PyArg_ParseTuple(arguments, "yO&", &path, to_device, &device)) return NULL;
    RETURN_MATRIX(kn_sparse_load(NULL, device, path));
}

static PyObject *save_mtx(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path, *comment;
    kn_sparse *matrix;
    int symmetry, pattern, dense;
    kn_status status;
    if (!PyArg_ParseTuple(arguments, "yO&ipps", &path, to_matrix, &matrix, &symmetry, &pattern, &dense,
                          &comment))
        return NULL;
    WITHOUT_GIL(status =
                    kn_sparse_save_mtx(path, matrix,
                                       KN_SAVE_MTX(.symmetry = (kn_mtx_symmetry)symmetry, .pattern = pattern,
                                                   .dense = dense, .comment = comment)));
    return none_or_raise(status);
}

static PyObject *save_npz(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    kn_sparse *matrix;
    int compressed;
    kn_status status;
    if (!PyArg_ParseTuple(arguments, "yO&p", &path, to_matrix, &matrix, &compressed)) return NULL;
    WITHOUT_GIL(status = kn_sparse_save_npz(path, matrix, KN_SAVE_NPZ(.compressed = compressed)));
    return none_or_raise(status);
}

#define LIST(name, function, RETURN) {#name, name, METH_O, NULL},
PyMethodDef sparse_functions[] = {{"sparse_from_indices", from_indices, METH_VARARGS, NULL},
                                  {"sparse_from_dense", from_dense, METH_O, NULL},
                                  {"sparse_with_values", with_values, METH_VARARGS, NULL},
                                  {"sparse_to_device", on_device, METH_VARARGS, NULL},
                                  {"sparse_sizes", sizes, METH_O, NULL},
                                  {"sparse_diagonal", diagonal, METH_VARARGS, NULL},
                                  {"sparse_load", load, METH_VARARGS, NULL},
                                  {"sparse_save_mtx", save_mtx, METH_VARARGS, NULL},
                                  {"sparse_save_npz", save_npz, METH_VARARGS, NULL},
                                  PLAIN_FUNCTIONS(LIST){0}};
