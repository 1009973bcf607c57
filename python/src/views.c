/* The functions that give views. Kiln's own call checks the arguments and finds the shape. */
#include "array.h"

static PyObject *composed(array *x, const stage *next, kn_array *derived) {
    recipe r;
    array_recipe(x, &r);
    recipe_compose(&r, next);
    return view_from(x, &r, derived);
}

static int64_t from_start(int64_t axis, const shape *s) { return axis < 0 ? axis + s->ndim : axis; }

PyObject *permuted_view(array *x, int count, const int64_t *axes) {
    OWNED_HANDLE whole = array_present_value(x);
    OWNED_HANDLE derived = kn_permute_dims(NULL, whole, count, axes);
    if (!is_valid(derived)) return NULL;
    const shape input = shape_of(whole);
    stage s = stage_from(&input);
    for (int d = 0; d < input.ndim; d++) {
        const int64_t source = axes ? from_start(axes[d], &input) : input.ndim - 1 - d;
        stage_add_axis(&s, source, input.extents[source], 1);
    }
    return composed(x, &s, derived);
}

static PyObject *moved_view(array *x, int count, const int64_t *sources, const int64_t *destinations) {
    const shape input = array_shape(x);
    int64_t order[KN_MAX_DIMS] = {0};
    bool is_moved[KN_MAX_DIMS] = {0}, is_taken[KN_MAX_DIMS] = {0};
    for (int i = 0; i < count; i++) {
        const int64_t source = from_start(sources[i], &input), place = from_start(destinations[i], &input);
        order[place] = source;
        is_moved[source] = is_taken[place] = true;
    }
    for (int source = 0, place = 0; source < input.ndim; source++) {
        if (is_moved[source]) continue;
        while (is_taken[place]) place++;
        order[place++] = source;
    }
    return permuted_view(x, (int)input.ndim, order);
}

PyObject *matrix_transposed_view(array *x) {
    OWNED_HANDLE whole = array_present_value(x);
    OWNED_HANDLE derived = kn_matrix_transpose(NULL, whole);
    return is_valid(derived) ? moved_view(x, KN_INTS(-1), KN_ITEMS(int64_t, -2)) : NULL;
}

static PyObject *matrix_transpose(PyObject *Py_UNUSED(module), PyObject *object) {
    OWNED_OBJECT x = NULL;
    return to_array(object, &x) ? matrix_transposed_view((array *)x) : NULL;
}

static PyObject *permute_dims(PyObject *Py_UNUSED(module), PyObject *arguments) {
    OWNED_OBJECT x = NULL;
    integers axes;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_array, &x, to_integers, &axes)) return NULL;
    return permuted_view((array *)x, axes.count, axes.values);
}

static PyObject *moveaxis(PyObject *Py_UNUSED(module), PyObject *arguments) {
    OWNED_OBJECT x = NULL;
    integers from, to;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_array, &x, to_shape, &from, to_shape, &to)) return NULL;
    if (from.count != to.count)
        return PyErr_Format(PyExc_ValueError, "moveaxis: %d sources, but %d destinations", from.count,
                            to.count);
    OWNED_HANDLE whole = array_present_value((array *)x);
    OWNED_HANDLE derived = kn_moveaxis(NULL, whole, from.count, from.values, to.values);
    return is_valid(derived) ? moved_view((array *)x, from.count, from.values, to.values) : NULL;
}

typedef kn_array *view_function(kn_scope *scope, kn_array *x, int count, const int64_t *values);

/* Calls a function of an array and a list, and gives its result, or NULL if it raises. */
static kn_array *derive(view_function *function, PyObject *x, const integers *list) {
    OWNED_HANDLE whole = array_present_value((array *)x);
    OWNED_HANDLE derived = function(NULL, whole, list->count, list->values);
    return is_valid(derived) ? kn_retain(derived) : NULL;
}

static PyObject *flip(PyObject *Py_UNUSED(module), PyObject *arguments) {
    OWNED_OBJECT x = NULL;
    integers axes;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_array, &x, to_integers, &axes)) return NULL;
    OWNED_HANDLE derived = derive(kn_flip, x, &axes);
    if (!derived) return NULL;
    const shape input = shape_of(derived);
    stage s = stage_identity(&input);
    for (int i = 0; i < (axes.values ? axes.count : input.ndim); i++) {
        const int64_t axis = axes.values ? from_start(axes.values[i], &input) : i;
        if (input.extents[axis] > 1) s.start[axis] = input.extents[axis] - 1, s.step[axis] = -1;
    }
    return composed((array *)x, &s, derived);
}

static PyObject *broadcast_to(PyObject *Py_UNUSED(module), PyObject *arguments) {
    OWNED_OBJECT x = NULL;
    integers wanted;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_array, &x, to_shape, &wanted)) return NULL;
    OWNED_HANDLE derived = derive(kn_broadcast_to, x, &wanted);
    if (!derived) return NULL;
    const shape input = array_shape((array *)x);
    stage s = stage_from(&input);
    for (int d = 0; d < wanted.count; d++) {
        const int64_t source = d - (wanted.count - input.ndim);
        stage_add_axis(&s, source < 0 || input.extents[source] == 1 ? -1 : source, wanted.values[d], 1);
    }
    return composed((array *)x, &s, derived);
}

/* For a function that keeps the elements in their order. It gives a copy where no view is possible. */
static PyObject *reshaped(view_function *function, int (*converter)(PyObject *, integers *),
                          PyObject *arguments) {
    OWNED_OBJECT x = NULL;
    integers list;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_array, &x, converter, &list)) return NULL;
    OWNED_HANDLE derived = derive(function, x, &list);
    if (!derived) return NULL;
    const shape wanted = shape_of(derived);
    recipe r;
    array_recipe((array *)x, &r);
    if (recipe_reshape(&r, &wanted)) return view_from((array *)x, &r, derived);
    if (!is_shared((array *)x)) RETURN_ARRAY(kn_copy(NULL, derived));
    begin_shared_access(array_device((array *)x));
    return array_from_borrowed(true, kn_retain(derived));
}

static PyObject *reshape(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return reshaped(kn_reshape, to_shape, arguments);
}

static PyObject *squeeze(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return reshaped(kn_squeeze, to_integers, arguments);
}

static PyObject *expand_dims(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return reshaped(kn_expand_dims, to_shape, arguments);
}

static PyObject *diagonal(PyObject *Py_UNUSED(module), PyObject *arguments) {
    OWNED_OBJECT x = NULL;
    long long offset;
    if (!PyArg_ParseTuple(arguments, "O&L", to_array, &x, &offset)) return NULL;
    OWNED_HANDLE whole = array_present_value((array *)x);
    OWNED_HANDLE derived = kn_diagonal(NULL, whole, offset);
    if (!is_valid(derived)) return NULL;
    const shape result = shape_of(derived);
    recipe r;
    array_recipe((array *)x, &r);
    recipe_take_diagonal(&r, offset, &result);
    return view_from((array *)x, &r, derived);
}

static PyObject *windows(PyObject *Py_UNUSED(module), PyObject *arguments) {
    OWNED_OBJECT x = NULL;
    integers widths, axes;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_array, &x, to_shape, &widths, to_integers, &axes))
        return NULL;
    if (axes.values && axes.count != widths.count)
        return PyErr_Format(PyExc_ValueError, "sliding_window_view: there are %d widths for %d axes",
                            widths.count, axes.count);
    OWNED_HANDLE whole = array_present_value((array *)x);
    OWNED_HANDLE derived = kn_sliding_window_view(NULL, whole, widths.count, widths.values, axes.values);
    if (!is_valid(derived)) return NULL;
    const shape input = shape_of(whole), result = shape_of(derived);
    for (int i = 0; i < widths.count; i++)
        axes.room[i] = axes.values ? from_start(axes.values[i], &input) : i;
    recipe r;
    array_recipe((array *)x, &r);
    recipe_take_windows(&r, widths.count, axes.room, &result);
    return view_from((array *)x, &r, derived);
}

static PyObject *is_contiguous(PyObject *Py_UNUSED(module), PyObject *object) {
    OWNED_OBJECT x = NULL;
    if (!to_array(object, &x)) return NULL;
    const array *view = (array *)x;
    if (view->part) return PyBool_FromLong(shape_size(recipe_shape(view->recipe)) <= 1);
    return PyBool_FromLong(!view->base || recipe_is_contiguous(view->recipe));
}

PyMethodDef view_functions[] = {{"is_contiguous", is_contiguous, METH_O, NULL},
                                {"matrix_transpose", matrix_transpose, METH_O, NULL},
                                {"permute_dims", permute_dims, METH_VARARGS, NULL},
                                {"moveaxis", moveaxis, METH_VARARGS, NULL},
                                {"diagonal", diagonal, METH_VARARGS, NULL},
                                {"windows", windows, METH_VARARGS, NULL},
                                {"flip", flip, METH_VARARGS, NULL},
                                {"broadcast_to", broadcast_to, METH_VARARGS, NULL},
                                {"reshape", reshape, METH_VARARGS, NULL},
                                {"squeeze", squeeze, METH_VARARGS, NULL},
                                {"expand_dims", expand_dims, METH_VARARGS, NULL},
                                {0}};
