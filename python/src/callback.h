/* A Python function as a kn_step. */
#ifndef KILN_PYTHON_CALLBACK_H
#define KILN_PYTHON_CALLBACK_H

#include "array.h"

#include <kiln/replay.h>

/* Each function takes a tuple of arrays and a key's bits, and gives a tuple of operands, with None for NULL.
 */
typedef struct callback {
    PyObject *function, *condition;
    PyObject
        *models; /* a tuple, or NULL: an input stays an array if the one at its position is not a scalar */
    int input_count, most_outputs;
    bool is_recorded;
    PyObject *type, *value, *traceback; /* what the latest call raised */
} callback;

/* The context of both is a callback. */
kn_step call_function, call_condition;

/* Ends the callback's use. Whether the status is KN_OK; if not, the failure or its cause is raised. */
bool callback_succeeded(callback *f, kn_status status);

/* Room for the handles that a call gives, all NULL at first. */
typedef struct handles {
    size_t count;
    kn_array **items;
} handles;
bool make_room(handles *h, size_t count);
void release_handles(handles *h);
#define OWNED_HANDLES __attribute__((cleanup(release_handles))) handles
/* Moves so many of them into a tuple. */
PyObject *taken_from(handles *h, size_t first, size_t count);

/* For the outputs of a function of so many arrays that chooses their number itself. */
static inline int room_for_outputs(int count) { return 1024 + (count < 8192 ? 4 * count : 32768); }

/* As take_tuple, but None gives NULL. */
bool take_optional(operands *o, PyObject *tuple);

#endif
