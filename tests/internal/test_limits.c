/* Input past a stated limit is refused quickly, in a small address space. */
#include "files.h"

#include <pthread.h>
#include <time.h>
#include <zlib.h>

enum { MIB = 1 << 20, SPARE_ADDRESS_SPACE = 256 * MIB, MEMORY_LIMIT = 16 * MIB };
#define BANNER "%%MatrixMarket matrix "

static struct rlimit usual;
static clock_t start;

static void lift_caps(void) {
    setrlimit(RLIMIT_AS, &usual);
    kn_set_memory_limit(NULL, SIZE_MAX);
}

static void impose_caps(void) {
    char line[128] = "";
    FILE *pages = fopen("/proc/self/statm", "r");
    assert_true(pages && fgets(line, sizeof line, pages) && fclose(pages) == 0);
    getrlimit(RLIMIT_AS, &usual);
    on_failure(lift_caps);
    assert_ok(kn_set_memory_limit(NULL, MEMORY_LIMIT));
#ifndef __SANITIZE_ADDRESS__ /* which holds on to what is freed */
    const rlim_t used = strtoull(line, NULL, 10) * (rlim_t)getpagesize();
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){used + SPARE_ADDRESS_SPACE, usual.rlim_max}), 0);
#endif
    start = clock();
}

static kn_array *within_caps(kn_array *result) {
    lift_caps();
    assert_in_range(clock() - start, 0, 2 * CLOCKS_PER_SEC);
    return result;
}

#define assert_refused(x, status, fragment) assert_fails((impose_caps(), within_caps(x)), status, fragment)

static const char *repeated(const char *piece, int count) {
    char *text = scratch(strlen(piece) * (size_t)count + 1), *end = text;
    for (int i = 0; i < count; i++) end = stpcpy(end, piece);
    return text;
}

/* These bytes, and then a hole that takes no room on the disk. */
static const char *file_of(const void *data, size_t size, off_t whole_size) {
    const char *path = scratch_path("input");
    write_file(path, data, size);
    if (whole_size) assert_int_equal(truncate(path, whole_size), 0);
    return path;
}

static const char *text_file(const char *text) { return file_of(text, strlen(text), 0); }
static kn_array *matrix_in(const char *path) { return kn_sparse_values(s, kn_sparse_load(s, NULL, path)); }

TEST(formulas) {
    const char *longer = repeated("1+", 8 * MIB), *deeper = repeated("(", KN_FORMULA_MAX_LENGTH);
    assert_refused(KN_FORMULA(s, longer), KN_ERROR_VALUE, "longer than 65536 bytes");
    assert_refused(KN_FORMULA(s, deeper), KN_ERROR_VALUE, "deeper than 100");
    static const char *const reuses[] = {";u=t[:]", ";u=t", ";u=t+t", "[:]"};
    const char *list = repeated("1,", 10000);
    for (int i = 0; i < COUNT_OF(reuses); i++) {
        const char *text = scratch_text("t=[%s]%s", list, repeated(reuses[i], 5000));
        describe_case("%s", reuses[i]);
        assert_refused(KN_FORMULA(s, text), KN_ERROR_VALUE, "more than 524288 items");
    }
}

static void *evaluate_text(void *text) { return KN_FORMULA(s, text); }

static kn_array *nested_on_a_small_stack(const char *opening) {
    enum { DEEPEST = KN_FORMULA_MAX_NESTING };
    const char *text =
        scratch_text("%sint(sum(arange(2)))%s", repeated(opening, DEEPEST - 3), repeated(")", DEEPEST - 3));
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
#ifndef __SANITIZE_ADDRESS__ /* whose frames are larger */
    pthread_attr_setstacksize(&attributes, 512 << 10);
#endif
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, &attributes, evaluate_text, (void *)text), 0);
    pthread_join(thread, &result);
    pthread_attr_destroy(&attributes);
    return result;
}

TEST(the_deepest_formulas_fit_a_small_stack) {
    assert_values(nested_on_a_small_stack("1 + 1 * ("), 98);
    assert_values(nested_on_a_small_stack("0 < 1 * abs("), 1);
    assert_fails(nested_on_a_small_stack("1 or 1 and 1 < 1 | 1 ^ 1 & 1 << 1 + 1 * abs("), KN_ERROR_VALUE,
                 "more than 300 brackets and operators");
}

TEST(the_longest_formulas_that_reuse_no_list_are_within_the_limit_on_items) {
    static const char *const items[] = {"1,", "[[[[[[[1]]]]]]],", "abs(1),"};
    for (int i = 0; i < COUNT_OF(items); i++) {
        const int count = (KN_FORMULA_MAX_LENGTH - 16) / (int)strlen(items[i]);
        assert_values(KN_FORMULA(s, scratch_text("t=[%s];sum(t)", repeated(items[i], count))), count);
    }
}

TEST(npy_files) {
    const char *path = file_of("\x93NUMPY\2\0\1\0\x10\0", 12, 8000L * MIB);
    assert_refused(kn_load_npy(s, NULL, path), KN_ERROR_FORMAT, "takes 1048577 bytes; the limit is 1048576");
    static const char header[] =
        "\x93NUMPY\1\0\x40\0{'descr': '<f8', 'fortran_order': False, 'shape': (999999999,)}\n";
    path = file_of(header, sizeof header - 1, 0);
    assert_refused(kn_load_npy(s, NULL, path), KN_ERROR_FORMAT, "but only 0 follow");
    path = file_of(header, sizeof header - 1, 8000L * MIB);
    assert_refused(kn_load_npy(s, NULL, path), KN_ERROR_MEMORY, "the limit is 16777216");
    assert_refused(kn_load_npy(s, NULL, "/dev/zero"), KN_ERROR_FORMAT, "not a .npy file");
}

TEST(matrix_market_files) {
    assert_refused(matrix_in("/dev/zero"), KN_ERROR_FORMAT, "first word");
    const char *path = file_of("", 0, 8000L * MIB);
    assert_refused(matrix_in(path), KN_ERROR_FORMAT, "first word");
    static const char sizes[] = BANNER "array real general\n1 1\n1\n%";
    path = file_of(sizes, sizeof sizes - 1, 8000L * MIB);
    assert_refused(matrix_in(path), KN_ERROR_MEMORY, "more than half of the CPU's memory limit");
    path =
        text_file(scratch_text("%s%s", BANNER "array real general\n1000 1000\n", repeated("1\n", 1000000)));
    assert_refused(matrix_in(path), KN_ERROR_MEMORY, "reading 1000000 entries takes");
    path = text_file(BANNER "coordinate real general\n1000000000 1 0\n");
    assert_refused(matrix_in(path), KN_ERROR_MEMORY, "the limit is 16777216");
    path = text_file(BANNER "coordinate real general\n1 288230376151711745 0\n");
    assert_refused(matrix_in(path), KN_ERROR_FORMAT, "is too large");
    path = text_file(scratch_text("%s%s", repeated(" ", 4096), sizes));
    assert_refused(matrix_in(path), KN_ERROR_FORMAT, "first word");
}

TEST(a_line_may_be_of_any_length) {
    const char *zeros = repeated("0", MIB);
    const char *text =
        scratch_text("%s %s\n%%%s\n1 1\n%s2.5%s\n", BANNER "array real general", zeros, zeros, zeros, zeros);
    assert_values(matrix_in(text_file(text)), 2.5);
}

static void append_gzipped(const char *path, const char *text) {
    gzFile file = gzopen(path, "ab");
    assert_true(gzputs(file, text) > 0 && gzclose(file) == Z_OK);
}

TEST(a_gzip_file_that_unpacks_to_4_gib) {
    const char *path = scratch_path("a.mtx.gz"), *lines = scratch_path("lines.gz");
    append_gzipped(path, BANNER "array real general\n1 1\n1\n");
    append_gzipped(lines, repeated("\n", MIB));
    const char *member = contents_of(lines);
    const size_t size = (size_t)facts_of(lines).st_size;
    FILE *file = fopen(path, "ab");
    for (int i = 0; i < 4096; i++) fwrite(member, 1, size, file);
    assert_int_equal(fclose(file), 0);
    assert_refused(matrix_in(path), KN_ERROR_MEMORY, "more than half of the CPU's memory limit");
}

/* Sets a field of the last entry in an archive's directory. */
static const char *with_field(const char *path, size_t offset, uint32_t value, size_t bytes) {
    const size_t size = (size_t)facts_of(path).st_size;
    char *contents = contents_of(path), *entry = contents + size - 4;
    while (memcmp(entry, "PK\1\2", 4) != 0) entry--;
    for (size_t i = 0; i < bytes; i++) entry[offset + i] = (char)(value >> 8 * i);
    return file_of(contents, size, 0);
}

static kn_array *member_b(const char *path) {
    kn_npz *archive = NULL;
    assert_ok(kn_npz_open(path, &archive));
    kn_array *x = kn_npz_load(s, NULL, archive, "b");
    kn_npz_close(archive);
    return x;
}

TEST(npz_files) {
    enum { METHOD = 10, COMPRESSED_SIZE = 20, BZIP2 = 12 };
    if (kn_npz_available() != KN_OK) skip_because("%s", kn_last_error());
    const char *path = scratch_path("a.npz");
    kn_array *arrays[] = {kn_int(s, 1), kn_zeros(s, NULL, KN_UINT8, KN_INTS(MEMORY_LIMIT + 1))};
    assert_ok(kn_save_npz(path, KN_LIST(const char *, "a", "b"), arrays, KN_SAVE_NPZ(.compressed = true)));
    assert_refused(member_b(path), KN_ERROR_MEMORY, "the limit is 16777216");
    const char *changed = with_field(path, COMPRESSED_SIZE, 1000, 4);
    assert_refused(member_b(changed), KN_ERROR_FORMAT, "cut short");
    changed = with_field(path, METHOD, BZIP2, 2);
    assert_refused(member_b(changed), KN_ERROR_FORMAT, "neither stored nor deflated");
    kn_npz *archive = NULL;
    changed = with_field(path, COMPRESSED_SIZE, (uint32_t)facts_of(path).st_size, 4);
    assert_status(kn_npz_open(changed, &archive), KN_ERROR_FORMAT, "claim more bytes than it has");
}
