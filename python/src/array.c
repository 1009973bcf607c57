/* The lifetime of arrays, and the ties between a base and its views. */
#include "array.h"

#include <stdlib.h>
#include <string.h>
#include <structmember.h>

PyTypeObject *array_type, *ndarray_type, *scalar_type;

/* A loop over elements frees an object for each that it makes. The GIL guards these. */
static array *spare[16];
static int spare_count;

/* Zeroing the whole would take a string instruction, which is slow to start. */
static array *allocate(PyTypeObject *type) {
    array *x = spare_count ? spare[--spare_count] : PyObject_Malloc(sizeof *x);
    if (!x) return (array *)PyErr_NoMemory();
    const size_t start = offsetof(array, base), half = (sizeof *x - start) / 2;
    x->handle = NULL;
    memset((char *)x + start, 0, half), memset((char *)x + start + half, 0, sizeof *x - start - half);
    return (array *)PyObject_Init(&x->header, type);
}

void make_nonscalar(array *x) {
    if (!is_scalar(x)) return;
    Py_SET_TYPE(&x->header, (PyTypeObject *)Py_NewRef((PyObject *)ndarray_type));
    Py_DECREF((PyObject *)scalar_type);
}

PyObject *array_from_number(const kn_number *number) {
    array *x = allocate(scalar_type);
    if (x) x->number = *number;
    return (PyObject *)x;
}

bool array_make_handle(array *x) {
    if (!is_held_by_value(x)) return true;
    OWNED_HANDLE made = array_present_value(x);
    return is_valid(made);
}

/* Python's numbers alone give a weak scalar, but an array has to be somewhere. */
static PyObject *array_from_weak(kn_array *handle) {
    OWNED_HANDLE weak = handle;
    kn_device *device = NULL;
    return to_device(Py_None, &device) ? array_from(kn_to_device(NULL, weak, device)) : NULL;
}

PyObject *array_from(kn_array *handle) {
    const bool valid = is_valid(handle);
    if (valid && !kn_array_device(handle)) return array_from_weak(handle);
    array *x = valid ? allocate(kn_array_ndim(handle) ? ndarray_type : scalar_type) : NULL;
    if (x) x->handle = handle;
    else kn_release(handle);
    return (PyObject *)x;
}

PyObject *nonscalar_from(kn_array *handle) {
    array *x = (array *)array_from(handle);
    if (x) make_nonscalar(x);
    return (PyObject *)x;
}

PyObject *array_from_shared(kn_array *handle) {
    array *x = (array *)nonscalar_from(handle);
    if (x) x->is_imported = true;
    return (PyObject *)x;
}

PyObject *arrays_from(int count, kn_array *const *handles) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *item = handles[i] ? array_from(kn_retain(handles[i])) : Py_NewRef(Py_None);
        if (!item || PyTuple_SetItem(tuple, i, item) < 0) Py_CLEAR(tuple);
    }
    for (int i = 0; i < count; i++) kn_release(handles[i]);
    return tuple;
}

static void remember(array *view, kn_array *derived) {
    if (is_recording()) return;
    array *base = view->base;
    if (view->handle || is_shared(base) || kn_array_status(derived) != KN_OK) return;
    view->handle = kn_retain(derived);
    view->previous = base, view->next = base->next;
    if (view->next) view->next->previous = view;
    base->next = view;
}

/* The release comes last, since a deleter may run any Python code. */
static void forget(array *view) {
    kn_array *derived = view->handle;
    view->handle = NULL;
    view->previous->next = view->next;
    if (view->next) view->next->previous = view->previous;
    kn_release(derived);
}

void forget_views(array *base) {
    while (base->next) forget(base->next);
}

PyObject *view_from(array *x, const recipe *r, kn_array *derived) {
    if (is_scalar(x)) return nonscalar_from(kn_retain(derived));
    array *view = allocate(ndarray_type);
    if (!view) return NULL;
    view->recipe = PyMem_Malloc(recipe_bytes(r));
    if (!view->recipe) {
        Py_DECREF(&view->header);
        return PyErr_NoMemory();
    }
    memcpy(view->recipe, r, recipe_bytes(r));
    view->base = (array *)Py_NewRef(&base_of(x)->header);
    view->part = x->part, view->is_read_only = x->is_read_only;
    if (!x->base) remember(view, derived); /* otherwise the graph would grow with each view of a view */
    return &view->header;
}

void array_recipe(array *x, recipe *r) {
    if (x->base) {
        memcpy(r, x->recipe, recipe_bytes(x->recipe));
        return;
    }
    const shape whole = array_shape(x);
    r->count = 1;
    r->stages[0] = stage_identity(&whole);
}

kn_array *view_derive(const array *view, kn_array *base) {
    kn_array *elements = recipe_derive(view->recipe, base);
    if (!view->part) return elements;
    kn_array *part = part_of(NULL, elements, view->part);
    kn_release(elements);
    return part;
}

kn_array *present_value_anew(array *x) {
    if (x->masked) return masked_present_value(x);
    kn_array *made = x->base ? view_derive(x, x->base->handle) : kn_from_number(NULL, &x->number);
    if (x->base) remember(x, made);
    else if (kn_array_status(made) == KN_OK) x->handle = kn_retain(made);
    return made;
}

kn_array *array_acquire(array *x) {
    if (is_shared(x)) begin_shared_access(array_device(x));
    return array_present_value(x);
}

void release_holder(atomic_int *holders) {
    if (--*holders == 0) free(holders);
}

static void array_dealloc(array *x) {
    PyObject *type = (PyObject *)Py_TYPE(&x->header);
    if (x->masked) drop_mask(x); /* first, since a callback could find it in their list */
    if (x->weak_references) PyObject_ClearWeakRefs(&x->header);
    if (x->handle && x->base) forget(x);
    else if (x->handle) kn_release(x->handle);
    if (x->origin) untie(x->origin);
    if (x->recipe) PyMem_Free(x->recipe);
    if (x->write_lock) pthread_mutex_destroy(x->write_lock), PyMem_Free(x->write_lock);
    if (x->holders) release_holder(x->holders);
    Py_XDECREF(x->copies);
    Py_XDECREF((PyObject *)x->base);
    if (spare_count < LENGTH(spare)) spare[spare_count++] = x;
    else PyObject_Free(x);
    Py_DECREF(type);
}

static PyObject *array_new(PyTypeObject *Py_UNUSED(type), PyObject *arguments, PyObject *keywords) {
    OWNED_OBJECT package = PyImport_ImportModule("kiln");
    OWNED_OBJECT empty = package ? PyObject_GetAttrString(package, "empty") : NULL;
    return empty ? PyObject_Call(empty, arguments, keywords) : NULL;
}

static PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(array, weak_references), READONLY, NULL}, {0}};
static PyType_Slot lifetime_slots[] = {
    {Py_tp_doc, "A lazy array on one device. kiln.asarray and the creation functions make them."},
    {Py_tp_dealloc, array_dealloc},
    {Py_tp_members, members},
    {0}};

static PyType_Slot ndarray_slots[] = {
    {Py_tp_doc, "An Array that is no scalar. Calling the class does as kiln.empty does."},
    {Py_tp_new, array_new},
    {Py_tp_dealloc, array_dealloc},
    {0}};
static PyType_Slot scalar_class_slots[] = {
    {Py_tp_doc, "An Array that is an element, or a result without dimensions."},
    {Py_tp_getset, scalar_attributes},
    {Py_tp_dealloc, array_dealloc},
    {0}};

static PyTypeObject *add_subclass(PyObject *module, PyType_Spec spec) {
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpecWithBases(&spec, (PyObject *)array_type);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

bool array_init(PyObject *module) {
    enum { SLOT_KINDS = 96 }; /* more than Python has */
    const PyType_Slot *parts[] = {lifetime_slots, attribute_slots, index_slots,
                                  operator_slots, scalar_slots,    text_slots};
    PyType_Slot slots[SLOT_KINDS] = {0}, *end = slots;
    for (int i = 0; i < LENGTH(parts); i++)
        for (const PyType_Slot *slot = parts[i]; slot->slot; slot++) *end++ = *slot;
    operators_init();
    /* The type stays mutable, so that kiln._methods can add those that are written in Python. */
    PyType_Spec spec = {"kiln.Array", sizeof(array), 0,
                        Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    array_type = (PyTypeObject *)PyType_FromSpec(&spec);
    if (!array_type || PyModule_AddType(module, array_type) < 0) return false;
    ndarray_type = add_subclass(module, (PyType_Spec){"kiln.ndarray", 0, 0, 0, ndarray_slots});
    scalar_type =
        ndarray_type
            ? add_subclass(module, (PyType_Spec){"kiln._core.scalar", 0, 0, Py_TPFLAGS_DISALLOW_INSTANTIATION,
                                                 scalar_class_slots})
            : NULL;
    return scalar_type != NULL;
}
