/* A Python function for each row of Kiln's table of elementwise functions. */
#include "array.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* An operation that ends a long chain starts evaluating it, and may then wait for room in the queue. From
 * this size on that can take long, and handing the GIL over costs nothing by comparison. */
enum { LARGE_OPERAND = 16384 };

static int power_position;

int elementwise_position(const char *name) {
    for (int position = 0; kn_elementwise_name(position, NULL); position++)
        if (strcmp(kn_elementwise_name(position, NULL), name) == 0) return position;
    return -1;
}

/* Each comparison, and for an integer too large for any type, the one that stands in for it with an infinity
 * of that sign: first where the right side is the greater, then where the left is. NULL: compare with NaN. */
static const struct {
    const char *name, *if_rising, *if_falling;
} comparisons[] = {{"less", "less", "less_equal"},
                   {"less_equal", "less", "less_equal"},
                   {"greater", "greater_equal", "greater"},
                   {"greater_equal", "greater_equal", "greater"},
                   {"equal", NULL, NULL},
                   {"not_equal", NULL, NULL}};

/* 1 or -1 for a Python integer beyond int64, and otherwise 0. */
static int side_beyond_int64(PyObject *object) {
    int side = 0;
    if (PyLong_Check(object)) PyLong_AsLongLongAndOverflow(object, &side);
    return side;
}

/* After operands have been refused. An integer that no type holds lies beyond every finite element. */
static PyObject *compare_with_huge_integer(int position, PyObject *const *objects) {
    int row = 0;
    while (row < LENGTH(comparisons) &&
           strcmp(comparisons[row].name, kn_elementwise_name(position, NULL)) != 0)
        row++;
    if (row == LENGTH(comparisons) || !PyErr_ExceptionMatches(PyExc_OverflowError)) return NULL;
    const int huge = PyLong_Check(objects[1]), side = side_beyond_int64(objects[huge]);
    if (!side || PyLong_Check(objects[!huge])) return NULL;
    PyErr_Clear();
    const char *name = (side > 0) == huge ? comparisons[row].if_rising : comparisons[row].if_falling;
    OWNED_OBJECT bound = PyFloat_FromDouble(name ? side * (double)INFINITY : NAN);
    PyObject *replaced[] = {huge ? objects[0] : bound, huge ? bound : objects[1]};
    return bound ? apply_elementwise(name ? elementwise_position(name) : position, 2, replaced) : NULL;
}

/* An integer's power fails if the exponent is negative, which one that a mask leaves out must not cause. */
static bool checks_elements(int position, PyObject *const *objects) {
    if (position != power_position || PyFloat_Check(objects[1]) || PyLong_Check(objects[1])) return false;
    for (int i = 0; i < 2; i++)
        if (is_array(objects[i]) && kind_of(array_dtype((array *)objects[i])) >= KIND_REAL) return false;
    return true;
}

PyObject *apply_elementwise(int position, Py_ssize_t count, PyObject *const *objects) {
    OWNED_OPERANDS o = {0};
    if (!(checks_elements(position, objects) ? take_operands : take_elementwise_operands)(&o, count, objects))
        return compare_with_huge_integer(position, objects);
    bool is_large = false;
    for (int i = 0; i < o.count; i++) is_large |= kn_array_size(o.items[i]) >= LARGE_OPERAND;
    if (!is_large) return elementwise_result(&o, kn_elementwise(NULL, position, o.count, o.items));
    kn_array *result;
    WITHOUT_GIL(result = kn_elementwise(NULL, position, o.count, o.items));
    return elementwise_result(&o, result);
}

typedef struct function {
    int position, arity;
    PyMethodDef definition;
    char documentation[256];
} function;

/* A function that is bound to a module prints and pickles as a plain one, so each has a module of its own to
 * hold its state. */
static PyModuleDef holder = {PyModuleDef_HEAD_INIT, .m_name = "kiln._core", .m_size = sizeof(function)};

/* `out`, `where`, NumPy's other options, and operands such as a Series are left to Python. */
static PyObject *call_with_options(const function *f, PyObject *const *arguments, Py_ssize_t count,
                                   PyObject *keywords) {
    const Py_ssize_t named = keywords ? PyTuple_Size(keywords) : 0;
    OWNED_OBJECT module = PyImport_ImportModule("kiln._ufuncs");
    OWNED_OBJECT given = module ? PyTuple_New(count) : NULL;
    OWNED_OBJECT options = given ? PyDict_New() : NULL;
    if (!options) return NULL;
    for (Py_ssize_t i = 0; i < count; i++) PyTuple_SetItem(given, i, Py_NewRef(arguments[i]));
    for (Py_ssize_t i = 0; i < named; i++)
        if (PyDict_SetItem(options, PyTuple_GetItem(keywords, i), arguments[count + i]) < 0) return NULL;
    return PyObject_CallMethod(module, "call_by_name", "sOO", f->definition.ml_name, given, options);
}

/* As kiln._host.has_own_rules. */
static bool has_own_rules(PyObject *object) {
    if (is_operand(object) || PyObject_HasAttrString((PyObject *)Py_TYPE(object), "__dlpack__")) return false;
    OWNED_OBJECT hook = PyObject_GetAttrString((PyObject *)Py_TYPE(object), "__array_ufunc__");
    return hook ? hook != Py_None : (PyErr_Clear(), false);
}

static PyObject *call(PyObject *self, PyObject *const *arguments, Py_ssize_t count, PyObject *keywords) {
    const function *f = PyModule_GetState(self);
    if (count != f->arity || (keywords && PyTuple_Size(keywords)))
        return call_with_options(f, arguments, count, keywords);
    PyObject *number;
    if (apply_to_elements(f->position, f->arity, arguments, &number)) return number;
    for (int i = 0; i < count; i++)
        if (has_own_rules(arguments[i])) return call_with_options(f, arguments, count, NULL);
    return apply_elementwise(f->position, count, arguments);
}

bool elementwise_init(PyObject *module) {
    static const char *const parameters[] = {"x", "x1, x2", "condition, x1, x2"};
    OWNED_OBJECT package = PyUnicode_FromString("kiln");
    OWNED_OBJECT names = PyList_New(0);
    if (!package || !names) return false;
    power_position = elementwise_position("pow");
    const char *name;
    for (int position = 0, arity = 0; (name = kn_elementwise_name(position, &arity)); position++) {
        OWNED_OBJECT self = PyModule_Create(&holder);
        if (!self) return false;
        function *f = PyModule_GetState(self);
        *f = (function){position,
                        arity,
                        {name, (PyCFunction)(void (*)(void))call, METH_FASTCALL | METH_KEYWORDS, NULL},
                        ""};
        snprintf(
            f->documentation, sizeof f->documentation,
            "%s(%s, /)\n--\n\nApply %s to each element, lazily. Operands broadcast and promote as in NumPy.",
            name, parameters[arity - 1], name);
        f->definition.ml_doc = f->documentation;
        OWNED_OBJECT callable = PyCFunction_NewEx(&f->definition, self, package);
        OWNED_OBJECT key = callable ? PyUnicode_FromString(name) : NULL;
        if (!key || PyObject_SetAttr(module, key, callable) < 0 || PyList_Append(names, key) < 0)
            return false;
    }
    return PyModule_AddObjectRef(module, "elementwise_names", names) == 0;
}
