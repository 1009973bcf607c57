/* Formulas with several results. */
#include "support.h"

enum { ROOM = 4 };
static kn_formula_result results[ROOM];
static int count;

static kn_status run(kn_scope *scope, const char *text) {
    count = -1;
    return kn_formula_results(scope, text, 1, KN_ITEMS(const char *, "x"),
                              KN_ITEMS(kn_array *, VECTOR(KN_INT32, 3, 9, 6)), NULL, ROOM, results, &count);
}

/* With a space after each, and "-" for one that has none. */
static const char *names_from(const char *text) {
    assert_ok(run(s, text));
    const char *all = "";
    for (const kn_formula_result *r = results; r < results + count; r++)
        all = scratch_text("%s%.*s ", all, r->name ? (int)r->name_length : 1, r->name ? r->name : "-");
    return all;
}

TEST(a_tuple_gives_each_of_its_items) {
    assert_ok(run(s, "low = min(x); low, x - low, 2.5, x.shape"));
    assert_int_equal(count, 4);
    assert_values(results[0].array, 3);
    assert_values(results[1].array, 0, 6, 3);
    assert_null(kn_array_device(results[2].array));
    assert_shape(results[3].array, 1);

    assert_ok(run(s, "top_k(x, 2)"));
    assert_int_equal(count, 2);
    assert_values(results[0].array, 9, 6);
    assert_values(results[1].array, 1, 2);
}

TEST(anything_else_is_the_one_result_of_kn_formula) {
    kn_array *x = VECTOR(KN_INT32, 3, 9, 6);
    const char *const texts[] = {"x + 1", "[x, x]", "1, 2", "x.shape", "()"};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        describe_case("%s", texts[i]);
        assert_ok(run(s, texts[i]));
        assert_int_equal(count, 1);
        assert_same(results[0].array, KN_FORMULA(s, texts[i], x));
    }
}

TEST(results_are_named_after_the_variables_that_hold_them) {
    assert_string_equal(names_from("twice = 2 * x; twice, x, x + 1, twice[0]"), "twice x - - ");
    assert_string_equal(names_from("b2 = x + 1"), "b2 ");
    assert_string_equal(names_from("a = -x; b = a; (b, a)"), "b a ");
    assert_string_equal(names_from("values, at = top_k(x, 2)"), "values at ");
    assert_string_equal(names_from("a = -x; both = a, x; a = 0; both"), "- x ");
}

TEST(results_stay_lazy_and_share_a_kernel) {
    const kn_stats before = stats_now();
    assert_ok(run(NULL, "y = x * x; y + 1, y - 1"));
    assert_int_equal(RISE(before, launches), 0);
    assert_ok(kn_eval(KN_LIST(kn_array *, results[0].array, results[1].array)));
    assert_int_equal(RISE(before, launches), 1);
    assert_values(results[1].array, 8, 80, 35);
    kn_release(results[0].array), kn_release(results[1].array);
}

TEST(a_failure_gives_no_result) {
    const struct {
        const char *text;
        kn_status status;
        const char *fragment;
    } cases[] = {{"x, y", KN_ERROR_VALUE, "formula: line 1, column 4: unknown name 'y'"},
                 {"x, None", KN_ERROR_TYPE, "column 4: expected an array or a number, not None"},
                 {"x, top_k(x, 1)", KN_ERROR_TYPE, "not a tuple of arrays"},
                 {"x, x, x, x, x", KN_ERROR_VALUE, "room for 4 results, and it has 5"},
                 {NULL, KN_ERROR_VALUE, "the text is NULL"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_status(run(NULL, cases[i].text), cases[i].status, cases[i].fragment);
        assert_int_equal(count, 0);
    }
    assert_status(kn_formula_results(s, "1", 0, NULL, NULL, NULL, 1, NULL, &count), KN_ERROR_VALUE, "NULL");
    assert_status(kn_formula_results(s, "1", 0, NULL, NULL, NULL, 1, results, NULL), KN_ERROR_VALUE, "NULL");
}
