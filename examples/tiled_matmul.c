/* Runs the kernel in tiled_matmul.h, at sizes that are no multiples of its tiles, and compares it with
 * the exact product. */
#include "tiled_matmul.h"

#include <stdio.h>

static kn_status compare(kn_scope *s, int64_t m, int64_t n, int64_t k, double *difference) {
    /* Small whole numbers, whose sums do not depend on their order. */
    kn_array *rows = kn_int(s, m), *columns = kn_int(s, n), *depth = kn_int(s, k);
    kn_array *a = KN_FORMULA(s, "astype(reshape(arange(rows * depth) ** 2 % 7 - 2, [rows, depth]), bfloat16)",
                             rows, depth);
    kn_array *b =
        KN_FORMULA(s, "astype(reshape(arange(depth * columns) ** 2 % 11 - 4, [depth, columns]), bfloat16)",
                   depth, columns);
    kn_array *c = kn_zeros(s, NULL, KN_BFLOAT16, KN_INTS(m, n));
    if (kn_scope_status(s) != KN_OK) return kn_scope_status(s);
    kn_future *done = multiply_tiled(a, b, c);
    const kn_status status = kn_future_wait(done);
    kn_future_release(done);
    return status != KN_OK
               ? status
               : kn_item_f64(KN_FORMULA(s,
                                        "max(abs(c - astype(astype(a, int32) @ astype(b, int32), bfloat16)))",
                                        a, b, c),
                             difference);
}

int main(void) {
    kn_scope *s = kn_scope_new();
    double aligned = 1, odd = 1;
    const bool has_run =
        compare(s, 200, 520, 392, &aligned) == KN_OK && compare(s, 131, 259, 301, &odd) == KN_OK;
    if (has_run) printf("largest differences %g and %g\n", aligned, odd);
    else fprintf(stderr, "%s\n", kn_last_error());
    kn_scope_free(s);
    return aligned != 0 || odd != 0;
}
