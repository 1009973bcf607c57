/* kiln.Array. In C arrays are values, so NumPy's views are built here: a view holds its base and a recipe. */
#ifndef KILN_PYTHON_ARRAY_H
#define KILN_PYTHON_ARRAY_H

#include "core.h"
#include "recipe.h"

typedef struct array array;
struct array {
    PyObject header;
    /* A base's value. In a view, NULL or what was derived since the base's last write. */
    kn_array *handle;
    array *base;    /* NULL in a base; never a view */
    recipe *recipe; /* NULL in a base */
    /* A list from a base through those of its views that have a handle. It owns no references. */
    array *next, *previous;
    bool is_shared;   /* another library may write to the base at any time, so its views keep no handle */
    bool is_diagonal; /* read-only, as NumPy's is: a write would not reach the matrix */
    PyObject *weak_references;
};

extern PyTypeObject *array_type;
bool array_init(PyObject *module);

static inline bool is_array(PyObject *object) { return Py_IS_TYPE(object, array_type); }
static inline array *base_of(array *x) { return x->base ? x->base : x; }
static inline kn_dtype array_dtype(array *x) { return kn_array_dtype(base_of(x)->handle); }
static inline kn_device *array_device(array *x) { return kn_array_device(base_of(x)->handle); }
static inline shape array_shape(array *x) { return x->base ? *recipe_shape(x->recipe) : shape_of(x->handle); }

/* These take the handle over. A failed one raises its error. */
PyObject *array_from(kn_array *handle);
PyObject *array_from_shared(kn_array *handle);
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

/* A reference to x's present value. It may be a failed handle, never NULL. */
kn_array *array_acquire(array *x);

/* Drops the handles of a base's views, which would go stale and force a write to copy. */
void forget_views(array *base);

/* write.c. Raises for a diagonal, or a view that repeats elements. */
bool array_takes_writes(array *x);
/* Combines the value into x[subscripts], and so into x's base. */
bool array_write(array *x, kn_scatter_op op, int count, const kn_subscript *subscripts, kn_array *value);

/* arguments.c: a call's operands as handles. */
typedef struct operands {
    int count;
    kn_array **items, *room[4];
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
/* One operand; `like` is an array that it will meet, or NULL. Gives NULL if it raises. */
kn_array *operand_from(PyObject *object, array *like);
bool is_operand(PyObject *object);
static inline PyObject *unless_none(PyObject *object) { return object == Py_None ? NULL : object; }
/* A converter to a reference that the caller owns, for arguments that must be arrays. */
int to_array(PyObject *object, PyObject **x);

/* elementwise.c */
bool elementwise_init(PyObject *module);
/* The position that kn_elementwise takes for that name. */
int elementwise_position(const char *name);
/* The result's handle, or NULL if it raises. */
kn_array *apply_elementwise(int position, Py_ssize_t count, PyObject *const *objects);

/* The array type's slots, by the file that defines them. */
extern PyType_Slot attribute_slots[], index_slots[], operator_slots[], scalar_slots[], text_slots[];
void operators_init(void);

/* views.c. NULL reverses the axes. */
PyObject *permuted_view(array *x, int count, const int64_t *axes);
PyObject *matrix_transposed_view(array *x);

#endif
