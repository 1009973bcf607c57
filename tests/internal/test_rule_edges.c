/* Derivatives where differences cannot check them: at ties and zeros, and where an array leaves Kiln. */
#include "rule_subjects.h"

#include <kiln/dlpack.h>
#include <kiln/interop.h>
#include <kiln/kernel.h>

/* Where there is no one derivative */

static void need_cheap_kernels(void) {
    if (!takes_all()) skip_because("these rules are the same on every device");
}

/* Of a formula with one result, which forward mode must agree with wherever it is finite. */
static kn_array *gradient_at(const char *text, kn_array *a) {
    describe_case("%s", text);
    const subject f = {run_formula, text, 1, .origin = a};
    kn_array *inputs[] = {a, a}, *gradients[2];
    assert_ok(kn_grad(s, f.step, 2, inputs, gradients, CALLING(&f)));
    const subject forward = forward_of(&f, inputs);
    long double size = 0;
    const number back = paired(2, gradients, forward.directions, &size);
    if (isfinite(size)) assert_near("jvp", 1, numbers_of(results_of(&forward, inputs).of[0]), &back, 1e-12);
    return gradients[0];
}

#define AT(text, ...) gradient_at(text, VECTOR(KN_FLOAT64, __VA_ARGS__))

TEST(ties_share_a_derivative_or_keep_their_order) {
    need_cheap_kernels();
    assert_values(AT("maximum(a[0], a[1]) + 4 * minimum(a[2], 1)", 3, 3, 1), 0.5, 0.5, 2);
    assert_values(AT("3 * max(a)", 2, 1, 2, 2), 1, 0, 1, 1);
    assert_values(AT("6 * sum(scatter_max(a[:2], [0, 0, 0, 1], a[2:]))", 5, 1, 5, 4, 5, 2), 2, 0, 2, 0, 2, 6);
    assert_values(AT("x = zeros(2); x[[1, 0, 1]] = a; sum(x)", 1, 2, 3), 0, 1, 1);
    assert_values(AT("sort(a) @ [1.0, 2, 3]", 7, 7, 0), 2, 3, 1);
    assert_values(AT("sum(top_k(a, 1)[0])", 0, 7, 7), 0, 1, 0);
    assert_values(AT("sum(unique(a))", 7, 0, 7), 1, 1, 0);
}

/* Rounding would otherwise leave a share of about 1e-16 on the largest element. */
TEST(nothing_passes_through_a_peak_that_cancels) {
    need_cheap_kernels();
    kn_array *x = KN_FORMULA(s, "sin(arange(1000.0))"), *gradient = NULL;
    KN_FORMULA_GRAD(s, &gradient, "x", "m = max(x); log(sum(exp(x - m))) + m", x);
    assert_same(gradient, KN_FORMULA(s, "e = exp(x - max(x)); 1 / sum(e) * e", x));
}

TEST(zeros_give_no_nan) {
    need_cheap_kernels();
    static const char *const flat[] = {"sum(abs(a))",
                                       "sum(abs(a * 1j))",
                                       "vector_norm(a)",
                                       "vector_norm(a * 1j)",
                                       "vector_norm(a, ord=3)",
                                       "vector_norm(a, ord=0.5)",
                                       "std(a)",
                                       "hypot(a[0], a[1])",
                                       "sum(a ** 0)",
                                       "sum(a ** 2.5)",
                                       "sum(a ** (a + 2))",
                                       "matrix_norm(a[None])"};
    for (int i = 0; i < COUNT_OF(flat); i++) assert_values(AT(flat[i], 0, 0), 0, 0);
    assert_values(AT("sum(a ** 0.5)", 0, -0.0, 4), INFINITY, INFINITY, 0.25);
    assert_values(AT("sum(a ** 1)", 0), 1);
    assert_close(AT("uniform(0, a[0]) - a[0] * uniform(0, 1)", 0), 1e-15,
                 *doubles_of(AT("uniform(0, a[0]) - a[0] * uniform(0, 1)", 1)));
    assert_close(AT("vector_norm(a)", 3e-200, 4e-200), 1e-15, 0.6, 0.8);
    assert_close(AT("prod(a) / 1e100", 1e200, 1e200, 0, 1e-300), 1e-15, 0, 0, 1, 0);
}

TEST(the_branch_that_is_not_taken_counts_for_nothing) {
    need_cheap_kernels();
    assert_values(AT("sum(where(a > 0, log(a) + sqrt(a) + 1 / a, 2 * a))", -1, 0, 1), 2, 2, 0.5);
    assert_values(AT("sum(where(a > 0, log(a + 0j), 2 * a)).real", 0, 1), 2, 1);
}

TEST(repeated_values_spoil_only_the_vectors) {
    need_cheap_kernels();
    kn_array *identity = array_of(KN_FLOAT64, KN_INTS(2, 2), VALUES(1, 0, 0, 1));
    assert_values(gradient_at("sum(eigh(a)[0] ** 2)", identity), 2, 0, 0, 2);
    assert_values(gradient_at("matrix_norm(a, ord='nuc')", identity), 1, 0, 0, 1);
    assert_values(gradient_at("sum(pinv(a) + pinv(a, 0.1))", identity), -2, -2, -2, -2);
    assert_false(isfinite(doubles_of(gradient_at("eigh(a)[1][0, 1]", identity))[2]));
}

/* In standard units, a draw z at quantile u moves by (1 - u) exp((z^2 - low^2) / 2) with the lower bound. */
TEST(a_truncated_normal_moves_as_its_quantile) {
    need_cheap_kernels();
    static const double cases[][4] = {
        {-1, 2, 0.5, 1.5}, {0, INFINITY, 0, 1}, {-INFINITY, -3, 1, 2}, {60, 61, 0, 1}, {-9, -7.9, 0, 1}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const double *p = cases[i];
        kn_array *a = array_of(KN_FLOAT64, KN_INTS(4), 4, p);
        const subject f = {run_formula, "truncated_normal(a[0], a[1], a[2], a[3])", 1, .origin = a};
        const long double side = p[1] - p[2] < p[2] - p[0] ? -1 : 1, low = (p[0] - p[2]) / p[3],
                          high = (p[1] - p[2]) / p[3],
                          z = (*doubles_of(results_of(&f, KN_ITEMS(kn_array *, a, a)).of[0]) - p[2]) / p[3];
        const long double tails[] = {erfcl(side * low / sqrtl(2)), erfcl(side * z / sqrtl(2)),
                                     erfcl(side * high / sqrtl(2))};
        const double of_low = (double)((tails[1] - tails[2]) / (tails[0] - tails[2]) *
                                       expl((z * z - low * low) / 2)),
                     of_high = (double)((tails[0] - tails[1]) / (tails[0] - tails[2]) *
                                        expl((z * z - high * high) / 2));
        assert_close(gradient_at(f.text, a), 1e-10, of_low, of_high, 1 - of_low - of_high,
                     (double)(z - (of_low ? of_low * low : 0) - (of_high ? of_high * high : 0)));
    }
}

static kn_status differentiated(kn_step *step, void *context, kn_array *a, kn_array **gradient) {
    kn_array *gradients[2];
    const kn_status status = kn_grad(s, step, KN_ARRAYS(a, a), gradients, CALLING(context));
    if (gradient) *gradient = gradients[0];
    return status;
}

TEST(what_has_no_derivative_says_so) {
    static const char *const cases[][2] = {{"sum(gamma(a))", "a draw from gamma"},
                                           {"sum(beta(1, a))", "a draw from beta"},
                                           {"sum(svd(a)[0])", "svd has no derivative"},
                                           {"sum(qr(a, mode='complete')[0])", "qr has no derivative"},
                                           {"sum(inv(a[:2] * 0))", "singular"}};
    kn_array *a = random_array(KN_FLOAT64, KN_INTS(3, 2), 0.2, 1);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        describe_case("%s", cases[i][0]);
        const kn_status status =
            differentiated(run_formula, &(subject){.text = cases[i][0], .origin = a}, a, NULL);
        assert_status(status, strstr(cases[i][0], "inv") ? KN_ERROR_LINALG : KN_ERROR_VALUE, cases[i][1]);
    }
}

/* What leaves Kiln */

static kn_status looks_at_values(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                 void *unused) {
    (void)key, (void)unused;
    kn_array *x = kn_negative(scope, inputs[0]);
    char text[256];
    double copied[2] = {0};
    size_t length = 0;
    assert_ok(kn_eval(1, &x));
    assert_ok(kn_format(text, sizeof text, &length, x, NULL));
    assert_non_null(strstr(text, "-7."));
    assert_ok(kn_explain(text, sizeof text, &length, 1, &x, NULL));
    kn_future *done = kn_to_host_async(x, copied, sizeof copied);
    assert_ok(kn_future_wait(done));
    kn_future_release(done);
    assert_true(copied[1] == -7);
    assert_ok(kn_save_npy(scratch_path("x.npy"), x));
    assert_values(kn_load_npy(scope, NULL, scratch_path("x.npy")), -1, -7);
    if (kn_npz_available() == KN_OK)
        assert_ok(kn_save_npz(scratch_path("x.npz"), 1, KN_ITEMS(const char *, "x"), &x, NULL));
    kn_sparse *m = kn_sparse_from_dense(scope, KN_FORMULA(scope, "x[None]", x));
    assert_ok(kn_sparse_save_mtx(scratch_path("x.mtx"), m, NULL));
    assert_values(kn_sparse_values(scope, kn_sparse_load(scope, NULL, scratch_path("x.mtx"))), -1, -7);
    if (kn_npz_available() == KN_OK) assert_ok(kn_sparse_save_npz(scratch_path("m.npz"), m, NULL));
    /* Whoever has its memory could write there, and no derivative would follow. */
    assert_status(kn_data_pointer(x, &(void *){0}), KN_ERROR_VALUE, "stop_gradient");
    assert_status(kn_to_dlpack(x, NULL, &(struct DLManagedTensorVersioned *){0}), KN_ERROR_VALUE,
                  "stop_gradient");
    outputs[0] = kn_sum(scope, x, NULL);
    return KN_OK;
}

TEST(traced_arrays_can_be_read_but_not_lent) {
    need_cheap_kernels();
    kn_array *gradient = NULL;
    assert_ok(differentiated(looks_at_values, NULL, VECTOR(KN_FLOAT64, 1, 7), &gradient));
    assert_values(gradient, -1, -1);
}

// clang-format off
KN_KERNEL(powers, (KN_IN(double, x), KN_OUT(double, squares), KN_OUT(double, cubes)),
    KN_FOR_THREADS(i, 2) squares[i] = x[i] * x[i], cubes[i] = x[i] * x[i] * x[i];
)
// clang-format on

static kn_status doubled(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                         void *unused) {
    (void)key, (void)unused;
    outputs[0] = kn_add(scope, inputs[0], inputs[0]);
    return KN_OK;
}

static kn_status writes_and_replays(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                    void *recording) {
    kn_array *x = inputs[0], *y = kn_zeros(scope, NULL, KN_FLOAT64, KN_INTS(2, 2)), *z = NULL;
    assert_false(kn_try_get(x, KN_INTS(0), &(kn_number){0}));
    assert_false(kn_try_set(x, KN_INTS(0), &(kn_number){.dtype = KN_FLOAT64}));
    assert_ok(kn_assign_view(y, kn_diagonal(scope, y, 0), x));
    kn_future *done =
        kn_random_fill(y, KN_INDEX(KN_AT(0)), KN_DISTRIBUTION(KN_NORMAL, x, kn_int(scope, 0)), key);
    assert_ok(kn_future_wait(done));
    kn_future_release(done);
    assert_ok(kn_assign_where(y, kn_less(scope, y, kn_int(scope, 1)), kn_max(scope, x, NULL)));
    outputs[0] = KN_FORMULA(scope, "sum(y) + sum(repeat(x, astype(x, int32)))", x, y);

    assert_status(kn_replay(scope, recording, 1, &x, key, 1, &z), KN_ERROR_VALUE, "replay: it has no rule");
    if (!runs_on_host()) return KN_OK;
    double memory[2] = {0};
    z = kn_wrap(scope, KN_FLOAT64, KN_INTS(2), memory, NULL);
    assert_status(kn_assign(z, 0, NULL, x), KN_ERROR_VALUE, "stop_gradient");
    assert_status(kn_scatter(z, KN_SCATTER_ADD, KN_INDEX(KN_BY(kn_argsort(scope, x, 0, NULL))), x),
                  KN_ERROR_VALUE, "stop_gradient");
    assert_status(powers_launch(KN_LAUNCH(.grid = {1}), x, z, kn_copy(scope, x)), KN_ERROR_VALUE,
                  "stop_gradient");
    assert_ok(kn_assign(z, KN_INDEX(KN_BY(KN_FORMULA(scope, "argsort(-x)", x))), kn_stop_gradient(scope, x)));
    assert_ok(kn_synchronize(NULL));
    assert_true(memory[0] == 3 && memory[1] == 2);
    return KN_OK;
}

TEST(writes_carry_a_derivative_or_are_refused) {
    need_cheap_kernels();
    kn_array *x = VECTOR(KN_FLOAT64, 2, 3), *gradient = NULL;
    kn_recording *recording = NULL;
    assert_ok(kn_record(doubled, 1, &x, 1, NULL, &recording));
    assert_ok(differentiated(writes_and_replays, recording, x, &gradient));
    kn_recording_free(recording);
    assert_values(gradient, 1 + 2, 3 + 3);
}

static kn_status cubed(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                       void *unused) {
    (void)key, (void)unused;
    kn_array *squares = kn_zeros(scope, NULL, KN_FLOAT64, KN_INTS(2));
    outputs[0] = kn_zeros(scope, NULL, KN_FLOAT64, KN_INTS(2));
    return powers_launch(KN_LAUNCH(.grid = {1}), inputs[0], squares, outputs[0]);
}

/* It launches the kernel too. */
static kn_status rule_of_cube(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                              void *unused) {
    kn_array *x = inputs[0], *g = inputs[2], *y = NULL;
    const kn_status status = cubed(scope, inputs, key, &y, unused);
    outputs[0] = KN_FORMULA(scope, "3 * y / x * g", x, y, g);
    return status;
}

static kn_status cubed_with_rule(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                 void *unused) {
    const kn_status status = cubed(scope, inputs, key, outputs, unused);
    return status == KN_OK ? kn_custom_vjp(scope, rule_of_cube, 1, inputs, 1, outputs, NULL) : status;
}

static kn_status sum_after_two(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                               void *f) {
    (void)key;
    const kn_status status = kn_loop(scope, ((const subject *)f)->step, 2, 1, inputs, 1, outputs, NULL);
    outputs[0] = kn_sum(scope, outputs[0], NULL);
    return status;
}

TEST(a_users_kernel_needs_a_rule_for_derivatives_alone) {
    kn_array *x = VECTOR(KN_FLOAT64, 1, 2), *y = NULL;
    assert_status(differentiated(sum_after_two, &(subject){.step = cubed}, x, NULL), KN_ERROR_VALUE,
                  "powers has no derivative");
    assert_ok(differentiated(sum_after_two, &(subject){.step = cubed_with_rule}, x, &y));
    assert_values(y, 9, 9 * 256);
    assert_ok(kn_loop(s, cubed, 3, 1, &x, 1, &y, NULL));
    assert_values(y, 1, 1 << 27);
    assert_ok(kn_vmap(s, cubed, KN_ARRAYS(counting(KN_FLOAT64, KN_INTS(3, 2))), NULL, 1, &y, NULL));
    assert_values(y, 0, 1, 8, 27, 64, 125);
}
