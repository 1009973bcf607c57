/* DLPack capsules, in both directions. Kiln takes versioned tensors, so legacy ones get an adapter. */
#include "array.h"

#include <kiln/dlpack.h>
#include <stdlib.h>

typedef struct legacy_tensor {
    kn_dl_tensor tensor;
    void *context;
    void (*deleter)(struct legacy_tensor *self);
} legacy_tensor;

static const char versioned_name[] = "dltensor_versioned", legacy_name[] = "dltensor";

static void delete_legacy_adapter(legacy_tensor *adapter) {
    kn_dl_managed_tensor *managed = adapter->context;
    managed->deleter(managed);
    free(adapter);
}

static void delete_versioned_adapter(kn_dl_managed_tensor *adapter) {
    legacy_tensor *legacy = adapter->context;
    if (legacy->deleter) legacy->deleter(legacy);
    free(adapter);
}

/* A consumer renames the capsule that it takes over. */
static void destroy_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, versioned_name)) {
        kn_dl_managed_tensor *managed = PyCapsule_GetPointer(capsule, versioned_name);
        managed->deleter(managed);
    } else if (PyCapsule_IsValid(capsule, legacy_name)) {
        delete_legacy_adapter(PyCapsule_GetPointer(capsule, legacy_name));
    }
}

static PyObject *legacy_capsule(kn_dl_managed_tensor *managed) {
    if (managed->flags & KN_DL_READ_ONLY)
        return PyErr_Format(PyExc_BufferError, "a read-only array needs DLPack 1.0; pass max_version=(1, 0)");
    legacy_tensor *adapter = malloc(sizeof *adapter);
    if (!adapter) return PyErr_NoMemory();
    *adapter = (legacy_tensor){managed->tensor, managed, delete_legacy_adapter};
    PyObject *capsule = PyCapsule_New(adapter, legacy_name, destroy_capsule);
    if (!capsule) free(adapter);
    return capsule;
}

static kn_status lend(kn_array *x, const kn_dlpack_options *options, kn_dl_managed_tensor **managed) {
    struct DLManagedTensorVersioned *tensor = NULL;
    const kn_status status = kn_to_dlpack(x, options, &tensor);
    *managed = (kn_dl_managed_tensor *)tensor;
    return status;
}

/* While the base is on loan its memory is shared, and a view of it is lent as it is instead of copied. */
static kn_status lend_view(const array *x, const kn_dlpack_options *options, kn_dl_managed_tensor **managed) {
    kn_dl_managed_tensor *whole;
    kn_status status = lend(x->base->handle, KN_DLPACK(.skip_ordering = true), &whole);
    if (status != KN_OK) return status;
    OWNED_HANDLE view = recipe_derive(x->recipe, x->base->handle);
    status = lend(view, options, managed);
    whole->deleter(whole);
    return status;
}

static PyObject *to_dlpack(PyObject *Py_UNUSED(module), PyObject *arguments) {
    array *x;
    PyObject *stream;
    int is_versioned, is_copied;
    if (!PyArg_ParseTuple(arguments, "O!Opp", array_type, &x, &stream, &is_versioned, &is_copied))
        return NULL;
    kn_dlpack_options options = {.size = sizeof options, .skip_ordering = stream == Py_None};
    if (!options.skip_ordering) options.stream = PyLong_AsVoidPtr(stream);
    if (PyErr_Occurred()) return NULL;

    base_of(x)->is_shared = true;
    forget_views(base_of(x));
    int32_t type, id;
    if (!succeeded(kn_device_to_dlpack(array_device(x), &type, &id))) return NULL;
    if (type != KN_DL_CUDA && !wait_for_array(base_of(x)->handle)) return NULL; /* Kiln would, past Ctrl-C */
    kn_dl_managed_tensor *managed = NULL;
    kn_status status;
    WITHOUT_GIL(status = x->base ? lend_view(x, &options, &managed) : lend(x->handle, &options, &managed));
    if (status != KN_OK) return raise_status(status, kn_last_error());
    if (is_copied) managed->flags |= KN_DL_IS_COPIED;
    PyObject *capsule =
        is_versioned ? PyCapsule_New(managed, versioned_name, destroy_capsule) : legacy_capsule(managed);
    if (!capsule) managed->deleter(managed);
    return capsule;
}

static kn_dl_managed_tensor *take_tensor(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, versioned_name)) {
        kn_dl_managed_tensor *managed = PyCapsule_GetPointer(capsule, versioned_name);
        PyCapsule_SetName(capsule, "used_dltensor_versioned");
        return managed;
    }
    if (!PyCapsule_IsValid(capsule, legacy_name))
        return (void *)PyErr_Format(PyExc_ValueError, "%R is not an unused DLPack capsule", capsule);
    kn_dl_managed_tensor *adapter = malloc(sizeof *adapter);
    if (!adapter) return (void *)PyErr_NoMemory();
    legacy_tensor *legacy = PyCapsule_GetPointer(capsule, legacy_name);
    *adapter = (kn_dl_managed_tensor){
        .major_version = 1, .context = legacy, .deleter = delete_versioned_adapter, .tensor = legacy->tensor};
    PyCapsule_SetName(capsule, "used_dltensor");
    return adapter;
}

static PyObject *from_dlpack(PyObject *Py_UNUSED(module), PyObject *capsule) {
    kn_dl_managed_tensor *managed = take_tensor(capsule);
    if (!managed) return NULL;
    kn_array *x;
    WITHOUT_GIL(x = kn_from_dlpack(NULL, (struct DLManagedTensorVersioned *)managed));
    return array_from_shared(x);
}

static PyObject *dlpack_device(PyObject *Py_UNUSED(module), PyObject *name) {
    kn_device *device = NULL;
    int32_t type, id;
    if (!to_device(name, &device) || !succeeded(kn_device_to_dlpack(device, &type, &id))) return NULL;
    return Py_BuildValue("ii", type, id);
}

PyMethodDef dlpack_functions[] = {{"to_dlpack", to_dlpack, METH_VARARGS, NULL},
                                  {"from_dlpack", from_dlpack, METH_O, NULL},
                                  {"dlpack_device", dlpack_device, METH_O, NULL},
                                  {0}};
