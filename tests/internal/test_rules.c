/* Every operation's rules: forward mode against differences, reverse mode against that, both again for the
 * derivatives themselves, and vmap against single calls. The op table and the formula language's tables say
 * what there is to check. A GPU, where each kernel costs a compile, is compared with the CPU instead. */
#include "formula/function.h"
#include "programs/run.h"
#include "rule_cases.h"
#include "support.h"

#include <complex.h>
#include <ctype.h>
#include <kiln/dlpack.h>
#include <kiln/interop.h>
#include <kiln/kernel.h>

enum { MOST_RESULTS = 4, LOOP_STEPS = 10 };

/* A function of a and b, from a formula or from code; or a derivative of such a function. */
typedef struct subject subject;
struct subject {
    kn_step *step;
    const char *text;
    int count;        /* of results */
    kn_array *origin; /* a0 */
    const subject *inner;
    kn_array *directions[MOST_RESULTS]; /* that the inner one's derivative is taken in */
};

static kn_status run_formula(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                             void *context) {
    const subject *f = context;
    kn_formula_result results[MOST_RESULTS];
    int count = 0;
    const kn_status status =
        kn_formula_results(scope, f->text, 3, KN_ITEMS(const char *, "a", "b", "a0"),
                           KN_ITEMS(kn_array *, inputs[0], inputs[1], f->origin),
                           KN_FORMULA_OPTIONS(.key = &key), MOST_RESULTS, results, &count);
    for (int i = 0; i < count; i++) outputs[i] = results[i].array;
    return status;
}

#define CALLING(f) KN_CALLING(.context = (void *)(f))

static kn_status run_forward(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                             void *context) {
    (void)key;
    const subject *f = context, *inner = f->inner;
    kn_array *values[MOST_RESULTS];
    return kn_jvp(scope, inner->step, 2, inputs, f->directions, inner->count, values, outputs,
                  CALLING(inner));
}

static kn_status run_backward(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                              void *context) {
    (void)key;
    const subject *f = context, *inner = f->inner;
    kn_array *values[MOST_RESULTS];
    kn_pullback *back = NULL;
    kn_status status = kn_vjp(scope, inner->step, 2, inputs, inner->count, values, CALLING(inner), &back);
    if (status == KN_OK) status = kn_pull_back(scope, back, inner->count, f->directions, 2, outputs);
    kn_pullback_free(back);
    return status;
}

typedef struct arrays {
    kn_array *of[MOST_RESULTS];
} arrays;

static arrays results_of(const subject *f, kn_array *const *inputs) {
    arrays results = {{0}};
    assert_ok(f->step(s, inputs, (kn_key){0}, results.of, (void *)f));
    return results;
}

static arrays random_like(int count, kn_array *const *models) {
    arrays made = {{0}};
    for (int i = 0; i < count; i++)
        made.of[i] = random_array(kn_array_dtype(models[i]), kn_array_ndim(models[i]),
                                  kn_array_shape(models[i]), -1, 1);
    return made;
}

static subject forward_of(const subject *f, kn_array *const *inputs) {
    subject d = {run_forward, .count = f->count, .inner = f};
    memcpy(d.directions, random_like(2, inputs).of, sizeof d.directions);
    return d;
}

static subject backward_of(const subject *f, kn_array *const *inputs) {
    subject d = {run_backward, .count = 2, .inner = f};
    memcpy(d.directions, random_like(f->count, results_of(f, inputs).of).of, sizeof d.directions);
    return d;
}

/* Within the tolerance of the largest expected element, or of 1. */
static void assert_near(const char *what, int64_t count, const number *found, const number *expected,
                        double tolerance) {
    long double scale = 1;
    for (int64_t i = 0; i < count; i++) scale = fmaxl(scale, cabsl(expected[i]));
    for (int64_t i = 0; i < count; i++)
        if (!(cabsl(found[i] - expected[i]) <= tolerance * scale))
            fail_because("%s: element %d is %.12Lg%+.12Lgi, not %.12Lg%+.12Lgi", what, (int)i,
                         creall(found[i]), cimagl(found[i]), creall(expected[i]), cimagl(expected[i]));
}

static void assert_all_near(const char *what, int count, arrays found, arrays expected, double tolerance) {
    assert_ok(kn_eval(count, found.of));
    for (int i = 0; i < count; i++) {
        check_shape(HERE, found.of[i], kn_array_ndim(expected.of[i]), kn_array_shape(expected.of[i]));
        assert_near(scratch_text("%s, result %d", what, i), kn_array_size(found.of[i]),
                    numbers_of(found.of[i]), numbers_of(expected.of[i]), tolerance);
    }
}

/* The real part of the sum of products, and the sum of their sizes. */
static number paired(int count, kn_array *const *left, kn_array *const *right, long double *size) {
    long double total = 0;
    for (int i = 0; i < count; i++) {
        const number *x = numbers_of(left[i]), *y = numbers_of(right[i]);
        for (int64_t j = 0; j < kn_array_size(left[i]); j++)
            total += creall(x[j] * y[j]), *size += cabsl(x[j] * y[j]);
    }
    return total;
}

static void check_against_differences(const subject *forward, kn_array *const *inputs, arrays slopes,
                                      const char *path) {
    const double step = 1e-6;
    arrays ends[2];
    for (int side = 0; side < 2; side++) {
        kn_array *h = kn_float(s, side ? step : -step), *moved[2];
        for (int i = 0; i < 2; i++)
            moved[i] = kn_add(s, inputs[i], kn_multiply(s, h, forward->directions[i]));
        ends[side] = results_of(forward->inner, moved);
    }
    for (int i = 0; i < forward->count; i++) {
        number *rises = numbers_of(ends[1].of[i]);
        const number *starts = numbers_of(ends[0].of[i]);
        assert_dtype(slopes.of[i], kn_array_dtype(ends[0].of[i]));
        for (int64_t j = 0; j < kn_array_size(slopes.of[i]); j++)
            rises[j] = (rises[j] - starts[j]) / (2 * step);
        assert_near(scratch_text("%sjvp against differences, result %d", path, i),
                    kn_array_size(slopes.of[i]), numbers_of(slopes.of[i]), rises, 1e-6);
    }
}

static void check_orders(const subject *f, kn_array *const *inputs, int orders, const char *path) {
    const subject forward = forward_of(f, inputs), backward = backward_of(f, inputs);
    const arrays slopes = results_of(&forward, inputs), gradients = results_of(&backward, inputs);
    check_against_differences(&forward, inputs, slopes, path);
    long double size = 1;
    const number ahead = paired(f->count, slopes.of, backward.directions, &size),
                 back = paired(2, gradients.of, forward.directions, &size);
    assert_near(scratch_text("%svjp against jvp", path), 1, &(number){back / size}, &(number){ahead / size},
                1e-12);
    if (orders == 1) return;
    check_orders(&forward, inputs, orders - 1, scratch_text("%sjvp, then ", path));
    check_orders(&backward, inputs, orders - 1, scratch_text("%svjp, then ", path));
}

static arrays sample_inputs(kn_dtype dtype) {
    return (arrays){
        {random_array(dtype, KN_INTS(2, 3, 4), 0.2, 1), random_array(dtype, KN_INTS(3, 4), 0.2, 1)}};
}

/* `mapped` has a bit for each input that differs among the calls. */
static kn_status check_vmap(const subject *f, kn_array *const *inputs, unsigned mapped) {
    arrays other = sample_inputs(kn_array_dtype(inputs[0])), stacks = {{inputs[0], inputs[1]}}, found = {{0}},
           expected;
    int64_t axes[] = {KN_NONE, KN_NONE};
    for (int i = 0; i < 2; i++)
        if (mapped >> i & 1)
            stacks.of[i] = kn_stack(s, KN_ARRAYS(inputs[i], other.of[i], inputs[i]), axes[i] = i);
        else other.of[i] = inputs[i];
    const kn_status status = kn_vmap(s, f->step, 2, stacks.of, axes, f->count, found.of, CALLING(f));
    if (status != KN_OK) return status;
    const arrays first = results_of(f, inputs), second = results_of(f, other.of);
    for (int i = 0; i < f->count; i++)
        expected.of[i] = kn_stack(s, KN_ARRAYS(first.of[i], second.of[i], first.of[i]), 0);
    assert_all_near(scratch_text("vmap over %u", mapped), f->count, found, expected, 1e-11);
    return KN_OK;
}

static arrays each_as(int count, kn_array *const *given, kn_dtype dtype) {
    arrays made = {{0}};
    for (int i = 0; i < count; i++) made.of[i] = kn_astype(s, given[i], dtype);
    return made;
}

/* A derivative has the type of what it belongs to, and about the value that float64 gives it. */
static void check_narrow_type(const subject *f, kn_array *const *inputs, kn_dtype dtype, double tolerance) {
    const arrays narrow = each_as(2, inputs, dtype), wide = each_as(2, narrow.of, KN_FLOAT64);
    subject own = *f, exact = *f;
    own.origin = narrow.of[0], exact.origin = wide.of[0];
    const arrays values = results_of(&own, narrow.of);
    subject forward = forward_of(&own, narrow.of), backward = backward_of(&own, narrow.of);
    const arrays slopes = results_of(&forward, narrow.of), gradients = results_of(&backward, narrow.of);
    for (int i = 0; i < f->count; i++) assert_dtype(slopes.of[i], kn_array_dtype(values.of[i]));
    for (int i = 0; i < 2; i++) assert_dtype(gradients.of[i], dtype);
    assert_ok(kn_eval(2, gradients.of));
    if (!tolerance) return;
    forward.inner = backward.inner = &exact;
    assert_all_near(scratch_text("jvp in %s", kn_dtype_name(dtype)), f->count, slopes,
                    results_of(&forward, wide.of), tolerance);
    assert_all_near(scratch_text("vjp in %s", kn_dtype_name(dtype)), 2, gradients,
                    results_of(&backward, wide.of), tolerance);
}

static kn_status run_summed(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                            void *context) {
    const subject *inner = ((const subject *)context)->inner;
    const kn_status status = inner->step(scope, inputs, key, outputs, (void *)inner);
    for (int i = 0; i < inner->count; i++) outputs[i] = kn_sum(scope, outputs[i], NULL);
    return status;
}

/* Tracing changes no bit of a result, nor the order in which it is then summed. */
static void check_values(const subject *f, kn_array *const *inputs) {
    const subject sums = {run_summed, .count = f->count, .inner = f};
    const arrays plain = results_of(&sums, inputs);
    arrays traced, slopes;
    assert_ok(kn_jvp(s, run_summed, 2, inputs, inputs, f->count, traced.of, slopes.of, CALLING(&sums)));
    for (int i = 0; i < f->count; i++) assert_same(traced.of[i], plain.of[i]);
}

/* a, moved a little by the results. */
static kn_status run_nudge(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                           void *context) {
    (void)key;
    kn_array *sums[MOST_RESULTS];
    const kn_status status = run_summed(scope, inputs, (kn_key){0}, sums, context);
    outputs[0] = inputs[0];
    for (int i = 0; status == KN_OK && i < ((const subject *)context)->inner->count; i++) {
        kn_array *a = outputs[0], *y = sums[i];
        outputs[0] = KN_FORMULA(scope, "a + 1e-4 * sin(y.real)", a, y);
    }
    return status;
}

static kn_status run_looped(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                            void *context) {
    (void)key;
    return kn_loop(scope, run_nudge, LOOP_STEPS, 2, inputs, 1, outputs, KN_LOOP(.context = context));
}

static kn_status run_unrolled(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                              void *context) {
    kn_status status = KN_OK;
    outputs[0] = inputs[0];
    for (int i = 0; i < LOOP_STEPS && status == KN_OK; i++)
        status = run_nudge(scope, KN_ITEMS(kn_array *, outputs[0], inputs[1]), key, outputs, context);
    return status;
}

static void check_in_loop(const subject *f, kn_array *const *inputs) {
    const subject looped = {run_looped, .count = 1, .inner = f},
                  unrolled = {run_unrolled, .count = 1, .inner = f};
    assert_same(results_of(&looped, inputs).of[0], results_of(&unrolled, inputs).of[0]);
    subject backward = backward_of(&looped, inputs);
    const arrays found = results_of(&backward, inputs);
    backward.inner = &unrolled;
    assert_all_near("vjp of a loop", 2, found, results_of(&backward, inputs), 1e-12);
}

/* What waits for a value cannot be recorded. */
static void check_recorded(const subject *f, kn_array *const *inputs) {
    kn_recording *recording = NULL;
    const kn_status status =
        kn_record(f->step, 2, inputs, f->count, KN_RECORD(.context = (void *)f), &recording);
    if (status != KN_OK) {
        assert_status(status, KN_ERROR_VALUE, "read a value");
        return;
    }
    arrays found;
    assert_ok(kn_replay(s, recording, 2, inputs, (kn_key){0}, f->count, found.of));
    kn_recording_free(recording);
    assert_all_near("a replay", f->count, found, results_of(f, inputs), 0);
}

static void check_against_cpu(const subject *derivative, kn_array *const *inputs) {
    kn_device *cpu = NULL;
    assert_ok(kn_device_open("cpu", &cpu));
    subject there = *derivative, inner = *derivative->inner;
    kn_array *moved[] = {kn_to_device(s, inputs[0], cpu), kn_to_device(s, inputs[1], cpu)};
    inner.origin = moved[0], there.inner = &inner;
    for (int i = 0; i < MOST_RESULTS && there.directions[i]; i++)
        there.directions[i] = kn_to_device(s, there.directions[i], cpu);
    assert_all_near("against the CPU", there.count, results_of(derivative, inputs), results_of(&there, moved),
                    1e-9);
}

static void check_in_type(subject f, unsigned flags, kn_dtype dtype) {
    describe_case("%s, in %s", f.text, kn_dtype_name(dtype));
    random_seed(1); /* so that a new case does not move the others nearer to a tie */
    const arrays inputs = sample_inputs(dtype);
    f.origin = inputs.of[0];
    const arrays values = results_of(&f, inputs.of);
    while (f.count < MOST_RESULTS && values.of[f.count]) f.count++;
    const subject forward = forward_of(&f, inputs.of), backward = backward_of(&f, inputs.of);
    if (!runs_on("cpu")) {
        check_against_cpu(&backward, inputs.of);
        if (!runs_on("opencl")) check_against_cpu(&forward, inputs.of);
        return;
    }
    check_values(&f, inputs.of);
    check_orders(&f, inputs.of, flags & FIRST_ORDER ? 1 : case_count(2, 2, 2), "");
    if (flags & READS) assert_status(check_vmap(&f, inputs.of, 3), KN_ERROR_VALUE, "no one value");
    for (unsigned mapped = 1; mapped <= 3 && !(flags & READS); mapped++) {
        assert_ok(check_vmap(&f, inputs.of, mapped));
        const kn_status status = check_vmap(mapped == 1 ? &forward : &backward, inputs.of, mapped);
        if (mapped > 1 && flags & UNCOUNTED) assert_status(status, KN_ERROR_VALUE, "no reverse mode");
        else assert_ok(status);
    }
    if (dtype != KN_FLOAT64) return;
    check_in_loop(&f, inputs.of);
    if (f.step == run_formula) check_recorded(&backward, inputs.of); /* the others build patterns */
    check_narrow_type(&f, inputs.of, KN_FLOAT32, flags & DISCONTINUOUS ? 0 : 1e-3);
    check_narrow_type(&f, inputs.of, KN_FLOAT16, flags & DISCONTINUOUS ? 0 : 0.03);
    check_narrow_type(&f, inputs.of, KN_BFLOAT16, 0);
}

/* PoCL takes only a few cases, unless KILN_TEST_SCALE is 2 or more. */
static bool takes_all(void) { return !runs_on("opencl") || case_count(0, 0, 1) > 1; }

static void check_subject(subject f, unsigned flags) {
    if (!(flags & ON_GPU) && !takes_all()) return;
    check_in_type(f, flags, KN_FLOAT64);
    if (!(flags & REAL) && takes_all()) check_in_type(f, flags, KN_COMPLEX128);
    kn_scope_clear(s);
}

static bool is_defined(const char *text, kn_dtype dtype) {
    kn_array *a = kn_zeros(s, NULL, dtype, 0, NULL), *b = a;
    return kn_array_status(KN_FORMULA(s, text, a, b)) == KN_OK;
}

/* A GPU gets the sum of many ops, which is one kernel. */
TEST(every_elementwise_op) {
    static const char *const operands[] = {"", "a", "a, b", "a.real > b.real, a, b"};
    const char *name = NULL, *sums[2] = {"a", "a"};
    for (int position = 0, arity = 0; (name = kn_elementwise_name(position, &arity)); position++) {
        char text[128];
        snprintf(text, sizeof text, "%s(%s%s)", name, strcmp(name, "acosh") ? "" : "1 + ", operands[arity]);
        if (!is_defined(text, KN_FLOAT64)) continue;
        const bool is_real = !is_defined(text, KN_COMPLEX128);
        sums[is_real] = scratch_text("%s + %s", sums[is_real], text);
        if (!runs_on("cpu")) continue;
        check_subject((subject){run_formula, .text = text}, (is_real ? REAL : 0) | DISCONTINUOUS);
        if (is_real) snprintf(text, sizeof text, "%s(%s)", name, arity == 1 ? "a - 0.6" : "a - 0.6, 0.6 - b");
        if (is_real && strcmp(name, "ndtri") != 0)
            check_subject((subject){run_formula, .text = text}, REAL | DISCONTINUOUS);
    }
    for (int i = 0; i < 2; i++)
        check_in_type((subject){run_formula, .text = sums[i]}, DISCONTINUOUS, KN_FLOAT64);
    check_in_type((subject){run_formula, .text = sums[0]}, 0, KN_COMPLEX128);
}

TEST(every_formula) {
    for (int i = 0; i < COUNT_OF(rule_cases); i++)
        check_subject((subject){run_formula, .text = rule_cases[i].text}, rule_cases[i].flags);
}

static void assert_has_case(const char *name) {
    for (int i = 0; i < COUNT_OF(rule_cases); i++)
        for (const char *text = rule_cases[i].text, *at = text; (at = strstr(at, name)); at++)
            if (at[strlen(name)] == '(' && (at == text || !(isalnum(at[-1]) || at[-1] == '_'))) return;
    fail_because("%s has no case in rule_cases.h", name);
}

TEST(every_function_has_a_case) {
    for (const function *const *table = function_tables; *table; table++)
        for (const function *row = *table; row->name; row++) assert_has_case(row->name);
    for (kn_distribution_kind kind = KN_BITS; kn_distribution_name(kind); kind++)
        assert_has_case(kn_distribution_name(kind));
}

/* What formulas do not have. A step gets b transposed. */

/* Two of shape (4, 4), from a: out of order, with a duplicate, and with nothing in row 2 unless it is
 * `whole`. */
static kn_sparse *matrices_from(kn_scope *scope, kn_array *a, bool is_whole) {
    kn_array *n = kn_int(scope, is_whole ? 10 : 9);
    return kn_sparse_from_coo(scope, 4, 4,
                              KN_FORMULA(scope, "asarray([3, 0, 1, 0, 3, 1, 0, 3, 1, 2])[:n]", a, n),
                              KN_FORMULA(scope, "asarray([3, 0, 1, 2, 0, 0, 0, 1, 3, 2])[:n]", a, n),
                              KN_FORMULA(scope, "reshape(a, (2, 12))[:, :n] + 0.5", a, n), NULL);
}

#define STEP(name)                                                                                  \
    static void name##_of(kn_scope *scope, kn_array *a, kn_array *b, kn_array **y);                 \
    static kn_status name(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs, \
                          void *unused) {                                                           \
        (void)key, (void)unused;                                                                    \
        name##_of(scope, inputs[0], kn_matrix_transpose(scope, inputs[1]), outputs);                \
        return KN_OK;                                                                               \
    }                                                                                               \
    static void name##_of(kn_scope *scope, kn_array *a, kn_array *b, kn_array **y)

STEP(sparse_sums) {
    kn_sparse *m = matrices_from(scope, a, false);
    y[0] = kn_spmm(scope, m, b, KN_SPMM(.alpha = kn_float(scope, 1.5), .reduction = KN_SPARSE_MEAN));
    y[1] = kn_sparse_values(
        scope, kn_sddmm(scope, m, b, a, KN_SDDMM(.alpha = kn_int(scope, 2), .beta = kn_int(scope, 3))));
}

STEP(sparse_options) {
    kn_sparse *m = matrices_from(scope, a, false);
    kn_array *v = KN_FORMULA(scope, "b[:, 0]", b);
    y[0] = kn_spmv(scope, kn_sparse_transpose(scope, m), v,
                   KN_SPMM(.alpha = KN_FORMULA(scope, "b[0, 1]", b), .beta = KN_FORMULA(scope, "b[0, 2]", b),
                           .addend = v));
    y[1] = kn_sparse_reduce_rows(scope, m, KN_SPARSE_SUM);
    y[2] = kn_sparse_to_dense(scope, kn_sparse_with_values(scope, m, KN_FORMULA(scope, "ravel(b)[:8]", b)));
    y[3] = kn_sparse_diagonal(scope, m, -1);
}

STEP(sparse_extremes) {
    kn_sparse *m = matrices_from(scope, a, false);
    y[0] = kn_spmm(scope, m, b, KN_SPMM(.alpha = kn_int(scope, -2), .reduction = KN_SPARSE_MAX));
    y[1] = kn_sparse_reduce_rows(scope, m, KN_SPARSE_MIN);
    y[2] = kn_sparse_values(scope, kn_sparse_softmax(scope, m));
}

STEP(sparse_attention) {
    y[0] = kn_sparse_attention(scope, matrices_from(scope, a, false), kn_matrix_transpose(scope, a), b,
                               kn_square(scope, b), NULL);
}

STEP(sparse_scaled_attention) {
    kn_sparse *mask = matrices_from(scope, a, false);
    const kn_sparse_attention_options *options =
        KN_SPARSE_ATTENTION(.scale = KN_FORMULA(scope, "b[0, 0]", b));
    y[0] = kn_sparse_attention(scope, mask, b, b, kn_matrix_transpose(scope, a), options);
    kn_sparse_attention_backward(scope, mask, b, b, kn_matrix_transpose(scope, a), y[0], &y[1], &y[2], &y[3],
                                 options);
}

STEP(sparse_solutions) {
    kn_sparse *m = matrices_from(scope, a, true),
              *one = kn_sparse_with_values(scope, m, KN_FORMULA(scope, "ravel(b)[:9]", b));
    y[0] = kn_sparse_solve_triangular(scope, m, b, NULL);
    y[1] = kn_sparse_solve_triangular(scope, one, kn_matrix_transpose(scope, a),
                                      KN_TRIANGLE(.upper = true, .unit_diagonal = true));
    y[2] = kn_sparse_solve_triangular(scope, m, KN_FORMULA(scope, "b[:, 0]", b), KN_TRIANGLE(.upper = true));
    y[3] = kn_sparse_values(scope, kn_spgemm(scope, matrices_from(scope, a, false), one));
}

STEP(sparse_patterns) {
    kn_device *cpu = NULL;
    assert_ok(kn_device_open("cpu", &cpu));
    y[0] = kn_spmm(scope, kn_sparse_from_dense(scope, KN_FORMULA(scope, "a * (a.real > 0.5)", a)), b, NULL);
    kn_array *starts = KN_FORMULA(scope, "[0, 1, 3]", b), *at = KN_FORMULA(scope, "argsort(b[0].real)", b),
             *v = KN_FORMULA(scope, "b[1]", b);
    y[1] = kn_sparse_to_dense(scope, kn_sparse_from_csr(scope, 2, 3, starts, at, v, NULL));
    kn_sparse *moved = kn_sparse_to_device(scope, kn_sparse_from_csc(scope, 3, 2, starts, at, v, NULL), cpu);
    y[2] = kn_to_device(scope, kn_sparse_to_dense(scope, moved), kn_array_device(a));
}

STEP(windows) {
    kn_array *start = KN_FORMULA(scope, "argmax(b[:3, 0].real)", b);
    y[0] = kn_index(scope, a, KN_INDEX(KN_ELLIPSIS, KN_FROM(start, 2)));
    y[1] = kn_copy(scope, b);
    assert_ok(kn_assign(y[1], KN_INDEX(KN_FROM(start, 2)), KN_FORMULA(scope, "a[:, :, 0] * b[0]", a, b)));
}

#define CHECK_STEP(name, flags) check_subject((subject){name, .text = #name}, flags)

TEST(sparse_matrices) {
    CHECK_STEP(sparse_sums, 0);
    CHECK_STEP(sparse_options, 0);
    CHECK_STEP(sparse_extremes, REAL | DISCONTINUOUS);
    CHECK_STEP(sparse_attention, REAL | ON_GPU);
    CHECK_STEP(sparse_scaled_attention, REAL);
    CHECK_STEP(sparse_solutions, 0);
    CHECK_STEP(sparse_patterns, READS | DISCONTINUOUS);
}

TEST(slices_that_start_at_data) { CHECK_STEP(windows, DISCONTINUOUS); }

TEST(random_programs) {
    run_programs(case_count(600, 20, 0),
                 FAMILY(.most_elements = 60, .most_steps = 12, .is_differentiated = true));
    run_programs(case_count(20, 2, 0),
                 FAMILY(.most_elements = 40, .most_steps = 3, .most_turns = 8, .is_differentiated = true));
}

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
