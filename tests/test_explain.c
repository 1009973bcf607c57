/* kn_explain. What the compiler decides for each program is pinned in tests/corpus. */
#include "support.h"

static const char *explained(int count, kn_array *const *arrays, const kn_explain_options *options) {
    size_t length = 0;
    assert_ok(kn_explain(NULL, 0, &length, count, arrays, options));
    char *text = scratch(length + 1);
    assert_ok(kn_explain(text, length + 1, NULL, count, arrays, options));
    assert_int_equal(strlen(text), length);
    return text;
}
#define ARRAYS(...) KN_LIST(kn_array *, __VA_ARGS__)

static void assert_mentions(const char *text, const char *fragment) {
    if (!strstr(text, fragment)) fail_because("'%s' is not in:\n%s", fragment, text);
}

static kn_array *fused(void) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(1000));
    return KN_FORMULA(s, "sqrt(x * x)", x);
}

TEST(the_default_is_the_tasks) {
    kn_array *y = fused();
    assert_string_equal(explained(1, &y, NULL),
                        scratch_text("%s: 1 kernel, 4000 bytes of new memory\n"
                                     "1. kernel: multiply, sqrt\n"
                                     "   reads 4000 bytes\n"
                                     "   stores float32 (1000,), 4000 bytes: it was asked for",
                                     kn_device_name(kn_array_device(y))));
    assert_string_equal(explained(1, &y, KN_EXPLAIN(.tasks = true)), explained(1, &y, NULL));
}

TEST(options_choose_the_stages) {
    kn_array *y = fused();
    const char *graph = explained(1, &y, KN_EXPLAIN(.graph = true)),
               *program = explained(1, &y, KN_EXPLAIN(.program = true)),
               *all = explained(1, &y, KN_EXPLAIN(.graph = true, .tasks = true, .nests = true));
    assert_mentions(graph, "= multiply(%0, %0): float32 (1000,)");
    assert_null(strstr(graph, "stores"));
    assert_mentions(program, "s1 = kernel[multiply, sqrt: float32](s0)");
    assert_null(strstr(program, "nest of"));
    const char *const parts[] = {"\ngraph:\n%0", "\ntasks:\n1. kernel", "\nprogram:\ns1", "nest of"};
    for (int i = 0; i < COUNT_OF(parts); i++) assert_mentions(all, parts[i]);
}

TEST(it_runs_and_changes_nothing) {
    kn_array *y = fused();
    const kn_stats before = stats_now();
    const char *first = explained(1, &y, NULL);
    assert_string_equal(explained(1, &y, NULL), first);
    const kn_stats after = stats_now();
    assert_memory_equal(&before, &after, sizeof before);
    assert_ok(kn_eval(1, &y));
    assert_int_equal(RISE(before, launches), 1);
    assert_same(y, counting(KN_FLOAT32, KN_INTS(1000)));
}

TEST(arrays_that_take_no_work_say_why) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(10, 10));
    kn_array *const idle[] = {x, KN_FORMULA(s, "exp(x[:0])", x), kn_float(s, 2), KN_FORMULA(s, "x.T[2:]", x)};
    assert_string_equal(explained(COUNT_OF(idle), idle, NULL),
                        "array 1 is already stored\n"
                        "array 2 has no elements\n"
                        "array 3 is a weak scalar, which is on no device\n"
                        "array 4 is a view, and shares the memory of a stored array\n"
                        "nothing to run");
    assert_string_equal(explained(0, NULL, NULL), "nothing to run");
    const kn_stats before = stats_now();
    assert_ok(kn_eval(COUNT_OF(idle), idle));
    assert_int_equal(RISE(before, launches), 0);

    const char *mixed = explained(ARRAYS(x, KN_FORMULA(s, "x[3]", x)), NULL);
    assert_mentions(mixed, "array 1 is already stored\n");
    assert_mentions(mixed, "1. kernel: copy");
}

TEST(a_kernel_is_named_after_all_of_its_nests) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(1000)),
             *y = KN_FORMULA(s, "concat([exp(x), sqrt(x[:10])])", x);
    assert_mentions(explained(1, &y, KN_EXPLAIN(.program = true)), "kernel[exp, sqrt: float32]");
}

TEST(views_of_one_array_count_for_no_more_than_it) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(10, 100));
    assert_mentions(explained(ARRAYS(KN_FORMULA(s, "x[0] + x[1] + x[2]", x)), NULL), "reads 1200 bytes");
    assert_mentions(explained(ARRAYS(KN_FORMULA(s, "x[1:] + x[:-1]", x)), NULL), "reads 4000 bytes");
}

TEST(a_short_buffer_gets_the_start) {
    kn_array *x = counting(KN_INT8, KN_INTS(3));
    char start[8];
    size_t length = 0;
    assert_ok(kn_explain(start, sizeof start, &length, 1, &x, NULL));
    assert_string_equal(start, "array 1");
    assert_int_equal(length, strlen(explained(1, &x, NULL)));
}

TEST(bad_arguments_are_refused) {
    kn_array *x = fused(), *failed = KN_FORMULA(s, "x + [1, 2]", x);
    char text[8] = "old";
    size_t length = 1;
    assert_status(kn_explain(text, sizeof text, &length, ARRAYS(x, failed), NULL), KN_ERROR_VALUE,
                  "broadcast");
    assert_string_equal(text, "");
    assert_int_equal(length, 0);
    assert_status(kn_explain(NULL, 8, NULL, 1, &x, NULL), KN_ERROR_VALUE, "explain: the buffer is NULL");
    assert_status(kn_explain(NULL, 0, NULL, -1, &x, NULL), KN_ERROR_VALUE, "a list of -1 arrays");
    assert_status(kn_explain(NULL, 0, NULL, 1, NULL, NULL), KN_ERROR_VALUE, "a list of 1 arrays");
    assert_status(kn_explain(NULL, 0, NULL, ARRAYS(x, NULL), NULL), KN_ERROR_VALUE, "an array is NULL");
}

TEST(arrays_on_two_devices_are_refused) {
    kn_device *other = NULL;
    if (kn_device_open(runs_on_host() ? "isolated:cpu" : "cpu", &other) != KN_OK)
        skip_because("there is no second device: %s", kn_last_error());
    assert_status(kn_explain(NULL, 0, NULL, ARRAYS(fused(), kn_zeros(s, other, KN_INT8, KN_INTS(2))), NULL),
                  KN_ERROR_VALUE, "explain each device's apart");
}
