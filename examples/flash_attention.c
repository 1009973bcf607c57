/* Runs the kernel in flash_attention.h, at sizes that are no multiples of its tiles, and compares it with the
 * plain formula. */
#include "flash_attention.h"

#include <stdio.h>

static kn_array *drawn(kn_scope *s, int64_t tokens, int64_t width, uint64_t seed) {
    return kn_random(s, NULL, KN_BFLOAT16, KN_INTS(3, tokens, width), KN_DISTRIBUTION(KN_NORMAL),
                     kn_key_from_seed(seed));
}

static kn_status compare(kn_scope *s, int64_t queries, int64_t keys, int64_t width, double *difference) {
    kn_array *q = drawn(s, queries, width, 1), *k = drawn(s, keys, width, 2), *v = drawn(s, keys, width, 3);
    kn_array *out = kn_zeros(s, NULL, KN_BFLOAT16, KN_INTS(3, queries, width)),
             *root = kn_float(s, sqrt((double)width));
    if (kn_scope_status(s) != KN_OK) return kn_scope_status(s);
    kn_future *done = attend(q, k, v, out);
    const kn_status status = kn_future_wait(done);
    kn_future_release(done);
    if (status != KN_OK) return status;
    return kn_item_f64(KN_FORMULA(s,
                                  "scores = astype(q, float32) @ matrix_transpose(astype(k, float32)) / root;"
                                  "max(abs(out - softmax(scores, axis=-1) @ astype(v, float32)))",
                                  q, k, v, root, out),
                       difference);
}

int main(void) {
    kn_scope *s = kn_scope_new();
    double aligned = 1, odd = 1;
    const bool has_run =
        compare(s, 200, 650, 128, &aligned) == KN_OK && compare(s, 131, 259, 77, &odd) == KN_OK;
    if (has_run) printf("largest differences %.1g and %.1g\n", aligned, odd);
    else fprintf(stderr, "%s\n", kn_last_error());
    kn_scope_free(s);
    return !(aligned < 0.01 && odd < 0.01);
}
