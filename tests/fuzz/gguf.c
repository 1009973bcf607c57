/* A .gguf file is refused in plain words, or gives tensors that can be read. */
#include "archive.h"

static void read_values(kn_scope *s, const char *name, kn_array *x) {
    (void)s, (void)name;
    REQUIRE(are_same(x, x, true));
}

/* Zeros follow the input, so that a mutated header has data to describe. */
void fuzz_one(kn_scope *s, char *input, size_t size) {
    const size_t padding = size % 4 ? 1024 : 0;
    char *file = calloc(size + padding + 1, 1);
    REQUIRE(file);
    write_file("in", memcpy(file, input, size), size + padding);
    free(file);
    check_archive(s, "in", read_values);
}
