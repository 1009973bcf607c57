/* The transforms: checking the arguments, fitting the input, and handing the axes to a device in groups. */
#include "fft/transform.h"

#include "base/util.h"

#include <inttypes.h>
#include <kiln/fft.h>
#include <math.h>

static node *zeros(call *c, const node *like, kn_dtype dtype, const shape *s) {
    return call_check(c, shape_check(s)) ? filled(c, like->device, dtype, s, weak_int(c, 0)) : NULL;
}

static node *cut_or_padded(call *c, node *x, int axis, int64_t length) {
    if (!x || length <= x->shape.extents[axis]) return sliced(c, x, axis, 0, length, 1);
    shape rest = x->shape;
    rest.extents[axis] = length - rest.extents[axis];
    node *padding = zeros(c, x, x->dtype, &rest);
    return padding ? concatenated(c, 2, (node *[]){x, padding}, axis) : NULL;
}

static fft_kind kind_along(const transform *t, int i) {
    return i == t->count - 1 ? t->kind : fft_complex_kind(t->kind);
}

/* The same transform without its axes of length 1, and in the order that transform.h asks for. */
static transform essential(const transform *t, int ndim) {
    transform rest = {.kind = fft_complex_kind(t->kind), .scale = t->scale};
    const int real = fft_is_real(t->kind) ? t->count - 1 : -1;
    for (int axis = 0; axis <= ndim; axis++) {
        for (int i = 0; i < t->count; i++) {
            if (t->lengths[i] == 1 || axis != (i == real ? ndim : t->axes[i])) continue;
            rest.axes[rest.count] = t->axes[i], rest.lengths[rest.count++] = t->lengths[i];
            if (i == real) rest.kind = t->kind;
        }
    }
    return rest;
}

/* Groups are counted from the last axis, since the real one must be taken from real numbers or to them. */
static node *transformed_in_groups(call *c, node *x, const transform *t) {
    kn_device *home = x->device;
    const bool on_cuda = home->backend->language == LANGUAGE_CUDA;
    const int most = on_cuda ? FFT_CUDA_AXES : FFT_HOST_AXES, groups = (int)divide_up(t->count, most);
    if (!on_cuda) x = fallen_back(c, x);
    for (int done = 0; x && done < groups; done++) {
        const int end = t->count - most * (t->kind == FFT_TO_REAL ? groups - 1 - done : done);
        transform group = {.kind = kind_along(t, end - 1), .scale = done == groups - 1 ? t->scale : 1};
        for (int i = (int)max_i64(end - most, 0); i < end; i++)
            group.axes[group.count] = t->axes[i], group.lengths[group.count++] = t->lengths[i];
        x = (on_cuda ? transformed_on_cuda : transformed_on_host)(c, x, &group);
    }
    return moved(c, x, home);
}

/* An operation's attributes count the axes from the last. */
static transform with_axes_shifted(transform t, int by) {
    for (int i = 0; i < t.count; i++) t.axes[i] += by;
    return t;
}

static transform transform_of(const application *a) {
    return with_axes_shifted(*(const transform *)a->attributes, a->operands[0]->shape.ndim);
}

static shape shape_after(const node *x, const transform *t) {
    shape s = x->shape;
    for (int i = 0; i < t->count; i++)
        s.extents[t->axes[i]] = fft_output_length(kind_along(t, i), t->lengths[i]);
    return s;
}

static void build(call *c, const application *a, node **results) {
    const transform t = transform_of(a);
    *results = transformed_in_groups(c, a->operands[0], &t);
}

/* A fallback to the host is counted, so it is made only once. */
static void sketch(call *c, const application *a, node **results) {
    const transform t = transform_of(a);
    node *x = a->operands[0];
    const shape s = shape_after(x, &t);
    *results = x->device->backend->language == LANGUAGE_OPENCL
                   ? call_hold(c, node_blank(x->device, fft_output_type(t.kind, x->dtype), &s))
                   : transformed_in_groups(c, x, &t);
}

/* Half of a spectrum, with a factor for the terms that stand for their mirror images too. */
static node *weighted(call *c, node *half, const transform *t, double factor) {
    if (!half) return NULL;
    const int axis = t->axes[t->count - 1];
    shape line = half->shape;
    for (int d = 0; d < line.ndim; d++) line.extents[d] = d == axis ? line.extents[d] : 1;
    node *k = positions_along(c, half->device, &line, axis);
    node *has_image =
        binary(c, OP_logical_and, k,
               binary(c, OP_less, binary(c, OP_add, k, k), weak_int(c, t->lengths[t->count - 1])));
    return choose(c, has_image, binary(c, OP_multiply, half, weak_float(c, factor)), half);
}

static node *whole_transform(call *c, node *x, transform t);

/* The matrix of a complex transform is symmetric. */
static void backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands) {
    (void)is_wanted;
    transform t = transform_of(a);
    if (fft_is_real(t.kind)) t.kind = t.kind == FFT_TO_REAL ? FFT_FROM_REAL : FFT_TO_REAL;
    node *x = t.kind == FFT_TO_REAL ? weighted(c, unary(c, OP_conj, *cotangents), &t, 0.5) : *cotangents;
    x = whole_transform(c, x, t);
    *of_operands = t.kind == FFT_FROM_REAL ? weighted(c, unary(c, OP_conj, x), &t, 2) : x;
}

static node *whole_transform(call *c, node *x, transform t) {
    static const operation fft = {"fft", build, sketch, forward_of_linear, backward, .batch = batch_as_stack};
    if (!x || !t.count) return detached(c, x);
    t = with_axes_shifted(t, -x->shape.ndim);
    return performed(c, &fft, &t, sizeof t, 1, &x);
}

static node *transformed(call *c, node *x, const transform *t) {
    const kn_dtype part =
        dtype_is_exact(x->dtype) || dtype_part(x->dtype) == KN_FLOAT64 ? KN_FLOAT64 : KN_FLOAT32;
    const shape result = shape_after(x, t);
    if (!call_check(c, shape_check(&result))) return NULL;
    if (!x->size) return zeros(c, x, fft_output_type(t->kind, part), &result);
    const transform rest = essential(t, x->shape.ndim);
    x = converted(c, x, rest.kind == FFT_FROM_REAL ? part : fft_output_type(FFT_FORWARD, part));
    for (int i = 0; i < t->count; i++)
        x = cut_or_padded(c, x, t->axes[i], fft_input_length(kind_along(t, i), t->lengths[i]));
    x = whole_transform(c, x, rest);
    return t->kind == FFT_TO_REAL && rest.kind != FFT_TO_REAL ? unary(c, OP_real, x) : x;
}

/* A Hermitian transform is the conjugate of the real one that runs the other way. */
typedef struct variant {
    const char *name;
    fft_kind kind;
    bool is_hermitian;
} variant;

static node *checked(call *c, variant v, node *x, int count, const int64_t *axes, const kn_fftn_options *o) {
    uint32_t named = 0;
    if (!x || !call_axes(c, count, axes, x->shape.ndim, &named)) return NULL;
    transform t = {.kind = v.kind, .count = __builtin_popcount(named)};
    if ((unsigned)o->norm > KN_FFT_FORWARD)
        return REFUSE(c, KN_ERROR_VALUE, "there is no norm %d", (int)o->norm);
    if (t.kind == FFT_FROM_REAL && dtype_is_complex(x->dtype))
        return REFUSE(c, KN_ERROR_TYPE, "the input must be real, not %s", kn_dtype_name(x->dtype));
    if (fft_is_real(t.kind) && !t.count) return REFUSE(c, KN_ERROR_VALUE, "a real transform needs an axis");
    double points = 1;
    for (int i = 0; i < t.count && call_axis(c, axes ? axes[i] : i, x->shape.ndim, &t.axes[i]); i++) {
        const int64_t extent = x->shape.extents[t.axes[i]];
        t.lengths[i] = o->s && o->s[i] != -1              ? o->s[i]
                       : kind_along(&t, i) == FFT_TO_REAL ? 2 * (extent - 1)
                                                          : extent;
        if (t.lengths[i] < 1)
            return REFUSE(c, KN_ERROR_VALUE,
                          "axis %d of shape %s cannot be transformed with %" PRId64 " points", t.axes[i],
                          SHAPE_TEXT(&x->shape), t.lengths[i]);
        points *= (double)t.lengths[i];
    }
    const bool is_inverse = (fft_complex_kind(t.kind) == FFT_BACKWARD) != v.is_hermitian;
    t.scale = o->norm == KN_FFT_ORTHO                      ? 1 / sqrt(points)
              : is_inverse == (o->norm == KN_FFT_BACKWARD) ? 1 / points
                                                           : 1;
    if (v.is_hermitian && dtype_is_complex(x->dtype)) x = unary(c, OP_conj, x);
    x = x ? transformed(c, x, &t) : NULL;
    return v.is_hermitian && t.kind == FFT_FROM_REAL ? unary(c, OP_conj, x) : x;
}

static kn_array *along_axis(kn_scope *scope, variant v, kn_array *x, int64_t axis,
                            const kn_fft_options *options) {
    BEGIN_CALL(scope, v.name);
    kn_fft_options o = {0};
    if (call_options(c, options, &o, sizeof o) && o.n < 0)
        call_record_failure(c, KN_ERROR_VALUE, "there cannot be %" PRId64 " points", o.n);
    return call_result(
        c, checked(c, v, call_array(c, x), 1, &axis, KN_FFTN(.s = o.n ? &o.n : NULL, .norm = o.norm)));
}

static kn_array *along_axes(kn_scope *scope, variant v, kn_array *x, int count, const int64_t *axes,
                            const kn_fftn_options *options) {
    BEGIN_CALL(scope, v.name);
    kn_fftn_options o = {0};
    call_options(c, options, &o, sizeof o);
    return call_result(c, checked(c, v, call_array(c, x), count, axes, &o));
}

kn_array *kn_fft(kn_scope *scope, kn_array *x, int64_t axis, const kn_fft_options *options) {
    return along_axis(scope, (variant){"fft", FFT_FORWARD, false}, x, axis, options);
}

kn_array *kn_ifft(kn_scope *scope, kn_array *x, int64_t axis, const kn_fft_options *options) {
    return along_axis(scope, (variant){"ifft", FFT_BACKWARD, false}, x, axis, options);
}

kn_array *kn_rfft(kn_scope *scope, kn_array *x, int64_t axis, const kn_fft_options *options) {
    return along_axis(scope, (variant){"rfft", FFT_FROM_REAL, false}, x, axis, options);
}

kn_array *kn_irfft(kn_scope *scope, kn_array *x, int64_t axis, const kn_fft_options *options) {
    return along_axis(scope, (variant){"irfft", FFT_TO_REAL, false}, x, axis, options);
}

kn_array *kn_hfft(kn_scope *scope, kn_array *x, int64_t axis, const kn_fft_options *options) {
    return along_axis(scope, (variant){"hfft", FFT_TO_REAL, true}, x, axis, options);
}

kn_array *kn_ihfft(kn_scope *scope, kn_array *x, int64_t axis, const kn_fft_options *options) {
    return along_axis(scope, (variant){"ihfft", FFT_FROM_REAL, true}, x, axis, options);
}

kn_array *kn_fftn(kn_scope *scope, kn_array *x, int count, const int64_t *axes,
                  const kn_fftn_options *options) {
    return along_axes(scope, (variant){"fftn", FFT_FORWARD, false}, x, count, axes, options);
}

kn_array *kn_ifftn(kn_scope *scope, kn_array *x, int count, const int64_t *axes,
                   const kn_fftn_options *options) {
    return along_axes(scope, (variant){"ifftn", FFT_BACKWARD, false}, x, count, axes, options);
}

kn_array *kn_rfftn(kn_scope *scope, kn_array *x, int count, const int64_t *axes,
                   const kn_fftn_options *options) {
    return along_axes(scope, (variant){"rfftn", FFT_FROM_REAL, false}, x, count, axes, options);
}

kn_array *kn_irfftn(kn_scope *scope, kn_array *x, int count, const int64_t *axes,
                    const kn_fftn_options *options) {
    return along_axes(scope, (variant){"irfftn", FFT_TO_REAL, false}, x, count, axes, options);
}
