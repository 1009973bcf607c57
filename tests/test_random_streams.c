/* Element i of a draw depends on the key and on i alone: not on the size, shape, view, fusion or threads. */
#include "support_random.h"

#include <inttypes.h>

/* Large enough for the schedules that give a thread several elements. */
enum { LARGE = 1 << 18, LONGEST = LARGE + 2048 };

/* The first EXACT are identical on every device. Where compiling is slow, only the first few are tried. */
static const scalar_draw draws[] = {
    {KN_BITS, KN_UINT32, {0}},
    {KN_UNIFORM, KN_FLOAT64, {-3, 7}},
    {KN_INTEGERS, KN_UINT32, {0, 3e9}},
    {KN_UNIFORM, KN_FLOAT32, {-3, 7}},
    {KN_POISSON, KN_INT32, {30}},
    {KN_BITS, KN_UINT64, {0}},
    {KN_UNIFORM, KN_FLOAT16, {0, 1}},
    {KN_UNIFORM, KN_BFLOAT16, {1, 2}},
    {KN_INTEGERS, KN_INT64, {-5e18, 5e18}},
    {KN_INTEGERS_INCLUSIVE, KN_INT8, {-7, 100}},
    {KN_BERNOULLI, KN_BOOL, {0.3}},
    {KN_BINOMIAL, KN_INT64, {100, 0.7}},
    {KN_NORMAL, KN_FLOAT32, {1, 2}},
    {KN_NORMAL, KN_FLOAT64, {1, 2}},
    {KN_GAMMA, KN_FLOAT32, {0.7, 1}},
    {KN_POISSON, KN_INT64, {1e6}},
};
enum { EXACT = 12, DRAWS = COUNT_OF(draws) };

static int draws_tried(void) {
    const int count = case_count(DRAWS, DRAWS, 2);
    return count < DRAWS ? count : DRAWS;
}

/* A form shows, at its own position i, the stream's element first + step * i, or else what `position` says.
 */
typedef struct form {
    kn_array *(*make)(scalar_draw d, const struct form *f);
    int64_t count, first, step;
    int64_t (*position)(int64_t i);
} form;

static void check_form(form f, int count) {
    kn_array *results[DRAWS];
    for (int k = 0; k < count; k++) results[k] = f.make(draws[k], &f);
    /* Where compiling is quick, each has a kernel to itself, as it would in use. */
    if (runs_on("opencl")) assert_ok(kn_eval(count, results));
    for (int k = 0; k < count; k++) {
        describe_case("%s, %" PRId64 " from %" PRId64 " by %" PRId64, name_of(draws[k]), f.count, f.first,
                      f.step);
        const size_t size = kn_dtype_size(draws[k].dtype);
        const char *stream =
            bytes_of(drawn_on(k < EXACT ? the_cpu() : NULL, draws[k], KN_INTS(LONGEST), KEY));
        const char *got = bytes_of(results[k]);
        assert_int_equal(kn_array_size(results[k]), f.count);
        for (int64_t i = 0; i < f.count; i++) {
            const int64_t at = f.position ? f.position(i) : f.first + f.step * i;
            if (memcmp(got + (size_t)i * size, stream + (size_t)at * size, size) != 0)
                fail_because("element %" PRId64 " is not the stream's element %" PRId64, i, at);
        }
    }
}

static kn_array *skipped(scalar_draw d, const form *f) {
    return drawn_on(NULL, d, KN_INTS(f->count), kn_key_skip(KEY, (uint64_t)f->first));
}

TEST(any_size) {
    static const int64_t sizes[] = {1, 1025, LARGE + 5, LARGE + 8};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        check_form((form){skipped, sizes[i], 0, 1, NULL}, draws_tried());
}

TEST(any_offset) {
    if (draws_tried() < DRAWS) check_form((form){skipped, 1025, 3, 1, NULL}, EXACT);
    for (int64_t offset = 1; offset <= 3; offset++) {
        check_form((form){skipped, LARGE + 8, offset, 1, NULL}, draws_tried());
        if (draws_tried() < DRAWS) continue;
        check_form((form){skipped, offset == 2 ? LARGE + 5 : 1025, 1000 + offset, 1, NULL}, draws_tried());
    }
}

static kn_array *sliced(scalar_draw d, const form *f) {
    const int64_t stop = f->first + f->step * f->count;
    return kn_index(s, drawn_on(NULL, d, KN_INTS(LONGEST), KEY), KN_INDEX(KN_SLICE(f->first, stop, f->step)));
}

TEST(any_slice) {
    check_form((form){sliced, LARGE + 8, 3, 1, NULL}, draws_tried());
    check_form((form){sliced, LARGE / 3, 2, 3, NULL}, draws_tried());
    check_form((form){sliced, LARGE + 8, LARGE + 101, -1, NULL}, draws_tried());
}

enum { ROWS = 511, COLUMNS = 515 };

static kn_array *matrix(scalar_draw d, const form *f) {
    kn_array *x = drawn_on(NULL, d, KN_INTS(ROWS, COLUMNS), KEY);
    return f->position ? kn_matrix_transpose(s, x) : x;
}
static int64_t transposed_position(int64_t i) { return i % ROWS * COLUMNS + i / ROWS; }

/* Its rows are whole packs, but begin at every place in a block. */
static kn_array *inner_columns(scalar_draw d, const form *f) {
    return kn_index(s, drawn_on(NULL, d, KN_INTS(f->count / 512, 513), KEY),
                    KN_INDEX(KN_ALL, KN_RANGE(1, 513)));
}
static int64_t inner_position(int64_t i) { return i + i / 512 + 1; }

TEST(any_shape) {
    check_form((form){matrix, (int64_t)ROWS * COLUMNS, 0, 1, NULL}, draws_tried());
    check_form((form){matrix, (int64_t)ROWS * COLUMNS, 0, 0, transposed_position}, draws_tried());
    check_form((form){inner_columns, LARGE + 512, 0, 0, inner_position}, draws_tried());
}

static int64_t scattered_position(int64_t i) { return i * 7919 % LONGEST; }

static kn_array *gathered(scalar_draw d, const form *f) {
    kn_array *positions =
        kn_remainder(s, kn_arange_i64(s, NULL, KN_INT64, 0, 7919 * f->count, 7919), kn_int(s, LONGEST));
    return kn_take(s, drawn_on(NULL, d, KN_INTS(LONGEST), KEY), positions, 0);
}

TEST(any_gather) { check_form((form){gathered, 1000, 0, 0, scattered_position}, draws_tried()); }

static kn_array *checksum(kn_array *x, int64_t axis) {
    /* Whole numbers, so that the order of the sum does not matter. */
    const bool is_float = is_real_float(kn_array_dtype(x));
    kn_array *whole = is_float ? kn_multiply(s, kn_astype(s, x, KN_FLOAT64), kn_float(s, 0x1p52)) : x;
    return kn_sum(s, kn_astype(s, whole, KN_INT64), KN_REDUCE(KN_AXES(axis)));
}

TEST(fused_into_a_reduction) {
    static const int64_t shapes[][3] = {{1, LARGE + 8, 1}, {1043, 252, 1}, {ROWS, COLUMNS, 0}};
    const int count = draws_tried();
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        kn_array *sums[DRAWS];
        for (int k = 0; k < count; k++)
            sums[k] = checksum(drawn_on(NULL, draws[k], 2, shapes[i], KEY), shapes[i][2]);
        if (runs_on("opencl")) assert_ok(kn_eval(count, sums));
        for (int k = 0; k < count; k++) {
            describe_case("%s, shape %d", name_of(draws[k]), i);
            kn_array *stored = drawn_on(k < EXACT ? the_cpu() : NULL, draws[k], 2, shapes[i], KEY);
            assert_ok(kn_eval(KN_ARRAYS(stored)));
            assert_same(sums[k], checksum(kn_to_device(s, stored, the_cpu()), shapes[i][2]));
        }
    }
}

SCENARIO(hash_every_draw) {
    s = kn_scope_new();
    for (int k = 0; k < DRAWS; k++) {
        const size_t size = (LARGE + 5) * kn_dtype_size(draws[k].dtype);
        unsigned char *data = malloc(size);
        const kn_status status =
            kn_to_host(drawn_on(NULL, draws[k], KN_INTS(LARGE + 5), kn_key_skip(KEY, 1)), data, size);
        uint64_t hash = 0;
        for (size_t i = 0; status == KN_OK && i < size; i++) hash = hash * 1000003 + data[i];
        free(data);
        if (status != KN_OK) return 1;
        printf("%" PRIx64 "\n", hash);
    }
    kn_scope_free(s);
    return 0;
}

TEST(any_thread_count) {
    if (!runs_on("cpu")) skip_because("only the CPU has a thread count");
    const char *alone = run_scenario("hash_every_draw", "KILN_THREADS=1");
    assert_true(strlen(alone) > DRAWS);
    assert_string_equal(run_scenario("hash_every_draw", "KILN_THREADS=2"), alone);
    assert_string_equal(run_scenario("hash_every_draw", "KILN_THREADS=7"), alone);
}
