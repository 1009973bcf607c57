/* Derivatives and vmap. Only the arguments that are transformed cross; Python's function keeps the others. */
#include "callback.h"

#include <kiln/gradient.h>

static const char pullback_name[] = "kiln.pullback";

typedef struct transform {
    callback function;
    int count, room, output_count;
    operands arguments;
    handles results;
    kn_function_options options;
} transform;

static void end_transform(transform *t) { release_operands(&t->arguments), release_handles(&t->results); }
#define OWNED_TRANSFORM __attribute__((cleanup(end_transform))) transform

/* A converter from (function, arguments, device). */
static int to_transform(PyObject *common, transform *t) {
    if (!PyArg_ParseTuple(common, "OO!O&", &t->function.function, &PyTuple_Type, &t->function.models,
                          to_device, &t->options.device) ||
        !take_tuple(&t->arguments, t->function.models))
        return 0;
    t->function.input_count = t->count = t->arguments.count;
    t->function.most_outputs = t->room = room_for_outputs(t->count);
    t->options.size = sizeof t->options, t->options.context = &t->function;
    t->options.output_count = &t->output_count;
    return 1;
}

static PyObject *results_of(transform *t, kn_status status, size_t count) {
    return callback_succeeded(&t->function, status) ? taken_from(&t->results, 0, count) : NULL;
}

/* Gives the gradients, the value, and the function's other outputs. */
static PyObject *value_and_grad(PyObject *Py_UNUSED(module), PyObject *arguments) {
    OWNED_TRANSFORM t = {0};
    int is_holomorphic;
    if (!PyArg_ParseTuple(arguments, "O&p", to_transform, &t, &is_holomorphic) ||
        !make_room(&t.results, (size_t)t.count + t.room))
        return NULL;
    kn_array **value = t.results.items + t.count;
    t.options.auxiliary = value + 1, t.options.auxiliary_count = t.room - 1;
    t.options.holomorphic = is_holomorphic;
    WITHOUT_GIL(*value = kn_value_and_grad(NULL, call_function, t.count, t.arguments.items, t.results.items,
                                           &t.options));
    if (kn_array_status(*value) != KN_OK && !t.function.type) return is_valid(*value), NULL;
    return results_of(&t, kn_array_status(*value), (size_t)t.count + t.output_count);
}

static PyObject *jvp(PyObject *Py_UNUSED(module), PyObject *arguments) {
    OWNED_TRANSFORM t = {0};
    OWNED_OPERANDS tangents = {0};
    PyObject *given;
    kn_status status;
    if (!PyArg_ParseTuple(arguments, "O&O", to_transform, &t, &given) || !take_optional(&tangents, given) ||
        !make_room(&t.results, 2 * (size_t)t.room))
        return NULL;
    if (tangents.count != t.count)
        return PyErr_Format(PyExc_ValueError, "jvp: each argument needs a tangent");
    WITHOUT_GIL(status = kn_jvp(NULL, call_function, t.count, t.arguments.items, tangents.items, t.room,
                                t.results.items, t.results.items + t.room, &t.options));
    OWNED_OBJECT outputs = results_of(&t, status, (size_t)t.output_count);
    OWNED_OBJECT derivatives =
        outputs ? taken_from(&t.results, (size_t)t.room, (size_t)t.output_count) : NULL;
    return derivatives ? PyTuple_Pack(2, outputs, derivatives) : NULL;
}

static void free_pullback(PyObject *capsule) {
    kn_pullback *pullback = PyCapsule_GetPointer(capsule, pullback_name);
    WITHOUT_GIL(kn_pullback_free(pullback));
}

static PyObject *vjp(PyObject *Py_UNUSED(module), PyObject *common) {
    OWNED_TRANSFORM t = {0};
    kn_pullback *pullback = NULL;
    kn_status status;
    if (!to_transform(common, &t) || !make_room(&t.results, (size_t)t.room)) return NULL;
    WITHOUT_GIL(status = kn_vjp(NULL, call_function, t.count, t.arguments.items, t.room, t.results.items,
                                &t.options, &pullback));
    OWNED_OBJECT outputs = results_of(&t, status, (size_t)t.output_count);
    OWNED_OBJECT capsule = outputs ? PyCapsule_New(pullback, pullback_name, free_pullback) : NULL;
    if (!capsule) kn_pullback_free(pullback);
    return capsule ? PyTuple_Pack(2, outputs, capsule) : NULL;
}

static PyObject *pull_back(PyObject *Py_UNUSED(module), PyObject *arguments) {
    OWNED_OPERANDS cotangents = {0};
    OWNED_HANDLES gradients = {0};
    PyObject *capsule, *given;
    int count;
    kn_status status;
    if (!PyArg_ParseTuple(arguments, "OOi", &capsule, &given, &count)) return NULL;
    const kn_pullback *pullback = PyCapsule_GetPointer(capsule, pullback_name);
    if (!pullback || !take_optional(&cotangents, given) || !make_room(&gradients, (size_t)count)) return NULL;
    WITHOUT_GIL(status =
                    kn_pull_back(NULL, pullback, cotangents.count, cotangents.items, count, gradients.items));
    return succeeded(status) ? taken_from(&gradients, 0, gradients.count) : NULL;
}

static PyObject *jacobian(PyObject *Py_UNUSED(module), PyObject *arguments) {
    enum { MOST_BLOCKS = 1 << 22 };
    OWNED_TRANSFORM t = {0};
    int is_holomorphic;
    kn_status status;
    if (!PyArg_ParseTuple(arguments, "O&p", to_transform, &t, &is_holomorphic)) return NULL;
    if ((int64_t)t.room * t.count > MOST_BLOCKS) t.function.most_outputs = t.room = MOST_BLOCKS / t.count;
    if (!make_room(&t.results, (size_t)t.room * t.count)) return NULL;
    t.options.holomorphic = is_holomorphic;
    WITHOUT_GIL(status = kn_jacobian(NULL, call_function, t.count, t.arguments.items, t.room, t.results.items,
                                     &t.options));
    return results_of(&t, status, (size_t)t.output_count * t.count);
}

static PyObject *vmap(PyObject *Py_UNUSED(module), PyObject *common) {
    OWNED_TRANSFORM t = {0};
    kn_status status;
    if (!to_transform(common, &t) || !make_room(&t.results, (size_t)t.room)) return NULL;
    t.function.models = NULL;
    WITHOUT_GIL(status = kn_vmap(NULL, call_function, t.count, t.arguments.items, NULL, t.room,
                                 t.results.items, &t.options));
    return results_of(&t, status, (size_t)t.output_count);
}

static PyObject *checkpoint(PyObject *Py_UNUSED(module), PyObject *common) {
    OWNED_TRANSFORM t = {0};
    kn_status status;
    if (!to_transform(common, &t) || !make_room(&t.results, (size_t)t.room)) return NULL;
    WITHOUT_GIL(status = kn_checkpoint(NULL, call_function, t.count, t.arguments.items, t.room,
                                       t.results.items, &t.options));
    return results_of(&t, status, (size_t)t.output_count);
}

static PyObject *custom_vjp(PyObject *Py_UNUSED(module), PyObject *arguments) {
    OWNED_TRANSFORM t = {0};
    OWNED_OPERANDS outputs = {0};
    PyObject *given;
    kn_status status;
    if (!PyArg_ParseTuple(arguments, "O&O", to_transform, &t, &given) || !take_tuple(&outputs, given) ||
        !make_room(&t.results, (size_t)outputs.count))
        return NULL;
    memcpy(t.results.items, outputs.items, t.results.count * sizeof(kn_array *));
    t.function.input_count += 2 * outputs.count, t.function.most_outputs = t.count;
    WITHOUT_GIL(status = kn_custom_vjp(NULL, call_function, t.count, t.arguments.items, outputs.count,
                                       t.results.items, &t.options));
    for (int i = 0; i < outputs.count; i++)
        if (t.results.items[i] == outputs.items[i]) kn_retain(outputs.items[i]); /* it was not replaced */
    return results_of(&t, status, t.results.count);
}

static PyObject *stop_gradient(PyObject *Py_UNUSED(module), PyObject *x) {
    OWNED_OPERANDS o = {0};
    if (!TAKE_OPERANDS(&o, x)) return NULL;
    RETURN_ARRAY(kn_stop_gradient(NULL, o.items[0]));
}

static bool carries_derivative(PyObject *object) {
    kn_array *base = is_array(object) ? handle_like(base_of((array *)object)) : NULL;
    return kn_array_is_differentiated(base);
}

static PyObject *is_differentiated(PyObject *Py_UNUSED(module), PyObject *object) {
    return PyBool_FromLong(carries_derivative(object));
}

int to_real(PyObject *object, double *real) {
    if (carries_derivative(object))
        return REFUSE(PyExc_TypeError,
                      "this parameter is read as a plain number, and would lose its derivative; "
                      "compute with the array instead, or pass kiln.stop_gradient(x)");
    return PyArg_Parse(object, "d", real);
}

PyMethodDef gradient_functions[] = {{"value_and_grad", value_and_grad, METH_VARARGS, NULL},
                                    {"jvp", jvp, METH_VARARGS, NULL},
                                    {"vjp", vjp, METH_O, NULL},
                                    {"pull_back", pull_back, METH_VARARGS, NULL},
                                    {"jacobian", jacobian, METH_VARARGS, NULL},
                                    {"vmap", vmap, METH_O, NULL},
                                    {"checkpoint", checkpoint, METH_O, NULL},
                                    {"custom_vjp", custom_vjp, METH_VARARGS, NULL},
                                    {"stop_gradient", stop_gradient, METH_O, NULL},
                                    {"is_differentiated", is_differentiated, METH_O, NULL},
                                    {0}};
