/* Arithmetic, comparison and in-place operators. */
#include "array.h"

/* Python's name for the slot, and Kiln's for the function. */
#define BINARY_OPERATORS(X)       \
    X(add, add)                   \
    X(subtract, subtract)         \
    X(multiply, multiply)         \
    X(true_divide, divide)        \
    X(floor_divide, floor_divide) \
    X(remainder, remainder)       \
    X(and, bitwise_and)           \
    X(or, bitwise_or)             \
    X(xor, bitwise_xor)           \
    X(lshift, bitwise_left_shift) \
    X(rshift, bitwise_right_shift)
#define UNARY_OPERATORS(X) \
    X(negative, negative) X(positive, positive) X(absolute, abs) X(invert, bitwise_invert)

#define DECLARE(slot, function) int function;
static struct {
    BINARY_OPERATORS(DECLARE) UNARY_OPERATORS(DECLARE) int pow, comparisons[Py_GE + 1];
} positions;

void operators_init(void) {
    static const char *const comparisons[] = {
        [Py_LT] = "less",      [Py_LE] = "less_equal", [Py_EQ] = "equal",
        [Py_NE] = "not_equal", [Py_GT] = "greater",    [Py_GE] = "greater_equal"};
    for (int i = 0; i < LENGTH(comparisons); i++)
        positions.comparisons[i] = elementwise_position(comparisons[i]);
#define FIND(slot, function) positions.function = elementwise_position(#function);
    BINARY_OPERATORS(FIND) UNARY_OPERATORS(FIND) FIND(power, pow)
}

static PyObject *unary(int position, PyObject *x) {
    PyObject *number;
    if (apply_to_elements(position, 1, &x, &number)) return number;
    return apply_elementwise(position, 1, &x);
}

/* `[0] * count` is Python's to work out. */
static bool repeats_sequence(PyObject *sequence, PyObject *count) {
    return (PyList_Check(sequence) || PyTuple_Check(sequence)) && is_integer_scalar(count);
}

/* After a refusal. NumPy's array of objects can still serve the operator, on the host. */
static PyObject *left_to_objects(PyObject *b) {
    if (is_array(b) || !PyErr_ExceptionMatches(PyExc_TypeError)) return NULL;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    Py_buffer view = {0};
    const bool holds_objects =
        PyObject_GetBuffer(b, &view, PyBUF_RECORDS_RO) == 0 && view.format && *view.format == 'O';
    PyBuffer_Release(&view);
    PyErr_Restore(type, value, traceback);
    return holds_objects ? (PyErr_Clear(), Py_NewRef(Py_NotImplemented)) : NULL;
}

/* pandas would apply the operator to its columns, and keep the Kiln arrays that it gets, which it cannot use.
 */
static PyObject *with_foreign_operand(int position, PyObject *a, PyObject *b) {
    if (!is_array(a) || !PyObject_HasAttrString(b, "__pandas_priority__")) Py_RETURN_NOTIMPLEMENTED;
    OWNED_OBJECT module = PyImport_ImportModule("kiln._host");
    return module ? PyObject_CallMethod(module, "call", "sOO", kn_elementwise_name(position, NULL), a, b)
                  : NULL;
}

static PyObject *binary(int position, PyObject *a, PyObject *b) {
    PyObject *number;
    if (apply_to_elements(position, 2, (PyObject *[]){a, b}, &number)) return number;
    if (!is_operand(a) || !is_operand(b)) return with_foreign_operand(position, a, b);
    if (position == positions.multiply && !(is_array(a) && is_array(b)) &&
        (repeats_sequence(a, b) || repeats_sequence(b, a)))
        Py_RETURN_NOTIMPLEMENTED;
    PyObject *result = apply_elementwise(position, 2, (PyObject *[]){a, b});
    return result ? result : left_to_objects(b);
}

static PyObject *stored_in(PyObject *self, array *result, const char *name) {
    array *x = (array *)self;
    if (kind_of(array_dtype(result)) > kind_of(array_dtype(x)))
        return PyErr_Format(PyExc_TypeError, "%s: a result of type %s cannot be stored in place in %s", name,
                            kn_dtype_name(array_dtype(result)), kn_dtype_name(array_dtype(x)));
    if (array_ndim(result) > array_ndim(x))
        return PyErr_Format(PyExc_ValueError, "%s: an operation in place cannot add dimensions", name);
    const bool is_stored =
        (!x->is_read_only && replace_under_mask(x, result)) ||
        (array_is_shaped(result) && array_write(x, KN_SCATTER_SET, 0, NULL, result->handle));
    return is_stored ? Py_NewRef(self) : NULL;
}

static PyObject *in_place(int position, PyObject *self, PyObject *other) {
    if (is_scalar((array *)self)) return binary(position, self, other);
    if (!is_operand(other)) Py_RETURN_NOTIMPLEMENTED;
    OWNED_OBJECT result = apply_elementwise(position, 2, (PyObject *[]){self, other});
    return result ? stored_in(self, (array *)result, kn_elementwise_name(position, NULL)) : NULL;
}

static PyObject *matmul(PyObject *a, PyObject *b) {
    if (!is_operand(a) || !is_operand(b)) Py_RETURN_NOTIMPLEMENTED;
    OWNED_OPERANDS o = {.borrows = true};
    if (!TAKE_OPERANDS(&o, a, b)) return left_to_objects(b);
    RETURN_BORROWED(o, kn_matmul(NULL, o.items[0], o.items[1], NULL));
}

static PyObject *in_place_matmul(PyObject *self, PyObject *other) {
    OWNED_OBJECT product = matmul(self, other);
    if (!product || !is_array(product)) return Py_XNewRef(product);
    const shape before = array_shape((array *)self), after = array_shape((array *)product);
    if (memcmp(&before, &after, sizeof before) != 0)
        return PyErr_Format(PyExc_ValueError, "matmul: an operation in place cannot change the shape");
    return stored_in(self, (array *)product, "matmul");
}

#define DEFINE_UNARY(slot, function) \
    static PyObject *unary_##slot(PyObject *x) { return unary(positions.function, x); }
#define DEFINE_BINARY(slot, function)                                                                     \
    static PyObject *binary_##slot(PyObject *a, PyObject *b) { return binary(positions.function, a, b); } \
    static PyObject *in_place_##slot(PyObject *a, PyObject *b) { return in_place(positions.function, a, b); }
UNARY_OPERATORS(DEFINE_UNARY)
BINARY_OPERATORS(DEFINE_BINARY)

static PyObject *power(PyObject *a, PyObject *b, PyObject *modulus) {
    return modulus == Py_None ? binary(positions.pow, a, b) : Py_NewRef(Py_NotImplemented);
}

static PyObject *in_place_power(PyObject *a, PyObject *b, PyObject *Py_UNUSED(modulus)) {
    return in_place(positions.pow, a, b);
}

static PyObject *compare(PyObject *a, PyObject *b, int how) {
    /* As in NumPy, these equal no element. Nor does NaN. */
    if ((how == Py_EQ || how == Py_NE) && (b == Py_None || PyUnicode_Check(b) || PyBytes_Check(b))) {
        OWNED_OBJECT nan = PyFloat_FromDouble(Py_NAN);
        return nan ? binary(positions.comparisons[how], a, nan) : NULL;
    }
    return binary(positions.comparisons[how], a, b);
}

#define UNARY_SLOT(slot, function) {Py_nb_##slot, unary_##slot},
#define BINARY_SLOTS(slot, function) {Py_nb_##slot, binary_##slot}, {Py_nb_inplace_##slot, in_place_##slot},
PyType_Slot operator_slots[] = {{Py_nb_power, power},
                                {Py_nb_inplace_power, in_place_power},
                                {Py_nb_matrix_multiply, matmul},
                                {Py_nb_inplace_matrix_multiply, in_place_matmul},
                                {Py_tp_richcompare, compare},
                                UNARY_OPERATORS(UNARY_SLOT) BINARY_OPERATORS(BINARY_SLOTS){0}};
