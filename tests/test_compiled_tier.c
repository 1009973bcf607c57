/* The CPU's second tier gives the interpreter's bits, and only ever stands in for it. */
#include "support.h"
#include "support_workloads.h"

#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static kn_array *drawn(kn_dtype dtype, int64_t rows, int64_t columns) {
    static uint64_t seed;
    kn_array *x = kn_random(s, NULL, KN_FLOAT64, KN_INTS(rows, columns),
                            KN_DISTRIBUTION(KN_NORMAL, kn_int(s, 3), kn_int(s, 4)), kn_key_from_seed(++seed));
    x = kn_astype(s, x, dtype);
    kn_eval(1, &x);
    return x;
}

/* All NaNs count as one. */
static void print_digest(kn_array *x) {
    const size_t count = (size_t)kn_array_size(x);
    double *values = malloc(count * sizeof *values);
    uint64_t digest = kn_to_host(kn_astype(s, x, KN_FLOAT64), values, count * sizeof *values), bits = 0;
    if (digest != KN_OK) exit(1);
    for (size_t i = 0; i < count; i++)
        memcpy(&bits, &values[i], sizeof bits),
            digest = digest * 31 + (isnan(values[i]) ? 1 : bits ^ bits >> 32);
    printf("%llx ", (unsigned long long)digest);
    free(values);
}

static uint64_t builds(void) {
    kn_stats stats = {.size = sizeof stats};
    kn_device_stats(NULL, &stats);
    return stats.compiles + stats.disk_cache_hits;
}

/* Whole sets of columns, by each route, and lone ones that end with their arrays. */
static void print_short_rows(void) {
    kn_array *three = drawn(KN_FLOAT32, 22003, 3), *seven = drawn(KN_FLOAT32, 9403, 7),
             *eight = drawn(KN_INT32, 9403, 8), *four = drawn(KN_FLOAT64, 17001, 4);
    print_digest(KN_FORMULA(s, "cross(three, three[::-1]) * sum(three, axis=1, keepdims=true)", three));
    print_digest(KN_FORMULA(s,
                            "t = argmax(eight, axis=1) + sum(seven, axis=1); u = astype(t, float32); "
                            "stack((u, -u, u + 1, u * u, u - 2, u * 3), axis=1)",
                            seven, eight));
    print_digest(
        KN_FORMULA(s, "m = max(four, axis=1) + four[::-1, 3]; stack((m, m * four[:, 3]), axis=1)", four));
}

/* Positions from either end, numbers on both sides of 32 bits, and one position that is out of range. */
static void print_positions(kn_array *table, kn_array *a) {
    print_digest(KN_FORMULA(s, "table[astype(a, int64) % 18 - 9, astype(a * 100, int64)]", table, a));
    print_digest(KN_FORMULA(s, "astype(a * 3e8, int64) - astype(astype(a, float64) * 4e8, int64)", a));
    kn_array *beyond = KN_FORMULA(s, "k = arange(1000); sum(table[where(k == 613, -10, k % 9), k])", table);
    if (kn_item_f64(beyond, &(double){0}) != KN_ERROR_INDEX) exit(1);
    printf("%s ", kn_last_error());
}

SCENARIO(digests) {
    s = kn_scope_new();
    kn_array *a = drawn(KN_FLOAT32, 1001, 10), *b = drawn(KN_FLOAT32, 1001, 10),
             *i = drawn(KN_INT32, 1001, 10), *prices[2];
    black_scholes(a, b, a, prices);
    print_digest(prices[1]);
    print_digest(nearest_centre(drawn(KN_FLOAT32, 5003, 16), drawn(KN_FLOAT32, 64, 16)));
    print_digest(nbody(drawn(KN_FLOAT64, 301, 3)));
    print_digest(layer_norm(drawn(KN_FLOAT32, 7, 999), drawn(KN_FLOAT32, 1, 999), drawn(KN_FLOAT32, 1, 999)));
    print_digest(KN_FORMULA(s,
                            "where(isnan(sqrt(a)) | (a < b), maximum(sqrt(b), floor(a)), astype(a * b, int8) "
                            "// i + (i << i) % 7)",
                            a, b, i));
    print_digest(
        KN_FORMULA(s, "(a < b) * a + astype(a > 1, int16) * (b > 1) + astype(a == a, float64)", a, b));
    kn_array *orbit = kn_sin(s, a); /* a deep chain, over a ragged number of vectors */
    for (int step = 0; step < 12; step++)
        orbit = KN_FORMULA(s, "where(b > 0, 1.9 * orbit * orbit - 1, orbit)", orbit, b);
    print_digest(orbit);
    kn_array *rows = drawn(KN_FLOAT32, 9, 20011), *wide = drawn(KN_FLOAT64, 130, 4099);
    print_digest(KN_FORMULA(
        s,
        "argmin(round(rows), axis=1) + max(-0.0 * rows, axis=1) + sum(tanh(rows) * cos(1e6 * rows), axis=1)",
        rows));
    print_digest(
        KN_FORMULA(s, "sum(cumulative_prod(sign(wide), axis=0), axis=0) + argmax(wide, axis=0)", wide));
    print_digest(KN_FORMULA(s, "softmax(astype(rows[:, :37], bfloat16), axis=1) * take(a[:, 0], i[:37, 1])",
                            rows, a, i));
    print_digest(KN_FORMULA(s, "e = astype(300 * rows, float8_e4m3fn); where(e > 9, e * e, e)", rows));
    print_digest(KN_FORMULA(s, "e = astype(wide, float8_e5m2); e / sum(e, axis=1, keepdims=true)", wide));
    print_digest(KN_FORMULA(s, "sum(exp(erf(rows)), axis=1)", rows));
    print_short_rows();
    print_positions(rows, a);
    print_digest(KN_FORMULA(s,
                            "h = rows[:, :128]; h = h / sum(h * h, axis=1, keepdims=true); "
                            "concat((h[:, :64] - h[:, 64:], h[:, 64:] * h[:, :64]), axis=1)",
                            rows));
    kn_array *bins = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(40));
    kn_scatter(bins, KN_SCATTER_ADD, KN_INDEX(KN_BY(i)), kn_multiply(s, a, b));
    print_digest(bins);
    printf("%d", (int)builds());
    kn_scope_free(s);
    return 0;
}

TEST(compiled_kernels_give_the_bits_of_the_interpreter) {
    if (!runs_on("cpu")) skip_because("it is the CPU's");
    const char *interpreted = run_scenario("digests", "KILN_DEVICE=cpu KILN_COMPILE=never"),
               *compiled = run_scenario("digests", "2>&1 KILN_DEVICE=cpu KILN_COMPILE=always");
    const size_t length = (size_t)(strrchr(interpreted, ' ') - interpreted);
    assert_memory_equal(interpreted, compiled, length);
    assert_true(strtol(compiled + length, NULL, 10) >= strtol(interpreted + length, NULL, 10) + 6);
    assert_memory_equal(interpreted,
                        run_scenario("digests", "2>&1 KILN_DEVICE=isolated:cpu KILN_COMPILE=always"), length);
    assert_string_equal(run_scenario("digests", "KILN_DEVICE=cpu KILN_COMPILE=always KILN_CC=no-such-cc"),
                        interpreted);
}

SCENARIO(compile_with_a_descriptor_open) {
    s = kn_scope_new();
    if (dup2(STDOUT_FILENO, 9) < 0) return 1;
    kn_array *a = drawn(KN_FLOAT32, 100, 10);
    const kn_status status = kn_eval(KN_ARRAYS(KN_FORMULA(s, "(a * a + a) * a - a", a)));
    kn_scope_free(s);
    return status != KN_OK;
}

TEST(the_compiler_inherits_none_of_the_programs_descriptors) {
    if (!runs_on("cpu") || !__GLIBC_PREREQ(2, 34)) skip_because("it is the CPU's, from glibc 2.34");
    const char *compiler = scratch_path("cc");
    FILE *script = fopen(compiler, "w");
    assert_non_null(script);
    fputs("#!/bin/sh\n: >\"$0.ran\"\necho inherited >&9\n", script);
    assert_int_equal(fclose(script) || chmod(compiler, S_IRWXU), 0);
    const char *settings = scratch_text("KILN_DEVICE=cpu KILN_COMPILE=always KILN_CC=%s", compiler);
    assert_string_equal(run_scenario("compile_with_a_descriptor_open", settings), "");
    assert_int_equal(access(scratch_text("%s.ran", compiler), F_OK), 0);
}

/* So that the digest's cast does not join its kernel, which would make that another. */
static kn_array *stored(kn_array *x) { return kn_eval(1, &x), x; }

/* Prints the first result, and one from after the kernel has been built again. */
SCENARIO(warm_up) {
    s = kn_scope_new();
    kn_array *points = drawn(KN_FLOAT32, 20000, 16), *centres = drawn(KN_FLOAT32, 64, 16);
    print_digest(stored(nearest_centre(points, centres)));
    const uint64_t before = builds();
    for (const time_t start = time(NULL); builds() == before && time(NULL) - start < 30;) {
        kn_scope *outer = s;
        s = kn_scope_new();
        kn_eval(KN_ARRAYS(nearest_centre(points, centres))), kn_synchronize(NULL);
        kn_scope_free(s), s = outer;
    }
    print_digest(stored(nearest_centre(points, centres)));
    printf("%d", (int)(builds() - before));
    kn_scope_free(s);
    return 0;
}

static void assert_warms_up(const char *settings) {
    if (!runs_on("cpu")) skip_because("it is the CPU's");
    const char *digests = run_scenario("warm_up", settings), *last = strrchr(digests, ' ') + 1;
    const size_t length = strcspn(digests, " ") + 1;
    assert_string_equal(last, "1");
    assert_memory_equal(digests + length, digests, length);
}

TEST(a_hot_kernel_is_compiled_in_the_background) { assert_warms_up("KILN_DEVICE=cpu KILN_COMPILE="); }

TEST(so_is_one_of_an_isolated_cpu) { assert_warms_up("KILN_DEVICE=isolated:cpu KILN_COMPILE="); }

/* Prints a digest from each of two workers, and the kernels that were built for the second. */
SCENARIO(replace_the_worker) {
    s = kn_scope_new();
    kn_device *device = NULL;
    uint64_t before = 0;
    if (kn_device_open(NULL, &device) != KN_OK) return 1;
    for (uint64_t generation = 0; generation < 2; generation++) {
        if (generation) kill((pid_t)kn_device_worker_pid(device), SIGKILL);
        while (kn_device_generation(device) < generation) usleep(1000);
        before = builds();
        print_digest(stored(KN_FORMULA(s, "x = reshape(arange(64000.0), [-1, 64]); sum(x * x - x, axis=1)")));
    }
    printf("%d", (int)(builds() - before));
    kn_scope_free(s);
    return 0;
}

TEST(a_compiled_kernel_outlives_its_worker) {
    if (!runs_on("cpu")) skip_because("it is the CPU's");
    const char *digests =
        run_scenario("replace_the_worker", "2>&1 KILN_DEVICE=isolated:cpu KILN_COMPILE=always");
    const size_t length = strcspn(digests, " ") + 1;
    assert_memory_equal(digests + length, digests, length);
    assert_string_equal(digests + 2 * length, "0");
}
