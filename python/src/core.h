/* What every file of the extension uses: errors, types, devices, arguments and waits. */
#ifndef KILN_PYTHON_CORE_H
#define KILN_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <kiln/kiln.h>
#include <string.h> /* which the limited API leaves out */

/* Python 3.12's own take no reference, even under the limited API of 3.11, where these objects are mortal. */
#undef Py_RETURN_NONE
#undef Py_RETURN_NOTIMPLEMENTED
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_NOTIMPLEMENTED return Py_NewRef(Py_NotImplemented)
#define Py_RETURN_TRUE return Py_NewRef(Py_True)
#define Py_RETURN_FALSE return Py_NewRef(Py_False)

#define LENGTH(items) ((int)(sizeof(items) / sizeof((items)[0])))

/* Runs statements that may wait or compile. Python may replace any handle meanwhile, so they must own theirs.
 */
#define WITHOUT_GIL(...)                            \
    do {                                            \
        PyThreadState *state = PyEval_SaveThread(); \
        __VA_ARGS__;                                \
        PyEval_RestoreThread(state);                \
    } while (0)

/* Variables that give their reference up when they go out of scope. */
static inline void release_handle(kn_array **x) { kn_release(*x); }
static inline void release_object(PyObject **object) { Py_XDECREF(*object); }
static inline void release_scope(kn_scope **scope) { kn_scope_free(*scope); }
#define OWNED_SCOPE __attribute__((cleanup(release_scope))) kn_scope *
#define OWNED_HANDLE __attribute__((cleanup(release_handle))) kn_array *
#define OWNED_OBJECT __attribute__((cleanup(release_object))) PyObject *

/* errors.c */
bool errors_init(PyObject *module);
PyObject *message_object(const char *message);
/* Sets the exception for the status, and gives NULL. */
PyObject *raise_status(kn_status status, const char *message);
/* Sets an exception, and gives false. */
#define REFUSE(...) (PyErr_Format(__VA_ARGS__), false)
/* Whether the call succeeded. If not, its failure is raised. */
bool succeeded(kn_status status);
bool is_valid(const kn_array *x);
PyObject *none_or_raise(kn_status status);

/* dtype.c. A value of a lower kind fits in a type of a higher one. */
typedef enum dtype_kind { KIND_BOOL, KIND_UNSIGNED, KIND_SIGNED, KIND_REAL, KIND_COMPLEX } dtype_kind;
bool dtypes_init(PyObject *module);
dtype_kind kind_of(kn_dtype dtype);
PyObject *dtype_object(kn_dtype dtype);

/* device.c */
bool devices_init(PyObject *module);
PyObject *device_object(kn_device *device);

/* A list of integers. `values` is NULL for None. */
typedef struct integers {
    int count;
    const int64_t *values;
    int64_t room[2 * KN_MAX_DIMS];
} integers;

/* Converters for PyArg_ParseTuple's "O&". None means the default. */
int to_dtype(PyObject *object, kn_dtype *dtype);
int to_device(PyObject *object, kn_device **device);
int to_integers(PyObject *object, integers *list);
/* These refuse None. A real number may not be one that is being differentiated. */
int to_real(PyObject *object, double *real);
int to_shape(PyObject *object, integers *list);
/* Once the default device or its isolated twin is open. False if the warning raises. */
bool warn_of_fallback(void);

/* future.c */
bool futures_init(PyObject *module);
/* A kiln.Future, which takes the reference over. */
PyObject *future_from(kn_future *future);
/* Whether the work ended well in time. Ctrl-C interrupts it. */
bool wait_for_future(kn_future *future, double seconds);

/* callback.c. Lets Ctrl-C stop a long loop. */
void callbacks_init(void);

/* wait.c. Ctrl-C interrupts both. */
bool wait_for_array(kn_array *x);
bool wait_for_device(kn_device *device);

/* The module's functions, by the file that defines them. */
extern PyMethodDef assemble_functions[], create_functions[], device_functions[], distributed_functions[],
    dlpack_functions[], dtype_functions[], fft_functions[], file_functions[], histogram_functions[],
    host_functions[], index_functions[], kernel_functions[], linalg_functions[], order_functions[],
    nested_functions[], product_functions[], random_functions[], reduce_functions[], sparse_functions[],
    sparse_product_functions[], queue_functions[], replay_functions[], trace_functions[], view_functions[],
    part_functions[], scalar_functions[], wait_functions[], write_functions[], callback_functions[],
    loop_functions[], gradient_functions[], quantized_functions[], numerical_functions[], nn_functions[];

#endif
