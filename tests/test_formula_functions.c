/* Functions, loops and derivatives in formulas, and formulas as functions. */
#include "support.h"

/* x is [1, 2, 3]. */
static kn_array *evaluate(const char *text) {
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2, 3);
    describe_case("%.100s", text);
    return KN_FORMULA(s, text, x);
}

TEST(functions_are_defined_and_called_as_in_python) {
    assert_values(evaluate("(lambda a, b: a - b)(b=1, a=x)"), 0, 1, 2);
    assert_values(evaluate("f = lambda: k * x; k = 1; k = 2; f()"), 2, 4, 6);
    assert_values(
        evaluate("add = lambda a: lambda b, c: a + b * c; f, g = add(x), add(1); f(1, 2) * g(1, 1)"), 6, 8,
        10);
    assert_values(
        evaluate("def f(y):\n    def g(z): return z * y\n    y = y + 1\n    return g(2), y\nf(x)[0]"), 4, 6,
        8);
    assert_values(evaluate("def f(y): y[0] = 9; x[1] = 9; return x + y; f(x) + x"), 11, 13, 9);
    assert_values(evaluate("t = x * 1; def f(): t[0] = 9; return t; f() + t"), 10, 4, 6);
    assert_values(evaluate("twice = lambda f, y: f(f(y)); twice(square, x)"), 1, 16, 81);
    assert_values(evaluate("sum = sum(x); sum + sum(x)"), 12);
    assert_values(evaluate("lambda = 1; def = 2; return = x[lambda:] * def; return"), 4, 6);
}

TEST(mistakes_in_functions_have_their_place) {
    assert_fails(evaluate("f = lambda a: a + y\nf(x)"), KN_ERROR_VALUE,
                 "line 1, column 19: unknown name 'y'");
    assert_fails(evaluate("(lambda a: a)(x, x)"), KN_ERROR_VALUE, "takes 1 arguments, not 2");
    assert_fails(evaluate("(lambda a, b: a)(x, a=x)"), KN_ERROR_VALUE, "no parameter 'a' left");
    assert_fails(evaluate("(lambda a: a a)(x)"), KN_ERROR_VALUE, "the end of the lambda");
    assert_fails(evaluate("lambda a, a: a"), KN_ERROR_VALUE, "a new parameter's name");
    assert_fails(evaluate("def f(a): a = 1\nf(x)"), KN_ERROR_VALUE, "'f' has no return");
    assert_fails(evaluate("grad(sin) + x"), KN_ERROR_TYPE, "not a function");
    assert_fails(evaluate("grad(x)"), KN_ERROR_TYPE, "grad: fun must be a function");
    assert_fails(evaluate("for i in range(3): x += 1"), KN_ERROR_VALUE, "write loop(");
}

TEST(a_formula_loops) {
    assert_values(evaluate("loop(lambda y: y + x, 30, x)"), 31, 62, 93);
    assert_values(evaluate("loop(lambda y, n: y + sum(y[None], axis=n), 0, x, 0)"), 1, 2, 3);
    assert_values(evaluate("stack(loop(lambda a, b: (b, a + b), 10, 0, 1))"), 55, 89);
    assert_values(evaluate("stack(loop(lambda p: (p[1], p[0] + p[1]), 10, (0, 1)))"), 55, 89);
    assert_values(evaluate("def step(u, i): u[i] = 2 * i; return u, i + 1; loop(step, 3, x, 0)[0] + x"), 1, 4,
                  7);
    assert_values(evaluate("loop_while(lambda y, n: max(y) < 100, lambda y, n: (2 * y, n + 1), x, 0)[1]"), 6);
    assert_values(evaluate("scan(lambda c, r: (c + r, c), 0, x, reverse=True)[1]"), 5, 3, 0);
    assert_values(evaluate("scan(lambda c, r: (c * 2, None), x, length=5)[0]"), 32, 64, 96);
    assert_fails(evaluate("loop(lambda y: y[1:], 2, x)"), KN_ERROR_VALUE, "state 0 is float32 of shape (3,)");
    assert_fails(evaluate("loop(lambda y: (y, y), 2, x)"), KN_ERROR_VALUE, "gives 2 states");
    assert_fails(evaluate("scan(lambda c, r: c + r, 0, x)"), KN_ERROR_TYPE, "gives a pair");
    assert_fails(evaluate("scan(lambda c, r: ((c, c), r), 0, x)"), KN_ERROR_TYPE, "not nested as the old");
}

TEST(a_step_that_reads_values_is_not_held_to_the_limit_on_items) {
    const char *padding = scratch_text("%*s", 30000, "");
    assert_values(evaluate(scratch_text("loop(lambda n: n + size(x[:n]) %s, 40, 1)", padding)), 118);
}

TEST(a_loop_draws_anew_at_each_turn) {
    const kn_key key = kn_key_from_seed(5);
    kn_array *rows = kn_formula(
        s, "before = random(); scan(lambda c, r: (c, random(3, dtype=float32)), None, length=20)[1]", 0, NULL,
        NULL, KN_FORMULA_OPTIONS(.key = &key));
    for (int turn = 0; turn < 20; turn += 19) {
        const kn_key own = kn_key_fold_in(kn_key_split(key, 1), (uint64_t)turn);
        assert_same(kn_index(s, rows, 1, &KN_AT(turn)), kn_formula(s, "random(3, dtype=float32)", 0, NULL,
                                                                   NULL, KN_FORMULA_OPTIONS(.key = &own)));
    }
    assert_fails(evaluate("loop(lambda y: y + random(), 2, x)"), KN_ERROR_VALUE, "needs a key");
}

TEST(a_formula_differentiates) {
    assert_values(evaluate("grad(lambda y: sum(y * y * x))(x)"), 2, 8, 18);
    assert_values(evaluate("grad(grad(square))(x[0])"), 2);
    assert_values(evaluate("v, g = value_and_grad(lambda y, n, z: sum(y * z, axis=n), (2, 0))(x, 0, 2 * x); "
                           "v + g[0] - g[1]"),
                  27, 26, 25);
    assert_values(evaluate("grad(lambda p: sum(p[0] * p[1]))((x, 2.0))[1]"), 6);
    assert_values(evaluate("jvp(multiply, (x, x), (None, x))[1]"), 1, 4, 9);
    assert_values(evaluate("diagonal(jacobian(square)(x) + hessian(lambda y: sum(y * y * y))(x))"), 8, 16,
                  24);
    assert_values(evaluate("vmap(grad(multiply, 1), (0, None))(x, x[0])"), 1, 2, 3);
    assert_values(evaluate("grad(lambda y: sum(checkpoint(square)(y) * stop_gradient(y)))(x)"), 2, 8, 18);
    assert_values(evaluate("grad(lambda y: sum(loop(lambda z: z + y * y, 30, y)))(x)"), 61, 121, 181);
    assert_values(evaluate("loop(lambda y: y - grad(lambda z: sum(z * x))(y), 30, x)"), -29, -58, -87);
    assert_fails(evaluate("grad(sin)(x)"), KN_ERROR_VALUE, "gives shape (3,)");
    assert_fails(evaluate("grad(lambda a: sum(linspace(0, a)))(1.0)"), KN_ERROR_TYPE,
                 "stop must be a number that");
    assert_fails(evaluate("grad(sin)(1)"), KN_ERROR_TYPE, "int64");
    assert_fails(evaluate("grad(sin, 1)(1.0)"), KN_ERROR_VALUE, "argnums");
    assert_fails(evaluate("grad(lambda y: (y, y))(1.0)"), KN_ERROR_TYPE, "one array");
}

TEST(a_short_text_cannot_keep_the_host_busy) {
    assert_fails(evaluate("f = lambda: f(); f()"), KN_ERROR_VALUE, "nested more than");
    assert_fails(evaluate("f = lambda y: loop(f, 5, y); f(x)"), KN_ERROR_VALUE, "nested more than");
    assert_fails(evaluate("f = lambda y: grad(f)(y); f(1.0)"), KN_ERROR_VALUE, "at most 8 deep");
    assert_fails(evaluate("t = lambda f: lambda y: f(f(y)); t(t(t))(t)(t(t(lambda y: y)))(1)"),
                 KN_ERROR_VALUE, "more than");
    assert_fails(evaluate("loop(negative, 10 ** 15, x)"), KN_ERROR_VALUE, "1048576 turns");
    const char *const endless[] = {"loop_while(lambda y: y > 0, abs, 1)",
                                   "loop(lambda y: loop(negative, 50, y), 50, 1.0)",
                                   "loop(lambda y: y + size(zeros(y // y)), 99, 1) + loop(abs, 99, 1)",
                                   "grad(lambda y: loop_while(lambda z: z > 0, abs, y))(1.0)"};
    for (int i = 0; i < 4; i++)
        assert_fails(kn_formula(s, endless[i], 0, NULL, NULL, KN_FORMULA_OPTIONS(.most_turns = 150)),
                     KN_ERROR_VALUE, "150 turns");
}

TEST(the_gradient_of_a_formula_is_one_call) {
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2, 3), *a = kn_int(s, 2), *axis = kn_int(s, 0), *slopes[2];
    assert_values(KN_FORMULA_GRAD(s, slopes, "a, x", "sum(a * x * x, axis=axis)", x, axis, a), 28);
    assert_values(slopes[0], 14), assert_values(slopes[1], 4, 8, 12);
    assert_fails(KN_FORMULA_GRAD(s, slopes, "x, b", "sum(x)", x), KN_ERROR_VALUE, "no operand 'b'");
    assert_fails(slopes[1], KN_ERROR_VALUE, "no operand 'b'");
    assert_fails(KN_FORMULA_GRAD(s, slopes, "x, x", "sum(x)", x), KN_ERROR_VALUE, "chosen twice");
    assert_fails(KN_FORMULA_GRAD(s, slopes, "", "sum(x)", x), KN_ERROR_VALUE, "no operand is named");
    assert_fails(KN_FORMULA_GRAD(s, NULL, "x", "sum(x)", x), KN_ERROR_VALUE, "NULL");
    assert_fails(KN_FORMULA_GRAD(s, slopes, "x", "sum(y)", x), KN_ERROR_VALUE, "column 5: unknown name");
    assert_fails(slopes[0], KN_ERROR_VALUE, "unknown name");
    x = VECTOR(KN_INT32, 1);
    assert_fails(KN_FORMULA_GRAD(s, slopes, "x", "sum(x)", x), KN_ERROR_TYPE, "'x' is int32");
}

TEST(a_formula_serves_as_a_step) {
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2, 3), *by = kn_int(s, 2), *results[2];
    void *climb = KN_FORMULA_FUNCTION(.parameters = "x, y, by", .text = "x + by, y + x", .output_count = 2,
                                      .condition = "x[0] < 6");
    assert_ok(kn_loop(s, kn_formula_step, 30, KN_ARRAYS(x, x, by), 2, results, KN_LOOP(.context = climb)));
    assert_values(results[0], 61, 62, 63), assert_values(results[1], 901, 932, 963);
    assert_ok(kn_loop_while(s, kn_formula_condition, kn_formula_step, KN_ARRAYS(x, x, by), 2, results,
                            KN_LOOP(.context = climb)));
    assert_values(results[0], 7, 8, 9);
    void *norm = KN_FORMULA_FUNCTION(.parameters = "x", .text = "sum(x * x)");
    assert_ok(kn_grad(s, kn_formula_step, 1, &x, results, KN_CALLING(.context = norm)));
    assert_values(results[0], 2, 4, 6);
    void *short_one = KN_FORMULA_FUNCTION(.parameters = "x, y", .text = "x", .output_count = 2);
    assert_status(kn_loop(s, kn_formula_step, 3, KN_ARRAYS(x, x), 2, results, KN_LOOP(.context = short_one)),
                  KN_ERROR_VALUE, "1 results, not 2");
    assert_status(kn_grad(s, kn_formula_step, 1, &x, results, NULL), KN_ERROR_VALUE, "the context is NULL");
}
