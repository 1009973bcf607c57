/* Views show the right elements. */
#include "support.h"

TEST(a_transpose_swaps_axes) {
    kn_array *x = kn_matrix_transpose(s, counting(KN_FLOAT16, KN_INTS(2, 3)));
    assert_shape(x, 3, 2);
    assert_values(x, 0, 3, 1, 4, 2, 5);
}
