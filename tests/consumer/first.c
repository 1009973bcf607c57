/* The program that a new user writes first, built against an installed Kiln. */
#include <kiln/kiln.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    kn_scope *s = kn_scope_new();
    kn_array *x = kn_load_npy(s, NULL, argv[1]); /* NULL: the default device */
    kn_array *y = kn_sum(s, kn_exp(s, kn_multiply(s, x, kn_float(s, -0.5))), NULL); /* NULL: all axes */
    double total;
    kn_status status = kn_item_f64(y, &total); /* one kernel runs here */
    if (status == KN_OK) printf("%.9g\n", total);
    else fprintf(stderr, "%s\n", kn_last_error());
    kn_scope_free(s);
    return status != KN_OK;
}
