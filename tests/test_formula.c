/* Formulas: the language, its functions, its errors and its limits. */
#include "support.h"

#include <locale.h>

typedef struct example {
    const char *text, *expected;
} example;

/* x is [[0, 1, 2], [3, 4, 5]] in float32, and i is [2, 0, 2] in int32. */
static kn_array *evaluate(const char *text) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(2, 3)), *i = VECTOR(KN_INT32, 2, 0, 2);
    describe_case("%.100s", text);
    return KN_FORMULA(s, text, x, i);
}

/* Compares as printed, but on one line and without padding. */
static void check_examples(const example *examples, int count) {
    for (int n = 0; n < count; n++) {
        char printed[512] = "", *end = printed;
        assert_ok(
            kn_format(printed, sizeof printed, NULL, evaluate(examples[n].text), KN_PRINT(.commas = true)));
        for (const char *at = printed; *at; at++)
            if (*at != ' ' && *at != '\n') *end++ = *at;
        *end = '\0';
        if (strcmp(printed, examples[n].expected) != 0)
            fail_because("got %s, not %s", printed, examples[n].expected);
    }
}
#define CHECK_EXAMPLES(...) check_examples(KN_ITEMS(example, __VA_ARGS__), KN_COUNT(example, __VA_ARGS__))

static const char *repeated(const char *piece, int count) {
    char *text = scratch(strlen(piece) * (size_t)count + 1), *end = text;
    for (int i = 0; i < count; i++) end = stpcpy(end, piece);
    return text;
}

TEST(a_formula_is_the_same_graph_as_the_calls) {
    kn_array *x = random_array(KN_FLOAT32, KN_INTS(40, 100), -5, 5);
    const kn_reduce_options *rows = KN_REDUCE(KN_AXES(1), .keepdims = true);
    kn_array *e = kn_exp(s, kn_subtract(s, x, kn_max(s, x, rows))),
             *called = kn_divide(s, e, kn_sum(s, e, rows));
    assert_ok(kn_eval(KN_ARRAYS(called)));
    const kn_stats before = stats_now();
    kn_array *p =
        KN_FORMULA(s, "e = exp(x - max(x, axis=1, keepdims=true)); e / sum(e, axis=1, keepdims=true)", x);
    assert_int_equal(RISE(before, launches), 0);
    assert_ok(kn_eval(KN_ARRAYS(p)));
    assert_int_equal(RISE(before, launches), 1);
    assert_int_equal(RISE(before, compiles) + RISE(before, disk_cache_hits), 0);
    assert_same(p, called);
}

TEST(operators_follow_python) {
    CHECK_EXAMPLES({"1 + 2 * 3 - 4 / 8", "6.5"}, {"10 - 3 - 2", "5"}, {"-2 ** 2", "-4"},
                   {"2 ** 3 ** 2", "512"}, {"2 ** -2 * 3", "0.75"}, {"-7 // 2", "-4"}, {"-7 % 3", "2"},
                   {"1 << 2 + 1", "8"}, {"1 | 6 ^ 3 & 5", "7"}, {"~5 >> 1", "-3"}, {"1 | 2 == 3", "True"},
                   {"2 ** 63 - 1", "9223372036854775807"}, {"-9223372036854775808", "-9223372036854775808"},
                   {"0 < x[0] < 2", "[False,True,False]"},
                   {"not i > 1 or x[0] > 1 and True", "[False,True,True]"},
                   {"(i != 0) & (x[0] <= 1)", "[True,False,False]"});
}

static void check_literals(void) {
    CHECK_EXAMPLES({"1.5 + .25 + 1.", "2.75"}, {"25e-2 + 1E+1", "10.25"}, {"0xfe+0b1+0o10 + 1_000", "1263"},
                   {"1 + 2.5j", "(1+2.5j)"}, {"[1,5]", "[1,5]"}, {"pi", "3.141592653589793"},
                   {"e", "2.718281828459045"}, {"[-inf, nan]", "[-inf,nan]"},
                   {"[true, False]", "[True,False]"}, {"18446744073709551615", "18446744073709551615"});
}

TEST(literals_and_constants) { check_literals(); }

TEST(literals_ignore_a_decimal_comma) {
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) skip_because("the locale de_DE.UTF-8 is not installed");
    check_literals();
    setlocale(LC_ALL, "C");
}

TEST(literals_are_weak) {
    assert_dtype(evaluate("x * 0.1 + 2 ** 3"), KN_FLOAT32);
    assert_dtype(evaluate("i + 1"), KN_INT32);
    assert_dtype(evaluate("x * 1j"), KN_COMPLEX64);
    assert_dtype(evaluate("astype(i, x.dtype)"), KN_FLOAT32);
    assert_dtype(evaluate("zeros(2, dtype='bfloat16')"), KN_BFLOAT16);
    assert_null(kn_array_device(KN_FORMULA(s, "sqrt(2) / 2")));
}

TEST(statements_assign_and_shadow) {
    CHECK_EXAMPLES(
        {"e = 2; pi = 3; e * pi", "6"}, {"\n# twice\na = 2 # two\r\na *= (1 +\n 2)\ra \\\r\n + 1;\n", "7"},
        {"max = max(i); max + max(i)", "4"}, {"a = i + 1; b = i; a, b = b, a; a - b", "[-1,-1,-1]"},
        {"rows, columns = x.shape; rows * 10 + columns", "23"}, {"a = i * 2", "[4,0,4]"});
}

TEST(subscripts) {
    CHECK_EXAMPLES({"x[1, -1]", "5.0"}, {"x[::-1, 1:]", "[[4.,5.],[1.,2.]]"},
                   {"x[..., None, newaxis].shape", "[2,3,1,1]"}, {"x[1, i]", "[5.,3.,5.]"},
                   {"x[x > 3]", "[4.,5.]"}, {"x[[1, 0], [0, 2]]", "[3.,2.]"},
                   {"x[nonzero(x > 3)]", "[4.,5.]"}, {"x[[]].shape", "[0,3]"}, {"x[0, :i[0]]", "[0.,1.]"},
                   {"x.T[0]", "[0.,3.]"}, {"x[None].mT.shape", "[1,3,2]"}, {"x.shape[::-1]", "[3,2]"},
                   {"x.shape[-1]", "3"});
}

TEST(slice_assignment_changes_one_variable) {
    CHECK_EXAMPLES({"x[0] = 9; x[:, 1] += 1", "[[9.,10.,9.],[3.,5.,5.]]"},
                   {"x[x > 1] = -1", "[[0.,1.,-1.],[-1.,-1.,-1.]]"},
                   {"a = i + 0; b = a; b[0] = 7; a", "[2,0,2]"},
                   {"a = i + 0; t = (a, a); a[0] = 7; t[0]", "[2,0,2]"}, {"i[1:] = i[:-1]", "[2,2,0]"},
                   {"a = [1, 2]; a[0] = 5", "[5,2]"});
}

TEST(operands_are_never_changed) {
    float memory[] = {1, 2, 3};
    kn_array *wrapped = kn_wrap(s, KN_FLOAT32, KN_INTS(3), memory, NULL), *x = VECTOR(KN_FLOAT32, 1, 2, 3);
    assert_values(KN_FORMULA(s, "v = wrapped[::-1]; v[0] = 8; wrapped[0] = 9; wrapped += v", wrapped), 17, 4,
                  4);
    assert_values(KN_FORMULA(s, "x[0] = 9; scatter_add(x, 1, 1)", x), 9, 3, 3);
    assert_ok(kn_assign(KN_FORMULA(s, "x", x), 0, NULL, kn_int(s, 0)));
    assert_values(wrapped, 1, 2, 3);
    assert_values(x, 1, 2, 3);
    kn_scope_clear(s);
}

TEST(later_slice_assignments_are_in_place) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(100000));
    const kn_stats before = stats_now();
    assert_values(KN_FORMULA(s, scratch_text("%s x[:2]", repeated("x[1] += 1;", 50)), x), 0, 51);
    assert_true(RISE(before, allocated_bytes) < sizeof(float[100000]) * 3);
}

TEST(only_the_result_stays_alive) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(10000));
    const kn_stats before = stats_now();
    kn_array *largest = KN_FORMULA(s, "a = sort(-x); b = sort(-a); max(b)", x);
    assert_values(largest, 9999);
    assert_true(RISE(before, live_bytes) < 1000);
}

TEST(every_elementwise_function_is_known) {
    static const char *const arguments[] = {"", "i", "i, i", "i, i, i"};
    kn_array *i = VECTOR(KN_INT32, 1, 2);
    int arity = 0;
    for (int position = 0; kn_elementwise_name(position, &arity); position++) {
        kn_array *x =
            KN_FORMULA(s, scratch_text("%s(%s)", kn_elementwise_name(position, NULL), arguments[arity]), i);
        assert_ok(kn_array_status(x));
        assert_dtype(x, kn_array_dtype(kn_elementwise(s, position, arity, KN_ITEMS(kn_array *, i, i, i))));
    }
}

TEST(creation_and_conversion) {
    CHECK_EXAMPLES(
        {"zeros((1, 2))", "[[0.,0.]]"}, {"ones(2, dtype=int8)", "[1,1]"}, {"full([2], 7)", "[7,7]"},
        {"int(2.5)", "2"}, {"zeros_like(i)", "[0,0,0]"}, {"ones_like(i, bool)", "[True,True,True]"},
        {"full_like(i, 2.5)", "[2,2,2]"}, {"arange(3)", "[0,1,2]"}, {"arange(1, 0, -0.5)", "[1.,0.5]"},
        {"linspace(0, 1, 2, endpoint=False)", "[0.,0.5]"}, {"size(linspace(0, 1))", "50"},
        {"eye(2, M=3, k=1, dtype=int)", "[[0,1,0],[0,0,1]]"}, {"asarray([[1], [2.5]])", "[[1.],[2.5]]"},
        {"array([i, [1, 1, 1]])", "[[2,0,2],[1,1,1]]"}, {"float32(0.1)", "0.1"}, {"copy(i)", "[2,0,2]"},
        {"clip(x[1], max=4)", "[3.,4.,4.]"}, {"len(x) + x.ndim + x.size", "10"});
}

TEST(views_and_gathers) {
    CHECK_EXAMPLES(
        {"reshape(x, (3, -1)).shape", "[3,2]"}, {"x.reshape(1, 6).shape", "[1,6]"},
        {"x.T.ravel()", "[0.,3.,1.,4.,2.,5.]"}, {"permute_dims(x[None], (2, 0, 1)).shape", "[3,1,2]"},
        {"moveaxis(x[None], 0, -1).shape", "[2,3,1]"}, {"broadcast_to(1, 2)", "[1,1]"},
        {"flip(x)[0]", "[5.,4.,3.]"}, {"flip(x, axis=0)[0]", "[3.,4.,5.]"}, {"squeeze(x[:1]).shape", "[3]"},
        {"expand_dims(i).shape", "[1,3]"}, {"diagonal(x, offset=1)", "[1.,5.]"}, {"take(x, [5])", "[5.]"},
        {"take(x, 1, axis=1)", "[1.,4.]"}, {"take_along_axis(x, [[2], [0]])", "[[2.],[3.]]"},
        {"scatter_add(i, i, 1)", "[3,0,4]"}, {"scatter_min(i, [0, 0], [1, 5])", "[1,0,2]"},
        {"scatter_max(i, [0, 0], [5, 1])", "[5,0,2]"});
}

TEST(assembly) {
    CHECK_EXAMPLES({"concat([i, [7]])", "[2,0,2,7]"}, {"concatenate((x, i), axis=None).shape", "[9]"},
                   {"stack([i, i], axis=1).shape", "[3,2]"}, {"roll(x, 1)[0]", "[5.,0.,1.]"},
                   {"roll(x, 1, axis=(0, 1))[0]", "[5.,3.,4.]"}, {"repeat(x[0], i)", "[0.,0.,2.,2.]"},
                   {"tile(i, 2)", "[2,0,2,2,0,2]"}, {"pad(i, (1, 0), constant_values=9)", "[9,2,0,2]"},
                   {"pad(x, ((0, 1), (2, 0)), mode='wrap')[2]", "[1.,2.,0.,1.,2.]"},
                   {"tril(x)[1]", "[3.,4.,0.]"}, {"triu(x, k=1)[1]", "[0.,0.,5.]"},
                   {"meshgrid(i, [1, 2])[0].shape", "[2,3]"},
                   {"meshgrid(i, [1, 2], indexing=\"ij\")[0].shape", "[3,2]"});
}

TEST(reductions_and_scans) {
    CHECK_EXAMPLES({"sum(x)", "15.0"}, {"x.sum(0)", "[3.,5.,7.]"}, {"sum(x, axis=()).shape", "[2,3]"},
                   {"prod(x[1], dtype=int16)", "60"}, {"min(x, axis=(0, 1), keepdims=True)", "[[0.]]"},
                   {"mean(x)", "2.5"}, {"var(x[0], correction=1)", "1.0"}, {"std(2 * x[0], ddof=1)", "2.0"},
                   {"[argmin(i), argmax(x), count_nonzero(i)]", "[1,5,2]"},
                   {"[all(i), any(i)]", "[False,True]"}, {"logsumexp([3.0])", "3.0"},
                   {"softmax([1.0, 1.0])", "[0.5,0.5]"}, {"median(x, axis=1)", "[1.,4.]"},
                   {"quantile(x, 0.5)", "2.5"}, {"cumulative_sum(i, include_initial=True)", "[0,2,2,4]"},
                   {"cumulative_prod(x, axis=1)[1]", "[3.,12.,60.]"}, {"cumsum(x)[-1]", "15.0"},
                   {"diff(i, 2)", "[4]"}, {"diff(i, prepend=0, append=[9])", "[2,-2,2,7]"});
}

TEST(sorting_and_searching) {
    CHECK_EXAMPLES(
        {"sort(i, descending=True)", "[2,2,0]"}, {"argsort(i)", "[1,0,2]"},
        {"values, at = top_k(x[1], 2); at", "[2,1]"}, {"top_k(i, 1, largest=False)[0]", "[0]"},
        {"unique(i)", "[0,2]"}, {"unique_counts(i)[1]", "[1,2]"}, {"unique_inverse(i)[1]", "[1,0,1]"},
        {"unique_all(i)[1]", "[1,0]"}, {"searchsorted(x[0], 1, side='right')", "2"},
        {"searchsorted(i, 1, sorter=[1, 0, 2])", "1"}, {"isin(i, [0, 7], invert=True)", "[True,False,True]"},
        {"bincount(i, minlength=4)", "[1,0,2,0]"}, {"histogram(i, 2, (0, 8))[0]", "[3,0]"},
        {"counts, edges = histogram(i, [0, 1, 5], weights=i); counts + edges[1:]", "[1,9]"});
}

TEST(errors_give_the_place_and_the_cause) {
    static const struct {
        const char *text;
        kn_status status;
        const char *message;
    } mistakes[] = {
        {"", KN_ERROR_VALUE, "line 1, column 1: expected a value, but the formula ends"},
        {"a = 1\r\nb = x + x.T", KN_ERROR_VALUE,
         "line 2, column 7: add: shapes (2, 3) and (3, 2) do not broadcast"},
        {"x +\n1", KN_ERROR_VALUE, "column 4: expected a value, but the line ends"},
        {"x\n+ 1", KN_ERROR_VALUE, "line 1, column 1: this value is never used"},
        {"(x", KN_ERROR_VALUE, "column 3: expected ',' or ')'"},
        {"2 × x", KN_ERROR_VALUE, "column 3: expected an operator or the end of the statement, found '×'"},
        {"x\xc2\xa0+ 1", KN_ERROR_VALUE, "it is not ASCII"},
        {"x \33[0m", KN_ERROR_VALUE, "found the control character 0x1b"},
        {"\xef\xbb\xbfx + y", KN_ERROR_VALUE, "column 5: unknown name 'y'"},
        {"x * 1,000", KN_ERROR_VALUE, "column 7: '000' begins with 0"},
        {"x + y", KN_ERROR_VALUE, "column 5: unknown name 'y'"},
        {"y[0] = 1", KN_ERROR_VALUE, "column 1: unknown name 'y'"},
        {"1 + frob(x)", KN_ERROR_VALUE, "column 5: unknown function 'frob'"},
        {"x.frob", KN_ERROR_VALUE, "column 3: unknown attribute 'frob'"},
        {"x * 1.5f", KN_ERROR_VALUE, "column 5: '1.5f' is not a number"},
        {"18446744073709551616", KN_ERROR_OVERFLOW, "does not fit in 64 bits"},
        {"2 ** 70", KN_ERROR_OVERFLOW, "column 3: the result does not fit"},
        {"asarray([1, 300], dtype=uint8)", KN_ERROR_OVERFLOW, "column 13: the number does not fit in uint8"},
        {"i && i", KN_ERROR_VALUE, "write 'and'"},
        {"x if i else 0", KN_ERROR_VALUE, "write where("},
        {"i > 0 & i < 2", KN_ERROR_VALUE, "column 7: '&' binds more tightly"},
        {"x ^ 2", KN_ERROR_TYPE, "column 3: bitwise_xor: not defined for float32"},
        {"sum(x, axes=1)", KN_ERROR_VALUE, "there is no parameter 'axes'"},
        {"sum(x, 0, axis=1)", KN_ERROR_VALUE, "two values for 'axis'"},
        {"sum(axis=1, x)", KN_ERROR_VALUE, "column 13: a positional argument follows a keyword"},
        {"sum(x, axis=0.5)", KN_ERROR_TYPE, "column 13: sum: axis must be an integer"},
        {"sum(x, axis=2)", KN_ERROR_VALUE, "column 1: sum: axis 2 is out of range"},
        {"exp(x, x)", KN_ERROR_VALUE, "column 8: exp(x): too many"},
        {"hypot(x)", KN_ERROR_VALUE, "no value for 'x2'"},
        {"pad(x, 1, 'mirror')", KN_ERROR_TYPE, "mode must be 'constant', 'edge'"},
        {"cumulative_sum(x)", KN_ERROR_VALUE, "needs an axis"},
        {"x[2]", KN_ERROR_INDEX, "column 2: index: index 2 is out of range"},
        {"x[0.5]", KN_ERROR_TYPE, "column 3: expected an integer, not a float"},
        {"x.shape[2]", KN_ERROR_INDEX, "out of range for 2 items"},
        {"x[0] = x", KN_ERROR_VALUE, "column 6: assign:"},
        {"[[1], [2, 3]]", KN_ERROR_VALUE, "column 7: the list is ragged"},
        {"top_k(i, 1)", KN_ERROR_TYPE, "not a tuple of arrays"},
        {"a, b = 1, 2, 3", KN_ERROR_VALUE, "3 values cannot be unpacked into 2 names"},
        {"float32", KN_ERROR_TYPE, "not a dtype"},
    };
    for (int n = 0; n < COUNT_OF(mistakes); n++)
        assert_fails(evaluate(mistakes[n].text), mistakes[n].status, mistakes[n].message);
    assert_non_null(strstr(kn_scope_message(s), "formula: line 1, column 1: expected a value"));
}

TEST(length_and_nesting_are_limited) {
    enum { DEEPEST = KN_FORMULA_MAX_NESTING };
    assert_values(evaluate(scratch_text("%s1%s", repeated("(", DEEPEST), repeated(")", DEEPEST))), 1);
    static const char *const openings[] = {"(", "[", "-", "not ", "2**", "abs(", "i["};
    for (int n = 0; n < COUNT_OF(openings); n++)
        assert_fails(evaluate(repeated(openings[n], DEEPEST + 1)), KN_ERROR_VALUE, "deeper than 100");
    const char *longest = scratch_text("%s1 ", repeated("1+", KN_FORMULA_MAX_LENGTH / 2 - 1));
    assert_values(evaluate(longest), KN_FORMULA_MAX_LENGTH / 2.0);
    assert_fails(evaluate(scratch_text("%s ", longest)), KN_ERROR_VALUE, "longer than 65536 bytes");
    assert_fails(evaluate(scratch_text("t = 1; %s", repeated("t = (t, t, t);", 99))), KN_ERROR_VALUE,
                 "at most 16 levels");
}

TEST(operands_have_names) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(2, 2)), *operands[] = {x, kn_float(s, 0.5), kn_int(s, 1)},
             *none = NULL;
    const char *const names[] = {"data", "scale", "along"}, *text = "sum(data * scale, axis=along)";
    assert_values(kn_formula(s, text, 3, names, operands, NULL), 0.5, 2.5);
    assert_values(kn_formula_listed(s, text, 3, "data , scale,along", operands, NULL), 0.5, 2.5);
    assert_fails(kn_formula_listed(s, "1", 1, "a, b", operands, NULL), KN_ERROR_VALUE, "more names");
    assert_fails(KN_FORMULA(s, "x", operands[0]), KN_ERROR_VALUE, "'operands[0]' is not a plain identifier");
    assert_fails(KN_FORMULA(s, "x", kn_add(s, x, x)), KN_ERROR_VALUE, "is not a plain identifier");
    assert_fails(KN_FORMULA(s, "x", x, x), KN_ERROR_VALUE, "'x' is given twice");
    assert_fails(KN_FORMULA(s, "none", none), KN_ERROR_VALUE, "'none' is NULL");
    assert_fails(KN_FORMULA(s, NULL), KN_ERROR_VALUE, "the text is NULL");
    assert_fails(kn_formula(s, "1", 1, NULL, operands, NULL), KN_ERROR_VALUE, "not valid");
    kn_array *failed = kn_reshape(s, x, KN_INTS(3));
    assert_string_equal(kn_array_message(KN_FORMULA(s, "failed + 1", failed)), kn_array_message(failed));
}

TEST(arrays_are_made_on_the_operands_device) {
    kn_device *cpu = NULL, *usual = NULL;
    assert_ok(kn_device_open("cpu", &cpu));
    assert_ok(kn_device_open(NULL, &usual));
    const char *text = "arange(2) + [1, 2] + sum(3) + float32(1) + ones(2) + x";
    kn_array *x = kn_ones(s, cpu, KN_FLOAT32, KN_INTS(2)), *weak = kn_int(s, 1);
    assert_ptr_equal(
        kn_array_device(kn_formula_listed(s, text, 1, "x", &x, KN_FORMULA_OPTIONS(.device = usual))), cpu);
    assert_ptr_equal(
        kn_array_device(kn_formula_listed(s, text, 1, "x", &weak, KN_FORMULA_OPTIONS(.device = cpu))), cpu);
    assert_ptr_equal(kn_array_device(KN_FORMULA(s, "zeros(2)")), usual);
}

TEST(random_text_gives_a_value_or_a_place) {
    static const char *const pieces[] = {
        "x",     "i",    "a",    "0",     "1",     "-1",      "2.5",       "None",     "...",   "int8",
        "'xy'",  "(",    ")",    ")",     "[",     "]",       "]",         ",",        ",",     ":",
        ";",     "=",    "+=",   "+",     "**",    "<",       "&",         " not ",    ".T",    ".shape",
        "axis=", "sum(", "pad(", "roll(", "diff(", "concat(", "meshgrid(", "reshape(", "full(", "a=x;"};
    kn_array *x = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(2, 3)), *i = kn_ones(s, NULL, KN_INT32, KN_INTS(3));
    for (int n = 0; n < case_count(50000, 1000, 1000); n++) {
        char text[256] = "", *end = text;
        for (int64_t count = random_below(12); count >= 0; count--)
            end = stpcpy(end, pieces[random_below(COUNT_OF(pieces))]);
        kn_array *result = KN_FORMULA(NULL, text, x, i);
        if (kn_array_status(result) != KN_OK && !strstr(kn_array_message(result), "formula: line 1, column "))
            fail_because("%s: %s", text, kn_array_message(result));
        kn_release(result);
    }
}
