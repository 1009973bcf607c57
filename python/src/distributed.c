/* Communicators, in capsules that kiln.distributed frees itself, since every rank must do that together. */
#include "sparse.h"

static const char capsule_name[] = "kiln.communicator";

static int to_communicator(PyObject *capsule, kn_communicator **ranks) {
    *ranks = PyCapsule_GetPointer(capsule, capsule_name);
    return *ranks != NULL;
}

/* `find` gives the value of one of MPI's names. */
static PyObject *communicator_new(PyObject *Py_UNUSED(module), PyObject *arguments) {
#define NAME(name) #name,
    static const char *const names[] = {KN_MPI_NAMES(NAME)};
    uintptr_t values[LENGTH(names)];
    unsigned long long comm;
    PyObject *find, *place;
    int nccl;
    if (!PyArg_ParseTuple(arguments, "KOOp", &comm, &find, &place, &nccl)) return NULL;
    for (int i = 0; i < LENGTH(names); i++) {
        OWNED_OBJECT value = PyObject_CallFunction(find, "s", names[i]);
        if (value) values[i] = PyLong_AsUnsignedLongLongMask(value);
        if (!value || PyErr_Occurred()) return NULL;
    }
    kn_device *device = NULL; /* which picks a GPU by local rank, and is not the default device */
    kn_communicator *ranks = NULL;
    /* With a bad device, the call is still made, and made to fail, so that the other ranks hear of it. */
    kn_communicator **result = place == Py_None || to_device(place, &device) ? &ranks : NULL;
    const kn_communicator_options *options = KN_COMMUNICATOR(.device = device, .without_nccl = !nccl);
    kn_status status;
    WITHOUT_GIL(status = kn_communicator_new(comm, LENGTH(names), values, options, result));
    if (!result || !succeeded(status) || (!device && !warn_of_fallback())) return NULL;
    return Py_BuildValue("NiiNN", PyCapsule_New(ranks, capsule_name, NULL), kn_communicator_rank(ranks),
                         kn_communicator_size(ranks), device_object(kn_communicator_device(ranks)),
                         PyBool_FromLong(kn_communicator_has_nccl(ranks)));
}

static PyObject *communicator_free(PyObject *Py_UNUSED(module), PyObject *capsule) {
    kn_communicator *ranks;
    if (!to_communicator(capsule, &ranks)) return NULL;
    WITHOUT_GIL(kn_communicator_free(ranks));
    Py_RETURN_NONE;
}

/* Whatever is not an array goes in as NULL, so that the other ranks hear of it. `rows` is int64s, or None. */
static PyObject *collective(PyObject *Py_UNUSED(module), PyObject *arguments) {
    kn_communicator *ranks;
    const char *name, *rows;
    Py_ssize_t rows_size;
    PyObject *object;
    int op, rank;
    if (!PyArg_ParseTuple(arguments, "O&sOiiz#", to_communicator, &ranks, &name, &object, &op, &rank, &rows,
                          &rows_size))
        return NULL;
    OWNED_HANDLE x = is_array(object) ? array_acquire((array *)object) : NULL;
    const kn_collective_op how = (kn_collective_op)op;
    if (!strcmp(name, "all_reduce")) RETURN_ARRAY(kn_all_reduce(NULL, ranks, x, how, NULL));
    if (!strcmp(name, "reduce")) RETURN_ARRAY(kn_reduce_to_root(NULL, ranks, x, how, rank, NULL));
    if (!strcmp(name, "reduce_scatter")) RETURN_ARRAY(kn_reduce_scatter(NULL, ranks, x, how, NULL));
    if (!strcmp(name, "broadcast")) RETURN_ARRAY(kn_broadcast_from_root(NULL, ranks, x, rank, NULL));
    if (!strcmp(name, "all_gather")) RETURN_ARRAY(kn_all_gather(NULL, ranks, x, NULL));
    if (!strcmp(name, "all_to_all")) RETURN_ARRAY(kn_all_to_all(NULL, ranks, x, (const int64_t *)rows, NULL));
    if (!strcmp(name, "receive")) RETURN_ARRAY(kn_receive(NULL, ranks, rank, NULL));
    kn_future *sent;
    WITHOUT_GIL(sent = kn_send(ranks, x, rank));
    if (!*kn_future_message(sent)) return future_from(sent);
    const kn_status status = kn_future_wait(sent);
    kn_future_release(sent);
    return none_or_raise(status);
}

/* Of a count, a path or a sparse matrix: the rows, if any, then the first of them and their number. */
static PyObject *share(PyObject *Py_UNUSED(module), PyObject *arguments) {
    kn_communicator *ranks;
    PyObject *whole, *own;
    kn_range range = {0};
    if (!PyArg_ParseTuple(arguments, "O&O", to_communicator, &ranks, &whole)) return NULL;
    if (PyLong_Check(whole)) {
        range = kn_share(ranks, PyLong_AsLongLong(whole));
        own = PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    } else if (PyBytes_Check(whole)) {
        const char *path;
        kn_array *x;
        if (!PyArg_Parse(whole, "y", &path)) return NULL;
        WITHOUT_GIL(x = kn_share_npy(NULL, ranks, path, &range));
        own = array_from(x);
    } else {
        kn_sparse *matrix;
        if (!to_matrix(whole, &matrix)) return NULL;
        WITHOUT_GIL(matrix = kn_share_sparse(NULL, ranks, matrix, &range));
        own = capsule_from(matrix);
    }
    return own ? Py_BuildValue("NLL", own, (long long)range.first, (long long)range.count) : NULL;
}

PyMethodDef distributed_functions[] = {{"communicator_new", communicator_new, METH_VARARGS, NULL},
                                       {"communicator_free", communicator_free, METH_O, NULL},
                                       {"collective", collective, METH_VARARGS, NULL},
                                       {"share", share, METH_VARARGS, NULL},
                                       {0}};
