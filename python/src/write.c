/* Every write to an array, which reaches the base and shows in all of its views. */
#include "array.h"

#include <stdlib.h>

pthread_mutex_t *write_lock_of(array *base) {
    if (base->write_lock) return base->write_lock;
    if (!array_make_handle(base)) return NULL;
    if (!(base->write_lock = PyMem_Malloc(sizeof(pthread_mutex_t)))) return (void *)PyErr_NoMemory();
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(base->write_lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
    return base->write_lock;
}

typedef struct write_request {
    kn_scatter_op op;
    int count;
    const kn_subscript *subscripts;
    kn_array *value;
    kn_array *mask; /* if not NULL, all is set where this is true */
} write_request;

static kn_status write_elements(array *x, const write_request *w) {
    if (!x->base)
        return w->mask ? kn_assign_where(x->handle, w->mask, w->value)
                       : kn_scatter(x->handle, w->op, w->count, w->subscripts, w->value);
    OWNED_HANDLE elements = w->mask   ? recipe_derive(x->recipe, x->base->handle)
                            : x->part ? with_other_part(x, w->op, w->count, w->subscripts, w->value)
                                      : kn_retain(w->value);
    const kn_status status = w->mask ? kn_assign_where(elements, w->mask, w->value) : KN_OK;
    return status != KN_OK ? status
                           : recipe_scatter(x->recipe, x->base->handle, is_shared(x), w->op, w->count,
                                            w->subscripts, elements);
}

bool array_takes_writes(array *x) {
    if (x->is_read_only) return REFUSE(PyExc_ValueError, "the array is read-only; write to a copy of it");
    for (int i = 0; x->base && i < x->recipe->count; i++) {
        const stage *s = &x->recipe->stages[i];
        for (int d = 0; d < s->output.ndim; d++)
            if (s->source[d] < 0 && s->output.extents[d] > 1 && shape_size(recipe_shape(x->recipe)))
                return REFUSE(PyExc_ValueError, "a broadcast view cannot be written to");
    }
    return array_is_shaped(x);
}

bool array_takes_assignment(array *x) {
    if (base_of(x)->is_picked)
        return REFUSE(PyExc_TypeError, "this is a copy of what the index picked, so a write to it would not "
                                       "reach the array; assign to the array with one key");
    return array_takes_writes(x);
}

bool warn_of_stale_copies(array *base) {
    OWNED_OBJECT copies = base->copies;
    base->copies = NULL;
    OWNED_OBJECT module = PyImport_ImportModule("kiln._copies");
    OWNED_OBJECT result = module ? PyObject_CallMethod(module, "warn_of_write", "O", copies) : NULL;
    return result != NULL;
}

static bool carry_out(array *x, const write_request *w) {
    pthread_mutex_t *lock = array_takes_writes(x) ? write_lock_of(base_of(x)) : NULL;
    if (!lock) return false;
    if (x->part && kind_of(kn_array_dtype(w->value)) == KIND_COMPLEX)
        return REFUSE(PyExc_TypeError, "a complex value cannot be stored in one part of a complex array");
    kn_status status;
    forget_views(base_of(x));
    if (is_shared(x)) begin_shared_access(array_device(x));
    WITHOUT_GIL(pthread_mutex_lock(lock), status = write_elements(x, w), pthread_mutex_unlock(lock));
    const bool written = succeeded(status) && (!is_shared(x) || end_shared_access(array_device(x)));
    forget_views(base_of(x)); /* another thread may have used one meanwhile */
    return written && spread_write(base_of(x));
}

bool array_write(array *x, kn_scatter_op op, int count, const kn_subscript *subscripts, kn_array *value) {
    return carry_out(x, &(write_request){op, count, subscripts, value, NULL});
}

bool array_write_where(array *x, kn_array *mask, kn_array *value) {
    return carry_out(x, &(write_request){.op = KN_SCATTER_SET, .value = value, .mask = mask});
}

static int by_address(const void *a, const void *b) {
    const uintptr_t first = (uintptr_t) * (void *const *)a, second = (uintptr_t) * (void *const *)b;
    return (first > second) - (first < second);
}

/* Calls a function while no other thread writes to these arrays' bases. Locks are always taken in the order
 * of their addresses, so two such calls cannot wait for each other. */
static PyObject *as_only_writer(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *arrays, *function;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyTuple_Type, &arrays, &function)) return NULL;
    const Py_ssize_t count = PyTuple_Size(arrays);
    void **locks = PyMem_Calloc((size_t)count, sizeof(void *));
    if (!locks) return PyErr_NoMemory();
    bool has_all = true;
    for (Py_ssize_t i = 0; has_all && i < count; i++) {
        array *x;
        has_all = PyArg_Parse(PyTuple_GetItem(arrays, i), "O!", array_type, &x) &&
                  (locks[i] = write_lock_of(base_of(x)));
    }
    PyObject *result = NULL;
    if (has_all) {
        qsort(locks, (size_t)count, sizeof(void *), by_address);
        for (Py_ssize_t i = 0; i < count; i++)
            if (pthread_mutex_trylock(locks[i]) != 0) WITHOUT_GIL(pthread_mutex_lock(locks[i]));
        result = PyObject_CallNoArgs(function);
        for (Py_ssize_t i = 0; i < count; i++) pthread_mutex_unlock(locks[i]);
    }
    PyMem_Free(locks);
    return result;
}

static PyObject *overlap(PyObject *Py_UNUSED(module), PyObject *arguments) {
    array *a, *b;
    if (!PyArg_ParseTuple(arguments, "O!O!", array_type, &a, array_type, &b)) return NULL;
    if (base_of(a) != base_of(b) || (a->part && b->part && a->part != b->part)) Py_RETURN_FALSE;
    recipe r;
    array_recipe(a, &r);
    const layout of_a = recipe_layout(&r);
    array_recipe(b, &r);
    const layout of_b = recipe_layout(&r);
    return PyBool_FromLong(layouts_overlap(&of_a, &of_b));
}

/* Views that it already has stay writable, as in NumPy. */
static PyObject *make_read_only(PyObject *Py_UNUSED(module), PyObject *object) {
    array *x;
    if (!PyArg_Parse(object, "O!", array_type, &x)) return NULL;
    x->is_read_only = true;
    return Py_NewRef(object);
}

static PyObject *is_writable(PyObject *Py_UNUSED(module), PyObject *object) {
    array *x;
    if (!PyArg_Parse(object, "O!", array_type, &x) || !array_is_shaped(x)) return NULL;
    return PyBool_FromLong(array_takes_assignment(x) || (PyErr_Clear(), false));
}

static PyObject *has_been_written(PyObject *Py_UNUSED(module), PyObject *object) {
    array *x;
    if (!PyArg_Parse(object, "O!", array_type, &x)) return NULL;
    return PyBool_FromLong(base_of(x)->write_lock || base_of(x)->holders);
}

/* Gives the base's record of copies, which the second argument makes if there is none. */
static PyObject *copies_of(PyObject *Py_UNUSED(module), PyObject *arguments) {
    array *x;
    PyObject *make;
    if (!PyArg_ParseTuple(arguments, "O!O", array_type, &x, &make)) return NULL;
    array *base = base_of(x);
    if (base->copies) return Py_NewRef(base->copies);
    PyObject *made = PyObject_CallNoArgs(make);
    if (made && !base->copies) base->copies = Py_NewRef(made); /* another thread may have come meanwhile */
    return made;
}

PyMethodDef write_functions[] = {{"copies_of", copies_of, METH_VARARGS, NULL},
                                 {"has_been_written", has_been_written, METH_O, NULL},
                                 {"as_only_writer", as_only_writer, METH_VARARGS, NULL},
                                 {"is_writable", is_writable, METH_O, NULL},
                                 {"overlap", overlap, METH_VARARGS, NULL},
                                 {"make_read_only", make_read_only, METH_O, NULL},
                                 {0}};
