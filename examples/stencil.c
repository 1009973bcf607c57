/* Runs the kernel in stencil.h, and compares it with the same steps written as a formula. */
#include "stencil.h"

#include <stdio.h>

int main(void) {
    kn_scope *s = kn_scope_new();
    kn_array *start = KN_FORMULA(s, "astype(reshape(arange(31 * 4203), [31, 4203]) % 17, float32)");
    kn_array *u = kn_copy(s, start), *next = kn_copy(s, start), *expected = kn_copy(s, start);
    kn_status status = kn_scope_status(s);
    for (int step = 0; step < 10 && status == KN_OK; step++) {
        status = heat_step(u, next, 0.2F);
        kn_array *older = u;
        u = next, next = older;
    }
    for (int step = 0; step < 10 && status == KN_OK; step++)
        status = kn_assign(
            expected, KN_INDEX(KN_RANGE(1, -1), KN_RANGE(1, -1)),
            KN_FORMULA(s,
                       "e = expected; c = e[1:-1, 1:-1];"
                       "c + 0.2 * (e[:-2, 1:-1] + e[2:, 1:-1] + e[1:-1, :-2] + e[1:-1, 2:] - 4 * c)",
                       expected));
    double difference = 1;
    if (status == KN_OK)
        status = kn_item_f64(KN_FORMULA(s, "max(abs(u - expected))", u, expected), &difference);
    if (status == KN_OK) printf("largest difference %g\n", difference);
    else fprintf(stderr, "%s\n", kn_last_error());
    kn_scope_free(s);
    return difference != 0;
}
