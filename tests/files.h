/* What the tests of .npy and .npz files share. */
#ifndef KILN_TESTS_FILES_H
#define KILN_TESTS_FILES_H

#include "support.h"

#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static inline struct stat facts_of(const char *path) {
    struct stat facts = {0};
    assert_int_equal(lstat(path, &facts), 0);
    return facts;
}

/* With a terminator after it. */
static inline char *contents_of(const char *path) {
    const size_t size = (size_t)facts_of(path).st_size;
    char *contents = scratch(size + 1);
    FILE *file = fopen(path, "rb");
    assert_int_equal(fread(contents, 1, size, file), size);
    fclose(file);
    return contents;
}

static inline void write_file(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_int_equal(fwrite(data, 1, size, file), size);
    fclose(file);
}

static inline int scratch_file_count(void) {
    int count = -2; /* . and .. */
    DIR *folder = opendir(scratch_path(""));
    while (folder && readdir(folder)) count++;
    if (folder) closedir(folder);
    return count;
}

/* Stands in for a disk that fills: a write past this size fails. Gives the limit that held before. */
static inline rlim_t limit_file_size(rlim_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, limit.rlim_max});
    return limit.rlim_cur;
}

/* Calls `check` with the path and the expected facts of each row of MANIFEST.tsv that has this extension. */
static inline void for_manifest_rows(const char *extension, void (*check)(const char *path, char *facts)) {
    char *rows = contents_of(data_path("MANIFEST.tsv"));
    int count = 0;
    for (char *row; (row = strsep(&rows, "\n"));) {
        const char *name = strsep(&row, "\t"), *end = strrchr(name, '.');
        if (!end || strcmp(end, extension) != 0) continue;
        for (int column = 1; column < 4; column++) strsep(&row, "\t");
        describe_case("%s", name);
        check(data_path(name), strsep(&row, "\t"));
        count++;
    }
    assert_true(count > 0);
}

/* Facts read like "dtype=<f8 shape=(2,3) sum=15". */
static inline void check_manifest_facts(kn_array *x, const char *facts) {
    assert_ok(kn_array_status(x));
    const kn_dtype dtype = kn_array_dtype(x);
    const char *found = scratch_text("%c%zu shape=(", kn_dtype_name(dtype)[0], kn_dtype_size(dtype));
    for (int d = 0; d < kn_array_ndim(x); d++)
        found = scratch_text("%s%s%ld", found, d ? "," : "", (long)kn_array_shape(x)[d]);
    const char *sum = strstr(facts, scratch_text("%s) sum=", found));
    if (!sum) fail_because("found %s), not %s", found, facts);
    const double *values = doubles_of(x), expected = strtod(strrchr(sum, '=') + 1, NULL);
    long double total = 0;
    for (int64_t i = 0; i < kn_array_size(x); i++) total += values[i];
    assert_true(fabsl(total - expected) <= 1e-13 * fabs(expected));
}

#endif
