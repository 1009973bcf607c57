/* The layers of neural networks, with PyTorch's axes and meanings. All are lazy, have derivatives, and work
 * under kn_vmap. Operands are real. The result has the float type that they promote to, and floats of 8 and
 * 16 bits are summed in float32. */
#ifndef KILN_NN_H
#define KILN_NN_H

#include <kiln/base.h>

typedef struct kn_attention_options {
    size_t size KN_ZERO;
    bool causal KN_ZERO;         /* a query sees no key after its own position */
    const double *scale KN_ZERO; /* of the scores; by default 1 / sqrt(width) */
    kn_array *mask KN_ZERO;      /* bools that broadcast to (..., heads, queries, keys); true may be seen */
    kn_array *bias KN_ZERO;      /* broadcasts likewise, and is added to the scaled scores; -inf hides */
    int64_t window KN_ZERO;      /* unless 0, a query sees only keys fewer than so many positions away */
    /* Integers that broadcast to the axes before the heads: how many keys each sequence has. What k and v
     * hold past that does not matter. */
    kn_array *lengths KN_ZERO;
    /* For a paged cache: integers of shape (..., pages of a sequence) that list each sequence's pages in
     * order. k and v then have the shape (pages, heads, tokens of a page, width). An entry past a sequence's
     * length is not looked at, and any other that is out of range fails the read. */
    kn_array *pages KN_ZERO;
} kn_attention_options;
#define KN_ATTENTION(...) KN_OPTIONS(kn_attention_options, __VA_ARGS__)

/* softmax(scale * q @ k.mT + bias) @ v, for shapes (..., heads, tokens, width). k and v may have fewer heads,
 * each of which serves a run of q's. A query that sees no key gives zeros.
 *
 * The queries stand at the last positions of their sequence, as new tokens do in a cache. If its length is
 * less than their number, they are padded as the keys are, and stand at the first. */
KN_API kn_array *kn_attention(kn_scope *scope, kn_array *q, kn_array *k, kn_array *v,
                              const kn_attention_options *options);

/* Options along the spatial axes, once for all or for each: KN_CONV(KN_STRIDE(2), KN_PADDING(1, 0)). */
#define KN_STRIDE(...) \
    .stride_count = KN_COUNT(int64_t, __VA_ARGS__), .stride = KN_ITEMS(int64_t, __VA_ARGS__)
#define KN_PADDING(...) \
    .padding_count = KN_COUNT(int64_t, __VA_ARGS__), .padding = KN_ITEMS(int64_t, __VA_ARGS__)
#define KN_DILATION(...) \
    .dilation_count = KN_COUNT(int64_t, __VA_ARGS__), .dilation = KN_ITEMS(int64_t, __VA_ARGS__)

typedef struct kn_conv_options {
    size_t size KN_ZERO;
    int stride_count KN_ZERO;
    const int64_t *stride KN_ZERO; /* by default 1 */
    int padding_count KN_ZERO;
    const int64_t *padding KN_ZERO; /* zeros on both sides */
    int dilation_count KN_ZERO;
    const int64_t *dilation KN_ZERO; /* by default 1 */
    int64_t groups KN_ZERO;          /* by default 1 */
    bool same KN_ZERO;               /* kn_conv pads so as to keep the extents; an odd zero goes last */
    int output_padding_count KN_ZERO;
    const int64_t *output_padding KN_ZERO; /* kn_conv_transpose adds so much to each extent */
} kn_conv_options;
#define KN_CONV(...) KN_OPTIONS(kn_conv_options, __VA_ARGS__)

/* Correlates x, of shape (batch, inputs, extents...), with w, of shape (outputs, inputs / groups, taps...),
 * in 1 to 3 dimensions. x may lack the batch. `bias` is NULL, or has a value for each output. */
KN_API kn_array *kn_conv(kn_scope *scope, kn_array *x, kn_array *w, kn_array *bias,
                         const kn_conv_options *options);
/* The transpose of that in x. Here w has the shape (inputs, outputs / groups, taps...). */
KN_API kn_array *kn_conv_transpose(kn_scope *scope, kn_array *x, kn_array *w, kn_array *bias,
                                   const kn_conv_options *options);

typedef struct kn_pool_options {
    size_t size KN_ZERO;
    int stride_count KN_ZERO;
    const int64_t *stride KN_ZERO; /* by default the window */
    int padding_count KN_ZERO;
    const int64_t *padding KN_ZERO; /* on both sides, and at most half the window */
    int dilation_count KN_ZERO;
    const int64_t *dilation KN_ZERO; /* for kn_max_pool */
    bool ceil_mode KN_ZERO;          /* keep a last window that reaches past the end */
    bool exclude_padding KN_ZERO;    /* kn_avg_pool does not count the padding */
} kn_pool_options;
#define KN_POOL(...) KN_OPTIONS(kn_pool_options, __VA_ARGS__)

/* The greatest element of each window over the last `count` axes, or NaN if there is one. Integers keep their
 * type. The derivative is that of the first among equals. */
KN_API kn_array *kn_max_pool(kn_scope *scope, kn_array *x, int count, const int64_t *window,
                             const kn_pool_options *options);
/* The mean of each such window. */
KN_API kn_array *kn_avg_pool(kn_scope *scope, kn_array *x, int count, const int64_t *window,
                             const kn_pool_options *options);

typedef enum kn_resize_mode {
    KN_RESIZE_NEAREST = 0,       /* the pixel under a new pixel's start */
    KN_RESIZE_NEAREST_EXACT = 1, /* the one under its centre. These two keep any type */
    KN_RESIZE_LINEAR = 2,
    KN_RESIZE_CUBIC = 3,
    KN_RESIZE_AREA = 4 /* the mean of those that it touches, which is adaptive average pooling */
} kn_resize_mode;

typedef struct kn_resize_options {
    size_t size KN_ZERO;
    kn_resize_mode mode KN_ZERO;
    /* The linear and cubic modes take one of these. */
    bool align_corners KN_ZERO; /* the centres of the end pixels stay in place, and not their outer edges */
    bool antialias KN_ZERO;     /* the filter widens as the image shrinks, as Pillow's does */
} kn_resize_options;
#define KN_RESIZE(...) KN_OPTIONS(kn_resize_options, __VA_ARGS__)

/* Resamples the last `count` axes to these extents, as PyTorch's interpolate does. */
KN_API kn_array *kn_resize(kn_scope *scope, kn_array *x, int count, const int64_t *extents,
                           const kn_resize_options *options);

typedef struct kn_norm_options {
    size_t size KN_ZERO;
    /* Added to the mean square. By default 1e-5 in kn_layer_norm, and in kn_rms_norm the epsilon of the type
     * that is summed in. */
    const double *eps KN_ZERO;
    int ndim KN_ZERO;             /* how many last axes are normalised; by default the weight's, or else 1 */
    const int64_t *shape KN_ZERO; /* and their extents */
} kn_norm_options;
#define KN_NORM(...) KN_OPTIONS(kn_norm_options, __VA_ARGS__)

/* (x - mean) / sqrt(variance + eps) * weight + bias. Either of the last two may be NULL. */
KN_API kn_array *kn_layer_norm(kn_scope *scope, kn_array *x, kn_array *weight, kn_array *bias,
                               const kn_norm_options *options);
/* x / sqrt(mean(x * x) + eps) * weight, which may be NULL. */
KN_API kn_array *kn_rms_norm(kn_scope *scope, kn_array *x, kn_array *weight, const kn_norm_options *options);

/* x * ndtr(x), or its approximation by tanh, which GPT-2 has. */
KN_API kn_array *kn_gelu(kn_scope *scope, kn_array *x, bool approximate);
/* x * expit(x). */
KN_API kn_array *kn_silu(kn_scope *scope, kn_array *x);

typedef struct kn_rope_options {
    size_t size KN_ZERO;
    double base KN_ZERO;           /* pair i of n has the frequency base ** (-i / n); by default 10000 */
    bool interleaved KN_ZERO;      /* pairs are neighbours, as in GGUF's Llama, and not half a row apart */
    kn_array *frequencies KN_ZERO; /* one for each pair, in place of the base's */
} kn_rope_options;
#define KN_ROPE(...) KN_OPTIONS(kn_rope_options, __VA_ARGS__)

/* The rotary embedding: turns each pair along the last axis by its position times its frequency. The
 * positions broadcast to x's other axes; NULL counts from 0 along the last of those. */
KN_API kn_array *kn_rope(kn_scope *scope, kn_array *x, kn_array *positions, const kn_rope_options *options);

typedef enum kn_loss_reduction { KN_LOSS_MEAN = 0, KN_LOSS_SUM = 1, KN_LOSS_EACH = 2 } kn_loss_reduction;

typedef struct kn_cross_entropy_options {
    size_t size KN_ZERO;
    kn_array *weight KN_ZERO;            /* for each class */
    const int64_t *ignore_index KN_ZERO; /* a target that counts for nothing; by default -100 */
    kn_loss_reduction reduction KN_ZERO;
    double label_smoothing KN_ZERO; /* this share of the target is spread over all classes */
} kn_cross_entropy_options;
#define KN_CROSS_ENTROPY(...) KN_OPTIONS(kn_cross_entropy_options, __VA_ARGS__)

/* -log(softmax(logits)) at the target, for logits of shape (classes) or (batch, classes, ...). The target is
 * integers without the axis of classes, or probabilities with it. A class out of range fails the read, with
 * KN_ERROR_VALUE. */
KN_API kn_array *kn_cross_entropy(kn_scope *scope, kn_array *logits, kn_array *target,
                                  const kn_cross_entropy_options *options);

#endif
