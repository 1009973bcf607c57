/* The layers of neural networks. */
#include "array.h"

typedef struct optional_real {
    const double *given; /* NULL for None */
    double room;
} optional_real;

static int to_optional_real(PyObject *object, optional_real *real) {
    real->given = object == Py_None ? NULL : &real->room;
    return !real->given || to_real(object, &real->room);
}

static PyObject *attention(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *q, *k, *v, *mask, *bias, *lengths, *pages;
    int causal;
    optional_real scale;
    long long window;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOOOOOOpO&L", &q, &k, &v, &mask, &bias, &lengths, &pages, &causal,
                          to_optional_real, &scale, &window) ||
        !TAKE_OPERANDS(&o, q, k, v, unless_none(mask), unless_none(bias), unless_none(lengths),
                       unless_none(pages)))
        return NULL;
    RETURN_ARRAY(kn_attention(NULL, o.items[0], o.items[1], o.items[2],
                              KN_ATTENTION(.causal = causal, .scale = scale.given, .mask = o.items[3],
                                           .bias = o.items[4], .window = window, .lengths = o.items[5],
                                           .pages = o.items[6])));
}

static PyObject *conv(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *w, *bias;
    int transposes, same;
    integers stride, padding, dilation, added;
    long long groups;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "pOOOO&O&O&O&Lp", &transposes, &x, &w, &bias, to_integers, &stride,
                          to_integers, &padding, to_integers, &dilation, to_integers, &added, &groups,
                          &same) ||
        !TAKE_OPERANDS(&o, x, w, unless_none(bias)))
        return NULL;
    const kn_conv_options *options =
        KN_CONV(.stride_count = stride.count, .stride = stride.values, .padding_count = padding.count,
                .padding = padding.values, .dilation_count = dilation.count, .dilation = dilation.values,
                .groups = groups, .same = same, .output_padding_count = added.count,
                .output_padding = added.values);
    RETURN_ARRAY(
        (transposes ? kn_conv_transpose : kn_conv)(NULL, o.items[0], o.items[1], o.items[2], options));
}

static PyObject *pool(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    int averages, ceil_mode, exclude_padding;
    integers window, stride, padding, dilation;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "pOO&O&O&O&pp", &averages, &x, to_shape, &window, to_integers, &stride,
                          to_integers, &padding, to_integers, &dilation, &ceil_mode, &exclude_padding) ||
        !TAKE_OPERANDS(&o, x))
        return NULL;
    const kn_pool_options *options =
        KN_POOL(.stride_count = stride.count, .stride = stride.values, .padding_count = padding.count,
                .padding = padding.values, .dilation_count = dilation.count, .dilation = dilation.values,
                .ceil_mode = ceil_mode, .exclude_padding = exclude_padding);
    RETURN_ARRAY(
        (averages ? kn_avg_pool : kn_max_pool)(NULL, o.items[0], window.count, window.values, options));
}

static PyObject *resize(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    int mode, align_corners, antialias;
    integers size;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OO&ipp", &x, to_shape, &size, &mode, &align_corners, &antialias) ||
        !TAKE_OPERANDS(&o, x))
        return NULL;
    RETURN_ARRAY(kn_resize(
        NULL, o.items[0], size.count, size.values,
        KN_RESIZE(.mode = (kn_resize_mode)mode, .align_corners = align_corners, .antialias = antialias)));
}

static PyObject *normalised(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *weight, *bias;
    int centres;
    integers shape;
    optional_real eps;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "pOO&OOO&", &centres, &x, to_integers, &shape, &weight, &bias,
                          to_optional_real, &eps) ||
        !TAKE_OPERANDS(&o, x, unless_none(weight), unless_none(bias)))
        return NULL;
    const kn_norm_options *options = KN_NORM(.eps = eps.given, .ndim = shape.count, .shape = shape.values);
    RETURN_ARRAY(centres ? kn_layer_norm(NULL, o.items[0], o.items[1], o.items[2], options)
                         : kn_rms_norm(NULL, o.items[0], o.items[1], options));
}

static PyObject *gelu(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x;
    int approximate;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "Op", &x, &approximate) || !TAKE_OPERANDS(&o, x)) return NULL;
    RETURN_ARRAY(kn_gelu(NULL, o.items[0], approximate));
}

static PyObject *silu(PyObject *Py_UNUSED(module), PyObject *x) {
    OWNED_OPERANDS o = {0};
    if (!TAKE_OPERANDS(&o, x)) return NULL;
    RETURN_ARRAY(kn_silu(NULL, o.items[0]));
}

static PyObject *rope(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x, *positions, *frequencies;
    double base;
    int interleaved;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOOO&p", &x, &positions, &frequencies, to_real, &base, &interleaved) ||
        !TAKE_OPERANDS(&o, x, unless_none(positions), unless_none(frequencies)))
        return NULL;
    RETURN_ARRAY(kn_rope(NULL, o.items[0], o.items[1],
                         KN_ROPE(.base = base, .interleaved = interleaved, .frequencies = o.items[2])));
}

static PyObject *cross_entropy(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *logits, *target, *weight;
    long long ignored;
    int reduction;
    double smoothing;
    OWNED_OPERANDS o = {0};
    if (!PyArg_ParseTuple(arguments, "OOOLiO&", &logits, &target, &weight, &ignored, &reduction, to_real,
                          &smoothing) ||
        !TAKE_OPERANDS(&o, logits, target, unless_none(weight)))
        return NULL;
    const kn_cross_entropy_options *options =
        KN_CROSS_ENTROPY(.weight = o.items[2], .ignore_index = &(int64_t){ignored},
                         .reduction = (kn_loss_reduction)reduction, .label_smoothing = smoothing);
    RETURN_ARRAY(kn_cross_entropy(NULL, o.items[0], o.items[1], options));
}

PyMethodDef nn_functions[] = {{"attention", attention, METH_VARARGS, NULL},
                              {"conv", conv, METH_VARARGS, NULL},
                              {"pool", pool, METH_VARARGS, NULL},
                              {"resize", resize, METH_VARARGS, NULL},
                              {"normalised", normalised, METH_VARARGS, NULL},
                              {"gelu", gelu, METH_VARARGS, NULL},
                              {"silu", silu, METH_O, NULL},
                              {"rope", rope, METH_VARARGS, NULL},
                              {"cross_entropy", cross_entropy, METH_VARARGS, NULL},
                              {0}};
