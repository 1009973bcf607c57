/* Elements one at a time, as numbers: x[i, j], x[i, j] = value, and arithmetic. Whatever could wait or be
 * refused is left to the general way. */
#include "array.h"

static kn_dtype dtype_of_format(const Py_buffer *buffer) {
    static const char codes[] = "dlf?qibhBHILQ";
    static const kn_dtype dtypes[] = {KN_FLOAT64, KN_INT64,  KN_FLOAT32, KN_BOOL,  KN_INT64,
                                      KN_INT32,   KN_INT8,   KN_INT16,   KN_UINT8, KN_UINT16,
                                      KN_UINT32,  KN_UINT64, KN_UINT64};
    const char *format = buffer->format,
               *found = format && format[0] && !format[1] ? strchr(codes, *format) : NULL;
    const kn_dtype dtype = found && !buffer->ndim ? dtypes[found - codes] : KN_DEFAULT_DTYPE;
    return kn_dtype_size(dtype) == (size_t)buffer->len ? dtype : KN_DEFAULT_DTYPE;
}

bool read_numpy_scalar(PyObject *object, array *like, kn_number *out) {
    Py_buffer buffer;
    if (!like || !PyObject_CheckBuffer(object) || PySequence_Check(object) || is_recording()) return false;
    if (PyObject_GetBuffer(object, &buffer, PyBUF_RECORDS_RO) < 0) return PyErr_Clear(), false;
    *out = (kn_number){array_device(like), dtype_of_format(&buffer), {0}};
    if (out->dtype) memcpy(&out->as, buffer.buf, (size_t)buffer.len);
    PyBuffer_Release(&buffer);
    return out->dtype;
}

bool number_at_hand(PyObject *object, array *like, kn_number *out) {
    if (is_array(object)) {
        array *x = (array *)object;
        if (is_held_by_value(x)) return *out = x->number, true;
        return !x->base && kn_try_get(x->handle, 0, NULL, out);
    }
    int overflow = 0;
    if (PyFloat_CheckExact(object))
        *out = (kn_number){NULL, KN_FLOAT64, {.float64 = PyFloat_AsDouble(object)}};
    else if (PyLong_CheckExact(object))
        *out = (kn_number){NULL, KN_INT64, {.int64 = PyLong_AsLongLongAndOverflow(object, &overflow)}};
    else return read_numpy_scalar(object, like, out);
    return !overflow;
}

bool apply_to_elements(int position, int count, PyObject *const *objects, PyObject **out) {
    kn_number numbers[2];
    const int model = !is_array(objects[0]);
    if (count > LENGTH(numbers) || model == count || !is_array(objects[model])) return false;
    if (!number_at_hand(objects[model], NULL, &numbers[model]) ||
        (count == 2 && !number_at_hand(objects[!model], (array *)objects[model], &numbers[!model])) ||
        !kn_try_elementwise(position, count, numbers, numbers))
        return false;
    *out = array_from_number(numbers);
    return true;
}

static bool read_position(array *x, PyObject *object, int64_t extent, int64_t *out) {
    int overflow = 0;
    kn_number index;
    if (PyLong_CheckExact(object)) *out = PyLong_AsLongLongAndOverflow(object, &overflow);
    else if (PySlice_Check(object) ||
             (is_array(object) &&
              (!is_scalar((array *)object) || array_device((array *)object) != array_device(x))) ||
             !number_at_hand(object, x, &index) || !integer_of(&index, out))
        return false;
    if (*out < 0) *out += extent;
    return !overflow && *out >= 0 && *out < extent;
}

static bool read_positions(array *x, PyObject *key, int64_t ndim, const int64_t *extents, int64_t *out) {
    if (!PyTuple_CheckExact(key)) return ndim == 1 && read_position(x, key, extents[0], out);
    if (!ndim || Py_SIZE(key) != ndim) return false;
    for (int d = 0; d < ndim; d++)
        if (!read_position(x, PyTuple_GetItem(key, d), extents[d], &out[d])) return false;
    return true;
}

static void undo_reshape(const shape *reshaped, const kn_array *base, int64_t *position) {
    const int64_t *extents = kn_array_shape(base);
    int64_t flat = 0;
    for (int d = 0; d < reshaped->ndim; d++) flat = flat * reshaped->extents[d] + position[d];
    for (int d = kn_array_ndim(base) - 1; d >= 0; flat /= extents[d--]) position[d] = flat % extents[d];
}

/* Where the key's element lies in x's base. Gives the base's dimensions, or 0 if the key is of another kind.
 */
static int find_element(array *x, PyObject *key, int64_t *position) {
    const kn_array *base = base_of(x)->handle;
    const int ndim = kn_array_ndim(base);
    if (!ndim) return 0;
    if (!x->base) return read_positions(x, key, ndim, kn_array_shape(base), position) ? ndim : 0;
    const stage *s = x->recipe->stages;
    int64_t own[KN_MAX_DIMS];
    if (x->part || x->recipe->count > 1 || !read_positions(x, key, s->output.ndim, s->output.extents, own))
        return 0;
    for (int d = 0; d < s->input.ndim; d++) position[d] = s->start[d];
    for (int d = 0; d < s->output.ndim; d++)
        if (s->source[d] >= 0) position[s->source[d]] += own[d] * s->step[d];
    if (!has_shape(base, &s->input)) undo_reshape(&s->input, base, position);
    return ndim;
}

bool get_element(array *x, PyObject *key, PyObject **out) {
    int64_t position[KN_MAX_DIMS];
    kn_number element;
    const int ndim = find_element(x, key, position);
    if (!ndim || !kn_try_get(base_of(x)->handle, ndim, position, &element)) return false;
    if ((*out = array_from_number(&element))) ((array *)*out)->is_picked = true;
    return true;
}

/* The first write goes the general way, which makes the lock. */
bool set_element(array *x, PyObject *key, PyObject *value) {
    array *base = base_of(x);
    int64_t position[KN_MAX_DIMS];
    kn_number element;
    const int ndim = find_element(x, key, position);
    const bool has_followers = base->origin || base->ties || base->copies;
    if (!ndim || !base->write_lock || has_followers || !number_at_hand(value, x, &element)) return false;
    if (!is_array(value) && element.device && element.dtype != array_dtype(x)) return false; /* it must fit */
    if (!array_takes_assignment(x)) return PyErr_Clear(), false;
    forget_views(base);
    if (pthread_mutex_trylock(base->write_lock) != 0) return false;
    const bool is_written = kn_try_set(base->handle, ndim, position, &element);
    pthread_mutex_unlock(base->write_lock);
    return is_written;
}
