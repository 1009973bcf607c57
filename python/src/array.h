/* kiln.Array. In C arrays are values, so NumPy's views are built here: a view holds its base and a recipe. */
#ifndef KILN_PYTHON_ARRAY_H
#define KILN_PYTHON_ARRAY_H

#include "core.h"
#include "recipe.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum complex_part { WHOLE_ELEMENT, REAL_PART, IMAGINARY_PART } complex_part;

typedef struct array array;
typedef struct tie tie;
typedef struct masked masked;
struct array {
    PyObject header;
    /* A base's value, or NULL while `number` has it. In a view, NULL or what was derived since the base's
     * last write. */
    kn_array *handle;
    kn_number number;
    array *base;    /* NULL in a base; never a view */
    recipe *recipe; /* NULL in a base */
    masked *masked; /* in place of the handle, for x[mask] until its shape is needed */
    /* A list from a base through those of its views that have a handle. It owns no references. */
    array *next, *previous;
    pthread_mutex_t *write_lock; /* of a base that has been written to */
    atomic_int *holders; /* of a base that has been exported: itself, and each tensor that is still in use */
    complex_part part;   /* what a view shows of each element */
    bool is_imported;    /* a base in another library's memory */
    bool is_read_only;
    bool is_picked;   /* a copy of what integers picked from an array */
    tie *origin;      /* of a base that stands for a view at a position that a recorded step does not know */
    tie *ties;        /* those that were taken from this base; the list owns none of them */
    PyObject *copies; /* of a base: those that libraries have taken since its last write; see kiln._copies */
    PyObject *weak_references;
};

/* Every array is of one of the two subclasses, since programs tell NumPy's arrays from its scalars by type.
 */
extern PyTypeObject *array_type, *ndarray_type, *scalar_type;
bool array_init(PyObject *module);

static inline bool is_array(PyObject *object) {
    return Py_IS_TYPE(object, ndarray_type) || Py_IS_TYPE(object, scalar_type);
}
static inline array *base_of(array *x) { return x->base ? x->base : x; }

/* masked.c, for an array that has `masked`. This is borrowed, and has its type and its device. */
kn_array *unmasked_value(const array *x);
int masked_ndim(const array *x);
/* These two make it an ordinary array. The first gives a reference to its handle, or else a failed one. */
kn_array *masked_present_value(array *x);
bool apply_mask(array *x);
void drop_mask(array *x);

/* Counts the mask of an array that is still to have one applied. False if it raises. */
static inline bool array_is_shaped(array *x) { return !x->masked || apply_mask(x); }
static inline kn_array *handle_like(array *base) {
    return base->masked ? unmasked_value(base) : base->handle;
}
/* A scalar that was at hand on the CPU has no handle until something needs one. */
static inline bool is_held_by_value(const array *x) { return !x->handle && !x->base && !x->masked; }
static inline kn_dtype array_dtype(array *x) {
    const kn_dtype dtype = is_held_by_value(x) ? x->number.dtype : kn_array_dtype(handle_like(base_of(x)));
    return !x->part ? dtype : dtype == KN_COMPLEX64 ? KN_FLOAT32 : KN_FLOAT64;
}
static inline kn_device *array_device(array *x) {
    return is_held_by_value(x) ? x->number.device : kn_array_device(handle_like(base_of(x)));
}
/* Unless array_is_shaped has been asked, it may be a failed handle's. */
static inline shape array_shape(array *x) {
    if (x->masked) kn_release(masked_present_value(x));
    return x->base ? *recipe_shape(x->recipe) : x->handle ? shape_of(x->handle) : (shape){0};
}
static inline int array_ndim(array *x) {
    if (x->masked) return masked_ndim(x);
    return x->base ? (int)recipe_shape(x->recipe)->ndim : x->handle ? kn_array_ndim(x->handle) : 0;
}

/* As NumPy's scalars, these have no views, and an operator in place gives a new one. */
static inline bool is_scalar(array *x) { return Py_IS_TYPE(&x->header, scalar_type); }
/* For a new base, which without dimensions would otherwise be a scalar. */
void make_nonscalar(array *x);
bool is_integer_scalar(PyObject *object);
extern PyGetSetDef scalar_attributes[];
/* False unless it is an integer that int64 holds. */
bool integer_of(const kn_number *x, int64_t *out);

/* Whether another library may write to the base at any time. Then its views keep no handle. */
static inline bool is_shared(array *x) {
    const array *base = base_of(x);
    return base->is_imported || (base->holders && *base->holders > 1);
}
/* Any thread may call it, without the GIL. */
void release_holder(atomic_int *holders);

/* These take the handle over. A failed one raises its error. Without dimensions, the first gives a scalar. */
PyObject *array_from(kn_array *handle);
PyObject *nonscalar_from(kn_array *handle);
PyObject *array_from_shared(kn_array *handle);
PyObject *array_from_number(const kn_number *number);
/* Gives a handle to an array that is held by value. False if it raises. */
bool array_make_handle(array *x);
/* Makes a call without the GIL, and returns its result as an array. */
#define RETURN_ARRAY(call)            \
    do {                              \
        kn_array *result;             \
        WITHOUT_GIL(result = (call)); \
        return array_from(result);    \
    } while (0)
/* A tuple of arrays, with None for a NULL handle. */
PyObject *arrays_from(int count, kn_array *const *handles);

/* A view of x's base. `derived` is the same view made from x's handle, which it may keep. */
PyObject *view_from(array *x, const recipe *r, kn_array *derived);
void array_recipe(array *x, recipe *r);

/* The view, made from a value that has its base's shape. */
kn_array *view_derive(const array *view, kn_array *base);

/* callback.c. Whether this thread is in a step that is being recorded, or traced for a loop or vmap. That
 * should not read values, and its views keep no handle, since each replay must read their bases anew. */
bool is_recording(void);

/* Derives a view from its base's present value, applies a mask, or makes a number's handle. */
kn_array *present_value_anew(array *x);
/* A reference to x's present value, to make views from. It may be a failed handle, never NULL. */
static inline kn_array *array_present_value(array *x) {
    return x->handle && !(x->base && is_recording()) ? kn_retain(x->handle) : present_value_anew(x);
}
/* The same, for work that starts at once. What stays lazy takes operand_from, as x may be shared. */
kn_array *array_acquire(array *x);

/* sharing.c. On CUDA, work between these two follows what the default stream has so far, and precedes what it
 * gets later. Elsewhere the second waits for the work. */
void begin_shared_access(kn_device *device);
bool end_shared_access(kn_device *device);
/* Takes over an expression of shared memory, and gives its value in memory of its own, or NULL if it raises.
 */
kn_array *computed_now(kn_array *handle);
/* The same for a shared array. */
kn_array *array_snapshot(array *x);
/* As array_from, for a result whose operands were borrowed. */
PyObject *array_from_borrowed(bool was_shared, kn_array *handle);
#define RETURN_BORROWED(o, call)                            \
    do {                                                    \
        kn_array *result;                                   \
        WITHOUT_GIL(result = (call));                       \
        return array_from_borrowed((o).has_shared, result); \
    } while (0)

/* parts.c */
kn_array *part_of(kn_scope *scope, kn_array *z, complex_part part);
/* The complex values that change only x's part of x[subscripts]. It needs no GIL. */
kn_array *with_other_part(array *x, kn_scatter_op op, int count, const kn_subscript *subscripts,
                          kn_array *value);

/* Drops the handles of a base's views, which would go stale and force a write to copy. */
void forget_views(array *base);

/* index.c. After a write to a base, brings up to date all that shows the same elements. */
bool spread_write(array *base);
void untie(tie *p);

/* element.c: short cuts, which keep the GIL. Each is false if the general way has to be taken. Otherwise
 * `out` gets the result, or NULL if it has raised. */
bool get_element(array *x, PyObject *key, PyObject **out);
bool set_element(array *x, PyObject *key, PyObject *value);
bool apply_to_elements(int position, int count, PyObject *const *objects, PyObject **out);
/* One of NumPy's real scalars, on the device of an array that it will meet. False if `like` is NULL. */
bool read_numpy_scalar(PyObject *object, array *like, kn_number *out);
/* The same, or Python's float or int, or an array without dimensions. */
bool number_at_hand(PyObject *object, array *like, kn_number *out);

/* write.c. Raises for a read-only array, or a view that repeats elements. */
bool array_takes_writes(array *x);
/* Also for a copy that could be taken for a view, as in `x[0][...] = 1`. */
bool array_takes_assignment(array *x);
/* Held by whatever replaces the base's value; wait for it only without the GIL. NULL if it raises. */
pthread_mutex_t *write_lock_of(array *base);
/* After a write to a base. False if the warning raises. */
bool warn_of_stale_copies(array *base);
/* Combines the value into x[subscripts], and so into x's base. */
bool array_write(array *x, kn_scatter_op op, int count, const kn_subscript *subscripts, kn_array *value);

/* As kn_assign_where, for a mask that is_leading_mask accepts and an x that shows whole elements. */
bool array_write_where(array *x, kn_array *mask, kn_array *value);

/* arguments.c: a call's operands as handles. */
typedef struct operands {
    int count;
    /* Shared arrays are copied, unless the caller borrows them: then it finishes reading before it returns.
     */
    bool borrows, has_shared;
    kn_array **items, *room[4];
    kn_array *mask; /* NULL, or one that is still to be applied to the result */
    int steps;      /* of elementwise work under that mask */
} operands;
void release_operands(operands *o);
#define OWNED_OPERANDS __attribute__((cleanup(release_operands))) operands

/* Python's numbers become weak scalars, and NULL stays NULL. NumPy's arrays and scalars, and lists, are
 * copied to the device of the first Kiln array. */
bool take_operands(operands *o, Py_ssize_t count, PyObject *const *objects);
#define TAKE_OPERANDS(o, ...) \
    take_operands(o, sizeof((PyObject *[]){__VA_ARGS__}) / sizeof(PyObject *), (PyObject *[]){__VA_ARGS__})
/* The items of a tuple. */
bool take_tuple(operands *o, PyObject *tuple);
/* Replaces NULL with the default device, unless an operand has one for the call to follow. */
bool default_unless_placed(const operands *o, kn_device **device);
/* The array that the others are made like. */
array *model_among(Py_ssize_t count, PyObject *const *objects);
/* One operand; `like` is an array that it will meet, or NULL. Gives NULL if it raises. */
kn_array *operand_from(PyObject *object, array *like);
/* The same for a value that is to be stored in x, to whose type a list or a NumPy scalar must fit. */
kn_array *value_from(PyObject *object, array *x);
/* Calls a function of kiln._convert with the object and `like`, which may be NULL. */
PyObject *converted_by(const char *function, PyObject *object, array *like);
bool is_operand(PyObject *object);
static inline PyObject *unless_none(PyObject *object) { return object == Py_None ? NULL : object; }
/* A converter to a reference that the caller owns, for arguments that must be arrays. */
int to_array(PyObject *object, PyObject **x);

/* masked.c. Whether it is a mask over the first axes of x, which has elements and is not shared. */
bool is_leading_mask(array *x, kn_array *mask);
/* The next two take such a mask. Whether to go by its positions; and x[mask], put off. */
bool is_sparse_mask(array *x, kn_array *mask);
PyObject *select_later(array *x, kn_array *mask);
/* A reference to v, if the object is v[mask] put off and v has that many dimensions; otherwise NULL. */
kn_array *value_under_mask(PyObject *object, kn_array *mask, int ndim);
/* As take_operands and array_from, for up to four operands of a function that works element by element and
 * checks none. */
bool take_elementwise_operands(operands *o, Py_ssize_t count, PyObject *const *objects);
PyObject *elementwise_result(const operands *o, kn_array *result);
/* Gives x the result of an operation in place, if both are still under their mask. It does not raise. */
bool replace_under_mask(array *x, array *result);
/* Applies the oldest masks, until the rest keep at most this much alive. */
void apply_masks_beyond(size_t bytes);

/* elementwise.c */
bool elementwise_init(PyObject *module);
/* The position that kn_elementwise takes for that name. */
int elementwise_position(const char *name);
PyObject *apply_elementwise(int position, Py_ssize_t count, PyObject *const *objects);

/* The array type's slots, by the file that defines them. */
extern PyType_Slot attribute_slots[], index_slots[], operator_slots[], scalar_slots[], text_slots[];
void operators_init(void);

/* views.c. NULL reverses the axes. */
PyObject *permuted_view(array *x, int count, const int64_t *axes);
PyObject *matrix_transposed_view(array *x);

#endif
