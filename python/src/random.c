/* Keys, generators and draws. A key crosses as the pair (bits, offset), and a generator as a capsule. */
#include "array.h"

#include <string.h>

static const char generator_name[] = "kiln.generator";

static int to_key(PyObject *pair, kn_key *key) {
    unsigned long long bits = 0, offset = 0;
    const int parsed = PyArg_Parse(pair, "(KK)", &bits, &offset);
    *key = (kn_key){bits, offset};
    return parsed;
}

/* None stays NULL, which lets a draw follow its parameters. */
static int to_device_if_any(PyObject *object, kn_device **device) {
    return object == Py_None || to_device(object, device);
}

static PyObject *derive_key(PyObject *Py_UNUSED(module), PyObject *arguments) {
    unsigned long long bits, number;
    int folds;
    if (!PyArg_ParseTuple(arguments, "KKp", &bits, &number, &folds)) return NULL;
    return PyLong_FromUnsignedLongLong(
        (folds ? kn_key_fold_in : kn_key_split)(kn_key_from_seed(bits), number).bits);
}

static void free_generator(PyObject *capsule) {
    kn_generator_free(PyCapsule_GetPointer(capsule, generator_name));
}

static PyObject *capsule_from(kn_generator *generator) {
    PyObject *capsule = PyCapsule_New(generator, generator_name, free_generator);
    if (!capsule) kn_generator_free(generator);
    return capsule;
}

static PyObject *generator_new(PyObject *Py_UNUSED(module), PyObject *pair) {
    kn_key key;
    kn_generator *generator;
    return to_key(pair, &key) && succeeded(kn_generator_new(key, &generator)) ? capsule_from(generator)
                                                                              : NULL;
}

static PyObject *generator_restore(PyObject *Py_UNUSED(module), PyObject *saved) {
    const char *state;
    Py_ssize_t size;
    kn_generator *generator;
    if (!PyArg_Parse(saved, "y#", &state, &size)) return NULL;
    return succeeded(kn_generator_restore(state, (size_t)size, &generator)) ? capsule_from(generator) : NULL;
}

static PyObject *generator_save(PyObject *Py_UNUSED(module), PyObject *capsule) {
    char state[KN_GENERATOR_STATE_BYTES];
    const kn_generator *generator = PyCapsule_GetPointer(capsule, generator_name);
    if (!generator || !succeeded(kn_generator_save(generator, state, sizeof state))) return NULL;
    return PyBytes_FromStringAndSize(state, sizeof state);
}

static PyObject *generator_next(PyObject *Py_UNUSED(module), PyObject *capsule) {
    kn_generator *generator = PyCapsule_GetPointer(capsule, generator_name);
    return generator ? PyLong_FromUnsignedLongLong(kn_generator_next(generator).bits) : NULL;
}

static kn_distribution_kind kind_named(const char *name) {
    kn_distribution_kind kind = KN_BITS;
    while (kn_distribution_name(kind) && strcmp(kn_distribution_name(kind), name) != 0) kind++;
    return kind;
}

static PyObject *draw(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    integers extents;
    kn_dtype dtype;
    kn_device *device = NULL;
    kn_key key;
    PyObject *given[4] = {NULL};
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "sO&O&O&O&|OOOO", &name, to_integers, &extents, to_dtype, &dtype,
                          to_device_if_any, &device, to_key, &key, &given[0], &given[1], &given[2],
                          &given[3]) ||
        !take_operands(&o, LENGTH(given), given) || !default_unless_placed(&o, &device))
        return NULL;
    const kn_distribution *distribution =
        KN_DISTRIBUTION(kind_named(name), o.items[0], o.items[1], o.items[2], o.items[3]);
    RETURN_ARRAY(kn_random(NULL, device, dtype, extents.count, extents.values, distribution, key));
}

static PyObject *multivariate_normal(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *mean, *covariance;
    integers extents;
    kn_dtype dtype;
    int by_cholesky, tells;
    double tolerance;
    kn_key key;
    kn_array *results[2] = {0};
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOO&O&pdpO&", &mean, &covariance, to_integers, &extents, to_dtype,
                          &dtype, &by_cholesky, &tolerance, &tells, to_key, &key) ||
        !TAKE_OPERANDS(&o, mean, covariance))
        return NULL;
    const kn_multivariate_normal_options *options =
        KN_MULTIVARIATE_NORMAL(.dtype = dtype, .cholesky = by_cholesky, .tolerance = tolerance,
                               .is_valid = tells ? &results[1] : NULL);
    WITHOUT_GIL(results[0] = kn_multivariate_normal(NULL, o.items[0], o.items[1], extents.count,
                                                    extents.values, key, options));
    return arrays_from(LENGTH(results), results);
}

static PyObject *dirichlet(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *alpha;
    integers extents;
    kn_dtype dtype;
    kn_key key;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO&O&O&", &alpha, to_integers, &extents, to_dtype, &dtype, to_key,
                          &key) ||
        !TAKE_OPERANDS(&o, alpha))
        return NULL;
    RETURN_ARRAY(kn_dirichlet(NULL, o.items[0], dtype, extents.count, extents.values, key));
}

static PyObject *shared_out(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int replaces;
    PyObject *first, *second;
    integers extents;
    kn_key key;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "pOOO&O&", &replaces, &first, &second, to_integers, &extents, to_key,
                          &key) ||
        !TAKE_OPERANDS(&o, first, second))
        return NULL;
    RETURN_ARRAY((replaces ? kn_multinomial : kn_multivariate_hypergeometric)(
        NULL, o.items[0], o.items[1], extents.count, extents.values, key));
}

static PyObject *permuted(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    long long axis;
    kn_key key;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OLO&", &x, &axis, to_key, &key) || !TAKE_OPERANDS(&o, x)) return NULL;
    RETURN_ARRAY(kn_permuted(NULL, o.items[0], axis, key));
}

static PyObject *permutation(PyObject *Py_UNUSED(module), PyObject *arguments) {
    long long n;
    kn_device *device = NULL;
    kn_key key;
    if (!PyArg_ParseTuple(arguments, "LO&O&", &n, to_device, &device, to_key, &key)) return NULL;
    RETURN_ARRAY(kn_permutation(NULL, device, n, key));
}

static PyObject *choice(PyObject *Py_UNUSED(module), PyObject *arguments) {
    long long n, count;
    PyObject *weights;
    kn_device *device = NULL;
    kn_key key;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "LLOO&O&", &n, &count, &weights, to_device_if_any, &device, to_key,
                          &key) ||
        !TAKE_OPERANDS(&o, unless_none(weights)) || !default_unless_placed(&o, &device))
        return NULL;
    RETURN_ARRAY(kn_choice(NULL, device, n, count, o.items[0], key));
}

static PyObject *sobol(PyObject *Py_UNUSED(module), PyObject *arguments) {
    long long count, dimensions;
    int normal, scrambled;
    kn_dtype dtype;
    kn_device *device = NULL;
    kn_key key;
    if (!PyArg_ParseTuple(arguments, "LLppO&O&O&", &count, &dimensions, &normal, &scrambled, to_dtype, &dtype,
                          to_device, &device, to_key, &key))
        return NULL;
    const kn_sobol_options *options = KN_SOBOL(.normal = normal, .unscrambled = !scrambled);
    RETURN_ARRAY(kn_sobol(NULL, device, dtype, count, dimensions, key, options));
}

PyMethodDef random_functions[] = {{"derive_key", derive_key, METH_VARARGS, NULL},
                                  {"generator_new", generator_new, METH_O, NULL},
                                  {"generator_restore", generator_restore, METH_O, NULL},
                                  {"generator_save", generator_save, METH_O, NULL},
                                  {"generator_next", generator_next, METH_O, NULL},
                                  {"draw", draw, METH_VARARGS, NULL},
                                  {"multivariate_normal", multivariate_normal, METH_VARARGS, NULL},
                                  {"dirichlet", dirichlet, METH_VARARGS, NULL},
                                  {"shared_out", shared_out, METH_VARARGS, NULL},
                                  {"permuted", permuted, METH_VARARGS, NULL},
                                  {"permutation", permutation, METH_VARARGS, NULL},
                                  {"choice", choice, METH_VARARGS, NULL},
                                  {"sobol", sobol, METH_VARARGS, NULL},
                                  {0}};
