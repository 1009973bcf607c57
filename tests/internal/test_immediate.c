/* What is computed at the call has the bits that kernels give. Each case is made both ways. */
#include "runtime/device.h"
#include "support.h"

#include <complex.h>
#include <fenv.h>

static kn_device *host(void) {
    kn_device *cpu = NULL;
    assert_ok(kn_device_open("cpu", &cpu));
    return cpu;
}

static void use_kernels(bool is_wanted) {
    host()->immediate_elements = is_wanted ? 0 : MOST_IMMEDIATE_ELEMENTS;
}

/* A NaN's sign and payload are free, so each becomes the same one. */
static void assert_same_bits(kn_array *x, kn_array *expected) {
    use_kernels(true);
    assert_int_equal(kn_array_status(x), kn_array_status(expected));
    if (kn_array_status(x) != KN_OK) return;
    const size_t size = kn_dtype_size(kn_array_dtype(x)) * (size_t)kn_array_size(x);
    void *ours = scratch(size + 1), *theirs = scratch(size + 1);
    const kn_status status = kn_to_host(expected, theirs, size);
    assert_int_equal(kn_to_host(x, ours, size), status);
    if (status != KN_OK) return;
    assert_same(x, expected);
    if (memcmp(ours, theirs, size) == 0) return;
    const number *a = numbers_of(x), *b = numbers_of(expected);
    for (int64_t i = 0; i < kn_array_size(x); i++) {
        const long double parts[][2] = {{creall(a[i]), creall(b[i])}, {cimagl(a[i]), cimagl(b[i])}};
        for (int j = 0; j < 2; j++)
            if (!isnan(parts[j][0]) && !signbit(parts[j][0]) != !signbit(parts[j][1]))
                fail_because("element %d has the other zero", (int)i);
    }
}

/* How many cases took no launch, which shows that they test something. */
static int immediate_cases;

#define assert_both_ways(expression)                           \
    do {                                                       \
        assert_ok(kn_synchronize(NULL));                       \
        use_kernels(false);                                    \
        const kn_stats before = stats_now();                   \
        kn_array *at_once = (expression);                      \
        const bool is_well = kn_eval(1, &at_once) == KN_OK;    \
        immediate_cases += is_well && !RISE(before, launches); \
        use_kernels(true);                                     \
        assert_same_bits(at_once, expression);                 \
    } while (0)

static kn_dtype any_dtype(void) { return (kn_dtype)(KN_BOOL + random_below(KN_COMPLEX128)); }

/* Stored, with awkward values among the others. */
static kn_array *any_values(kn_dtype dtype, int ndim, const int64_t *extents) {
    static const double awkward[] = {0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, 1e-40, 1e-310, 3e9, 0.5};
    int64_t size = 1;
    for (int d = 0; d < ndim; d++) size *= extents[d];
    double *parts = scratch(2 * (size_t)size * sizeof *parts);
    const int64_t rarity = random_below(2) ? 4 : 100000;
    for (int64_t i = 0; i < 2 * size; i++)
        parts[i] =
            random_below(rarity) ? 8 * random_fraction() - 3 : awkward[random_below(COUNT_OF(awkward))];
    use_kernels(true);
    kn_array *x = kn_astype(s, kn_from_host(s, NULL, KN_COMPLEX128, ndim, extents, parts), dtype);
    assert_ok(kn_eval(1, &x));
    return x;
}

/* In any order of axes, and with any steps. */
static kn_array *any_layout(kn_dtype dtype, int ndim, const int64_t *extents) {
    if (!ndim || random_below(2)) return any_values(dtype, ndim, extents);
    const bool is_transposed = random_below(2);
    int64_t whole[3];
    kn_subscript slices[3];
    for (int d = 0; d < ndim; d++) {
        const int64_t extent = extents[is_transposed ? ndim - 1 - d : d], step = 1 + random_below(2);
        whole[d] = 1 + extent * step;
        slices[d] = random_below(3) ? KN_SLICE(1, KN_NONE, step) : KN_SLICE(KN_NONE, 0, -step);
    }
    kn_array *x = kn_index(s, any_values(dtype, ndim, whole), ndim, slices);
    return is_transposed ? kn_permute_dims(s, x, 0, NULL) : x;
}

static int any_shape(int64_t *extents) {
    static const int64_t longest[] = {0, 1024, 32, 10};
    const int ndim = (int)random_below(4);
    for (int d = 0; d < ndim; d++) extents[d] = 1 + random_below(random_below(2) ? longest[ndim] : 5);
    return ndim;
}

static kn_array *any_operand(kn_dtype dtype, int ndim, const int64_t *extents) {
    if (!random_below(8)) return random_below(2) ? kn_int(s, random_below(300) - 20) : kn_float(s, 0.1);
    int64_t own[3];
    const int dropped = random_below(3) ? 0 : (int)random_below(ndim + 1);
    for (int d = dropped; d < ndim; d++) own[d - dropped] = random_below(5) ? extents[d] : 1;
    return any_layout(random_below(4) ? dtype : any_dtype(), ndim - dropped, own);
}

TEST(elementwise_functions_and_casts) {
    immediate_cases = 0;
    int cases = 0;
    for (int position = 0, arity = 0; kn_elementwise_name(position, &arity); position++) {
        for (kn_dtype dtype = KN_BOOL; dtype <= KN_COMPLEX128; dtype++, cases += 2, kn_scope_clear(s)) {
            describe_case("%s of %s", kn_elementwise_name(position, NULL), kn_dtype_name(dtype));
            int64_t extents[3];
            const int ndim = any_shape(extents);
            kn_array *operands[3], *x = any_layout(dtype, ndim, extents);
            for (int i = 0; i < arity; i++) operands[i] = any_operand(dtype, ndim, extents);
            operands[random_below(arity)] = x;
            assert_both_ways(kn_elementwise(s, position, arity, operands));
            const kn_dtype other = (kn_dtype)(KN_BOOL + position % KN_COMPLEX128);
            assert_both_ways(kn_astype(s, x, other));
        }
    }
    assert_true(immediate_cases > cases * 3 / 4);
}

TEST(reductions_and_products) {
    typedef kn_array *reduction(kn_scope *, kn_array *, const kn_reduce_options *);
    static reduction *const reductions[] = {kn_sum,    kn_prod,   kn_min,  kn_max,
                                            kn_argmin, kn_argmax, kn_mean, kn_any};
    immediate_cases = 0;
    for (int i = 0; i < 800; i++, kn_scope_clear(s)) {
        describe_case("case %d", i);
        int64_t extents[3];
        const int ndim = any_shape(extents);
        const kn_dtype dtype = random_below(2) ? KN_FLOAT32 : any_dtype();
        kn_array *x = any_layout(dtype, ndim, extents);
        const int64_t axis = random_below(ndim + !ndim);
        const kn_reduce_options *along = ndim && random_below(2) ? KN_REDUCE(KN_AXES(axis)) : NULL;
        reduction *reduce = reductions[i % COUNT_OF(reductions)];
        assert_both_ways(reduce(s, kn_multiply(s, x, x), along));
        assert_both_ways(reduce(s, x, along));
        kn_array *column = any_layout(dtype, 1, ndim ? &extents[ndim - 1] : (int64_t[]){1});
        if (ndim) assert_both_ways(kn_matmul(s, x, column, NULL));
    }
    assert_true(immediate_cases > 1500);
}

static kn_array *with_part(kn_array *x, int count, const kn_subscript *subscripts, kn_array *value) {
    kn_array *copy = kn_copy(s, x);
    assert_ok(kn_assign(copy, count, subscripts, value));
    return copy;
}

TEST(writes_joins_and_generated_arrays) {
    immediate_cases = 0;
    for (int i = 0; i < 300; i++, kn_scope_clear(s)) {
        describe_case("case %d", i);
        int64_t extents[3];
        const int ndim = any_shape(extents);
        if (!ndim) continue;
        const kn_dtype dtype = any_dtype();
        kn_array *x = any_layout(dtype, ndim, extents), *y = any_layout(dtype, ndim, extents);
        kn_subscript part[3];
        for (int d = 0; d < ndim; d++)
            part[d] = random_below(4) ? KN_SLICE(random_below(2), KN_NONE, random_below(4) ? 1 : 2)
                                      : KN_AT(random_below(extents[d]));
        assert_both_ways(with_part(x, ndim, part, kn_index(s, y, ndim, part)));
        const int axis = (int)random_below(ndim);
        const int64_t reach = extents[axis] + (i % 8 == 0);
        kn_array *positions = random_array(KN_INT32, KN_INTS(1 + i % 5), (double)-reach, (double)reach - 1);
        assert_both_ways(kn_take(s, x, positions, axis));
        positions = random_array(KN_INT64, ndim, extents, 0, (double)reach - 1);
        assert_both_ways(kn_take_along_axis(s, x, positions, axis));
        assert_both_ways(kn_concat(s, KN_ARRAYS(x, y, x), axis));
        assert_both_ways(kn_multiply(s, kn_eye(s, NULL, dtype, 1 + i % 7, 5, 1), kn_int(s, 3)));
        const kn_key key = kn_key_from_seed((uint64_t)i);
        const kn_distribution *how =
            i % 3 ? KN_DISTRIBUTION(KN_NORMAL) : KN_DISTRIBUTION(KN_GAMMA, kn_float(s, 0.7));
        assert_both_ways(kn_random(s, NULL, i % 2 ? KN_FLOAT32 : KN_FLOAT64, ndim, extents, how, key));
    }
    assert_true(immediate_cases > 1100);
}

static kn_number any_number(kn_dtype dtype, bool may_be_weak) {
    static const double exponents[] = {2, 0.5, -1, 0.1};
    if (may_be_weak && !random_below(3))
        return random_below(2)
                   ? (kn_number){NULL, KN_INT64, {.int64 = random_below(2) ? 2 : random_below(600) - 300}}
                   : (kn_number){NULL, KN_FLOAT64, {.float64 = exponents[random_below(4)]}};
    kn_array *x = any_values(dtype, KN_INTS(3));
    assert_ok(kn_synchronize(NULL));
    use_kernels(false);
    kn_number found;
    assert_true(kn_try_get(x, KN_INTS(-2), &found));
    assert_same_bits(kn_from_number(s, &found), kn_index(s, x, KN_INDEX(KN_AT(1))));
    return found;
}

TEST(numbers_are_what_arrays_would_hold) {
    int applied = 0, written = 0;
    for (int position = 0, arity = 0; kn_elementwise_name(position, &arity) && arity < 3; position++) {
        for (int i = 0; i < 45; i++, kn_scope_clear(s)) {
            const kn_dtype dtype = (kn_dtype)(KN_BOOL + i % KN_COMPLEX128);
            describe_case("%s of %s", kn_elementwise_name(position, NULL), kn_dtype_name(dtype));
            kn_number operands[2], result;
            operands[i % arity] = any_number(dtype, false);
            operands[!(i % arity)] = any_number(random_below(2) ? dtype : any_dtype(), true);
            kn_array *arrays[] = {kn_from_number(s, &operands[0]), kn_from_number(s, &operands[1])};
            kn_array *target = any_values(dtype, KN_INTS(2, 3));
            kn_array *before = kn_from_host(s, NULL, dtype, KN_INTS(2, 3), bytes_of(target));
            use_kernels(false);
            const bool is_applied = kn_try_elementwise(position, arity, operands, &result);
            const bool is_written = kn_try_set(target, KN_INTS(1, -1), &operands[1]);
            use_kernels(true);
            if (is_applied)
                assert_same_bits(kn_from_number(s, &result), kn_elementwise(s, position, arity, arrays));
            assert_same_bits(target, is_written ? with_part(before, KN_INDEX(KN_AT(1), KN_AT(2)), arrays[1])
                                                : before);
            applied += is_applied, written += is_written;
        }
    }
    assert_true(applied > 1500 && written > 1500);
}

TEST(short_cuts_leave_errors_and_waits_to_the_usual_calls) {
    use_kernels(false);
    kn_array *x = VECTOR(KN_INT8, 1, 2, 3);
    kn_number one = {NULL, KN_INT64, {.int64 = 1}}, found, large = {NULL, KN_INT64, {.int64 = 300}};
    assert_false(kn_try_get(NULL, KN_INTS(0), &found) || kn_try_get(x, KN_INTS(3), &found) ||
                 kn_try_get(x, KN_INTS(-4), &found) || kn_try_get(x, KN_INTS(0, 0), &found) ||
                 kn_try_get(x, 1, NULL, &found) || kn_try_get(x, KN_INTS(0), NULL) ||
                 kn_try_get(kn_reshape(s, x, KN_INTS(2)), KN_INTS(0), &found));
    assert_false(kn_try_set(x, KN_INTS(0), &large) || kn_try_set(x, KN_INTS(0), NULL) ||
                 kn_try_set(x, KN_INTS(0), &(kn_number){0}));
    assert_false(kn_try_elementwise(-1, 1, &one, &found) || kn_try_elementwise(0, 1, &one, &found) ||
                 kn_try_elementwise(0, 1, NULL, &found));
    assert_fails(kn_from_number(s, NULL), KN_ERROR_VALUE, "NULL");
    assert_fails(kn_from_number(s, &(kn_number){.dtype = KN_INT8}), KN_ERROR_TYPE, "weak scalar");

    kn_array *out_of_range = kn_take(s, x, VECTOR(KN_INT64, 0, 7), 0),
             *in_range = kn_take(s, x, kn_broadcast_to(s, VECTOR(KN_INT64, 2), KN_INTS(2000)), 0);
    assert_ok(kn_eval(KN_ARRAYS(out_of_range)));
    assert_ok(kn_eval(KN_ARRAYS(in_range)));
    assert_ok(kn_synchronize(NULL));
    assert_false(kn_try_get(out_of_range, KN_INTS(0), &found));
    assert_fails(kn_add(s, out_of_range, out_of_range), KN_ERROR_INDEX, "index 7");
    assert_true(kn_try_get(in_range, KN_INTS(0), &found) && found.as.int8 == 3);

    kn_array *copy = kn_copy(s, x);
    assert_false(kn_try_set(x, KN_INTS(1), &one));
    assert_ok(kn_assign(x, KN_INDEX(KN_AT(1)), kn_int(s, 5)));
    assert_true(kn_try_set(x, KN_INTS(2), &one));
    assert_values(x, 1, 5, 1);
    assert_values(copy, 1, 2, 3);
}

TEST(wrapped_memory_is_still_read_late_and_written_through) {
    use_kernels(false);
    double memory[] = {1, 2, 3};
    kn_array *x = kn_wrap(s, KN_FLOAT64, KN_INTS(3), memory, NULL), *twice = kn_add(s, x, x);
    memory[0] = 4;
    assert_values(twice, 8, 4, 6);
    const kn_number seven = {NULL, KN_INT64, {.int64 = 7}};
    assert_true(kn_try_set(x, KN_INTS(2), &seven) && memory[2] == 7);
    assert_ok(kn_assign(x, KN_INDEX(KN_RANGE(1, 3)), kn_index(s, x, KN_INDEX(KN_RANGE(0, 2)))));
    assert_true(memory[0] == 4 && memory[1] == 4 && memory[2] == 2);
    assert_false(kn_try_set(kn_wrap(s, KN_FLOAT64, KN_INTS(3), memory, KN_WRAP(.read_only = true)),
                            KN_INTS(0), &seven));
    kn_scope_clear(s);
}

TEST(the_callers_rounding_and_flags_play_no_part) {
    use_kernels(false);
    kn_array *x = VECTOR(KN_FLOAT64, 1, 0), *y = VECTOR(KN_FLOAT64, 3, 0);
    fesetround(FE_UPWARD), feclearexcept(FE_ALL_EXCEPT);
    kn_array *quotients = kn_divide(s, x, y);
    const int raised = fetestexcept(FE_ALL_EXCEPT), rounding = fegetround();
    fesetround(FE_TONEAREST);
    assert_true(!raised && rounding == FE_UPWARD);
    assert_values(quotients, 1.0 / 3, NAN);
}

TEST(a_long_chain_takes_no_launch_and_no_memory) {
    use_kernels(false);
    kn_array *x = kn_retain(VECTOR(KN_FLOAT32, 0, 1, 2));
    const kn_stats before = stats_now();
    for (int i = 0; i < 20000; i++, kn_scope_clear(s)) kn_set(&x, kn_add(s, x, kn_int(s, 1)));
    assert_true(!RISE(before, launches) && stats_now().live_bytes == before.live_bytes);
    assert_values(x, 20000, 20001, 20002);
    kn_release(x);
}

TEST(a_chain_that_began_with_a_kernel_comes_back_to_the_call) {
    use_kernels(false);
    kn_array *total = kn_sum(s, counting(KN_FLOAT64, KN_INTS(2000)), NULL);
    for (int i = 0; i < 500; i++) total = kn_add(s, total, kn_int(s, 1));
    const kn_stats before = stats_now();
    for (int i = 0; i < 500; i++) total = kn_add(s, total, kn_int(s, 1));
    assert_values(total, 2000000);
    assert_true(!RISE(before, launches));
}

TEST(a_pending_array_that_is_read_element_by_element_is_stored) {
    use_kernels(false);
    kn_array *x = kn_add(s, counting(KN_INT32, KN_INTS(5000)), kn_int(s, 1));
    const kn_stats before = stats_now();
    for (int i = 0; i < 200; i++) assert_values(kn_index(s, x, KN_INDEX(KN_AT(i))), i + 1);
    assert_true(RISE(before, launches) < 20);
}
