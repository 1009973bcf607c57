/* Prints an image's five likeliest ImageNet classes, by ResNet-18 or ResNet-34. The image is RGB from 0 to
 * 255, of shape (height, width, 3).
 *
 *     resnet folder image.npy [logits.npy]
 */
#include "support.h"

static kn_array *load(kn_scope *s, kn_archive *file, const char *prefix, const char *layer,
                      const char *part) {
    return checked(kn_archive_load(s, NULL, file, formatted("%s%s.%s", prefix, layer, part)));
}

/* A convolution that keeps the image's size, but for its stride, and then batch normalisation. */
static kn_array *filtered(kn_scope *s, kn_archive *file, const char *prefix, const char *conv,
                          const char *norm, kn_array *x, int64_t stride) {
    kn_array *w = load(s, file, prefix, conv, "weight"), *gain = load(s, file, prefix, norm, "weight"),
             *bias = load(s, file, prefix, norm, "bias"),
             *centre = load(s, file, prefix, norm, "running_mean"),
             *spread = load(s, file, prefix, norm, "running_var"), *step = kn_int(s, stride);
    return KN_FORMULA(
        s,
        "y = conv(x, w, stride=step, padding=w.shape[-1] // 2); scale = gain / sqrt(spread + 1e-5)\n"
        "y * scale[:, None, None] + (bias - centre * scale)[:, None, None]",
        x, w, step, gain, bias, centre, spread);
}

static kn_array *relu(kn_scope *s, kn_array *x) { return kn_maximum(s, x, kn_float(s, 0)); }

static kn_array *logits_of(kn_scope *s, kn_archive *file, kn_array *x) {
    x = relu(s, filtered(s, file, "", "conv1", "bn1", x, 2));
    x = kn_max_pool(s, x, KN_INTS(3, 3), KN_POOL(KN_STRIDE(2), KN_PADDING(1)));
    for (int stage = 1; stage <= 4; stage++)
        for (int block = 0; !block || has_tensor(file, formatted("layer%d.%d.conv1.weight", stage, block));
             block++) {
            char prefix[32];
            snprintf(prefix, sizeof prefix, "layer%d.%d.", stage, block);
            const bool halves = stage > 1 && !block;
            kn_array *y = relu(s, filtered(s, file, prefix, "conv1", "bn1", x, halves ? 2 : 1));
            if (halves) x = filtered(s, file, prefix, "downsample.0", "downsample.1", x, 2);
            x = relu(s, kn_add(s, x, filtered(s, file, prefix, "conv2", "bn2", y, 1)));
        }
    kn_array *w = load(s, file, "", "fc", "weight"), *bias = load(s, file, "", "fc", "bias");
    return KN_FORMULA(s, "w @ mean(x, axis=(1, 2)) + bias", w, x, bias);
}

/* The middle square at 224 by 224, with the colours standardised as they were in training. */
static kn_array *prepared(kn_scope *s, kn_array *image) {
    const int64_t *shape = kn_array_shape(checked(image));
    if (kn_array_ndim(image) != 3 || shape[2] != 3) fail("the image's shape is not (height, width, 3)");
    kn_array *side = kn_int(s, shape[0] < shape[1] ? shape[0] : shape[1]);
    return KN_FORMULA(s,
                      "top, left = (image.shape[0] - side) // 2, (image.shape[1] - side) // 2\n"
                      "x = (image[top:top + side, left:left + side] / 255 - [0.485, 0.456, 0.406]) / [0.229, "
                      "0.224, 0.225]\n"
                      "resize(moveaxis(astype(x, float32), 2, 0), (224, 224), mode='cubic', antialias=True)",
                      image, side);
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4) fail("usage: resnet folder image.npy [logits.npy]");
    kn_archive *file = NULL;
    check(kn_archive_open(formatted("%s/model.safetensors", argv[1]), &file));
    kn_scope *s = kn_scope_new();
    kn_array *logits = kn_retain(checked(logits_of(s, file, prepared(s, kn_load_npy(s, NULL, argv[2])))));
    kn_scope_clear(s); /* so that the layers' values need not be kept */
    int64_t classes[5];
    float chances[5];
    kn_array *best = KN_FORMULA(s, "argsort(-logits)[:5]", logits);
    check(kn_to_host(best, classes, sizeof classes));
    check(kn_to_host(KN_FORMULA(s, "softmax(logits)[best]", logits, best), chances, sizeof chances));
    for (int i = 0; i < 5; i++) printf("class %lld: %.4f\n", (long long)classes[i], chances[i]);
    if (argc > 3) check(kn_save_npy(argv[3], logits));
    kn_release(logits), kn_scope_free(s), kn_archive_close(file);
    return EXIT_SUCCESS;
}
