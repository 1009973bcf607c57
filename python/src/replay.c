/* Recording a step and replaying it. A recording crosses as a capsule, and a key as its bits. */
#include "array.h"

#include <kiln/replay.h>

static const char recording_name[] = "kiln.recording";

typedef struct python_step {
    PyObject *function; /* from a tuple of arrays and a key, to a tuple of arrays */
    int input_count, output_count;
} python_step;

static _Thread_local int steps_running;

bool is_recording(void) { return steps_running > 0; }

static bool call_step(const python_step *step, kn_scope *scope, kn_array *const *inputs, kn_key key,
                      kn_array **outputs) {
    for (int i = 0; i < step->input_count; i++) kn_retain(inputs[i]);
    OWNED_OBJECT given = arrays_from(step->input_count, inputs);
    OWNED_OBJECT results =
        given ? PyObject_CallFunction(step->function, "OK", given, (unsigned long long)key.bits) : NULL;
    OWNED_OPERANDS o = {0};
    if (!results || !take_tuple(&o, results)) return false;
    if (o.count != step->output_count)
        return REFUSE(PyExc_ValueError, "record: the step gave %d arrays, and then %d", step->output_count,
                      o.count);
    for (int i = 0; i < o.count; i++) outputs[i] = kn_copy(scope, o.items[i]);
    return true;
}

/* It runs on the thread that called record, so its exception is still set when that returns. */
static kn_status run_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                          void *step) {
    const PyGILState_STATE state = PyGILState_Ensure();
    steps_running++;
    const bool is_done = call_step(step, scope, inputs, key, outputs);
    steps_running--;
    PyGILState_Release(state);
    return is_done ? KN_OK : KN_ERROR_VALUE;
}

static void free_recording(PyObject *capsule) {
    kn_recording *recording = PyCapsule_GetPointer(capsule, recording_name);
    WITHOUT_GIL(kn_recording_free(recording));
}

static PyObject *record(PyObject *Py_UNUSED(module), PyObject *arguments) {
    python_step step;
    PyObject *examples;
    kn_device *device = NULL;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOiO&", &step.function, &examples, &step.output_count, to_device,
                          &device) ||
        !take_tuple(&o, examples))
        return NULL;
    apply_masks_beyond(0); /* which the step may use, and could not count */
    step.input_count = o.count;
    kn_recording *recording = NULL;
    kn_status status;
    WITHOUT_GIL(status = kn_record(run_step, o.count, o.items, step.output_count,
                                   KN_RECORD(.context = &step, .device = device), &recording));
    PyObject *capsule = !PyErr_Occurred() && succeeded(status)
                            ? PyCapsule_New(recording, recording_name, free_recording)
                            : NULL;
    if (!capsule) kn_recording_free(recording);
    return capsule;
}

/* A base's own handle can be written to where it is. For any other, the replay writes to a copy. */
static bool is_written_in_place(array *x) { return !x->base && !is_shared(x); }

static array *written_input(const kn_recording *recording, PyObject *inputs, int position) {
    PyObject *object = PyTuple_GetItem(inputs, position);
    return kn_recording_writes(recording, position) && is_array(object) ? (array *)object : NULL;
}

static bool prepare_writes(const kn_recording *recording, PyObject *inputs, operands *o) {
    for (int i = 0; i < o->count; i++) {
        array *x = written_input(recording, inputs, i);
        if (x && !array_takes_writes(x)) return false;
        for (int j = 0; x && j < o->count; j++) {
            PyObject *other = PyTuple_GetItem(inputs, j);
            if (j != i && is_array(other) && base_of((array *)other) == base_of(x))
                return REFUSE(PyExc_ValueError,
                              "replay: the step writes to input %d, which shares its base with input %d", i,
                              j);
        }
        if (x) forget_views(base_of(x));
        if (!x || is_written_in_place(x)) continue;
        kn_array *given = o->items[i];
        o->items[i] = kn_copy(NULL, given);
        kn_release(given);
    }
    return true;
}

static bool finish_writes(const kn_recording *recording, PyObject *inputs, const operands *o) {
    for (int i = 0; i < o->count; i++) {
        array *x = written_input(recording, inputs, i);
        if (!x) continue;
        forget_views(base_of(x));
        if (!(o->items[i] == x->handle ? spread_write(x)
                                       : array_write(x, KN_SCATTER_SET, 0, NULL, o->items[i])))
            return false;
    }
    return true;
}

static PyObject *replay(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *inputs;
    unsigned long long bits, offset;
    int count;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO!(KK)i", &capsule, &PyTuple_Type, &inputs, &bits, &offset, &count))
        return NULL;
    kn_recording *recording = PyCapsule_GetPointer(capsule, recording_name);
    if (!recording || !take_tuple(&o, inputs) || !prepare_writes(recording, inputs, &o)) return NULL;
    kn_array **outputs = PyMem_Calloc((size_t)count, sizeof(kn_array *));
    if (!outputs) return PyErr_NoMemory();
    kn_status status;
    WITHOUT_GIL(status =
                    kn_replay(NULL, recording, o.count, o.items, (kn_key){bits, offset}, count, outputs));
    const bool is_done = succeeded(status) && finish_writes(recording, inputs, &o);
    PyObject *results = is_done ? arrays_from(count, outputs) : NULL;
    for (int i = 0; !is_done && i < count; i++) kn_release(outputs[i]);
    PyMem_Free(outputs);
    return results;
}

PyMethodDef replay_functions[] = {
    {"record", record, METH_VARARGS, NULL}, {"replay", replay, METH_VARARGS, NULL}, {0}};
