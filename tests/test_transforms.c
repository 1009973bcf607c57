/* Derivatives and vmap compose: with each other, with loops and with recordings. */
#include "support_steps.h"

/* The gradient in a, of a function of a and b, against central differences and forward mode. */
static void check_gradient(kn_step *function, void *context, kn_array *a, kn_array *b) {
    kn_array *gradients[2], *value = NULL, *slope = NULL, *ends[2];
    kn_array *t = random_array(KN_FLOAT64, kn_array_ndim(a), kn_array_shape(a), -1, 1),
             *u = random_array(KN_FLOAT64, kn_array_ndim(b), kn_array_shape(b), -1, 1);
    assert_ok(kn_grad(s, function, KN_ARRAYS(a, b), gradients, KN_CALLING(.context = context)));
    assert_ok(kn_jvp(s, function, KN_ARRAYS(a, b), KN_ITEMS(kn_array *, t, u), 1, &value, &slope,
                     KN_CALLING(.context = context)));
    for (int i = 0; i < 2; i++) {
        kn_array *h = kn_float(s, i ? 1e-6 : -1e-6);
        assert_ok(function(
            s, KN_ITEMS(kn_array *, KN_FORMULA(s, "a + h * t", a, h, t), KN_FORMULA(s, "b + h * u", b, h, u)),
            (kn_key){0}, &ends[i], context));
    }
    kn_array *g = gradients[0], *k = gradients[1];
    assert_close(KN_FORMULA(s, "sum(g * t) + sum(k * u)", g, t, k, u), 1e-11, *doubles_of(slope));
    assert_close(slope, 1e-6, (*doubles_of(ends[1]) - *doubles_of(ends[0])) / 2e-6);
}

static kn_array *sample(int ndim, const int64_t *shape) {
    return random_array(KN_FLOAT64, ndim, shape, 0.2, 1);
}

TEST(both_modes_agree_with_differences) {
    static const char *const texts[] = {
        "sum(tanh(a @ b.T) ** 3) + max(a) * sum(min(b, axis=0))",
        "sum(a[::-2, 1:] * b[1, :2]) + a[0, 0] * a[2, 1] + sum(diagonal(a) * cumulative_sum(b, axis=1)[0])",
        "sum(concat([roll(a, 1, axis=1), b * b]) * take(b, [1, 1, -1, 0, 0], axis=0)) / sum(where(a > 0.5, "
        "log(a), a))",
        "sum(softmax(a * b[0], axis=0) * a) * logsumexp(b) + sum(logsumexp(a, axis=1) * softmax(b)[1])"};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        describe_case("%s", texts[i]);
        check_gradient(run_text, &(text_step){texts[i], 2, 1, 0}, sample(KN_INTS(3, 3)),
                       sample(KN_INTS(2, 3)));
    }
}

static kn_status scanned(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                         void *reverse) {
    text_step step = {"sin(a * c) + 0.1 * uniform(size=3) * b, b, sum(a * a)", 3, 3, 0};
    kn_array *results[3];
    const kn_status status =
        kn_scan(scope, run_text, KN_ARRAYS(inputs[0], inputs[0], inputs[1]), 2, 1, results,
                KN_LOOP(.context = &step, .key = key, .reverse = *(const bool *)reverse));
    kn_array *last = results[0], *all = results[2];
    outputs[0] = KN_FORMULA(scope, "sum(last) + sum(cos(all))", last, all);
    return status;
}

static kn_status is_small(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                          void *unused) {
    (void)unused;
    return run_text(scope, inputs, key, outputs, &(text_step){"sum(a) < 40", 1, 1, 0});
}

static kn_status grown(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                       void *unused) {
    (void)key, (void)unused;
    text_step step = {"a + b * sqrt(a)", 2, 1, 0};
    const kn_status status =
        kn_loop_while(scope, is_small, run_text, 2, inputs, 1, outputs, KN_LOOP(.context = &step));
    outputs[0] = kn_sum(scope, outputs[0], NULL);
    return status;
}

TEST(loops_are_differentiated) {
    check_gradient(scanned, &(bool){false}, sample(KN_INTS(3)), sample(KN_INTS(21, 3)));
    check_gradient(scanned, &(bool){true}, sample(KN_INTS(3)), sample(KN_INTS(21, 3)));
    check_gradient(grown, NULL, sample(KN_INTS(3)), sample(KN_INTS(3)));
}

static kn_status long_loop(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                           void *steps) {
    (void)key;
    text_step step = {"a + 0.001 * sin(a * b)", 2, 1, 0};
    const kn_status status =
        kn_loop(scope, run_text, *(const int64_t *)steps, 2, inputs, 1, outputs, KN_LOOP(.context = &step));
    outputs[0] = kn_mean(scope, outputs[0], NULL);
    return status;
}

TEST(reverse_mode_keeps_the_root_of_a_loops_states) {
    enum { LENGTH = 1 << 17, STEPS = 400, ROOT = 20 };
    kn_array *a = sample(KN_INTS(LENGTH)), *b = sample(0, NULL), *gradients[2];
    assert_ok(kn_set_memory_limit(NULL, stats_now().live_bytes +
                                            (2 * ROOT + 24) * (size_t)LENGTH * sizeof(double)));
    const kn_status status =
        kn_grad(s, long_loop, KN_ARRAYS(a, b), gradients, KN_CALLING(.context = &(int64_t){STEPS}));
    const kn_status evaluated = kn_eval(2, gradients);
    assert_ok(kn_set_memory_limit(NULL, SIZE_MAX));
    assert_ok(status);
    assert_ok(evaluated);
    kn_array *value = NULL, *slope = NULL;
    assert_ok(kn_jvp(s, long_loop, KN_ARRAYS(a, b), KN_ITEMS(kn_array *, NULL, kn_int(s, 1)), 1, &value,
                     &slope, KN_CALLING(.context = &(int64_t){STEPS})));
    assert_close(gradients[1], 1e-10, *doubles_of(slope));
}

typedef struct wrapped {
    kn_step *function;
    void *context;
} wrapped;

static kn_status squared_gradient(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                  void *context) {
    const wrapped *inner = context;
    kn_array *gradients[2];
    const kn_status status = kn_grad(scope, inner->function, 2, inputs, gradients,
                                     KN_CALLING(.context = inner->context, .key = key));
    kn_array *g = gradients[0], *k = gradients[1];
    outputs[0] = KN_FORMULA(scope, "sum(g * g) + sum(k * k)", g, k);
    return status;
}

static kn_status checkpointed(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                              void *context) {
    const wrapped *inner = context;
    return kn_checkpoint(scope, inner->function, 2, inputs, 1, outputs,
                         KN_CALLING(.context = inner->context, .key = key));
}

TEST(derivatives_go_to_any_order) {
    wrapped plain = {run_text, &(text_step){"sum(exp(a * b[0]) @ b.T)", 2, 1, 0}},
            second = {squared_gradient, &plain}, loop = {scanned, &(bool){false}},
            kept = {checkpointed, &plain};
    check_gradient(squared_gradient, &second, sample(KN_INTS(3)), sample(KN_INTS(2, 3)));
    check_gradient(squared_gradient, &loop, sample(KN_INTS(3)), sample(KN_INTS(18, 3)));
    check_gradient(squared_gradient, &kept, sample(KN_INTS(3)), sample(KN_INTS(2, 3)));
}

TEST(exponential_sums_have_derivatives_of_their_own) {
    wrapped plain = {run_text, &(text_step){"sum(logsumexp(a * b, axis=1) ** 2)", 2, 1, 0}};
    check_gradient(squared_gradient, &plain, sample(KN_INTS(3)), sample(KN_INTS(2, 3)));

    /* Large elements cost the slopes no digits, and one that is masked has none. */
    kn_array *x = VECTOR(KN_FLOAT32, 1e6, -INFINITY, 1e6), *slopes = NULL;
    assert_ok(kn_grad(s, run_text, KN_ARRAYS(x), &slopes,
                      KN_CALLING(.context = &(text_step){"logsumexp(a) + log(softmax(a))[0]", 1, 1, 0})));
    assert_values(slopes, 1, 0, 0);
}

TEST(jacobians_and_hessians_have_the_outputs_axes_first) {
    kn_array *x = VECTOR(KN_FLOAT64, 2, 3), *y = VECTOR(KN_FLOAT64, 5), *blocks[4];
    assert_ok(
        kn_jacobian(s, run_text, KN_ARRAYS(x), 1, blocks,
                    KN_CALLING(.context = &(text_step){"stack([a[0] * a[1], a[0], 2 * a[1]])", 1, 1, 0})));
    assert_shape(blocks[0], 3, 2);
    assert_values(blocks[0], 3, 2, 1, 0, 0, 2);
    assert_ok(kn_hessian(s, run_text, KN_ARRAYS(x, y), blocks,
                         KN_CALLING(.context = &(text_step){"a[0] ** 2 * a[1] * b[0]", 2, 1, 0})));
    assert_values(blocks[0], 30, 20, 20, 0);
    assert_shape(blocks[1], 2, 1);
    assert_values(blocks[1], 12, 4);
    assert_values(blocks[2], 12, 4);
    assert_values(blocks[3], 0);
}

TEST(vmap_gives_what_each_call_would) {
    wrapped loop = {scanned, &(bool){true}};
    const wrapped functions[] = {
        {run_text, &(text_step){"sum(softmax(b @ a)[argsort(a)]) + a[argmax(a)] * logsumexp(a)", 2, 1, 0}},
        loop,
        {squared_gradient, &loop}};
    kn_array *a = sample(KN_INTS(3, 2)), *b = sample(KN_INTS(17, 3)), *all = NULL, *one = NULL;
    for (int i = 0; i < COUNT_OF(functions); i++) {
        describe_case("function %d", i);
        assert_ok(kn_vmap(s, functions[i].function, KN_ARRAYS(a, b), KN_ITEMS(int64_t, 1, KN_NONE), 1, &all,
                          KN_CALLING(.context = functions[i].context)));
        assert_ok(functions[i].function(s, KN_ITEMS(kn_array *, KN_FORMULA(s, "a[:, 1]", a), b), (kn_key){0},
                                        &one, functions[i].context));
        assert_close(KN_FORMULA(s, "all[1]", all), 1e-12, *doubles_of(one));
    }
}

static kn_status with_own_rule(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                               void *unused) {
    (void)key, (void)unused;
    kn_array *product =
        kn_multiply(scope, kn_stop_gradient(scope, inputs[0]), kn_stop_gradient(scope, inputs[1]));
    const kn_status status = kn_custom_vjp(scope, run_text, 2, inputs, 1, &product,
                                           KN_CALLING(.context = &(text_step){"d * b, d * a", 4, 2, 0}));
    outputs[0] = kn_sum(scope, kn_sin(scope, product), NULL);
    return status;
}

static kn_status over_rows(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                           void *unused) {
    (void)key, (void)unused;
    const kn_status status =
        kn_vmap(scope, with_own_rule, 2, inputs, KN_ITEMS(int64_t, 0, KN_NONE), 1, outputs, NULL);
    outputs[0] = kn_sum(scope, outputs[0], NULL);
    return status;
}

TEST(a_custom_rule_serves_both_modes_higher_orders_and_batches) {
    check_gradient(squared_gradient, &(wrapped){with_own_rule, NULL}, sample(KN_INTS(3)), sample(KN_INTS(3)));
    check_gradient(over_rows, NULL, sample(KN_INTS(2, 3)), sample(KN_INTS(3)));
}

TEST(a_pullback_serves_many_cotangents) {
    kn_array *y = NULL, *gradient = NULL;
    kn_pullback *pullback = NULL;
    assert_ok(kn_vjp(s, run_text, KN_ARRAYS(VECTOR(KN_FLOAT32, 1, 2)), 1, &y,
                     KN_CALLING(.context = &(text_step){"a * a", 1, 1, 0}), &pullback));
    assert_values(y, 1, 4);
    for (int i = 1; i < 3; i++) {
        assert_ok(kn_pull_back(s, pullback, KN_ARRAYS(VECTOR(KN_FLOAT32, i, 1)), 1, &gradient));
        assert_values(gradient, 2 * i, 4);
    }
    assert_status(kn_pull_back(s, pullback, KN_ARRAYS(VECTOR(KN_FLOAT32, 1)), 1, &gradient), KN_ERROR_VALUE,
                  "cotangent 0 has shape (1,), not (2,)");
    kn_pullback_free(pullback);
}

TEST(a_gradient_can_be_recorded) {
    wrapped loop = {scanned, &(bool){false}};
    kn_array *a = sample(KN_INTS(3)), *b = sample(KN_INTS(5, 3)), *replayed = NULL, *called = NULL;
    kn_recording *recording = NULL;
    assert_ok(kn_record(squared_gradient, KN_ARRAYS(a, b), 1, KN_RECORD(.context = &loop), &recording));
    a = sample(KN_INTS(3));
    assert_ok(kn_replay(s, recording, KN_ARRAYS(a, b), kn_key_from_seed(5), 1, &replayed));
    assert_ok(squared_gradient(s, KN_ITEMS(kn_array *, a, b), kn_key_from_seed(5), &called, &loop));
    assert_close(replayed, 1e-13, *doubles_of(called));
    kn_recording_free(recording);
}

/* Large kernels multiply plainly first, and go back only to the elements for which that gives NaN. */
TEST(a_branch_that_is_not_taken_adds_nothing_among_many_elements) {
    kn_array *a = random_array(KN_FLOAT32, KN_INTS(400, 400), -0.002, 1), *gradients[2];
    kn_array *b = random_array(KN_FLOAT32, KN_INTS(400), 1, 2);
    text_step step = {"sum(where(a > 0, b * sqrt(a) * log(a), a * b))", 2, 1, 0};
    assert_ok(kn_grad(s, run_text, KN_ARRAYS(a, b), gradients, KN_CALLING(.context = &step)));
    kn_array *in_a = KN_FORMULA(s, "where(a > 0, b * (log(a) / 2 + 1) / sqrt(a), b)", a, b);
    kn_array *in_b = KN_FORMULA(s, "sum(where(a > 0, sqrt(a) * log(a), a), axis=0)", a);
    assert_doubles(gradients[0], 1e-5, kn_array_size(a), doubles_of(in_a));
    assert_doubles(gradients[1], 1e-5, kn_array_size(b), doubles_of(in_b));
}
