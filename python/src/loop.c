/* Loops. Every argument that crosses is a state or has rows; Python's step keeps the others to itself. */
#include "callback.h"

#include <kiln/loop.h>

typedef struct loop_call {
    callback step;
    operands arguments;
    handles results;
    kn_loop_options options;
    const char **names;
} loop_call;

static void end_loop_call(loop_call *l) {
    release_operands(&l->arguments), release_handles(&l->results);
    PyMem_Free(l->names);
}
#define OWNED_LOOP_CALL __attribute__((cleanup(end_loop_call))) loop_call

/* `common` is (step, states and rows, the states' names, device, key's bits, first turn). */
static bool begin_loop_call(loop_call *l, PyObject *common, bool has_outputs) {
    PyObject *arguments, *names;
    unsigned long long bits;
    long long first_turn;
    if (!PyArg_ParseTuple(common, "OO!O!O&KL", &l->step.function, &PyTuple_Type, &arguments, &PyTuple_Type,
                          &names, to_device, &l->options.device, &bits, &first_turn) ||
        !take_tuple(&l->arguments, arguments))
        return false;
    const int states = (int)PyTuple_Size(names);
    if (!(l->names = PyMem_Calloc((size_t)states, sizeof(char *)))) return PyErr_NoMemory();
    for (int i = 0; i < states; i++)
        if (!(l->names[i] = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(names, i), NULL))) return false;
    l->step.models = has_outputs ? NULL : arguments, l->step.input_count = l->arguments.count;
    l->step.most_outputs = states + (has_outputs ? room_for_outputs(l->arguments.count) : 0);
    l->options.size = sizeof l->options, l->options.context = &l->step, l->options.names = l->names;
    l->options.key.bits = bits, l->options.first_turn = first_turn;
    return make_room(&l->results, (size_t)l->step.most_outputs);
}

static PyObject *loop(PyObject *Py_UNUSED(module), PyObject *arguments) {
    OWNED_LOOP_CALL l = {0};
    PyObject *common;
    long long steps;
    kn_status status;
    if (!PyArg_ParseTuple(arguments, "O!L", &PyTuple_Type, &common, &steps) ||
        !begin_loop_call(&l, common, false))
        return NULL;
    WITHOUT_GIL(status = kn_loop(NULL, call_function, steps, l.arguments.count, l.arguments.items,
                                 l.step.most_outputs, l.results.items, &l.options));
    return callback_succeeded(&l.step, status) ? taken_from(&l.results, 0, l.results.count) : NULL;
}

static PyObject *loop_while(PyObject *Py_UNUSED(module), PyObject *arguments) {
    OWNED_LOOP_CALL l = {0};
    PyObject *common;
    kn_status status;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyTuple_Type, &common, &l.step.condition) ||
        !begin_loop_call(&l, common, false))
        return NULL;
    WITHOUT_GIL(status = kn_loop_while(NULL, call_condition, call_function, l.arguments.count,
                                       l.arguments.items, l.step.most_outputs, l.results.items, &l.options));
    return callback_succeeded(&l.step, status) ? taken_from(&l.results, 0, l.results.count) : NULL;
}

static PyObject *scan(PyObject *Py_UNUSED(module), PyObject *arguments) {
    OWNED_LOOP_CALL l = {0};
    PyObject *common;
    long long steps;
    int is_reversed, outputs = 0;
    kn_status status;
    if (!PyArg_ParseTuple(arguments, "O!Lp", &PyTuple_Type, &common, &steps, &is_reversed) ||
        !begin_loop_call(&l, common, true))
        return NULL;
    const int room = room_for_outputs(l.arguments.count), states = l.step.most_outputs - room;
    l.options.steps = steps, l.options.reverse = is_reversed, l.options.output_count = &outputs;
    WITHOUT_GIL(status = kn_scan(NULL, call_function, l.arguments.count, l.arguments.items, states, room,
                                 l.results.items, &l.options));
    return callback_succeeded(&l.step, status) ? taken_from(&l.results, 0, (size_t)states + outputs) : NULL;
}

PyMethodDef loop_functions[] = {{"loop", loop, METH_VARARGS, NULL},
                                {"loop_while", loop_while, METH_VARARGS, NULL},
                                {"scan", scan, METH_VARARGS, NULL},
                                {0}};
