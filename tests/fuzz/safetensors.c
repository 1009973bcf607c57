/* A .safetensors file or an index is refused in plain words, or gives arrays that come back from a save. */
#include "archive.h"

/* A header that states its own length is hard to mutate. So an input that begins with "S" gets its first 8
 * bytes in place of that, and its header runs up to the first line break. */
static void write_input(const char *path, const char *input, size_t size) {
    const uint64_t length = strcspn(input, "\n") - 1;
    const size_t skipped = *input == 'S', prefix = skipped * sizeof length;
    char *file = malloc(sizeof length + size);
    REQUIRE(file);
    memcpy(file, &length, sizeof length);
    memcpy(file + prefix, input + skipped, size - skipped);
    write_file(path, file, prefix + size - skipped);
    free(file);
}

static void save_and_load(kn_scope *s, const char *name, kn_array *x) {
    const kn_status status = kn_save_safetensors("out", 1, &name, &x, NULL);
    if (status == KN_ERROR_TYPE || status == KN_ERROR_VALUE)
        return; /* it came from a file of another format */
    kn_archive *archive = NULL;
    REQUIRE(status == KN_OK && kn_archive_open("out", &archive) == KN_OK);
    REQUIRE(are_same(kn_archive_load(s, NULL, archive, name), x, true) && remove("out") == 0);
    kn_archive_close(archive);
}

void fuzz_one(kn_scope *s, char *input, size_t size) {
    static const char shard[] = "S{\"a\":{\"dtype\":\"U8\",\"shape\":[1],\"data_offsets\":[0,1]},\"b\":{}}\n";
    write_input("shard", shard, sizeof shard - 1);
    write_input("in", input, size);
    check_archive(s, "in", save_and_load);
}
