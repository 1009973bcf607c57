/* A formula's layers of neural networks. */
#include "formula/function.h"

static const double *optional_real(formula *f, value v, double *room) {
    if (v.kind == VALUE_NONE) return NULL;
    *room = as_real(f, v);
    return room;
}

/* For an option whose 0 would mean the default in C. */
static int64_t as_positive(formula *f, value v) {
    const int64_t count = as_integer(f, v);
    if (count < 1) value_refused(f, v, "at least 1");
    return count;
}

static value run_attention(formula *f, const value *a) {
    double scale = 0;
    return formula_result(
        f, kn_attention(
               f->scope, as_array(f, a[0]), as_array(f, a[1]), as_array(f, a[2]),
               KN_ATTENTION(.causal = as_flag(f, a[3]), .scale = optional_real(f, a[4], &scale),
                            .mask = as_optional_operand(f, a[5]), .bias = as_optional_operand(f, a[6]),
                            .window = a[7].kind == VALUE_NONE ? 0 : as_positive(f, a[7]),
                            .lengths = as_optional_operand(f, a[8]), .pages = as_optional_operand(f, a[9]))));
}

static value run_conv(formula *f, const value *a) {
    const bool transposes = f->called->variant, is_named = !transposes && a[4].kind == VALUE_STRING;
    const integers none = {0}, stride = as_integers(f, a[3]),
                   padding = is_named ? none : as_integers(f, a[4]), dilation = as_integers(f, a[5]),
                   added = transposes ? as_integers(f, a[7]) : none;
    return formula_result(
        f, (transposes ? kn_conv_transpose : kn_conv)(
               f->scope, as_array(f, a[0]), as_array(f, a[1]), as_optional_operand(f, a[2]),
               KN_CONV(.stride_count = stride.count, .stride = stride.items, .padding_count = padding.count,
                       .padding = padding.items, .dilation_count = dilation.count, .dilation = dilation.items,
                       .groups = as_positive(f, a[6]),
                       .same = is_named && as_choice(f, a[4], "'valid' or 'same'"),
                       .output_padding_count = added.count, .output_padding = added.items)));
}

/* One extent serves every axis after the batch and the channels. */
static integers spatial_extents(formula *f, const kn_array *x, value v, int64_t *room) {
    integers given = as_integers(f, v);
    if (given.count != 1 || v.kind == VALUE_TUPLE || v.kind == VALUE_LIST) return given;
    for (given.count = 0; given.count < kn_array_ndim(x) - 2; given.count++)
        room[given.count] = given.items[0];
    return (integers){given.count, room};
}

static value run_pool(formula *f, const value *a) {
    const bool averages = f->called->variant;
    kn_array *x = as_array(f, a[0]);
    int64_t room[KN_MAX_DIMS];
    const integers window = spatial_extents(f, x, a[1], room), stride = as_axes(f, a[2]),
                   padding = as_integers(f, a[3]), dilation = averages ? (integers){0} : as_integers(f, a[4]);
    return formula_result(
        f, (averages ? kn_avg_pool : kn_max_pool)(
               f->scope, x, window.count, window.items,
               KN_POOL(.stride_count = stride.count, .stride = stride.items, .padding_count = padding.count,
                       .padding = padding.items, .dilation_count = dilation.count, .dilation = dilation.items,
                       .ceil_mode = as_flag(f, a[averages ? 4 : 5]),
                       .exclude_padding = averages && !as_flag(f, a[5]))));
}

static value run_resize(formula *f, const value *a) {
    kn_array *x = as_array(f, a[0]);
    int64_t room[KN_MAX_DIMS];
    const integers size = spatial_extents(f, x, a[1], room);
    const int mode = as_choice(
        f, a[2],
        "'nearest', 'nearest-exact', 'linear', 'cubic', 'area', 'bilinear', 'bicubic' or 'trilinear'");
    const int aliased = mode - KN_RESIZE_AREA;
    return formula_result(
        f, kn_resize(f->scope, x, size.count, size.items,
                     KN_RESIZE(.mode = aliased < 1    ? (kn_resize_mode)mode
                                       : aliased == 2 ? KN_RESIZE_CUBIC
                                                      : KN_RESIZE_LINEAR,
                               .align_corners = as_flag(f, a[3]), .antialias = as_flag(f, a[4]))));
}

static value run_norm(formula *f, const value *a) {
    const bool centres = f->called->variant;
    double eps = 0;
    const integers extents = as_axes(f, a[1]);
    const kn_norm_options *options = KN_NORM(.eps = optional_real(f, a[centres ? 4 : 3], &eps),
                                             .ndim = extents.count, .shape = extents.items);
    kn_array *x = as_array(f, a[0]), *weight = as_optional_operand(f, a[2]);
    return formula_result(f, centres
                                 ? kn_layer_norm(f->scope, x, weight, as_optional_operand(f, a[3]), options)
                                 : kn_rms_norm(f->scope, x, weight, options));
}

static value run_gelu(formula *f, const value *a) {
    return formula_result(f, kn_gelu(f->scope, as_array(f, a[0]), as_choice(f, a[1], "'none' or 'tanh'")));
}

static value run_silu(formula *f, const value *a) {
    return formula_result(f, kn_silu(f->scope, as_array(f, a[0])));
}

static value run_rope(formula *f, const value *a) {
    const double base = as_real(f, a[2]);
    if (base == 0) return value_refused(f, a[2], "positive");
    return formula_result(f, kn_rope(f->scope, as_array(f, a[0]), as_optional_operand(f, a[1]),
                                     KN_ROPE(.base = base, .interleaved = as_flag(f, a[3]),
                                             .frequencies = as_optional_operand(f, a[4]))));
}

static value run_cross_entropy(formula *f, const value *a) {
    const int64_t ignored = as_integer(f, a[3]);
    const kn_loss_reduction reduction = (kn_loss_reduction)as_choice(f, a[4], "'mean', 'sum' or 'none'");
    return formula_result(
        f, kn_cross_entropy(f->scope, as_array(f, a[0]), as_operand(f, a[1]),
                            KN_CROSS_ENTROPY(.weight = as_optional_operand(f, a[2]), .ignore_index = &ignored,
                                             .reduction = reduction, .label_smoothing = as_real(f, a[5]))));
}

const function nn_functions[] = {
    {"attention",
     "q, k, v, *, causal=False, scale=None, mask=None, bias=None, window=None, lengths=None, pages=None",
     run_attention, 0},
    {"conv", "x, w, bias=None, *, stride=1, padding=0, dilation=1, groups=1", run_conv, false},
    {"conv_transpose", "x, w, bias=None, *, stride=1, padding=0, dilation=1, groups=1, output_padding=0",
     run_conv, true},
    {"max_pool", "x, kernel_size, stride=None, padding=0, dilation=1, ceil_mode=False", run_pool, false},
    {"avg_pool", "x, kernel_size, stride=None, padding=0, ceil_mode=False, count_include_pad=True", run_pool,
     true},
    {"resize", "x, size, *, mode='nearest', align_corners=False, antialias=False", run_resize, 0},
    {"layer_norm", "x, normalized_shape=None, weight=None, bias=None, eps=None", run_norm, true},
    {"rms_norm", "x, normalized_shape=None, weight=None, eps=None", run_norm, false},
    {"gelu", "x, approximate='none'", run_gelu, 0},
    {"silu", "x", run_silu, 0},
    {"rope", "x, positions=None, *, base=10000, interleaved=False, frequencies=None", run_rope, 0},
    {"cross_entropy",
     "logits, target, weight=None, *, ignore_index=-100, reduction='mean', label_smoothing=0",
     run_cross_entropy, 0},
    {0},
};
