/* The C compiler on awkward hosts. */
#include "backends/cpu/compiler.h"
#include "files.h"
#include "runtime/disk_cache.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <kiln/kernel.h>

/* The linker's --wrap sends the library's calls here. */
// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_dlopen(const char *path, int flags);
void __real_disk_cache_store(const char *identity, bytes source, bytes binary);

void *__wrap_dlopen(const char *path, int flags) {
    const char *noexec = getenv("NOEXEC_FOLDER");
    return __real_dlopen(noexec && strstr(path, noexec) == path ? "/dev/null" : path, flags);
}

void __wrap_disk_cache_store(const char *identity, bytes source, bytes binary) {
    if (getenv("STORES_FOREIGN_CODE")) binary.size = 16;
    __real_disk_cache_store(identity, source, binary);
}
// NOLINTEND(bugprone-reserved-identifier)

/* Builds two kernels from text and a hot one, and prints their results and how many came from the cache. */
SCENARIO(run_kernels) {
    s = kn_scope_new();
    kn_array *x = VECTOR(KN_FLOAT32, 3);
    const char *const bodies[] = {"x[0] += 1;", "x[0] *= 5;"};
    kn_kernel *kernels[2] = {NULL};
    for (int i = 0; i < 2; i++)
        if (kn_kernel_new("step", "KN_INOUT(float, x)", bodies[i], NULL, &kernels[i]) ||
            kn_kernel_launch(kernels[i], KN_LAUNCH(.grid = {1}, .block = {1}), 1, &x))
            return printf("%s", kn_last_error());
    double total = 0;
    kn_array *many = counting(KN_FLOAT32, KN_INTS(100));
    if (kn_item_f64(KN_FORMULA(s, "sum(many * many + many * x - x)", many, x), &total)) return 1;
    printf("%.0f, %d cached", total, (int)stats_now().disk_cache_hits);
    kn_kernel_free(kernels[0]), kn_kernel_free(kernels[1]), kn_scope_free(s);
    return 0;
}

static const char *kernels_with(const char *settings) {
    return run_scenario("run_kernels",
                        scratch_text("2>&1 KILN_COMPILE=always KILN_CACHE_BYTES= KILN_CACHE_DIR=%s %s",
                                     scratch_path("cache"), settings));
}

#define BUILT "425350, 0 cached"
#define CACHED "425350, 3 cached"

/* It refuses what gcc 10 does, and like clang it needs a TMPDIR that it can write in. */
static const char *old_compiler(const char *last_line) {
    const char *path = scratch_path("cc"),
               *script = scratch_text("#!/bin/sh\ncase \"$*\" in *x86-64-v*) exit 1;; esac\n"
                                      "rm \"$(mktemp)\" && exec %s \"$@\"\n%s",
                                      getenv("KILN_CC") ? getenv("KILN_CC") : "cc", last_line);
    write_file(path, script, strlen(script));
    assert_int_equal(chmod(path, S_IRWXU), 0);
    return path;
}

TEST(an_old_compiler_serves_with_a_temporary_folder_that_takes_no_files) {
    assert_string_equal(kernels_with(scratch_text("KILN_CC=%s TMPDIR=/proc", old_compiler(""))), BUILT);
}

TEST(kernels_load_though_the_temporary_folder_is_noexec) {
    const char *folder = scratch_path("");
    assert_string_equal(kernels_with(scratch_text("TMPDIR=%s NOEXEC_FOLDER=%s", folder, folder)), BUILT);
    assert_int_equal(scratch_file_count(), 1); /* the cache */
}

TEST(an_entry_that_cannot_load_is_replaced) {
    assert_string_equal(kernels_with("STORES_FOREIGN_CODE=1"), BUILT);
    assert_string_equal(kernels_with(""), BUILT);
    assert_string_equal(kernels_with(""), CACHED);
}

SCENARIO(print_identity) {
    char identity[512];
    compiler_identity(identity, sizeof identity);
    return printf("%s", identity) < 0;
}

TEST(the_key_tells_apart_compilers_of_one_name_and_names_the_c_library) {
    const char *settings = scratch_text("KILN_CC= PATH=/nowhere:%s:\"$PATH\"", scratch_path("")),
               *systems = run_scenario("print_identity", settings);
    old_compiler("");
    const char *first = run_scenario("print_identity", settings);
    assert_string_not_equal(first, systems);
    assert_string_equal(run_scenario("print_identity", settings), first);
    old_compiler("# upgraded\n");
    assert_string_not_equal(run_scenario("print_identity", settings), first);
    assert_non_null(strstr(first, gnu_get_libc_version()));
}
