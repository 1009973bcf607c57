/* The kernel cache on disk: a hit is exactly what was stored, anything else is a miss, and its size is
 * bounded. */
#include "base/util.h"
#include "runtime/disk_cache.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { BINARY_BYTES = 1000, UNPRIVILEGED_USER = 65534 };

static char scratch[PATH_MAX];
static const char *version;

/* Stands in for the library's, so that a test can change it. */
const char *kn_version(void) { return version; }

static int enter_scratch(void **state) {
    (void)state;
    version = "1.0.0";
    strcpy(scratch, P_tmpdir "/kiln-test-XXXXXX");
    if (!mkdtemp(scratch) || chdir(scratch)) return -1;
    unsetenv("KILN_CACHE_BYTES");
    return setenv("KILN_CACHE_DIR", "cache", 1);
}

static int remove_one(const char *path, const struct stat *facts, int type, struct FTW *place) {
    (void)facts, (void)type, (void)place;
    return remove(path);
}

static int leave_scratch(void **state) {
    (void)state;
    return chdir("/") || nftw(scratch, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

/* Kernel `number` has the number as its source, and a binary filled with it. */
static void store(int number) {
    char binary[BINARY_BYTES];
    memset(binary, number, sizeof binary);
    disk_cache_store("device", (bytes){&number, sizeof number}, (bytes){binary, sizeof binary});
}

typedef enum outcome { MISS, HIT, WRONG_BYTES } outcome;

static outcome find_on(const char *identity, int number) {
    bytes binary;
    if (!disk_cache_find(identity, (bytes){&number, sizeof number}, &binary)) return MISS;
    char expected[BINARY_BYTES];
    memset(expected, number, sizeof expected);
    const bool right = binary.size == sizeof expected && !memcmp(binary.data, expected, sizeof expected);
    free(binary.data);
    return right ? HIT : WRONG_BYTES;
}

static outcome find(int number) { return find_on("device", number); }

static struct stat facts_of(const char *path) {
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    return facts;
}

static void only_entry(char path[PATH_MAX]) {
    glob_t found;
    assert_int_equal(glob("cache/*.kernel*", 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    strcpy(path, found.gl_pathv[0]);
    globfree(&found);
}

static off_t stored_bytes(void) {
    glob_t found;
    off_t total = 0;
    if (glob("cache/*.kernel*", 0, NULL, &found)) return 0;
    for (size_t i = 0; i < found.gl_pathc; i++) total += facts_of(found.gl_pathv[i]).st_size;
    globfree(&found);
    return total;
}

static void make_old_file(const char *path, off_t size) {
    const int file = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(ftruncate(file, size), 0);
    assert_int_equal(futimens(file, (struct timespec[]){{.tv_sec = 1}, {.tv_sec = 1}}), 0);
    close(file);
}

static void expect_clean_exit(void) {
    int status;
    assert_true(wait(&status) > 0);
    assert_int_equal(status, 0);
}

static void a_hit_needs_the_whole_key(void **state) {
    (void)state;
    assert_int_equal(find(1), MISS);
    store(1);
    assert_int_equal(find(1), HIT);
    assert_int_equal(find(2), MISS);
    assert_int_equal(find_on("another device", 1), MISS);
    version = "1.0.1";
    assert_int_equal(find(1), MISS);
}

static void a_name_collision_is_a_miss(void **state) {
    (void)state;
    char path[PATH_MAX];
    store(1);
    only_entry(path);
    assert_int_equal(rename(path, "first"), 0);
    store(2);
    only_entry(path);
    assert_int_equal(rename("first", path), 0);
    assert_int_equal(find(2), MISS);
}

static void any_damage_is_a_miss_until_rebuilt(void **state) {
    (void)state;
    char path[PATH_MAX];
    store(1);
    only_entry(path);
    const off_t size = facts_of(path).st_size;
    const int file = open(path, O_RDWR);
    for (off_t at = 0; at < size; at++) {
        char byte;
        assert_int_equal(pread(file, &byte, 1, at), 1);
        assert_int_equal(pwrite(file, &(char){(char)(byte ^ 0x10)}, 1, at), 1);
        assert_int_equal(find(1), MISS);
        assert_int_equal(pwrite(file, &byte, 1, at), 1);
    }
    assert_int_equal(find(1), HIT);
    for (off_t length = size + 16; length >= 0; length--) {
        assert_int_equal(ftruncate(file, length), 0);
        assert_int_equal(find(1), length == size ? HIT : MISS);
    }
    close(file);
    store(1);
    assert_int_equal(find(1), HIT);
}

static void the_folder_follows_the_environment_and_is_private(void **state) {
    (void)state;
    setenv("KILN_CACHE_DIR", "own/nested", 1);
    setenv("XDG_CACHE_HOME", scratch, 1);
    setenv("HOME", scratch, 1);
    const char *const variables[] = {"KILN_CACHE_DIR", "XDG_CACHE_HOME", "HOME"};
    const char *const folders[] = {"own/nested", "kiln", ".cache/kiln"};
    for (int i = 0; i < LENGTH(folders); i++) {
        assert_int_equal(find(1), MISS);
        store(1);
        assert_int_equal(find(1), HIT);
        assert_int_equal(facts_of(folders[i]).st_mode & 0777, 0700);
        unsetenv(variables[i]);
    }
    store(1);
    assert_int_equal(find(1), MISS);
}

static void a_read_only_folder_still_serves(void **state) {
    (void)state;
    char path[PATH_MAX];
    store(1);
    only_entry(path);
    assert_false(chmod(path, 0444) || chmod("cache", 0555) || chmod(".", 0755));
    if (fork() == 0) {
        /* Permissions do not bind root. */
        const bool bound = geteuid() != 0 || setuid(UNPRIVILEGED_USER) == 0;
        store(2);
        _exit(find(1) != HIT || (bound && find(2) != MISS));
    }
    expect_clean_exit();
    chmod("cache", 0700);
}

static void an_entry_that_others_could_write_is_a_miss(void **state) {
    (void)state;
    char path[PATH_MAX];
    store(1);
    only_entry(path);
    assert_false(chmod(path, 0660));
    assert_int_equal(find(1), MISS);
}

static void a_file_in_place_of_the_folder_is_a_miss(void **state) {
    (void)state;
    make_old_file("cache", 10);
    store(1);
    assert_int_equal(find(1), MISS);
}

static void processes_share_one_cache(void **state) {
    (void)state;
    enum { PROCESSES = 8 };
    setenv("KILN_CACHE_BYTES", "30000", 1);
    for (int process = 0; process < PROCESSES; process++) {
        if (fork() != 0) continue;
        for (int step = 0; step < 400; step++) {
            const outcome found = find(step % 50);
            if (found == WRONG_BYTES) _exit(1);
            if (found == MISS) store(step % 50);
        }
        _exit(0);
    }
    for (int process = 0; process < PROCESSES; process++) expect_clean_exit();
    assert_in_range(stored_bytes(), BINARY_BYTES, 30000);
}

static void eviction_spares_what_is_in_use(void **state) {
    (void)state;
    setenv("KILN_CACHE_BYTES", "10000", 1);
    for (int number = 0; number < 30; number++) {
        store(number);
        assert_int_equal(find(0), HIT);
        assert_in_range(stored_bytes(), BINARY_BYTES, 10000);
        usleep(11000); /* file times can be as coarse as 10 ms */
    }
    assert_int_equal(find(1), MISS);
    assert_int_equal(find(29), HIT);
}

static void eviction_deletes_only_kilns_files(void **state) {
    (void)state;
    const char *const foreign[] = {"cache/notes.txt", "cache/kiln-notes.kernel",
                                   "cache/kiln-0123456789abcdef.kernel.backup"};
    const char *abandoned = "cache/kiln-0123456789abcdef.kernel.partial-aB3xYz";
    setenv("KILN_CACHE_BYTES", "5000", 1);
    mkdir("cache", 0700);
    for (int i = 0; i < LENGTH(foreign); i++) make_old_file(foreign[i], 100000);
    make_old_file(abandoned, 100);
    for (int number = 0; number < 20; number++) store(number);
    for (int i = 0; i < LENGTH(foreign); i++) assert_int_equal(access(foreign[i], F_OK), 0);
    assert_int_equal(access(abandoned, F_OK), -1);
}

static void a_limit_of_zero_stores_nothing(void **state) {
    (void)state;
    setenv("KILN_CACHE_BYTES", "0", 1);
    store(1);
    assert_int_equal(access("cache", F_OK), -1);
}

static long peak_kib(void) {
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss;
}

static void an_entry_over_64_mib_is_neither_read_nor_stored(void **state) {
    (void)state;
    enum { LARGEST = 64 << 20 };
    char path[PATH_MAX];
    store(1);
    only_entry(path);
    assert_int_equal(truncate(path, LARGEST + 1), 0);
    const long before = peak_kib();
    assert_int_equal(find(1), MISS);
    assert_in_range(peak_kib() - before, 0, 8 << 10);
    assert_int_equal(unlink(path), 0);
    const bytes binary = {calloc(LARGEST, 1), LARGEST};
    disk_cache_store("device", (bytes){"source", 6}, binary);
    free(binary.data);
    assert_int_equal(stored_bytes(), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_hit_needs_the_whole_key),
        TEST(a_name_collision_is_a_miss),
        TEST(any_damage_is_a_miss_until_rebuilt),
        TEST(the_folder_follows_the_environment_and_is_private),
        TEST(a_read_only_folder_still_serves),
        TEST(a_file_in_place_of_the_folder_is_a_miss),
        TEST(processes_share_one_cache),
        TEST(eviction_spares_what_is_in_use),
        TEST(eviction_deletes_only_kilns_files),
        TEST(a_limit_of_zero_stores_nothing),
        TEST(an_entry_over_64_mib_is_neither_read_nor_stored),
        TEST(an_entry_that_others_could_write_is_a_miss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
