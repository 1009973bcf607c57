/* Kernels from text, portable and native. */
#include "support.h"

#include <kiln/kernel.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIGNATURE "KN_INOUT(float, x), KN_VALUE(int32_t, by)"

static kn_status run_once(const char *signature, const char *code, const kn_kernel_options *options,
                          int count, kn_array *const *arguments) {
    kn_kernel *kernel = NULL;
    kn_status status = kn_kernel_new("change", signature, code, options, &kernel);
    if (status == KN_OK)
        status = kn_kernel_launch(kernel, KN_LAUNCH(.grid = {1}, .block = {2}, .shared_bytes = 8), count,
                                  arguments);
    kn_kernel_free(kernel);
    return status;
}

static const char *const adds = "KN_FOR_THREADS(i, 2) x[i] += by;";

TEST(two_kernels_with_one_name_each_run_their_own_body) {
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2);
    assert_ok(run_once(SIGNATURE, adds, NULL, KN_ARRAYS(x, kn_int(s, 10))));
    assert_ok(run_once(
        "\xef\xbb\xbf( KN_INOUT( float32 , x ),\r\n KN_VALUE(int, by) )\r\n",
        "\xef\xbb\xbf// scales\r\nKN_FOR_THREADS(i, N)\r\n x[i] = times(x[i], by); // all",
        KN_KERNEL_OPTIONS(.helpers =
                              "#define N 2\r\nKN_HELPER(float, times, (float a, int b), return a * b;)"),
        KN_ARRAYS(x, kn_int(s, 2))));
    const kn_stats before = stats_now();
    assert_ok(run_once(SIGNATURE, adds, NULL, KN_ARRAYS(x, kn_bool(s, true))));
    assert_int_equal(RISE(before, compiles) + RISE(before, disk_cache_hits), 0);
    assert_values(x, 23, 25);
}

TEST(arguments_are_counted_and_values_must_fit) {
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2);
    assert_status(run_once(SIGNATURE, adds, NULL, KN_ARRAYS(x)), KN_ERROR_TYPE,
                  "change: it takes 2 arguments, not 1");
    assert_status(run_once(SIGNATURE, adds, NULL, KN_ARRAYS(x, x)), KN_ERROR_TYPE,
                  "parameter by takes a scalar");
    assert_status(run_once(SIGNATURE, adds, NULL, KN_ARRAYS(x, kn_float(s, 1.5))), KN_ERROR_TYPE,
                  "parameter by takes a scalar");
    assert_status(run_once(SIGNATURE, adds, NULL, KN_ARRAYS(x, kn_int(s, INT64_C(1) << 31))),
                  KN_ERROR_OVERFLOW, "parameter by does not fit");
    assert_status(kn_kernel_launch(NULL, KN_LAUNCH(.grid = {1}), 0, NULL), KN_ERROR_VALUE, "NULL");
    assert_values(x, 1, 2);
}

TEST(a_wrong_name_or_signature_is_explained) {
    kn_kernel *kernel = NULL;
    assert_status(kn_kernel_new("a b", "", "", NULL, &kernel), KN_ERROR_VALUE, "not an identifier");
    assert_status(kn_kernel_new("k", "float *x", "", NULL, &kernel), KN_ERROR_VALUE,
                  "has \"float *x\" where KN_IN");
    assert_status(kn_kernel_new("k", "KN_IN(real, x)", "", NULL, &kernel), KN_ERROR_TYPE,
                  "parameter x has the type real");
    assert_status(kn_kernel_new("k", "KN_IN(int, x), KN_OUT(int, x)", "", NULL, &kernel), KN_ERROR_VALUE,
                  "two parameters are named x");
    const char *many = "";
    for (int i = 0; i < 17; i++) many = scratch_text("%s KN_VALUE(int, v%d),", many, i);
    assert_status(kn_kernel_new("k", many, "", NULL, &kernel), KN_ERROR_VALUE, "at most 16");
    assert_status(
        kn_kernel_new("k", "", "\177ELF", KN_KERNEL_OPTIONS(.language = KN_CUBIN, .code_size = 4), &kernel),
        KN_ERROR_FORMAT, "not a whole cubin");
    assert_null(kernel);
}

TEST(a_compile_error_has_the_log_and_the_users_line) {
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2);
    assert_status(run_once(SIGNATURE, "KN_FOR_THREADS(i, 2) {\n\n    x[i] = kn_misspelt;\n}", NULL,
                           KN_ARRAYS(x, kn_int(s, 1))),
                  KN_ERROR_COMPILE, "misspelt");
    assert_status(KN_ERROR_COMPILE, KN_ERROR_COMPILE, runs_on("cuda") ? "change(3)" : "change:3:");
    assert_values(x, 1, 2);
}

SCENARIO(launch_without_a_compiler) {
    kn_array *x = kn_ones(NULL, NULL, KN_FLOAT32, KN_INTS(2)), *by = kn_int(NULL, 1);
    if (run_once(SIGNATURE, adds, NULL, KN_ARRAYS(x, by)) == KN_ERROR_UNAVAILABLE)
        printf("%s", kn_last_error());
    kn_release(x), kn_release(by);
    return 0;
}

TEST(a_missing_compiler_is_named) {
    assert_non_null(strstr(run_scenario("launch_without_a_compiler", "KILN_DEVICE=cpu KILN_CC=no-such-cc"),
                           "cannot run the C compiler no-such-cc"));
}

TEST(native_code_is_checked_against_its_signature) {
    const kn_kernel_options *native =
        KN_KERNEL_OPTIONS(.language = runs_on("cuda") ? KN_CUDA_C : KN_OPENCL_C);
    const char *code = runs_on("cuda")
                           ? "extern \"C\" __global__ void change(float *x, int by) { extern __shared__ "
                             "float kept[]; int i = threadIdx.x;"
                             "kept[i] = x[i]; __syncthreads(); x[i] = kept[1 - i] + by; }"
                           : "__kernel void change(__global float *x, int by, __local float *kept) { int i = "
                             "get_local_id(0);"
                             "kept[i] = x[i]; barrier(CLK_LOCAL_MEM_FENCE); x[i] = kept[1 - i] + by; }";
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2), *ten = kn_int(s, 10);
    if (runs_on("cpu")) {
        assert_status(run_once(SIGNATURE, code, native, KN_ARRAYS(x, ten)), KN_ERROR_VALUE,
                      scratch_text("written for OpenCL, and cannot run on %s", kn_device_name(NULL)));
        return;
    }
    assert_ok(run_once(SIGNATURE, code, native, KN_ARRAYS(x, ten)));
    assert_status(run_once("KN_INOUT(float, x)", code, native, KN_ARRAYS(x)), KN_ERROR_TYPE,
                  "1 parameters are declared, but the kernel takes");
    assert_status(run_once("KN_INOUT(float, x), KN_VALUE(int64_t, by)", code, native, KN_ARRAYS(x, ten)),
                  KN_ERROR_TYPE, "parameter by is declared as a value of int64");
    if (runs_on("opencl"))
        assert_status(run_once("KN_INOUT(double, x), KN_VALUE(int, by)", code, native,
                               KN_ARRAYS(VECTOR(KN_FLOAT64, 1, 2), ten)),
                      KN_ERROR_TYPE, "takes float *");
    assert_status(run_once("",
                           runs_on("cuda") ? "__global__ void change() {}"
                                           : "__kernel void other(__global int *x) { *x = 1; }",
                           native, 0, NULL),
                  KN_ERROR_COMPILE, "of that name");
    assert_values(x, 12, 11);
}

TEST(ptx_and_cubins_load) {
    if (!runs_on("cuda")) skip_because("they are CUDA's");
    const char *ptx =
        ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry change(.param .u64 x, .param .u32 "
        "by) {\n"
        ".reg .u64 at; .reg .u32 whole; .reg .f32 value; ld.param.u64 at, [x]; ld.param.u32 whole, [by];\n"
        "cvt.rn.f32.s32 value, whole; st.f32 [at], value; ret; }\n";
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2);
    assert_ok(run_once(SIGNATURE, ptx, KN_KERNEL_OPTIONS(.language = KN_PTX), KN_ARRAYS(x, kn_int(s, 7))));
    assert_values(x, 7, 2);
    assert_status(
        run_once("", ".version 7.0\n.target sm_75\nnonsense", KN_KERNEL_OPTIONS(.language = KN_PTX), 0, NULL),
        KN_ERROR_COMPILE, "line 3");

    const char *source = scratch_path("change.ptx"), *cubin = scratch_path("change.cubin");
    FILE *file = fopen(source, "w");
    fputs(ptx, file), fclose(file);
    if (system(scratch_text("nvcc -arch=native -cubin -o '%s' '%s'", cubin, source)) != 0)
        skip_because("nvcc is needed to make a cubin");
    char *code = scratch(1 << 16);
    file = fopen(cubin, "rb");
    const size_t size = fread(code, 1, 1 << 16, file);
    fclose(file);
    assert_ok(run_once(SIGNATURE, code, KN_KERNEL_OPTIONS(.language = KN_CUBIN, .code_size = size),
                       KN_ARRAYS(x, kn_int(s, 8))));
    assert_values(x, 8, 2);
    assert_status(
        run_once(SIGNATURE, code, KN_KERNEL_OPTIONS(.language = KN_CUBIN, .code_size = size - 1), 0, NULL),
        KN_ERROR_FORMAT, "whole cubin");
}

TEST(names_and_bools_mean_what_they_do_in_c) {
    kn_array *flags = VECTOR(KN_BOOL, 1, 0);
    assert_ok(run_once("KN_OUT(bool, local), KN_VALUE(bool, new)",
                       "const int half = 128, kernel = 2 * new;\n"
                       "KN_FOR_THREADS(class, 2) local[class] = clamp(class * half * kernel);",
                       KN_KERNEL_OPTIONS(.helpers = "KN_HELPER(int, clamp, (int this), return this;)"),
                       KN_ARRAYS(flags, kn_bool(s, true))));
    assert_values(flags, 0, 1);
}

TEST(what_would_overrun_memory_is_refused) {
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2);
    assert_status(run_once("KN_OUT(float, x)", "KN_PRODUCT(float, sums, 16, 8);", NULL, KN_ARRAYS(x)),
                  KN_ERROR_VALUE, "a multiple of 32 threads");
    if (!runs_on("cpu")) return;
    assert_status(
        run_once("KN_OUT(float, x)",
                 "KN_SHARED volatile float huge[1 << 24]; KN_FOR_THREADS(i, 2) huge[(int)x[i]] = 0;", NULL,
                 KN_ARRAYS(x)),
        KN_ERROR_COMPILE, "frame");
}

TEST(the_grid_is_found_after_other_options) {
    assert_int_equal(kn_grid_axes_in(".block = {plan.grid}, .grid = {3, 0}"), 2);
}

static void *add_one(void *x) {
    kn_array *by = kn_int(NULL, 1);
    const kn_status status = run_once(SIGNATURE, adds, NULL, KN_ARRAYS(x, by));
    kn_release(by);
    return status == KN_OK ? x : NULL;
}

SCENARIO(read_during_a_compile) {
    kn_scope *own = kn_scope_new();
    kn_array *x = kn_ones(own, NULL, KN_FLOAT32, KN_INTS(2));
    pthread_t launcher;
    if (pthread_create(&launcher, NULL, add_one, x)) return 1;
    const char *sign = getenv("COMPILER_WAITS");
    while (sign && access(sign, F_OK)) usleep(1000);
    double sum = 0;
    (void)kn_item_f64(kn_sum(own, kn_ones(own, NULL, KN_FLOAT32, KN_INTS(3)), NULL), &sum);
    if (sign) unlink(sign);
    void *launched = NULL;
    pthread_join(launcher, &launched);
    printf("%g %s", sum, launched ? "launched" : "failed");
    kn_scope_free(own);
    return 0;
}

TEST(a_compile_does_not_hold_up_other_threads) {
    if (!runs_on_host()) skip_because("the scenario chooses its own device");
    const char *compiler = scratch_path("cc");
    FILE *script = fopen(compiler, "w");
    assert_non_null(script);
    fputs("#!/bin/sh\n: >\"$COMPILER_WAITS\"\n"
          "for i in $(seq 1000); do [ -e \"$COMPILER_WAITS\" ] || exec $USUAL \"$@\"; sleep 0.01; done\nexit "
          "1\n",
          script);
    assert_int_equal(fclose(script) | chmod(compiler, 0700), 0);
    const char *settings =
        scratch_text("USUAL=${KILN_CC:-cc} KILN_DEVICE=cpu KILN_CC=%s KILN_CACHE_DIR=%s COMPILER_WAITS=%s",
                     compiler, scratch_path("cache"), scratch_path("waits"));
    assert_string_equal(run_scenario("read_during_a_compile", settings), "3 launched");
}

/* The first launch has to evaluate both of its arrays, which on a GPU lets go of the device's lock. */
static void *add_ones_to_both(void *arrays) {
    kn_array *const *both = arrays;
    kn_kernel *kernel = NULL;
    kn_status status = kn_kernel_new("both", "KN_INOUT(float, x), KN_INOUT(float, y)",
                                     "KN_FOR_THREADS(i, 2) x[i] += 1, y[i] += 1;", NULL, &kernel);
    for (int i = 0; i < 50 && status == KN_OK; i++)
        status = kn_kernel_launch(kernel, KN_LAUNCH(.grid = {1}), 2, both);
    kn_kernel_free(kernel);
    return status == KN_OK ? arrays : NULL;
}

TEST(launches_from_several_threads_lose_no_write) {
    kn_array *x = kn_negative(s, VECTOR(KN_FLOAT32, 1, 2)), *y = kn_abs(s, VECTOR(KN_FLOAT32, -3, 4));
    kn_array *orders[][2] = {{x, y}, {y, x}, {x, y}};
    pthread_t threads[COUNT_OF(orders)];
    void *results[COUNT_OF(orders)];
    for (int i = 0; i < COUNT_OF(orders); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, add_ones_to_both, orders[i]), 0);
    for (int i = 0; i < COUNT_OF(orders); i++) pthread_join(threads[i], &results[i]);
    for (int i = 0; i < COUNT_OF(orders); i++) assert_non_null(results[i]);
    assert_values(x, 149, 148);
    assert_values(y, 153, 154);
}
