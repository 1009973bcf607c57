/* Whatever a kernel cache's files hold, a hit is an entry with the right key and checksum, and a store mends
 * the rest. The input is a letter that says which file the rest goes into, and how. */
#include "support.h"

#include "base/util.h"
#include "runtime/disk_cache.h"

#include <glob.h>

enum { LONGEST = 4096 };
static const bytes source = {"source", 6}, binary = {"binary", 6};

static char path[256], sound[256];
static size_t key_end; /* a sound entry's bytes before its binary */

static void learn_the_entry(void) {
    disk_cache_store("device", source, binary);
    glob_t found;
    REQUIRE(glob("cache/*.kernel", 0, NULL, &found) == 0);
    snprintf(path, sizeof path, "%s", found.gl_pathv[0]);
    globfree(&found);
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    key_end = fread(sound, 1, sizeof sound, file) - binary.size;
    fclose(file);
}

static uint64_t checksum_of(const char *entry, size_t size) { return hash_bytes(0, entry + 8, size - 8); }

/* The expected binary has no bytes if a miss is right. */
static void check_find(bytes expected) {
    bytes found = {0};
    REQUIRE(disk_cache_find("device", source, &found) == (expected.size > 0) && found.size == expected.size);
    REQUIRE(!found.size || memcmp(found.data, expected.data, found.size) == 0);
    free(found.data);
}

/* 'r': the entry is the input. 'x': the input flips bits of a sound entry, and 'c' then mends its checksum.
 */
static void check_entry(char how, const char *input, size_t size) {
    char entry[LONGEST];
    for (size_t i = 0; i < size; i++)
        entry[i] = (char)(input[i] ^ (how != 'r' && i < key_end + binary.size ? sound[i] : 0));
    const uint64_t checksum = size >= 8 ? checksum_of(entry, size) : 0;
    if (how == 'c') memcpy(entry, &checksum, 8);
    write_file(path, entry, size);
    const bool is_sound =
        size > key_end && !memcmp(entry, &checksum, 8) && !memcmp(entry + 8, sound + 8, key_end - 8);
    check_find(is_sound ? (bytes){entry + key_end, size - key_end} : (bytes){0});
}

void fuzz_one(kn_scope *s, char *input, size_t size) {
    (void)s;
    if (!key_end) learn_the_entry();
    if (!size || size > LONGEST) return;
    const bytes rest = {input + 1, size - 1};
    if (*input == 't') write_file("cache/kiln-cache-size", rest.data, rest.size);
    else if (*input == 'l') setenv("KILN_CACHE_BYTES", rest.data, 1), disk_cache_store("other", source, rest);
    else check_entry(*input, rest.data, rest.size);
    unsetenv("KILN_CACHE_BYTES");
    remove(path);
    disk_cache_store("device", source, rest);
    check_find(rest);
}
