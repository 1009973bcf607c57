/* x[key], x[key] = value, and scatter. */
#include "array.h"

#include <string.h>

enum { MOST_SUBSCRIPTS = 2 * KN_MAX_DIMS + 1 };

typedef struct key {
    int count, positions, arrays, scalars, runs; /* integer scalars and runs count as arrays too */
    bool may_have_changed; /* whether the same object may once have meant other positions */
    kn_subscript items[MOST_SUBSCRIPTS];
    uint64_t on_host; /* a bit for each array whose least and greatest positions are known */
    int64_t extremes[MOST_SUBSCRIPTS][2];
} key;

static void release_key(key *k) {
    for (int i = 0; k->arrays && i < k->count; i++) kn_release(k->items[i].array);
}
#define OWNED_KEY __attribute__((cleanup(release_key))) key

/* Python clips huge numbers to the ends of the range, where one would be taken for KN_NONE. */
static int64_t within_reach(Py_ssize_t value) {
    const int64_t reach = INT64_C(1) << 62;
    return value < -reach ? -reach : value > reach ? reach : value;
}

static bool read_slice(PyObject *slice, kn_subscript *out) {
    Py_ssize_t start, stop, step;
    if (PySlice_Unpack(slice, &start, &stop, &step) < 0) return false;
    *out = KN_SLICE(within_reach(start), within_reach(stop), within_reach(step));
    return true;
}

/* In a recorded step a slice may start at an input, provided that its length does not depend on that. */
static bool starts_at_data(PyObject *slice) {
    if (!is_recording()) return false;
    OWNED_OBJECT start = PyObject_GetAttrString(slice, "start");
    OWNED_OBJECT stop = PyObject_GetAttrString(slice, "stop");
    OWNED_OBJECT step = PyObject_GetAttrString(slice, "step");
    return start && is_array(start) && stop && is_array(stop) && step == Py_None;
}

static bool is_unwritten_scalar(PyObject *object) {
    return is_array(object) && is_scalar((array *)object) && !((array *)object)->write_lock;
}

static bool read_run(array *x, PyObject *slice, key *k) {
    kn_subscript *out = &k->items[k->count];
    OWNED_OBJECT start = PyObject_GetAttrString(slice, "start");
    OWNED_OBJECT stop = PyObject_GetAttrString(slice, "stop");
    OWNED_OBJECT difference = start && stop ? PyNumber_Subtract(stop, start) : NULL;
    const Py_ssize_t length = difference ? PyNumber_AsSsize_t(difference, PyExc_IndexError) : -1;
    if (!difference || PyErr_Occurred()) return false;
    *out = KN_FROM(operand_from(start, x), length);
    k->may_have_changed |= !is_unwritten_scalar(start) || !is_unwritten_scalar(stop);
    return out->array != NULL;
}

static bool read_array(array *x, PyObject *object, key *k) {
    if (!is_operand(object) || PyFloat_Check(object) || PyComplex_Check(object))
        return REFUSE(PyExc_IndexError,
                      "an index is an integer, a slice, None, ... or an array of integers or bools, not %R",
                      (PyObject *)Py_TYPE(object));
    k->may_have_changed |= !is_unwritten_scalar(object);
    OWNED_OBJECT parts = is_array(object) ? NULL : converted_by("as_index", object, x);
    PyObject *extremes = Py_None;
    if (!is_array(object) && (!parts || !PyArg_ParseTuple(parts, "OO", &object, &extremes))) return false;
    if (extremes != Py_None) {
        PyObject *least, *greatest;
        if (!PyArg_ParseTuple(extremes, "O!O!", &PyLong_Type, &least, &PyLong_Type, &greatest)) return false;
        k->extremes[k->count][0] = PyNumber_AsSsize_t(least, NULL);
        k->extremes[k->count][1] = PyNumber_AsSsize_t(greatest, NULL);
        k->on_host |= UINT64_C(1) << k->count;
    }
    k->scalars += is_integer_scalar(object);
    k->items[k->count] = KN_BY(operand_from(object, x));
    return k->items[k->count].array != NULL;
}

static bool append_subscript(array *x, PyObject *object, key *k) {
    kn_subscript *out = &k->items[k->count];
    if (k->count == LENGTH(k->items)) return REFUSE(PyExc_IndexError, "there are too many indices");
    if (object == Py_None) {
        *out = KN_NEW_AXIS;
    } else if (object == Py_Ellipsis) {
        *out = KN_ELLIPSIS;
    } else if (PySlice_Check(object) && starts_at_data(object)) {
        if (!read_run(x, object, k)) return false;
        k->arrays++, k->runs++;
    } else if (PySlice_Check(object)) {
        if (!read_slice(object, out)) return false;
    } else if (PyIndex_Check(object) && !PyBool_Check(object) && !is_array(object) &&
               !PySequence_Check(object)) {
        *out = KN_AT(PyNumber_AsSsize_t(object, PyExc_IndexError));
        if (out->start == -1 && PyErr_Occurred()) return false;
        k->positions++;
    } else {
        if (!read_array(x, object, k)) return false;
        k->arrays++;
    }
    k->count++;
    return true;
}

static bool read_key(array *x, PyObject *object, key *k) {
    k->count = k->positions = k->arrays = k->scalars = k->runs = 0, k->on_host = 0,
    k->may_have_changed = false;
    if (!PyTuple_Check(object)) return append_subscript(x, object, k);
    for (Py_ssize_t i = 0; i < PyTuple_Size(object); i++)
        if (!append_subscript(x, PyTuple_GetItem(object, i), k)) return false;
    return true;
}

static int axes_taken_by(const kn_subscript *s) {
    if (s->kind == KN_SUBSCRIPT_NEW_AXIS || s->kind == KN_SUBSCRIPT_ELLIPSIS) return 0;
    return kn_array_dtype(s->array) == KN_BOOL ? kn_array_ndim(s->array) : 1;
}

/* Positions that came from the host need no kernel to be found out of range. Other faults are Kiln's to find.
 */
static bool check_host_positions(const key *k, const shape *whole) {
    int64_t unnamed = whole->ndim, axis = 0;
    for (int i = 0; i < k->count; i++) {
        unnamed -= axes_taken_by(&k->items[i]);
        const kn_array *positions = k->items[i].array;
        if (positions && !kn_array_size(positions)) return true; /* the others broadcast to nothing */
    }
    for (int i = 0; unnamed >= 0 && i < k->count && axis < whole->ndim; i++) {
        for (int end = 0; k->on_host >> i & 1 && end < 2; end++) {
            const int64_t position = k->extremes[i][end], extent = whole->extents[axis];
            if (position < -extent || position >= extent)
                return REFUSE(PyExc_IndexError, "index %lld is out of range for axis %d, of extent %lld",
                              (long long)position, (int)axis, (long long)extent);
        }
        axis += k->items[i].kind == KN_SUBSCRIPT_ELLIPSIS ? unnamed : axes_taken_by(&k->items[i]);
    }
    return true;
}

static bool check_arrays(array *x, const key *k) {
    /* Kiln counts a mask's elements at once, in a wait that Ctrl-C could not interrupt. */
    for (int i = 0; k->arrays && i < k->count; i++) {
        kn_array *mask = k->items[i].array;
        if (kn_array_dtype(mask) == KN_BOOL && !wait_for_array(mask)) return false;
    }
    if (!k->on_host) return true;
    const shape whole = array_shape(x);
    return check_host_positions(k, &whole);
}

/* Turns the key's arrays, which are all integer scalars, into plain positions. */
static bool read_scalars(key *k) {
    for (kn_subscript *item = k->items; item < k->items + k->count; item++) {
        if (item->kind != KN_SUBSCRIPT_ARRAY) continue;
        int64_t position = 0;
        kn_status status;
        if (!wait_for_array(item->array)) return false;
        WITHOUT_GIL(status = kn_item_i64(item->array, &position));
        if (!succeeded(status)) return false;
        kn_release(item->array);
        *item = KN_AT(position);
    }
    k->positions += k->arrays, k->arrays = k->scalars = 0;
    return true;
}

/* The key has no arrays, and kn_index has accepted it. */
static void find_stage(const key *k, const shape *input, stage *s) {
    stage_begin(s, input);
    int64_t axis = 0, unnamed = input->ndim;
    for (int i = 0; i < k->count; i++)
        unnamed -= k->items[i].kind == KN_SUBSCRIPT_AT || k->items[i].kind == KN_SUBSCRIPT_SLICE;
    for (const kn_subscript *item = k->items; item < k->items + k->count; item++) {
        Py_ssize_t start = item->start, stop = item->stop;
        if (item->kind == KN_SUBSCRIPT_NEW_AXIS) {
            stage_add_axis(s, -1, 1, 1);
        } else if (item->kind == KN_SUBSCRIPT_ELLIPSIS) {
            for (int i = 0; i < unnamed; i++, axis++) stage_add_axis(s, axis, input->extents[axis], 1);
        } else if (item->kind == KN_SUBSCRIPT_AT) {
            s->start[axis] = start < 0 ? start + input->extents[axis] : start;
            axis++;
        } else {
            const int64_t extent = PySlice_AdjustIndices(input->extents[axis], &start, &stop, item->step);
            s->start[axis] = extent ? start : 0;
            stage_add_axis(s, axis++, extent, item->step);
        }
    }
    for (; axis < input->ndim; axis++) stage_add_axis(s, axis, input->extents[axis], 1);
}

static PyObject *sliced_view(array *x, const key *k) {
    OWNED_HANDLE whole = array_present_value(x);
    OWNED_HANDLE derived = kn_index(NULL, whole, k->count, k->items);
    if (!is_valid(derived)) return NULL;
    recipe r;
    const shape input = array_shape(x);
    stage next;
    r.count = 1;
    find_stage(k, &input, x->base ? &next : r.stages);
    if (x->base) array_recipe(x, &r), recipe_compose(&r, &next);
    return view_from(x, &r, derived);
}

/* No recipe can hold a position that is known only to a replay. So a recorded step gets a copy in place of
 * the view, which is written back after a write to it, and taken again after a write to its source. */
struct tie {
    array *copy; /* which owns this */
    array *source;
    PyObject *key_object;
    key key;
    tie *next;
};

static bool tie_to_source(array *copy, array *source, PyObject *key_object, const key *k) {
    tie *p = PyMem_Malloc(sizeof *p);
    if (!p) return PyErr_NoMemory();
    *p = (tie){copy, (array *)Py_NewRef(&source->header), Py_NewRef(key_object), *k, base_of(source)->ties};
    for (kn_subscript *item = p->key.items; item < p->key.items + k->count; item++)
        if (item->array) item->array = kn_copy(NULL, item->array);
    base_of(source)->ties = copy->origin = p;
    make_nonscalar(copy), copy->is_read_only = !array_takes_writes(source);
    PyErr_Clear();
    return true;
}

void untie(tie *p) {
    tie **link = &base_of(p->source)->ties;
    while (*link != p) link = &(*link)->next;
    *link = p->next;
    release_key(&p->key);
    Py_DECREF(p->key_object);
    Py_DECREF(&p->source->header);
    PyMem_Free(p);
}

/* Each copy is held while the GIL is let go, which keeps it in the list. */
static bool renew_copies(array *base) {
    bool is_done = true;
    for (array *copy = base->ties ? (array *)Py_NewRef(&base->ties->copy->header) : NULL; copy;) {
        const tie *p = copy->origin;
        OWNED_OBJECT held = &copy->header;
        OWNED_HANDLE whole = array_acquire(p->source);
        OWNED_HANDLE part = NULL;
        kn_status status;
        WITHOUT_GIL(part = kn_index(NULL, whole, p->key.count, p->key.items),
                    status = kn_assign(copy->handle, 0, NULL, part));
        forget_views(copy);
        is_done = succeeded(status) && renew_copies(copy);
        copy = is_done && p->next ? (array *)Py_NewRef(&p->next->copy->header) : NULL;
    }
    return is_done;
}

bool spread_write(array *base) {
    const tie *p = base->origin;
    if (base->copies && !warn_of_stale_copies(base)) return false;
    return p ? array_write(p->source, KN_SCATTER_SET, p->key.count, p->key.items, base->handle)
             : renew_copies(base);
}

/* The key, if it is just a mask over x's first axes, with perhaps an ellipsis or whole slices after it. */
static kn_array *leading_mask(array *x, const key *k) {
    if (k->arrays != 1 || k->items->kind != KN_SUBSCRIPT_ARRAY || !is_leading_mask(x, k->items->array))
        return NULL;
    if (k->count == 2 && k->items[1].kind == KN_SUBSCRIPT_ELLIPSIS) return k->items->array;
    for (const kn_subscript *s = k->items + 1; s < k->items + k->count; s++)
        if (s->kind != KN_SUBSCRIPT_SLICE || s->start || s->stop != within_reach(PY_SSIZE_T_MAX) ||
            s->step != 1)
            return NULL;
    return kn_array_ndim(k->items->array) + k->count - 1 <= array_ndim(x) ? k->items->array : NULL;
}

static PyObject *get_item(array *x, PyObject *object) {
    PyObject *element;
    if (get_element(x, object, &element)) return element;
    OWNED_KEY k;
    if (!read_key(x, object, &k) || !array_is_shaped(x)) return NULL;
    kn_array *mask = leading_mask(x, &k);
    if (mask && !is_sparse_mask(x, mask)) return select_later(x, mask);
    if (!check_arrays(x, &k)) return NULL;
    /* NumPy gives one element as a scalar, not a view, and `x[i], x[j] = x[j], x[i]` relies on that. */
    const int64_t ndim = array_ndim(x);
    const bool is_element = k.positions + k.scalars == k.count && k.count == ndim;
    const bool is_view = k.arrays == k.scalars + k.runs && !is_element;
    if (is_view && !(k.arrays && is_recording()))
        return !k.scalars || read_scalars(&k) ? sliced_view(x, &k) : NULL;

    const bool was_shared = is_shared(x);
    OWNED_HANDLE whole = array_acquire(x);
    OWNED_HANDLE part = NULL;
    kn_array *copy;
    WITHOUT_GIL(part = kn_index(NULL, whole, k.count, k.items), copy = kn_copy(NULL, part));
    array *result = (array *)array_from_borrowed(was_shared, copy);
    if (result) result->is_picked = is_element && ndim > 0;
    if (result && is_view && !tie_to_source(result, x, object, &k)) Py_CLEAR(result);
    return (PyObject *)result;
}

static bool are_same_view(const array *a, const array *b) {
    return a->base == b->base && a->part == b->part && a->recipe->count == b->recipe->count &&
           memcmp(a->recipe, b->recipe, recipe_bytes(a->recipe)) == 0;
}

/* As are_same_view for x[key], of a base, without making that view. A position out of range matches none. */
static bool is_view_by(const array *view, array *x, const key *k) {
    if (x->base || view->part || view->recipe->count > 1 || k->count > array_ndim(x)) return false;
    for (int i = 0; i < k->count; i++)
        if (k->items[i].kind != KN_SUBSCRIPT_AT && k->items[i].kind != KN_SUBSCRIPT_SLICE) return false;
    const shape input = array_shape(x);
    stage s;
    find_stage(k, &input, &s);
    return memcmp(&s, view->recipe->stages, sizeof s) == 0;
}

/* Whether the key has one mask, and the value is the same for all that it selects. Kiln need not count those.
 */
static bool fills_by_mask(array *x, const key *k, PyObject *value) {
    int64_t axes_after = array_ndim(x), masks = 0;
    for (const kn_subscript *s = k->items; k->arrays == 1 && !masks && s < k->items + k->count; s++) {
        masks += kn_array_dtype(s->array) == KN_BOOL;
        axes_after = s->kind == KN_SUBSCRIPT_ELLIPSIS ? 0 : axes_after - axes_taken_by(s);
    }
    return masks && (is_array(value) ? !((array *)value)->masked && (!array_ndim((array *)value) ||
                                                                     array_ndim((array *)value) <= axes_after)
                                     : PyFloat_Check(value) || PyLong_Check(value));
}

static bool write_item(array *x, kn_scatter_op op, PyObject *key_object, PyObject *value_object) {
    OWNED_KEY k;
    if (!read_key(x, key_object, &k) || !array_takes_assignment(x)) return false;
    const bool is_set = op == KN_SCATTER_SET && !x->part,
               fills = is_set && fills_by_mask(x, &k, value_object);
    kn_array *mask = is_set ? leading_mask(x, &k) : NULL;
    OWNED_HANDLE whole = mask ? value_under_mask(value_object, mask, array_ndim(x)) : NULL;
    if (mask && fills && x->base && !is_sparse_mask(x, mask) && !(whole = value_from(value_object, x)))
        return false;
    if (whole) return array_write_where(x, mask, whole);
    if (!(fills && !x->base) && !check_arrays(x, &k)) return false;
    const tie *p = is_array(value_object) ? ((array *)value_object)->origin : NULL;
    if (op == KN_SCATTER_SET && p && p->source == x && p->key_object == key_object && !k.may_have_changed)
        return true; /* as for a view, below */
    const bool is_own_view = is_array(value_object) && ((array *)value_object)->base == base_of(x);
    if (op == KN_SCATTER_SET && is_own_view && is_view_by((array *)value_object, x, &k)) return true;
    OWNED_OBJECT part = NULL;
    if (!k.arrays && (x->base || is_own_view)) {
        if (!(part = sliced_view(x, &k))) return false;
        /* `x[key] += y` has written through the view already, and ends by assigning it to itself. */
        if (op == KN_SCATTER_SET && is_own_view && are_same_view((array *)part, (array *)value_object))
            return true;
    }
    OWNED_HANDLE value = value_from(value_object, x);
    if (!value) return false;
    return part ? array_write((array *)part, op, 0, NULL, value)
                : array_write(x, op, k.count, k.items, value);
}

static int set_item(array *x, PyObject *key_object, PyObject *value) {
    if (value && set_element(x, key_object, value)) return 0;
    if (!value) PyErr_SetString(PyExc_ValueError, "an array's elements cannot be deleted");
    return value && write_item(x, KN_SCATTER_SET, key_object, value) ? 0 : -1;
}

static PyObject *scatter(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *key_object, *values;
    int op;
    if (!PyArg_ParseTuple(arguments, "O!OOi:scatter", array_type, &x, &key_object, &values, &op)) return NULL;
    return write_item((array *)x, (kn_scatter_op)op, key_object, values) ? Py_NewRef(Py_None) : NULL;
}

/* Without this, pandas takes an array for a number, and `reversed` refuses it. */
static PyObject *get_item_at(PyObject *self, Py_ssize_t position) {
    OWNED_OBJECT key = PyLong_FromSsize_t(position);
    return key ? PyObject_GetItem(self, key) : NULL;
}

PyType_Slot index_slots[] = {
    {Py_sq_item, get_item_at}, {Py_mp_subscript, get_item}, {Py_mp_ass_subscript, set_item}, {0}};
PyMethodDef index_functions[] = {{"scatter", scatter, METH_VARARGS, NULL}, {0}};
