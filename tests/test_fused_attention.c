/* Attention of 16-bit floats has kernels of its own, as has that of float32 on the CPU. They are compared
 * with the composition in a wider type. */
#include "support.h"

#include <float.h>

typedef struct attention_case {
    int heads, shared_heads, queries, keys, width, value_width;
    bool causal, has_mask, has_lengths;
    int window;
    double scale;
} attention_case;

typedef struct problem {
    kn_attention_options options;
    kn_array *weights;
} problem;

static kn_status attended(kn_scope *scope, kn_array *const *x, kn_key key, kn_array **out, void *context) {
    (void)key;
    *out = kn_attention(scope, x[0], x[1], x[2], &((problem *)context)->options);
    return KN_OK;
}

static kn_status weighed(kn_scope *scope, kn_array *const *x, kn_key key, kn_array **out, void *context) {
    kn_array *result = NULL, *weights = ((problem *)context)->weights;
    attended(scope, x, key, &result, context);
    *out = KN_FORMULA(scope, "sum(result * weights)", result, weights);
    return KN_OK;
}

static kn_status gradient_in_keys(kn_scope *scope, kn_array *const *x, kn_key key, kn_array **out,
                                  void *context) {
    (void)key;
    kn_array *gradients[3] = {0};
    const kn_status status = kn_grad(scope, weighed, 3, x, gradients, KN_CALLING(.context = context));
    *out = gradients[1];
    return status;
}

static void assert_near(kn_array *got, kn_array *expected) {
    assert_int_equal(kn_array_size(got), kn_array_size(expected));
    const double *ours = doubles_of(got), *wanted = doubles_of(expected);
    double largest = 0.01;
    for (int64_t i = 0; i < kn_array_size(got); i++) largest = fmax(largest, fabs(wanted[i]));
    for (int64_t i = 0; i < kn_array_size(got); i++)
        if (!(fabs(ours[i] - wanted[i]) < 0.02 * largest))
            fail_msg("element %d is %g, not %g", (int)i, ours[i], wanted[i]);
}

/* Tokens come before heads in memory, as they do after a projection. */
static kn_array *drawn(kn_dtype dtype, int heads, int tokens, int width) {
    kn_array *x = kn_astype(s, random_array(KN_FLOAT32, KN_INTS(2, tokens, heads, width), -2, 2), dtype);
    assert_ok(kn_eval(KN_ARRAYS(x)));
    return kn_permute_dims(s, x, KN_INTS(0, 2, 1, 3));
}

static problem problem_of(const attention_case *a, kn_dtype dtype, kn_array **narrow, kn_array **wide) {
    problem p = {{sizeof p.options, a->causal, a->scale ? &a->scale : NULL, .window = a->window},
                 drawn(KN_FLOAT32, a->heads, a->queries, a->value_width)};
    narrow[0] = drawn(dtype, a->heads, a->queries, a->width);
    narrow[1] = drawn(dtype, a->shared_heads, a->keys, a->width),
    narrow[2] = drawn(dtype, a->shared_heads, a->keys, a->value_width);
    if (a->has_mask) {
        kn_array *chances = random_array(KN_FLOAT32, KN_INTS(2, 1, a->queries, a->keys), 0, 1);
        p.options.mask =
            KN_FORMULA(s, "(chances > 0.3) & (arange(shape(chances)[2]) != 1)[:, None]", chances);
        p.options.bias = random_array(KN_FLOAT32, KN_INTS(a->heads, 1, a->keys), -1, 1);
    }
    if (a->has_lengths) p.options.lengths = VECTOR(KN_INT64, a->causal ? a->keys / 2 : 0, a->keys - 3);
    for (int i = 0; i < 3; i++) {
        kn_array *x = narrow[i];
        if (i && a->has_lengths)
            narrow[i] = KN_FORMULA(s, "where(arange(shape(x)[2])[:, None] < shape(x)[2] - 3, x, nan)", x);
        wide[i] = kn_astype(s, narrow[i], runs_on("cpu") ? KN_FLOAT64 : KN_FLOAT32);
    }
    return p;
}

TEST(results_and_gradients_agree_with_the_composition) {
    const attention_case cases[] = {{4, 2, 70, 99, 24, 16, .causal = true, .has_lengths = true},
                                    {2, 1, 33, 45, 13, 7, .has_mask = true, .window = 20},
                                    {8, 2, 1, 1100, 128, 128, .has_lengths = true},
                                    {2, 2, 380, 380, 128, 128, .causal = true},
                                    {2, 1, 256, 700, 64, 64, .window = 150, .scale = -0.1},
                                    {1, 1, 300, 200, 80, 128, .causal = true, .has_mask = true},
                                    {4, 4, 1, 40, 64, 64, .causal = true, .window = 9}};
    for (int i = 0; i < COUNT_OF(cases) && i < case_count(COUNT_OF(cases), COUNT_OF(cases), 1); i++) {
        describe_case("case %d", i);
        kn_array *narrow[3], *wide[3], *got[4], *expected[4];
        problem p = problem_of(&cases[i], i % 2 ? KN_FLOAT16 : KN_BFLOAT16, narrow, wide);
        attended(s, narrow, (kn_key){0}, &got[3], &p), attended(s, wide, (kn_key){0}, &expected[3], &p);
        assert_ok(kn_grad(s, weighed, 3, narrow, got, KN_CALLING(.context = &p)));
        assert_ok(kn_grad(s, weighed, 3, wide, expected, KN_CALLING(.context = &p)));
        for (int j = 3; j >= 0; j--) assert_near(got[j], expected[j]);
    }
}

TEST(other_derivatives_are_those_of_the_composition) {
    if (!case_count(1, 1, 0)) skip_because("it needs a GPU that compiles quickly");
    kn_array *narrow[3], *wide[3];
    problem p = problem_of(&(attention_case){2, 1, 9, 12, 8, 8, .causal = true}, KN_FLOAT16, narrow, wide);
    kn_step *const functions[] = {attended, gradient_in_keys};
    for (int i = 0; i < COUNT_OF(functions); i++) {
        kn_array *value = NULL, *got = NULL, *expected = NULL;
        assert_ok(kn_jvp(s, functions[i], 3, narrow, narrow, 1, &value, &got, KN_CALLING(.context = &p)));
        assert_ok(kn_jvp(s, functions[i], 3, wide, wide, 1, &value, &expected, KN_CALLING(.context = &p)));
        assert_near(got, expected);
    }
}

/* Padding on the left hides every key that the first queries see. */
TEST(a_row_that_a_finite_bias_hides_has_even_weights) {
    static const double biases[] = {-1e30, -FLT_MAX};
    for (int i = 0; i < COUNT_OF(biases); i++) {
        kn_array *narrow[3], *wide[3], *got[4], *expected[4], *low = kn_float(s, biases[i]);
        problem p =
            problem_of(&(attention_case){2, 1, 33, 45, 13, 7, .causal = true}, KN_FLOAT16, narrow, wide);
        p.options.bias = KN_FORMULA(s, "astype(where(arange(45) < 30, low, 0), float32)", low);
        attended(s, narrow, (kn_key){0}, &got[3], &p), attended(s, wide, (kn_key){0}, &expected[3], &p);
        assert_ok(kn_grad(s, weighed, 3, narrow, got, KN_CALLING(.context = &p)));
        assert_ok(kn_grad(s, weighed, 3, wide, expected, KN_CALLING(.context = &p)));
        for (int j = 3; j >= 0; j--) assert_near(got[j], expected[j]);
    }
}

TEST(pages_are_read_where_they_lie) {
    static const int64_t shapes[][2] = {
        {1, 16}, {5, 7}, {1, 1}, {70, 600}}; /* queries, and tokens of a page */
    for (int i = 0; i < case_count(COUNT_OF(shapes), COUNT_OF(shapes), 2); i++) {
        describe_case("case %d", i);
        const int64_t tokens = shapes[i][1];
        kn_array *q = drawn(KN_FLOAT16, 4, (int)shapes[i][0], 16), *cache[2], *whole[2];
        kn_array *pages = kn_reshape(s, VECTOR(KN_INT32, 4, 0, 2, 2, 1, -1), KN_INTS(2, 3));
        for (int j = 0; j < 2; j++) {
            kn_array *x = cache[j] =
                kn_astype(s, random_array(KN_FLOAT32, KN_INTS(5, 2, tokens, 16), -2, 2), KN_FLOAT16);
            whole[j] = KN_FORMULA(s, "reshape(moveaxis(x[pages], 1, 2), (2, 2, -1, 16))", x, pages);
        }
        kn_array *lengths = VECTOR(KN_INT64, 3 * tokens, tokens + 1);
        assert_near(kn_attention(s, q, cache[0], cache[1],
                                 KN_ATTENTION(.causal = true, .lengths = lengths, .pages = pages)),
                    kn_attention(s, q, whole[0], whole[1], KN_ATTENTION(.causal = true, .lengths = lengths)));
        kn_array *overrun = kn_attention(s, q, cache[0], cache[1], KN_ATTENTION(.pages = pages));
        assert_status(
            kn_to_host(kn_astype(s, kn_sum(s, overrun, NULL), KN_FLOAT32), &(float){0}, sizeof(float)),
            KN_ERROR_VALUE, "a page is not in the cache");
    }
}

TEST(the_plain_formula_agrees_with_the_function) {
    kn_array *q = drawn(KN_FLOAT16, runs_on("cuda") ? 200 : 2, 70, 16);
    kn_array *plain = KN_FORMULA(
        s, "softmax(where(arange(70) <= arange(70)[:, None], q @ q.mT / -4, -inf), axis=-1) @ q", q);
    assert_near(plain,
                KN_FORMULA(s, "x = astype(q, float32); attention(x, x, x, causal=True, scale=-0.25)", q));
}

TEST(no_scores_are_stored) {
    if (runs_on("opencl")) skip_because("a long sequence needs a fast device");
    kn_array *x = drawn(KN_BFLOAT16, 1, runs_on("cpu") ? 3000 : 20000, 64);
    const kn_stats before = stats_now();
    assert_ok(kn_eval(KN_ARRAYS(kn_attention(s, x, x, x, KN_ATTENTION(.causal = true)))));
    assert_in_range(RISE(before, allocated_bytes), 1, 16 << 20);
}
