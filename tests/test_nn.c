/* The layers of neural networks, from C and formulas. tests/python/test_nn.py has more shapes and options. */
#include "support.h"

typedef struct layer {
    int64_t groups, inputs, outputs, taps, stride, padding, dilation;
} layer;

enum { BATCH = 2, HEIGHT = 9, WIDTH = 11 };

/* Every term of sum(conv(x, w) * t) adds to the output, and to the gradients in x and w. */
static void check_convolution(layer l) {
    describe_case("%d to %d channels", (int)l.inputs, (int)l.outputs);
    kn_array *x = random_array(KN_FLOAT32, KN_INTS(BATCH, l.groups * l.inputs, HEIGHT, WIDTH), -1, 1);
    kn_array *w = random_array(KN_FLOAT32, KN_INTS(l.groups * l.outputs, l.inputs, l.taps, l.taps), -1, 1);
    kn_array *y = kn_conv(
        s, x, w, NULL,
        KN_CONV(KN_STRIDE(l.stride), KN_PADDING(l.padding), KN_DILATION(l.dilation), .groups = l.groups));
    assert_ok(kn_array_status(y));
    const int64_t *shape = kn_array_shape(y), patch = l.inputs * l.taps * l.taps;
    kn_array *t = random_array(KN_FLOAT32, 4, shape, -1, 1);
    const double *xs = doubles_of(x), *ws = doubles_of(w), *ts = doubles_of(t);
    double *ys = scratch((size_t)kn_array_size(y) * sizeof *ys),
           *dx = scratch((size_t)kn_array_size(x) * sizeof *dx),
           *dw = scratch((size_t)kn_array_size(w) * sizeof *dw);
    for (int64_t i = 0; i < kn_array_size(y); i++)
        for (int64_t j = 0; j < patch; j++) {
            const int64_t plane = i / (shape[2] * shape[3]), in_w = plane % shape[1] * patch + j;
            const int64_t row = i / shape[3] % shape[2] * l.stride + j / l.taps % l.taps * l.dilation -
                                l.padding,
                          column = i % shape[3] * l.stride + j % l.taps * l.dilation - l.padding;
            if (row < 0 || row >= HEIGHT || column < 0 || column >= WIDTH) continue;
            const int64_t in_x =
                ((plane / l.outputs * l.inputs + j / (l.taps * l.taps)) * HEIGHT + row) * WIDTH + column;
            ys[i] += xs[in_x] * ws[in_w], dx[in_x] += ts[i] * ws[in_w], dw[in_w] += ts[i] * xs[in_x];
        }
    kn_array *gradients[2], *options = VECTOR(KN_INT64, (double)l.stride, (double)l.padding,
                                              (double)l.dilation, (double)l.groups);
    KN_FORMULA_GRAD(s, gradients, "x, w",
                    "o = options; sum(conv(x, w, stride=o[0], padding=o[1], dilation=o[2], groups=o[3]) * t)",
                    x, w, t, options);
    assert_doubles(y, 1e-5, kn_array_size(y), ys);
    assert_doubles(gradients[0], 1e-5, kn_array_size(x), dx);
    assert_doubles(gradients[1], 1e-5, kn_array_size(w), dw);
}

/* PoCL is slow to compile, so it gets fewer cases. */
TEST(convolutions_and_their_gradients_are_their_sums) {
    check_convolution((layer){3, 1, 1, 2, 1, 1, 2});
    check_convolution((layer){2, 3, 5, 3, 2, 1, 1});
    if (!runs_on("opencl")) check_convolution((layer){1, 1, 5, 8, 1, 0, 1});
}

/* The layer equals its plain spelling in float64, and so does its gradient. */
static void check_spelling(const char *named, const char *plain) {
    describe_case("%s", named);
    kn_array *x = random_array(KN_FLOAT32, KN_INTS(1, 3, 5, 6), -2, 2), *found = NULL, *expected = NULL;
    kn_array *y = KN_FORMULA(s, named, x);
    KN_FORMULA_GRAD(s, &found, "x", scratch_text("sum(sin(%s))", named), x);
    kn_device *cpu = NULL;
    assert_ok(kn_device_open("cpu", &cpu));
    x = kn_astype(s, kn_to_device(s, x, cpu), KN_FLOAT64);
    kn_array *z = KN_FORMULA(s, plain, x);
    KN_FORMULA_GRAD(s, &expected, "x", scratch_text("sum(sin(%s))", plain), x);
    assert_ok(kn_eval(KN_ARRAYS(y, found)));
    assert_doubles(y, 1e-5, kn_array_size(z), doubles_of(z));
    assert_doubles(found, 2e-5, kn_array_size(x), doubles_of(expected));
}

TEST(layers_are_their_plain_spellings) {
    check_spelling(
        "attention(x, x[:, :1], x[:, 1:2], causal=True, scale=0.5, window=2, lengths=[5])",
        "softmax(where(tril(triu(ones((5, 5)), k=-1)), x @ x[0, 0].T / 2, -inf), axis=-1) @ x[0, 1]");
    if (!runs_on("opencl"))
        check_spelling("attention(x, x, x, mask=arange(5)[:, None] > 1, bias=x[..., :5])",
                       "softmax(x @ x.mT / sqrt(6) + x[..., :5], axis=-1) @ x * (arange(5)[:, None] > 1)");
    check_spelling("max_pool(x, (2, 3))", "max(reshape(x[:, :, :4], (1, 3, 2, 2, 2, 3)), axis=(3, 5))");
    check_spelling("avg_pool(x, 3, 1)", "mean(sliding_window_view(x, (3, 3), axis=(2, 3)), axis=(4, 5))");
    if (!runs_on("opencl"))
        check_spelling("resize(x, (10, 3), mode='area')",
                       "repeat(x[..., ::2] + x[..., 1::2], 2, axis=2) / 2");
    check_spelling("resize(x, (3, 6), mode='bilinear', align_corners=True)", "x[:, :, ::2]");
    check_spelling("conv_transpose(x, x[0, :, None, :1, :2], stride=(1, 2), groups=3)",
                   "reshape(x[..., None] * x[0, :, None, :1, :2], (1, 3, 5, 12))");
    check_spelling(
        "layer_norm(x, 6, x[0, 0, 0], 1)",
        "(x - mean(x, axis=3, keepdims=True)) / sqrt(var(x, axis=3, keepdims=True) + 1e-5) * x[0, 0, 0] + 1");
    check_spelling("rms_norm(x, (5, 6), eps=1) + gelu(x) + silu(x)",
                   "x * (1 / sqrt(mean(x * x, axis=(2, 3), keepdims=True) + 1) + ndtr(x) + expit(x))");
    check_spelling("rope(x, 2, base=1)", "x * cos(2) + concat((-x[..., 3:], x[..., :3]), axis=3) * sin(2)");
    check_spelling("cross_entropy(x[0, 0], [0, 1, 2, 3, -100])",
                   "mean(logsumexp(x[0, 0, :4], axis=1) - sum(x[0, 0, :4] * eye(4, 6), axis=1))");
}

TEST(mistakes_and_failed_operands_reach_the_result) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(2, 2, 4)), *bad = kn_reshape(s, x, KN_INTS(5));
    kn_array *const failures[] = {kn_attention(s, x, bad, x, NULL),
                                  kn_attention(s, x, x, x, KN_ATTENTION(.lengths = bad)),
                                  kn_conv(s, x, x, bad, NULL),
                                  kn_conv_transpose(s, bad, x, NULL, NULL),
                                  kn_max_pool(s, bad, KN_INTS(2), NULL),
                                  kn_resize(s, bad, KN_INTS(2), NULL),
                                  kn_layer_norm(s, x, bad, NULL, NULL),
                                  kn_gelu(s, bad, true),
                                  kn_rope(s, x, bad, NULL),
                                  kn_rope(s, x, NULL, KN_ROPE(.frequencies = bad)),
                                  kn_cross_entropy(s, x, x, KN_CROSS_ENTROPY(.weight = bad))};
    for (int i = 0; i < COUNT_OF(failures); i++) assert_fails(failures[i], KN_ERROR_VALUE, "reshape");
    assert_fails(kn_conv(s, x, x, NULL, KN_CONV(.stride_count = 1)), KN_ERROR_VALUE, "stride has 0 values");
    assert_fails(kn_conv(s, x, x, NULL, KN_CONV(.groups = -1)), KN_ERROR_VALUE, "groups=-1");
    assert_fails(kn_conv(s, x, x, x, NULL), KN_ERROR_VALUE, "the shape of bias");
    assert_fails(kn_conv_transpose(s, x, x, NULL, KN_CONV(.same = true)), KN_ERROR_VALUE,
                 "does not take 'same'");
    assert_fails(kn_max_pool(s, x, 1, NULL, NULL), KN_ERROR_VALUE, "has 0 values");
    assert_fails(kn_avg_pool(s, x, KN_INTS(2), KN_POOL(KN_DILATION(2))), KN_ERROR_VALUE, "dilation");
    assert_fails(kn_resize(s, x, KN_INTS(2), KN_RESIZE(.mode = (kn_resize_mode)9)), KN_ERROR_VALUE,
                 "9 is not a mode");
    assert_fails(kn_rms_norm(s, x, NULL, KN_NORM(.ndim = 2)), KN_ERROR_VALUE, "rms_norm");
    assert_fails(kn_rms_norm(s, kn_float(s, 1), NULL, NULL), KN_ERROR_VALUE, "does not end in an axis");
    assert_fails(kn_attention(s, x, x, x, KN_ATTENTION(.lengths = kn_int(s, 3))), KN_ERROR_VALUE,
                 "a length is negative, or more");
    assert_fails(KN_FORMULA(s, "cross_entropy(x[0], [1, 4])", x), KN_ERROR_VALUE, "neither a class");
}
