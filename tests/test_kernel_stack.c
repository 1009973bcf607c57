/* On the CPU a kernel's memory is on a thread's stack, which it must never overflow. */
#include "support.h"

#include <kiln/kernel.h>
#include <pthread.h>

// clang-format off
/* The positions come from x, so that no compiler can drop the memory. */
KN_KERNEL(huge_shared, (KN_INOUT(float, x)),
    KN_SHARED float b[4194304];
    KN_FOR_THREADS(i, 4194304) b[i] = x[0] + (float)i;
    KN_SYNC();
    KN_FOR_THREADS(i, 1) x[0] = b[(int)x[1]];
)
KN_KERNEL(huge_tile, (KN_INOUT(float, x)),
    KN_TILE(float, t, 8192, 8192);
    KN_FOR_TILE(t, r, c) KN_SET(t, r, c, x[0] + (float)c);
    KN_SYNC();
    KN_FOR_THREADS(i, 1) x[0] = KN_GET(t, (int)x[1], (int)x[1]);
)
KN_KERNEL(huge_together, (KN_INOUT(float, x)),
    KN_TILE(float, t, 512, 1024);
    KN_SLOTTED_ACCUMULATOR(double, sums, t, 2);
    KN_FOR_THREADS(i, 1) KN_SINK_AS(sums, 0, (int)x[0], 0, 1);
    KN_SYNC();
    KN_FOR_THREADS(i, 1) x[0] = KN_SOURCE(sums, (int)x[1], 0);
)
KN_KERNEL(huge_product, (KN_INOUT(float, x)),
    KN_TILE(float, column, 2048, 1);
    KN_TILE(float, row, 1, 2048);
    KN_PRODUCT(float, sums, 2048, 2048);
    KN_FILL(column, x[0]);
    KN_FILL(row, x[1]);
    KN_SYNC();
    KN_MULTIPLY_ADD(sums, column, row);
    KN_STORE_PRODUCT(float, sums, x, kn_row_major(1, 1), 0, 0);
)
KN_KERNEL(huge_slots, (KN_INOUT(float, x)),
    KN_PRIVATE(float, own, 4194304);
    KN_FOR_THREADS(i, 4194304) KN_SLOT(own, i) = x[0] + (float)i;
    KN_SYNC();
    KN_FOR_THREADS(i, 4194304) if (i == (int)x[1]) x[0] = KN_SLOT(own, i);
)
KN_KERNEL(large_shared, (KN_INOUT(float, x)),
    KN_SHARED float b[1048576];
    KN_FOR_THREADS(i, 1048576) b[i] = x[0] + (float)i;
    KN_SYNC();
    KN_FOR_THREADS(i, 1) x[0] = b[(int)x[1]];
)
KN_KERNEL(sized_by_argument, (KN_INOUT(float, x), KN_VALUE(int, n)),
    KN_SHARED float b[2 * n];
    KN_FOR_THREADS(i, n) b[i] = 1;
    KN_SYNC();
    KN_FOR_THREADS(i, 1) x[0] = b[(int)x[1]];
)
KN_KERNEL(sized_by_threads, (KN_INOUT(float, x)),
    KN_SHARED float b[KN_THREADS];
    KN_FOR_THREADS(i, KN_THREADS) b[i] = x[0] + (float)i;
    KN_SYNC();
    KN_FOR_THREADS(i, 1) x[0] = b[(int)x[1]];
)
KN_KERNEL(sized_as_it_runs, (KN_INOUT(float, x)),
    const int many = (int)x[0] << 22;
    KN_SHARED float b[KN_THREADS * 16384], c[many];
    KN_FOR_THREADS(i, many) b[i] = c[i] = (float)i;
    KN_SYNC();
    KN_FOR_THREADS(i, 1) x[0] = b[(int)x[1]] + c[(int)x[1]];
)
// clang-format on

TEST(too_much_memory_is_refused) {
    kn_status (*const launches[])(const kn_launch_options *, kn_array *) = {
        huge_shared_launch, huge_tile_launch, huge_together_launch, huge_product_launch, huge_slots_launch};
    /* The last two are in registers on a GPU, whose compiler would take minutes over them. */
    for (int i = 0; i < (runs_on("cpu") ? COUNT_OF(launches) : 3); i++)
        for (int checked = 0; checked <= runs_on("cpu"); checked++) {
            describe_case("kernel %d", i);
            kn_array *x = VECTOR(KN_FLOAT32, 1, 2);
            const kn_status status = launches[i](KN_LAUNCH(.grid = {1}, .checked = checked), x);
            if (runs_on("cpu")) assert_status(status, KN_ERROR_COMPILE, "frame");
            assert_int_not_equal(status, KN_OK);
            if (runs_on("cpu")) assert_values(x, 1, 2);
        }
}

TEST(a_size_may_not_come_from_the_launch) {
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2);
    assert_status(sized_by_argument_launch(KN_LAUNCH(.grid = {1}), x, 1 << 24), KN_ERROR_COMPILE,
                  "depends on n");
    kn_kernel *k = NULL;
    assert_status(kn_kernel_new("k", "", "KN_PRIVATE(float, own, KN_GRID_X);", NULL, &k), KN_ERROR_COMPILE,
                  "depends on KN_GRID_X");
    assert_ok(sized_by_threads_launch(KN_LAUNCH(.grid = {1}), x));
    assert_values(x, 3, 2);
}

TEST(a_size_that_only_c_allows_gets_the_stack_that_it_needs) {
    if (!runs_on("cpu")) skip_because("a GPU's compiler refuses it");
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2);
    assert_ok(sized_as_it_runs_launch(KN_LAUNCH(.grid = {1}), x));
    assert_values(x, 4, 2);
}

static void *launch_large(void *x) {
    return large_shared_launch(KN_LAUNCH(.grid = {1}), x) == KN_OK ? x : NULL;
}

SCENARIO(small_stacks) {
    s = kn_scope_new();
    kn_array *x = kn_full(s, NULL, KN_FLOAT32, KN_INTS(2), kn_float(s, 2));
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 20);
    pthread_t thread;
    void *launched = NULL;
    if (pthread_create(&thread, &small, launch_large, x) || pthread_join(thread, &launched) || !launched)
        return 1;
    return !launch_large(x) || kn_print(stdout, x, NULL) != KN_OK;
}

TEST(a_large_kernel_runs_whatever_the_callers_stack) {
    if (!runs_on_host()) skip_because("only the CPU in this process has 4 MiB of shared memory");
    assert_string_equal(run_scenario("small_stacks", ""), "[6. 2.]\n");
    assert_string_equal(run_scenario("small_stacks", "ulimit -s 1024;"), "[6. 2.]\n");
}
