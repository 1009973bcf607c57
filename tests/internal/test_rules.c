/* Every operation's rules: forward mode against differences, reverse mode against that, both again for the
 * derivatives themselves, and vmap against single calls. The op table and the formula language's tables say
 * what there is to check. A GPU, where each kernel costs a compile, is compared with the CPU instead. */
#include "formula/function.h"
#include "programs/run.h"
#include "rule_cases.h"
#include "rule_subjects.h"

#include <ctype.h>

enum { LOOP_STEPS = 10 };

static void assert_all_near(const char *what, int count, arrays found, arrays expected, double tolerance) {
    assert_ok(kn_eval(count, found.of));
    for (int i = 0; i < count; i++) {
        check_shape(HERE, found.of[i], kn_array_ndim(expected.of[i]), kn_array_shape(expected.of[i]));
        assert_near(scratch_text("%s, result %d", what, i), kn_array_size(found.of[i]),
                    numbers_of(found.of[i]), numbers_of(expected.of[i]), tolerance);
    }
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
    need_float64();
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
    run_programs(case_count(600, 20, 2),
                 FAMILY(.most_elements = 60, .most_steps = 12, .is_differentiated = true));
    run_programs(case_count(20, 2, 0),
                 FAMILY(.most_elements = 40, .most_steps = 3, .most_turns = 8, .is_differentiated = true));
}
