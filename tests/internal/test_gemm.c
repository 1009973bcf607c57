/* The BLAS routines, on layouts of every kind, against sums of small integers, which are exact. */
#include "ops/build.h"
#include "runtime/kernel.h"
#include "support.h"
#include "target/target.h"

/* Such a sum may not fit a 16-bit float, and a library may round it before it adds a bias, or after. */
enum { LONG_SUM = 1000 };

typedef enum arrangement { DENSE, PADDED, SHARED, ARRANGEMENTS } arrangement;

/* Lays a batch of matrices out, and fills their buffer. */
static kn_array *operand(gemm_operand *x, const gemm_problem *p, int64_t rows, int64_t columns,
                         arrangement how) {
    x->offset = how == DENSE ? 0 : 1 + random_below(4);
    x->leading = (x->is_transposed ? rows : columns) + (how == PADDED ? 3 : 0);
    const int64_t one = x->leading * (x->is_transposed ? columns : rows);
    x->batch_stride = how == SHARED ? 0 : one + (how == PADDED);
    const int64_t size = x->offset + x->batch_stride * (p->batch - 1) + one;
    number *values = scratch((size_t)size * sizeof *values);
    for (int64_t i = 0; i < size; i++)
        values[i] = number_of(random_below(7) - 3, is_complex((kn_dtype)p->dtype) ? random_below(7) - 3 : 0);
    return array_of_numbers((kn_dtype)p->dtype, KN_INTS(size), values);
}

static number at(const number *values, gemm_operand x, int64_t matrix, int64_t row, int64_t column) {
    return values[x.offset + matrix * x.batch_stride +
                  (x.is_transposed ? column * x.leading + row : row * x.leading + column)];
}

static void run_routine(const gemm_problem *p, const routine *r, kn_array *a, kn_array *b, kn_array *bias,
                        kn_array *out) {
    BEGIN_CALL(s, "gemm");
    node *nodes[] = {call_array(c, a), call_array(c, b), call_array(c, p->has_bias ? bias : out),
                     call_array(c, out)};
    buffer *buffers[] = {nodes[0]->buffer, nodes[1]->buffer, nodes[2]->buffer, nodes[3]->buffer};
    const launch l = {.routine = r,
                      .blocks = 1,
                      .buffer_count = 3 + (int)p->has_bias,
                      .words = (const int64_t *)p,
                      .word_count = sizeof *p / sizeof p->m};
    device_lock(nodes[0]->device);
    call_check(c, kernel_launch(nodes[0]->device, l, buffers, 1U << (l.buffer_count - 1)));
    device_unlock(nodes[0]->device);
    assert_ok(call_end(c));
}

static void check_product(kn_dtype dtype, const int64_t extents[4], int variant) {
    gemm_problem p = {dtype,
                      extents[0],
                      extents[1],
                      extents[2],
                      extents[3],
                      .a.is_transposed = variant & 1,
                      .b.is_transposed = variant >> 1 & 1,
                      .out_offset = variant % 3};
    const gemm_library *library = gemm_library_for(kn_array_device(VECTOR(KN_INT8, 0)), &p);
    if (!library || p.dtype != dtype) skip_because("the device has no BLAS for %s", kn_dtype_name(dtype));
    p.has_bias = library->folds_bias && extents[3] < LONG_SUM && random_below(2);
    describe_case("%s, %d of %d by %d by %d, variant %d, bias %d", kn_dtype_name(dtype), (int)p.batch,
                  (int)p.m, (int)p.n, (int)p.k, variant, (int)p.has_bias);
    kn_array *a = operand(&p.a, &p, p.m, p.k, variant % ARRANGEMENTS),
             *b = operand(&p.b, &p, p.k, p.n, variant * 2 % ARRANGEMENTS);
    kn_array *bias = operand(&(gemm_operand){0}, &p, 1, p.n, DENSE);
    const number *left = numbers_of(a), *right = numbers_of(b), *added = numbers_of(bias);

    const int64_t size = p.out_offset + p.batch * p.m * p.n + 1;
    number *expected = scratch((size_t)size * sizeof *expected), *entry = expected + p.out_offset;
    for (int64_t i = 0; i < size; i++)
        expected[i] = NAN; /* what was there must neither count nor be overrun */
    kn_array *out = array_of_numbers(dtype, KN_INTS(size), expected);
    for (int64_t row = 0; row < p.batch * p.m; row++) {
        for (int64_t column = 0; column < p.n; column++, entry++) {
            *entry = p.has_bias ? added[column] : 0;
            for (int64_t i = 0; i < p.k; i++)
                *entry += at(left, p.a, row / p.m, row % p.m, i) * at(right, p.b, row / p.m, i, column);
        }
    }
    run_routine(&p, library->routine, a, b, bias, out);
    assert_same(out, array_of_numbers(dtype, KN_INTS(size), expected));
}

static void check_type(kn_dtype dtype) {
    if (runs_on("opencl") && case_count(1, 1, 1) == 1)
        skip_because("CLBlast takes 20 s to compile for each type; KILN_TEST_SCALE=2 runs it");
    /* The batch, m, n and k. */
    static const int64_t cases[][4] = {{2, 5, 7, 9},    {3, 17, 1, 33},    {2, 1, 19, 8},   {1, 1, 1, 40},
                                       {4, 6, 5, 1},    {300, 8, 16, 24},  {1, 4, 8, 5000}, {70001, 2, 2, 2},
                                       {1, 64, 64, 64}, {3, 128, 256, 128}};
    for (int i = 0; i < fmin(case_count(9, COUNT_OF(cases), 1), COUNT_OF(cases)); i++)
        for (int variant = 1; variant <= (i < 5 ? case_count(12, 12, 1) : case_count(2, 6, 1)); variant++)
            check_product(dtype, cases[i], variant);
}

/* Each has ragged ends, and is cut along another of its extents. */
TEST(the_cpus_own_loops) {
    if (!runs_on("cpu")) skip_because("they are the CPU's");
    static const int64_t cases[][4] = {{1, 101, 131, 19}, {2, 7, 37, 1030}, {1, 13, 4200, 3},
                                       {1, 1, 4200, 21},  {2, 3, 45, 77},   {1, 50, 1, 17000},
                                       {1, 2, 9, 17000}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        for (int variant = 0; variant < 4; variant++)
            check_product(i % 2 == variant / 2 ? KN_FLOAT32 : KN_FLOAT64, cases[i], variant);
}

TEST(float32) { check_type(KN_FLOAT32); }
TEST(float64) { check_type(KN_FLOAT64); }
TEST(complex64s) { check_type(KN_COMPLEX64); }
TEST(complex128s) { check_type(KN_COMPLEX128); }
TEST(float16) { check_type(KN_FLOAT16); }
TEST(bfloat16) { check_type(KN_BFLOAT16); }
