/* x[mask], put off. Its shape takes a count of the mask, which `x[mask] *= c` and `x[mask] = f(x[mask])` do
 * not need. So elementwise operations are applied to all of x instead, and a write through the same mask is a
 * choice at each element. Any other use counts the mask, and leaves an ordinary array. */
#include "array.h"

#include <string.h>

/* Beyond these, work on what the mask leaves out, or counting it for each result, may cost more than is
 * saved.
 */
enum { MOST_STEPS = 24, MOST_USES = 8 };
/* What those that are put off may keep alive, beyond the size of the newest. */
enum { SPARE_BYTES = 64 << 20 };

struct masked {
    array *owner;
    kn_array *whole, *mask; /* the array is whole[mask] */
    int steps, uses;
    size_t bytes; /* 0 unless it is listed, which none in a recorded step is */
    masked *older, *newer;
};

/* The GIL guards these. */
static masked *oldest, *newest;
static size_t listed_bytes;

kn_array *unmasked_value(const array *x) { return x->masked->whole; }

static int axes_after_mask(const masked *m) { return kn_array_ndim(m->whole) - kn_array_ndim(m->mask); }

int masked_ndim(const array *x) { return 1 + axes_after_mask(x->masked); }

static void unlist(masked *m) {
    if (!m->bytes) return;
    *(m->older ? &m->older->newer : &oldest) = m->newer;
    *(m->newer ? &m->newer->older : &newest) = m->older;
    listed_bytes -= m->bytes, m->bytes = 0;
}

/* The releases come last, since a deleter may run any Python code. */
void drop_mask(array *x) {
    kn_array *whole = x->masked->whole, *mask = x->masked->mask;
    unlist(x->masked);
    PyMem_Free(x->masked);
    x->masked = NULL;
    kn_release(whole), kn_release(mask);
}

kn_array *masked_present_value(array *x) {
    while (x->masked) { /* another thread may change it meanwhile */
        OWNED_HANDLE whole = kn_retain(x->masked->whole);
        OWNED_HANDLE mask = kn_retain(x->masked->mask);
        kn_array *selected;
        WITHOUT_GIL(selected = kn_index(NULL, whole, KN_INDEX(KN_BY(mask))));
        if (kn_array_status(selected) != KN_OK) return selected;
        if (x->masked && x->masked->whole == whole) x->handle = selected, drop_mask(x);
        else kn_release(selected);
    }
    return kn_retain(x->handle);
}

bool apply_mask(array *x) {
    OWNED_HANDLE mask = kn_retain(x->masked->mask);
    if (!wait_for_array(mask)) return false; /* Kiln would, past Ctrl-C */
    OWNED_HANDLE selected = masked_present_value(x);
    return is_valid(selected);
}

/* One that fails is left to say so when it is used. */
void apply_masks_beyond(size_t bytes) {
    while (listed_bytes > bytes) {
        OWNED_OBJECT x = Py_NewRef(&oldest->owner->header);
        unlist(oldest);
        kn_release(masked_present_value((array *)x));
    }
}

/* Takes over `whole`, and raises if that has failed. */
static PyObject *masked_array(kn_array *whole, kn_array *mask, int steps) {
    OWNED_HANDLE owned = whole;
    if (!is_valid(whole)) return NULL;
    const size_t bytes =
        is_recording() ? 0 : (size_t)kn_array_size(whole) * kn_dtype_size(kn_array_dtype(whole));
    if (bytes) apply_masks_beyond(SPARE_BYTES + bytes);
    masked *m = PyMem_Malloc(sizeof *m);
    if (!m) return PyErr_NoMemory();
    array *x = (array *)array_from(kn_retain(whole));
    if (!x) return PyMem_Free(m), NULL;
    *m = (masked){x, x->handle, kn_copy(NULL, mask), .steps = steps, .bytes = bytes, .older = newest};
    x->masked = m, x->handle = NULL;
    if (bytes) *(newest ? &newest->newer : &oldest) = m, newest = m, listed_bytes += bytes;
    return &x->header;
}

bool is_leading_mask(array *x, kn_array *mask) {
    const shape whole = array_shape(x);
    const int ndim = kn_array_ndim(mask);
    return kn_array_dtype(mask) == KN_BOOL && ndim && ndim <= whole.ndim && shape_size(&whole) &&
           kn_array_device(mask) == array_device(x) && !is_shared(x) &&
           memcmp(kn_array_shape(mask), whole.extents, (size_t)ndim * sizeof(int64_t)) == 0;
}

bool is_sparse_mask(array *x, kn_array *mask) {
    OWNED_HANDLE whole = array_present_value(x);
    bool is_sparse;
    WITHOUT_GIL(is_sparse = kn_mask_is_sparse(whole, mask));
    return is_sparse;
}

PyObject *select_later(array *x, kn_array *mask) {
    OWNED_HANDLE whole = array_present_value(x);
    return masked_array(kn_copy(NULL, whole), mask, 0);
}

static masked *masked_in(PyObject *object) {
    return object && is_array(object) ? ((array *)object)->masked : NULL;
}

kn_array *value_under_mask(PyObject *object, kn_array *mask, int ndim) {
    if (!masked_in(object) || kn_array_ndim(masked_in(object)->whole) != ndim) return NULL;
    OWNED_HANDLE whole = kn_retain(masked_in(object)->whole);
    OWNED_HANDLE own = kn_retain(masked_in(object)->mask);
    bool is_same;
    WITHOUT_GIL(is_same = kn_known_equal(own, mask));
    return is_same ? kn_retain(whole) : NULL;
}

/* Has zeros in place of the operand where the mask is false, so no NaN that arises there reaches a gradient.
 * `like` gives the type that it would be promoted to. */
static void confine(kn_array **operand, kn_array *mask, int ndim, kn_dtype like) {
    if (kind_of(like) < KIND_REAL || kind_of(kn_array_dtype(*operand)) != kind_of(like)) return;
    OWNED_SCOPE s = kn_scope_new();
    int64_t added[KN_MAX_DIMS];
    int count = 0;
    for (int d = kn_array_ndim(mask); d < ndim; d++) added[count++] = d;
    kn_set(operand, kn_where(s, kn_expand_dims(s, mask, count, added), *operand,
                             kn_zeros(s, kn_array_device(mask), like, 0, NULL)));
}

/* Leaves o->mask NULL unless each operand is under the first's mask, or is the same for all that it selects.
 */
static bool take_under_mask(operands *o, Py_ssize_t count, PyObject *const *objects, array *first) {
    OWNED_HANDLE mask = kn_retain(first->masked->mask);
    const int ndim = kn_array_ndim(first->masked->whole), axes_after = axes_after_mask(first->masked);
    int steps = 0;
    for (o->items = o->room; o->count < count; o->count++) {
        PyObject *object = objects[o->count];
        masked *m = masked_in(object);
        const bool is_masked = m, is_bare = m && !m->steps;
        if (m && (m->steps >= MOST_STEPS || m->uses++ >= MOST_USES) && !is_recording()) return true;
        if (m && m->steps > steps) steps = m->steps;
        kn_array **item = &o->items[o->count];
        *item = m        ? value_under_mask(object, mask, ndim)
                : object ? operand_from(object, model_among(count, objects))
                         : NULL;
        if (object && !*item) return is_masked;
        if (!is_masked && kn_array_ndim(*item) > axes_after) return o->count++, true;
        if (is_bare) confine(item, mask, ndim, kn_array_dtype(*item));
        else if (!is_masked && count == 2 && is_array(object)) confine(item, mask, ndim, array_dtype(first));
    }
    o->mask = kn_retain(mask), o->steps = steps + 1;
    return true;
}

bool take_elementwise_operands(operands *o, Py_ssize_t count, PyObject *const *objects) {
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!masked_in(objects[i])) continue;
        if (!take_under_mask(o, count, objects, (array *)objects[i])) return false;
        if (o->mask) return true;
        release_operands(o);
        *o = (operands){0};
        break;
    }
    return take_operands(o, count, objects);
}

PyObject *elementwise_result(const operands *o, kn_array *result) {
    return o->mask ? masked_array(result, o->mask, o->steps) : array_from(result);
}

bool replace_under_mask(array *x, array *result) {
    if (!x->masked || !result->masked) return false;
    const shape before = shape_of(x->masked->whole), after = shape_of(result->masked->whole);
    if (memcmp(&before, &after, sizeof before) != 0) return false;
    OWNED_HANDLE unconverted = kn_retain(result->masked->whole);
    const kn_dtype dtype = array_dtype(x);
    const int steps = result->masked->steps;
    OWNED_HANDLE whole = NULL;
    WITHOUT_GIL(whole = kn_astype(NULL, unconverted, dtype));
    if (!x->masked || kn_array_status(whole) != KN_OK) return false;
    x->masked->steps = steps, x->masked->uses = 0;
    kn_set(&x->masked->whole, whole);
    return true;
}
