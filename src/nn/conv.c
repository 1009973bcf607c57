/* The arguments of a convolution and of its transpose. */
#include "nn/conv.h"

#include "base/util.h"

#include <inttypes.h>
#include <kiln/nn.h>

static sliding sliding_along(call *c, const kn_conv_options *o, const node *w, int d) {
    const int dims = w->shape.ndim - 2;
    return (sliding){.taps = option_along(c, "a filter's extent", dims, w->shape.extents + 2, d, dims, 1, 1),
                     .stride = option_along(c, "stride", o->stride_count, o->stride, d, dims, 1, 1),
                     .dilation = option_along(c, "dilation", o->dilation_count, o->dilation, d, dims, 1, 1),
                     .padding = option_along(c, "padding", o->padding_count, o->padding, d, dims, 0, 0)};
}

static void count_windows(call *c, const kn_conv_options *o, sliding *s, int64_t extent) {
    if (o->same && (s->stride > 1 || s->padding))
        call_record_failure(c, KN_ERROR_VALUE, "'same' takes strides of 1, and no other padding");
    const int64_t added = o->same ? window_span(s) - 1 : 2 * s->padding;
    check_window_fits(c, s, extent + added);
    s->padding = added / 2, s->windows = (extent + added - window_span(s)) / s->stride + 1;
}

static int64_t transposed_extent(call *c, const sliding *s, int64_t output_padding) {
    if (output_padding >= max_i64(s->stride, s->dilation))
        call_record_failure(c, KN_ERROR_VALUE,
                            "an output_padding of %" PRId64 " is not less than the stride or the dilation",
                            output_padding);
    const bool is_countable = s->windows && s->windows <= SHAPE_MAX_ELEMENTS / s->stride;
    const int64_t extent = is_countable ? covered_extent(s) - 2 * s->padding + output_padding : 0;
    if (extent < 1)
        call_record_failure(c, KN_ERROR_VALUE,
                            "an extent of %" PRId64 " gives no result with a stride of %" PRId64
                            " and a padding of %" PRId64,
                            s->windows, s->stride, s->padding);
    return extent;
}

static conv_geometry geometry_of(call *c, const kn_conv_options *o, conv_role wanted, const node *x,
                                 const node *w) {
    conv_geometry g = {.dims = w->shape.ndim - 2};
    if (wanted == CONV_OUTPUT ? o->output_padding_count : o->same)
        call_record_failure(c, KN_ERROR_VALUE, "it does not take %s",
                            o->same ? "'same'" : "an output_padding");
    for (int d = 0; d < g.dims; d++) {
        sliding *s = &g.axes[d];
        *s = sliding_along(c, o, w, d);
        s->windows = g.extents[d] = x->shape.extents[2 + d];
        if (wanted == CONV_OUTPUT) count_windows(c, o, s, g.extents[d]);
        else
            g.extents[d] = transposed_extent(c, s,
                                             option_along(c, "output_padding", o->output_padding_count,
                                                          o->output_padding, d, (int)g.dims, 0, 0));
    }
    return g;
}

static node *in_groups(call *c, node *x, int axis, int64_t groups) {
    shape s = shape_with(&x->shape, axis, groups);
    s.extents[axis + 1] /= groups;
    return reshaped(c, x, &s);
}

static bool check_shapes(call *c, conv_role wanted, const node *x, const node *w, int64_t groups) {
    const int dims = w->shape.ndim - 2;
    if (dims < 1 || dims > MOST_SPATIAL_AXES || x->shape.ndim < dims + 1 || x->shape.ndim > dims + 2) {
        call_record_failure(c, KN_ERROR_VALUE,
                            "shapes %s and %s are not an input and a filter in 1 to 3 dimensions",
                            SHAPE_TEXT(&x->shape), SHAPE_TEXT(&w->shape));
        return false;
    }
    const int64_t channels = x->shape.extents[x->shape.ndim - dims - 1], *filter = w->shape.extents;
    if (groups < 1 || channels % groups || filter[0] % groups ||
        (wanted == CONV_OUTPUT ? channels / groups != filter[1] : channels != filter[0]))
        call_record_failure(c, KN_ERROR_VALUE,
                            "the channels of shape %s do not fit a filter of shape %s with groups=%" PRId64,
                            SHAPE_TEXT(&x->shape), SHAPE_TEXT(&w->shape), groups);
    return c->status == KN_OK;
}

static node *filtered(call *c, conv_role wanted, kn_array *input, kn_array *filter, kn_array *offsets,
                      const kn_conv_options *options) {
    kn_conv_options o;
    node *operands[] = {call_operand(c, input), call_operand(c, filter), optional_operand(c, offsets)};
    if (!call_options(c, options, &o, sizeof o) || !as_common_floats(c, 3, operands)) return NULL;
    node *x = operands[0], *w = operands[1], *bias = operands[2];
    const int64_t groups = o.groups ? o.groups : 1;
    if (!check_shapes(c, wanted, x, w, groups)) return NULL;
    const bool lacks_batch = x->shape.ndim < w->shape.ndim;
    x = with_unit_axes(c, x, lacks_batch);
    if (!x) return NULL;
    const conv_geometry g = geometry_of(c, &o, wanted, x, w);
    node *data = in_groups(c, x, 1, groups);
    node *y = convolved(c, &g, wanted, (node *const[]){data, in_groups(c, w, 0, groups), data});
    int channels = 0;
    y = y ? axes_merged(c, y, 3U << 1, &channels) : NULL;
    if (y && bias)
        y = ADD(y, with_trailing_axes(c, fitting(c, bias, "bias", &(shape){1, {y->shape.extents[1]}}),
                                      (int)g.dims));
    return without_unit_axes(c, y, lacks_batch);
}

kn_array *kn_conv(kn_scope *scope, kn_array *x, kn_array *w, kn_array *bias, const kn_conv_options *options) {
    BEGIN_CALL(scope, "conv");
    return call_result(c, filtered(c, CONV_OUTPUT, x, w, bias, options));
}

kn_array *kn_conv_transpose(kn_scope *scope, kn_array *x, kn_array *w, kn_array *bias,
                            const kn_conv_options *options) {
    BEGIN_CALL(scope, "conv_transpose");
    return call_result(c, filtered(c, CONV_INPUT, x, w, bias, options));
}
