/* A formula gives a value that can be printed, or a failure with its place; and never changes its operands.
 */
#include "support.h"

void fuzz_one(kn_scope *s, char *input, size_t size) {
    (void)size;
    static const float reals[] = {4, 1, 0, 1, 3, -0.5f, 0, -0.5f, 2};
    static const int32_t integers[] = {2, 0, -1};
    kn_array *x = kn_from_host(s, NULL, KN_FLOAT32, KN_INTS(3, 3), reals);
    kn_array *i = kn_from_host(s, NULL, KN_INT32, KN_INTS(3), integers);
    const kn_key key = kn_key_from_seed(1);
    kn_array *result = kn_formula_listed(s, input, 3, "x, i, n", KN_ITEMS(kn_array *, x, i, kn_int(s, 2)),
                                         KN_FORMULA_OPTIONS(.key = &key, .most_turns = 200));
    char printed[64] = "";
    if (kn_array_status(result) != KN_OK) REQUIRE(strstr(kn_array_message(result), "formula: line "));
    else if (kn_array_size(result) <= 64)
        REQUIRE(kn_format(printed, sizeof printed, NULL, result, NULL) != KN_OK || *printed);
    REQUIRE(are_same(x, kn_from_host(s, NULL, KN_FLOAT32, KN_INTS(3, 3), reals), false));
    REQUIRE(are_same(i, kn_from_host(s, NULL, KN_INT32, KN_INTS(3), integers), false));
}
