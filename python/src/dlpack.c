/* DLPack capsules, in both directions. Kiln takes versioned tensors, so legacy ones get an adapter. */
#include "array.h"

#include <kiln/dlpack.h>
#include <stddef.h>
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

/* A tensor that shows an array within the loan of its whole base. */
typedef struct loan {
    kn_dl_managed_tensor managed;
    kn_dl_managed_tensor *whole;
    atomic_int *holders;
    layout where;
} loan;

static void end_loan(kn_dl_managed_tensor *managed) {
    loan *lent = managed->context;
    if (lent->whole) lent->whole->deleter(lent->whole);
    release_holder(lent->holders);
    free(lent);
}

/* From here on, the base counts as shared. */
static loan *new_loan(array *base) {
    if (!base->holders && (base->holders = malloc(sizeof(atomic_int)))) atomic_init(base->holders, 1);
    loan *lent = base->holders ? malloc(sizeof *lent) : NULL;
    if (!lent) return (loan *)PyErr_NoMemory();
    *lent = (loan){.managed = {.major_version = 1, .context = lent, .deleter = end_loan},
                   .holders = base->holders};
    ++*base->holders;
    forget_views(base);
    return lent;
}

static bool lend_base(array *base, const kn_dlpack_options *options, loan *lent) {
    int32_t type, id;
    pthread_mutex_t *lock = write_lock_of(base);
    if (!lock || !succeeded(kn_device_to_dlpack(array_device(base), &type, &id))) return false;
    if (type != KN_DL_CUDA && !wait_for_array(base->handle)) return false; /* Kiln would, past Ctrl-C */
    struct DLManagedTensorVersioned *tensor = NULL;
    kn_status status;
    WITHOUT_GIL(pthread_mutex_lock(lock), status = kn_to_dlpack(base->handle, options, &tensor),
                pthread_mutex_unlock(lock));
    lent->whole = (kn_dl_managed_tensor *)tensor;
    return succeeded(status) && lent->whole;
}

/* False if no strides describe the view, which can happen when the base is not row-major. */
static bool describe_loan(array *x, loan *lent) {
    kn_dl_tensor *t = &lent->managed.tensor;
    layout *where = &lent->where;
    *t = lent->whole->tensor;
    *where = (layout){.shape = array_shape(base_of(x))};
    for (int d = 0; d < t->ndim; d++) where->strides[d] = t->strides[d];
    if (x->base && !recipe_locate(x->recipe, where)) return false;
    if (x->part) {
        t->type_code = KN_DL_FLOAT, t->type_bits /= 2;
        where->offset = 2 * where->offset + (x->part == IMAGINARY_PART);
        for (int d = 0; d < where->shape.ndim; d++) where->strides[d] *= 2;
    }
    t->ndim = (int32_t)where->shape.ndim, t->shape = where->shape.extents, t->strides = where->strides;
    /* Many consumers ignore byte_offset, so it is used only where the data is a handle. */
    const int64_t offset = where->offset * (t->type_bits / 8);
    if (!shape_size(&where->shape)) t->data = NULL;
    else if (t->device_type == KN_DL_OPENCL) t->byte_offset += (uint64_t)offset;
    else t->data = (char *)t->data + offset;

    bool is_read_only = x->is_read_only;
    for (int d = 0; t->data && d < t->ndim; d++) is_read_only |= t->shape[d] > 1 && !t->strides[d];
    lent->managed.flags = lent->whole->flags | (is_read_only ? KN_DL_READ_ONLY : 0);
    return true;
}

/* Gives None if the array cannot be lent as it is. */
static PyObject *to_dlpack(PyObject *Py_UNUSED(module), PyObject *arguments) {
    array *x;
    PyObject *stream;
    int is_versioned, is_copied;
    if (!PyArg_ParseTuple(arguments, "O!Opp", array_type, &x, &stream, &is_versioned, &is_copied))
        return NULL;
    kn_dlpack_options options = {.size = sizeof options, .skip_ordering = stream == Py_None};
    if (!options.skip_ordering) options.stream = PyLong_AsVoidPtr(stream);
    if (PyErr_Occurred() || !array_is_shaped(x)) return NULL;
    if (is_scalar(x) || (x->is_read_only && !is_versioned)) Py_RETURN_NONE;

    loan *lent = new_loan(base_of(x));
    if (!lent) return NULL;
    kn_dl_managed_tensor *managed = &lent->managed;
    const bool is_lent = lend_base(base_of(x), &options, lent);
    if (!is_lent || !describe_loan(x, lent)) {
        end_loan(managed);
        return is_lent ? Py_NewRef(Py_None) : NULL;
    }
    if (is_copied) managed->flags |= KN_DL_IS_COPIED;
    PyObject *capsule =
        is_versioned ? PyCapsule_New(managed, versioned_name, destroy_capsule) : legacy_capsule(managed);
    if (!capsule) end_loan(managed);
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

/* Elements at aligned addresses. The original lasts as long, since it has the shape and the strides. */
typedef struct aligned_copy {
    kn_dl_managed_tensor managed, *original;
    max_align_t elements[];
} aligned_copy;

static void delete_aligned_copy(kn_dl_managed_tensor *managed) {
    aligned_copy *copy = managed->context;
    if (copy->original->deleter) copy->original->deleter(copy->original);
    free(copy);
}

/* NULL unless it is misaligned on the host and can be copied. Strides count elements, so all from the lowest
 * element to the highest moves as one. */
static kn_dl_managed_tensor *realigned(kn_dl_managed_tensor *original) {
    const kn_dl_tensor *t = &original->tensor;
    if (original->major_version != 1 || t->device_type != KN_DL_CPU || !t->data || t->type_bits < 8)
        return NULL;
    const char *first = (char *)t->data + t->byte_offset;
    const int64_t width = t->type_bits / 8,
                  alignment = t->type_code == KN_DL_COMPLEX ? (width + 1) / 2 : width;
    if ((uintptr_t)first % (uintptr_t)alignment == 0) return NULL;
    int64_t lowest = 0, highest = 0, dense_stride = 1;
    for (int d = t->ndim - 1; d >= 0; dense_stride *= t->shape[d--]) {
        if (t->shape[d] < 1) return NULL;
        const int64_t reach = (t->shape[d] - 1) * (t->strides ? t->strides[d] : dense_stride);
        *(reach < 0 ? &lowest : &highest) += reach;
    }
    const size_t size = (size_t)((highest - lowest + 1) * width);
    aligned_copy *copy = malloc(sizeof *copy + size);
    if (!copy) return NULL;
    memcpy(copy->elements, first + lowest * width, size);
    copy->managed = *original, copy->original = original;
    copy->managed.context = copy, copy->managed.deleter = delete_aligned_copy;
    copy->managed.tensor.data = copy->elements,
    copy->managed.tensor.byte_offset = (uint64_t)(-lowest * width);
    return &copy->managed;
}

static PyObject *from_dlpack(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    int is_frozen, may_copy;
    if (!PyArg_ParseTuple(arguments, "Opp", &capsule, &is_frozen, &may_copy)) return NULL;
    kn_dl_managed_tensor *managed = take_tensor(capsule);
    if (!managed) return NULL;
    kn_dl_managed_tensor *copy = may_copy ? realigned(managed) : NULL;
    if (copy) managed = copy, is_frozen = true; /* a write would not reach the original */
    kn_array *x;
    WITHOUT_GIL(x = kn_from_dlpack(NULL, (struct DLManagedTensorVersioned *)managed));
    if (!is_frozen) return array_from_shared(x);
    array *frozen = (array *)nonscalar_from(x);
    if (frozen) frozen->is_read_only = true;
    return (PyObject *)frozen;
}

static PyObject *dlpack_device(PyObject *Py_UNUSED(module), PyObject *name) {
    kn_device *device = NULL;
    int32_t type, id;
    if (!to_device(name, &device) || !succeeded(kn_device_to_dlpack(device, &type, &id))) return NULL;
    return Py_BuildValue("ii", type, id);
}

PyMethodDef dlpack_functions[] = {{"to_dlpack", to_dlpack, METH_VARARGS, NULL},
                                  {"from_dlpack", from_dlpack, METH_VARARGS, NULL},
                                  {"dlpack_device", dlpack_device, METH_O, NULL},
                                  {0}};
