/* Recording a step and replaying it. A recording crosses as a capsule, and a key as its bits. */
#include "callback.h"

static const char recording_name[] = "kiln.recording";

static void free_recording(PyObject *capsule) {
    kn_recording *recording = PyCapsule_GetPointer(capsule, recording_name);
    WITHOUT_GIL(kn_recording_free(recording));
}

static PyObject *record(PyObject *Py_UNUSED(module), PyObject *arguments) {
    callback step = {.is_recorded = true};
    PyObject *examples;
    kn_device *device = NULL;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOiO&", &step.function, &examples, &step.most_outputs, to_device,
                          &device) ||
        !take_tuple(&o, examples))
        return NULL;
    apply_masks_beyond(0); /* which the step may use, and could not count */
    step.input_count = o.count;
    kn_recording *recording = NULL;
    kn_status status;
    WITHOUT_GIL(status = kn_record(call_function, o.count, o.items, step.most_outputs,
                                   KN_RECORD(.context = &step, .device = device), &recording));
    PyObject *capsule =
        callback_succeeded(&step, status) ? PyCapsule_New(recording, recording_name, free_recording) : NULL;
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
