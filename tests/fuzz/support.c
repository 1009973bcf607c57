/* Running a fuzz target's inputs, each with little memory and little work. */
#include "support.h"

#include "base/error.h"
#include "passes/compile.h"

#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <unistd.h>

enum { MEMORY_LIMIT = 1 << 20, MOST_WORK = 1 << 20 };

static char folder[] = P_tmpdir "/kiln-fuzz-XXXXXX";

void report_failure(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: %s is false. The latest error: %s\n", file, line, condition, kn_last_error());
    abort();
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
kn_status __real_compile(workspace *w, const capture *source, assumptions assumed, reports wanted,
                         program **out);

/* A few bytes can ask for a sum that takes years. Such graphs are still compiled, but never run. */
kn_status __wrap_compile(workspace *w, const capture *source, assumptions assumed, reports wanted,
                         program **out) {
    program *p = NULL;
    TRY(__real_compile(w, source, assumed, wanted, &p));
    const task *t = p->tasks;
    while (t && t->kernel.work <= MOST_WORK) t = t->next;
    if (!t) return *out = p, KN_OK;
    program_free(p);
    return FAIL(KN_ERROR_MEMORY, "too much work for a fuzzer");
}

/* Waiting for the disk would be most of a round trip's time. */
int __wrap_fsync(int descriptor) { return (void)descriptor, 0; }

const char *__asan_default_options(void) {
    return "allocator_may_return_null=1:max_allocation_size_mb=256:intercept_tls_get_addr=0";
}
const char *__ubsan_default_options(void) { return "print_stacktrace=1"; }
/* NOLINTEND(bugprone-reserved-identifier) */

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void) { nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

static void set_up(void) {
    REQUIRE(mkdtemp(folder) && chdir(folder) == 0 && atexit(remove_folder) == 0);
    setenv("KILN_DEVICE", "cpu", 1), setenv("KILN_THREADS", "1", 1), setenv("KILN_COMPILE", "never", 1);
    setenv("KILN_CACHE_DIR", "cache", 1), setenv("OPENBLAS_NUM_THREADS", "1", 1);
    REQUIRE(kn_set_memory_limit(NULL, MEMORY_LIMIT) == KN_OK);
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count, (void)arguments;
    return set_up(), 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *input = calloc(size + 1, 1);
    kn_scope *s = kn_scope_new();
    REQUIRE(input && s);
    fuzz_one(s, memcpy(input, data, size), size);
    kn_scope_free(s);
    free(input);
    kn_stats stats = {.size = sizeof stats};
    REQUIRE(kn_synchronize(NULL) == KN_OK && kn_device_stats(NULL, &stats) == KN_OK && !stats.live_bytes);
    return 0;
}

void write_file(const char *path, const void *data, size_t size) {
    unlink(path); /* some file systems flush a file that is truncated and written again */
    const int file = open(path, O_WRONLY | O_CREAT, 0600);
    REQUIRE(write(file, data, size) == (ssize_t)size && close(file) == 0);
}

bool is_printable(const char *message) {
    while (*message >= ' ' && *message <= '~') message++;
    return !*message;
}

static void *elements_of(kn_array *x, size_t size, bool any_nan) {
    double *data = malloc(size + 1);
    REQUIRE(data && kn_to_host(x, data, size) == KN_OK);
    const bool has_doubles = kn_array_dtype(x) == KN_FLOAT64 || kn_array_dtype(x) == KN_COMPLEX128;
    for (size_t i = 0; any_nan && has_doubles && i < size / sizeof *data; i++)
        if (isnan(data[i])) data[i] = NAN;
    return data;
}

bool are_same(kn_array *a, kn_array *b, bool any_nan) {
    const int ndim = kn_array_ndim(a);
    if (kn_array_dtype(a) != kn_array_dtype(b) || ndim != kn_array_ndim(b) ||
        memcmp(kn_array_shape(a), kn_array_shape(b), (size_t)ndim * sizeof(int64_t)) != 0)
        return false;
    const size_t size = (size_t)kn_array_size(a) * kn_dtype_size(kn_array_dtype(a));
    void *left = elements_of(a, size, any_nan), *right = elements_of(b, size, any_nan);
    const bool are_equal = memcmp(left, right, size) == 0;
    free(left), free(right);
    return are_equal;
}

bool are_same_matrix(kn_sparse *a, kn_sparse *b) {
    kn_scope *s = kn_scope_new();
    const bool are_equal = kn_sparse_column_count(a) == kn_sparse_column_count(b) &&
                           are_same(kn_sparse_row_starts(s, a), kn_sparse_row_starts(s, b), false) &&
                           are_same(kn_sparse_column_indices(s, a), kn_sparse_column_indices(s, b), false) &&
                           are_same(kn_sparse_values(s, a), kn_sparse_values(s, b), true);
    kn_scope_free(s);
    return are_equal;
}
