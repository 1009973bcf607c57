/* Uses the public macros, in the language that C99 and C++17 share. Exits with 0 if each did its job. */
#include <kiln/interop.h>
#include <kiln/kiln.h>
#include <stdio.h>
#include <string.h>

static int failures;

static void expect(kn_array *x, const char *expected) {
    char text[100] = "";
    kn_format(text, sizeof text, NULL, x, KN_PRINT(.commas = true));
    if (strcmp(text, expected) == 0) return;
    printf("expected %s, got %s%s\n", expected, text, kn_array_message(x));
    failures++;
}

int main(void) {
    static int32_t data[] = {9, 0, 1, 2, 3, 4, 5};
    const size_t rows = 2; /* C++ refuses to narrow this in a braced list */
    kn_scope *s = kn_scope_new();
    kn_array *m = kn_wrap(s, KN_INT32, KN_INTS(rows, 3), data, KN_WRAP(.offset = 1, .read_only = true));
    kn_array *v = kn_index(s, m, KN_INDEX(KN_AT(rows - 1), KN_ALL));

    expect(kn_concat(s, KN_ARRAYS(v, v), 0), "[3, 4, 5, 3, 4, 5]");
    expect(kn_index(s, v, KN_INDEX(KN_NEW_AXIS, KN_ELLIPSIS, KN_SLICE(KN_NONE, 0, -1))), "[[5, 4]]");
    expect(kn_index(s, m, KN_INDEX(KN_BY(kn_int(s, 0)), KN_RANGE(1, KN_NONE))), "[1, 2]");
    expect(kn_sum(s, m, KN_REDUCE(KN_AXES(0, -1), .keepdims = true)), "[[15]]");
    expect(kn_cumulative_sum(s, v, 0, KN_SCAN(.include_initial = true)), "[ 0,  3,  7, 12]");
    expect(kn_pad(s, v, KN_INTS(1), KN_PAD(.mode = KN_PAD_EDGE)), "[3, 3, 4, 5, 5]");
    expect(kn_sort(s, v, 0, KN_SORT(.descending = true)), "[5, 4, 3]");
    expect(kn_top_k(s, v, 1, 0, KN_TOP_K(.smallest = true)), "[3]");
    expect(kn_unique(s, v, KN_UNIQUE(.counts = NULL)), "[3, 4, 5]");
    expect(kn_searchsorted(s, v, v, KN_SEARCHSORTED(.right = true)), "[1, 2, 3]");
    expect(KN_FORMULA(s, "v - m[0]", v, m), "[3, 3, 3]");
    expect(KN_FORMULA(s, "1 + 2"), "3");
    expect(kn_formula(s, "arange(2)", 0, NULL, NULL, KN_FORMULA_OPTIONS(.device = kn_array_device(m))),
           "[0, 1]");
    failures += !KN_SAVE_NPZ(.compressed = true)->compressed;
    failures += KN_DLPACK(.read_only = true)->size != sizeof(kn_dlpack_options);
    kn_scope_free(s);
    return failures;
}
